//! What each expression that touches no memory gives.

use heapwright_eval::{Evaluator, Stop, Value};
use heapwright_heap::Instance;
use heapwright_shape::PureFunctions;

use crate::case::Case;

/// Each row is a type, an expression and what it gives. A variable `one` defeats constant folding.
fn check(rows: &[(&str, &str, &str)]) {
    let preds = rows.iter().enumerate().map(|(index, (ty, expr, _))| {
        format!("pred p{index}(one: int) -> {ty} {{ return {expr}; }}\n")
    });
    let case = Case::new(&preds.collect::<String>());
    for (index, (_, expr, wanted)) in rows.iter().enumerate() {
        assert_eq!(case.run(&format!("p{index}"), "1", ""), *wanted, "{expr}");
    }
}

#[test]
fn scalars() {
    check(&[
        ("int", "(one + 6) * 3 - 1", "20"),
        ("seq<int>", "[-7 * one / 2, -7 * one % 2, ~one, abs(-one)]", "[-3, -1, -2, 1]"),
        ("seq<int>", "[one << 70 >> 68, one & 3, one | 4, one ^ 3]", "[4, 1, 5, 2]"),
        ("seq<int>", "[min(one, -inf), max(one, 0), inf - one]", "[-inf, 1, inf]"),
        ("seq<bool>", "[one < 1, one <= 1, one > 0, one >= 2]", "[false, true, true, false]"),
        ("seq<bool>", "[one == 1, one != 1, !(one == 1)]", "[true, false, false]"),
        ("bool", "one == 1 || 1 / (one - 1) == 0", "true"),
        ("bool", "one == 0 && 1 / (one - 1) == 0", "false"),
        ("int", "one == 1 ? 5 : 1 / (one - 1)", "5"),
        ("seq<int>", "[(one == 1) as int, -one as *void as int]", "[1, -1]"),
        ("seq<*void>", "[null, (one * 255) as *void]", "[null, 0xff]"),
        ("{ a: int, b: bool }", "{ b: true, a: one }", "{ a: 1, b: true }"),
        ("int", "{ b: 2, a: one }.b", "2"),
    ]);
}

#[test]
fn sequences() {
    check(&[
        ("seq<int>", "[3, one] + [] + [3]", "[3, 1, 3]"),
        ("seq<seq<int>>", "[one..3, one..=3, 3..one]", "[[1, 2], [1, 2, 3], []]"),
        ("int", "[4, 5, 6][one]", "5"),
        ("seq<seq<int>>", "[[4, 5, 6][one..3], [4][one..one]]", "[[5, 6], []]"),
        ("seq<int>", "[x * x for x in 0..5 if x != one]", "[0, 4, 9, 16]"),
        ("seq<bool>", "[one in [2, 1], one in [2], one in 0..1]", "[true, false, false]"),
        ("seq<bool>", "[one in 0..=1, one in -inf..inf]", "[true, true]"),
        ("seq<bool>", "[[one] < [1, 0], [2] < [one, 9]]", "[true, false]"),
        (
            "seq<int>",
            "[len([one, 1]), sum([one, 4]), min([3, one]), max([3, one])]",
            "[2, 5, 1, 3]",
        ),
        ("seq<seq<int>>", "[sort([3, one, 3]), reverse([one, 2])]", "[[1, 3, 3], [2, 1]]"),
        ("seq<int>", "flatten([[2, one], [], [2]])", "[2, 1, 2]"),
    ]);
}

#[test]
fn sets() {
    check(&[
        ("set<int>", "{3, one, 3} + {2, 3}", "{1, 2, 3}"),
        ("set<int>", "{one, 2, 3} - {2, 9}", "{1, 3}"),
        ("seq<bool>", "[one in {0, 1}, one in {0, 2}, {one, 2} == {2, 1}]", "[true, false, true]"),
        ("seq<int>", "[x for x in {5, -one, 2}]", "[-1, 2, 5]"),
        ("seq<int>", "[len({one, 1}), min({4, one}), max({4, one})]", "[1, 1, 4]"),
        ("set<int>", "flatten([{2, one}, {0, 2}]) + set([7, 7])", "{0, 1, 2, 7}"),
        ("set<seq<int>>", "{[2], [one, 5], [one]}", "{[1], [1, 5], [2]}"),
        ("seq<int>", "[r.b for r in {{ b: 0, a: 2 }, { b: 9, a: one }}]", "[9, 0]"),
    ]);
}

#[test]
fn what_is_undefined_says_why() {
    check(&[
        (
            "int",
            "4 % (one - 1)",
            "undefined: `4 % (one - 1)` is undefined: it involves a division by zero",
        ),
        ("int", "inf * one", "undefined: `inf * one` is undefined: it involves arithmetic on inf"),
        (
            "int",
            "[7][one]",
            "undefined: `[7][one]` is undefined: the index is 1 and the length is 1",
        ),
        (
            "int",
            "[7][-one]",
            "undefined: `[7][-one]` is undefined: the index is -1 and the length is 1",
        ),
        (
            "seq<int>",
            "[7][one..0]",
            "undefined: `[7][one..0]` is undefined: the range is 1..0 and the length is 1",
        ),
        ("int", "min(one..1)", "undefined: `min(one..1)` is undefined: the collection is empty"),
    ]);
}

#[test]
fn what_is_too_large_is_not_modelled() {
    let range = "not modelled: a range of more than 2^24 elements";
    check(&[
        ("int", "one << 127", "not modelled: an integer of more than 127 bits"),
        ("seq<int>", "0..=one << 24", range),
        ("seq<int>", "one..inf", range),
        ("seq<int>", "[x for x in -inf..one]", range),
    ]);
}

#[test]
fn a_long_collection_is_cut_short_when_shown() {
    let case = Case::new("pred p(n: int) -> seq<int> { return 0..n; }");
    assert!(case.run("p", "100", "").ends_with(", 30, 31, … 68 more]"));
}

#[test]
fn return_leaves_a_loop() {
    let case = Case::new(
        "pred p(n: int) -> int { for i in 0..inf { if i * i >= n { return i; } } return -1; }",
    );
    assert_eq!(case.run("p", "50", ""), "8");
    assert_eq!(case.run("p", "", ""), "not modelled: an input with 0 arguments for 1 parameters");
}

#[test]
fn a_pure_function_is_given_the_heap_and_its_arguments() {
    struct Twice;
    impl PureFunctions for Twice {
        fn call(&self, _: usize, input: &Instance) -> Result<i128, String> {
            assert_eq!(input.heap.objects.last().map(|object| object.size), Some(24));
            if input.args[0] < 0 { Err("SIGSEGV".into()) } else { Ok(input.args[0] * 2) }
        }
    }
    let case = Case::new("pure twice; pred p(n: *node) -> int { own n; return twice(n.key); }");
    let evaluator = Evaluator { spec: &case.spec, pure: &Twice };
    let run = |node| evaluator.pred(case.pred("p"), &case.input("#1", node)).outcome;
    assert_eq!(run("node key=21"), Ok(Value::Int(42)));
    let Err(Stop::NotModelled { what, .. }) = run("node key=-1") else { panic!("it must stop") };
    assert_eq!(what, "a call of the pure function `twice` that failed (SIGSEGV)");
}
