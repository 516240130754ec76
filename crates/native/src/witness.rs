//! Turns a fault into a finding: the story, the picture and the reproducer.

use std::path::{Path, PathBuf};

use heapwright_draw::{Culprit, Scene, infer_types};
use heapwright_emit::Input;
use heapwright_eval::{Evaluator, Failure, Value, Walk, list_objects, show};
use heapwright_heap::{Heap, Instance, Root};
use heapwright_report::{Finding, Place, file_stem, write_file};
use heapwright_shape::ir::{Arg, Op, StmtKind};
use heapwright_shape::visit::walk_stmts;
use heapwright_shape::{FailureKind, Span, Spec};

use crate::aftermath::Aftermath;
use crate::build::{Harness, Recipe};
use crate::diagnosis::{Diagnosis, plain_message};
use crate::error::Error;
use crate::ledger::Fault;
use crate::protocol::{Decision, End, Phase, Reply};
use crate::reproducer::{self, Case};
use crate::server::Limits;

/// The most objects of an input that are written out in words.
pub const MAX_LISTED: usize = 12;

pub struct Witness<'a> {
    pub recipe: Recipe<'a>,
    pub harness: &'a Harness,
    pub limits: Limits,
    pub evaluator: Evaluator<'a>,
    pub subject: &'a str,
    pub out: &'a Path,
    /// The names of the files written so far.
    pub stems: Vec<String>,
}

impl Witness<'_> {
    pub fn finding(&mut self, op_index: usize, fault: &Fault) -> Result<Finding, Error> {
        let (spec, Fault { input, reply, .. }) = (self.recipe.spec, fault);
        let (op, schema) = (&spec.ops[op_index], &spec.schema);
        let End::Failed(kind) = reply.end else {
            return Err(Error::Internal("a fault that did not fail".into()));
        };
        let mut before = self.evaluator.before(op, input);
        let thrown = op.call.throws.iter().position(|throws| reply.threw && before.expects(throws));
        before.catch(&op.call.throws, thrown);
        let mut after = Aftermath::of(schema, op, input, reply);
        let (roots, args) = roots_after(op, input, after.as_ref().and_then(|after| after.result));
        after.iter_mut().for_each(|after| infer_types(schema, &mut after.heap, &roots, &args));
        let failure = after
            .as_mut()
            .filter(|_| reply.phase == Phase::After)
            .and_then(|after| self.explain(op, &before, after, reply));
        let diagnosis = Diagnosis::of(self.recipe.program, &reply.output, schema, after.as_ref());
        let shown = |(text, ty, value): &(String, _, Value)| {
            (text.clone(), show(schema, &input.heap, ty, value))
        };
        let arguments: Vec<_> = before.arguments.iter().map(shown).collect();
        let returned = after
            .as_ref()
            .filter(|_| !reply.threw)
            .and_then(|after| Some((&after.heap, after.result?)));
        let mut finding = Finding {
            subject: self.subject.into(),
            kind: kind.name(),
            op: Some(op.name.clone()),
            size: Some(fault.size.into()),
            place: Some(Place::of(&spec.sources, op.call.span)),
            call: Some(call_text(spec, op, &arguments, returned)),
            arguments,
            decisions: decisions(spec, &reply.script),
            input: list_objects(schema, &input.heap, MAX_LISTED),
            stacks: diagnosis.stacks.clone(),
            output: diagnosis.output.clone(),
            ..Finding::default()
        };
        let mut culprit = Culprit { label: kind.name().into(), ..Culprit::default() };
        if let Some(Failure { check, span, message, path, object, fields, values, .. }) = failure {
            culprit = Culprit { object, fields, label: check.clone().unwrap_or(culprit.label) };
            (finding.check, finding.message, finding.path, finding.values) =
                (check, message, path, values);
            finding.place = Some(Place::of(&spec.sources, span));
        } else if matches!(kind, FailureKind::Crash | FailureKind::Timeout) {
            (finding.message, culprit.object) =
                (diagnosis.message(reply, self.limits.case_time), diagnosis.object);
            if reply.phase == Phase::After {
                finding.message += ", in a `pure` function after the call";
            }
        } else {
            finding.message = plain_message(reply);
            // A validator that trips a sanitizer fails its check.
            if let Some(how) = diagnosis.cause.as_ref().filter(|_| kind == FailureKind::Check) {
                finding.message += &format!(", because its validator crashes: {how}");
            }
            if let Some((name, span)) =
                check_labelled(spec, &reply.message).filter(|_| kind == FailureKind::Check)
            {
                (finding.check, finding.place) = (Some(name), Some(Place::of(&spec.sources, span)));
            }
        }
        let path = free_path(self.out, &op.name, &mut self.stems);
        let case = Case {
            op: op_index,
            input: Input::Built(input),
            script: &reply.taken(),
            story: reproducer::story(&finding),
            limits: self.limits,
            harness: self.harness,
        };
        let reproducer = reproducer::write(self.recipe, &case, &path);

        let start = with_globals(
            &input.heap,
            after.as_ref().map(|after| &after.heap),
            schema.symbols.len(),
        );
        let first =
            Scene { schema, heap: &start, roots: &roots[..input.args.len()], args: &input.args };
        let last = after.as_ref().map(|after| Scene {
            schema,
            heap: &after.heap,
            roots: &roots,
            args: &args,
        });
        let title = format!("{}: {}", op.name, finding.message);
        let picture = heapwright_draw::finding(
            &title,
            finding.call.as_deref().unwrap_or_default(),
            &first,
            last.as_ref(),
            &culprit,
        );
        let path = path.with_extension("svg");
        let picture = write_file(&path, picture.as_bytes()).map(|()| path);
        // A folder that cannot be written must not cost the finding.
        let cause = reproducer.as_ref().and(picture.as_ref()).err().map(ToString::to_string);
        finding.details.extend(cause.map(|cause| ("not saved", cause)));
        (finding.reproducer, finding.picture) = (reproducer.ok(), picture.ok());
        Ok(finding)
    }

    /// The evaluator's account of what the compiled checks found, if it finds the same. It cannot
    /// where the heap leads to memory that the dump leaves out, such as a string literal.
    fn explain(
        &self,
        op: &Op,
        before: &Walk,
        after: &mut Aftermath,
        reply: &Reply,
    ) -> Option<Failure> {
        let walk = |after: &Aftermath| {
            self.evaluator.after(op, before, &after.heap, after.result, reply.alloc_failed)
        };
        let known = walk(after).types;
        let new = after
            .heap
            .objects
            .iter_mut()
            .zip(known)
            .filter(|(object, _)| object.ty == heapwright_heap::Types::VOID);
        new.for_each(|(object, ty)| object.ty = ty.unwrap_or(object.ty));
        walk(after).failure().filter(|failure| End::Failed(failure.kind) == reply.end).cloned()
    }
}

/// Where files of this name go, without an extension. It never takes the place of a user's file,
/// nor of one of `taken`, to which it is added.
pub fn free_path(out: &Path, name: &str, taken: &mut Vec<String>) -> PathBuf {
    let stem = file_stem(name);
    let is_free = |stem: &String| {
        let old = ["c", "java"].map(|end| std::fs::read(out.join(stem).with_extension(end)));
        let is_ours =
            |old: &Vec<u8>| String::from_utf8_lossy(old).contains("// Written by heapwright.");
        !taken.contains(stem) && old.iter().flatten().all(is_ours)
    };
    let numbered = (2..).map(|n| format!("{stem}-{n}"));
    let free = std::iter::once(stem.clone()).chain(numbered).find(is_free).unwrap_or(stem);
    taken.push(free.clone());
    out.join(free)
}

/// The op's parameters, and its result if there is one.
pub fn roots_after(op: &Op, input: &Instance, result: Option<i128>) -> (Vec<Root>, Vec<i128>) {
    let (mut roots, mut args) = (op.body.roots.clone().unwrap_or_default(), input.args.clone());
    if let Some(((local, ty), result)) = op.call.result.zip(result) {
        roots.push(Root { name: op.body.locals[local].name.clone(), ty });
        args.push(result);
    }
    (roots, args)
}

/// The call with its arguments' values, and with its result in the heap that it left.
pub fn call_text(
    spec: &Spec,
    op: &Op,
    arguments: &[(String, String)],
    returned: Option<(&Heap, i128)>,
) -> String {
    let mut values = arguments.iter().map(|(text, value)| {
        if text == value { text.clone() } else { format!("{text} = {value}") }
    });
    let args = op.call.args.iter().filter_map(|arg| {
        if let Arg::Word(word) = arg { Some(word.clone()) } else { values.next() }
    });
    let returned = op.call.result.zip(returned).map(|((local, _), (heap, result))| {
        let ty = &op.body.locals[local].ty;
        format!(" returned {}", show(&spec.schema, heap, ty, &Value::scalar(ty, result)))
    });
    format!(
        "{}({}){}",
        op.call.callee,
        args.collect::<Vec<_>>().join(", "),
        returned.unwrap_or_default()
    )
}

fn decisions(spec: &Spec, script: &[Decision]) -> Vec<String> {
    let allocations = script.iter().filter(|decision| decision.choice.is_none());
    let failed = allocations.zip(1..).find(|(decision, _)| decision.taken == 1);
    let mut lines: Vec<String> =
        failed.map(|(_, nth)| format!("allocation {nth} of the call fails")).into_iter().collect();
    for (index, choice) in spec.choices.iter().enumerate() {
        let taken = script.iter().filter(|decision| decision.choice == Some(index)).take(16);
        let values: Vec<String> = taken
            .filter_map(|decision| Some(choice.values.get(decision.taken as usize)?.to_string()))
            .collect();
        if !values.is_empty() {
            lines.push(format!("{}() returns {}", choice.function.name, values.join(", then ")));
        }
    }
    lines
}

/// The check that the compiled code calls `NAME (FILE:LINE)`.
pub fn check_labelled(spec: &Spec, label: &str) -> Option<(String, Span)> {
    let mut found = None;
    for stmts in
        spec.preds.iter().map(|pred| &pred.body.stmts).chain(spec.ops.iter().map(|op| &op.after))
    {
        walk_stmts(stmts, &mut |stmt| {
            if let StmtKind::Check { name, .. } | StmtKind::Validate { name, .. } = &stmt.kind
                && heapwright_emit::label(spec, name, stmt.span) == label
            {
                found = Some((name.clone(), stmt.span));
            }
        });
    }
    found
}

/// The input, with what it leaves unsaid of the globals taken from the heap after the call.
fn with_globals(input: &Heap, after: Option<&Heap>, symbols: usize) -> Heap {
    let mut heap = Heap::default();
    for (index, object) in input.objects.iter().enumerate() {
        let from = after.filter(|_| index < symbols).unwrap_or(input);
        heap.allocate(object.ty, from.objects[index].size);
        let words = heap.objects[index].words();
        heap.words[words].copy_from_slice(&from.words[from.objects[index].words()]);
    }
    for patch in &input.patches {
        let object = patch.object as usize;
        let size = heap.objects[object].size;
        for bit in patch.bits.clone().filter(|bit| bit / 8 < size) {
            heap.set_bits(object, bit.into(), 1, input.bits(object, bit.into(), 1));
        }
    }
    heap
}
