//! Recursion without the C stack. Predicates that call each other share one function: a call saves
//! what is still to be read in a frame and jumps, and a return pops the frame and jumps back.

use heapwright_shape::ir::{Expr, ExprKind, PredId, Stmt, StmtKind, Ty};
use heapwright_shape::visit::walk_exprs;

use super::jumps::{Jump, Recursion, Resumption, Variable};
use super::{Emitter, Need, Owner, Slot, Target};
use crate::text::{Lines, bare, declare, variables_in};

pub const LEAVE: &str = "goto leave;";

/// How one function keeps its calls.
struct Stack {
    frame: String,
    depth: String,
    /// The member that says where to go on, unless there is only one place.
    resume: Option<String>,
    members: Vec<String>,
}

impl<'a> Emitter<'a> {
    /// The predicates that share `pred`'s function, itself first; none if it is a plain one.
    pub(super) fn group(&self, pred: PredId) -> Vec<PredId> {
        let spec = self.scope.spec;
        if self.target == Target::Test || !spec.preds[pred].recursive {
            return Vec::new();
        }
        let reached = |from: PredId| spec.reachable(&spec.preds[from].body.stmts);
        let others = reached(pred).into_iter().filter(|&other| other != pred);
        [pred].into_iter().chain(others.filter(|&other| reached(other).contains(&pred))).collect()
    }

    pub(super) fn is_unrolled(&self, pred: PredId) -> bool {
        self.function.recursion.as_ref().is_some_and(|all| all.results.contains_key(&pred))
    }

    pub(super) fn result_variable(&self, pred: PredId) -> Option<String> {
        self.function.recursion.as_ref()?.results.get(&pred)?.clone()
    }

    pub(super) fn note_variable(&mut self, c_type: &str, name: &str) {
        let (owner, offset) = (self.function.owner, self.out.text.len());
        let (c_type, name) = (c_type.into(), name.into());
        if let Some(recursion) = &mut self.function.recursion {
            recursion.variables.push(Variable { c_type, name, owner, offset, is_param: false });
        }
    }

    pub(super) fn enter_loop(&mut self) {
        if let Some(recursion) = &mut self.function.recursion {
            recursion.loops.push(self.out.text.len());
        }
    }

    pub(super) fn leave_loop(&mut self) {
        if let Some(recursion) = &mut self.function.recursion {
            recursion.loops.pop();
        }
    }

    /// A call within the function. Half of the calls on a tree are on leaves, so those get no frame.
    pub(super) fn recur(&mut self, to: PredId, exprs: &[Expr], args: Vec<String>) {
        let base = self.base_case(to).filter(|_| exprs.iter().all(|arg| self.is_cheap(arg)));
        let Some((condition, result)) = base else { return self.jump(to, args) };
        let (caller, locals) = (self.function.owner, self.function.locals.clone());
        for ((param, ..), arg) in self.params(Owner::Pred(to)).into_iter().zip(&args) {
            self.function.locals.insert((Owner::Pred(to), param), arg.clone());
        }
        self.function.owner = Owner::Pred(to);
        let condition = self.expr(condition);
        self.open(format!("if ({})", bare(&condition)));
        let value = result.and_then(|result| self.wanted(result, &Slot::Result(to)));
        (self.function.owner, self.function.locals) = (caller, locals);
        match self.result_variable(to).zip(value) {
            Some((variable, value)) => self.line(format!("{variable} = {};", bare(&value))),
            None => self.out.comment("Nothing to do."),
        }
        self.out.otherwise();
        self.jump(to, args);
        self.out.close();
    }

    /// The condition and result of a simple `if c { return r; }` that opens a branching predicate.
    fn base_case(&self, id: PredId) -> Option<(&'a Expr, Option<&'a Expr>)> {
        let (pred, mut calls) = (&self.scope.spec.preds[id], 0);
        walk_exprs(&pred.body.stmts, &mut |expr| {
            calls +=
                usize::from(matches!(expr.kind, ExprKind::Pred(to, _) if self.is_unrolled(to)));
        });
        let StmtKind::If(condition, then, _) = &pred.body.stmts.first()?.kind else { return None };
        let [Stmt { kind: StmtKind::Return(result), .. }] = &then[..] else { return None };
        let simple = result.iter().chain([condition]).all(|expr| {
            let mut computes = false;
            expr.walk(&mut |part| {
                computes |= matches!(part.kind, ExprKind::Arith(..) | ExprKind::Read(_))
            });
            !computes && !self.takes_statements(expr, Need::Value)
        });
        (calls > 1 && simple && !pred.shared).then_some((condition, result.as_ref()))
    }

    /// Whether it may as well be evaluated twice, or not at all.
    fn is_cheap(&self, arg: &Expr) -> bool {
        self.is_inert(arg)
            && (self.function.owner.source(arg).is_some()
                || !matches!(arg.ty, Ty::Seq(_) | Ty::Set(_) | Ty::Record(_)))
    }

    fn jump(&mut self, to: PredId, args: Vec<String>) {
        self.locate();
        let Some(recursion) = &mut self.function.recursion else { return };
        let params =
            recursion.variables.iter().filter(|v| v.is_param && v.owner == Owner::Pred(to));
        let bindings = params.cloned().zip(args).collect();
        // The comment also keeps two calls in a row apart.
        self.out.comment(&format!(
            "Call {} ({}).",
            self.scope.spec.preds[to].name, self.function.place
        ));
        let (offset, depth, from) = (self.out.text.len(), self.out.depth, self.function.owner);
        let loops = recursion.loops.clone();
        recursion.jumps.push(Jump { offset, depth, from, to, loops, bindings });
    }

    /// The body of the function for `group`.
    pub(super) fn unrolled(&mut self, group: &[PredId]) {
        let mut outer = std::mem::replace(&mut self.out, Lines::at_depth(1));
        let mut recursion = Recursion::default();
        for &member in group {
            self.declare_member(member, member != group[0], &mut recursion, &mut outer);
        }
        self.function.recursion = Some(recursion);
        let mut starts = Vec::new();
        for &member in group {
            starts.push(self.out.text.len());
            self.body(member);
        }
        let result = self.result_variable(group[0]);
        let recursion = self.function.recursion.take().unwrap_or_default();
        let mut text = std::mem::replace(&mut self.out, outer).text;
        let resumptions = recursion.resumptions(&text);
        let stack = self.declare_stack(&resumptions);
        let mut insertions = Vec::new();
        for (&member, start) in group.iter().zip(starts) {
            if recursion.jumps.iter().any(|jump| jump.to == member) {
                insertions.push((start, format!("{}:;\n", self.pred_name(member))));
            }
        }
        for (jump, resumption) in recursion.jumps.iter().zip(&resumptions) {
            insertions.push((jump.offset, self.jump_text(jump, resumption.as_ref(), &stack)));
        }
        insertions.sort_by_key(|(offset, _)| *offset);
        insertions.iter().rev().for_each(|(offset, more)| text.insert_str(*offset, more));
        self.out.text += &with_exit(&tidied(&text));
        self.leave(resumptions.iter().flatten().count(), &stack, result);
    }

    fn declare_member(&mut self, id: PredId, inner: bool, all: &mut Recursion, out: &mut Lines) {
        let owner = Owner::Pred(id);
        for (_, c_type, name) in self.params(owner) {
            if inner {
                out.line(format!("{} = {{0}};", declare(&c_type, &name)));
            }
            all.variables.push(Variable { c_type, name, owner, offset: 0, is_param: true });
        }
        let result = self.slot_type(&Slot::Result(id)).map(|c_type| {
            let name = self.function.names.fresh("returned");
            out.line(format!("{} = {{0}};", declare(&c_type, &name)));
            name
        });
        all.results.insert(id, result);
    }

    fn declare_stack(&mut self, resumptions: &[Option<Resumption>]) -> Stack {
        let calls = resumptions.iter().flatten().count();
        let [frame, depth, resume] =
            ["frame", "depth", "resume"].map(|name| self.function.names.fresh(name));
        let (resume, mut members) = ((calls > 1).then_some(resume), Vec::new());
        for variable in resumptions.iter().flatten().flat_map(|resumption| &resumption.saved) {
            let member = declare(&variable.c_type, &variable.name);
            if !members.contains(&member) {
                members.push(member);
            }
        }
        members.extend(resume.iter().map(|resume| format!("int {resume}")));
        if !members.is_empty() {
            self.runtime.insert("stack.h");
            self.out.open("struct");
            members.iter().for_each(|member| self.out.line(format!("{member};")));
            self.out.close_with(&format!(" *{frame};"));
        }
        if calls > 0 {
            self.out.line(format!("size_t {depth} = 0;"));
        }
        Stack { frame, depth, resume, members }
    }

    fn jump_text(&mut self, jump: &Jump, back: Option<&Resumption>, stack: &Stack) -> String {
        let (Stack { frame, depth, .. }, mut out) = (stack, Lines::at_depth(jump.depth));
        if let Some(Resumption { number, saved }) = back {
            if !stack.members.is_empty() {
                out.line(format!("if (!({frame} = hw_push(hw, sizeof *{frame})))"));
                out.line("    return false;");
                for Variable { name, .. } in saved {
                    out.line(format!("{frame}->{name} = {name};"));
                }
                if let Some(resume) = &stack.resume {
                    out.line(format!("{frame}->{resume} = {number};"));
                }
            }
            out.line(format!("{depth}++;"));
        }
        self.assign_at_once(&jump.bindings, &mut out);
        out.line(format!("goto {};", self.pred_name(jump.to)));
        if let Some(Resumption { number, saved }) = back {
            out.text += &format!("resume_{number}:;\n");
            saved
                .iter()
                .for_each(|Variable { name, .. }| out.line(format!("{name} = {frame}->{name};")));
        }
        out.text
    }

    /// Sets parameters to arguments that may mention them.
    fn assign_at_once(&mut self, bindings: &[(Variable, String)], out: &mut Lines) {
        let mut pending: Vec<_> =
            bindings.iter().filter(|(param, arg)| param.name != *arg).cloned().collect();
        while !pending.is_empty() {
            let is_free = |at: usize| {
                let mut others = pending.iter().enumerate().filter(|(other, _)| *other != at);
                others.all(|(_, (_, arg))| !variables_in(arg).contains(&*pending[at].0.name))
            };
            if let Some(at) = (0..pending.len()).find(|&at| is_free(at)) {
                let (param, arg) = pending.remove(at);
                out.line(format!("{} = {};", param.name, bare(&arg)));
                continue;
            }
            for (param, arg) in &mut pending {
                let name = self.function.names.fresh(&format!("next_{}", param.name));
                out.line(format!("{} = {};", declare(&param.c_type, &name), bare(arg)));
                *arg = name;
            }
        }
    }

    /// The end of the function, to which every `return` jumps.
    fn leave(&mut self, calls: usize, stack: &Stack, result: Option<String>) {
        let Stack { frame, depth, .. } = stack;
        if calls > 0 {
            self.out.open(format!("if ({depth} > 0)"));
            self.out.line(format!("{depth}--;"));
            if !stack.members.is_empty() {
                self.out.line(format!("{frame} = hw_pop(hw, sizeof *{frame});"));
            }
            for number in 1..calls {
                let resume = stack.resume.as_deref().unwrap_or_default();
                self.out.line(format!("if ({frame}->{resume} == {number})"));
                self.out.line(format!("    goto resume_{number};"));
            }
            self.out.line(format!("goto resume_{calls};"));
            self.out.close();
        }
        if let Some(result) = result {
            self.out.line(format!("*{} = {result};", self.function.result));
        }
        self.out.line("return true;");
    }
}

/// With the label that each `return` jumps to, unless the only one falls through to it.
fn with_exit(body: &str) -> String {
    let body = body.strip_suffix(&format!("\n    {LEAVE}\n")).unwrap_or(body).trim_end();
    format!("{body}\n{}", if body.contains(LEAVE) { "leave:\n" } else { "" })
}

/// Without jumps that are never reached, and with an empty statement only where a label needs one.
fn tidied(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let mut kept: Vec<&str> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let after_jump = kept.last().is_some_and(|last| last.trim().starts_with("goto "));
        let next = lines.get(at + 1).map_or("", |next| next.trim());
        let is_statement = next.starts_with("if (") || next.split(' ').nth(1) == Some("=");
        match line.strip_suffix(';') {
            _ if after_jump && line.trim() == LEAVE => {}
            Some(label) if label.ends_with(':') && is_statement => kept.push(label),
            _ => kept.push(line),
        }
    }
    kept.join("\n") + "\n"
}
