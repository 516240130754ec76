//! One sequence of calls, made from the start with nothing merged, and kept so that it can be
//! written as source.

use heapwright_emit::{Made, Sequence};
use heapwright_native::Error::Internal;

use crate::decisions::Decisions;
use crate::error::Error;
use crate::explore::Explorer;
use crate::graph::Edge;
use crate::world::{Choice, Mishap, Return, Scene};

pub struct Step {
    pub scene: Scene,
    pub choice: Choice,
    pub decisions: Vec<u32>,
    pub ending: Result<Return, Mishap>,
}

impl Explorer<'_> {
    /// Makes a call, and goes on with one of the holdings that it leaves.
    pub fn step(&mut self, scene: Scene, choice: Choice, taken: &[u32], holding: u32) -> Step {
        let mut decisions = Decisions::following(taken);
        let ending = self.world.call(&scene, &choice, &mut decisions);
        if let Ok(Return { holdings, .. }) = &ending {
            self.world.handles.clone_from(&holdings[holding as usize % holdings.len()]);
        }
        Step { scene, choice, decisions: decisions.taken, ending }
    }

    /// Makes the calls of a path again, and leaves the world as the last left it.
    pub fn retrace(&mut self, path: &[Edge]) -> Result<Vec<Step>, Error> {
        self.world.reset();
        let mut steps = Vec::new();
        for edge in path {
            let scene = self.world.scene();
            let choices = self.chooser.all(edge.op as usize, &scene, edge.from == 0)?;
            let Some(choice) = choices.into_iter().nth(edge.choice as usize) else {
                return Err(
                    Internal("a sequence of calls went another way when run again".into()).into()
                );
            };
            steps.push(self.step(scene, choice, &edge.decisions, edge.holding));
        }
        Ok(steps)
    }

    /// With `checks_last`, the last call is the one under test, and the others build its input.
    pub fn sequence(&mut self, steps: &[Step], checks_last: bool) -> Result<Sequence, Error> {
        let mut calls = Vec::new();
        for Step { scene, choice, ending, .. } in steps {
            let returned = ending.as_ref().ok();
            calls.push(heapwright_emit::Step {
                op: choice.op,
                input: self.chooser.typed(choice.op, choice.input(scene))?,
                known: scene.instance.heap.objects.len(),
                arguments: choice.arguments.clone(),
                identities: returned.map_or(&scene.image, |of| &of.image).addresses.clone(),
                result: returned.and_then(|returned| self.made(returned)),
                throws: returned.is_some_and(|returned| returned.thrown.is_some()),
                observed: None,
            });
        }
        Ok(Sequence { steps: calls, checks_last })
    }

    /// The steps that led to the world as it is, and then one that is left to its contract. That may
    /// be of the op which [`with_judging_op`](crate::judging::with_judging_op) adds.
    pub fn sequence_before(&mut self, steps: &[Step], last: &Choice) -> Result<Sequence, Error> {
        let (mut sequence, scene) = (self.sequence(steps, true)?, self.world.scene());
        let input = match last.op < self.search.spec.ops.len() {
            true => self.chooser.typed(last.op, last.input(&scene))?,
            false => last.input(&scene),
        };
        sequence.steps.push(heapwright_emit::Step {
            op: last.op,
            input,
            known: scene.instance.heap.objects.len(),
            arguments: last.arguments.clone(),
            identities: scene.image.addresses,
            result: None,
            throws: false,
            observed: None,
        });
        Ok(sequence)
    }

    fn made(&self, returned: &Return) -> Option<Made> {
        let address = u64::try_from(returned.result?).ok()?;
        let object = self.world.machine.memory.extent(address)?;
        let is_held = returned.holdings.iter().flatten().any(|handle| handle.address == address);
        Some(Made { identity: object.start, offset: address as i64 - object.start as i64, is_held })
    }
}

/// What `choose` decides along some steps, as a reproducer wants it.
pub fn script(steps: &[Step]) -> Vec<u64> {
    steps.iter().flat_map(|step| &step.decisions).map(|&taken| taken.into()).collect()
}
