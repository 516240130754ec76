//! An SMT solver at the other end of a pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use heapwright_heap::{Budget, Halt};
use heapwright_toolchain::process::locate;
use rustc_hash::FxHashMap;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::formula::Bool;
use crate::int::Int;
use crate::smtlib::Script;
use crate::store::Logic;

const PATIENCE: Duration = Duration::from_secs(20);
const GLANCE: Duration = Duration::from_millis(50);
/// z3 needs this much to start.
const LEAST_MEBIBYTES: u64 = 64;
const PRELUDE: &str = "(set-option :produce-models true)\n(set-logic ALL)\n";
/// How much text of questions is kept, with their answers.
const KEPT_BYTES: usize = 1 << 26;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SolverError {
    Halted(Halt),
    OutOfMemory,
    /// A clause that can follow "the solver".
    Failed(String),
}

/// It starts when it is first asked, and again after it has failed.
pub struct Solver {
    words: Vec<String>,
    budget: Budget,
    running: Option<Running>,
    answers: FxHashMap<String, bool>,
    kept_bytes: usize,
    /// Likely values are tried before it is asked.
    pub guesses: bool,
}

/// A thread writes and another reads, so that a solver which does neither cannot hang us.
struct Running {
    child: Child,
    input: Sender<String>,
    lines: Receiver<String>,
}

impl Drop for Running {
    fn drop(&mut self) {
        // The command may be a script around the solver.
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        _ = self.child.wait();
    }
}

impl Solver {
    /// `command` is a program, with its options if it is neither z3 nor cvc5.
    pub fn new(command: &str, budget: &Budget) -> Solver {
        let mut words = match Path::new(command).is_file() {
            true => vec![command.to_owned()],
            false => Vec::from_iter(command.split_whitespace().map(String::from)),
        };
        if let [program] = &words[..] {
            let name = program.rsplit('/').next().unwrap_or_default();
            let known = [("z3", "-in"), ("cvc", "--incremental")];
            words.extend(known.iter().find(|of| name.starts_with(of.0)).map(|of| of.1.into()));
        }
        let (running, answers, kept_bytes) = Default::default();
        Solver { words, budget: budget.clone(), running, answers, kept_bytes, guesses: true }
    }

    /// Only z3 can be told, and only before it has started.
    pub fn limit_memory(&mut self, bytes: u64) {
        if self.words.first().is_some_and(|program| program.rsplit('/').next() == Some("z3")) {
            self.words.push(format!("-memory:{}", (bytes >> 20).max(LEAST_MEBIBYTES)));
        }
    }

    pub fn is_installed(&self) -> bool {
        self.words.first().and_then(|program| locate(program)).is_some()
    }

    /// Asks two questions whose answers are known.
    pub fn greet(&mut self) -> Result<(), SolverError> {
        for truth in [true, false] {
            if self.check(format!("(push 1)(assert {truth})(check-sat)(pop 1)\n"))? != truth {
                return Err(self.fail(format!("is wrong about `{truth}`")));
            }
        }
        Ok(())
    }

    /// Whether a condition can hold beside the facts that bear on it. The others may not be looked at.
    pub fn allows(&mut self, logic: &mut Logic, condition: Bool) -> Result<bool, SolverError> {
        if self.guesses && logic.guess(&[condition], &[]).is_some() {
            return Ok(true);
        }
        let mut facts = logic.facts_about(condition);
        facts.insert(0, condition);
        self.satisfiable(logic, &facts)
    }

    /// Whether all the facts can hold.
    pub fn is_consistent(&mut self, logic: &mut Logic) -> Result<bool, SolverError> {
        if self.guesses && logic.guess(&[], &[]).is_some() {
            return Ok(true);
        }
        // Apart, each group gets the theory that suits it, and most have been asked before.
        let mut left = logic.facts.clone();
        while let Some(&first) = left.first() {
            let group = logic.facts_about(first);
            if !self.satisfiable(logic, &group)? {
                return Ok(false);
            }
            left.retain(|fact| *fact != first && !group.contains(fact));
        }
        Ok(true)
    }

    fn satisfiable(&mut self, logic: &Logic, facts: &[Bool]) -> Result<bool, SolverError> {
        let script = Script::new(logic, facts, &[]);
        if let Some(&known) = self.answers.get(&script.text) {
            return Ok(known);
        }
        let answer = self.check(format!("(push 1)\n{}(check-sat)\n(pop 1)\n", script.text))?;
        if self.kept_bytes < KEPT_BYTES {
            self.kept_bytes += script.text.len();
            self.answers.insert(script.text, answer);
        }
        Ok(answer)
    }

    /// Values of some terms under which the facts hold, with each wish in turn that can too. They
    /// do not depend on what was asked before.
    pub fn model(
        &mut self,
        logic: &mut Logic,
        wishes: &[Bool],
        terms: &[Int],
    ) -> Result<Option<Vec<i128>>, SolverError> {
        if let Some(found) = self.guesses.then(|| logic.guess(&[], wishes)).flatten()
            && let Some(values) = terms.iter().map(|&term| found.value(logic, term)).collect()
        {
            return Ok(Some(values));
        }
        let mut script = Script::new(logic, &logic.facts, terms);
        let wishes = Vec::from_iter(wishes.iter().map(|&wish| script.condition(wish)));
        let terms = Vec::from_iter(terms.iter().map(|&term| script.term(term)));
        self.running = None;
        let outcome = self.search(script.text, &wishes, &terms);
        self.running = None;
        outcome
    }

    fn search(
        &mut self,
        facts: String,
        wishes: &[String],
        terms: &[String],
    ) -> Result<Option<Vec<i128>>, SolverError> {
        if !self.check(facts + "(check-sat)\n")? {
            return Ok(None);
        }
        for wish in wishes {
            if !self.check(format!("(push 1)(assert {wish})(check-sat)\n"))? {
                self.send("(pop 1)\n".into())?;
            }
        }
        self.check("(check-sat)\n".into())?;
        terms.iter().map(|term| self.value(term)).collect::<Result<_, _>>().map(Some)
    }

    /// The answer may take any number of lines.
    fn value(&mut self, term: &str) -> Result<i128, SolverError> {
        self.send(format!("(get-value ({term}))\n"))?;
        let mut answer = self.line()?;
        while answer.matches('(').count() > answer.matches(')').count() {
            answer = answer + " " + &self.line()?;
        }
        parse(&answer).ok_or_else(|| self.fail(format!("answers `{answer}`")))
    }

    fn check(&mut self, text: String) -> Result<bool, SolverError> {
        self.send(text)?;
        match self.line()?.trim() {
            "sat" => Ok(true),
            "unsat" => Ok(false),
            other if other.contains("memory") => {
                self.running = None;
                Err(SolverError::OutOfMemory)
            }
            other => {
                Err(self.fail(format!("answers `{}`", String::from_iter(other.chars().take(200)))))
            }
        }
    }

    /// A solver goes on after an error, so nothing more that it says can be trusted.
    fn fail(&mut self, how: String) -> SolverError {
        self.running = None;
        SolverError::Failed(how)
    }

    fn send(&mut self, text: String) -> Result<(), SolverError> {
        if self.running.is_none() {
            let started = start(&self.words)
                .map_err(|cause| self.fail(format!("cannot be started: {cause}")))?;
            self.running = Some(started);
        }
        self.running.iter().for_each(|running| _ = running.input.send(text.clone()));
        Ok(())
    }

    fn line(&mut self) -> Result<String, SolverError> {
        let deadline = Instant::now() + PATIENCE;
        while let Some(running) = self.running.as_ref().filter(|_| Instant::now() < deadline) {
            let outcome = running.lines.recv_timeout(GLANCE);
            match (outcome, self.budget.check()) {
                (Ok(line), _) => return Ok(line),
                (_, Err(halt)) => {
                    self.running = None;
                    return Err(SolverError::Halted(halt));
                }
                (Err(RecvTimeoutError::Disconnected), _) => {
                    return Err(self.fail("has died".into()));
                }
                (Err(RecvTimeoutError::Timeout), _) => {}
            }
        }
        Err(self.fail(format!("gives no answer in {} s", PATIENCE.as_secs())))
    }
}

/// The value in `((TERM 5))`, `((TERM (- 5)))`, `((TERM #b101))` or `((TERM #x5))`.
fn parse(answer: &str) -> Option<i128> {
    let (before, last) = answer.trim_end_matches([')', ' ']).rsplit_once(' ')?;
    let (bits, digits) = match last.split_at_checked(2) {
        Some(("#b", digits)) => (1, digits),
        Some(("#x", digits)) => (4, digits),
        _ => {
            return last
                .parse()
                .ok()
                .map(|size: i128| if before.ends_with("(-") { -size } else { size });
        }
    };
    let mut digits = digits.chars().map(|digit| digit.to_digit(1 << bits).map(i128::from));
    let first = digits.next()??;
    digits.try_fold(first - (first >> (bits - 1) << bits), |value, digit| {
        value.checked_mul(1 << bits)?.checked_add(digit?)
    })
}

fn start(words: &[String]) -> std::io::Result<Running> {
    let (program, options) = words.split_first().ok_or(std::io::ErrorKind::NotFound)?;
    let mut command = Command::new(program);
    command.args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.process_group(0).spawn()?;
    let (mut stdin, stdout) =
        child.stdin.take().zip(child.stdout.take()).ok_or(std::io::ErrorKind::BrokenPipe)?;
    let ((input, texts), (sender, lines)) = (channel::<String>(), channel());
    std::thread::spawn(move || {
        let mut all = std::iter::once(PRELUDE.to_owned()).chain(texts);
        all.try_for_each(|text| stdin.write_all(text.as_bytes()))
    });
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    Ok(Running { child, input, lines })
}
