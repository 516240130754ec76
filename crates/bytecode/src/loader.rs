//! The classes of the class path and those that are made up for lambdas, with their code.

use std::sync::{Arc, Mutex};

use heapwright_jvm::{Class, ClassPath, Classes};
use rustc_hash::FxHashMap;

use crate::insn::Body;
use crate::table::lock;
use crate::{Result, decode};

type Bodies = Arc<[Option<Arc<Body>>]>;

pub struct Loader {
    path: Arc<ClassPath>,
    made: Mutex<FxHashMap<String, Arc<Class>>>,
    code: Mutex<FxHashMap<String, Bodies>>,
}

/// Turns a sentence about a class that is missing or damaged into a noun phrase.
pub fn unloadable(why: String) -> String {
    format!("{} ({why})", heapwright_jvm::UNLOADABLE)
}

impl Loader {
    pub fn new(path: Arc<ClassPath>) -> Loader {
        Loader { path, made: Mutex::default(), code: Mutex::default() }
    }

    pub fn class(&self, name: &str) -> Result<Arc<Class>> {
        self.require(name).map_err(unloadable)
    }

    /// A class, its superclasses and then its interfaces. An array has those of `Object`.
    pub fn above(&self, name: &str) -> Result<Vec<Arc<Class>>> {
        let name = if name.starts_with('[') { "java/lang/Object" } else { name };
        self.ancestry(name).map_err(unloadable)
    }

    /// The code of a class's method with this index, unless it has none.
    pub fn body(&self, class: &Arc<Class>, index: usize) -> Result<Option<Arc<Body>>> {
        let known = lock(&self.code).get(&class.name).cloned();
        let bodies = known.map_or_else(|| self.decode(class), Ok)?;
        Ok(bodies.get(index).cloned().flatten())
    }

    fn decode(&self, class: &Arc<Class>) -> Result<Bodies> {
        let damaged = |why| unloadable(format!("{}.class is damaged: {why}", class.name));
        let decoded = decode::bodies(class).map_err(damaged)?;
        let bodies = Bodies::from_iter(decoded.into_iter().map(|body| body.map(Arc::new)));
        Ok(lock(&self.code).entry(class.name.clone()).or_insert(bodies).clone())
    }

    /// Adds a class, with a body for each of its methods, unless it is there already.
    pub fn define(&self, class: Class, bodies: Vec<Body>) {
        let bodies = bodies.into_iter().map(|body| Some(body.into())).collect();
        lock(&self.code).entry(class.name.clone()).or_insert(bodies);
        lock(&self.made).entry(class.name.clone()).or_insert(class.into());
    }
}

impl Classes for Loader {
    fn find(&self, name: &str) -> Result<Option<Arc<Class>>> {
        let made = lock(&self.made).get(name).cloned();
        made.map_or_else(|| self.path.find(name), |class| Ok(Some(class)))
    }

    fn names(&self) -> Vec<String> {
        self.path.names()
    }
}
