//! How many inputs of each class there were, and how a validator fared on them.

use std::collections::BTreeMap;

use crate::class::Class;
use crate::convention::{Convention, Mistake, Response};
use crate::sieve::Input;

/// The inputs of one class that met with one response.
#[derive(Clone, Debug)]
pub struct Score<'a> {
    pub count: u64,
    /// The first of the smallest.
    pub example: Input<'a>,
}

/// A class that a validator gets wrong in one way.
#[derive(Clone, Debug)]
pub struct Lapse<'a> {
    pub class: Class<'a>,
    pub mistake: Mistake,
    /// The response to the example.
    pub response: Response,
    pub score: Score<'a>,
}

/// An input that was not run has no response.
#[derive(Debug, Default)]
pub struct Scores<'a>(BTreeMap<(Class<'a>, Option<Response>), Score<'a>>);

fn weight(input: &Input) -> (u32, usize) {
    (input.size, input.instance.heap.words.len())
}

impl<'a> Scores<'a> {
    pub fn add(&mut self, input: &Input<'a>, response: Option<Response>) {
        let new = || Score { count: 0, example: input.clone() };
        let score = self.0.entry((input.class(), response)).or_insert_with(new);
        score.count += 1;
        if weight(input) < weight(&score.example) {
            score.example = input.clone();
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Class<'a>, Option<Response>, &Score<'a>)> {
        self.0.iter().map(|((class, response), score)| (class, *response, score))
    }

    /// How many inputs each class has.
    pub fn classes(&self) -> BTreeMap<&Class<'a>, u64> {
        let mut counts = BTreeMap::new();
        self.iter().for_each(|(class, _, score)| *counts.entry(class).or_default() += score.count);
        counts
    }

    /// An input of each class and response, smallest first.
    pub fn examples(&self) -> Vec<Input<'a>> {
        let mut examples: Vec<Input> = self.0.values().map(|score| score.example.clone()).collect();
        examples.sort_by_key(weight);
        examples
    }

    /// Of these conventions, the first under which the validator is most often right. Valid and
    /// invalid inputs weigh alike, however many there are of each.
    pub fn likeliest(&self, conventions: &[Convention]) -> Option<Convention> {
        let count = |valid: bool, counts: &dyn Fn(&Class, Response) -> bool| -> u128 {
            let run = self.iter().filter(|(class, response, _)| {
                class.is_valid() == valid && response.is_some_and(|given| counts(class, given))
            });
            run.map(|(.., score)| u128::from(score.count)).sum()
        };
        let [valid, invalid] = [true, false].map(|side| count(side, &|_, _| true).max(1));
        conventions.iter().copied().min_by_key(|convention| {
            let is_wrong =
                |class: &Class, given| convention.mistake(class.is_valid(), given).is_some();
            let (rejected, accepted) = (count(true, &is_wrong), count(false, &is_wrong));
            (rejected * invalid + accepted * valid, rejected)
        })
    }

    /// Every class that it gets wrong, once for each way, smaller classes first.
    pub fn lapses(&self, convention: Convention) -> Vec<Lapse<'a>> {
        let mut lapses = BTreeMap::<_, Lapse>::new();
        for (class, response, score) in self.iter() {
            let Some(response) = response else { continue };
            let Some(mistake) = convention.mistake(class.is_valid(), response) else { continue };
            let mut lapse = Lapse { class: class.clone(), mistake, response, score: score.clone() };
            if let Some(known) = lapses.remove(&(class, mistake)) {
                let count = known.score.count + score.count;
                if weight(&known.score.example) <= weight(&score.example) {
                    lapse = known;
                }
                lapse.score.count = count;
            }
            lapses.insert((class, mistake), lapse);
        }
        lapses.into_values().collect()
    }
}

impl Lapse<'_> {
    /// Whether it says nothing that these do not. To accept an input a validator must miss all its
    /// faults, but one is enough to crash it.
    pub fn follows_from(&self, others: &[&Lapse]) -> bool {
        let alike = || others.iter().filter(|other| other.mistake == self.mistake);
        match self.mistake {
            Mistake::Accepts => (self.class.members().iter())
                .all(|fault| alike().any(|other| other.class.members().contains(fault))),
            _ => alike().any(|other| self.class.includes(&other.class)),
        }
    }
}
