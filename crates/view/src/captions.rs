//! What a folded group says of itself.

use heapwright_heap::Kind;
use heapwright_recognise::{Family, Form, Structure};
use heapwright_report::words::{counted, number};

use crate::folding::{Extent, Folding, Group};
use crate::regions::Standing;
use crate::some;

/// How many levels of nesting a title names.
const LEVELS: usize = 3;

pub struct Caption {
    /// `list of trees`.
    pub title: String,
    /// Labels with their values.
    pub rows: Vec<(String, String)>,
    pub objects: u32,
}

impl Folding<'_> {
    /// The captions of the outermost groups.
    pub fn outermost(&self) -> Vec<Caption> {
        self.groups.iter().filter(|group| group.parent == 0).map(|g| self.caption(g)).collect()
    }

    pub(crate) fn caption(&self, group: &Group) -> Caption {
        let (survey, head) = (self.survey, group.head);
        let (subtree, noun) = (self.subtree(head), self.noun(head));
        let mut rows = Vec::new();
        let mut row = |label: &str, value: String| rows.push((label.to_string(), value));
        let (title, named) = match (group.extent, survey.regions.headed_by(head)) {
            (Extent::Subtree, Some(region)) => {
                let (label, value) = match region.standing {
                    Standing::Pattern => ("pattern", counted(region.objects, "object")),
                    Standing::Valid => ("predicate", "holds".into()),
                    Standing::Broken => ("predicate", "violated".into()),
                    Standing::Unsure => ("predicate", "inconclusive".into()),
                };
                row(label, value);
                (region.name.clone(), 0)
            }
            (Extent::Subtree, None) if survey.family(head).is_none() => (self.phrase(head), 0),
            (Extent::Subtree, None) => {
                row(&noun, format!("× {}", number(subtree.members)));
                (self.phrase(head), subtree.members)
            }
            (Extent::Run { first, count }, _) => {
                row(&noun, format!("× {}", number(count)));
                let is_list = survey.family(head).is_some_and(|family| family.form == Form::List);
                let what = if is_list { "elements" } else { "levels" };
                (format!("{what} {}–{}", number(first + 1), number(first + count)), count)
            }
            (Extent::Bundle { last, count }, _) => {
                let slot = |object: u32| {
                    let link = survey.links()[some(survey.forest.parent[object as usize])?];
                    Some(survey.member(link.from, link.bit))
                };
                let Some((first, last)) = slot(head).zip(slot(last)) else {
                    return self.finish(group, format!("{} others", number(count)), rows, 0);
                };
                let shared = first.rfind('[').filter(|&at| last.starts_with(&first[..=at]));
                row("targets", number(count));
                (format!("{first} … {}", &last[shared.unwrap_or(0)..]), count)
            }
        };
        self.finish(group, title, rows, named)
    }

    /// `named` is how many objects the rows already account for.
    fn finish(
        &self,
        group: &Group,
        title: String,
        mut rows: Vec<(String, String)>,
        named: u32,
    ) -> Caption {
        let objects = if group.objects == named { 0 } else { group.objects };
        let counts = [("objects", objects), ("faults", group.faults), ("changed", group.changes)];
        let counts = counts.into_iter().filter(|&(_, count)| count > 0);
        rows.extend(counts.map(|(label, count)| (label.into(), number(count))));
        rows.push(("first".into(), self.survey.short(group.head)));
        Caption { title, rows, objects: group.objects }
    }

    fn noun(&self, object: u32) -> String {
        self.survey.types()[self.survey.object(object).ty].noun()
    }

    /// `doubly linked list of trees`.
    fn phrase(&self, head: u32) -> String {
        let (survey, subtree) = (self.survey, self.subtree(head));
        let held = survey.object(head);
        let is_array = survey.types().elements(held.ty, held.size.into()) > 1
            || matches!(survey.types()[held.ty].kind, Kind::Array { .. });
        let mut phrase = match survey.family(head) {
            Some(_) if subtree.is_segment => format!("{} segment", self.word(head)),
            Some(_) if survey.forest.is_inner(survey.links(), head) => match self.word(head) {
                "tree" => "subtree".into(),
                word => format!("part of a {word}"),
            },
            Some(family) => self.full_name(head, family),
            None if is_array => "array".into(),
            None => self.noun(head),
        };
        let nested =
            std::iter::successors(some(subtree.nested), |&at| some(self.subtree(at).nested));
        for inner in nested.take(LEVELS - 1) {
            phrase += &match (survey.regions.headed_by(inner), survey.family(inner)) {
                (Some(region), _) => return format!("{phrase} of {}", region.name),
                (None, Some(_)) => format!(" of {}s", self.word(inner)),
                (None, None) => break,
            };
        }
        phrase
    }

    fn structure(&self, member: u32) -> &Structure {
        &self.survey.found.structures[self.survey.forest.structure[member as usize] as usize]
    }

    /// What the structure that has this object is.
    fn word(&self, object: u32) -> &'static str {
        match self.forms[self.structure(object).family] {
            Form::List => "list",
            Form::Tree => "tree",
            Form::Dag => "DAG",
            Form::Graph => "graph",
        }
    }

    fn full_name(&self, head: u32, family: &Family) -> String {
        let (word, has_back) = (self.word(head), !family.back.is_empty());
        let words = [
            (family.intrusive, "intrusive"),
            (self.structure(head).circular, "circular"),
            (has_back && word == "list", "doubly linked"),
            (has_back && word == "tree", "parent-linked"),
            (true, word),
        ];
        let words = words.into_iter().filter_map(|(applies, word)| applies.then_some(word));
        words.collect::<Vec<_>>().join(" ")
    }
}
