//! The declarations that say what to compile, with paths as the output's folder sees them.

use std::path::{Component, Path, PathBuf};

use heapwright_c::{Error, Options};
use heapwright_shape::Diagnostic;

pub struct Sources {
    /// Absolute, and without symbolic links.
    pub folder: PathBuf,
    /// The source's name, without its folder.
    pub name: String,
    pub declarations: String,
}

impl Sources {
    pub fn new(source: &str, folder: &Path, options: &Options) -> Result<Sources, Error> {
        let folder = output_folder(folder)?;
        let (mut name, mut paths) = (source.to_string(), vec![PathBuf::from(source)]);
        if !(source.starts_with('<') && source.ends_with('>')) {
            let path = Path::new(source);
            check_readable(path)?;
            name = path.file_name().unwrap_or_default().to_string_lossy().into();
            paths.extend(implementation(path));
            paths = paths.iter().map(|path| relative(path, &folder)).collect();
        }
        let mut declarations = String::new();
        for path in paths {
            declarations += &format!("source {};\n", literal(&path.to_string_lossy()));
        }
        let flags = options.declared_cflags(&|path| relative(&path, &folder))?;
        if !flags.is_empty() {
            declarations += &format!("cflags {};\n", literal(&flags));
        }
        Ok(Sources { folder, name: name.replace(char::is_control, " "), declarations })
    }

    /// `subject` is a `.java` file or the name of a class.
    pub fn java(
        subject: &str,
        folder: &Path,
        options: &heapwright_jvm::Options,
    ) -> Result<Sources, Error> {
        let (folder, path) = (output_folder(folder)?, Path::new(subject));
        let from_folder = |path: &Path| literal(&relative(path, &folder).to_string_lossy());
        let (mut name, mut declarations) =
            (subject.into(), format!("class {};\n", literal(subject)));
        if subject.ends_with(".java") {
            check_readable(path)?;
            name = path.file_name().unwrap_or_default().to_string_lossy();
            declarations = format!("source {};\n", from_folder(path));
        }
        let entries = options.classpath.iter().flat_map(|list| list.split(':'));
        for entry in entries.filter(|entry| !entry.is_empty()) {
            declarations += &format!("classpath {};\n", from_folder(Path::new(entry)));
        }
        Ok(Sources { folder, name: name.replace(char::is_control, " "), declarations })
    }
}

fn output_folder(folder: &Path) -> Result<PathBuf, Error> {
    real_folder(folder).map_err(|cause| {
        refuse(format!("cannot write in the folder {}: {cause}", folder.display()))
    })
}

fn refuse(message: String) -> Error {
    Error::Setup(Diagnostic::unplaced(message))
}

fn check_readable(path: &Path) -> Result<(), Error> {
    let shown = path.display();
    let error = match std::fs::File::open(path) {
        Err(cause) if path.extension().is_some_and(|end| end == "h") && path.is_relative() => {
            Diagnostic::unplaced(format!("cannot read {shown}: {cause}"))
                .help(format!("'<{shown}>' would search the include path"))
        }
        Err(cause) => Diagnostic::unplaced(format!("cannot read {shown}: {cause}")),
        Ok(_) if path.is_dir() => {
            Diagnostic::unplaced(format!("{shown} is a folder")).help("name one .c or .h file")
        }
        Ok(_) if path.extension().is_some_and(|end| end == "shape") => {
            Diagnostic::unplaced(format!("{shown} is a shape file"))
                .help("name the .c or .h file that it should describe")
        }
        Ok(_) => return Ok(()),
    };
    Err(Error::Setup(error))
}

/// The `.c` file beside a header, or in the `src` that is beside its `include`.
fn implementation(header: &Path) -> Option<PathBuf> {
    header.extension().filter(|end| *end == "h")?;
    let beside = header.with_extension("c");
    let home = real_folder(header.parent()?).ok()?;
    let include = home.ancestors().take(2).find(|folder| folder.ends_with("include"));
    let apart = include.zip(beside.file_name()).map(|(i, c)| i.with_file_name("src").join(c));
    [beside].into_iter().chain(apart).find(|path| path.is_file())
}

fn real_folder(folder: &Path) -> std::io::Result<PathBuf> {
    Path::new(".").join(folder).canonicalize()
}

/// The way from `folder` to `path`. It is absolute if they share only the root.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    // A file that is a link keeps its name, since its `#include`s start from where the link is.
    let real = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if !path.is_dir() => real_folder(parent).map(|p| p.join(name)),
        _ => real_folder(path),
    };
    let path = real.unwrap_or_else(|_| path.into());
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared <= 1 {
        return path;
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    match way.to_string_lossy().chars().next() {
        None => ".".into(),
        // These would read as a system header or as a flag.
        Some('<' | '-' | '=' | '@') => Path::new(".").join(way),
        Some(_) => way,
    }
}

fn literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
