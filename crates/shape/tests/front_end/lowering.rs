//! What valid files lower to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use heapwright_heap::Repr;
use heapwright_shape::ir::{Arg, Expr, ExprKind, Place, Step, StmtKind, Ty};
use heapwright_shape::visit::walk_exprs;
use heapwright_shape::{Spec, load_text};

fn spec(text: &str) -> Spec {
    super::check(Path::new("test.shape"), text).unwrap_or_else(|rejected| panic!("{rejected}"))
}

/// The value of the last `let` of the first predicate.
fn last_value(spec: &Spec) -> &Expr {
    match &spec.preds[0].body.stmts.last().unwrap().kind {
        StmtKind::Let(_, value) => value,
        other => panic!("{other:?}"),
    }
}

/// The place that `expr` reads, after these declarations.
fn read(decls: &str, expr: &str) -> Place {
    let params = "m: *mixed, t: *timer, v: *vector, p: *point";
    match &last_value(&spec(&format!("{decls} pred p({params}) {{ let x = {expr}; }}"))).kind {
        ExprKind::Read(place) => place.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn operators_bind_as_documented() {
    for (text, value) in [
        ("1 + 2 * 3", 7),
        ("1 << 2 + 1", 8),
        ("6 & 3 << 1", 6),
        ("1 | 6 ^ 3 & 2", 5),
        ("10 - 3 - 2", 5),
        ("-7 / 2", -3),
        ("~TAG_MASK", -4),
        ("010 + 0x10 + 0b10 + 1_0 + 'a'", 133),
        ("min(3, sizeof(node)) + max(1, 2)", 5),
    ] {
        let spec = spec(&format!("pred p() {{ let x = {text}; }}"));
        assert!(matches!(last_value(&spec).kind, ExprKind::Int(found) if found == value), "{text}");
    }
}

#[test]
fn embedded_members_fold_into_one_place() {
    for text in ["t.rb.right", "(&t.rb).right", "*&t->rb.right", "(*t).rb.right"] {
        let place = read("", text);
        assert!(matches!(place.base.kind, ExprKind::Local(1)), "{text}");
        assert_eq!((place.path.len(), place.bit, place.width), (2, 192, 64), "{text}");
    }
    let place = read("", "t.rb.right.left");
    assert!(matches!(place.base.kind, ExprKind::Read(_)));
    assert_eq!((place.path.len(), place.bit), (1, 64));
    assert_eq!(read("", "m.kind").width, 3);
}

#[test]
fn only_arrays_have_lengths() {
    for (text, steps, expected) in [
        ("m.grid[1]", 2, Some(2)),
        ("m.items[1]", 2, None),
        ("v.data[1]", 1, None),
        ("slots[1]", 1, Some(4)),
    ] {
        let path = read("", text).path;
        assert_eq!(path.len(), steps, "{text}");
        let last = path.last();
        assert!(
            matches!(last, Some(&Step::Element { stride: 4, length, .. }) if length == expected)
        );
    }
}

#[test]
fn a_view_shifts_integers_but_not_pointers() {
    let views = "view rb_node.up: *rb_node = parent_color & ~TAG_MASK;
                 view timer.mark: int = rb.parent_color & 2;";
    let up = read(views, "t.rb.up").scalar.unwrap();
    assert_eq!((up.bit, up.width, up.repr), (66, 62, Repr::Pointer { low: 2 }));
    let mark = read(views, "t.mark").scalar.unwrap();
    assert_eq!((mark.bit, mark.width, mark.repr), (65, 1, Repr::Unsigned));
}

#[test]
fn the_longest_values_declaration_covers_a_place() {
    let decls = "values point.x in {1}; values mixed.at.x in {2}; values point.y in {3};
                 values mixed.grid in {4}; values vector.data in {5}; values mixed.data in {null};";
    for (text, values) in [
        ("p.x", Some(0)),
        ("m.at.x", Some(1)),
        ("m.at.y", Some(2)),
        ("m.grid[1]", Some(3)),
        ("v.data[2]", Some(4)),
        ("m.data", Some(5)),
        ("*(m.data as *int)", None),
        ("v.length", None),
    ] {
        assert_eq!(read(decls, text).values, values, "{text}");
    }
}

#[test]
fn values_are_found_by_offset_too() {
    let spec = spec(
        "values point.x in {1}; values mixed.at.x in {2}; values mixed.items in {3};
         view mixed.low: int = at.y & 3; values mixed.low in {0};
         pred p(m: *mixed, p: *point) { }",
    );
    let types = &spec.schema.types;
    let covered = |param: usize, size: u64| {
        let Ty::Ptr(ty) = spec.preds[0].body.locals[param].ty else { panic!() };
        let each = types.leaves(ty, types[ty].size + size).into_iter().filter_map(|leaf| {
            Some(format!("{}={}", leaf.path, spec.values_at(ty, leaf.scalar.bit)?))
        });
        each.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(covered(0, 0), "at.x=1 low=3 items[0]=2 items[1]=2");
    assert_eq!(covered(1, 8), "[0].x=0 [1].x=0");
}

#[test]
fn a_range_is_owned_from_element_zero() {
    let spec = spec("pred p(m: *mixed, v: *vector) { own &m.grid[0..=1]; own v.data[1..3]; }");
    let ranges = spec.preds[0].body.stmts.iter().map(|stmt| match &stmt.kind {
        StmtKind::OwnRange { first, to: Expr { kind: ExprKind::Int(to), .. }, length, .. } => {
            (first.path.len(), first.width, *to, *length)
        }
        other => panic!("{other:?}"),
    });
    assert_eq!(ranges.collect::<Vec<_>>(), [(2, 32, 2, Some(2)), (0, 32, 3, None)]);
}

#[test]
fn context_reaches_every_literal() {
    let spec = spec("pred p(n: *node) { let x = [{ a: {}, b: n }, { b: null, a: {n} + {} }]; }");
    let node = spec.preds[0].body.locals[0].ty.clone();
    let mut open = 0;
    walk_exprs(&spec.preds[0].body.stmts, &mut |expr| {
        let expected = match &expr.kind {
            ExprKind::Null => node.clone(),
            ExprKind::Collection(items) if items.is_empty() => Ty::Set(node.clone().into()),
            _ => return,
        };
        assert_eq!(expr.ty, expected);
        open += 1;
    });
    assert_eq!(open, 3);
}

/// The arguments of a call as C declarations and words.
fn arguments(call: &str) -> String {
    let params = "t: *tree, m: *mixed, key: int, long: int, on: bool";
    let spec = spec(&format!("op o({params}) {{ let n = key; call {call}; }}"));
    let types = &spec.schema.types;
    let each = spec.ops[0].call.args.iter().map(|arg| match arg {
        Arg::Value { name, ty, .. } => format!("{name}: {}", types[*ty].name),
        Arg::Temporary { name, ty, .. } => format!("&{name}: {}", types[*ty].name),
        Arg::Lvalue { name, ty, .. } => format!("*{name}: {}", types[*ty].name),
        Arg::Word(word) => word.clone(),
    });
    each.collect::<Vec<_>>().join(", ")
}

#[test]
fn arguments_take_their_c_types_and_names() {
    for (call, expected) in [
        ("tree_insert(t, key + 1)", "t: *tree, arg2: int"),
        ("tree_find(&the_tree, &key)", "arg1: *tree, &key: int"),
        ("compare(t, t)", "t: *void, t_: *void"),
        ("mirror(m.at)", "*arg1: point"),
        (r#"configure(long, on, "a\"??/é1")"#, r#"long_: _Bool, on: double, "a\"\?\?/\303\2511""#),
        ("report(m.name, on, n, t)", "arg1: *char, on: int, n: int, t: *tree"),
        ("INSERT(t, key, key, n, &key)", "t: *tree, key: int, key: int, n: long long, &key_: int"),
        ("INSERT(m.at, m.kind, &m.at)", "*arg1: point, arg2: long long, arg3: *point"),
        ("INSERT(a.b, struct node, -1, null)", "a.b, struct node, -1, ((void *)0)"),
    ] {
        assert_eq!(arguments(call), expected);
    }
}

#[test]
fn what_is_named_below_a_call_is_needed() {
    let spec = spec(
        "op o(n: *node, m: *mixed, unused: int) {
             let old = n.key;
             let r = call INSERT(m.at.x);
             let new = n.key;
             check new == old + r && n.key == n.left.key && m.grid[r] == m.grid[1];
         }",
    );
    let needed: Vec<_> = spec.ops[0].needed.iter().map(|e| spec.sources.text(e.span)).collect();
    assert_eq!(needed, ["n", "old", "m", "n.key", "n.left", "m.grid[1]", "m.at.x"]);
}

#[test]
fn a_template_has_one_instance_for_each_list_of_arguments() {
    let spec = spec(
        r#"use "<lists>";
           pred dlist_segment() { }
           pred p(c: *cell) {
               dlist_segment();
               dlist_nodes[cell, next, prev](c);
               dlist_nodes[cell, next, prev](c);
               dlist_nodes[cell, prev, next](c);
           }"#,
    );
    let preds: Vec<_> = spec.preds.iter().map(|p| (&*p.name, p.inner, p.recursive)).collect();
    let (wrapper, walk) = (("dlist_nodes", true, false), ("dlist_segment", true, true));
    let own = [("dlist_segment", true, false), ("p", false, false)];
    assert_eq!(preds, [own[0], own[1], wrapper, wrapper, walk, walk]);
}

#[test]
fn every_ready_made_shape_is_used_by_a_case() {
    let spec = spec(&fs::read_to_string("tests/cases/valid-library.shape").unwrap());
    let used: BTreeSet<_> = spec.preds.iter().map(|pred| pred.name.as_str()).collect();
    for file in fs::read_dir("library").unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        for line in text.lines().filter_map(|line| line.strip_prefix("pred ")) {
            assert!(used.contains(line.split('[').next().unwrap()), "{line}");
        }
    }
}

#[test]
fn the_build_holds_the_free_names() {
    let text = r#"source "a.c"; use "<lists>"; source "<b.h>"; pure len;
        values tree.count in 0..size * LIMIT;
        pred p[T](n: *T, q: *struct queue, x: *unsigned long) {
            if n.key == KEY { let hidden = 1; }
            check [y for y in [hidden] if y > sizeof(cell)] == [max(x, y0)];
        }
        op o(t: *tree) { p[node](t); let r = call MACRO(t, link); check r == alloc_failed; }"#;
    let build = load_text(Path::new("folder/test.shape"), text).unwrap().build();
    let names: Vec<_> = build.names.iter().map(String::as_str).collect();
    assert_eq!(names.join(" "), "KEY LIMIT MACRO cell hidden len link node queue tree y0");
    let sources: Vec<_> = build.sources.iter().map(|source| &*source.text).collect();
    assert_eq!(sources, ["a.c", "<b.h>"]);
    assert_eq!(build.sources[0].folder, std::env::current_dir().unwrap().join("folder"));
}
