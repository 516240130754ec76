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

#[test]
fn java_validators_count_what_the_predicates_do() {
    let project = Project::copy_of("examples/counts");
    for (pred, shape, bounds) in [
        ("binary_tree", "binary-tree", "--size 6"),
        ("search_tree", "search-tree", "--size 5 --values 5"),
        ("red_black", "red-black-any-root", "--size 5 --values 5"),
        ("sorted_list", "sorted-list", "--size 5 --values 5"),
        ("array_heap", "array-heap", "--max-size 5 --values 6"),
        ("union_find", "union-find", "--max-size 4 --values 4"),
        ("fibonacci", "fibonacci-heap", "--max-size 4 --values 4"),
        ("binomial", "binomial-heap", "--max-size 4 --values 4"),
    ] {
        let count = |subject: String| {
            project.run(&format!("heapwright generate {subject} {bounds} --count")).exits(0).stdout
        };
        assert_eq!(
            count(format!("java/korat.shape --pred {pred}")),
            count(format!("{shape}.shape"))
        );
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

const TABLE: &str = r#"
#include <assert.h>
#include <stdlib.h>
struct entry { struct entry *next; int key; };
struct table { struct entry **buckets; };

// It has no result, and never frees its scratch memory.
void table_ok(struct table *t) {
    int *last = malloc(sizeof *last);
    for (int i = 0; i < 2; i++) {
        *last = -1;
        for (struct entry *e = t->buckets[i]; e; *last = e->key, e = e->next)
            assert(e->key % 2 == i && e->key > *last);
    }
}

int shifts(struct table *t) { return (-1L << 40) < 0 && t; }

struct table *make(void) {
    struct table *t = malloc(sizeof *t);
    t->buckets = calloc(2, sizeof *t->buckets);
    return t;
}

void add(struct table *t, int key) {
    struct entry **at = &t->buckets[key % 2];
    while (*at && (*at)->key < key) at = &(*at)->next;
    if (*at && (*at)->key == key) return;
    struct entry *e = malloc(sizeof *e);
    *e = (struct entry){*at, key};
    *at = e;
}

int lax(struct table *t) { return t->buckets != 0; }
"#;

#[test]
fn every_command_takes_an_asserting_validator_of_buckets() {
    let project = Project::empty();
    project.write("table.c", TABLE);
    project.write(
        "table.shape",
        "source \"table.c\"; values table.buckets.length in {2}; pred table(t: *table) = table_ok;
         op make() { let t = call make(); table(t); }
         op add(t: *table, key: int) { table(t); call add(t, key); table(t); }",
    );
    project.run("heapwright test table.shape --max-size 3").exits(0);
    let compared = project.run("heapwright compare table.shape --max-size 2 --format json");
    assert_eq!(compared.exits(0).json()["both"], "7");
    project.run("heapwright generate table.shape --size 4 --values 4 > full.json").exits(0);
    let checked = project.run("heapwright check table.shape --heap full.json --format json");
    assert_eq!(checked.exits(0).json()["count"], "6");
    let audit = "heapwright mutate table.shape --max-size 1 --validator lax --ignore null --valid-when nonzero";
    project.run(audit).exits(1).says("it accepts");

    project.write(
        "shifts.shape",
        "source \"table.c\"; pred table(t: *table) = shifts; op make() { let t = call make(); table(t); }",
    );
    project
        .run("heapwright test shifts.shape --max-size 0")
        .exits(1)
        .says("left shift of negative value");
}
