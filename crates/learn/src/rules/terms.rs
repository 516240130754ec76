//! Terms: expressions that a part could compute, each with its text, its cost and its values.

use heapwright_heap::{Repr, TypeId, Types};

use super::Rules;
use crate::draft::Stop;
use crate::layout::{Role, Target};
use crate::skeleton::{Site, TOP};

/// How many values are looked at to propose offsets and constants.
const PROPOSERS: usize = 4;

pub struct Term<'a> {
    pub text: String,
    pub cost: i64,
    /// It speaks of what calls return.
    pub is_late: bool,
    pub value: Box<dyn Fn(Site) -> Option<i128> + 'a>,
}

/// The value that a term must have at a site.
pub type Demand = (Site, i128);

/// What is being explained.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// The declared type of the field.
    pub ty: TypeId,
    pub is_number: bool,
    /// How many demands may go unmet.
    pub tolerance: usize,
}

impl<'a> Term<'a> {
    pub fn new(
        text: impl Into<String>,
        cost: i64,
        value: impl Fn(Site) -> Option<i128> + 'a,
    ) -> Self {
        Term { text: text.into(), cost, is_late: false, value: Box::new(value) }
    }

    pub fn late(self) -> Self {
        Term { is_late: true, ..self }
    }

    /// The sites at which it is wrong, unless there are more than `most`.
    pub fn misses(&self, demands: &[Demand], most: usize) -> Option<Vec<Site>> {
        let wrong = demands.iter().filter(|&&(site, value)| (self.value)(site) != Some(value));
        let misses: Vec<Site> = wrong.take(most + 1).map(|&(site, _)| site).collect();
        (misses.len() <= most).then_some(misses)
    }
}

/// The term with the fewest misses, and among those the cheapest.
pub fn best<'a>(
    mut terms: Vec<Term<'a>>,
    demands: &[Demand],
    mut most: usize,
) -> Option<(Term<'a>, Vec<Site>)> {
    terms.sort_by_key(|term| term.cost);
    let mut found = None;
    for term in terms {
        let Some(misses) = term.misses(demands, most) else { continue };
        let fewer = misses.len().checked_sub(1);
        found = Some((term, misses));
        let Some(fewer) = fewer else { break };
        most = fewer;
    }
    found
}

/// How many of these demands a rule may miss and still be the closest one.
pub fn tolerance(demands: &[Demand]) -> usize {
    match demands.iter().filter(|(_, value)| *value != 0).count() {
        0..4 => 0,
        4..8 => 1,
        telling => (telling / 2).min(200),
    }
}

impl<'a> Rules<'a> {
    /// A field, as an integer if it keeps one in a pointer or in a `bool`.
    pub(super) fn number_text(&self, part: usize, field: usize) -> String {
        let found = &self.skeleton.parts[part].fields[field];
        match found.member.scalar.repr {
            Repr::Pointer { .. } | Repr::Bool => format!("{} as int", found.text),
            _ => found.text.clone(),
        }
    }

    /// The address of what lies `offset` bytes into a `ty`, as a pointer to suit `wanted`.
    pub(super) fn inside(
        &self,
        record: &str,
        pointer: &str,
        at: Target,
        wanted: TypeId,
    ) -> Option<String> {
        let types = self.skeleton.types();
        let pointee = types.pointee(wanted).unwrap_or(Types::VOID);
        let text = match &*types.path_to(at.ty, types[at.ty].size, at.offset, pointee)? {
            "" => pointer.to_string(),
            path if record.starts_with('*') => format!("&({record}).{path}"),
            path => format!("&{record}.{path}"),
        };
        let needs_cast = match pointee {
            Types::VOID => self.skeleton.survey.examples.has_guessed_types,
            _ => !types.holds(at.ty, at.offset, pointee),
        };
        Some(if needs_cast { format!("{text} as *void") } else { text })
    }

    /// What a part knows before its calls. `with` is the field whose index is in scope.
    pub(super) fn local_terms(
        &self,
        part: usize,
        with: usize,
        wanted: Wanted,
        demands: &[Demand],
    ) -> Vec<Term<'a>> {
        let (skeleton, found) = (self.skeleton, &self.skeleton.parts[part]);
        let mut terms = match (wanted.is_number, demands.first()) {
            (true, Some(&(_, first))) => {
                vec![Term::new(first.to_string(), 1, move |_| Some(first))]
            }
            (true, None) => vec![Term::new("0", 1, |_| Some(0))],
            (false, _) => self.addresses(part, with, wanted, demands),
        };
        let array = found.fields[with].array();
        for (field, other) in found.fields.iter().enumerate() {
            let is_readable =
                part != TOP || skeleton.is_early(other) || !skeleton.is_early(&found.fields[with]);
            let is_in_scope = other.is_plain() || (array.is_some() && other.array() == array);
            if !is_readable
                || !(is_in_scope || skeleton.is_edge(part, field) && other.array().is_none())
            {
                continue;
            }
            let value = move |site| skeleton.value(site, field);
            match other.member.role {
                Role::Number if wanted.is_number && other.member.scalar.repr != Repr::Float => {
                    let text = self.number_text(part, field);
                    for (step, sign) in [(1, '+'), (-1, '-')] {
                        let stepped = move |site| value(site)?.checked_add(step);
                        terms.push(Term::new(format!("{text} {sign} 1"), 3, stepped));
                    }
                }
                Role::Link(_) if !wanted.is_number && self.draft.bodies[part].settled[field] => {
                    let is_alike = [wanted.ty, Types::VOID].contains(&other.member.scalar.ty);
                    let cast = if is_alike { "" } else { " as *void" };
                    terms.push(Term::new(format!("{}{cast}", other.text), 2, value));
                }
                _ => {}
            }
        }
        terms
    }

    fn addresses(
        &self,
        part: usize,
        with: usize,
        wanted: Wanted,
        demands: &[Demand],
    ) -> Vec<Term<'a>> {
        let (skeleton, found) = (self.skeleton, &self.skeleton.parts[part]);
        let mut terms = vec![Term::new("null", 1, |_| Some(0))];
        let proposers = demands.iter().filter(|(_, value)| *value != 0).take(PROPOSERS);
        let is_late = part == TOP && !skeleton.is_early(&found.fields[with]);
        for (index, base) in
            found.bases.iter().enumerate().filter(|(_, base)| is_late || base.after.is_none())
        {
            let offset = |&(site, value): &Demand| {
                (value as u64).checked_sub(skeleton.base(site.row, index)?)
            };
            let mut offsets: Vec<u64> = proposers.clone().filter_map(offset).collect();
            offsets.dedup();
            for offset in offsets {
                let at = Target { ty: base.ty, offset };
                let value =
                    move |site: Site| Some((skeleton.base(site.row, index)? + offset).into());
                let text = self.inside(&base.text, &base.pointer, at, wanted.ty);
                terms.extend(text.map(|text| Term::new(text, 1, value)));
            }
        }
        let holder = &found.fields[with];
        if !holder.is_plain() {
            let value = move |site| skeleton.address_of(site, with);
            let is_alike = skeleton.types().pointee(wanted.ty) == Some(holder.member.scalar.ty);
            let cast = if is_alike { "" } else { " as *void" };
            terms.push(Term::new(format!("&{}{cast}", holder.text), 2, value));
        }
        terms
    }

    /// The edges of a part that start a structure, and whose result the field `with` can use.
    pub(super) fn results(&self, part: usize, with: usize) -> Vec<usize> {
        let skeleton = self.skeleton;
        let array = skeleton.parts[part].fields[with].array();
        let is_usable = |&edge: &usize| {
            let (found, index) = (&skeleton.edges[edge], skeleton.field_of(edge).array());
            !found.joins
                && !skeleton.joining(found.to).is_empty()
                && (index.is_none() || index == array)
        };
        skeleton.parts[part].edges.iter().copied().filter(is_usable).collect()
    }

    /// The result of an edge where its index is in scope.
    pub(super) fn result_text(&self, edge: usize) -> String {
        let index = if self.skeleton.field_of(edge).array().is_some() { "[i]" } else { "" };
        format!("{}{index}", self.draft.calls[edge].name)
    }

    /// The first and last nodes of the structures that a part starts.
    pub(super) fn end_terms(&self, part: usize, with: usize, wanted: Wanted) -> Vec<Term<'a>> {
        let (skeleton, subtrees, mut terms) = (self.skeleton, self.subtrees, Vec::new());
        let Some(target) = skeleton.parts[part].fields[with].member.target() else { return terms };
        for edge in self.results(part, with) {
            if skeleton.parts[skeleton.edges[edge].to].target.map(|node| node.ty) != Some(target.ty)
            {
                continue;
            }
            let (all, is_indexed) =
                (self.result_text(edge), skeleton.field_of(edge).array().is_some());
            for is_last in [true, false] {
                let node =
                    if is_last { format!("{all}[len({all}) - 1]") } else { format!("{all}[0]") };
                let Some(end) = self.inside(&node, &node, target, wanted.ty) else { continue };
                for empty in self.empty_terms(edge, target, wanted) {
                    let text = format!("(len({all}) == 0 ? {} : {end})", empty.text);
                    let value = move |site: Site| {
                        let from = if is_indexed { site } else { Site::of(site.row) };
                        let rows = subtrees.behind(edge, from);
                        match if is_last { rows.last() } else { rows.first() } {
                            Some(&row) => Some((skeleton.row(row).address + target.offset).into()),
                            None => (empty.value)(site),
                        }
                    };
                    terms.push(Term::new(text, 4, value).late());
                }
            }
        }
        terms
    }

    /// What could stand for the end of an empty structure, likeliest first: examples may have none.
    fn empty_terms(&self, edge: usize, target: Target, wanted: Wanted) -> Vec<Term<'a>> {
        let (skeleton, found) = (self.skeleton, &self.skeleton.edges[edge]);
        let (field, entry, mut terms) = (found.field, skeleton.field_of(edge), Vec::new());
        let declared = skeleton.types().pointee(wanted.ty);
        let is_slot = declared == Some(entry.member.scalar.ty);
        let is_guess =
            declared == Some(Types::VOID) && skeleton.parts[found.to].target != Some(target);
        if entry.base.is_some() && entry.member.view.is_none() && (is_slot || is_guess) {
            let text = format!("&{}{}", entry.text, if is_slot { "" } else { " as *void" });
            terms.push(Term::new(text, 0, move |site| skeleton.address_of(site, field)));
        }
        let stop = match self.draft.calls[edge].stop {
            Stop::Anchor => Term::new(&entry.text, 0, move |site| skeleton.value(site, field)),
            _ => Term::new("null", 0, |_| Some(0)),
        };
        let base = entry.base.map(|index| (index, &skeleton.parts[found.from].bases[index]));
        let dummy = base.filter(|(_, base)| base.ty == target.ty).and_then(|(index, base)| {
            let value =
                move |site: Site| Some((skeleton.base(site.row, index)? + target.offset).into());
            Some(Term::new(self.inside(&base.text, &base.pointer, target, wanted.ty)?, 0, value))
        });
        // Where the first node links back to null, so does the tail of an empty list.
        let params = self.draft.bodies[found.to].params.iter();
        let starts_null = params.filter_map(|param| param.args.get(&edge)).any(|arg| arg == "null");
        terms.extend(
            if starts_null { [Some(stop), dummy] } else { [dummy, Some(stop)] }
                .into_iter()
                .flatten(),
        );
        terms
    }
}
