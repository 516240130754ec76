//! The statements below an op's call: the structure is valid again, and nothing has leaked.

use heapwright_heap::Types;

use super::Writer;
use crate::evidence::Evidence;
use crate::guess::{Body, Form, Items, Payload};
use crate::names::says;
use crate::role::Role;

impl Writer<'_> {
    /// Whether the result replaces a structure that is known by its first node.
    pub(super) fn gives_root(&self) -> bool {
        self.structure.is_bare()
            && self.code.points_to(self.function.result, self.structure.ty)
            && !self.role.only_reads()
            && self.handles.iter().all(|handle| !handle.indirect)
            && !says(&self.function.name, "after child")
    }

    pub(super) fn outcome(&mut self) {
        self.structures();
        if self.role != Role::Create {
            self.released_nodes();
        }
        self.callers_data();
        self.other_result();
        self.amount();
    }

    /// Owns each structure again.
    fn structures(&mut self) {
        let (code, structure) = (self.code, self.structure);
        let gives_one = code.points_to(self.function.result, structure.ty);
        if self.gives_root() || self.handles.is_empty() {
            if self.role == Role::Unknown && self.handles.len() == 1 {
                self.refuse("it is not clear whether the result is the new first node");
            }
            return self.below.push(self.bind("after", "result"));
        }
        for (index, handle) in self.handles.clone().into_iter().enumerate() {
            let variable = &handle.variable;
            if handle.indirect {
                self.below.push(format!("own {variable};"));
            }
            if self.role == Role::Destroy {
                let stays =
                    !handle.indirect && !structure.is_bare() && !self.frees_header(handle.freed);
                self.below.push(match stays {
                    true => format!("own {variable}; // anything else that is left is a leak"),
                    false => "// Anything that it does not free is a leak.".into(),
                });
            } else if index == 0 {
                self.below.push(self.bind("after", &handle.pointer()));
            } else if !handle.freed && (!structure.is_bare() || self.role.only_reads()) {
                self.below.push(format!("{};", self.valid(&handle.pointer())));
            }
        }
        let is_new = self.role == Role::Copy || !structure.is_node(code, self.function.result);
        if gives_one && is_new && self.role != Role::Create && self.reach.allocates() {
            let other = self.valid("result");
            self.below.push(format!("if result != null && !owned(result) {{ {other}; }}"));
        }
    }

    /// A destructor that hides its `free` still matches the constructor.
    fn frees_header(&self, seen: bool) -> bool {
        let mut functions = self.structure.functions.iter();
        let allocated = functions.any(|function| {
            self.code.points_to(function.result, self.structure.ty)
                && function.params.iter().all(|param| param.ty != function.result)
        });
        let leaves_header = says(&self.function.name, "deinit uninit fini cleanup");
        let inherited = |name: &String| self.reach.frees_variable(name);
        let mut names = self.function.params.iter().filter_map(|param| param.name.as_ref());
        seen || names.any(inherited) || allocated && !leaves_header && self.function.body.is_none()
    }

    fn frees_nodes(&self) -> bool {
        let Some(element) = self.structure.element() else { return true };
        let is_embedded = element.link.is_some()
            || matches!(&self.structure.body, Body::Array(a) if matches!(a.items, Items::Pointers(_)));
        if self.function.body.is_none() {
            return !is_embedded && self.structure.functions.iter().all(|f| !self.inserts_node(f));
        }
        // A table of the caller's elements still frees its own arrays.
        let tag = &self.code.types[element.ty].name;
        let mut bodies = self.code.functions().map(Evidence::of);
        let makes_them = bodies.any(|b| {
            let declares = |name: &str| b.has(name) && !b.has(&format!("{name} * *"));
            b.allocates() && (declares(tag) || declares(&element.name)) && !b.calls_any("realloc")
        });
        let mut names =
            self.function.params.iter().filter(|p| self.structure.is_node(self.code, p.ty));
        let frees_given =
            names.any(|p| p.name.as_ref().is_some_and(|n| self.reach.frees_variable(n)));
        self.reach.frees() && (!is_embedded || makes_them || frees_given)
    }

    fn inserts_node(&self, function: &heapwright_c::Function) -> bool {
        let mut rest = function.params.iter().skip(1);
        Role::of(&function.name, &self.structure.name) == Role::Insert
            && rest.all(|param| self.structure.is_node(self.code, param.ty))
    }

    /// Owns the nodes that are the caller's after the call.
    fn released_nodes(&mut self) {
        let (code, result) = (self.code, self.function.result);
        let Some(element) = self.structure.element() else { return };
        let is_stored =
            !matches!(&self.structure.body, Body::Array(a) if matches!(a.items, Items::Structs(_)));
        for n in self.spares.clone() {
            let claims: String = element.claims(code, &n).iter().map(|c| format!(" {c}")).collect();
            if !is_stored {
                self.below.push(format!("own {n};"));
            } else if self.role != Role::Insert {
                self.below.push(format!("own {n};{claims}"));
            } else if result != Types::VOID && !self.gives_root() {
                self.below.push(format!("if !owned({n}) {{ own {n};{claims} }} // it was refused"));
            }
        }
        let takes_out = matches!(self.role, Role::Remove | Role::Clear | Role::Destroy);
        if !is_stored || !takes_out {
            return;
        }
        let output = self.outputs.iter().find(|(_, is_node)| *is_node);
        let handed_back = match output {
            Some((variable, _)) => Some(format!("*{variable}")),
            None if self.gives_root() || !self.structure.is_node(code, result) => None,
            None if code.points_to(result, element.ty) => Some("result".into()),
            None => Some(element.around("result")),
        };
        let nodes = self.predicate.result.nodes("before").unwrap_or_default();
        let note = "// the caller's again, so no leak";
        let frees = self.frees_nodes();
        self.below.extend(match (handed_back, self.members.first()) {
            (_, Some(_)) if frees => None,
            (_, Some(n)) => Some(format!("own {n}; {note}")),
            (Some(n), _) => Some(format!("if {n} != null && !owned({n}) {{ own {n}; }} {note}")),
            _ if frees => None,
            _ => Some(format!("for x in {nodes} {{ if !owned(x) {{ own x; }} }} {note}")),
        });
    }

    /// Owns what the caller lent, whether or not the structure still points to it.
    fn callers_data(&mut self) {
        let reclaim = |payload: Payload, pointer: &str| {
            Some(format!("if !owned({pointer}) {{ {} }}", payload.claim(pointer)?))
        };
        for (variable, payload) in &self.payloads {
            self.below.extend(reclaim(*payload, variable));
        }
        let outputs = self.outputs.iter().map(|(variable, _)| format!("own {variable};"));
        self.below.splice(0..0, outputs.collect::<Vec<_>>());
        let may_drop = matches!(self.role, Role::Remove | Role::Clear | Role::Destroy);
        let Some(nodes) = self.predicate.result.nodes("before") else { return };
        if let Body::Array(array) = &self.structure.body
            && let Items::Payloads(payload, _) = array.items
            && may_drop
            && !self.reach.frees_variable("]")
        {
            let each = reclaim(payload, "x").unwrap_or_default();
            self.below.push(format!("for x in {nodes} {{ {each} }}"));
        }
        for (member, payload) in self.structure.element().iter().flat_map(|e| &e.payloads) {
            let Some(each) = reclaim(*payload, "x") else { continue };
            let replaces = self.role == Role::Insert && !self.payloads.is_empty();
            if (may_drop || replaces) && !self.reach.frees_member(member.name()) {
                let lent = self.names.fresh("lent");
                let pointer = payload.typed(self.code, &format!("x.{}", member.path), member.ty);
                self.above.push(format!("let {lent} = [{pointer} for x in {nodes}];"));
                self.below.push(format!("for x in {lent} {{ {each} }}"));
            }
        }
    }

    /// A result that is new memory of some other type.
    fn other_result(&mut self) {
        let (code, result) = (self.code, self.function.result);
        let known =
            code.points_to(result, self.structure.ty) || self.structure.is_node(code, result);
        let stores = matches!(self.role, Role::Insert | Role::Remove | Role::Rearrange);
        if code.types.pointee(result).is_none() || known || stores || !self.reach.allocates() {
            return;
        }
        if code.is_text(result) {
            self.below.push("if result != null && !owned(result) { string(result); }".into());
        } else {
            self.refuse("say below the call what its result points to, or that will be a leak");
        }
    }

    /// The little that a role makes certain about the number of elements.
    fn amount(&mut self) {
        let summary = self.predicate.result;
        let (Some(before), Some(after)) = (summary.length("before"), summary.length("after"))
        else {
            return;
        };
        let is_wide = self.structure.linked().is_some_and(|linked| {
            !matches!(linked.links.form, Form::List { .. } | Form::Binary(_))
        });
        let is_const = self
            .function
            .params
            .iter()
            .any(|param| param.read_only && self.code.points_to(param.ty, self.structure.ty));
        let fills =
            self.structure.is_bare() && self.handles.is_empty() || !self.payloads.is_empty();
        self.below.push(match self.role {
            _ if self.handles.len() > 1 => return,
            Role::Create if fills || is_wide || self.obstacle.is_some() => return,
            Role::Create | Role::Clear => format!("check empty: {after} == 0;"),
            Role::Destroy | Role::Unknown => return,
            _ if is_wide && !self.role.only_reads() => return,
            Role::Insert => format!("check none_lost: {after} >= {before};"),
            Role::Remove if self.members.len() == 1 => {
                format!("check one_fewer: {after} == {before} - 1;")
            }
            Role::Remove => format!("check none_added: {after} <= {before};"),
            _ if is_const => "check unchanged: after == before;".into(),
            Role::Rearrange if self.selects && self.members.is_empty() => return,
            _ => format!("check same_length: {after} == {before};"),
        });
    }
}
