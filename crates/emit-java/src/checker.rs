//! The class through which the test program runs every op and `pure` function, by number.

use heapwright_heap::{Kind, TypeId};
use heapwright_jvm::Classes;
use heapwright_shape::Spec;
use heapwright_shape::ir::Ty;

use crate::runtime::PACKAGE;
use crate::source::{File, Source};
use crate::text::{Lines, call};

/// It extends the test program's `Subject`, and names no class of the real code's. So it need not
/// be compiled again when that code changes.
pub struct Checker {
    pub text: String,
    /// The options that the JVM needs.
    pub opens: Vec<String>,
}

impl Checker {
    pub const CLASS: &str = "Checker";

    pub fn of(spec: &Spec, classes: &dyn Classes) -> Checker {
        let (mut source, mut out) = (Source::new(spec, classes, PACKAGE), Lines::default());
        for name in [Checker::CLASS, "Subject", "Input"] {
            source.fresh(name);
        }
        let mut ops = Vec::new();
        for (index, op) in spec.ops.iter().enumerate() {
            let params = op.body.locals[..op.body.params].iter().zip(0..);
            let args = params.map(|(param, at)| match param.ty {
                Ty::Int => format!("input.integer({at})"),
                Ty::Bool => format!("input.integer({at}) != 0"),
                _ => format!("input.reference({at})"),
            });
            if op.call.method.is_some() && op.body.roots.is_some() {
                ops.push((index, call(&format!("new {}", source.op(index)), args)));
            }
        }
        switch("Operation operation", &ops, &mut out);
        let mut functions = Vec::new();
        for (index, function) in spec.pure.iter().enumerate() {
            let Some(method) = &function.method else { continue };
            let args = method.params.iter().zip(0..).map(|(&ty, at)| argument(&source, ty, at));
            let args = Vec::from_iter(args);
            functions.push((index, call(&source.invoker(method), args)));
        }
        switch("Object pure", &functions, &mut out);
        let head = &format!("final class {} extends Subject", Checker::CLASS);
        let file = File { head, members: &out.text, runtime_is_beside: true, ..File::default() };
        Checker { text: source.file(file), opens: source.opens() }
    }
}

fn argument(source: &Source, ty: TypeId, at: usize) -> String {
    match source.types()[ty].kind {
        Kind::Pointer(_) => format!("input.reference({at})"),
        Kind::Bool => format!("input.integer({at}) != 0"),
        _ => format!("({}) input.integer({at})", source.erased(ty)),
    }
}

fn switch(method: &str, cases: &[(usize, String)], out: &mut Lines) {
    out.member("@Override");
    out.open(format!("{method}(int index, Input input)"));
    out.open("switch (index)");
    cases.iter().for_each(|(index, value)| out.line(format!("case {index}: return {value};")));
    out.line("default: throw new IllegalArgumentException();");
    out.close();
    out.close();
}
