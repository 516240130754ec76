//! What a command found, as one value, and the four formats in which it can be written.
//!
//! Internal to heapwright; this interface may change in any release.

mod coverage;
mod files;
mod finding;
mod journal;
mod json;
mod junit;
mod merge;
mod progress;
mod report;
mod sarif;
mod stored;
mod text;
mod tour;
pub mod words;

pub use coverage::{Coverage, FileCoverage, FunctionCoverage, LineCoverage};
pub use files::{FileError, file_stem, write_file};
pub use finding::{Finding, Frame, Place, Stack};
pub use journal::{Journal, Portion};
pub use merge::{Part, Sharing, merge};
pub use progress::{Progress, Status};
pub use report::{Doubt, Format, Reason, Report, Run, Tally, Verdict, Warning};
pub use stored::checksum;
pub use tour::{Fate, Tour, fewest};
