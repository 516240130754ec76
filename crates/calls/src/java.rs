//! A Java program as a library: each op is called through its method's entry.

use std::sync::Arc;

use heapwright_heap::{TypeId, Types};
use heapwright_jvm::{Catalogue, JavaProgram, flags};
use heapwright_machine::Program;
use heapwright_machine::ir::FunctionId;
use heapwright_shape::Spec;
use heapwright_shape::ir::{Method, Op};

use crate::entries::Entry;
use crate::error::Error;
use crate::roles::Roles;
use crate::search::Library;

/// Java for the machine.
pub fn lower(java: &JavaProgram, spec: &Spec) -> Arc<Program> {
    Arc::new(heapwright_bytecode::program(java, spec))
}

impl Roles {
    pub fn of_methods(catalogue: &Catalogue, spec: &Spec) -> Roles {
        let mut roles = Roles::of_contracts(spec);
        for (role, op) in roles.ops.iter_mut().zip(&spec.ops) {
            role.is_private = op.call.method.as_ref().is_some_and(|of| is_private(catalogue, of));
        }
        roles
    }
}

impl Library {
    /// The ops of a shape file, whose [`Spec::program`] is set.
    pub fn of_methods(catalogue: &Catalogue, spec: &Spec) -> Result<Library, Error> {
        Library::link(spec, Roles::of_methods(catalogue, spec), true)
    }

    pub(crate) fn link(spec: &Spec, roles: Roles, has_contracts: bool) -> Result<Library, Error> {
        let unread =
            || Error::NotModelled { what: "code that has not been read".into(), span: None };
        let program: Arc<Program> = spec.program.clone().ok_or_else(unread)?;
        let entry = |op: &Op| {
            let missing =
                || Error::NotModelled { what: "this call".into(), span: Some(op.call.span) };
            let method = op.call.method.as_ref().ok_or_else(missing)?;
            let function = entry_of(&program, spec, method).ok_or_else(missing)?;
            let arguments = method.params.iter().map(|&ty| Some(ty)).enumerate().collect();
            Ok(Entry { function, arguments })
        };
        let entries = spec.ops.iter().map(entry).collect::<Result<_, Error>>()?;
        Ok(Library::new(spec, program, entries, Vec::new(), roles, has_contracts))
    }
}

pub fn entry_of(program: &Program, spec: &Spec, method: &Method) -> Option<FunctionId> {
    program.function(&method.symbol(&spec.schema.types), 0)
}

pub fn is_private(catalogue: &Catalogue, method: &Method) -> bool {
    catalogue.class_of(method.owner).is_ok_and(|class| {
        let mut own = class.methods.iter();
        own.any(|of| {
            of.name == method.name && of.descriptor == method.descriptor && of.is(flags::PRIVATE)
        })
    })
}

/// Whether a class has a field for others of its kind, or for an array of them. The JDK's
/// interfaces do not count, since a map keeps its views in fields of those types.
pub fn links_to_its_kind(types: &Types, class: TypeId) -> bool {
    let is_kind = |ty: TypeId| {
        let is_own = |of: &heapwright_heap::Class| {
            of.boxes.is_none() && !(of.is_interface && of.binary_name.starts_with("java."))
        };
        types.class(ty).is_some_and(is_own)
            && (types.extends(class, ty) || types.extends(ty, class))
    };
    let element = |array| types.pointee(types.element(array)?);
    let targets = types.fields(class).iter().filter_map(|field| types.pointee(field.ty));
    targets.map(|target| element(target).unwrap_or(target)).any(is_kind)
}
