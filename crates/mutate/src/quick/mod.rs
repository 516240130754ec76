//! A fast path for judging small heaps: the predicate as closures over 64-bit values.
//!
//! It knows the common constructs and the common failures. On anything else it gives up, and the
//! plain evaluator judges that input.

mod collections;
mod expr;
mod references;
mod state;

use std::cell::RefCell;

use heapwright_eval::Violation;
use heapwright_heap::{Instance, Types};
use heapwright_shape::ir::{PredId, Spec, Stmt, StmtKind};

use state::{End, State, narrow};

/// An expression. Once the walk has ended, what it gives means nothing.
type Code = Box<dyn Fn(&mut State, &Walk) -> i64 + Send + Sync>;

enum Action {
    Run(Code),
    Let(usize, Code),
    /// Each conjunct, with its place among [`Quick::clauses`].
    Check(Vec<(Code, usize)>),
    Return(Code),
    If(Code, Vec<Action>, Vec<Action>),
    For(usize, Code, Vec<Action>),
}

struct Function {
    locals: usize,
    body: Vec<Action>,
}

/// What stays the same during a walk.
struct Walk<'w> {
    functions: &'w [Function],
    input: &'w Instance,
    symbols: usize,
    /// For Java, where an object may not be of the class that it is used as.
    classes: Option<&'w Types>,
}

pub struct Quick<'a> {
    spec: &'a Spec,
    functions: Vec<Function>,
    clauses: Vec<Violation<'a>>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

impl<'a> Quick<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let mut quick = Quick { spec, functions: Vec::new(), clauses: Vec::new() };
        for pred in &spec.preds {
            let body = match pred.shared {
                true => vec![Action::Run(expr::unknown())],
                false => quick.block(&pred.body.stmts),
            };
            quick.functions.push(Function { locals: pred.body.locals.len(), body });
        }
        quick
    }

    /// What the plain evaluator's judgement would list, unless this gives up.
    pub fn violations(&self, pred: PredId, input: &Instance) -> Option<Vec<Violation<'a>>> {
        let (types, symbols) = (&self.spec.schema.types, self.spec.schema.symbols.len());
        let classes = types.is_java().then_some(types);
        let walk = Walk { functions: &self.functions, input, symbols, classes };
        STATE.with_borrow_mut(|state| {
            state.reset(input.heap.words.len());
            for &arg in &input.args {
                state.push(narrow(arg)?);
            }
            call(state, &walk, pred, 0);
            let last = match state.end {
                Some(End::GaveUp) => return None,
                Some(End::Failed(violation)) => Some(violation),
                None => None,
            };
            Some(state.failed.iter().map(|&clause| self.clauses[clause]).chain(last).collect())
        })
    }

    fn block(&mut self, stmts: &'a [Stmt]) -> Vec<Action> {
        stmts.iter().filter_map(|stmt| self.stmt(stmt)).collect()
    }

    fn stmt(&mut self, stmt: &'a Stmt) -> Option<Action> {
        let types = &self.spec.schema.types;
        Some(match &stmt.kind {
            StmtKind::Own(place) if types.is_java() && place.path.is_empty() => {
                Action::Run(references::own(&place.base))
            }
            StmtKind::Own(place) => Action::Run(expr::own(types, place)),
            StmtKind::OwnRange { first, from, to, length } => {
                Action::Run(expr::own_range(types, first, [from, to], *length))
            }
            StmtKind::Check { name, condition } => {
                let clauses = condition.conjuncts().into_iter().map(|clause| {
                    self.clauses.push(Violation::Check { name, clause: clause.span });
                    (expr::compile(clause), self.clauses.len() - 1)
                });
                Action::Check(clauses.collect())
            }
            StmtKind::Assume(_) => return None,
            StmtKind::Validate { .. } => Action::Run(expr::unknown()),
            StmtKind::Let(local, value) => Action::Let(*local, expr::compile(value)),
            StmtKind::Run(value) | StmtKind::Size(value) => Action::Run(expr::compile(value)),
            StmtKind::Return(value) => {
                Action::Return(value.as_ref().map_or(expr::constant(0), expr::compile))
            }
            StmtKind::If(condition, then, otherwise) => {
                Action::If(expr::compile(condition), self.block(then), self.block(otherwise))
            }
            StmtKind::For(local, source, body) => {
                Action::For(*local, expr::compile(source), self.block(body))
            }
        })
    }
}

/// Runs a predicate whose arguments are on the stack from `base` on.
fn call(state: &mut State, walk: &Walk, pred: PredId, base: usize) -> i64 {
    let function = &walk.functions[pred];
    let Some(caller) = state.enter(base, function.locals) else { return 0 };
    let result = run(&function.body, state, walk);
    state.leave(caller);
    result.unwrap_or(0)
}

/// Gives something if the predicate returns, or the walk ends.
fn run(actions: &[Action], state: &mut State, walk: &Walk) -> Option<i64> {
    for action in actions {
        match action {
            Action::Run(code) => drop(code(state, walk)),
            Action::Let(local, code) => {
                let value = code(state, walk);
                state.set(*local, value);
            }
            Action::Check(clauses) => {
                let failed = clauses.iter().find(|(code, _)| code(state, walk) == 0);
                if let Some(&(_, clause)) = failed.filter(|_| state.end.is_none()) {
                    state.failed.push(clause);
                }
            }
            Action::Return(code) => return Some(code(state, walk)),
            Action::If(condition, then, otherwise) => {
                let taken = if condition(state, walk) != 0 { then } else { otherwise };
                let goes_on = !taken.is_empty() && state.end.is_none();
                if let Some(result) = goes_on.then(|| run(taken, state, walk)).flatten() {
                    return Some(result);
                }
            }
            Action::For(local, source, body) => {
                let source = source(state, walk);
                for place in state.places(source) {
                    state.set(*local, state.items[place]);
                    let result = if state.spend(1) { run(body, state, walk) } else { Some(0) };
                    if result.is_some() {
                        return result;
                    }
                }
            }
        }
        if state.end.is_some() {
            return Some(0);
        }
    }
    None
}
