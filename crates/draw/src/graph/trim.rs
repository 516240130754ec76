//! Cuts a big graph down to the objects nearest the culprit, the changes and the roots.

use std::collections::VecDeque;

use super::{Graph, Node, Value};

impl Graph {
    /// The numbers of the objects that are blamed, then of those that are new or changed.
    pub fn marked_objects(&self) -> Vec<usize> {
        let blamed = |node: &&Node| node.culprit || node.cells.iter().any(|cell| cell.culprit);
        let changed = |node: &&Node| node.new || node.cells.iter().any(|cell| cell.changed);
        let marked = self.nodes.iter().filter(blamed).chain(self.nodes.iter().filter(changed));
        marked.map(|node| node.object).collect()
    }

    /// At most `limit` nodes, those nearest its own marks and its roots.
    pub fn nearest(self, limit: usize) -> Graph {
        let focus = self.marked_objects();
        self.around(&focus, limit)
    }

    /// At most `limit` nodes: those fewest links away, in either direction, from the roots and
    /// the objects in `focus`, of which the first matter most.
    pub fn around(mut self, focus: &[usize], limit: usize) -> Graph {
        let count = self.nodes.len();
        if count <= limit {
            return self;
        }
        let (mut targets, mut sources) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (from, _, link) in self.links() {
            targets[from].push(link.to);
            sources[link.to].push(from);
        }
        // A sentinel is next to everything, which says nothing about what is near.
        sources.iter_mut().filter(|sources| sources.len() > 16).for_each(Vec::clear);

        let index = |object: &usize| self.nodes.binary_search_by_key(object, |n| n.object).ok();
        let mut focus = focus.iter().filter_map(index);
        let mut queue: VecDeque<usize> = focus.by_ref().take(limit / 2).collect();
        queue.extend(self.pins.iter().map(|pin| pin.link.to));
        queue.extend((0..count).filter(|&node| self.nodes[node].global));
        queue.extend(focus);
        let (mut kept, mut room, mut rest) = (vec![false; count], limit, 0..count);
        while room > 0
            && let Some(at) = queue.pop_front().or_else(|| rest.next())
        {
            if !std::mem::replace(&mut kept[at], true) {
                room -= 1;
                queue.extend(targets[at].iter().chain(&sources[at]));
            }
        }
        self.omitted += count - limit;
        self.keep(&kept)
    }

    /// Drops the other nodes. Links to them become names.
    pub(super) fn keep(mut self, kept: &[bool]) -> Graph {
        let mut next = 0..;
        let fate = |(node, &kept): (&Node, &bool)| {
            kept.then(|| next.next()).flatten().ok_or_else(|| node.short.clone())
        };
        let fates: Vec<Result<usize, String>> = self.nodes.iter().zip(kept).map(fate).collect();
        let mut kept = kept.iter();
        self.nodes.retain(|_| kept.next() == Some(&true));
        for cell in self.nodes.iter_mut().flat_map(|node| &mut node.cells) {
            let Value::Link(link) = &mut cell.value else { continue };
            match &fates[link.to] {
                Ok(index) => link.to = *index,
                Err(name) => cell.value = Value::Omitted(name.clone()),
            }
        }
        for mut pin in std::mem::take(&mut self.pins) {
            match &fates[pin.link.to] {
                Ok(index) => {
                    pin.link.to = *index;
                    self.pins.push(pin);
                }
                Err(name) => self.values.push(format!("{} = {name}", pin.name)),
            }
        }
        self
    }
}
