//! The objects of a diagram, before anything else about it is decided.

use std::ops::Range;

use heapwright_ocl::{
    AssociationId, AttributeId, ClassId, Kind, Link, Model, Name, ObjectId, Value, World,
    lower_first,
};

pub struct Roster {
    /// For each class, its own objects.
    pub ranges: Vec<Range<ObjectId>>,
    pub classes: Vec<ClassId>,
    pub names: Vec<Name>,
    /// The classes from this on have no count yet.
    decided: ClassId,
    instances: Vec<std::cell::OnceCell<Value>>,
}

/// `pilot1`, and `a1_1` for a class `A1`.
pub fn name(model: &Model, class: ClassId, number: usize) -> Name {
    let own = &model.classes[class].name;
    let stem = Some(lower_first(own))
        .filter(|stem| model.class_named(stem).is_none())
        .unwrap_or(own.clone());
    let gap = if stem.ends_with(|last: char| last.is_numeric() || last == '_') { "_" } else { "" };
    format!("{stem}{gap}{number}").into()
}

impl Roster {
    /// `counts` may be those of only the first classes.
    pub fn new(model: &Model, counts: &[u32]) -> Roster {
        let (mut ranges, mut classes, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for class in 0..model.classes.len() {
            let (start, count) = (classes.len() as u32, counts.get(class).copied().unwrap_or(0));
            ranges.push(start..start + count);
            classes.resize((start + count) as usize, class);
            names.extend((1..=count as usize).map(|number| name(model, class, number)));
        }
        let instances = vec![Default::default(); ranges.len()];
        Roster { ranges, classes, names, decided: counts.len(), instances }
    }

    /// Those of the subclasses too.
    pub fn of(&self, model: &Model, class: ClassId) -> impl Iterator<Item = ObjectId> {
        (0..)
            .zip(&self.classes)
            .filter(move |(_, own)| model.is_a(**own, class))
            .map(|(object, _)| object)
    }
}

impl World for Roster {
    fn class_of(&self, object: ObjectId) -> ClassId {
        self.classes[object as usize]
    }

    fn name(&self, object: ObjectId) -> &str {
        &self.names[object as usize]
    }

    fn instances(&self, model: &Model, class: ClassId) -> Value {
        let list = || {
            let mut later = self.decided..model.classes.len();
            let is_open =
                later.any(|own| model.classes[own].has_objects() && model.is_a(own, class));
            Value::open(
                Kind::Set,
                self.of(model, class).map(Value::Object).collect(),
                (!is_open).then(Vec::new),
            )
        };
        self.instances[class].get_or_init(list).clone()
    }

    fn attribute(&self, _: &Model, _: ObjectId, _: AttributeId) -> Value {
        Value::Unknown
    }

    fn links(
        &self,
        _: AssociationId,
        _: usize,
        _: ObjectId,
        _: &mut dyn FnMut(&Link, bool),
    ) -> Option<bool> {
        None
    }

    fn end_of(&self, _: ObjectId, _: usize) -> Value {
        Value::Unknown
    }
}
