//! Explains objects that a call left neither owned nor freed.

use std::collections::BTreeSet;

use heapwright_heap::address;
use heapwright_shape::FailureKind;
use heapwright_shape::ir::Op;

use crate::outcome::{Failure, Stop, Walk};
use crate::walker::Walker;

impl Walker<'_, '_> {
    /// The failure for these objects, unless there are none.
    pub fn leak(&self, leaked: &[usize], op: &Op, before: &Walk) -> Option<Stop> {
        let object = self.outermost(leaked)?;
        let scene = self.scene();
        let path = before.routes.get(object).and_then(Option::as_ref).map(ToString::to_string);
        let origin = match (&path, object < before.routes.len()) {
            (Some(path), _) => format!("came with the input as `{path}`"),
            (None, true) => "came with the input".into(),
            (None, false) => {
                let (size, callee) = (self.heap.objects[object].size, &op.call.callee);
                format!("was allocated during `{callee}` with size {size}")
            }
        };
        let others = match leaked.len() - 1 {
            0 => String::new(),
            1 => "; 1 other object leaks too".into(),
            count => format!("; {count} other objects leak too"),
        };
        let name = scene.name(object);
        let message =
            format!("{name}, which {origin}, is neither owned nor freed after the call{others}");
        let failure = scene.failure(FailureKind::Leak, op.call.span, message);
        Some(Failure { path, object: Some(object), ..failure }.into())
    }

    /// One that no other of them points to, if there is one: losing it is what lost the rest.
    fn outermost(&self, leaked: &[usize]) -> Option<usize> {
        let heap = self.heap;
        let mut held = BTreeSet::new();
        for &object in leaked {
            let words = &heap.words[heap.objects[object].words()];
            let targets = words.iter().filter_map(|word| heap.locate(word & address::MASK));
            held.extend(targets.map(|(target, _)| target).filter(|&target| target != object));
        }
        leaked.iter().find(|object| !held.contains(object)).or(leaked.first()).copied()
    }
}
