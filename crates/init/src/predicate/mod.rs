//! Writing the predicates for a structure.

mod arrays;
mod lists;
mod trees;

use crate::code::Code;
use crate::document::block;
use crate::guess::{Anchor, Body, Buckets, Element, Form, Linked, Structure};
use crate::names::{Names, words};

/// The main predicate of a structure, and the declarations that it needs.
#[derive(Clone, Default)]
pub struct Predicate {
    pub name: String,
    /// What the structure was taken for: "a doubly linked list".
    pub kind: String,
    pub result: Summary,
    /// The type of that, after its arrow.
    pub returns: String,
    pub uses_lists: bool,
    pub text: String,
}

/// What the predicate returns. With both, it is a record; with one, just that sequence.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub keys: bool,
    pub nodes: bool,
}

impl Summary {
    pub fn keys(self, result: &str) -> Option<String> {
        self.keys.then(|| if self.nodes { format!("{result}.keys") } else { result.into() })
    }

    pub fn nodes(self, result: &str) -> Option<String> {
        self.nodes.then(|| if self.keys { format!("{result}.nodes") } else { result.into() })
    }

    pub fn length(self, result: &str) -> Option<String> {
        self.nodes(result).or(self.keys(result)).map(|items| format!("len({items})"))
    }
}

/// The main predicate while it is being written.
struct Writer<'a> {
    code: &'a Code<'a>,
    structure: &'a Structure<'a>,
    names: &'a mut Names,
    /// Its parameter.
    it: &'static str,
    /// The declarations above it.
    above: Vec<String>,
    body: Vec<String>,
    /// The type of its result.
    returns: String,
    result: Summary,
    uses_lists: bool,
}

pub fn write(code: &Code, structure: &Structure, names: &mut Names) -> Predicate {
    let name = names.fresh(&format!("valid_{}", stem(&structure.name)));
    let it = match structure.linked().map(|linked| &linked.links.form) {
        Some(Form::List { .. }) if structure.is_bare() => "first",
        Some(Form::List { .. }) | None => "s",
        Some(_) if structure.is_bare() => "root",
        Some(_) => "t",
    };
    let (above, body, returns, result) = Default::default();
    let mut writer =
        Writer { code, structure, names, it, above, body, returns, result, uses_lists: false };
    if !structure.is_bare() {
        writer.line(format!("own {it};"));
    }
    for (member, function) in &structure.callbacks {
        writer.line(format!("assume {it}.{} == {function};", member.path));
    }
    writer.body.extend(structure.settings.iter().cloned());
    let kind = match &structure.body {
        Body::Wrapper { call, inner, count } => writer.wrapper(call, inner, count.as_deref()),
        Body::Linked(linked) => writer.linked(linked),
        Body::Array(array) => writer.array(array),
        Body::Plain => {
            writer.line("// Add a `check` for each rule that its members keep.");
            let noun = if code.types.is_java() { "class" } else { "struct" };
            format!("a {noun} with no links or arrays that could be recognised")
        }
    };
    let is_plain = matches!(structure.body, Body::Plain);
    let kind =
        if structure.doubt.is_some() && !is_plain { format!("more than {kind}") } else { kind };
    let Writer { mut above, body, returns, result, uses_lists, .. } = writer;
    let mut comment = format!("// `{}` looks like {kind}.\n", structure.name);
    if let Some(doubt) = &structure.doubt {
        comment += &format!("// This is only a start: {doubt}.\n");
    }
    if !structure.undescribed.is_empty() {
        let paths: Vec<&str> = structure.undescribed.iter().map(|member| &*member.path).collect();
        comment += &format!(
            "// Until described, null in `test` and unknown in `verify`: `{}`.\n",
            paths.join("`, `")
        );
    }
    above
        .push(comment + &block(&format!("pred {name}({it}: *{}){returns}", structure.name), &body));
    Predicate { name, kind, result, returns, uses_lists, text: above.join("\n") }
}

/// A type's name as part of another: `struct AvlTree_t` gives `avl_tree`.
pub fn stem(name: &str) -> String {
    let mut words = words(name.trim_start_matches("struct "));
    if words.len() > 1 && words.last().is_some_and(|last| last == "t" || last == "s") {
        words.pop();
    }
    words.join("_")
}

impl Writer<'_> {
    fn line(&mut self, line: impl Into<String>) {
        self.body.push(line.into());
    }

    fn linked(&mut self, linked: &Linked) -> String {
        let (it, element) = (self.it, &linked.element);
        let mut kind = match (&linked.links.form, &linked.buckets) {
            (Form::List { .. }, Some(buckets)) => self.buckets(linked, buckets),
            (Form::List { .. }, None) => self.list(linked),
            _ => self.tree(linked),
        };
        if element.ty != self.structure.ty {
            kind += &format!(" of `{}`", element.name);
        }
        if let Some(count) = &linked.count {
            // Where nodes only spell keys, as in a trie, a count is more likely of the keys.
            let counts_nodes = matches!(linked.links.form, Form::List { .. } | Form::Binary(_));
            if !counts_nodes {
                self.line(format!("// If `{count}` counts every node:"));
            }
            let off = if counts_nodes { "" } else { "// " };
            self.line(format!("{off}check count: {it}.{count} == len(nodes);"));
        }
        self.give_elements(element);
        kind
    }

    fn wrapper(&mut self, call: &str, inner: &Predicate, count: Option<&str>) -> String {
        (self.result, self.returns) = (inner.result, inner.returns.clone());
        match count.zip(inner.result.length("all")) {
            Some((count, length)) => {
                self.line(format!("let all = {call};"));
                self.line(format!("assume {}.{count} == {length};", self.it));
                self.line("return all;");
            }
            None => self.line(format!("return {call};")),
        }
        format!("a wrapper of {}", inner.kind)
    }

    fn buckets(&mut self, linked: &Linked, Buckets { path, width, lazy }: &Buckets) -> String {
        let it = self.it;
        let mut count =
            width.as_ref().map_or_else(|member| format!("{it}.{member}"), u64::to_string);
        if *lazy {
            self.line(format!("let width = {it}.{path} == null ? 0 : {count};"));
            count = "width".into();
        }
        if let Err(member) = width {
            let values = format!("values {}.{member} in {{1, 2, 4}};\n", self.structure.name);
            self.above.push(format!("// The numbers of buckets to try.\n{values}"));
            self.line(format!("own {it}.{path}[0..{count}];"));
        }
        let chain = self.chain(linked, &format!("{it}.{path}[i]"));
        self.line(format!("let chains = [{chain} for i in 0..{count}];"));
        if let Some(key) = linked.element.key_of("n") {
            let is_hash = |f: &&heapwright_c::Function| {
                crate::names::says(&f.name, "hash")
                    && matches!(&f.params[..], [key] if self.code.is_int(key.ty))
                    && self.code.is_int(f.result)
            };
            let hash = self.code.functions().find(is_hash).map_or("hash", |f| &f.name);
            self.line(format!("// If keys are placed like this, also declare `pure {hash};`"));
            self.line(format!("// for i in 0..{count} {{"));
            let check = format!("check right_bucket: {hash}({key}) % {count} == i;");
            self.line(format!("//     for n in chains[i] {{ {check} }}"));
            self.line("// }");
        }
        self.line("let nodes = flatten(chains);");
        "a hash table with chains".into()
    }

    /// Ends the predicate, in which `nodes` holds the elements.
    fn give_elements(&mut self, element: &Element) {
        let claims = element.claims(self.code, "n");
        if !claims.is_empty() {
            self.line(format!("for n in nodes {{ {} }}", claims.join(" ")));
        }
        let nodes = format!("seq<*{}>", element.name);
        let key = element.key_of("n");
        self.result = Summary { keys: key.is_some(), nodes: true };
        let Some(key) = key else {
            self.returns = format!(" -> {nodes}");
            return self.line("return nodes;");
        };
        self.returns = format!(" -> {{ keys: seq<int>, nodes: {nodes} }}");
        self.line(format!("let keys = [{key} for n in nodes];"));
        self.suggest_order();
        self.line("return { keys: keys, nodes: nodes };");
    }

    /// Offers the rule that `keys` most likely keep. Trees have theirs in each node.
    fn suggest_order(&mut self) {
        let (reason, check) = match self.structure.linked() {
            Some(Linked { buckets: Some(_), .. }) => {
                ("If no key can repeat", "check distinct: len(set(keys)) == len(keys);")
            }
            Some(linked) if !matches!(linked.links.form, Form::List { .. }) => return,
            None if self.is_heap() => (
                "If the least key is on top; `>=` if the greatest is",
                "for i in 1..len(keys) { check ordered: keys[(i - 1) / 2] <= keys[i]; }",
            ),
            _ => ("If it is kept in order", "check sorted: keys == sort(keys);"),
        };
        self.line(format!("// {reason}:"));
        self.line(format!("// {check}"));
    }

    fn is_heap(&self) -> bool {
        crate::names::says(&self.structure.name, "heap pq pqueue priority prio")
    }

    /// The start of a linked structure within `holder`: a place, or for a head its address.
    fn start(&self, anchor: &Anchor, holder: &str) -> String {
        match anchor {
            Anchor::Bare => holder.into(),
            Anchor::Root(path) | Anchor::Dummy(path) => format!("{holder}{path}"),
            Anchor::Head(path) if path.is_empty() && holder == self.it => holder.into(),
            Anchor::Head(path) => format!("&{holder}{path}"),
        }
    }

    /// Starts a recursive predicate over links: its parameter, and the lines that own the element.
    fn enter(&self, linked: &Linked) -> (String, &'static str, Vec<String>) {
        let at = if linked.element.link.is_some() { "at" } else { "n" };
        let mut lines = vec!["own n;".to_string()];
        if linked.element.link.is_some() {
            lines.insert(0, format!("let n = {};", linked.element.around(at)));
        }
        (format!("*{}", self.code.name(linked.links.ty).unwrap_or_default()), at, lines)
    }
}
