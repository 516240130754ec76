//! The ways in which an op can be called in a scene.

use std::ops::ControlFlow;

use heapwright_heap::{Heap, Instance, Root, address};
use heapwright_search::{Binding, Guide, Path, Projection, Start, Subject};
use heapwright_shape::Spec;

use crate::error::Error;
use crate::roles::{Roles, Supply};
use crate::search::Search;
use crate::world::{Choice, Scene};

/// With more ways than this to call one op in one state, no search would end.
const MAX_CHOICES: usize = 1 << 20;

type Each<'e> = dyn FnMut(&Path) -> Result<ControlFlow<()>, heapwright_search::Error> + 'e;

pub struct Chooser<'a> {
    spec: &'a Spec,
    roles: &'a Roles,
    guides: Vec<Guide<'a>>,
    /// K.
    pub values: u32,
}

impl<'a> Search<'a> {
    pub(crate) fn chooser(&self, spec: &'a Spec) -> Result<Chooser<'a>, Error> {
        let (Search { pure, values, budget, .. }, roles) = (*self, &self.library.roles);
        let guides = (0..spec.ops.len()).map(|op| Guide::new(spec, Subject::Op(op), pure, budget));
        Ok(Chooser { spec, roles, guides: guides.collect::<Result<_, _>>()?, values })
    }
}

impl Chooser<'_> {
    /// In the same order every time. `is_first` says that no call has been made yet.
    pub fn all(&mut self, op: usize, scene: &Scene, is_first: bool) -> Result<Vec<Choice>, Error> {
        let (mut choices, roles) = (Vec::new(), self.roles);
        for params in self.bindings(op, scene, is_first) {
            self.walk(op, &scene.instance.heap, &params, None, &mut |path| {
                choices.push(choice(roles, op, path));
                Ok(stop_if(choices.len() > MAX_CHOICES))
            })?;
        }
        if choices.len() > MAX_CHOICES {
            let what = "an op that can be called in over a million ways in one state".into();
            return Err(Error::NotModelled { what, span: Some(self.spec.ops[op].span) });
        }
        choices.iter_mut().for_each(|choice| choice.size += scene.measured());
        Ok(choices)
    }

    pub fn any(
        &mut self,
        op: usize,
        scene: &Scene,
        is_first: bool,
        seed: u64,
    ) -> Result<Option<Choice>, Error> {
        let mut bindings = self.bindings(op, scene, is_first);
        let first = seed as usize % bindings.len().max(1);
        bindings.rotate_left(first);
        for params in bindings {
            if let Some(found) = self.first(op, &scene.instance.heap, &params, Some(seed))? {
                return Ok(Some(Choice { size: found.size + scene.measured(), ..found }));
            }
        }
        Ok(None)
    }

    /// The choice with these parameters and new objects, if the op is enabled there.
    pub fn complete(
        &mut self,
        scene: &Scene,
        is_first: bool,
        wanted: Choice,
    ) -> Result<Option<Choice>, Error> {
        let known = scene.instance.heap.objects.len();
        let is_held = |param: i128| scene.instance.args.contains(&param);
        let is_new = |param: i128| address::split(param as u64).is_none_or(|(at, _)| at >= known);
        let fits = |(binding, &param): (&Binding, &i128)| match *binding {
            Binding::Is(bound) => bound == param,
            Binding::Open => true,
            Binding::Hollow => is_new(param) || !is_held(param),
        };
        let bindings = self.bindings(wanted.op, scene, is_first);
        if !bindings.iter().any(|params| params.iter().zip(&wanted.params).all(fits)) {
            return Ok(None);
        }
        let input = wanted.input(scene);
        let found = self.first(wanted.op, &input.heap, &bound(&input), None)?;
        Ok(found.map(|found| Choice { new: wanted.new, ..found }))
    }

    /// What the statements above an op's call need of an input, if they accept it.
    pub fn project(&mut self, op: usize, input: &Instance) -> Result<Option<Projection>, Error> {
        let mut found = None;
        self.walk(op, &input.heap, &bound(input), None, &mut |path| {
            found = Some(path.projection()?.0);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(found)
    }

    /// The choice that gives an op the input of this size and projection.
    pub fn matching(
        &mut self,
        op: usize,
        scene: &Scene,
        is_first: bool,
        (size, wanted): (u32, &Projection),
    ) -> Result<Option<Choice>, Error> {
        let (mut found, roles) = (None, self.roles);
        for params in self.bindings(op, scene, is_first) {
            self.walk(op, &scene.instance.heap, &params, None, &mut |path| {
                if path.size() == size && path.projection()?.0 == *wanted {
                    found = Some(choice(roles, op, path));
                }
                Ok(stop_if(found.is_some()))
            })?;
        }
        Ok(found)
    }

    /// Every input up to a size that an op has in a scene, with what the op needs of it.
    pub fn projected(
        &mut self,
        op: usize,
        scene: &Scene,
        is_first: bool,
        max_size: u32,
    ) -> Result<Vec<(Projection, Choice)>, Error> {
        let (mut found, roles) = (Vec::new(), self.roles);
        for params in self.bindings(op, scene, is_first) {
            self.walk(op, &scene.instance.heap, &params, None, &mut |path| {
                if path.size() <= max_size {
                    found.push((path.projection()?.0, choice(roles, op, path)));
                }
                Ok(stop_if(found.len() > MAX_CHOICES))
            })?;
        }
        Ok(found)
    }

    /// The greatest size that an op sees, among the first ways to call each that takes something.
    pub fn size(&mut self, scene: &Scene) -> Result<u32, Error> {
        let mut size = 0;
        for op in (0..self.guides.len()).filter(|&op| !self.roles.ops[op].starts) {
            for params in self.bindings(op, scene, false) {
                let first = self.first(op, &scene.instance.heap, &params, None)?;
                size = size.max(first.map_or(0, |choice| choice.size));
            }
            if size > 0 && scene.handles.len() <= 1 {
                break;
            }
        }
        Ok(size)
    }

    /// An input with the types of its objects, as far as the op or their links tell them.
    pub fn typed(&mut self, op: usize, mut input: Instance) -> Result<Instance, Error> {
        let mut types = Vec::new();
        self.walk(op, &input.heap, &bound(&input), None, &mut |path| {
            types.extend(path.types());
            Ok(ControlFlow::Break(()))
        })?;
        let roots = self.spec.ops[op].body.roots.as_deref().unwrap_or_default();
        // A walk may see only an embedded link, where the links show what holds it.
        heapwright_draw::infer_types(&self.spec.schema, &mut input.heap, roots, &input.args);
        let sizes = &self.spec.schema.types;
        for (object, ty) in input.heap.objects.iter_mut().zip(types) {
            if sizes[ty].size >= sizes[object.ty].size {
                object.ty = ty;
            }
        }
        Ok(input)
    }

    fn first(
        &mut self,
        op: usize,
        heap: &Heap,
        params: &[Binding],
        seed: Option<u64>,
    ) -> Result<Option<Choice>, Error> {
        let (mut found, roles) = (None, self.roles);
        self.walk(op, heap, params, seed, &mut |path| {
            found = Some(choice(roles, op, path));
            Ok(ControlFlow::Break(()))
        })?;
        Ok(found)
    }

    fn walk(
        &mut self,
        op: usize,
        heap: &Heap,
        params: &[Binding],
        seed: Option<u64>,
        each: &mut Each,
    ) -> Result<(), Error> {
        Ok(self.guides[op].walk(Start { heap, params, values: self.values, seed }, each)?)
    }

    /// Every way to hand an op what the caller holds.
    fn bindings(&self, op: usize, scene: &Scene, is_first: bool) -> Vec<Vec<Binding>> {
        let role = &self.roles.ops[op];
        let has_room = |class| scene.held(class, false).count() < self.roles.classes[class].room;
        let is_wanted = is_first || role.gives.iter().any(|&(_, class)| has_room(class));
        if role.starts && !is_wanted {
            return Vec::new();
        }
        let options = |(param, supply): (usize, &Supply)| -> Vec<Binding> {
            match *supply {
                Supply::Chosen => vec![Binding::Open],
                Supply::Structure { class, starts } => {
                    let hollow = (starts && has_room(class)).then_some(Binding::Hollow);
                    scene.held(class, false).map(Binding::Is).chain(hollow).collect()
                }
                Supply::Loose(class) => {
                    let loose = scene.held(class, true).map(Binding::Is);
                    [Binding::Open].into_iter().chain(loose).collect()
                }
                Supply::Member(_) => self.members(op, param, scene),
            }
        };
        combinations(role.params.iter().enumerate().map(options))
    }

    fn members(&self, op: usize, param: usize, scene: &Scene) -> Vec<Binding> {
        let (role, schema) = (&self.roles.ops[op], &self.spec.schema);
        let roots = self.spec.ops[op].body.roots.as_deref().unwrap_or_default();
        let Supply::Member(wanted) = role.params[param] else { return Vec::new() };
        let mut heap = scene.instance.heap.clone();
        let holder: Vec<Root> = role.takes().take(1).map(|(at, _)| roots[at].clone()).collect();
        for &handle in &scene.instance.args {
            heapwright_draw::infer_types(schema, &mut heap, &holder, &[handle]);
        }
        let live = heap.objects.iter().enumerate().filter(|(_, object)| !object.freed);
        let members = live.flat_map(|(index, object)| {
            let offsets = schema.types.offsets_of(wanted, object.ty, object.size.into());
            offsets.into_iter().map(move |at| Binding::Is((address::of(index) + at).into()))
        });
        members.collect()
    }
}

/// One binding from each list, with no object given twice.
pub fn combinations(lists: impl Iterator<Item = Vec<Binding>>) -> Vec<Vec<Binding>> {
    lists.fold(vec![Vec::new()], |heads, options| {
        let mut longer = Vec::new();
        for head in &heads {
            let is_free = |it: &&Binding| !matches!(it, Binding::Is(_)) || !head.contains(it);
            longer.extend(options.iter().filter(is_free).map(|&it| [&head[..], &[it]].concat()));
        }
        longer
    })
}

pub fn bound(input: &Instance) -> Vec<Binding> {
    input.args.iter().map(|&arg| Binding::Is(arg)).collect()
}

fn stop_if(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn choice(roles: &Roles, op: usize, path: &Path) -> Choice {
    let mut new = path.new_objects();
    if roles.ops[op].zeroes {
        zero_structures(roles, &mut new);
    }
    Choice { op, params: path.params(), arguments: path.arguments(), new, size: path.size() }
}

fn zero_structures(roles: &Roles, new: &mut Heap) {
    for object in &new.objects {
        if roles.classes.iter().any(|class| class.ty == object.ty && class.room > 0) {
            new.words[object.words()].fill(0);
        }
    }
}
