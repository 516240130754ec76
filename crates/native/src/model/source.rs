//! Diagrams as Java: a JUnit class, or a program that repeats one mistake of a validator.

use std::collections::BTreeSet;

use heapwright_emit_java::text::{Lines, banner, string, upper_camel};
use heapwright_heap::Halt;
use heapwright_ocl::Diagram;

use super::binding::{Binding, Built};
use super::runner::DIAGRAM;
use super::validator::ModelValidator;

/// Writes a JUnit 5 class in pieces, so that it can be streamed.
pub struct ModelTests<'a> {
    pub binding: &'a Binding<'a>,
    pub validator: Option<&'a ModelValidator<'a>>,
}

/// The imports, with `more`, and the class itself, to be nested.
fn runtime(more: &[&str]) -> (String, String) {
    let (head, body) = DIAGRAM.split_at(DIAGRAM.find("/**").unwrap_or(0));
    let imports = BTreeSet::from_iter(
        head.lines().filter(|line| line.starts_with("import")).chain(more.iter().copied()),
    );
    let indent = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    let body = body.replacen("final class Diagram", "static final class Diagram", 1);
    (
        imports.into_iter().flat_map(|line| [line, "\n"]).collect(),
        body.lines().map(indent).collect(),
    )
}

impl ModelTests<'_> {
    fn class(&self) -> String {
        upper_camel(&self.binding.model.name) + "Test"
    }

    pub fn header(&self) -> String {
        let story = "Each test builds an object diagram, and wants the right verdict on it.";
        let imports = runtime(&[
            "import org.junit.jupiter.api.Assertions;",
            "import org.junit.jupiter.api.Test;",
        ])
        .0;
        let head = banner(&crate::junit_banner(&self.class(), &[], story));
        format!("{head}\n{imports}\nclass {} {{\n{}", self.class(), self.verdict())
    }

    pub fn footer(&self) -> String {
        format!("\n{}}}\n", runtime(&[]).1)
    }

    /// The method that gives the validator's verdict.
    fn verdict(&self) -> String {
        let mut out = Lines::default();
        let Some(ModelValidator { owner, method, convention, .. }) = self.validator else {
            out.comment(
                "The tests are skipped until this calls a validator, as `diagram.call` can.",
            );
            out.open("static boolean isValid(Diagram diagram) throws Throwable");
            out.line("org.junit.jupiter.api.Assumptions.assumeTrue(false, \"no validator is named\");\nreturn false;");
            out.close();
            return nested(out);
        };
        let call = [&owner.binary_name(), &method.name, &method.descriptor]
            .map(|text| string(text))
            .join(", ");
        let accepts =
            convention.valid_when.comparison().map_or("true".into(), |test| format!("sign {test}"));
        let verdict = format!("return diagram.call({call}).stream().allMatch(sign -> {accepts});");
        out.open("static boolean isValid(Diagram diagram) throws Throwable");
        if convention.abort_rejects {
            out.open("try");
            out.line(verdict);
            out.reopen("catch (Throwable thrown)");
            out.open("if (Diagram.isDeliberate(thrown))");
            out.line("return false;");
            out.close();
            out.line("throw thrown;");
            out.close();
        } else {
            out.line(verdict);
        }
        out.close();
        nested(out)
    }

    fn build(&self, out: &mut Lines, diagram: &Diagram) -> Result<(), Halt> {
        out.line("Diagram diagram = new Diagram();");
        let verb = if self.binding.is_assumed { "offer" } else { "set" };
        for Built { name, class, fields } in self.binding.build(diagram)? {
            out.line(format!("diagram.add({}, {});", string(&name), string(&class)));
            for (field, values) in fields {
                let values = values.map_or(vec!["(String[]) null".into()], |all| {
                    all.iter().map(|value| string(value)).collect()
                });
                out.line(format!(
                    "diagram.{verb}({});",
                    [vec![string(&name), string(&field)], values].concat().join(", ")
                ));
            }
        }
        Ok(())
    }

    /// `violates` is empty for a valid diagram.
    pub fn test(
        &self,
        number: u64,
        diagram: &Diagram,
        violates: &[String],
    ) -> Result<String, Halt> {
        let mut out = Lines::default();
        let name = if violates.is_empty() {
            "accepts".into()
        } else {
            format!("rejects{}", upper_camel(&violates.join("_")))
        };
        out.line("@Test");
        out.open(format!("void {name}_{number}() throws Throwable"));
        self.build(&mut out, diagram)?;
        out.line(match violates {
            [] => "Assertions.assertTrue(isValid(diagram));".into(),
            _ => format!(
                "Assertions.assertFalse(isValid(diagram), {});",
                string(&format!("it violates {}", violates.join(" and ")))
            ),
        });
        out.close();
        Ok(format!("\n{}", nested(out)))
    }

    /// A class `main` that exits with 1 while the validator is wrong. The story starts with its command.
    pub(super) fn reproducer(
        &self,
        main: &str,
        story: &str,
        diagram: &Diagram,
        is_valid: bool,
    ) -> Result<String, Halt> {
        let mut out = Lines::default();
        out.open("public static void main(String[] args) throws Throwable");
        self.build(&mut out, diagram)?;
        out.line("Thread watch = new Thread(() -> {\n    java.util.concurrent.locks.LockSupport.parkNanos(10_000_000_000L);");
        out.line("    System.err.println(\"the validator does not return\");\n    Runtime.getRuntime().halt(1);\n});");
        out.line("watch.setDaemon(true);\nwatch.start();");
        out.open(format!("if ({}isValid(diagram))", if is_valid { "!" } else { "" }));
        let mistake = if is_valid { "rejects a valid" } else { "accepts an invalid" };
        out.line(format!(
            "System.err.println(\"the validator {mistake} diagram\");\nSystem.exit(1);"
        ));
        out.close();
        out.close();
        Ok(format!(
            "{}\n{}\nclass {main} {{\n{}\n{}{}",
            banner(story),
            runtime(&[]).0,
            nested(out),
            self.verdict(),
            self.footer()
        ))
    }
}

fn nested(lines: Lines) -> String {
    lines.text.lines().map(|line| format!("    {line}\n")).collect()
}
