//! Turns a fault and its evidence into a story: what is wrong, where, and with which values.

pub mod names;
pub mod paths;

use heapwright_dump::Seed;
use heapwright_dump::memory::BlockKind;
use heapwright_eval::wording::{self, Access, Flaw};
use heapwright_heap::{JUNK, TypeId, Types};
use heapwright_shape::ir::{self, Expr, ExprKind, PredId, Ty};
use heapwright_shape::{Span, Spec};

use crate::code::Op;
use crate::value::{Origin, Value};
use crate::walk::outcome::{Cause, Fault, Trouble};
use crate::walk::pointee;
use crate::walk::trace::{Evidence, Trace};
use names::Names;
use paths::{Field, Paths};

#[derive(Default)]
pub struct Story {
    pub message: String,
    pub check: Option<String>,
    /// The way to the object whose check failed, or to the bad pointer.
    pub way: Origin,
    /// For what is owned twice, the way by which it was owned first.
    pub first_way: Origin,
    /// The object whose check failed, or that holds the bad pointer.
    pub object: Option<Seed>,
    /// What the bad pointer points to.
    pub target: Option<Seed>,
    /// What the condition read, or the bad pointer.
    pub fields: Vec<Field>,
    pub values: Vec<(String, String)>,
}

pub struct Narrator<'a> {
    pub spec: &'a Spec,
    pub names: Names<'a>,
    pub paths: Paths<'a>,
    pub trace: &'a Trace<'a>,
}

fn seed(address: u64, ty: TypeId) -> Seed {
    Seed { address, ty, bytes: None }
}

impl Narrator<'_> {
    fn text(&self, span: Span) -> String {
        wording::quoted(self.spec.sources.text(span))
    }

    pub fn tell(&self, fault: &Fault, evidence: &Evidence) -> Story {
        let story = match (&fault.cause, &self.paths.code.instrs[fault.identity.0].op) {
            (Cause::Undefined(why), _) => Story {
                message: wording::undefined(&self.text(fault.span), why),
                ..self.in_statement(evidence)
            },
            (Cause::Rejected(how), &Op::Validate { pred, function }) => {
                let name = &self.spec.preds[pred].name;
                let message = wording::rejected(name, &self.spec.pure[function].name, how);
                Story { message, check: Some(name.clone()), ..self.in_statement(evidence) }
            }
            (Cause::NullReference, Op::Reference(_, operand)) => Story {
                message: wording::null_reference(&self.text(operand.span), &self.text(fault.span)),
                ..self.in_statement(evidence)
            },
            (_, Op::Check { name, condition, conjunct, .. }) => {
                let story = self.in_statement(evidence);
                let object = story.object.map(|at| self.names.object(at.address, at.ty));
                let (whole, part) = (self.text(condition.span), self.text(conjunct.span));
                let message = wording::false_check(Some(name), &whole, &part, object.as_deref());
                Story { message, check: Some(name.to_string()), ..story }
            }
            (_, Op::Call { pred, .. }) => self.cycle(*pred, &evidence.operands),
            (_, Op::Own(place) | Op::OwnRange(place, _) | Op::Read { place, .. }) => {
                self.access(fault, evidence, pointee(&place.base))
            }
            (_, Op::String(pointer)) => self.access(fault, evidence, pointee(pointer)),
            _ => self.in_statement(evidence),
        };
        Story { values: self.values(evidence), ..story }
    }

    /// A fault that lies in what a statement has evaluated.
    fn in_statement(&self, evidence: &Evidence) -> Story {
        let (mut fields, mut first_way) = (Vec::new(), None);
        for (expr, value, _) in &evidence.seen {
            let is_read = expr.is_none_or(|expr| matches!(expr.kind, ExprKind::Read(_)));
            let field = self
                .paths
                .field(value.origin())
                .filter(|_| is_read && value.origin() > evidence.earliest);
            if let Some(field) = field.filter(|field| !fields.contains(field)) {
                let way = self.trace.trail.get(value.origin()).map_or(0, |hop| hop.from);
                first_way.get_or_insert((way, seed(field.base, field.holder)));
                fields.push(field);
            }
        }
        let owned = evidence.subject.as_ref().and_then(|(expr, pointer)| {
            Some((pointer.origin(), seed(pointer.number()? as u64, pointee(expr))))
        });
        let passed = || {
            let is_pointer = |expr: &&Expr| matches!(expr.ty, Ty::Ptr(_));
            evidence.seen.iter().find_map(|(expr, value, _)| {
                let address = value.number().filter(|&address| address != 0)? as u64;
                Some((value.origin(), seed(address, pointee(expr.filter(is_pointer)?))))
            })
        };
        let (way, object) = owned.or(first_way).or_else(passed).unzip();
        Story { way: way.unwrap_or(0), object, fields, ..Story::default() }
    }

    /// A fault that lies in a pointer, and so in the object that holds it.
    fn at_pointer(&self, way: Origin, target: Seed) -> Story {
        let holder = self.paths.fields(way).next();
        let object = holder.as_ref().map(|field| seed(field.base, field.holder));
        Story {
            way,
            object,
            target: Some(target),
            fields: holder.into_iter().collect(),
            ..Story::default()
        }
    }

    fn cycle(&self, pred: PredId, args: &[Value]) -> Story {
        let (pred, mut parts) = (&self.spec.preds[pred], args.iter());
        let params = &pred.body.locals[..pred.body.params];
        let shown =
            params.iter().map(|p| format!("{}: {}", p.name, self.names.spread(&p.ty, &mut parts)));
        let call = format!("{}({})", pred.name, shown.collect::<Vec<_>>().join(", "));
        let message = wording::cycle(&call, pred.shared);
        let pointers = params.iter().zip(args).filter_map(|(param, value)| match param.ty {
            Ty::Ptr(ty) => Some((value.origin(), seed(value.number()? as u64, ty))),
            _ => None,
        });
        match pointers.max_by_key(|(origin, _)| *origin) {
            Some((way, target)) => {
                Story { message, ..self.at_pointer(self.paths.first_lap(way), target) }
            }
            None => Story { message, ..Story::default() },
        }
    }

    fn access(&self, fault: &Fault, evidence: &Evidence, ty: TypeId) -> Story {
        let pointer = evidence.operands.first().cloned().unwrap_or_default();
        let (way, address) = (pointer.origin(), pointer.number().unwrap_or(0) as u64);
        let mut story = self.at_pointer(way, seed(address, ty));
        let (base, object) = (self.paths.path(way), self.names.object(address, ty));
        let (Cause::CannotOwn(trouble) | Cause::CannotRead(trouble)) = &fault.cause else {
            return Story { message: wording::unterminated(&base, &object), ..story };
        };
        let other;
        let flaw = match trouble {
            Trouble::Null => Flaw::Null,
            Trouble::Wild if address == JUNK => Flaw::Junk,
            Trouble::Wild => Flaw::Wild,
            Trouble::Freed => Flaw::Freed { object: &object },
            Trouble::Miscast => Flaw::Miscast { class: &self.spec.schema.types[ty].name },
            Trouble::Misaligned(align) => {
                Flaw::Misaligned { ty: &self.spec.schema.types[ty].name, align: *align }
            }
            Trouble::Outside(block, bytes) => {
                other = self.block_name(block.start);
                Flaw::Outside {
                    object: &other,
                    size: block.end - block.start,
                    bytes: bytes.clone(),
                }
            }
            Trouble::Owned(contested) => {
                let owner = self.trace.first_owners.iter().find(|(at, _)| at == contested);
                story.first_way = owner.map_or(0, |(_, way)| *way);
                other = self.paths.path(story.first_way);
                Flaw::Owned { object: &object, first: &other }
            }
            Trouble::Unowned => Flaw::Unowned { object: &object, in_part: false },
        };
        let (place, target) = (self.paths.path(evidence.site), self.names.pointer(address, ty));
        let access = Access { base: &base, place: &place, target: &target };
        story.message = match fault.cause {
            Cause::CannotOwn(_) => access.cannot_own(&flaw, &self.text(fault.span)),
            _ => access.cannot_read(&flaw, &self.text(fault.span)),
        };
        story
    }

    fn block_name(&self, start: u64) -> String {
        match self.names.memory.block(start) {
            Some(block) if block.kind == BlockKind::Allocated && block.ty.is_none() => {
                format!("the malloc block at {start:#x}")
            }
            _ => self.names.object(start, Types::VOID),
        }
    }

    /// The variables, reads and calls of the statement, and the sides of its comparisons.
    fn values(&self, evidence: &Evidence) -> Vec<(String, String)> {
        use ExprKind::*;
        let mut values: Vec<(_, _)> = Vec::new();
        for (expr, value, is_side) in &evidence.seen {
            let Some(expr) = expr else { continue };
            let shown = match (&expr.kind, value.number()) {
                (Int(_) | Bool(_) | Null | Symbol(_) | Collection(_), _) => continue,
                (Reference(ir::Reference::Box(_) | ir::Reference::Text, _), _) => continue,
                (Read(place), Some(number)) if expr.ty == Ty::Int => place
                    .scalar
                    .map(|scalar| self.names.stored(&scalar, number))
                    .unwrap_or_default(),
                (Local(_) | Member(..) | Read(_) | Index(..) | Builtin(..) | Owned(_), _)
                | (String(_) | Pred(..) | Pure(..) | Reference(..), _) => {
                    self.names.value(&expr.ty, value)
                }
                _ if *is_side => self.names.value(&expr.ty, value),
                _ => continue,
            };
            let entry = (self.text(expr.span), shown);
            if values.iter().all(|known| known.0 != entry.0) {
                values.push(entry);
            }
        }
        values
    }
}
