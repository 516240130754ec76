//! Statements that build a heap, field by field.

use heapwright_heap::{BoxKind, Boxed, Heap, Instance, Kind, Root, Scalar, TypeId, Types};
use heapwright_shape::Spec;
use heapwright_shape::ir::{ExprKind, Step};
use heapwright_shape::visit::walk_exprs;

use crate::source::Source;
use crate::text::{Lines, Names, call, lower_camel, string};

/// Whether a field is an inner class's `this$0` that no contract reads. Where an input leaves one
/// null, it is given the input's first object of the outer class.
pub fn implicit_outer(spec: &Spec, record: TypeId, index: usize) -> bool {
    let types = &spec.schema.types;
    if !types.fields(record)[index].is_outer() {
        return false;
    }
    let (owner, mut is_read) = (types.declarer(record, index), false);
    let preds = spec.preds.iter().map(|pred| &pred.body.stmts);
    for stmts in preds.chain(spec.ops.iter().map(|op| &op.body.stmts)) {
        walk_exprs(stmts, &mut |expr| {
            if let ExprKind::Read(place) = &expr.kind
                && let [Step::Field { record, index: at }] = place.path[..]
            {
                is_read |= at == index && types.declarer(record, at) == owner;
            }
        });
    }
    !is_read
}

/// A number as Java source for a primitive of this type. It is cut to fit, as a cast would.
pub fn literal(types: &Types, ty: TypeId, number: i128) -> String {
    let scalar = types.scalar(ty, 0, None);
    scalar.map_or("null".into(), |scalar| primitive(types, &scalar, scalar.encode(number)))
}

fn primitive(types: &Types, scalar: &Scalar, bits: u64) -> String {
    let kind = match (&types[scalar.ty].kind, scalar.width) {
        (Kind::Float, 32) => return real(BoxKind::Float, scalar.float(bits)),
        (Kind::Float, _) => return real(BoxKind::Double, scalar.float(bits)),
        (Kind::Bool, _) => BoxKind::Boolean,
        (Kind::Int { signed: false }, _) => BoxKind::Character,
        (_, 8) => BoxKind::Byte,
        (_, 16) => BoxKind::Short,
        (_, 32) => BoxKind::Integer,
        _ => BoxKind::Long,
    };
    Boxed::Number(kind, scalar.decode(bits).unwrap_or(0)).literal(types)
}

fn real(kind: BoxKind, real: f64) -> String {
    match real {
        f64::INFINITY => format!("{}.POSITIVE_INFINITY", kind.name()),
        f64::NEG_INFINITY => format!("{}.NEGATIVE_INFINITY", kind.name()),
        _ if real.is_nan() => format!("{}.NaN", kind.name()),
        _ => Boxed::Real(kind, real.to_bits()).literal(&Types::default()),
    }
}

/// Writes the objects of one heap, and knows what each is called.
pub struct Builder<'s, 'a> {
    pub source: &'s mut Source<'a>,
    pub heap: &'s Heap,
    /// An expression for each object that has one.
    pub names: Vec<Option<String>>,
}

impl<'a> Source<'a> {
    /// Writes statements that build an instance, and gives an expression for each root: an
    /// `Object`, a `long` or a `boolean`. `names` are those of the method that holds them.
    pub fn build(
        &mut self,
        instance: &Instance,
        roots: &[Root],
        names: &mut Names,
        out: &mut Lines,
    ) -> Vec<String> {
        let (types, heap) = (self.types(), &instance.heap);
        let mut builder = Builder::new(self, heap);
        let (symbols, mut counts) = (builder.source.spec.schema.symbols.len(), Vec::new());
        for object in symbols..heap.objects.len() {
            let is_it = |&arg: &i128| heap.locate(arg as u64).is_some_and(|(at, _)| at == object);
            let mut rooted = roots.iter().zip(&instance.args);
            let root = rooted.find(|(root, arg)| types.pointee(root.ty).is_some() && is_it(arg));
            let ty = heap.objects[object].ty;
            counts.push(ty);
            let number = counts.iter().filter(|&&other| other == ty).count();
            let numbered = || format!("{}{number}", stem(types, ty));
            let name = names.variable(&root.map_or_else(numbered, |(root, _)| root.name.clone()));
            builder.make(object, &name, out);
        }
        (0..heap.objects.len()).for_each(|object| builder.fill(object, out));
        roots.iter().zip(&instance.args).map(|(root, &arg)| builder.value(root.ty, arg)).collect()
    }

    /// A box, a string or an enum constant, as Java source.
    pub fn boxed(&mut self, boxed: &Boxed) -> String {
        let types = self.types();
        match *boxed {
            Boxed::Number(BoxKind::Enum(ty), ordinal) => match self.spell(ty) {
                Some(class) => format!("{class}.{}", boxed.literal(types)),
                None => call("Access.constant", [self.class(ty), ordinal.to_string()]),
            },
            Boxed::Real(kind, bits) => real(kind, f64::from_bits(bits)),
            _ => boxed.literal(types),
        }
    }
}

/// What a variable for an object of this type is called.
pub(crate) fn stem(types: &Types, ty: TypeId) -> String {
    let name = types[ty].name.rsplit('.').next().unwrap_or_default();
    lower_camel(&name.replace("[]", "Array"))
}

impl<'s, 'a> Builder<'s, 'a> {
    pub fn new(source: &'s mut Source<'a>, heap: &'s Heap) -> Self {
        Builder { source, heap, names: vec![None; heap.objects.len()] }
    }

    /// An object that has a name, or is a symbol.
    pub fn name(&mut self, object: usize) -> String {
        match &self.names[object] {
            Some(name) => name.clone(),
            None if object < self.source.spec.schema.symbols.len() => self.source.symbol(object),
            None => "null".into(),
        }
    }

    /// A number or a reference, as Java source.
    pub fn value(&mut self, ty: TypeId, number: i128) -> String {
        let (types, word) = (self.source.types(), number as u64);
        if ty == Types::LONG_LONG && i32::try_from(number).is_ok() {
            return number.to_string();
        } else if types.pointee(ty).is_none() {
            return literal(types, ty, number);
        }
        match (Boxed::of(word), self.heap.locate(word)) {
            (Some(boxed), _) => self.source.boxed(&boxed),
            (_, Some((object, _))) => self.name(object),
            _ => "null".into(),
        }
    }

    /// Declares an `Object` variable that holds a new object, with every field zero.
    pub fn make(&mut self, object: usize, name: &str, out: &mut Lines) {
        let (types, found) = (self.source.types(), self.heap.objects[object]);
        let class = self.source.class(found.ty);
        let made = match types.element(found.ty) {
            Some(element) => {
                let length = u64::from(found.size) / types[element].size;
                call("Heap.makeArray", [class, length.to_string()])
            }
            None => call("Heap.make", [class]),
        };
        out.line(format!("Object {name} = {made};"));
        self.names[object] = Some(name.into());
    }

    /// Sets what is not zero in a new object, or what the heap says of a symbol.
    pub fn fill(&mut self, object: usize, out: &mut Lines) {
        let (spec, heap) = (self.source.spec, self.heap);
        let (types, found) = (&spec.schema.types, heap.objects[object]);
        let is_symbol = object < spec.schema.symbols.len();
        for (index, scalar) in slots(types, found.ty, found.size).into_iter().enumerate() {
            let mut patches = heap.patches.iter().filter(|patch| patch.object as usize == object);
            if is_symbol && !patches.any(|patch| patch.bits.contains(&(scalar.bit as u32))) {
                continue;
            }
            let bits = heap.bits(object, scalar.bit, scalar.width);
            let is_field = !types.fields(found.ty).is_empty();
            let outer = (is_field && bits == 0 && implicit_outer(spec, found.ty, index))
                .then(|| self.outer(object, scalar.ty));
            let value = match (outer.flatten(), types.pointee(scalar.ty)) {
                (Some(outer), _) => outer,
                _ if bits == 0 && !is_symbol => continue,
                (_, Some(_)) => self.value(scalar.ty, bits.into()),
                (_, None) => primitive(types, &scalar, bits),
            };
            let name = self.name(object);
            let set = if is_field {
                self.source.open(self.source.binary_name(types.declarer(found.ty, index)));
                call("Heap.set", [name, string(&types.fields(found.ty)[index].name), value])
            } else if types.element(found.ty).is_some() {
                call("Heap.set", [name, index.to_string(), value])
            } else {
                call("Heap.setStatic", [name, value])
            };
            let record = types.class_named("java.lang.Record");
            if record.is_some_and(|record| types.extends(found.ty, record))
                || types.class(found.ty).is_none()
            {
                self.source.open("jdk.internal.misc.Unsafe");
            }
            out.line(set + ";");
        }
    }

    fn outer(&mut self, inner: usize, field: TypeId) -> Option<String> {
        let (types, heap) = (self.source.types(), self.heap);
        let class = types.pointee(field)?;
        let fits = |&at: &usize| {
            at != inner && self.names[at].is_some() && types.extends(heap.objects[at].ty, class)
        };
        (0..heap.objects.len()).find(fits).map(|outer| self.name(outer))
    }
}

/// The fields of an object, the elements of an array, or a static field itself.
pub(crate) fn slots(types: &Types, ty: TypeId, size: u32) -> Vec<Scalar> {
    let mut all: Vec<Scalar> = match (types.element(ty), types.class(ty)) {
        (Some(element), _) => {
            let bits = (0..u64::from(size) * 8).step_by(types[element].size as usize * 8);
            bits.filter_map(|bit| types.scalar(element, bit, None)).collect()
        }
        (_, Some(_)) => {
            let fields = types.fields(ty).iter();
            fields.filter_map(|field| types.scalar(field.ty, field.bit, None)).collect()
        }
        _ => types.scalar(ty, 0, None).into_iter().collect(),
    };
    all.retain(|scalar| scalar.bit + u64::from(scalar.width) <= u64::from(size) * 8);
    all
}
