//! Predicates for trees. They are written out, so that each rule is a line to keep or change.

use super::{Writer, stem};
use crate::document::block;
use crate::guess::{Balance, Binary, Form, Linked, Nil};
use crate::names::says;

/// A recursive predicate while it is being written.
struct Subtree {
    name: String,
    /// The first parameter, which points to a node's links.
    at: &'static str,
    pointer: String,
    params: Vec<Param>,
    /// What it does where there is no node.
    leaf: Vec<String>,
    lines: Vec<String>,
    /// The name of a number that it returns along with the nodes.
    measure: Option<&'static str>,
}

/// A parameter after the first, with its argument at the root and on the way to each side.
struct Param {
    declaration: String,
    root: String,
    sides: [String; 2],
}

impl Subtree {
    fn param(&mut self, declaration: String, root: &str, sides: [&str; 2]) {
        self.params.push(Param { declaration, root: root.into(), sides: sides.map(String::from) });
    }

    fn call(&self, first: &str, side: usize) -> String {
        let rest: String = self.params.iter().map(|p| format!(", {}", p.sides[side])).collect();
        format!("{}({first}{rest})", self.name)
    }

    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }
}

impl Writer<'_> {
    /// Binds `nodes`, and says what kind of tree it is.
    pub(super) fn tree(&mut self, linked: &Linked) -> String {
        let (it, element) = (self.it, &linked.element);
        let (pointer, at, lines) = self.enter(linked);
        let name = self.names.fresh(&format!("{}_subtree", stem(&element.name)));
        let (params, leaf) = Default::default();
        let mut tree = Subtree { name, at, pointer, params, leaf, lines, measure: None };
        let root = self.start(&linked.anchor, it);
        let nil = linked.nil.as_ref().map(|nil| match nil {
            Nil::Pointer(path) => format!("{it}.{path}"),
            Nil::Embedded(path) => format!("&{it}.{path}"),
            Nil::Global(name) => format!("&{name}"),
        });
        if let Some(nil) = &nil {
            if !matches!(linked.nil, Some(Nil::Embedded(_))) {
                self.line(format!("own {nil}; // it stands for every missing child"));
            }
            tree.param(format!("nil: {}", tree.pointer), nil, ["nil"; 2]);
        }
        if let Some(parent) = &linked.links.parent {
            let is_sibling = matches!(linked.links.form, Form::Siblings { .. });
            let sides = [at, if is_sibling { "parent" } else { at }];
            tree.param(
                format!("parent: {}", tree.pointer),
                nil.as_deref().unwrap_or("null"),
                sides,
            );
            let test = format!("{} == parent", element.follow("n", parent));
            tree.line(match nil {
                // Some leave the sentinel above the root, and some null.
                Some(_) => format!(
                    "if parent == nil {{ assume {test}; }} else {{ check parent_link: {test}; }}"
                ),
                None => format!("check parent_link: {test};"),
            });
        }
        let kind = match &linked.links.form {
            Form::Binary(binary) => self.binary(linked, binary, &mut tree, nil.as_deref()),
            _ => wide(linked, &mut tree, self.code.types.is_java()),
        };

        let nodes = format!("seq<*{}>", element.name);
        let (returns, empty) = match tree.measure {
            Some(m) => {
                (format!("{{ nodes: {nodes}, {m}: int }}"), format!("{{ nodes: [], {m}: 0 }}"))
            }
            None => (nodes, "[]".into()),
        };
        let (mut declared, mut args) = (format!("{at}: {}", tree.pointer), root);
        for param in &tree.params {
            declared += &format!(", {}", param.declaration);
            args += &format!(", {}", param.root);
        }
        let end = if nil.is_some() { "nil" } else { "null" };
        if tree.leaf.is_empty() {
            tree.leaf.push(format!("if {at} == {end} {{ return {empty}; }}"));
        }
        let head = format!("pred {}({declared}) -> {returns}", tree.name);
        self.above.push(block(&head, &[tree.leaf, tree.lines].concat()));
        let part = if tree.measure.is_some() { ".nodes" } else { "" };
        self.line(format!("let nodes = {}({args}){part};", tree.name));
        kind.into()
    }

    fn binary(
        &mut self,
        linked: &Linked,
        binary: &Binary,
        tree: &mut Subtree,
        nil: Option<&str>,
    ) -> &'static str {
        let link = |member: &str| linked.element.follow("n", member);
        let is_heap = self.is_heap() && binary.balance.is_none();
        let mut kind = if is_heap { self.heap(linked, tree) } else { self.order(linked, tree) };
        if let Some(Balance::Color { member, red, black, packed }) = &binary.balance {
            let (pointer, links) = (&tree.pointer, &tree.pointer[1..]);
            // Several headers may hold trees of one node type.
            let views = format!("views of {links}");
            if let Some(packed) = packed.as_ref().filter(|_| self.names.is_free(&views)) {
                self.names.fresh(&views);
                self.above.push(format!(
                    "view {links}.parent: {pointer} = {packed} & ~3;\n\
                     view {links}.color: int = {packed} & 1;\n"
                ));
            }
            if let Some(nil) = nil {
                let nil = nil.trim_start_matches('&');
                self.line(format!("check black_sentinel: {nil}.{member} == {black};"));
            }
            tree.param("under_black: bool".into(), "false", ["is_black"; 2]);
            tree.line(format!("check color: {} in {{{red}, {black}}};", link(member)));
            tree.line(format!("let is_black = {} == {black};", link(member)));
            tree.line("check no_red_red: is_black || under_black; // and the root is black");
        }
        tree.line(format!("let l = {};", tree.call(&link(&binary.left), 0)));
        tree.line(format!("let r = {};", tree.call(&link(&binary.right), 1)));
        // Code that rebalances would crash on a tree without its balance, so these rules are on.
        let measure = binary.balance.as_ref().map(|balance| match balance {
            Balance::Color { .. } => {
                kind = "a red-black tree";
                tree.line("check balanced: l.black == r.black;");
                ("black", "l.black + (is_black ? 1 : 0)")
            }
            Balance::Height { member, .. } | Balance::Factor(member) => {
                kind = "an AVL tree";
                tree.line("check balanced: abs(l.levels - r.levels) <= 1;");
                tree.line("let levels = 1 + max(l.levels, r.levels);");
                let member = link(member);
                tree.line(match balance {
                    Balance::Height { leaf: 0, .. } => {
                        format!("check height: {member} == levels - 1; // a leaf stores 0")
                    }
                    Balance::Height { .. } => {
                        format!("check height: {member} == levels; // a leaf stores 1")
                    }
                    _ => format!(
                        "check factor: {member} == r.levels - l.levels; // or left minus right"
                    ),
                });
                ("levels", "levels")
            }
        });
        tree.measure = measure.map(|(name, _)| name);
        let (l, r) = if measure.is_some() { ("l.nodes", "r.nodes") } else { ("l", "r") };
        if let Some(size) = &binary.size {
            let test = format!("{} == len({l}) + 1 + len({r});", link(size));
            tree.line(format!("assume {test}"));
            tree.line(format!("// If `{size}` does count the subtree's nodes:"));
            tree.line(format!("// check size: {test}"));
        }
        tree.line(match measure {
            Some((name, value)) => format!("return {{ nodes: {l} + [n] + {r}, {name}: {value} }};"),
            None => format!("return {l} + [n] + {r};"),
        });
        kind
    }

    fn order(&mut self, linked: &Linked, tree: &mut Subtree) -> &'static str {
        let element = &linked.element;
        let searches = |name: &str| says(name, "insert add put find search lookup contains remove");
        let is_searched = self.structure.is_searched
            || self.structure.functions.iter().any(|function| searches(&function.name));
        let is_keyed = is_searched || element.key.as_ref().is_some_and(|key| key.says("key"));
        // A key behind a pointer is owned only after the walk.
        let in_node = element.claims(self.code, "n").is_empty() || element.key_payload().is_none();
        let Some(key) = element.key_of("n").filter(|_| is_keyed && in_node) else {
            return "a binary tree";
        };
        tree.param("lo: int".into(), "-inf", ["lo", &key]);
        tree.param("hi: int".into(), "inf", [&key, "hi"]);
        tree.line(format!("assume lo < {key} && {key} < hi; // inputs are in order"));
        tree.line("// If results must be too, ascending and without repeats:");
        tree.line(format!("// check ordered: lo < {key} && {key} < hi;"));
        "a binary search tree"
    }

    fn heap(&mut self, linked: &Linked, tree: &mut Subtree) -> &'static str {
        if let Some(key) = linked.element.key_of("n") {
            tree.param("least: int".into(), "-inf", [&key; 2]);
            tree.line("// If the least key is on top:");
            tree.line(format!("// check ordered: least <= {key};"));
        }
        // Only a heap that finds its last node by counting needs both of these.
        let Some(count) = linked.count.as_ref().filter(|_| linked.links.parent.is_some()) else {
            return "a heap";
        };
        let count = format!("{}.{count}", self.it);
        self.line(format!("size {count};"));
        tree.param("position: int".into(), "1", ["2 * position", "2 * position + 1"]);
        tree.param("count: int".into(), &count, ["count"; 2]);
        let complete = format!("    check complete: {} == null;", tree.at);
        tree.leaf =
            ["if position > count {", &complete, "    return [];", "}"].map(String::from).into();
        "a complete binary heap"
    }
}

/// A tree whose nodes may have any number of children.
fn wide(linked: &Linked, tree: &mut Subtree, is_java: bool) -> &'static str {
    let (at, link) = (tree.at, |member: &str| linked.element.follow("n", member));
    let (children, count) = match &linked.links.form {
        Form::Siblings { child, next, prev, last } => {
            if let Some(prev) = prev {
                // Without a link of its own to the parent, a first child points back to it.
                let first = if linked.links.parent.is_some() { "null" } else { at };
                tree.param(format!("back: {}", tree.pointer), "null", [first, at]);
                tree.line(format!("check back_link: {} == back;", link(prev)));
            }
            if let Some(last) = last {
                if linked.links.parent.is_some() {
                    let test = format!("check last_child: parent.{last} == {at};");
                    tree.line(format!("if parent != null && {} == null {{ {test} }}", link(next)));
                }
                let test = format!("check no_last_child: {} == null;", link(last));
                tree.line(format!("if {} == null {{ {test} }}", link(child)));
            }
            let (below, beside) = (tree.call(&link(child), 0), tree.call(&link(next), 1));
            tree.line(format!("return [n] + {below} + {beside};"));
            return "a child-and-sibling tree";
        }
        Form::Fixed { children, length } if is_java => {
            let children = link(children);
            tree.line(format!("check width: {children}.length == {length};"));
            tree.line(format!("own {children};"));
            (children, length.to_string())
        }
        Form::Fixed { children, length } => (link(children), length.to_string()),
        Form::Growing { children, count, capacity } => {
            let (children, count) = (link(children), link(count));
            let room = capacity.as_deref().map_or(count.clone(), link);
            if capacity.is_some() {
                tree.line(format!("assume {room} in {count}..={count} + 1;"));
                tree.line(format!("check fits: {count} <= {room};"));
            }
            tree.line(format!("own {children}[0..{room}];"));
            tree.line(format!("for i in 0..{count} {{ check present: {children}[i] != null; }}"));
            (children, count)
        }
        Form::List { .. } | Form::Binary(_) => return "a tree",
    };
    let child = tree.call(&format!("{children}[i]"), 0);
    tree.line(format!("return [n] + flatten([{child} for i in 0..{count}]);"));
    "an n-ary tree"
}
