//! A root predicate that is nothing but its validator, and so needs no walk around it.

use std::ops::ControlFlow;

use heapwright_heap::{Instance, Shard, TypeId};
use heapwright_shape::Span;
use heapwright_shape::ir::{Body, Expr, ExprKind, PureId, Stmt, StmtKind};

use super::count::{count, depth_of_cut};
use super::search::{Share, Tickets};
use super::{Extent, Progress, Quest, Sizing, Validation};
use crate::error::Error;
use crate::walk::Env;

#[derive(Clone, Debug)]
pub struct Bare {
    function: PureId,
    span: Span,
    args: Vec<TypeId>,
    sizing: Sizing,
}

impl Bare {
    pub fn of(body: &Body) -> Option<Bare> {
        let [Stmt { kind: StmtKind::Validate { function, call, .. }, span }, rest @ ..] =
            &body.stmts[..]
        else {
            return None;
        };
        let sizing = Sizing::of(rest.first(), body.params);
        let args = body.roots.iter().flatten().map(|root| root.ty).collect();
        let bare = Bare { function: *function, span: *span, args, sizing };
        // A number that is boxed on its way to the validator is chosen as a number.
        let boxes = |arg: &&Expr| matches!(arg.kind, ExprKind::Reference(..));
        let is_plain = !call.operands().iter().any(boxes);
        (is_plain && !matches!(sizing, Sizing::Computed)).then_some(bare)
    }

    pub fn count(&self, env: &Env, jobs: usize) -> Result<u64, Error> {
        let (count, remarks) = count(&self.quest(env), jobs)?;
        env.notes.borrow_mut().remarks.absorb(remarks);
        Ok(count)
    }

    pub fn instances(
        &self,
        env: &Env,
        mut each: impl FnMut(&Instance) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.share(env, Shard::WHOLE, |instance, _| each(instance))
    }

    /// Each instance comes with its order. With a declared size, what one number of nodes gives
    /// decides whether the next is tried, so every shard searches it all and only the finds are dealt.
    pub fn share(
        &self,
        env: &Env,
        shard: Shard,
        mut each: impl FnMut(&Instance, u64) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (mut validation, mut instance, mut found) =
            (Validation::new(self.quest(env))?, Instance::default(), 0);
        if shard.count > 1 && matches!(self.sizing, Sizing::Nodes) {
            let depth =
                depth_of_cut(&self.quest(env), env.bounds.size, crate::share::subtrees_for(shard))?;
            validation.search.share = Some(Share::new(depth, Tickets::Dealt(shard)));
        }
        loop {
            match validation.advance()? {
                Progress::Found => found += 1,
                Progress::Paused => continue,
                Progress::Done => break,
            }
            let subtree = validation.search.share.as_ref().map(|share| share.met);
            if subtree.is_some() || shard.owns(found - 1) {
                validation.sketch.write(&env.spec.schema, &mut instance);
                if each(&instance, subtree.unwrap_or(found)).is_break() {
                    break;
                }
            }
        }
        env.notes.borrow_mut().remarks.absorb(validation.remarks());
        Ok(())
    }

    fn quest<'a>(&self, env: &'a Env) -> Quest<'a> {
        Quest {
            spec: env.spec,
            domains: env.domains(),
            budget: &env.budget,
            fuel: &env.fuel,
            function: self.function,
            span: self.span,
            args: self.args.iter().map(|&ty| (ty, None)).collect(),
            extent: Extent { sizing: self.sizing, size: env.bounds.size },
            shuffle: None,
        }
    }
}
