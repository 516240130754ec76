//! Calls. Most are entered; a helper that only reads becomes one term; recursion is a routine.

use std::rc::Rc;

use heapwright_heap::BoxKind;
use heapwright_machine::ir::Operand;

use super::body::Body;
use super::path::{Frame, Path};
use super::plan::Site;
use super::{Flow, Goal, Run, Stop, obstacle};
use crate::facts::Test;
use crate::outcome::{Outcome, Slots};
use crate::term::{Form, OWN, Slot, Term};

impl Run<'_, '_> {
    pub(super) fn call(&mut self, callee: Operand, args: &[Operand]) -> Flow {
        let args = Vec::from_iter(args.iter().map(|&arg| self.path.get(arg)));
        let function = match (callee, args.first()) {
            (Operand::Function(function), _) => Some(function),
            (Operand::Selected(selector), Some(receiver)) => {
                self.check(Test::is_set(receiver))?;
                self.tag(receiver).map(|tag| self.reader.program.select(selector, tag))
            }
            _ => None,
        };
        let Some(body) = function.map(|function| self.reader.body(function)) else {
            return self.skip("it calls through a pointer, or a method that may be overridden");
        };
        if body.is_library {
            return self.call_library(body, args);
        }
        let site = Site { function: body.id, head: None };
        let is_running = self.path.frames.iter().any(|frame| frame.body.id == body.id);
        match (self.reader.plans.contains_key(&site), is_running) {
            (false, false) => self.enter(body, args),
            _ if self.is_probe() => self.skip("it recurses"),
            (true, _) => self.act().and_then(|()| self.recur(site, body, args)),
            (false, true) => self.reader.plan(site, |_| {}),
        }
    }

    fn call_library(&mut self, body: Rc<Body>, args: Vec<Term>) -> Flow {
        let types = self.reader.types;
        let boxes = match (body.names(), args.first().and_then(Term::target)) {
            (("Integer", "valueOf"), None) => types.box_class(BoxKind::Integer),
            (("Long", "valueOf"), None) => types.box_class(BoxKind::Long),
            _ => None,
        };
        let value = match (boxes, &args[..]) {
            (Some(class), [number]) => Some(Form::Boxed(number.clone(), class).into()),
            _ => self.call_collection(&body, &args)?,
        };
        let is_value = |arg: &Term| match **arg {
            Form::Local(..) | Form::Unknown(..) => false,
            _ => arg.target().is_none_or(|ty| types.boxes(ty).is_some()),
        };
        match value {
            Some(value) => self.path.resume(value),
            None if body.names() == ("Object", "<init>") => self.path.resume(Term::of(0)),
            None if !body.function.blocks.is_empty() && args.iter().all(is_value) => {
                self.enter(body, args)?
            }
            None => self.skip(&format!("it calls `{}`", body.function.name.text))?,
        }
        Ok(())
    }

    fn enter(&mut self, body: Rc<Body>, args: Vec<Term>) -> Flow {
        let (depth, frame) = (self.path.frames.len(), Frame::new(body, args));
        if !self.is_probe() {
            let mut inner = self.path.clone();
            inner.frames.push(frame.clone());
            match self.reader.run(inner, &Goal::Helper(depth)) {
                Ok(None) => return Err(Stop::Rejects),
                Ok(Some(outcome)) if let Some(value) = merged(&outcome) => {
                    self.path.facts.absorb(&outcome.checks);
                    self.done =
                        std::mem::take(&mut self.done).then(outcome).map_err(Stop::Obstacle)?;
                    self.path.resume(value);
                    return Ok(());
                }
                Err(Stop::Restart) => return Err(Stop::Restart),
                _ => {}
            }
        }
        self.path.frames.push(frame);
        Ok(())
    }

    /// The state in which a function starts, and the objects that it is lent, in its own order.
    fn lend(&self, body: Rc<Body>, mut args: Vec<Term>) -> (Path, Vec<usize>) {
        let (mut inner, mut lent) = (Path::default(), Vec::new());
        for arg in &mut args {
            let Form::Local(object, offset) = **arg else { continue };
            lent.extend((!lent.contains(&object)).then_some(object));
            *arg = Form::Local(lent.iter().take_while(|&&it| it != object).count(), offset).into();
        }
        for (index, &outer) in lent.iter().enumerate() {
            inner.objects.push(self.path.objects[outer].clone());
            for (slot, value) in &self.path.cells {
                if let Slot::Cell { object, offset, bytes } = *slot
                    && object == outer
                {
                    let is_local = matches!(**value, Form::Local(..));
                    let value = if is_local { Form::Undefined.into() } else { value.clone() };
                    inner.cells.insert(Slot::Cell { object: index, offset, bytes }, value);
                }
            }
        }
        inner.frames.push(Frame::new(body, args));
        inner.facts = self.path.facts.clone();
        (inner, lent)
    }

    /// A call of a function that is a routine.
    fn recur(&mut self, site: Site, body: Rc<Body>, args: Vec<Term>) -> Flow {
        let (mut inner, lent) = self.lend(body, args);
        inner.rejection = self.reader.plans[&site].rejection();
        if inner.objects.iter().flat_map(|of| &of.collection).any(|of| !of.is_set()) {
            return obstacle("it passes a work list to a recursive function");
        } else if let Some(bad) = inner.rejection {
            let mut failed = self.path.clone();
            let result = bad.only().unwrap_or_else(|| failed.anything());
            failed.facts.assume(bad.of(&result));
            failed.resume(result);
            failed.is_blind = !lent.is_empty();
            if !self.reader.rejects(failed) {
                return self.reader.plan(site, |plan| plan.guesses += 1);
            }
        }
        let results: Slots = match self.goal {
            Goal::Routine(own, start) if *own == site => {
                self.again(site, start, &inner)?;
                self.invoke(site, (OWN, Slots::new()), &inner, None)?
            }
            _ => {
                let routine = self.reader.summarise(site, inner.clone())?;
                self.invoke(site, routine, &inner, None)?
            }
        };
        for (slot, value) in &results {
            if let Slot::Cell { object, offset, bytes } = *slot {
                let Some(&object) = lent.get(object) else { return obstacle("its calls differ") };
                self.path.set(Slot::Cell { object, offset, bytes }, value.clone());
            }
        }
        self.path.resume(results.get(&Slot::Result).cloned().unwrap_or(Term::of(0)));
        Ok(())
    }
}

/// What a helper gives, unless that is one of a few constants, which are better told by branching.
fn merged(outcome: &Outcome) -> Option<Term> {
    let value = outcome.values.get(&Slot::Result)?;
    let is_own = |part: &Term| matches!(**part, Form::Local(..) | Form::Unknown(..));
    let is_varied = value.leaves().iter().any(|leaf| leaf.constant().is_none());
    let is_plain = value.target().is_none() || value.leaves().len() == 1;
    (is_varied && is_plain && !value.any(&mut |part| is_own(part))).then(|| value.clone())
}
