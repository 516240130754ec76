//! Switches on patterns: from a value and the case to start at, to the first case that matches.

use heapwright_jvm::descriptor::signature;

use super::malformed;
use crate::Result;
use crate::insn::Letter::{self, I, L};
use crate::insn::{Argument, Body, Dispatch, Insn, Relation, Site};
use crate::kinds::{OBJECT, STRING};
use crate::linker::Constant;
use crate::routines::{boxing, primitive_of};

pub fn write(mut body: Body, site: &Site) -> Result<Body> {
    let (value, params) = (Insn::Load(L, 0), signature(&site.member.descriptor).0);
    let declared =
        params.first().filter(|ty| Letter::of(ty) == L).ok_or_else(|| malformed(site))?;
    let equals =
        Insn::call(Dispatch::Virtual, "java/lang/Object", "equals", &format!("({OBJECT})Z"));
    body.add([value.clone()]);
    body.if_zero([Insn::int(-1), Insn::Return(I)]);
    for (label, index) in site.args.iter().zip(0..) {
        let matches = match label {
            Argument::Class(class) if Letter::of(class) == L => {
                vec![value.clone(), Insn::Is(class.clone())]
            }
            Argument::Text(text) => {
                let name =
                    Insn::call(Dispatch::Virtual, "java/lang/Enum", "name", &format!("(){STRING}"));
                let name = if site.bootstrap.name == "enumSwitch" { name } else { Insn::NOTHING };
                vec![
                    Insn::Constant(Constant::Text(text.clone())),
                    value.clone(),
                    name,
                    equals.clone(),
                ]
            }
            // The labels for a `Character`, a `Byte` or a `Short` are integers too.
            &Argument::Number(I, number) => {
                let label = boxing(primitive_of(declared).unwrap_or("I"));
                vec![Insn::int(number), label, value.clone(), equals.clone()]
            }
            _ => return Err(malformed(site)),
        };
        body.add([Insn::Load(I, 1), Insn::int(index)]);
        let test = |body: &mut Body| {
            body.add(matches);
            body.unless_zero([Insn::int(index), Insn::Return(I)]);
        };
        body.unless(|next| Insn::If(Relation::GT, next), test);
    }
    Ok(body.with([Insn::int(site.args.len() as i64), Insn::Return(I)]))
}
