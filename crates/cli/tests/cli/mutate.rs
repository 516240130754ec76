//! `mutate` on validators: those of the examples, each with a condition deleted, and odd ones.

use serde_json::Value;

use crate::project::Project;

/// Sanitizers and coverage have tests of their own, and take most of the time.
const QUICK: &str = "--sanitize none --coverage off --case-timeout 0.1 --format json";

fn validators() -> Project {
    Project::copy_of("examples/validators")
}

/// The command in the first line of an example.
fn command(project: &Project, example: &str) -> String {
    project.read(&format!("{example}.shape")).lines().next().unwrap()[3..].into()
}

/// Each finding as `KIND CLASS`.
fn findings(report: &Value) -> Vec<String> {
    let text = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
    let all = report["findings"].as_array().unwrap().iter();
    all.map(|finding| format!("{} {}", text(finding, "kind"), text(finding, "class"))).collect()
}

fn each_deleted_condition_is_caught(example: &str, valid_when: &str, conditions: usize) {
    let (project, source) = (validators(), format!("{example}.c"));
    let (correct, mutate) =
        (project.read(&source), format!("{} {QUICK}", command(&project, example)));
    assert_eq!(project.run(&mutate).exits(0).json()["valid_when"], valid_when);
    let mut deleted = 0;
    for (number, line) in correct.lines().enumerate() {
        let mut lines: Vec<&str> = correct.lines().collect();
        lines[number] = match line.trim_start() {
            condition if condition.starts_with("if (") => "if (0)",
            condition if condition.starts_with("assert(") => "",
            _ => continue,
        };
        project.write(&source, &lines.join("\n"));
        let ran = project.run(&mutate);
        assert_eq!(ran.code, Some(1), "without `{line}`: {ran}");
        deleted += 1;
    }
    assert_eq!(deleted, conditions);
}

#[test]
fn each_condition_of_the_search_tree_is_missed() {
    each_deleted_condition_is_caught("search-tree", "nonzero", 5);
}

#[test]
fn each_condition_of_the_avl_tree_is_missed() {
    each_deleted_condition_is_caught("avl", "nonnegative", 8);
}

#[test]
fn each_condition_of_the_red_black_tree_is_missed() {
    each_deleted_condition_is_caught("red-black", "zero", 10);
}

#[test]
fn each_condition_of_the_list_is_missed() {
    each_deleted_condition_is_caught("dlist", "returns", 4);
}

/// Calls `VALIDATOR` on every graph of `BOUND` nodes that `IS_VALID` rejects, as Korat would.
const ALL_GRAPHS: &str = r#"
#include <stdlib.h>
int main(void) {
    for (long graph = 0;; graph++) {
        struct node nodes[BOUND];
        long rest = graph;
#define VALUE(count) (value = rest % (count), rest /= (count), value)
#define NODE (VALUE(BOUND + 1) ? &nodes[value - 1] : NULL)
        long value;
        for (struct node *n = nodes; n < nodes + BOUND; n++) {
            n->left = NODE;
            n->right = NODE;
            n->key = VALUE(BOUND);
            MORE;
        }
        if (rest)
            return 0;
        if (!(copy(nodes) IS_VALID))
            VALIDATOR(nodes);
    }
}
"#;

#[test]
fn single_mutants_cover_a_validator_as_all_invalid_graphs_do() {
    let examples = [
        ("search-tree", "is_search_tree", "!= 0", ""),
        ("avl", "avl_levels", ">= 0", "n->height = VALUE(BOUND + 1)"),
        ("red-black", "rb_verify", "== 0", "n->parent = NODE; n->color = VALUE(2)"),
    ];
    let project = validators();
    // The lines that ran and the branches that were taken, without their counts.
    let coverage = |example: &str, program: &str, flags: &str| {
        let build = format!(
            "cc --coverage {flags} -c {program}.c && cc --coverage {program}.o copy.o -o {program}"
        );
        let listing =
            format!("gcov -b -c -t {program}.gcda | sed -n '/Source:.*{example}.c/,/Source:/p'");
        let plain =
            r"sed -E 's/^ *[0-9]+\*?:/ran:/; s/taken [1-9][0-9]*/taken/' | grep -E '^(ran|branch)'";
        let line = format!("rm -f *.gcda; {build} && {{ ./{program} >&2; {listing} | {plain}; }}");
        project.run(&line).exits(0).stdout
    };
    for (example, validator, is_valid, more) in examples {
        project.run(&format!("cc -c -D{validator}=copy {example}.c -o copy.o")).exits(0);
        for bound in [1, 2] {
            let defines =
                format!("#define BOUND {bound}\n#define MORE {more}\n#define IS_VALID {is_valid}");
            project.write(
                "all.c",
                &format!(
                    "#include \"{example}.c\"\n__typeof__(VALIDATOR) copy;\n{defines}{ALL_GRAPHS}"
                ),
            );
            let bounds = format!("--max-size {bound} --by instance");
            project
                .run(&format!("heapwright mutate {example}.shape {bounds} --emit c > suite.c"))
                .exits(0);
            let flags = format!("-DVALIDATOR={validator}");
            let [all, mutants] = ["all", "suite"].map(|program| coverage(example, program, &flags));
            assert!(all.lines().count() > 10, "{all}");
            assert_eq!(mutants, all, "{example} at bound {bound}");
        }
    }
}

#[test]
fn reproducers_and_the_minimized_suite_fail_until_the_validator_is_mended() {
    let project = validators();
    let correct = project.read("dlist.c");
    let broken = correct.replace("assert(list != NULL);", "").replace("tail == prev", "tail");
    project.write("dlist.c", &broken);
    let mutate = format!("{} --minimize --format json", command(&project, "dlist"));
    let report = project.run(&mutate).exits(1).json();
    let expected = ["wrongly_rejected valid", "wrongly_accepted tail", "crash null"];
    assert_eq!(findings(&report), expected);
    let reproducers = (0..3).map(|index| &report["findings"][index]["reproducer"]);
    let files: Vec<&str> =
        reproducers.chain([&report["suite"]]).map(|of| of.as_str().unwrap()).collect();
    files.iter().for_each(|file| drop(project.reproduce(file).fails().says("FAILED")));
    assert!(project.read(report["findings"][1]["picture"].as_str().unwrap()).contains("tail"));
    project.write("dlist.c", &correct);
    files.iter().for_each(|file| drop(project.reproduce(file).exits(0)));
}

#[test]
fn a_minimized_suite_has_every_class_and_the_coverage_of_the_whole() {
    let project = validators();
    let mutate = format!("{} --sanitize none --format json", command(&project, "avl"));
    let kept = project.run(&format!("{mutate} --minimize --emit c > suite.c")).exits(0);
    let report: Value = serde_json::from_str(&kept.stderr).unwrap();
    let (classes, suite) = (report["classes"].as_array().unwrap(), project.read("suite.c"));
    let listed =
        |class: &Value| class["class"] == "valid" || suite.contains(&class["class"].to_string());
    assert!(classes.iter().all(listed));
    let count: usize = report["count"].as_str().unwrap().parse().unwrap();
    assert!(count <= classes.len() + 1, "{count}");
    assert_eq!(report["coverage"][0]["files"][0]["branches_taken"], 20);
    let measure =
        "cc --coverage suite.c -o suite && ./suite && gcov -b -n suite.gcda | grep -A3 avl.c";
    project.run(measure).exits(0).says("Taken at least once:100.00% of 20");
}

#[test]
fn validators_say_no_in_many_ways() {
    let project = validators();
    let odd = r#"
        #include <stdlib.h>
        const char *why(struct node *n) { return is_search_tree(n) ? NULL : "out of order"; }
        static void dies(const void *n) { if (!is_search_tree(n)) exit(3); }
        bool both(struct node *n) { if (n && n->left == n) abort(); return is_search_tree(n); }
        int agrees(struct node *n) { return 0; }
        int ranged(struct node *n, int lo, int hi);
    "#;
    project.write("search-tree.c", &(project.read("search-tree.c") + odd));
    let mutate = |flags: &str| {
        project.run(&format!(
            "heapwright mutate search-tree.shape --max-size 2 {QUICK} --validator {flags}"
        ))
    };
    assert_eq!(mutate("why").exits(0).json()["valid_when"], "zero");
    assert_eq!(mutate("dies").exits(0).json()["valid_when"], "returns");
    assert_eq!(findings(&mutate("both").exits(1).json()), ["crash cycle"]);
    mutate("both --abort-rejects").exits(0);
    mutate("both --ignore cycle").exits(0);
    assert_eq!(
        findings(&mutate("agrees --valid-when nonzero").exits(1).json()),
        ["wrongly_rejected valid"]
    );
    mutate("ranged").exits(2).says("takes (*node, int, int), but `search_tree` has (*node)");
    mutate("is_serch_tree").exits(2).says("is_search_tree");
    mutate("dies --valid-when zero").exits(2).says("returns nothing");
    mutate("why --ignore odered").exits(2).says("`ordered`");
}

#[test]
fn every_form_has_every_mutant_whatever_the_jobs() {
    let project = Project::copy_of("examples/hash-table");
    let mutate = |flags: &str| {
        project
            .run(&format!("heapwright mutate hash-table.shape --max-size 2 {flags}"))
            .exits(0)
            .stdout
    };
    let (count, lines) = (mutate("--count").trim().parse::<usize>().unwrap(), mutate("--jobs 1"));
    assert_eq!(lines, mutate("--jobs 3"));
    assert_eq!(lines.lines().count(), count);
    for line in lines.lines() {
        assert!(serde_json::from_str::<Value>(line).unwrap()["violates"][0].is_string());
    }
    assert_eq!(mutate("--emit dot").matches("digraph").count(), count);
    assert_eq!(mutate("--emit c").matches("\n// violates ").count(), count);
    let pictures = mutate("--emit svg --minimize");
    assert!(pictures.lines().count() > 5);
    assert!(pictures.lines().all(|path| project.read(path).contains("violates ")));
}
