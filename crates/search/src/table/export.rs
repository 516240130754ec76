//! Cuts the fragment that goes into a tabled call, or comes out of one, from a machine's heap.

use heapwright_shape::ir::PredId;

use super::demand::{Demands, Origin, Show};
use super::fragment::{Export, Fragment, Outline, Term, number};
use crate::code::Field;
use crate::walk::{Abort, Cell, Machine, Source, Step, Value, Var, overlap};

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
            let value = match self.store.resolve(cell.value) {
                Value::Boxed(_, number) => self.store.resolve(Value::Var(number, 0)),
                value => value,
            };
            matches!(value, Value::Var(var, _) if export.vars.contains(&var))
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
                    for cell in self.cells_to_show(object, bit, field)? {
                        let is_callers = returned && cell.inherited;
                        if !is_callers && !export.cells.contains(&(object, cell.bit)) {
                            let cell = Cell { inherited: false, ..cell };
                            self.export_cell(number as u32, cell, fragment, export)?;
                        }
                    }
                }
            }
            number += 1;
        }
        Ok(())
    }

    /// The demanded cell. If its bits were read in another way, such as through views, those cells.
    fn cells_to_show(&mut self, object: u32, bit: i64, field: Field) -> Step<Vec<Cell>> {
        let (bits, cells) = (bit..bit + i64::from(field.width), &self.store.object(object).cells);
        let known: Vec<Cell> =
            cells.iter().filter(|cell| overlap(&cell.bits(), &bits)).copied().collect();
        let field = match known[..] {
            [] => field,
            [cell] if cell.bits() == bits => cell.field,
            _ => return Ok(known),
        };
        Ok(vec![Cell { bit, field, value: self.cell(object, bit, field)?, inherited: false }])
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
        self.spend(4 + export.objects.len() / 8)?;
        Ok(match self.firm(value)? {
            Value::Int(value) => Term::Int(value),
            Value::Ptr(object, offset) => Term::Ptr(export.object(object, depth), offset),
            Value::Var(var, _) if self.store.var(var).length.is_some() => {
                return Err(self.untabled(
                    "an array's length is read in one call, and it is owned in another",
                ));
            }
            Value::Boxed(kind, var) => {
                Term::Boxed(kind, self.term(Value::Var(var, 0), depth, export)?.into())
            }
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
}
