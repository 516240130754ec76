//! `heapwright completions` and `heapwright man`, both made from the definitions of the commands.

use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use heapwright_report::write_file;

use crate::args::Cli;
use crate::failure::Failure;
use crate::terminal;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    #[arg(value_enum)]
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Pages {
    /// Write a page for each command into this folder, in place of printing the main one
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn completions(args: &Completions) -> Result<u8, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "heapwright", &mut script);
    terminal::print(&script).map(|_| 0)
}

pub fn pages(args: &Pages) -> Result<u8, Failure> {
    let mut main = Cli::command().disable_help_subcommand(true);
    main.build();
    for command in [&main].into_iter().chain(main.get_subcommands()) {
        let (page, mut text) = (
            Man::new(command.clone()).source(concat!("heapwright ", env!("CARGO_PKG_VERSION"))),
            Vec::new(),
        );
        page.render(&mut text).map_err(|cause| Failure::Internal(cause.to_string()))?;
        let last = if command.has_subcommands() { ".SH \"EXIT STATUS\"" } else { ".SH EXAMPLES" };
        let text = String::from_utf8_lossy(&text).replace(".SH EXTRA", last).into_bytes();
        match &args.output {
            Some(folder) => write_file(&folder.join(page.get_filename()), &text)?,
            None => return terminal::print(&text).map(|_| 0),
        }
    }
    Ok(0)
}
