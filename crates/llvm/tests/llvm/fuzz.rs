//! No text makes the reader or the lowering panic.

use std::ops::Range;

use heapwright_llvm::Assembly;
use heapwright_machine::{Machine, Program, Stop};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::subject::{Subject, call, cases, result};

const WORDS: &str = "0 -1 1 64 4294967295 9223372036854775807 -9223372036854775808 18446744073709551615 \
    i0 i1 i7 i65 i128 i8388607 void ptr float x86_fp80 undef null zeroinitializer label nsw %0 %1 %9 @run \
    ( ) [ ] { } < > <{ * , \" \\ ... ! é \n \n} {} [0 x";

struct Mutator(Pcg64);

impl Mutator {
    fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    /// Some run of text between separators.
    fn piece(&mut self, text: &str, separators: &[u8]) -> Range<usize> {
        let (bytes, at) = (text.as_bytes(), self.below(text.len() + 1));
        let is_edge = |byte: &u8| separators.contains(byte);
        let start = bytes[..at].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
        start..bytes[at..].iter().position(is_edge).map_or(text.len(), |edge| at + edge)
    }

    fn mutate(&mut self, text: &mut String) {
        let separators: &[u8] = [&b"\n"[..], b" \n", b" \n,()[]%@."][self.below(3)];
        let (old, other) = (self.piece(text, separators), self.piece(text, separators));
        let words = Vec::from_iter(WORDS.split(' '));
        let new = match self.below(5) {
            0 => "",
            1 | 2 => words[self.below(words.len())],
            _ => &text[other],
        };
        let new = new.to_owned();
        text.replace_range(old, &new);
    }
}

fn fuzz(rounds: u64) {
    let all = [cases("agree"), cases("stops")].concat();
    let corpus = all.iter().flat_map(|case| Subject::noting(case).assemblies());
    let corpus = Vec::from_iter(corpus.map(|(_, assembly)| assembly));
    for seed in 0..rounds {
        let mut mutator = Mutator(Pcg64::seed_from_u64(seed));
        let mut assembly = corpus[seed as usize % corpus.len()].clone();
        let text =
            if mutator.below(8) == 0 { &mut assembly.library } else { &mut assembly.units[0] };
        // Most of the text is metadata, which needs less of the attention.
        let metadata =
            text.split_off(text.find("\n!").filter(|_| seed % 5 > 0).unwrap_or(text.len()));
        (0..1 << mutator.below(9)).for_each(|_| mutator.mutate(text));
        *text += &metadata;
        let outcome = std::panic::catch_unwind(|| drop(assembly.lower()));
        assert!(outcome.is_ok(), "seed {seed}");
    }
}

#[test]
fn with_mutated_cases() {
    fuzz(60);
}

#[test]
#[ignore = "takes minutes"]
fn with_many_mutated_cases() {
    fuzz(10_000);
}

#[test]
fn endless_and_deep_definitions_spoil_only_their_uses() {
    let nest = |open: &str, inner, close: &str| open.repeat(50_000) + inner + &close.repeat(50_000);
    let types = [nest("[1 x ", "i8", "]"), "%cycle".into(), "[9223372036854775807 x i64]".into()];
    let values = [nest("bitcast (ptr ", "null", " to ptr)"), "@itself".into()];
    let allocas = types.map(|ty| format!("alloca {ty}"));
    for instruction in allocas.into_iter().chain(values.map(|v| format!("load i8, ptr {v}"))) {
        let unit = format!(
            "%cycle = type {{ %cycle, %cycle }}\n@itself = alias i8, ptr @itself\n\
             define void @bad() {{\n  %1 = {instruction}\n  ret void\n}}\n\
             define i32 @good() {{\n  ret i32 7\n}}\n"
        );
        let assembly = Assembly { units: vec![unit], library: String::new() };
        let program = Program::new(assembly.lower().unwrap());
        let machine = &mut Machine::new(&program).unwrap();
        assert!(matches!(call(machine, "bad", &[]), Stop::NotModelled(_)));
        assert_eq!(result(machine, "good", &[]), 7);
    }
}
