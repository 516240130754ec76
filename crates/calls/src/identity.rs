//! Says which instances of a predicate a state is.

use std::ops::ControlFlow;

use heapwright_draw::infer_types;
use heapwright_eval::{Evaluator, Inquiry, Reading, Violation};
use heapwright_heap::{Heap, Instance, Root, Scalar, TypeId, Types, address};
use heapwright_search::{Binding, Guide, Projection, Start, Subject};
use heapwright_shape::ir::PredId;
use rustc_hash::FxHashMap;

use crate::chooser::combinations;
use crate::class::forget_views;
use crate::error::Error;
use crate::expand::Lookout;
use crate::java::links_to_its_kind;
use crate::roles::{ClassId, Role};
use crate::search::Search;
use crate::sources::{Source, held_root, sources};
use crate::world::{Scene, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Generation produces it.
    Generated,
    /// The predicate accepts it, but an `assume` or the bound on values keeps generation from it.
    Accepted,
    Rejected,
}

/// States with one identity count once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    /// What the predicate needs of it, and whether that was with its assumptions.
    Needed(Projection, bool),
    /// All of it, since no predicate tells what matters.
    Whole(Box<Instance>),
}

#[derive(Clone, Debug)]
pub struct Reached {
    pub node: usize,
    /// The calls that it takes.
    pub length: u32,
    pub size: u32,
    pub standing: Standing,
    /// The predicate's arguments, in the node's scene.
    pub args: Box<[i128]>,
}

/// A predicate as it generates, and as it judges.
struct Judge<'a> {
    pred: PredId,
    strict: Guide<'a>,
    relaxed: Option<Guide<'a>>,
}

pub struct Identifier<'a> {
    search: Search<'a>,
    judge: Option<Judge<'a>>,
    pub roots: Vec<Root>,
    sources: Vec<Source>,
    recursive: FxHashMap<TypeId, bool>,
    /// A larger instance gets no identity of its own.
    max_size: u32,
}

/// The instances in a state, and its size.
pub struct Sighting {
    pub found: Vec<(Identity, Reached)>,
    pub size: u32,
}

impl Lookout for Identifier<'_> {
    type Sight = Sighting;

    fn state(&mut self, world: &mut World, is_first: bool) -> Result<Sighting, Error> {
        let (scene, mut found, mut sizes) = (world.scene(), Vec::new(), Vec::new());
        for params in
            self.bindings(&scene.instance.heap, &|class| scene.held(class, false).collect())
        {
            let earlier = found.len();
            self.identify(&scene.instance, &params, &mut found)?;
            let is_held = params.iter().any(|binding| matches!(binding, Binding::Is(_)));
            // A structure that nothing has built yet is not one that calls got wrong.
            let is_built = is_held || !is_first && !params.contains(&Binding::Hollow);
            let is_empty = self.judge.is_none() && self.starts_from_null(&params);
            if found.len() == earlier && (is_built || is_empty) {
                found.push(self.whole(&scene, &params));
            }
            sizes.extend(found[earlier..].iter().map(|(_, reached)| reached.size).max());
        }
        let single = self.sources.iter().filter(|of| !matches!(of, Source::Chosen)).count() <= 1;
        let size = if single { sizes.iter().sum() } else { sizes.into_iter().max().unwrap_or(0) };
        found.retain(|(_, reached)| reached.size <= self.max_size);
        Ok(Sighting { found, size })
    }
}

impl Identity {
    pub fn bytes(&self) -> usize {
        match self {
            Identity::Needed(projection, _) => projection.bytes(),
            Identity::Whole(whole) => {
                size_of::<Instance>()
                    + size_of_val(&*whole.heap.words)
                    + size_of_val(&*whole.heap.objects)
            }
        }
    }
}

impl<'a> Identifier<'a> {
    /// Without a predicate, the instance is the one structure that the caller holds.
    pub fn new(search: Search<'a>, pred: Option<PredId>, max_size: u32) -> Result<Self, Error> {
        let guide = |spec, pred| Guide::new(spec, Subject::Pred(pred), search.pure, search.budget);
        let judge = pred.map(|pred| {
            let relaxed =
                search.library.has_assumptions.then(|| guide(&search.library.relaxed, pred));
            Ok::<_, Error>(Judge {
                pred,
                strict: guide(search.spec, pred)?,
                relaxed: relaxed.transpose()?,
            })
        });
        let judge = judge.transpose()?;
        let (roots, sources) = match pred {
            Some(pred) => sources(search, pred)?,
            None => held_root(search).into_iter().unzip(),
        };
        Ok(Identifier { search, judge, roots, sources, recursive: FxHashMap::default(), max_size })
    }

    /// Whether a library without contracts has a structure when its caller holds nothing.
    fn starts_from_null(&self, params: &[Binding]) -> bool {
        params.is_empty() || self.search.library.roles.ops.iter().any(|role| role.may_only_look)
    }

    /// Every way to hand the predicate the structures that an op takes in one of its inputs.
    pub fn bindings_in(&self, role: &Role, input: &Instance) -> Vec<Vec<Binding>> {
        let taken = |class| role.takes().filter(move |&(_, of)| of == class);
        self.bindings(&input.heap, &|class| taken(class).map(|(at, _)| input.args[at]).collect())
    }

    /// `held` gives the structures of a class.
    fn bindings(&self, heap: &Heap, held: &dyn Fn(ClassId) -> Vec<i128>) -> Vec<Vec<Binding>> {
        let options = |source: &Source| {
            let held: Vec<i128> = match *source {
                Source::Chosen => return vec![Binding::Open],
                Source::Held(class) => held(class),
                Source::Inside(class, scalar) => {
                    let field = |holder: i128| {
                        let (object, offset) = heap.locate(holder as u64)?;
                        let bit = scalar.bit + u64::try_from(offset).ok()? * 8;
                        let fits = bit + 64 <= u64::from(heap.objects[object].size) * 8;
                        fits.then(|| heap.get(object, &Scalar { bit, ..scalar }))?
                    };
                    held(class).into_iter().filter_map(field).collect()
                }
            };
            if held.is_empty() {
                vec![Binding::Hollow]
            } else {
                held.into_iter().map(Binding::Is).collect()
            }
        };
        combinations(self.sources.iter().map(options))
    }

    /// Adds the instances that a heap is, with these parameters. There is none if it is rejected.
    pub fn identify(
        &mut self,
        input: &Instance,
        params: &[Binding],
        found: &mut Vec<(Identity, Reached)>,
    ) -> Result<(), Error> {
        let Some(Judge { strict, relaxed, .. }) = &mut self.judge else { return Ok(()) };
        let start = Start { heap: &input.heap, params, values: self.search.values, seed: None };
        let (earlier, max_size) = (found.len(), self.max_size);
        for (guide, is_strict) in [(Some(strict), true), (relaxed.as_mut(), false)] {
            let Some(guide) = guide.filter(|_| found.len() == earlier) else { break };
            guide.walk(start, &mut |path| {
                let (projection, is_generated) = match path.size() <= max_size {
                    true => path.projection()?,
                    false => (Projection::default(), false),
                };
                let standing = if is_strict && is_generated {
                    Standing::Generated
                } else {
                    Standing::Accepted
                };
                let (size, args) = (path.size(), path.params().into());
                let reached = Reached { node: 0, length: 0, size, standing, args };
                found.push((Identity::Needed(projection, is_strict), reached));
                Ok(ControlFlow::Continue(()))
            })?;
        }
        Ok(())
    }

    /// A state that no predicate accepts is sized as it would be by one that is code.
    fn whole(&mut self, scene: &Scene, params: &[Binding]) -> (Identity, Reached) {
        let number = |binding: &Binding| if let Binding::Is(at) = binding { *at } else { 0 };
        let args: Box<[i128]> = params.iter().map(number).collect();
        let (mut instance, Search { spec, pure, .. }) = (self.instance(scene, &args), self.search);
        if spec.schema.types.is_java() {
            forget_views(&spec.schema, &mut instance);
        }
        let held = scene.instance.args.iter().position(|held| args.first() == Some(held));
        let size = match &self.judge {
            _ if let Some(&Some(size)) = held.and_then(|held| scene.sizes.get(held)) => size,
            Some(judge) if judge.strict.declares_size() => {
                let evaluator = Evaluator { spec, pure };
                let size = evaluator.foreign(judge.pred, &instance).size;
                forget_unread(evaluator, judge.pred, &mut instance);
                u32::try_from(size).unwrap_or(0)
            }
            _ => {
                let (types, objects) =
                    (&spec.schema.types, instance.heap.objects.iter().enumerate());
                // A Java structure can be reached again from its views, and from inner objects.
                let is_header = |index, ty| {
                    types.is_java()
                        && instance.args.contains(&address::of(index).into())
                        && !links_to_its_kind(types, ty)
                };
                let mut is_node =
                    |ty| *self.recursive.entry(ty).or_insert_with(|| is_node(types, ty));
                let nodes = objects.skip(spec.schema.symbols.len()).filter(|&(index, object)| {
                    !object.freed && is_node(object.ty) && !is_header(index, object.ty)
                });
                nodes.count() as u32
            }
        };
        let standing = if self.judge.is_some() { Standing::Rejected } else { Standing::Accepted };
        (Identity::Whole(instance.into()), Reached { node: 0, length: 0, size, standing, args })
    }

    /// What some arguments reach in a scene, with types.
    pub fn instance(&self, scene: &Scene, args: &[i128]) -> Instance {
        let schema = &self.search.spec.schema;
        let whole = Instance { heap: scene.instance.heap.clone(), args: args.to_vec() };
        let mut instance = whole.renumbered(&whole.reachable(schema.symbols.len()));
        infer_types(schema, &mut instance.heap, &self.roots, &instance.args);
        instance
    }
}

/// A structure in an array leaves old values in its spare slots. Where a walk fails only checks, it
/// still shows which slots are in use.
fn forget_unread(evaluator: Evaluator, pred: PredId, instance: &mut Instance) {
    let judgement = evaluator.judge(pred, instance, Inquiry::Readings);
    if judgement.violations.iter().all(|violation| matches!(violation, Violation::Check { .. })) {
        let whole = instance.heap.clone();
        instance.heap.words.fill(0);
        for Reading { object, scalar, .. } in judgement.readings {
            let bits = whole.bits(object, scalar.bit, scalar.width);
            instance.heap.set_bits(object, scalar.bit, scalar.width, bits);
        }
        *instance = instance.renumbered(&instance.reachable(evaluator.spec.schema.symbols.len()));
    }
}

/// Whether objects of a type lead to others of it, themselves or through a link in them.
fn is_node(types: &Types, ty: TypeId) -> bool {
    if types.is_java() {
        return types.is_recursive(ty);
    }
    let mut found = false;
    types.visit(ty, types[ty].size, &mut |part, _| found |= types.is_recursive(part));
    found
}
