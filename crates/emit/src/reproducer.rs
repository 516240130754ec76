//! One C file that builds an input, makes the call and checks the contract.

use heapwright_heap::Instance;
use heapwright_shape::ir::Ty;

use crate::build::Builder;
use crate::contract::Contract;
use crate::prune::prune;
use crate::runtime::Amalgam;
use crate::scope::Scope;
use crate::sequence::{Sequence, Style};
use crate::text::{Lines, call, declare};
use crate::thunk;

/// The checks need the runtime before them, and the reader needs it out of the way.
const INCLUDE_SUPPORT: &str = "
// This file includes itself, for the support code at its end.
#define HW_SUPPORT
#ifdef __FILE_NAME__
#include __FILE_NAME__
#else
#include __FILE__
#endif
";

/// How the op's input comes to be.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Field by field.
    Built(&'a Instance),
    /// By earlier calls. The op is that of the last step.
    Called(&'a Sequence),
}

pub struct Reproducer<'a> {
    /// Where `main` and the checks go. The program's other units are sections of the same file,
    /// each compiled with `-DHW_UNIT=n`.
    pub scope: Scope<'a>,
    /// The lines that bring in each unit.
    pub includes: &'a [String],
    pub op: usize,
    pub input: Input<'a>,
    /// What `choose` and failing allocations decided, in order.
    pub script: &'a [u64],
    pub fail_alloc: bool,
    pub seconds: u64,
    /// The shell command for its first line.
    pub command: &'a str,
    pub story: &'a str,
}

impl Reproducer<'_> {
    pub fn text(&self) -> String {
        let (scope, mut out) = (self.scope, Lines::default());
        let checked = Vec::from_iter(self.checks().then_some(self.op));
        let earlier = if let Input::Called(calls) = self.input { calls.ops() } else { Vec::new() };
        let mut ops = earlier.clone();
        ops.extend(checked.iter().filter(|op| !earlier.contains(op)));
        out.line(format!("// {}", self.command));
        out.line("//");
        out.comment(self.story);
        out.line("");
        let others: Vec<usize> =
            (0..self.includes.len()).filter(|&unit| !scope.is_in(unit)).collect();
        for (position, &unit) in others.iter().enumerate() {
            out.line(format!(
                "#{} HW_UNIT == {}",
                if position == 0 { "if" } else { "elif" },
                unit + 1
            ));
            out.text += &self.includes[unit];
            thunk::exports(scope, unit, &ops, &mut out);
        }
        out.line(if others.is_empty() {
            "#ifndef HW_SUPPORT"
        } else {
            "#elif !defined HW_SUPPORT"
        });
        out.text.extend(scope.unit.map(|unit| &*self.includes[unit.index]));
        out.text += INCLUDE_SUPPORT;
        self.main(&earlier, &mut out);
        out.line("\n// The call, and the contract.");
        if let Some(unit) = scope.unit {
            thunk::exports(scope, unit.index, &checked, &mut out);
        }
        let contract = Contract::new(scope, &checked, false);
        out.line("");
        out.text += &contract.text;
        self.glue(&mut out);
        let support = prune(&self.runtime(&contract), &out.text);
        out.line("\n#else // Support code: it tracks memory, and says nothing about this fault.");
        out.text += &support;
        out.line("#endif");
        out.text
    }

    /// Whether there is a contract to check, or only calls that must not crash.
    fn checks(&self) -> bool {
        !matches!(self.input, Input::Called(calls) if !calls.checks_last)
    }

    /// The head of the function that runs the op, and its parameters' names.
    fn run_head(&self) -> (String, Vec<String>) {
        let (body, mut names) = (&self.scope.spec.ops[self.op].body, self.scope.names());
        let params = &body.locals[..body.params];
        let names: Vec<String> = params.iter().map(|param| names.fresh(&param.name)).collect();
        let declared = params.iter().zip(&names).map(|(param, name)| match param.ty {
            Ty::Ptr(target) => declare(&self.scope.pointer_to(target), name),
            _ => format!("long long {name}"),
        });
        let declared = declared.chain(names.is_empty().then(|| "void".into()));
        (format!("static void {}", call("hw_call_and_check", declared)), names)
    }

    fn main(&self, earlier: &[usize], out: &mut Lines) {
        let scope = self.scope;
        if let Input::Called(_) = self.input {
            out.line("#include <stdlib.h>");
        }
        out.line("\nstatic void hw_begin(void);");
        out.line("static void *hw_new(size_t size, size_t align);");
        if self.checks() {
            out.line(self.run_head().0 + ";");
        }
        thunk::imports(scope, earlier, out);
        out.line("");
        out.open("int main(void)");
        out.line("hw_begin();");
        let roots = scope.spec.ops[self.op].body.roots.as_deref().unwrap_or_default();
        let args = match self.input {
            Input::Built(input) => Builder::write(scope, input, roots, scope.names(), out),
            Input::Called(calls) => {
                let (lines, args) = calls.write(scope, Style::Running);
                out.line("hw_building(1);");
                lines.iter().for_each(|line| out.line(line));
                out.line("hw_building(0);");
                args
            }
        };
        if self.checks() {
            out.line(call("hw_call_and_check", args) + ";");
        }
        out.line("return 0;");
        out.close();
    }

    fn runtime(&self, contract: &Contract) -> String {
        let (spec, mut runtime) = (self.scope.spec, Amalgam::standalone());
        let hooks =
            spec.allocator.is_some() || spec.choices.iter().any(|choice| choice.function.defined);
        for file in contract.runtime.iter().chain(&["replay.h"]).chain(hooks.then_some(&"hooks.h"))
        {
            runtime.add(file);
        }
        runtime.text
    }

    /// Defines what `main` calls.
    fn glue(&self, out: &mut Lines) {
        let (scope, spec) = (self.scope, self.scope.spec);
        out.line("\nstatic hw_walk *hw_the_walk;\n");
        out.open("static void hw_begin(void)");
        let script: String = self.script.iter().map(|taken| format!("{taken}, ")).collect();
        out.line(format!("static const int script[] = {{{script}0}};"));
        out.line("hw_prepare();");
        let (seconds, length, failing) =
            (self.seconds, self.script.len(), u8::from(self.fail_alloc));
        out.line(format!("hw_the_walk = hw_start({seconds}, script, {length}, {failing});"));
        for symbol in spec.schema.symbols.iter().filter(|symbol| scope.types()[symbol.ty].size > 0)
        {
            let (address, size) =
                (scope.address_of(&symbol.name, symbol.unit), scope.types()[symbol.ty].size);
            let size = if scope.is_in(symbol.unit) {
                format!("sizeof {}", symbol.name)
            } else {
                size.to_string()
            };
            out.line(format!("hw_track({address}, {size}, 1);"));
        }
        out.close();
        out.line("");
        out.open("__attribute__((unused)) static void *hw_new(size_t size, size_t align)");
        let made = if spec.allocator.is_some() {
            "((void)align, hw_make(size)->start)"
        } else {
            "hw_take(size, align)"
        };
        out.line(format!("return __builtin_memset({made}, 0, size);"));
        out.close();
        if !self.checks() {
            return;
        }
        let (head, params) = self.run_head();
        out.line("");
        out.open(head);
        let check = format!("hw_check_{}", thunk::op_name(spec, self.op));
        out.line(call(&check, ["hw_the_walk".to_owned()].into_iter().chain(params)) + ";");
        out.line("hw_alarm(0);");
        out.close();
    }
}
