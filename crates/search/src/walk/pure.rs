//! Calls of `pure` functions, on a small heap cut from the one being chosen.

use heapwright_heap::{Instance, JUNK, Patch, Types, address};
use heapwright_shape::ir::PureId;

use super::{Machine, Step, Value, overlap};
use crate::code::{Field, Reg};

/// What stands in the heap for a link from one node to another of its kind.
#[derive(Clone, Copy, PartialEq)]
enum Links {
    /// This address. Comparators and hashes never look, and so the links can stay unchosen.
    Replaced(u64),
    Followed,
}

/// A heap being cut, with the machine's index of each of its objects.
struct Cut {
    instance: Instance,
    objects: Vec<u32>,
    replaced: bool,
}

impl Machine<'_> {
    pub(super) fn pure(&mut self, function: PureId, args: &[Reg]) -> Step<Value> {
        let args: Vec<Value> = args.iter().map(|&arg| self.get(arg)).collect();
        let mut cut = self.cut(&args, Links::Replaced(0))?;
        let mut result = self.run_pure(function, &cut.instance);
        if cut.replaced {
            let other = self.cut(&args, Links::Replaced(JUNK))?;
            if result.is_err() || result != self.run_pure(function, &other.instance) {
                cut = self.cut(&args, Links::Followed)?;
                result = self.run_pure(function, &cut.instance);
            }
        }
        // Native code can be slow, so look at the clock often.
        self.spend(64 + cut.instance.heap.words.len())?;
        let declared = &self.env.spec.pure[function];
        let result = result.map_err(|why| {
            self.not_modelled(format!("the pure function `{}` {why}", declared.title()))
        })?;
        let pointer = self.types().pointee(declared.result).and(u64::try_from(result).ok());
        Ok(match pointer.and_then(|address| cut.instance.heap.locate(address)) {
            Some((index, offset)) => {
                let object = cut.objects[index];
                Value::Ptr(object, self.store.object(object).shape.start + offset as i32)
            }
            None => Value::Int(result),
        })
    }

    fn run_pure(&self, function: PureId, input: &Instance) -> Result<i128, String> {
        /// Enough for every pair of keys, and a bound on memory where inputs never repeat.
        const REMEMBERED: usize = 1 << 16;
        let mut results = self.env.pure_results.borrow_mut();
        if results.len() > REMEMBERED {
            results.clear();
        }
        results
            .entry((function, input.clone()))
            .or_insert_with(|| self.env.pure.call(function, input))
            .clone()
    }

    /// The symbols, the objects that `args` point to, and what those lead to.
    fn cut(&mut self, args: &[Value], links: Links) -> Step<Cut> {
        let symbols = (0..self.env.symbols() as u32).collect();
        let mut cut = Cut { instance: Instance::default(), objects: symbols, replaced: false };
        for &arg in args {
            if let Value::Var(var, _) = self.store.resolve(arg) {
                self.settle(var)?;
            }
            let number = self.cut_value(arg, &mut cut)?;
            cut.instance.args.push(number);
        }
        let mut index = 0;
        while index < cut.objects.len() {
            self.cut_object(index, links, &mut cut)?;
            index += 1;
        }
        Ok(cut)
    }

    fn cut_object(&mut self, index: usize, links: Links, cut: &mut Cut) -> Step {
        let (object, types) = (cut.objects[index], self.types());
        let (shape, size) = (self.store.object(object).shape, self.stored_size(object));
        cut.instance.heap.allocate(shape.ty, size);
        for leaf in types.leaves(shape.ty, size.into()) {
            let bit = shape.bits().start + leaf.scalar.bit as i64;
            let (bits, state) =
                (bit..bit + i64::from(leaf.scalar.width), self.store.object(object));
            let known = state.cells.iter().find(|cell| overlap(&cell.bits(), &bits));
            if !state.owns(&bits) || known.is_some_and(|cell| cell.bits() != bits) {
                continue;
            }
            let values = self.env.spec.values_at(shape.ty, leaf.scalar.bit);
            let field = known.map_or(Field::new(leaf.scalar, values), |cell| cell.field);
            let is_link =
                |target| !types.offsets_of(target, shape.ty, types[shape.ty].size).is_empty();
            let record = types
                .pointee(field.ty)
                .filter(|&ty| ty != Types::VOID && !types.fields(ty).is_empty());
            let number = match links {
                Links::Replaced(address) if record.is_some_and(is_link) => {
                    cut.replaced = true;
                    address.into()
                }
                _ => {
                    let value = self.cell(object, bit, field)?;
                    if links == Links::Followed && field.is_pointer() {
                        self.equal(value, Value::NULL)?;
                    }
                    self.cut_value(value, cut)?
                }
            };
            cut.instance.heap.set(index, &field.scalar(leaf.scalar.bit), number);
            if index < self.env.symbols() {
                cut.instance
                    .heap
                    .patches
                    .push(Patch { object, bits: bits.start as u32..bits.end as u32 });
            }
        }
        Ok(())
    }

    fn cut_value(&mut self, value: Value, cut: &mut Cut) -> Step<i128> {
        if let Value::Var(var, _) = self.store.resolve(value)
            && self.default_box(var).is_some()
        {
            self.settle(var)?;
        }
        Ok(match self.atom(value)? {
            Value::Int(value) => value,
            Value::Ptr(object, offset) => {
                let index = cut
                    .objects
                    .iter()
                    .position(|&known| known == object)
                    .unwrap_or(cut.objects.len());
                if index == cut.objects.len() {
                    cut.objects.push(object);
                }
                let offset = offset - self.store.object(object).shape.start;
                address::of(index).wrapping_add_signed(offset.into()).into()
            }
            // What it points to is not owned, so the function may only test it for null.
            Value::Var(var, _) if self.store.var(var).non_null => JUNK.into(),
            _ => 0,
        })
    }
}
