//! LLVM's types, their layout in memory, and the registers that a value of each takes.

use std::rc::Rc;

/// How deeply types and constants may nest.
pub const MAX_DEPTH: u32 = 128;
/// The size in bytes of the largest value that is kept in registers.
const MAX_VALUE: u64 = 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Type<'a> {
    Void,
    /// Of 1 to 64 bits.
    Int(u8),
    /// Of 32 or 64 bits.
    Float(u8),
    Pointer,
    Other(Rc<Layout<'a>>),
}

#[derive(Debug, PartialEq)]
pub struct Layout<'a> {
    shape: Shape<'a>,
    size: u64,
    align: u64,
    depth: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape<'a> {
    /// An integer of more than 64 bits.
    Wide(u32),
    /// A float of this many bits, which can be copied but not computed with.
    OddFloat(u32),
    Array(Type<'a>, u64),
    Vector(Type<'a>, u64),
    /// Each field comes with its offset.
    Struct {
        name: Option<&'a str>,
        fields: Vec<(u64, Type<'a>)>,
    },
    Function {
        result: Type<'a>,
        params: usize,
        variadic: bool,
    },
}

/// As much of a value as one register holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    pub offset: u64,
    pub bits: u8,
    pub pointer: bool,
}

impl Part {
    pub fn bytes(self) -> u8 {
        self.bits.div_ceil(8)
    }
}

impl<'a> Type<'a> {
    fn new(shape: Shape<'a>, size: u64, align: u64, depth: u32) -> Option<Type<'a>> {
        let size = size.checked_next_multiple_of(align)?;
        let fits = depth <= MAX_DEPTH && i64::try_from(size).is_ok();
        fits.then(|| Type::Other(Rc::new(Layout { shape, size, align, depth })))
    }

    pub fn integer(bits: u32, wide_align: u64) -> Option<Type<'a>> {
        match bits {
            0 => None,
            1..=64 => Some(Type::Int(bits as u8)),
            _ => Type::new(Shape::Wide(bits), bits.div_ceil(8).into(), wide_align, 0),
        }
    }

    pub fn odd_float(bits: u32) -> Option<Type<'a>> {
        let size = u64::from(bits / 8).next_power_of_two();
        Type::new(Shape::OddFloat(bits), size, size, 0)
    }

    pub fn array(element: Type<'a>, count: u64) -> Option<Type<'a>> {
        let (size, align) = (element.size().checked_mul(count)?, element.align());
        let depth = element.depth() + 1;
        Type::new(Shape::Array(element, count), size, align, depth)
    }

    pub fn vector(element: Type<'a>, count: u64) -> Option<Type<'a>> {
        let size = element.size().checked_mul(count)?.checked_next_power_of_two()?;
        let depth = element.depth() + 1;
        Type::new(Shape::Vector(element, count), size, size, depth)
    }

    pub fn record(
        name: Option<&'a str>,
        members: Vec<Type<'a>>,
        most_align: u64,
    ) -> Option<Type<'a>> {
        let (mut size, mut align, mut depth) = (0_u64, 1, 0);
        let mut fields = Vec::with_capacity(members.len());
        for member in members {
            let member_align = member.align().min(most_align);
            let offset = size.checked_next_multiple_of(member_align)?;
            size = offset.checked_add(member.size())?;
            align = align.max(member_align);
            depth = depth.max(member.depth() + 1);
            fields.push((offset, member));
        }
        Type::new(Shape::Struct { name, fields }, size, align, depth)
    }

    pub fn function(result: Type<'a>, params: usize, variadic: bool) -> Option<Type<'a>> {
        let depth = result.depth() + 1;
        Type::new(Shape::Function { result, params, variadic }, 0, 1, depth)
    }

    pub fn shape(&self) -> Option<&Shape<'a>> {
        match self {
            Type::Other(layout) => Some(&layout.shape),
            _ => None,
        }
    }

    /// The bits of a type that takes one register.
    pub fn width(&self) -> Option<u8> {
        match *self {
            Type::Int(bits) | Type::Float(bits) => Some(bits),
            Type::Pointer => Some(64),
            Type::Void | Type::Other(_) => None,
        }
    }

    /// With the padding that it has in an array. It fits an `i64`.
    pub fn size(&self) -> u64 {
        match self {
            Type::Other(layout) => layout.size,
            _ => self.width().map_or(0, |bits| bits.div_ceil(8).next_power_of_two().into()),
        }
    }

    pub fn align(&self) -> u64 {
        match self {
            Type::Other(layout) => layout.align,
            _ => self.size().max(1),
        }
    }

    fn depth(&self) -> u32 {
        match self {
            Type::Other(layout) => layout.depth,
            _ => 0,
        }
    }

    /// The offset and type of a field or an element.
    pub fn child(&self, index: u64) -> Option<(u64, &Type<'a>)> {
        match self.shape()? {
            Shape::Array(element, count) | Shape::Vector(element, count) => {
                (index < *count).then(|| (index * element.size(), element))
            }
            Shape::Struct { fields, .. } => {
                fields.get(usize::try_from(index).ok()?).map(|(offset, ty)| (*offset, ty))
            }
            _ => None,
        }
    }

    /// In order of offset. `None` if the type is too large for registers.
    pub fn parts(&self) -> Option<Vec<Part>> {
        (self.size() <= MAX_VALUE).then(|| {
            let mut parts = Vec::new();
            self.add_parts(0, &mut parts);
            parts
        })
    }

    fn add_parts(&self, offset: u64, parts: &mut Vec<Part>) {
        if let Some(bits) = self.width() {
            parts.push(Part { offset, bits, pointer: *self == Type::Pointer });
        } else if let Some(&(Shape::Wide(bits) | Shape::OddFloat(bits))) = self.shape() {
            parts.extend((0..bits).step_by(64).map(|low| Part {
                offset: offset + u64::from(low / 8),
                bits: (bits - low).min(64) as u8,
                pointer: false,
            }));
        } else if self.size() > 0 {
            for (start, child) in (0..).map_while(|index| self.child(index)) {
                child.add_parts(offset + start, parts);
            }
        }
    }

    /// What C calls a struct or a union: its tag, or else its typedef name.
    pub fn record_name(&self) -> Option<&'a str> {
        let Shape::Struct { name, .. } = self.shape()? else { return None };
        name.and_then(|name| name.split('.').nth(1)).filter(|&name| name != "anon")
    }
}
