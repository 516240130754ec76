//! Turns a path that fails into an input for the real code.

use heapwright_heap::{Heap, Instance, JUNK, Patch, Repr, Types, address};
use heapwright_logic::{Bool, Int, Var};
use heapwright_shape::ir::Op;
use heapwright_symbolic::{Cell, End, ObjectId, Outcome};

use crate::value::Value;
use crate::walk::Walk;

/// An input, and its size.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub input: Instance,
    pub size: u32,
    /// Its numbers are among those that `test` and sequences of calls try at that size.
    pub is_plain: bool,
    /// No smaller input fails.
    pub is_smallest: bool,
}

pub struct Example {
    pub heap: Heap,
    /// For each of its objects, that of the path. A function has none.
    pub objects: Vec<Option<ObjectId>>,
    /// Of the terms that were wanted. A pointer is a word of the heap.
    pub values: Vec<i128>,
    data: Vec<i128>,
}

/// A number that cannot be below the size is kept below this, if it can be.
const MODEST: i128 = 1000;

impl Walk<'_, '_> {
    /// Fills the folds, emptiest first, unless no input takes the path after all.
    pub fn fill_folds(&mut self) -> Outcome {
        let state = self.state();
        (state.is_attempting, state.is_careful) = (false, true);
        let confirm = |walk: &mut Self| {
            if walk.state().is_feasible()? { Ok(()) } else { Err(End::Infeasible) }
        };
        confirm(self)?;
        if self.closed_folds().next().is_some() {
            self.open_all()?;
            self.impose_domains()?;
            confirm(self)?;
        }
        Ok(())
    }

    /// Every fold is open.
    pub fn suspect(&mut self, op: &Op, locals: &[Value]) -> Outcome<Suspect> {
        let typed = locals[..op.body.params].iter().zip(&op.body.locals);
        let mut wanted = Vec::from_iter(
            typed.map(|(arg, local)| (self.number(arg), local.ty.target().is_some())),
        );
        wanted.push((self.declared_size.unwrap_or(self.nodes.into()), false));
        let Example { heap, values: mut args, data, .. } = self.example(&wanted)?;
        let size = args.pop().unwrap_or(0);
        let is_plain = data.iter().all(|datum| (0..=size).contains(datum));
        Ok(Suspect {
            input: Instance { heap, args },
            size: size as u32,
            is_plain,
            is_smallest: false,
        })
    }

    /// An input that takes this path. Each term that is wanted says whether it is a pointer.
    pub fn example(&mut self, wanted: &[(Int, bool)]) -> Outcome<Example> {
        let symbols = self.worker.symbols.addresses.clone();
        let mut objects =
            Vec::from_iter(symbols.iter().map(|&at| self.state().locate(at).map(|found| found.0)));
        for object in self.state().memory.ids() {
            let is_new = self.is_input(object)
                && self.usage(object).ty.is_some_and(|ty| !self.types.is_value(ty));
            objects.extend((is_new || self.is_inherited(object)).then_some(Some(object)));
        }
        let memory = &self.worker.state.memory;
        let inputs =
            memory.ids().filter(|&id| !memory[id].is_made_by_the_code() || self.is_inherited(id));
        let cells = Vec::from_iter(
            inputs.flat_map(|id| memory[id].initial.iter().map(move |&cell| (id, cell))),
        );
        let boxes = Vec::from_iter(
            (0..).zip(&self.pointers).filter_map(|(var, of)| Some((var, (*of)?.number?))),
        );
        let roots = Vec::from_iter(wanted.iter().map(|term| term.0));
        let held = cells.iter().map(|(_, cell)| cell.value).chain(boxes.iter().map(|of| of.1));
        let terms =
            Vec::from_iter(roots.iter().copied().chain(held).chain(self.data.iter().copied()));
        let (wishes, state) = (self.wishes(&cells, &roots), self.state());
        let values =
            state.solver.model(&mut state.logic, &wishes, &terms)?.ok_or(End::Infeasible)?;
        let mut rest = values[wanted.len()..].iter().copied();
        let cells = cells.into_iter().zip(&mut rest).collect();
        let boxes = boxes.into_iter().map(|of| of.0).zip(&mut rest).collect();
        let mut model = Model { objects, cells, boxes, heap: Heap::default() };
        self.build(&mut model);
        let word = |(&(term, is_pointer), &value)| {
            if is_pointer { self.word(&model, term, value).into() } else { value }
        };
        let values = wanted.iter().zip(&values).map(word).collect();
        Ok(Example { heap: model.heap, objects: model.objects, values, data: rest.collect() })
    }

    /// A small size and small numbers, and for the rest what a test would have.
    fn wishes(&mut self, cells: &[(ObjectId, Cell)], roots: &[Int]) -> Vec<Bool> {
        let mut wishes = std::mem::take(&mut self.state().wishes);
        if let Some(size) = self.declared_size {
            wishes.extend((0..8).map(|most| self.logic().le(size, most)));
        }
        let held =
            cells.iter().map(|&(object, cell)| (self.usage(object).is_described, cell.value));
        for (is_described, value) in
            Vec::from_iter(roots.iter().map(|&root| (true, root)).chain(held))
        {
            if self.unchosen(value).is_some_and(|(_, pointer)| pointer.number.is_none()) {
                let (is_null, is_junk) =
                    (self.logic().eq(value, 0), self.logic().eq(value, JUNK as i64));
                wishes.extend(if is_described { [is_null, is_junk] } else { [is_junk, is_null] });
            }
        }
        for (value, width) in self.state().junk.clone() {
            wishes.push(self.logic().eq(value, JUNK as i64 >> (64 - width)));
        }
        let (data, few) = (std::mem::take(&mut self.data), self.nodes + 1);
        // In a sequence, numbers that differ show better what each call has done.
        let is_varied = self.inherited.is_some();
        let ranges = match is_varied {
            true => vec![
                (-MODEST * MODEST, MODEST * MODEST),
                (-MODEST, MODEST),
                (0, MODEST),
                (0, 2 * data.len() as i128 + 9),
            ],
            false => vec![(-MODEST, MODEST), (0, 2 * few), (0, few), (0, few - 1), (0, 0)],
        };
        for (least, most) in ranges {
            wishes.extend(data.iter().map(|&datum| self.logic().within(datum, least, most)));
        }
        for (&datum, place) in data.iter().zip(1..).filter(|_| is_varied) {
            let is_free = self.logic().range(datum).1 >= i32::MAX.into()
                && self.logic().range(datum).0 <= i32::MIN.into();
            wishes.extend(is_free.then(|| self.logic().eq(datum, place)));
        }
        wishes.retain(|&wish| self.logic().truth(wish).is_none());
        wishes
    }

    fn build(&mut self, model: &mut Model) {
        let schema = &self.spec.schema;
        for (index, object) in model.objects.clone().into_iter().enumerate() {
            let usage = object.map(|object| self.usage(object).clone()).unwrap_or_default();
            let (symbol, bytes) = (
                schema.symbols.get(index),
                object.map_or(0..0, |id| self.state().memory[id].bytes.clone()),
            );
            let ty = symbol
                .map(|symbol| symbol.ty)
                .or_else(|| self.class_of(object?))
                .unwrap_or(Types::VOID);
            let size = if symbol.is_some() && usage.before.is_empty() && self.inherited.is_none() {
                0
            } else {
                bytes.end - bytes.start
            };
            let heap = &mut model.heap;
            heap.allocate(ty, size as u32);
            let words = &mut heap.words[heap.objects[index].words()];
            if self.types.is_java() {
                self.types.blanks(ty).for_each(|(word, blank)| words[word] = blank);
                if let Some(element) =
                    self.types.element(ty).filter(|&of| self.types.pointee(of).is_some())
                {
                    words.fill(self.types.blank(element));
                }
            } else if symbol.is_none()
                && !usage.is_described
                && !object.is_some_and(|id| self.worker.state.memory[id].is_zeroed)
            {
                words.fill(JUNK);
                if let (Some(last), spare @ 1..) = (words.last_mut(), -size & 7) {
                    *last &= u64::MAX >> (8 * spare);
                }
            }
            let patched = usage.before.ranges().iter().filter(|_| symbol.is_some());
            heap.patches.extend(patched.map(|bits| Patch {
                object: index as u32,
                bits: bits.start as u32..bits.end as u32,
            }));
        }
        for ((object, cell), value) in model.cells.clone() {
            let Some(index) = model.objects.iter().position(|&known| known == Some(object)) else {
                continue;
            };
            let bit = cell.bit - self.state().memory[object].bytes.start * 8;
            if (0..=i64::from(model.heap.objects[index].size) * 8 - i64::from(cell.width))
                .contains(&bit)
            {
                let is_wide =
                    cell.width + u32::from(cell.shift) == 64 && self.may_point(object, bit);
                let word = if is_wide { self.word(model, cell.value, value) } else { value as u64 };
                model.heap.set_bits(index, bit as u64, cell.width, word >> cell.shift);
            }
        }
    }

    fn may_point(&mut self, object: ObjectId, bit: i64) -> bool {
        let (size, ty) = (
            self.state().memory[object].bytes.end,
            self.class_of(object).filter(|_| self.types.is_java()),
        );
        ty.is_none_or(|ty| {
            self.worker
                .leaves(ty, size)
                .iter()
                .any(|leaf| leaf.bit == bit as u64 && matches!(leaf.repr, Repr::Pointer { .. }))
        })
    }

    /// What a word of the path is in the instance.
    fn word(&mut self, model: &Model, term: Int, value: i128) -> u64 {
        let word = value as u64;
        if let Some((var, pointer)) = self.unchosen(term).filter(|_| self.types.is_java()) {
            let number = model.boxes.iter().find(|of| of.0 == var).map_or(0, |of| of.1);
            let kind = self
                .types
                .boxes(pointer.ty)
                .filter(|&kind| self.types.box_range(kind).contains(&number));
            return kind.map_or(0, |kind| kind.word(number));
        } else if let Some(symbol) = self.worker.symbols.addresses.iter().position(|&at| at == word)
        {
            return address::of(symbol);
        }
        let Some((object, offset)) = self.state().locate(word & address::MASK) else { return word };
        let start = self.state().memory[object].bytes.start;
        if let Some(index) = model.objects.iter().position(|&known| known == Some(object)) {
            return address::of(index).wrapping_add_signed(offset - start) | word & !address::MASK;
        }
        let kind = self.usage(object).ty.and_then(|ty| self.types.boxes(ty));
        let number = model
            .cells
            .iter()
            .find(|((holder, _), _)| *holder == object)
            .map(|(_, number)| *number);
        let made = kind.zip(number).map(|(kind, number)| kind.word(number));
        made.or_else(|| self.state().machine.boxed(word)).unwrap_or(word)
    }
}

struct Model {
    /// For each object of the instance, that of the path. A function has none.
    objects: Vec<Option<ObjectId>>,
    cells: Vec<((ObjectId, Cell), i128)>,
    /// The numbers of the boxes that have not been made.
    boxes: Vec<(Var, i128)>,
    heap: Heap,
}
