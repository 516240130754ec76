//! Notices owned fields that are zero in every input, which a test then says nothing about.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use heapwright_heap::{JUNK, Object, TypeId};
use heapwright_shape::ir::{Compare, Expr, ExprKind, StmtKind, Ty};
use heapwright_shape::visit::walk_stmts;
use heapwright_shape::{Diagnostic, Span, Spec};
use rustc_hash::FxHashMap;

const MAX_LISTED: usize = 12;

/// For each field by name, its first bit and whether it was ever anything but zero.
type Fields = BTreeMap<String, (u64, bool)>;

/// For objects of each type and size, the bits that some input has set.
#[derive(Clone, Debug, Default)]
pub struct Variety(FxHashMap<(TypeId, u32), Vec<u64>>);

impl Variety {
    /// A word without its junk, which stands for no value.
    #[inline]
    pub fn telling(word: u64) -> u64 {
        const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
        let differs = word ^ JUNK;
        let kept = (((differs & LOW) + LOW) | differs) & !LOW;
        word & ((kept >> 7) * 0xff)
    }

    /// `words` are the [`telling`](Self::telling) words of a heap, or a union of those of several.
    pub fn add(&mut self, objects: &[Object], words: &[u64]) {
        for run in objects.chunk_by(|a, b| (a.ty, a.size) == (b.ty, b.size)) {
            let seen = self
                .0
                .entry((run[0].ty, run[0].size))
                .or_insert_with(|| vec![0; run[0].words().len()]);
            for object in run {
                seen.iter_mut().zip(&words[object.words()]).for_each(|(seen, word)| *seen |= word);
            }
        }
    }

    pub fn add_heap(&mut self, heap: &heapwright_heap::Heap) {
        self.add(
            &heap.objects,
            &heap.words.iter().map(|&word| Variety::telling(word)).collect::<Vec<_>>(),
        );
    }

    pub fn absorb(&mut self, other: Variety) {
        for (key, words) in other.0 {
            let seen = self.0.entry(key).or_insert_with(|| vec![0; words.len()]);
            seen.iter_mut().zip(words).for_each(|(seen, word)| *seen |= word);
        }
    }

    /// A warning for each type that has such fields. An array counts as one field.
    pub fn warnings(&self, spec: &Spec) -> Vec<Diagnostic> {
        let (types, claims, pinned) = (&spec.schema.types, claims(spec), pinned(spec));
        let mut fields: BTreeMap<TypeId, (Span, Fields)> = BTreeMap::new();
        for (&(ty, size), words) in &self.0 {
            let (mut owned, mut meant) = (Vec::new(), Vec::new());
            types.visit(ty, size.into(), &mut |part, offset| {
                let of_part = pinned.iter().filter(|(owner, _)| *owner == part);
                meant.extend(of_part.map(|(_, bit)| offset * 8 + bit));
                let of_part = claims.iter().filter(|(owner, ..)| *owner == part);
                owned.extend(of_part.map(|(_, bits, span)| {
                    (offset * 8 + bits.start..offset * 8 + bits.end, *span)
                }));
            });
            // Java owns an object whole, whichever superclass it is taken for.
            let is_above = |owner| types.class(ty).is_some() && types.extends(ty, owner);
            meant.extend(pinned.iter().filter(|(owner, _)| is_above(*owner)).map(|(_, bit)| bit));
            let above = claims.iter().filter(|(owner, ..)| is_above(*owner));
            owned.extend(above.map(|(.., span)| (0..u64::from(size) * 8, *span)));
            let mut heap = heapwright_heap::Heap::default();
            heap.allocate(ty, size);
            heap.words.clone_from(words);
            for leaf in types.leaves(ty, size.into()) {
                let Some((_, span)) =
                    owned.iter().find(|(bits, _)| bits.contains(&leaf.scalar.bit))
                else {
                    continue;
                };
                let name: String =
                    leaf.path.chars().scan(false, without_indexes).flatten().collect();
                let (first, known) = fields.entry(ty).or_insert((*span, BTreeMap::new()));
                let (bit, varies) =
                    known.entry(name.trim_start_matches("[].").into()).or_insert((u64::MAX, false));
                (*first, *bit) = (*span.min(first), leaf.scalar.bit.min(*bit));
                let bits = heap.bits(0, leaf.scalar.bit, leaf.scalar.width);
                *varies |= bits != 0 && bits != types.blank(leaf.scalar.ty)
                    || types.is_bookkeeping(ty, leaf.scalar.bit as usize / 64)
                    || meant.contains(&leaf.scalar.bit);
            }
        }
        let warning = |(ty, (span, fields)): (TypeId, (Span, Fields))| {
            let named = fields
                .into_iter()
                .filter(|(name, (_, varies))| !varies && !matches!(&**name, "" | "[]"));
            let mut zero: Vec<_> = named
                .map(|(name, (bit, _))| (bit, format!("`{}.{name}`", types[ty].name)))
                .collect();
            zero.sort();
            let blank = |(bit, _): &(u64, _)| match types.fields(ty).get(*bit as usize / 64) {
                Some(field) if types.is_java() => types.blank_literal(field.ty),
                _ => "zero".into(),
            };
            let blanks = Vec::from_iter(BTreeSet::from_iter(zero.iter().map(blank))).join(" or ");
            let mut names: Vec<String> = zero.into_iter().map(|(_, name)| name).collect();
            if names.len() > MAX_LISTED + 1 {
                let more = names.split_off(MAX_LISTED).len();
                names.push(format!("and {more} more"));
            }
            let message = format!(
                "{} {} {blanks} in every input",
                names.join(", "),
                if names.len() == 1 { "was" } else { "were" }
            );
            let warning = Diagnostic::warning(span, message)
                .help("a field varies only if a check, a result or the call needs it");
            let span = Some(span).filter(|&span| !spec.sources.is_built_in(span));
            (!names.is_empty()).then_some(Diagnostic { span, ..warning })
        };
        fields.into_iter().filter_map(warning).collect()
    }
}

fn without_indexes(inside: &mut bool, c: char) -> Option<Option<char>> {
    let kept = !*inside || c == ']';
    *inside = c == '[' || !kept;
    Some(kept.then_some(c))
}

/// The first bits of the fields that a predicate outright requires to be zero, as no accident.
fn pinned(spec: &Spec) -> Vec<(TypeId, u64)> {
    let pin = |conjunct: &Expr| {
        let ExprKind::Compare(Compare::Eq, a, b) = &conjunct.kind else { return None };
        match (&a.kind, &b.kind) {
            (ExprKind::Read(place), ExprKind::Int(0) | ExprKind::Null) => match place.base.ty {
                Ty::Ptr(outer) => Some((outer, place.bit)),
                _ => None,
            },
            _ => None,
        }
    };
    let outright = spec.preds.iter().flat_map(|pred| &pred.body.stmts);
    let conditions = outright.filter_map(|stmt| match &stmt.kind {
        StmtKind::Check { condition, .. } | StmtKind::Assume(condition) => Some(condition),
        _ => None,
    });
    conditions.flat_map(Expr::conjuncts).filter_map(pin).collect()
}

/// The bits that predicates claim, each measured from the start of a type. What an op claims by
/// itself is junk, not zero.
fn claims(spec: &Spec) -> Vec<(TypeId, Range<u64>, Span)> {
    let mut claims = Vec::new();
    for pred in &spec.preds {
        walk_stmts(&pred.body.stmts, &mut |stmt| {
            let (StmtKind::Own(place) | StmtKind::OwnRange { first: place, .. }) = &stmt.kind
            else {
                return;
            };
            match place.base.ty {
                Ty::Ptr(outer)
                    if matches!(stmt.kind, StmtKind::Own(_)) && place.operands().len() == 1 =>
                {
                    claims.push((outer, place.bit..place.bit + place.width, stmt.span));
                }
                _ if place.scalar.is_none() => claims.push((place.ty, 0..place.width, stmt.span)),
                _ => {}
            }
        });
    }
    claims
}
