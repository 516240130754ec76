//! Stronger checks, which a name suggests but does not promise. They are written as comments.

use heapwright_heap::Types;

use super::Writer;
use crate::guess::Form;
use crate::names::says;
use crate::role::Role;

impl Writer<'_> {
    pub(super) fn suggestions(&mut self) {
        if self.handles.len() == 1 && self.predicate.result.length("").is_some() {
            let checks = [self.contents(), self.answer()].into_iter().flatten();
            self.below.extend(checks.map(|check| format!("// check {check};")).collect::<Vec<_>>());
        }
    }

    /// Whether the keys are a set, which a tree or a hash table keeps in an order of its own.
    fn is_set(&self) -> bool {
        self.structure.linked().is_some_and(|linked| {
            let is_heap = says(&self.structure.name, "heap");
            linked.buckets.is_some() || matches!(linked.links.form, Form::Binary(_)) && !is_heap
        })
    }

    fn contents(&self) -> Option<String> {
        let (summary, name) = (self.predicate.result, &self.function.name);
        if let (Role::Remove, [n]) = (self.role, &self.members[..]) {
            let (before, after) = (summary.nodes("before")?, summary.nodes("after")?);
            return Some(format!("nodes: set({after}) == set({before}) - {{{n}}}"));
        }
        let by_key = summary.keys && (self.key.is_some() || self.spares.is_empty());
        let part = |result| if by_key { summary.keys(result) } else { summary.nodes(result) };
        let (before, after) = (part("before")?, part("after")?);
        let item = if by_key { self.key.as_ref() } else { self.spares.first() };
        let (front, back) = ("front head first prepend", "back tail last append enqueue");
        let test = match (self.role, item) {
            (Role::Insert, Some(item)) if self.is_set() || !by_key && !says(name, back) => {
                format!("set({after}) == set({before}) + {{{item}}}")
            }
            (Role::Insert, Some(item)) if says(name, front) => {
                format!("{after} == [{item}] + {before}")
            }
            (Role::Insert, Some(item)) if says(name, back) => {
                format!("{after} == {before} + [{item}]")
            }
            (Role::Insert, Some(item)) => format!("sort({after}) == sort({before} + [{item}])"),
            (Role::Remove, Some(item)) if self.is_set() => {
                format!("set({after}) == set({before}) - {{{item}}}")
            }
            (Role::Remove, Some(item)) => {
                format!("len({after}) == len({before}) - ({item} in {before} ? 1 : 0)")
            }
            (Role::Remove, None)
                if !self.selects
                    && by_key
                    && self.code.is_int(self.function.result)
                    && self.outputs.is_empty() =>
            {
                format!("sort({after} + [result]) == sort({before})")
            }
            (Role::Remove, None) if !self.selects => {
                format!("len({after}) == max(len({before}) - 1, 0)")
            }
            (Role::Rearrange, _) if says(name, "reverse") => {
                format!("{after} == reverse({before})")
            }
            (Role::Rearrange, _) if says(name, "sort") && by_key => {
                format!("{after} == sort({before})")
            }
            (Role::Rearrange, _) if by_key => format!("sort({after}) == sort({before})"),
            (Role::Rearrange, _) => format!("set({after}) == set({before})"),
            (Role::Unknown, _) => format!("{after} == {before}"),
            _ => return None,
        };
        Some(format!("contents: {test}"))
    }

    fn answer(&self) -> Option<String> {
        let (code, result, summary) = (self.code, self.function.result, self.predicate.result);
        if self.role == Role::Length && code.is_int(result) && !self.selects {
            return Some(format!("result: result == {}", summary.length("before")?));
        }
        let truth = match result {
            Types::BOOL => "result",
            _ if code.is_int(result) => "(result != 0)",
            _ if code.types.pointee(result).is_some() && !self.gives_root() => "(result != null)",
            _ => return None,
        };
        if self.role == Role::Query && says(&self.function.name, "empty") {
            return Some(format!("result: {truth} == ({} == 0)", summary.length("before")?));
        }
        let present = format!("({} in {})", self.key.as_ref()?, summary.keys("before")?);
        match self.role {
            Role::Query | Role::Remove => Some(format!("result: {truth} == {present}")),
            Role::Insert if self.is_set() && result == Types::BOOL => {
                Some(format!("result: result == !{present}"))
            }
            _ => None,
        }
    }
}
