//! Joins a fragment to a machine's heap.

use heapwright_shape::ir::PredId;

use super::demand::Origin;
use super::fragment::{Export, Fragment, Outline, Term};
use super::hidden::Hull;
use crate::walk::{Cell, Claim, Machine, Source, Step, Value, Var, number_field, require};

/// Where a fragment that comes out of a call finds its keys and the bounds of its hidden sets.
pub type Returning<'a> = (Option<u32>, &'a [Hull]);

impl Machine<'_> {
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
            Term::Boxed(kind, ref number) => {
                let value = values(std::slice::from_ref(number)).pop();
                let holder = Var { value, ..Var::new(number_field(kind, None), None) };
                Value::Boxed(kind, self.store.add_var(holder))
            }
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
