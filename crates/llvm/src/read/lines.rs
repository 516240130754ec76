//! The line table, which is kept as metadata.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, PathBuf};

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, unescape};
use super::syntax::Node;

#[derive(Default)]
pub struct Lines<'a> {
    /// The line and the scope of each location. A function is its own scope. Most nodes are
    /// locations, and the rest have line 0.
    locations: Vec<(u32, Node)>,
    /// More than there can be.
    most_nodes: usize,
    /// The file of each scope.
    scopes: FxHashMap<Node, Node>,
    /// The folder and the name of each file.
    files: FxHashMap<Node, (&'a str, &'a str)>,
}

/// The value of a field. Those that are wanted come before any that has brackets.
fn field<'a>(fields: &'a str, name: &str) -> Option<Cursor<'a>> {
    let mut text = Cursor::new(fields);
    loop {
        let found = text.word()? == name;
        text.expect(":")?;
        text.eat("!");
        if found {
            return Some(text);
        }
        text.name()?;
        text.expect(",")?;
    }
}

impl<'a> Lines<'a> {
    pub fn for_text_of(bytes: usize) -> Lines<'a> {
        Lines { most_nodes: bytes, ..Lines::default() }
    }

    fn locate(&mut self, node: Node, line: u32, scope: Node) {
        let index = node as usize;
        if index < self.most_nodes {
            self.locations.resize(self.locations.len().max(index + 1), (0, 0));
            self.locations[index] = (line, scope);
        }
    }

    /// Notes a node of metadata, if it is of a kind that matters.
    pub fn add(&mut self, node: Node, mut text: Cursor<'a>) -> Option<()> {
        text.expect("=")?;
        text.eat("distinct");
        text.expect("!")?;
        let kind = text.word()?;
        text.expect("(")?;
        let number = |name| field(text.rest(), name)?.number::<u32>();
        let string = |name| field(text.rest(), name)?.string();
        match kind {
            "DILocation" => self.locate(node, number("line")?, number("scope")?),
            "DIFile" => {
                self.files.insert(node, (string("directory")?, string("filename")?));
            }
            "DILexicalBlock" | "DILexicalBlockFile" => {
                self.scopes.insert(node, number("file")?);
            }
            "DISubprogram" => {
                self.scopes.insert(node, number("file")?);
                self.locate(node, number("line")?, node);
            }
            _ => {}
        }
        Some(())
    }

    /// The file and the line of a location or a function.
    pub fn place(&self, location: Node) -> Option<(Node, u32)> {
        let &(line, scope) = self.locations.get(location as usize).filter(|(line, _)| *line > 0)?;
        Some((*self.scopes.get(&scope)?, line))
    }

    pub fn path(&self, file: Node) -> PathBuf {
        let (folder, name) = self.files.get(&file).copied().unwrap_or_default();
        let path = |text| PathBuf::from(OsString::from_vec(unescape(text)));
        let whole = path(folder).join(path(name));
        whole.components().filter(|part| *part != Component::CurDir).collect()
    }
}
