//! What is true of every call of a recursive predicate. It is guessed from templates, and kept only
//! if it is proved by induction over the predicate's body.

mod claims;
mod induction;

use std::collections::BTreeSet;
use std::ops::Range;

use heapwright_shape::ir::{PredId, Ty};

pub use induction::infer;

use crate::context::{Context, MOST_OBJECTS};
use crate::value::{element, slots};

/// A slot is a part of the result, and a field one of the [context's](Context::fields).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lemma {
    /// It still succeeds, with the same result, if an argument is moved this way.
    Widens {
        param: usize,
        is_upward: bool,
    },
    LengthIsSize {
        slot: usize,
    },
    /// Each element is a node of the call's own.
    OwnNodes {
        slot: usize,
    },
    /// The call owns this field of each element.
    Readable {
        slot: usize,
        field: usize,
    },
    Distinct {
        slot: usize,
        field: Option<usize>,
    },
    /// An argument bounds each element, or that field of it.
    Bounded {
        slot: usize,
        field: Option<usize>,
        param: usize,
        is_upper: bool,
        is_strict: bool,
    },
    /// It has no nodes exactly if its root is this parameter, or else null.
    EndsAt {
        param: Option<usize>,
    },
    /// With no nodes it is this number, and with any it is at least this one.
    WhenEmpty {
        slot: usize,
        number: i8,
    },
    Otherwise {
        slot: usize,
        least: i8,
    },
    IsSize {
        slot: usize,
    },
    AtLeast {
        slot: usize,
        least: i8,
    },
    AtMostHeight {
        slot: usize,
        plus: i8,
    },
    AtMostSize {
        slot: usize,
        plus: i8,
    },
    /// It is a sum of machine words, a few for each node.
    Finite {
        slot: usize,
    },
    /// An argument bounds the number itself.
    Beside {
        slot: usize,
        param: usize,
        is_upper: bool,
    },
}

/// Bits that a predicate may read without owning them: behind a parameter, or else at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outside {
    pub param: Option<usize>,
    pub address: u64,
    pub bits: Range<i64>,
}

/// One way through a body: the nodes that it makes, and its folds, each so many levels down.
pub type Growth = (i128, Vec<(PredId, i128)>);

/// What one way through a body shows.
#[derive(Clone, Debug, Default)]
pub struct Sighting {
    pub reads: Vec<Outside>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub is_foldable: bool,
    /// The one parameter through which it owns. That is null, or an object of its own, or else
    /// equal to one of the `exits`, or to one of the `globals`.
    pub root: usize,
    pub exits: BTreeSet<usize>,
    pub globals: BTreeSet<i128>,
    pub reads: Vec<Outside>,
    pub slots: Vec<(String, Ty)>,
    /// The stronger of two come first.
    pub lemmas: Vec<Lemma>,
    growths: BTreeSet<Growth>,
    /// The most nodes at each height, as far as that is below all bounds.
    capacities: Vec<i128>,
}

/// By predicate. With none, nothing is put off.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summaries(Vec<Summary>);

impl Sighting {
    pub fn read(&mut self, param: Option<usize>, address: u64, bits: &Range<i64>) {
        let outside = Outside { param, address, bits: bits.clone() };
        self.reads.extend((!self.reads.contains(&outside)).then_some(outside));
    }
}

impl Summary {
    pub fn most_nodes(&self, height: i128) -> i128 {
        usize::try_from(height)
            .ok()
            .and_then(|height| self.capacities.get(height))
            .copied()
            .unwrap_or(MOST_OBJECTS)
    }

    /// With every lemma that fits the types.
    fn hopeful(context: &Context, pred: PredId, root: usize) -> Summary {
        let (body, slots) =
            (&context.spec.preds[pred].body, slots(&context.spec.preds[pred].result, ""));
        let params =
            |wanted: Ty| (0..body.params).filter(move |&param| body.locals[param].ty == wanted);
        let ways = || params(Ty::Int).flat_map(|param| [(param, false), (param, true)]);
        let flags = params(Ty::Bool).flat_map(|param| [(param, false), (param, true)]);
        let mut lemmas = Vec::from_iter(
            ways().chain(flags).map(|(param, is_upward)| Lemma::Widens { param, is_upward }),
        );
        let pointers = (0..body.params)
            .filter(|&param| param != root && body.locals[param].ty.target().is_some());
        lemmas.extend(
            [None].into_iter().chain(pointers.map(Some)).map(|param| Lemma::EndsAt { param }),
        );
        for (slot, (_, ty)) in slots.iter().enumerate() {
            if *ty == Ty::Int {
                lemmas.extend([Lemma::IsSize { slot }, Lemma::Finite { slot }]);
                lemmas.extend([1, 0, -1].map(|number| Lemma::WhenEmpty { slot, number }));
                lemmas.extend([2, 1, 0].map(|least| Lemma::Otherwise { slot, least }));
                lemmas.extend([1, 0, -1].map(|least| Lemma::AtLeast { slot, least }));
                lemmas.extend([-1, 0, 1].map(|plus| Lemma::AtMostHeight { slot, plus }));
                lemmas.extend([-1, 0, 1].map(|plus| Lemma::AtMostSize { slot, plus }));
                lemmas.extend(ways().map(|(param, is_upper)| Lemma::Beside {
                    slot,
                    param,
                    is_upper,
                }));
            }
            if !matches!(ty, Ty::Seq(_) | Ty::Set(_)) {
                continue;
            }
            let record = element(ty).target();
            let fields = (0..context.fields.len())
                .filter(|&field| Some(context.fields[field].record) == record);
            lemmas.extend([Lemma::LengthIsSize { slot }, Lemma::Distinct { slot, field: None }]);
            lemmas.extend(record.map(|_| Lemma::OwnNodes { slot }));
            lemmas.extend(fields.clone().map(|field| Lemma::Readable { slot, field }));
            lemmas.extend(fields.clone().map(|field| Lemma::Distinct { slot, field: Some(field) }));
            for field in fields.map(Some).chain((*element(ty) == Ty::Int).then_some(None)) {
                let both = |(param, is_upper)| {
                    [true, false].map(|is_strict| Lemma::Bounded {
                        slot,
                        field,
                        param,
                        is_upper,
                        is_strict,
                    })
                };
                lemmas.extend(ways().flat_map(both));
            }
        }
        Summary { is_foldable: true, root, slots, lemmas, ..Summary::default() }
    }
}

impl Summaries {
    #[inline]
    pub fn of(&self, pred: PredId) -> &Summary {
        &self.0[pred]
    }

    #[inline]
    pub fn foldable(&self, pred: PredId) -> Option<&Summary> {
        self.0.get(pred).filter(|summary| summary.is_foldable)
    }

    /// Drops the lemmas that a stronger one makes needless, and works out the capacities.
    fn finish(&mut self) {
        let kind = |lemma: &Lemma| match *lemma {
            Lemma::AtLeast { slot, .. } => Lemma::AtLeast { slot, least: 0 },
            Lemma::Otherwise { slot, .. } => Lemma::Otherwise { slot, least: 0 },
            Lemma::AtMostHeight { slot, .. } => Lemma::AtMostHeight { slot, plus: 0 },
            Lemma::AtMostSize { slot, .. } => Lemma::AtMostSize { slot, plus: 0 },
            Lemma::Bounded { slot, field, param, is_upper, .. } => {
                Lemma::Bounded { slot, field, param, is_upper, is_strict: true }
            }
            other => other,
        };
        self.0.iter_mut().for_each(|summary| summary.lemmas.dedup_by_key(|lemma| kind(lemma)));
        for height in 0..=1 << 10 {
            // A call that owns nothing keeps its height, so this may take a round for each predicate.
            let mut row = vec![0; self.0.len()];
            for round in 0.. {
                let next =
                    Vec::from_iter((0..row.len()).map(|pred| self.capacity(pred, height, &row)));
                if std::mem::replace(&mut row, next) == row {
                    break;
                } else if round > row.len() {
                    return;
                }
            }
            self.0.iter_mut().zip(row).for_each(|(summary, most)| summary.capacities.push(most));
        }
    }

    fn capacity(&self, pred: PredId, height: i128, row: &[i128]) -> i128 {
        let below = |&(child, down): &(PredId, i128)| match down {
            0 => row[child],
            _ if down > height => 0,
            _ => self.0[child].most_nodes(height - down),
        };
        let possible = self.0[pred].growths.iter().filter(|(nodes, _)| height > 0 || *nodes == 0);
        possible
            .map(|(nodes, folds)| nodes + folds.iter().map(below).sum::<i128>())
            .max()
            .unwrap_or(0)
            .min(MOST_OBJECTS)
    }
}
