//! Definitions as VeriFast's precise predicates, in one annotation for a C or Java file.

mod java;
mod terms;

use heapwright_heap::Kind;
use heapwright_shape::Spec;
use heapwright_shape::ir::Ty;

use crate::Options;
use crate::library::Library;
use crate::logic::{Conjunct, Definition, End, Formula, Theory};
use crate::names::words;
use crate::prose::{self, comment, fill, inert};
use crate::term::{Op, Term};
use terms::Speller;

const LIBRARY: Library = Library { text: include_str!("functions.gh"), after_name: "(" };

/// A call shorter than this stays on one line.
const UNBROKEN: usize = 80;

/// The keywords of C and of annotations, and the names from the prelude that must stay in reach.
const RESERVED: &str = "auto break case char const continue default do double else enum extern \
    float for goto if inline int long register restrict return short signed sizeof static struct \
    switch typedef union unsigned void volatile while include define undef ifdef ifndef elif endif \
    pragma assert bool false true real varargs intptr_t uintptr_t currentThread predicate \
    copredicate requires ensures inductive fixpoint open close lemma lemma_auto emp invariant _ \
    predicate_family predicate_ctor leak box box_class action handle any by above below extends \
    decreases terminates typeid truncating activating permbased forall_ \
    nil cons append length mem nth index_of take drop reverse abs exists string chars uchars ints \
    uints longs ulongs shorts ushorts bools floats doubles pointer pointers integer character \
    boolean module junk argv array malloc_block divrem";

const RESERVED_IN_JAVA: &str = "abstract byte catch class final finally implements import \
    instanceof interface native new package private protected public strictfp super synchronized \
    this throw throws transient try null array_slice array_element charsOfString";

pub fn reserved(spec: &Spec) -> Vec<String> {
    let types = &spec.schema.types;
    let mut names = Vec::from_iter(words(RESERVED).chain(LIBRARY.names()).map(String::from));
    if types.is_java() {
        names.extend(words(RESERVED_IN_JAVA).map(String::from));
        names.extend(types.ids().map(|ty| java::class_name(types, ty).into()));
    }
    names.extend(spec.schema.symbols.iter().map(|symbol| symbol.name.clone()));
    for ty in types.ids() {
        // VeriFast declares a predicate for each field.
        names.extend(
            types
                .fields(ty)
                .iter()
                .map(|field| format!("{}_{}", terms::tag(types, ty), field.name)),
        );
        names.push(types[ty].spelling.clone());
        if let Kind::Enum { variants, .. } = &types[ty].kind {
            names.extend(variants.iter().map(|(name, _)| name.clone()));
        }
    }
    names
}

pub fn print(spec: &Spec, theory: &Theory, options: Options) -> String {
    let printer = Printer { spec, options, speller: Speller::new(spec) };
    let (definitions, is_java) = (theory.groups().concat(), spec.schema.types.is_java());
    let definitions = match is_java {
        true => java::converted(spec, &definitions),
        false => definitions.into_iter().cloned().collect(),
    };
    let predicates = Vec::from_iter(definitions.iter().map(|of| printer.definition(of)));
    let functions = LIBRARY.definitions(printer.speller.functions.take()).into_iter();
    let truth = printer.speller.ty(&Ty::Bool);
    let mut paragraphs = Vec::from_iter(functions.map(|text| text.replace("bool", &truth)));
    paragraphs.extend(printer.speller.containers());
    paragraphs.extend(printer.speller.boxes());
    paragraphs.extend(predicates);
    let mut heading = prose::heading(spec, &theory.omissions);
    let usage = match is_java {
        true => "paste it beside the classes that it names, none of which may be nested.",
        false => "include it below the C types that it names.",
    };
    heading.insert(1, format!("For VeriFast: {usage}"));
    format!("{}\n/*@\n\n{}\n\n@*/\n", comment("//", &heading), paragraphs.join("\n\n"))
}

struct Printer<'a> {
    spec: &'a Spec,
    options: Options,
    speller: Speller<'a>,
}

/// A line of a predicate's body.
struct Line {
    depth: usize,
    code: String,
    remark: Option<String>,
}

impl Printer<'_> {
    fn definition(&self, definition: &Definition) -> String {
        let Definition { name, comments, inputs, outputs, body } = definition;
        let declare = |terms: &[Term]| {
            Vec::from_iter(terms.iter().map(|term| self.speller.declaration(term))).join(",\n")
        };
        let gap = if outputs.is_empty() { "" } else { "\n" };
        let head = format!("predicate {name}({};{gap}{}) =", declare(inputs), declare(outputs));
        let mut text = comment("//", comments) + &fill(head.lines(), 8).join("\n        ");
        let mut lines = self.formula(body, outputs, 1);
        append(&mut lines, ";");
        for Line { depth, code, remark } in lines {
            let remark = remark.map(|remark| format!("// {}", inert(&remark)));
            let parts = [(!code.is_empty()).then_some(code), remark];
            text += &format!(
                "\n{}{}",
                "    ".repeat(depth),
                Vec::from_iter(parts.into_iter().flatten()).join(" ")
            );
        }
        text
    }

    fn formula(&self, formula: &Formula, outputs: &[Term], depth: usize) -> Vec<Line> {
        let line = |code: String| Line { depth, code, remark: None };
        let used = formula.variables();
        let mut lines = Vec::new();
        for conjunct in &formula.conjuncts {
            let remark = match conjunct {
                Conjunct::Holds { label, .. } => label.clone(),
                Conjunct::Omitted(omission) => {
                    lines.push(Line {
                        remark: Some(format!("LEFT OUT: {}", omission.part)),
                        ..line(String::new())
                    });
                    continue;
                }
                _ => None,
            };
            let pieces = self.conjunct(conjunct, &used).join(" &*&\n");
            if pieces.is_empty() {
                continue;
            }
            append(&mut lines, " &*&");
            let mut filled = fill(pieces.lines(), 4 * depth + 4).into_iter().map(line);
            lines.extend(filled.next().map(|first| Line { remark, ..first }));
            lines.extend(filled);
        }
        match &formula.end {
            End::Return(values) => {
                let equations = outputs
                    .iter()
                    .zip(values)
                    .map(|(output, value)| self.speller.equation(output, value));
                let equations = Vec::from_iter(equations).join(" &*&\n");
                if !equations.is_empty() {
                    append(&mut lines, " &*&");
                    lines.extend(fill(equations.lines(), 4 * depth).into_iter().map(line));
                } else if lines.iter().all(|line| line.code.is_empty()) {
                    lines.push(line("true".into()));
                }
            }
            End::Branch(test, then, otherwise) => {
                append(&mut lines, " &*&");
                lines.push(line(format!("{} ?", self.speller.condition(test))));
                lines.extend(self.formula(then, outputs, depth + 1));
                lines.push(line(":".into()));
                lines.extend(self.formula(otherwise, outputs, depth + 1));
            }
        }
        lines
    }

    fn conjunct(&self, conjunct: &Conjunct, used: &[&Term]) -> Vec<String> {
        let speller = &self.speller;
        let pattern = |bound: &Term| {
            if used.contains(&bound) { format!("?{}", speller.term(bound)) } else { "_".into() }
        };
        match conjunct {
            Conjunct::Omitted(_) => Vec::new(),
            Conjunct::Holds { condition, .. } => {
                condition.chain(&Op::And).into_iter().map(|part| speller.assertion(part)).collect()
            }
            Conjunct::Object { pointer, contents } => {
                let fields = contents.iter().map(|(address, value)| {
                    format!("{} |-> {}", speller.lvalue(address), pattern(value))
                });
                speller
                    .containment(pointer)
                    .into_iter()
                    .chain(fields)
                    .chain(self.malloc_block(pointer))
                    .collect()
            }
            Conjunct::Array { first, from, to, values } => {
                let (array, from, to) =
                    (speller.array(first), speller.term(from), speller.term(to));
                vec![format!("{array}[{from}..{to}] |-> {}", pattern(values))]
            }
            Conjunct::Text { pointer, chars } => {
                vec![format!("string({}, {})", speller.term(pointer), pattern(chars))]
            }
            Conjunct::Call { name, inputs, outputs } => {
                let args = inputs
                    .iter()
                    .map(|input| speller.term(input))
                    .chain(outputs.iter().map(pattern));
                let call = format!("{name}({})", Vec::from_iter(args).join(",\n"));
                vec![if call.len() < UNBROKEN { call.replace('\n', " ") } else { call }]
            }
        }
    }

    fn malloc_block(&self, pointer: &Term) -> Option<String> {
        let (types, &Ty::Ptr(ty)) = (&self.spec.schema.types, &pointer.ty) else { return None };
        let is_whole = !matches!(pointer.op, Op::Member(_) | Op::Element | Op::Symbol(_));
        (self.options.malloc_blocks && is_whole && !types.fields(ty).is_empty()).then(|| {
            format!("malloc_block_{}({})", terms::tag(types, ty), self.speller.term(pointer))
        })
    }
}

/// Adds to the last line that is more than a comment.
fn append(lines: &mut [Line], text: &str) {
    if let Some(line) = lines.iter_mut().rfind(|line| !line.code.is_empty()) {
        line.code += text;
    }
}
