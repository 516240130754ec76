//! The ways in which a walk fails, and its one way to ask the real code for help.

use heapwright_heap::Instance;

use crate::ir::PureId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FailureKind {
    Check,
    Null,
    Dangling,
    Aliased,
    Unowned,
    Cycle,
    Undefined,
    Leak,
    Crash,
    Timeout,
}

impl FailureKind {
    pub fn named(name: &str) -> Option<FailureKind> {
        use FailureKind::*;
        let all = [Check, Null, Dangling, Aliased, Unowned, Cycle, Undefined, Leak, Crash, Timeout];
        all.into_iter().find(|kind| kind.name() == name)
    }

    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            FailureKind::Check => "check",
            FailureKind::Null => "null",
            FailureKind::Dangling => "dangling",
            FailureKind::Aliased => "aliased",
            FailureKind::Unowned => "unowned",
            FailureKind::Cycle => "cycle",
            FailureKind::Undefined => "undefined",
            FailureKind::Leak => "leak",
            FailureKind::Crash => "crash",
            FailureKind::Timeout => "timeout",
        }
    }
}

/// Runs `pure` functions.
pub trait PureFunctions: Sync {
    /// The result of the function on this heap and these arguments. A pointer is an address in the
    /// same heap. The error says how the function failed to return.
    fn call(&self, function: PureId, input: &Instance) -> Result<i128, String>;
}

/// For a [`Spec`](crate::Spec) that declares nothing `pure`.
pub struct NoPureFunctions;

impl PureFunctions for NoPureFunctions {
    fn call(&self, _: PureId, _: &Instance) -> Result<i128, String> {
        Err("the program is not built".into())
    }
}
