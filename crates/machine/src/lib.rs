//! Runs real code in a form that can be stopped, inspected and wound back.
//!
//! Internal to heapwright; this interface may change in any release.

pub mod ir;
