//! A class that guards a trust boundary: a check for each predicate, and a wrapper for each op.

use heapwright_emit::GUARD_MARK;
use heapwright_heap::{Root, TypeId, Types};
use heapwright_jvm::Classes;
use heapwright_shape::Spec;
use heapwright_shape::ir::PredId;

use crate::source::{File, Source};
use crate::text::{Lines, Names, call, upper_camel};

const VIOLATION: &str = include_str!("../runtime/Violation.txt");

pub struct Guard<'a> {
    pub spec: &'a Spec,
    pub classes: &'a dyn Classes,
    /// With dots, and empty for the unnamed package.
    pub package: &'a str,
    /// The name of the shape file.
    pub origin: &'a str,
    /// Each has roots.
    pub preds: &'a [PredId],
    pub ops: &'a [usize],
    /// Wrappers also check what stands below the call.
    pub after: bool,
}

/// The parameters of one public method.
struct Params {
    names: Names,
    declared: Vec<String>,
    passed: Vec<String>,
}

impl Guard<'_> {
    pub const CLASS: &'static str = "Guard";

    /// The file, and the options that a JVM needs to run it.
    pub fn text(&self) -> (String, Vec<String>) {
        let (mut source, mut out) =
            (Source::new(self.spec, self.classes, self.package), Lines::default());
        [Guard::CLASS, "Violation"].iter().for_each(|name| _ = source.fresh(name));
        out.line("private Guard() {}");
        out.member(VIOLATION);
        self.preds.iter().for_each(|&pred| self.guard(pred, &mut source, &mut out));
        self.ops.iter().for_each(|&op| self.wrapper(op, &mut source, &mut out));
        let (mut banner, opens) = (Lines::default(), source.opens());
        banner.comment(&format!("{} from {}. Do not edit.", &GUARD_MARK[3..], self.origin));
        if !opens.is_empty() {
            banner.comment(&format!("The JVM needs {}", opens.join(" ")));
        }
        let head = "@SuppressWarnings({\"rawtypes\", \"unchecked\"})\npublic final class Guard";
        let file = File { banner: &banner.text, head, members: &out.text, ..File::default() };
        (source.file(file), opens)
    }

    fn guard(&self, id: PredId, source: &mut Source, out: &mut Lines) {
        let pred = &self.spec.preds[id];
        let [guard, require] = ["guard", "require"]
            .map(|verb| source.fresh(&format!("{verb}{}", upper_camel(&pred.name))));
        let Params { mut names, declared, passed } =
            params(pred.body.roots.as_deref().unwrap_or_default(), source);
        let (check, failure) = (call(&source.pred(id), &passed), names.fresh("failure"));
        out.member("/** Whether the predicate holds. */");
        out.open(format!("public static boolean {}", call(&guard, &declared)));
        attempt(&format!("{check};\nreturn true;"), &failure, "return false;", out);
        out.close();
        out.member("/** Throws a {@link Violation} unless the predicate holds. */");
        out.open(format!("public static void {}", call(&require, &declared)));
        refuse_unless(&check, &failure, false, out);
        out.close();
    }

    fn wrapper(&self, index: usize, source: &mut Source, out: &mut Lines) {
        let op = &self.spec.ops[index];
        let (Some(method), Some(roots)) = (&op.call.method, &op.body.roots) else { return };
        let name = source.fresh(&format!("guarded{}", upper_camel(&op.name)));
        let Params { mut names, declared, passed } = params(roots, source);
        let (class, result) = (source.op(index), declare(method.result, source));
        let (run, failure) = (names.fresh("op"), names.fresh("failure"));
        out.member(
            "/** Makes the call if its contract allows it, or throws a {@link Violation}. */",
        );
        out.open(format!("public static {result} {}", call(&name, declared)));
        out.line(format!("{class} {run} = {};", call(&format!("new {class}"), passed)));
        refuse_unless(&format!("{run}.before()"), &failure, false, out);
        out.line(format!("{run}.call();"));
        if self.after {
            refuse_unless(&format!("{run}.after()"), &failure, true, out);
        }
        if !op.call.throws.is_empty() {
            out.open(format!("if ({run}.threw())"));
            out.line(format!("throw Access.rethrow({run}.caught);"));
            out.close();
        }
        if method.result != Types::VOID {
            let is_erased = result == source.erased(method.result);
            let cast = if is_erased { String::new() } else { format!("({result}) ") };
            out.line(format!("return {cast}{run}.returned;"));
        }
        out.close();
    }
}

/// A class that this file may not name is an `Object`.
fn declare(ty: TypeId, source: &mut Source) -> String {
    source.spell(ty).unwrap_or_else(|| "Object".into())
}

fn params(roots: &[Root], source: &mut Source) -> Params {
    let mut names = Names::default();
    let passed = Vec::from_iter(roots.iter().map(|root| names.variable(&root.name)));
    let each = roots.iter().zip(&passed);
    let declared =
        each.map(|(root, name)| format!("{} {name}", declare(root.ty, source))).collect();
    Params { names, declared, passed }
}

fn attempt(statements: &str, failure: &str, otherwise: &str, out: &mut Lines) {
    out.open("try");
    out.line(statements);
    out.reopen(format!("catch (Failure {failure})"));
    out.line(otherwise);
    out.close();
}

fn refuse_unless(check: &str, failure: &str, is_after: bool, out: &mut Lines) {
    let refusal = format!("throw new Violation({failure}, {is_after});");
    attempt(&format!("{check};"), failure, &refusal, out);
}
