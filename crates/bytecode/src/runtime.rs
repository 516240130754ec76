//! The linker, as the machine sees it.

use heapwright_heap::{BoxKind, Boxed, Symbol, TypeId};
use heapwright_jvm::descriptor::of_class;
use heapwright_machine::ir::{Function, FunctionId, Selector, Tag};
use heapwright_machine::{
    Exception, Fault, Layout, Memory, Objects, Reading, Runtime, Stop, Value,
};

use crate::insn::{Letter, Member};
use crate::kinds::OBJECT;
use crate::library::Reflection;
use crate::linker::{Linker, NO, Question, Routine, YES};
use crate::lower;
use crate::natives::Native;

/// The exceptions that natives and instructions raise, without a statement that throws them.
const RAISED: [&str; 9] = [
    "java.lang.ArrayIndexOutOfBoundsException",
    "java.lang.ArrayStoreException",
    "java.lang.ArithmeticException",
    "java.lang.ClassCastException",
    "java.lang.CloneNotSupportedException",
    "java.lang.IllegalArgumentException",
    "java.lang.NegativeArraySizeException",
    "java.lang.NoSuchFieldException",
    "java.lang.NullPointerException",
];

impl Linker {
    fn descriptor(&self, ty: TypeId) -> String {
        let class =
            self.types.class(ty).map(|class| of_class(&class.binary_name.replace('.', "/")));
        class.unwrap_or(OBJECT.into())
    }
}

impl Runtime for Linker {
    fn entry(&self, symbol: &str) -> Option<FunctionId> {
        let (path, descriptor) = symbol.split_at(symbol.find('(')?);
        let (class, name) = path.rsplit_once('.')?;
        Some(self.id(&Routine::Entry(Member::new(&class.replace('.', "/"), name, descriptor))))
    }

    fn function(&self, id: FunctionId) -> Function {
        lower::function(self, &self.routines.get(id))
    }

    fn select(&self, selector: Selector, tag: Tag) -> u32 {
        let kind = self.kinds.of(tag);
        let truth = |is: bool| if is { YES } else { NO };
        let described = kind.describes.as_deref().unwrap_or_default();
        match self.questions.get(selector) {
            Question::Fits(wanted) => truth(self.loader.fits(&kind.descriptor, &wanted)),
            Question::Describes(wanted) => truth(self.loader.fits(described, &wanted)),
            Question::Element => {
                self.selector(&Question::Fits(kind.element().unwrap_or(OBJECT).into())).unwrap_or(0)
            }
            Question::Method { name, descriptor, package } => {
                let found =
                    self.loader.select(&kind.above, (&name, &descriptor), package.as_deref());
                let missing = || {
                    Routine::Missing(format!("a call of `{name}`, which `{}` lacks", kind.name()))
                };
                self.id(&found.map_or_else(missing, |found| found.routine()))
            }
            Question::Mirror => {
                self.id(&Routine::Reflection(Reflection::Itself, kind.descriptor.clone()))
            }
            Question::Reflection(query) => self.id(&Routine::Reflection(query, described.into())),
        }
    }

    fn native(&self, native: u32, args: &[Value], memory: &mut dyn Objects) -> Result<Value, Stop> {
        self.run(Native::numbered(native), args, memory).map(Value::of)
    }

    fn is_spelling(&self, native: u32) -> bool {
        Native::numbered(native) == Native::Spelt
    }

    fn class_of<'f>(&self, fault: &'f Fault) -> Option<&'f str> {
        Some(match fault {
            // A large index leads far from null.
            Fault::Null(_) | Fault::Wild(_) => "java.lang.NullPointerException",
            Fault::OutOfBounds(_) => "java.lang.ArrayIndexOutOfBoundsException",
            Fault::DivisionByZero => "java.lang.ArithmeticException",
            Fault::StackOverflow => "java.lang.StackOverflowError",
            Fault::Thrown(thrown) => &thrown.class,
            _ => return None,
        })
    }

    fn raiser(&self, fault: &Fault) -> Option<FunctionId> {
        let class = self.class_of(fault)?;
        RAISED.into_iter().find(|&known| known == class).map(|it| self.id(&Routine::Raiser(it)))
    }

    fn exception(&self, object: u64, memory: &mut dyn Reading) -> Exception {
        let message = self.read(object, "detailMessage", 8, memory);
        let message = message.and_then(|string| self.read_string(string, memory)).ok();
        let class = self.kinds.of(memory.tag(object).unwrap_or(0)).name();
        Exception {
            class,
            message: message.as_deref().map(String::from_utf16_lossy),
            object: Some(object),
        }
    }

    fn is_instance(&self, fault: &Fault, class: TypeId) -> bool {
        let thrown = self.class_of(fault).map(|name| of_class(&name.replace('.', "/")));
        thrown.is_some_and(|thrown| self.loader.fits(&thrown, &self.descriptor(class)))
    }

    fn tag_of(&self, ty: TypeId) -> Tag {
        self.tag(&self.descriptor(ty)).unwrap_or(0)
    }

    fn layout(&self, tag: Tag) -> Layout {
        self.kinds.of(tag).layout(&self.loader, &self.types)
    }

    fn unbox(&self, object: u64, mut memory: &Memory) -> Option<u64> {
        let of = self.kinds.of(memory.tag(object).ok()?);
        let kind = of.boxes?;
        let value =
            move || memory.need(object, Letter::of(&of.fields.first()?.descriptor).bytes()).ok();
        Some(match kind {
            BoxKind::String => {
                Boxed::Text(self.read_string(object, &mut memory).ok()?.into()).word()
            }
            BoxKind::Enum(_) => {
                kind.word(self.read(object, "ordinal", 4, &mut memory).ok()?.into())
            }
            BoxKind::Double => Boxed::Real(kind, value()?).word(),
            BoxKind::Float => {
                Boxed::Real(kind, f64::from(f32::from_bits(value()? as u32)).to_bits()).word()
            }
            BoxKind::Character => kind.word((value()? as u16).into()),
            _ => kind.word((value()? as i64).into()),
        })
    }

    fn boxer(&self, word: u64) -> (FunctionId, u64) {
        let (kind, argument) = match Boxed::of(word) {
            Some(Boxed::Number(kind @ (BoxKind::Float | BoxKind::Double), whole)) => {
                (kind, (whole as f64).to_bits())
            }
            Some(Boxed::Number(kind, number)) => (kind, number as u64),
            Some(Boxed::Real(kind, bits)) => (kind, bits),
            _ => (BoxKind::String, word),
        };
        (self.id(&Routine::Boxer(kind)), argument)
    }

    fn locator(&self, symbol: &Symbol) -> FunctionId {
        self.id(&Routine::Locator(symbol.name.clone()))
    }
}
