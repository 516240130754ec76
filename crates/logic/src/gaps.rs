//! The tightest bound on the difference of each two variables. Variable 0 is the number zero.

use crate::claim::{Claim, Sum};

/// No bound. Twice this still fits.
const NONE: i128 = i128::MAX / 4;

/// `low - high <= slack`.
pub type Gap = (u32, u32, i128);

#[derive(Clone, Debug)]
pub struct Gaps {
    size: usize,
    bounds: Vec<i128>,
}

/// The two variables of a sum that is their difference plus a constant.
fn ends(sum: &Sum) -> Option<(usize, usize)> {
    match sum.items[..] {
        [(x, 1)] => Some((x, 0)),
        [(x, -1)] => Some((0, x)),
        [(x, 1), (y, -1)] | [(y, -1), (x, 1)] => Some((x, y)),
        _ => None,
    }
}

impl Gaps {
    /// Variable `i + 1` has range `i`.
    pub fn new(ranges: &[(i128, i128)]) -> Gaps {
        let ranges = Vec::from_iter([(0, 0)].iter().chain(ranges));
        let bound = |(low, high): (usize, usize)| {
            if low == high { 0 } else { ranges[low].1.saturating_sub(ranges[high].0).min(NONE) }
        };
        let size = ranges.len();
        Gaps { size, bounds: (0..size * size).map(|at| bound((at / size, at % size))).collect() }
    }

    #[inline]
    pub fn bound(&self, low: usize, high: usize) -> i128 {
        self.bounds[low * self.size + high]
    }

    pub fn range(&self, var: usize) -> (i128, i128) {
        (-self.bound(0, var), self.bound(var, 0))
    }

    /// None if that cannot be.
    pub fn add(&mut self, low: usize, high: usize, slack: i128) -> Option<()> {
        if self.bound(low, high) <= slack {
            return Some(());
        } else if self.bound(high, low) + slack < 0 {
            return None;
        }
        for from in 0..self.size {
            let first = self.bound(from, low) + slack;
            if first < self.bound(from, high) {
                for to in 0..self.size {
                    let through = first + self.bound(high, to);
                    let known = &mut self.bounds[from * self.size + to];
                    *known = through.min(*known);
                }
            }
        }
        Some(())
    }

    /// Whether it now has all that a claim says. None if that cannot be.
    pub fn absorb(&mut self, claim: &Claim) -> Option<bool> {
        if let Some(truth) = self.truth(claim) {
            return truth.then_some(true);
        }
        let (atom, is_true) =
            if let Claim::Not(inner) = claim { (&**inner, false) } else { (claim, true) };
        let (Claim::AtMostZero(sum) | Claim::Zero(sum)) = atom else { return Some(false) };
        let Some((x, y)) = ends(sum) else { return Some(false) };
        let (at_most, at_least) = ((x, y, -sum.offset), (y, x, sum.offset));
        let mut add = |(low, high, slack), less| self.add(low, high, slack - less);
        match (atom, is_true) {
            (Claim::AtMostZero(_), true) => add(at_most, 0)?,
            (Claim::AtMostZero(_), false) => add(at_least, 1)?,
            (_, true) => add(at_most, 0).and_then(|()| add(at_least, 0))?,
            _ => {
                let is_met =
                    |&(low, high, slack): &(usize, usize, i128)| self.bound(low, high) == slack;
                let Some((low, high, slack)) = [at_most, at_least].into_iter().find(is_met) else {
                    return Some(false);
                };
                self.add(low, high, slack - 1)?;
            }
        }
        Some(true)
    }

    pub fn truth(&self, claim: &Claim) -> Option<bool> {
        let range = |sum: &Sum| {
            let (x, y) = if sum.items.is_empty() { (0, 0) } else { ends(sum)? };
            Some((sum.offset - self.bound(y, x), sum.offset + self.bound(x, y)))
        };
        match claim {
            Claim::True => Some(true),
            Claim::AtMostZero(sum) => {
                range(sum).and_then(|(least, most)| (most <= 0 || least > 0).then_some(most <= 0))
            }
            Claim::Zero(sum) => range(sum).and_then(|(least, most)| {
                if least > 0 || most < 0 { Some(false) } else { (least == most).then_some(true) }
            }),
            Claim::Not(inner) => self.truth(inner).map(|truth| !truth),
            Claim::And(parts) => match parts.each_ref().map(|part| self.truth(part)) {
                [Some(false), _] | [_, Some(false)] => Some(false),
                [a, b] => a.and(b),
            },
        }
    }

    /// Whether its bounds against the others are only what the ranges imply.
    pub fn is_alone(&self, var: usize) -> bool {
        let is_loose = |a, b| self.bound(a, b) == self.bound(a, 0) + self.bound(0, b);
        (1..self.size).all(|other| other == var || is_loose(var, other) && is_loose(other, var))
    }

    /// With only some variables, of which the first must be 0. Nothing is lost of those.
    pub fn restricted(&self, kept: &[usize]) -> Gaps {
        let row = |&low: &usize| kept.iter().map(move |&high| self.bound(low, high));
        Gaps { size: kept.len(), bounds: kept.iter().flat_map(row).collect() }
    }

    /// The fewest gaps that say it all, beside the ranges.
    pub fn fewest(&self) -> Vec<Gap> {
        let is_tied = |a, b| self.bound(a, b) + self.bound(b, a) == 0;
        let (mut leaders, mut gaps) = (vec![0], Vec::new());
        let gap = |low: usize, high: usize| (low as u32, high as u32, self.bound(low, high));
        for var in 1..self.size {
            match leaders.iter().find(|&&leader| is_tied(leader, var)) {
                None => leaders.push(var),
                Some(0) => {}
                Some(&leader) => gaps.extend([gap(leader, var), gap(var, leader)]),
            }
        }
        for (&low, &high) in
            leaders[1..].iter().flat_map(|low| leaders[1..].iter().map(move |high| (low, high)))
        {
            let is_way = |&by: &usize| {
                by != low
                    && by != high
                    && self.bound(low, by) + self.bound(by, high) <= self.bound(low, high)
            };
            gaps.extend((low != high && !leaders.iter().any(is_way)).then(|| gap(low, high)));
        }
        gaps
    }
}
