//! A graph in a file. It keeps only the call that leads to each state, so every state is made afresh
//! by the real code, and costs one path in place of all that were tried.

use std::fmt::Write;
use std::path::Path;

use heapwright_report::{FileError, write_file};
use heapwright_symbolic::{End, Outcome};
use heapwright_toolchain::stamp::Key;

use crate::explorer::Explorer;
use crate::graph::{Cut, Edge, Graph};

const HEAD: &str = "heapwright graph 1";

/// For each number of calls from one on.
#[derive(Default)]
pub struct Saved {
    pub levels: Vec<Level>,
}

#[derive(Default)]
pub struct Level {
    /// Each with the fingerprint of its state.
    edges: Vec<(Edge, u64)>,
    cuts: Vec<Cut>,
}

impl Saved {
    /// None if it is damaged, or is not for the code and the bounds that give this key.
    pub fn read(path: &Path, key: Key) -> Option<Saved> {
        let text = std::fs::read_to_string(path).ok()?;
        let (first, body) = text.split_once('\n')?;
        (first == format!("{HEAD} {}", key.with(body))).then_some(())?;
        let mut saved = Saved::default();
        for line in body.lines() {
            let (kind, rest) = line.split_once(' ').unwrap_or((line, ""));
            saved.levels.extend((kind == "level").then(Level::default));
            let level = saved.levels.last_mut()?;
            match kind {
                "level" => {}
                "large" => level.cuts.push(Cut::Large),
                "long" => level.cuts.push(Cut::Long),
                "objects" => level.cuts.push(Cut::Objects),
                "unmodelled" => {
                    let (op, what) = rest.split_once(' ')?;
                    level.cuts.push(Cut::NotModelled(op.parse().ok()?, what.into()));
                }
                _ => {
                    let numbers = line
                        .split(' ')
                        .map(|word| word.parse().ok())
                        .collect::<Option<Vec<u64>>>()?;
                    let &[print, from, op, holding, ref answers @ ..] = &numbers[..] else {
                        return None;
                    };
                    let answers = answers.iter().map(|&answer| answer as u32).collect();
                    level.edges.push((
                        Edge {
                            from: from as usize,
                            op: op as usize,
                            answers,
                            holding: holding as usize,
                        },
                        print,
                    ));
                }
            }
        }
        Some(saved)
    }
}

/// Its whole levels. What only the goal met, whose op is `goal`, is left out.
pub fn save(graph: &Graph, goal: Option<usize>, path: &Path, key: Key) -> Result<(), FileError> {
    let mut body = String::new();
    for calls in 1..=graph.depth() {
        body += "level\n";
        for (cut, _) in graph.cuts.iter().filter(|(_, first)| **first == calls) {
            _ = match cut {
                Cut::Large => writeln!(body, "large"),
                Cut::Long => writeln!(body, "long"),
                Cut::Objects => writeln!(body, "objects"),
                Cut::NotModelled(op, _) if Some(*op) == goal => Ok(()),
                Cut::NotModelled(op, what) => {
                    writeln!(body, "unmodelled {op} {}", what.replace('\n', " "))
                }
            };
        }
        for node in graph.level(calls) {
            let Edge { from, op, answers, holding } = &graph.nodes[node].edge;
            _ = write!(body, "{} {from} {op} {holding}", graph.scene(node).shape.fingerprint());
            answers.iter().for_each(|answer| _ = write!(body, " {answer}"));
            body += "\n";
        }
    }
    write_file(path, format!("{HEAD} {}\n{body}", key.with(&body)).as_bytes())
}

impl Explorer<'_> {
    /// Adds the next level as it was saved. False if a call does not come out as it did, and then the
    /// graph is as it was.
    pub fn restore(&mut self, level: &Level) -> Outcome<bool> {
        let (stage, graph, calls) = (self.stage, &self.graph, self.graph.depth() + 1);
        let follow = |worker: &mut _, index: usize| {
            let (edge, print) = &level.edges[index];
            if !graph.level(calls - 1).contains(&edge.from)
                || edge.op >= stage.client.api.roles.len()
            {
                return Err(End::Unsure);
            }
            let (shape, facts) = stage.follow(worker, graph.scene(edge.from), edge)?;
            if shape.fingerprint() == *print {
                Ok((shape, facts.projection))
            } else {
                Err(End::Unsure)
            }
        };
        let states = match Explorer::map(&mut self.workers, level.edges.len(), follow) {
            Err(end @ End::Halted(_)) => return Err(end),
            Err(_) => return Ok(false),
            Ok(states) => states,
        };
        for ((shape, facts), (edge, _)) in states.into_iter().zip(&level.edges) {
            self.graph.add(shape, facts, edge.clone());
        }
        level.cuts.iter().for_each(|cut| _ = self.graph.cuts.entry(cut.clone()).or_insert(calls));
        self.graph.levels.push(self.graph.nodes.len());
        Ok(true)
    }
}
