//! What every other crate speaks: the program's types, and concrete heaps of objects.
//!
//! Internal to heapwright; this interface may change in any release.

pub mod address;
mod boxes;
mod budget;
mod canonical;
mod classes;
mod leaves;
mod links;
mod objects;
mod records;
mod scalar;
mod shard;
pub mod snapshot;
mod types;

pub use boxes::{BoxKind, Boxed, numbered_string};
pub use budget::{Budget, Halt};
pub use classes::Class;
pub use leaves::Leaf;
pub use objects::{Heap, Instance, JUNK, Object, Patch, Root, Schema, Symbol};
pub use scalar::{INF, Repr, Scalar};
pub use shard::Shard;
pub use types::{Field, Kind, POINTER_BYTES, Signature, Type, TypeId, Types, View};
