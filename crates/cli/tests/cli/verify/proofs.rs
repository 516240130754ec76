//! Correct code holds, and the counts are those that can be worked out by hand.

use serde_json::json;

use super::{number, verify};
use crate::project::Project;

#[test]
fn the_examples_hold_whatever_the_number_of_jobs() {
    let project = Project::copy_of("examples");
    let by_height =
        ["search-tree", "avl-tree", "rbtree", "bsd-tree", "dlist", "circular-list", "bsd-tailq"];
    let by_size = [("array-heap", 4), ("pointer-heap", 4), ("hash-table", 2), ("radix-tree", 1)];
    let bounded = by_height.map(|name| (name, "--height 4".into()));
    for (name, bound) in
        bounded.into_iter().chain(by_size.map(|(name, n)| (name, format!("--max-size {n}"))))
    {
        let [one, three] = [1, 3]
            .map(|jobs| verify(&project, &format!("{name}/{name}.shape {bound} -j{jobs}"), 0));
        assert_eq!(
            (&one, &one["notes"].to_string().contains("counted")),
            (&three, &false),
            "{name}"
        );
    }
}

#[test]
fn the_jdks_collections_hold() {
    let project = Project::copy_of("examples/jdk");
    for name in ["tree-map", "linked-list", "priority-queue", "array-deque"] {
        verify(&project, &format!("{name}.shape --max-size 3"), 0);
    }
    verify(&project, "hash-map.shape --max-size 1", 0);
}

/// For each black height: the trees, and their nodes, of at most this height with a black root.
fn red_black(height: u32) -> Vec<(u128, u128)> {
    let join = |(trees, nodes): (u128, u128)| (trees * trees, trees * trees + 2 * trees * nodes);
    let (mut black, mut red) = (vec![(1, 0)], vec![(0, 0)]);
    for _ in 0..height {
        let either =
            black.iter().zip(&red).map(|(black, red)| join((black.0 + red.0, black.1 + red.1)));
        let taller = Vec::from_iter([(1, 0)].into_iter().chain(either));
        (red, black) = (black.into_iter().map(join).chain([(0, 0)]).collect(), taller);
    }
    black
}

#[test]
fn red_black_trees_are_counted_in_c_and_in_java() {
    let (project, trees) =
        (Project::copy_of("examples"), red_black(7).iter().map(|it| it.0).sum::<u128>());
    assert_eq!(trees, 7_484_913_623_029_372_528_582_196);
    for subject in ["bsd-tree/bsd-tree.shape --op insert", "jdk/tree-map.shape --op put"] {
        let report = verify(&project, &format!("{subject} --height 7"), 0);
        assert_eq!((number(&report["count"]), number(&report["paths"])), (trees, 1750));
    }
}

/// A key is one of a tree's n keys, or lies in one of the n + 1 gaps.
#[test]
fn the_paths_cover_each_tree_once_for_each_place_of_the_key() {
    let places: u128 = red_black(3).iter().map(|(trees, nodes)| 2 * nodes + trees).sum();
    let report = verify(
        &Project::copy_of("examples/rbtree"),
        "rbtree.shape --skip-op init --height 3 --audit",
        0,
    );
    let weights = report["proofs"].as_array().unwrap().iter().map(|proof| number(&proof["weight"]));
    assert_eq!(Vec::from_iter(weights), [places; 3]);
}

#[test]
fn keys_are_told_apart_by_their_order_alone() {
    let project = Project::copy_of("examples");
    let count = |arguments: &str| number(&verify(&project, arguments, 0)["count"]);
    assert_eq!(
        count("search-tree/search-tree.shape --op contains --max-size 6"),
        1 + 1 + 2 + 5 + 14 + 42 + 132
    );
    assert_eq!(count("avl-tree/avl-tree.shape --op contains --height 4"), 1 + 1 + 3 + 15 + 315);
    assert_eq!(count("array-heap/array-heap.shape --op pop --max-size 2"), 2 * (1 + 2));
    assert_eq!(count("verify/queue.shape --op add --max-size 10"), 11 * 12 / 2);
}

#[test]
fn only_a_proof_that_needs_no_bound_is_for_every_size() {
    let project = Project::copy_of("examples/verify");
    let stack = verify(&project, "stack.shape --max-size 128", 0);
    assert_eq!(
        json!([stack["every_size"], stack["paths"], stack["count"]]),
        json!([true, "3", "258"])
    );
    let narrow = "stack.shape --op push --cflags '-DDEPTH=\"unsigned char\"' --max-size";
    assert_eq!(verify(&project, &format!("{narrow} 128"), 0)["every_size"], false);
    assert_eq!(verify(&project, &format!("{narrow} 255"), 1)["findings"][0]["size"], 255);
    let queue = verify(&project, "queue.shape --op remove --max-size 40", 0);
    assert_eq!(json!([queue["every_size"], queue["paths"]]), json!([false, "41"]));
    assert_eq!(verify(&project, "stack.shape", 0)["every_size"], true);
    verify(&project, "files.shape --height 5", 0);
}
