//! Pointers that no predicate describes. Each stays a variable until the code goes through it, and
//! is then null, a new object, or a part of one that is known.

use heapwright_heap::{BoxKind, Kind, TypeId, Types};
use heapwright_logic::{Bool, Int, Var};
use heapwright_shape::ir::{Arg, MethodKind, Op};
use heapwright_symbolic::{Cause, End, ObjectId, Origin, Outcome};
use heapwright_verify::{Pointer, Value};
use rustc_hash::FxHashMap;

use super::guide::Guide;

/// The whole numbers that stand for all floats.
const FLOATS: [i128; 6] = [0, 1, -1, 10, 1_000_000, -1_000_000];
/// How many strings, and boxes of floats, are tried.
const CONSTANTS: usize = 3;
/// A pointer is tried at no more known places than this.
const MOST_ALIASES: usize = 256;

#[derive(Default)]
pub struct Inputs {
    /// For each object in C, the offset at which its type starts.
    pub anchors: FxHashMap<ObjectId, i64>,
    /// The variables below this are parameters.
    parameters: Var,
    /// What the program has taken from outside, in order.
    pub drawn: Vec<Int>,
    pub gaps: Vec<&'static str>,
    pub is_tangled: bool,
}

/// A place that a pointer may lead to.
#[derive(Clone, Copy, PartialEq)]
struct Alias {
    object: ObjectId,
    offset: i64,
    /// The object turns out to be a part of what the pointer leads to.
    is_around: bool,
}

impl Guide<'_, '_, '_> {
    pub fn sample_float(&mut self) -> Outcome<i128> {
        self.inputs.gaps.push("a float other than six whole numbers");
        Ok(FLOATS[self.walk.state().choose(FLOATS.len())?])
    }

    pub fn free_parameters(&mut self, op: &Op, locals: &mut [Value]) -> Outcome {
        if !self.ground.is_free {
            return Ok(());
        }
        (0..self.walk.spec.schema.symbols.len()).for_each(|symbol| _ = self.walk.symbol(symbol));
        self.inputs.parameters = self.walk.logic().next_variable();
        let has_receiver =
            op.call.method.as_ref().is_some_and(|method| method.kind == MethodKind::Instance);
        for (param, arg) in op.call.args.iter().enumerate() {
            match *arg {
                Arg::Value { ty, .. } if self.walk.types[ty].kind == Kind::Float => {
                    locals[param] = Value::Int(self.sample_float()?.into());
                }
                Arg::Value { .. } if !(has_receiver && param == 0) => {}
                _ => {
                    let Some((var, pointer)) = self.walk.unchosen(locals[param].int()) else {
                        continue;
                    };
                    self.make(var, pointer)?;
                }
            }
        }
        Ok(())
    }

    pub fn same_pointer(&mut self, mut a: Int, mut b: Int) -> Outcome<Bool> {
        let is_null = |side: Int| side.literal() == Some(0);
        if self.walk.types.is_java() && !is_null(a) && !is_null(b) {
            (a, b) = (self.resolve(a, true)?, self.resolve(b, true)?);
        }
        for side in [a, b].into_iter().filter(|_| !self.walk.types.is_java()) {
            let known =
                self.walk.logic().constant(side).and_then(|at| self.walk.state().locate(at as u64));
            if known.is_some_and(|(object, _)| self.walk.usage(object).ty.is_none()) {
                return Ok(Bool::FALSE);
            }
        }
        Ok(self.walk.logic().eq(a, b))
    }

    /// The term, once each pointer in it is chosen. Unless one `may_be_null`, that is a fault.
    pub fn resolve(&mut self, term: Int, may_be_null: bool) -> Outcome<Int> {
        while let Some((var, pointer)) = self.walk.unchosen(term) {
            let state = self.walk.state();
            state.be_sure()?;
            let own = state.logic.term(var);
            let is_there = !state.logic.eq(own, 0);
            if if may_be_null {
                state.lean(is_there, true, Cause::Value)?
            } else {
                state.expect(is_there)?
            } {
                self.choose(var, pointer)?;
            }
        }
        Ok(self.walk.logic().normal(term))
    }

    fn choose(&mut self, var: Var, pointer: Pointer) -> Outcome {
        let (own, mut aliases) = (self.walk.logic().term(var), self.aliases(pointer.ty));
        aliases.retain(|alias| {
            let is_there = self.is_at(own, *alias);
            self.walk.logic().truth(is_there) != Some(false)
        });
        if aliases.len() > MOST_ALIASES {
            self.inputs.gaps.push("a pointer to any of hundreds of known places");
            aliases.truncate(MOST_ALIASES);
        }
        let Some(turn) = self.walk.state().pick(1 + aliases.len(), Cause::Alias)?.checked_sub(1)
        else {
            return self.make(var, pointer);
        };
        let Alias { object, offset, is_around } = aliases[turn];
        if is_around {
            self.retype(object, pointer.ty, offset);
        }
        self.inputs.is_tangled |= var >= self.inputs.parameters;
        let is_there = self.is_at(own, aliases[turn]);
        self.walk.state().assume(is_there)
    }

    fn is_at(&mut self, pointer: Int, alias: Alias) -> Bool {
        let address = self.walk.address_of(alias.object).offset() + i128::from(alias.offset);
        self.walk.logic().eq(pointer, address)
    }

    fn aliases(&mut self, ty: TypeId) -> Vec<Alias> {
        let (types, mut found) = (self.walk.types, Vec::new());
        if types.is_java() {
            let known = self.walk.known_targets(ty).into_iter();
            return known
                .map(|(object, offset)| Alias { object, offset, is_around: false })
                .collect();
        }
        let is_raw =
            |ty: TypeId| types[ty].size <= 1 && !matches!(types[ty].kind, Kind::Function(_));
        for (object, usage) in self.walk.usage.iter().enumerate() {
            let (Some(outer), known) = (usage.ty, &self.walk.worker.state.memory[object]) else {
                continue;
            };
            let anchor = self.inputs.anchors.get(&object).copied().unwrap_or(0);
            let mut inside = types.offsets_of(ty, outer, (known.bytes.end - anchor) as u64);
            inside.extend((inside.is_empty() && (is_raw(ty) || is_raw(outer))).then_some(0));
            found.extend(inside.into_iter().map(|at| Alias {
                object,
                offset: anchor + at as i64,
                is_around: false,
            }));
            if known.is_elastic && outer != ty {
                let around = types.offsets_of(outer, ty, types[ty].size).into_iter();
                found.extend(around.map(|at| Alias {
                    object,
                    offset: anchor - at as i64,
                    is_around: true,
                }));
            }
        }
        found
    }

    /// Has a pointer lead to something that nothing else does.
    pub fn make(&mut self, var: Var, pointer: Pointer) -> Outcome {
        let (types, ty, own) = (self.walk.types, pointer.ty, self.walk.logic().term(var));
        let address = match (types.boxes(ty), types.element(ty).filter(|_| types.is_java())) {
            (Some(kind @ (BoxKind::String | BoxKind::Float | BoxKind::Double)), _) => {
                self.inputs.gaps.push("a string, or a box of a float, other than three");
                let number = self.walk.state().choose(CONSTANTS)?;
                self.walk.state().machine.place_box(kind.word(number as i128))?.into()
            }
            (Some(_), _) => return self.walk.make_box(var, pointer),
            (_, Some(element)) => {
                let length = self.walk.datum((0, i32::MAX.into()), None, Types::INT);
                let (size, tag) = (
                    self.walk.logic().scale(length, types[element].size.into()),
                    self.walk.worker.tag(ty),
                );
                let object = self.walk.state().allocate(size, Origin::Input, tag)?;
                self.walk.usage(object).ty = Some(ty);
                self.walk.address_of(object)
            }
            _ if types.is_java() && types.choices(ty).is_empty() => {
                return Err(End::not_modelled(format!(
                    "a `{}`, which no known class is",
                    types[ty].name
                )));
            }
            _ if types.is_java() => {
                let object = self.walk.make_instance(var, pointer, ty)?;
                self.walk.address_of(object)
            }
            _ if matches!(types[ty].kind, Kind::Function(_)) => self.function(ty)?,
            _ => {
                let object = self.walk.make_object(ty, types[ty].size.into())?;
                (
                    self.walk.state().memory[object].is_elastic,
                    self.walk.usage(object).is_described,
                ) = (true, true);
                self.walk.address_of(object)
            }
        };
        let is_there = self.walk.logic().eq(own, address);
        self.walk.state().assume(is_there)
    }

    /// Each of the program's functions of a type.
    fn function(&mut self, ty: TypeId) -> Outcome<Int> {
        const OTHER: &str = "a pointer to a function that is not in the sources";
        let symbols = &self.walk.spec.schema.symbols;
        let fitting = Vec::from_iter((0..symbols.len()).filter(|&symbol| symbols[symbol].ty == ty));
        if fitting.is_empty() {
            return Err(End::not_modelled(OTHER));
        }
        self.inputs.gaps.push(OTHER);
        let turn = self.walk.state().choose(fitting.len())?;
        Ok(self.walk.symbol(fitting[turn]))
    }

    /// Makes each pointer that the code has not gone through null, if it can be.
    pub fn choose_the_rest(&mut self) -> Outcome {
        for var in 0..self.walk.pointers.len() as Var {
            let own = self.walk.logic().term(var);
            if let Some((var, pointer)) = self.walk.unchosen(own) {
                let is_null = self.walk.logic().eq(own, 0);
                if !self.walk.state().decide(is_null)? {
                    self.make(var, pointer)?;
                }
            }
        }
        Ok(())
    }
}
