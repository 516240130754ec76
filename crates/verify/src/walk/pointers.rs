//! Pointers that are yet to be chosen. Each is a variable, until a comparison or a claim decides it.

use heapwright_heap::{TypeId, Types, address};
use heapwright_logic::{Bool, Int, Var};
use heapwright_symbolic::{End, ObjectId, Origin, Outcome};

use super::{Errand, Phase, Walk};
use crate::assumption::Assumption;
use crate::lemma::Summary;
use crate::value::FoldId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    /// In a lemma: this parameter of the predicate, which may point anywhere.
    Parameter(usize),
    /// Any one element of a fold's collection of its own nodes.
    Element,
    /// It was read through one of those.
    Far,
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub ty: TypeId,
    pub role: Role,
    /// The last fold that it was made the root of.
    pub fold: Option<FoldId>,
    /// The declarations for it or its elements, and for the length of its array.
    pub values: Option<usize>,
    pub lengths: Option<usize>,
    /// In Java, what is known of its object before that is made.
    pub class: Option<TypeId>,
    pub length: Option<Int>,
    /// What a box will hold, if that is known before it is made. Below its range, there is no box.
    pub number: Option<Int>,
    /// That of the object which holds it.
    pub depth: u32,
    /// What is read through one that is no input.
    pub ghost: Option<ObjectId>,
}

impl Pointer {
    pub fn to(ty: TypeId) -> Pointer {
        let (fold, values, lengths, class, length, number, depth, ghost) = Default::default();
        Pointer {
            ty,
            role: Role::Input,
            fold,
            values,
            lengths,
            class,
            length,
            number,
            depth,
            ghost,
        }
    }
}

impl Walk<'_, '_> {
    pub fn make_pointer(&mut self, pointer: Pointer) -> Outcome<Int> {
        let listed = pointer.values.and_then(|id| Some((id, self.context.domains[id].as_ref()?)));
        let is_symbol = |&value: &i128| address::split(value as u64).is_some();
        if let Some((id, values)) =
            listed.filter(|(_, values)| pointer.role == Role::Input && values.iter().any(is_symbol))
        {
            self.rely_on(Assumption::Values(id));
            let chosen = values[self.state().choose(values.len())?] as u64;
            return Ok(self.worker.symbols.translate(chosen).into());
        }
        let (var, term) = (self.logic().next_variable(), self.logic().address());
        self.pointers.resize(var as usize, None);
        self.pointers.push(Some(pointer));
        if let Some((id, _)) = listed.filter(|_| pointer.ty == Types::VOID) {
            self.unbound.push((term, super::inputs::Domain::Declared(id)));
        }
        Ok(term)
    }

    /// The pointer that a term waits for.
    #[inline]
    pub fn unchosen(&mut self, term: Int) -> Option<(Var, Pointer)> {
        let term = self.logic().normal(term);
        let mut variables = self.worker.state.logic.items(term).iter();
        variables.find_map(|&(var, _)| Some((var, (*self.pointers.get(var as usize)?)?)))
    }

    pub fn pointer_mut(&mut self, var: Var) -> Option<&mut Pointer> {
        self.pointers[var as usize].as_mut()
    }

    /// Opens the folds that say where a pointer leads. Unless `is_thorough`, that leaves out those
    /// which it is only passed to, so it may still be chosen in ways that they will refuse.
    #[inline]
    pub fn resolve(&mut self, term: Int, is_thorough: bool) -> Outcome<Option<(Var, Pointer)>> {
        while let Some((var, pointer)) = self.unchosen(term) {
            let is_thorough = is_thorough || self.census.is_some();
            match self.fold_deciding(var, &pointer, is_thorough) {
                Some(fold) => self.open(fold)?,
                None if pointer.number.is_some() => self.make_box(var, pointer)?,
                None if self.is_making_up() && pointer.ty != Types::VOID => {
                    self.choose_freely(var, pointer)?
                }
                None => return Ok(Some((var, pointer))),
            }
        }
        Ok(None)
    }

    pub fn is_making_up(&self) -> bool {
        self.errand == Errand::Validator && self.phase == Phase::Before
    }

    /// Where a walk has no more to say of a box, it is not null.
    pub fn settle_fully(&mut self, term: Int) -> Outcome<Option<(Var, Pointer)>> {
        match self.resolve(term, true)? {
            Some((var, pointer))
                if pointer.role == Role::Input && self.types.boxes(pointer.ty).is_some() =>
            {
                self.rely_on(Assumption::Boxes);
                self.make_box(var, pointer).map(|()| None)
            }
            open => Ok(open),
        }
    }

    /// Whether two pointers are the same address.
    pub fn same_address(&mut self, a: Int, b: Int) -> Outcome<Bool> {
        if let Some(distance) = self.logic().distance(a, b) {
            return Ok(Bool::of(distance == 0));
        } else if self.is_apart(a, b)? || self.is_apart(b, a)? {
            return Ok(Bool::FALSE);
        }
        for side in [a, b] {
            let open = match self.phase {
                Phase::Before => self.resolve(side, false)?,
                _ => self.settle_fully(side)?,
            };
            if open.is_some_and(|(_, pointer)| pointer.role == Role::Element) {
                return Err(End::Unsure);
            }
        }
        self.has_ties |= self.unchosen(a).is_some() && self.unchosen(b).is_some();
        Ok(self.logic().eq(a, b))
    }

    /// Whether `a` leads into a fold, or to none of the known objects that `b` is one of.
    fn is_apart(&mut self, a: Int, b: Int) -> Outcome<bool> {
        let (Some((var, pointer)), Some(known)) = (self.unchosen(a), self.logic().constant(b))
        else {
            return Ok(false);
        };
        let is_object = self.state().locate(known as u64).is_some();
        if pointer.role == Role::Element {
            return Ok(is_object || known == 0);
        }
        let Some(fold) = self.fold_rooted_at(var, &pointer).filter(|_| is_object) else {
            return Ok(false);
        };
        let (root, Summary { exits, globals, .. }) = (self.folds[fold].root, self.summary(fold));
        let Some(shift) = self.logic().distance(a, root) else { return Ok(false) };
        Ok(!globals.contains(&(known - shift))
            && exits.iter().all(|&param| {
                let exit = self.folds[fold].args[param].int();
                self.logic().constant(exit).is_some_and(|exit| exit + shift != known)
            }))
    }

    /// The addresses at which the known objects, and the named globals, have a `ty`.
    pub fn known_targets(&mut self, ty: TypeId) -> Vec<(ObjectId, i64)> {
        (0..self.spec.schema.symbols.len()).for_each(|symbol| _ = self.symbol(symbol));
        let mut found = Vec::new();
        for (object, usage) in self.usage.iter().enumerate().filter(|(_, of)| of.ghost.is_none()) {
            let (Some(outer), known) = (usage.ty, &self.worker.state.memory[object]) else {
                continue;
            };
            let (start, size) = (known.bytes.start, (known.bytes.end - known.bytes.start) as u64);
            if !self.types.is_java() {
                found.extend(
                    self.types
                        .offsets_of(ty, outer, size)
                        .into_iter()
                        .map(|at| (object, start + at as i64)),
                );
            } else if self.types.extends(outer, ty) && !self.types.is_value(outer) {
                found.push((object, 0));
            }
        }
        found
    }

    /// Tries a pointer at each of some places. False on the path where it is at none.
    pub fn alias(&mut self, pointer: Int, targets: &[(ObjectId, i64)]) -> Outcome<bool> {
        for &(object, offset) in targets {
            let address = self.address_of(object).offset() + i128::from(offset);
            let is_there = self.logic().eq(pointer, address);
            if self.state().decide(is_there)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The object that a pointer is read through, and the offset in bytes.
    #[inline]
    pub fn target(&mut self, pointer: Int, ty: TypeId) -> Outcome<(ObjectId, i64)> {
        let address = match self.logic().constant(pointer) {
            Some(known) => known,
            None => self.unknown_target(pointer, ty)?,
        };
        self.state().locate(address as u64).map_or_else(|| self.fail(), Ok)
    }

    /// Above the call, only what is owned already can be read, so that is where it must lead.
    pub fn unknown_target(&mut self, term: Int, ty: TypeId) -> Outcome<i128> {
        match self.resolve(term, true)? {
            None => {}
            Some((var, pointer)) if pointer.role != Role::Input => {
                return self.ghost(term, var, pointer);
            }
            Some(_) if self.phase == Phase::Before => {
                self.open_all()?;
                let mut targets = self.known_targets(ty);
                targets.retain(|&(object, _)| !self.usage[object].before.is_empty());
                if self.sighting.is_some() {
                    return Err(End::Unsure);
                } else if !self.alias(term, &targets)? {
                    return self.fail();
                }
            }
            Some(_) => return self.fail(),
        }
        let (least, most) = self.logic().range(term);
        if most - least < 1 << 10 { self.state().number(term, "an address") } else { self.fail() }
    }

    /// Two ghosts may be one object. Reading them apart only allows more than can happen.
    fn ghost(&mut self, term: Int, var: Var, pointer: Pointer) -> Outcome<i128> {
        let own = self.logic().term(var);
        let offset = self
            .logic()
            .distance(term, own)
            .filter(|_| pointer.role != Role::Far)
            .ok_or(End::Unsure)?;
        let object = match pointer.ghost {
            Some(object) => object,
            None => self.make_object(pointer.ty, self.types[pointer.ty].size.into())?,
        };
        self.usage(object).ghost = Some(pointer.role);
        self.pointer_mut(var).into_iter().for_each(|pointer| pointer.ghost = Some(object));
        Ok(self.address_of(object).offset() + offset)
    }

    /// Makes a pointer lead to an object that has just been made.
    pub fn bind(&mut self, term: Int, object: ObjectId) -> Outcome {
        let address = self.address_of(object);
        let is_there = self.logic().eq(term, address);
        Ok(self.logic().assume(is_there)?)
    }

    pub fn is_input(&mut self, object: ObjectId) -> bool {
        self.state().memory[object].origin == Origin::Input && self.usage(object).ghost.is_none()
    }
}
