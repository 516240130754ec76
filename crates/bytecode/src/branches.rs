//! The branches of some classes, as a tool for coverage would count them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use heapwright_jvm::flags;
use heapwright_machine::Branch;

use crate::insn::{Argument, Body, Insn, Label, Member};
use crate::linker::{Linker, Routine};

/// A method by its name and its descriptor, since which class has it may only be known as it runs.
pub type Selector = (String, String);

#[derive(Default)]
pub struct Branches {
    pub all: Vec<Branch>,
    /// The method that has each.
    pub methods: Vec<Selector>,
    /// What each method may call or make a lambda of, and with no name the classes that it makes.
    calls: BTreeMap<Selector, BTreeSet<Selector>>,
}

/// The number of the first branch of each jump, by its method and its place there.
pub type Marks = rustc_hash::FxHashMap<(Routine, Label), u32>;

/// Where a jump may go, each place once. One that falls through comes first.
pub fn targets(insn: &Insn, at: Label) -> Vec<Label> {
    match insn {
        Insn::If(_, to) | Insn::IfZero(_, to) => vec![at + 1, *to],
        Insn::Switch(..) => Vec::from_iter(BTreeSet::from_iter(insn.labels())),
        _ => Vec::new(),
    }
}

fn selector(method: &Member) -> Selector {
    (method.name.clone(), method.descriptor.clone())
}

impl Branches {
    /// Some methods, and those that they may come to.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Selector>) -> BTreeSet<Selector> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(method) = pending.pop() {
            if found.insert(method.clone()) {
                pending.extend(self.calls.get(&method).into_iter().flatten().cloned());
            }
        }
        found
    }

    fn note_calls(&mut self, own: &Selector, body: &Body) {
        let calls = self.calls.entry(own.clone()).or_default();
        for insn in &body.insns {
            match insn {
                Insn::Call(_, method) => _ = calls.insert(selector(method)),
                Insn::New(class) => _ = calls.insert((String::new(), class.clone())),
                Insn::Site(site) => calls.extend(site.args.iter().filter_map(|arg| match arg {
                    Argument::Method(_, method) => Some(selector(method)),
                    _ => None,
                })),
                _ => {}
            }
        }
    }
}

impl Linker {
    /// Has a line of some classes marked from now on. Gives all their lines that have code.
    pub fn watch_line(
        &mut self,
        classes: &[Arc<heapwright_jvm::Class>],
        wanted: u32,
    ) -> BTreeSet<u32> {
        let mut lines = BTreeSet::new();
        for class in classes {
            for index in
                (0..class.methods.len()).filter(|&index| class.methods[index].name != "<clinit>")
            {
                let routine = Routine::Method(class.name.clone(), index);
                let Ok(body) = self.body(&routine) else { continue };
                let starts = (0..body.insns.len())
                    .filter(|&at| at == 0 || body.line_at(at - 1) != body.line_at(at));
                for at in starts.filter(|&at| body.line_at(at) > 0) {
                    lines.insert(body.line_at(at));
                    self.watched
                        .extend((body.line_at(at) == wanted).then(|| (routine.clone(), at)));
                }
            }
        }
        lines
    }

    /// Whether any code may call a method that has the watched line, if `all` are the classes outside the JDK.
    pub fn is_watched_called(&self, all: &[Arc<heapwright_jvm::Class>]) -> bool {
        let (mut graph, anyone) = (Branches::default(), Selector::default());
        let routines = all.iter().flat_map(|class| {
            (0..class.methods.len()).map(|at| Routine::Method(class.name.clone(), at))
        });
        routines
            .filter_map(|routine| self.body(&routine).ok())
            .for_each(|body| graph.note_calls(&anyone, &body));
        let called = graph.reachable([anyone]);
        self.watched.iter().any(|(routine, _)| {
            let Routine::Method(name, index) = routine else { return true };
            let Some(class) = all.iter().find(|class| class.name == *name) else { return true };
            let own = &class.methods[*index].name;
            // The JDK calls only what it declares.
            let is_declared = |above: &Arc<heapwright_jvm::Class>| {
                above.module.is_some() && above.methods.iter().any(|it| it.name == *own)
            };
            called.iter().any(|selector| selector.0 == *own)
                || self.loader.above(name).map_or(true, |above| above.iter().any(is_declared))
        })
    }

    /// Has the branches of some classes marked from now on. Those of `main`, of an initialiser and of
    /// the test whether assertions are on do not count.
    pub fn mark_branches(&mut self, classes: &[Arc<heapwright_jvm::Class>]) -> Branches {
        let mut found = Branches::default();
        for class in classes {
            let (file, title) = (
                self.source(class),
                class.name.rsplit('/').next().unwrap_or_default().replace('$', "."),
            );
            for (index, method) in class.methods.iter().enumerate() {
                let (own, routine) = (
                    (method.name.clone(), method.descriptor.clone()),
                    Routine::Method(class.name.clone(), index),
                );
                let Ok(body) = self.body(&routine) else { continue };
                found.note_calls(&own, &body);
                // Whoever is given an object of an inner class may call its methods.
                if class.nesting().is_some() && method.is(flags::PUBLIC) {
                    found
                        .calls
                        .entry((String::new(), class.name.clone()))
                        .or_default()
                        .insert(own.clone());
                }
                let is_made_up = method.is(flags::SYNTHETIC) && !method.name.starts_with("lambda$");
                if is_made_up
                    || method.name == "<clinit>"
                    || method.name == "main" && method.is(flags::STATIC)
                {
                    continue;
                }
                for (at, insn) in body.insns.iter().enumerate() {
                    let before = at.checked_sub(1).map(|before| &body.insns[before]);
                    let ways = targets(insn, at);
                    if ways.len() < 2
                        || matches!(before, Some(Insn::GetStatic(field)) if field.name == "$assertionsDisabled")
                    {
                        continue;
                    }
                    self.marks.insert((routine.clone(), at), found.all.len() as u32);
                    for to in ways {
                        let (function, way) = (
                            format!("{title}.{}", method.name),
                            format!("to line {}", body.line_at(to)),
                        );
                        found.all.push(Branch {
                            function,
                            file: file.clone(),
                            line: body.line_at(at),
                            way,
                        });
                        found.methods.push(own.clone());
                    }
                }
            }
        }
        found
    }
}
