//! Tries each predicate wherever a structure of its type could begin.

use std::collections::BTreeMap;

use heapwright_check::{Code, Question, Walker, findings, place};
use heapwright_dump::{Argument, Dump, Reader};
use heapwright_heap::{Halt, Root};
use heapwright_recognise::Role;
use heapwright_report::words::counted;
use heapwright_shape::ir::PredId;
use rustc_hash::FxHashSet;

use super::{Region, Shapes, Standing, instances};
use crate::faults::Fault;
use crate::survey::Survey;

/// Finding the culprit takes several walks, so it is done for this many structures only.
const EXPLAINED: usize = 20;

pub fn find(
    shapes: &Shapes,
    survey: &mut Survey,
    reader: &mut Reader,
    dump: &Dump,
) -> Result<(), Halt> {
    let (spec, symbols) = (shapes.spec, &reader.symbol_addresses(dump));
    let real = shapes.module.map(|module| place(spec, module, reader, dump));
    let is_outer = |&pred: &PredId| {
        !spec.preds[pred].inner && !spec.sources.is_built_in(spec.preds[pred].span)
    };
    let preds: Vec<PredId> =
        shapes.pred.map_or_else(|| (0..spec.preds.len()).filter(is_outer).collect(), |p| vec![p]);
    let mut trials = Vec::new();
    for &pred in &preds {
        let code = Code::compile(spec, pred, false);
        let (memory, budget) = (dump.memory(), shapes.budget);
        let question =
            Question { spec, pred, memory, args: &[], symbols, code: real.as_ref(), budget };
        let mut finder = Finder { question, code: &code, survey, claimed: BTreeMap::new() };
        trials.extend(finder.run(shapes.arguments)?);
    }
    // Several predicates may fit one type, and then a structure need only be one of them.
    let valid = trials.iter().filter(|trial| trial.region.standing == Standing::Valid);
    let valid: FxHashSet<u32> = valid.flat_map(|trial| trial.members.iter().copied()).collect();
    trials.retain(|t| t.region.standing == Standing::Valid || !valid.contains(&t.region.head));
    for Trial { region, members, faults } in trials {
        survey.regions.add(region, &members);
        survey.faults.extend(faults);
    }
    Ok(())
}

struct Trial {
    region: Region,
    members: Vec<u32>,
    faults: Vec<Fault>,
}

struct Finder<'a> {
    question: Question<'a>,
    code: &'a Code<'a>,
    survey: &'a mut Survey,
    /// What earlier walks of this predicate owned: from each address, up to another.
    claimed: BTreeMap<u64, u64>,
}

impl Finder<'_> {
    fn run(&mut self, given: &[Argument]) -> Result<Vec<Trial>, Halt> {
        let pred = &self.question.spec.preds[self.question.pred];
        let params = pred.body.roots.as_deref().unwrap_or_default();
        let starts = match params {
            [param] => self.starts(param),
            _ if params.len() == given.len() => vec![given.to_vec()],
            _ if self.is_named_by_roots(params) => vec![self.roots()],
            _ => {
                let wanted = counted(pred.body.params, "argument");
                let note =
                    format!("`{}` is not tried: it takes {wanted}, one for each --root", pred.name);
                self.survey.notes.push(note);
                Vec::new()
            }
        };
        let (mut trials, mut broken) = (Vec::new(), 0);
        for roots in starts {
            self.question.budget.check()?;
            if roots.first().is_none_or(|root| !self.is_claimed(root.value as u64)) {
                let trial = self.attempt(&roots, broken < EXPLAINED)?;
                broken += usize::from(trial.as_ref().is_some_and(|trial| !trial.faults.is_empty()));
                trials.extend(trial);
            }
        }
        Ok(trials)
    }

    fn is_claimed(&self, address: u64) -> bool {
        self.claimed.range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }

    /// As in a snapshot that was generated from this predicate.
    fn is_named_by_roots(&self, params: &[Root]) -> bool {
        params.iter().map(|p| &p.name).eq(self.survey.cut.roots.iter().map(|root| &root.name))
    }

    fn roots(&self) -> Vec<Argument> {
        let cut = &self.survey.cut;
        let argument = |(root, &value): (&Root, &i128)| {
            let value =
                u64::try_from(value).map_or(value, |word| self.survey.original(word).into());
            Argument { root: root.clone(), value, address: None }
        };
        cut.roots.iter().zip(&cut.instance.args).map(argument).collect()
    }

    /// Each value of the parameter's type that is not in the middle of a list or a tree.
    fn starts(&self, param: &Root) -> Vec<Vec<Argument>> {
        let (survey, links) = (&*self.survey, self.survey.links());
        let Some(ty) = survey.types().pointee(param.ty) else { return Vec::new() };
        let mut inner = FxHashSet::default();
        if survey.types().is_recursive(ty) {
            let structures = survey.found.structures.iter();
            let hung = structures.flat_map(|s| &s.members).filter_map(|member| member.link);
            inner.extend(hung.map(|link| (links[link].to, u64::from(links[link].offset))));
            let roles = links.all.iter().zip(&survey.found.roles);
            let sentinels = roles.filter(|(_, role)| **role == Role::Sentinel);
            inner.extend(sentinels.map(|(link, _)| (link.to, u64::from(link.offset))));
        }
        let argument = |(object, offset): (u32, u64)| {
            let name = match offset {
                0 if survey.object(object).ty == ty => survey.title(object),
                _ => {
                    let held = survey.object(object);
                    let path = survey.types().path_to(held.ty, held.size.into(), offset, ty);
                    format!("{}.{}", survey.title(object), path.unwrap_or_default())
                }
            };
            let root = Root { name: format!("&{}", name.replace(".[", "[")), ty: param.ty };
            let value = (survey.cut.addresses[object as usize] + offset).into();
            vec![Argument { root, value, address: None }]
        };
        instances(survey, ty).into_iter().filter(|at| !inner.contains(at)).map(argument).collect()
    }

    fn attempt(&mut self, roots: &[Argument], explains: bool) -> Result<Option<Trial>, Halt> {
        let args: Vec<i128> = roots.iter().map(|root| root.value).collect();
        let question = Question { args: &args, ..self.question };
        let mut walker = Walker::new(question, self.code);
        walker.claims = Some(Vec::new());
        let outcome = walker.run();
        outcome.halt.map_or(Ok(()), Err)?;
        let (survey, claims) = (&*self.survey, walker.claims.unwrap_or_default());
        self.claimed.extend(claims.iter().map(|claim| (claim.bytes.start, claim.bytes.end)));
        let objects = claims.iter().filter_map(|claim| survey.locate(claim.bytes.start));
        let mut members: Vec<u32> = objects.map(|(object, _)| object).collect();
        let Some(&head) = members.first() else { return Ok(None) };
        members.sort_unstable();
        members.dedup();
        let name = question.spec.preds[question.pred].name.clone();
        let standing = match (outcome.holds(), outcome.faults.is_empty()) {
            (true, _) => Standing::Valid,
            (false, true) => Standing::Unsure,
            (false, false) => Standing::Broken,
        };
        let mut faults = Vec::new();
        if standing == Standing::Broken && !explains {
            let message = format!("`{name}` does not hold of {}", survey.title(head));
            faults.push(Fault {
                kind: "check".into(),
                message,
                object: head,
                bit: None,
                target: None,
            });
        } else if standing == Standing::Broken {
            for (finding, focus) in findings(question, self.code, &outcome, roots).list {
                let field = focus.fields.first().and_then(|field| survey.locate(field.address()));
                let blamed = field.or(focus.object.and_then(|address| survey.locate(address)));
                let object = blamed.map_or(head, |(object, _)| object);
                let bit = field.map(|(_, offset)| offset as u32 * 8);
                let link = bit.and_then(|bit| survey.links().at(object, bit));
                let culprit = finding.details.iter().find(|(label, _)| *label == "culprit");
                let culprit = culprit.map(|(_, text)| format!(". {text}")).unwrap_or_default();
                let message = format!("in `{name}`, {}{culprit}", finding.message);
                let target = link.map(|link| survey.links()[link].to);
                faults.push(Fault { kind: focus.label, message, object, bit, target });
            }
        }
        let region = Region { name, head, objects: members.len(), standing };
        Ok(Some(Trial { region, members, faults }))
    }
}
