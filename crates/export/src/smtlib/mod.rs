//! Definitions in the SMT-LIB dialect of SL-COMP: each a disjunction of symbolic heaps.

mod declarations;
mod terms;

use heapwright_shape::Spec;
use heapwright_shape::ir::Ty;

use crate::library::Library;
use crate::logic::{Conjunct, Definition, End, Formula, Theory};
use crate::names::words;
use crate::prose::{self, comment, fill, inert};
use crate::term::{Op, Term};
pub use terms::lacks;
use terms::{Speller, cell_sort, form};

const INTEGERS: Library = Library { text: include_str!("integers.smt2"), after_name: " (" };
const LISTS: Library = Library { text: include_str!("lists.smt2"), after_name: " (" };

const RESERVED: &str = "_ as let exists forall match par assert echo exit pop push reset true false \
    not and or xor ite distinct div mod abs is select store concat sep pto wand emp nil \
    exp sin cos tan sqrt tuple bag to_int to_real is_int";

pub fn reserved(spec: &Spec) -> Vec<String> {
    let types = &spec.schema.types;
    let records = types.ids().filter(|&ty| !types.fields(ty).is_empty());
    let constructors = records.map(|ty| format!("c_{}_t", types[ty].name));
    words(RESERVED).chain(INTEGERS.names()).map(String::from).chain(constructors).collect()
}

pub fn print(spec: &Spec, theory: &Theory) -> String {
    let speller = Speller::new(spec, &theory.cells);
    let predicates = Vec::from_iter(theory.groups().iter().map(|group| speller.group(group)));
    let paragraphs = [speller.declarations(), predicates].concat();
    let mut heading = prose::heading(spec, &theory.omissions);
    if spec.schema.types.is_java() {
        heading.insert(1, "A box is an Int: 0 for null, n + 1 for n >= 0, and n below.".into());
    }
    format!("{}\n{}\n", comment(";", &heading), paragraphs.join("\n\n"))
}

/// One disjunct: a way through a definition.
#[derive(Clone, Default)]
struct Case {
    variables: Vec<String>,
    /// Lines, each perhaps with a comment.
    pure: Vec<String>,
    spatial: Vec<String>,
}

/// A form whose operands stand on lines of their own.
fn block(head: &str, operands: &[String]) -> String {
    let lines = operands.iter().flat_map(|operand| operand.lines());
    format!("({head}{})", lines.map(|line| format!("\n  {line}")).collect::<String>())
}

fn filled(pieces: &[String], indent: &str) -> String {
    fill(pieces.iter().map(String::as_str), 20).join(&format!("\n{indent}"))
}

impl Speller<'_> {
    fn group(&self, group: &[&Definition]) -> String {
        let comments: String =
            group.iter().map(|definition| comment(";", &definition.comments)).collect();
        let bodies = Vec::from_iter(group.iter().map(|definition| self.body(definition)));
        if let [only] = group {
            return comments + &block(&format!("define-fun-rec {}", self.signature(only)), &bodies);
        }
        let signatures = Vec::from_iter(
            group.iter().map(|definition| format!("({})", self.signature(definition))),
        );
        comments + &block("define-funs-rec", &[block("", &signatures), block("", &bodies)])
    }

    fn sorted(&self, variable: &Term) -> String {
        format!("({} {})", self.term(variable), self.sort(&variable.ty))
    }

    fn signature(&self, definition: &Definition) -> String {
        let params = definition.inputs.iter().chain(&definition.outputs);
        let params = Vec::from_iter(params.map(|param| self.sorted(param)));
        format!("{} ({}) Bool", definition.name, filled(&params, "    "))
    }

    fn body(&self, definition: &Definition) -> String {
        match &self.cases(&definition.body, &definition.outputs, Case::default())[..] {
            [only] => only.clone(),
            cases => block("or", cases),
        }
    }

    fn cases(&self, formula: &Formula, outputs: &[Term], mut case: Case) -> Vec<String> {
        formula.conjuncts.iter().for_each(|conjunct| self.add(conjunct, &mut case));
        match &formula.end {
            End::Return(values) => {
                let pairs = outputs.iter().zip(values);
                case.pure.extend(
                    pairs.map(|(output, value)| form("=", [self.term(output), self.term(value)])),
                );
                vec![self.case(case)]
            }
            End::Branch(test, then, otherwise) => {
                let ways = [(test.clone(), then), (test.clone().negated(), otherwise)];
                let cases = ways.into_iter().flat_map(|(test, formula)| {
                    let mut case = case.clone();
                    case.pure.push(self.term(&test));
                    self.cases(formula, outputs, case)
                });
                cases.collect()
            }
        }
    }

    fn add(&self, conjunct: &Conjunct, case: &mut Case) {
        let bound = conjunct.binds();
        case.variables.extend(bound.iter().map(|variable| self.sorted(variable)));
        let bound = bound.into_iter().map(|variable| self.term(variable));
        match conjunct {
            Conjunct::Holds { condition, label } => {
                let parts = condition.chain(&Op::And).into_iter().map(|part| self.term(part));
                let remark = label.as_ref().map(|label| format!("; {label}"));
                case.pure.push(Vec::from_iter(parts.chain(remark)).join(" "));
            }
            Conjunct::Omitted(omission) => {
                case.pure.push(format!("; LEFT OUT: {}", inert(&omission.part)))
            }
            Conjunct::Object { pointer: pointer @ Term { ty: Ty::Ptr(cell), .. }, .. } => {
                let constructor = format!("c_{}", cell_sort(&self.spec.schema.types, *cell));
                case.spatial.push(form("pto", [self.term(pointer), form(&constructor, bound)]));
            }
            Conjunct::Call { name, inputs, .. } => {
                case.spatial
                    .push(form(name, inputs.iter().map(|input| self.term(input)).chain(bound)));
            }
            _ => unreachable!("arrays and strings are refused"),
        }
    }

    fn case(&self, Case { variables, mut pure, spatial }: Case) -> String {
        let heap = match (&spatial[..], self.cells.first()) {
            ([], Some(&cell)) => format!("(_ emp {})", self.cell_sorts(cell)),
            ([], None) => "true".into(),
            ([only], _) => only.clone(),
            (_, None) => block("and", &spatial),
            _ => block("sep", &spatial),
        };
        let has_conditions = pure.iter().any(|line| !line.starts_with(';'));
        pure.push(heap);
        let body = if has_conditions { block("and", &pure) } else { pure.join("\n") };
        if variables.is_empty() {
            return body;
        }
        block(&format!("exists ({})", filled(&variables, "         ")), &[body])
    }
}
