//! Long random sequences.

use heapwright_report::Report;
use heapwright_report::words::counted;
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::error::Error;
use crate::explore::Explorer;
use crate::moves::{Move, Wrong};
use crate::test::{Cases, Trial};
use crate::world::{Choice, Scene};

/// How often in one sequence the ops get new weights, so that structures grow and then shrink.
const PHASES: u32 = 4;
const WEIGHTS: [u32; 5] = [1, 16, 64, 256, 1024];

impl Explorer<'_> {
    pub(crate) fn test_at_random(
        &mut self,
        trial: Trial,
        (draws, seed): (u64, u64),
        cases: &mut Cases,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (search, mut random) = (self.search, Pcg64::seed_from_u64(seed));
        let mut open = trial.ops.to_vec();
        for draw in 1..=draws {
            search.progress.stage(format!("sequence {draw}"));
            let Some((moves, wrong)) = self.wander(trial, &open, &mut random, cases)? else {
                continue;
            };
            let (length, mut steps) = (moves.len(), Vec::new());
            search.progress.stage("shrinking");
            let moves = self.shrink(moves, wrong)?;
            self.play(&moves, wrong.op(), &mut |step| steps.push(step))?;
            let shrunk = format!("from {} of sequence {draw}", counted(length, "call"));
            self.report_last(&steps, vec![("shrunk", shrunk)], report)?;
            open.retain(|&op| op != wrong.op());
            if open.is_empty() {
                break;
            }
        }
        report.scope = format!(
            "in {} of up to {}, with {} (seed {seed})",
            counted(draws, "random sequence"),
            counted(search.calls, "call"),
            counted(search.values, "value")
        );
        Ok(())
    }

    /// Runs one sequence, and gives it if one of the `open` ops goes wrong in it.
    fn wander(
        &mut self,
        trial: Trial,
        open: &[usize],
        random: &mut Pcg64,
        cases: &mut Cases,
    ) -> Result<Option<(Vec<Move>, Wrong)>, Error> {
        let (search, mut births) = (self.search, self.begin());
        // With fewer values, calls meet what earlier ones left.
        let fewer = search.values >> (2 * (random.next_u32() % 3));
        self.chooser.values = fewer.max(search.values.min(4));
        let (mut moves, mut weights) = (Vec::new(), Vec::new());
        for id in 0..search.calls as usize {
            search.budget.check()?;
            if id % search.calls.div_ceil(PHASES).max(8) as usize == 0 {
                let weight = |_| WEIGHTS[random.next_u32() as usize % WEIGHTS.len()];
                weights = search.spec.ops.iter().map(weight).collect();
            }
            let scene = self.world.scene();
            let Some(choice) = self.draw(trial.max_size, &scene, id == 0, &weights, random)? else {
                break;
            };
            let decisions: Vec<u32> = match search.spec.choices.is_empty() {
                true => Vec::new(),
                false => {
                    (0..search.limits.choices.min(1 << 10)).map(|_| random.next_u32()).collect()
                }
            };
            let holding = random.next_u32();
            let step = self.step(scene, choice, &decisions, holding);
            moves.push(self.remember(id, &step, holding, &births));
            self.note_births(id, &mut births);
            search.progress.advance(1);
            cases.add(step.choice.op, step.choice.size);
            if let Some(wrong) = self.wrong(&step, trial.ops.contains(&step.choice.op))? {
                return Ok(open.contains(&wrong.op()).then_some((moves, wrong)));
            }
        }
        Ok(None)
    }

    /// A call of an op that is enabled, drawn by weight.
    pub(crate) fn draw(
        &mut self,
        max_size: Option<u32>,
        scene: &Scene,
        is_first: bool,
        weights: &[u32],
        random: &mut Pcg64,
    ) -> Result<Option<Choice>, Error> {
        let mut weights = weights.to_vec();
        while let Some(mut ticket) = random.next_u32().checked_rem(weights.iter().sum()) {
            let mut wins =
                |weight: &u32| ticket.checked_sub(*weight).map(|left| ticket = left).is_none();
            let op = weights.iter().position(&mut wins).unwrap_or(0);
            let choice = self.chooser.any(op, scene, is_first, random.next_u64())?;
            let fits = |choice: &Choice| max_size.is_none_or(|most| choice.size <= most);
            if let Some(choice) = choice.filter(fits) {
                return Ok(Some(choice));
            }
            weights[op] = 0;
        }
        Ok(None)
    }
}
