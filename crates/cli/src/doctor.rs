//! `heapwright doctor`.

use std::process::Command;
use std::time::{Duration, Instant};

use heapwright_c::{Compiler, Gcov};
use heapwright_heap::Budget;
use heapwright_jvm::Jdk;
use heapwright_logic::Solver;
use heapwright_report::Report;
use heapwright_toolchain::cache::Cache;
use heapwright_toolchain::process::{self, locate};
use serde_json::json;

use crate::args::{Building, Format};
use crate::failure::Failure;
use crate::terminal;

/// A tool that takes longer to answer counts as missing.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Args {
    /// The C compiler: gcc or clang [default: $CC, or cc]
    #[arg(long, value_name = "COMMAND")]
    cc: Option<String>,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

struct Tool {
    name: &'static str,
    enables: &'static str,
    /// Debian's.
    package: &'static str,
    /// What was found, or why nothing was.
    found: Result<String, String>,
}

fn first_line(text: impl ToString) -> String {
    text.to_string().lines().next().unwrap_or_default().trim().into()
}

/// The first line that a program prints.
fn ask(program: &str, args: &[&str], budget: &Budget) -> Result<String, String> {
    let path = locate(program).ok_or("it is not on the PATH")?;
    let output = process::run(Command::new(path).args(args), budget).map_err(first_line)?;
    if output.status.success() {
        Ok(first_line(String::from_utf8_lossy(&output.stdout)))
    } else {
        Err(first_line(process::complaint(&output)))
    }
}

fn tools(args: &Args) -> Result<Vec<Tool>, Failure> {
    let budget = || Budget::default().until(Instant::now() + PATIENCE);
    let building = Building { cc: args.cc.clone(), cflags: Vec::new(), classpath: Vec::new() };
    let compiler = Compiler::find(&building.options(&budget())?).map_err(first_line);
    let with = |ask: &dyn Fn(&Compiler) -> Result<String, String>| {
        compiler.as_ref().map_or(Err("it needs a C compiler".into()), ask)
    };
    let sanitizers = with(&|compiler| {
        compiler
            .sanitizer("address,undefined")
            .map_err(first_line)?
            .map(|()| "address and undefined".into())
    });
    let solver = ask("z3", &["--version"], &budget()).and_then(|version| {
        Solver::new("z3", &budget())
            .greet()
            .map(|()| version)
            .map_err(|_| "it does not answer as it should".into())
    });
    let jdk = Jdk::find().and_then(|jdk| {
        jdk.tool("javac").map(|_| format!("version {} in {}", jdk.feature, jdk.home.display()))
    });
    let gdb = ask("gdb", &["-nx", "-batch", "-ex", "python pass"], &budget())
        .and_then(|_| ask("gdb", &["--version"], &budget()));
    let tool = |name, enables, package, found| Tool { name, enables, package, found };
    Ok(vec![
        tool(
            "C compiler",
            "every command on C: test, init, generate, mutate, wrap and the rest",
            "gcc",
            compiler.as_ref().map(|compiler| compiler.version().into()).map_err(String::clone),
        ),
        tool(
            "sanitizers",
            "finding memory faults and undefined behaviour that do not crash",
            "gcc, or for clang libclang-rt-dev",
            sanitizers,
        ),
        tool(
            "gcov",
            "coverage of C",
            "gcc, or for clang llvm",
            with(&|compiler| {
                Gcov::of(compiler).map(|_| "it suits the compiler".into()).map_err(first_line)
            }),
        ),
        tool(
            "clang",
            "for C: verify, reach, cover, synth, compare, --calls, and predicates that are code",
            "clang",
            with(&|compiler| compiler.clang_found().map_err(first_line)),
        ),
        tool("z3", "verify, reach, cover and synth", "z3", solver),
        tool("JDK", "every command on Java", "default-jdk-headless", jdk.map_err(first_line)),
        tool(
            "JaCoCo",
            "coverage of Java",
            "libjacoco-java",
            heapwright_native::jacoco_jars()
                .map(|jars| jars[0].display().to_string())
                .map_err(|_| "its jars are not there".into()),
        ),
        tool("gdb", "capture of C programs, and learn from a run", "gdb", gdb),
        tool(
            "pkg-config",
            "shape files that have a pkg_config setting",
            "pkg-config",
            ask("pkg-config", &["--version"], &budget()),
        ),
    ])
}

/// A missing tool is no failure: each command needs only some.
pub fn run(args: &Args) -> Result<u8, Failure> {
    let (tools, mut text, mut report) =
        (tools(args)?, String::new(), Report::new("doctor", "tool"));
    for Tool { name, enables, package, found } in &tools {
        text += &match found {
            Ok(what) => format!("found    {name:10}  {what}\n"),
            Err(why) => format!(
                "missing  {name:10}  {why}\n{:21}it would enable {enables}\n{:21}install the package {package}\n",
                "", ""
            ),
        };
    }
    report.notes.extend(
        Cache::find().err().map(|why| format!("nothing can be built: {}", first_line(why))),
    );
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if !["", "0"].contains(&scope.trim()) && !rustix::process::geteuid().is_root() {
        report
            .notes
            .push("`capture --pid` needs root here, as kernel.yama.ptrace_scope is not 0".into());
    }
    report.notes.iter().for_each(|note| text += &format!("note: {note}\n"));
    let entry = |Tool { name, enables, package, found }: &Tool| json!({"name": name, "found": found.is_ok(), "detail": found.as_ref().unwrap_or_else(|why| why), "enables": enables, "package": package});
    report.extra.insert("tools".into(), tools.iter().map(entry).collect());
    let text =
        if args.format == Format::Text { text } else { report.render(args.format.into(), false) };
    terminal::print(text.as_bytes()).map(|_| 0)
}
