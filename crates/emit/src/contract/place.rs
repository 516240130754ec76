//! Places: reading and owning memory, by name where the types are in scope and else by offset.

use heapwright_heap::{Kind, Repr, Scalar, TypeId};
use heapwright_shape::ir::{Expr, ExprKind, Place, Step, Ty};

use super::{Emitter, Need, Target};
use crate::text::call;

pub struct Spot {
    base: String,
    /// The place itself, if C can name it.
    lvalue: Option<String>,
    /// The place is `bit` bits, fewer than 8, into the byte here. `base` may be wild.
    pub address: String,
    bit: u64,
}

fn pointee(pointer: &Expr) -> TypeId {
    if let Ty::Ptr(target) = pointer.ty { target } else { heapwright_heap::Types::VOID }
}

impl Emitter<'_> {
    /// C's name for a type, if it has one here.
    fn spelled(&mut self, ty: TypeId) -> Option<String> {
        self.mentions.types.insert(ty);
        (self.scope.pointer_to(ty) != "void *").then(|| self.scope.types()[ty].spelling.clone())
    }

    pub(super) fn spot(&mut self, place: &Place) -> Spot {
        let values = self.in_order(&place.operands());
        self.spot_from(place, values)
    }

    /// For an `own`, which mentions the base twice.
    fn settled_spot(&mut self, place: &Place) -> Spot {
        let base = self.expr(&place.base);
        let base = self.settled(&place.base, Need::Value, base);
        let indexes = self.in_order(&place.operands()[1..]);
        self.spot_from(place, [vec![base], indexes].concat())
    }

    fn spot_from(&mut self, place: &Place, values: Vec<String>) -> Spot {
        let (types, mut values) = (self.scope.types(), values.into_iter());
        let base = values.next().unwrap_or_default();
        let outer = self.spelled(pointee(&place.base)).filter(|_| base != "NULL");
        let (mut path, mut offsets) = (Some(String::new()), Vec::new());
        let mut is_member = !place.path.is_empty();
        for step in &place.path {
            let suffix = match *step {
                Step::Field { record, index } => {
                    self.mentions.types.insert(record);
                    is_member &= types.fields(record)[index].width.is_none();
                    Some(format!(".{}", types.fields(record)[index].name))
                }
                Step::View { record, .. } => {
                    self.mentions.types.insert(record);
                    None
                }
                Step::Element { stride, length, .. } => {
                    let mut index = values.next().unwrap_or_default();
                    if let Some(length) = length {
                        index = self.fallible("hw_index", [index, length.to_string()]);
                    }
                    offsets.push(call("hw_bytes", [&index, &stride.to_string()]));
                    is_member = false;
                    Some(format!("[{index}]"))
                }
            };
            path = path.zip(suffix).map(|(path, suffix)| path + &suffix);
        }
        let named = outer.zip(path);
        match &named {
            Some((outer, path)) if is_member => offsets.push(call("offsetof", [outer, &path[1..]])),
            _ if place.bit >= 8 => offsets.push((place.bit / 8).to_string()),
            _ => {}
        }
        let lvalue = named.map(|(_, path)| match path.strip_prefix('.') {
            Some(members) => format!("{base}->{members}"),
            None if path.is_empty() => format!("(*{base})"),
            None => format!("{base}{path}"),
        });
        let address = match offsets.is_empty() {
            true => base.clone(),
            false => call("hw_past", [&base, &offsets.join(" + ")]),
        };
        Spot { base, lvalue, address, bit: place.bit % 8 }
    }

    pub(super) fn container(&mut self, ty: &Ty, of: &Expr, offset: u64, member: &str) -> String {
        let outer = if let Ty::Ptr(outer) = *ty { self.spelled(outer) } else { None };
        let offset = outer.map_or(offset.to_string(), |outer| call("offsetof", [&*outer, member]));
        format!("(({}){})", self.c_type(ty), call("hw_container", [self.expr(of), offset]))
    }

    pub(super) fn read(&mut self, place: &Place, ty: &Ty) -> String {
        let (spot, sure) = (self.spot(place), self.sure_reads.contains(&(place as _)));
        let Some(scalar) = place.scalar else { return "0".into() };
        let Scalar { width, repr, .. } = scalar;
        // A `_Bool` may hold any byte, which C need not read as true or false.
        let value = match spot.lvalue.filter(|_| sure && repr != Repr::Bool) {
            Some(lvalue) if self.reads_as_it_is(place, scalar) => return lvalue,
            Some(lvalue) => lvalue,
            None => {
                let args = [spot.address, spot.bit.to_string(), width.to_string()];
                let bits =
                    if sure { call("hw_bits", args) } else { self.fallible("hw_load", args) };
                match repr {
                    Repr::Signed => call("hw_signed", [bits, width.to_string()]),
                    Repr::Float => call("hw_real", [bits, width.to_string()]),
                    Repr::Pointer { low: low @ 1.. } => format!("({bits} << {low})"),
                    _ => bits,
                }
            }
        };
        match repr {
            Repr::Signed => value,
            Repr::Unsigned if width == 64 => format!("(hw_int){value}"),
            Repr::Unsigned => format!("(int64_t){value}"),
            Repr::Bool => format!("({value} != 0)"),
            Repr::Float => call("hw_whole", ["hw", &value]),
            Repr::Pointer { .. } => format!("(({})(uintptr_t){value})", self.c_type(ty)),
        }
    }

    /// Whether the place's own C type will do for its value.
    fn reads_as_it_is(&self, place: &Place, scalar: Scalar) -> bool {
        match self.scope.types()[place.ty].kind {
            Kind::Pointer(target) => self.scope.pointer_to(target) != "void *",
            _ => scalar.repr == Repr::Signed,
        }
    }

    pub(super) fn is_owned(&mut self, place: &Place) -> String {
        let spot = self.spot(place);
        call("hw_owns", ["hw", &spot.address, &spot.bit.to_string(), "1"])
    }

    /// What the base of a claim must be a multiple of. A guard goes on to read members by name.
    fn alignment(&mut self, place: &Place) -> u64 {
        let align = self.scope.types()[pointee(&place.base)].align.max(1);
        let strides = place.path.iter().fold(0, |strides, step| match step {
            Step::Element { stride, .. } => strides | stride,
            _ => strides,
        });
        self.mentions.claim_bits |= (align | strides) << 3 | place.bit | place.width;
        if place.path.is_empty() || self.target == Target::Guard { align } else { 1 }
    }

    pub(super) fn own(&mut self, place: &Place, label: &str) {
        let (spot, align) = (self.settled_spot(place), self.alignment(place));
        let whole = place.path.is_empty() && place.width == self.scope.types()[place.ty].size * 8;
        let claim = match self.spelled(place.ty) {
            Some(ty) if whole => call("HW_OWN", [&spot.base, &ty, label]),
            _ => {
                let [align, bit, width] = [align, spot.bit, place.width].map(|n| n.to_string());
                call("hw_own", ["hw", &spot.base, &align, &spot.address, &bit, &width, label])
            }
        };
        self.give_up_if(&format!("!{claim}"));
        if let ExprKind::Local(_) = place.base.kind {
            self.function.subject = Some(spot.base);
        }
    }

    pub(super) fn own_range(
        &mut self,
        first: &Place,
        ends: [&Expr; 2],
        length: Option<u64>,
        label: &str,
    ) {
        let [from, to] = ends.map(|end| {
            let value = self.expr(end);
            self.settled(end, Need::Value, value)
        });
        self.open(format!("if ({from} < {to})"));
        let (spot, align) = (self.settled_spot(first), self.alignment(first).to_string());
        self.mentions.types.insert(first.ty);
        if let Some(length) = length {
            self.function.fallible = true;
            self.line(format!("if ({from} < 0 || {to} > {length})"));
            self.line("    return hw_undefined(hw, \"an index out of range\");");
        }
        let size = self.scope.types()[first.ty].size.to_string();
        let (address, count) = match &*from {
            "0" => (spot.address, to),
            _ => (
                call("hw_past", [spot.address, call("hw_bytes", [&from, &size])]),
                call("hw_sub", ["hw", &to, &from]),
            ),
        };
        let width = format!("8 * {}", call("hw_bytes", [count, size]));
        let claim = call("hw_own", ["hw", &spot.base, &align, &address, "0", &width, label]);
        self.give_up_if(&format!("!{claim}"));
        self.out.close();
    }
}
