//! A list that joins in logarithmic time and costs little more than its items: a balanced tree of
//! short vectors, changed in place where nothing else shares it. Kept ascending, it is a set.

use std::cmp::Ordering;
use std::rc::Rc;

/// The most items in a leaf.
const LEAF: usize = if cfg!(test) { 4 } else { 64 };
/// A set this many times smaller than another is merged with it an item at a time.
const LOPSIDED: usize = 16;

#[derive(Clone, Debug)]
pub struct Rope<T>(Option<Tree<T>>);

type Tree<T> = Rc<Node<T>>;

#[derive(Clone, Debug)]
enum Node<T> {
    /// Never empty.
    Leaf(Vec<T>),
    Branch {
        sides: [Tree<T>; 2],
        len: usize,
        height: u8,
        first_on_right: T,
    },
}

impl<T: Clone> Node<T> {
    fn len(&self) -> usize {
        match self {
            Node::Leaf(items) => items.len(),
            Node::Branch { len, .. } => *len,
        }
    }

    fn height(&self) -> u8 {
        if let Node::Branch { height, .. } = self { *height } else { 0 }
    }

    fn get(&self, index: usize) -> &T {
        match self {
            Node::Leaf(items) => &items[index],
            Node::Branch { sides: [left, _], .. } if index < left.len() => left.get(index),
            Node::Branch { sides: [left, right], .. } => right.get(index - left.len()),
        }
    }

    fn over(left: Tree<T>, right: Tree<T>) -> Tree<T> {
        let (len, height) = (left.len() + right.len(), left.height().max(right.height()) + 1);
        let first_on_right = right.get(0).clone();
        Rc::new(Node::Branch { sides: [left, right], len, height, first_on_right })
    }

    /// Only for what is taller than something else.
    fn sides(tree: Tree<T>) -> [Tree<T>; 2] {
        match Rc::unwrap_or_clone(tree) {
            Node::Branch { sides, .. } => sides,
            Node::Leaf(_) => unreachable!("a leaf has height zero"),
        }
    }

    /// As `over`, with a rotation if the heights differ by two.
    fn balanced(left: Tree<T>, right: Tree<T>) -> Tree<T> {
        if left.height() > right.height() + 1 {
            let [outer, inner] = Node::sides(left);
            if outer.height() >= inner.height() {
                return Node::over(outer, Node::over(inner, right));
            }
            let [a, b] = Node::sides(inner);
            Node::over(Node::over(outer, a), Node::over(b, right))
        } else if right.height() > left.height() + 1 {
            let [inner, outer] = Node::sides(right);
            if outer.height() >= inner.height() {
                return Node::over(Node::over(left, inner), outer);
            }
            let [a, b] = Node::sides(inner);
            Node::over(Node::over(left, a), Node::over(b, outer))
        } else {
            Node::over(left, right)
        }
    }

    fn join(mut left: Tree<T>, right: Tree<T>) -> Tree<T> {
        if let (0, Node::Leaf(more)) = (left.height(), &*right)
            && left.len() + more.len() <= LEAF
            && let Node::Leaf(items) = Rc::make_mut(&mut left)
        {
            items.extend_from_slice(more);
            left
        } else if left.height() > right.height() + u8::from(right.height() > 0) {
            let [outer, inner] = Node::sides(left);
            Node::balanced(outer, Node::join(inner, right))
        } else if right.height() > left.height() + u8::from(left.height() > 0) {
            let [inner, outer] = Node::sides(right);
            Node::balanced(Node::join(left, inner), outer)
        } else {
            Node::over(left, right)
        }
    }

    /// Whether the item found room in a leaf. If not, it is given back and nothing has changed.
    fn squeeze(tree: &mut Tree<T>, index: usize, item: T) -> Result<(), T> {
        match Rc::make_mut(tree) {
            Node::Leaf(items) if items.len() == LEAF => return Err(item),
            Node::Leaf(items) => items.insert(index, item),
            Node::Branch { sides: [left, right], len, .. } => {
                match index.checked_sub(left.len()) {
                    None | Some(0) => Node::squeeze(left, index, item)?,
                    Some(index) => Node::squeeze(right, index, item)?,
                }
                *len += 1;
            }
        }
        Ok(())
    }

    /// Inserts where `squeeze` could not. At either end a new leaf starts, so that leaves fill up.
    fn spill(tree: Tree<T>, index: usize, item: T) -> Tree<T> {
        let leaf = |items: Vec<T>| Rc::new(Node::Leaf(items));
        match Rc::unwrap_or_clone(tree) {
            Node::Leaf(items) if index == 0 => Node::over(leaf(vec![item]), leaf(items)),
            Node::Leaf(items) if index == LEAF => Node::over(leaf(items), leaf(vec![item])),
            Node::Leaf(mut items) => {
                let mut rest = items.split_off(LEAF / 2);
                match index.checked_sub(LEAF / 2) {
                    None => items.insert(index, item),
                    Some(index) => rest.insert(index, item),
                }
                Node::over(leaf(items), leaf(rest))
            }
            Node::Branch { sides: [left, right], .. } => match index.checked_sub(left.len()) {
                None | Some(0) => Node::balanced(Node::spill(left, index, item), right),
                Some(index) => Node::balanced(left, Node::spill(right, index, item)),
            },
        }
    }
}

impl<T> Default for Rope<T> {
    fn default() -> Self {
        Rope(None)
    }
}

impl<T: Clone> FromIterator<T> for Rope<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let (mut items, mut rope) = (items.into_iter().peekable(), Rope(None));
        while items.peek().is_some() {
            let leaf = Node::Leaf(items.by_ref().take(LEAF).collect());
            rope = rope.concat(Rope(Some(Rc::new(leaf))));
        }
        rope
    }
}

impl<T: Clone> Rope<T> {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |tree| tree.len())
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.0.as_ref().filter(|tree| index < tree.len()).map(|tree| tree.get(index))
    }

    pub fn last(&self) -> Option<&T> {
        self.get(self.len().checked_sub(1)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let mut pending: Vec<&Node<T>> = self.0.as_deref().into_iter().collect();
        let leaves = std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Node::Leaf(items) => return Some(items),
                    Node::Branch { sides: [left, right], .. } => pending.extend([&**right, left]),
                }
            }
        });
        leaves.flatten()
    }

    pub fn concat(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Some(left), Some(right)) => Rope(Some(Node::join(left, right))),
            (left, right) => Rope(left.or(right)),
        }
    }

    /// `index` is at most the length.
    pub fn insert(&mut self, index: usize, item: T) {
        let Some(tree) = &mut self.0 else {
            return self.0 = Some(Rc::new(Node::Leaf(vec![item])));
        };
        if let Err(item) = Node::squeeze(tree, index, item) {
            self.0 = self.0.take().map(|tree| Node::spill(tree, index, item));
        }
    }

    /// Items `from..to`, which must lie within it.
    pub fn slice(&self, from: usize, to: usize) -> Self {
        match self.0.as_deref() {
            _ if to - from == self.len() => self.clone(),
            Some(Node::Leaf(items)) => items[from..to].iter().cloned().collect(),
            Some(Node::Branch { sides, .. }) if from < to => {
                let ([left, right], middle) =
                    (sides.clone().map(|s| Rope(Some(s))), sides[0].len());
                let right = right.slice(from.saturating_sub(middle), to.saturating_sub(middle));
                left.slice(from.min(middle), to.min(middle)).concat(right)
            }
            _ => Rope(None),
        }
    }
}

impl<T: Clone + Ord> Rope<T> {
    pub fn compare(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Some(a), Some(b)) if Rc::ptr_eq(a, b) => Ordering::Equal,
            _ => self.iter().cmp(other.iter()),
        }
    }

    pub fn set_of(mut items: Vec<T>) -> Self {
        items.sort_unstable();
        items.dedup();
        items.into_iter().collect()
    }

    /// Where an item is in a set, or else where it would go.
    pub fn search(&self, item: &T) -> Result<usize, usize> {
        let (mut next, mut before) = (self.0.as_deref(), 0);
        loop {
            match next {
                None => return Err(0),
                Some(Node::Leaf(items)) => {
                    return items
                        .binary_search(item)
                        .map(|at| before + at)
                        .map_err(|at| before + at);
                }
                Some(Node::Branch { sides, first_on_right, .. }) => {
                    let is_right = item >= first_on_right;
                    before += if is_right { sides[0].len() } else { 0 };
                    next = Some(&sides[usize::from(is_right)]);
                }
            }
        }
    }

    pub fn add(&mut self, item: T) {
        if let Err(index) = self.search(&item) {
            self.insert(index, item);
        }
    }

    pub fn union(self, other: Self) -> Self {
        if self.last() < other.get(0) {
            return self.concat(other);
        } else if other.last() < self.get(0) {
            return other.concat(self);
        }
        let (mut large, small) =
            if self.len() < other.len() { (other, self) } else { (self, other) };
        if small.len() * LOPSIDED < large.len() {
            small.iter().for_each(|item| large.add(item.clone()));
            return large;
        }
        let (mut a, mut b) = (large.iter().peekable(), small.iter().peekable());
        let merged = std::iter::from_fn(|| match a.peek().zip(b.peek()).map(|(a, b)| a.cmp(b)) {
            Some(Ordering::Greater) => b.next(),
            Some(Ordering::Equal) => b.next().and(a.next()),
            _ => a.next().or_else(|| b.next()),
        });
        merged.cloned().collect()
    }

    pub fn without(self, other: &Self) -> Self {
        if other.len() * LOPSIDED >= self.len() {
            return self.iter().filter(|item| other.search(item).is_err()).cloned().collect();
        }
        other.iter().fold(self, |set, item| match set.search(item) {
            Ok(index) => set.slice(0, index).concat(set.slice(index + 1, set.len())),
            Err(_) => set,
        })
    }
}

#[cfg(test)]
mod tests;
