//! The bounds at which an op is proved on the way to the one that is asked for. If time runs out,
//! the last is still a result; and a small fault is found at a small bound.

/// How many times as many paths one bound should have as the one before, at most.
const GROWTH: f64 = 32.0;
/// Every bound up to this is a rung.
const LOW: u32 = 3;

#[derive(Clone, Debug, Default)]
pub struct Ladder {
    /// Each bound that has been proved, with its paths.
    pub rungs: Vec<(u32, u64)>,
}

impl Ladder {
    pub fn top(&self) -> Option<(u32, u64)> {
        self.rungs.last().copied()
    }

    /// It depends on the numbers of paths, and not on time. With no goal it goes up by one.
    pub fn next(&self, goal: Option<u32>) -> Option<u32> {
        let (goal, &[.., (below, fewer), (bound, paths)]) = (goal.unwrap_or(0), &self.rungs[..])
        else {
            let next = self.rungs.len() as u32;
            return goal.is_none_or(|goal| next <= goal).then_some(next);
        };
        if goal == 0 || bound < LOW.min(goal) {
            return Some(bound + 1);
        }
        let rate =
            ((paths + 1) as f64 / (fewer + 1) as f64).ln().max(0.0) / f64::from(bound - below);
        let stride = ((GROWTH.ln() / rate) as u32).clamp(1, bound.max(1));
        // The short step comes first, where it is cheap.
        (bound < goal).then(|| bound + 1 + (goal - bound - 1) % stride)
    }
}
