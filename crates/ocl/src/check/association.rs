//! Declares associations, and says where a role leads from a class.

use super::{Checker, twice, unknown};
use crate::expr::Step;
use crate::model::{Association, AssociationId, ClassId, End, Model};
use crate::syntax::{AssociationText, EndText, File, Word};
use crate::types::{Kind, Type};
use crate::value::Name;
use crate::{Checked, error};

const MAX_ENDS: usize = 16;

/// The role that USE gives an end which has none.
pub fn lower_first(name: &str) -> Name {
    let mut letters = name.chars();
    String::from_iter(letters.next().into_iter().flat_map(char::to_lowercase).chain(letters)).into()
}

impl Model {
    pub(super) fn declare_associations(&mut self, file: &File) -> Checked<()> {
        for text in &file.associations {
            if self.association_named(&text.name.text).is_some() {
                return twice(&text.name);
            }
            let class = self.class_named(&text.name.text).filter(|_| text.is_class);
            let ends = self.ends_of(text, file).iter().map(|end| self.end(end));
            let ends = ends.collect::<Checked<Vec<_>>>()?;
            if !(2..=MAX_ENDS).contains(&ends.len()) || text.whole.is_some() && ends.len() > 2 {
                let most = if text.whole.is_some() { 2 } else { MAX_ENDS };
                return error(
                    text.name.span,
                    format!("this needs at least 2 ends, and at most {most}"),
                );
            }
            class
                .into_iter()
                .for_each(|class| self.classes[class].association = Some(self.associations.len()));
            self.associations.push(Association {
                name: text.name.text.clone(),
                span: text.name.span,
                ends,
                whole: text.whole,
                class,
                includes: Vec::new(),
                is_union: text.ends.iter().any(|end| end.is_union),
            });
        }
        for (id, text) in file.associations.iter().enumerate() {
            self.relate(id, text)?;
        }
        (0..self.associations.len()).for_each(|id| self.include_narrower(id));
        (0..self.associations.len()).for_each(|id| self.include_all(id));
        self.refuse_clashes()
    }

    /// An association class without ends has those of its superclass.
    fn ends_of<'f>(&self, text: &'f AssociationText, file: &'f File) -> &'f [EndText] {
        let class = self.class_named(&text.name.text).filter(|_| text.ends.is_empty());
        let lineage = class.iter().flat_map(|&class| &self.classes[class].lineage);
        let mut above = lineage.flat_map(|&class| {
            file.associations
                .iter()
                .filter(move |other| other.name.text == self.classes[class].name)
        });
        &above.find(|other| !other.ends.is_empty()).unwrap_or(text).ends
    }

    fn end(&self, text: &EndText) -> Checked<End> {
        let class = self.resolve_class(&text.class)?;
        if self.classes[class].is_data {
            return error(text.class.span, "a data type cannot be at an end of an association");
        }
        Ok(End {
            role: text
                .role
                .as_ref()
                .map_or_else(|| lower_first(&text.class.text), |role| role.text.clone()),
            span: text.span,
            class,
            multiplicity: text.multiplicity.clone(),
            is_ordered: text.is_ordered,
            qualifiers: self.resolve_params(&text.qualifiers)?,
            derived: None,
            is_derived: text.derived.is_some(),
            subsets: Vec::new(),
            redefines: Vec::new(),
        })
    }

    fn relate(&mut self, id: AssociationId, text: &AssociationText) -> Checked<()> {
        let mut parents = Vec::new();
        for (end, text) in text.ends.iter().enumerate() {
            let named = |roles: &[Word]| {
                roles
                    .iter()
                    .map(|role| self.inherited_end(id, end, role))
                    .collect::<Checked<Vec<_>>>()
            };
            let (subsets, redefines) = (named(&text.subsets)?, named(&text.redefines)?);
            let unions = subsets.iter().filter(|(above, _)| self.associations[*above].is_union);
            parents.extend(unions.chain(&redefines).map(|(above, _)| *above));
            let end = &mut self.associations[id].ends[end];
            (end.subsets, end.redefines) = (subsets, redefines);
        }
        let lineage =
            self.associations[id].class.iter().flat_map(|&at| &self.classes[at].lineage[1..]);
        parents.extend(lineage.filter_map(|&above| self.classes[above].association));
        for parent in parents {
            if self.associations[parent].ends.len() != self.associations[id].ends.len() {
                return error(text.name.span, "what this specialises has another number of ends");
            }
            self.associations[parent].includes.push(id);
        }
        Ok(())
    }

    /// Of two associations that redefine one end, that between the narrower classes redefines the other.
    fn include_narrower(&mut self, id: AssociationId) {
        let own = &self.associations[id].ends;
        let is_narrower = |&other: &AssociationId| {
            let pairs = || self.associations[other].ends.iter().zip(own);
            pairs().any(|(a, b)| a.redefines.iter().any(|end| b.redefines.contains(end)))
                && pairs().all(|(a, b)| self.is_a(a.class, b.class))
                && pairs().any(|(a, b)| a.class != b.class)
        };
        let narrower = Vec::from_iter((0..self.associations.len()).filter(is_narrower));
        self.associations[id].includes.extend(narrower);
    }

    /// Makes `includes` transitive, and leaves out what has no links of its own.
    fn include_all(&mut self, id: AssociationId) {
        let (mut all, mut done) = (vec![id], 0);
        while let Some(&at) = all.get(done) {
            for &child in &self.associations[at].includes {
                if !all.contains(&child) {
                    all.push(child);
                }
            }
            done += 1;
        }
        all.retain(|&other| other != id && !self.associations[other].is_union);
        self.associations[id].includes = all;
    }

    fn inherited_end(
        &self,
        id: AssociationId,
        end: usize,
        role: &Word,
    ) -> Checked<(AssociationId, usize)> {
        let own = &self.associations[id].ends;
        let fits = |(other, association): &(usize, &Association)| {
            *other != id
                && association.ends.len() == own.len()
                && own
                    .iter()
                    .zip(&association.ends)
                    .all(|(own, above)| self.is_a(own.class, above.class))
        };
        let candidates = || self.associations.iter().enumerate().filter(fits);
        let known = candidates().map(|(_, other)| &other.ends[end].role);
        match candidates().find(|(_, other)| other.ends[end].role == role.text) {
            Some((other, _)) => Ok((other, end)),
            None => unknown(
                format!(
                    "no association between these classes, or ones above them, has `{}` at this end",
                    role.text
                ),
                role,
                known,
            ),
        }
    }

    fn refuse_clashes(&self) -> Checked<()> {
        for class in 0..self.classes.len() {
            let is_own =
                |step: &Step| self.associations[step.association].ends[step.from].class == class;
            let mut seen = rustc_hash::FxHashMap::default();
            for (role, step) in self.roles(class).filter(|(_, step)| is_own(step)) {
                let (Some(to), association) = (step.to, &self.associations[step.association])
                else {
                    continue;
                };
                let earlier = seen.insert(role.clone(), (step.association, to));
                if earlier.is_some_and(|earlier| earlier != (step.association, to))
                    && association.class.is_none()
                {
                    let class = &self.classes[class].name;
                    let message = format!(
                        "`{class}` already has a role `{role}`; give this end another with `role`"
                    );
                    return error(association.ends[to].span, message);
                }
            }
        }
        Ok(())
    }

    pub(super) fn define_ends(&mut self, file: &File) -> Vec<Checked<()>> {
        let mut outcomes = Vec::new();
        for (id, association) in file.associations.iter().enumerate() {
            for (end, text) in association.ends.iter().enumerate() {
                let Some((binders, term)) = &text.derived else { continue };
                let ends = &self.associations[id].ends;
                let others = ends.iter().enumerate().filter(|(at, _)| *at != end);
                let name = |at: usize| {
                    binders.get(at).map_or("self".into(), |(name, _)| name.text.clone())
                };
                let params =
                    others.enumerate().map(|(at, (_, other))| (name(at), Type::Class(other.class)));
                let body =
                    Checker::over(self, params.collect()).body(term, None).and_then(|body| {
                        let element =
                            body.expr.ty.collection().map_or(&body.expr.ty, |(_, element)| element);
                        match self.conforms(element, &Type::Class(ends[end].class)) {
                            true => Ok(body),
                            false => error(
                                term.span,
                                format!("this does not give `{}` objects", text.class.text),
                            ),
                        }
                    });
                outcomes
                    .push(body.map(|body| self.associations[id].ends[end].derived = Some(body)));
            }
        }
        outcomes
    }

    /// Each way to navigate from an object of the class, those of its nearest classes first.
    pub fn roles(&self, class: ClassId) -> impl Iterator<Item = (Name, Step)> {
        let from_class = move |&at: &ClassId| {
            self.associations.iter().enumerate().flat_map(move |(id, association)| {
                let starts = (0..association.ends.len())
                    .filter(move |&from| association.ends[from].class == at);
                starts.flat_map(move |from| {
                    let ends =
                        association.ends.iter().enumerate().filter(move |(to, _)| *to != from);
                    let ends = ends.map(|(to, end)| (end.role.clone(), Some(to)));
                    let link = association.class.map(|_| (lower_first(&association.name), None));
                    ends.chain(link)
                        .map(move |(role, to)| (role, Step { association: id, from, to }))
                })
            })
        };
        self.classes[class].lineage.iter().flat_map(from_class)
    }

    /// The type of a step from an object of `class`.
    pub fn type_of_step(&self, class: ClassId, step: Step, is_qualified: bool) -> Type {
        let association = &self.associations[step.association];
        let to = &association.ends[step.to.unwrap_or(association.opposite(step.from))];
        let target = Type::Class(match (step.to, association.class) {
            (None, Some(link)) => link,
            _ => self.redefined(class, step).unwrap_or(to.class),
        });
        let (is_many, is_binary) = (to.multiplicity.most() > 1, association.ends.len() == 2);
        let has_qualifiers = !association.ends[step.from].qualifiers.is_empty();
        let repeats = has_qualifiers && !is_qualified
            || !has_qualifiers && is_many && step.to.is_some() && !to.qualifiers.is_empty();
        match (is_binary, step.to) {
            (false, None) => Type::many(Kind::Set, target),
            (true, _) if !is_many && !repeats => target,
            _ => Type::many(Kind::of(to.is_ordered && (is_many || repeats), !repeats), target),
        }
    }

    fn redefined(&self, class: ClassId, step: Step) -> Option<ClassId> {
        let (to, base) = (step.to?, &self.associations[step.association]);
        let below = || base.includes.iter().map(|&child| &self.associations[child].ends);
        let mut lineage =
            self.classes[class].lineage.iter().take_while(|&&at| at != base.ends[step.from].class);
        let ends = lineage.find_map(|&at| {
            below().find(|ends| ends[step.from].class == at && !ends[to].redefines.is_empty())
        });
        ends.map(|ends| ends[to].class)
    }
}
