//! A shape file's build declarations, checked and turned into paths and flags.

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_shape::{Build, Setting, Span};

use crate::compiler::Options;
use crate::database::Database;
use crate::flags::{self, Flag};
use crate::unit::Include;
use heapwright_toolchain::Error;
use heapwright_toolchain::process;

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub include: Include,
    pub span: Span,
    /// Where to look for the nearest compile command.
    near: PathBuf,
}

pub struct Settings {
    pub sources: Vec<Source>,
    pub link_flags: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Whether objects or libraries of the user's own are linked.
    pub links_own_code: bool,
    declared: Vec<Flag>,
    database: Database,
    from_options: Vec<Flag>,
}

impl Settings {
    pub fn read(build: &Build, options: &Options) -> Result<Settings, Error> {
        let mut sources: Vec<Source> = Vec::new();
        for setting in &build.sources {
            let source = source(setting)?;
            if !sources.iter().any(|earlier| earlier.include.is_same(&source.include)) {
                sources.push(source);
            }
        }
        let (mut declared, mut link) = (resolve(&build.cflags)?, resolve(&build.ldflags)?);
        let here = std::env::current_dir().unwrap_or_default();
        let from_options = flags::resolve(options.cflags.clone(), &here)
            .and_then(with_files_present)
            .map_err(|cause| Error::setup(None, format!("in --cflags: {cause}")))?;
        link.extend(declared.iter().chain(&from_options).filter(|f| f.is_for_linker()).cloned());
        let links_own_code = link.iter().any(|flag| flag.is_file() || flag.name == "-L");
        for setting in &build.pkg_config {
            declared.extend(pkg_config(setting, "--cflags", options)?);
            link.extend(pkg_config(setting, "--libs", options)?);
        }
        let mut database = Database::default();
        for setting in &build.compile_commands {
            database.add(setting)?;
        }
        for source in &sources {
            let flags = database.flags_for(&source.near)?.into_iter().filter(Flag::is_for_linker);
            link.extend(flags.filter(|flag| !link.contains(flag)).collect::<Vec<_>>());
        }
        let env = build.env.iter().map(variable).collect::<Result<_, _>>()?;
        let link_flags = with_run_paths(&link);
        Ok(Settings { sources, link_flags, env, links_own_code, declared, database, from_options })
    }

    /// The compiler's flags for a unit made of `sources`.
    pub fn flags_for(&self, sources: &[&Source]) -> Result<Vec<String>, Error> {
        let mut leading: Vec<_> = sources.iter().filter(|s| !s.include.is_header()).collect();
        if leading.is_empty() {
            leading.extend(sources.last());
        }
        let mut recorded = Vec::new();
        for source in leading {
            let mut flags = self.database.flags_for(&source.near)?;
            flags.retain(|flag| !recorded.contains(flag));
            recorded.extend(flags);
        }
        let all = self.declared.iter().chain(&recorded).chain(&self.from_options);
        Ok(flags::words(all.filter(|flag| flag.is_for_compiler())))
    }
}

fn source(setting: &Setting) -> Result<Source, Error> {
    let Setting { text, folder, span } = setting;
    let refuse = |message: String| Error::setup(Some(*span), message);
    let system = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let name = system.unwrap_or(text);
    let path = flags::join(folder, name);
    match Path::new(name).extension().and_then(|end| end.to_str()).unwrap_or_default() {
        "cc" | "cpp" | "cxx" | "c++" | "C" | "hh" | "hpp" | "hxx" | "h++" => {
            return Err(refuse(format!("{name} is C++, which is not supported"))
                .help("name a C header of its structs and `extern \"C\"` functions, and link it with `ldflags`"));
        }
        "java" => return Err(refuse(format!("{name} is Java, and cannot be built as C"))),
        "a" | "o" | "so" | "s" | "S" => {
            return Err(refuse(format!("{name} is not C source"))
                .help(format!("link it with `ldflags \"{name}\";`")));
        }
        _ => {}
    }
    let written = if system.is_some() { Some(name) } else { path.to_str() };
    let quoted = system.is_none() && written.is_some_and(|path| !path.contains('"'));
    let closer = if quoted { '"' } else { '>' };
    if written.is_none_or(|path| path.contains([closer, '\n', '\r', '\0'])) {
        return Err(refuse(format!(
            "the path {:?} cannot be written in an #include",
            written.map_or(&*path, Path::new)
        ))
        .help("use a path in UTF-8, without line breaks, and without both `\"` and `>`"));
    }
    if name.is_empty() {
        return Err(refuse("the source's name is empty".into()));
    }
    if system.is_some() {
        return Ok(Source { include: Include::System(name.into()), span: *span, near: path });
    }
    if path.is_dir() {
        return Err(
            refuse(format!("{name} is a folder")).help("name each file in its own `source`")
        );
    }
    if let Err(cause) = std::fs::File::open(&path) {
        let error = refuse(format!("cannot read the source {}: {cause}", path.display()));
        return Err(error.help(match lookalike(&path, name) {
            Some(other) => format!("did you mean \"{other}\"?"),
            None => format!(
                "paths are relative to the shape file; \"<{name}>\" would search the include path"
            ),
        }));
    }
    Ok(Source { include: Include::File(path.clone()), span: *span, near: path })
}

/// The source beside the missing `path` whose name is most like it, written as `text` was.
fn lookalike(path: &Path, text: &str) -> Option<String> {
    let wanted = path.file_name()?.to_str()?;
    let files = std::fs::read_dir(path.parent()?).ok()?.flatten();
    let names = files.filter_map(|file| file.file_name().into_string().ok());
    let names = names.filter(|name| name.ends_with(".c") || name.ends_with(".h"));
    let (distance, name) = names.map(|name| (strsim::osa_distance(&name, wanted), name)).min()?;
    let name = Path::new(text).with_file_name(name);
    (1..=2).contains(&distance).then(|| name.display().to_string())
}

fn resolve(settings: &[Setting]) -> Result<Vec<Flag>, Error> {
    let mut all = Vec::new();
    for setting in settings {
        let flags =
            flags::split(&setting.text).and_then(|words| flags::resolve(words, &setting.folder));
        let flags = flags.and_then(with_files_present);
        all.extend(flags.map_err(|cause| Error::setup(Some(setting.span), cause))?);
    }
    Ok(all)
}

fn with_files_present(flags: Vec<Flag>) -> Result<Vec<Flag>, String> {
    match flags.iter().find(|flag| flag.is_file() && !Path::new(&flag.name).exists()) {
        Some(missing) => Err(format!("the file {} does not exist", missing.name)),
        None => Ok(flags),
    }
}

fn pkg_config(setting: &Setting, query: &str, options: &Options) -> Result<Vec<Flag>, Error> {
    let refuse = |message: String| Error::setup(Some(setting.span), message);
    let packages = flags::split(&setting.text).map_err(refuse)?;
    if packages.is_empty() || packages.iter().any(|w| w.starts_with('-') && w != "--static") {
        return Err(refuse("`pkg_config` takes the names of packages".into()));
    }
    let tool = std::env::var("PKG_CONFIG").unwrap_or_else(|_| "pkg-config".into());
    let tool = process::locate(&tool).ok_or_else(|| {
        refuse(format!("`{tool}` was not found")).help("install the package pkg-config")
    })?;
    let mut command = Command::new(tool);
    command.arg(query).args(packages).current_dir(&setting.folder);
    let output = process::run(&mut command, &options.budget)?;
    if !output.status.success() {
        let said = process::complaint(&output);
        let cause = said.trim().lines().last().unwrap_or_default();
        return Err(refuse(format!("pkg-config cannot supply `{}`: {cause}", setting.text))
            .help("install its development package, or add its folder to PKG_CONFIG_PATH"));
    }
    let words = flags::split(&String::from_utf8_lossy(&output.stdout));
    words.and_then(|words| flags::resolve(words, &setting.folder)).map_err(refuse)
}

/// Lets the program find at run time the shared libraries that it was linked with.
fn with_run_paths(link: &[Flag]) -> Vec<String> {
    let mut words = flags::words(link);
    let mut seen = std::collections::HashSet::new();
    for folder in link.iter().filter_map(Flag::library_folder).filter(|&f| seen.insert(f)) {
        if folder.contains(',') {
            words.extend(["-Xlinker", "-rpath", "-Xlinker", folder].map(String::from));
        } else {
            words.push(format!("-Wl,-rpath,{folder}"));
        }
    }
    words
}

fn variable(setting: &Setting) -> Result<(String, String), Error> {
    match setting.text.split_once('=') {
        Some((name, value)) if !name.is_empty() && !setting.text.contains('\0') => {
            Ok((name.into(), value.into()))
        }
        _ => Err(Error::setup(Some(setting.span), "`env` takes the form \"NAME=value\"")),
    }
}
