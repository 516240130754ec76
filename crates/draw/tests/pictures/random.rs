//! Seeded heaps of no particular shape, which must still give sound pictures.

use heapwright_draw::graph::Graph;
use heapwright_draw::layout::lay_out;
use heapwright_draw::{Culprit, dot, finding, infer_types};
use heapwright_heap::JUNK;

use crate::samples;
use crate::sketch::{Sketch, assert_boxes_apart, at, named, wires_through_boxes};

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn word(&mut self, objects: usize) -> u64 {
        let target = at(self.below(objects + 1));
        match self.below(12) {
            0..4 => 0,
            4..8 => target,
            8 => target + 8 * self.below(4) as u64,
            9 => target + self.below(80) as u64 - 20,
            10 => JUNK,
            _ => self.0,
        }
    }
}

fn heap(dice: &mut Dice, objects: usize) -> Sketch {
    let mut s = Sketch::default();
    s.record("link", "next:*link prev:*link").record("item", "id:int link:link name:char[5]");
    s.record("node", "key:word left:*node right:*node data:*item").record("cell", "next:*cell");
    s.record("tower", "key:double next:*tower[]").record("row", "pairs:link[2] n:int[3]");
    let kinds = ["link", "item", "node", "node", "cell", "tower", "row", "*node", "char", "void"];
    s.global("g", kinds[dice.below(kinds.len())]);
    while s.heap.objects.len() < objects {
        let kind = kinds[dice.below(kinds.len())];
        let object = if dice.below(4) == 0 {
            s.sized(kind, dice.below(200) as u32)
        } else {
            s.add(kind, &[])
        };
        s.heap.objects[object].freed = dice.below(12) == 0;
    }
    s.heap.words.iter_mut().for_each(|word| *word = dice.word(objects));
    for name in &["a", "a_long_name", "c", "d"][..dice.below(5)] {
        s.root(name, ["*node", "*link", "word"][dice.below(3)], dice.word(objects));
    }
    s
}

#[test]
fn any_heap_gives_the_same_well_formed_picture_with_its_boxes_apart() {
    let (mut wires, mut through) = (0, 0);
    for seed in 0..30 {
        let mut dice = Dice(seed);
        let objects = 1 + dice.below(16);
        let before = heap(&mut dice, objects);
        let mut after = before.clone();
        after.sized("void", 32);
        for _ in 0..4 {
            let word = dice.below(after.heap.words.len());
            after.heap.words[word] = dice.word(objects + 1);
        }
        infer_types(&after.schema, &mut after.heap, &after.roots, &after.args);
        let fields = vec![(dice.below(objects + 3), dice.below(300) as u64)];
        let culprit = Culprit { object: Some(dice.below(objects + 3)), fields, label: "x".into() };

        let draw = || finding("t", "s", &before.scene(), Some(&after.scene()), &culprit);
        let svg = draw();
        assert!(svg == draw(), "seed {seed}");
        let graph = Graph::read(&after.scene(), Some(&before.scene()), &culprit);
        assert_eq!(named(&svg, "object").len(), graph.nodes.len());
        assert_eq!(dot(&before.scene(), "t").matches("<table").count(), before.graph().nodes.len());
        let layout = lay_out(&[&graph]).remove(0);
        assert_boxes_apart(&layout, &format!("seed {seed}"));
        wires += layout.wires.len();
        through += wires_through_boxes(&layout);
    }
    assert!(through * 200 < wires, "{through} of {wires} wires pass through a box");
}

#[test]
fn random_search_trees_keep_their_sides_and_their_wires_clear() {
    for seed in 0..20 {
        let mut dice = Dice(seed);
        let keys: Vec<u64> = (0..30).map(|index| dice.below(1000) as u64 * 30 + index).collect();
        let tree = samples::tree(&keys);
        let (graph, layout) = (tree.graph(), tree.layout());
        assert_boxes_apart(&layout, &format!("seed {seed}"));
        assert_eq!(wires_through_boxes(&layout), 0, "seed {seed}");
        for (from, cell, link) in graph.links() {
            let lean = layout.faces[link.to].rect.centre().x - layout.faces[from].rect.centre().x;
            match graph.nodes[from].cells[cell].name.as_str() {
                "left" => assert!(lean < 0, "seed {seed}"),
                "right" => assert!(lean > 0, "seed {seed}"),
                _ => {}
            }
        }
    }
}

#[test]
fn two_thousand_tangled_objects_are_cut_to_size() {
    let tangle = heap(&mut Dice(7), 2000);
    let svg = heapwright_draw::svg(&tangle.scene(), "tangle");
    assert_eq!(named(&svg, "object").len(), 500);
}

#[test]
fn a_very_deep_chain_can_be_laid_out_whole() {
    let boxes = samples::list(20_000).boxes();
    assert!(boxes.len() == 20_000 && boxes.is_sorted_by_key(|rect| rect.x));
}
