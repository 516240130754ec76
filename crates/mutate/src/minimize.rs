//! Picks few inputs that between them have every group, and cover all that the whole does.

use std::collections::{BTreeMap, BTreeSet};

/// To measure an input alone takes milliseconds, so about this many are, and others as needed.
const MEASURED_ALONE: usize = 160;
/// The search for a smaller choice ends after this many steps.
const STEPS: u32 = 20_000;

/// `groups` has the group of each input, smaller inputs first. `measure` says what the inputs with
/// these numbers cover together. Gives the numbers of those to keep, in order.
pub fn minimize<G: Ord, T: Ord, E>(
    groups: &[G],
    mut measure: impl FnMut(&[usize]) -> Result<BTreeSet<T>, E>,
) -> Result<Vec<usize>, E> {
    let all: Vec<usize> = (0..groups.len()).collect();
    let mut members = BTreeMap::<&G, Vec<usize>>::new();
    all.iter().for_each(|&input| members.entry(&groups[input]).or_default().push(input));
    let (wanted, mut covers) = (measure(&all)?, BTreeMap::new());
    let share = MEASURED_ALONE.div_ceil(members.len().max(1));
    for input in members.values().flat_map(|inputs| spread(inputs, share)) {
        covers.insert(input, measure(&[input])?);
    }
    for item in &wanted {
        if !covers.values().any(|cover| cover.contains(item)) {
            let input = first_with(item, &all, &mut measure)?;
            covers.insert(input, measure(&[input])?);
        }
    }
    let (groups_in_order, items): (Vec<_>, Vec<_>) =
        (members.into_keys().collect(), wanted.iter().collect());
    let needs = |(&input, cover): (&usize, &BTreeSet<T>)| -> Vec<usize> {
        let group = groups_in_order.binary_search(&&groups[input]).ok();
        let covered = cover.iter().filter_map(|item| items.binary_search(&item).ok());
        group.into_iter().chain(covered.map(|item| groups_in_order.len() + item)).collect()
    };
    let sets: Vec<Vec<usize>> = covers.iter().map(needs).collect();
    let inputs: Vec<usize> = covers.keys().copied().collect();
    Ok(Cover::fewest(&sets, groups_in_order.len()).into_iter().map(|set| inputs[set]).collect())
}

/// At most `most`, evenly from the first to the last.
fn spread(inputs: &[usize], most: usize) -> impl Iterator<Item = usize> {
    let taken = most.min(inputs.len());
    (0..taken).map(move |step| inputs[step * (inputs.len() - 1) / (taken - 1).max(1)])
}

/// The first of these inputs that covers an item which they cover together, by bisection.
fn first_with<T: Ord, E>(
    item: &T,
    mut inputs: &[usize],
    measure: &mut impl FnMut(&[usize]) -> Result<BTreeSet<T>, E>,
) -> Result<usize, E> {
    while inputs.len() > 1 {
        let (first, second) = inputs.split_at(inputs.len() / 2);
        inputs = if measure(first)?.contains(item) { first } else { second };
    }
    Ok(inputs[0])
}

/// Set cover by branch and bound. No set has two of the first `groups` elements.
struct Cover<'s> {
    sets: &'s [Vec<usize>],
    groups: usize,
    /// For each element, the sets that have it, and how many of those are chosen.
    holders: Vec<Vec<usize>>,
    times: Vec<u32>,
    chosen: Vec<usize>,
    best: Option<Vec<usize>>,
    steps_left: u32,
}

impl Cover<'_> {
    fn fewest(sets: &[Vec<usize>], groups: usize) -> Vec<usize> {
        let mut holders = vec![Vec::new(); sets.iter().flatten().max().map_or(0, |last| last + 1)];
        let mut distinct = BTreeSet::new();
        for (index, set) in sets.iter().enumerate().filter(|&(_, set)| distinct.insert(set)) {
            set.iter().for_each(|&element| holders[element].push(index));
        }
        let times = holders.iter().map(|sets| u32::from(sets.is_empty())).collect();
        let (chosen, best) = (Vec::new(), None);
        let mut cover = Cover { sets, groups, holders, times, chosen, best, steps_left: STEPS };
        cover.extend();
        let mut best = cover.best.unwrap_or_default();
        best.sort_unstable();
        best
    }

    fn extend(&mut self) {
        let open = (0..self.times.len()).filter(|&element| self.times[element] == 0);
        let least = self.chosen.len() + open.clone().take_while(|&of| of < self.groups).count();
        if self.best.as_ref().is_some_and(|best| least >= best.len() || self.steps_left == 0) {
            return;
        }
        self.steps_left = self.steps_left.saturating_sub(1);
        let Some(rarest) = open.min_by_key(|&element| self.holders[element].len()) else {
            self.best = Some(self.chosen.clone());
            return;
        };
        let gain = |set: usize| self.sets[set].iter().filter(|&&of| self.times[of] == 0).count();
        let mut options = self.holders[rarest].clone();
        options.sort_by_cached_key(|&set| std::cmp::Reverse(gain(set)));
        for set in options {
            self.chosen.push(set);
            self.sets[set].iter().for_each(|&element| self.times[element] += 1);
            self.extend();
            self.sets[set].iter().for_each(|&element| self.times[element] -= 1);
            self.chosen.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(groups: &[u8], cover: impl Fn(usize) -> Vec<u32>) -> Vec<usize> {
        let measure = |inputs: &[usize]| Ok(inputs.iter().flat_map(|&one| cover(one)).collect());
        minimize::<_, _, ()>(groups, measure).unwrap()
    }

    #[test]
    fn it_does_better_than_to_take_the_largest_first() {
        let covers = [vec![1, 2, 4, 5], vec![1, 2, 3], vec![4, 5, 6], vec![3], vec![6]];
        assert_eq!(kept(&[0; 5], |input| covers[input].clone()), [1, 2]);
    }

    #[test]
    fn it_keeps_each_group_and_finds_the_one_input_that_covers_an_item() {
        let mut groups = vec![0; 5000];
        groups[7] = 1;
        assert_eq!(
            kept(&groups, |input| if input == 1234 { vec![1, 2] } else { vec![1] }),
            [7, 1234]
        );
    }
}
