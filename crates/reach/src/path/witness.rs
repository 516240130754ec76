//! Turns a path into an input for the real code.

use heapwright_emit::{Observed, Scenario, Sequence, Step};
use heapwright_heap::{Instance, Kind};
use heapwright_logic::Int;
use heapwright_shape::ir::{Arg, Ty};
use heapwright_symbolic::{End, Outcome, Script};
use heapwright_verify::Example;

use super::guide::Guide;
use super::{Aim, Allowance, Ending, Made, Runner};
use crate::study::Plan;

/// How many more nodes the folds of a path are given in turn, and how many runs each try may take.
const ROOMS: [i128; 4] = [3, 15, 63, 1023];
const MOST_RUNS: usize = 400;

pub struct Witness {
    pub scenario: Scenario,
    /// The nodes of its input.
    pub size: u64,
    /// Its path depends on something that was never initialised.
    pub is_lucky: bool,
}

impl Runner<'_> {
    /// None if no input takes the path that these answers give, all the way.
    pub fn witness(&mut self, course: (&Plan, Aim), answers: &[u32]) -> Outcome<Option<Witness>> {
        let mut has_folds = false;
        for room in ROOMS {
            let mut script = Script::of(answers);
            for _ in 0..MOST_RUNS {
                let outcome = self.take(
                    course,
                    &mut script,
                    Allowance { fuel: u32::MAX, forks: 0 },
                    |guide, made, ending| {
                        guide.walk.state().pilot = None;
                        guide.walk.state().is_feasible()?.then_some(()).ok_or(End::Infeasible)?;
                        has_folds |= guide.walk.closed_folds().next().is_some();
                        guide.complete(room)?;
                        guide.witness(made, &ending)
                    },
                );
                match outcome {
                    Err(End::Infeasible) if script.advance() => {}
                    Err(End::Infeasible) => break,
                    outcome => return outcome.map(Some),
                }
            }
            if !has_folds {
                return Ok(None);
            }
        }
        Err(End::not_modelled("a path for which no valid structure of a thousand nodes was found"))
    }
}

impl Guide<'_, '_, '_> {
    /// Decides all that the path has left open.
    fn complete(&mut self, room: i128) -> Outcome {
        if self.ground.is_free {
            self.walk.state().is_careful = true;
            return self.choose_the_rest().and_then(|()| self.settle_objects());
        }
        let walk = &mut *self.walk;
        walk.most_nodes = walk.nodes + room;
        let (weight, most) = (walk.weight, walk.most_nodes);
        let fits = walk.logic().le(weight, most);
        walk.state().assume(fits).and_then(|()| walk.fill_folds())
    }

    fn witness(&mut self, made: Made, ending: &Ending) -> Outcome<Witness> {
        let (walk, drawn) = (&mut *self.walk, &self.inputs.drawn);
        let (types, op) = (walk.types, made.op.map(|op| &walk.spec.ops[op]));
        let mut wanted = Vec::from_iter(drawn.iter().map(|&number| (number, false)));
        let mut observed = if let Ending::Leaves(Some(class)) = ending {
            Some(Observed::Thrown(class.clone()))
        } else {
            None
        };
        let mut has_result = false;
        if let Some(op) = op {
            let params = made.locals.iter().zip(&op.body.locals).take(op.body.params);
            wanted.extend(
                params.map(|(value, local)| (walk.number(value), local.ty.target().is_some())),
            );
            let passed = op.call.args.iter().filter_map(Arg::expr).zip(&made.arguments);
            wanted.extend(passed.map(|(expr, &term)| (term, expr.ty.target().is_some())));
            match op.call.result.zip(made.result) {
                Some(((_, ty), result)) if types.pointee(ty).is_some() => {
                    observed = walk
                        .logic()
                        .constant(result)
                        .map(|at| if at == 0 { Observed::Value(0) } else { Observed::Object });
                }
                Some(((_, ty), result)) if types[ty].kind != Kind::Float => {
                    let number = walk.result_of(result, ty, &Ty::Int)?.int();
                    has_result = !has_junk(walk.state(), number);
                    wanted.extend(has_result.then_some((number, false)));
                }
                _ => {}
            }
        }
        let (size, state, mut terms) = (walk.nodes as u64, walk.state(), Vec::new());
        state
            .logic
            .facts
            .iter()
            .for_each(|&fact| state.logic.terms(fact, &mut |term| terms.push(term)));
        let is_lucky = reads_junk(state, &terms);
        let Example { heap, mut values, .. } = walk.example(&wanted)?;
        let observed = values.pop_if(|_| has_result).map(Observed::Value).or(observed);
        let mut args = values.split_off(drawn.len());
        let step = made.op.zip(op).map(|(index, op)| {
            let (arguments, identities) =
                (args.split_off(op.body.params), (0..heap.objects.len() as u64).collect());
            let (input, throws) =
                (Instance { heap, args }, matches!(observed, Some(Observed::Thrown(_))));
            Step {
                op: index,
                input,
                known: 0,
                arguments,
                identities,
                result: None,
                throws,
                observed,
            }
        });
        let name = op.map_or("main", |op| &op.name).into();
        let sequence = Sequence { steps: Vec::from_iter(step), checks_last: false };
        Ok(Witness {
            scenario: Scenario {
                name,
                sequence,
                inputs: values,
                returns: *ending == Ending::Returns,
            },
            size,
            is_lucky,
        })
    }
}

/// Whether a term depends on something that was never initialised, or on where an object lies.
fn has_junk(state: &mut heapwright_symbolic::State, term: Int) -> bool {
    let term = state.logic.normal(term);
    state.is_pointer(term) || reads_junk(state, &[term])
}

fn reads_junk(state: &heapwright_symbolic::State, terms: &[Int]) -> bool {
    let mut variables = Default::default();
    terms.iter().for_each(|&term| state.logic.gather(term, &mut variables));
    state.junk.iter().flat_map(|junk| state.logic.items(junk.0)).any(|it| variables.contains(&it.0))
}
