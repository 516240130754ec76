//! The JDK's collections, as a validator uses them: a set of the nodes that it has visited, and a list
//! of those that it has yet to.

use heapwright_machine::ir::{Instr, Operand};

use super::body::Body;
use super::{Flow, Goal, Run, Stop, obstacle};
use crate::facts::Test;
use crate::outcome::{Act, Event, Slots};
use crate::term::{Form, Term};

#[derive(Clone, PartialEq)]
pub enum Collection {
    Set(Set),
    List(List),
}

#[derive(Clone, Default, PartialEq)]
pub struct Set {
    /// It is the same in every routine that is lent it.
    pub id: usize,
    /// Each has been found new, and then perhaps added.
    pub members: Vec<(Term, bool)>,
    pub uses_equals: bool,
    /// A routine has been given it.
    pub is_walked: bool,
    /// Its size has been asked for.
    pub is_complete: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct List {
    pub items: Vec<Term>,
    pub refuses_null: bool,
    /// It has other items too, so only the first may be taken, and only before any is put.
    pub is_open: bool,
    pub is_spent: bool,
}

impl Collection {
    pub fn is_set(&self) -> bool {
        matches!(self, Collection::Set(_))
    }

    fn new(class: &str, id: usize) -> Option<Collection> {
        Some(match class {
            "HashSet" | "LinkedHashSet" | "HashMap" | "IdentityHashMap" => Collection::Set(Set {
                id,
                uses_equals: class != "IdentityHashMap",
                ..Set::default()
            }),
            "ArrayDeque" | "LinkedList" | "Stack" => {
                Collection::List(List { refuses_null: class == "ArrayDeque", ..List::default() })
            }
            _ => return None,
        })
    }
}

impl Run<'_, '_> {
    /// None if it is no call that is understood.
    pub(super) fn call_collection(&mut self, body: &Body, args: &[Term]) -> Flow<Option<Term>> {
        let (Some(&Form::Local(object, _)), (class, method)) =
            (args.first().map(|it| &**it), body.names())
        else {
            return Ok(None);
        };
        let is_capacity = |arg: &Term| arg.constant().is_some_and(|size| size > 0);
        let (mut collection, rest) = (self.path.objects[object].collection.clone(), &args[1..]);
        let value = match (&mut collection, method, rest) {
            (None, "<init>", _)
                if matches!(self.goal, Goal::Verdict) && rest.iter().all(is_capacity) =>
            {
                collection = Collection::new(class, object);
                collection.is_some().then(|| Term::of(0))
            }
            (None, ..) => None,
            _ if self.is_probe() => Some(self.path.anything()),
            (Some(Collection::Set(_)), "newSetFromMap", []) => {
                let made = |instr: &Instr| {
                    if let Instr::New { tag, .. } = *instr { Some(tag) } else { None }
                };
                let tag = self.first_in("java.util.HashSet.<init>()V", made);
                tag.map(|tag| self.path.objects[object].tag = tag).map(|()| args[0].clone())
            }
            (Some(Collection::Set(set)), ..) => {
                self.act().and_then(|()| self.call_set(set, method, rest))?
            }
            (Some(Collection::List(list)), ..) => {
                self.act().and_then(|()| self.call_list((object, list), method, rest))?
            }
        };
        self.path.objects[object].collection = collection;
        Ok(value)
    }

    fn call_set(&mut self, set: &mut Set, method: &str, args: &[Term]) -> Flow<Option<Term>> {
        let (node, adds) = match (method, args) {
            ("size", []) if matches!(self.goal, Goal::Verdict) => {
                set.is_complete = true;
                return Ok(Some(Term::from(Form::Visited(set.id)).wrap(32, true)));
            }
            ("add", [node]) => (node, true),
            ("put", [node, value]) if value.range().0 > 0 || value == node => (node, true),
            ("contains" | "containsKey", [node]) => (node, false),
            _ => return Ok(None),
        };
        // What it gives for a node that was there, and for a new one.
        let [old, new] = if method == "add" { [0, 1] } else { [1, 0] }.map(Term::of);
        if set.is_complete
            || node.target().is_none()
            || set.uses_equals && self.has_own_equals(node)
        {
            return obstacle("it has a set of more than the nodes that it has visited");
        } else if let Some((_, is_added)) = set.members.iter_mut().find(|member| member.0 == *node)
        {
            return Ok(Some(if std::mem::replace(is_added, *is_added || adds) {
                old
            } else {
                new
            }));
        }
        let mut repeated = self.path.clone();
        let answer = if method == "put" { repeated.unknown(1) } else { old };
        repeated.resume(answer);
        // Nothing can have been there before the first.
        let is_first = !set.is_walked && set.members.is_empty();
        if !is_first && !self.reader.rejects(repeated) {
            return obstacle("it goes on after it has come to a node twice");
        }
        set.members.push((node.clone(), adds));
        let (guard, args) = (Term::of(1), Slots::new());
        self.done.events.push(Event { act: Act::Visit(set.id), of: node.clone(), guard, args });
        Ok(Some(new))
    }

    /// Looks through the instructions by which a driver would call a method.
    fn first_in<T>(&mut self, method: &str, find: impl Fn(&Instr) -> Option<T>) -> Option<T> {
        let entry = self.reader.body(self.reader.program.function(method, 0)?);
        entry.function.blocks.iter().flat_map(|block| &block.steps).find_map(|step| find(&step.0))
    }

    fn has_own_equals(&mut self, node: &Term) -> bool {
        let (class, program) =
            (node.target().and_then(|ty| self.reader.types.class(ty)), self.reader.program);
        let Some((class, tag)) = class.zip(self.tag(node)) else { return true };
        let callee = |instr: &Instr| match *instr {
            Instr::Call { callee: Operand::Function(function), .. } => Some(function),
            Instr::Call { callee: Operand::Selected(it), .. } => Some(program.select(it, tag)),
            _ => None,
        };
        let equals =
            self.first_in(&format!("{}.equals(Ljava/lang/Object;)Z", class.binary_name), callee);
        equals.is_none_or(|equals| self.reader.body(equals).names() != ("Object", "equals"))
    }

    fn call_list(
        &mut self,
        (object, list): (usize, &mut List),
        method: &str,
        args: &[Term],
    ) -> Flow<Option<Term>> {
        if let (
            "add" | "addFirst" | "addLast" | "offer" | "offerFirst" | "offerLast" | "push",
            [item],
        ) = (method, args)
        {
            if list.is_open && !list.is_spent {
                return obstacle("it adds to its work list before it takes from it");
            } else if list.refuses_null {
                self.check(Test::is_set(item))?;
            }
            list.items.push(item.clone());
            return Ok(Some(if method == "push" { item.clone() } else { Term::of(1) }));
        } else if list.is_spent || !args.is_empty() {
            return Ok(None);
        }
        Ok(Some(match method {
            "isEmpty" | "empty" => Term::of(list.items.is_empty()),
            "size" if list.is_open => self.path.unknown(1),
            "size" => Term::of(list.items.len() as u32),
            "poll" | "pollFirst" | "pollLast" if list.items.is_empty() => Term::of(0),
            "poll" | "pollFirst" | "pollLast" | "pop" | "remove" | "removeFirst" | "removeLast" => {
                // Which end it is cannot matter to a loop that is a routine, and any other is refused.
                let item = list.items.pop().ok_or(Stop::Rejects)?;
                list.is_spent = list.is_open;
                self.path.taken.push((object, item.target()));
                item
            }
            _ => return Ok(None),
        }))
    }

    /// Before a routine is called or ends, each node that was found new must be in its set. Outside
    /// one, nothing may have been taken from a work list.
    pub(super) fn settle_visits(&self) -> Flow {
        let is_left_out = |of: &Collection| matches!(of, Collection::Set(set) if set.members.iter().any(|it| !it.1));
        if self.path.objects.iter().flat_map(|object| &object.collection).any(is_left_out) {
            obstacle("it asks about a node that it does not then visit")
        } else if matches!(self.goal, Goal::Verdict) && !self.path.taken.is_empty() {
            obstacle("it takes from a work list outside a loop")
        } else {
            Ok(())
        }
    }
}
