//! Folds a heap into nested groups, and shows them as a picture or as a page to explore.
//!
//! A [`Survey`] finds what is in one heap, and hangs its objects in a forest. A [`Folding`] cuts
//! that forest at the faults and nests the pieces. [`picture`] and [`Page`] only choose which groups
//! are open.
//!
//! Internal to heapwright; this interface may change in any release.

mod boxes;
mod captions;
mod changes;
mod faults;
mod folding;
mod forest;
mod names;
mod page;
mod picture;
mod pools;
mod regions;
mod survey;

pub use captions::Caption;
pub use faults::Fault;
pub use folding::Folding;
pub use heapwright_recognise::Form;
pub use page::Page;
pub use picture::picture;
pub use regions::Shapes;
pub use survey::Survey;

/// In a column of object, link or group numbers, the lack of one.
const NONE: u32 = u32::MAX;

fn some(number: u32) -> Option<u32> {
    (number != NONE).then_some(number)
}
