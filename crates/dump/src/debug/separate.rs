//! Finds debug information that was moved out of a program, where gdb would look for it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::Object;

use super::identity::{Identity, hex};
use crate::mapped::{Mapped, map};

/// Further folders like `/usr/lib/debug`, separated by colons.
const FOLDERS_VARIABLE: &str = "HEAPWRIGHT_DEBUG_PATH";

fn folders() -> Vec<PathBuf> {
    let extra = std::env::var_os(FOLDERS_VARIABLE);
    extra.iter().flat_map(std::env::split_paths).chain(["/usr/lib/debug".into()]).collect()
}

fn by_build_id(id: &[u8]) -> Vec<PathBuf> {
    let Some((first, rest)) = id.split_first() else { return Vec::new() };
    let name = format!(".build-id/{first:02x}/{}.debug", hex(rest));
    folders().iter().map(|folder| folder.join(&name)).collect()
}

pub fn has_dwarf(file: &object::File) -> bool {
    file.section_by_name(".debug_info").is_some()
}

fn folder_of(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    real.parent().unwrap_or(&real).into()
}

/// The first of these files that has DWARF and is accepted.
fn first(
    places: Vec<PathBuf>,
    accept: impl Fn(&object::File, &[u8]) -> bool,
) -> Option<(PathBuf, Mapped)> {
    places.into_iter().find_map(|place| {
        let bytes = map(&place).ok()?;
        let file = object::File::parse(&bytes[..]).ok()?;
        (has_dwarf(&file) && accept(&file, &bytes)).then(|| (place, bytes.clone()))
    })
}

/// The debug file of the stripped program at `path`.
pub fn debug_file(
    path: &Path,
    file: &object::File,
    identity: &Identity,
) -> Option<(PathBuf, Mapped)> {
    let mut places = identity.build_id.as_deref().map(by_build_id).unwrap_or_default();
    let linked =
        file.gnu_debuglink().ok().flatten().map(|(name, _)| OsStr::from_bytes(name).into());
    let mut usual = path.file_name().unwrap_or_default().to_owned();
    usual.push(".debug");
    let folder = folder_of(path);
    let relative = folder.strip_prefix("/").unwrap_or(&folder);
    for name in linked.into_iter().chain([usual]) {
        places.extend([folder.join(&name), folder.join(".debug").join(&name)]);
        for root in folders() {
            places.extend([root.join(relative).join(&name), root.join(&name)]);
        }
    }
    first(places, |_, bytes| Identity::of(bytes).is_some_and(|found| found.matches(identity)))
}

/// The file into which `dwz` moved what the debug file at `path` shares with others.
pub fn supplement(path: &Path, file: &object::File) -> Result<Option<Mapped>, String> {
    let Ok(Some((name, id))) = file.gnu_debugaltlink() else { return Ok(None) };
    let name = Path::new(OsStr::from_bytes(name));
    let places = [vec![folder_of(path).join(name)], by_build_id(id)].concat();
    match first(places, |found, _| found.build_id() == Ok(Some(id))) {
        Some((_, bytes)) => Ok(Some(bytes)),
        None => Err(format!(
            "part of its debug information is in {}, which is not here",
            name.display()
        )),
    }
}
