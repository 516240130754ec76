//! Where boxes and wires go.

use heapwright_draw::layout::{Source, Way};

use crate::samples;
use crate::sketch::at;

#[test]
fn a_search_tree_reads_left_to_right_even_where_a_child_is_alone() {
    let keys = [50, 20, 80, 10, 90, 30];
    let boxes = samples::tree(&keys).boxes();
    let x = |key| boxes[1 + keys.iter().position(|&k| k == key).unwrap()].centre().x;
    assert!([10, 20, 30, 50, 80, 90].map(x).is_sorted_by(|a, b| a < b));

    let boxes = samples::tree(&[30, 10, 20]).boxes();
    assert!(boxes[2].x < boxes[1].x && boxes[2].y > boxes[1].bottom());
    assert!(boxes[3].x > boxes[2].x && boxes[3].y > boxes[2].bottom());
}

#[test]
fn a_root_at_a_leaf_does_not_turn_the_tree_over() {
    let mut tree = samples::tree(&[50, 20, 80, 10, 30]);
    (tree.roots, tree.args) = (Vec::new(), Vec::new());
    tree.root("leaf", "*node", at(4));
    let boxes = tree.boxes();
    assert!(boxes[1].y < boxes[2].y && boxes[2].y < boxes[4].y);
    assert_eq!(boxes[2].y, boxes[3].y);
}

#[test]
fn a_sentinel_is_named_and_leaves_the_tree_alone() {
    let layout = samples::sentinel_tree().layout();
    assert!(layout.wires.iter().all(|wire| wire.to != 0));
    assert_eq!(layout.faces[4].tiles.iter().filter(|tile| tile.text == "nil").count(), 2);
    assert_eq!(layout.wires.iter().filter(|wire| wire.way == Way::Return).count(), 6);
}

#[test]
fn chains_run_left_to_right_on_one_line() {
    let chains = [
        (samples::list(4), 0..4),
        (samples::doubly_linked(), 1..5),
        (samples::ring(2), 1..3),
        (samples::ring(4), 1..5),
        (samples::tail_queue(), 1..4),
        (samples::skip_list(), 0..7),
    ];
    for (sketch, links) in chains {
        let boxes = &sketch.boxes()[links];
        assert!(boxes.is_sorted_by(|a, b| a.right() < b.x && a.y == b.y), "{boxes:?}");
    }
}

#[test]
fn buckets_fan_out_in_order() {
    let boxes = samples::hash_table().boxes();
    let heads = [3, 4, 7, 8].map(|entry| boxes[entry]);
    assert!(heads.is_sorted_by(|a, b| a.bottom() < b.y && a.x == b.x));
    assert!(heads[0].x > boxes[1].right());
}

#[test]
fn an_interior_pointer_ends_at_its_row() {
    let layout = samples::tail_queue().layout();
    let (next, prev) = (1, 2);
    let source = Source::Cell { node: 3, cell: prev };
    let wire = layout.wires.iter().find(|wire| wire.source == source).unwrap();
    let (tip, row) = (wire.points.last().unwrap(), layout.faces[2].area(next..prev).unwrap());
    assert!(tip.x == row.right() && (row.y..row.bottom()).contains(&tip.y));
}

#[test]
fn leaked_objects_sit_below_the_rest() {
    let mut list = samples::list(4);
    list.set(1, &[("next", 0)]);
    list.set(3, &[("next", at(0))]);
    let boxes = list.boxes();
    assert!(boxes[2].y > boxes[0].bottom() && boxes[2].y == boxes[3].y);
}
