//! What a finished walk has needed of its heap, in a form that is the same for every heap that
//! differs only in addresses, or in what was never needed.

use heapwright_heap::Boxed;

use super::{Domain, Machine, Value, number_field};

/// Two heaps are one instance exactly when their projections are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Projection(Box<[u8]>);

impl Projection {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Projection>() + self.0.len()
    }
}

const NUMBER: i128 = 0;
const POINTER: i128 = 1;
const UNOWNED: i128 = 2;
const END: i128 = 3;

struct Projector<'m, 'a> {
    machine: &'m Machine<'a>,
    /// The objects in order of discovery, and the place of each there.
    order: Vec<u32>,
    places: Vec<Option<u32>>,
    bytes: Vec<u8>,
    leaves_footprint: bool,
}

impl Projector<'_, '_> {
    fn number(&mut self, number: i128) {
        let mut zigzag = ((number << 1) ^ (number >> 127)) as u128;
        while zigzag >= 0x80 {
            self.bytes.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.bytes.push(zigzag as u8);
    }

    /// A generated object may be only the part of a real one that the walk uses, so bits count from
    /// the first that is owned.
    fn origin(&self, object: u32) -> Option<i64> {
        if (object as usize) < self.machine.env.symbols() {
            return Some(0);
        }
        self.machine.store.object(object).claims.iter().map(|claim| claim.bits.start).min()
    }

    fn value(&mut self, value: Value) {
        let Value::Ptr(object, offset) = value else {
            self.number(NUMBER);
            return self.number(if let Value::Int(number) = value { number } else { 0 });
        };
        let Some(origin) = self.origin(object) else {
            self.leaves_footprint = true;
            return self.number(UNOWNED);
        };
        let place = *self.places[object as usize].get_or_insert_with(|| {
            self.order.push(object);
            self.order.len() as u32 - 1
        });
        for number in [POINTER, place.into(), (i64::from(offset) * 8 - origin).into()] {
            self.number(number);
        }
    }

    fn objects(&mut self) {
        let (store, mut cells, mut done) = (&self.machine.store, Vec::new(), 0);
        while let Some(&object) = self.order.get(done) {
            let read = store.object(object).cells.iter();
            cells.extend(read.map(|cell| (cell.bit, store.resolve(cell.value))));
            cells.retain(|(_, value)| !matches!(value, Value::Var(..) | Value::Boxed(..)));
            cells.sort_unstable_by_key(|&(bit, _)| bit);
            let origin = self.origin(object).unwrap_or(0);
            for (bit, value) in cells.drain(..) {
                self.value(value);
                self.number((bit - origin).into());
            }
            self.number(END);
            done += 1;
        }
    }
}

impl Machine<'_> {
    /// Also says whether a pointer that was needed leads to an object that is not owned.
    pub fn project(&self, args: usize) -> (Projection, bool) {
        let symbols = self.env.symbols() as u32;
        let places = (0..self.store.at.objects).map(|object| (object < symbols).then_some(object));
        let mut projector = Projector {
            machine: self,
            order: (0..symbols).collect(),
            places: places.collect(),
            bytes: Vec::with_capacity(128),
            leaves_footprint: false,
        };
        self.arguments(args).for_each(|arg| projector.value(arg));
        projector.objects();
        (Projection(projector.bytes.into()), projector.leaves_footprint)
    }

    /// Whether each value that the given heap supplied is one that generation would have tried.
    /// `declared` holds the values of the `values` declarations.
    pub fn keeps_to_domains(&self, declared: &[Vec<Value>]) -> bool {
        let supplied = self.store.vars.iter().zip(0..);
        let mut supplied = supplied.filter(|(var, _)| var.given.is_some() && var.defaulted);
        !self.store.at.odd_string
            && supplied.all(|(var, index)| {
                let value = var.value.unwrap_or(Value::NULL);
                let (value, field) = match (value, self.may_lead_anywhere(index)) {
                    (_, false) => (value, var.field),
                    (Value::Int(word), _) if self.default_box(index).is_some() => {
                        let Some((kind, number)) = Boxed::number_of(word as u64) else {
                            return false;
                        };
                        (Value::Int(number), number_field(kind, var.field.values))
                    }
                    _ => return value == Value::NULL,
                };
                let between = |first, last| (Value::Int(first)..=Value::Int(last)).contains(&value);
                match (field.values, self.domain(field)) {
                    (Some(values), _) => declared[usize::from(values)].contains(&value),
                    (_, Domain::Listed(values)) => values.contains(&value),
                    (_, Domain::Range(first, last)) => between(first, last),
                    (_, Domain::Default(last)) => between(0, last),
                }
            })
    }
}
