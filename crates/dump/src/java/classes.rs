//! The classes of a heap. A class file is used where it agrees with the heap, since only it has the
//! declared types of fields, the interfaces and the code. Any other class is made up from the heap.

use std::sync::{Arc, Mutex, PoisonError};

use heapwright_jvm::descriptor::{class_name, of_class};
use heapwright_jvm::{Class, ClassPath, Classes, Field, Member, Nested, flags};
use rustc_hash::FxHashMap;

use super::sightings::{Held, OBJECT, Sighting, Sightings};
use crate::hprof::Basic;

/// What to take for the type of a field that nothing declares. A shape file is tried with each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    /// The narrowest class that fits what it holds.
    Narrow,
    /// Likewise, and one that is always null links to its own class.
    Linked,
    Wide,
}

pub struct HeapClasses {
    pub sightings: Sightings,
    pub path: Option<Arc<ClassPath>>,
    guess: Guess,
    found: Mutex<FxHashMap<String, Arc<Class>>>,
}

/// One that cannot be read is as good as none, since the heap describes the class.
pub fn class_file(path: Option<&ClassPath>, name: &str) -> Option<Arc<Class>> {
    path?.find(name).ok()?
}

impl HeapClasses {
    pub fn new(sightings: Sightings, path: Option<Arc<ClassPath>>, guess: Guess) -> HeapClasses {
        HeapClasses { sightings, path, guess, found: Mutex::default() }
    }

    pub fn file(&self, name: &str) -> Option<Arc<Class>> {
        class_file(self.path.as_deref(), name)
    }

    /// Whether all that is known of a class comes from a dump.
    pub fn is_guessed(&self, name: &str) -> bool {
        let seen = self.sightings.0.get(name).filter(|seen| seen.interfaces.is_none());
        seen.is_some() && self.file(name).is_none()
    }

    /// Whether a class has been looked up, and had to be made up.
    pub fn was_made_up(&self, name: &str) -> bool {
        let found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        found.get(name).is_some_and(|class| class.bytes.is_empty())
    }

    /// Whether its class file is of another version than the heap.
    pub fn differs(&self, name: &str) -> bool {
        let both = self.sightings.0.get(name).zip(self.file(name));
        both.is_some_and(|(seen, file)| !seen.agrees(&file))
    }

    fn make_up(&self, name: &str, seen: &Sighting, file: Option<&Class>) -> Class {
        let field = |held: &Held, flags: u16| {
            let fields = file.iter().flat_map(|file| &file.fields);
            let is_it = |field: &&Field| {
                let Member { name, descriptor, .. } = &field.member;
                **name == *held.name
                    && Basic::of_descriptor(descriptor) == held.basic
                    && field.member.flags & (flags::STATIC | flags::ENUM) == flags
                    && self.admits(descriptor, held)
            };
            let member = fields.clone().find(is_it).map(|field| field.member.clone());
            let descriptor = self.guessed(name, seen, held);
            let member = member.unwrap_or(Member {
                signature: None,
                name: held.name.to_string(),
                descriptor,
                flags,
            });
            Field { member, constant: None }
        };
        let count = seen.constants.last_key_value().map_or(0, |(last, _)| last + 1);
        let constant = |ordinal: u64| {
            let known = seen.constants.get(&ordinal).cloned();
            let (descriptor, flags) = (of_class(name), flags::STATIC | flags::FINAL | flags::ENUM);
            let member = Member {
                signature: None,
                name: known.unwrap_or(ordinal.to_string()),
                descriptor,
                flags,
            };
            Field { member, constant: None }
        };
        let is_plain = |held: &&Held| seen.constants.values().all(|name| **name != *held.name);
        let statics = seen.statics.iter().filter(is_plain).map(|held| field(held, flags::STATIC));
        let fields = seen.fields.iter().map(|held| field(held, 0));
        let may_be_interface = !seen.is_class
            && seen.fields.is_empty()
            && seen.superclass.as_deref().is_none_or(|above| above == OBJECT);
        let guessed_flags = if may_be_interface { flags::INTERFACE | flags::ABSTRACT } else { 0 };
        let interfaces = file.map(|file| file.interfaces.clone()).or(seen.interfaces.clone());
        Class {
            name: name.into(),
            flags: file.map_or(guessed_flags, |file| file.flags),
            superclass: seen.superclass.clone(),
            interfaces: interfaces.unwrap_or_default(),
            fields: fields.chain((0..count).map(constant)).chain(statics).collect(),
            nested: file.map_or_else(|| Vec::from_iter(nesting(name)), |file| file.nested.clone()),
            ..Class::default()
        }
    }

    /// Whether a declared type may be right for what a field was seen to hold.
    fn admits(&self, declared: &str, held: &Held) -> bool {
        let (Some(declared), Some(values)) = (class_name(declared), &held.values) else {
            return true;
        };
        let is_class = self.sightings.0.get(declared).is_some_and(|seen| seen.is_class);
        !is_class || self.sightings.join(&of_class(declared), values) == of_class(declared)
    }

    fn guessed(&self, owner: &str, seen: &Sighting, held: &Held) -> String {
        match (&held.values, self.guess) {
            _ if held.basic != Basic::Reference => held.basic.descriptor().into(),
            (Some(declared), _) if seen.interfaces.is_some() => declared.clone(),
            (None, Guess::Linked) => of_class(owner),
            (None, _) => of_class(OBJECT),
            (Some(array), _) if array.starts_with('[') => array.clone(),
            (Some(_), Guess::Wide) => of_class(OBJECT),
            (Some(values), _) => {
                // A link to one kind of node may well be declared to lead to any.
                let kin = self.sightings.join(values, &of_class(owner));
                let seen = class_name(&kin).and_then(|kin| self.sightings.0.get(kin));
                if seen.is_some_and(|kin| kin.is_own) { kin } else { values.clone() }
            }
        }
    }
}

/// By the convention of compilers, `a/B$C` is the member `C` of `a/B`.
fn nesting(name: &str) -> Option<Nested> {
    /// No real class is nested so deeply.
    const MAX_NESTING: usize = 64;
    let (outer, simple) = name.rsplit_once('$')?;
    let is_member = simple.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && !outer.ends_with(['$', '/'])
        && !outer.is_empty()
        && name.matches('$').count() < MAX_NESTING;
    is_member.then(|| Nested {
        name: name.into(),
        outer: outer.into(),
        simple_name: simple.into(),
        flags: 0,
    })
}

impl Classes for HeapClasses {
    fn find(&self, name: &str) -> Result<Option<Arc<Class>>, String> {
        let found = || self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = found().get(name) {
            return Ok(Some(known.clone()));
        }
        let class = match (self.sightings.0.get(name), &self.path) {
            (Some(seen), _) => Some(match self.file(name) {
                Some(file) if seen.agrees(&file) => file,
                other => Arc::new(self.make_up(name, seen, other.as_deref())),
            }),
            (None, Some(path)) => path.find(name)?,
            (None, None) => None,
        };
        // The JVM need not load a class to load its members.
        let members = format!("{name}$");
        let is_outer = || {
            let next = self.sightings.0.range(members.clone()..).next();
            next.is_some_and(|(member, _)| member.starts_with(&members))
        };
        let outer = || {
            let bare = Sighting { superclass: Some(OBJECT.into()), ..Sighting::default() };
            is_outer().then(|| Arc::new(self.make_up(name, &bare, None)))
        };
        Ok(class.or_else(outer).map(|class| found().entry(name.into()).or_insert(class).clone()))
    }

    fn names(&self) -> Vec<String> {
        let listed = self.path.iter().flat_map(|path| path.names());
        self.sightings.0.keys().cloned().chain(listed).collect()
    }
}
