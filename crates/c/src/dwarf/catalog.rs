//! The types, variables and functions of one compilation unit, as its debug information has them.

use std::collections::{BTreeMap, HashMap};

/// An entry's number among the [`Units`](super::Units) of its file. No entry is at [`VOID`].
pub type NodeId = usize;
pub const VOID: NodeId = 0;

/// How far types may nest other than through a pointer to a record. Only damaged debug information
/// goes deeper, and may go round in circles.
pub const MAX_DEPTH: usize = 256;

#[derive(Clone, Debug)]
pub enum Node {
    Void,
    Base {
        name: String,
        encoding: gimli::DwAte,
        size: u64,
    },
    /// A typedef or a qualifier.
    Alias {
        target: NodeId,
        tag: gimli::DwTag,
        align: Option<u64>,
    },
    Pointer(NodeId),
    /// `lengths` has one for each dimension, outermost first.
    Array {
        element: NodeId,
        lengths: Vec<Option<u64>>,
        vector: bool,
    },
    Function {
        result: NodeId,
        params: Vec<NodeId>,
        variadic: bool,
    },
    Compound(Compound),
}

/// A struct, a union or an enum.
#[derive(Clone, Debug, Default)]
pub struct Compound {
    pub keyword: &'static str,
    pub tag: Option<String>,
    /// None if it is only declared.
    pub size: Option<u64>,
    /// A lower bound that an attribute sets.
    pub align: Option<u64>,
    pub members: Vec<Member>,
    pub variants: Vec<(String, i128)>,
    /// An enum's integer type.
    pub base: NodeId,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Option<String>,
    pub ty: NodeId,
    pub bit: u64,
    pub width: Option<u32>,
    pub align: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub ty: NodeId,
    /// The file and line of its definition.
    pub origin: (String, u64),
}

/// What to call a compound type, in reports and in C.
#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    pub spelling: String,
}

#[derive(Debug, Default)]
pub struct Catalog {
    pub(super) nodes: HashMap<NodeId, Node>,
    /// Those at file scope, as are the functions.
    pub typedefs: BTreeMap<String, NodeId>,
    pub functions: HashMap<String, Function>,
    pub(super) globals: BTreeMap<String, NodeId>,
    /// The enum to which each constant belongs.
    pub enumerators: HashMap<String, NodeId>,
    /// The last of each name.
    pub(super) locals: HashMap<String, NodeId>,
    /// The compound types that can be spelled at file scope, by their spelling.
    pub(super) spelled: BTreeMap<String, NodeId>,
    pub(super) labels: HashMap<NodeId, Label>,
    /// Alignments that the compiler gave when asked.
    pub(super) alignments: HashMap<NodeId, u64>,
}

impl Catalog {
    pub(super) fn node(&self, id: NodeId) -> &Node {
        self.nodes.get(&id).unwrap_or(&Node::Void)
    }

    /// `id`, then each type that it is an alias of.
    pub(super) fn aliases(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let next = |&id: &NodeId| match self.node(id) {
            Node::Alias { target, .. } => Some(*target),
            _ => None,
        };
        std::iter::successors(Some(id), next).take(MAX_DEPTH)
    }

    /// The type under typedefs and qualifiers.
    pub(super) fn bare(&self, id: NodeId) -> NodeId {
        self.aliases(id).last().unwrap_or(VOID)
    }

    pub(super) fn compound(&self, id: NodeId) -> Option<&Compound> {
        match self.node(self.bare(id)) {
            Node::Compound(compound) => Some(compound),
            _ => None,
        }
    }

    pub fn tag(&self, keyword: &str, tag: &str) -> Option<NodeId> {
        self.spelled.get(&format!("{keyword} {tag}")).copied()
    }

    pub fn has_types(&self) -> bool {
        self.nodes.values().any(|node| !matches!(node, Node::Function { .. }))
    }

    /// Each struct, union and enum that has a name, with that name.
    pub fn compounds(&self) -> impl Iterator<Item = (&str, NodeId)> {
        self.spelled.values().filter_map(|id| Some((&*self.labels.get(id)?.name, *id)))
    }

    /// The type that a pointer variable points to.
    pub fn pointed_to_by(&self, variable: &str) -> Option<NodeId> {
        let ty = self.globals.get(variable).or(self.locals.get(variable))?;
        match self.node(self.bare(*ty)) {
            Node::Pointer(target) => Some(*target),
            _ => None,
        }
    }

    /// Whether a variable of this type is `const` and not `volatile`.
    pub fn is_constant(&self, id: NodeId) -> bool {
        let has = |wanted| {
            self.aliases(id)
                .any(|id| matches!(self.node(id), Node::Alias { tag, .. } if *tag == wanted))
        };
        has(gimli::DW_TAG_const_type) && !has(gimli::DW_TAG_volatile_type)
    }

    /// For each parameter of a function type, whether it points to something `const`.
    pub fn read_only_params(&self, function: NodeId) -> Vec<bool> {
        let Node::Function { params, .. } = self.node(self.bare(function)) else {
            return Vec::new();
        };
        let targets = params.iter().map(|&param| self.node(self.bare(param)));
        targets.map(|node| matches!(*node, Node::Pointer(to) if self.is_constant(to))).collect()
    }

    pub fn set_alignment(&mut self, spelling: &str, align: u64) {
        self.alignments.extend(self.spelled.get(spelling).map(|&id| (id, align)));
    }
}
