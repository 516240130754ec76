//! `heapwright init`.

use std::path::{Path, PathBuf};

use heapwright_heap::Budget;
use heapwright_init::Draft;
use heapwright_report::words::counted;
use heapwright_report::{FileError, write_file};
use heapwright_shape::Sources;

use crate::args::Building;
use crate::failure::Failure;
use crate::subject::Form;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A C file, a header, '<header.h>' on the include path, a Java file, or the name of a class
    source: String,
    /// Where to write, or - for standard output [default: the source's name with .shape, in the
    /// current folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    building: Building,
}

impl Args {
    fn form(&self) -> Form {
        Form::of(Path::new(&self.source), &self.building)
    }
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let options = args.building.options(&Budget::default())?;
    let draft = |folder: &Path| {
        let java = args.building.java_options(&Budget::default());
        let draft = match args.form() {
            Form::JavaSource | Form::Class => {
                heapwright_init::java::draft(&args.source, folder, &java)
            }
            Form::C | Form::Shape | Form::Model => {
                heapwright_init::draft(&args.source, folder, &options)
            }
        };
        draft.map_err(|error| Failure::native(error, &Sources::default()))
    };
    let Some(path) = destination(args)? else {
        terminal::print(draft(Path::new("."))?.text.as_bytes())?;
        return Ok(0);
    };
    // A device or a pipe has no folder for paths to start from.
    let is_special = path.exists() && !path.is_file();
    let folder = path.parent().filter(|_| !is_special).unwrap_or(Path::new(""));
    let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
    std::fs::create_dir_all(folder).map_err(|cause| FileError { path: path.clone(), cause })?;
    let draft = draft(folder).inspect_err(|_| {
        missing.iter().for_each(|made| drop(std::fs::remove_dir(made)));
    })?;
    write_file(&path, draft.text.as_bytes())?;
    terminal::say(&summary(&draft, &path));
    Ok(0)
}

/// None for standard output.
fn destination(args: &Args) -> Result<Option<PathBuf>, Failure> {
    let source = Path::new(args.source.trim_start_matches('<').trim_end_matches('>'));
    let name = match args.form() {
        Form::Class => source.extension().or(source.file_name()),
        _ => source.file_name(),
    };
    let usual = Path::new(name.unwrap_or_default()).with_extension("shape");
    let path = match &args.output {
        Some(path) if path == Path::new("-") => return Ok(None),
        Some(path) if path.is_dir() || path.to_string_lossy().ends_with('/') => path.join(usual),
        Some(path) => path.clone(),
        None => usual,
    };
    let shown = path.display();
    if path
        .extension()
        .is_some_and(|extension| ["c", "h", "java"].iter().any(|code| extension == *code))
    {
        let language = if path.extension().is_some_and(|end| end == "java") { "Java" } else { "C" };
        let message = format!("{shown} is a name for {language}, and init writes a shape file");
        return Err(Failure::usage(message, "give -o a name that ends in .shape"));
    }
    if path.is_file() && !args.force {
        let help = "choose another name with -o, or replace it with --force";
        return Err(Failure::usage(format!("{shown} exists already"), help));
    }
    Ok(Some(path))
}

fn summary(draft: &Draft, path: &Path) -> String {
    let mut text = format!("wrote {} with {}", path.display(), counted(draft.ops, "op"));
    if draft.disabled > 0 {
        text += &format!(", and {} commented out", draft.disabled);
    }
    for structure in &draft.structures {
        text += &format!("\n  {structure}");
    }
    let next = if draft.ops > 0 { "read its guesses" } else { "finish an op" };
    let path = path.to_string_lossy();
    format!("{text}\nnext, {next} and run: heapwright test {}", shell_words::quote(&path))
}
