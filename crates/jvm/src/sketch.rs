//! The code of methods, reduced to the steps that tell how fields are used. It steers guesses and
//! warnings, and is never run.

use std::sync::Arc;

use cafebabe::attributes::{AttributeData, CodeData};
use cafebabe::bytecode::Opcode;
use cafebabe::constant_pool::{LiteralConstant, Loadable, MemberRef, ObjectArrayType};

use crate::class::{Class, Classes, Member, flags};
use crate::descriptor::signature;

/// A field or a method, as an instruction names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Get(Mention),
    Put(Mention),
    GetStatic(Mention),
    Call(Mention),
    New(String),
    NewArray,
    Cast(String),
    Load(u16),
    Store(u16),
    Number(i64),
    Null,
    Dup,
    Add,
    /// A branch on whether one value is zero or null.
    TestZero,
    /// A branch on whether two are equal.
    TestEqual,
    /// Any other branch.
    Test,
    Jump,
    Return,
    Throw,
    Other,
}

pub struct Sketch {
    /// The class that declares it.
    pub owner: String,
    pub method: Member,
    /// The names of the declared parameters, where the class file has them.
    pub params: Vec<Option<String>>,
    pub steps: Vec<Step>,
}

impl Sketch {
    pub fn is_constructor(&self) -> bool {
        self.method.name == "<init>"
    }

    /// Each step, with all that follow it.
    pub fn tails(&self) -> impl Iterator<Item = &[Step]> {
        (0..self.steps.len()).map(|at| &self.steps[at..])
    }

    /// What follows each read of a field.
    pub fn reads<'a>(&'a self, field: &'a Member) -> impl Iterator<Item = &'a [Step]> {
        self.tails().filter_map(|tail| match tail {
            [Step::Get(read), rest @ ..] if read.is(field) => Some(rest),
            _ => None,
        })
    }

    /// What comes before each write of a field, without the copies that a chain of `=` makes.
    pub fn writes<'a>(&'a self, field: &'a Member) -> impl Iterator<Item = &'a [Step]> {
        let steps = self.steps.iter().enumerate();
        let places = steps.filter(|(_, step)| matches!(step, Step::Put(put) if put.is(field)));
        places.map(|(at, _)| {
            let mut before = &self.steps[..at];
            while let [rest @ .., Step::Dup] | [rest @ .., Step::Dup, Step::Put(_)] = before {
                before = rest;
            }
            before
        })
    }

    /// Whether it tests a field for zero or null, at once or through a variable.
    pub fn tests(&self, field: &Member) -> bool {
        self.reads(field).any(|rest| match rest {
            [Step::TestZero, ..] | [Step::Dup, Step::Store(_), Step::TestZero, ..] => true,
            [Step::Store(local), rest @ ..] => {
                rest.windows(2).any(|pair| pair == [Step::Load(*local), Step::TestZero])
            }
            _ => false,
        })
    }
}

impl Mention {
    /// The class is left out, since code may name any subclass of the one that declares it.
    pub fn is(&self, member: &Member) -> bool {
        self.name == member.name && self.descriptor == member.descriptor
    }
}

impl Class {
    /// Those of the methods that have code. None, if that cannot be read.
    pub fn sketches(&self) -> Vec<Sketch> {
        let Ok(file) = cafebabe::parse_class(&self.bytes) else { return Vec::new() };
        let sketches = file.methods.iter().zip(&self.methods).filter_map(|(read, method)| {
            let code = read.attributes.iter().find_map(|attribute| match &attribute.data {
                AttributeData::Code(code) => Some(code),
                _ => None,
            })?;
            let steps = code.bytecode.as_ref()?.opcodes.iter().map(|(_, opcode)| step(opcode));
            let (owner, params) = (self.name.clone(), param_names(method, code));
            Some(Sketch { owner, method: method.clone(), params, steps: steps.collect() })
        });
        sketches.collect()
    }
}

/// These classes, and those that they extend, enclose or are enclosed by: the code that is likely
/// to touch their fields.
pub fn kin(classes: &dyn Classes, names: impl IntoIterator<Item = String>) -> Vec<Arc<Class>> {
    let (mut pending, mut all) = (Vec::from_iter(names), Vec::<Arc<Class>>::new());
    while let Some(name) = pending.pop() {
        let is_new = name != "java/lang/Object" && all.iter().all(|known| known.name != name);
        let Some(Ok(class)) = is_new.then(|| classes.require(&name)) else { continue };
        let inner = format!("{name}$");
        pending.extend(class.mentions.iter().filter(|other| other.starts_with(&inner)).cloned());
        pending.extend(class.nesting().map(|nested| nested.outer.clone()));
        pending.extend(class.superclass.clone());
        all.push(class);
    }
    all
}

fn param_names(method: &Member, code: &CodeData) -> Vec<Option<String>> {
    let variables = code.attributes.iter().flat_map(|attribute| match &attribute.data {
        AttributeData::LocalVariableTable(variables) => &variables[..],
        _ => &[],
    });
    let mut slot = u16::from(!method.is(flags::STATIC));
    let name = |param: &str| {
        let found = variables.clone().find(|variable| variable.index == slot);
        slot = slot.saturating_add(if matches!(param, "J" | "D") { 2 } else { 1 });
        found.map(|variable| variable.name.to_string())
    };
    signature(&method.descriptor).0.into_iter().map(name).collect()
}

fn step(opcode: &Opcode) -> Step {
    use Opcode::*;
    let mention = |member: &MemberRef| Mention {
        class: member.class_name.to_string(),
        name: member.name_and_type.name.to_string(),
        descriptor: member.name_and_type.descriptor.to_string(),
    };
    match opcode {
        Getfield(field) => Step::Get(mention(field)),
        Putfield(field) => Step::Put(mention(field)),
        Getstatic(field) => Step::GetStatic(mention(field)),
        Invokeinterface(method, _)
        | Invokespecial(method)
        | Invokestatic(method)
        | Invokevirtual(method) => Step::Call(mention(method)),
        New(class) => Step::New(class.to_string()),
        Anewarray(_) | Newarray(_) | Multianewarray(..) => Step::NewArray,
        Checkcast(ObjectArrayType::BinaryName(class)) => Step::Cast(class.to_string()),
        Aload(local) | Iload(local) | Lload(local) => Step::Load(*local),
        Astore(local) | Istore(local) | Lstore(local) => Step::Store(*local),
        AconstNull => Step::Null,
        Dup | DupX1 | Dup2 | Dup2X1 => Step::Dup,
        Iadd | Ladd => Step::Add,
        Ifeq(_) | Ifne(_) | Ifnull(_) | Ifnonnull(_) => Step::TestZero,
        IfIcmpeq(_) | IfIcmpne(_) | IfAcmpeq(_) | IfAcmpne(_) | Lcmp => Step::TestEqual,
        IfIcmpge(_) | IfIcmpgt(_) | IfIcmple(_) | IfIcmplt(_) => Step::Test,
        Ifge(_) | Ifgt(_) | Ifle(_) | Iflt(_) | Lookupswitch(_) | Tableswitch(_) => Step::Test,
        Areturn | Ireturn | Lreturn | Freturn | Dreturn | Return => Step::Return,
        Goto(_) => Step::Jump,
        Athrow => Step::Throw,
        _ => number(opcode).map_or(Step::Other, Step::Number),
    }
}

fn number(opcode: &Opcode) -> Option<i64> {
    use Opcode::*;
    Some(match opcode {
        IconstM1 => -1,
        Iconst0 | Lconst0 => 0,
        Iconst1 | Lconst1 => 1,
        Iconst2 => 2,
        Iconst3 => 3,
        Iconst4 => 4,
        Iconst5 => 5,
        &Bipush(number) => number.into(),
        &Sipush(number) => number.into(),
        Ldc(constant) | LdcW(constant) | Ldc2W(constant) => match *constant {
            Loadable::LiteralConstant(LiteralConstant::Integer(number)) => number.into(),
            Loadable::LiteralConstant(LiteralConstant::Long(number)) => number,
            _ => return None,
        },
        _ => return None,
    })
}
