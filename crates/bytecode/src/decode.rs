//! From a class file to the bodies of its methods.

use std::sync::Arc;

use cafebabe::ClassFile;
use cafebabe::attributes::{AttributeData, BootstrapMethodEntry, CodeData};
use cafebabe::bytecode::{JumpOffset, Opcode, PrimitiveArrayType};
use cafebabe::constant_pool::{
    BootstrapArgument, InvokeDynamic, LiteralConstant, Loadable, MemberRef, MethodHandle,
    NameAndType, ObjectArrayType, ReferenceKind,
};
use heapwright_jvm::descriptor::of_class;
use heapwright_jvm::{Class, flags};
use heapwright_machine::ir::{Arith, Float};

use crate::insn::Letter::{B, C, D, F, I, J, L, S, V};
use crate::insn::{Argument, Body, Dispatch, Handler, Insn, Label, Letter, Member, Relation, Site};
use crate::linker::Constant;

/// One for each method, unless it is abstract or native. The error is a clause.
pub fn bodies(class: &Arc<Class>) -> Result<Vec<Option<Body>>, String> {
    let file = heapwright_jvm::parse(&class.bytes, true)?;
    let body = |(index, declared): (usize, &heapwright_jvm::Method)| {
        let code =
            file.methods.get(index)?.attributes.iter().find_map(|attribute| {
                match &attribute.data {
                    AttributeData::Code(code) => Some(code),
                    _ => None,
                }
            })?;
        let has_receiver = !declared.is(flags::STATIC);
        Some(Body {
            method: Some((class.clone(), declared.name.clone())),
            params: Letter::all(&declared.descriptor, has_receiver).0,
            has_receiver,
            ..Decoder { file: &file, opcodes: &code.bytecode.as_ref()?.opcodes }.body(code)
        })
    };
    Ok(class.methods.iter().enumerate().map(body).collect())
}

struct Decoder<'a, 'f> {
    file: &'a ClassFile<'f>,
    opcodes: &'a [(usize, Opcode<'f>)],
}

impl Decoder<'_, '_> {
    fn body(&self, code: &CodeData) -> Body {
        let label = |offset: u16| self.label(offset.into());
        let tables = code.attributes.iter().flat_map(|attribute| match &attribute.data {
            AttributeData::LineNumberTable(entries) => &entries[..],
            _ => &[],
        });
        let mut lines =
            Vec::from_iter(tables.map(|it| (label(it.start_pc), it.line_number.into())));
        lines.sort_unstable();
        let handlers = code.exception_table.iter().map(|entry| Handler {
            range: label(entry.start_pc)..label(entry.end_pc),
            target: label(entry.handler_pc),
            class: entry.catch_type.as_deref().map(of_class),
        });
        let insns =
            self.opcodes.iter().map(|(offset, opcode)| self.insn(*offset, opcode)).collect();
        Body { insns, lines, handlers: handlers.collect(), ..Body::default() }
    }

    fn label(&self, offset: usize) -> Label {
        self.opcodes.partition_point(|&(start, _)| start < offset)
    }

    #[rustfmt::skip]
    fn insn(&self, offset: usize, opcode: &Opcode) -> Insn {
        use Opcode as O;
        let to = |jump: &JumpOffset| self.label(offset.wrapping_add_signed(*jump as isize));
        let (float, double) = (|x| number(&LiteralConstant::Float(x)), |x| number(&LiteralConstant::Double(x)));
        match opcode {
            O::Nop => Insn::NOTHING, O::AconstNull => Insn::NULL,
            O::IconstM1 => Insn::int(-1), O::Iconst0 => Insn::int(0), O::Iconst1 => Insn::int(1),
            O::Iconst2 => Insn::int(2), O::Iconst3 => Insn::int(3), O::Iconst4 => Insn::int(4),
            O::Iconst5 => Insn::int(5), O::Lconst0 => Insn::Number(J, 0), O::Lconst1 => Insn::Number(J, 1),
            O::Fconst0 => float(0.0), O::Fconst1 => float(1.0), O::Fconst2 => float(2.0),
            O::Dconst0 => double(0.0), O::Dconst1 => double(1.0),
            &O::Bipush(n) => Insn::int(n.into()), &O::Sipush(n) => Insn::int(n.into()),
            O::Ldc(constant) | O::LdcW(constant) | O::Ldc2W(constant) => loadable(constant),

            &O::Iload(n) => Insn::Load(I, n), &O::Istore(n) => Insn::Store(I, n),
            &O::Lload(n) => Insn::Load(J, n), &O::Lstore(n) => Insn::Store(J, n),
            &O::Fload(n) => Insn::Load(F, n), &O::Fstore(n) => Insn::Store(F, n),
            &O::Dload(n) => Insn::Load(D, n), &O::Dstore(n) => Insn::Store(D, n),
            &O::Aload(n) => Insn::Load(L, n), &O::Astore(n) => Insn::Store(L, n),
            &O::Iinc(n, by) => Insn::Increment(n, by.into()),

            O::Baload => Insn::Element(B), O::Bastore => Insn::SetElement(B),
            O::Caload => Insn::Element(C), O::Castore => Insn::SetElement(C),
            O::Saload => Insn::Element(S), O::Sastore => Insn::SetElement(S),
            O::Iaload => Insn::Element(I), O::Iastore => Insn::SetElement(I),
            O::Laload => Insn::Element(J), O::Lastore => Insn::SetElement(J),
            O::Faload => Insn::Element(F), O::Fastore => Insn::SetElement(F),
            O::Daload => Insn::Element(D), O::Dastore => Insn::SetElement(D),
            O::Aaload => Insn::Element(L), O::Aastore => Insn::SetElement(L),

            O::Pop => Insn::pop(I), O::Pop2 => Insn::pop(J), O::Swap => Insn::Shuffle(2, &[1, 0]),
            O::Dup => Insn::DUP, O::Dup2 => Insn::Shuffle(2, &[0, 1, 0, 1]),
            O::DupX1 => Insn::Shuffle(2, &[1, 0, 1]), O::Dup2X1 => Insn::Shuffle(3, &[1, 2, 0, 1, 2]),
            O::DupX2 => Insn::Shuffle(3, &[2, 0, 1, 2]), O::Dup2X2 => Insn::Shuffle(4, &[2, 3, 0, 1, 2, 3]),

            O::Iadd => Insn::Arith(I, Arith::Add), O::Ladd => Insn::Arith(J, Arith::Add),
            O::Isub => Insn::Arith(I, Arith::Sub), O::Lsub => Insn::Arith(J, Arith::Sub),
            O::Imul => Insn::Arith(I, Arith::Mul), O::Lmul => Insn::Arith(J, Arith::Mul),
            O::Idiv => Insn::Arith(I, Arith::Div), O::Ldiv => Insn::Arith(J, Arith::Div),
            O::Irem => Insn::Arith(I, Arith::Rem), O::Lrem => Insn::Arith(J, Arith::Rem),
            O::Ishl => Insn::Arith(I, Arith::Shl), O::Lshl => Insn::Arith(J, Arith::Shl),
            O::Ishr => Insn::Arith(I, Arith::Shr), O::Lshr => Insn::Arith(J, Arith::Shr),
            O::Iushr => Insn::Arith(I, Arith::UnsignedShr), O::Lushr => Insn::Arith(J, Arith::UnsignedShr),
            O::Iand => Insn::Arith(I, Arith::And), O::Land => Insn::Arith(J, Arith::And),
            O::Ior => Insn::Arith(I, Arith::Or), O::Lor => Insn::Arith(J, Arith::Or),
            O::Ixor => Insn::Arith(I, Arith::Xor), O::Lxor => Insn::Arith(J, Arith::Xor),
            O::Fadd => Insn::Real(F, Float::Add), O::Dadd => Insn::Real(D, Float::Add),
            O::Fsub => Insn::Real(F, Float::Sub), O::Dsub => Insn::Real(D, Float::Sub),
            O::Fmul => Insn::Real(F, Float::Mul), O::Dmul => Insn::Real(D, Float::Mul),
            O::Fdiv => Insn::Real(F, Float::Div), O::Ddiv => Insn::Real(D, Float::Div),
            O::Frem => Insn::Real(F, Float::Rem), O::Drem => Insn::Real(D, Float::Rem),
            O::Ineg => Insn::Negate(I), O::Lneg => Insn::Negate(J),
            O::Fneg => Insn::Negate(F), O::Dneg => Insn::Negate(D),

            O::I2b => Insn::Convert(I, B), O::I2c => Insn::Convert(I, C), O::I2s => Insn::Convert(I, S),
            O::I2l => Insn::Convert(I, J), O::I2f => Insn::Convert(I, F), O::I2d => Insn::Convert(I, D),
            O::L2i => Insn::Convert(J, I), O::L2f => Insn::Convert(J, F), O::L2d => Insn::Convert(J, D),
            O::F2i => Insn::Convert(F, I), O::F2l => Insn::Convert(F, J), O::F2d => Insn::Convert(F, D),
            O::D2i => Insn::Convert(D, I), O::D2l => Insn::Convert(D, J), O::D2f => Insn::Convert(D, F),
            O::Lcmp => Insn::Compare(J, 0),
            O::Fcmpl => Insn::Compare(F, -1), O::Fcmpg => Insn::Compare(F, 1),
            O::Dcmpl => Insn::Compare(D, -1), O::Dcmpg => Insn::Compare(D, 1),

            O::Ifeq(by) | O::Ifnull(by) => Insn::IfZero(Relation::EQ, to(by)),
            O::Ifne(by) | O::Ifnonnull(by) => Insn::IfZero(Relation::NE, to(by)),
            O::IfIcmpeq(by) | O::IfAcmpeq(by) => Insn::If(Relation::EQ, to(by)),
            O::IfIcmpne(by) | O::IfAcmpne(by) => Insn::If(Relation::NE, to(by)),
            O::Iflt(by) => Insn::IfZero(Relation::LT, to(by)), O::IfIcmplt(by) => Insn::If(Relation::LT, to(by)),
            O::Ifle(by) => Insn::IfZero(Relation::LE, to(by)), O::IfIcmple(by) => Insn::If(Relation::LE, to(by)),
            O::Ifgt(by) => Insn::IfZero(Relation::GT, to(by)), O::IfIcmpgt(by) => Insn::If(Relation::GT, to(by)),
            O::Ifge(by) => Insn::IfZero(Relation::GE, to(by)), O::IfIcmpge(by) => Insn::If(Relation::GE, to(by)),
            O::Goto(by) => Insn::Goto(to(by)),
            O::Tableswitch(table) => {
                let cases = (i64::from(table.low)..).zip(table.jumps.iter().map(to));
                Insn::Switch(cases.collect(), to(&table.default))
            }
            O::Lookupswitch(table) => {
                let cases = table.match_offsets.iter().map(|(key, by)| (i64::from(*key), to(by)));
                Insn::Switch(cases.collect(), to(&table.default))
            }
            O::Ireturn => Insn::Return(I), O::Lreturn => Insn::Return(J), O::Freturn => Insn::Return(F),
            O::Dreturn => Insn::Return(D), O::Areturn => Insn::Return(L), O::Return => Insn::Return(V),
            O::Athrow => Insn::Throw,

            O::Getfield(field) => Insn::Get(member(field)), O::Getstatic(field) => Insn::GetStatic(member(field)),
            O::Putfield(field) => Insn::Put(member(field)), O::Putstatic(field) => Insn::PutStatic(member(field)),
            O::Invokestatic(method) => Insn::Call(Dispatch::Static, member(method)),
            O::Invokespecial(method) => Insn::Call(Dispatch::Special, member(method)),
            O::Invokevirtual(method) | O::Invokeinterface(method, _) => Insn::Call(Dispatch::Virtual, member(method)),
            O::Invokedynamic(site) => self.site(site),
            O::New(class) => Insn::New(class.to_string()),
            O::Newarray(element) => Insn::NewArray(primitive_array(*element).into(), 1),
            O::Anewarray(element) => Insn::NewArray(format!("[{}", descriptor(element)), 1),
            O::Multianewarray(array, depth) => Insn::NewArray(descriptor(array), (*depth).into()),
            O::Arraylength => Insn::Length,
            O::Checkcast(class) => Insn::Cast(descriptor(class)), O::Instanceof(class) => Insn::Is(descriptor(class)),
            // There is one thread.
            O::Monitorenter | O::Monitorexit => Insn::Touch,
            O::Jsr(_) | O::Ret(_) => Insn::NotModelled("`finally` as compilers before Java 6 wrote it".into()),
            O::Breakpoint | O::Impdep1 | O::Impdep2 => Insn::NotModelled("a reserved opcode".into()),
        }
    }

    fn site(&self, site: &InvokeDynamic) -> Insn {
        let mut tables = self.file.attributes.iter().flat_map(|attribute| match &attribute.data {
            AttributeData::BootstrapMethods(entries) => &entries[..],
            _ => &[],
        });
        let number = usize::from(site.attr_index);
        let Some(BootstrapMethodEntry { method, arguments }) = tables.nth(number) else {
            return Insn::NotModelled("an `invokedynamic` without a bootstrap method".into());
        };
        Insn::Site(Arc::new(Site {
            member: named(&self.file.this_class, &site.name_and_type),
            number,
            bootstrap: named(&method.class_name, &method.member_ref),
            args: arguments.iter().map(argument).collect(),
        }))
    }
}

fn named(class: &str, NameAndType { name, descriptor }: &NameAndType) -> Member {
    Member::new(class, name, descriptor)
}

fn member(member: &MemberRef) -> Member {
    named(&member.class_name, &member.name_and_type)
}

fn descriptor(class: &ObjectArrayType) -> String {
    match class {
        ObjectArrayType::ArrayType(array) => array.to_string(),
        ObjectArrayType::BinaryName(name) => of_class(name),
    }
}

fn primitive_array(element: PrimitiveArrayType) -> &'static str {
    match element {
        PrimitiveArrayType::Boolean => "[Z",
        PrimitiveArrayType::Char => "[C",
        PrimitiveArrayType::Float => "[F",
        PrimitiveArrayType::Double => "[D",
        PrimitiveArrayType::Byte => "[B",
        PrimitiveArrayType::Short => "[S",
        PrimitiveArrayType::Int => "[I",
        PrimitiveArrayType::Long => "[J",
    }
}

fn loadable(constant: &Loadable) -> Insn {
    match constant {
        Loadable::LiteralConstant(constant) => number(constant),
        Loadable::ClassInfo(name) => Insn::mirror(&of_class(name)),
        _ => Insn::NotModelled("reflection (a method handle or a dynamic constant)".into()),
    }
}

/// Or a string.
fn number(constant: &LiteralConstant) -> Insn {
    match literal(constant) {
        Argument::Number(letter, bits) => Insn::Number(letter, bits),
        Argument::Text(units) => Insn::Constant(Constant::Text(units)),
        _ => Insn::NULL,
    }
}

fn literal(constant: &LiteralConstant) -> Argument {
    match constant {
        &LiteralConstant::Integer(number) => Argument::Number(I, number.into()),
        &LiteralConstant::Long(number) => Argument::Number(J, number),
        LiteralConstant::Float(real) => Argument::Number(F, (real.to_bits() as i32).into()),
        LiteralConstant::Double(real) => Argument::Number(D, real.to_bits() as i64),
        LiteralConstant::String(text) => Argument::Text(text.encode_utf16().collect()),
        LiteralConstant::StringBytes(bytes) => Argument::Text(units(bytes)),
    }
}

/// A class file spells each UTF-16 unit as UTF-8 would a code point, even half of a pair.
fn units(bytes: &[u8]) -> Vec<u16> {
    let spellings = bytes.chunk_by(|_, next| next & 0xc0 == 0x80);
    let unit = |spelling: &[u8]| {
        let lead = if spelling.len() == 1 { spelling[0] } else { spelling[0] & 0x1f };
        spelling[1..].iter().fold(u16::from(lead), |unit, byte| unit << 6 | u16::from(byte & 0x3f))
    };
    spellings.map(unit).collect()
}

fn argument(argument: &BootstrapArgument) -> Argument {
    match argument {
        BootstrapArgument::LiteralConstant(constant) => literal(constant),
        BootstrapArgument::ClassInfo(name) => Argument::Class(of_class(name)),
        BootstrapArgument::MethodType(descriptor) => Argument::Signature(descriptor.to_string()),
        BootstrapArgument::MethodHandle(MethodHandle { kind, class_name, member_ref, .. }) => {
            use ReferenceKind as R;
            let member = named(class_name, member_ref);
            match kind {
                R::InvokeStatic => Argument::Method(Dispatch::Static, member),
                R::InvokeSpecial | R::NewInvokeSpecial => {
                    Argument::Method(Dispatch::Special, member)
                }
                R::InvokeVirtual | R::InvokeInterface => {
                    Argument::Method(Dispatch::Virtual, member)
                }
                _ => Argument::Field(member),
            }
        }
    }
}
