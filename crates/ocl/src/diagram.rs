//! Object diagrams, and the view of one that the evaluator needs.

use std::cell::OnceCell;

use smallvec::SmallVec;

use crate::model::{AssociationId, AttributeId, ClassId, Model};
use crate::types::Kind;
use crate::value::{Name, ObjectId, Value};

pub type Objects = SmallVec<[ObjectId; 4]>;

/// A diagram, of which a search may have decided only a part.
pub trait World {
    fn class_of(&self, object: ObjectId) -> ClassId;
    fn name(&self, object: ObjectId) -> &str;
    /// A set, with the objects of the subclasses.
    fn instances(&self, model: &Model, class: ClassId) -> Value;
    fn attribute(&self, model: &Model, object: ObjectId, attribute: AttributeId) -> Value;

    /// Visits the links that may have `object` at `end`, and says of each whether it surely is there.
    /// The result is `None` if there may be others too, and else whether they came in their true order.
    fn links(
        &self,
        association: AssociationId,
        end: usize,
        object: ObjectId,
        visit: &mut dyn FnMut(&Link, bool),
    ) -> Option<bool>;

    /// What an object of an association class has at one end.
    fn end_of(&self, link: ObjectId, end: usize) -> Value;

    /// Nothing in it is undecided, and nobody asks what was read.
    fn is_settled(&self) -> bool {
        false
    }

    /// How much has been read so far.
    fn mark(&self) -> usize {
        0
    }

    /// The reads between two marks had no part in the result.
    fn forget(&self, _reads: std::ops::Range<usize>) {}
}

#[derive(Clone, Debug)]
pub struct Object {
    pub name: Name,
    pub class: ClassId,
    /// One for each attribute of the class. Those of derived ones mean nothing.
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub association: AssociationId,
    pub ends: Objects,
    /// Those of all its ends, in order.
    pub qualifiers: Vec<Value>,
    /// It is also this object, of an association class.
    pub object: Option<ObjectId>,
}

/// Numbers stay as they are when something is removed.
#[derive(Clone, Debug, Default)]
pub struct Diagram {
    objects: Vec<Node>,
    /// In the order of insertion, which is that of ordered ends.
    links: Vec<Option<Link>>,
    /// For each class, once it is asked for.
    instances: OnceCell<Box<[OnceCell<Value>]>>,
}

#[derive(Clone, Debug)]
struct Node {
    object: Object,
    is_alive: bool,
    /// The links that it is at an end of, by association and end.
    at: SmallVec<[(Seat, SmallVec<[u32; 4]>); 2]>,
    /// The link that it is.
    link: Option<u32>,
}

type Seat = (u32, u32);

impl Diagram {
    /// Its attributes are undefined.
    pub fn create(&mut self, model: &Model, name: Name, class: ClassId) -> ObjectId {
        let values = vec![Value::Undefined; model.classes[class].attributes.len()];
        let object = Object { name, class, values };
        self.objects.push(Node { object, is_alive: true, at: SmallVec::new(), link: None });
        self.instances.take();
        self.objects.len() as ObjectId - 1
    }

    pub fn set(&mut self, object: ObjectId, slot: usize, value: Value) {
        self.objects[object as usize].object.values[slot] = value;
    }

    pub fn insert(&mut self, link: Link) {
        self.links.push(None);
        self.put(self.links.len() - 1, Some(link));
    }

    /// Replaces a link where it stands, or removes it. Its object is left alone.
    pub fn put(&mut self, number: usize, link: Option<Link>) {
        let old = std::mem::replace(&mut self.links[number], link.clone());
        for (link, is_new) in [(old, false), (link, true)] {
            let Some(link) = link else { continue };
            for (&object, end) in link.ends.iter().zip(0..) {
                let (seat, at) =
                    ((link.association as u32, end), &mut self.objects[object as usize].at);
                let index = at.iter().position(|(own, _)| *own == seat).unwrap_or(at.len());
                at.extend((index == at.len()).then(|| (seat, SmallVec::new())));
                let row = &mut at[index].1;
                match (row.binary_search(&(number as u32)), is_new) {
                    (Err(place), true) => row.insert(place, number as u32),
                    (Ok(place), false) => _ = row.remove(place),
                    _ => {}
                }
            }
            if let Some(object) = link.object {
                self.objects[object as usize].link = is_new.then_some(number as u32);
            }
        }
    }

    /// Removes a link, and the object that it is.
    pub fn delete(&mut self, number: usize) {
        match self.links[number].as_ref().and_then(|link| link.object) {
            Some(object) => self.destroy(object),
            None => self.put(number, None),
        }
    }

    /// Removes an object with its links, and the objects that those are.
    pub fn destroy(&mut self, object: ObjectId) {
        let mut pending = vec![object];
        while let Some(object) = pending.pop() {
            let node = &mut self.objects[object as usize];
            node.is_alive = false;
            let links =
                Vec::from_iter(node.at.iter().flat_map(|(_, row)| row).chain(&node.link).copied());
            for number in links.into_iter().rev() {
                pending.extend(self.links[number as usize].as_ref().and_then(|link| link.object));
                self.put(number as usize, None);
            }
        }
        self.instances.take();
    }

    fn row(&self, association: AssociationId, end: usize, object: ObjectId) -> &[u32] {
        let seat = (association as u32, end as u32);
        self.objects[object as usize]
            .at
            .iter()
            .find(|(own, _)| *own == seat)
            .map_or(&[], |(_, row)| row)
    }

    /// The number of the link that has the same ends and qualifiers.
    pub fn find(&self, link: &Link) -> Option<usize> {
        let rows = link
            .ends
            .iter()
            .enumerate()
            .map(|(end, &object)| self.row(link.association, end, object));
        rows.min_by_key(|row| row.len())?.iter().map(|&number| number as usize).find(|&number| {
            let own = self.links[number].as_ref();
            own.is_some_and(|own| own.ends == link.ends && own.qualifiers == link.qualifiers)
        })
    }

    pub fn object(&self, object: ObjectId) -> &Object {
        &self.objects[object as usize].object
    }

    pub fn is_alive(&self, object: ObjectId) -> bool {
        self.objects[object as usize].is_alive
    }

    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        (0..)
            .zip(&self.objects)
            .filter(|(_, node)| node.is_alive)
            .map(|(id, node)| (id, &node.object))
    }

    /// One more than the highest number that an object has had.
    pub fn capacity(&self) -> usize {
        self.objects.len()
    }

    pub fn size(&self) -> usize {
        self.objects().count()
    }

    /// Each with its number.
    pub fn all_links(&self) -> impl Iterator<Item = (usize, &Link)> {
        self.links.iter().enumerate().filter_map(|(number, link)| Some((number, link.as_ref()?)))
    }

    /// An attribute's value, in which an object that was destroyed is undefined.
    pub fn value(&self, object: ObjectId, slot: usize) -> Value {
        match &self.object(object).values[slot] {
            Value::Object(gone) if !self.is_alive(*gone) => Value::Undefined,
            value => value.clone(),
        }
    }
}

impl World for Diagram {
    fn class_of(&self, object: ObjectId) -> ClassId {
        self.object(object).class
    }

    fn name(&self, object: ObjectId) -> &str {
        &self.object(object).name
    }

    fn instances(&self, model: &Model, class: ClassId) -> Value {
        let all = self.instances.get_or_init(|| vec![OnceCell::new(); model.classes.len()].into());
        let own = || self.objects().filter(|(_, object)| model.is_a(object.class, class));
        all[class]
            .get_or_init(|| {
                Value::many(Kind::Set, own().map(|(id, _)| Value::Object(id)).collect())
            })
            .clone()
    }

    fn attribute(&self, model: &Model, object: ObjectId, attribute: AttributeId) -> Value {
        let slot =
            model.classes[self.class_of(object)].slot(attribute).filter(|_| self.is_alive(object));
        slot.map_or(Value::Undefined, |slot| self.value(object, slot))
    }

    fn links(
        &self,
        association: AssociationId,
        end: usize,
        object: ObjectId,
        visit: &mut dyn FnMut(&Link, bool),
    ) -> Option<bool> {
        let row = self.row(association, end, object).iter();
        row.flat_map(|&number| &self.links[number as usize]).for_each(|link| visit(link, true));
        Some(true)
    }

    fn end_of(&self, link: ObjectId, end: usize) -> Value {
        let link = self.objects[link as usize]
            .link
            .and_then(|number| self.links[number as usize].as_ref());
        link.map_or(Value::Undefined, |link| Value::Object(link.ends[end]))
    }

    fn is_settled(&self) -> bool {
        true
    }
}
