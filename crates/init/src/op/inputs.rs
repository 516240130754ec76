//! The parameters of an op, the arguments of its call, and the statements above that.

use heapwright_c::Param;
use heapwright_heap::{Kind, Types};

use super::{Handle, Writer};
use crate::evidence::Evidence;
use crate::guess::{Array, Body, Form, Items, Payload};
use crate::names::says;
use crate::role::Role;

const HEAD: &str = "head list root queue q h sentinel";
const POSITION: &str = "pos position prev next after before at old parent where anchor ref";
const INDEX: &str = "index idx pos position i nth at offset";
const AMOUNT: &str = "capacity cap size len length count n width bucket";

fn named(param: &Param, words: &str) -> bool {
    param.name.as_deref().is_some_and(|name| says(name, words))
}

impl Writer<'_> {
    pub(super) fn inputs(&mut self) {
        let params = &self.function.params;
        let handles = self.handle_positions();
        self.args = vec![String::new(); params.len()];
        for &index in &handles {
            self.args[index] = self.handle(Some(&params[index]));
        }
        if handles.is_empty() && self.role != Role::Create {
            self.handle(None);
        }
        let spare = self.spare_position(&handles);
        for (index, param) in params.iter().enumerate().filter(|(i, _)| !handles.contains(i)) {
            self.args[index] = match self.structure.is_node(self.code, param.ty) {
                true => self.node(param, spare == Some(index)),
                false => self.other(param, params.get(index + 1)),
            };
        }
        self.preconditions();
    }

    /// The parameters that are whole structures. Without a header, they have the type of a node.
    fn handle_positions(&self) -> Vec<usize> {
        let (code, ty, params) = (self.code, self.structure.ty, &self.function.params);
        let is_handle =
            |&i: &usize| code.points_to(params[i].ty, ty) || code.is_slot(params[i].ty, ty);
        let mut all: Vec<usize> = (0..params.len()).filter(is_handle).collect();
        if self.structure.linked().is_none_or(|linked| linked.links.ty != ty) {
            return all;
        }
        if says(&self.function.name, "splice merge concat join meld equal") {
            return all;
        }
        let edits = matches!(self.role, Role::Insert | Role::Remove);
        let beside = says(&self.function.name, "after before") && self.role == Role::Insert;
        let is_element = !self.structure.is_bare() && params.len() == 1 && edits && {
            let gives_node = self.structure.is_node(code, self.function.result);
            !gives_node && !says(&self.function.name, "pop dequeue first last front back head tail")
        };
        // In `move(list, head)`, the first is an element.
        all.sort_by_key(|&i| {
            let param = &params[i];
            (!code.is_slot(param.ty, ty), !named(param, "head"), !named(param, HEAD))
        });
        all.truncate(usize::from(!is_element && (!beside || self.structure.is_bare())));
        all
    }

    /// The node parameter that is in no structure yet.
    fn spare_position(&self, handles: &[usize]) -> Option<usize> {
        let params = &self.function.params;
        let is_node = |i: &usize| self.structure.is_node(self.code, params[*i].ty);
        let nodes: Vec<usize> =
            (0..params.len()).filter(|i| !handles.contains(i)).filter(is_node).collect();
        let makes_its_own = self.reach.allocates() && handles.len() + nodes.len() < params.len();
        let is_copied =
            matches!(&self.structure.body, Body::Array(a) if matches!(a.items, Items::Structs(_)));
        let wanted = match self.role {
            Role::Insert => !makes_its_own || is_copied,
            Role::Query => says(&self.function.name, "find search lookup"),
            Role::Create => true,
            _ => is_copied,
        };
        let merit = |&&i: &&usize| (named(&params[i], "new"), !named(&params[i], POSITION));
        nodes.iter().max_by_key(merit).copied().filter(|_| wanted)
    }

    fn declare(&mut self, param: Option<&Param>, fallback: &str, ty: &str) -> String {
        let variable = self.names.variable(param.and_then(|p| p.name.as_deref()), fallback);
        self.params.push(format!("{variable}: {ty}"));
        variable
    }

    /// Without a `param`, the function reaches the structure through a node.
    fn handle(&mut self, param: Option<&Param>) -> String {
        let indirect = param.is_some_and(|param| self.code.is_slot(param.ty, self.structure.ty));
        let stars = if indirect { "**" } else { "*" };
        let variable = self.declare(param, "s", &format!("{stars}{}", self.structure.name));
        let name = param.and_then(|param| param.name.as_deref());
        let freed = name.is_some_and(|name| Evidence::of(self.function).frees_variable(name));
        let handle = Handle { variable: variable.clone(), indirect, freed };
        if indirect || self.role == Role::Create {
            self.above.push(format!("own {variable};"));
        }
        if !self.handles.is_empty() {
            self.above.push(format!("{};", self.valid(&handle.pointer())));
        } else if self.role != Role::Create {
            self.above.push(self.bind("before", &handle.pointer()));
        }
        self.handles.push(handle);
        variable
    }

    fn node(&mut self, param: &Param, is_spare: bool) -> String {
        let Some(element) = self.structure.element() else { return "null".into() };
        let n = self.declare(Some(param), "n", &format!("*{}", element.name));
        self.selects = true;
        if is_spare {
            self.above.push(format!("own {n}; // in no structure yet"));
            self.above.extend(element.claims(self.code, &n));
            if let Some(key) = element.key_of(&n).filter(|_| self.role != Role::Create) {
                self.above.push(format!("assume {key} >= 0; // a small key, rather than junk"));
                self.key = Some(key);
            }
            self.clear_links(&n);
            self.spares.push(n.clone());
        } else {
            let nodes = self.predicate.result.nodes("before").unwrap_or_default();
            self.above.push(format!("check member: {n} in {nodes}; // tries each in turn"));
            self.members.push(n.clone());
            if self.role == Role::Unknown || self.members.len() > 1 {
                self.refuse(format!("it is not clear which nodes `{n}` may be"));
            }
        }
        if self.code.points_to(param.ty, element.ty) { n } else { element.link_of(&n) }
    }

    /// Where nodes have a constructor, insertion may rely on it to have cleared their links.
    fn clear_links(&mut self, n: &str) {
        let Some(linked) = self.structure.linked().filter(|linked| !linked.circular) else {
            return;
        };
        let mut constructors = self.code.functions().filter(|function| {
            let first = function.params.first().map(|param| param.ty);
            let mut given = first.into_iter().chain([function.result]);
            Role::of(&function.name, "") == Role::Create
                && given.any(|ty| self.structure.is_node(self.code, ty))
        });
        let mut links = match &linked.links.form {
            Form::List { next, prev } => {
                [next].into_iter().chain(prev.iter().map(|p| &p.path)).collect()
            }
            Form::Binary(binary) => vec![&binary.left, &binary.right],
            Form::Siblings { child, next, prev, last } => {
                [child, next].into_iter().chain(prev).chain(last).collect()
            }
            Form::Growing { children, count, capacity } => {
                let counts = [count].into_iter().chain(capacity);
                self.above.extend(
                    counts.map(|c| format!("assume {} == 0;", linked.element.follow(n, c))),
                );
                vec![children]
            }
            Form::Fixed { children, length } => {
                let child = linked.element.follow(n, children);
                self.above.push(format!("for x in 0..{length} {{ assume {child}[x] == null; }}"));
                Vec::new()
            }
        };
        links.extend(&linked.links.parent);
        let is_wide = !matches!(linked.links.form, Form::List { .. } | Form::Binary(_));
        if (is_wide || constructors.next().is_some()) && !links.is_empty() {
            let tests =
                links.iter().map(|link| format!("{} == null", linked.element.follow(n, link)));
            self.above.push(format!("assume {};", tests.collect::<Vec<_>>().join(" && ")));
        }
    }

    fn other(&mut self, param: &Param, next: Option<&Param>) -> String {
        let code = self.code;
        let shown = param.name.as_ref().map_or("a parameter".into(), |name| format!("`{name}`"));
        if code.is_number(param.ty) {
            return self.number(param);
        }
        if param.ty == Types::BOOL {
            return self.declare(Some(param), "flag", "bool");
        }
        if code.is_callback(param.ty) {
            if let Some(function) = code.callback(param.ty) {
                return function.name.clone();
            }
            self.refuse(format!("{shown} needs a function, which a second `source` can define"));
            return "null".into();
        }
        let Some(target) = code.types.pointee(param.ty) else {
            let Some(name) = code.name(param.ty) else {
                self.refuse(format!("{shown} has a type that a shape file cannot pass"));
                return "0".into();
            };
            let variable = self.declare(Some(param), "value", &format!("*{name}"));
            self.above.push(format!("own {variable};"));
            self.outputs.push((variable.clone(), false));
            return format!("*{variable}");
        };
        let is_buffer = next.is_some_and(|next| code.is_int(next.ty) && named(next, AMOUNT))
            || named(param, "buf dst dest")
            || target == Types::VOID && self.reach.calls_any("memcpy memcmp");
        let is_node = self.structure.is_node(code, target);
        let is_scalar = code.types.scalar(target, 0, None).is_some();
        if !is_buffer && (target == Types::VOID || code.is_text(param.ty)) {
            return self.payload(param);
        }
        let name = code.name(target).unwrap_or("void".into());
        let variable = self.declare(Some(param), "out", &format!("*{name}"));
        if is_buffer || !is_scalar || param.read_only {
            self.refuse(format!("say above the call what {shown} points to"));
        } else {
            self.above.push(format!("own {variable};"));
            if is_node {
                self.above.push(format!("assume *{variable} == null;"));
            }
            self.outputs.push((variable.clone(), is_node));
        }
        variable
    }

    fn number(&mut self, param: &Param) -> String {
        let variable = self.declare(Some(param), "value", "int");
        let length = self.predicate.result.length("before").filter(|_| self.role != Role::Create);
        let sets_room = self.role == Role::Rearrange && named(param, AMOUNT);
        self.selects = true;
        if let Kind::Enum { variants, .. } = &self.code.types[param.ty].kind {
            let values: Vec<String> = variants.iter().map(|(_, value)| value.to_string()).collect();
            self.above.push(format!("assume {variable} in {{{}}};", values.join(", ")));
        } else if self.role == Role::Create {
            self.above.push(format!("check {variable} in {{1, 2, 4}};"));
        } else if let Some(length) = length.as_ref().filter(|_| sets_room) {
            self.above.push(format!("assume {variable} in {length} + 1..={length} + 2;"));
        } else if let Some(length) = length.filter(|_| named(param, &format!("{INDEX} n"))) {
            let range = if self.role == Role::Insert && self.grows() { "..=" } else { ".." };
            self.above.push(format!("assume {variable} in 0{range}{length};"));
        } else if self.key.is_none() {
            self.key = Some(variable.clone());
        }
        variable
    }

    fn grows(&self) -> bool {
        !says(&self.function.name, "set put")
    }

    fn payload(&mut self, param: &Param) -> String {
        let of_keys = match &self.structure.body {
            Body::Array(array) if matches!(array.items, Items::Payloads(..)) => {
                Some(Payload::of_keys(self.code))
            }
            _ => self.structure.element().and_then(|element| element.key_payload()),
        };
        let is_key = self.key.is_none() && self.payloads.is_empty();
        let payload = match of_keys.filter(|_| is_key) {
            _ if self.code.is_text(param.ty) => Payload::Text,
            payload => payload.unwrap_or(Payload::Word),
        };
        self.selects = true;
        let ty = match payload {
            Payload::Word => "int".into(),
            Payload::Text => "*char".into(),
            Payload::Boxed(target) => format!("*{target}"),
        };
        let variable = self.declare(Some(param), "data", &ty);
        let Some(claim) = payload.claim(&variable) else {
            self.key.get_or_insert(variable.clone());
            return format!("{variable} as *void");
        };
        self.above.push(claim);
        if let Payload::Boxed(_) = payload {
            self.above.push(format!("assume *{variable} >= 0; // a small key, rather than junk"));
        }
        self.payloads.push((variable.clone(), payload));
        variable
    }

    fn preconditions(&mut self) {
        let Some(length) = self.predicate.result.length("before") else { return };
        let (body, result) = (Evidence::of(self.function), self.function.result);
        let can_refuse = self.code.types.pointee(result).is_some() || !self.outputs.is_empty();
        let handles_empty =
            can_refuse && (body.has("if") || body.has("?")) && !body.calls_any("assert");
        let takes_from_end = matches!(self.role, Role::Remove | Role::Peek) && !self.selects;
        // A function that cannot give back a new first node needs one to start from.
        let needs_first = self.structure.is_bare()
            && matches!(self.role, Role::Insert | Role::Remove)
            && (self.handles.first().is_some_and(|handle| !handle.indirect) && !self.gives_root());
        let never_tests = !["if", "?", "while", "for", "&&", "||"].iter().any(|t| body.has(t));
        let follows_first = self.structure.is_bare()
            && self
                .handles
                .first()
                .is_some_and(|handle| never_tests && body.has(&format!("{} ->", handle.variable)));
        if takes_from_end && !handles_empty || needs_first || follows_first {
            self.above.push(format!("assume {length} > 0; // leave this out if it may be empty"));
        }
        if let Body::Array(array) = &self.structure.body
            && let Array { fixed, capacity, length: counted, .. } = &**array
            && self.role == Role::Insert
            && result == Types::VOID
            && !self.reach.allocates()
            && let Some(handle) = self.handles.first()
            && let Some(room) = fixed
                .map(|room| room.to_string())
                .or(capacity.as_ref().map(|room| format!("{}.{room}", handle.variable)))
        {
            let room = if counted.is_some() { room } else { format!("{room} - 1") };
            self.above
                .push(format!("assume {length} < {room}; // leave this out if it may be full"));
        }
    }
}
