//! Integer terms. Each is linear: what is not gets a variable with a definition.

use crate::store::Logic;

/// Counts from 0 in each [`Logic`].
pub type Var = u32;

/// A constant plus multiples of variables. It means something only to the logic that made it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(8))]
pub struct Int {
    /// Its part of [`Logic::items`], which is sorted by variable.
    pub(crate) start: u32,
    pub(crate) len: u32,
    pub(crate) offset: i128,
}

impl Int {
    pub const ZERO: Int = Int::of(0);
    pub const ONE: Int = Int::of(1);

    #[inline]
    pub const fn of(offset: i128) -> Int {
        Int { start: 0, len: 0, offset }
    }

    /// As it is written; see [`Logic::constant`] for what is known.
    #[inline]
    pub fn literal(self) -> Option<i128> {
        (self.len == 0).then_some(self.offset)
    }

    /// Without its variables.
    #[inline]
    pub fn offset(self) -> i128 {
        self.offset
    }
}

impl<T: Into<i128>> From<T> for Int {
    #[inline]
    fn from(number: T) -> Int {
        Int::of(number.into())
    }
}

impl Logic {
    #[inline]
    pub fn items(&self, term: Int) -> &[(Var, i128)] {
        &self.items[term.start as usize..][..term.len as usize]
    }

    #[inline]
    pub(crate) fn item(&self, term: Int, index: u32) -> (Var, i128) {
        self.items[(term.start + index) as usize]
    }

    /// `a + factor * b`. Past 127 bits, the logic is [spoilt](Logic::is_spoilt).
    #[inline]
    fn fused(&mut self, a: i128, factor: i128, b: i128) -> i128 {
        let product = match factor {
            1 => Some(b),
            -1 => b.checked_neg(),
            _ => b.checked_mul(factor),
        };
        product.and_then(|product| product.checked_add(a)).unwrap_or_else(|| {
            self.is_spoilt = true;
            0
        })
    }

    /// `a + factor * b`.
    #[inline]
    pub fn combine(&mut self, a: Int, factor: i128, b: Int) -> Int {
        let offset = self.fused(a.offset, factor, b.offset);
        match (a.len, b.len) {
            _ if b.len == 0 || factor == 0 => Int { offset, ..a },
            (0, _) if factor == 1 => Int { offset, ..b },
            _ => Int { offset, ..self.merge(a, factor, b) },
        }
    }

    fn merge(&mut self, a: Int, factor: i128, b: Int) -> Int {
        let (start, mut i, mut j) = (self.items.len() as u32, 0, 0);
        while i < a.len || j < b.len {
            let (x, p) = if i < a.len { self.item(a, i) } else { (Var::MAX, 0) };
            let (y, q) = if j < b.len { self.item(b, j) } else { (Var::MAX, 0) };
            let times = self.fused(if x <= y { p } else { 0 }, factor, if y <= x { q } else { 0 });
            if times != 0 {
                self.items.push((x.min(y), times));
            }
            (i, j) = (i + u32::from(x <= y), j + u32::from(y <= x));
        }
        Int { start, len: self.items.len() as u32 - start, offset: 0 }
    }

    #[inline]
    pub fn add(&mut self, a: Int, b: impl Into<Int>) -> Int {
        self.combine(a, 1, b.into())
    }

    #[inline]
    pub fn sub(&mut self, a: Int, b: impl Into<Int>) -> Int {
        self.combine(a, -1, b.into())
    }

    pub fn sum(&mut self, terms: &[Int]) -> Int {
        match *terms {
            [] => Int::ZERO,
            [only] => only,
            _ => {
                let (first, second) = terms.split_at(terms.len() / 2);
                let (first, second) = (self.sum(first), self.sum(second));
                self.add(first, second)
            }
        }
    }

    #[inline]
    pub fn scale(&mut self, a: Int, factor: i128) -> Int {
        self.combine(Int::ZERO, factor, a)
    }

    /// With each variable that has been solved for replaced by its value.
    #[inline]
    pub fn normal(&mut self, term: Int) -> Int {
        let is_solved = |&(var, _): &(Var, i128)| self.states[var as usize].value.is_some();
        if term.len > 0 && self.items(term).iter().any(is_solved) {
            self.substitute(term)
        } else {
            term
        }
    }

    fn substitute(&mut self, term: Int) -> Int {
        if let [(var, 1)] = *self.items(term)
            && let Some(Int { len: 0, offset, .. }) = self.states[var as usize].value
        {
            return Int::of(self.fused(offset, 1, term.offset));
        }
        let start = self.items.len() as u32;
        for index in 0..term.len {
            let item = self.item(term, index);
            if self.states[item.0 as usize].value.is_none() {
                self.items.push(item);
            }
        }
        let mut sum = Int { start, len: self.items.len() as u32 - start, offset: term.offset };
        for index in 0..term.len {
            let (var, times) = self.item(term, index);
            let Some(known) = self.states[var as usize].value else { continue };
            let value = self.normal(known);
            if value.start != known.start {
                self.edit(var).value = Some(value);
            }
            sum = self.combine(sum, times, value);
        }
        sum
    }

    #[inline]
    pub fn constant(&mut self, term: Int) -> Option<i128> {
        self.normal(term).literal()
    }

    /// `a - b`, if that is the same whatever the variables are.
    #[inline]
    pub fn distance(&mut self, a: Int, b: Int) -> Option<i128> {
        let (a, b) = (self.normal(a), self.normal(b));
        (self.items(a) == self.items(b)).then(|| a.offset.saturating_sub(b.offset))
    }

    #[inline]
    pub fn same(&mut self, a: Int, b: Int) -> bool {
        self.distance(a, b) == Some(0)
    }

    /// The variable that a term is a constant away from.
    #[inline]
    pub fn variable(&mut self, term: Int) -> Option<Var> {
        let term = self.normal(term);
        if let [(var, 1)] = *self.items(term) { Some(var) } else { None }
    }

    /// Both ends are included. They saturate.
    #[inline]
    pub fn range(&mut self, term: Int) -> (i128, i128) {
        let term = self.normal(term);
        self.interval(term)
    }

    /// Of a normal term.
    #[inline]
    pub(crate) fn interval(&self, term: Int) -> (i128, i128) {
        match *self.items(term) {
            [] => (term.offset, term.offset),
            [(var, 1)] if term.offset == 0 => {
                (self.states[var as usize].least, self.states[var as usize].most)
            }
            _ => self.interval_of_sum(term),
        }
    }

    fn interval_of_sum(&self, term: Int) -> (i128, i128) {
        let (mut least, mut most) = (term.offset, term.offset);
        for &(var, times) in self.items(term) {
            let state = &self.states[var as usize];
            let (low, high) = match times {
                1 => (state.least, state.most),
                -1 => (-state.most, -state.least),
                _ => {
                    let ends = [state.least, state.most].map(|end| end.saturating_mul(times));
                    (ends[0].min(ends[1]), ends[0].max(ends[1]))
                }
            };
            // An end that has saturated must stay so.
            let onward = |sum: i128, more: i128, far: i128| match sum == far || more == far {
                true => far,
                false => sum.saturating_add(more),
            };
            (least, most) = (onward(least, low, i128::MIN), onward(most, high, i128::MAX));
        }
        (least.max(-i128::MAX), most)
    }
}
