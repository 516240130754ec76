//! Membership and sets. A fold's lemmas mostly show that something is not in it.

use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::Ty;
use heapwright_symbolic::Outcome;

use super::Walk;
use super::pointers::Role;
use crate::lemma::Lemma;
use crate::value::{Form, Hidden, Piece, Value, element};

impl Walk<'_, '_> {
    /// The least and the greatest that a piece's numbers can be, where a lemma says.
    #[inline]
    pub fn span(&mut self, piece: &Piece) -> [Option<Int>; 2] {
        let hidden = match *piece {
            Piece::One(ref value) => return [Some(value.int()); 2],
            Piece::Hidden(hidden) => hidden,
        };
        let mut ends = [None; 2];
        for lemma in &self.summary(hidden.fold).lemmas {
            if let Lemma::Bounded { slot, field, param, is_upper, is_strict } = *lemma
                && (slot, field) == (hidden.slot, hidden.field)
                && ends[usize::from(is_upper)].is_none()
            {
                let (limit, inward) =
                    (self.folds[hidden.fold].args[param].int(), if is_upper { -1 } else { 1 });
                ends[usize::from(is_upper)] =
                    Some(self.logic().add(limit, inward * i128::from(is_strict)));
            }
        }
        ends
    }

    pub fn has_own_nodes(&self, hidden: Hidden) -> bool {
        hidden.field.is_none()
            && self.summary(hidden.fold).lemmas.contains(&Lemma::OwnNodes { slot: hidden.slot })
    }

    /// Whether something is not in a fold. It forks as a search by the fold's bounds would.
    fn avoids(&mut self, hidden: Hidden, item: &Value, ty: &Ty) -> Outcome<bool> {
        if let Ty::Ptr(_) = ty {
            return Ok(self.has_own_nodes(hidden) && self.logic().constant(item.int()).is_some());
        }
        let ([least, most], item) = (self.span(&Piece::Hidden(hidden)), item.int());
        let logic = self.logic();
        if least.is_some_and(|least| logic.knows_le(item, least, -1))
            || most.is_some_and(|most| logic.knows_le(most, item, -1))
        {
            return Ok(true);
        }
        let below = least.map_or(Bool::FALSE, |least| logic.lt(item, least));
        let above = most.map_or(Bool::FALSE, |most| logic.lt(most, item));
        Ok(self.state().decide(below)? || self.state().decide(above)?)
    }

    /// Opens the folds that an item may be in.
    fn search(&mut self, pieces: &mut Vec<Piece>, item: &Value, ty: &Ty) -> Outcome {
        if let Ty::Ptr(_) = ty {
            self.resolve(item.int(), false)?;
        }
        let mut index = 0;
        while let Some(piece) = pieces.get(index) {
            match piece.hidden() {
                Some(hidden)
                    if self.folds[hidden.fold].is_finished || !self.avoids(hidden, item, ty)? =>
                {
                    let mut rest = pieces.split_off(index);
                    self.reveal(&mut rest, hidden)?;
                    pieces.append(&mut rest);
                }
                _ => index += 1,
            }
        }
        Ok(())
    }

    fn is_among(&mut self, pieces: &[Piece], item: &Value, ty: &Ty) -> Outcome<Bool> {
        if pieces
            .iter()
            .any(|piece| matches!(piece, Piece::One(known) if self.is_identical(known, item)))
        {
            return Ok(Bool::TRUE);
        }
        let (mut pieces, mut any) = (pieces.to_vec(), Bool::FALSE);
        self.search(&mut pieces, item, ty)?;
        for piece in &pieces {
            let Piece::One(known) = piece else { continue };
            let is_equal = self.equal_values(known, item, ty)?;
            if self.logic().truth(is_equal) != Some(false) {
                any = self.logic().or(any, is_equal);
            }
        }
        Ok(any)
    }

    pub fn contains(&mut self, collection: &Value, item: &Value, ty: &Ty) -> Outcome<Bool> {
        let pieces = match collection {
            Value::Range(ends) => {
                let last = self.logic().sub(ends.1, 1);
                return Ok(self.logic().within(item.int(), ends.0, last));
            }
            Value::List(_, pieces) => pieces,
            _ => return Ok(Bool::FALSE),
        };
        let literal = |piece: &Piece| {
            if let Piece::One(Value::Int(number)) = piece { number.literal() } else { None }
        };
        if let (Ty::Int, Some(mut known)) =
            (element(ty), pieces.iter().map(literal).collect::<Option<Vec<_>>>())
        {
            known.sort_unstable();
            known.dedup();
            return Ok(self.is_one_of(item.int(), &known));
        }
        let pieces = self.expanded(pieces)?;
        self.is_among(&pieces, item, element(ty))
    }

    /// Above the call, makes a pointer each element of a collection in turn.
    pub fn choose_member(&mut self, pointer: Int, collection: &Value, ty: &Ty) -> Outcome {
        let is_free = self.resolve(pointer, false)?.is_some_and(|(_, of)| of.role == Role::Input);
        let mut pieces = match collection {
            Value::List(_, pieces) => self.expanded(pieces)?,
            _ => Vec::new(),
        };
        if !is_free {
            let is_in = self.is_among(&pieces, &Value::Int(pointer), ty)?;
            return self.state().assume(is_in);
        }
        loop {
            // Known elements come first, so that a small input does.
            pieces.sort_by_key(|piece| piece.hidden().is_some());
            pieces = vec![pieces.swap_remove(self.state().choose(pieces.len())?)];
            match pieces[0] {
                Piece::Hidden(hidden) => self.reveal(&mut pieces, hidden)?,
                Piece::One(ref member) => {
                    let is_it = self.same_reference(pointer, member.int())?;
                    return self.state().assume(is_it);
                }
            }
        }
    }

    pub fn equal_sets(&mut self, a: &Value, b: &Value, ty: &Ty) -> Outcome<Bool> {
        let (mut a, mut b) = (self.pieces(a, ty)?, self.pieces(b, ty)?);
        'opened: loop {
            let (front, back) = self.common_ends(&a, &b);
            let mut lone = Vec::new();
            for (own, other, is_first) in [(&a, &b, true), (&b, &a, false)] {
                for piece in &own[front..own.len() - back] {
                    let unturned =
                        |piece: &Piece| piece.hidden().map(|it| (it.fold, it.slot, it.field));
                    let is_matched = |of: &Piece| {
                        self.is_same_piece(piece, of)
                            || unturned(of).is_some_and(|of| Some(of) == unturned(piece))
                    };
                    if !other[front.min(other.len())..]
                        .iter()
                        .chain(&other[..front])
                        .any(is_matched)
                    {
                        lone.push((piece.clone(), is_first));
                    }
                }
            }
            if a.is_empty() || b.is_empty() {
                let length = self.total_length(&[a, b].concat());
                return Ok(self.logic().eq(length, 0));
            }
            let mut all = Bool::TRUE;
            for (piece, is_first) in lone.iter().filter(|(piece, _)| piece.hidden().is_none()) {
                let Piece::One(item) = piece else { continue };
                let is_in = self.is_among(if *is_first { &b } else { &a }, item, element(ty))?;
                all = self.logic().and(all, is_in);
            }
            if let Some(hidden) =
                lone.iter().find_map(|(piece, _)| piece.hidden()).filter(|_| all != Bool::FALSE)
            {
                self.reveal(&mut a, hidden)?;
                b = self.expanded(&b)?;
                continue 'opened;
            }
            return Ok(all);
        }
    }

    pub fn subtract(&mut self, a: &Value, b: &Value, ty: &Ty) -> Outcome<Value> {
        let (mut kept, mut taken) = (self.pieces(a, ty)?, self.pieces(b, ty)?);
        // What is in both need not be opened, unless it may also be elsewhere in the first.
        if taken.iter().any(|piece| piece.hidden().is_some())
            && self.are_distinct(&kept, element(ty))
        {
            taken.retain(|piece| {
                kept.iter()
                    .position(|of| self.is_same_piece(piece, of))
                    .map(|at| kept.remove(at))
                    .is_none()
            });
        }
        for item in self.revealed(taken)? {
            self.search(&mut kept, &item, element(ty))?;
            for piece in std::mem::take(&mut kept) {
                let is_taken = match &piece {
                    Piece::One(known) => self.equal_values(known, &item, element(ty))?,
                    Piece::Hidden(_) => Bool::FALSE,
                };
                kept.extend((!self.state().decide(is_taken)?).then_some(piece));
            }
        }
        Ok(Value::List(Form::Set, kept.into()))
    }

    pub fn without_repeats(&mut self, items: Vec<Value>, ty: &Ty) -> Outcome<Vec<Value>> {
        let mut kept: Vec<Value> = Vec::new();
        'items: for item in items {
            for known in &kept {
                let is_equal = self.equal_values(known, &item, ty)?;
                if self.state().decide(is_equal)? {
                    continue 'items;
                }
            }
            kept.push(item);
        }
        Ok(kept)
    }

    /// Whether no element is known to come twice. It never forks.
    pub fn are_distinct(&mut self, pieces: &[Piece], ty: &Ty) -> bool {
        let is_plain = |hidden: Hidden| {
            let (summary, Hidden { slot, field, .. }) = (self.summary(hidden.fold), hidden);
            field.is_none() && matches!(summary.slots[slot].1, Ty::Set(_))
                || summary.lemmas.contains(&Lemma::Distinct { slot, field })
        };
        if !pieces.iter().filter_map(Piece::hidden).all(is_plain) {
            return false;
        } else if pieces.len() < 2 {
            return true;
        }
        match ty {
            Ty::Int => self.are_apart(pieces),
            &Ty::Ptr(target) if self.types.boxes(target).is_none() => {
                let name = |piece: &Piece| match *piece {
                    Piece::One(ref pointer) => {
                        self.logic().constant(pointer.int()).map(|known| (false, known))
                    }
                    Piece::Hidden(hidden) => {
                        self.has_own_nodes(hidden).then_some((true, hidden.fold as i128))
                    }
                };
                pieces.iter().map(name).collect::<Option<Vec<_>>>().is_some_and(|mut names| {
                    names.sort_unstable();
                    names.is_sorted_by(|a, b| a < b)
                })
            }
            _ => false,
        }
    }

    fn are_apart(&mut self, pieces: &[Piece]) -> bool {
        let spans = Vec::from_iter(pieces.iter().map(|piece| self.span(piece)));
        let logic = self.logic();
        let mut is_below = |a: Option<Int>, b: Option<Int>, slack| {
            a.zip(b).is_some_and(|(a, b)| logic.knows_le(a, b, slack))
        };
        // An empty piece may end before it starts, so the ends must rise too.
        let last = spans.len() - 1;
        let rises = |at: usize| {
            is_below(spans[at - 1][1], spans[at][0], -1)
                && (at == last || is_below(spans[at - 1][1], spans[at][1], 0))
        };
        (1..spans.len()).all(rises)
            || (0..spans.len()).all(|second| {
                (0..second).all(|first| match (&pieces[first], &pieces[second]) {
                    (Piece::One(a), Piece::One(b)) => {
                        let is_equal = self.logic().eq(a.int(), b.int());
                        self.logic().truth(is_equal) == Some(false)
                    }
                    _ => [(first, second), (second, first)].into_iter().any(|(low, high)| {
                        spans[low][1]
                            .zip(spans[high][0])
                            .is_some_and(|(a, b)| self.logic().knows_le(a, b, -1))
                    }),
                })
            })
    }

    /// The least element, or else the greatest.
    pub fn extreme(&mut self, collection: &Value, is_greatest: bool, ty: &Ty) -> Outcome<Value> {
        let mut pieces = self.pieces(collection, ty)?;
        loop {
            let mut best: Option<Value> = None;
            for piece in &pieces {
                let Piece::One(item) = piece else { continue };
                best = Some(match best {
                    Some(Value::Int(so_far)) if is_greatest => {
                        Value::Int(self.logic().max(so_far, item.int()))
                    }
                    Some(Value::Int(so_far)) => Value::Int(self.logic().min(so_far, item.int())),
                    Some(so_far) => {
                        let is_less = self.precedes(item, &so_far, true, element(ty))?;
                        if self.state().decide(is_less)? == is_greatest {
                            so_far
                        } else {
                            item.clone()
                        }
                    }
                    None => item.clone(),
                });
            }
            let is_beaten =
                |piece: &Piece| match (&best, self.span(piece)[usize::from(is_greatest)]) {
                    (&Some(Value::Int(best)), Some(end)) if is_greatest => {
                        self.logic().knows_le(end, best, 0)
                    }
                    (&Some(Value::Int(best)), Some(end)) => self.logic().knows_le(best, end, 0),
                    _ => false,
                };
            let mut is_beaten = is_beaten;
            match pieces.iter().find_map(|piece| piece.hidden().filter(|_| !is_beaten(piece))) {
                Some(hidden) => self.reveal(&mut pieces, hidden)?,
                None => return best.map_or_else(|| self.fail(), Ok),
            }
        }
    }
}
