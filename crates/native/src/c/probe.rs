//! A copy of one source with a probe on a line. The same shell command makes it for the machine and
//! in a reproducer, so both count the same thing.

use std::path::{Path, PathBuf};
use std::process::Command;

use heapwright_c::{Include, Insertion, Unit};
use heapwright_emit::shell_word;
use heapwright_heap::Budget;
use heapwright_toolchain::process;

use crate::error::Error;
use crate::reproducer::relative;

pub struct Probe {
    /// It is canonical.
    pub file: PathBuf,
    pub insertion: Insertion,
}

impl Probe {
    fn home(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new("/"))
    }

    /// The sources that are copied. A file that others include is found beside their copies.
    fn copied(&self, units: &[Unit]) -> Vec<PathBuf> {
        let named =
            units.iter().flat_map(|unit| &unit.includes).filter_map(|include| match include {
                Include::File(path) => {
                    path.canonicalize().ok().filter(|path| path.parent() == Some(self.home()))
                }
                Include::System(_) => None,
            });
        let mut files = Vec::from_iter(named);
        if files.contains(&self.file) && self.file.extension().is_none_or(|end| end != "h") {
            return vec![self.file.clone()];
        }
        let beside = std::fs::read_dir(self.home())
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        files.extend(beside.filter(|path| path.extension().is_some_and(|end| end == "h")));
        files.sort();
        files.dedup();
        files
    }

    /// Makes the copies in `mirror`, when it is run in `folder`.
    pub(crate) fn command(&self, units: &[Unit], folder: &Path, mirror: &str) -> String {
        let word = |path: &Path| {
            shell_word(&Path::new(".").join(relative(path, folder)).to_string_lossy())
        };
        let others = Vec::from_iter(
            self.copied(units).iter().filter(|&path| *path != self.file).map(|path| word(path)),
        );
        let Insertion { line, column, text } = &self.insertion;
        let script =
            shell_word(&format!("{line}s/^.\\{{{column}\\}}/&{}/", text.replace('&', "\\&")));
        let copy = shell_word(&format!(
            "{mirror}/{}",
            self.file.file_name().unwrap_or_default().display()
        ));
        let mirror = shell_word(mirror);
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" && cp -f {} {mirror}", others.join(" "))
        };
        format!("mkdir -p {mirror}{more} && LC_ALL=C sed {script} {} >{copy}", word(&self.file))
    }

    /// The units, with the copies in place of their sources.
    pub(crate) fn units(&self, units: &[Unit], mirror: &Path) -> Vec<Unit> {
        let (copied, mut units) = (self.copied(units), units.to_vec());
        for unit in &mut units {
            for include in &mut unit.includes {
                if let Include::File(path) = include
                    && let Some(real) =
                        path.canonicalize().ok().filter(|real| copied.contains(real))
                {
                    *path = mirror.join(real.file_name().unwrap_or_default());
                }
            }
            let [mirror, home] = [mirror, self.home()].map(Path::display);
            let first =
                [format!("-I{mirror}"), format!("-iquote{mirror}"), format!("-iquote{home}")];
            unit.flags.splice(..0, first.into_iter().skip(if copied.len() > 1 { 0 } else { 2 }));
        }
        units
    }

    /// Makes the copies in a folder, and gives the units that use them.
    pub fn place(
        &self,
        units: &[Unit],
        folder: &Path,
        budget: &Budget,
    ) -> Result<Vec<Unit>, Error> {
        const MIRROR: &str = "probed";
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let ran = process::run(
            Command::new("sh")
                .args(["-c", &self.command(units, &folder, MIRROR)])
                .current_dir(&folder),
            budget,
        )?;
        if !ran.status.success() {
            let summary = format!("{} cannot be copied", self.file.display());
            return Err(Error::Build { summary, output: process::complaint(&ran) });
        }
        Ok(self.units(units, &folder.join(MIRROR)))
    }
}
