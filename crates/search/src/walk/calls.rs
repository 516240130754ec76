//! Calls and returns, the size of a walk, and what is needed at its end.

use heapwright_shape::ir::PredId;

use heapwright_heap::INF;

use super::lists::Parts;
use super::store::SharedCall;
use super::{Frame, List, Machine, Step, Value, require};
use crate::code::{Growth, Instr, Reg};
use crate::table::Tables;

impl Machine<'_> {
    /// Starts a function whose `args` arguments are the last registers.
    pub fn enter(&mut self, function: usize, args: usize) {
        let code = &self.env.code.functions[function];
        let later = if self.store.frames.is_empty() { Growth::default() } else { self.later(0) };
        let store = &mut self.store;
        let base = store.registers.len() - args;
        store.registers.resize(base + code.registers as usize, Value::NULL);
        let caller = (!store.frames.is_empty()).then_some((store.at.frame, store.at.pc));
        let (function, base, claims) = (function as u32, base as u32, store.at.claims);
        let (idle, anchor) = match store.frames.get(store.at.frame as usize) {
            Some(outer) if outer.claims == claims => (outer.idle + 1, outer.anchor),
            _ => (1, 0),
        };
        let anchor = if idle.is_power_of_two() { store.frames.len() as u32 } else { anchor };
        store.frames.push(Frame { function, base, caller, later, claims, idle, anchor });
        self.resume(self.store.frames.len() as u32 - 1, code.entry);
    }

    fn resume(&mut self, frame: u32, pc: u32) {
        let Frame { function, base, .. } = self.store.frames[frame as usize];
        let at = &mut self.store.at;
        (at.frame, at.pc, at.base) = (frame, pc, base);
        at.loops = self.env.code.functions[function as usize].loops;
    }

    /// What can still be added after the instruction `ahead` places on from this one.
    pub(super) fn later(&self, ahead: u32) -> Growth {
        let at = &self.store.at;
        self.env.code.later[(at.pc + ahead) as usize] | self.store.frames[at.frame as usize].later
    }

    /// Whether the walk must count exactly `node_limit` objects.
    fn counts_exactly(&self) -> bool {
        self.callee.is_some() || !self.env.code.explicit_size
    }

    pub(super) fn share(&mut self, tabled: bool) -> Step<Value> {
        let left = u64::from(self.node_limit - self.store.at.nodes);
        let takes_all = !tabled || self.counts_exactly() && !self.later(1).nodes;
        Ok(Value::Int(if takes_all { left } else { self.choose(left + 1)? }.into()))
    }

    /// Gives the call's result if that is known at once, and otherwise enters it.
    pub(super) fn call(
        &mut self,
        pred: PredId,
        args: &[Reg],
        share: Reg,
        tables: Option<&mut Tables>,
    ) -> Step<Option<Value>> {
        let declared = &self.env.spec.preds[pred];
        if declared.shared {
            if tables.is_some() {
                return Err(self.untabled("calls of a shared predicate depend on each other"));
            }
            if let Some(result) = self.recall(pred, args)? {
                return Ok(Some(result));
            }
            let frame = self.store.frames.len() as u32;
            self.store.shared.push(SharedCall { pred, frame, result: None });
        } else if declared.recursive {
            if let Some(tables) = tables {
                let nodes = self.int(self.get(share))? as u32;
                let args = args.iter().map(|&arg| self.get(arg)).collect();
                return self.call_tabled(pred, args, nodes, tables).map(Some);
            }
            require(!self.repeats(pred, args))?;
        }
        for &arg in args {
            self.store.registers.push(self.get(arg));
        }
        self.enter(pred, args.len());
        Ok(None)
    }

    /// The result of an earlier call of a shared predicate with these arguments.
    fn recall(&mut self, pred: PredId, args: &[Reg]) -> Step<Option<Value>> {
        self.spend(self.store.shared.len())?;
        'calls: for index in 0..self.store.shared.len() {
            let earlier = self.store.shared[index];
            if earlier.pred != pred {
                continue;
            }
            let base = self.store.frames[earlier.frame as usize].base as usize;
            for (position, &arg) in args.iter().enumerate() {
                if !self.equal(self.get(arg), self.store.registers[base + position])? {
                    continue 'calls;
                }
            }
            require(earlier.result.is_some())?;
            return Ok(earlier.result);
        }
        Ok(None)
    }

    /// Whether a running call has these arguments, with nothing owned since it began. Such calls
    /// go round for ever, so it is enough to look at one, as Brent's algorithm does.
    fn repeats(&self, pred: PredId, args: &[Reg]) -> bool {
        let store = &self.store;
        let frame = &store.frames[store.frames[store.at.frame as usize].anchor as usize];
        let mut pairs = args.iter().zip(&store.registers[frame.base as usize..]);
        frame.claims == store.at.claims
            && frame.function as usize == pred
            && pairs.all(|(&arg, &old)| self.identical(self.get(arg), old))
    }

    /// Returns to the caller, giving the register that takes the result; or ends the path.
    pub(super) fn leave(
        &mut self,
        result: Value,
        tables: Option<&mut Tables>,
    ) -> Step<Option<(Reg, Value)>> {
        let index = self.store.at.frame;
        let frame = self.store.frames[index as usize];
        let Some((caller, pc)) = frame.caller else {
            self.result = result;
            if let (Some(pred), Some(tables)) = (self.callee, tables) {
                require(self.store.at.nodes == self.node_limit)?;
                self.return_tabled(pred, tables)?;
            }
            return Ok(None);
        };
        if !frame.later.nodes && self.counts_exactly() {
            require(self.store.at.nodes == self.node_limit)?;
        }
        if let Some(call) = self.store.shared.iter().rposition(|call| call.frame == index) {
            self.store.finish_shared(call, result);
        }
        self.resume(caller, pc);
        match self.env.code.instrs[pc as usize] {
            Instr::Call { to, .. } => Ok(Some((to, result))),
            _ => Ok(None),
        }
    }

    pub(super) fn add_size(&mut self, size: Value) -> Step {
        let left = i128::from(self.env.bounds.size - self.store.at.size);
        let least = if self.callee.is_none() && !self.later(0).size { left } else { 0 };
        require(self.within(size, least, left, crate::code::Mode::Must)?)?;
        self.store.at.size += self.int(size)? as u32;
        Ok(())
    }

    pub(super) fn measure(&mut self) -> Step {
        let at = self.store.at;
        if !self.env.code.explicit_size {
            return require(at.nodes == self.node_limit);
        }
        require(at.size == self.env.bounds.size)?;
        if at.nodes + 1 >= self.node_limit {
            return Err(self.invalid(
                "the `size` statements do not limit how many objects there are",
                "make every object that a recursive predicate owns add to the size, or nearly so",
            ));
        }
        Ok(())
    }

    /// Chooses whatever in `value` is not chosen yet. A pointer that nothing looked at is null, or
    /// in Java a box where one fits.
    pub fn need_at_end(&mut self, value: Value) -> Step {
        match self.store.resolve(value) {
            Value::Boxed(_, number) => self.need_at_end(Value::Var(number, 0)),
            Value::Var(var, _) if self.is_open_pointer(var) && self.default_box(var).is_some() => {
                self.unbox(value, None).and_then(|number| self.need_at_end(number))
            }
            Value::Var(var, _) if self.is_open_pointer(var) => match self.store.var(var).needed {
                true => Ok(()),
                false => self.bind(var, Value::NULL),
            },
            Value::Var(var, _) if self.store.var(var).interval.is_some() => Ok(()),
            Value::Var(var, _) => self.narrow(var, -INF, INF),
            Value::Record(start, end) => {
                (start..end).try_for_each(|item| self.need_at_end(self.store.items[item as usize]))
            }
            Value::Seq(list) | Value::Set(list) => {
                if let List::Items { start, end, .. } = self.store.lists[list as usize] {
                    return self.need_at_end(Value::Record(start, end));
                }
                let Parts { items, hidden, .. } = self.parts(list);
                self.spend(items.len())?;
                items.into_iter().try_for_each(|item| self.need_at_end(item))?;
                hidden.into_iter().try_for_each(|hidden| self.need_hidden(hidden))
            }
            _ => Ok(()),
        }
    }

    /// Chooses what was looked at but is still open.
    pub(super) fn finish(&mut self) -> Step {
        if self.types().is_java() {
            self.open_needed_boxes()?;
        }
        for var in 0..self.store.vars.len() as u32 {
            let state = self.store.var(var);
            if state.needed && state.value.is_none() && state.interval.is_none() {
                self.settle(var)?;
            }
        }
        self.check_forced()
    }
}
