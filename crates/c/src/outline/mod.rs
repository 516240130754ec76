//! What a program's own files declare, as opposed to the system headers that they include.
//!
//! Names come from a skim of the preprocessed text. Every type comes from the compiler.

mod origin;
mod skim;

use std::collections::BTreeSet;

use heapwright_heap::{Kind, TypeId};
use heapwright_shape::{Build, Entity, Program};

use crate::compiler::{Compiler, Job, Options};
use crate::probe;
use crate::program::CProgram;
use heapwright_toolchain::Error;
pub use origin::Origin;
use skim::Skim;

/// Each list is in the order of the text.
pub struct Outline {
    /// It knows every name below.
    pub program: CProgram,
    pub records: Vec<Record>,
    pub functions: Vec<Function>,
    /// The variables that are structs or point to one, with their types.
    pub globals: Vec<(String, TypeId)>,
    /// Enum constants, and macros that stand for a number.
    pub constants: Vec<String>,
}

/// A struct or union that is defined and has a name.
#[derive(Clone, Debug)]
pub struct Record {
    pub ty: TypeId,
    /// The ways in which a shape file can spell it: typedefs, then the tag, then `struct` and the tag.
    pub names: Vec<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub params: Vec<Param>,
    pub result: TypeId,
    pub variadic: bool,
    /// Whether it is `static` in a `.c` file, so that no client can call it.
    pub private: bool,
    pub origin: Origin,
    /// The tokens of its definition, with macros expanded. None if it is only declared.
    pub body: Option<Vec<String>>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Option<String>,
    pub ty: TypeId,
    /// Whether it points to something `const`.
    pub read_only: bool,
}

impl Outline {
    /// [`Build::names`] is ignored.
    pub fn read(compiler: Compiler, build: &Build, options: &Options) -> Result<Outline, Error> {
        let mut build = Build { names: BTreeSet::new(), ..build.clone() };
        let mut skim = Skim::default();
        let unasked = CProgram::open_with(compiler.clone(), &build, options)?;
        let includes: Vec<_> = unasked.units.iter().flat_map(|unit| &unit.includes).collect();
        for unit in &unasked.units {
            let (text, mut flags) = (unit.text(), probe::flags(&compiler, unit));
            flags.push("-w".into());
            let job = Job { name: probe::FILE, text: &text, flags: &flags };
            let text = compiler.preprocess(job, true)?.text;
            skim.add(&text, unasked.scan(unit.index), &includes);
        }
        skim.drop_unused_declarations();
        let names = skim.types.iter().map(|(name, _)| name).chain(&skim.variables);
        let names = names.chain(skim.functions.iter().map(|function| &function.name));
        build.names = names.map(|name| name.rsplit(' ').next().unwrap_or(name).into()).collect();
        let mut program = CProgram::open_with(compiler, &build, options)?;

        let records = records(&mut program, &skim.types);
        let functions = skim.functions.into_iter().filter_map(|f| typed(&program, f)).collect();
        let global = |name: String| match program.entity(&name) {
            Ok(Some(Entity::Global { ty, .. })) => {
                let types = program.types();
                let record = types.pointee(ty).unwrap_or(ty);
                (!types.fields(record).is_empty()).then_some((name, ty))
            }
            _ => None,
        };
        let globals = skim.variables.into_iter().filter_map(global).collect();
        Ok(Outline { program, records, functions, globals, constants: skim.constants })
    }
}

fn records(program: &mut CProgram, names: &[(String, Origin)]) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    for (name, origin) in names {
        let Ok(Some(ty)) = program.type_named(name) else { continue };
        if !matches!(program.types()[ty].kind, Kind::Record { .. }) {
            continue;
        }
        let index = records.iter().position(|record| record.ty == ty).unwrap_or_else(|| {
            records.push(Record { ty, names: Vec::new(), origin: *origin });
            records.len() - 1
        });
        let record = &mut records[index];
        record.origin = record.origin.min(*origin);
        match name.split_once(' ') {
            Some((_, tag)) => {
                // A typedef of the same name hides the bare tag.
                let bare = program.type_named(tag) == Ok(Some(ty));
                record.names.extend(bare.then(|| tag.into()).into_iter().chain([name.clone()]));
            }
            None => {
                let typedefs = record.names.iter().take_while(|known| is_typedef(known, names));
                record.names.insert(typedefs.count(), name.clone());
            }
        }
    }
    records
}

fn is_typedef(name: &str, names: &[(String, Origin)]) -> bool {
    !name.contains(' ') && names.iter().any(|(other, _)| other == name)
}

fn typed(program: &CProgram, skimmed: skim::Function) -> Option<Function> {
    let skim::Function { name, params: names, private, origin, body } = skimmed;
    let Ok(Some(Entity::Function { ty, unit, .. })) = program.entity(&name) else { return None };
    let Kind::Function(signature) = &program.types()[ty].kind else { return None };
    let read_only = program.read_only_params(unit, &name);
    let params = signature.params.iter().enumerate().map(|(index, &ty)| Param {
        name: names.get(index).cloned().flatten(),
        ty,
        read_only: read_only.get(index) == Some(&true),
    });
    let (params, result, variadic) = (params.collect(), signature.result, signature.variadic);
    Some(Function { name, params, result, variadic, private, origin, body })
}
