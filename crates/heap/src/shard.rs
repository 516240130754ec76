//! One of several equal parts of a run.

use std::fmt;
use std::str::FromStr;

const MOST: u32 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0, though users count from 1.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Whether a piece of work is its own. Each round of tickets is dealt from another seat, so that
    /// no cycle in the work keeps time with the deal.
    pub fn owns(self, ticket: u64) -> bool {
        self.seat(ticket / u64::from(self.count)) == ticket % u64::from(self.count)
    }

    /// Its place in one round of a deal.
    pub fn seat(self, round: u64) -> u64 {
        let mixed = round.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (u64::from(self.index) + ((mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32))
            % u64::from(self.count)
    }

    /// Its part of a number, such that the parts add up.
    pub fn part_of(self, total: u64) -> u64 {
        total / u64::from(self.count)
            + u64::from(u64::from(self.index) < total % u64::from(self.count))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index + 1, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        match text
            .split_once('/')
            .and_then(|(k, n)| Some((k.parse::<u32>().ok()?, n.parse().ok()?)))
        {
            Some((number @ 1.., count @ ..=MOST)) if number <= count => {
                Ok(Shard { index: number - 1, count })
            }
            _ => Err(format!(
                "expected K/N, such as 2/8, where K is from 1 to N and N is at most {MOST}"
            )),
        }
    }
}
