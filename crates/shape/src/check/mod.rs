//! Resolves names, checks types and lowers the syntax tree to a [`Spec`].

mod apply;
mod calls;
mod convert;
mod decls;
mod exprs;
mod functions;
mod members;
mod methods;
mod operators;
mod patterns;
mod places;
mod references;
mod stmts;
mod templates;
mod types;

use std::collections::{HashMap, HashSet};

use heapwright_heap::{Symbol, TypeId, Types};

pub(crate) use self::apply::BUILTINS;
use self::templates::Instance;
use crate::ir::{Expr, ExprKind, Local, LocalId, PredId, PureId, Spec, Ty};
use crate::program::{Entity, Program};
use crate::scope::Scope;
use crate::source::{Diagnostic, Sources, Span};
use crate::syntax::ast::{self, Name};

/// Why a declaration was given up.
enum Stop {
    Error(Box<Diagnostic>),
    /// It depends on another declaration, whose error is already reported.
    Echo,
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Stop::Error(Box::new(error))
    }
}

type Check<T> = Result<T, Stop>;

fn fail<T>(span: Span, message: impl Into<String>) -> Check<T> {
    Err(Diagnostic::error(span, message).into())
}

fn refuse<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Check<T> {
    Err(Diagnostic::error(span, message).help(help).into())
}

fn twice<T>(what: &str, second: Span, first: Span) -> Check<T> {
    let error = Diagnostic::error(second, format!("{what} is declared twice"));
    Err(error.related(first, "first here").into())
}

fn distinct<'n>(names: impl IntoIterator<Item = &'n Name>) -> Check<()> {
    let mut seen = HashMap::new();
    for name in names {
        if let Some(first) = seen.insert(&name.text, name.span) {
            return twice(&format!("`{}`", name.text), name.span, first);
        }
    }
    Ok(())
}

/// `1 argument`, `2 arguments`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn node(kind: ExprKind, ty: Ty, span: Span) -> Expr {
    Expr { kind, ty, span }
}

/// What a name means when it is applied to arguments.
#[derive(Clone, Copy)]
enum Callee<'a> {
    Pred(PredId),
    Template(&'a ast::Pred),
    Pure(PureId),
    /// A `pure` Java method, of this class if it says so.
    Method(Option<TypeId>),
    /// Its declaration has an error.
    Broken,
}

/// The part of a file that is being checked.
#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Constant,
    Values,
    Pred,
    AboveCall,
    BelowCall,
}

/// What is known inside one declaration.
#[derive(Default)]
struct Frame<'a> {
    part: Part,
    locals: Vec<Local>,
    scope: Scope<LocalId>,
    /// How many of the locals are parameters.
    params: usize,
    result: Option<Ty>,
    instance: Option<Instance<'a>>,
}

struct Checker<'a> {
    program: &'a mut dyn Program,
    sources: &'a Sources,
    spec: Spec,
    /// By name, and by whether a built-in file declares it.
    callees: HashMap<(String, bool), (Callee<'a>, Span)>,
    /// Each predicate of the spec as written, so far without its body checked.
    pending: Vec<(&'a ast::Pred, Option<Instance<'a>>)>,
    /// By the template's position, and its arguments.
    instances: HashMap<(Span, Vec<String>), PredId>,
    /// The names of views whose declarations have errors.
    broken_views: HashSet<String>,
    frame: Frame<'a>,
    errors: Vec<Diagnostic>,
}

pub(crate) fn lower(
    decls: &[ast::Decl],
    sources: &Sources,
    program: &mut dyn Program,
) -> Result<Spec, Vec<Diagnostic>> {
    let spec = Spec {
        sources: sources.clone(),
        schema: Default::default(),
        preds: Vec::new(),
        ops: Vec::new(),
        values: Vec::new(),
        pure: Vec::new(),
        choices: Vec::new(),
        patterns: Vec::new(),
        allocator: None,
        program: None,
    };
    let mut checker = Checker {
        program,
        sources,
        spec,
        callees: HashMap::new(),
        pending: Vec::new(),
        instances: HashMap::new(),
        broken_views: HashSet::new(),
        frame: Frame::default(),
        errors: Vec::new(),
    };
    checker.declarations(decls);
    checker.spec.schema.types = checker.types().clone();
    if checker.errors.is_empty() { Ok(checker.spec) } else { Err(checker.errors) }
}

impl Checker<'_> {
    fn types(&self) -> &Types {
        self.program.types()
    }

    /// The text of a span on one line.
    fn text(&self, span: Span) -> String {
        let lines: Vec<_> = self.sources.text(span).lines().map(str::trim).collect();
        lines.join(" ")
    }

    fn entity(&self, name: &Name) -> Check<Option<Entity>> {
        self.program.entity(&name.text).or_else(|reason| fail(name.span, reason))
    }

    /// The address of a global or a function.
    fn symbol(&mut self, symbol: Symbol, span: Span) -> Expr {
        let ty = Ty::Ptr(symbol.ty);
        let symbols = &mut self.spec.schema.symbols;
        let index = symbols.iter().position(|known| known.name == symbol.name);
        let index = index.unwrap_or_else(|| {
            symbols.push(symbol);
            symbols.len() - 1
        });
        node(ExprKind::Symbol(index), ty, span)
    }

    /// Adds a variable, which is visible until the scope is left.
    fn bind(&mut self, name: &Name, ty: Ty) -> Check<LocalId> {
        types::bounded(&ty, name.span)?;
        let local = self.frame.locals.len();
        self.frame.locals.push(Local { name: name.text.clone(), ty, span: name.span });
        self.frame.scope.bind(&name.text, local);
        Ok(local)
    }

    /// The variable that this expression is, if it is no more than that.
    fn variable(&self, expr: &ast::Expr) -> Option<LocalId> {
        match &*expr.kind {
            ast::ExprKind::Name(name) => self.frame.scope.get(&name.text).copied(),
            _ => None,
        }
    }
}
