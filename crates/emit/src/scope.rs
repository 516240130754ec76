//! What a piece of generated C can call things.

use std::collections::HashSet;

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::Spec;

use crate::text::identifier;

/// C's keywords, and names that its compilers or standard headers define.
const RESERVED: &str = "alignas alignof asm assert auto bool break case char const constexpr \
    continue default do double else enum errno extern false float for goto hw if inline int linux \
    long main NULL nullptr register restrict return short signed size_t sizeof static stderr stdin \
    stdout struct switch true typedef typeof union unix unsigned void volatile while";

/// One of the program's translation units.
#[derive(Clone, Copy)]
pub struct UnitView<'a> {
    pub index: usize,
    /// Whether a record or an enum is complete there.
    pub declares: &'a dyn Fn(TypeId) -> bool,
}

/// Inside a unit, code uses the program's own names. Outside, it reaches fields by their offsets.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub spec: &'a Spec,
    pub unit: Option<UnitView<'a>>,
}

impl<'a> Scope<'a> {
    pub(crate) fn types(&self) -> &'a Types {
        &self.spec.schema.types
    }

    pub(crate) fn is_in(&self, unit: usize) -> bool {
        self.unit.is_some_and(|view| view.index == unit)
    }

    pub(crate) fn can_spell(&self, ty: TypeId) -> bool {
        match &self.types()[ty].kind {
            Kind::Void | Kind::Bool | Kind::Int { .. } | Kind::Float => true,
            Kind::Pointer(inner) | Kind::Array { element: inner, .. } => self.can_spell(*inner),
            Kind::Function(signature) => {
                signature.params.iter().chain([&signature.result]).all(|&ty| self.can_spell(ty))
            }
            _ => self.unit.is_some_and(|view| (view.declares)(ty)),
        }
    }

    /// The type of a variable that points to a `target`. Qualifiers are not known, so it is `void *`
    /// wherever they would have to match.
    pub(crate) fn pointer_to(&self, target: TypeId) -> String {
        let plain = !matches!(
            self.types()[target].kind,
            Kind::Pointer(_) | Kind::Function(_) | Kind::Array { .. }
        );
        if plain && self.can_spell(target) {
            format!("{} *", self.types()[target].spelling)
        } else {
            "void *".into()
        }
    }

    /// The address of a global or a function, as a `void *`.
    pub(crate) fn address_of(&self, name: &str, unit: usize) -> String {
        if self.is_in(unit) {
            format!("(void *)&{name}")
        } else {
            format!("hw_address_{unit}_{name}")
        }
    }

    /// A source of names that clash with nothing that the code may need to mention.
    pub(crate) fn names(&self) -> Names {
        let (types, schema) = (self.types(), &self.spec.schema);
        let typedefs =
            types.ids().map(|ty| &types[ty].spelling).filter(|spelling| !spelling.contains(' '));
        let known = typedefs.chain(schema.symbols.iter().map(|symbol| &symbol.name)).cloned();
        Names(RESERVED.split_whitespace().map(String::from).chain(known).collect())
    }
}

#[derive(Clone)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn is_taken(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut stem = identifier(wanted);
        if ["hw_", "HW_", "pred_", "call_", "_"].iter().any(|prefix| stem.starts_with(prefix))
            || stem.ends_with("_t")
        {
            stem = format!("v{stem}_");
        }
        let mut names = std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}_{n}")));
        let name = names.find(|name| !self.0.contains(name)).unwrap_or_default();
        self.0.insert(name.clone());
        name
    }
}
