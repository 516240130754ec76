//! Random functions over a few inputs. A native loop runs them on all, which says what is reachable.

use std::collections::BTreeSet;

use super::run;
use crate::project::Project;

const HEAD: &str = "#include <stdlib.h>
#ifndef SEEN
#define SEEN(line) (void)0
#endif
struct cell { int value; struct cell *next; };
static void bump(int *to, int by) { if (by > 1) *to += by; }
";

/// Tries each value of `x` and `y`, and whether `p` is `q`.
const DRIVER: &str = r#"#include <stdio.h>
#define SEEN(line) printf("%d\n", line)
#include "it.c"
int main(void) {
    for (int all = 0; all < 128; all++) {
        int cells[2];
        f(all % 8, all / 8 % 8, cells, cells + all / 64);
    }
}
"#;

struct Writer {
    seed: u64,
    text: String,
}

impl Writer {
    fn random(&mut self, below: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % below
    }

    fn place(&mut self) -> String {
        let index = ["x", "y", "a", "b", "1"][self.random(5)];
        let cell = format!("t[{index} & 3]");
        ["a", "b", "c", "*p", "*q", "list->value", &cell, "*r"][self.random(8)].into()
    }

    fn value(&mut self, depth: u32) -> String {
        match self.random(if depth == 0 { 4 } else { 7 }) {
            0 => ["x", "y"][self.random(2)].into(),
            1 => self.random(6).to_string(),
            2 | 3 => self.place(),
            4 => format!("({} % {})", self.value(depth - 1), 2 + self.random(3)),
            _ => format!(
                "({} {} {})",
                self.value(depth - 1),
                ["+", "-", "<"][self.random(3)],
                self.value(0)
            ),
        }
    }

    fn test(&mut self) -> String {
        let one = format!(
            "{} {} {}",
            self.value(1),
            ["==", "<", "!=", ">"][self.random(4)],
            self.value(0)
        );
        match self.random(8) {
            0 => format!("{one} && {}", self.test()),
            1 => format!("{one} || {}", self.test()),
            2 => ["p == q", "list->next", "r != p"][self.random(3)].into(),
            _ => one,
        }
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..if depth == 3 { 7 } else { 1 + self.random(2) } {
            let line = match self.random(if depth == 0 { 6 } else { 11 }) {
                0..3 => format!("{} = {};", self.place(), self.value(1)),
                3 => format!("bump(&{}, {});", self.place(), self.value(0)),
                4 => format!("r = {};", ["p", "q", "&c", "&t[x & 3]"][self.random(4)]),
                5 => "{ struct cell *n = calloc(1, sizeof *n); n->next = list; list = n; }".into(),
                kind => {
                    let head = match kind {
                        6 => {
                            format!("for (int i = 0; i < {} % 3; i++)", ["x", "y"][self.random(2)])
                        }
                        _ => format!("if ({})", self.test()),
                    };
                    self.text += &format!("{head} {{\n");
                    self.block(depth - 1);
                    ["}", "}", "SEEN(__LINE__);\n}", "if (a > 2) return;\n}"][self.random(4)].into()
                }
            };
            self.text += &(line + "\n");
        }
        if depth == 3 {
            let test = format!("if ({})\nif ({})\nSEEN(__LINE__);\n", self.test(), self.test());
            self.text += &test;
        }
    }
}

#[test]
fn verdicts_agree_with_running_every_input() {
    let rounds = std::env::var("HEAPWRIGHT_FUZZ").map_or(10, |rounds| rounds.parse().unwrap());
    let (project, mut verdicts) = (Project::empty(), BTreeSet::new());
    project.write("all.c", DRIVER);
    for seed in 0..rounds {
        let start = "void f(int x, int y, int *p, int *q) {
            if (x < 0 || x > 7 || y < 0 || y > 7 || !p || !q) return;
            int a = 0, b = 1, c = 2, t[4] = {0}, *r = &c;
            struct cell *list = calloc(1, sizeof *list);
            *p = 0, *q = 0;\n";
        let mut writer = Writer { seed, text: HEAD.to_owned() + start };
        writer.block(3);
        project.write("it.c", &(writer.text.clone() + "}\n"));
        let ran = project.run("cc -w all.c && ./a.out").exits(0);
        let seen =
            BTreeSet::from_iter(ran.stdout.lines().map(|line| line.parse::<usize>().unwrap()));
        for (_, line) in writer.text.lines().zip(1..).filter(|(text, _)| text.starts_with("SEEN")) {
            let code = i32::from(!seen.contains(&line));
            run(
                &project,
                &format!("reach it.c --function f --line {line} --out seed-{seed}"),
                code,
            );
            verdicts.insert(code);
        }
    }
    assert_eq!(verdicts.len(), 2);
}
