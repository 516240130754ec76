//! An immutable list that joins and slices in logarithmic time: an AVL tree in list order.
//! Kept ascending, it is also a set.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

#[derive(Clone)]
pub struct List<T>(Option<Arc<Node<T>>>);

struct Node<T> {
    left: List<T>,
    item: T,
    right: List<T>,
    len: usize,
    height: u8,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List(None)
    }
}

impl<T> List<T> {
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |node| node.len)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        let node = self.0.as_ref()?;
        match index.cmp(&node.left.len()) {
            Ordering::Less => node.left.get(index),
            Ordering::Equal => Some(&node.item),
            Ordering::Greater => node.right.get(index - node.left.len() - 1),
        }
    }

    pub fn last(&self) -> Option<&T> {
        self.get(self.len().checked_sub(1)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let (mut above, mut next) = (Vec::new(), self);
        std::iter::from_fn(move || {
            while let Some(node) = &next.0 {
                above.push(node);
                next = &node.left;
            }
            let node = above.pop()?;
            next = &node.right;
            Some(&node.item)
        })
    }

    fn height(&self) -> u8 {
        self.0.as_ref().map_or(0, |node| node.height)
    }

    /// Its root, if it is more than `by` levels taller than `other`.
    fn taller(&self, other: &Self, by: u8) -> Option<&Node<T>> {
        self.0.as_deref().filter(|node| node.height > other.height() + by)
    }
}

impl<T: Clone> List<T> {
    pub(crate) fn concat(&self, other: &Self) -> Self {
        match other.get(0) {
            Some(first) => Self::join(self, first, &other.skip(1)),
            None => self.clone(),
        }
    }

    /// The first `count` items.
    pub(crate) fn take(&self, count: usize) -> Self {
        let Some(node) = self.0.as_ref().filter(|node| count < node.len) else {
            return self.clone();
        };
        match count.checked_sub(node.left.len() + 1) {
            Some(rest) => Self::join(&node.left, &node.item, &node.right.take(rest)),
            None => node.left.take(count),
        }
    }

    /// All but the first `count` items.
    pub(crate) fn skip(&self, count: usize) -> Self {
        let Some(node) = self.0.as_ref().filter(|_| count > 0) else { return self.clone() };
        match count.checked_sub(node.left.len() + 1) {
            Some(rest) => node.right.skip(rest),
            None => Self::join(&node.left.skip(count), &node.item, &node.right),
        }
    }

    fn node(left: &Self, item: &T, right: &Self) -> Self {
        List(Some(Arc::new(Node {
            len: left.len() + 1 + right.len(),
            height: left.height().max(right.height()) + 1,
            left: left.clone(),
            item: item.clone(),
            right: right.clone(),
        })))
    }

    /// As `node`, for sides of any heights.
    fn join(left: &Self, item: &T, right: &Self) -> Self {
        if let Some(top) = left.taller(right, 1) {
            Self::rotated(&top.left, &top.item, &Self::join(&top.right, item, right))
        } else if let Some(top) = right.taller(left, 1) {
            Self::rotated(&Self::join(left, item, &top.left), &top.item, &top.right)
        } else {
            Self::node(left, item, right)
        }
    }

    /// As `node`, for sides whose heights differ by at most two.
    fn rotated(left: &Self, item: &T, right: &Self) -> Self {
        let node = Self::node;
        if let Some(top) = left.taller(right, 1) {
            match top.right.taller(&top.left, 0) {
                Some(inner) => node(
                    &node(&top.left, &top.item, &inner.left),
                    &inner.item,
                    &node(&inner.right, item, right),
                ),
                None => node(&top.left, &top.item, &node(&top.right, item, right)),
            }
        } else if let Some(top) = right.taller(left, 1) {
            match top.left.taller(&top.right, 0) {
                Some(inner) => node(
                    &node(left, item, &inner.left),
                    &inner.item,
                    &node(&inner.right, &top.item, &top.right),
                ),
                None => node(&node(left, item, &top.left), &top.item, &top.right),
            }
        } else {
            node(left, item, right)
        }
    }

    fn balanced(items: &[T]) -> Self {
        let (left, rest) = items.split_at(items.len() / 2);
        match rest.split_first() {
            Some((item, right)) => Self::node(&Self::balanced(left), item, &Self::balanced(right)),
            None => List(None),
        }
    }
}

/// These take and give ascending lists without repeats.
impl<T: Clone + Ord> List<T> {
    pub(crate) fn set_of(mut items: Vec<T>) -> Self {
        items.sort();
        items.dedup();
        Self::balanced(&items)
    }

    pub(crate) fn has(&self, item: &T) -> bool {
        self.0.as_ref().is_some_and(|node| match item.cmp(&node.item) {
            Ordering::Less => node.left.has(item),
            Ordering::Equal => true,
            Ordering::Greater => node.right.has(item),
        })
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        let (large, small) = if self.len() < other.len() { (other, self) } else { (self, other) };
        let Some(node) = &small.0 else { return large.clone() };
        let (below, above) = large.around(&node.item);
        Self::join(&below.union(&node.left), &node.item, &above.union(&node.right))
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        let Some(node) = other.0.as_ref().filter(|_| !self.is_empty()) else { return self.clone() };
        let (below, above) = self.around(&node.item);
        below.without(&node.left).concat(&above.without(&node.right))
    }

    /// The items below `item`, and those above it.
    fn around(&self, item: &T) -> (Self, Self) {
        let rank = self.rank(item);
        (self.take(rank), self.skip(rank + usize::from(self.get(rank) == Some(item))))
    }

    /// How many items are below `item`.
    fn rank(&self, item: &T) -> usize {
        match &self.0 {
            Some(node) if node.item < *item => node.left.len() + 1 + node.right.rank(item),
            Some(node) => node.left.rank(item),
            None => 0,
        }
    }
}

impl<T: Clone> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::balanced(&Vec::from_iter(items))
    }
}

/// Dictionary order.
impl<T: Ord> Ord for List<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Some(a), Some(b)) if Arc::ptr_eq(a, b) => Ordering::Equal,
            _ => self.iter().cmp(other.iter()),
        }
    }
}

impl<T: Ord> PartialOrd for List<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Ord> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T: Ord> Eq for List<T> {}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::List;

    fn items(list: &List<u32>) -> Vec<u32> {
        if let Some(node) = &list.0 {
            assert!(node.left.height().abs_diff(node.right.height()) <= 1);
            assert_eq!(node.len, items(&node.left).len() + 1 + items(&node.right).len());
        }
        list.iter().copied().collect()
    }

    #[test]
    fn joins_and_slices_match_vectors_and_stay_balanced() {
        let (mut list, mut model) = (List::default(), Vec::new());
        for step in 0..400 {
            let piece: Vec<u32> = (step..step + step * 7 % 23).collect();
            let other = List::from_iter(piece.clone());
            (list, model) = match step % 3 {
                0 => (list.concat(&other), [model, piece].concat()),
                _ => (other.concat(&list), [piece, model].concat()),
            };
            let (from, to) = (step as usize % 5, model.len().saturating_sub(step as usize % 17));
            list = list.take(to).skip(from);
            model = model.into_iter().take(to).skip(from).collect();
            assert_eq!(items(&list), model);
            assert_eq!(list.get(from), model.get(from));
            assert_eq!(list.last(), model.last());
        }
    }

    #[test]
    fn sets_match_the_standard_ones() {
        let sets: Vec<Vec<u32>> =
            (0..30).map(|n| (0..n * 2).map(|i| (i * i * 7 + n * i) % 61).collect()).collect();
        for (a, b) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
            let (x, y) = (List::set_of(a.clone()), List::set_of(b.clone()));
            let (a, b) = (BTreeSet::from_iter(a.clone()), BTreeSet::from_iter(b.clone()));
            assert_eq!(items(&x.union(&y)), Vec::from_iter(&a | &b));
            assert_eq!(items(&x.without(&y)), Vec::from_iter(&a - &b));
            assert_eq!(x.cmp(&y), a.cmp(&b));
            assert!((0..61).all(|item| x.has(&item) == a.contains(&item)));
        }
    }
}
