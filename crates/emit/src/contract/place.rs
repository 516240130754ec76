//! Places: reading and owning memory, by name where the types are in scope and else by offset.

use heapwright_heap::{Kind, Repr, Scalar};
use heapwright_shape::ir::{Expr, ExprKind, Place, Step, Ty};

use super::Emitter;
use crate::text::{bare, call};

pub struct Spot {
    base: String,
    /// The place itself, if C can name it and take its address.
    lvalue: Option<String>,
    /// The place is `bit` bits, fewer than 8, into the byte here.
    pub address: String,
    bit: u64,
}

impl Emitter<'_> {
    pub(super) fn spot(&mut self, place: &Place) -> Spot {
        let values = self.in_order(&place.operands());
        self.spot_from(place, values)
    }

    /// For an `own`, which mentions the base twice.
    fn settled_spot(&mut self, place: &Place) -> Spot {
        let base = self.expr(&place.base);
        let base = self.settled(&place.base, base);
        let indexes = self.in_order(&place.operands()[1..]);
        self.spot_from(place, [vec![base], indexes].concat())
    }

    fn spot_from(&mut self, place: &Place, values: Vec<String>) -> Spot {
        let types = self.scope.types();
        let mut values = values.into_iter();
        let base = values.next().unwrap_or_default();
        let typed = self.c_type(&place.base.ty) != "void *";
        let pointer = if base == "NULL" {
            format!("(({})NULL)", self.c_type(&place.base.ty))
        } else {
            base.clone()
        };
        let mut lvalue = typed.then(String::new);
        let mut address = format!("(char *){base}");
        for (position, step) in place.path.iter().enumerate() {
            let suffix = match *step {
                Step::Field { record, index } => {
                    let field = &types.fields(record)[index];
                    let dot = if position == 0 { "->" } else { "." };
                    field.width.is_none().then(|| format!("{dot}{}", field.name))
                }
                Step::View { .. } => None,
                Step::Element { stride, length, .. } => {
                    let index = values.next().unwrap_or_default();
                    let index = match length {
                        Some(length) => call("hw_index", [index, length.to_string()]),
                        None => call("hw_step", [index]),
                    };
                    address += &format!(" + {index} * {stride}");
                    Some(format!("[{index}]"))
                }
            };
            lvalue = lvalue.zip(suffix).map(|(path, suffix)| path + &suffix);
        }
        let whole = place.width == types[place.ty].size * 8 && place.width > 0;
        let lvalue = lvalue
            .filter(|_| whole)
            .map(|path| if path.is_empty() { format!("(*{pointer})") } else { pointer + &path });
        let address = match &lvalue {
            _ if place.path.is_empty() => base.clone(),
            Some(lvalue) => format!("&{lvalue}"),
            None if place.bit < 8 => format!("({address})"),
            None => format!("({address} + {})", place.bit / 8),
        };
        Spot { base, lvalue, address, bit: place.bit % 8 }
    }

    /// Whether an `own` above has certainly claimed this place.
    fn is_surely_owned(&self, place: &Place) -> bool {
        let (&ExprKind::Local(local), &Ty::Ptr(outer)) = (&place.base.kind, &place.base.ty) else {
            return false;
        };
        let mut bits = place.bit..place.bit + place.width;
        for step in &place.path {
            match step {
                Step::Element { length: None, .. } => return false,
                Step::Element { .. } => bits = 0..self.scope.types()[outer].size * 8,
                _ => {}
            }
        }
        self.owned.iter().any(|(known, owned)| {
            *known == local && owned.start <= bits.start && bits.end <= owned.end
        })
    }

    pub(super) fn read(&mut self, place: &Place, ty: &Ty) -> String {
        let (spot, sure) = (self.spot(place), self.is_surely_owned(place));
        let Some(Scalar { width, repr, .. }) = place.scalar else { return "0".into() };
        let address = match sure {
            true => spot.address,
            false => call(
                "hw_readable",
                ["hw", &spot.address, &spot.bit.to_string(), &width.to_string()],
            ),
        };
        let whole = spot.bit == 0 && matches!(width, 8 | 16 | 32 | 64);
        let value = match (spot.lvalue, repr) {
            (Some(lvalue), _) if repr != Repr::Bool => {
                if sure {
                    lvalue
                } else {
                    call("HW_READ", [lvalue])
                }
            }
            (_, Repr::Float) => {
                format!("*({} *){address}", if width == 32 { "float" } else { "double" })
            }
            (_, Repr::Pointer { low: 0 }) if width == 64 => format!("*(void **){address}"),
            (_, Repr::Signed) if whole => format!("(*(int{width}_t *){address})"),
            (_, Repr::Unsigned | Repr::Bool) if whole => format!("*(uint{width}_t *){address}"),
            _ => {
                let bits = call("hw_bits", [address, spot.bit.to_string(), width.to_string()]);
                match repr {
                    Repr::Signed => call("hw_signed", [bits, width.to_string()]),
                    Repr::Pointer { low } => format!("({bits} << {low})"),
                    _ => bits,
                }
            }
        };
        let is_plain = |this: &Self| match this.scope.types()[place.ty].kind {
            Kind::Pointer(target) => {
                this.scope.pointer_to(target) != "void *" && !value.starts_with(['*', '('])
            }
            _ => false,
        };
        match repr {
            Repr::Signed => value,
            Repr::Unsigned => format!("((hw_int){value})"),
            Repr::Bool => format!("({value} != 0)"),
            Repr::Float => call("hw_whole", [value]),
            Repr::Pointer { .. } if is_plain(self) => value,
            Repr::Pointer { .. } => format!("(({}){value})", self.c_type(ty)),
        }
    }

    pub(super) fn is_owned(&mut self, place: &Place) -> String {
        let spot = self.spot(place);
        call("hw_owns", ["hw", &spot.address, &spot.bit.to_string(), "1"])
    }

    pub(super) fn own(&mut self, place: &Place, label: &str) {
        let spot = self.settled_spot(place);
        let claim = match &spot.lvalue {
            Some(_) if place.path.is_empty() => call("HW_OWN", [&spot.base, label]),
            Some(lvalue) => call("HW_OWN_PART", [&spot.base, lvalue, label]),
            None => {
                let align = if place.path.is_empty() {
                    self.scope.types()[place.ty].align.max(1)
                } else {
                    1
                };
                let numbers = [align, spot.bit, place.width].map(|number| number.to_string());
                call(
                    "hw_own",
                    ["hw", &spot.base, &numbers[0], &spot.address, &numbers[1], &numbers[2], label],
                )
            }
        };
        self.out.line(claim + ";");
        if let ExprKind::Local(local) = place.base.kind
            && place.operands().len() == 1
        {
            self.owned.push((local, place.bit..place.bit + place.width));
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
            self.settled(end, value)
        });
        self.out.open(format!("if ({from} < {to})"));
        let (spot, size) = (self.settled_spot(first), first.width / 8);
        let start = match length {
            Some(length) => {
                self.out.line(format!("hw_index((hw_int){to} - 1, {length});"));
                call("hw_index", [from.clone(), length.to_string()])
            }
            None => call("hw_step", [&from]),
        };
        let align =
            if first.path.is_empty() { self.scope.types()[first.ty].align.max(1) } else { 1 };
        let address = format!("(char *){} + {start} * {size}", spot.address);
        let width = format!("hw_width(hw_sub({}, {}), {size})", bare(&to), bare(&from));
        self.out.line(
            call("hw_own", ["hw", &spot.base, &align.to_string(), &address, "0", &width, label])
                + ";",
        );
        self.out.close();
    }
}
