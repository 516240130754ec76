//! Heaps that differ only in addresses become equal, and no others do.

use heapwright_heap::{Heap, Instance, Types, address};

use crate::random::Random;

/// Object 0 is a symbol. Each object holds a number, the next object, and any other object.
#[derive(Clone)]
struct Graph(Vec<(u64, usize, i64)>);

impl Graph {
    fn random(random: &mut Random) -> Graph {
        let count = 2 + random.below(6);
        let offsets = [0, 8, -16, 1, 5 << 48];
        let mut node = || (random.below(3), random.below(count) as usize, random.pick(&offsets));
        Graph((0..count).map(|_| node()).collect())
    }

    /// The graph with its objects, other than the symbol, in a random order.
    fn placed(&self, random: &mut Random) -> Instance {
        let count = self.0.len();
        let mut place: Vec<usize> = (0..count).collect();
        place[1..].sort_by_cached_key(|_| random.word());
        let mut heap = Heap::default();
        for _ in 0..count {
            heap.allocate(Types::LONG_LONG, 24);
        }
        for (node, &(number, other, offset)) in self.0.iter().enumerate() {
            let next = address::of(place[(node + 1) % count]);
            let other = address::of(place[other]).wrapping_add_signed(offset);
            let words = heap.objects[place[node]].words();
            heap.words[words].copy_from_slice(&[number, other, next]);
        }
        Instance { heap, args: vec![-1, address::of(place[1]).into()] }
    }
}

#[test]
fn placement_does_not_matter() {
    for seed in 0..500 {
        let random = &mut Random(seed);
        let graph = Graph::random(random);
        let canonical = graph.placed(random).canonical(1);
        assert_eq!(graph.placed(random).canonical(1), canonical, "seed {seed}");
        assert_eq!(canonical.canonical(1), canonical, "seed {seed}");
    }
}

#[test]
fn a_changed_number_target_or_offset_does() {
    for seed in 0..500 {
        let random = &mut Random(seed);
        let graph = Graph::random(random);
        let (mut changed, count) = (graph.clone(), graph.0.len());
        let (number, other, offset) = &mut changed.0[random.below(count as u64) as usize];
        match seed % 3 {
            0 => *number += 1,
            1 => *other = (*other + 1) % count,
            _ => *offset += 8,
        }
        let [a, b] = [graph, changed].map(|graph| graph.placed(random).canonical(1));
        assert_ne!(a, b, "seed {seed}");
    }
}

#[test]
fn what_is_never_met_comes_last() {
    let mut heap = Heap::default();
    let [_, root] = [Types::BOOL, Types::INT].map(|ty| heap.allocate(ty, 4));
    let canonical = Instance { heap, args: vec![address::of(root).into()] }.canonical(0);
    let types: Vec<_> = canonical.heap.objects.iter().map(|object| object.ty).collect();
    assert_eq!(types, [Types::INT, Types::BOOL]);
    assert_eq!(canonical.args, [address::of(0).into()]);
}
