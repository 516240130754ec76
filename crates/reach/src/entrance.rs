//! The function that is explored, and what is known of its input.

use std::path::Path;

use heapwright_c::{CProgram, Compiler, Options, Outline};
use heapwright_calls::{Error, forwarding, unplaced};
use heapwright_heap::{Kind, TypeId};
use heapwright_jvm::JavaProgram;
use heapwright_native::Error::{Internal, Invalid};
use heapwright_shape::ir::Op;
use heapwright_shape::{Build, Diagnostic, Program, Spec};

pub struct Entrance {
    /// As the user gave it.
    pub name: String,
    pub spec: Spec,
    /// Those that call the function. There are none for `main`.
    pub(crate) ops: Vec<usize>,
    /// No predicate describes the input.
    pub(crate) is_free: bool,
    /// Each name of a struct or a union.
    pub(crate) records: Vec<(String, TypeId)>,
}

/// That of a shape file with nothing in it.
fn empty_spec(program: &mut dyn Program) -> Result<Spec, Error> {
    let spec = heapwright_shape::load_text(Path::new("none.shape"), "")
        .and_then(|parsed| parsed.check(program));
    Ok(spec.map_err(|rejected| Internal(rejected.to_string()))?)
}

/// Gives the parameters of an op the names that the source has for them.
fn rename<'a>(op: &mut Op, names: impl IntoIterator<Item = Option<&'a str>>) {
    for (local, name) in op.body.locals.iter_mut().take(op.body.params).zip(names) {
        name.into_iter().for_each(|name| local.name = name.into());
    }
}

impl Entrance {
    /// The ops that call a function, or else the op with that name. Their preconditions hold of the input.
    pub fn of_contracts(spec: &Spec, name: &str) -> Option<Entrance> {
        let own = name.rsplit('.').next().unwrap_or(name);
        let those = |is_it: &dyn Fn(&Op) -> bool| {
            Vec::from_iter((0..spec.ops.len()).filter(|&op| is_it(&spec.ops[op])))
        };
        let ops = [those(&|op| op.call.callee == own), those(&|op| op.name == name)]
            .into_iter()
            .find(|ops| !ops.is_empty())?;
        // A reproducer runs a `choose` function as it is.
        let spec = Spec { choices: Vec::new(), program: None, ..spec.clone() };
        Some(Entrance { name: name.into(), spec, ops, is_free: false, records: Vec::new() })
    }

    /// A C function, on any input.
    pub fn of_function(
        build: &Build,
        name: &str,
        options: &Options,
    ) -> Result<(CProgram, Entrance), Error> {
        if name == "main" {
            let mut program = CProgram::unprobed(build, options).map_err(unplaced)?;
            let (spec, (ops, records)) = (empty_spec(&mut program)?, Default::default());
            return Ok((
                program,
                Entrance { name: name.into(), spec, ops, is_free: true, records },
            ));
        }
        let Outline { mut program, records, functions, .. } =
            Outline::read(Compiler::find(options)?, build, options).map_err(unplaced)?;
        let defined = || functions.iter().filter(|function| function.body.is_some());
        let function = defined().find(|function| function.name == name).ok_or_else(|| {
            let message = format!("the sources define no function `{name}`");
            let known = Vec::from_iter(defined().map(|function| &*function.name).take(12));
            Invalid(
                Diagnostic::unplaced(message)
                    .help(format!("they define: {}", known.join(", ")))
                    .suggest(name, defined().map(|it| &it.name)),
            )
        })?;
        let Ok(Some(heapwright_shape::Entity::Function { unit, .. })) = program.entity(name) else {
            return Err(Error::usage(
                format!("several sources define `{name}`"),
                "name only one of them",
            ));
        };
        let (mut spec, params) = (
            empty_spec(&mut program)?,
            Vec::from_iter(function.params.iter().map(|param| param.ty)),
        );
        let types = &spec.schema.types;
        if let Some(&odd) = params
            .iter()
            .find(|&&ty| types.scalar(ty, 0, None).is_none() && types.fields(ty).is_empty())
        {
            return Err(Error::NotModelled {
                what: format!("a parameter of type `{}`", types[odd].spelling),
                span: None,
            });
        }
        let mut op = forwarding::calling(name, (name, unit), &params, types);
        rename(&mut op, function.params.iter().map(|param| param.name.as_deref()));
        if types.scalar(function.result, 0, None).is_some()
            && types[function.result].kind != Kind::Float
        {
            forwarding::bind_result(&mut op, function.result, "result", types);
        }
        spec.ops.push(op);
        let records = records
            .into_iter()
            .flat_map(|record| record.names.into_iter().map(move |name| (name, record.ty)))
            .collect();
        Ok((program, Entrance { name: name.into(), spec, ops: vec![0], is_free: true, records }))
    }

    /// Each Java method with a name, which may have its class before it, on any input.
    pub fn of_method(program: &mut JavaProgram, name: &str) -> Result<Entrance, Error> {
        let (catalogue, invalid) =
            (&mut program.catalogue, |why: String| Invalid(Diagnostic::unplaced(why)));
        let (owner, own) =
            name.rsplit_once('.').map_or((None, name), |(owner, own)| (Some(owner), own));
        let classes = match owner {
            Some(owner) => {
                let ty = catalogue
                    .type_named(owner)
                    .map_err(invalid)?
                    .ok_or_else(|| invalid(format!("there is no class `{owner}`")))?;
                vec![catalogue.class_of(ty).map_err(invalid)?]
            }
            None => catalogue.named().to_vec(),
        };
        let wanted = if own == "new" { "<init>" } else { own };
        let mut methods = Vec::new();
        for class in &classes {
            if methods.is_empty() {
                methods = catalogue
                    .methods_where(class, &|method| method.name == wanted)
                    .map_err(invalid)?;
            }
        }
        if methods.is_empty() {
            let known = classes.iter().flat_map(|class| &class.methods).map(|method| &method.name);
            return Err(Invalid(
                Diagnostic::unplaced(format!("there is no method `{name}`")).suggest(own, known),
            )
            .into());
        }
        let mut spec = empty_spec(catalogue)?;
        for method in &methods {
            let mut op = forwarding::of_method(own, method, "result", &spec.schema.types);
            let sketches =
                catalogue.class_of(method.owner).map(|class| class.sketches()).unwrap_or_default();
            let sketch = sketches.iter().find(|it| {
                it.method.name == method.name && it.method.descriptor == method.descriptor
            });
            let declared = sketch.iter().flat_map(|sketch| &sketch.params).map(Option::as_deref);
            let receivers = method.params.len() - method.declared_params().len();
            rename(&mut op, std::iter::repeat_n(Some("receiver"), receivers).chain(declared));
            spec.ops.push(op);
        }
        Ok(Entrance {
            name: name.into(),
            spec,
            ops: (0..methods.len()).collect(),
            is_free: true,
            records: Vec::new(),
        })
    }
}
