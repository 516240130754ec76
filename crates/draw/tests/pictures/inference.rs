//! Types that `infer_types` gives to objects from `malloc`.

use heapwright_draw::infer_types;

use crate::samples;
use crate::sketch::{Sketch, at};

fn infer(sketch: &mut Sketch) {
    infer_types(&sketch.schema, &mut sketch.heap, &sketch.roots, &sketch.args);
}

#[test]
fn forgotten_types_come_back() {
    let all = [
        samples::tree(&[2, 1, 3]),
        samples::doubly_linked(),
        samples::ring(3),
        samples::tail_queue(),
        samples::hash_table(),
        samples::skip_list(),
        samples::list(20_000),
    ];
    for original in all {
        let mut sketch = original.clone();
        sketch.forget_types(0..original.heap.objects.len());
        infer(&mut sketch);
        assert!(sketch.heap == original.heap, "{:?}", original.roots);
    }
}

#[test]
fn a_link_implies_the_container_that_is_already_in_the_heap() {
    let mut ring = samples::ring(2);
    ring.record("twin", "other:int link:list_head");
    ring.forget_types([2]);
    infer(&mut ring);
    assert_eq!(ring.ty("job"), ring.heap.objects[2].ty);

    ring.forget_types([1, 2]);
    infer(&mut ring);
    assert_eq!(ring.ty("void"), ring.heap.objects[2].ty, "two records fit equally well");
}

#[test]
fn a_link_at_the_start_is_not_mistaken_for_an_array_of_links() {
    let mut s = Sketch::default();
    s.record("link", "next:*link").record("item", "link:link key:word");
    s.add("item", &[("link.next", at(1))]);
    s.add("item", &[]);
    s.forget_types([1]);
    infer(&mut s);
    assert_eq!(s.ty("item"), s.heap.objects[1].ty);
}
