//! Cores are written in a folder of their own, and take their names only once they are whole.

use std::io;
use std::path::{Path, PathBuf};

use heapwright_shape::Diagnostic;

use crate::{Error, refusal};

pub struct Staging {
    folder: tempfile::TempDir,
    output: PathBuf,
    is_series: bool,
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::Input(Diagnostic::unplaced(format!("cannot write {}: {cause}", path.display())))
}

impl Staging {
    pub fn beside(output: &Path, is_series: bool) -> Result<Staging, Error> {
        let name = output.display();
        match output.metadata() {
            Ok(found) if is_series && !found.is_dir() => {
                return Err(refusal(
                    format!("{name} is not a folder"),
                    "with --every, -o names the folder for the series",
                ));
            }
            Ok(found) if !is_series && !found.is_file() => {
                return Err(refusal(
                    format!("{name} is not a regular file"),
                    "-o names the core to write",
                ));
            }
            _ => {}
        }
        let make = || {
            let whole = output.canonicalize().or_else(|_| std::path::absolute(output))?;
            let parent = whole.parent().unwrap_or(&whole);
            std::fs::create_dir_all(parent)?;
            tempfile::Builder::new().prefix(".heapwright-").tempdir_in(parent)
        };
        let folder = make().map_err(|cause| unwritable(output, cause))?;
        Ok(Staging { folder, output: output.into(), is_series })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Where the core with this number is written.
    pub fn place(&self, number: u64) -> PathBuf {
        self.folder().join(format!("{number}.core"))
    }

    pub fn publish(self, count: u64) -> Result<Vec<PathBuf>, Error> {
        let publish = |number: u64| {
            let path = match self.is_series {
                true => self.output.join(format!("{number:04}.core")),
                false => self.output.clone(),
            };
            let real = path.canonicalize().unwrap_or(path.clone());
            std::fs::rename(self.place(number), real).map(|()| path)
        };
        let ready = if self.is_series && count > 0 { self.clear() } else { Ok(()) };
        let published = ready.and_then(|()| (1..=count).map(publish).collect());
        published.map_err(|cause| unwritable(&self.output, cause))
    }

    /// The cores of an earlier, longer series would pass for the end of this one.
    fn clear(&self) -> io::Result<()> {
        std::fs::create_dir_all(&self.output)?;
        let numbered = (1..).map(|number| self.output.join(format!("{number:04}.core")));
        numbered.take_while(|path| path.is_file()).try_for_each(std::fs::remove_file)
    }
}
