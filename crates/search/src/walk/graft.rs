//! Predicates that are code, within a walk: each heap that the validator accepts is one
//! alternative, and is matched against what the walk has already chosen.

use heapwright_heap::{Boxed, TypeId, Types};
use heapwright_shape::ir::PureId;

use super::{Abort, ChoicePoint, Machine, Shape, Step, Stop, Value, require};
use crate::code::{Field, Instr, Owner, Reg};
use crate::lazy::{Extent, Holder, Progress, Quest, Sizing, Sketch, Target, Validation};

/// What a pause of the validator's search costs, in steps of a walk.
const STEPS_PER_PAUSE: usize = 1 << 13;

impl<'a> Machine<'a> {
    /// How much of the size that is left goes to the validator that runs next.
    pub(super) fn portion(&mut self, sizing: Sizing) -> Step<Value> {
        let (code, at) = (self.env.code, self.store.at);
        let (left, takes_all) = if let Sizing::Nodes = sizing {
            (self.node_limit - at.nodes, !code.explicit_size && !self.later(1).nodes)
        } else {
            let mut ahead = code.instrs[at.pc as usize..].iter();
            let own_size = ahead.position(|instr| matches!(instr, Instr::Size(_))).unwrap_or(0);
            (self.env.bounds.size - at.size, !self.later(own_size as u32).size)
        };
        let portion = if takes_all { left.into() } else { self.choose(u64::from(left) + 1)? };
        Ok(Value::Int(portion.into()))
    }

    pub(super) fn validate(
        &mut self,
        function: PureId,
        args: &[(Reg, Field)],
        portion: Reg,
        sizing: Sizing,
    ) -> Step {
        let mut settled = Vec::new();
        for &(arg, field) in args {
            let number = if field.is_pointer() { None } else { Some(self.int(self.get(arg))?) };
            settled.push((field.ty, number));
        }
        let index = self.store.at.validations as usize;
        if self.decision.take().is_none() {
            let extent = Extent { sizing, size: self.int(self.get(portion))? as u32 };
            self.begin_validation(function, settled, extent)?;
        }
        self.validations.truncate(index + 1);
        self.store.at.validations += 1;
        self.next_sketch(index)?;
        let sketch = std::mem::take(&mut self.validations[index].sketch);
        let grafted = self.graft(&sketch, args);
        self.validations[index].sketch = sketch;
        grafted
    }

    /// Its choice point has no end but that of the search.
    fn begin_validation(
        &mut self,
        function: PureId,
        args: Vec<(TypeId, Option<i128>)>,
        extent: Extent,
    ) -> Step {
        let (env, span) = (self.env, self.site().span);
        let shuffle = self.whim.as_mut().map(|whim| whim.below(u64::MAX));
        let (spec, domains, budget, fuel) = (env.spec, env.domains(), &env.budget, &env.fuel);
        let quest = Quest { spec, domains, budget, fuel, function, span, args, extent, shuffle };
        self.validations.truncate(self.store.at.validations as usize);
        self.validations.push(Validation::new(quest).map_err(Abort::Error)?);
        let mark = self.store.mark();
        self.choices.push(ChoicePoint {
            mark,
            next: 1,
            count: u64::MAX,
            first: 0,
            depth: self.depth,
        });
        Ok(())
    }

    fn next_sketch(&mut self, index: usize) -> Step {
        loop {
            match self.validations[index].advance().map_err(Abort::Error)? {
                Progress::Found => return Ok(()),
                Progress::Paused => self.spend(STEPS_PER_PAUSE)?,
                Progress::Done => {
                    self.env.notes.borrow_mut().remarks.absorb(self.validations[index].remarks());
                    self.choices.pop();
                    return Err(Stop::Fail);
                }
            }
        }
    }

    fn graft(&mut self, sketch: &Sketch, args: &[(Reg, Field)]) -> Step {
        self.spend(sketch.cells.len())?;
        // Where each of the sketch's objects starts, once a pointer has led to it.
        let mut starts = vec![None; sketch.objects.len()];
        for &(holder, scalar, target) in &sketch.cells {
            let value = match holder {
                Holder::Arg(arg) => self.get(args[arg].0),
                Holder::Object(object) => {
                    let Some(Value::Ptr(held, start)) = starts[object as usize] else {
                        return Err(Stop::Fail);
                    };
                    let values =
                        self.env.spec.values_at(sketch.objects[object as usize].ty, scalar.bit);
                    let bit = i64::from(start) * 8 + scalar.bit as i64;
                    self.cell(held, bit, Field::new(scalar, values))?
                }
            };
            let wanted = match target {
                Target::Number(number) => Value::Int(number),
                Target::Symbol(symbol, offset) => Value::Ptr(symbol, offset),
                Target::Object(object, offset) => match starts[object as usize] {
                    Some(start) => Value::offset(start, offset),
                    None => {
                        let start = self.place(value.offset(-offset), sketch, object as usize)?;
                        require(!starts.contains(&Some(start)))?;
                        starts[object as usize] = Some(start);
                        continue;
                    }
                },
            };
            self.unify(value, wanted)?;
        }
        Ok(())
    }

    /// Makes `start` lead to an object of the sketch, which is new unless it leads somewhere already.
    fn place(&mut self, start: Value, sketch: &Sketch, object: usize) -> Step<Value> {
        let outline = sketch.objects[object];
        if let open @ Value::Var(var, offset) = self.store.resolve(start) {
            self.store
                .update_var(var, |var| var.target = var.target.or(Some((Types::VOID, offset))));
            if self.types().is_java() {
                let shape = Shape { ty: outline.ty, start: 0, size: outline.size, counted: false };
                let object = self.store.add_object(shape);
                self.bind(var, Value::Ptr(object, 0))?;
            } else {
                self.use_as(open, outline.ty);
                self.allocate(var)?;
            }
        }
        let found @ Value::Ptr(held, offset) = self.store.resolve(start) else {
            return Err(Stop::Fail);
        };
        require(self.use_as(found, outline.ty))?;
        let first = i64::from(offset) * 8;
        let bits = first..first + i64::from(outline.size) * 8;
        if !self.store.object(held).owns(&bits) {
            let owner = if outline.is_node { Owner::RecursivePred } else { Owner::Pred };
            self.claim(held, bits, self.store.object(held).shape.ty == outline.ty, owner)?;
        }
        Ok(found)
    }

    /// Requires two values to be equal, without a choice. `wanted` is no variable.
    pub(super) fn unify(&mut self, value: Value, wanted: Value) -> Step {
        if let (Value::Boxed(kind, var), Value::Int(word)) = (self.store.resolve(value), wanted) {
            let number = Boxed::number_of(word as u64).filter(|&(held, _)| held == kind);
            return self.unify(Value::Var(var, 0), Value::Int(number.ok_or(Stop::Fail)?.1));
        }
        let Value::Var(var, offset) = self.store.resolve(value) else {
            return require(self.store.resolve(value) == wanted);
        };
        if let (Some((first, last)), Value::Int(number)) = (self.store.var(var).interval, wanted) {
            require((first.into()..=last.into()).contains(&number))?;
        }
        require(offset == 0 || matches!(wanted, Value::Ptr(..)))?;
        self.bind(var, wanted.offset(-offset))
    }
}
