//! Random structures, whose links are known by construction, with and without one wrong link.

use heapwright_heap::{Field, Heap, Kind, Schema, Type, address};
use heapwright_recognise::{FlawKind, Form, Recognition, recognise};

const LEFT: usize = 0;
const RIGHT: usize = 1;
const UP: usize = 2;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Nodes of three pointers, whose names give nothing away.
#[derive(Clone)]
struct Nodes(Vec<[Option<usize>; 3]>);

impl Nodes {
    /// Node 0 is the root, and each node's parent comes before it.
    fn tree(random: &mut Random, size: usize) -> Nodes {
        let mut nodes = vec![[None; 3]; size];
        let mut free = vec![(0, LEFT), (0, RIGHT)];
        for node in 1..size {
            let (parent, side) = free.swap_remove(random.below(free.len()));
            (nodes[parent][side], nodes[node][UP]) = (Some(node), Some(parent));
            free.extend([(node, LEFT), (node, RIGHT)]);
        }
        Nodes(nodes)
    }

    fn list(size: usize) -> Nodes {
        Nodes(
            (0..size)
                .map(|at| [Some(at + 1).filter(|&n| n < size), None, at.checked_sub(1)])
                .collect(),
        )
    }

    fn is_under(&self, node: usize, ancestor: usize) -> bool {
        std::iter::successors(Some(node), |&at| self.0[at][UP]).any(|at| at == ancestor)
    }

    fn without_parents(mut self) -> Nodes {
        self.0.iter_mut().for_each(|node| node[UP] = None);
        self
    }

    fn recognise(&self) -> Recognition {
        let (mut schema, mut heap) = (Schema::default(), Heap::default());
        let (name, spelling) = ("node".into(), "struct node".into());
        let ty = schema.types.add(Type { name, spelling, size: 24, align: 8, kind: Kind::Opaque });
        let pointer = schema.types.pointer_to(ty);
        let field =
            |at: u64| Field { name: format!("f{at}"), ty: pointer, bit: at * 64, width: None };
        let fields = (0..3).map(field).collect();
        schema.types.get_mut(ty).kind = Kind::Record { union: false, fields, views: Vec::new() };
        for node in &self.0 {
            let object = heap.allocate(ty, 24);
            for (at, target) in (0..).zip(node) {
                heap.set_bits(object, at * 64, 64, target.map_or(0, address::of));
            }
        }
        recognise(&schema, &heap)
    }
}

/// The node and the field of each break.
fn blamed(found: &Recognition) -> Vec<(usize, usize)> {
    found.breaks(None).map(|flaw| (flaw.object as usize, flaw.bit as usize / 64)).collect()
}

#[test]
fn a_sound_tree_is_one_structure() {
    let mut random = Random(1);
    for size in 20..200 {
        let tree = Nodes::tree(&mut random, size);
        for (nodes, back) in [(tree.clone(), 1), (tree.without_parents(), 0)] {
            let found = nodes.recognise();
            let ([family], [structure]) = (&found.families[..], &found.structures[..]) else {
                panic!("{size} nodes make {:?}", found.families);
            };
            assert_eq!(
                (family.form, family.forward.len(), family.back.len()),
                (Form::Tree, 2, back)
            );
            assert_eq!((structure.members.len(), structure.members[0].object), (size, 0));
            assert_eq!(blamed(&found), []);
        }
    }
}

#[test]
fn an_extra_link_in_a_tree_is_the_one_blamed() {
    let mut random = Random(2);
    for size in 20..400 {
        let sound = Nodes::tree(&mut random, size);
        let leaves: Vec<usize> = (0..size).filter(|&n| sound.0[n][..UP] == [None; 2]).collect();
        let (from, side, to) =
            (leaves[random.below(leaves.len())], random.below(2), random.below(size));
        let mut broken = sound.clone();
        broken.0[from][side] = Some(to);
        assert_eq!(blamed(&broken.recognise()), [(from, side)], "{size} nodes");

        // Without parent links, either of two links to one node may be the wrong one.
        let found = broken.without_parents().recognise();
        let [flaw] = found.breaks(None).collect::<Vec<_>>()[..] else { panic!("{size} nodes") };
        assert_eq!(flaw.target, Some(to as u32));
        assert_eq!(flaw.kind == FlawKind::Cycle, sound.is_under(from, to));
        assert_eq!(found.breaks(Some(Form::Dag)).count(), usize::from(sound.is_under(from, to)));
    }
}

#[test]
fn a_wrong_back_link_in_a_list_is_the_one_blamed() {
    let mut random = Random(3);
    for size in 10..200 {
        let (mut list, at) = (Nodes::list(size), 3 + random.below(size - 3));
        list.0[at][UP] = Some(random.below(at - 1));
        let found = list.recognise();
        assert_eq!((found.families[0].form, blamed(&found)), (Form::List, vec![(at, UP)]));
    }
}

#[test]
fn a_ring_is_sound_and_a_lasso_is_not() {
    let mut list = Nodes::list(50).without_parents();
    list.0[49][LEFT] = Some(0);
    assert!(list.recognise().structures[0].circular && blamed(&list.recognise()).is_empty());
    list.0[49][LEFT] = Some(20);
    assert_eq!(blamed(&list.recognise()), [(49, LEFT)]);
}

#[test]
fn in_any_graph_each_member_hangs_from_an_earlier_one() {
    let mut random = Random(4);
    for size in (1..40).cycle().take(1000) {
        let mut pointer = || Some(random.below(2 * size)).filter(|&to| to < size);
        let found =
            Nodes((0..size).map(|_| [pointer(), pointer(), pointer()]).collect()).recognise();
        for members in found.structures.iter().map(|structure| &structure.members) {
            for (at, member) in members.iter().enumerate().skip(1) {
                let link = found.links[member.link.unwrap()];
                assert_eq!(link.to, member.object);
                assert!(members[..at].iter().any(|earlier| earlier.object == link.from));
                assert!(members[..at].iter().all(|earlier| earlier.object != link.to));
            }
        }
    }
}
