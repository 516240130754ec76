//! How objects are reached from the roots of the garbage collector.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::store::{Cell, Form, MISSING, Store};
use super::{Basic, Holder, Static};

/// So many equal steps in a row are written as one, with their number.
const LONG_RUN: usize = 4;
/// Of a longer route, this many steps are kept at each end.
const KEPT_STEPS: usize = 12;

/// A shortest way to an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// A root expression: `demo.Main.maps[2]`, `Server@0x7ff01238.cache`.
    pub expression: String,
    /// What keeps its start alive, as a noun phrase.
    pub holder: String,
    /// It starts in the program's own classes, and not in the JDK.
    pub is_own: bool,
}

impl Store {
    /// `demo.Main.cache`.
    pub fn static_name(&self, field: &Static) -> String {
        format!("{}.{}", self.classes[field.class].name.replace('/', "."), field.name)
    }

    /// Whether a program can name it. The JVM adds others, such as `<resolved_references>`.
    pub fn is_declared(field: &Static) -> bool {
        !field.name.starts_with('<')
    }

    /// None for an object that nothing keeps alive. `title` names an object.
    pub fn routes(&self, targets: &[Cell], title: &dyn Fn(Cell) -> String) -> Vec<Option<Route>> {
        let mut statics = Vec::from_iter(&self.statics);
        statics.sort_by_key(|field| !self.classes[field.class].is_own);
        let (named, hidden): (Vec<_>, Vec<_>) =
            statics.into_iter().partition(|field| Store::is_declared(field));
        let mut roots = Vec::from_iter(self.roots.iter().filter(|root| root.cell > MISSING));
        roots.sort_by_key(|root| !self.is_own(&root.holder));
        let mut search = Search {
            store: self,
            parents: vec![0; self.starts.count],
            wanted: targets.iter().copied().collect(),
            queue: VecDeque::new(),
            weak: Vec::new(),
        };
        // A route from a static field can be given to --root, and is the same in the next dump.
        search.spread(named.iter().map(|field| (field.cell, field.cell)));
        search.spread(roots.iter().map(|root| (root.cell, root.cell)));
        search.spread(hidden.iter().map(|field| (field.cell, field.cell)));
        while !search.weak.is_empty() {
            let weak = std::mem::take(&mut search.weak);
            search.spread(weak.into_iter());
        }
        let holders =
            FxHashMap::from_iter(roots.iter().rev().map(|root| (root.cell, &root.holder)));
        let mut steps = FxHashMap::default();
        let route = |&target: &Cell| {
            let way = search.way_to(target)?;
            let (start, holder, is_own, way) = match self.as_static(way[0]) {
                Some(field) if Store::is_declared(field) => {
                    let is_own = self.classes[field.class].is_own;
                    (self.static_name(field), "a static field".into(), is_own, way.get(1..)?)
                }
                Some(_) => (title(*way.get(1)?), "a loaded class".into(), false, &way[1..]),
                None => {
                    let holder = holders.get(&way[0])?;
                    (title(way[0]), self.describe(holder), self.is_own(holder), &way[..])
                }
            };
            let mut step = |pair: &[Cell]| match self.layout(pair[0]).form {
                Form::Instance => self.step(pair[0], pair[1]),
                // Searching a long array once for each target would be slow.
                _ => steps.entry(pair[1]).or_insert_with(|| self.step(pair[0], pair[1])).clone(),
            };
            let expression = start + &spell(way.windows(2).map(&mut step));
            Some(Route { expression, holder, is_own })
        };
        targets.iter().map(route).collect()
    }

    pub fn is_own(&self, holder: &Holder) -> bool {
        matches!(holder, Holder::Frame { method: Some((class, _)), .. } if self.classes[*class].is_own)
    }

    fn describe(&self, holder: &Holder) -> String {
        let (method, thread) = match holder {
            Holder::Other(what) => return what.to_string(),
            Holder::Frame { method, thread } => (method, thread),
        };
        let method = method.as_ref().map(|(class, name)| {
            format!(" of {}.{name}", self.classes[*class].name.replace('/', "."))
        });
        let thread = thread.and_then(|thread| self.text_in(thread, "name"));
        let thread = thread.map(|name| format!(" in the thread {name:?}"));
        format!("a local variable{}{}", method.unwrap_or_default(), thread.unwrap_or_default())
    }

    /// `.next` or `[3]`.
    fn step(&self, from: Cell, to: Cell) -> String {
        let layout = self.layout(from);
        if layout.form != Form::Instance {
            let is_it =
                |&index: &u64| self.element(from, Basic::Reference, index) == Some(to.into());
            return format!("[{}]", (0..self.length(from)).find(is_it).unwrap_or(0));
        }
        let mut links = layout.members.iter().filter(|member| member.basic == Basic::Reference);
        let found = links.find(|member| self.reference(from, member.offset) == to);
        format!(".{}", found.map_or("?", |member| self.name(member)))
    }
}

fn spell(steps: impl Iterator<Item = String>) -> String {
    let mut runs: Vec<(String, usize)> = Vec::new();
    for step in steps {
        match runs.last_mut() {
            Some((last, count)) if *last == step => *count += 1,
            _ => runs.push((step, 1)),
        }
    }
    if runs.len() > 2 * KEPT_STEPS {
        runs.splice(KEPT_STEPS..runs.len() - KEPT_STEPS, [(".…".into(), 1)]);
    }
    let run = |(step, count): (String, usize)| match count {
        ..LONG_RUN => step.repeat(count),
        _ => format!("{step}{{{count}}}"),
    };
    runs.into_iter().map(run).collect()
}

/// Breadth first, until every target is found.
struct Search<'a> {
    store: &'a Store,
    /// By rank. A root is its own, and what is not yet reached has none.
    parents: Vec<Cell>,
    wanted: FxHashSet<Cell>,
    queue: VecDeque<Cell>,
    /// The links of weak references, which are followed last.
    weak: Vec<(Cell, Cell)>,
}

impl Search<'_> {
    #[inline]
    fn reach(&mut self, parent: Cell, cell: Cell) {
        if let Some(rank) = self.store.starts.rank(cell).filter(|&rank| self.parents[rank] == 0) {
            self.parents[rank] = parent;
            self.wanted.remove(&cell);
            self.queue.push_back(cell);
        }
    }

    fn spread(&mut self, links: impl Iterator<Item = (Cell, Cell)>) {
        let store = self.store;
        links.for_each(|(parent, cell)| self.reach(parent, cell));
        let weak = store.classes.iter().position(|class| class.name == "java/lang/ref/Reference");
        let weak_offset = |layout: &super::Layout| {
            let mut members = layout.members.iter().filter(|_| layout.form == Form::Instance);
            members.find(|member| Some(member.field.0) == weak).map_or(usize::MAX, |of| of.offset)
        };
        let weak_from = Vec::from_iter(store.layouts.iter().map(weak_offset));
        while let Some(cell) = self.queue.pop_front().filter(|_| !self.wanted.is_empty()) {
            let weak_from = weak_from[store.kind(cell)];
            store.offsets(cell, |offset| match store.reference(cell, offset) {
                ..=MISSING => {}
                target if offset >= weak_from => self.weak.push((cell, target)),
                target => self.reach(cell, target),
            });
        }
    }

    /// From a root.
    fn way_to(&self, target: Cell) -> Option<Vec<Cell>> {
        let parent = |cell| Some(self.parents[self.store.starts.rank(cell)?]);
        parent(target).filter(|&parent| parent != 0)?;
        let above = |&cell: &Cell| parent(cell).filter(|&parent| parent != cell);
        let mut way = Vec::from_iter(std::iter::successors(Some(target), above));
        way.reverse();
        Some(way)
    }
}
