//! The clang that writes LLVM IR for the machine, whichever compiler builds the program.

use crate::compiler::{Compiler, Options};
use crate::{flags, process};
use heapwright_toolchain::Error;

/// The major versions whose IR is known.
const VERSIONS: std::ops::RangeInclusive<u32> = 14..=22;

/// These follow the user's flags. `-Wno-everything` also lets through what only newer clangs reject.
const TO_IR: [&str; 12] = [
    "-S",
    "-emit-llvm",
    "-O0",
    "-gline-tables-only",
    "-fdebug-compilation-dir=.",
    "-fdiscard-value-names",
    // It marks where each variable is declared, and so where one in a loop loses its value.
    "-Xclang",
    "-ftrivial-auto-var-init=zero",
    "-fno-exceptions",
    "-fno-openmp",
    "-Wno-everything",
    "-Qunused-arguments",
];

/// What glibc's headers leave in a file that gcc has preprocessed, and that clang does not know.
const FROM_GCC: [&str; 2] = ["-D__malloc__(...)=__malloc__", "-D_Float128=__float128"];

struct Clang {
    compiler: Compiler,
    /// Those that came with the command of another compiler.
    flags: Vec<String>,
}

impl Compiler {
    /// Unoptimised, textual LLVM IR with line tables, for each text and its flags. The flags may be
    /// meant for gcc: only those are used that change what the text means, and that clang knows.
    pub fn llvm_ir(&self, name: &str, units: &[(String, &[String])]) -> Result<Vec<String>, Error> {
        let clang = self.clang()?;
        let compile = |(text, flags): &(String, &[String])| clang.compile(name, text, flags);
        process::in_parallel(units, compile).into_iter().collect()
    }

    /// The version of the clang that [`llvm_ir`](Self::llvm_ir) uses.
    pub fn clang_found(&self) -> Result<String, Error> {
        self.clang().map(|clang| clang.compiler.version().into())
    }

    /// This compiler if it is a clang that will do, or else `clang`, or else the newest `clang-N`.
    fn clang(&self) -> Result<Clang, Error> {
        let will_do = |c: &Compiler| c.clang_version().is_some_and(|n| n >= *VERSIONS.start());
        if will_do(self) {
            return Ok(Clang { compiler: self.clone(), flags: Vec::new() });
        }
        let numbered = VERSIONS.rev().map(|version| format!("clang-{version}"));
        for name in ["clang".to_owned()].into_iter().chain(numbered) {
            let options =
                Options { cc: Some(name), cflags: Vec::new(), budget: self.budget.clone() };
            match Compiler::identify(&options, self.cache.clone()) {
                Ok(compiler) if will_do(&compiler) => {
                    return Ok(Clang { compiler, flags: self.command()[1..].to_vec() });
                }
                Err(halted @ Error::Halted(_)) => return Err(halted),
                _ => {}
            }
        }
        let message = format!("this needs clang {} or later, and none was found", VERSIONS.start());
        Err(Error::setup(None, message).help("install the package clang"))
    }

    /// The major version, if this is clang.
    pub(crate) fn clang_version(&self) -> Option<u32> {
        self.version().split_once("clang version ")?.1.split('.').next()?.parse().ok()
    }
}

impl Clang {
    fn compile(&self, name: &str, text: &str, flags: &[String]) -> Result<String, Error> {
        let mut kept = flags::parse(self.flags.iter().chain(flags).cloned());
        kept.retain(flags::Flag::is_meaningful);
        // Older clangs know C23 only by its working name, which newer ones still accept.
        for flag in kept.iter_mut().filter(|flag| flag.name.contains("-std=")) {
            flag.name = flag.name.replace("23", "2x");
        }
        let from_gcc = if text.contains(".i\"") { &FROM_GCC[..] } else { &[] };
        loop {
            let words = [
                flags::words(&kept),
                TO_IR.iter().chain(from_gcc).map(|&word| word.into()).collect(),
            ]
            .concat();
            let error = match self.compiler.compile(name, text, &words) {
                Ok(path) => {
                    let cannot_read = |cause| format!("cannot read {}: {cause}", path.display());
                    let bytes =
                        std::fs::read(&path).map_err(|e| Error::setup(None, cannot_read(e)))?;
                    return Ok(String::from_utf8_lossy(&bytes).into());
                }
                Err(error) => error,
            };
            let Error::Compile { summary, output } = error else { return Err(error) };
            let before = kept.len();
            kept.retain(|flag| !is_refused(&flag.name, &output));
            if kept.len() == before {
                let summary = format!("{summary} with clang, which this command needs");
                return Err(Error::Compile { summary, output });
            }
        }
    }
}

/// Whether clang complains of a flag, or of the value after its `=`.
fn is_refused(flag: &str, output: &str) -> bool {
    let spellings = flag.split_inclusive('=').chain([flag]).map(|part| format!("'{part}'"));
    let spellings: Vec<String> = spellings.collect();
    let has_no_place = |line: &&str| line.starts_with("clang") || line.starts_with("error: ");
    let mut complaints = output.lines().filter(has_no_place);
    complaints.any(|line| spellings.iter().any(|spelling| line.contains(spelling)))
}
