//! A folding, opened to some depth, as a graph for `draw` to lay out.

use heapwright_draw::MAX_OBJECTS;
use heapwright_draw::graph::{Cell, Graph, Hint, Link, Node, Pin, Value};
use heapwright_recognise::{LinkId, Role};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::boxes::Boxes;
use crate::folding::Folding;
use crate::{NONE, some};

/// How many stray links a group shows, and how many roots a box.
const STRAYS: usize = 4;
const NAMES: usize = 2;

/// Groups are opened `depth` levels deep, level by level, while the picture has room.
/// Also gives the number of groups that had to stay shut.
pub fn picture(folding: &Folding, depth: usize) -> (Graph, usize) {
    let (is_open, shut) = open_groups(folding, depth);
    let mut painter = Painter {
        folding,
        boxes: Boxes::new(folding.survey),
        box_of: vec![NONE; folding.group_of.len()],
        faults: folding.faults.iter().filter_map(|f| Some((f.object, f.bit?))).collect(),
        graph: Graph::default(),
    };
    painter.add_boxes(&is_open);
    painter.add_links();
    painter.add_pins();
    let mut graph = painter.graph;
    if let Some(first) =
        folding.faults.first().filter(|first| folding.faults.iter().all(|f| f.kind == first.kind))
    {
        graph.blame = first.kind.clone();
    }
    (graph, shut)
}

fn open_groups(folding: &Folding, depth: usize) -> (Vec<bool>, usize) {
    let groups = &folding.groups;
    let mut contents = vec![0; groups.len()];
    let holders = groups.iter().map(|group| group.parent).chain(folding.group_of.iter().copied());
    holders.filter_map(some).for_each(|group| contents[group as usize] += 1);
    let (mut is_open, mut levels) = (vec![false; groups.len()], vec![0; groups.len()]);
    let (mut boxes, mut shut) = (contents[0], 0);
    is_open[0] = true;
    for (index, group) in groups.iter().enumerate().skip(1) {
        levels[index] = levels[group.parent as usize] + 1;
        if is_open[group.parent as usize] && levels[index] <= depth {
            is_open[index] = boxes + contents[index] - 1 <= MAX_OBJECTS;
            boxes += if is_open[index] { contents[index] - 1 } else { 0 };
            shut += usize::from(!is_open[index]);
        }
    }
    (is_open, shut)
}

struct Painter<'a> {
    folding: &'a Folding<'a>,
    boxes: Boxes<'a>,
    /// The node that shows or holds each object.
    box_of: Vec<u32>,
    faults: FxHashSet<(u32, u32)>,
    graph: Graph,
}

impl Painter<'_> {
    fn add_boxes(&mut self, is_open: &[bool]) {
        let (Folding { survey, groups, group_of, faults, .. }, nodes) =
            (self.folding, &mut self.graph.nodes);
        // The outermost shut group around each group.
        let mut cover = vec![NONE; groups.len()];
        for (index, group) in groups.iter().enumerate().filter(|&(index, _)| !is_open[index]) {
            cover[index] = some(cover[group.parent as usize]).unwrap_or(index as u32);
        }
        let mut folded = FxHashMap::default();
        for &object in &survey.forest.order {
            let next = nodes.len() as u32;
            let group = some(cover[group_of[object as usize] as usize]);
            self.box_of[object as usize] = group.map_or(next, |g| *folded.entry(g).or_insert(next));
            if self.box_of[object as usize] != next {
                continue;
            }
            let head = group.map_or(object, |group| groups[group as usize].head);
            let mut node = self.boxes.read(head);
            (node.title, node.short) = (survey.title(head), survey.short(head));
            if let Some(group) = group {
                let caption = self.folding.caption(&groups[group as usize]);
                let row = |(label, value): (String, String)| Cell {
                    changed: label == "changed",
                    culprit: label == "faults",
                    ..Cell::row(label, Value::Text(value))
                };
                let cells = caption.rows.into_iter().map(row).collect();
                node = Node {
                    title: caption.title,
                    cells,
                    folded: true,
                    new: false,
                    freed: false,
                    ..node
                };
            }
            for fault in faults.iter().filter(|fault| fault.object == object && group.is_none()) {
                let is_blamed = |cell: &&mut Cell| {
                    fault.bit.is_some_and(|bit| cell.bits.start / 8 == u64::from(bit) / 8)
                };
                let blamed =
                    node.cells.iter_mut().filter(is_blamed).map(|cell| cell.culprit = true).count();
                node.culprit |= blamed == 0;
            }
            nodes.push(node);
        }
    }

    fn add_links(&mut self) {
        let links = self.folding.survey.links();
        let mut leaving = vec![Vec::new(); self.graph.nodes.len()];
        for (id, link) in (0..).zip(&links.all) {
            let (from, to) = (self.box_of[link.from as usize], self.box_of[link.to as usize]);
            if from != to && from != NONE {
                leaving[from as usize].push(id);
            }
        }
        for (node, leaving) in leaving.into_iter().enumerate() {
            match self.graph.nodes[node].folded {
                true => self.link_group(node, leaving),
                false => self.link_object(node),
            }
        }
    }

    /// The box that a link leads to, and how it is drawn.
    fn aim(&self, id: LinkId) -> (usize, Hint) {
        let target = self.folding.survey.links()[id].to as usize;
        let (to, hint) = (self.box_of[target] as usize, self.boxes.hint(id));
        (to, Hint { carries: hint.carries && self.graph.nodes[to].object == target, ..hint })
    }

    fn link_object(&mut self, node: usize) {
        let (survey, object) = (self.folding.survey, self.graph.nodes[node].object as u32);
        let mut cells = std::mem::take(&mut self.graph.nodes[node].cells);
        let mut reached = FxHashSet::default();
        for cell in &mut cells {
            let id = survey.links().at(object, cell.bits.start as u32);
            let (Some(id), Value::Link(link)) = (id, &mut cell.value) else { continue };
            let (to, hint) = self.aim(id);
            let is_folded = self.graph.nodes[to].folded;
            // One wire to a group is enough, and none to a sentinel.
            let is_held = survey.forest.carries(survey.links(), id);
            let is_bundled = !hint.carries && (is_held || (is_folded && !reached.insert(to)));
            let is_sentinel = survey.found.roles[id as usize] == Role::Sentinel && !hint.carries;
            if (is_bundled || is_sentinel) && !cell.culprit {
                cell.value = Value::Omitted(survey.short(link.to as u32));
                cell.hint = cell.hint.filter(|_| is_sentinel);
            } else {
                (link.to, link.part) = (to, link.part.take().filter(|_| !is_folded));
                cell.hint = Some(hint);
            }
        }
        self.graph.nodes[node].cells = cells;
    }

    /// One wire to each other box, but none back to the holder.
    fn link_group(&mut self, node: usize, mut leaving: Vec<LinkId>) {
        let (survey, links) = (self.folding.survey, self.folding.survey.links());
        let holder = survey.forest.holder(links, self.graph.nodes[node].object as u32);
        let is_fault = |id: LinkId| self.faults.contains(&(links[id].from, links[id].bit));
        leaving.sort_by_key(|&id| (!self.aim(id).1.carries, !is_fault(id)));
        let mut reached = FxHashSet::from_iter(holder.map(|o| self.box_of[o as usize] as usize));
        let (mut rows, mut strays) = (Vec::new(), 0);
        for id in leaving.into_iter().filter(|&id| {
            survey.found.roles[id as usize] != Role::Sentinel || self.aim(id).1.carries
        }) {
            let (to, hint) = self.aim(id);
            if !reached.insert(to) && !is_fault(id) {
                continue;
            }
            strays += usize::from(!hint.carries);
            if hint.carries || strays <= STRAYS {
                let member = survey.member(links[id].from, links[id].bit);
                let name = member.rsplit('.').next().unwrap_or_default();
                let name = name
                    .split('[')
                    .find(|word| !word.is_empty() && !word.ends_with(']'))
                    .unwrap_or(name)
                    .into();
                let row =
                    Cell::row(name, Value::Link(Link { to, part: None, note: String::new() }));
                rows.push(Cell { hint: Some(hint), culprit: is_fault(id), ..row });
            }
        }
        if strays > STRAYS {
            rows.push(Cell::row("more links".into(), Value::Text((strays - STRAYS).to_string())));
        }
        self.graph.nodes[node].cells.extend(rows);
    }

    fn add_pins(&mut self) {
        let mut names = vec![Vec::new(); self.graph.nodes.len()];
        for (name, object) in self.folding.survey.pins() {
            let node = self.box_of[object as usize] as usize;
            let is_title = self.graph.nodes[node].title == name.trim_start_matches('&');
            names[node].extend((!is_title).then_some(name));
        }
        for (to, names) in names.iter().enumerate().filter(|(_, names)| !names.is_empty()) {
            let mut name = names[..names.len().min(NAMES)].join(", ");
            if names.len() > NAMES {
                name += &format!(" +{}", names.len() - NAMES);
            }
            self.graph.pins.push(Pin { name, link: Link { to, part: None, note: String::new() } });
        }
    }
}
