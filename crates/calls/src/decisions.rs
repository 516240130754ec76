//! The ways in which one call can go, where it calls functions that `choose` names.

/// What the functions named by `choose` return during one call, each as an index into its values.
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// The call follows these, and adds to them.
    pub taken: Vec<u32>,
    /// How many ways each that forked could go.
    forks: Vec<u32>,
}

impl Decisions {
    pub fn following(taken: &[u32]) -> Decisions {
        Decisions { taken: taken.to_vec(), forks: Vec::new() }
    }

    /// Moves on to the next way for the same call to go, if there is one.
    pub fn advance(&mut self) -> bool {
        while let Some(ways) = self.forks.pop() {
            self.taken.truncate(self.forks.len() + 1);
            if self.taken[self.forks.len()] + 1 < ways {
                self.taken[self.forks.len()] += 1;
                self.forks.clear();
                return true;
            }
        }
        false
    }

    pub fn decide(&mut self, turn: usize, ways: u32, forks: bool) -> usize {
        self.taken.resize(self.taken.len().max(turn + 1), 0);
        self.taken[turn] = if forks { self.taken[turn] % ways } else { ways - 1 };
        self.forks.extend(forks.then_some(ways));
        self.taken[turn] as usize
    }
}
