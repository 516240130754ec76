//! Runs gdb on our scripts, and turns what goes wrong into a cause and a remedy.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use heapwright_c::process::locate;
use heapwright_heap::Budget;
use serde_json::{Map, Value, json};

use crate::{Capture, Ending, Error, Moment, Target, refusal};

const COMMANDS: &str = include_str!("../gdb/heapwright.py");
const CAPTURE: &str = include_str!("../gdb/capture.py");
/// How often the budget is looked at.
const PATIENCE: Duration = Duration::from_millis(10);
const SETTINGS: [&str; 7] = [
    "set logging redirect on",
    "set logging on",
    "set debuginfod enabled off",
    "set auto-load python-scripts off",
    "set breakpoint pending on",
    "set confirm off",
    "set print frame-arguments none",
];

/// The script that adds `heapwright check` to gdb. It runs `program`.
pub fn script(program: &Path) -> String {
    let quoted = Value::from(program.to_string_lossy());
    COMMANDS.replacen("PROGRAM = \"heapwright\"", &format!("PROGRAM = {quoted}"), 1)
}

/// Gives the number of cores in `folder`, how often the function was entered, and the ending.
pub fn run(capture: &Capture, folder: &Path) -> Result<(u64, u64, Ending), Error> {
    let mut command = command(capture, folder)?;
    let plan = plan(&capture.target).to_string();
    let cannot = |cause| refusal(format!("cannot run gdb: {cause}"), "is the disk full?");
    for (name, text) in [("heapwright.py", COMMANDS), ("capture.py", CAPTURE), ("plan.json", &plan)]
    {
        std::fs::write(folder.join(name), text).map_err(cannot)?;
    }
    wait(command.spawn().map_err(cannot)?, capture.budget)?;
    let read = |name| {
        String::from_utf8_lossy(&std::fs::read(folder.join(name)).unwrap_or_default()).into_owned()
    };
    let Ok(result) = serde_json::from_str::<Value>(&read("result.json")) else {
        return Err(refusal(
            format!("gdb failed: {}", read("log").trim()),
            "`capture` needs a gdb that has Python 3.9 or later",
        ));
    };
    let (cores, text) =
        (result["cores"].as_u64().unwrap_or(0), |key: &str| result[key].as_str().map(String::from));
    if let Some(error) = text("error") {
        return Err(explain(&capture.target, &error, &read("log")));
    }
    if let (Target::Program(words, moment), true) =
        (&capture.target, result["unknown"] == true && cores == 0)
    {
        let (program, function) = (words[0].display(), moment.function().unwrap_or_default());
        return Err(refusal(
            format!("{program} and its libraries have no function `{function}`"),
            "check its name, and build with -g; a macro has no entry, and an unused function may be dropped",
        ));
    }
    let ending = text("crash").map(Ending::Crashed).or(text("exit").map(Ending::Exited));
    Ok((cores, result["entries"].as_u64().unwrap_or(0), ending.unwrap_or(Ending::Done)))
}

impl Moment<'_> {
    pub fn function(&self) -> Option<&str> {
        match *self {
            Moment::Crash => None,
            Moment::Entry { function, .. }
            | Moment::EveryEntry { function, .. }
            | Moment::Spread { function, .. } => Some(function),
        }
    }
}

fn command(capture: &Capture, folder: &Path) -> Result<Command, Error> {
    let gdb = locate("gdb").ok_or_else(|| {
        refusal("`capture` needs gdb, which is not on the PATH", "install the package `gdb`")
    })?;
    let mut command = Command::new(gdb);
    command.args([
        "-nx",
        "-batch-silent",
        "-iex",
        &format!("set logging file {}", folder.join("log").display()),
    ]);
    command.args(SETTINGS.iter().flat_map(|setting| ["-iex", setting]));
    command.arg("-x").arg(folder.join("capture.py"));
    // gdb starts the program through the shell, and quotes its arguments for this one.
    command.env("HEAPWRIGHT_CAPTURE", folder).env("SHELL", "/bin/sh");
    if capture.keeps_stdout_clear {
        command.stdout(std::io::stderr());
    }
    match capture.target {
        Target::Process(pid) if !Path::new(&format!("/proc/{pid}")).exists() => {
            return Err(refusal(
                format!("there is no process {pid}"),
                "`ps` lists those that are running",
            ));
        }
        Target::Process(_) => command.arg("--readnever").stdin(Stdio::null()),
        Target::Program(words, _) => {
            command.arg("--args").arg(executable(&words[0].to_string_lossy())?).args(&words[1..])
        }
    };
    Ok(command)
}

fn executable(word: &str) -> Result<std::path::PathBuf, Error> {
    let path = locate(word).ok_or_else(|| {
        refusal(
            format!("there is no program `{word}` that can be run"),
            "one in this folder is written `./NAME`",
        )
    })?;
    let mut magic = [0; 4];
    let read = std::fs::File::open(&path).and_then(|mut file| file.read_exact(&mut magic));
    if read.is_err() || magic != *b"\x7fELF" {
        return Err(refusal(
            format!("{word} is not an ELF program"),
            "name the program itself, and not a script that starts it",
        ));
    }
    Ok(path)
}

fn plan(target: &Target) -> Value {
    let (moment, pid) = match *target {
        Target::Process(pid) => (Moment::Crash, Some(pid)),
        Target::Program(_, moment) => (moment, None),
    };
    let (nth, most, or_crash) = match moment {
        Moment::Crash => (1, 1, true),
        Moment::Entry { nth, .. } => (nth, 1, false),
        Moment::EveryEntry { nth, most, .. } => (nth, most, true),
        Moment::Spread { most, .. } => (1, most, false),
    };
    let own = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?.into()));
    let mut environment: Map<String, Value> =
        ["SHELL", "LINES", "COLUMNS"].into_iter().filter_map(own).collect();
    // A sanitizer would exit without a signal, and its leak check cannot run under a debugger.
    let options = std::env::var("ASAN_OPTIONS").unwrap_or_default();
    environment
        .insert("ASAN_OPTIONS".into(), format!("abort_on_error=1:detect_leaks=0:{options}").into());
    json!({
        "pid": pid,
        "function": moment.function(),
        "skip": nth.saturating_sub(1),
        "most": most,
        "or_crash": or_crash,
        "spread": matches!(moment, Moment::Spread { .. }),
        "environment": environment,
    })
}

/// When gdb is killed, the kernel ends a program that it started and lets go of one that it did not.
fn wait(mut gdb: std::process::Child, budget: &Budget) -> Result<(), Error> {
    while let Ok(None) = gdb.try_wait() {
        if let Err(halt) = budget.check() {
            // It may have ended by itself just now.
            let _ = gdb.kill().and_then(|()| gdb.wait());
            return Err(Error::Halted(halt));
        }
        std::thread::sleep(PATIENCE);
    }
    Ok(())
}

fn explain(target: &Target, error: &str, log: &str) -> Error {
    if !error.contains("ptrace") && !log.contains("ptrace") {
        return refusal(
            format!("gdb failed: {}", error.trim()),
            "see whether the program runs by itself, and whether the disk is full",
        );
    }
    let in_container = "in a container, add the capability SYS_PTRACE";
    let Target::Process(pid) = target else {
        return refusal("ptrace was refused, so gdb cannot run the program", in_container);
    };
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let tracer = status.lines().find_map(|line| line.strip_prefix("TracerPid:")).map(str::trim);
    let help = match tracer.filter(|&tracer| tracer != "0") {
        Some(tracer) => format!("process {tracer} is tracing it already: detach that first"),
        None => format!(
            "run this as root, or start the program with `heapwright capture -- PROGRAM`; others \
             need to own the process and have kernel.yama.ptrace_scope at 0; {in_container}"
        ),
    };
    refusal(format!("ptrace of process {pid} was refused"), help)
}
