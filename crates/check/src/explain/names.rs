//! Objects and values as reports write them: `node@0x5581c0` in a core, `node#3` in a snapshot.

use heapwright_dump::memory::Memory;
use heapwright_eval::show_scalar;
use heapwright_heap::{Boxed, Heap, INF, Repr, Scalar, Schema, TypeId};
use heapwright_shape::ir::Ty;

use crate::rope::Rope;
use crate::value::Value;

/// A longer collection is cut short.
const SHOWN_ELEMENTS: usize = 8;
const SHOWN_LETTERS: usize = 60;

#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub schema: &'a Schema,
    pub memory: &'a dyn Memory,
    /// Addresses whose types are known, although the file does not state them.
    pub typed: &'a [(u64, TypeId)],
}

impl Names<'_> {
    /// The object at `address`, which the walk takes for a `ty`.
    pub fn object(&self, address: u64, ty: TypeId) -> String {
        let block = self.memory.block(address);
        let name = |ty: TypeId| self.schema.types[ty].noun();
        let ty = block.as_ref().and_then(|block| block.ty).unwrap_or(ty);
        match (&block, self.memory.number(address)) {
            (Some(block), None) if block.name().is_none() && self.memory.objects().is_some() => {
                format!("{}@{:#x}", name(ty), self.memory.shown(address))
            }
            (Some(_), Some(number)) => format!("{}#{number}", name(ty)),
            (Some(block), _) if block.range.start == address || block.ty.is_some() => {
                block.name().map_or_else(|| format!("{}@{address:#x}", name(ty)), String::from)
            }
            _ => format!("{}@{address:#x}", name(ty)),
        }
    }

    pub fn pointer(&self, address: u64, target: TypeId) -> String {
        if let Some(objects) = self.memory.objects().filter(|_| address != 0) {
            return match objects.boxed(address) {
                Some(Boxed::Text(units)) if units.len() > SHOWN_LETTERS => {
                    Boxed::Text(units[..SHOWN_LETTERS].into()).literal(&self.schema.types) + "…"
                }
                Some(boxed) => boxed.literal(&self.schema.types),
                None => self.object(address, target),
            };
        }
        let Some(block) =
            self.memory.block(address).filter(|b| b.ty.is_some() || b.name().is_some())
        else {
            return if address == 0 { "null".into() } else { format!("{address:#x}") };
        };
        let (start, size) = (block.range.start, block.range.end - block.range.start);
        let (name, offset) = (self.object(start, target), address.wrapping_sub(start));
        let whole = if block.name().is_some() { format!("&{name}") } else { name.clone() };
        let known = self.typed.iter().find(|&&(at, _)| at == start).map(|&(_, ty)| ty);
        let member =
            block.ty.or(known).and_then(|ty| self.schema.types.path_to(ty, size, offset, target));
        match member.as_deref() {
            None | Some("" | "[0]") if offset == 0 => whole,
            None => format!("{whole}{:+}", offset as i64),
            Some(path) if path.starts_with('[') => format!("&{name}{path}"),
            Some(path) => format!("&{name}.{path}"),
        }
    }

    /// A number that a field holds, or could.
    pub fn stored(&self, scalar: &Scalar, number: i128) -> String {
        match self.schema.types.pointee(scalar.ty) {
            Some(target) => self.pointer(number as u64, target),
            None if scalar.repr == Repr::Bool && self.memory.objects().is_some() => {
                (number != 0).to_string()
            }
            None => show_scalar(self.schema, &Heap::default(), scalar, number),
        }
    }

    pub fn value(&self, ty: &Ty, value: &Value) -> String {
        match (ty, value, value.number()) {
            (Ty::Ptr(target), _, Some(address)) => self.pointer(address as u64, *target),
            (Ty::Bool, _, Some(truth)) => (truth != 0).to_string(),
            (_, _, Some(INF)) => "inf".into(),
            (_, _, Some(number)) => {
                if number == -INF {
                    "-inf".into()
                } else {
                    number.to_string()
                }
            }
            (Ty::Seq(element), Value::List(list), _) => format!("[{}]", self.items(element, list)),
            (Ty::Set(element), Value::List(list), _) => {
                format!("{{{}}}", self.items(element, list))
            }
            (Ty::Record(fields), Value::List(parts), _) => self.record(fields, &mut parts.iter()),
            _ => "?".into(),
        }
    }

    /// A value that is spread over registers: one for each field of a record.
    pub fn spread(&self, ty: &Ty, parts: &mut dyn Iterator<Item = &Value>) -> String {
        match ty {
            Ty::Record(fields) => self.record(fields, parts),
            _ => self.value(ty, parts.next().unwrap_or(&Value::Unknown)),
        }
    }

    fn record(&self, fields: &[(String, Ty)], parts: &mut dyn Iterator<Item = &Value>) -> String {
        let shown = fields.iter().map(|(name, ty)| format!("{name}: {}", self.spread(ty, parts)));
        format!("{{ {} }}", shown.collect::<Vec<_>>().join(", "))
    }

    fn items(&self, element: &Ty, list: &Rope<Value>) -> String {
        let mut shown: Vec<_> =
            list.iter().take(SHOWN_ELEMENTS).map(|item| self.value(element, item)).collect();
        shown.extend(
            (list.len() > SHOWN_ELEMENTS)
                .then(|| format!("… {} more", list.len() - SHOWN_ELEMENTS)),
        );
        shown.join(", ")
    }
}
