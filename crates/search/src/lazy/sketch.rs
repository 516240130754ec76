//! An accepted heap, as the objects that were made and the values that were chosen.

use heapwright_heap::{Instance, Scalar, Schema, TypeId, address};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Null is 0.
    Number(i128),
    /// Bytes into a global, or a function.
    Symbol(u32, i32),
    /// Bytes into one of the sketch's objects.
    Object(u32, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Arg(usize),
    Object(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub ty: TypeId,
    pub size: u32,
    /// It adds to the size.
    pub is_node: bool,
}

/// What the validator never read is in no cell.
#[derive(Default)]
pub struct Sketch {
    pub objects: Vec<Outline>,
    /// The arguments come first, and a pointer to an object comes before that object's cells.
    pub cells: Vec<(Holder, Scalar, Target)>,
}

impl Sketch {
    pub fn write(&self, schema: &Schema, instance: &mut Instance) {
        let (Instance { heap, args }, symbols) = (instance, schema.symbols.len());
        heap.objects.clear();
        heap.words.clear();
        args.clear();
        schema.symbols.iter().for_each(|symbol| _ = heap.allocate(symbol.ty, 0));
        for outline in &self.objects {
            let object = heap.allocate(outline.ty, outline.size);
            let first = heap.objects[object].words().start;
            schema.types.blanks(outline.ty).for_each(|(at, word)| heap.words[first + at] = word);
        }
        let at =
            |object: usize, offset: i32| address::of(object).wrapping_add_signed(offset.into());
        for (holder, scalar, target) in &self.cells {
            let number = match *target {
                Target::Number(number) => number,
                Target::Symbol(symbol, offset) => at(symbol as usize, offset).into(),
                Target::Object(object, offset) => at(symbols + object as usize, offset).into(),
            };
            match *holder {
                Holder::Arg(_) => args.push(number),
                Holder::Object(object) => heap.set(symbols + object as usize, scalar, number),
            }
        }
    }
}
