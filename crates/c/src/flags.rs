//! Compiler flags: which take a value, which hold a path, and which would get in our way.

use std::path::{Path, PathBuf};

const SEARCH: &[&str] = &["-I", "-isystem", "-iquote", "-idirafter"];
/// These name a file that is also looked for on the include path.
const FORCED: &[&str] = &["-include", "-imacros"];
const OTHER_PATHS: &[&str] = &["-L", "-B", "-isysroot", "--sysroot"];
/// The value may follow in the same word.
const JOINABLE: &[&str] = &["-D", "-U", "-l", "-x", "-MF", "-MT", "-MQ", "-MJ"];
/// The value is the next word.
const SEPARATE: &[&str] = &[
    "-o",
    "-target",
    "-arch",
    "-Xlinker",
    "-Xclang",
    "-Xassembler",
    "-Xpreprocessor",
    "-mllvm",
    "--param",
    "-u",
    "-z",
    "-e",
    "-T",
    "-include-pch",
    "-iprefix",
    "-iwithprefix",
    "-rpath",
];

/// In these lists a final `*` stands for anything.
///
/// Flags that redirect output, reshape messages, make warnings fatal, or hide types and symbols.
const OBSTRUCTIVE: &[&str] = &[
    "-c",
    "-S",
    "-E",
    "-o",
    "-x",
    "-M*",
    "-Wp,-M*",
    "-P",
    "-C",
    "-CC",
    "-s",
    "-Wl,-s",
    "-Wl,-S",
    "-Wl,-x",
    "-Wl,--strip-*",
    "-save-temps*",
    "-fsyntax-only",
    "-Werror*",
    "-Wfatal-errors",
    "-pedantic-errors",
    "-fmax-errors*",
    "-ferror-limit*",
    "-fdiagnostics-*",
    "-fcolor-diagnostics",
    "-fmessage-length*",
    "-flto*",
    "-fwhole-program*",
    "-emit-llvm",
    "-g0",
    "-g1",
    "-ggdb0",
    "-ggdb1",
    "-gline-*",
    "-gmlt",
    "-gsplit-dwarf*",
    "-gstabs*",
    "-gtoggle",
    "-gz*",
    "-fdebug-types-section",
    "-femit-struct-debug-*",
    "-fdebug-prefix-map*",
    "-ffile-prefix-map*",
];

/// Flags that change what source text means. A build's other flags may not suit our compiler.
const MEANINGFUL: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-isysroot",
    "--sysroot",
    "-nostdinc",
    "-undef",
    "-Wp,-D*",
    "-Wp,-U*",
    "-std=*",
    "--std=*",
    "-ansi",
    "-trigraphs",
    "-pthread",
    "-target",
    "--target=*",
    "-m*",
    "-fsigned-*",
    "-funsigned-*",
    "-fno-signed-char",
    "-fno-unsigned-char",
    "-fshort-*",
    "-fpack-struct*",
    "-fms-extensions",
    "-fplan9-extensions",
    "-fgnu89-inline",
    "-fcommon",
    "-fno-common",
    "-fwrapv*",
    "-fno-strict-aliasing",
    "-fno-strict-overflow",
    "-fno-delete-null-pointer-checks",
    "-ffreestanding",
    "-fno-builtin*",
    "-fopenmp*",
    "-fblocks",
    "-fexceptions",
    "-fPIC",
    "-fpic",
    "-finput-charset=*",
    "-fexec-charset=*",
    "-fdollars-in-identifiers",
    "-fstrict-flex-arrays*",
];

const LINKER_ONLY: &[&str] =
    &["-l", "-L", "-Wl,*", "-Xlinker", "-rdynamic", "-static", "-fuse-ld=*"];
const COMPILER_AND_LINKER: &[&str] = &[
    "-pthread",
    "-fopenmp*",
    "-fsanitize=*",
    "--coverage",
    "-fprofile-arcs",
    "--sysroot",
    "-target",
    "--target=*",
];

/// An option with its value, or a file by itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

pub fn parse(words: impl IntoIterator<Item = String>) -> Vec<Flag> {
    let joinable = [SEARCH, FORCED, OTHER_PATHS, JOINABLE].concat();
    let mut words = words.into_iter();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        flags.push(if SEPARATE.contains(&&*word) || joinable.contains(&&*word) {
            Flag { name: word, value: Some(words.next().unwrap_or_default()) }
        } else if let Some(name) = joinable.iter().find(|name| word.starts_with(**name)) {
            let value = &word[name.len()..];
            let value = if name.starts_with("--") { value.trim_start_matches('=') } else { value };
            Flag { name: name.to_string(), value: Some(value.into()) }
        } else {
            Flag { name: word, value: None }
        });
    }
    flags
}

/// The flags among `words` that we can use, with their paths resolved against `folder`.
pub fn resolve(words: Vec<String>, folder: &Path) -> Result<Vec<Flag>, String> {
    resolve_with(words, folder, &|path| path)
}

/// As [`resolve`], and `respell` says how to write each path that was relative.
pub fn resolve_with(
    words: Vec<String>,
    folder: &Path,
    respell: &dyn Fn(PathBuf) -> PathBuf,
) -> Result<Vec<Flag>, String> {
    let mut expanded = Vec::new();
    for word in words {
        // The cache could not tell that a response file had changed.
        match word.strip_prefix('@') {
            Some(file) => {
                let text = std::fs::read_to_string(folder.join(file));
                expanded
                    .extend(split(&text.map_err(|cause| format!("cannot read {file}: {cause}"))?)?);
            }
            None => expanded.push(word),
        }
    }
    let mut flags = parse(expanded);
    if let Some(flag) = flags.iter().find(|flag| flag.value.as_deref() == Some("")) {
        return Err(format!("`{}` needs a value", flag.name));
    }
    if let Some(flag) = flags.iter().find(|flag| flag.selects_cxx()) {
        return Err(format!("`{}` asks for C++, which is not supported", flag.words().join(" ")));
    }
    flags.retain(|flag| !flag.name.is_empty() && !flag.is(OBSTRUCTIVE));
    flags.iter_mut().for_each(|flag| flag.anchor(folder, respell));
    Ok(flags)
}

/// Splits text as a shell would, but expands nothing.
pub fn split(text: &str) -> Result<Vec<String>, String> {
    shell_words::split(text).map_err(|_| "a quotation mark is not closed".into())
}

pub fn words<'a>(flags: impl IntoIterator<Item = &'a Flag>) -> Vec<String> {
    flags.into_iter().flat_map(Flag::words).collect()
}

/// The folders that these flags add to the include path.
pub fn search_folders(words: &[String]) -> impl Iterator<Item = PathBuf> {
    let flags = parse(words.iter().cloned()).into_iter();
    flags.filter(|flag| flag.is(SEARCH)).filter_map(|flag| flag.value.map(PathBuf::from))
}

/// `path` as seen from `folder`, without `.` parts. `..` stays, because of symbolic links.
pub fn join(folder: &Path, path: &str) -> PathBuf {
    folder.join(path).components().collect()
}

impl Flag {
    fn is(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => self.name.starts_with(prefix),
            None => self.name == *pattern,
        })
    }

    pub fn is_file(&self) -> bool {
        !self.name.starts_with('-')
    }

    pub fn is_meaningful(&self) -> bool {
        self.is(MEANINGFUL) && self.name != "-mllvm"
    }

    pub fn is_for_compiler(&self) -> bool {
        !self.is(LINKER_ONLY) && !self.is_file()
    }

    pub fn is_for_linker(&self) -> bool {
        !self.is_for_compiler() || self.is(COMPILER_AND_LINKER)
    }

    fn selects_cxx(&self) -> bool {
        self.is(&["-std=c++*", "-std=gnu++*"])
            || self.name == "-x" && self.value.as_ref().is_some_and(|name| name.contains("++"))
    }

    /// The folder in which the program must look for a shared library that this flag links.
    pub fn library_folder(&self) -> Option<&str> {
        if self.name == "-L" {
            return self.value.as_deref();
        }
        let (folder, file) = self.name.rsplit_once('/').filter(|_| self.is_file())?;
        (file.ends_with(".so") || file.contains(".so.")).then_some(folder)
    }

    fn anchor(&mut self, folder: &Path, respell: &dyn Fn(PathBuf) -> PathBuf) {
        let absolute = |path: &str| {
            let joined = join(folder, path);
            let path = if path.starts_with('/') { joined } else { respell(joined) };
            path.to_string_lossy().into_owned()
        };
        let exists = |path: &str| !path.is_empty() && folder.join(path).exists();
        let (path, maybe) = (
            self.is(SEARCH) || self.is(OTHER_PATHS),
            self.is(FORCED) || self.is(&["-T", "-Xlinker"]),
        );
        if let Some(value) = &mut self.value {
            // A leading `=` stands for the system root.
            if path && !value.starts_with('=') || maybe && exists(value) {
                *value = absolute(value);
            }
        } else if self.is_file() {
            self.name = absolute(&self.name);
        } else if let Some(list) = self.name.strip_prefix("-Wl,") {
            let part = |part: &str| match (part.strip_prefix("-L"), part.split_once('=')) {
                (Some(path), _) if exists(path) => format!("-L{}", absolute(path)),
                (_, Some((option, path))) if path.contains('.') && exists(path) => {
                    format!("{option}={}", absolute(path))
                }
                _ if part.contains(['.', '/']) && exists(part) => absolute(part),
                _ => part.into(),
            };
            self.name = format!("-Wl,{}", list.split(',').map(part).collect::<Vec<_>>().join(","));
        } else if let Some((option, path)) = self.name.split_once('=')
            && ["list", "plugin", "specs"].iter().any(|end| option.ends_with(end))
            && exists(path)
        {
            self.name = format!("{option}={}", absolute(path));
        }
    }

    fn words(&self) -> Vec<String> {
        match &self.value {
            Some(value) if self.is(&["-D", "-U", "-I", "-L", "-l"]) => {
                vec![format!("{}{value}", self.name)]
            }
            value => [&self.name].into_iter().chain(value).cloned().collect(),
        }
    }
}
