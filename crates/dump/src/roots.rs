//! Roots: the values through which a heap is seen, from expressions or from its variables.

use heapwright_heap::{INF, Kind, Root, TypeId, Types};
use heapwright_shape::{Diagnostic, Program};

use crate::debug::location::{Loss, Storage};
use crate::expr::{self, Form, Operand, Outcome, Refusal, Scope};
use crate::java::expr::{self as java, Names};
use crate::memory::Absence;
use crate::reader::{Code, Dump, Reader, State};
use crate::variables::{Home, Variable};

/// A root with its value. A pointer is an address in the dump.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub root: Root,
    pub value: i128,
    /// Where the value was read, if it was.
    pub address: Option<u64>,
}

impl Argument {
    /// The address of a `ty`, under the name of the expression `place`.
    pub fn address_of(types: &mut Types, place: &str, ty: TypeId, address: u64) -> Argument {
        let root = Root { name: format!("&{place}"), ty: types.pointer_to(ty) };
        Argument { root, value: address.into(), address: None }
    }
}

impl Reader {
    /// The value of a C or Java expression. A struct stands for its address.
    pub fn evaluate(&mut self, dump: &Dump, text: &str) -> Result<Argument, Refusal> {
        let text = text.trim();
        if let Some(value) = [("inf", INF), ("-inf", -INF)].iter().find(|bound| bound.0 == text) {
            let root = Root { name: text.into(), ty: Types::LONG_LONG };
            return Ok(Argument { root, value: value.1, address: None });
        }
        let names = match &dump.state {
            State::Hprof(dump) => Some(Names::Dump(dump)),
            State::Snapshot(snapshot) if self.types().is_java() => Some(Names::Snapshot(snapshot)),
            _ => None,
        };
        let argument = if let Some(names) = names {
            java::evaluate(self.program().types_mut(), names, text)
        } else {
            let mut scope = Stopped { reader: self, dump };
            expr::evaluate(text, &mut scope).and_then(|value| scope.argument(text, value))
        };
        argument.map_err(|mut refusal| {
            let (Refusal::Invalid(why) | Refusal::Missing(why)) = &mut refusal;
            why.message =
                format!("the root `{text}` has no value in {}: {}", dump.name, why.message);
            refusal
        })
    }

    /// A variable's value, or its address if it is a struct.
    pub fn value_of(&mut self, dump: &Dump, variable: &Variable) -> Result<Argument, Refusal> {
        self.member_of(dump, variable, &[])
    }

    /// As [`value_of`](Self::value_of), for what these members lead to.
    pub fn member_of(
        &mut self,
        dump: &Dump,
        variable: &Variable,
        members: &[String],
    ) -> Result<Argument, Refusal> {
        let mut scope = Stopped { reader: self, dump };
        let (mut value, mut text) = (scope.operand(variable)?, variable.expression());
        for member in members {
            (value, text) = (value.member(member, &mut scope)?, format!("{text}.{member}"));
        }
        scope.argument(&text, value)
    }

    /// The values of these expressions. Without any, a snapshot's own roots, or every variable of
    /// a core that holds a pointer other than to text or code, or what the program of an HPROF dump holds.
    pub fn roots(&mut self, dump: &Dump, texts: &[String]) -> Result<Vec<Argument>, Refusal> {
        if !texts.is_empty() {
            return texts.iter().map(|text| self.evaluate(dump, text)).collect();
        } else if let State::Hprof(dump) = &dump.state {
            return Ok(dump.roots(self.program().types_mut()));
        }
        let mut variables = self.variables(dump);
        variables.retain(|variable| match dump.state {
            State::Snapshot(_) => variable.home == Home::Root,
            _ => has_links(self.types(), variable.ty),
        });
        Ok(variables.iter().filter_map(|variable| self.value_of(dump, variable).ok()).collect())
    }
}

fn has_links(types: &Types, ty: TypeId) -> bool {
    match types[ty].kind {
        Kind::Pointer(target) => match types[target].kind {
            Kind::Pointer(_) => has_links(types, target),
            Kind::Function(_) => false,
            _ => !["char", "_IO_FILE"].contains(&&*types[target].name),
        },
        Kind::Array { element, .. } => has_links(types, element),
        _ => !types.views(ty).is_empty() || types.fields(ty).iter().any(|f| has_links(types, f.ty)),
    }
}

/// The names and the memory of a program that has stopped.
struct Stopped<'a> {
    reader: &'a mut Reader,
    dump: &'a Dump,
}

impl Stopped<'_> {
    fn argument(&mut self, text: &str, operand: Operand) -> Outcome<Argument> {
        let types = self.reader.program().types_mut();
        let address = match (operand.form, &types[operand.ty].kind) {
            (Form::At(address, _), Kind::Record { .. } | Kind::Opaque) => {
                return Ok(Argument::address_of(types, text, operand.ty, address));
            }
            (Form::At(address, None), Kind::Pointer(_)) => Some(address),
            _ => None,
        };
        let (ty, value) = operand.load(self)?;
        Ok(Argument { root: Root { name: text.into(), ty }, value, address })
    }

    fn operand(&self, variable: &Variable) -> Outcome<Operand> {
        let Variable { name, ty, .. } = variable;
        let lost = |why: &str| Diagnostic::unplaced(format!("`{name}` {why}"));
        match variable.storage {
            Storage::At(address) => Ok(Operand { ty: *ty, form: Form::At(address, None) }),
            Storage::Value(bits) => Ok(Operand::number(self.reader.types(), *ty, bits.into())),
            Storage::Lost(Loss::Missing) => Err(Refusal::Missing(lost("is not in the core"))),
            Storage::Lost(Loss::OptimisedAway) => Err(lost("is optimised away here")
                .help(
                    "build with -O0 or -Og, stop where it is in use, or reach the structure \
                     through a global or a caller's variable, as in `main::tree`",
                )
                .into()),
            Storage::Lost(Loss::ThreadLocal) => Err(lost("is thread-local, and cannot be found")
                .help("give its address, as in `(struct list *)0x7f00c0de`; gdb can print it")
                .into()),
        }
    }

    fn unknown(&mut self, within: Option<&str>, name: &str) -> Refusal {
        let place = within.map(|within| format!(" in `{within}`")).unwrap_or_default();
        let unknown = Diagnostic::unplaced(format!("there is no variable `{name}`{place}"));
        let stack = self.reader.stack(self.dump);
        let variables = self.reader.variables(self.dump);
        let near = variables.iter().filter(|variable| variable.is_innermost());
        let near = near.map(|variable| &*variable.name).collect::<Vec<_>>().join(", ");
        let near = if near.is_empty() { "none" } else { &near };
        let help = match (&self.dump.state, stack.first()) {
            (State::Snapshot(_), _) => format!("the snapshot's roots are: {near}"),
            (State::Core(core), _) if core.is_truncated() => {
                return Refusal::Missing(
                    unknown.help("the core is truncated, and may have lost its stack"),
                );
            }
            (_, Some(function)) => {
                format!("the program stopped in `{function}`, whose variables are: {near}")
            }
            (_, None) => "the program stopped outside code that has debug information".into(),
        };
        let others = variables.iter().map(|variable| &variable.name).filter(|other| *other != name);
        unknown.help(help).suggest(name, others).into()
    }
}

impl Scope for Stopped<'_> {
    fn program(&mut self) -> &mut dyn Program {
        self.reader.program()
    }

    fn value(&mut self, within: Option<&str>, name: &str) -> Outcome<Operand> {
        let mut found = self.reader.variables_named(self.dump, Some(name));
        found.retain(|variable| within.is_none_or(|within| within == variable.within()));
        match &found[..] {
            [
                first @ Variable { home: Home::Global(one), .. },
                second @ Variable { home: Home::Global(other), .. },
                ..,
            ] if one != other && first.storage != second.storage => {
                let message = format!("{one} and {other} each have a `{name}`");
                Err(Diagnostic::unplaced(message)
                    .help(format!("say which, as in `'{one}'::{name}`"))
                    .into())
            }
            [variable, ..] => self.operand(variable),
            [] => {
                let constant = match &mut self.reader.code {
                    Code::Linked(linked) => linked.constant(name, 0),
                    _ => None,
                };
                let value = constant.ok_or_else(|| self.unknown(within, name))?;
                Ok(Operand { ty: Types::LONG_LONG, form: Form::Value(value) })
            }
        }
    }

    fn bits(&self, address: u64, bit: u64, width: u32) -> Result<u64, Absence> {
        self.dump.memory().bits(address, bit, width)
    }
}
