//! What the facts say of some terms, with every other variable left to be whatever it must.
//!
//! Orders between variables lose the others exactly, which makes two projections quick to compare.
//! Any other fact is kept as it is, with the variables that it needs.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::claim::{Claim, Rule};
use crate::formula::{Bool, Node};
use crate::gaps::{Gap, Gaps};
use crate::int::{Int, Var};
use crate::propagate::Conflict;
use crate::store::{Definition, Logic};

/// Its variables count from 1: first one for each term, and then the hidden ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Projection {
    ranges: Box<[(i128, i128)]>,
    hidden: Box<[Rule]>,
    gaps: Box<[Gap]>,
    claims: Box<[Claim]>,
}

/// A projection with all the orders that follow from it, which take far more room.
#[derive(Clone, Debug)]
pub struct Closure {
    pub projection: Projection,
    gaps: Gaps,
}

impl Projection {
    pub fn of_values(values: &[i128]) -> Projection {
        Projection {
            ranges: values.iter().map(|&value| (value, value)).collect(),
            ..Projection::default()
        }
    }

    /// Whether it surely allows all that another does, of as many terms.
    pub fn includes(&self, other: &Closure) -> bool {
        let Closure { projection, gaps } = other;
        let is_inside = |(index, &(least, most)): (usize, &(i128, i128))| {
            least <= gaps.range(index + 1).0 && gaps.range(index + 1).1 <= most
        };
        let is_implied =
            |claim| projection.claims.contains(claim) || gaps.truth(claim) == Some(true);
        projection.hidden.starts_with(&self.hidden)
            && self
                .gaps
                .iter()
                .all(|&(low, high, slack)| gaps.bound(low as usize, high as usize) <= slack)
            && self.ranges.iter().enumerate().all(is_inside)
            && self.claims.iter().all(is_implied)
    }

    /// Whether it is all orders, so that some values satisfy it.
    pub fn is_plain(&self) -> bool {
        self.hidden.is_empty() && self.claims.is_empty()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.ranges)
            + size_of_val(&*self.gaps)
            + 192 * (self.hidden.len() + self.claims.len())
    }
}

impl Logic {
    /// New terms, of which just this is known.
    pub fn embody(&mut self, projection: &Projection) -> Result<Vec<Int>, Conflict> {
        let Projection { ranges, hidden, gaps, claims } = projection;
        let (visible, mut terms) = (ranges.len() - hidden.len(), vec![Int::ZERO]);
        terms.extend(ranges[..visible].iter().map(|&(least, most)| self.fresh(least, most)));
        for (rule, &range) in hidden.iter().zip(&ranges[visible..]) {
            let term = self.follow_rule(rule, range, &terms);
            let fits = self.within(term, range.0, range.1);
            self.assume(fits)?;
            terms.push(term);
        }
        for &(low, high, slack) in gaps {
            let ceiling = self.add(terms[high as usize], slack);
            let fact = self.le(terms[low as usize], ceiling);
            self.assume(fact)?;
        }
        for claim in claims {
            let fact = self.condition_of(claim, &terms);
            self.assume(fact)?;
        }
        Ok(terms[1..=visible].to_vec())
    }

    /// None if the facts are found to be at odds.
    pub fn project(&self, terms: &[Int]) -> Option<Closure> {
        let (facts, variables) = self.bearing_on(terms);
        let mut ranges = Vec::from_iter(terms.iter().map(|&term| self.declared_range(term)));
        let (mut places, mut others) = (FxHashMap::default(), Vec::new());
        let is_free = |var: Var| {
            matches!(
                self.variables[var as usize].definition,
                Definition::Free | Definition::Address
            )
        };
        for (&term, place) in terms.iter().zip(1..) {
            if let [(var, 1)] = *self.items(term)
                && is_free(var)
            {
                places.entry(var).or_insert((place, -term.offset()));
            }
        }
        for var in variables.into_iter().filter(|var| !places.contains_key(var)).collect::<Vec<_>>()
        {
            others.push(var);
            ranges.push(self.variables[var as usize].range);
            places.insert(var, (ranges.len(), 0));
        }
        let (number, mut gaps) = (|var: Var| places[&var], Gaps::new(&ranges));
        let mut claims = Vec::from_iter(facts.iter().map(|&fact| self.claim_of(fact, &number)));
        for (&term, place) in terms.iter().zip(1..) {
            let mut sum = self.sum_of(term, &number);
            if sum.items != [(place, 1)] {
                sum.items.push((place, -1));
                claims.push(Claim::Zero(sum).renumbered(&|place| place));
            }
        }
        loop {
            let (before, mut left) = (claims.len(), Vec::new());
            for claim in claims {
                left.extend((!gaps.absorb(&claim)?).then_some(claim));
            }
            claims = left;
            if claims.len() == before || claims.is_empty() {
                break;
            }
        }
        let first_other = terms.len() + 1;
        let mut operands = FxHashSet::default();
        others
            .iter()
            .filter(|&&var| !is_free(var))
            .for_each(|&var| self.gather(self.term(var), &mut operands));
        let is_spare =
            |place: usize| place >= first_other && !operands.contains(&others[place - first_other]);
        drop_exclusions(&mut claims, &gaps, &is_spare);
        // A defined variable matters if anything but its own range is known of it.
        let mut needed = FxHashSet::default();
        let mut need = |place: usize| {
            others
                .get(place.wrapping_sub(first_other))
                .into_iter()
                .for_each(|&var| self.gather(self.term(var), &mut needed));
        };
        claims.iter().for_each(|claim| claim.variables(&mut need));
        let is_bound =
            |&place: &usize| gaps.range(place) != ranges[place - 1] || !gaps.is_alone(place);
        (first_other..=ranges.len())
            .filter(|place| !is_free(others[place - first_other]))
            .filter(is_bound)
            .for_each(need);
        let is_kept =
            |&place: &usize| place < first_other || needed.contains(&others[place - first_other]);
        let kept = Vec::from_iter((0..=ranges.len()).filter(is_kept));
        let renumber = |place: usize| kept.partition_point(|&earlier| earlier < place);
        let rule = |&place: &usize| {
            self.rule_of(others[place - first_other], &|var| {
                (renumber(number(var).0), number(var).1)
            })
        };
        let mut claims = Vec::from_iter(claims.iter().map(|claim| claim.renumbered(&renumber)));
        claims.sort_unstable();
        claims.dedup();
        let gaps = gaps.restricted(&kept);
        let projection = Projection {
            ranges: (1..kept.len()).map(|var| gaps.range(var)).collect(),
            hidden: kept[first_other..].iter().map(rule).collect(),
            gaps: gaps.fewest().into(),
            claims: claims.into(),
        };
        Some(Closure { projection, gaps })
    }

    fn declared_range(&self, term: Int) -> (i128, i128) {
        self.items(term).iter().fold((term.offset(), term.offset()), |sum, &(var, times)| {
            let ends = <[i128; 2]>::from(self.variables[var as usize].range)
                .map(|end| end.saturating_mul(times));
            (sum.0.saturating_add(ends[0].min(ends[1])), sum.1.saturating_add(ends[0].max(ends[1])))
        })
    }

    /// The facts that share variables with some terms, at any remove, and all those variables in order.
    fn bearing_on(&self, terms: &[Int]) -> (Vec<Bool>, Vec<Var>) {
        let (mut pending, mut facts) = (self.facts.clone(), Vec::new());
        while let Some(fact) = pending.pop() {
            match self.node(fact) {
                Node::And(a, b) if !fact.is_negated() => pending.extend([a, b]),
                _ => facts.push(fact),
            }
        }
        let (mut reached, mut taken, mut own) =
            (FxHashSet::default(), Vec::new(), FxHashSet::default());
        terms.iter().for_each(|&term| self.gather(term, &mut reached));
        loop {
            let before = taken.len();
            taken.extend(facts.extract_if(.., |&mut fact| {
                own.clear();
                self.terms(fact, &mut |term| self.gather(term, &mut own));
                let bears = !own.is_disjoint(&reached);
                reached.extend(own.iter().filter(|_| bears));
                bears
            }));
            if taken.len() == before || facts.is_empty() {
                let mut variables = Vec::from_iter(reached);
                variables.sort_unstable();
                return (taken, variables);
            }
        }
    }
}

/// A hidden variable that is in no definition, and need only differ from a few others always can, if it has room enough.
fn drop_exclusions(claims: &mut Vec<Claim>, gaps: &Gaps, is_spare: &dyn Fn(usize) -> bool) {
    let mentions = |claim: &Claim, wanted: usize| {
        let mut found = false;
        claim.variables(&mut |var| found |= var == wanted);
        found
    };
    let mut candidates = Vec::new();
    claims.iter().for_each(|claim| claim.variables(&mut |var| candidates.push(var)));
    let is_exclusion =
        |claim: &Claim| matches!(claim, Claim::Not(inner) if matches!(**inner, Claim::Zero(_)));
    for var in candidates.into_iter().filter(|&var| is_spare(var) && gaps.is_alone(var)) {
        let (least, most) = gaps.range(var);
        if most - least >= claims.len() as i128
            && claims.iter().filter(|claim| mentions(claim, var)).all(is_exclusion)
        {
            claims.retain(|claim| !mentions(claim, var));
        }
    }
}
