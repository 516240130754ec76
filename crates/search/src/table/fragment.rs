//! The part of a heap that crosses a tabled call, going in or coming out. Its objects and
//! variables are numbered in the order met, so equal fragments are equal as values.

use std::ops::Range;

use heapwright_shape::ir::PredId;

use super::demand::{Demands, Origin, Show};
use super::hidden::{Hull, Summary};
use crate::code::Field;
use crate::walk::{Abort, Cell, Claim, Machine, Shape, Source, Step, Value, Var, require};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Int(i128),
    Ptr(u32, i32),
    Var(u32, i32),
    /// Going in, the lower (0) or upper (1) bound. Coming out, a rank among the call's keys.
    Key(u32),
    List {
        set: bool,
        items: Vec<Term>,
    },
    Record(Vec<Term>),
    /// One of [`Fragment::summaries`].
    Hidden(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Outline {
    shape: Shape,
    depth: u8,
    /// Going in, all that is owned. Coming out, what the call claimed.
    claims: Vec<Range<i64>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fragment {
    /// Going in, the arguments. Coming out, what became of each variable given, then the result.
    values: Vec<Term>,
    objects: Vec<Outline>,
    vars: Vec<Var>,
    cells: Vec<(u32, i64, Field, Term)>,
    unlike: Vec<(Term, Term)>,
    pub summaries: Vec<Summary>,
}

/// The machine's own numbers for what a fragment lists.
#[derive(Default)]
pub struct Export {
    pub objects: Vec<u32>,
    depths: Vec<u8>,
    pub vars: Vec<u32>,
    /// The cells that went, by object and bit.
    pub cells: Vec<(u32, i64)>,
    /// The collections that stayed hidden, each with its number in the result.
    pub hidden: Vec<(u32, Value)>,
    /// Coming out, the rank of the first key of each run. Going in, empty.
    ranks: Vec<Option<u32>>,
}

fn number(known: &mut Vec<u32>, index: u32) -> u32 {
    let position = known.iter().position(|&other| other == index).unwrap_or(known.len());
    if position == known.len() {
        known.push(index);
    }
    position as u32
}

impl Export {
    fn starting_with(objects: u32, vars: u32) -> Export {
        let depths = vec![0; objects as usize];
        Export {
            objects: (0..objects).collect(),
            depths,
            vars: (0..vars).collect(),
            ..Export::default()
        }
    }

    fn object(&mut self, object: u32, depth: u8) -> u32 {
        let number = number(&mut self.objects, object);
        self.depths.resize(self.objects.len(), depth);
        number
    }

    /// The term for a value that needs nothing more to be listed.
    pub fn listed(&self, value: Value) -> Option<Term> {
        let position = |known: &[u32], index| {
            known.iter().position(|&other| other == index).map(|at| at as u32)
        };
        match value {
            Value::Int(value) => Some(Term::Int(value)),
            Value::Ptr(object, offset) => Some(Term::Ptr(position(&self.objects, object)?, offset)),
            Value::Var(var, offset) => Some(Term::Var(position(&self.vars, var)?, offset)),
            _ => None,
        }
    }
}

/// Where a fragment that comes out of a call finds its keys and the bounds of its hidden sets.
pub type Returning<'a> = (Option<u32>, &'a [Hull]);

impl Machine<'_> {
    /// What a call of `pred` sees. Its bounds, if `ordered`, are left as keys.
    pub(super) fn export_input(
        &mut self,
        pred: PredId,
        args: &[Value],
        ordered: bool,
        demands: &Demands,
    ) -> Step<(Fragment, Export)> {
        let (mut fragment, mut export) =
            (Fragment::default(), Export::starting_with(self.env.symbols() as u32, 0));
        let bounds = if ordered { self.env.code.functions[pred].bounds } else { [None, None] };
        for (position, &arg) in args.iter().enumerate() {
            fragment.values.push(match bounds.iter().position(|&bound| bound == Some(position)) {
                Some(side) => Term::Key(side as u32),
                None => self.term(arg, 0, &mut export)?,
            });
        }
        self.export_cells(0, (pred, false), demands, &mut fragment, &mut export)?;
        self.export_outlines(&mut fragment, &export, |_| true);
        // The caller checks these when it takes the outcome, so the state need not depend on them.
        let plain = |var: &u32| Var {
            needed: false,
            non_null: false,
            constrained: false,
            ..*self.store.var(*var)
        };
        fragment.vars = export.vars.iter().map(plain).collect();
        Ok((fragment, export))
    }

    /// What the caller of `pred` sees of the path that has just ended. Summaries come later.
    pub(super) fn export_outcome(
        &mut self,
        pred: PredId,
        ranks: &[Option<u32>],
        demands: &Demands,
    ) -> Step<(Fragment, Export)> {
        let (objects, vars) = self.inputs;
        let (mut fragment, mut export) =
            (Fragment::default(), Export::starting_with(objects, vars));
        export.ranks = ranks.to_vec();
        for var in 0..vars {
            fragment.values.push(self.term(Value::Var(var, 0), 0, &mut export)?);
        }
        fragment.values.push(self.result_term(self.result, pred, &mut 0, demands, &mut export)?);
        let mut done = 0;
        loop {
            self.export_cells(done, (pred, true), demands, &mut fragment, &mut export)?;
            done = export.objects.len();
            // Only the caller can write a cell whose value it has yet to choose.
            let Some((object, cell)) = self.cell_awaiting(&export) else { break };
            let number = export.object(object, u8::MAX);
            self.export_cell(number, cell, &mut fragment, &mut export)?;
        }
        let inherited = |source| matches!(source, Source::Foreign(Origin { returned: false, .. }));
        self.export_outlines(&mut fragment, &export, |source| !inherited(source));
        let open = |var: &u32| Var {
            value: None,
            defaulted: false,
            constrained: false,
            ..*self.store.var(*var)
        };
        fragment.vars = export.vars.iter().map(open).collect();
        for &(a, b) in &self.store.unlike {
            let (a, b) = (self.store.resolve(a), self.store.resolve(b));
            if let (Value::Var(..), _) | (_, Value::Var(..)) = (a, b) {
                fragment.unlike.extend(export.listed(a).zip(export.listed(b)));
            }
        }
        Ok((fragment, export))
    }

    fn cell_awaiting(&self, export: &Export) -> Option<(u32, Cell)> {
        let cells = self
            .store
            .objects()
            .iter()
            .zip(0..)
            .flat_map(|(state, at)| state.cells.iter().map(move |c| (at, *c)));
        cells.filter(|(_, cell)| !cell.inherited).find(|(object, cell)| {
            matches!(self.store.resolve(cell.value), Value::Var(var, _) if export.vars.contains(&var))
                && !export.cells.contains(&(*object, cell.bit))
        })
    }

    /// Adds the demanded cells of the listed objects from number `first` on, as the list grows.
    fn export_cells(
        &mut self,
        first: usize,
        (pred, returned): (PredId, bool),
        demands: &Demands,
        fragment: &mut Fragment,
        export: &mut Export,
    ) -> Step {
        let mut number = first;
        while let Some(&object) = export.objects.get(number) {
            let ty = self.store.object(object).shape.ty;
            for (bit, field) in
                demands.cells(Origin { pred, returned, depth: export.depths[number], ty })
            {
                let state = self.store.object(object);
                let source = state.claim_at(bit).map(|claim| claim.source);
                let callers = returned
                    && matches!(source, Some(Source::Foreign(Origin { returned: false, .. })));
                if !callers
                    && state.owns(&(bit..bit + i64::from(field.width)))
                    && !export.cells.contains(&(object, bit))
                {
                    let known = state
                        .cells
                        .iter()
                        .find(|cell| cell.bit == bit && cell.field.width == field.width);
                    let field = known.map_or(field, |cell| cell.field);
                    let cell = Cell {
                        bit,
                        field,
                        value: self.cell(object, bit, field)?,
                        inherited: false,
                    };
                    self.export_cell(number as u32, cell, fragment, export)?;
                }
            }
            number += 1;
        }
        Ok(())
    }

    fn export_cell(
        &mut self,
        number: u32,
        cell: Cell,
        fragment: &mut Fragment,
        export: &mut Export,
    ) -> Step {
        let term =
            self.term(cell.value, export.depths[number as usize].saturating_add(1), export)?;
        fragment.cells.push((number, cell.bit, cell.field, term));
        export.cells.push((export.objects[number as usize], cell.bit));
        Ok(())
    }

    fn export_outlines(
        &self,
        fragment: &mut Fragment,
        export: &Export,
        keep: impl Fn(Source) -> bool,
    ) {
        let outline = |(&object, &depth): (&u32, &u8)| {
            let state = self.store.object(object);
            Outline { shape: state.shape, depth, claims: state.claimed(&keep) }
        };
        fragment.objects = export.objects.iter().zip(&export.depths).map(outline).collect();
    }

    /// As [`term`](Self::term), but collections stay hidden unless they are demanded.
    fn result_term(
        &mut self,
        value: Value,
        pred: PredId,
        leaf: &mut u32,
        demands: &Demands,
        export: &mut Export,
    ) -> Step<Term> {
        match value {
            Value::Record(start, end) => {
                let field = |at| {
                    self.result_term(self.store.items[at as usize], pred, leaf, demands, export)
                };
                (start..end).map(field).collect::<Step<_>>().map(Term::Record)
            }
            Value::Seq(_) | Value::Set(_) => {
                *leaf += 1;
                if demands.show(pred, *leaf - 1) == Show::Elements {
                    return self.term(value, 0, export);
                }
                export.hidden.push((*leaf - 1, value));
                Ok(Term::Hidden(export.hidden.len() as u32 - 1))
            }
            _ => self.term(value, 0, export),
        }
    }

    fn term(&mut self, value: Value, depth: u8, export: &mut Export) -> Step<Term> {
        Ok(match self.store.resolve(value) {
            Value::Int(value) => Term::Int(value),
            Value::Ptr(object, offset) => Term::Ptr(export.object(object, depth), offset),
            Value::Var(var, offset) => Term::Var(number(&mut export.vars, var), offset),
            Value::Key(..) if self.callee.is_none() => Term::Int(self.int(value)?),
            Value::Key(run, rank) => Term::Key(
                export.ranks.get(run as usize).copied().flatten().ok_or(Abort::Unordered)? + rank,
            ),
            value @ (Value::Seq(_) | Value::Set(_) | Value::Record(..)) => {
                let items =
                    self.items(value)?.map(|item| self.term(self.store.items[item], depth, export));
                let mut items = items.collect::<Step<Vec<_>>>()?;
                let set = matches!(value, Value::Set(_));
                if set {
                    // Equal sets of numbers must give equal terms.
                    items.sort_by_key(|item| match *item {
                        Term::Int(value) => value,
                        Term::Key(rank) => rank.into(),
                        _ => 0,
                    });
                    items.dedup();
                }
                if let Value::Record(..) = value {
                    Term::Record(items)
                } else {
                    Term::List { set, items }
                }
            }
        })
    }

    /// Brings a fragment in, giving its values and its objects. `known` has those of its objects
    /// and variables that this machine has already.
    pub(super) fn import(
        &mut self,
        fragment: &Fragment,
        mut known: Export,
        pred: PredId,
        returning: Option<Returning>,
    ) -> Step<(Vec<Value>, Vec<u32>)> {
        let (given, returned) = (known.vars.len(), returning.is_some());
        for (number, Outline { shape, depth, claims }) in fragment.objects.iter().enumerate() {
            if number == known.objects.len() {
                known.objects.push(self.store.add_object(*shape));
            }
            self.store.reshape(known.objects[number], *shape);
            let source = Source::Foreign(Origin { pred, returned, depth: *depth, ty: shape.ty });
            for bits in claims.iter().cloned() {
                self.store.add_claim(known.objects[number], Claim { bits, source });
            }
        }
        for (number, &learnt) in fragment.vars.iter().enumerate() {
            match known.vars.get(number) {
                None => known.vars.push(self.store.add_var(learnt)),
                Some(&var) => self.store.update_var(var, |var| {
                    let (needed, non_null) =
                        (var.needed || learnt.needed, var.non_null || learnt.non_null);
                    *var = Var { needed, non_null, constrained: var.constrained, ..learnt };
                }),
            }
        }
        let value =
            |this: &mut Self, term: &Term| this.value(term, fragment, &known, pred, returning);
        let values: Vec<Value> = fragment.values.iter().map(|term| value(self, term)).collect();
        for (&var, &bound) in known.vars[..given].iter().zip(&values) {
            if bound != Value::Var(var, 0) {
                self.bind(var, bound)?;
            }
        }
        for (number, bit, field, term) in &fragment.cells {
            let cell =
                Cell { bit: *bit, field: *field, value: value(self, term), inherited: !returned };
            self.store.add_cell(known.objects[*number as usize], cell);
        }
        for (a, b) in &fragment.unlike {
            let (a, b) = (value(self, a), value(self, b));
            require(a != b)?;
            self.separate(a, b);
        }
        Ok((values, known.objects))
    }

    fn value(
        &mut self,
        term: &Term,
        fragment: &Fragment,
        known: &Export,
        pred: PredId,
        returning: Option<Returning>,
    ) -> Value {
        let mut values = |terms: &[Term]| -> Vec<Value> {
            terms.iter().map(|term| self.value(term, fragment, known, pred, returning)).collect()
        };
        match *term {
            Term::Int(value) => Value::Int(value),
            Term::Ptr(object, offset) => Value::Ptr(known.objects[object as usize], offset),
            Term::Var(var, offset) => Value::Var(known.vars[var as usize], offset),
            Term::Key(key) => returning
                .and_then(|(run, _)| run)
                .map_or(Value::Key(key, 0), |run| Value::Key(run, key)),
            Term::List { set, ref items } => {
                let items = values(items);
                self.list_of(items, set)
            }
            Term::Record(ref fields) => {
                let fields = values(fields);
                let start = self.store.items.len() as u32;
                self.store.items.extend(fields);
                Value::Record(start, self.store.items.len() as u32)
            }
            Term::Hidden(index) => {
                let summary = &fragment.summaries[index as usize];
                let hull = returning.map_or(Hull::EMPTY, |(_, hulls)| hulls[index as usize]);
                let pending = values(&summary.pending);
                self.hide(pred, summary, hull, pending)
            }
        }
    }
}
