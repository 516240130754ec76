//! The kinds into which inputs are sorted: by all that rejects them.

use std::fmt;

use heapwright_eval::Violation;
use heapwright_shape::Span;

/// A set of checks and kinds of failure. The empty one is that of valid inputs. Smaller sets come
/// first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class<'a> {
    len: usize,
    members: Vec<Violation<'a>>,
}

impl<'a> Class<'a> {
    pub fn of(violations: &[Violation<'a>]) -> Self {
        let whole = |&violation: &Violation<'a>| match violation {
            Violation::Check { name, .. } => Violation::Check { name, clause: Span::default() },
            other => other,
        };
        let mut members: Vec<_> = violations.iter().map(whole).collect();
        members.sort_unstable();
        members.dedup();
        Class { len: members.len(), members }
    }

    pub fn members(&self) -> &[Violation<'a>] {
        &self.members
    }

    pub fn is_valid(&self) -> bool {
        self.members.is_empty()
    }

    /// Whether its inputs have every fault that those of an invalid class have.
    pub fn includes(&self, other: &Class) -> bool {
        !other.is_valid() && other.members.iter().all(|member| self.members.contains(member))
    }

    /// The names of its checks and kinds of failure.
    pub fn names(&self) -> Vec<&'a str> {
        self.members.iter().map(|member| member.name()).collect()
    }
}

/// `valid`, or as in `ordered + cycle`.
impl fmt::Display for Class<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels: Vec<&str> = self.members.iter().map(|member| member.label()).collect();
        f.write_str(&if self.is_valid() { "valid".into() } else { labels.join(" + ") })
    }
}
