//! `toString`, `hashCode` and `equals` of records, as the JDK's `ObjectMethods` has them.

use heapwright_machine::ir::Arith;

use super::malformed;
use super::text::joined;
use crate::Result;
use crate::insn::Letter::{I, L};
use crate::insn::{Argument, Body, Dispatch, Insn, Member, Site};
use crate::kinds::{OBJECT, STRING};
use crate::library::simple_name;
use crate::linker::Linker;
use crate::routines::box_class;

const OBJECTS: &str = "java/util/Objects";

pub fn write(linker: &Linker, mut body: Body, site: &Site) -> Result<Body> {
    let Some(Argument::Class(record)) = site.args.first() else { return Err(malformed(site)) };
    let fields = site.args.iter().filter_map(|argument| match argument {
        Argument::Field(field) => Some(field),
        _ => None,
    });
    let get = |object, field: &Member| vec![Insn::Load(L, object), Insn::Get(field.clone())];
    let call = |class: &str, name, descriptor: String| {
        Insn::call(Dispatch::Static, class, name, &descriptor)
    };
    match &*site.member.name {
        "toString" => {
            let text = |text: String| (vec![Insn::text(&text)], STRING);
            let each = fields.enumerate().flat_map(|(index, field)| {
                let comma = if index > 0 { ", " } else { "" };
                [text(format!("{comma}{}=", field.name)), (get(0, field), &field.descriptor)]
            });
            let start = text(simple_name(linker, record)? + "[");
            return Ok(joined(body, [start].into_iter().chain(each).chain([text("]".into())])));
        }
        "hashCode" => {
            body.add([Insn::int(0)]);
            for field @ Member { descriptor, .. } in fields {
                let hash = match box_class(descriptor) {
                    Some(class) => call(&class, "hashCode", format!("({descriptor})I")),
                    None => call(OBJECTS, "hashCode", format!("({OBJECT})I")),
                };
                body.add(
                    [Insn::int(31), Insn::Arith(I, Arith::Mul)].into_iter().chain(get(0, field)),
                );
                body.add([hash, Insn::Arith(I, Arith::Add)]);
            }
        }
        _ => {
            let differs = [Insn::int(0), Insn::Return(I)];
            body.add([Insn::Load(L, 1), Insn::Is(record.clone())]);
            body.if_zero(differs.clone());
            for field @ Member { descriptor, .. } in fields {
                body.add([get(0, field), get(1, field)].concat());
                if let Some(class) = box_class(descriptor) {
                    body.add([call(&class, "compare", format!("({descriptor}{descriptor})I"))]);
                    body.unless_zero(differs.clone());
                } else {
                    body.add([call(OBJECTS, "equals", format!("({OBJECT}{OBJECT})Z"))]);
                    body.if_zero(differs.clone());
                }
            }
            body.add([Insn::int(1)]);
        }
    }
    Ok(body.with([Insn::Return(I)]))
}
