//! Stronger checks, which a name suggests but does not promise. They are written as comments.

use crate::names::says;
use crate::predicate::Summary;
use crate::role::Role;

/// What is known of a call on one structure, whose summaries are `before` and `after`.
pub struct Contract<'a> {
    pub summary: Summary,
    pub role: Role,
    pub name: &'a str,
    /// Whether the keys are a set, which a tree or a hash table keeps in an order of its own.
    pub is_set: bool,
    /// The key that it is given, a node that is in no structure, and one that is in this.
    pub key: Option<&'a str>,
    pub spare: Option<&'a str>,
    pub member: Option<&'a str>,
    /// Whether any argument picks an element.
    pub selects: bool,
    /// Whether the result is a number, and all that it gives.
    pub gives_number: bool,
    pub gives_bool: bool,
    /// The result as a condition.
    pub truth: Option<&'a str>,
}

impl Contract<'_> {
    pub fn suggestions(&self) -> Vec<String> {
        let checks = [self.contents(), self.answer()].into_iter().flatten();
        checks.map(|check| format!("// check {check};")).collect()
    }

    fn contents(&self) -> Option<String> {
        let (summary, name) = (self.summary, self.name);
        if let (Role::Remove, Some(n)) = (self.role, self.member) {
            let (before, after) = (summary.nodes("before")?, summary.nodes("after")?);
            return Some(format!("nodes: set({after}) == set({before}) - {{{n}}}"));
        }
        let by_key = summary.keys && (self.key.is_some() || self.spare.is_none());
        let part = |result| if by_key { summary.keys(result) } else { summary.nodes(result) };
        let (before, after) = (part("before")?, part("after")?);
        let item = if by_key { self.key } else { self.spare };
        let (front, back) = ("front head first prepend", "back tail last append enqueue");
        let test = match (self.role, item) {
            (Role::Insert, Some(item)) if self.is_set || !by_key && !says(name, back) => {
                format!("set({after}) == set({before}) + {{{item}}}")
            }
            (Role::Insert, Some(item)) if says(name, front) => {
                format!("{after} == [{item}] + {before}")
            }
            (Role::Insert, Some(item)) if says(name, back) => {
                format!("{after} == {before} + [{item}]")
            }
            (Role::Insert, Some(item)) => format!("sort({after}) == sort({before} + [{item}])"),
            (Role::Remove, Some(item)) if self.is_set => {
                format!("set({after}) == set({before}) - {{{item}}}")
            }
            (Role::Remove, Some(item)) => {
                format!("len({after}) == len({before}) - ({item} in {before} ? 1 : 0)")
            }
            (Role::Remove, None) if !self.selects && by_key && self.gives_number => {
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
        let summary = self.summary;
        if self.role == Role::Length && self.gives_number && !self.selects {
            return Some(format!("result: result == {}", summary.length("before")?));
        }
        let truth = self.truth?;
        if self.role == Role::Query && says(self.name, "empty") {
            return Some(format!("result: {truth} == ({} == 0)", summary.length("before")?));
        }
        let present = format!("({} in {})", self.key?, summary.keys("before")?);
        match self.role {
            Role::Query | Role::Remove => Some(format!("result: {truth} == {present}")),
            Role::Insert if self.is_set && self.gives_bool => {
                Some(format!("result: result == !{present}"))
            }
            _ => None,
        }
    }
}
