//! The only generated code that is compiled as part of the program: one small function for each
//! call of it, and a constant for each address. They let other units reach macros and statics.

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Arg, Function, PureId};

use crate::scope::Scope;
use crate::text::{Lines, call, declare, identifier};

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Value,
    /// The callee gets the address of the parameter.
    Temporary,
    /// The parameter points to what the callee gets.
    Lvalue,
}

struct Param {
    name: String,
    ty: TypeId,
    passing: Passing,
}

pub struct Thunk {
    pub name: String,
    pub unit: usize,
    pub result: Option<TypeId>,
    params: Vec<Param>,
    /// For each parameter, the argument of the call that supplies it.
    pub sources: Vec<usize>,
    expression: String,
}

/// The type in which a scalar crosses between units.
pub fn carrier(types: &Types, ty: TypeId) -> &'static str {
    match types[ty].kind {
        Kind::Pointer(_) => "void *",
        Kind::Float => "double",
        Kind::Int { signed: false } | Kind::Enum { signed: false, .. } => "unsigned long long",
        _ => "long long",
    }
}

impl Thunk {
    pub fn of_op(spec: &Spec, op: usize) -> Thunk {
        let real = &spec.ops[op].call;
        let (mut params, mut sources, mut words) = (Vec::<Param>::new(), Vec::new(), Vec::new());
        for (index, arg) in real.args.iter().enumerate() {
            let (name, ty, passing) = match arg {
                Arg::Value { name, ty, .. } => (name, *ty, Passing::Value),
                Arg::Temporary { name, ty, .. } => (name, *ty, Passing::Temporary),
                Arg::Lvalue { name, ty, .. } => (name, *ty, Passing::Lvalue),
                Arg::Word(word) => {
                    words.push(word.clone());
                    continue;
                }
            };
            let name = if *name == real.callee { format!("{name}_") } else { name.clone() };
            words.push(match passing {
                Passing::Value => name.clone(),
                Passing::Temporary => format!("&{name}"),
                Passing::Lvalue => format!("(*{name})"),
            });
            if params.iter().all(|param| param.name != name) {
                params.push(Param { name, ty, passing });
                sources.push(index);
            }
        }
        let expression = format!("{}({})", real.callee, words.join(", "));
        let (name, result) = (format!("call_{}", op_name(spec, op)), real.result.map(|(_, ty)| ty));
        Thunk { name, unit: real.unit, result, params, sources, expression }
    }

    pub fn of_pure(spec: &Spec, function: PureId) -> Thunk {
        let Function { name, params, result, unit, .. } = &spec.pure[function];
        let param =
            |(index, &ty)| Param { name: format!("hw_{index}"), ty, passing: Passing::Value };
        let params: Vec<Param> = params.iter().enumerate().map(param).collect();
        let expression = call(name, params.iter().map(|param| &param.name));
        let (result, sources) =
            (Some(*result).filter(|&ty| ty != Types::VOID), (0..params.len()).collect());
        Thunk { name: format!("hw_pure_{name}"), unit: *unit, result, params, sources, expression }
    }

    /// The type that carries each parameter.
    pub fn carriers(&self, types: &Types) -> Vec<&'static str> {
        let of = |param: &Param| {
            if param.passing == Passing::Lvalue { "void *" } else { carrier(types, param.ty) }
        };
        self.params.iter().map(of).collect()
    }

    fn declared(&self, types: &Types, param: &Param) -> String {
        let spelling = &types[param.ty].spelling;
        if param.passing == Passing::Lvalue { declare(spelling, "*") } else { spelling.clone() }
    }

    fn head(&self, types: &Types, params: Vec<String>) -> String {
        let result = self.result.map_or("void", |ty| carrier(types, ty));
        declare(
            result,
            &call(&self.name, if params.is_empty() { vec!["void".into()] } else { params }),
        )
    }

    /// For a unit other than its own.
    pub fn prototype(&self, types: &Types) -> String {
        self.head(types, self.carriers(types).into_iter().map(String::from).collect()) + ";"
    }

    /// Its definition, in C89. If only `caller`'s unit will call it, it is as one would write it.
    pub fn define(&self, caller: Scope, out: &mut Lines) {
        let is_local = caller.is_in(self.unit);
        self.define_as(
            caller,
            is_local,
            ["__attribute__((__noinline__)) static", "__attribute__((__noinline__))"],
            out,
        );
    }

    /// Its definition for code that is shipped, where nothing need tell its frame from others.
    pub fn define_static(&self, caller: Scope, out: &mut Lines) {
        self.define_as(caller, true, ["static"; 2], out);
    }

    /// The prefixes are for a head with the program's own types, and for one with carriers.
    fn define_as(
        &self,
        caller: Scope,
        is_local: bool,
        [typed, carried]: [&str; 2],
        out: &mut Lines,
    ) {
        let (types, names) = (caller.types(), caller.names());
        if is_local && self.params.iter().all(|param| !names.is_taken(&param.name)) {
            let params =
                self.params.iter().map(|param| declare(&self.declared(types, param), &param.name));
            out.open(format!("{typed} {}", self.head(types, params.collect())));
        } else {
            let carriers = self.carriers(types).into_iter().enumerate();
            let params = carriers.map(|(index, ty)| declare(ty, &format!("hw_in{index}")));
            out.open(format!("{carried} {}", self.head(types, params.collect())));
            // A parameter may hide a type's name, so the types come first.
            for (index, param) in self.params.iter().enumerate() {
                out.line(format!(
                    "typedef {};",
                    declare(&self.declared(types, param), &format!("hw_type{index}"))
                ));
            }
            for (index, param) in self.params.iter().enumerate() {
                out.line(format!("hw_type{index} {} = (hw_type{index})hw_in{index};", param.name));
            }
        }
        out.line(match self.result {
            Some(ty) if types.pointee(ty).is_some() => {
                format!("return (void *){};", self.expression)
            }
            Some(_) => format!("return {};", self.expression),
            None => format!("{};", self.expression),
        });
        out.close();
    }
}

/// An op's name as part of an identifier, unique among the ops.
pub fn op_name(spec: &Spec, op: usize) -> String {
    let name = identifier(&spec.ops[op].name);
    let repeated = spec.ops[..op].iter().any(|other| identifier(&other.name) == name);
    if repeated { format!("{name}_{op}") } else { name }
}

/// The globals and functions whose addresses the checker takes, each with its unit.
pub fn addresses(spec: &Spec) -> Vec<(&str, usize)> {
    let chosen =
        spec.choices.iter().map(|choice| &choice.function).filter(|function| function.defined);
    let allocator =
        spec.allocator.iter().flat_map(|allocator| [&allocator.allocate, &allocator.release]);
    let functions = chosen.chain(allocator).map(|function| (&*function.name, function.unit));
    let mut all: Vec<_> = spec
        .schema
        .symbols
        .iter()
        .map(|symbol| (&*symbol.name, symbol.unit))
        .chain(functions)
        .collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The thunks that some ops need.
pub fn thunks(spec: &Spec, ops: &[usize]) -> Vec<Thunk> {
    let pure = (0..spec.pure.len()).map(|function| Thunk::of_pure(spec, function));
    ops.iter().map(|&op| Thunk::of_op(spec, op)).chain(pure).collect()
}

/// What must follow the sources of `unit`, for a checker in `caller`.
pub fn exports(caller: Scope, unit: usize, ops: &[usize], out: &mut Lines) {
    for thunk in thunks(caller.spec, ops).iter().filter(|thunk| thunk.unit == unit) {
        out.line("");
        thunk.define(caller, out);
    }
    for (name, _) in
        addresses(caller.spec).into_iter().filter(|&(_, home)| home == unit && !caller.is_in(unit))
    {
        out.line(format!("void *const {} = (void *)&{name};", caller.address_of(name, unit)));
    }
}

/// Declares what other units export to a checker in `caller`.
pub fn imports(caller: Scope, ops: &[usize], out: &mut Lines) {
    for thunk in thunks(caller.spec, ops).iter().filter(|thunk| !caller.is_in(thunk.unit)) {
        out.line(thunk.prototype(caller.types()));
    }
    for (name, unit) in addresses(caller.spec).into_iter().filter(|&(_, unit)| !caller.is_in(unit))
    {
        out.line(format!("extern void *const {};", caller.address_of(name, unit)));
    }
}
