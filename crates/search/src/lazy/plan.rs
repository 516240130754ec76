//! What each field of each kind of object may be chosen from.

use heapwright_heap::{Kind, Repr, Scalar, TypeId, Types, address};
use heapwright_shape::Spec;
use heapwright_shape::ir::MethodKind;
use rustc_hash::FxHashMap;

use super::Quest;
use super::references::{Boxes, Reference};
use super::sketch::Target;
use crate::code::Field;
use crate::walk::{Domain, Domains, Value};

/// A kind of object. `values` covers scalars that no declaration of their own does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub ty: TypeId,
    pub size: u32,
    pub values: Option<usize>,
}

pub type PlanId = usize;

pub struct Plan {
    pub form: Form,
    pub slots: Vec<Slot>,
    /// For each byte, the slots from the first that touches it to the last.
    by_byte: Vec<(u32, u32)>,
    /// How many ways it offers to reach a further node. Too many is safe.
    pub openings: u32,
}

pub struct Slot {
    pub scalar: Scalar,
    pub options: Options,
    /// Choosing it uses up one of the plan's openings.
    pub opens: bool,
}

pub enum Options {
    Numbers {
        first: i128,
        count: u64,
    },
    Listed(Vec<Target>),
    /// Null, whatever exists of the type `pointee`, or a new object of one of these forms.
    Pointer {
        pointee: TypeId,
        fresh: Vec<Form>,
        is_node: bool,
    },
    /// A new array of one of these forms, which is null where it is empty.
    Array(Vec<Form>),
    /// Null, or one of this many strings.
    Text {
        letter: TypeId,
        count: u64,
    },
    Reference(Reference),
    Boxes(Boxes),
}

impl Options {
    /// How many there are, with so many `existing` targets.
    #[inline]
    pub fn count(&self, existing: u64) -> u64 {
        match self {
            Options::Numbers { count, .. } => *count,
            Options::Listed(targets) => targets.len() as u64,
            Options::Pointer { fresh, .. } => 1 + existing + fresh.len() as u64,
            Options::Array(forms) => forms.len() as u64,
            Options::Text { count, .. } => 1 + count,
            Options::Reference(Reference { is_outer: true, .. }) if existing > 0 => existing,
            Options::Reference(Reference { nullable, fresh, .. }) => {
                u64::from(*nullable) + existing + fresh.len() as u64
            }
            Options::Boxes(boxes) => boxes.count(),
        }
    }
}

pub struct Plans<'a> {
    pub(super) spec: &'a Spec,
    pub(super) domains: Domains<'a>,
    list: Vec<Plan>,
    by_form: FxHashMap<Form, PlanId>,
    members: FxHashMap<(Form, TypeId), Vec<u64>>,
}

impl Plan {
    /// The indexes of the slots that may overlap this byte.
    #[inline]
    pub fn slots_at(&self, byte: u64) -> std::ops::Range<usize> {
        let (first, end) = self.by_byte[byte as usize];
        first as usize..end as usize
    }
}

impl std::ops::Index<PlanId> for Plans<'_> {
    type Output = Plan;

    #[inline]
    fn index(&self, id: PlanId) -> &Plan {
        &self.list[id]
    }
}

impl<'a> Plans<'a> {
    /// The plan whose slots are the arguments.
    pub const ARGS: PlanId = 0;

    pub fn new(&Quest { spec, domains, function, ref args, .. }: &Quest<'a>) -> Self {
        let (list, by_form, members) = Default::default();
        let mut plans = Plans { spec, domains, list, by_form, members };
        let slots = args.iter().filter_map(|&(ty, settled)| {
            let slot = plans.slot(plans.types().scalar(ty, 0, None)?, None, None);
            let only = settled.map(|first| Options::Numbers { first, count: 1 });
            Some(Slot { options: only.unwrap_or(slot.options), ..slot })
        });
        let mut slots: Vec<Slot> = slots.collect();
        let method = spec.pure[function].method.as_ref();
        if method.is_some_and(|method| method.kind == MethodKind::Instance)
            && let Some(Slot { options: Options::Reference(receiver), .. }) = slots.first_mut()
        {
            receiver.nullable = false;
        }
        let form = Form { ty: Types::VOID, size: 0, values: None };
        let openings = slots.iter().filter(|slot| slot.opens).count() as u32;
        plans.list.push(Plan { form, slots, by_byte: Vec::new(), openings });
        plans
    }

    pub(super) fn types(&self) -> &'a Types {
        &self.spec.schema.types
    }

    #[inline]
    pub fn of(&mut self, form: Form) -> PlanId {
        if let Some(&id) = self.by_form.get(&form) {
            return id;
        }
        self.list.push(self.plan(form));
        self.by_form.insert(form, self.list.len() - 1);
        self.list.len() - 1
    }

    /// A plan of one slot, which can take only this value.
    pub fn settled(&mut self, scalar: Scalar, first: i128) -> PlanId {
        self.single(Slot { scalar, options: Options::Numbers { first, count: 1 }, opens: false })
    }

    pub(super) fn single(&mut self, slot: Slot) -> PlanId {
        let form = Form { ty: slot.scalar.ty, size: 0, values: None };
        self.list.push(Plan { form, slots: vec![slot], by_byte: Vec::new(), openings: 0 });
        self.list.len() - 1
    }

    /// Where an object of this form is or holds a `wanted`, in bytes.
    #[inline]
    pub fn offsets(&mut self, form: Form, wanted: TypeId) -> &[u64] {
        let types = self.types();
        if form.ty == wanted && u64::from(form.size) == types[wanted].size {
            return &[0];
        }
        let find = || types.offsets_of(wanted, form.ty, form.size.into());
        self.members.entry((form, wanted)).or_insert_with(find)
    }

    #[cold]
    fn plan(&self, form: Form) -> Plan {
        let (spec, types) = (self.spec, self.types());
        let slot = |scalar: Scalar| {
            let values = spec.values_at(form.ty, scalar.bit).or(form.values);
            self.slot(scalar, values, spec.length_at(form.ty, scalar.bit / 8))
        };
        let leaves = types.leaves(form.ty, form.size.into());
        let mut slots: Vec<Slot> = leaves.into_iter().map(|leaf| slot(leaf.scalar)).collect();
        for (field, slot) in types.fields(form.ty).iter().zip(&mut slots) {
            if let (Options::Reference(outer), true) = (&mut slot.options, field.is_outer()) {
                (outer.nullable, outer.is_outer) = (false, true);
            }
        }
        let mut by_byte = vec![(u32::MAX, 0); form.size as usize];
        for (Slot { scalar, .. }, index) in slots.iter().zip(0..) {
            let bytes = scalar.bit / 8..(scalar.bit + u64::from(scalar.width)).div_ceil(8);
            for (first, end) in &mut by_byte[bytes.start as usize..bytes.end as usize] {
                (*first, *end) = (index.min(*first), index + 1);
            }
        }
        let may_widen = !types.is_java()
            && (form.ty == Types::VOID || types.containers(form.ty).next().is_some());
        let openings = slots.iter().filter(|slot| slot.opens).count() as u32 + u32::from(may_widen);
        Plan { form, slots, by_byte, openings }
    }

    fn slot(&self, scalar: Scalar, values: Option<usize>, length: Option<usize>) -> Slot {
        let types = self.types();
        let listed = values.map_or(&[][..], |id| &self.domains.declared[id]);
        let holds_addresses = listed.iter().any(|value| matches!(value, Value::Ptr(..)));
        let options = match types.pointee(scalar.ty) {
            None => self.numbers(scalar, values),
            Some(Types::VOID) if values.is_some() => self.numbers(scalar, values),
            Some(_) if holds_addresses => self.numbers(scalar, values),
            Some(declared) if types.is_java() => self.reference(declared, values, length),
            Some(pointee) => self.pointer(pointee, values, length),
        };
        let opens =
            matches!(options, Options::Pointer { .. } | Options::Array(_) | Options::Reference(_));
        Slot { scalar, options, opens }
    }

    pub(super) fn numbers(&self, scalar: Scalar, values: Option<usize>) -> Options {
        let (first, last) = match self.domains.of(Field::new(scalar, values)) {
            Domain::Range(first, last) => (first, last),
            Domain::Default(last) => (0, last),
            Domain::Listed(values) => {
                let fits = |number: &i128| {
                    matches!(scalar.repr, Repr::Pointer { .. }) || scalar.range().contains(number)
                };
                let targets = values.iter().filter_map(|&value| match value {
                    Value::Int(number) => Some(number).filter(fits).map(Target::Number),
                    Value::Ptr(symbol, offset) => Some(Target::Symbol(symbol, offset)),
                    _ => None,
                });
                return Options::Listed(targets.collect());
            }
        };
        Options::Numbers { first, count: (last - first + 1).max(0) as u64 }
    }

    fn pointer(&self, pointee: TypeId, values: Option<usize>, length: Option<usize>) -> Options {
        let types = self.types();
        let form = |size: u64| {
            (size < address::MAX_OBJECT_BYTES).then_some(Form {
                ty: pointee,
                size: size as u32,
                values,
            })
        };
        let one = types[pointee].size;
        if let Some(length) = length {
            let sizes = self.lengths(length).map(|count| count.saturating_mul(one));
            return Options::Array(sizes.filter_map(form).collect());
        }
        let flexible = types.flexible_member(pointee).and_then(|(offset, element)| {
            Some((offset, element, self.spec.length_at(pointee, offset)?))
        });
        let fresh = match (&types[pointee].kind, flexible) {
            (Kind::Int { .. }, _) if types[pointee].name == "char" && values.is_none() => {
                return Options::Text { letter: pointee, count: self.domains.bounds.values.into() };
            }
            (Kind::Function(_), _) => Vec::new(),
            (_, Some((offset, element, length))) => {
                let size =
                    |count: u64| count.saturating_mul(types[element].size).saturating_add(offset);
                self.lengths(length).filter_map(|count| form(size(count).max(one))).collect()
            }
            _ => Vec::from_iter(form(one)),
        };
        Options::Pointer { pointee, fresh, is_node: types.is_recursive(pointee) }
    }

    pub(super) fn lengths(&self, declaration: usize) -> impl Iterator<Item = u64> {
        self.domains.declared[declaration].iter().filter_map(|value| match *value {
            Value::Int(length) => u64::try_from(length).ok(),
            _ => None,
        })
    }
}
