//! Searches skeletons of rising complexity, and ranks those that reach the most by their cost.

use heapwright_heap::{Budget, Halt};
use rustc_hash::FxHashSet;

use crate::draft::Draft;
use crate::names;
use crate::rules::explain;
use crate::skeleton::{Move, Order, Plan, Skeleton, TOP};
use crate::survey::Survey;

/// How many plans of each complexity are kept is this over the number of records, within bounds.
const EFFORT: usize = 40_000;
const NARROWEST: usize = 4;
const WIDEST: usize = 96;
const MAX_MOVES: usize = 24;
/// How many of the best candidates are tried with overlays and with other orders.
const REFINED: usize = 16;
/// A doubly linked list reads the same both ways, and only its names tell which way is forward.
const BACKWARD: [&str; 5] = ["prev", "pred", "back", "tail", "last"];

pub struct Candidate {
    pub plan: Plan,
    pub draft: Draft,
}

/// Best first. There is at least one.
pub fn candidates(survey: &Survey, budget: &Budget) -> Result<Vec<Candidate>, Halt> {
    let width = (EFFORT / survey.records.max(1)).clamp(NARROWEST, WIDEST);
    let mut found = Vec::new();
    for plan in widest_plans(survey, width, budget)?.into_iter().take(2 * width) {
        budget.check()?;
        found.extend(candidate(survey, plan));
    }
    found.sort_by_key(|found| found.draft.cost);
    let refined = (3 * EFFORT / survey.records.max(1)).clamp(1, REFINED);
    for best in found.iter_mut().take(refined) {
        while let Some(better) = refine(survey, best, budget)? {
            *best = better;
        }
    }
    found.sort_by_key(|found| found.draft.cost);
    Ok(found)
}

fn candidate(survey: &Survey, plan: Plan) -> Option<Candidate> {
    let skeleton = Skeleton::walk(survey, &plan)?;
    let mut draft = explain(&skeleton);
    draft.cost += awkwardness(&skeleton);
    Some(Candidate { plan, draft })
}

/// What a reader would stumble on, among skeletons that explain the same.
fn awkwardness(skeleton: &Skeleton) -> i64 {
    let owners = || (1..skeleton.parts.len()).filter(|&part| !skeleton.parts[part].is_overlay);
    let type_of = |part: usize| skeleton.parts[part].bases[0].ty;
    let is_root = |edge: &usize| skeleton.field_of(*edge).base.is_none();
    let is_wrapped_header = |&part: &usize| {
        skeleton.joining(part).is_empty() && skeleton.edges_into(part).iter().any(is_root)
    };
    let is_repeat =
        |&part: &usize| owners().any(|other| other < part && type_of(other) == type_of(part));
    let headers = skeleton.parts[TOP].bases.iter();
    let sentinels = headers.filter(|base| owners().any(|part| type_of(part) == base.ty));
    let is_backward = |&edge: &usize| {
        let word = names::of_member(&skeleton.field_of(edge).member.path).to_lowercase();
        BACKWARD.iter().any(|backward| word.contains(backward))
    };
    let starts = skeleton.survey.starts.iter().zip(&skeleton.parts[TOP].fields);
    let globals_as_nodes = starts.filter(|(start, field)| start.is_global && !field.is_header);
    let cost = 24 * globals_as_nodes.count()
        + 24 * owners().filter(is_wrapped_header).count()
        + 100 * owners().filter(is_repeat).count()
        + 4 * sentinels.count()
        + 2 * (0..skeleton.edges.len()).filter(is_backward).count();
    cost as i64
}

/// A beam search, one move at a time. Gives the plans that own the most records, simplest first.
fn widest_plans(survey: &Survey, width: usize, budget: &Budget) -> Result<Vec<Plan>, Halt> {
    let mut seen = FxHashSet::default();
    let empty = Plan::default();
    let moves = Skeleton::walk(survey, &empty).map(|skeleton| skeleton.moves());
    let (mut all, mut beam) =
        (vec![(0, empty.clone())], vec![(0, empty, moves.unwrap_or_default())]);
    let mut is_last_round = false;
    for _ in 0..MAX_MOVES {
        let mut next = Vec::new();
        for (reached, plan, moves) in &beam {
            for &step in moves {
                budget.check()?;
                let plan = plan.with(step);
                let skeleton = seen.insert(plan.key()).then(|| Skeleton::walk(survey, &plan));
                let Some(skeleton) = skeleton.flatten() else { continue };
                // A sentinel has been reached already, as though it were a node.
                if skeleton.owners.len() + usize::from(matches!(step, Move::Header(_))) > *reached {
                    next.push((skeleton.owners.len(), plan, skeleton.moves()));
                }
            }
        }
        all.extend(next.iter().map(|(reached, plan, _)| (*reached, plan.clone())));
        let most = next.iter().map(|entry| entry.0).max().unwrap_or(0);
        if is_last_round {
            break;
        }
        // A large heap affords only one move more than its simplest whole skeleton has.
        let is_whole = |moves: &[Move]| moves.iter().all(|step| matches!(step, Move::Header(_)));
        is_last_round =
            width == NARROWEST && next.iter().any(|entry| entry.0 == most && is_whole(&entry.2));
        // Plans that own everything have little to gain, and must not crowd out those that do not.
        next.sort_by_key(|entry| std::cmp::Reverse(entry.0));
        let behind = next.split_off(next.partition_point(|entry| entry.0 == most));
        beam = next.into_iter().take(width).chain(behind.into_iter().take(width)).collect();
    }
    let most = all.iter().map(|entry| entry.0).max().unwrap_or(0);
    Ok(all.into_iter().filter(|entry| entry.0 == most).map(|entry| entry.1).collect())
}

/// A cheaper candidate that differs by one overlay, or by the order of its nodes.
fn refine(survey: &Survey, from: &Candidate, budget: &Budget) -> Result<Option<Candidate>, Halt> {
    let Some(skeleton) = Skeleton::walk(survey, &from.plan) else { return Ok(None) };
    let mut plans = Vec::new();
    let has_loose = from.draft.bodies.iter().any(|body| !body.loose.is_empty());
    for (index, part) in skeleton.parts.iter().enumerate().filter(|_| has_loose) {
        let Some(node) = part.target else { continue };
        if skeleton.branches(index).is_some() && from.plan.order == Order::Natural {
            let along = skeleton
                .joining(index)
                .into_iter()
                .map(|edge| Order::Along(node.ty, skeleton.edges[edge].field));
            plans.extend(
                along.chain([Order::NodeFirst]).map(|order| Plan { order, ..from.plan.clone() }),
            );
        }
        for &member in &from.draft.bodies[index].loose {
            let leads_there = |&entry: &usize| {
                let field = &skeleton.parts[TOP].fields[entry];
                let is_free = !field.is_header && !skeleton.is_edge(TOP, entry);
                is_free && field.member.target() == part.fields[member].member.target()
            };
            let entries = (0..skeleton.parts[TOP].fields.len()).filter(leads_there);
            plans.extend(entries.map(|entry| from.plan.with(Move::Overlay { entry, member })));
        }
    }
    let mut better = Vec::new();
    for plan in plans {
        budget.check()?;
        better.extend(candidate(survey, plan).filter(|new| new.draft.cost < from.draft.cost));
    }
    Ok(better.into_iter().min_by_key(|new| new.draft.cost))
}
