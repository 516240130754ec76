//! The language: values of expressions, scripts, and what is refused.

mod fuzz;
mod refusals;
mod scripts;

use heapwright_heap::Budget;
use heapwright_ocl::soil::{Error, Shell};
use heapwright_ocl::{Model, load_text};
use heapwright_shape::Span;

const MODEL: &str = include_str!("school.use");
const SCRIPT: &str = include_str!("school.soil");

fn whole(text: &str) -> Span {
    Span { file: 0, start: 0, end: text.len() as u32 }
}

fn school() -> Model {
    load_text("school.use".as_ref(), MODEL)
        .unwrap_or_else(|rejected| panic!("{:?}", rejected.diagnostics))
}

fn built<'a>(model: &'a Model, budget: &'a Budget, script: &str) -> Shell<'a> {
    let mut shell = Shell::new(model, budget);
    for line in script.lines().filter_map(|line| line.strip_prefix('!')) {
        shell.execute(line, whole(line)).unwrap_or_else(|error| panic!("{line}: {error:?}"));
    }
    shell
}

fn answer(model: &Model, shell: &Shell, query: &str) -> String {
    match shell.query(query, whole(query)) {
        Ok((value, ty)) => {
            format!("{} : {}", model.spell(&value, &shell.diagram), model.spell_type(&ty))
        }
        Err(Error::Input(why)) => format!("error: {}", why.message),
        Err(Error::Halted(halt)) => panic!("{halt:?}"),
    }
}

#[test]
fn each_query_has_its_answer() {
    let (model, budget) = (school(), Budget::default());
    let shell = built(&model, &budget, SCRIPT);
    let cases = include_str!("queries.txt").lines().filter_map(|line| line.split_once("  =>  "));
    let answers = cases.map(|(query, wanted)| (query, wanted, answer(&model, &shell, query)));
    let (right, wrong): (Vec<_>, Vec<_>) = answers.partition(|(_, wanted, got)| wanted == got);
    assert!(wrong.is_empty() && right.len() > 80, "{wrong:#?}");
}
