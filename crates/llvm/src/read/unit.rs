//! The index of a translation unit: where its types, symbols and lines are defined.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::lines::Lines;
use super::syntax::Node;
use super::target::Target;
use super::types::Type;
use crate::Error;

pub struct Unit<'a> {
    pub target: Target<'a>,
    /// In the order of the text.
    pub symbols: Vec<Symbol<'a>>,
    pub lines: Lines<'a>,
    /// The definition of each named type, and the type once it has been read.
    pub(super) types: FxHashMap<&'a str, (&'a str, OnceCell<Type<'a>>)>,
    /// The node that annotates what `-ftrivial-auto-var-init` adds.
    pub(super) declaration_mark: Option<Node>,
    /// Indices into `symbols`.
    names: FxHashMap<&'a str, usize>,
}

pub struct Symbol<'a> {
    /// With its escapes.
    pub name: &'a str,
    pub linkage: Linkage,
    pub definition: Definition<'a>,
}

/// The text is for [`Unit::body`], [`Unit::constant`] or [`Unit::aliased`].
#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Function(Option<&'a str>),
    Variable { constant: bool, value: Option<&'a str> },
    Alias(&'a str),
}

/// Of two definitions with one name, the later kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    /// A declaration that is null if nothing defines it.
    Optional,
    Declared,
    /// A copy of a definition that should be elsewhere.
    Inline,
    Weak,
    Common,
    Strong,
    Private,
}

fn linkage(word: &str, usual: Linkage) -> Linkage {
    match word {
        "extern_weak" => Linkage::Optional,
        "external" => Linkage::Declared,
        "available_externally" => Linkage::Inline,
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" => Linkage::Weak,
        "common" => Linkage::Common,
        "private" | "internal" | "appending" => Linkage::Private,
        _ => usual,
    }
}

impl<'a> Unit<'a> {
    pub fn read(text: &'a str) -> Result<Unit<'a>, Error> {
        let mut unit = Unit {
            target: Target::of(text)?,
            symbols: Vec::new(),
            lines: Lines::for_text_of(text.len()),
            types: FxHashMap::default(),
            declaration_mark: None,
            names: FxHashMap::default(),
        };
        let mut rest = text;
        while !rest.is_empty() {
            let item;
            let split = match rest.starts_with("define ") {
                true => rest.split_once("\n}"),
                false => rest.split_once('\n'),
            };
            (item, rest) = split.unwrap_or((rest, ""));
            unit.add(Cursor::new(item));
        }
        Ok(unit)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.get(name).copied()
    }

    fn add(&mut self, mut item: Cursor<'a>) -> Option<()> {
        if item.eat("!") {
            let node = item.number()?;
            if item.eat(r#"= !{!"auto-init"}"#) {
                self.declaration_mark = Some(node);
            }
            return self.lines.add(node, item);
        }
        if item.eat("%") {
            let name = item.name()?;
            item.expect("= type")?;
            self.types.insert(name, (item.rest(), OnceCell::new()));
            return Some(());
        }
        let symbol = if item.eat("@") { variable(item)? } else { function(item)? };
        self.names.insert(symbol.name, self.symbols.len());
        self.symbols.push(symbol);
        Some(())
    }
}

fn variable(mut item: Cursor<'_>) -> Option<Symbol<'_>> {
    let name = item.name()?;
    item.expect("=")?;
    let linkage = linkage(item.peek_word(), Linkage::Strong);
    item.skip_words(|word| matches!(word, "global" | "constant" | "alias" | "ifunc"));
    let (kind, text) = (item.word()?, item.rest());
    let definition = match kind {
        "alias" => Definition::Alias(text),
        "ifunc" => Definition::Function(None),
        _ => {
            let value = (linkage > Linkage::Declared).then_some(text);
            Definition::Variable { constant: kind == "constant", value }
        }
    };
    Some(Symbol { name, linkage, definition })
}

fn function(mut item: Cursor<'_>) -> Option<Symbol<'_>> {
    let usual = match item.word()? {
        "define" => Linkage::Strong,
        "declare" => Linkage::Declared,
        _ => return None,
    };
    let linkage = linkage(item.peek_word(), usual);
    let mut item = Cursor::new(item.rest().split_once('@')?.1);
    let name = item.name()?;
    let body = (usual == Linkage::Strong).then_some(item.rest());
    Some(Symbol { name, linkage, definition: Definition::Function(body) })
}
