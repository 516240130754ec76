//! Turns a class that the validator gets wrong into a finding, with its picture and reproducer.

use heapwright_draw::{Culprit, Scene};
use heapwright_eval::{Failure, list_objects, show_scalar};
use heapwright_heap::{Kind, Types};
use heapwright_mutate::{
    Convention, Describer, Input, Lapse, Mistake, Predicate, Response, Validity,
};
use heapwright_report::{Finding, Place, file_stem, words, write_file};

use super::{Audit, suite};
use crate::aftermath::Aftermath;
use crate::build::Harness;
use crate::diagnosis::Diagnosis;
use crate::error::Error;
use crate::protocol::Reply;
use crate::witness::{MAX_LISTED, free_path};

pub struct Witness<'a> {
    pub audit: Audit<'a>,
    pub convention: Convention,
    /// The names of the files written so far.
    pub stems: Vec<String>,
}

impl Witness<'_> {
    pub fn finding(
        &mut self,
        harness: &Harness,
        lapse: &Lapse,
        reply: &Reply,
    ) -> Result<Finding, Error> {
        let Audit { predicate, validator, out, .. } = self.audit;
        let (input, mut finding) = (&lapse.score.example, self.story(lapse, reply));
        let stem = format!("{}-{}", validator.name, lapse.class).replace(" + ", "-");
        let stem: String = file_stem(&stem).chars().take(80).collect();
        let path = free_path(out, &stem, &mut self.stems);
        let story = format!(
            "Written by heapwright. It exits with 0 once this fault is mended.\n\n{}",
            finding.story()
        );
        let reproducer =
            finding.reproducer.insert(path.with_extension(self.audit.program.extension()));
        let inputs = std::slice::from_ref(input);
        suite::write(self.audit, harness, reproducer, &story, inputs, self.convention)?;
        let title = format!("{}: {}", validator.name, finding.message);
        let picture =
            picture(predicate, input, &title, finding.call.as_deref().unwrap_or_default());
        write_file(finding.picture.insert(path.with_extension("svg")), picture.as_bytes())?;
        Ok(finding)
    }

    fn story(&self, lapse: &Lapse, reply: &Reply) -> Finding {
        let Audit { subject, predicate, validator, .. } = self.audit;
        let (spec, input) = (predicate.evaluator.spec, &lapse.score.example);
        let after = Aftermath::of(&spec.schema, &spec.ops[validator.op], &input.instance, reply);
        let program = self.audit.recipe().program;
        let diagnosis = Diagnosis::of(program, &reply.output, &spec.schema, after.as_ref());
        let mut finding = Finding {
            subject: subject.into(),
            kind: lapse.mistake.name(),
            op: Some(validator.name.clone()),
            size: Some(input.size.into()),
            message: self.message(lapse, reply, &diagnosis),
            place: Some(Place::of(&spec.sources, spec.preds[predicate.pred].span)),
            call: Some(self.call(input, reply)),
            input: list_objects(&spec.schema, &input.instance.heap, MAX_LISTED),
            stacks: diagnosis.stacks,
            output: diagnosis.output,
            ..Finding::default()
        };
        if let Some(Failure { check, span, message, path, values, .. }) = failure(predicate, input)
        {
            (finding.check, finding.path, finding.values) = (check, path, values);
            finding.place = Some(Place::of(&spec.sources, span));
            finding.details.push(("invalid", message));
        }
        if let Some(change) = Describer::new(&spec.schema, predicate.roots()).changed(input) {
            finding.extra.insert("changed".into(), change.as_str().into());
            finding.details.push(("changed", change));
        }
        if lapse.score.count > 1 {
            finding
                .details
                .push(("likewise", words::counted(lapse.score.count - 1, "other input")));
        }
        finding.extra.insert("class".into(), lapse.class.to_string().into());
        finding.extra.insert("violates".into(), input.violates().into());
        finding
    }

    fn message(&self, lapse: &Lapse, reply: &Reply, diagnosis: &Diagnosis) -> String {
        let what = match lapse.class.is_valid() {
            true => "a valid input".into(),
            false => format!("an invalid input ({})", lapse.class),
        };
        let verb = match lapse.mistake {
            Mistake::Accepts => "accepts",
            Mistake::Rejects => "rejects",
            Mistake::Crashes => "crashes on",
            Mistake::Loops => "loops on",
        };
        if lapse.response != Response::Stopped && !lapse.response.is_fatal() {
            return format!("it {verb} {what}");
        }
        let how = diagnosis.message(reply, self.audit.limits.case_time);
        format!("it {verb} {what}: {how}")
    }

    fn call(&self, input: &Input, reply: &Reply) -> String {
        let Audit { predicate, validator, .. } = self.audit;
        let schema = predicate.schema();
        let show =
            |ty, value: i128| match (&schema.types[ty].kind, schema.types.scalar(ty, 0, None)) {
                (Kind::Bool, _) | (_, None) => (value != 0).to_string(),
                (_, Some(scalar)) => show_scalar(schema, &input.instance.heap, &scalar, value),
            };
        let args = predicate.roots().iter().zip(&input.instance.args).take(validator.params);
        let args: Vec<_> =
            args.map(|(root, &arg)| format!("{} = {}", root.name, show(root.ty, arg))).collect();
        let returned = match reply.result.filter(|_| validator.result != Types::VOID) {
            // Its address would differ from run to run.
            Some(1..) if schema.types.pointee(validator.result).is_some() => {
                " returned a pointer".into()
            }
            Some(result) => format!(" returned {}", show(validator.result, result)),
            None => String::new(),
        };
        format!("{}({}){returned}", validator.name, args.join(", "))
    }
}

/// The first thing that is wrong with an input.
fn failure(predicate: &Predicate, input: &Input) -> Option<Failure> {
    predicate.evaluator.foreign(predicate.pred, &input.instance).failure().cloned()
}

/// An input as SVG, with what is wrong with it marked.
pub fn picture(predicate: &Predicate, input: &Input, title: &str, subtitle: &str) -> String {
    let (heap, args) = (&input.instance.heap, &input.instance.args);
    let scene = Scene { schema: predicate.schema(), heap, roots: predicate.roots(), args };
    let culprit = failure(predicate, input).map(|Failure { object, fields, .. }| {
        let label = input.violations.first().map_or("", |first| first.label());
        Culprit { object, fields, label: label.into() }
    });
    heapwright_draw::finding(title, subtitle, &scene, None, &culprit.unwrap_or_default())
}
