//! Lambdas and method references: a class with a field for each captured value.

use heapwright_jvm::descriptor::{PRIMITIVES, class_name, of_class, signature};
use heapwright_jvm::{Field, Member as Declared, flags};

use super::{Made, malformed};
use crate::Result;
use crate::insn::Letter::{self, D, F, I, J, L, V};
use crate::insn::{Argument, Body, Dispatch, Insn, Member, Site};
use crate::linker::Constant;
use crate::routines::{box_class, boxing, primitive_of};

/// Gives the body that makes one.
pub fn write(made: &mut Made, mut body: Body, site: &Site) -> Result<Body> {
    let [
        Argument::Signature(erased),
        Argument::Method(dispatch, target),
        Argument::Signature(exact),
        more @ ..,
    ] = &site.args[..]
    else {
        return Err(malformed(site));
    };
    let (captured, interface) = signature(&site.member.descriptor);
    let name = made.class.name.clone();
    let field = |(index, ty): (usize, &&str)| Member::new(&name, &format!("arg${}", index + 1), ty);
    let fields = Vec::from_iter(captured.iter().enumerate().map(field));
    for Member { name, descriptor, .. } in fields.iter().cloned() {
        made.class.fields.push(Field {
            member: Declared { name, descriptor, signature: None, flags: 0 },
            constant: None,
        });
    }
    // What follows is flags, then counted lists of further interfaces and of bridges.
    let (mut interfaces, mut descriptors) = (vec![interface], vec![erased]);
    for argument in more {
        match argument {
            Argument::Class(marker) => interfaces.push(marker),
            Argument::Signature(bridge) => descriptors.push(bridge),
            _ => {}
        }
    }
    if matches!(more.first(), Some(Argument::Number(_, flags)) if flags & 1 != 0) {
        interfaces.push("Ljava/io/Serializable;");
    }
    made.class.interfaces =
        interfaces.into_iter().filter_map(class_name).map(String::from).collect();
    for descriptor in descriptors {
        let method = forward(descriptor, exact, &fields, *dispatch, target);
        made.add(&site.member.name, descriptor, flags::PUBLIC, method);
    }
    body.add([if fields.is_empty() {
        Insn::Constant(Constant::Instance(name))
    } else {
        Insn::New(name)
    }]);
    for (index, field) in fields.into_iter().enumerate() {
        body.add([Insn::DUP, body.param(index), Insn::Put(field)]);
    }
    Ok(body.with([Insn::Return(L)]))
}

/// A method of the interface, which is used at the `exact` types.
fn forward(
    descriptor: &str,
    exact: &str,
    fields: &[Member],
    dispatch: Dispatch,
    target: &Member,
) -> Body {
    let ((given, result), (exact, exact_result)) = (signature(descriptor), signature(exact));
    let (owner, (mut wanted, mut returned)) =
        (of_class(&target.class), signature(&target.descriptor));
    let mut body = Body { has_receiver: true, ..Body::taking(Letter::all(descriptor, true).0) };
    if target.name == "<init>" {
        body.add([Insn::New(target.class.clone()), Insn::DUP]);
        returned = &owner;
    } else if dispatch != Dispatch::Static {
        wanted.insert(0, &owner);
    }
    body.add(fields.iter().flat_map(|field| [Insn::Load(L, 0), Insn::Get(field.clone())]));
    let types = given.into_iter().zip(exact).zip(wanted.into_iter().skip(fields.len()));
    for (index, ((given, exact), wanted)) in types.enumerate() {
        body.add([body.param(index + 1)]);
        body.add(convert(given, exact).into_iter().chain(convert(exact, wanted)));
    }
    body.add([Insn::Call(dispatch, target.clone())]);
    body.with(convert(returned, exact_result)).with([Insn::Return(Letter::of(result))])
}

/// Casts, boxes, unboxes or widens, as an assignment would.
fn convert(from: &str, to: &str) -> Vec<Insn> {
    let on_stack = |letter| if matches!(letter, J | F | D) { letter } else { I };
    match (Letter::of(from), Letter::of(to)) {
        _ if from == to => Vec::new(),
        (from, V) => vec![Insn::pop(from)],
        (L, L) => vec![Insn::Cast(to.into())],
        (L, _) => {
            let primitive = primitive_of(from).unwrap_or(to);
            let class = box_class(primitive).unwrap_or_default();
            let name = PRIMITIVES.into_iter().find(|it| it.0 == primitive).map_or("", |it| it.1);
            let value = Insn::call(
                Dispatch::Virtual,
                &class,
                &format!("{name}Value"),
                &format!("(){primitive}"),
            );
            [vec![Insn::Cast(of_class(&class)), value], convert(primitive, to)].concat()
        }
        (_, L) => {
            let primitive = primitive_of(to).unwrap_or(from);
            [convert(from, primitive), vec![boxing(primitive)]].concat()
        }
        (from, to) => vec![Insn::Convert(on_stack(from), on_stack(to))],
    }
}
