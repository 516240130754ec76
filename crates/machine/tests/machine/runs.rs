//! Compiled code gives what the IR says, also after being wound back.

use heapwright_heap::address;
use heapwright_machine::{Machine, Program, Stop, Value};

use crate::plain::Plain;
use crate::random::{BYTES, FUNCTIONS, module};

const ARGS: [i64; 2] = [5, -3];
const MAX_FORKS: usize = 3;

/// Tries two answers to each of the first calls, and counts the runs that returned.
fn explore(machine: &mut Machine, answers: &mut Vec<i64>, seed: u64) -> usize {
    let stop = machine.run();
    if let Stop::Intercepted(_) = stop {
        let mark = machine.mark();
        let choices: &[i64] = if answers.len() < MAX_FORKS { &[1, 6] } else { &[0] };
        let each = choices.iter().map(|&answer| {
            machine.undo(mark);
            machine.answer(Value::of(answer as u64));
            answers.push(answer);
            let returned = explore(machine, answers, seed);
            answers.pop();
            returned
        });
        return each.sum();
    }
    let module = machine.program.module();
    let mut plain = Plain { module, bytes: vec![0; BYTES], answers: answers.iter() };
    let expected = plain.call(0, &ARGS);
    let result = (stop == Stop::Returned).then(|| machine.result().known().unwrap() as i64);
    assert_eq!(result, expected, "seed {seed}, answers {answers:?}: {stop:?}");
    let byte = |at| machine.memory.load(address::of(0) + at, 1).unwrap().bits as u8;
    assert_eq!(Vec::from_iter((0..BYTES as u64).map(byte)), plain.bytes, "seed {seed}");
    result.is_some().into()
}

#[test]
fn random_programs_agree_with_the_plain_interpreter_on_every_path() {
    let mut returned = 0;
    for seed in 0..1500 {
        let mut program = Program::new(module(seed));
        program.intercept(FUNCTIONS - 1);
        let mut machine = Machine::new(&program).unwrap();
        machine.call(0, &ARGS.map(|arg| Value::of(arg as u64))).unwrap();
        returned += explore(&mut machine, &mut Vec::new(), seed);
    }
    assert!(returned > 1500, "only {returned} runs returned");
}
