//! Whole programs, in Test-Comp's conventions.

use serde_json::json;

use super::run;
use crate::project::Project;

const PROGRAM: &str = r#"extern void abort(void);
extern void *malloc(__SIZE_TYPE__);
extern int __VERIFIER_nondet_int(void);
extern unsigned long __VERIFIER_nondet_ulong(void);
void reach_error(void) { abort(); }
struct cell { char tag; long long value; struct cell *next; };
struct cell last = {0, 7, 0}, *list = &last;
int main() {
    int count = 0;
    while (__VERIFIER_nondet_int()) {
        struct cell *cell = malloc(sizeof *cell);
        cell->value = ++count;
        cell->next = list;
        list = (struct cell *)((unsigned long)cell | 1);
    }
    long long sum = 0;
    for (struct cell *at = list; at; at = at->next) {
        at = (struct cell *)((unsigned long)at & ~1UL);
        sum += at->value;
    }
    unsigned long word = __VERIFIER_nondet_ulong();
    if (sum == 22 && word + 1 == 0)
        sizeof last == 16 ? reach_error() : (void)0;
    return 0;
}
"#;

#[test]
fn the_data_model_decides_whether_the_error_is_reached() {
    let project = Project::empty();
    project.write("it.c", PROGRAM);
    project.write("error.prp", "COVER( init(main()), FQL(COVER EDGES(@CALL(reach_error))) )\r\n");
    run(&project, "reach it.c --property error.prp", 1);
    let report = run(&project, "reach it.c --property error.prp --data-model ILP32", 0);
    assert_eq!(report["inputs"].as_array().unwrap()[5..], [json!(0), json!(u32::MAX)]);
    project.reproduce(report["reproducer"].as_str().unwrap()).exits(0);

    project.run("python3 -m zipfile -e heapwright-out/test-suite.zip .").exits(0);
    let texts = |name: &str, tag: &str| {
        let text = project.read(&format!("test-suite/{name}.xml"));
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&text, options).unwrap();
        let found = document.descendants().filter(|it| it.has_tag_name(tag));
        Vec::from_iter(found.map(|it| it.text().unwrap().to_owned()))
    };
    assert_eq!(texts("testcase-1", "input").len(), 7);
    assert_eq!(texts("metadata", "architecture"), ["32bit"]);
    project.run("sha256sum it.c").says(&texts("metadata", "programhash")[0]);
}

#[test]
fn a_property_asks_for_branches_or_is_refused() {
    let project = Project::empty();
    project.write("it.c", PROGRAM);
    project.write("it.prp", "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )");
    let report = run(&project, "cover it.c --property it.prp --data-model ILP32", 0);
    assert_eq!((&report["covered"], &report["infeasible"]), (&json!(8), &json!(0)), "{report}");
    project.write("it.prp", "CHECK( init(main()), LTL(G valid-free) )");
    project.run("heapwright reach it.c --property it.prp").exits(2).says("it.prp: line 1");
}
