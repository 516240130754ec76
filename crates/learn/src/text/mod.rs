//! Writes a skeleton and its rules as the predicates of a shape file.

mod statements;

use std::collections::BTreeSet;

use heapwright_heap::Types;

pub use statements::evidence;

use crate::draft::{Draft, Stage, Stop};
use crate::names::{self, Scope};
use crate::skeleton::{Skeleton, TOP};

const WIDTH: usize = 100;

pub struct Text {
    pub predicates: String,
    /// The outermost predicate.
    pub name: String,
}

struct Writer<'a> {
    skeleton: &'a Skeleton<'a>,
    draft: &'a Draft,
    names: Vec<String>,
    lines: Vec<String>,
}

pub fn write(skeleton: &Skeleton, draft: &Draft) -> Text {
    let mut writer =
        Writer { skeleton, draft, names: predicate_names(skeleton), lines: Vec::new() };
    let fields = skeleton.parts.iter().flat_map(|part| &part.fields);
    writer.lines.extend(BTreeSet::from_iter(fields.filter_map(|field| field.member.view.clone())));
    for part in (0..skeleton.parts.len()).rev() {
        writer.lines.push(String::new());
        writer.predicate(part);
    }
    let predicates = writer.lines.join("\n").trim_start().to_string() + "\n";
    Text {
        predicates: predicates.replace("*void", names::any_pointer(skeleton.types())),
        name: writer.names[TOP].clone(),
    }
}

fn predicate_names(skeleton: &Skeleton) -> Vec<String> {
    let (types, mut scope) = (skeleton.types(), Scope::default());
    let noun = |ty| names::of_kind(types, ty);
    let kind = |part: usize| match (skeleton.is_list(part), skeleton.joining(part).is_empty()) {
        _ if skeleton.parts[part].is_overlay => "chain",
        (true, _) => "list",
        (false, true) => "record",
        (false, false) => "tree",
    };
    let header =
        skeleton.parts[TOP].bases.iter().find(|base| base.after.is_none()).map(|base| base.ty);
    let is_node =
        |ty| skeleton.parts.iter().any(|part| part.target.is_some_and(|node| node.ty == ty));
    let header = header.filter(|&ty| !types.fields(ty).is_empty() && !is_node(ty)).map(noun);
    let top = header.filter(|name| names::is_word(name));
    let mut names = vec![scope.fresh(&format!(
        "valid_{}",
        top.as_deref().unwrap_or(match skeleton.parts.len() {
            1 => "heap",
            _ => kind(1),
        })
    ))];
    for (index, part) in skeleton.parts.iter().enumerate().skip(1) {
        names.push(scope.fresh(&format!("{}_{}", noun(part.bases[0].ty), kind(index))));
    }
    names
}

impl Skeleton<'_> {
    /// The member at which the links to a part's nodes point, unless that is the node itself.
    fn link_path(&self, part: usize) -> Option<String> {
        let (types, node) = (self.types(), self.parts[part].target?);
        let declared =
            types.pointee(self.field_of(*self.edges_into(part).last()?).member.scalar.ty);
        let path = types.path_to(
            node.ty,
            types[node.ty].size,
            node.offset,
            declared.unwrap_or(Types::VOID),
        );
        path.filter(|path| !path.is_empty())
    }

    /// The node of a part that a link points to, ready for a `.member` to follow.
    pub fn node_text(&self, part: usize, link: &str) -> String {
        match self.link_path(part) {
            Some(path) => format!("container_of({link}, {}, {path})", self.node_type(part)),
            None if link.starts_with('*') => format!("({link})"),
            None => link.into(),
        }
    }

    fn node_type(&self, part: usize) -> &str {
        &self.types()[self.parts[part].bases[0].ty].name
    }
}

impl Writer<'_> {
    fn returns_nodes(&self, part: usize) -> bool {
        !self.skeleton.joining(part).is_empty()
    }

    /// The stop that all the calls of a part share, so that the callee can test for it.
    fn base_case(&self, part: usize) -> Option<&Stop> {
        let mut stops =
            self.skeleton.edges_into(part).into_iter().map(|edge| &self.draft.calls[edge].stop);
        let first = stops.next().filter(|stop| matches!(stop, Stop::Null | Stop::Anchor))?;
        stops.all(|stop| stop == first).then_some(first)
    }

    /// A result, or its type: the nodes alone, or a record of them and the measures.
    fn result(&self, part: usize, nodes: &str, measure: impl Fn(&str) -> String) -> String {
        let measures = &self.draft.bodies[part].measures;
        let each: String =
            measures.iter().map(|(name, _)| format!(", {name}: {}", measure(name))).collect();
        if measures.is_empty() { nodes.into() } else { format!("{{ nodes: {nodes}{each} }}") }
    }

    fn sequence_type(&self, part: usize) -> String {
        format!("seq<*{}>", self.skeleton.node_type(part))
    }

    fn predicate(&mut self, part: usize) {
        if part == TOP {
            self.outermost()
        } else {
            self.inner(part)
        }
        self.lines.push("}".into());
    }

    fn signature(&mut self, part: usize, mut params: Vec<String>, result: Option<String>) {
        params.extend(
            self.draft.bodies[part]
                .params
                .iter()
                .map(|param| format!("{}: {}", param.name, param.ty)),
        );
        let head = format!("pred {}({})", self.names[part], params.join(", "));
        match result {
            Some(result) if head.len() + result.len() + 6 > WIDTH => {
                self.lines.extend([head, format!("    -> {result}"), "{".into()]);
            }
            Some(result) => self.lines.push(format!("{head} -> {result} {{")),
            None => self.lines.push(format!("{head} {{")),
        }
    }

    fn outermost(&mut self) {
        let (skeleton, top) = (self.skeleton, &self.skeleton.parts[TOP]);
        let roots = skeleton
            .survey
            .starts
            .iter()
            .filter(|start| !start.is_global)
            .map(|start| &start.member);
        let params = roots.map(|root| {
            format!("{}: {}", root.path, names::of_parameter(skeleton.types(), root.scalar.ty))
        });
        let main =
            top.edges.first().copied().filter(|&edge| self.returns_nodes(skeleton.edges[edge].to));
        self.signature(
            TOP,
            params.collect(),
            main.map(|edge| self.sequence_type(skeleton.edges[edge].to)),
        );
        let leave =
            main.map_or("return;".into(), |edge| format!("return {};", self.draft.calls[edge].all));
        top.bases.iter().filter(|base| base.after.is_none()).for_each(|base| self.own(TOP, base));
        self.draft.bodies[TOP].prelude.iter().for_each(|statement| self.line(statement));
        self.checks(TOP, Stage::BeforeCalls);
        let (overlays, owners): (Vec<usize>, _) =
            top.edges.iter().partition(|&&edge| skeleton.parts[skeleton.edges[edge].to].is_overlay);
        owners.into_iter().for_each(|edge| self.call(edge));
        self.checks(TOP, Stage::AfterCalls);
        for base in &top.bases {
            let Some(edge) = base.after else { continue };
            self.line(format!("if {} == null {{ {leave} }}", skeleton.field_of(edge).text));
            self.line(format!("let {} = {};", base.text, base.definition));
            self.own(TOP, base);
        }
        overlays.into_iter().for_each(|edge| self.call(edge));
        self.checks(TOP, Stage::Last);
        self.note_loose(TOP);
        let Some(main) = main else { return };
        let binding = format!("    let {} = ", self.draft.calls[main].all);
        match self.lines.last_mut().filter(|last| last.starts_with(&binding)) {
            Some(last) => last.replace_range(..binding.len(), "    return "),
            None => self.line(leave),
        }
    }

    fn inner(&mut self, part: usize) {
        let (skeleton, body) = (self.skeleton, &self.draft.bodies[part]);
        let (subject, ty) = match (skeleton.link_path(part), skeleton.edges_into(part).last()) {
            (Some(_), Some(&edge)) => (
                "link",
                names::of_parameter(skeleton.types(), skeleton.field_of(edge).member.scalar.ty),
            ),
            _ => ("n", format!("*{}", skeleton.node_type(part))),
        };
        let result = self
            .returns_nodes(part)
            .then(|| self.result(part, &self.sequence_type(part), |_| "int".into()));
        self.signature(part, vec![format!("{subject}: {ty}")], result.clone());
        let nothing = self.result(part, "[]", |_| "0".into());
        if let Some(stop) = self.base_case(part) {
            let end = body.anchor.as_deref().filter(|_| *stop == Stop::Anchor).unwrap_or("null");
            let leave =
                if result.is_some() { format!("return {nothing};") } else { "return;".into() };
            self.end_case(part, &format!("{subject} == {end}"), &leave);
        }
        if subject == "link" {
            self.line(format!("let n = {};", skeleton.node_text(part, "link")));
        }
        if !skeleton.parts[part].is_overlay {
            self.own(part, &skeleton.parts[part].bases[0]);
        }
        body.prelude.iter().for_each(|statement| self.line(statement));
        self.checks(part, Stage::BeforeCalls);
        if let (Some(result), None, false) =
            (&result, self.base_case(part), body.measures.is_empty())
        {
            self.line(format!("let none: {result} = {nothing};"));
        }
        skeleton.parts[part].edges.iter().for_each(|&edge| self.call(edge));
        let mut nodes = self.joined_nodes(part);
        if body.names_nodes {
            self.line(format!("let nodes = {};", std::mem::replace(&mut nodes, "nodes".into())));
        }
        body.measures
            .iter()
            .for_each(|(name, formula)| self.line(format!("let {name} = {formula};")));
        self.checks(part, Stage::AfterCalls);
        self.note_loose(part);
        if result.is_some() {
            self.line(format!("return {};", self.result(part, &nodes, str::to_string)));
        }
    }

    fn end_case(&mut self, part: usize, condition: &str, leave: &str) {
        if self.draft.bodies[part].checks.iter().all(|check| check.stage != Stage::End) {
            return self.line(format!("if {condition} {{ {leave} }}"));
        }
        self.line(format!("if {condition} {{"));
        let first = self.lines.len();
        self.checks(part, Stage::End);
        self.line(leave);
        self.lines[first..].iter_mut().for_each(|line| line.insert_str(0, "    "));
        self.line("}");
    }

    fn joined_nodes(&self, part: usize) -> String {
        let suffix = if self.draft.bodies[part].measures.is_empty() { "" } else { ".nodes" };
        let piece = |edge: usize| match (
            &self.draft.calls[edge].name,
            self.skeleton.field_of(edge).array(),
        ) {
            (name, None) => format!("{name}{suffix}"),
            (name, Some(_)) if suffix.is_empty() => format!("flatten({name})"),
            (name, Some(_)) => format!("flatten([each.nodes for each in {name}])"),
        };
        let mut pieces: Vec<String> = self.skeleton.joining(part).into_iter().map(piece).collect();
        pieces.insert(usize::from(self.skeleton.edge_before_node(part).is_some()), "[n]".into());
        pieces.join(" + ")
    }
}
