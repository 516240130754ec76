//! Which structs are data structures, and of what kind.

mod array;
mod element;
mod header;
mod links;

use heapwright_c::{Function, Origin, Record};
use heapwright_heap::{TypeId, Types};

pub use array::{Array, Items};
pub use element::{Element, KEY, Payload};
pub use header::{Anchor, Buckets, FIRST, LAST, Linked, NIL, Nil};
pub use links::{Balance, Binary, CAPACITY, Form, LENGTH, Links};

use crate::code::{Code, Member};
use crate::names::says;
use crate::predicate::Predicate;
use crate::role::Role;

/// Each structure that has functions is described, up to this many.
const MAX_STRUCTURES: usize = 8;
/// A struct with more members is about something else, unless their names say otherwise.
const MAX_HEADER_MEMBERS: usize = 12;

pub struct Structure<'a> {
    /// What its functions take a pointer to: a header, or else its first node.
    pub ty: TypeId,
    /// How a shape file spells `ty`.
    pub name: String,
    pub body: Body,
    /// Members that must hold a function, each with one that fits.
    pub callbacks: Vec<(Member, String)>,
    /// Statements that give its other members their values.
    pub settings: Vec<String>,
    /// Pointer members that the predicate leaves null.
    pub undescribed: Vec<Member>,
    /// Why the predicate is unlikely to describe real instances.
    pub doubt: Option<String>,
    pub functions: Vec<&'a Function>,
    /// Whether its Java methods look keys up.
    pub is_searched: bool,
}

pub enum Body {
    Linked(Box<Linked>),
    Array(Box<Array>),
    /// It keeps its contents in another structure, whose predicate `call` runs.
    Wrapper {
        call: String,
        inner: Box<Predicate>,
        count: Option<String>,
    },
    Plain,
}

impl Structure<'_> {
    /// The struct of which it holds many.
    pub fn element(&self) -> Option<&Element> {
        match &self.body {
            Body::Linked(linked) => Some(&linked.element),
            Body::Array(array) => array.items.element(),
            Body::Wrapper { .. } | Body::Plain => None,
        }
    }

    pub fn linked(&self) -> Option<&Linked> {
        if let Body::Linked(linked) = &self.body { Some(linked) } else { None }
    }

    /// Whether it is known by a pointer to its first node, which is null when it is empty.
    pub fn is_bare(&self) -> bool {
        self.linked().is_some_and(|linked| linked.anchor == Anchor::Bare)
    }

    /// Whether the keys are a set, which a tree or a hash table keeps in an order of its own.
    pub fn is_set(&self) -> bool {
        self.linked().is_some_and(|linked| {
            let is_heap = says(&self.name, "heap");
            linked.buckets.is_some() || matches!(linked.links.form, Form::Binary(_)) && !is_heap
        })
    }

    /// Whether `ty` points to an element, or to the link in one.
    pub fn is_node(&self, code: &Code, ty: TypeId) -> bool {
        self.element().is_some_and(|element| code.points_to(ty, element.ty))
            || self.linked().is_some_and(|linked| code.points_to(ty, linked.links.ty))
    }

    fn takes(&self, code: &Code, function: &Function) -> bool {
        let handle = |ty| code.points_to(ty, self.ty) || code.is_slot(ty, self.ty);
        handle(function.result) || function.params.iter().any(|param| handle(param.ty))
    }

    /// Whether a function that is given only nodes can keep the whole structure valid.
    fn works_from_nodes(&self, code: &Code, function: &Function) -> bool {
        let Some(linked) = self.linked() else { return false };
        function.params.first().is_some_and(|param| self.is_node(code, param.ty))
            && match Role::of(&function.name, &self.name) {
                Role::Query => function.params.len() == 1,
                Role::Insert | Role::Remove => linked.is_edited_in_place(code),
                _ => false,
            }
    }
}

/// The structures that the source is about, in the order of the text.
pub fn structures<'a>(code: &Code<'a>) -> Vec<Structure<'a>> {
    let all_links: Vec<Links> = code.structs().flat_map(|r| Links::of(code, r.ty)).collect();
    let records = code.structs().filter(|r| !says(&code.types[r.ty].name, "iter cursor"));
    let mut found: Vec<_> = records.map(|r| (r, candidate(code, r, &all_links))).collect();
    if found.is_empty() {
        found.extend(code.structs().map(|record| (record, candidate(code, record, &[]))));
    }
    // A function belongs to the most telling structure that it takes.
    let rank = |structure: &Structure| match &structure.body {
        Body::Linked(linked) if linked.links.ty != structure.ty => 0,
        Body::Array(_) => 1,
        Body::Linked(_) => 2,
        Body::Wrapper { .. } | Body::Plain => 3,
    };
    found.sort_by_key(|(record, structure)| (rank(structure), record.origin));
    let has_own = code.functions().any(|function| function.origin == Origin::Source);
    let mut unclaimed: Vec<&Function> = code.functions().collect();
    unclaimed.retain(|f| f.name != "main" && (f.origin == Origin::Source || !has_own));
    let mut kept: Vec<(&Record, Structure)> = Vec::new();
    let mut idle = Vec::new();
    for (record, mut structure) in found {
        let is_part = kept.iter().any(|(_, whole)| {
            whole.element().is_some_and(|element| element.ty == structure.ty)
                || whole.linked().is_some_and(|linked| linked.links.ty == structure.ty)
        });
        if is_part || matches!(structure.body, Body::Plain) && !kept.is_empty() {
            continue;
        }
        claim(code, &mut structure, &mut unclaimed);
        if structure.functions.is_empty() { &mut idle } else { &mut kept }
            .push((record, structure));
    }
    if kept.iter().all(|(_, structure)| matches!(structure.body, Body::Plain)) {
        // What a file of macros works on has no functions.
        idle.sort_by_key(|(record, structure)| (record.origin, rank(structure)));
        let telling = |(record, structure): &(&Record, Structure)| {
            kept.is_empty() || record.origin == Origin::Source && rank(structure) < 3
        };
        if let Some(best) = idle.into_iter().next().filter(telling) {
            kept.push(best);
        }
    }
    kept.sort_by_key(|(_, structure)| std::cmp::Reverse(structure.functions.len()));
    kept.truncate(MAX_STRUCTURES);
    kept.sort_by_key(|(record, _)| code.structs().position(|other| other.ty == record.ty));
    kept.into_iter().map(|(_, structure)| structure).collect()
}

fn claim<'a>(code: &Code, structure: &mut Structure<'a>, unclaimed: &mut Vec<&'a Function>) {
    if !unclaimed.iter().any(|function| structure.takes(code, function)) {
        return;
    }
    let fits = |f: &mut &Function| structure.takes(code, f) || structure.works_from_nodes(code, f);
    let mut own: Vec<&Function> = unclaimed.extract_if(.., fits).collect();
    // Private functions see the structure half-changed, unless they are all that there is.
    let is_inner = |function: &Function, own: &[&Function]| {
        let mut callers = own.iter().filter(|other| other.name != function.name);
        callers.any(|other| other.body.iter().flatten().any(|token| *token == function.name))
    };
    let all = own.clone();
    let has_public = all.iter().any(|function| !function.private);
    own.retain(|f| !f.private || !has_public && !is_inner(f, &all));
    own.retain(|f| structure.callbacks.iter().all(|(_, callback)| *callback != f.name));
    // Beside a library's many functions, a few inline ones are only there to serve its macros.
    if code.is_interface && own.iter().filter(|f| f.body.is_none()).count() * 2 > own.len() {
        own.retain(|function| function.body.is_none());
    }
    structure.functions = own;
}

fn candidate<'a>(code: &Code<'a>, record: &Record, all_links: &[Links]) -> Structure<'a> {
    let (ty, mut rest) = (record.ty, code.members(record.ty));
    let body = match Linked::of(code, ty, &mut rest, all_links) {
        Some(linked) => Body::Linked(linked.into()),
        None => Array::of(code, ty, &mut rest).map_or(Body::Plain, |a| Body::Array(a.into())),
    };
    let doubt = match &body {
        Body::Linked(linked) => linked.links.doubt.clone(),
        Body::Array(array) => array.doubt.clone(),
        _ => untyped_link(code, &rest).or_else(|| hidden_link(code, ty)),
    };
    let (mut callbacks, mut undescribed) = (Vec::new(), Vec::new());
    for member in rest.into_iter().filter(|member| code.types.pointee(member.ty).is_some()) {
        match code.callback(member.ty).filter(|_| code.everywhere().relies_on(member.name())) {
            Some(function) => callbacks.push((member, function.name.clone())),
            None => undescribed.push(member),
        }
    }
    let name = code.name(ty).unwrap_or_default();
    let (settings, functions, is_searched) = Default::default();
    let mut structure = Structure {
        ty,
        name,
        body,
        callbacks,
        settings,
        undescribed,
        doubt,
        functions,
        is_searched,
    };
    let unfollowed = structure.element().map(|element| element.undescribed.clone());
    structure.undescribed.extend(unfollowed.unwrap_or_default());
    structure
}

/// A link that is a `void *` hides the structure that it leads to.
fn untyped_link(code: &Code, members: &[Member]) -> Option<String> {
    let inner = members.iter().flat_map(|outer| {
        let within = |m: Member| Member { path: format!("{}.{}", outer.path, m.path), ty: m.ty };
        code.members(outer.ty).into_iter().map(within)
    });
    let mut all = members.iter().cloned().chain(inner);
    let link =
        all.find(|m| code.points_to(m.ty, Types::VOID) && m.says("root head next left child"))?;
    Some(format!("`{}` is a `void *`, so say with `as *T` what it leads to", link.path))
}

/// Links that are not members in their own right, such as those in a union, are not recognised.
fn hidden_link(code: &Code, ty: TypeId) -> Option<String> {
    let reason = "it leads to more of its own kind, by links that are not described";
    code.types.is_recursive(ty).then(|| reason.into())
}
