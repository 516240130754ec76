//! What a client can call, what it may pass, and what it then holds.

mod goal;
mod java;

use heapwright_c::CProgram;
use heapwright_calls::{Roles, forwarding, relax};
use heapwright_heap::{BoxKind, Boxed, Kind, TypeId};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Compare, ExprKind, LocalId, Method, Op, StmtKind, Ty};

pub use goal::GoalKind;

/// An index into [`Api::classes`].
pub type ClassId = usize;

/// A type of object that a client holds on to.
#[derive(Clone, Debug)]
pub struct Class {
    pub ty: TypeId,
    /// How many it holds at once.
    pub room: usize,
    /// It is only a way into a structure, as an iterator is.
    pub is_companion: bool,
}

/// One thing that a parameter may be given.
#[derive(Clone, Debug, PartialEq)]
pub enum Supply {
    /// Whatever its type and the statements above the call allow.
    Any,
    Held(ClassId),
    /// The same, where the client has room for a structure that is not built yet.
    Unbuilt {
        class: ClassId,
        is_null: bool,
    },
    /// Any object of this type in a structure.
    Member(TypeId),
    /// A box of this class, or perhaps null.
    Box {
        class: TypeId,
        may_be_null: bool,
    },
    Array(TypeId),
    /// A number, or null.
    Number(i128),
    /// The word for a string, a constant of an enum or the like.
    Constant(u64),
}

#[derive(Clone, Debug, Default)]
pub struct Role {
    /// For each parameter, all that it may be given.
    pub params: Vec<Vec<Supply>>,
    /// The parameters, and the result, that the client holds after the call.
    pub gives: Vec<(LocalId, ClassId)>,
    /// The client no longer holds what it has passed, unless that is given back.
    pub consumes: bool,
    /// It needs nothing of earlier calls.
    pub starts: bool,
    /// What it gives takes the place of what it took only if it changes something.
    pub may_only_look: bool,
    /// Its new objects are zeroed.
    pub zeroes: bool,
    /// No client could make its call, so it builds no state.
    pub is_private: bool,
    /// One object may be passed for two parameters.
    pub may_repeat: bool,
}

#[derive(Clone)]
pub struct Api {
    /// It has no `assume`. After the ops that have roles comes that of the goal, if there is one.
    pub spec: Spec,
    pub classes: Vec<Class>,
    pub roles: Vec<Role>,
    pub goal: Option<Role>,
    pub has_contracts: bool,
    /// The classes whose branches count, by their names with slashes.
    pub subjects: Vec<String>,
    /// Methods that a client could call, but for which there is nothing to pass.
    pub omitted: Vec<Method>,
    /// Only some of the methods were asked for.
    pub is_partial: bool,
    pub notes: Vec<String>,
}

impl Supply {
    /// Whether it is one of a few values that stand for all floats, or all strings.
    pub(crate) fn is_sample(&self) -> bool {
        match *self {
            Supply::Constant(word) => !matches!(
                Boxed::of(word).map(|it| it.kind()),
                Some(BoxKind::Boolean | BoxKind::Enum(_))
            ),
            Supply::Number(number) => number != 0,
            _ => false,
        }
    }
}

impl Role {
    /// How many of a class it may need at once.
    pub(crate) fn takes(&self, class: ClassId) -> usize {
        self.params.iter().filter(|supplies| supplies.contains(&Supply::Held(class))).count()
    }
}

impl Api {
    /// The ops of a shape file, or those that were drafted for a C file.
    pub fn of_ops(spec: &Spec, roles: &Roles, has_contracts: bool) -> Api {
        // Its code is lowered again, for the calls of its ops may change.
        let mut spec = Spec { program: None, ..relax(spec).0 };
        // A draft names the fields to choose by a check that would keep them from being negative.
        for op in spec.ops.iter_mut().filter(|_| !has_contracts) {
            op.body.stmts.retain(|stmt| {
                !matches!(&stmt.kind, StmtKind::Check { condition, .. } if matches!(condition.kind, ExprKind::Compare(Compare::Ge, ..)))
            });
        }
        let role = |(role, op): (&heapwright_calls::Role, &Op)| {
            let supplies = |(param, supply): (usize, &heapwright_calls::Supply)| match *supply {
                heapwright_calls::Supply::Structure { class, starts } => {
                    let unbuilt =
                        Supply::Unbuilt { class, is_null: !role.owns_header && !owns(op, param) };
                    [Supply::Held(class)].into_iter().chain(starts.then_some(unbuilt)).collect()
                }
                heapwright_calls::Supply::Member(ty) => vec![Supply::Member(ty)],
                _ => vec![Supply::Any],
            };
            Role {
                params: role.params.iter().enumerate().map(supplies).collect(),
                gives: role.gives.clone(),
                consumes: true,
                starts: role.starts,
                may_only_look: role.may_only_look,
                zeroes: role.zeroes,
                is_private: role.is_private,
                may_repeat: false,
            }
        };
        let class = |class: &heapwright_calls::Class| Class {
            ty: class.ty,
            room: class.room,
            is_companion: false,
        };
        let (classes, roles) = (
            roles.classes.iter().map(class).collect(),
            roles.ops.iter().zip(&spec.ops).map(role).collect(),
        );
        let (goal, subjects, omitted, notes) = Default::default();
        Api {
            spec,
            classes,
            roles,
            goal,
            has_contracts,
            subjects,
            omitted,
            is_partial: true,
            notes,
        }
    }

    /// Has each call of a C function give its result to a variable, so that a test can assert it.
    pub fn keep_results(&mut self, program: &CProgram) {
        let types = &self.spec.schema.types;
        for op in self.spec.ops.iter_mut().filter(|op| op.call.result.is_none()) {
            let result = goal::signature(program, &op.call.callee)
                .ok()
                .map(|(signature, _)| signature.result);
            if let Some(result) = result
                .filter(|&ty| types.scalar(ty, 0, None).is_some() && types[ty].kind != Kind::Float)
            {
                forwarding::bind_result(op, result, "result", types);
            }
        }
    }

    pub fn role(&self, op: usize) -> &Role {
        self.roles.get(op).or(self.goal.as_ref()).unwrap_or(&self.roles[0])
    }

    pub(crate) fn supplies(&self) -> impl Iterator<Item = &Supply> {
        self.roles.iter().chain(&self.goal).flat_map(|role| role.params.iter().flatten())
    }

    /// The op that is the goal.
    pub fn goal_op(&self) -> Option<usize> {
        self.goal.as_ref().map(|_| self.roles.len())
    }

    pub fn is_java(&self) -> bool {
        self.spec.schema.types.is_java()
    }

    /// The client holds at most this many of a class, and of a companion at most `companions`.
    pub fn holding(&self, most: usize, companions: usize) -> Vec<usize> {
        let room =
            |class: &Class| class.room.min(if class.is_companion { companions } else { most });
        self.classes.iter().map(room).collect()
    }
}

fn owns(op: &Op, param: usize) -> bool {
    matches!(op.body.locals[param].ty, Ty::Ptr(_))
        && op.body.stmts.iter().any(|stmt| {
            matches!(&stmt.kind, StmtKind::Own(place) if matches!(place.base.kind, ExprKind::Local(local) if local == param))
        })
}
