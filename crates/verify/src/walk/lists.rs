//! Sequences, and what all collections share. An operation opens a fold only when it must.

use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{Arith, Builtin, Ty};
use heapwright_symbolic::{End, Outcome};

use super::Walk;
use crate::lemma::Lemma;
use crate::value::{Form, Hidden, Piece, Value, element};

impl Walk<'_, '_> {
    /// In order, with what the open folds have given in place.
    pub fn pieces(&mut self, collection: &Value, ty: &Ty) -> Outcome<Vec<Piece>> {
        match collection {
            Value::List(Form::Unsorted, _) => {
                Ok(self.elements(collection, ty)?.into_iter().map(Piece::One).collect())
            }
            Value::List(_, pieces) => self.expanded(pieces),
            Value::Range(ends) => {
                let length = self.len(collection, ty)?;
                let length = self.state().number(length, "the length of a range")?;
                Ok((0..length)
                    .map(|step| Piece::One(Value::Int(self.logic().add(ends.0, step))))
                    .collect())
            }
            _ => Ok(Vec::new()),
        }
    }

    pub fn expanded(&mut self, pieces: &[Piece]) -> Outcome<Vec<Piece>> {
        let mut all = Vec::with_capacity(pieces.len() + 8);
        self.expand(pieces, &mut all).map(|()| all)
    }

    fn expand(&mut self, pieces: &[Piece], all: &mut Vec<Piece>) -> Outcome {
        for piece in pieces {
            let Some(hidden) = piece.hidden().filter(|hidden| self.folds[hidden.fold].is_finished)
            else {
                all.push(piece.clone());
                continue;
            };
            let start = all.len();
            match self.folds[hidden.fold].slots[hidden.slot].clone() {
                Value::List(Form::Seq | Form::Set, inner) => self.expand(&inner, all)?,
                other => all
                    .extend(self.pieces(&other, &self.summary(hidden.fold).slots[hidden.slot].1)?),
            }
            if let Some(field) = hidden.field {
                all[start..].iter_mut().try_for_each(|piece| self.project(piece, field))?;
            }
            if hidden.is_reversed {
                reverse(&mut all[start..]);
            }
        }
        Ok(())
    }

    /// Opens the fold of one piece, and puts what it gives in its place.
    pub fn reveal(&mut self, pieces: &mut Vec<Piece>, hidden: Hidden) -> Outcome {
        match &self.folds[hidden.fold] {
            fold if fold.is_finished => {}
            fold if fold.is_open => {
                return Err(End::not_modelled("a predicate that needs its own result"));
            }
            _ => self.open(hidden.fold)?,
        }
        *pieces = self.expanded(pieces)?;
        Ok(())
    }

    pub fn revealed(&mut self, mut pieces: Vec<Piece>) -> Outcome<Vec<Value>> {
        while let Some(hidden) = pieces.iter().find_map(Piece::hidden) {
            self.reveal(&mut pieces, hidden)?;
        }
        Ok(pieces
            .into_iter()
            .filter_map(|piece| if let Piece::One(value) = piece { Some(value) } else { None })
            .collect())
    }

    /// Every one, in the order in which a loop takes them.
    pub fn elements(&mut self, collection: &Value, ty: &Ty) -> Outcome<Vec<Value>> {
        let Value::List(form @ (Form::Set | Form::Unsorted), pieces) = collection else {
            let pieces = self.pieces(collection, ty)?;
            return self.revealed(pieces);
        };
        let (pieces, ty) = (self.expanded(pieces)?, element(ty));
        let mut items = self.revealed(pieces)?;
        if *form == Form::Set {
            items = self.without_repeats(items, ty)?;
        }
        if let Ty::Ptr(_) = ty {
            items.sort_by_cached_key(|item| self.logic().constant(item.int()));
        } else if matches!(ty, Ty::Int | Ty::Seq(_)) {
            for next in 1..items.len() {
                for at in (1..=next).rev() {
                    let is_in_order = self.precedes(&items[at - 1], &items[at], false, ty)?;
                    if self.state().decide(is_in_order)? {
                        break;
                    }
                    items.swap(at - 1, at);
                }
            }
        }
        Ok(items)
    }

    pub fn join(&mut self, form: Form, parts: &[Value], ty: &Ty) -> Outcome<Value> {
        if let [Value::List(Form::Seq | Form::Set, a), Value::List(Form::Seq | Form::Set, b)] =
            parts
        {
            return Ok(Value::List(form, a.iter().chain(b.iter()).cloned().collect()));
        }
        let parts = parts.iter().map(|part| self.pieces(part, ty)).collect::<Outcome<Vec<_>>>()?;
        Ok(Value::List(form, parts.concat().into()))
    }

    pub fn piece_length(&mut self, piece: &Piece) -> Int {
        let Some(Hidden { fold, slot, .. }) = piece.hidden() else { return Int::ONE };
        if self.summary(fold).lemmas.contains(&Lemma::LengthIsSize { slot }) {
            return self.folds[fold].size;
        } else if let Some(&(_, known)) =
            self.folds[fold].lengths.iter().find(|known| known.0 == slot)
        {
            return known;
        }
        let length = self.logic().fresh(0, i64::MAX.into());
        self.folds[fold].lengths.push((slot, length));
        length
    }

    pub fn total_length(&mut self, pieces: &[Piece]) -> Int {
        let lengths = Vec::from_iter(pieces.iter().map(|piece| self.piece_length(piece)));
        self.logic().sum(&lengths)
    }

    pub fn len(&mut self, collection: &Value, ty: &Ty) -> Outcome<Int> {
        match collection {
            Value::Range(ends) => {
                let length = self.logic().sub(ends.1, ends.0);
                Ok(self.logic().max(length, Int::ZERO))
            }
            Value::List(form, pieces) => {
                let pieces = self.expanded(pieces)?;
                if *form != Form::Set || self.are_distinct(&pieces, element(ty)) {
                    return Ok(self.total_length(&pieces));
                }
                let items = self.revealed(pieces)?;
                Ok(Int::from(self.without_repeats(items, element(ty))?.len() as u64))
            }
            _ => Ok(Int::ZERO),
        }
    }

    /// How many pieces come before a position, once the folds that it may lie in are open.
    fn split(&mut self, pieces: &mut Vec<Piece>, position: Int) -> Outcome<usize> {
        'opened: loop {
            let mut borders = vec![Int::ZERO];
            for (index, piece) in pieces.iter().enumerate() {
                let length = self.piece_length(piece);
                borders.push(self.logic().add(borders[index], length));
            }
            if let Some(at) = borders.iter().position(|&border| self.logic().same(border, position))
            {
                return Ok(at);
            }
            for index in 0..pieces.len() {
                let (is_here, is_later) = (
                    self.logic().eq(position, borders[index]),
                    self.logic().le(borders[index + 1], position),
                );
                if self.state().decide(is_here)? {
                    return Ok(index);
                } else if let Some(hidden) = pieces[index].hidden()
                    && !self.state().decide(is_later)?
                {
                    self.reveal(pieces, hidden)?;
                    continue 'opened;
                }
            }
            return Ok(pieces.len());
        }
    }

    pub fn index(&mut self, sequence: &Value, index: Int, ty: &Ty) -> Outcome<Value> {
        let mut pieces = self.pieces(sequence, ty)?;
        let length = self.total_length(&pieces);
        let last = self.logic().sub(length, 1);
        let is_inside = self.logic().within(index, 0, last);
        self.demand(is_inside)?;
        let is_last = self.logic().same(index, last);
        let before = if is_last { 0 } else { self.split(&mut pieces, index)? };
        pieces.drain(..before);
        loop {
            match if is_last { pieces.last() } else { pieces.first() } {
                Some(Piece::One(value)) => return Ok(value.clone()),
                Some(&Piece::Hidden(hidden)) => self.reveal(&mut pieces, hidden)?,
                None => return self.fail(),
            }
        }
    }

    pub fn slice(&mut self, sequence: &Value, (from, to): (Int, Int), ty: &Ty) -> Outcome<Value> {
        let mut pieces = self.pieces(sequence, ty)?;
        let length = self.total_length(&pieces);
        let (starts, ends) = (self.logic().within(from, 0, to), self.logic().le(to, length));
        self.demand(starts).and_then(|()| self.demand(ends))?;
        let end =
            if self.logic().same(to, length) { pieces.len() } else { self.split(&mut pieces, to)? };
        pieces.truncate(end);
        let start = self.split(&mut pieces, from)?;
        Ok(Value::List(Form::Seq, pieces[start..].into()))
    }

    /// Whether two values are one term. Two that are not may still be equal.
    pub fn is_identical(&mut self, a: &Value, b: &Value) -> bool {
        match (a, b) {
            (&Value::Int(a), &Value::Int(b)) => self.logic().same(a, b),
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Record(a), Value::Record(b)) => {
                a.iter().zip(b.iter()).all(|(a, b)| self.is_identical(a, b))
            }
            (Value::List(one, a), Value::List(other, b)) => {
                one == other
                    && a.len() == b.len()
                    && a.iter().zip(b.iter()).all(|(a, b)| self.is_same_piece(a, b))
            }
            _ => false,
        }
    }

    #[inline]
    pub fn is_same_piece(&mut self, a: &Piece, b: &Piece) -> bool {
        match (a, b) {
            (Piece::One(a), Piece::One(b)) => self.is_identical(a, b),
            (Piece::Hidden(a), Piece::Hidden(b)) => a == b,
            _ => false,
        }
    }

    /// How many pieces two lists share at their starts, and then at their ends.
    pub fn common_ends(&mut self, a: &[Piece], b: &[Piece]) -> (usize, usize) {
        let front = a.iter().zip(b).take_while(|(a, b)| self.is_same_piece(a, b)).count();
        let rest = a[front..].iter().rev().zip(b[front..].iter().rev());
        (front, rest.take_while(|(a, b)| self.is_same_piece(a, b)).count())
    }

    pub fn equal_sequences(&mut self, a: &Value, b: &Value, ty: &Ty) -> Outcome<Bool> {
        let (mut a, mut b) = match (a, b) {
            (Value::List(Form::Unsorted, a), Value::List(Form::Unsorted, b)) => {
                self.sorted_rests(a, b, ty)?
            }
            _ => (self.pieces(a, ty)?, self.pieces(b, ty)?),
        };
        let mut all = Bool::TRUE;
        while all != Bool::FALSE {
            let (front, back) = self.common_ends(&a, &b);
            for side in [&mut a, &mut b] {
                side.truncate(side.len() - back);
                side.drain(..front);
            }
            let (first, second) = match (&a[..], &b[..]) {
                ([], []) => break,
                ([Piece::One(_), ..], [Piece::One(_), ..]) => (a.remove(0), b.remove(0)),
                ([.., Piece::One(_)], [.., Piece::One(_)]) => {
                    (a.remove(a.len() - 1), b.remove(b.len() - 1))
                }
                ([], rest) | (rest, []) if rest.iter().any(|piece| piece.hidden().is_none()) => {
                    return Ok(Bool::FALSE);
                }
                ([], rest) | (rest, []) => {
                    let length = self.total_length(rest);
                    let is_empty = self.logic().eq(length, 0);
                    return Ok(self.logic().and(all, is_empty));
                }
                ([first, ..], [second, ..]) => {
                    let hidden = self.likelier_empty(first, second, (&a, &b)).ok_or(End::Unsure)?;
                    self.reveal(&mut a, hidden)?;
                    b = self.expanded(&b)?;
                    continue;
                }
            };
            if let (Piece::One(first), Piece::One(second)) = (first, second) {
                let is_equal = self.equal_values(&first, &second, element(ty))?;
                all = self.logic().and(all, is_equal);
            }
        }
        Ok(all)
    }

    /// Of two first pieces that differ, the one to open: one that the other side lacks, if any does.
    fn likelier_empty(
        &self,
        first: &Piece,
        second: &Piece,
        (a, b): (&[Piece], &[Piece]),
    ) -> Option<Hidden> {
        let is_lacking = |piece: &Piece, other: &[Piece]| {
            piece.hidden().filter(|&it| other.iter().all(|of| of.hidden() != Some(it)))
        };
        is_lacking(first, b).or(is_lacking(second, a)).or(first.hidden()).or(second.hidden())
    }

    /// Two sorted sequences are equal if they are without what they share.
    fn sorted_rests(
        &mut self,
        a: &[Piece],
        b: &[Piece],
        ty: &Ty,
    ) -> Outcome<(Vec<Piece>, Vec<Piece>)> {
        let (mut a, mut b) = (self.expanded(a)?, self.expanded(b)?);
        a.retain(|piece| {
            b.iter()
                .position(|other| self.is_same_piece(piece, other))
                .map(|at| b.remove(at))
                .is_none()
        });
        let [a, b] = [a, b].map(|rest| Value::List(Form::Unsorted, rest.into()));
        Ok((self.pieces(&a, ty)?, self.pieces(&b, ty)?))
    }

    pub fn builtin(&mut self, builtin: Builtin, value: Value, ty: &Ty) -> Outcome<Value> {
        Ok(match (builtin, &value) {
            (Builtin::Len, _) => Value::Int(self.len(&value, ty)?),
            (Builtin::Abs, _) => {
                let opposite = self.logic().scale(value.int(), -1);
                Value::Int(self.logic().max(value.int(), opposite))
            }
            (Builtin::Min | Builtin::Max, _) => {
                self.extreme(&value, builtin == Builtin::Max, ty)?
            }
            (Builtin::Sum, _) => {
                let items = self.elements(&value, ty)?;
                Value::Int(
                    items
                        .iter()
                        .try_fold(Int::ZERO, |sum, item| self.arith(Arith::Add, sum, item.int()))?,
                )
            }
            (Builtin::Sort, Value::List(Form::Seq | Form::Unsorted, pieces)) => {
                Value::List(Form::Unsorted, pieces.clone())
            }
            (Builtin::Sort, _) => Value::List(
                Form::Seq,
                self.elements(&value, ty)?.into_iter().map(Piece::One).collect(),
            ),
            (Builtin::Reverse, _) => {
                let mut pieces = self.pieces(&value, ty)?;
                reverse(&mut pieces);
                Value::List(Form::Seq, pieces.into())
            }
            (Builtin::Flatten, _) => {
                let parts = self.elements(&value, ty)?;
                self.join(Form::of(element(ty)), &parts, element(ty))?
            }
            (Builtin::Set, Value::List(_, pieces)) => Value::List(Form::Set, pieces.clone()),
            (Builtin::Set, _) => Value::List(Form::Set, self.pieces(&value, ty)?.into()),
        })
    }
}

fn reverse(pieces: &mut [Piece]) {
    pieces.reverse();
    for piece in pieces {
        if let Piece::Hidden(hidden) = piece {
            hidden.is_reversed = !hidden.is_reversed;
        }
    }
}
