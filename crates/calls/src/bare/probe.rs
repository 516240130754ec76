//! Tries functions on new objects whose reads stop the machine, to learn what each is for.

use heapwright_c::Outline;
use heapwright_heap::{Kind, Leaf, TypeId, Types};
use heapwright_machine::{Class, Machine, Stop, Value};
use heapwright_shape::ir::Ty;

use super::draft::{Draft, Guest, Start};
use super::signature::{Passing, Signature};
use crate::error::Error;
use crate::search::Library;

const FUEL: u64 = 1 << 22;
/// A first node is linked in without a look at its key, so several are tried.
const TRIALS: u64 = 3;
/// Each field that is chosen multiplies the calls by K.
const MAX_FIELDS: usize = 2;

struct Prober<'a> {
    library: &'a Library,
    types: &'a Types,
    machine: Machine<'a>,
}

pub fn refine(draft: &mut Draft, library: &Library, outline: &Outline) -> Result<(), Error> {
    let types = &library.relaxed.schema.types;
    let mut prober = Prober { library, types, machine: Machine::new(&library.program)? };
    if draft.structure.is_none() {
        draft.globals = globals(library, outline);
    }
    let starts: Vec<Start> = (0..draft.plans.len()).map(|op| prober.start(draft, op)).collect();
    let is_started = starts.iter().any(|&start| start != Start::Never);
    for (op, start) in starts.into_iter().enumerate() {
        let takes_one = !draft.takes(&draft.plans[op].signature).is_empty();
        draft.plans[op].start = if !is_started && takes_one { Start::Zeroed } else { start };
    }
    for op in 0..draft.plans.len() {
        let (signature, mut guests) = (&draft.plans[op].signature, Vec::new());
        for (param, target) in
            signature.objects().filter(|(at, _)| !draft.takes(signature).contains(at))
        {
            let guest =
                if target.indirect { Some(Vec::new()) } else { prober.fields(draft, op, param) };
            guests.push((param, guest.map_or(Guest::Member, Guest::New)));
        }
        draft.plans[op].guests = guests;
    }
    Ok(())
}

/// The variables that the user's functions mention and can change.
fn globals(library: &Library, outline: &Outline) -> Vec<String> {
    let bodies = || outline.functions.iter().filter_map(|function| function.body.as_ref());
    let variables =
        library.program.module().globals.iter().filter(|of| !of.constant && of.size.is_some());
    let is_own = |unit: Option<usize>| unit.is_none_or(|unit| unit < outline.program.units.len());
    let names =
        variables.filter(|global| is_own(global.name.unit)).map(|global| global.name.text.clone());
    let is_library = |name: &String| ["stdin", "stdout", "stderr"].contains(&name.as_str());
    names.filter(|name| !is_library(name) && bodies().any(|body| body.contains(name))).collect()
}

impl Prober<'_> {
    fn start(&mut self, draft: &Draft, op: usize) -> Start {
        let signature = &draft.plans[op].signature;
        let is_node = draft.structure.as_ref().is_some_and(|structure| structure.is_node);
        match (&draft.takes(signature)[..], draft.returns(signature)) {
            ([], true) => Start::Makes,
            ([_], true) if is_node => Start::Null,
            (&[param], _)
                if signature.objects().count() == 1
                    && self.fills(op, signature, param) == Some(true) =>
            {
                Start::Fills
            }
            _ => Start::Never,
        }
    }

    /// Whether it sets most fields of a new object, and reads none first.
    fn fills(&mut self, op: usize, signature: &Signature, param: usize) -> Option<bool> {
        self.machine.reset();
        let (ty, object) = self.make(op, param, Class::Input, Value::UNDEFINED)?;
        self.begin(op, signature, &[(param, object)], 1)?;
        (self.machine.run() == Stop::Returned).then_some(())?;
        let fields = self
            .types
            .fields(ty)
            .iter()
            .filter(|field| !matches!(self.types[field.ty].kind, Kind::Array { .. }));
        let bits: Vec<u64> = fields.map(|field| field.bit).collect();
        let set = bits.iter().filter(|&&bit| self.is_set(object, bit)).count();
        Some(set > 0 && 2 * set >= bits.len())
    }

    fn is_set(&self, object: u64, bit: u64) -> bool {
        let byte = self.machine.memory.load(object + bit / 8, 1);
        byte.is_ok_and(|byte| byte.unknown >> (bit % 8) & 1 == 0)
    }

    fn make(
        &mut self,
        op: usize,
        param: usize,
        class: Class,
        fill: Value,
    ) -> Option<(TypeId, u64)> {
        let Ty::Ptr(ty) = self.library.relaxed.ops[op].body.locals[param].ty else { return None };
        Some((ty, self.machine.memory.allocate(self.types[ty].size, class, fill).ok()?))
    }

    /// Readies a call with these objects, `number` for each number, and zeroed memory for the rest.
    fn begin(
        &mut self,
        op: usize,
        signature: &Signature,
        objects: &[(usize, u64)],
        number: u64,
    ) -> Option<()> {
        let mut args = Vec::new();
        for (param, (_, passing)) in signature.params.iter().enumerate() {
            args.push(Value::of(match (objects.iter().find(|(at, _)| *at == param), passing) {
                (Some(&(_, object)), _) => object,
                (_, Passing::Number | Passing::Payload) => number,
                (_, Passing::Truth) => 0,
                (_, Passing::Enum(values)) => *values.first()? as u64,
                _ => self.make(op, param, Class::Allocated, Value::of(0))?.1,
            }));
        }
        self.machine.fuel = FUEL;
        self.machine.call(self.library.entries[op].function, &args).ok()
    }

    /// An empty structure for an op.
    fn structure(&mut self, draft: &Draft, op: usize) -> Option<u64> {
        let starts =
            |&other: &usize| matches!(draft.plans[other].start, Start::Makes | Start::Fills);
        let first =
            (0..draft.plans.len()).find(starts).filter(|_| draft.plans[op].start != Start::Null);
        let plan = &draft.plans[first.unwrap_or(op)];
        let param = draft.takes(&plan.signature).first().copied();
        let object = match (plan.start, param) {
            (Start::Null, _) | (_, None) => 0,
            (_, Some(param)) => {
                self.make(first.unwrap_or(op), param, Class::Allocated, Value::of(0))?.1
            }
        };
        let Some(first) = first else { return Some(object) };
        self.begin(
            first,
            &plan.signature,
            &Vec::from_iter(param.map(|at| (at, object))),
            TRIALS + 1,
        )?;
        (self.machine.run() == Stop::Returned).then_some(())?;
        if plan.start == Start::Makes { self.machine.result().known() } else { Some(object) }
    }

    /// The fields that a caller must set in a new object, if the op links one into the structure.
    fn fields(&mut self, draft: &Draft, op: usize, param: usize) -> Option<Vec<String>> {
        self.machine.reset();
        let (signature, mut structure) = (&draft.plans[op].signature, self.structure(draft, op)?);
        let (holder, mut fields) = (draft.takes(signature).first().copied(), Vec::new());
        for trial in 1..=TRIALS {
            let (ty, object) = self.make(op, param, Class::Input, Value::UNDEFINED)?;
            let leaves = self.types.declared_leaves(ty, self.types[ty].size);
            let objects = Vec::from_iter(
                holder.map(|at| (at, structure)).into_iter().chain([(param, object)]),
            );
            self.begin(op, signature, &objects, trial)?;
            fields.extend(self.finish(&leaves, trial)?);
            if draft.returns(signature) {
                structure = self.machine.result().known()?;
            }
            if trial == 1 {
                let number = self.machine.memory.extent(object)?.object;
                self.machine.capture(&[Value::of(structure)]).1.contains(&number).then_some(())?;
                let unset = leaves
                    .iter()
                    .filter(|leaf| self.is_number(leaf) && !self.is_set(object, leaf.scalar.bit));
                fields.extend(unset.map(|leaf| (false, leaf.path.clone())));
            }
        }
        // Those that were read come first.
        fields.sort_by_key(|&(is_read, _)| !is_read);
        let mut names: Vec<String> = Vec::new();
        for (is_read, name) in fields {
            names.extend(
                (!names.contains(&name) && (is_read || names.len() < MAX_FIELDS)).then_some(name),
            );
        }
        Some(names)
    }

    fn is_number(&self, leaf: &Leaf) -> bool {
        matches!(
            self.types[leaf.scalar.ty].kind,
            Kind::Int { .. } | Kind::Enum { .. } | Kind::Float
        )
    }

    /// Runs a call, giving `number` to each number that it reads of a new object. Nothing if it
    /// reads anything else of one, or does not return.
    fn finish(&mut self, leaves: &[Leaf], number: u64) -> Option<Vec<(bool, String)>> {
        let mut read = Vec::new();
        loop {
            let access = match self.machine.run() {
                Stop::Returned => return Some(read),
                Stop::Unchosen(access) => access,
                _ => return None,
            };
            let extent = self.machine.memory.extent(access.address)?;
            let bit =
                (access.address - extent.start) * 8 + u64::from(access.demand.trailing_zeros());
            let bits =
                |leaf: &Leaf| leaf.scalar.bit..leaf.scalar.bit + u64::from(leaf.scalar.width);
            let leaf =
                leaves.iter().find(|leaf| bits(leaf).contains(&bit) && self.is_number(leaf))?;
            self.machine.memory.set_bits(
                extent.object,
                bits(leaf),
                leaf.scalar.encode(number.into()),
            );
            read.push((true, leaf.path.clone()));
        }
    }
}
