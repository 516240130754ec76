//! Decides when tables share so little that backtracking is quicker.
//!
//! Sharing little is not enough: tables have no dead ends, and backtracking may have many, as among
//! the unbalanced shapes of a balanced tree. So the two are raced, in steps, which always repeat.

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use crate::walk::{Abort, Env, Machine};

/// A step in the tables takes about this many times as long as one in backtracking.
const HANDICAP: u64 = 2;

#[derive(Default)]
pub struct Rival {
    beaten: bool,
}

impl Rival {
    /// Since step `start`, the tables have found these outcomes, which stand for these instances.
    pub fn wins(
        &mut self,
        env: &Env,
        outcomes: usize,
        instances: &BigUint,
        start: u64,
    ) -> Result<bool, Abort> {
        let shares_little =
            outcomes > 4096 && instances.to_usize().is_some_and(|all| all < 16 * outcomes);
        if self.beaten || !shares_little {
            return Ok(false);
        }
        let mut machine = Machine::root(env);
        let raced = env.meter.allowing(HANDICAP * (env.meter.steps() - start), || {
            let mut paths = 0;
            while paths < outcomes && machine.next(None)? {
                paths += 1;
            }
            Ok(())
        });
        self.beaten = matches!(raced, Err(Abort::Spent));
        if self.beaten { Ok(false) } else { raced.map(|()| true) }
    }
}
