//! The machine and a JVM run the same bytecode, and must get the same numbers.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::Project;

/// The class has `long run(int part, int seed)`.
fn agree(class: &str, parts: u32, seeds: u32) {
    let project = Project::copy_of("crates/cli/tests/drivers");
    project.write(
        "agree.shape",
        &format!(
            "source \"{class}.java\";\npure run;\npred agree(part: int, seed: int, result: int) {{
                check part in 0..{parts} && seed in 0..{seeds};
                check result == run(part, seed);
            }}"
        ),
    );
    let real = project.run(&format!("java -ea {class}.java {parts} {seeds}")).exits(0).stdout;
    let modelled = project.run("heapwright generate agree.shape --size 0").exits(0).stdout;
    let line = |snapshot: &str| {
        let roots = &serde_json::from_str::<Value>(snapshot).unwrap()["roots"];
        format!("{} {} {}", roots["part"], roots["seed"], roots["result"]).replace('"', "")
    };
    assert_eq!(real.lines().count() as u32, parts * seeds);
    let (real, modelled): (BTreeSet<_>, BTreeSet<_>) =
        (real.lines().map(String::from).collect(), modelled.lines().map(line).collect());
    assert_eq!(Vec::from_iter(real.symmetric_difference(&modelled)), Vec::<&String>::new());
}

#[test]
fn on_the_features_of_the_language() {
    agree("Features", 14, 4);
}

#[test]
fn on_random_calls_of_collections() {
    agree("RandomCalls", 6, 5);
}
