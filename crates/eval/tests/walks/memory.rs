//! What is owned, what is read, and what the walk reports of the heap.

use crate::case::{Case, TREE, values};

#[test]
fn size_counts_what_recursive_predicates_own() {
    let case = Case::new(&format!(
        "{TREE}
         pred names(l: *link, m: *mixed) {{
             if l == null {{ own m; string(m.name); return; }}
             own l;
             names(l.next, m);
         }}
         pred sized(v: *vec) {{ own v; if v.length > 0 {{ size v.length; size 1; }} }}
         pred both(t: *tree, v: *vec) {{ valid(t); sized(v); }}"
    ));
    let objects = "tree root=#3; vec; node key=1 color=1 left=#4; node; vec length=4";
    let walk = case.walk("valid", "#1", objects);
    assert_eq!((walk.size, walk.owned), (2, [1, 3, 4].map(|n| case.object(n)).into()));
    assert_eq!(case.run("valid", "#1", objects), "{0, 1}");
    assert_eq!(case.walk("both", "#1 #5", objects).size, 5);
    assert_eq!(case.walk("both", "#1 #2", objects).size, 0);
    let names = case.walk("names", "#1 #2", "link; mixed name=#3; char");
    assert_eq!((names.size, names.owned.len()), (2, 3));
}

#[test]
fn an_object_has_the_outermost_type_at_which_it_is_used() {
    let case = Case::new(
        "pred inner(l: *link) { own l; }
         pred outer(l: *link) { own l; own &container_of(l, item, link).key; }
         pred first(t: *tree) { own &t.count; own t as **node; }",
    );
    let used = |pred, args| {
        let walk = case.walk(pred, args, "void/16; void/8");
        assert!(walk.outcome.is_ok() && walk.types[case.object(2)].is_none());
        &*case.spec.schema.types[walk.types[case.object(1)].unwrap()].name
    };
    assert_eq!([used("inner", "#1+8"), used("outer", "#1+8")], ["link", "item"]);
    assert_eq!(used("first", "#1"), "tree");
}

#[test]
fn ownership_is_by_bits() {
    let case = Case::new(
        "view tagged.red: bool = word & 1;
         view tagged.up: *tagged = word & ~1;
         pred fields(m: *mixed) -> seq<int> { own &m.low; own &m.high; return [m.low, m.high]; }
         pred halves(t: *tagged) -> bool { own &t.red; own &t.up; return t.word != 0 && t.red; }
         pred half(t: *tagged) -> int { own &t.red; return t.word; }
         pred again(m: *mixed) { own &m.high; own m; }
         pred asks(n: *node) -> seq<bool> {
             own &n.key;
             return [owned(n), owned(&n.key), owned(null as *node)];
         }",
    );
    assert_eq!(case.run("fields", "#1", "mixed low=-3 high=31"), "[-3, 31]");
    assert_eq!(case.run("halves", "#1", "tagged word=#1+1"), "true");
    assert!(case.run("half", "#1", "tagged").starts_with("unowned:"));
    assert_eq!(
        case.run("again", "#1", "mixed"),
        "aliased: `m` leads to mixed#1, which is already owned through `&m.high`"
    );
    assert_eq!(case.run("asks", "#1", "node"), "[false, true, false]");
}

#[test]
fn arrays_are_owned_by_range_within_their_bounds() {
    let case = Case::new(
        "pred data(v: *vec) -> seq<int> { own v; own v.data[0..v.length]; return v.data[0..v.length]; }
         pred each(v: *vec) { own v; for i in 0..v.length { own &v.data[i]; } }
         pred slots(v: *vec, n: int) -> int { own v.slots[1..n]; return v.slots[n - 1]; }
         pred far(p: *int, i: int) { own &p[i]; }
         pred flexible(b: *blob) -> int { own b; own b.data[0..b.length]; return b.data[1]; }",
    );
    assert_eq!(case.run("data", "#1", "vec length=2 data=#2; int/12 [1]=7"), "[0, 7]");
    assert_eq!(case.run("data", "#1", "vec length=-1 data=junk"), "[]");
    assert!(case.run("data", "#1", "vec length=1").starts_with("null: `v.data` is null"));
    assert_eq!(
        case.run("data", "#1", "vec length=4 data=#2; int/12"),
        "dangling: `v.data[0..4]` needs bytes 0..16 of int#2, whose size is 12"
    );
    assert_eq!(
        case.run("each", "#1", "vec length=4611686018427387904 data=#2; int/12"),
        "dangling: `v.data[3]` needs bytes 12..16 of int#2, whose size is 12"
    );
    assert_eq!(case.run("slots", "#1 4", "vec slots[3]=9"), "9");
    assert!(case.run("slots", "#1 5", "vec").ends_with("the range is 1..5 and the length is 4"));
    assert!(case.run("slots", "#1 0", "vec").ends_with("the index is -1 and the length is 4"));
    // This index is the distance to the next object.
    assert!(case.run("far", "#1 4194304", "int; int").starts_with("dangling:"));
    assert_eq!(case.run("flexible", "#1", "blob/12 length=2 data[1]=5"), "5");
    assert!(case.run("flexible", "#1", "blob/12 length=3").starts_with("dangling:"));
}

#[test]
fn a_string_is_owned_up_to_its_nul() {
    let case = Case::new(
        "pred text(s: *char) -> seq<int> { return string(s); }
         pred two(a: *char, b: *char) { string(a); string(b); }",
    );
    assert_eq!(case.run("text", "#1", "char/4 [0]=104 [1]=-1 [3]=9"), "[104, 255]");
    assert_eq!(
        case.run("text", "#1", "char/2 [0]=1 [1]=1"),
        "dangling: the string at `s` has no NUL before the end of char#1"
    );
    assert!(case.run("text", "0", "").starts_with("null:"));
    assert_eq!(case.run("two", "#1 #1+2", "char/3 [0]=1"), "()");
    assert!(case.run("two", "#1 #1+1", "char/3 [0]=1").starts_with("aliased:"));
}

#[test]
fn what_the_heap_omits_of_a_global_is_zero() {
    let case = Case::new("pred count() -> int { own &forest; return forest.count; }");
    assert_eq!(case.run("count", "", ""), "0");
    assert_eq!(case.run("count", "", "forest count=258"), "258");
    assert_eq!(case.run("count", "", "forest/9 count=258"), "2");
}

#[test]
fn floats_must_be_whole_and_junk_is_pointed_out() {
    let case = Case::new(
        "pred heavy(m: *mixed) -> bool { own m; return m.on && m.weight > 2; }
         pred empty(t: *tree) { own t; check t.count == 0; }",
    );
    assert_eq!(case.run("heavy", "#1", "mixed on=1 weight=3"), "true");
    assert_eq!(
        case.run("heavy", "#1", "mixed on=1 weight=2.5"),
        "not modelled: a float that is not a whole number (2.5)"
    );
    let failure = case.failure("empty", "#1", "tree count=junk");
    assert_eq!(values(&failure), "t.count = -1094795586 (junk)");
}

#[test]
fn pointers_are_shown_by_what_they_point_to() {
    let case = Case::new(
        "pred same(l: *link) -> *link { return l; }
         pred outer(l: *link) -> *item { return container_of(l, item, link); }
         pred element(p: *int, i: int) -> *int { return &p[i]; }
         pred symbols() -> seq<*void> {
             return [&forest as *void, &forest.count as *void, &table[1] as *void, &twice as *void];
         }",
    );
    for (arg, shown) in
        [("#1", "link#1"), ("#2+8", "&item#2.link"), ("#3", "link#3"), ("junk", "junk")]
    {
        assert_eq!(case.run("same", arg, "link; item; void/8"), shown);
    }
    let outer = ["#2+8", "#1", "0"].map(|arg| case.run("outer", arg, "link; item"));
    assert_eq!(outer, ["item#2", "link#1-8", "null"]);
    let elements = ["#1 0", "#1 2", "#1 3"].map(|args| case.run("element", args, "int/12"));
    assert_eq!(elements, ["int#1", "&int#1[2]", "int#1+12"]);
    assert_eq!(case.run("symbols", "", ""), "[&forest, &forest.count, &table[1], &twice]");
}

#[test]
fn a_flexible_array_may_start_in_tail_padding() {
    let case = Case::new(
        "pred whole(p: *padded) -> int { own p; own p.data[0..p.length]; return p.data[0]; }
         pred head(p: *padded) -> int { own p; return p.data[0]; }",
    );
    assert_eq!(case.run("whole", "#1", "padded/18 length=4 data[0]=7"), "7");
    assert!(case.run("head", "#1", "padded").starts_with("unowned:"));
}
