//! `Unsafe` and `VarHandle`, on which the JDK builds its atomics. With one thread, every mode of
//! access is a plain one.

use heapwright_jvm::Method;
use heapwright_jvm::descriptor::signature;
use heapwright_machine::ir::Arith;

use super::Reflection;
use crate::Result;
use crate::insn::Letter::{self, I, J, L, V};
use crate::insn::{Body, Insn, Member};
use crate::kinds::MIRROR;
use crate::linker::{Constant, Question};
use crate::natives::Native;

/// A handle is a `long[]` of a field's offset and its letter.
const HANDLE: &str = "[J";

/// What an access does, by the start of its name.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Get,
    Set,
    /// These two are conditional. The first says whether it stored, and the other what it found.
    CompareAndSet,
    CompareAndExchange,
    GetAndSet,
    GetAndAdd,
}

impl Access {
    fn named(name: &str) -> Option<Access> {
        let starts = [
            ("getAndSet", Some(Access::GetAndSet)),
            ("getAndAdd", Some(Access::GetAndAdd)),
            ("getAnd", None),
            ("get", Some(Access::Get)),
            ("put", Some(Access::Set)),
            ("set", Some(Access::Set)),
            ("compareAndSet", Some(Access::CompareAndSet)),
            ("weakCompareAndSet", Some(Access::CompareAndSet)),
            ("compareAndExchange", Some(Access::CompareAndExchange)),
        ];
        starts.into_iter().find(|(start, _)| name.starts_with(start))?.1
    }

    /// How many values it is given.
    fn operands(self) -> usize {
        match self {
            Access::Get => 0,
            Access::CompareAndSet | Access::CompareAndExchange => 2,
            _ => 1,
        }
    }

    /// Takes an address from the stack, and leaves any result. The values are the last parameters.
    fn write(self, body: &mut Body, letter: Letter) -> Letter {
        let spare = body.params.iter().map(|it| it.slots() as u16).sum();
        let (address, old) = (Insn::Load(L, spare), Insn::Load(letter, spare + 1));
        let last = |back: usize| body.param(body.params.len().saturating_sub(back));
        let (expected, new) = (last(2), last(1));
        body.add([Insn::Store(L, spare)]);
        if self != Access::Set {
            body.add([address.clone(), Insn::Peek(letter), Insn::Store(letter, spare + 1)]);
        }
        let store = [address.clone(), new.clone(), Insn::Poke(letter)];
        match self {
            Access::Get => {}
            Access::Set | Access::GetAndSet => body.add(store),
            Access::GetAndAdd => {
                body.add([
                    address,
                    old.clone(),
                    new,
                    Insn::Arith(letter, Arith::Add),
                    Insn::Poke(letter),
                ]);
            }
            Access::CompareAndSet | Access::CompareAndExchange => {
                let differ = if letter.slots() == 2 {
                    Insn::Compare(J, 0)
                } else {
                    Insn::Arith(L, Arith::Xor)
                };
                body.add([old.clone(), expected, differ, Insn::DUP]);
                body.if_zero(store);
                if self == Access::CompareAndSet {
                    body.unless_zero([Insn::int(0), Insn::Return(I)]);
                    body.add([Insn::int(1)]);
                    return I;
                }
                body.add([Insn::pop(I)]);
            }
        }
        body.add([if self == Access::Set { Insn::NOTHING } else { old }]);
        if self == Access::Set { V } else { letter }
    }
}

/// Leaves the result on the stack. False if the method is none of these.
pub fn write(body: &mut Body, method: &Method) -> bool {
    let (params, result) = signature(&method.descriptor);
    let field = |body: &Body, native| {
        [body.param(1), body.param(2), Insn::Native(native, format!("({MIRROR}L;)J"))]
    };
    match (&*method.name, Access::named(&method.name)) {
        ("registerNatives" | "loadFence" | "storeFence" | "fullFence" | "storeStoreFence", _) => {}
        ("ensureClassInitialized", _) => {}
        ("arrayBaseOffset0", _) => body.add([Insn::int(0)]),
        ("arrayIndexScale0", _) => {
            let scale = Insn::Ask(Question::Reflection(Reflection::Scale), format!("({MIRROR})I"));
            body.add([body.param(1), scale]);
        }
        ("objectFieldOffset1", _) => body.add(field(body, Native::FieldOffset)),
        ("lookup", _) => {
            body.add([Insn::Constant(Constant::Instance(
                "java/lang/invoke/MethodHandles$Lookup".into(),
            ))]);
        }
        ("findVarHandle", _) => {
            body.add([Insn::int(2), Insn::NewArray(HANDLE.into(), 1)]);
            for (native, index) in [(Native::FieldOffset, 0), (Native::FieldLetter, 1)] {
                body.add([Insn::DUP, Insn::int(index)].into_iter().chain(field(body, native)));
                body.add([Insn::SetElement(J)]);
            }
        }
        ("arrayElementVarHandle", _) => body.add([Insn::int(0), Insn::NewArray(HANDLE.into(), 1)]),
        (_, Some(access))
            if method.is(heapwright_jvm::flags::NATIVE)
                && params.get(1) == Some(&"J")
                && Letter::of(params[0]) == L =>
        {
            body.add([body.param(1), body.param(2), Insn::Displace]);
            access.write(body, Letter::of(params.get(2).unwrap_or(&result)));
        }
        _ => return false,
    }
    true
}

/// A call of a `VarHandle`, whose descriptor is whatever the caller has. It takes the handle first.
pub fn var_handle(call: &Member) -> Result<Body> {
    let unknown = || format!("reflection (`VarHandle.{}`)", call.name);
    let (params, result) = Letter::all(&call.descriptor, true);
    let access = Access::named(&call.name).ok_or_else(unknown)?;
    let letter = params.last().copied().filter(|_| access != Access::Get).unwrap_or(result);
    let mut body = Body::taking(params);
    let handle = |index| [Insn::Load(L, 0), Insn::int(index), Insn::Element(J)];
    // A handle converts between types, which an access to memory would not.
    match body.params.len().saturating_sub(access.operands()) {
        2 => {
            body.add(handle(1).into_iter().chain([Insn::Convert(J, I), Insn::int(letter as i64)]));
            body.add([Insn::Arith(I, Arith::Xor)]);
            body.unless_zero([Insn::NotModelled(unknown())]);
            body.add([body.param(1), Insn::DUP, Insn::Touch].into_iter().chain(handle(0)));
        }
        3 => {
            let element =
                if letter == L { "Ljava/lang/Object;".into() } else { format!("{letter:?}") };
            body.add([body.param(1), Insn::DUP, Insn::Touch, Insn::Is(format!("[{element}"))]);
            body.if_zero([Insn::NotModelled(unknown())]);
            body.add([body.param(1), body.param(2), Insn::Convert(I, J)]);
            body.add([Insn::Number(J, letter.bytes().into()), Insn::Arith(J, Arith::Mul)]);
        }
        _ => return Err(unknown()),
    }
    body.add([Insn::Displace]);
    match access.write(&mut body, letter) {
        given if result == V => body.add([Insn::pop(given)]),
        given if given == result || result == Letter::Z && given == I => {}
        _ => return Err(unknown()),
    }
    Ok(body.with([Insn::Return(result)]))
}
