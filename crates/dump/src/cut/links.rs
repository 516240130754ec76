//! Where objects of each type and size keep their pointers.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use heapwright_heap::{Kind, Scalar, TypeId, Types};

use crate::memory::extract;

#[derive(Clone, Copy)]
pub struct Link {
    scalar: Scalar,
    pub target: TypeId,
    /// It is a member of a union, and may hold something else.
    pub in_union: bool,
}

impl Link {
    /// Its value in an object that has these bytes.
    pub fn value(&self, bytes: &[u8]) -> u64 {
        let Scalar { bit, width, .. } = self.scalar;
        let bits =
            extract(bytes.get(bit as usize / 8..).unwrap_or_default(), bit as u32 % 8, width);
        self.scalar.decode(bits).unwrap_or(0) as u64
    }

    /// Its offset in bits, if it is a whole pointer that straddles two words.
    pub fn unaligned(&self) -> Option<u64> {
        Some(self.scalar.bit).filter(|bit| self.scalar.width == 64 && bit % 64 != 0)
    }
}

#[derive(Default)]
pub struct Links(HashMap<(TypeId, u64), Rc<[Link]>>);

impl Links {
    pub fn of(&mut self, types: &Types, ty: TypeId, size: u64) -> Rc<[Link]> {
        if matches!(types[ty].kind, Kind::Int { .. } | Kind::Float) {
            return Rc::default();
        }
        self.0.entry((ty, size)).or_insert_with(|| find(types, ty, size).into()).clone()
    }
}

fn find(types: &Types, ty: TypeId, size: u64) -> Vec<Link> {
    let (mut links, mut union): (Vec<Link>, Range<u64>) = (Vec::new(), 0..0);
    types.visit(ty, size, &mut |part, offset| {
        if matches!(types[part].kind, Kind::Record { union: true, .. }) && offset >= union.end {
            union = offset..offset + types[part].size;
        }
        let views = types.views(part).iter().map(|view| view.scalar);
        for scalar in types.scalar(part, 0, None).into_iter().chain(views) {
            let scalar = Scalar { bit: scalar.bit + offset * 8, ..scalar };
            if let Some(target) = types.pointee(scalar.ty)
                && scalar.bit + u64::from(scalar.width) <= size * 8
            {
                links.push(Link { scalar, target, in_union: union.contains(&offset) });
            }
        }
    });
    links
}
