//! Random terms over three small variables, against their values on every assignment.

use heapwright_heap::Budget;
use heapwright_logic::{Bitwise, Bool, Int, Logic, Projection, Solver};

const RANGES: [(i128, i128); 3] = [(0, 1), (-3, 4), (-2, 5)];

/// Each term comes with its value under each assignment.
struct Maker {
    logic: Logic,
    seed: u64,
    variables: Vec<(Int, Vec<i128>)>,
}

fn zip<A: Copy, B: Copy, C>(a: &[A], b: &[B], f: impl Fn(A, B) -> C) -> Vec<C> {
    a.iter().zip(b).map(|(&a, &b)| f(a, b)).collect()
}

impl Maker {
    fn new(seed: u64) -> Maker {
        let (mut logic, mut stride) = (Logic::new(), 1);
        let variable = |(least, most): (i128, i128)| {
            let values = (0..128).map(|row| least + row / stride % (most - least + 1)).collect();
            stride *= most - least + 1;
            (logic.fresh(least, most), values)
        };
        let variables = RANGES.map(variable).into();
        Maker { logic, seed, variables }
    }

    fn random(&mut self, below: u64) -> i128 {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((self.seed >> 33) % below).into()
    }

    fn term(&mut self, depth: u32) -> (Int, Vec<i128>) {
        let (kind, small) = (self.random(if depth == 0 { 4 } else { 22 }), self.random(9) - 4);
        match kind {
            0..3 => return self.variables[kind as usize].clone(),
            3 => return (small.into(), vec![small; 128]),
            _ => {}
        }
        let ((a, x), (b, y)) = (self.term(depth - 1), self.term(depth - 1));
        let (logic, by, width) =
            (&mut self.logic, small.abs() + 1, small.unsigned_abs() as u32 + 1);
        let each = |f: &dyn Fn(i128, i128) -> i128| zip(&x, &y, f);
        match kind {
            4..7 => (logic.add(a, b), each(&|x, y| x + y)),
            7..10 => (logic.sub(a, b), each(&|x, y| x - y)),
            10 => (logic.mul(a, b), each(&|x, y| x * y)),
            11 => (logic.max(a, b), each(&i128::max)),
            12 => (logic.min(a, b), each(&i128::min)),
            13 => (logic.floor(a, by), each(&|x, _| x.div_euclid(by))),
            14 => (logic.modulo(a, by), each(&|x, _| x.rem_euclid(by))),
            15 => (logic.signed(a, width), each(&|x, _| x << (128 - width) >> (128 - width))),
            16 => (logic.bitwise(Bitwise::And, a, b), each(&|x, y| x & y)),
            17 => (logic.bitwise(Bitwise::Or, a, b), each(&|x, y| x | y)),
            18 => (logic.bitwise(Bitwise::Xor, a, b), each(&|x, y| x ^ y)),
            19 if !y.contains(&0) => (logic.quotient(a, b), each(&|x, y| x / y)),
            20 if !y.contains(&0) => (logic.remainder(a, b), each(&|x, y| x % y)),
            _ => {
                let (condition, truths) = self.condition(depth - 1);
                let values = (0..128).map(|row| if truths[row] { x[row] } else { y[row] });
                (self.logic.choice(condition, a, b), values.collect())
            }
        }
    }

    fn condition(&mut self, depth: u32) -> (Bool, Vec<bool>) {
        let (kind, is_upright) = (self.random(if depth == 0 { 3 } else { 4 }), self.random(2) == 0);
        let (condition, truths) = if kind == 3 {
            let ((a, x), (b, y)) = (self.condition(depth - 1), self.condition(depth - 1));
            (self.logic.and(a, b), zip(&x, &y, |x, y| x && y))
        } else {
            let ((a, x), (b, y)) = (self.term(depth), self.term(depth / 2));
            match kind {
                0 => (self.logic.eq(a, b), zip(&x, &y, |x, y| x == y)),
                _ => (self.logic.le(a, b), zip(&x, &y, |x, y| x <= y)),
            }
        };
        (condition.being(is_upright), truths.iter().map(|&truth| truth == is_upright).collect())
    }
}

/// Assumes conditions one after another. `ask` is told whether each can hold, and whether all can.
fn play(seed: u64, mut ask: impl FnMut(&mut Logic, Bool, bool)) {
    let (mut maker, mut alive) = (Maker::new(seed), vec![true; 128]);
    for turn in 0..8 {
        let (term, values) = maker.term(2);
        let (least, most) = maker.logic.range(term);
        let fits = |(value, &is_alive): (&i128, &bool)| !is_alive || (least..=most).contains(value);
        assert!(values.iter().zip(&alive).all(fits), "seed {seed}");
        let (condition, truths) = maker.condition((seed + turn) as u32 % 3);
        let both = zip(&alive, &truths, |a, b| a && b);
        ask(&mut maker.logic, condition, both.contains(&true));
        ask(&mut maker.logic, !condition, both != alive);
        if both.contains(&true) {
            assert_eq!(maker.logic.assume(condition), Ok(()), "seed {seed}");
            alive = both;
        }
    }
}

#[test]
fn the_quick_prover_is_never_wrong_and_mostly_knows() {
    let rounds = std::env::var("HEAPWRIGHT_FUZZ").map_or(1500, |rounds| rounds.parse().unwrap());
    let (mut impossible, mut refuted) = (0, 0);
    for seed in 0..rounds {
        play(seed, |logic, condition, is_possible| {
            let is_refuted = logic.truth(condition) == Some(false) || logic.refutes(condition, 16);
            assert!(!(is_refuted && is_possible), "seed {seed}");
            (impossible, refuted) =
                (impossible + u32::from(!is_possible), refuted + u32::from(is_refuted));
        });
    }
    assert!(refuted * 10 > impossible * 8, "{refuted} of {impossible}");
}

#[test]
fn the_solver_is_told_what_terms_mean() {
    let mut solver = Solver::new("z3", &Budget::default());
    for seed in 0..60 {
        solver.guesses = seed % 4 == 0;
        play(seed, |logic, condition, is_possible| {
            let mark = logic.begin();
            let is_consistent =
                logic.assume(condition).is_ok() && solver.is_consistent(logic).unwrap();
            logic.end(mark);
            assert_eq!(is_consistent, is_possible, "seed {seed}");
            assert!(solver.allows(logic, condition).unwrap() || !is_possible, "seed {seed}");
        });
    }
}

#[test]
fn a_model_grants_the_wishes_that_it_can() {
    let (mut logic, mut solver) = (Logic::new(), Solver::new("z3", &Budget::default()));
    let (x, y) = (logic.fresh(-100, 100), logic.fresh(-100, 100));
    let (sum, product) = (logic.add(x, y), logic.mul(x, y));
    let fact = logic.eq(sum, -7);
    logic.assume(fact).unwrap();
    let wishes = [logic.eq(x, 3), logic.eq(y, 0)];
    for guesses in [true, false] {
        solver.guesses = guesses;
        assert_eq!(solver.model(&mut logic, &wishes, &[x, y, sum]), Ok(Some(vec![3, -10, -7])));
        assert_eq!(solver.model(&mut logic, &wishes, &[x, product]), Ok(Some(vec![3, -30])));
    }
}

/// A projection, taken to another logic, must allow just the pairs of values that some assignment gives.
#[test]
fn a_projection_keeps_the_values_of_its_terms() {
    let mut solver = Solver::new("z3", &Budget::default());
    for seed in 0..80 {
        let (mut maker, mut alive) = (Maker::new(seed), vec![true; 128]);
        let ((a, x), (b, y)) = (maker.term(1), maker.term(seed as u32 % 3));
        let mut earlier: Option<Projection> = None;
        for _ in 0..3 {
            let (condition, truths) = maker.condition(seed as u32 % 2);
            let (wider, both) = (alive.clone(), zip(&alive, &truths, |a, b| a && b));
            if !both.contains(&true) {
                continue;
            }
            maker.logic.assume(condition).unwrap();
            alive = both;
            let is_met = |rows: &[bool], row: usize| {
                (0..128).any(|other| rows[other] && (x[other], y[other]) == (x[row], y[row]))
            };
            let closure = maker.logic.project(&[a, b]).unwrap();
            for row in (0..128).step_by(11) {
                let mut logic = Logic::new();
                let terms = logic.embody(&closure.projection).unwrap();
                let (first, second) = (logic.eq(terms[0], x[row]), logic.eq(terms[1], y[row]));
                let is_allowed = logic.assume(first).and(logic.assume(second)).is_ok()
                    && solver.is_consistent(&mut logic).unwrap();
                assert_eq!(is_allowed, is_met(&alive, row), "seed {seed}");
            }
            if earlier.is_some_and(|earlier| {
                let mut logic = Logic::new();
                let terms = logic.embody(&earlier).unwrap();
                closure.projection.includes(&logic.project(&terms).unwrap())
            }) {
                assert!((0..128).all(|row| !wider[row] || is_met(&alive, row)), "seed {seed}");
            }
            earlier = Some(closure.projection);
        }
    }
}
