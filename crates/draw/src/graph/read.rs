//! Builds the graph of a scene: which objects appear, what they are called, and how they are marked.

use std::collections::HashSet;

use heapwright_heap::{Kind, Object, Types};

use super::cells::{self, Leaves, readable};
use super::{Cell, Graph, Node, Pin, Value};
use crate::{Culprit, Scene};

impl Graph {
    /// The graph of `scene`, with the culprit and whatever differs from `before` marked.
    pub fn read(scene: &Scene, before: Option<&Scene>, culprit: &Culprit) -> Graph {
        let mut graph = Graph { blame: culprit.label.clone(), ..Graph::default() };
        let mut leaves = Leaves::default();
        for object in 0..scene.heap.objects.len() {
            let mut node = Node::read(scene, object, &mut leaves);
            if let Some(before) = before {
                mark_changes(&mut node, before, scene);
            }
            graph.nodes.push(node);
        }
        graph.read_roots(scene);
        graph.mark_culprit(culprit);
        // A heap that is shown without roots makes no claim about what is reachable. Java has no leaks.
        if (before.is_some() || !scene.roots.is_empty()) && !scene.schema.types.is_java() {
            graph.mark_leaks();
        }

        let shown = graph.worth_showing(scene, before);
        let was_live = |node: &&Node| before.is_some_and(|old| readable(old.heap, node.object));
        let hidden = graph.nodes.iter().filter(|node| node.freed && !shown[node.object]);
        graph.released = hidden.filter(was_live).map(|node| node.title.clone()).collect();
        graph.keep(&shown)
    }

    fn read_roots(&mut self, scene: &Scene) {
        for (root, &arg) in scene.roots.iter().zip(scene.args) {
            let value = match scene.schema.types.scalar(root.ty, 0, None) {
                Some(scalar) => cells::value(scene, &scalar, scalar.encode(arg)),
                None => Value::Text(arg.to_string()),
            };
            match value {
                Value::Link(link) => self.pins.push(Pin { name: root.name.clone(), link }),
                // An argument is never uninitialised, whatever its bits.
                Value::Junk if scene.schema.types.pointee(root.ty).is_none() => {
                    self.values.push(format!("{} = {arg}", root.name));
                }
                value => self.values.push(format!("{} = {}", root.name, value.text())),
            }
        }
    }

    fn mark_culprit(&mut self, culprit: &Culprit) {
        if let Some(node) = culprit.object.and_then(|object| self.nodes.get_mut(object)) {
            node.culprit = true;
        }
        for &(object, bit) in &culprit.fields {
            let Some(node) = self.nodes.get_mut(object) else { continue };
            // A freed object has no cell to take the blame.
            node.culprit |= node.freed;
            for cell in node.cells.iter_mut().filter(|cell| cell.bits.contains(&bit)) {
                cell.culprit = true;
            }
        }
    }

    fn mark_leaks(&mut self) {
        let globals = self.nodes.iter().filter(|node| node.global).map(|node| node.object);
        let mut stack: Vec<usize> =
            self.pins.iter().map(|pin| pin.link.to).chain(globals).collect();
        let mut reached = vec![false; self.nodes.len()];
        while let Some(at) = stack.pop() {
            if !std::mem::replace(&mut reached[at], true) {
                stack.extend(self.nodes[at].links().map(|(_, link)| link.to));
            }
        }
        for node in &mut self.nodes {
            node.leaked = !reached[node.object] && !node.freed;
        }
    }

    /// Live allocated objects always appear. Globals and freed objects need a reason.
    fn worth_showing(&self, scene: &Scene, before: Option<&Scene>) -> Vec<bool> {
        let patches = before.into_iter().chain([scene]).flat_map(|scene| &scene.heap.patches);
        let patched: HashSet<usize> = patches.map(|patch| patch.object as usize).collect();
        let wanted = |node: &&Node| {
            let function = matches!(scene.schema.types[node.ty].kind, Kind::Function(_));
            let blamed = node.culprit || node.cells.iter().any(|cell| cell.culprit);
            let owns = node.links().any(|(_, link)| !self.nodes[link.to].global);
            let set = patched.contains(&node.object) && !node.cells.is_empty();
            if node.global { !function && (blamed || owns || set) } else { blamed || !node.freed }
        };
        let mut stack: Vec<usize> = self.nodes.iter().filter(wanted).map(|n| n.object).collect();
        stack.extend(self.pins.iter().map(|pin| pin.link.to));
        let mut shown = vec![false; self.nodes.len()];
        while let Some(at) = stack.pop() {
            if !std::mem::replace(&mut shown[at], true) {
                stack.extend(self.nodes[at].links().map(|(_, link)| link.to));
            }
        }
        shown
    }
}

impl Node {
    /// One object alone and unmarked. Its links hold object numbers.
    pub fn read(scene: &Scene, object: usize, leaves: &mut Leaves) -> Node {
        let (types, symbols) = (&scene.schema.types, &scene.schema.symbols);
        let Object { ty, size, freed, .. } = scene.heap.objects[object];
        let (title, short) = match symbols.get(object) {
            Some(symbol) => (symbol.title(types).into(), symbol.title(types).into()),
            None => {
                let short = format!("#{}", object - symbols.len() + 1);
                (format!("{}{short}", types[ty].noun()), short)
            }
        };
        let mut cells = cells::read(scene, object, &leaves.of(types, scene.heap, object));
        if ty == Types::VOID || size == 0 {
            // Two objects of unknown type need not be of one kind.
            cells.iter_mut().for_each(|cell| cell.recursive = false);
        }
        let global = object < symbols.len();
        Node {
            object,
            ty,
            title,
            short,
            cells,
            global,
            freed,
            leaked: false,
            new: false,
            culprit: false,
            folded: false,
        }
    }
}

fn mark_changes(node: &mut Node, before: &Scene, after: &Scene) {
    let object = node.object;
    node.new = object >= before.heap.objects.len();
    if !readable(before.heap, object) {
        return;
    }
    let known = u64::from(before.heap.objects[object].size) * 8;
    let differs = |cell: &Cell| {
        cell.bits.clone().step_by(64).any(|bit| {
            let width = (cell.bits.end - bit).min(64) as u32;
            before.heap.bits(object, bit, width) != after.heap.bits(object, bit, width)
        })
    };
    for cell in &mut node.cells {
        cell.changed = cell.bits.end <= known && differs(cell);
    }
}
