//! The answers that one path gets, which say where the search of all paths has come to.

/// The answers from `taken` to `last` are yet to be explored, or are being.
#[derive(Clone, Copy, Debug)]
struct Turn {
    taken: u32,
    last: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    turns: Vec<Turn>,
    at: usize,
}

impl Script {
    /// For taking one path again, and then any that go on from where it ended.
    pub fn of(answers: &[u32]) -> Script {
        Script { turns: answers.iter().map(|&taken| Turn { taken, last: taken }).collect(), at: 0 }
    }

    /// Those that the path has had so far.
    pub fn answers(&self) -> Box<[u32]> {
        self.turns[..self.at].iter().map(|turn| turn.taken).collect()
    }

    /// Whether no earlier path has come to this point.
    pub fn is_new(&self) -> bool {
        self.at == self.turns.len()
    }

    pub fn rewind(&mut self) {
        self.at = 0;
    }

    /// The answer that an earlier path got here.
    #[inline]
    pub(crate) fn replay(&mut self) -> Option<u32> {
        let turn = self.turns.get(self.at)?;
        self.at += 1;
        Some(turn.taken)
    }

    /// Gives the first of some answers, and leaves the others to later paths.
    #[inline]
    pub(crate) fn record(&mut self, first: u32, last: u32) -> u32 {
        self.turns.push(Turn { taken: first, last });
        self.at += 1;
        first
    }

    /// How many answers the path has had.
    pub fn length(&self) -> usize {
        self.at
    }

    /// Moves to the next path, if there is one.
    pub fn advance(&mut self) -> bool {
        self.turns.truncate(self.at);
        while self.turns.pop_if(|turn| turn.taken == turn.last).is_some() {}
        self.turns.last_mut().map(|turn| turn.taken += 1).is_some()
    }

    /// Hands over the latest of the paths that are left, from the earliest fork that has any.
    pub(crate) fn split(&mut self) -> Option<Script> {
        let at = self.turns.iter().position(|turn| turn.taken < turn.last)?;
        let mut turns = self.turns[..=at].to_vec();
        turns[at].taken += 1;
        self.turns[at].last = self.turns[at].taken;
        Some(Script { turns, at: 0 })
    }

    /// A script for the other answers of each fork of the path, with how many forks lie above it.
    pub(crate) fn offshoots(&self, forks: usize) -> Vec<(usize, Script)> {
        let open =
            self.turns[..self.at].iter().enumerate().filter(|(_, turn)| turn.taken < turn.last);
        let offshoot = |(above, (at, turn)): (usize, (usize, &Turn))| {
            let fixed = self.turns[..at].iter().map(|turn| Turn { last: turn.taken, ..*turn });
            (
                forks + above + 1,
                Script {
                    turns: fixed.chain([Turn { taken: turn.taken + 1, ..*turn }]).collect(),
                    at: 0,
                },
            )
        };
        open.enumerate().map(offshoot).collect()
    }

    /// In the order in which one thread would take them.
    pub(crate) fn comes_after(&self, other: &Script) -> bool {
        self.turns.iter().map(|turn| turn.taken).gt(other.turns.iter().map(|turn| turn.taken))
    }
}
