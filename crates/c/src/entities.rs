//! What a name means in the whole program, given what each unit makes of it.

use heapwright_heap::{Kind, Repr, Types};
use heapwright_shape::Entity;

use crate::dwarf::Converter;
use crate::probe::{Answer, Symbol};
use crate::unit::Unit;

/// How sure one unit is of a name. The surest wins, and all that are `Defined` must agree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Unusable,
    Macro,
    Declared,
    Defined,
}

struct Candidate<'a> {
    unit: &'a Unit,
    rank: Rank,
    meaning: Result<Entity, String>,
    symbol: Option<&'a Symbol>,
}

pub fn resolve<'a>(
    name: &str,
    answers: impl Iterator<Item = (&'a Unit, &'a Answer)>,
    converter: &mut Converter,
    types: &mut Types,
) -> Result<Option<Entity>, String> {
    let mut candidates: Vec<Candidate> = answers
        .filter_map(|(unit, answer)| candidate(name, unit, answer, converter, types))
        .collect();
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.rank));
    let Some((best, others)) = candidates.split_first() else { return Ok(None) };
    match others.iter().find(|other| other.rank == Rank::Defined && !agree(best, other)) {
        Some(other) => Err(format!(
            "`{name}` is ambiguous: {} and {} each define their own",
            best.unit.name(),
            other.unit.name()
        )),
        None => best.meaning.clone().map(Some),
    }
}

fn candidate<'a>(
    name: &str,
    unit: &'a Unit,
    answer: &'a Answer,
    converter: &mut Converter,
    types: &mut Types,
) -> Option<Candidate<'a>> {
    let (rank, meaning, symbol) = match answer {
        Answer::Type(_) => return None,
        Answer::Constant(value) => (Rank::Defined, Ok(Entity::Constant(*value)), None),
        Answer::FunctionMacro => (Rank::Macro, Ok(Entity::Macro), None),
        Answer::OtherMacro(body) => {
            let body = if body.is_empty() { "nothing".into() } else { format!("`{body}`") };
            let why = format!(
                "the macro `{name}` stands for {body}, which is not an integer constant of up to \
                 64 bits, a global or a function"
            );
            (Rank::Unusable, Err(why), None)
        }
        Answer::Object(symbol) => {
            let ty = converter.convert(types, unit.index, symbol.ty);
            let defined = symbol.defined || unit.instantiated.iter().any(|inline| inline == name);
            let integer = types.scalar(ty, 0, None);
            let integer =
                integer.filter(|s| matches!(s.repr, Repr::Signed | Repr::Unsigned | Repr::Bool));
            let value = integer.zip(symbol.bits).and_then(|(s, bits)| s.decode(bits & s.ones()));
            let meaning = if symbol.thread_local {
                Err(format!(
                    "`{name}` is thread-local, which is not supported; define the keyword away in `cflags`"
                ))
            } else if let Kind::Function(_) = types[ty].kind {
                Ok(Entity::Function { ty, unit: unit.index, defined })
            } else {
                Ok(value.map_or(Entity::Global { ty, unit: unit.index }, Entity::Constant))
            };
            (if defined { Rank::Defined } else { Rank::Declared }, meaning, Some(symbol))
        }
    };
    Some(Candidate { unit, rank, meaning, symbol })
}

/// Whether two definitions are as good as one: equal constants, copies of one header's static
/// function, or external symbols, of which the linker keeps one.
fn agree(a: &Candidate, b: &Candidate) -> bool {
    match (&a.meaning, &b.meaning, a.symbol.zip(b.symbol)) {
        (Ok(Entity::Constant(a)), Ok(Entity::Constant(b)), _) => a == b,
        (_, _, Some((a, b))) if !a.is_static && !b.is_static => true,
        (Ok(Entity::Function { ty, .. }), Ok(Entity::Function { ty: other, .. }), Some((a, b))) => {
            ty == other && a.origin.is_some() && a.origin == b.origin
        }
        _ => false,
    }
}
