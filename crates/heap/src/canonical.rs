//! The canonical form of an instance: heaps that differ only in addresses become equal.

use crate::address;
use crate::objects::{Heap, Instance, Object};

impl Instance {
    /// Renumbers the objects after the first `symbols` in the order that a depth-first walk from the
    /// arguments, and then from the symbols, meets them. What it never meets comes last.
    pub fn canonical(&self, symbols: usize) -> Instance {
        self.renumbered(&self.discovery_order(symbols, self.heap.objects.len()))
    }

    /// The symbols, and the objects that they and the arguments lead to, in canonical order.
    pub fn reachable(&self, symbols: usize) -> Vec<usize> {
        self.discovery_order(symbols, symbols)
    }

    /// The instance with just these objects, in this order. They must point to no others.
    pub fn renumbered(&self, order: &[usize]) -> Instance {
        let mut rank = vec![0; self.heap.objects.len()];
        for (new, &old) in order.iter().enumerate() {
            rank[old] = new;
        }
        let moved = |word: u64| match self.heap.locate(word & address::MASK) {
            Some((old, _)) => {
                word.wrapping_add(address::of(rank[old])).wrapping_sub(address::of(old))
            }
            None => word,
        };
        let mut heap = Heap {
            objects: Vec::with_capacity(order.len()),
            words: Vec::with_capacity(self.heap.words.len()),
            patches: self.heap.patches.clone(),
        };
        for object in order.iter().map(|&old| self.heap.objects[old]) {
            heap.objects.push(Object { word: heap.words.len() as u32, ..object });
            heap.words.extend(self.heap.words[object.words()].iter().map(|&word| moved(word)));
        }
        let args = self.args.iter().map(|&arg| u64::try_from(arg).map_or(arg, |a| moved(a).into()));
        Instance { heap, args: args.collect() }
    }

    /// Walks from the arguments, and then from each of the first `starts` objects.
    fn discovery_order(&self, symbols: usize, starts: usize) -> Vec<usize> {
        let heap = &self.heap;
        let target = |word: u64| heap.locate(word & address::MASK).map(|(object, _)| object);
        let from_args = self.args.iter().filter_map(|&arg| target(u64::try_from(arg).ok()?));
        let mut order = Vec::with_capacity(heap.objects.len());
        order.extend(0..symbols);
        let mut seen = vec![false; heap.objects.len()];
        let mut stack = Vec::new();
        for start in from_args.chain(0..starts) {
            stack.push(start);
            while let Some(object) = stack.pop() {
                if std::mem::replace(&mut seen[object], true) {
                    continue;
                }
                if object >= symbols {
                    order.push(object);
                }
                let words = &heap.words[heap.objects[object].words()];
                stack.extend(words.iter().rev().filter_map(|&word| target(word)));
            }
        }
        order
    }
}
