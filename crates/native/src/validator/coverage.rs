//! The validator's coverage, and the fewest inputs that give it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use heapwright_mutate::{Convention, Input, Response, Scores, minimize};
use heapwright_report::{Coverage, FileCoverage};

use crate::error::Error;
use crate::meter::Counter;
use crate::protocol::Mode;
use crate::specimens::Measure;

/// Unless all are asked for, the first so many inputs are measured, and as many of the rest.
const HELD: usize = 1 << 15;

/// A file and a line that ran, or one way out of that line.
type Covered = (PathBuf, u32, Option<usize>);

/// Inputs that the validator survived, to be run again in the build that counts.
pub struct Specimens<'a> {
    measure: Measure,
    held: Vec<(Input<'a>, Response)>,
    offered: u64,
    /// Past the first, one input in this many is held.
    stride: u64,
}

impl<'a> Specimens<'a> {
    pub fn new(measure: Measure) -> Self {
        Specimens { measure, held: Vec::new(), offered: 0, stride: 1 }
    }

    pub fn add(&mut self, input: Input<'a>, response: Option<Response>) {
        let Some(response) = response.filter(|given| !given.is_fatal()) else { return };
        self.offered += 1;
        if self.measure != Measure::Off && self.offered.is_multiple_of(self.stride) {
            self.held.push((input, response));
        }
        if self.measure == Measure::Sample && self.held.len() == 2 * HELD {
            let later = self.held.split_off(HELD);
            self.held.extend(later.into_iter().step_by(2));
            self.stride *= 2;
        }
    }

    /// Makes sure that every class and response is among them.
    pub fn add_examples(&mut self, scores: &Scores<'a>) {
        if self.is_thinned() {
            let survived = scores.iter().filter_map(|(_, response, score)| {
                Some((score.example.clone(), response.filter(|given| !given.is_fatal())?))
            });
            self.held.splice(0..0, survived);
        }
    }

    fn is_thinned(&self) -> bool {
        self.stride > 1 || self.measure == Measure::Off
    }

    pub fn coverage(&self, counter: &mut Counter, op: usize) -> Result<Coverage, Error> {
        let mut files = self.run(counter, op, &Vec::from_iter(0..self.held.len()))?;
        // What else is in the validator's files is no concern here.
        for file in &mut files {
            file.functions.retain(|_, function| function.reachable);
            file.lines_out_of_reach.clear();
        }
        let measured = self.is_thinned().then_some(self.held.len() as u64);
        Ok(Coverage { files, measured, ..Coverage::default() })
    }

    /// The fewest that keep the coverage, each class, and each mistake in a class.
    pub fn fewest(
        &self,
        mut counter: Option<&mut Counter>,
        op: usize,
        convention: Convention,
        scores: &Scores<'a>,
    ) -> Result<Vec<Input<'a>>, Error> {
        let group = |(input, response): &(Input<'a>, Response)| {
            let class = input.class();
            (convention.mistake(class.is_valid(), *response), class)
        };
        let groups: Vec<_> = self.held.iter().map(group).collect();
        let chosen = minimize(&groups, |inputs| match &mut counter {
            Some(counter) => self.run(counter, op, inputs).map(|files| covered(&files)),
            None => Ok(BTreeSet::new()),
        })?;
        let mut kept: Vec<Input> = chosen.iter().map(|&index| self.held[index].0.clone()).collect();
        let fatal =
            scores.iter().filter(|(_, response, _)| response.is_some_and(Response::is_fatal));
        kept.extend(fatal.map(|(.., score)| score.example.clone()));
        for (class, _, score) in scores.iter() {
            if kept.iter().all(|input| input.class() != *class) {
                kept.push(score.example.clone());
            }
        }
        kept.sort_by_key(|input| input.size);
        Ok(kept)
    }

    fn run(
        &self,
        counter: &mut Counter,
        op: usize,
        mut inputs: &[usize],
    ) -> Result<Vec<FileCoverage>, Error> {
        counter.reset()?;
        while !inputs.is_empty() {
            counter.request.begin(Mode::Survey, op, &[]);
            for &index in inputs {
                counter.request.add(&self.held[index].0.instance);
                if counter.request.is_full() {
                    break;
                }
            }
            // A validator that calls `exit` ends its batch.
            let started = counter.run()?.started as usize;
            inputs = &inputs[started.clamp(1, inputs.len())..];
        }
        counter.read()
    }
}

fn covered(files: &[FileCoverage]) -> BTreeSet<Covered> {
    let mut all = BTreeSet::new();
    for file in files {
        for (&number, line) in file.lines.iter().filter(|(_, line)| line.count > 0) {
            let taken = line.branches.iter().enumerate().filter(|(_, count)| **count > 0);
            let ways = taken.map(|(branch, _)| Some(branch)).chain([None]);
            all.extend(ways.map(|way| (file.path.clone(), number, way)));
        }
    }
    all
}
