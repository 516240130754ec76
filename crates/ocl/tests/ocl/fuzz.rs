//! Damaged models, scripts and queries are refused or taken, and never panic.

use std::time::{Duration, Instant};

use heapwright_heap::Budget;
use heapwright_ocl::soil::{self, Shell};
use heapwright_ocl::{Evaluator, load_text, snapshot};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::{MODEL, SCRIPT, built, school, whole};

/// Drops, repeats or replaces a few words or signs.
fn damaged(text: &str, spare: &str, random: &mut Pcg64Mcg) -> String {
    fn pieces(text: &str) -> Vec<&str> {
        let (mut all, mut rest) = (Vec::new(), text);
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
            let (piece, later) = rest.split_at(word.max(first.len_utf8()));
            all.push(piece);
            rest = later;
        }
        all
    }
    let (mut all, spare) = (pieces(text), pieces(spare));
    let mut below = |count: usize| random.next_u32() as usize % count;
    for _ in 0..=below(2) {
        let at = below(all.len());
        let is_like = |other: &&str| {
            other.starts_with(char::is_alphanumeric) == all[at].starts_with(char::is_alphanumeric)
        };
        match below(4) {
            0 => all[at] = "",
            1 => all.insert(at, spare[below(spare.len())]),
            _ => {
                all[at] =
                    spare.iter().copied().cycle().skip(below(spare.len())).find(is_like).unwrap()
            }
        }
    }
    all.concat()
}

#[test]
fn nothing_panics() {
    let rounds = std::env::var("HEAPWRIGHT_FUZZ").map_or(1500, |rounds| rounds.parse().unwrap());
    let (sound, folder, mut taken) = (school(), tempfile::tempdir().unwrap(), [0; 4]);
    let (all, endless) = (include_str!("queries.txt"), Budget::default());
    let queries = Vec::from_iter(all.lines().filter_map(|line| Some(line.split_once("  =>  ")?.0)));
    let shell = built(&sound, &endless, SCRIPT);
    let json = snapshot::write(&sound, &shell.diagram).to_string();
    let fuzz = |seed| {
        let random = &mut Pcg64Mcg::seed_from_u64(seed);
        let budget = endless.until(Instant::now() + Duration::from_secs(1));
        if let Ok(model) = load_text("m.use".as_ref(), &damaged(MODEL, MODEL, random)) {
            let mut shell = Shell::new(&model, &budget);
            SCRIPT.lines().for_each(|line| _ = shell.execute(&line[1..], whole(&line[1..])));
            taken[0] +=
                usize::from(Evaluator::new(&model, &shell.diagram, &budget).judge_all().is_ok());
        }
        for (text, count) in [SCRIPT, &json].into_iter().zip(&mut taken[1..]) {
            std::fs::write(folder.path().join("s"), damaged(text, text, random)).unwrap();
            *count += usize::from(
                soil::read(&sound, &folder.path().join("s"), &mut sound.sources.clone(), &budget)
                    .is_ok(),
            );
        }
        let query = damaged(queries[seed as usize % queries.len()], all, random);
        taken[3] += usize::from(
            Shell::on(&sound, shell.diagram.clone(), &budget).query(&query, whole(&query)).is_ok(),
        );
    };
    (0..rounds).for_each(fuzz);
    assert!(taken.iter().all(|&count| count > 20), "{taken:?}");
}
