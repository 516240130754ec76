//! What the machine's operations mean on terms. A register's term is its sign-extended value.

use heapwright_heap::{BoxKind, address};
use heapwright_logic::{Bitwise, Bool, Int};
use heapwright_machine::Fault;
use heapwright_machine::ir::{Arith, Test};

use crate::access::{View, load};
use crate::end::{End, Outcome};
use crate::host::Host;
use crate::pilot::Cause;
use crate::state::State;

/// Real objects are aligned at least to this, so these bits of an address are the same in any run.
const ALIGNMENT: i128 = 8;

/// The size of the number in a box that `valueOf` may or may not share. It is the first field.
pub fn box_bytes(kind: BoxKind) -> Option<u8> {
    match kind {
        BoxKind::Byte => Some(1),
        BoxKind::Short | BoxKind::Character => Some(2),
        BoxKind::Integer => Some(4),
        BoxKind::Long => Some(8),
        _ => None,
    }
}

fn depends_on_addresses() -> End {
    End::not_modelled("a result that depends on where objects lie")
}

#[inline]
pub fn number<'p>(host: &mut impl Host<'p>, term: Int) -> Outcome<Int> {
    if term.literal().is_some() {
        return Ok(term);
    }
    let term = if host.state().has_address(term) { host.settle(term)? } else { term };
    Ok(host.state().logic.normal(term))
}

impl State<'_> {
    /// The window of an address, with a tag in it or not.
    #[inline]
    fn window(&self, term: Int) -> Option<u64> {
        let bits = term.offset() as u64;
        self.is_address(bits).then_some((bits & address::MASK) >> address::WINDOW_BITS)
    }

    /// Whether an operation on an address gives what it would wherever the object lay.
    #[cold]
    fn is_portable(&mut self, op: Arith, a: Int, b: Int) -> bool {
        let (first, second) = (self.window(a), self.window(b));
        let (least, most) = self.logic.range(if first.is_some() { b } else { a });
        let middle = i128::from(address::MASK) & -ALIGNMENT;
        match op {
            Arith::Sub | Arith::ExactSub if second.is_some() => first == second,
            Arith::Xor if first.is_some() && second.is_some() => first == second,
            _ if first.is_some() && second.is_some() => false,
            Arith::Add | Arith::ExactAdd | Arith::Sub | Arith::ExactSub => true,
            Arith::And | Arith::Or | Arith::Xor if least != most => 0 <= least && most < ALIGNMENT,
            Arith::And => [0, middle].contains(&(least & middle)),
            Arith::Or | Arith::Xor => least & middle == 0,
            Arith::Shr | Arith::UnsignedShr => first.is_some() && least >= 48,
            _ => false,
        }
    }

    fn require(&mut self, condition: Bool, fault: Fault) -> Outcome {
        let is_undefined = matches!(fault, Fault::Overflow | Fault::BadShift);
        let holds = match &mut self.provisos {
            Some(provisos) if fault == Fault::Overflow => {
                provisos.push(condition);
                true
            }
            // The real code would go on, so there is nothing to show.
            _ if is_undefined && self.pilot.is_some() && !self.is_attempting => {
                self.trust(condition)?
            }
            _ => self.expect(condition)?,
        };
        if holds { Ok(()) } else { Err(fault.into()) }
    }

    fn exact(&mut self, result: Int, width: u32) -> Outcome<Int> {
        let fits = self.logic.within(result, -(1i128 << (width - 1)), (1i128 << (width - 1)) - 1);
        self.require(fits, Fault::Overflow).map(|()| result)
    }

    #[inline]
    pub(crate) fn arith(&mut self, op: Arith, width: u8, a: Int, b: Int) -> Outcome<Int> {
        let is_short = self.has_short_pointers && width == 32;
        let width = if is_short && (self.is_pointer(a) || self.is_pointer(b)) { 64 } else { width };
        if width == 64 && self.window(a).or(self.window(b)).is_some() && !self.is_portable(op, a, b)
        {
            return Err(depends_on_addresses());
        }
        match (a.literal(), b.literal()) {
            (Some(a), Some(b)) => Ok(Int::from(op.on_known(width, a as u64, b as u64)? as i64)),
            _ => self.unknown_arith(op, width.into(), a, b),
        }
    }

    fn unknown_arith(&mut self, op: Arith, width: u32, a: Int, b: Int) -> Outcome<Int> {
        use Arith::*;
        let result = match op {
            Add | ExactAdd => self.logic.add(a, b),
            Sub | ExactSub => self.logic.sub(a, b),
            Mul | ExactMul => self.logic.mul(a, b),
            Div | Rem | UnsignedDiv | UnsignedRem => self.divide(op, width, a, b)?,
            Shl | Shr | UnsignedShr => {
                let is_allowed = self.logic.within(b, 0, width - 1);
                self.require(is_allowed, Fault::BadShift)?;
                self.logic.assume(is_allowed)?;
                let power = 1 << self.number(b, "a shift")?;
                let a = if op == UnsignedShr { self.logic.unsigned(a, width) } else { a };
                if op == Shl { self.logic.scale(a, power) } else { self.logic.floor(a, power) }
            }
            And => self.logic.bitwise(Bitwise::And, a, b),
            Or => self.logic.bitwise(Bitwise::Or, a, b),
            Xor => self.logic.bitwise(Bitwise::Xor, a, b),
        };
        match op {
            ExactAdd | ExactSub | ExactMul | Div => self.exact(result, width),
            _ => Ok(self.logic.signed(result, width)),
        }
    }

    fn divide(&mut self, op: Arith, width: u32, mut a: Int, mut b: Int) -> Outcome<Int> {
        let is_zero = self.logic.eq(b, 0);
        self.require(!is_zero, Fault::DivisionByZero)?;
        b = self.divisor(b)?;
        if matches!(op, Arith::UnsignedDiv | Arith::UnsignedRem) {
            (a, b) = (self.logic.unsigned(a, width), self.logic.unsigned(b, width));
        } else if op == Arith::Rem {
            let (is_least, negates) =
                (self.logic.eq(a, -(1i128 << (width - 1))), self.logic.eq(b, -1));
            let overflows = self.logic.and(is_least, negates);
            self.require(!overflows, Fault::Overflow)?;
        }
        Ok(match op {
            Arith::Div | Arith::UnsignedDiv => self.logic.quotient(a, b),
            _ => self.logic.remainder(a, b),
        })
    }

    /// Only the lowest bits of an address are known.
    #[inline]
    pub(crate) fn narrow(&mut self, value: Int, width: u8) -> Int {
        let mut value = value;
        if (4..48).contains(&width) && self.window(value).is_some() {
            let (low, high) =
                (self.logic.modulo(value, ALIGNMENT), self.fresh_junk(u32::from(width) - 3));
            value = self.logic.combine(low, ALIGNMENT, high);
        }
        self.logic.signed(value, width.into())
    }

    /// Sign extension keeps the unsigned order, so the fewest bits that hold both will do.
    pub(crate) fn unsigned_pair(&mut self, a: Int, b: Int) -> (Int, Int) {
        let ((p, q), (r, s)) = (self.logic.range(a), self.logic.range(b));
        let fits = |&width: &u32| -(1 << (width - 1)) <= p.min(r) && q.max(s) < 1 << (width - 1);
        let width = [8, 16, 32].into_iter().find(fits).unwrap_or(64);
        (self.logic.unsigned(a, width), self.logic.unsigned(b, width))
    }

    fn shareable_box(&mut self, address: i128) -> Option<(u32, u8)> {
        let (id, _) = self.locate(address as u64)?;
        let (tag, types) = (self.memory[id].tag, self.types);
        let kind = types.boxes(self.layout(tag).filter(|layout| layout.is_box)?.ty)?;
        box_bytes(kind).map(|bytes| (tag, bytes))
    }
}

/// Forks where the outcome is open. A pilot first takes the outcome that is `wanted`.
#[inline]
pub fn test<'p>(
    host: &mut impl Host<'p>,
    test: Test,
    (a, b): (Int, Int),
    wanted: bool,
) -> Outcome<bool> {
    let state = host.state();
    let (a, b) = (state.logic.normal(a), state.logic.normal(b));
    if let Test::Eq | Test::Ne = test {
        let is_upright = test == Test::Eq;
        return equal(host, a, b, wanted == is_upright).map(|is_equal| is_equal == is_upright);
    }
    let condition = order(host, test, a, b)?;
    host.state().lean(condition, wanted, Cause::Branch)
}

/// When a test holds. It is unsure of two references, which may be boxes.
pub fn condition<'p>(host: &mut impl Host<'p>, test: Test, a: Int, b: Int) -> Outcome<Bool> {
    let state = host.state();
    match test {
        Test::Eq | Test::Ne
            if state.types.is_java() && state.is_pointer(a) && state.is_pointer(b) =>
        {
            Err(End::Unsure)
        }
        Test::Eq | Test::Ne => Ok(same_word(host, a, b)?.being(test == Test::Eq)),
        _ => order(host, test, a, b),
    }
}

#[inline]
fn order<'p>(host: &mut impl Host<'p>, test: Test, a: Int, b: Int) -> Outcome<Bool> {
    let (mut a, mut b) = (number(host, a)?, number(host, b)?);
    let state = host.state();
    if state.window(a).zip(state.window(b)).is_some_and(|(one, other)| one != other) {
        return Err(depends_on_addresses());
    } else if let (Some(a), Some(b)) = (a.literal(), b.literal()) {
        return Ok(Bool::of(test.holds(a as u64, b as u64)));
    } else if let Test::UnsignedLt | Test::UnsignedLe = test {
        (a, b) = state.unsigned_pair(a, b);
    }
    let is_strict = matches!(test, Test::Lt | Test::UnsignedLt);
    Ok(if is_strict { state.logic.lt(a, b) } else { state.logic.le(a, b) })
}

#[inline]
fn same_word<'p>(host: &mut impl Host<'p>, a: Int, b: Int) -> Outcome<Bool> {
    let state = host.state();
    match state.has_address(a) || state.has_address(b) {
        true => host.equal(a, b),
        false
            if a.literal()
                .zip(b.literal())
                .is_some_and(|(a, b)| state.may_be_reused(a as u64, b as u64)) =>
        {
            Err(depends_on_addresses())
        }
        false => Ok(state.logic.equal_words(a, b)),
    }
}

#[inline]
fn equal<'p>(host: &mut impl Host<'p>, a: Int, b: Int, wanted: bool) -> Outcome<bool> {
    if a.literal().is_none() || b.literal().is_none() {
        let is_equal = same_word(host, a, b)?;
        if host.state().lean(is_equal, wanted, Cause::Branch)? {
            return Ok(true);
        }
    }
    let state = host.state();
    let (Some(a), Some(b)) = (state.logic.constant(a), state.logic.constant(b)) else {
        return Ok(false);
    };
    if a != b && state.may_be_reused(a as u64, b as u64) {
        return Err(depends_on_addresses());
    } else if a == b || a == 0 || b == 0 || !state.types.is_java() {
        return Ok(a == b);
    }
    // Two boxes of one number may be one object, or not.
    let Some((_, bytes)) =
        state.shareable_box(a).filter(|&kind| Some(kind) == state.shareable_box(b))
    else {
        return Ok(false);
    };
    let (a, b) =
        (load(host, a as u64, bytes, View::Current)?, load(host, b as u64, bytes, View::Current)?);
    let state = host.state();
    let is_equal = state.logic.eq(a, b);
    if state.caller.is_some() {
        let is_shared = state.logic.within(a, -128, 127);
        return Ok(state.decide(is_equal)? && state.decide(is_shared)?);
    }
    Ok(state.decide(is_equal)? && state.choose(2)? == 0)
}

/// `base + index * scale`. What leaves its object stays at the edge of its window, out of bounds.
#[inline]
pub fn offset<'p>(host: &mut impl Host<'p>, base: Int, index: Int, scale: i64) -> Outcome<Int> {
    let index = number(host, index)?;
    let distance = host.state().logic.scale(index, scale.into());
    if distance
        .literal()
        .is_some_and(|known| known.unsigned_abs() < address::MAX_OBJECT_BYTES.into())
    {
        return Ok(host.state().logic.add(base, distance));
    }
    if let Some(spot) = crate::indexing::spot(host, base)? {
        return host.state().roam(spot, distance);
    }
    let start = crate::access::address(host, base)?;
    let state = host.state();
    let Some((id, at)) = state.locate(start) else { return Ok(Int::from(start as i64)) };
    if state.pilot.is_some() {
        return state.roam((id, at.into()), distance);
    }
    let (bytes, edge) =
        (state.memory[id].bytes.clone(), state.memory[id].address - address::MAX_OBJECT_BYTES / 2);
    let is_inside = state.logic.within(distance, bytes.start - at, bytes.end - at);
    if !state.holds(is_inside)? {
        return Ok(edge.into());
    }
    state.logic.assume(is_inside)?;
    Ok(Int::of(i128::from(start) + state.number(index, "an index")? * i128::from(scale)))
}
