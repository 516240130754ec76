//! The body of each routine. Those that no class file has are written here as bytecode.

use std::sync::Arc;

use heapwright_heap::BoxKind;
use heapwright_jvm::descriptor::{PRIMITIVES, of_class};
use heapwright_jvm::{Class, Field, flags};

use crate::insn::Letter::{self, C, D, F, I, J, L, V};
use crate::insn::{Body, Dispatch, Insn, Member, Relation};
use crate::kinds::{MIRROR, STRING};
use crate::linker::{Constant, Linker, Routine, Word};
use crate::natives::Native;
use crate::resolve::Found;
use crate::{Result, library};

impl Linker {
    pub fn body(&self, routine: &Routine) -> Result<Arc<Body>> {
        Ok(Arc::new(match routine {
            Routine::Missing(what) => return Err(what.clone()),
            Routine::Method(class, index) => {
                return self.method(&Found { class: self.loader.class(class)?, index: *index });
            }
            Routine::Entry(method) => self.entry(method)?,
            Routine::Initialiser(class) => initialiser(&*self.loader.class(class)?),
            Routine::Constant(constant) => self.constant(constant)?,
            Routine::Raiser(class) => {
                let class = class.replace('.', "/");
                let construct = Insn::call(Dispatch::Special, &class, "<init>", "()V");
                Body::default().with([Insn::New(class), Insn::DUP, construct, Insn::Throw])
            }
            Routine::Boxer(kind) => self.boxer(*kind),
            Routine::Locator(symbol) => self.locator(symbol)?,
            Routine::Grid(array, depth) => grid(array, *depth),
            Routine::Reflection(query, descriptor) => query.body(self, descriptor)?,
        }))
    }

    fn method(&self, found: &Found) -> Result<Arc<Body>> {
        if let Some(substitute) = library::substitute(self, found)? {
            return Ok(substitute.into());
        }
        let (class, name) = (found.class.binary_name(), &found.method().name);
        self.loader.body(&found.class, found.index)?.ok_or_else(|| {
            match found.method().is(flags::NATIVE) {
                true => format!("the native method `{class}.{name}`"),
                false => format!("a call of the abstract method `{class}.{name}`"),
            }
        })
    }

    fn entry(&self, method: &Member) -> Result<Body> {
        let (dispatch, mut result) = match self.loader.method(method)?.method() {
            declared if declared.name == "<init>" => (Dispatch::Special, Some(L)),
            declared if declared.is(flags::STATIC) => (Dispatch::Static, None),
            _ => (Dispatch::Virtual, None),
        };
        let (params, declared) = Letter::all(&method.descriptor, dispatch == Dispatch::Virtual);
        let mut body = Body::taking(params.clone());
        if result.is_some() {
            body.add([Insn::New(method.class.clone()), Insn::DUP]);
        }
        for (index, letter) in params.into_iter().enumerate() {
            // Drivers extend the sign of every argument.
            body.add([
                body.param(index),
                if letter == C { Insn::Convert(I, C) } else { Insn::NOTHING },
            ]);
        }
        let result = *result.get_or_insert(declared);
        Ok(body.with([Insn::Call(dispatch, method.clone()), Insn::Return(result)]))
    }

    fn constant(&self, constant: &Constant) -> Result<Body> {
        let make = match constant {
            Constant::Text(units) => {
                let word = heapwright_heap::Boxed::Text(units[..].into()).word();
                vec![
                    Insn::Number(J, word as i64),
                    Insn::Native(Native::Text, format!("(J){STRING}")),
                ]
            }
            Constant::Mirror(descriptor) => {
                let tag = self.kinds.tag(&self.loader, &self.types, MIRROR, Some(descriptor))?;
                vec![Insn::int(tag.into()), Insn::Native(Native::Make, format!("(I){MIRROR}"))]
            }
            Constant::Instance(class) => vec![Insn::New(class.clone())],
        };
        let body = Body::default().with([Insn::Address(Word::Constant(constant.clone()))]);
        Ok(body.with(make).with([Insn::Poke(L), Insn::Return(V)]))
    }

    /// It takes a box's word if that is a string, the bits of a double for a real number, and
    /// otherwise the number.
    fn boxer(&self, kind: BoxKind) -> Body {
        let body = match kind {
            BoxKind::String => {
                let text = Insn::Native(Native::Text, format!("(J){STRING}"));
                Body::taking(vec![J]).with([Insn::Load(J, 0), text])
            }
            BoxKind::Enum(ty) => {
                let name = self.types.class(ty).map(|class| class.binary_name.replace('.', "/"));
                Body::taking(vec![I]).with([
                    values(&name.unwrap_or_default()),
                    Insn::Load(I, 0),
                    Insn::Element(L),
                ])
            }
            BoxKind::Float => {
                Body::taking(vec![D]).with([Insn::Load(D, 0), Insn::Convert(D, F), boxing("F")])
            }
            _ => {
                let primitive =
                    primitive_of(&format!("Ljava/lang/{};", kind.name())).unwrap_or("I");
                let letter = Letter::of(primitive);
                Body::taking(vec![letter]).with([Insn::Load(letter, 0), boxing(primitive)])
            }
        };
        body.with([Insn::Return(L)])
    }

    fn locator(&self, symbol: &str) -> Result<Body> {
        let (class, name) = symbol.rsplit_once('.').unwrap_or_default();
        let class = self.loader.class(&class.replace('.', "/"))?;
        let field = class.fields.iter().find(|field| field.member.name == name);
        let field = field.ok_or_else(|| format!("the field `{symbol}`, which is not there"))?;
        let find = match self.is_cell(symbol) {
            true => Insn::Address(Word::Field(symbol.into())),
            false => Insn::GetStatic(Member::new(&class.name, name, &field.member.descriptor)),
        };
        Ok(Body::default().with([Insn::Initialise(class.name.clone()), find, Insn::Return(L)]))
    }
}

/// The index of a class's own initialiser, if that is to be run.
pub fn static_block(class: &Class) -> Option<usize> {
    class.methods.iter().position(|it| it.name == "<clinit>").filter(|_| !library::is_quiet(class))
}

/// Where the class's own code stops short, none of its static fields can be relied on.
fn initialiser(class: &Class) -> Body {
    let mut body = Body::default().with(class.superclass.clone().map(Insn::Initialise));
    if let Some(index) = static_block(class) {
        let block = Routine::Method(class.name.clone(), index);
        let attempt = |failed| Insn::Attempt(block.clone(), "()V".into(), failed);
        body.unless(attempt, |body| body.add([Insn::Return(V)]));
        for Field { member, .. } in &class.fields {
            if member.is(flags::STATIC) && member.name != "$assertionsDisabled" {
                let (word, letter) =
                    (Word::field(class, &member.name), Letter::of(&member.descriptor));
                body.add([Insn::Address(word), Insn::Unknown(letter), Insn::Poke(letter)]);
            }
        }
    }
    body.with([Insn::Return(V)])
}

fn grid(array: &str, depth: usize) -> Body {
    let (rows, index) = (depth as u16, depth as u16 + 1);
    let mut body = Body::taking(vec![I; depth]);
    for length in 0..rows {
        body.add([Insn::Load(I, length)]);
        let raise = Insn::Raise("java.lang.NegativeArraySizeException");
        body.unless(|over| Insn::IfZero(Relation::GE, over), |body| body.add([raise]));
    }
    body.add([Insn::Load(I, 0), Insn::NewArray(array.into(), 1), Insn::Store(L, rows)]);
    body.add([Insn::int(0), Insn::Store(I, index)]);
    let again = body.insns.len();
    body.add([Insn::Load(I, index), Insn::Load(I, 0)]);
    let fill = |body: &mut Body| {
        body.add([Insn::Load(L, rows), Insn::Load(I, index)]);
        body.add((1..rows).map(|length| Insn::Load(I, length)));
        body.add([
            Insn::NewArray(array.get(1..).unwrap_or_default().into(), depth - 1),
            Insn::SetElement(L),
        ]);
        body.add([Insn::Increment(index, 1), Insn::Goto(again)]);
    };
    body.unless(|done| Insn::If(Relation::GE, done), fill);
    body.with([Insn::Load(L, rows), Insn::Return(L)])
}

/// Gives the constants of an enum.
pub fn values(class: &str) -> Insn {
    Insn::call(Dispatch::Static, class, "values", &format!("()[{}", of_class(class)))
}

/// The class of the boxes for a primitive.
pub fn box_class(primitive: &str) -> Option<String> {
    let (_, name, _) = PRIMITIVES.into_iter().find(|&(letter, ..)| letter == primitive)?;
    Some(match name {
        "int" => "java/lang/Integer".into(),
        "char" => "java/lang/Character".into(),
        _ => format!("java/lang/{}{}", name[..1].to_uppercase(), &name[1..]),
    })
}

/// The primitive in the boxes with this descriptor.
pub fn primitive_of(descriptor: &str) -> Option<&'static str> {
    let is_it = |letter: &&str| box_class(letter).is_some_and(|it| of_class(&it) == descriptor);
    PRIMITIVES.into_iter().map(|(letter, ..)| letter).find(is_it)
}

/// Boxes a primitive, and leaves a reference as it is.
pub fn boxing(descriptor: &str) -> Insn {
    box_class(descriptor).map_or(Insn::NOTHING, |class| {
        Insn::call(Dispatch::Static, &class, "valueOf", &format!("({descriptor})L{class};"))
    })
}
