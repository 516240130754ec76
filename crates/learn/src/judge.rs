//! Lowers learned text against the examples' types, so that the plain evaluator can judge it.

use std::borrow::Cow;
use std::path::Path;

use heapwright_eval::{Evaluator, Failure, Stop};
use heapwright_heap::{Instance, Kind, Symbol, TypeId, Types, address};
use heapwright_shape::ir::PredId;
use heapwright_shape::{Entity, MacroArg, NoPureFunctions, Program, Spec};

use crate::examples::Examples;
use crate::text::Text;

pub struct Judge {
    pub spec: Spec,
    pub pred: PredId,
}

impl Judge {
    /// The error has the diagnostics, which are a fault of the writer's.
    pub fn new(examples: &Examples, text: &Text) -> Result<Judge, String> {
        let symbols = examples.valid.first().map_or(&[][..], |example| &example.symbols);
        let mut program = Declared { types: examples.types.clone(), symbols };
        let parsed = heapwright_shape::load_text(Path::new("learned.shape"), &text.predicates);
        let spec = parsed.and_then(|parsed| parsed.check(&mut program)).map_err(|rejected| {
            let each =
                rejected.diagnostics.iter().map(|error| error.render(&rejected.sources, false));
            each.collect::<Vec<_>>().join("\n")
        })?;
        let pred = spec.preds.iter().position(|pred| pred.name == text.name);
        Ok(Judge { pred: pred.ok_or("the outermost predicate is missing")?, spec })
    }

    /// Why a heap whose first objects are these symbols is rejected. What the evaluator does not
    /// model rejects nothing.
    pub fn objection(&self, instance: &Instance, symbols: &[Symbol]) -> Option<Box<Failure>> {
        let evaluator = Evaluator { spec: &self.spec, pure: &NoPureFunctions };
        match evaluator.foreign(self.pred, &self.renumbered(instance, symbols)).outcome {
            Err(Stop::Failed(failure)) => Some(failure),
            _ => None,
        }
    }

    /// The evaluator wants the globals that the predicate names to be the first objects.
    fn renumbered<'a>(&self, instance: &'a Instance, symbols: &[Symbol]) -> Cow<'a, Instance> {
        let mut names: Vec<&str> = symbols.iter().map(|symbol| &*symbol.name).collect();
        let mut instance = Cow::Borrowed(instance);
        for (wanted, symbol) in self.spec.schema.symbols.iter().enumerate() {
            let known = names.iter().position(|name| *name == symbol.name);
            if known != Some(wanted) {
                let moved = instance.to_mut();
                let present = known.unwrap_or_else(|| moved.heap.allocate(symbol.ty, 0));
                swap(moved, wanted, present);
                names.resize(names.len().max(present.max(wanted) + 1), "");
                names.swap(wanted, present);
            }
        }
        instance
    }
}

fn swap(instance: &mut Instance, one: usize, other: usize) {
    let moved = |word: u64| match address::split(word) {
        Some((object, _)) if object == one => {
            word - address::of(one).min(word) + address::of(other)
        }
        Some((object, _)) if object == other => {
            word - address::of(other).min(word) + address::of(one)
        }
        _ => word,
    };
    instance.heap.objects.swap(one, other);
    instance.heap.words.iter_mut().for_each(|word| *word = moved(*word));
    for arg in &mut instance.args {
        *arg = u64::try_from(*arg).map_or(*arg, |word| moved(word).into());
    }
}

/// A program of which only the types and the globals are known.
struct Declared<'a> {
    types: Types,
    symbols: &'a [Symbol],
}

impl Program for Declared<'_> {
    fn types(&self) -> &Types {
        &self.types
    }

    fn types_mut(&mut self) -> &mut Types {
        &mut self.types
    }

    fn type_named(&mut self, name: &str) -> Result<Option<TypeId>, String> {
        let named = self.types.ids().filter(|&ty| self.types[ty].name == name);
        Ok(named.min_by_key(|&ty| self.types[ty].kind == Kind::Opaque))
    }

    fn entity(&self, name: &str) -> Result<Option<Entity>, String> {
        let constant = self.types.ids().find_map(|ty| match &self.types[ty].kind {
            Kind::Enum { variants, .. } => variants.iter().find(|variant| variant.0 == name),
            _ => None,
        });
        let global = self.symbols.iter().find(|symbol| symbol.name == name);
        let global = global.map(|symbol| Entity::Global { ty: symbol.ty, unit: 0 });
        Ok(global.or(constant.map(|variant| Entity::Constant(variant.1))))
    }

    fn expand(&mut self, name: &str, _: &[MacroArg], _: bool) -> Result<(usize, TypeId), String> {
        Err(format!("`{name}` is not known as a macro"))
    }

    fn type_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn value_names(&self) -> Vec<String> {
        Vec::new()
    }
}
