//! One path through one call in a scene: its arguments, how it ends, and what the client then holds.

use heapwright_heap::{BoxKind, Kind, Types};
use heapwright_logic::Int;
use heapwright_machine::Fault;
use heapwright_symbolic::{Caller, End, Origin, Outcome};
use heapwright_verify::{Pointer, Value, Walk};

use crate::api::{Api, ClassId, Supply};
use crate::scene::{Loaded, Scene};

pub const LONGEST_ARRAY: usize = 2;
pub const BLOCK_ROOM: u32 = 32;
/// A call may fork this often, and more for each object.
const FORKS: [usize; 2] = [48, 8];

/// An API, and how many of each class its client holds at once.
#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub api: &'a Api,
    pub rooms: &'a [usize],
}

pub struct Call {
    pub op: usize,
    pub loaded: Loaded,
    pub locals: Vec<Value>,
    pub arguments: Vec<Int>,
    /// How it ended, unless it returned or threw what its contract allows.
    pub mishap: Option<End>,
    /// The handles that were passed.
    taken: Vec<usize>,
}

impl Client<'_> {
    fn is_open(&self, supply: &Supply, scene: Scene) -> bool {
        match *supply {
            Supply::Held(class) => scene.shape.count(class) > 0,
            Supply::Unbuilt { class, .. } => scene.shape.count(class) < self.rooms[class],
            _ => true,
        }
    }

    /// A structure that nothing can join to another is no use beside it, unless they share globals.
    pub fn may_call(&self, op: usize, scene: Scene) -> bool {
        let (role, has_statics) =
            (self.api.role(op), self.api.is_java() && !scene.shape.globals.is_empty());
        let is_wanted = |&(_, class): &(_, ClassId)| {
            let room = self.rooms[class];
            scene.shape.count(class) < room || room > 1 || room > 0 && has_statics
        };
        (!role.starts || scene.is_first || role.gives.iter().any(is_wanted))
            && role
                .params
                .iter()
                .all(|supplies| supplies.iter().any(|supply| self.is_open(supply, scene)))
    }

    pub fn call(&self, walk: &mut Walk, scene: Scene, op: usize) -> Outcome<Call> {
        let most_forks = FORKS[0]
            + FORKS[1]
                * (scene.shape.blocks.len()
                    + scene.shape.globals.iter().map(|of| of.1.len()).sum::<usize>());
        walk.state().caller = Some(Caller {
            block_room: BLOCK_ROOM,
            ignores_text: self.gives_text(op),
            most_forks: if Some(op) == self.api.goal_op() { usize::MAX } else { most_forks },
        });
        let (loaded, role) = (scene.load(walk)?, self.api.role(op));
        let locals = walk.begin(&self.api.spec.ops[op], false)?;
        let mut call =
            Call { op, loaded, locals, arguments: Vec::new(), mishap: None, taken: Vec::new() };
        for (param, supplies) in role.params.iter().enumerate() {
            let mut open = supplies.iter().filter(|supply| self.is_open(supply, scene));
            let turn = walk.state().choose(open.clone().count())?;
            if let Some(term) =
                self.supply(walk, &mut call, open.nth(turn).ok_or(End::Infeasible)?)?
            {
                call.locals[param] = Value::Int(term);
            }
        }
        call.arguments = walk.prepare(op, &mut call.locals)?;
        for id in walk.state().memory.ids().filter(|_| role.zeroes) {
            let is_structure = walk.usage(id).ty.is_some_and(|ty| {
                self.api.classes.iter().any(|class| class.ty == ty && class.room > 0)
            });
            let object = &mut walk.state().memory[id];
            object.is_zeroed |= is_structure && object.origin == Origin::Input;
        }
        match walk.make_call(op, &call.arguments, &mut call.locals) {
            Err(end @ (End::Fault(_) | End::OutOfFuel)) => call.mishap = Some(end),
            outcome => outcome?,
        }
        if walk.state().has_false_text && has_changed(walk) {
            Err(End::false_text())
        } else {
            Ok(call)
        }
    }

    fn gives_text(&self, op: usize) -> bool {
        let (types, method) = (&self.api.spec.schema.types, &self.api.spec.ops[op].call.method);
        let result = method.as_ref().and_then(|method| types.pointee(method.result));
        !self.api.has_contracts && result.is_some_and(|ty| types.boxes(ty) == Some(BoxKind::String))
    }

    /// None leaves the parameter unknown.
    fn supply(&self, walk: &mut Walk, call: &mut Call, supply: &Supply) -> Outcome<Option<Int>> {
        let types = walk.types;
        Ok(Some(match *supply {
            Supply::Any | Supply::Unbuilt { is_null: false, .. } => return Ok(None),
            Supply::Unbuilt { .. } => Int::ZERO,
            Supply::Number(number) => number.into(),
            Supply::Constant(word) => walk.state().machine.place_box(word)?.into(),
            Supply::Held(class) => {
                let is_free =
                    |at: &usize| self.api.role(call.op).may_repeat || !call.taken.contains(at);
                let held = Vec::from_iter(
                    (0..call.loaded.handles.len())
                        .filter(|&at| call.loaded.handles[at].0 == class)
                        .filter(is_free),
                );
                let at = held[walk.state().choose(held.len())?];
                call.taken.push(at);
                call.loaded.handles[at].1
            }
            Supply::Member(ty) => {
                let members = members(walk, call, ty);
                members[walk.state().choose(members.len())?]
            }
            Supply::Box { class, may_be_null } => {
                let (least, most) =
                    types.boxes(class).map_or((0, 0), |kind| types.box_range(kind).into_inner());
                let number =
                    Some(walk.datum((least - i128::from(may_be_null), most), None, Types::INT));
                walk.make_pointer(Pointer { number, ..Pointer::to(class) })?
            }
            Supply::Array(ty) => {
                let (length, stride) = (
                    walk.state().choose(LONGEST_ARRAY + 1)?,
                    types.element(ty).map_or(0, |of| types[of].size),
                );
                let object = walk.make_object(ty, length as i128 * i128::from(stride))?;
                walk.address_of(object)
            }
        }))
    }

    /// Each thing that the client may hold after a call. The first keeps what it had, if it can.
    pub fn holdings(&self, walk: &mut Walk, call: &Call) -> Vec<Vec<(ClassId, Int)>> {
        let (role, before) = (self.api.role(call.op), &call.loaded.handles);
        if role.may_only_look && !before.is_empty() && !has_changed(walk) {
            return vec![before.clone()];
        }
        let is_kept = |at: &usize| !role.consumes || !call.taken.contains(at);
        let mut held = Vec::from_iter((0..before.len()).filter(is_kept).map(|at| before[at]));
        for &(local, class) in &role.gives {
            let given = if let Value::Int(term) = call.locals[local] {
                walk.logic().constant(term)
            } else {
                None
            };
            let is_new = |&address: &i128| {
                held.iter().all(|known| (known.0, known.1.literal()) != (class, Some(address)))
            };
            held.extend(given.filter(is_new).map(|address| (class, address.into())));
        }
        let state = walk.state();
        held.retain(|handle| {
            state.locate(handle.1.offset() as u64).is_some_and(|(id, _)| state.memory[id].is_live)
        });
        held.sort_by_key(|handle| handle.0);
        self.within_rooms(held)
    }

    fn within_rooms(&self, held: Vec<(ClassId, Int)>) -> Vec<Vec<(ClassId, Int)>> {
        let places = |class: ClassId| {
            Vec::from_iter((0..held.len()).rev().filter(|&at| held[at].0 == class))
        };
        let Some(crowded) =
            (0..self.rooms.len()).find(|&class| places(class).len() > self.rooms[class])
        else {
            return vec![held];
        };
        places(crowded)
            .into_iter()
            .flat_map(|at| self.within_rooms([&held[..at], &held[at + 1..]].concat()))
            .collect()
    }
}

/// Whether the call has written to, or freed, anything that was there before it.
pub fn has_changed(walk: &mut Walk) -> bool {
    let memory = &walk.worker.state.memory;
    let is_old = |&id: &usize| walk.is_inherited(id) || memory[id].origin == Origin::Global;
    memory.ids().filter(is_old).any(|id| {
        !memory[id].written.is_empty() || !memory[id].is_live && !memory[id].bytes.is_empty()
    })
}

/// C's objects have no types, so one is taken for a record of its size.
fn members(walk: &mut Walk, call: &Call, ty: heapwright_heap::TypeId) -> Vec<Int> {
    let (types, memory, mut found) = (walk.types, &walk.worker.state.memory, Vec::new());
    for id in memory.ids().filter(|&id| walk.is_inherited(id) && memory[id].is_live) {
        let (start, size) = (
            memory[id].address.wrapping_add_signed(memory[id].bytes.start),
            (memory[id].bytes.end - memory[id].bytes.start) as u64,
        );
        let is_header =
            call.loaded.handles.iter().any(|handle| handle.1.literal() == Some(start.into()));
        let is_record = |&outer: &_| {
            matches!(types[outer].kind, Kind::Record { .. }) && types[outer].size == size
        };
        let offsets = types
            .ids()
            .filter(is_record)
            .map(|outer| types.offsets_of(ty, outer, size))
            .find(|offsets| !offsets.is_empty());
        found.extend(
            offsets
                .into_iter()
                .flatten()
                .filter(|_| !is_header || types.is_recursive(ty))
                .map(|at| Int::from(start + at)),
        );
    }
    found
}

impl Call {
    /// The class of the exception that it has ended in, where a client may catch that and go on.
    pub fn caught(&self, api: &Api, walk: &mut Walk) -> Option<String> {
        let Some(End::Fault(fault)) = self.mishap.as_ref().filter(|_| !api.has_contracts) else {
            return None;
        };
        let runtime =
            walk.state().machine.program.runtime().filter(|_| **fault != Fault::StackOverflow)?;
        runtime.class_of(fault).map(String::from)
    }
}
