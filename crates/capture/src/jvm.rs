//! Asks a running JVM for an HPROF dump, through its JDK's `jcmd`.

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_heap::Budget;
use heapwright_toolchain::process::{self, locate};

use crate::{Error, refusal};

pub fn is_jvm(pid: u32) -> bool {
    let maps = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    String::from_utf8_lossy(&maps).lines().any(|line| line.contains("/libjvm.so"))
}

/// The JVM collects its garbage, and writes `path` itself.
pub fn dump(pid: u32, path: &Path, is_gzipped: bool, budget: &Budget) -> Result<(), Error> {
    let mut command = Command::new(jcmd(pid)?);
    // jcmd joins its arguments, and the JVM splits them again outside quotes.
    let text = path.to_string_lossy();
    let quote = if text.contains('"') { '\'' } else { '"' };
    command.args([&pid.to_string(), "GC.heap_dump"]).args(is_gzipped.then_some("-gz=1"));
    command.arg(format!("{quote}{text}{quote}"));
    let output = process::run(&mut command, budget).map_err(|error| match budget.check() {
        Err(halt) => Error::Halted(halt),
        Ok(()) => refusal(format!("cannot run jcmd: {error}"), "is the JDK whole?"),
    })?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if said.contains("Heap dump file created") && path.is_file() {
        return Ok(());
    }
    let is_cause = |line: &&str| !line.ends_with(':') && !line.starts_with("Dumping heap to");
    let cause = said.lines().find(is_cause).unwrap_or("it gives no cause");
    Err(refusal(
        format!("the JVM with the process id {pid} wrote no dump: {}", cause.trim()),
        "run as the JVM's user, with -o in a folder that the JVM can write; it must not have \
         -XX:+DisableAttachMechanism",
    ))
}

/// The one beside the process's own `java` comes first.
fn jcmd(pid: u32) -> Result<PathBuf, Error> {
    let own =
        std::fs::read_link(format!("/proc/{pid}/exe")).map(|java| java.with_file_name("jcmd"));
    let named = std::env::var_os("JAVA_HOME")
        .filter(|home| !home.is_empty())
        .map(|home| Path::new(&home).join("bin/jcmd"));
    let found = own.into_iter().chain(named).find(|path| path.is_file()).or_else(|| locate("jcmd"));
    found.ok_or_else(|| {
        refusal("a dump of a JVM needs `jcmd`", "install a JDK, or set JAVA_HOME to one")
    })
}
