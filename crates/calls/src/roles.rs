//! What each op does with the structures that its caller holds, as its contract tells.
//!
//! A variable stands for a structure where a predicate owns what it leads to. Above the call the op
//! takes that structure, and below it the op gives it, or gives it back.

use std::collections::BTreeSet;

use heapwright_heap::TypeId;
use heapwright_shape::Spec;
use heapwright_shape::ir::{Body, Expr, ExprKind, LocalId, Op, PredId, Stmt, StmtKind, Ty};
use heapwright_shape::visit::walk_stmts;

/// An index into [`Roles::classes`].
pub type ClassId = usize;

/// A type of object that callers hold on to.
#[derive(Clone, Debug)]
pub struct Class {
    pub ty: TypeId,
    /// The most structures of it that one op takes, and so the most that a caller needs.
    pub room: usize,
}

/// What a parameter may be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// Whatever the statements above the call allow.
    Chosen,
    /// A structure that the caller holds; or, if it `starts`, one that is not built yet.
    Structure { class: ClassId, starts: bool },
    /// A new object, or one that a structure has let go.
    Loose(ClassId),
    /// Any object of this type in a structure.
    Member(TypeId),
}

#[derive(Clone, Debug, Default)]
pub struct Role {
    pub params: Vec<Supply>,
    /// The parameters, and the result, that are structures after the call.
    pub gives: Vec<(LocalId, ClassId)>,
    /// Those that the op itself owns after the call.
    pub releases: Vec<(LocalId, ClassId)>,
    /// It needs nothing of earlier calls, so it runs only to start a structure.
    pub starts: bool,
    /// Its result takes the place of the structure only if the call changes something.
    pub may_only_look: bool,
    /// It owns the first object of a structure itself, so that may be a new one.
    pub owns_header: bool,
    /// Its new objects are zeroed.
    pub zeroes: bool,
    /// No client could make its call.
    pub is_private: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub classes: Vec<Class>,
    pub ops: Vec<Role>,
}

type Locals = BTreeSet<LocalId>;

/// For each predicate, the parameters through which it owns something.
pub struct Ownership<'a> {
    spec: &'a Spec,
    preds: Vec<Locals>,
}

/// The variables of a body from which its pointers are reached.
struct Origins(Vec<Locals>);

impl Origins {
    fn new(body: &Body, stmts: &[Stmt], result: Option<LocalId>) -> Origins {
        let is_source = |local: &LocalId| *local < body.params || Some(*local) == result;
        let own = |local| Some(local).filter(is_source).into_iter().collect();
        let mut origins = Origins((0..body.locals.len()).map(own).collect());
        walk_stmts(stmts, &mut |stmt| {
            if let StmtKind::Let(local, value) | StmtKind::For(local, value, _) = &stmt.kind {
                origins.0[*local] = origins.of(value);
            }
        });
        origins
    }

    fn of(&self, expr: &Expr) -> Locals {
        match &expr.kind {
            ExprKind::Local(local) => self.0[*local].clone(),
            ExprKind::Read(place) | ExprKind::Address(place) => self.of(&place.base),
            ExprKind::Container { pointer, .. } | ExprKind::Cast(pointer) => self.of(pointer),
            ExprKind::If(_, a, b) => &self.of(a) | &self.of(b),
            _ => Locals::new(),
        }
    }

    /// What these statements own themselves.
    fn owned(&self, stmts: &[Stmt]) -> Locals {
        let mut owned = Locals::new();
        walk_stmts(stmts, &mut |stmt| match &stmt.kind {
            StmtKind::Own(place) | StmtKind::OwnRange { first: place, .. } => {
                owned.extend(self.of(&place.base));
            }
            StmtKind::Validate { call, .. } => {
                let pointers =
                    call.operands().into_iter().filter(|arg| matches!(arg.ty, Ty::Ptr(_)));
                owned.extend(pointers.flat_map(|arg| self.of(arg)));
            }
            _ => {}
        });
        owned
    }
}

impl<'a> Ownership<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let mut ownership = Ownership { spec, preds: vec![Locals::new(); spec.preds.len()] };
        loop {
            let owned = |body: &Body| {
                let origins = Origins::new(body, &body.stmts, None);
                let handed = ownership.handed(&origins, &body.stmts);
                let mut owned = origins.owned(&body.stmts);
                owned.extend(handed.into_iter().map(|(local, _)| local));
                owned
            };
            let preds: Vec<Locals> = spec.preds.iter().map(|pred| owned(&pred.body)).collect();
            if preds == ownership.preds {
                return ownership;
            }
            ownership.preds = preds;
        }
    }

    pub fn of(&self, pred: PredId) -> &Locals {
        &self.preds[pred]
    }

    /// The variables that these statements hand to a predicate to own, each with that predicate.
    fn handed(&self, origins: &Origins, stmts: &[Stmt]) -> BTreeSet<(LocalId, PredId)> {
        let mut handed = BTreeSet::new();
        heapwright_shape::visit::walk_exprs(stmts, &mut |expr| {
            if let ExprKind::Pred(pred, args) = &expr.kind {
                let locals = self.preds[*pred].iter().flat_map(|&param| origins.of(&args[param]));
                handed.extend(locals.map(|local| (local, *pred)));
            }
        });
        handed
    }

    fn grows(&self, pred: PredId) -> bool {
        heapwright_search::Subject::Pred(pred).can_grow(self.spec)
    }
}

/// The pointers that an op's predicates own on each side of its call, and that it owns itself.
struct Sides {
    takes: Vec<(LocalId, TypeId)>,
    gives: Vec<(LocalId, TypeId)>,
    borrows: Vec<(LocalId, TypeId)>,
    releases: Vec<(LocalId, TypeId)>,
    /// The types of those whose predicates have instances of many sizes.
    growing: Vec<TypeId>,
}

impl Sides {
    fn new(op: &Op, ownership: &Ownership) -> Sides {
        let stmts = [&op.body.stmts[..], &op.after].concat();
        let origins = Origins::new(&op.body, &stmts, op.call.result.map(|(local, _)| local));
        let typed = |locals: Locals| -> Vec<(LocalId, TypeId)> {
            let pointer = |local: LocalId| match op.body.locals[local].ty {
                Ty::Ptr(target) => Some((local, target)),
                _ => None,
            };
            locals.into_iter().filter_map(pointer).collect()
        };
        let handed = |stmts: &[Stmt], keep: &dyn Fn(PredId) -> bool| {
            let handed = ownership.handed(&origins, stmts).into_iter();
            typed(handed.filter(|&(_, pred)| keep(pred)).map(|(local, _)| local).collect())
        };
        let growing = handed(&stmts, &|pred| ownership.grows(pred));
        Sides {
            takes: handed(&op.body.stmts, &|_| true),
            gives: handed(&op.after, &|_| true),
            borrows: typed(origins.owned(&op.body.stmts)),
            releases: typed(origins.owned(&op.after)),
            growing: growing.into_iter().map(|(_, ty)| ty).collect(),
        }
    }
}

impl Roles {
    pub fn of_contracts(spec: &Spec) -> Roles {
        let ownership = Ownership::new(spec);
        let sides: Vec<Sides> = spec.ops.iter().map(|op| Sides::new(op, &ownership)).collect();
        let (structures, mut roles) = (structure_types(&sides), Roles::default());
        // A constructor may give a subclass of what other ops take.
        let kind = |ty: TypeId| {
            let wider = |ty, &other| if spec.schema.types.extends(ty, other) { other } else { ty };
            structures.iter().fold(ty, wider)
        };
        for (op, sides) in spec.ops.iter().zip(&sides) {
            let mut role = Role { params: vec![Supply::Chosen; op.body.params], ..Role::default() };
            role.starts = spec.reachable(&op.body.stmts).is_empty();
            role.owns_header = sides.takes.iter().any(|taken| sides.borrows.contains(taken));
            let is_structure = |(_, ty): &&(LocalId, TypeId)| structures.contains(ty);
            for &(param, ty) in sides.borrows.iter().filter(|_| !role.starts) {
                role.params[param] = Supply::Loose(roles.class(ty));
            }
            for &(param, ty) in sides.takes.iter().filter(is_structure) {
                role.params[param] =
                    Supply::Structure { class: roles.class(kind(ty)), starts: true };
            }
            for &(local, ty) in sides.gives.iter().filter(is_structure) {
                role.gives.push((local, roles.class(kind(ty))));
            }
            for &(local, ty) in &sides.releases {
                role.releases.push((local, roles.class(ty)));
            }
            roles.add(role);
        }
        roles
    }

    pub fn class(&mut self, ty: TypeId) -> ClassId {
        self.classes.iter().position(|class| class.ty == ty).unwrap_or_else(|| {
            self.classes.push(Class { ty, room: 0 });
            self.classes.len() - 1
        })
    }

    pub fn add(&mut self, role: Role) {
        for (id, class) in self.classes.iter_mut().enumerate() {
            let taken = role.takes().filter(|&(_, class)| class == id).count();
            let is_given = role.gives.iter().any(|&(_, class)| class == id);
            class.room = class.room.max(taken).max(is_given.into());
        }
        self.ops.push(role);
    }

    pub fn is_lent(&self, class: ClassId) -> bool {
        self.ops.iter().any(|role| role.params.contains(&Supply::Loose(class)))
    }
}

impl Role {
    pub fn takes(&self) -> impl Iterator<Item = (LocalId, ClassId)> {
        self.params.iter().enumerate().filter_map(|(param, supply)| match supply {
            Supply::Structure { class, .. } => Some((param, *class)),
            _ => None,
        })
    }
}

/// A predicate may also describe mere data, such as a key, which the caller makes for each call.
fn structure_types(ops: &[Sides]) -> Vec<TypeId> {
    let types = |locals: &[(LocalId, TypeId)]| Vec::from_iter(locals.iter().map(|&(_, ty)| ty));
    let made = ops.iter().filter(|op| op.takes.is_empty()).flat_map(|op| types(&op.gives));
    let found: Vec<TypeId> = made.chain(ops.iter().flat_map(|op| op.growing.clone())).collect();
    if found.is_empty() { ops.iter().flat_map(|op| types(&op.takes)).collect() } else { found }
}
