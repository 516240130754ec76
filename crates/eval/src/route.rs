//! How the walk came by a pointer, and that history written as a path: `t.root.left`.

use std::fmt;
use std::sync::Arc;

/// A longer run of one step is written with a count.
const LONGEST_RUN: usize = 5;
/// How many steps are kept at each end of a long path.
const KEPT_STEPS: usize = 12;

/// The default is no history, which every further step leaves so.
#[derive(Clone, Default)]
pub(crate) struct Route(Option<Arc<Link>>);

struct Link {
    before: Route,
    hop: Hop,
    holder: Option<(usize, u64)>,
}

/// One step of a path.
#[derive(Clone, PartialEq)]
pub enum Hop {
    Name(String),
    /// The address of a global or a function.
    Symbol(String),
    /// The address of a member or an element: `.link`, `[2].key`.
    Into(String),
    /// The pointer that is stored at a member or an element, or with no text at the target itself.
    Load(String),
    Container {
        record: String,
        member: String,
    },
}

impl Route {
    pub fn named(name: &str) -> Route {
        Route::start(Hop::Name(name.into()))
    }

    pub fn symbol(name: &str) -> Route {
        Route::start(Hop::Symbol(name.into()))
    }

    fn start(hop: Hop) -> Route {
        Route(Some(Arc::new(Link { before: Route::default(), hop, holder: None })))
    }

    pub fn into_member(self, steps: String) -> Route {
        if steps.is_empty() { self } else { self.then(|| Hop::Into(steps), self.holder()) }
    }

    pub fn load(&self, steps: String, holder: (usize, u64)) -> Route {
        self.then(|| Hop::Load(steps), Some(holder))
    }

    pub fn container(&self, record: &str, member: &str) -> Route {
        self.then(|| Hop::Container { record: record.into(), member: member.into() }, self.holder())
    }

    /// The object and bit offset from which the pointer was read, if it was.
    pub fn holder(&self) -> Option<(usize, u64)> {
        self.0.as_ref()?.holder
    }

    #[inline]
    fn then(&self, hop: impl FnOnce() -> Hop, holder: Option<(usize, u64)>) -> Route {
        Route(self.0.as_ref().map(|_| Arc::new(Link { before: self.clone(), hop: hop(), holder })))
    }

    /// Its steps from the start, each with how often it repeats.
    fn runs(&self) -> Vec<(&Hop, usize)> {
        let links = std::iter::successors(self.0.as_ref(), |link| link.before.0.as_ref());
        let hops: Vec<&Hop> = links.map(|link| &link.hop).collect();
        hops.chunk_by(|a, b| a == b).rev().map(|run| (run[0], run.len())).collect()
    }
}

/// One link at a time, because the route to the end of a long list would overflow the stack.
impl Drop for Link {
    fn drop(&mut self) {
        let mut before = self.before.0.take();
        while let Some(mut link) = before.and_then(Arc::into_inner) {
            before = link.before.0.take();
        }
    }
}

/// An expression for a pointer, in a form that the next step can simplify.
#[derive(Default)]
struct Path {
    text: String,
    form: Form,
}

#[derive(Default)]
enum Form {
    #[default]
    Plain,
    AddressOf,
    TargetOf,
    Container {
        record: String,
        member: String,
    },
}

impl Path {
    fn pointer(&self) -> String {
        let text = &self.text;
        match &self.form {
            Form::Plain => text.clone(),
            Form::AddressOf => format!("&{text}"),
            Form::TargetOf => format!("*{text}"),
            Form::Container { record, member } => {
                format!("container_of({text}, {record}, {member})")
            }
        }
    }

    /// The place that `steps` lead to from the pointer.
    fn place(&self, steps: &str) -> String {
        match &self.form {
            Form::AddressOf if !steps.starts_with('[') => format!("{}{steps}", self.text),
            Form::AddressOf if self.text.ends_with("[0]") => {
                format!("{}{steps}", &self.text[..self.text.len() - "[0]".len()])
            }
            Form::AddressOf | Form::TargetOf => format!("({}){steps}", self.pointer()),
            Form::Plain => format!("{}{steps}", self.text),
            Form::Container { member, .. } => match steps.strip_prefix(&format!(".{member}.")) {
                // Out to the container and back into the same member is no step at all.
                Some(rest) => format!("{}.{rest}", self.text),
                None => format!("{}{steps}", self.pointer()),
            },
        }
    }

    fn follow(&self, hop: &Hop) -> Path {
        let (text, form) = match hop {
            Hop::Name(name) => (name.clone(), Form::Plain),
            Hop::Symbol(name) => (name.clone(), Form::AddressOf),
            Hop::Into(steps) => (self.place(steps), Form::AddressOf),
            Hop::Load(steps) if steps.is_empty() && !matches!(self.form, Form::AddressOf) => {
                (self.pointer(), Form::TargetOf)
            }
            Hop::Load(steps) => (self.place(steps), Form::Plain),
            Hop::Container { record, member } => {
                (self.pointer(), Form::Container { record: record.clone(), member: member.clone() })
            }
        };
        Path { text, form }
    }
}

/// A path from its steps, each with how often it repeats. A long one is abbreviated.
pub fn write_path(runs: &[(&Hop, usize)]) -> String {
    let hidden = KEPT_STEPS..runs.len().saturating_sub(KEPT_STEPS);
    let mut path = Path::default();
    for (index, &(hop, count)) in runs.iter().enumerate() {
        if hidden.contains(&index) {
            if index == hidden.start {
                path.text += ".…";
            }
        } else if count > LONGEST_RUN {
            path = path.follow(hop);
            path.text += &format!("{{{count}}}");
        } else {
            path = (0..count).fold(path, |path, _| path.follow(hop));
        }
    }
    path.pointer()
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&write_path(&self.runs()))
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
