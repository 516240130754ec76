//! The concatenation of strings.

use heapwright_jvm::descriptor::signature;
use heapwright_jvm::flags;

use super::Made;
use crate::insn::Letter::{self, B, L, S};
use crate::insn::{Argument, Body, Dispatch, Insn, Site};
use crate::kinds::{OBJECT, STRING};
use crate::linker::{Constant, Routine};

const BUILDER: &str = "java/lang/StringBuilder";
/// In a recipe, these stand for the next argument and the next constant.
const ARGUMENT: u16 = 1;
const CONSTANT: u16 = 2;

/// Most text is the message of an exception, so what cannot be worked out stops nothing until it
/// is used.
pub fn concatenation(made: &mut Made, mut body: Body, site: &Site) -> Body {
    let (descriptor, types) = (&site.member.descriptor, signature(&site.member.descriptor).0);
    let mut texts = site.args.iter().map(|argument| match argument {
        Argument::Text(units) => Insn::Constant(Constant::Text(units.clone())),
        _ => Insn::Unknown(L),
    });
    let recipe = match texts.next() {
        Some(Insn::Constant(Constant::Text(recipe))) => recipe,
        _ => vec![ARGUMENT; types.len()],
    };
    let mut args = body.all_params().into_iter().zip(types);
    let is_plain = |unit: &u16| ![ARGUMENT, CONSTANT].contains(unit);
    let parts = recipe.chunk_by(|a, b| is_plain(a) && is_plain(b)).filter_map(|part| match part {
        [ARGUMENT] => args.next().map(|(load, ty)| (vec![load], ty)),
        [CONSTANT] => texts.next().map(|text| (vec![text], STRING)),
        _ => Some((vec![Insn::Constant(Constant::Text(part.into()))], STRING)),
    });
    let join = Routine::Method(made.class.name.clone(), made.bodies.len());
    made.add("join", descriptor, flags::STATIC, joined(Body::taking(body.params.clone()), parts));
    body.add(body.all_params());
    let attempt = |failed| Insn::Attempt(join.clone(), descriptor.clone(), failed);
    body.unless(attempt, |body| body.add([Insn::Return(L)]));
    body.with([Insn::Unknown(L), Insn::Return(L)])
}

/// Each part is the code that gives a value, and that value's descriptor.
pub fn joined<'a>(mut body: Body, parts: impl Iterator<Item = (Vec<Insn>, &'a str)>) -> Body {
    body.add([
        Insn::New(BUILDER.into()),
        Insn::DUP,
        Insn::call(Dispatch::Special, BUILDER, "<init>", "()V"),
    ]);
    for (code, ty) in parts {
        let ty = match Letter::of(ty) {
            B | S => "I",
            L if ty != STRING => OBJECT,
            _ => ty,
        };
        body.add(code);
        body.add([Insn::call(Dispatch::Virtual, BUILDER, "append", &format!("({ty})L{BUILDER};"))]);
    }
    body.with([
        Insn::call(Dispatch::Virtual, BUILDER, "toString", &format!("(){STRING}")),
        Insn::Return(L),
    ])
}
