//! Finds a method that the command line names.

use heapwright_heap::{TypeId, Types};
use heapwright_shape::ir::Method;
use heapwright_shape::{Diagnostic, Program};

use super::Catalogue;

impl Catalogue {
    /// The method `m` or `C.m` that takes the most of `given`, from the first on. A receiver counts
    /// as an argument, and at least one is taken if there is any.
    pub fn method_taking(&mut self, name: &str, given: &[TypeId]) -> Result<Method, Diagnostic> {
        let first = given.first().and_then(|&ty| self.types.pointee(ty));
        let (owners, own) = match name.rsplit_once('.') {
            Some((class, own)) => {
                let missing = || Diagnostic::unplaced(format!("there is no class `{class}`"));
                let owner = self.type_named(class).map_err(Diagnostic::unplaced)?;
                (vec![Some(owner.ok_or_else(missing)?)], own)
            }
            None => (first.map(Some).into_iter().chain([None]).collect(), name),
        };
        let mut all = Vec::new();
        for &owner in &owners {
            for method in self.find_methods(owner, own).map_err(Diagnostic::unplaced)? {
                all.extend((!all.contains(&method)).then_some(method));
            }
        }
        let types = &self.types;
        let fits = |method: &&Method| {
            (given.len().min(1)..=given.len()).contains(&method.params.len())
                && method.params.iter().zip(given).all(|(&to, &from)| passes(types, from, to))
        };
        let exact =
            |method: &Method| method.params.iter().zip(given).filter(|(a, b)| a == b).count();
        let best = all.iter().rev().filter(fits).max_by_key(|of| (of.params.len(), exact(of)));
        if let Some(method) = best {
            return Ok(method.clone());
        } else if all.is_empty() {
            let names = owners[0].map_or_else(|| self.value_names(), |of| self.member_names(of));
            return Err(Diagnostic::unplaced(format!("there is no method `{name}`"))
                .help("write `Class.method` for a method of another class")
                .suggest(own, names));
        }
        let spell = |&ty: &TypeId| &*types[types.pointee(ty).unwrap_or(ty)].name;
        let has = Vec::from_iter(given.iter().map(spell)).join(", ");
        let known = Vec::from_iter(all.iter().map(|of| format!("`{}`", of.signature(types))));
        Err(Diagnostic::unplaced(format!("no method `{name}` takes ({has})"))
            .help(format!("there is {}", known.join(", "))))
    }
}

fn passes(types: &Types, given: TypeId, param: TypeId) -> bool {
    match (types.pointee(given), types.pointee(param)) {
        (Some(given), Some(wanted)) => types.extends(given, wanted),
        (None, None) => (given == Types::BOOL) == (param == Types::BOOL),
        _ => false,
    }
}
