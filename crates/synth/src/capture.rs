//! Takes the state that a call has left, in a form that does not depend on where its objects lie.

use heapwright_heap::{Kind, Types};
use heapwright_logic::{Closure, Int};
use heapwright_symbolic::{Cell, End, ObjectId, Origin, Outcome, View, box_bytes, read};
use heapwright_verify::Walk;
use rustc_hash::FxHashMap;

use crate::api::ClassId;
use crate::scene::{Block, Content, Shape, Slot};

/// A new object of C with more numbers than this leaves the others unset.
const MAX_FIELDS: usize = 16;
/// Handles of one class are tried in this many orders at most, for the one that comes first.
const MAX_ORDERS: usize = 24;

pub struct Captured {
    pub shape: Shape,
    pub unknowns: Vec<Int>,
    /// The object of the path that each block is.
    pub objects: Vec<ObjectId>,
}

struct Capture<'c, 'w, 'p> {
    walk: &'c mut Walk<'w, 'p>,
    done: Captured,
    numbers: FxHashMap<ObjectId, u32>,
    /// Each box by its object, or else by the variable of the reference to it.
    boxes: FxHashMap<(bool, usize), Content>,
}

impl Captured {
    /// The handles are sorted by class.
    pub fn of(walk: &mut Walk, handles: &[(ClassId, Int)]) -> Outcome<Captured> {
        let mut best: Option<(u64, Captured)> = None;
        for order in orders(handles) {
            let done =
                Captured { shape: Shape::default(), unknowns: Vec::new(), objects: Vec::new() };
            let (numbers, boxes) = Default::default();
            let found = Capture { walk, done, numbers, boxes }.run(&order)?;
            let print = if handles.len() > 1 { found.shape.fingerprint() } else { 0 };
            best = best.filter(|best| best.0 <= print).or(Some((print, found)));
        }
        best.map(|best| best.1).ok_or(End::Infeasible)
    }

    pub fn facts(&self, walk: &mut Walk) -> Outcome<Closure> {
        let state = walk.state();
        let closure = state.logic.project(&self.unknowns).ok_or(End::Infeasible)?;
        state.check_limits().map(|()| closure)
    }
}

fn orders(handles: &[(ClassId, Int)]) -> Vec<Vec<(ClassId, Int)>> {
    let mut orders = vec![Vec::<(ClassId, Int)>::new()];
    for &handle in handles {
        let insert = |order: &Vec<(ClassId, Int)>| {
            let first = order.partition_point(|earlier| earlier.0 < handle.0);
            Vec::from_iter(
                (first..=order.len())
                    .rev()
                    .map(|at| [&order[..at], &[handle], &order[at..]].concat()),
            )
        };
        orders = orders.iter().flat_map(insert).take(MAX_ORDERS).collect();
    }
    orders
}

impl Capture<'_, '_, '_> {
    fn run(mut self, handles: &[(ClassId, Int)]) -> Outcome<Captured> {
        for &(class, handle) in handles {
            let content = self.content(Cell::new(0, 64, handle))?;
            self.done.shape.handles.push((class, content));
        }
        let memory = &self.walk.state().memory;
        let is_changed = |&id: &ObjectId| {
            memory[id].origin == Origin::Global
                && memory[id].initial.len() + memory[id].written.len() > 0
        };
        let mut globals =
            Vec::from_iter(memory.ids().filter(is_changed).map(|id| (memory[id].address, id)));
        globals.sort_unstable();
        for (address, id) in globals {
            let mut slots = Vec::new();
            for cell in self.cells(id)? {
                let machine = &self.walk.state().machine;
                let first = machine
                    .memory
                    .load(address + cell.bit as u64 / 8, (cell.width / 8).max(1) as u8);
                let first = first
                    .ok()
                    .and_then(|value| value.known())
                    .filter(|_| cell.bit % 8 == 0 && cell.width % 8 == 0);
                let slot = self.slot(cell)?;
                slots.extend(
                    (Some(slot.content) != first.map(|bits| Content::Number(bits as i64)))
                        .then_some(slot),
                );
            }
            self.done.shape.globals.extend((!slots.is_empty()).then_some((address, slots)));
        }
        while let Some(&id) = self.done.objects.get(self.done.shape.blocks.len()) {
            self.block(id, handles)?;
        }
        if self.walk.state().hashed.iter().any(|id| self.numbers.contains_key(id)) {
            return Err(End::not_modelled(
                "an identity hash code that may be kept from one call to the next",
            ));
        }
        Ok(self.done)
    }

    fn block(&mut self, id: ObjectId, handles: &[(ClassId, Int)]) -> Outcome {
        let (is_java, found) = (self.walk.types.is_java(), &self.walk.worker.state.memory[id]);
        let (tag, is_live, is_zeroed) = (found.tag, found.is_live, found.is_zeroed || is_java);
        let bytes = if is_live { found.bytes.start as i32..found.bytes.end as i32 } else { 0..0 };
        let is_header = |handle: &(ClassId, Int)| handle.1.literal() == Some(found.address.into());
        let is_node = self
            .walk
            .usage
            .get(id)
            .and_then(|usage| usage.ty)
            .is_some_and(|ty| self.walk.types.is_recursive(ty));
        if is_live
            && found.origin == Origin::Input
            && !found.is_zeroed
            && (is_java || is_node || !handles.iter().any(is_header))
        {
            self.choose_unread(id)?;
        }
        for cell in if is_live { self.cells(id)? } else { Vec::new() } {
            let slot = self.slot(cell)?;
            self.done
                .shape
                .slots
                .extend((!is_zeroed || slot.content != Content::Number(0)).then_some(slot));
        }
        let end = self.done.shape.slots.len() as u32;
        self.done.shape.blocks.push(Block { tag, bytes, is_live, is_zeroed, end });
        Ok(())
    }

    /// What the client put in a new object is an unknown, even if this call has not looked at it.
    fn choose_unread(&mut self, id: ObjectId) -> Outcome {
        let (types, bytes) = (self.walk.types, self.walk.state().memory[id].bytes.clone());
        let Some(ty) = self.walk.usage(id).ty else { return Ok(()) };
        let leaves = self.walk.worker.leaves(ty, bytes.end - bytes.start);
        let is_number =
            |ty| matches!(types[ty].kind, Kind::Bool | Kind::Int { .. } | Kind::Enum { .. });
        let most = if types.is_java() { usize::MAX } else { MAX_FIELDS };
        for leaf in leaves.iter().filter(|leaf| types.is_java() || is_number(leaf.ty)).take(most) {
            let bit = bytes.start * 8 + leaf.bit as i64;
            read(self.walk, id, bit..bit + i64::from(leaf.width), View::Current)?;
        }
        Ok(())
    }

    /// What was written to an object, and between that what it held before.
    fn cells(&mut self, id: ObjectId) -> Outcome<Vec<Cell>> {
        let found = &self.walk.state().memory[id];
        let (mut cells, mut rests) = (found.written.clone(), Vec::new());
        for cell in &found.initial {
            let over = &found.written[Cell::overlapping(&found.written, &(cell.bit..cell.end()))];
            if over.is_empty() {
                cells.push(*cell);
                continue;
            }
            let starts = [cell.bit].into_iter().chain(over.iter().map(Cell::end));
            rests.extend(
                starts
                    .zip(over.iter().map(|it| it.bit).chain([cell.end()]))
                    .filter(|(start, end)| start < end),
            );
        }
        for (start, end) in rests {
            cells.push(Cell::new(
                start,
                (end - start) as u32,
                read(self.walk, id, start..end, View::Current)?,
            ));
        }
        cells.sort_unstable_by_key(|cell| cell.bit);
        Ok(cells)
    }

    fn slot(&mut self, cell: Cell) -> Outcome<Slot> {
        Ok(Slot {
            bit: cell.bit as i32,
            width: cell.width as u8,
            shift: cell.shift,
            content: self.content(cell)?,
        })
    }

    fn unknown(&mut self, term: Int) -> u32 {
        self.done.unknowns.push(term);
        self.done.unknowns.len() as u32 - 1
    }

    fn content(&mut self, cell: Cell) -> Outcome<Content> {
        let width = cell.width + u32::from(cell.shift);
        if width == 64
            && let Some(content) = self.boxed(cell.value)?
        {
            return Ok(content);
        } else if let Some((var, _)) =
            self.walk.unchosen(cell.value).filter(|(_, pointer)| pointer.ty != Types::VOID)
        {
            // Nothing has said where it leads, and a client would leave it null.
            let logic = self.walk.logic();
            let is_null = logic.eq(logic.term(var), 0);
            logic.assume(is_null)?;
        }
        let state = self.walk.state();
        let term = state.logic.normal(cell.value);
        let Some(id) = state.own_object(term.offset() as u64).filter(|_| width >= 48) else {
            let known = term.literal().and_then(|_| state.logic.signed(term, width).literal());
            return Ok(known.map_or_else(
                || Content::Unknown(self.unknown(cell.value)),
                |known| Content::Number(known as i64),
            ));
        };
        let offset = (term.offset() as i64).wrapping_sub(state.memory[id].address as i64);
        let rest = term.literal().is_none().then(|| state.logic.sub(term, term.offset()));
        let object = *self.numbers.entry(id).or_insert_with(|| {
            self.done.objects.push(id);
            self.done.objects.len() as u32 - 1
        });
        Ok(Content::Pointer { object, offset, unknown: rest.map(|rest| self.unknown(rest)) })
    }

    /// Whether a box has been looked at or not, its state is the same.
    fn boxed(&mut self, reference: Int) -> Outcome<Option<Content>> {
        let (types, walk) = (self.walk.types, &mut *self.walk);
        if !types.is_java() {
            return Ok(None);
        }
        let address = walk.logic().constant(reference);
        let first = walk.logic().items(reference).first().map(|item| item.0);
        let pointer = first.and_then(|var| Some((var, (*walk.pointers.get(var as usize)?)?)));
        let (key, kind, number) =
            match (address.and_then(|known| walk.state().own_object(known as u64)), pointer) {
                (Some(id), _) => match walk.contents(reference)? {
                    Some((kind, number)) if box_bytes(kind).is_some() => ((true, id), kind, number),
                    _ => return Ok(None),
                },
                (_, Some((var, pointer))) if address.is_none() || pointer.number.is_some() => {
                    let Some(kind) =
                        types.boxes(pointer.ty).filter(|&kind| box_bytes(kind).is_some())
                    else {
                        return Ok(None);
                    };
                    let number = pointer.number.unwrap_or_else(|| {
                        walk.datum(types.box_range(kind).into_inner(), None, Types::INT)
                    });
                    walk.pointer_mut(var)
                        .into_iter()
                        .for_each(|pointer| pointer.number = Some(number));
                    ((false, var as usize), kind, Some(number))
                }
                _ => return Ok(None),
            };
        let Some((class, number)) = types.box_class(kind).zip(number) else { return Ok(None) };
        if !self.boxes.contains_key(&key) {
            let content = Content::Box(self.unknown(number), class);
            self.boxes.insert(key, content);
        }
        Ok(self.boxes.get(&key).copied())
    }
}
