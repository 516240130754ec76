//! One run in the four formats, with names and output that are special in each of them.

use serde_json::{Value, json};

use crate::project::Project;

const SHAPE_FILE: &str = "a <b> & 'c'.shape";
const HOSTILE: &str = "]]></failure><x y=\"&amp;\"> {0} [a](1)";

const SHAPE: &str = r#"source "list.c";
pred nodes(n: *node) -> int {
    if n == null { return 0; }
    own n;
    return 1 + nodes(n.next);
}
op fine(n: *node) { nodes(n); call fine(n); nodes(n); }
op wrong(n: *node) { nodes(n); call noisy(n); check nodes(n) < 1 && "]]>&" != "<"; }
op crashes(n: *node) { nodes(n); call second(n); nodes(n); }
op never(n: *node) { check nodes(n) > 9; call fine(n); nodes(n); }
"#;

fn report(format: &str) -> (Project, String) {
    let project = Project::empty();
    let source = format!(
        "#include <stdio.h>
struct node {{ struct node *next; }};
void fine(struct node *n) {{}}
void noisy(struct node *n) {{ fputs({HOSTILE:?} \"\\1\\33[0m\\377\\\\\", stderr); }}
void *second(struct node *n) {{ return n ? n->next->next : 0; }}
"
    );
    project.write("list.c", &source);
    project.write(SHAPE_FILE, SHAPE);
    let ran = project.run(&format!("heapwright test *.shape --max-size 2 --format {format}"));
    (project, ran.exits(1).stdout)
}

#[test]
fn text_and_pictures_hold_no_control_character() {
    let (project, text) = report("text");
    assert!(text.contains(HOSTILE) && text.chars().all(|c| c == '\n' || !c.is_control()), "{text}");
    let picture = project.read("heapwright-out/wrong.svg");
    let picture = roxmltree::Document::parse(&picture).unwrap();
    assert!(picture.descendants().any(|node| node.text().is_some_and(|text| text.contains("< 1"))));
    project.reproduce("heapwright-out/wrong.c").exits(1).says("FAILED (check)");
}

#[test]
fn json_has_the_promised_keys() {
    let report: Value = serde_json::from_str(&report("json").1).unwrap();
    let head = ["version", "command", "verdict", "count"].map(|key| report[key].clone());
    assert_eq!(head, [json!(1), json!("test"), json!("violated"), json!("7")]);
    let [wrong, crashes] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&wrong["kind"], &wrong["size"]), (&json!("check"), &json!(1)));
    assert_eq!((&wrong["file"], &wrong["line"]), (&json!(SHAPE_FILE), &json!(8)));
    assert!(wrong["stderr"].as_str().unwrap().starts_with(HOSTILE));
    let frame = json!({"function": "second", "file": "list.c", "line": 5});
    assert_eq!(crashes["stacks"]["stack"], json!([frame]));
    assert_eq!(report["inconclusive"][0]["reason"], "no_case");
}

#[test]
fn junit_has_a_test_for_each_op() {
    let text = report("junit").1;
    let document = roxmltree::Document::parse(&text).unwrap();
    let all = |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
    let suite = all("testsuite").next().unwrap();
    let totals = ["name", "tests", "failures", "errors"].map(|key| suite.attribute(key).unwrap());
    assert_eq!(totals, [SHAPE_FILE, "4", "2", "1"]);
    let names: Vec<_> = all("testcase").filter_map(|case| case.attribute("name")).collect();
    assert_eq!(names, ["fine", "wrong", "crashes", "never"]);
    assert!(all("failure").next().unwrap().text().unwrap().contains(HOSTILE));
    assert_eq!(all("error").next().unwrap().attribute("type"), Some("no_case"));
}

#[test]
fn junit_has_a_test_for_lint() {
    let project = Project::empty();
    project.write("a.c", "void f(int x) {}");
    project.write("a.shape", "source \"a.c\";\nop o(idle: int) { call f(1); }");
    let text = project.run("heapwright lint a.shape --format junit").exits(0).stdout;
    let document = roxmltree::Document::parse(&text).unwrap();
    assert_eq!(document.root_element().attribute("tests"), Some("1"));
    let output = document.descendants().find(|node| node.has_tag_name("system-out")).unwrap();
    assert!(output.text().unwrap().contains("warning: a.shape:2: "), "{text}");
}

#[test]
fn sarif_points_at_the_code_or_else_the_contract() {
    let log: Value = serde_json::from_str(&report("sarif").1).unwrap();
    assert_eq!(log["version"], "2.1.0");
    let (run, shape) = (&log["runs"][0], "a%20%3Cb%3E%20%26%20%27c%27.shape");
    let results = run["results"].as_array().unwrap();
    let expected = [("check", shape, 8), ("crash", "list.c", 5), ("inconclusive", shape, 1)];
    assert_eq!(results.len(), expected.len());
    for (result, (rule, uri, line)) in results.iter().zip(expected) {
        let region = json!({"startLine": line, "endLine": line});
        let place = json!({"artifactLocation": {"uri": uri}, "region": region});
        assert_eq!(result["locations"][0]["physicalLocation"], place);
        assert_eq!(result["ruleId"], rule);
        let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
        assert!(rules.iter().any(|known| known["id"] == rule));
    }
    let message = results[0]["message"]["text"].as_str().unwrap();
    assert!(message.contains("{{0}} [a] (1)"), "a placeholder or a link is left: {message}");
}
