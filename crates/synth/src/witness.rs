//! Finds arguments for a way through the graph. The last call is solved first, which fixes the state
//! before it; the call before must then give just that state, and so on back to the start.

use heapwright_emit::{Made, Observed, Sequence, Step};
use heapwright_heap::{Instance, Types};
use heapwright_logic::{Int, Projection};
use heapwright_shape::ir::Arg;
use heapwright_symbolic::{End, ObjectId, Outcome, Script};
use heapwright_verify::{Example, Value, Walk, Worker};

use crate::api::Supply;
use crate::call::{Call, has_changed};
use crate::explorer::{Stage, is_feasible};
use crate::graph::{Edge, Graph};
use crate::scene::{Scene, Shape};

/// How many calls that only look are made at the end of a test.
const MAX_OBSERVERS: usize = 3;
/// How many paths through one of those are tried.
const MAX_LOOKS: usize = 64;

/// A call, with the state in which it is made.
pub struct Leg {
    shape: Shape,
    facts: Projection,
    edge: Edge,
}

pub struct Witness {
    pub sequence: Sequence,
    /// What the `choose` functions give.
    pub script: Vec<u64>,
    /// That of the input of its last call, as the contract has it.
    pub size: u32,
    /// For each call, the branches that it takes, and how it ends if it does not return.
    pub traces: Vec<(Vec<u32>, Option<End>)>,
}

/// A step whose objects are still those of its path.
struct Solved {
    step: Step,
    objects: Vec<Option<ObjectId>>,
    /// Those that the next state has, in its order.
    kept: Vec<ObjectId>,
    unknowns: Vec<i128>,
    decisions: Vec<u64>,
    size: u32,
    trace: (Vec<u32>, Option<End>),
}

impl Leg {
    /// Those that lead to an edge, and the edge.
    pub fn all(graph: &Graph, last: &Edge) -> Vec<Leg> {
        let leg = |edge: Edge| {
            let Scene { shape, facts, .. } = graph.scene(edge.from);
            Leg { shape: shape.clone(), facts: facts.clone(), edge }
        };
        graph.way_to(last.from).into_iter().chain([last.clone()]).map(leg).collect()
    }

    fn scene(&self) -> Scene<'_> {
        Scene { shape: &self.shape, facts: &self.facts, is_first: false }
    }
}

impl<'a> Stage<'a> {
    /// With `checks_last`, the last call is left to its contract.
    pub fn witness(
        self,
        worker: &mut Worker<'a>,
        legs: &[Leg],
        checks_last: bool,
    ) -> Outcome<Witness> {
        worker.state.machine.catch_up();
        let mut solved = Vec::<Solved>::new();
        for leg in legs.iter().rev() {
            let after = solved.last().map(|next| &next.unknowns[..]);
            let step = self.take(worker, &mut Script::of(&leg.edge.answers), |walk| {
                self.solve(walk, leg, after, checks_last)
            })?;
            solved.push(step);
        }
        let size = solved.first().map_or(0, |last| last.size);
        let (mut steps, mut script, mut traces, mut known) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::<u64>::new());
        for (Solved { mut step, objects, kept, decisions, trace, .. }, turn) in
            solved.into_iter().rev().zip(1..)
        {
            let identity = |id: ObjectId| known.get(id).copied().unwrap_or(turn << 32 | id as u64);
            let symbols = self.client.api.spec.schema.symbols.len();
            step.identities = (0..symbols as u64)
                .chain(objects[symbols..].iter().flatten().map(|&id| identity(id)))
                .collect();
            step.result
                .iter_mut()
                .for_each(|made| made.identity = identity(made.identity as ObjectId));
            known = kept.into_iter().map(identity).collect();
            steps.push(step);
            script.extend(decisions);
            traces.push(trace);
        }
        Ok(Witness { sequence: Sequence { steps, checks_last }, script, size, traces })
    }

    /// `after` has the unknowns of the next state, if there is a next call.
    fn solve(
        self,
        walk: &mut Walk,
        leg: &Leg,
        after: Option<&[i128]>,
        checks_last: bool,
    ) -> Outcome<Solved> {
        let (api, mut call) = (self.client.api, self.client.call(walk, leg.scene(), leg.edge.op)?);
        let (op, trace) =
            (&api.spec.ops[call.op], (walk.state().passed.clone(), call.mishap.clone()));
        let mut kept = Vec::new();
        if let Some(values) = after {
            let captured = self.capture(walk, &call, leg.edge.holding)?;
            for (&unknown, &value) in captured.unknowns.iter().zip(values) {
                let is_so = walk.logic().eq(unknown, value);
                walk.logic().assume(is_so)?;
            }
            kept = captured.objects;
        } else if checks_last {
            call.holds(walk)?;
        }
        let (result, thrown) = (self.result(walk, &call)?, thrown(self, walk, &call));
        let params = call.locals[..op.body.params].iter().zip(&op.body.locals);
        let mut wanted = Vec::from_iter(
            params.map(|(value, local)| (walk.number(value), local.ty.target().is_some())),
        );
        let is_pointer = |arg: &Arg| !matches!(arg, Arg::Value { ty, .. } | Arg::Temporary { ty, .. } if walk.types.pointee(*ty).is_none());
        let passed = op.call.args.iter().filter(|arg| arg.expr().is_some()).map(is_pointer);
        wanted.extend(call.arguments.iter().copied().zip(passed));
        wanted.extend(call.loaded.unknowns.iter().map(|&unknown| (unknown, false)));
        wanted.push(match result {
            Returned::Number(term, _) => (term, false),
            Returned::Word(term) => (term, true),
            _ => (Int::ZERO, false),
        });
        let Example { heap, objects, values, .. } = walk.example(&wanted)?;
        let mut values = values.into_iter();
        let [args, arguments, unknowns] =
            [op.body.params, call.arguments.len(), call.loaded.unknowns.len()]
                .map(|count| Vec::from_iter(values.by_ref().take(count)));
        let (mut input, last) = (Instance { heap, args }, values.next().unwrap_or(0));
        if !api.is_java() {
            heapwright_draw::infer_types(
                &api.spec.schema,
                &mut input.heap,
                op.body.roots.as_deref().unwrap_or_default(),
                &input.args,
            );
        }
        let observed = match result {
            _ if thrown.is_some() => thrown.clone().map(Observed::Thrown),
            Returned::Number(_, kind) => {
                Some(Observed::Value(kind.map_or(last, |kind| kind.word(last).into())))
            }
            Returned::Word(_) => Some(Observed::Value(last)),
            Returned::Object(_) => Some(Observed::Object),
            Returned::None => None,
        };
        let step = Step {
            op: call.op,
            input,
            known: api.spec.schema.symbols.len() + leg.shape.blocks.len(),
            arguments,
            identities: Vec::new(),
            result: if let Returned::Object(made) = result { made } else { None },
            throws: thrown.is_some(),
            observed,
        };
        Ok(Solved {
            step,
            objects,
            kept,
            unknowns,
            decisions: walk.decisions.clone(),
            size: walk.nodes as u32,
            trace,
        })
    }

    fn result(self, walk: &mut Walk, call: &Call) -> Outcome<Returned> {
        let op = &self.client.api.spec.ops[call.op];
        let Some((local, _)) = op
            .call
            .result
            .filter(|_| !matches!(call.locals[op.call.result.map_or(0, |it| it.0)], Value::Unit))
        else {
            return Ok(Returned::None);
        };
        let term = walk.number(&call.locals[local]);
        let Some(target) = op.body.locals[local].ty.target() else {
            return Ok(Returned::Number(term, None));
        };
        let found = walk.logic().constant(term).and_then(|known| walk.state().locate(known as u64));
        Ok(match found {
            _ if walk.types.is_java()
                && let Some((kind, Some(number))) = walk.contents(term)?
                && heapwright_symbolic::box_bytes(kind).is_some() =>
            {
                Returned::Number(number, Some(kind))
            }
            Some((id, _)) if walk.types.is_java() && is_constant(walk, id) => Returned::Word(term),
            Some((id, offset)) => {
                let is_held =
                    self.client.api.role(call.op).gives.iter().any(|given| given.0 == local);
                let offset = offset - walk.state().memory[id].bytes.start;
                Returned::Object(is_held.then_some(Made { identity: id as u64, offset, is_held }))
            }
            None if walk.types.is_java()
                || target == Types::VOID
                || walk.logic().constant(term) == Some(0) =>
            {
                Returned::Word(term)
            }
            None => Returned::None,
        })
    }

    /// Adds calls that show what the last has left, and change nothing.
    pub fn observe(self, worker: &mut Worker<'a>, legs: &mut Vec<Leg>) {
        let (api, types) = (self.client.api, &self.client.api.spec.schema.types);
        let is_observer = |&op: &usize| {
            let (role, declared) = (&api.roles[op], &api.spec.ops[op]);
            let is_plain =
                |ty| types.pointee(ty).is_none_or(|target| types.boxes(target).is_some());
            let is_structure = |supplies: &Vec<Supply>| matches!(supplies[0], Supply::Held(class) if !api.classes[class].is_companion);
            role.params.first().is_some_and(is_structure)
                && role.params[1..]
                    .iter()
                    .all(|supplies| matches!(supplies[..], [Supply::Any | Supply::Box { .. }]))
                && !role.is_private
                && !["hashCode", "toString"].contains(&&*declared.name)
                && declared.call.result.is_some_and(|(_, ty)| is_plain(ty))
        };
        let mut observers = Vec::from_iter((0..api.roles.len()).filter(is_observer));
        observers.sort_by_key(|&op| {
            (
                api.roles[op].params.len(),
                api.spec.ops[op].call.result.is_some_and(|(_, ty)| ty == Types::BOOL),
            )
        });
        let most = legs.len() + MAX_OBSERVERS;
        for op in observers {
            let Some(last) = legs.last().filter(|last| legs.len() < most && last.edge.op != op)
            else {
                continue;
            };
            let Ok((shape, facts)) = self.follow(worker, last.scene(), &last.edge) else { return };
            let leg = Leg { shape, facts: facts.projection, edge: Edge { op, ..Edge::default() } };
            if let Some(answers) = self.best_look(worker, &leg) {
                legs.push(Leg { edge: Edge { answers, ..leg.edge }, ..leg });
            }
        }
    }

    /// The path that finds something, and looks farthest. None if the call may change anything.
    fn best_look(self, worker: &mut Worker<'a>, leg: &Leg) -> Option<Box<[u32]>> {
        let (mut script, mut best) = (Script::default(), None);
        for _ in 0..MAX_LOOKS {
            let look = self.take(worker, &mut script, |walk| {
                let call = self.client.call(walk, leg.scene(), leg.edge.op)?;
                let result = self.client.api.spec.ops[call.op]
                    .call
                    .result
                    .map_or(Int::ZERO, |(local, _)| walk.number(&call.locals[local]));
                let finds = !matches!(walk.logic().constant(result), Some(0 | -1));
                Ok::<_, End>((
                    has_changed(walk),
                    (call.mishap.is_none() && is_feasible(walk)?).then_some(finds),
                ))
            });
            match look {
                Ok((true, _)) => return None,
                Ok((_, Some(finds))) => {
                    best = best.max(Some((finds, script.answers().len(), script.answers())))
                }
                _ => {}
            }
            if !script.advance() {
                break;
            }
        }
        best.map(|best| best.2)
    }
}

/// What a call gives back.
#[derive(Clone, Copy)]
enum Returned {
    None,
    /// Perhaps in a box.
    Number(Int, Option<heapwright_heap::BoxKind>),
    /// Null, or a reference that the example has a word for.
    Word(Int),
    Object(Option<Made>),
}

/// The class of the exception that a call throws and its client catches.
fn thrown(stage: Stage, walk: &mut Walk, call: &Call) -> Option<String> {
    let (api, types) = (stage.client.api, walk.types);
    let mut clauses = api.spec.ops[call.op].call.throws.iter();
    let expected = clauses.find(|throws| call.locals[throws.thrown].bool().literal() == Some(true));
    expected
        .and_then(|throws| Some(types.class(throws.class)?.binary_name.clone()))
        .or_else(|| call.caught(api, walk))
}

/// Whether an object is a string or the like that the program had before any call.
fn is_constant(walk: &mut Walk, id: ObjectId) -> bool {
    let state = walk.state();
    !state.memory[id].is_made_by_the_code()
        && state.machine.boxed(state.memory[id].address).is_some()
}
