//! Predicates that are code give the published counts and the instances of their declared twins,
//! and judge real heaps.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::Project;

#[test]
fn counts_are_korats_on_any_number_of_cores() {
    let project = Project::copy_of("examples/counts");
    for (options, count) in [
        ("binary_tree --size 8", "1430"),
        ("search_tree --size 6 --values 6", "132"),
        ("red_black --size 8 --values 8", "64"),
        ("sorted_list --size 8 --values 8", "6435"),
        ("array_heap --max-size 7 --values 8", "117562"),
        ("union_find --max-size 5 --values 5", "41546"),
        ("fibonacci --max-size 5 --values 5", "52281"),
        ("binomial --max-size 6 --values 6", "7602"),
    ] {
        for jobs in [1, 3] {
            let line =
                format!("heapwright generate code/korat.shape --count -j {jobs} --pred {options}");
            assert_eq!(project.run(&line).exits(0).stdout.trim(), count, "{line}");
        }
    }
}

/// A snapshot as text that does not depend on how its objects are numbered.
fn unnumbered(line: &str) -> String {
    let snapshot: Value = serde_json::from_str(line).unwrap();
    let objects = snapshot["objects"].as_array().unwrap();
    let mut values: Vec<&Value> = snapshot["roots"].as_object().unwrap().values().collect();
    let (mut met, mut text) = (Vec::new(), String::new());
    while let Some(value) = values.pop() {
        let id = &value["ref"];
        if id.is_null() {
            text += &format!("{value} ");
            continue;
        }
        if !met.contains(&id) {
            met.push(id);
            let object = objects.iter().find(|object| object["id"] == *id).unwrap();
            values.extend(object["fields"].as_object().unwrap().values());
        }
        text += &format!("#{} ", met.iter().position(|known| *known == id).unwrap());
    }
    text
}

#[test]
fn instances_are_those_of_the_declared_predicates() {
    let project = Project::copy_of("examples/counts");
    let instances = |subject: &str| {
        let ran = project.run(&format!("heapwright generate {subject} --max-size 4")).exits(0);
        let distinct: BTreeSet<String> = ran.stdout.lines().map(unnumbered).collect();
        assert_eq!(distinct.len(), ran.stdout.lines().count(), "{subject}");
        distinct
    };
    for (pred, file) in [
        ("red_black", "red-black-any-root"),
        ("sorted_list", "sorted-list"),
        ("fibonacci", "fibonacci-heap"),
        ("binomial", "binomial-heap"),
    ] {
        let declared = instances(&format!("{file}.shape"));
        assert!(declared.len() > 20);
        for how in ["", "--backtrack"] {
            assert_eq!(
                instances(&format!("code/korat.shape --pred {pred} {how}")),
                declared,
                "{pred} {how}"
            );
        }
    }
}

const CHAIN: &str = r#"
#include <stdlib.h>
struct node { struct node *next; int key; };
static struct node end;
struct node *first = &end;
int limit;

int chain_ok(struct node *n) {
    for (; n != &end; n = n->next)
        if (n->key > limit) return 0;
    return 1;
}

void inspect(void) {}

int main(void) {
    for (limit = 0; limit < 50; limit++) {
        struct node *n = malloc(sizeof *n);
        *n = (struct node){first, limit};
        first = n;
    }
    inspect();
    first->next->key = 99;
    inspect();
    first->next = first;
    inspect();
    first->next = malloc(sizeof end);
    free(first->next);
    inspect();
}
"#;

#[test]
fn a_validator_runs_on_a_core_with_its_globals() {
    let project = Project::empty();
    project.write("chain.c", CHAIN);
    project.write("chain.shape", "source \"chain.c\"; pred chain(n: *node) = chain_ok;");
    project.run("gcc -g chain.c -o chain && heapwright capture -o cores --at inspect --every -- ./chain").exits(0);
    let check = |round: u32| {
        project.run(&format!(
            "heapwright check chain.shape --heap cores/{round:04}.core --root first --format json"
        ))
    };
    assert_eq!(check(1).exits(0).json()["count"], "51");
    for (round, how) in [(2, "returns false"), (3, "hangs"), (4, "crashes")] {
        let report = check(round).exits(1).says(&format!("`chain_ok` {how}")).json();
        assert_eq!(report["findings"][0]["check"], "chain");
    }
}

#[test]
fn a_validator_runs_on_snapshots() {
    let project = Project::copy_of("examples/counts");
    let subject = "code/korat.shape --pred red_black";
    project.run(&format!("heapwright generate {subject} --size 3 > valid.json")).exits(0);
    project.run(&format!("heapwright check {subject} --heap valid.json")).exits(0);
    project
        .run(&format!("heapwright mutate {subject} --size 3 | tail -n 1 > invalid.json"))
        .exits(0);
    project
        .run(&format!("heapwright check {subject} --heap invalid.json"))
        .exits(1)
        .says("returns false");
}
