//! Ropes against vectors and `BTreeSet`s, with copies kept to show that sharing is safe.

use std::collections::BTreeSet;

use super::{Node, Rope};

fn random(seed: &mut u64, below: usize) -> usize {
    *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    (*seed >> 33) as usize % below
}

fn assert_balanced(node: &Node<usize>) {
    if let Node::Branch { sides: [left, right], .. } = node {
        assert!(left.height().abs_diff(right.height()) <= 1);
        [left, right].into_iter().for_each(|side| assert_balanced(side));
    }
}

#[test]
fn sequences_agree_with_vectors() {
    let (seed, mut all) = (&mut 1, vec![(Rope::default(), Vec::new())]);
    for round in 0..3000 {
        let (mut rope, mut model) = all[all.len() - 1 - random(seed, all.len().min(8))].clone();
        let (other, at) = (all[random(seed, all.len())].clone(), random(seed, model.len() + 1));
        match random(seed, 4) {
            _ if model.len() > 400 => {
                (rope, model) = (rope.slice(at / 2, at), model[at / 2..at].into())
            }
            0 => (rope, model) = (rope.concat(other.0), [model, other.1].concat()),
            way => {
                let at = [0, at, model.len()][way - 1];
                rope.insert(at, round);
                model.insert(at, round);
            }
        }
        assert!(
            rope.iter().eq(&model) && rope.len() == model.len() && rope.get(at) == model.get(at)
        );
        rope.0.iter().for_each(|tree| assert_balanced(tree));
        all.push((rope, model));
    }
}

#[test]
fn sets_agree_with_btree_sets() {
    let (seed, mut all) = (&mut 2, vec![(Rope::default(), BTreeSet::new())]);
    for _ in 0..3000 {
        let (mut rope, mut model) = all[random(seed, all.len())].clone();
        let (base, count) = (random(seed, 500), 1 << random(seed, 8));
        let items: Vec<usize> = (0..count).map(|_| base + random(seed, 4 * count)).collect();
        let other = BTreeSet::from_iter(items.clone());
        (rope, model) = match random(seed, 3) {
            0 => (rope.without(&Rope::set_of(items)), &model - &other),
            _ => (rope.union(Rope::set_of(items)), &model | &other),
        };
        assert!(rope.iter().eq(&model));
        assert_eq!(rope.search(&base).is_ok(), model.contains(&base));
        all.push((rope, model));
    }
}
