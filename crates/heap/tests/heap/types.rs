//! Finding one's way around a type: leaves, paths and members.

use heapwright_heap::{Leaf, Types};

use crate::sample::{Sample, sample};

fn listing(leaves: Vec<Leaf>) -> String {
    let shown = leaves.iter().map(|leaf| format!("{}@{}", leaf.path, leaf.scalar.bit));
    shown.collect::<Vec<_>>().join(" ")
}

#[test]
fn leaves_follow_declaration_order_and_views_replace_their_holder() {
    let Sample { schema, item, .. } = sample();
    assert_eq!(
        listing(schema.types.declared_leaves(item, 32)),
        "flags@0 key@32 link.next@64 link.word@128 slots[0]@192 slots[1]@224"
    );
    assert_eq!(
        listing(schema.types.leaves(item, 32)),
        "flags@0 key@32 link.next@64 link.up@130 link.red@128 slots[0]@192 slots[1]@224"
    );
}

#[test]
fn the_size_of_an_object_decides_how_many_elements_it_has() {
    let Sample { schema, blob, either, .. } = sample();
    let leaves = |ty, size| listing(schema.types.leaves(ty, size));
    assert_eq!(leaves(blob, 4), "length@0");
    assert_eq!(leaves(blob, 14), "length@0 data[0]@32 data[1]@64");
    assert_eq!(leaves(either, 16), "[0].small@0 [0].link@0 [1].small@64 [1].link@64");
    assert_eq!(leaves(Types::INT, 4), "@0");
    assert_eq!(leaves(Types::VOID, 8), "");
}

#[test]
fn a_path_leads_to_the_member_of_the_wanted_type() {
    let Sample { schema, item, link, link_pointer, blob, either } = sample();
    for (ty, size, offset, wanted, path) in [
        (item, 32, 0, item, Some("")),
        (item, 32, 0, Types::INT, Some("")),
        (item, 32, 8, link, Some("link")),
        (item, 32, 8, link_pointer, Some("link.next")),
        (item, 32, 8, Types::VOID, Some("link")),
        (item, 32, 28, Types::INT, Some("slots[1]")),
        (item, 64, 40, link, Some("[1].link")),
        (blob, 16, 12, Types::INT, Some("data[2]")),
        (either, 8, 0, link_pointer, Some("link")),
        (item, 32, 9, Types::VOID, None),
        (item, 32, 32, Types::INT, None),
    ] {
        assert_eq!(schema.types.path_to(ty, size, offset, wanted).as_deref(), path, "at {offset}");
    }
}

#[test]
fn holds_and_offsets_of_agree_and_skip_bit_fields() {
    let Sample { schema: heapwright_heap::Schema { types, .. }, item, blob, .. } = sample();
    assert_eq!(types.offsets_of(Types::INT, item, 32), [4, 24, 28]);
    for (outer, size) in [(item, 32), (blob, 20)] {
        for inner in types.ids() {
            let held: Vec<_> = (0..size).filter(|&at| types.holds(outer, at, inner)).collect();
            assert_eq!(held, types.offsets_of(inner, outer, size), "{}", types[inner].name);
        }
    }
}

#[test]
fn derived_types_are_made_once() {
    let Sample { mut schema, link, link_pointer, .. } = sample();
    let types = &mut schema.types;
    assert_eq!(types.pointer_to(link), link_pointer);
    assert_eq!(types.array_of(link, Some(3)), types.array_of(link, Some(3)));
    assert_ne!(types.array_of(link, Some(3)), types.array_of(link, None));
    let twice = types.pointer_to(link_pointer);
    assert_eq!((&*types[twice].name, &*types[twice].spelling), ("**link", "struct link **"));
}
