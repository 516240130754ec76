//! Predicates for linked lists: a ready-made shape where one fits, or else one written out.

use super::{Writer, stem};
use crate::document::block;
use crate::guess::{Anchor, Form, Linked};

impl Writer<'_> {
    /// Binds `nodes`, and says what kind of list it is.
    pub(super) fn list(&mut self, linked: &Linked) -> String {
        let (it, element) = (self.it, &linked.element);
        let Form::List { next, prev } = &linked.links.form else { return String::new() };
        let start = self.start(&linked.anchor, it);
        if let Anchor::Dummy(_) = linked.anchor {
            self.line(format!("own {start}; // a dummy node"));
        }
        let chain = self.chain(linked, it);
        self.line(format!("let nodes = {chain};"));
        if let Some(end) = &linked.end {
            self.line(format!("own {it}.{end}; // another, after the last"));
            if let Some(prev) = prev {
                let last = format!("len(nodes) == 0 ? {start} : nodes[len(nodes) - 1]");
                self.line(format!("check end_link: {it}.{end}.{} == ({last});", prev.path));
            }
        }
        if let Some(tail) = &linked.tail {
            let last = "nodes[len(nodes) - 1]";
            let has_head = matches!(linked.anchor, Anchor::Head(_) | Anchor::Dummy(_));
            let (none, some) = match self.code.is_slot(tail.ty, linked.links.ty) {
                true if has_head => (
                    format!("&{}", member(&start, next)),
                    format!("&{}", element.follow(last, next)),
                ),
                true => (format!("&{start}"), format!("&{}", element.follow(last, next))),
                false => (if has_head { start } else { "null".into() }, element.link_of(last)),
            };
            let tail = &tail.path;
            self.line(format!("check tail: {it}.{tail} == (len(nodes) == 0 ? {none} : {some});"));
        }
        let ring = if linked.circular { "circular " } else { "" };
        format!("a {ring}{} linked list", if prev.is_some() { "doubly" } else { "singly" })
    }

    /// An expression for the elements of the list that starts in `holder`.
    pub(super) fn chain(&mut self, linked: &Linked, holder: &str) -> String {
        let start = self.start(&linked.anchor, holder);
        match self.ready_made(linked) {
            Some(shape) => {
                self.uses_lists = true;
                format!("{shape}({start})")
            }
            None => self.written_out(linked, &start),
        }
    }

    fn ready_made(&self, linked: &Linked) -> Option<String> {
        let Form::List { next, prev } = &linked.links.form else { return None };
        let has_slots = prev.as_ref().is_some_and(|p| self.code.is_slot(p.ty, linked.links.ty));
        // Neither an index nor a literal can stand for a member in square brackets.
        let is_path = |path: &str| !path.contains('[') && !crate::names::is_keyword(path);
        let prev = prev.as_ref().map(|prev| &*prev.path);
        if has_slots || !is_path(next) || !prev.is_none_or(is_path) {
            return None;
        }
        let (node, link) = (&linked.element.name, &linked.element.link);
        let has_head = matches!(linked.anchor, Anchor::Head(_) | Anchor::Dummy(_));
        Some(match (has_head, linked.circular, prev, link) {
            (false, false, None, None) => format!("list_nodes[{node}, {next}]"),
            (false, false, Some(prev), None) => format!("dlist_nodes[{node}, {next}, {prev}]"),
            (false, true, None, None) => format!("ring_nodes[{node}, {next}]"),
            (false, true, Some(prev), None) => format!("dring_nodes[{node}, {next}, {prev}]"),
            (true, true, Some(prev), None) => {
                format!("sentinel_list_nodes[{node}, {next}, {prev}]")
            }
            (true, true, Some(prev), Some(link)) => {
                let links = self.code.name(linked.links.ty)?;
                format!("intrusive_list_nodes[{node}, {link}, {links}, {next}, {prev}]")
            }
            _ => return None,
        })
    }

    fn written_out(&mut self, linked: &Linked, start: &str) -> String {
        let Form::List { next, prev } = &linked.links.form else { return String::new() };
        let element = &linked.element;
        let name = self.names.fresh(&format!("{}_chain", stem(&element.name)));
        let (pointer, at, mut lines) = self.enter(linked);
        let has_head = matches!(linked.anchor, Anchor::Head(_) | Anchor::Dummy(_));
        let first = if has_head { member(start, next) } else { start.into() };
        let following = element.follow("n", next);
        // Each parameter, with its first argument and its next.
        let mut params = vec![(format!("{at}: {pointer}"), first.clone(), following.clone())];
        if let Some(prev) = prev {
            params.push(match self.code.is_slot(prev.ty, linked.links.ty) {
                true => (format!("back: *{pointer}"), format!("&{first}"), format!("&{following}")),
                false if has_head => (format!("back: {pointer}"), start.into(), at.into()),
                false => (format!("back: {pointer}"), "null".into(), at.into()),
            });
            let check = format!("check back_link: {} == back;", element.follow("n", &prev.path));
            // Without a header, there is no slot for the first node to point back to.
            if linked.anchor == Anchor::Bare && self.code.is_slot(prev.ty, linked.links.ty) {
                params[1].1 = "null".into();
                lines.push(format!("if back != null {{ {check} }}"));
            } else {
                lines.push(check);
            }
        }
        let marker = linked.end.as_ref().map(|end| ("end", format!("{}.{end}", self.it)));
        let marker = marker.or((linked.circular && has_head).then(|| ("head", start.into())));
        let end = marker.as_ref().map_or("null", |(name, _)| name);
        params.extend(
            marker.clone().map(|(name, first)| (format!("{name}: {pointer}"), first, name.into())),
        );
        lines.insert(0, format!("if {at} == {end} {{ return []; }}"));
        let list = |part: fn(&(String, String, String)) -> &str| {
            params.iter().map(part).collect::<Vec<_>>().join(", ")
        };
        lines.push(format!("return [n] + {name}({});", list(|param| &param.2)));
        let head = format!("pred {name}({}) -> seq<*{}>", list(|param| &param.0), element.name);
        self.above.push(block(&head, &lines));
        format!("{name}({})", list(|param| &param.1))
    }
}

/// A member of what `pointer` points to.
fn member(pointer: &str, path: &str) -> String {
    format!("{}.{path}", pointer.trim_start_matches('&'))
}
