//! Which objects a cut finds, and which blocks count as freed.

use heapwright_dump::Cut;
use heapwright_dump::memory::BlockKind;

use crate::stopped::{Opened, Stopped};

fn cut(opened: &mut Opened, roots: &[&str]) -> Cut {
    let texts: Vec<String> = roots.iter().map(|&root| root.into()).collect();
    let roots = opened.reader.roots(&opened.dump, &texts).unwrap();
    opened.reader.cut(&opened.dump, &roots)
}

fn objects(cut: &Cut) -> String {
    let objects = cut.instance.heap.objects.iter();
    let each =
        objects.map(|object| format!("{}:{}", cut.schema.types[object.ty].name, object.size));
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn arrays_containers_and_strings_are_found() {
    let mut opened = Stopped::plain().open();
    let table = cut(&mut opened, &["table"]);
    let nodes = " node:16".repeat(6);
    // The array's block has room for a fifth bucket, and `calloc` cleared it.
    assert_eq!(objects(&table), format!("table:16 *node:40{nodes}"));
    assert_eq!(i128::from(table.addresses[1]), opened.value("table->buckets"));
    let heap = &table.instance.heap;
    assert_eq!(heap.locate(heap.bits(0, 0, 64)), Some((1, 0)));

    let items = cut(&mut opened, &["items"]);
    assert_eq!(objects(&items), "link:16 item:40 item:40 item:40 char:10 char:10 char:10");
    assert_eq!(items.schema.symbols[0].name, "items");
    let heap = &items.instance.heap;
    assert_eq!(heap.locate(heap.bits(0, 0, 64)), Some((1, 16)));

    let all = cut(&mut opened, &[]);
    assert!(all.roots.iter().any(|root| root.name == "&main::local"), "{:?}", all.roots);
    assert_eq!(all.instance.heap.objects.iter().filter(|object| object.freed).count(), 120);
}

#[test]
fn freed_blocks_are_told_from_live_ones_in_every_bin_and_arena() {
    for flags in ["", "-static"] {
        let mut opened = Stopped::by(&format!("gcc -g {flags} program.c -o program")).open();
        for (thread, index) in (0..2).flat_map(|thread| (0..120).map(move |index| (thread, index)))
        {
            let address = opened.value(&format!("blocks[{thread}][{index}]")) as u64;
            let wanted = if index % 2 == 0 { BlockKind::Freed } else { BlockKind::Allocated };
            let block = opened.dump.memory().block(address + 20).unwrap();
            assert_eq!(
                (block.kind, block.range.start),
                (wanted, address),
                "{thread} {index} {flags}"
            );
        }
    }
}
