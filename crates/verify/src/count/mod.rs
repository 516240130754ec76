//! Counts the structures that an op is proved for.
//!
//! Two inputs are one structure if the predicates cannot tell them apart: they have the same links,
//! and each comparison comes out the same. So the count is the number of paths through the
//! predicates when every comparison forks. A recursive call is counted once, in a table.

mod forks;
mod tables;

use heapwright_logic::Var;
use heapwright_shape::ir::{Expr, ExprKind, Op, Stmt, StmtKind};
use heapwright_shape::visit::walk_exprs;
use heapwright_symbolic::{End, Outcome, Script};
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::context::{Bounds, Context};
use crate::lemma::Summaries;
use crate::value::Value;
use crate::walk::Walk;
use crate::worker::Worker;
use tables::{Key, Row};

/// How many paths one count may take.
const EFFORT: u64 = 1 << 20;
/// Tables are used only if they agree with a plain count at this bound, where there is one.
const TRIAL: u32 = 3;
const TRIAL_EFFORT: u64 = 1 << 11;

/// The state of one path of a count.
pub struct Census<'w> {
    tables: &'w FxHashMap<Key, Vec<Row>>,
    /// How many structures the path stands for.
    weight: BigUint,
    /// The table that the path had to stop for.
    wanted: Option<Key>,
    /// Otherwise a fold is only known to be empty or not, and has one of these for its size.
    has_sizes: bool,
    vague: Vec<Var>,
}

pub struct Counter<'a, 'p> {
    pub context: &'a Context<'p>,
    pub worker: &'a mut Worker<'p>,
}

/// A table that is being filled, or else the op itself.
struct Task {
    key: Option<Key>,
    script: Script,
    rows: Vec<Row>,
}

impl Counter<'_, '_> {
    /// None if it would take too long. Where tables do not serve, it may list the structures.
    pub fn count(
        &mut self,
        op: usize,
        summaries: &Summaries,
        bounds: Bounds,
        may_list: bool,
    ) -> Outcome<Option<BigUint>> {
        let small = Bounds {
            height: bounds.height.map(|it| it.min(TRIAL)),
            size: bounds.size.map(|it| it.min(TRIAL)),
        };
        let plain = Summaries::default();
        let expected = self.tally(op, &plain, (small, true), TRIAL_EFFORT)?;
        for has_sizes in
            [false, true].into_iter().filter(|&has_sizes| has_sizes || bounds.size.is_none())
        {
            if (expected.is_none()
                || self.tally(op, summaries, (small, has_sizes), EFFORT)? == expected)
                && let Some(count) = self.tally(op, summaries, (bounds, has_sizes), EFFORT)?
            {
                return Ok(Some(count));
            }
        }
        if may_list { self.tally(op, &plain, (bounds, true), EFFORT / 32) } else { Ok(None) }
    }

    fn tally(
        &mut self,
        op: usize,
        summaries: &Summaries,
        (bounds, has_sizes): (Bounds, bool),
        effort: u64,
    ) -> Outcome<Option<BigUint>> {
        let (op, mut tables) = (&self.context.spec.ops[op], FxHashMap::default());
        let (declares_size, is_argument) =
            (self.context.declares_size(&op.body.stmts), arguments(op));
        let mut tasks = vec![Task { key: None, script: Script::default(), rows: Vec::new() }];
        for _ in 0..effort {
            self.worker.state.budget.check().map_err(End::Halted)?;
            let Some(task) = tasks.last_mut() else { break };
            task.script.rewind();
            let (outcome, wanted) = Walk::take(
                (self.context, summaries),
                self.worker,
                (&mut task.script, bounds),
                |walk| {
                    walk.census = Some(Census {
                        tables: &tables,
                        weight: 1u8.into(),
                        wanted: None,
                        has_sizes,
                        vague: Vec::new(),
                    });
                    let outcome = match &task.key {
                        Some(key) => walk.row(key),
                        None => walk.structure(op, declares_size, &is_argument),
                    };
                    (outcome, walk.census.take().and_then(|census| census.wanted))
                },
            );
            match (outcome, wanted) {
                (Ok(row), _) => row.add_to(&mut task.rows),
                (Err(End::Infeasible), _) => {}
                (Err(end @ End::Halted(_)), _) => return Err(end),
                (Err(_), key) if key.is_none() || tasks.iter().any(|task| task.key == key) => break,
                (Err(_), key) => {
                    tasks.push(Task { key, script: Script::default(), rows: Vec::new() });
                    continue;
                }
            }
            match tasks.pop_if(|task| !task.script.advance()) {
                Some(Task { key: Some(key), rows, .. }) => _ = tables.insert(key, rows),
                Some(Task { rows, .. }) => {
                    return Ok(Some(rows.into_iter().map(|row| row.count).sum()));
                }
                None => {}
            }
        }
        Ok(None)
    }
}

fn mentions(expr: &Expr, is_argument: &[bool]) -> bool {
    let mut found = false;
    expr.walk(&mut |part| {
        found |= matches!(part.kind, ExprKind::Local(local) if is_argument[local])
    });
    found
}

/// For each variable, whether it is or depends on a parameter that no predicate is given.
fn arguments(op: &Op) -> Vec<bool> {
    let mut is_argument =
        Vec::from_iter((0..op.body.locals.len()).map(|local| local < op.body.params));
    walk_exprs(&op.body.stmts, &mut |expr| {
        if let ExprKind::Pred(..) = expr.kind {
            expr.walk(&mut |part| {
                if let ExprKind::Local(local) = part.kind {
                    is_argument[local] = false
                }
            });
        }
    });
    for stmt in &op.body.stmts {
        if let StmtKind::Let(local, value) = &stmt.kind {
            is_argument[*local] = mentions(value, &is_argument);
        }
    }
    is_argument
}

impl Walk<'_, '_> {
    /// The statements above the call, but those about its arguments.
    fn structure(&mut self, op: &Op, declares_size: bool, is_argument: &[bool]) -> Outcome<Row> {
        let mut locals = self.begin(op, declares_size)?;
        for stmt in &op.body.stmts {
            let mut is_about_one = false;
            walk_exprs(std::slice::from_ref(stmt), &mut |expr| {
                is_about_one |= mentions(expr, is_argument)
            });
            if is_about_one {
                self.leave_room(stmt, is_argument, &mut locals)?;
            } else {
                self.block(std::slice::from_ref(stmt), &mut locals)?;
            }
        }
        self.bound_size().and_then(|()| self.weighed(Vec::new(), 0))
    }

    /// An argument that must be in a collection needs one that is not empty.
    fn leave_room(&mut self, stmt: &Stmt, is_argument: &[bool], locals: &mut [Value]) -> Outcome {
        let (StmtKind::Check { condition, .. } | StmtKind::Assume(condition)) = &stmt.kind else {
            return Ok(());
        };
        for conjunct in condition.conjuncts() {
            if !mentions(conjunct, is_argument) {
                self.check(conjunct, locals)?;
            } else if let ExprKind::In(_, source) = &conjunct.kind
                && !mentions(source, is_argument)
            {
                let collection = self.expr(source, locals)?;
                let length = self.len(&collection, &source.ty)?;
                let is_empty = self.logic().eq(length, 0);
                self.demand(!is_empty)?;
            }
        }
        Ok(())
    }
}
