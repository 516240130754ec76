//! Counts of unlabelled structures, each named by its number in the OEIS.

use heapwright_finder::{Bounds, Finder, Goal};

use crate::{instances, model};

fn counts(text: &str, expected: &[usize]) {
    let (model, bounds, budget) =
        (model(text), Bounds { values: Some(2), ..Bounds::default() }, Default::default());
    let finder = Finder::new(&model, &bounds, &[], &budget);
    let found =
        (0..expected.len() as u32).map(|size| instances(&finder, &Goal::valid(&model), size).len());
    assert_eq!(Vec::from_iter(found), expected, "{text}");
}

const GRAPH: &str =
    "class N end association E between N[*] role ins N[*] role outs end constraints context N";

#[test]
fn relations_a000595() {
    counts(GRAPH, &[1, 2, 10, 104, 3044]);
}

#[test]
fn graphs_a000088() {
    counts(
        &format!("{GRAPH} inv: outs->excludes(self) and outs = ins"),
        &[1, 1, 2, 4, 11, 34, 156],
    );
}

#[test]
fn cubic_graphs_a005638() {
    let cubic = GRAPH.replace('*', "3")
        + " inv: outs->excludes(self) inv: outs->forAll(n | n.outs->includes(self))";
    counts(&cubic, &[1, 0, 0, 0, 1, 0, 2, 0, 6, 0, 21]);
}

#[test]
fn acyclic_digraphs_a003087() {
    counts(&format!("{GRAPH} inv: outs->closure(outs)->excludes(self)"), &[1, 1, 2, 6, 31, 302]);
}

#[test]
fn partial_orders_a000112() {
    counts(
        &format!("{GRAPH} inv: outs->excludes(self) inv: outs->includesAll(outs.outs)"),
        &[1, 1, 2, 5, 16, 63],
    );
}

#[test]
fn functions_a001372() {
    counts(
        "class N end association E between N[*] role from N[1] role to end",
        &[1, 1, 3, 7, 19, 47, 130, 343],
    );
}

#[test]
fn permutations_a000041() {
    counts(
        "class N attributes to : N end constraints context N inv: to <> null and N.allInstances->isUnique(to)",
        &[1, 1, 2, 3, 5, 7, 11],
    );
}

#[test]
fn forests_a000081() {
    counts(
        "class N end composition E between N[0..1] role up N[*] role down end",
        &[1, 1, 2, 4, 9, 20, 48, 115],
    );
}

#[test]
fn forests_by_a_recursive_query_a000081() {
    let text = "class N operations depth() : Integer = if up = null then 0 else up.depth() + 1 endif end
        association E between N[0..1] role up N[*] role down end constraints context N inv: depth() >= 0";
    counts(text, &[1, 1, 2, 4, 9, 20]);
}

#[test]
fn ordered_trees_a000108() {
    let text = "class N end composition E between N[0..1] role up N[*] role down ordered end
        constraints context N inv: N.allInstances->one(up = null)";
    counts(text, &[1, 1, 1, 2, 5, 14, 42, 132]);
}

#[test]
fn two_coloured_necklaces_a000031() {
    let text = "class N attributes red : Boolean end association E between N[1] role before N[1] role after end
        constraints context N inv: Set{self}->closure(after) = N.allInstances inv: red or not red";
    counts(text, &[1, 2, 3, 4, 6, 8, 14, 20]);
}
