//! The canonical form of an instance: heaps that differ only in addresses become equal.

use crate::address;
use crate::objects::{Heap, Instance, Object};

impl Instance {
    /// Renumbers the objects after the first `symbols` in the order that a depth-first walk from the
    /// arguments, and then from the symbols, meets them. What it never meets comes last.
    pub fn canonical(&self, symbols: usize) -> Instance {
        let order = self.discovery_order(symbols);
        let mut rank = vec![0; order.len()];
        for (new, &old) in order.iter().enumerate() {
            rank[old] = new;
        }
        let moved = |word: u64| match self.heap.locate(word & address::MASK) {
            Some((old, _)) => {
                word.wrapping_add(address::of(rank[old])).wrapping_sub(address::of(old))
            }
            None => word,
        };
        let mut heap = Heap { patches: self.heap.patches.clone(), ..Heap::default() };
        for object in order.iter().map(|&old| self.heap.objects[old]) {
            heap.objects.push(Object { word: heap.words.len() as u32, ..object });
            heap.words.extend(self.heap.words[object.words()].iter().map(|&word| moved(word)));
        }
        let args = self.args.iter().map(|&arg| u64::try_from(arg).map_or(arg, |a| moved(a).into()));
        Instance { heap, args: args.collect() }
    }

    fn discovery_order(&self, symbols: usize) -> Vec<usize> {
        let heap = &self.heap;
        let target = |word: u64| heap.locate(word & address::MASK).map(|(object, _)| object);
        let from_args = self.args.iter().filter_map(|&arg| target(u64::try_from(arg).ok()?));
        let mut order: Vec<usize> = (0..symbols).collect();
        let mut seen = vec![false; heap.objects.len()];
        let mut stack = Vec::new();
        for start in from_args.chain(0..heap.objects.len()) {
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
