//! The rules that touch memory: finding a place, owning it, and reading it.

use std::ops::Range;

use heapwright_heap::{Patch, Repr, Scalar, TypeId, Types};
use heapwright_shape::Span;
use heapwright_shape::ir::{Arith, Expr, Place, Step, Ty};

use crate::expr::ill_typed;
use crate::footprint::Claim;
use crate::judge::{Reading, Role};
use crate::outcome::{Outcome, Stop};
use crate::show::extent;
use crate::value::{Pointer, Value};
use crate::walker::Walker;

/// A place once its base and indexes are evaluated. It may lie anywhere, or nowhere.
pub(crate) struct Site {
    pub base: Pointer,
    /// The type that `base` points to.
    pub target: TypeId,
    /// The way from `base`, with each index as a number: `.slots[2].next`.
    pub steps: String,
    /// Measured from `base`.
    pub bits: Range<i128>,
}

/// Why a site cannot be owned or read.
pub(crate) enum Fault {
    Null,
    /// It is in no object.
    Wild,
    Freed(usize),
    Misaligned(u64),
    /// The object is not of the class that it is used as.
    Miscast,
    /// These bits, measured from the start of this object, are not all inside it.
    Outside(usize, Range<i128>),
    /// Some of these bits of this object are owned already.
    Owned(usize, Range<u64>),
    /// Some of these bits of this object are not owned.
    Unowned(usize, Range<u64>),
}

impl<'a> Walker<'a, '_> {
    fn site(&mut self, place: &'a Place, span: Span) -> Outcome<Site> {
        let types = &self.spec.schema.types;
        let base = self.pointer(&place.base)?;
        let (mut steps, mut bit) = (String::new(), i128::from(place.bit));
        for step in &place.path {
            match step {
                Step::Field { .. } | Step::View { .. } if !self.explains() => {}
                Step::Field { record, index } => {
                    steps.extend([".", &types.fields(*record)[*index].name]);
                }
                Step::View { record, index } => {
                    steps.extend([".", &types.views(*record)[*index].name]);
                }
                Step::Element { index, stride, length } => {
                    let index = self.int(index)?;
                    if let Some(length) = length.or_else(|| self.array_length(&base))
                        && !(0..length.into()).contains(&index)
                    {
                        return Err(self.bad_index(index, length, span));
                    }
                    bit = self.advance(bit, index, *stride, span)?;
                    if self.explains() {
                        steps += &format!("[{index}]");
                    }
                }
            }
        }
        let bits = bit..bit.saturating_add(place.width.into());
        Ok(Site { base, target: pointee(&place.base), steps, bits })
    }

    fn array_length(&self, base: &Pointer) -> Option<u64> {
        self.spec.schema.types.is_java().then(|| self.length_at(base.address))?
    }

    /// `bit`, moved on by `count` elements of `stride` bytes.
    fn advance(&self, bit: i128, count: i128, stride: u64, span: Span) -> Outcome<i128> {
        let distance = self.apply(Arith::Mul, count, i128::from(stride) * 8, span)?;
        self.apply(Arith::Add, bit, distance, span)
    }

    /// The live object that holds all of a site, and the site's bits in it. The base alone decides
    /// which object that is, so no index can reach from one object into another.
    fn resolve(&self, site: &Site) -> Result<(usize, Range<u64>), Fault> {
        if site.base.address == 0 {
            return Err(Fault::Null);
        }
        let (object, offset) = self.heap.locate(site.base.address).ok_or(Fault::Wild)?;
        if self.heap.objects[object].freed {
            return Err(Fault::Freed(object));
        }
        let types = &self.spec.schema.types;
        if types.is_java() && !types.extends(self.heap.objects[object].ty, site.target) {
            return Err(Fault::Miscast);
        }
        let moved = |bit: i128| bit.saturating_add(i128::from(offset) * 8);
        let (start, end) = (moved(site.bits.start), moved(site.bits.end));
        if start < 0 || end > i128::from(extent(&self.spec.schema, self.heap, object)) * 8 {
            return Err(Fault::Outside(object, start..end));
        }
        Ok((object, start as u64..end as u64))
    }

    pub fn own(&mut self, place: &'a Place, span: Span) -> Outcome<()> {
        let mut site = self.site(place, span)?;
        if self.spec.schema.types.is_java()
            && place.path.is_empty()
            && let Some((object, _)) = self.heap.locate(site.base.address)
        {
            site.bits.end = i128::from(extent(&self.spec.schema, self.heap, object)) * 8;
        }
        let align = self.spec.schema.types[site.target].align.max(1);
        let inside = self.resolve(&site).is_ok();
        if inside && place.path.is_empty() && !site.base.address.is_multiple_of(align) {
            return Err(self.cannot_own(&site, Fault::Misaligned(align), span));
        }
        self.claim(&site, self.in_recursive_pred(), span)
    }

    pub fn own_range(
        &mut self,
        first: &'a Place,
        (from, to): (&'a Expr, &'a Expr),
        length: Option<u64>,
        span: Span,
    ) -> Outcome<()> {
        let (from, to) = (self.int(from)?, self.int(to)?);
        if to <= from {
            return Ok(());
        }
        // The range is what must lie in the array, and it may have no element 0.
        let mut site = match self.spec.schema.types.is_java() {
            true => {
                let (base, target) = (self.pointer(&first.base)?, pointee(&first.base));
                Site { base, target, steps: String::new(), bits: 0..0 }
            }
            false => self.site(first, span)?,
        };
        if let Some(length) = length.or_else(|| self.array_length(&site.base))
            && (from < 0 || to > length.into())
        {
            return Err(self.bad_range(from, to, length, span));
        }
        let (start, stride) = (site.bits.start, self.spec.schema.types[first.ty].size);
        site.bits =
            self.advance(start, from, stride, span)?..self.advance(start, to, stride, span)?;
        if self.explains() {
            let array = site.steps.strip_suffix("[0]").unwrap_or(&site.steps);
            site.steps = format!("{array}[{from}..{to}]");
        }
        self.claim(&site, self.in_recursive_pred(), span)
    }

    fn in_recursive_pred(&self) -> bool {
        self.frame.pred.is_some_and(|pred| self.spec.preds[pred].recursive)
    }

    fn claim(&mut self, site: &Site, counts: bool, span: Span) -> Outcome<()> {
        let (object, bits) = self.resolve(site).map_err(|f| self.cannot_own(site, f, span))?;
        if bits.is_empty() {
            self.usage[object].counts |= counts && self.spec.schema.types.is_java();
            return Ok(());
        }
        if let Some(owner) = self.footprint.overlap(object, bits.clone()).map(|claim| claim.frame) {
            if self.aliased(owner) {
                self.claims += 1;
                return Ok(());
            }
            return Err(self.cannot_own(site, Fault::Owned(object, bits), span));
        }
        let route = site.base.route.clone().into_member(site.steps.clone());
        self.footprint.add(object, Claim { bits, route, frame: self.frame.serial });
        self.used_as(object, site.target);
        self.usage[object].route.get_or_insert_with(|| site.base.route.clone());
        self.usage[object].counts |= counts;
        self.frame.subject.get_or_insert(object);
        self.claims += 1;
        Ok(())
    }

    /// Keeps the outermost of the types at which an object is used.
    pub fn used_as(&mut self, object: usize, ty: TypeId) {
        let (types, known) = (&self.spec.schema.types, &mut self.usage[object].ty);
        let encloses =
            |inner: TypeId| types[ty].size > types[inner].size || types.holds(ty, 0, inner);
        if ty != Types::VOID && known.is_none_or(encloses) {
            *known = Some(ty);
        }
    }

    pub fn read(&mut self, place: &'a Place, whole: &Expr) -> Outcome<Value> {
        let span = whole.span;
        let site = self.site(place, span)?;
        let scalar = place.scalar.ok_or_else(|| ill_typed(span))?;
        let (object, bits) = self.resolve(&site).map_err(|f| self.cannot_read(&site, f, span))?;
        if !self.footprint.covers(object, bits.clone()) {
            return Err(self.cannot_read(&site, Fault::Unowned(object, bits), span));
        }
        if self.explains() {
            self.used_as(object, site.target);
        } else if self.is_unstated(object, bits.start) {
            return Err(Stop::not_modelled("a part of a global that the input does not set", span));
        }
        let stored = self.bits(object, bits.start, scalar.width);
        let Some(number) = scalar.decode(stored) else {
            let what = format!("a float that is not a whole number ({})", scalar.float(stored));
            return Err(Stop::not_modelled(what, span));
        };
        if !self.explains() {
            if let Some(readings) = self.readings() {
                let (scalar, role) = (Scalar { bit: bits.start, ..scalar }, Role::of(&whole.ty));
                readings.push(Reading { object, scalar, values: place.values, role });
            }
            return Ok(Value::bare(&whole.ty, number));
        }
        let route = site.base.route.load(site.steps, (object, bits.start));
        self.frame.seen.read(number as u64, &route);
        Ok(match whole.ty {
            Ty::Ptr(_) => Value::Ptr(Pointer { address: number as u64, route }),
            _ => Value::scalar(&whole.ty, number),
        })
    }

    /// Whether this is a bit of a global that keeps the program's initial value.
    fn is_unstated(&self, object: usize, bit: u64) -> bool {
        let sets =
            |patch: &Patch| patch.object as usize == object && patch.bits.contains(&(bit as u32));
        object < self.spec.schema.symbols.len() && !self.heap.patches.iter().any(sets)
    }

    /// What the heap does not hold of a global reads as zero.
    fn bits(&self, object: usize, bit: u64, width: u32) -> u64 {
        let held = u64::from(self.heap.objects[object].size) * 8;
        match held.saturating_sub(bit).min(width.into()) {
            0 => 0,
            width => self.heap.bits(object, bit, width as u32),
        }
    }

    pub fn address(&mut self, place: &'a Place, span: Span) -> Outcome<Value> {
        let mut site = self.site(place, span)?;
        let address = site.base.address.wrapping_add((site.bits.start >> 3) as u64);
        // A sentinel seen through `container_of` is too small to be of that type.
        site.bits = 0..i128::from(self.spec.schema.types[site.target].size) * 8;
        if let Ok((object, _)) = self.resolve(&site) {
            self.used_as(object, site.target);
        }
        Ok(Value::Ptr(Pointer { address, route: site.base.route.into_member(site.steps) }))
    }

    pub fn owned(&mut self, place: &'a Place, span: Span) -> Outcome<Value> {
        let mut site = self.site(place, span)?;
        site.bits.end = site.bits.start.saturating_add(1);
        let found = self.resolve(&site);
        Ok(Value::Bool(found.is_ok_and(|(object, bit)| self.footprint.covers(object, bit))))
    }

    pub fn string(&mut self, pointer: &'a Expr, span: Span) -> Outcome<Value> {
        let base = self.pointer(pointer)?;
        let mut site = Site { base, target: pointee(pointer), steps: String::new(), bits: 0..8 };
        let mut bytes = Vec::new();
        loop {
            let (object, bits) = self.resolve(&site).map_err(|fault| match fault {
                Fault::Outside(object, _) if !bytes.is_empty() => {
                    self.unterminated(&site, object, span)
                }
                fault => self.cannot_own(&site, fault, span),
            })?;
            match self.bits(object, bits.end - 8, 8) {
                0 => break,
                byte => bytes.push(Value::Int(byte.into())),
            }
            if let Some(readings) = self.readings() {
                let scalar =
                    Scalar { ty: site.target, bit: bits.end - 8, width: 8, repr: Repr::Unsigned };
                readings.push(Reading { object, scalar, values: None, role: Role::Letter });
            }
            site.bits.end += 8;
        }
        self.claim(&site, false, span)?;
        Ok(Value::Seq(bytes.into_iter().collect()))
    }
}

fn pointee(pointer: &Expr) -> TypeId {
    if let Ty::Ptr(target) = pointer.ty { target } else { Types::VOID }
}
