//! Finds the lists, trees and DAGs in a heap, and the links that break them, without roots or
//! predicates. It goes by how most links run, so a few wrong ones do not hide a structure.
//!
//! Internal to heapwright; this interface may change in any release.

mod families;
mod links;
mod sites;
mod slots;
mod structures;

use heapwright_heap::{Heap, Schema};

pub use links::{Link, LinkId, Links, is_text};
pub use slots::{Field, FieldId};

/// From the strictest to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    List,
    Tree,
    Dag,
    Graph,
}

/// Link fields that work together, as `left`, `right` and `parent` do.
#[derive(Clone, Debug)]
pub struct Family {
    /// The strictest form that all but a few links keep.
    pub form: Form,
    pub forward: Vec<FieldId>,
    /// Fields that answer a forward link.
    pub back: Vec<FieldId>,
    /// Its links point to a member of an object.
    pub intrusive: bool,
}

/// One list, tree or DAG.
#[derive(Clone, Debug)]
pub struct Structure {
    /// An index into [`Recognition::families`].
    pub family: usize,
    /// The object that holds a ring's head, if that is not one of its elements.
    pub header: Option<u32>,
    pub circular: bool,
    /// In preorder. An object may be in structures of several families.
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub object: u32,
    /// The link by which it hangs from an earlier member. The first has none.
    pub link: Option<LinkId>,
}

/// What a link does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Forward,
    /// To a predecessor or a parent, or round a ring.
    Back,
    /// To an object that stands in for null.
    Sentinel,
    Other,
}

/// A pointer that does not fit the strictest form of its family, or that leads to no object.
#[derive(Clone, Copy, Debug)]
pub struct Flaw {
    pub kind: FlawKind,
    pub object: u32,
    /// Where the pointer is in the object.
    pub bit: u32,
    pub target: Option<u32>,
    pub family: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    /// It leads to an ancestor.
    Cycle,
    /// The target already hangs from this link.
    Shared(Option<LinkId>),
    /// A back link that should answer this link, and does not.
    Astray(LinkId),
    /// A forward link whose target has no link back.
    Unanswered,
    Dangling,
    Wild,
}

pub struct Recognition {
    pub links: Links,
    /// One for each link.
    pub roles: Vec<Role>,
    pub families: Vec<Family>,
    /// Those of the family with the most links come first.
    pub structures: Vec<Structure>,
    pub flaws: Vec<Flaw>,
}

pub fn recognise(schema: &Schema, heap: &Heap) -> Recognition {
    let (links, flaws) = Links::read(schema, heap);
    let mut roles = vec![Role::Other; links.all.len()];
    let sites = sites::Sites::join(schema, heap, &links, &mut roles);
    let candidates = families::choose(&sites, &links, &mut roles);
    let mut found =
        Recognition { links, roles, families: Vec::new(), structures: Vec::new(), flaws };
    structures::span(&sites, &candidates, &mut found);
    found
}

impl Recognition {
    /// The flaws that break their structures, when these are held to `form` or else to their own.
    pub fn breaks(&self, form: Option<Form>) -> impl Iterator<Item = &Flaw> {
        self.flaws.iter().filter(move |flaw| self.tolerance(flaw, form).is_none())
    }

    /// The strictest form that each family has once its breaks are mended.
    pub fn forms(&self, form: Option<Form>) -> Vec<Form> {
        let mut forms: Vec<Form> = self.families.iter().map(|f| f.form.min(Form::Tree)).collect();
        for flaw in &self.flaws {
            if let (Some(family), Some(needed)) = (flaw.family, self.tolerance(flaw, form)) {
                forms[family] = forms[family].max(needed);
            }
        }
        forms
    }

    /// The strictest form that allows a flaw, if its family may have that form.
    fn tolerance(&self, flaw: &Flaw, form: Option<Form>) -> Option<Form> {
        let needed = if matches!(flaw.kind, FlawKind::Shared(_)) { Form::Dag } else { Form::Graph };
        (form.unwrap_or(self.families[flaw.family?].form) >= needed).then_some(needed)
    }
}
