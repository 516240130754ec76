//! The little of reflection that ordinary code relies on: names, arrays, enums and `assert`.

use heapwright_jvm::descriptor::{PRIMITIVES, class_name, of_class};
use heapwright_jvm::{Class, Method, flags};
use heapwright_machine::ir::Arith;

use crate::Result;
use crate::insn::Letter::{self, I, L};
use crate::insn::{Body, Insn};
use crate::kinds::{MIRROR, OBJECT};
use crate::linker::{Linker, Question};
use crate::routines::values;

/// The methods of `Class` that need nothing but the rest of these.
pub const RUNS_AS_IT_IS: [&str; 8] = [
    "arrayType",
    "asSubclass",
    "cannotCastMsg",
    "cast",
    "enumConstantDirectory",
    "getEnumConstants",
    "getTypeName",
    "toString",
];

/// What a `Class` object can be asked. Each has a routine of its own for each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reflection {
    Itself,
    Name,
    SimpleName,
    Superclass,
    Component,
    Constants,
    IsArray,
    IsPrimitive,
    IsInterface,
    IsEnum,
    HasAssertions,
    IsInstance,
    IsAssignable,
    NewArray,
    /// Of the elements of an array, in bytes.
    Scale,
    /// Itself if it says that it is comparable to itself, and otherwise null.
    IfComparable,
}

/// Leaves the result on the stack. False if the method is none of these.
pub fn write(body: &mut Body, class: &Class, method: &Method) -> bool {
    let query = match (class.name == "java/lang/Class", &*method.name) {
        (true, "getName") => Reflection::Name,
        (true, "getSimpleName") => Reflection::SimpleName,
        (true, "getSuperclass") => Reflection::Superclass,
        (true, "getComponentType" | "componentType") => Reflection::Component,
        (true, "getEnumConstantsShared") => Reflection::Constants,
        (true, "isArray") => Reflection::IsArray,
        (true, "isPrimitive") => Reflection::IsPrimitive,
        (true, "isInterface") => Reflection::IsInterface,
        (true, "isEnum") => Reflection::IsEnum,
        (true, "desiredAssertionStatus") => Reflection::HasAssertions,
        (true, "isInstance") => Reflection::IsInstance,
        (true, "isAssignableFrom") => Reflection::IsAssignable,
        (false, "newArray") => Reflection::NewArray,
        (true, "getPrimitiveClass") => {
            // Constant strings with one text are one object.
            for (descriptor, name, _) in PRIMITIVES {
                body.add([body.param(0), Insn::text(name), Insn::Arith(L, Arith::Xor)]);
                body.if_zero([Insn::mirror(descriptor), Insn::Return(L)]);
            }
            body.add([Insn::mirror("V")]);
            return true;
        }
        (false, "getLength") => {
            for array in ["[Z", "[B", "[C", "[S", "[I", "[J", "[F", "[D", "[Ljava/lang/Object;"] {
                body.add([body.param(0), Insn::DUP, Insn::Touch, Insn::Is(array.into())]);
                body.unless_zero([body.param(0), Insn::Length, Insn::Return(I)]);
            }
            body.add([Insn::Raise("java.lang.IllegalArgumentException")]);
            return true;
        }
        _ => return false,
    };
    let receiver = if body.has_receiver { MIRROR } else { "" };
    let descriptor = format!("({receiver}{}", &method.descriptor[1..]);
    body.add(
        body.all_params().into_iter().chain([Insn::Ask(Question::Reflection(query), descriptor)]),
    );
    true
}

impl Reflection {
    pub fn body(self, linker: &Linker, descriptor: &str) -> Result<Body> {
        let class = class_name(descriptor).map(|name| linker.loader.class(name)).transpose()?;
        let (element, class) = (descriptor.strip_prefix('['), class.as_deref());
        let is_enum = class.is_some_and(|it| it.superclass.as_deref() == Some("java/lang/Enum"));
        let is_interface = class.is_some_and(|class| class.is(flags::INTERFACE));
        let (mirror, truth) = (
            |it: Option<&str>| it.map_or(Insn::NULL, Insn::mirror),
            |is: bool| Insn::int(is.into()),
        );
        let mut body = Body::taking(vec![L, if self == Reflection::NewArray { I } else { L }]);
        let result = match self {
            Reflection::Itself => Insn::mirror(descriptor),
            Reflection::Name => Insn::text(&name(descriptor)),
            Reflection::SimpleName => Insn::text(&simple_name(linker, descriptor)?),
            Reflection::Superclass => {
                let above = class.and_then(|class| class.superclass.as_deref()).map(of_class);
                mirror(element.map(|_| OBJECT).or(above.as_deref()).filter(|_| !is_interface))
            }
            Reflection::Component => mirror(element),
            Reflection::Constants => {
                class.filter(|_| is_enum).map_or(Insn::NULL, |it| values(&it.name))
            }
            Reflection::IsArray => truth(element.is_some()),
            Reflection::IsPrimitive => truth(descriptor.len() == 1),
            Reflection::IsInterface => truth(is_interface),
            Reflection::IsEnum => truth(is_enum),
            // As with `java -ea`.
            Reflection::HasAssertions => truth(class.is_some_and(|class| class.module.is_none())),
            Reflection::IsInstance => {
                body.add([body.param(1)]);
                Insn::Is(descriptor.into())
            }
            Reflection::IsAssignable => {
                body.add([body.param(1), Insn::DUP, Insn::Touch]);
                body.add([Insn::Answer(Question::Describes(descriptor.into())), Insn::int(1)]);
                Insn::Arith(I, Arith::And)
            }
            Reflection::NewArray => {
                body.add([body.param(1)]);
                Insn::NewArray(format!("[{descriptor}"), 1)
            }
            Reflection::Scale => Insn::int(element.map_or(0, |it| Letter::of(it).bytes().into())),
            Reflection::IfComparable => {
                mirror(class.is_some_and(is_comparable).then_some(descriptor))
            }
        };
        // A reference and an `int` are returned alike.
        Ok(body.with([result, Insn::Return(L)]))
    }
}

/// javac bridges `compareTo(Object)` to the method for the class that `Comparable` is given.
fn is_comparable(class: &Class) -> bool {
    let own = format!("(L{};)I", class.name);
    class.interfaces.iter().any(|name| name == "java/lang/Comparable")
        && class.methods.iter().any(|method| method.name == "compareTo" && method.descriptor == own)
}

fn name(descriptor: &str) -> String {
    let primitive = PRIMITIVES.into_iter().find(|&(letter, ..)| letter == descriptor);
    let plain =
        if descriptor == "V" { "void" } else { class_name(descriptor).unwrap_or(descriptor) };
    primitive.map_or(plain, |(_, name, _)| name).replace('/', ".")
}

pub fn simple_name(linker: &Linker, descriptor: &str) -> Result<String> {
    if let Some(element) = descriptor.strip_prefix('[') {
        return Ok(simple_name(linker, element)? + "[]");
    }
    let Some(class) = class_name(descriptor) else { return Ok(name(descriptor)) };
    let (class, last) = (linker.loader.class(class)?, class.rsplit('/').next().unwrap_or(class));
    // javac numbers a local or an anonymous class, and puts any name after that.
    let local =
        last.rsplit_once('$').map(|(_, end)| end).filter(|end| end.starts_with(char::is_numeric));
    let unnested = local.map_or(last, |end| end.trim_start_matches(char::is_numeric));
    Ok(class.nesting().map_or(unnested, |nested| &nested.simple_name).into())
}
