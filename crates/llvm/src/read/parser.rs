//! The parser's state, and the grammar of types. A rule gives `None` for text that it cannot read.

use super::cursor::Cursor;
use super::syntax::Local;
use super::types::{MAX_DEPTH, Type};
use super::unit::Unit;

pub struct Parser<'u, 'a> {
    pub text: Cursor<'a>,
    /// How often each local was used so far. A local beyond its end is an error.
    pub uses: Vec<u32>,
    unit: &'u Unit<'a>,
    depth: u32,
}

fn starts_type(word: &str) -> bool {
    let integer = word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
    integer || matches!(word, "ptr" | "void" | "float" | "double") || odd_float(word).is_some()
}

fn odd_float(word: &str) -> Option<u32> {
    match word {
        "half" | "bfloat" => Some(16),
        "x86_fp80" => Some(80),
        "fp128" | "ppc_fp128" => Some(128),
        _ => None,
    }
}

impl<'u, 'a> Parser<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>, text: &'a str) -> Parser<'u, 'a> {
        Parser { text: Cursor::new(text), uses: Vec::new(), unit, depth: 0 }
    }

    /// Applies a rule that may recurse.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth <= MAX_DEPTH { rule(self) } else { None };
        self.depth -= 1;
        result
    }

    /// Items between commas, and then `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.text.eat(close) {
            if !items.is_empty() {
                self.text.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Parameters after their `(`, and whether `...` ends them.
    pub fn params<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<(Vec<T>, bool)> {
        let items =
            self.list(")", |p| if p.text.eat("...") { Some(None) } else { item(p).map(Some) })?;
        let variadic = items.last().is_some_and(Option::is_none);
        Some((items.into_iter().flatten().collect(), variadic))
    }

    pub fn local(&mut self) -> Option<Local> {
        self.text.expect("%")?;
        self.text.number().filter(|&local: &Local| (local as usize) < self.uses.len())
    }

    /// A type, after any flags and attributes.
    pub fn ty(&mut self) -> Option<Type<'a>> {
        self.text.skip_words(starts_type);
        let mut ty = self.nested(Self::bare_type)?;
        loop {
            if self.text.eat("*") {
                ty = self.unit.target.pointer();
            } else if self.text.eat("(") {
                let (params, variadic) = self.nested(|p| p.params(Self::ty))?;
                ty = Type::function(ty, params.len(), variadic)?;
            } else {
                // Such an address would mean something else than the machine's do.
                return (!self.text.rest().starts_with("addrspace")).then_some(ty);
            }
        }
    }

    fn bare_type(&mut self) -> Option<Type<'a>> {
        match self.text.peek()? {
            b'%' => self.named_type(),
            b'[' => self.sequence("[", "]", Type::array),
            b'<' if !self.text.rest().starts_with("<{") => self.sequence("<", ">", Type::vector),
            b'<' | b'{' => self.record(None),
            _ => match self.text.word()? {
                "ptr" => Some(self.unit.target.pointer()),
                "void" => Some(Type::Void),
                "float" => Some(Type::Float(32)),
                "double" => Some(Type::Float(64)),
                word => match word.strip_prefix('i') {
                    Some(bits) => Type::integer(bits.parse().ok()?, self.unit.target.wide_align),
                    None if self.unit.target.is_short => None,
                    None => Type::odd_float(odd_float(word)?),
                },
            },
        }
    }

    fn sequence(
        &mut self,
        open: &str,
        close: &str,
        make: fn(Type<'a>, u64) -> Option<Type<'a>>,
    ) -> Option<Type<'a>> {
        self.text.expect(open)?;
        let count = self.text.number()?;
        self.text.expect("x")?;
        let element = self.ty()?;
        self.text.expect(close)?;
        make(element, count)
    }

    fn record(&mut self, name: Option<&'a str>) -> Option<Type<'a>> {
        if self.text.eat_word("opaque") {
            return Type::record(name, Vec::new(), 1);
        }
        let packed = self.text.eat("<");
        self.text.expect("{")?;
        let members = self.list(if packed { "}>" } else { "}" }, Self::ty)?;
        let most_align = if self.unit.target.is_short { 4 } else { u64::MAX };
        Type::record(name, members, if packed { 1 } else { most_align })
    }

    fn named_type(&mut self) -> Option<Type<'a>> {
        self.text.expect("%")?;
        let name = self.text.name()?;
        // Before clang 15 pointers have types, through which a struct can mention itself.
        if self.text.eat("*") {
            return Some(self.unit.target.pointer());
        }
        let (definition, known) = self.unit.types.get(name)?;
        if let Some(ty) = known.get() {
            return Some(ty.clone());
        }
        let mut inner = Parser { depth: self.depth, ..Parser::new(self.unit, definition) };
        let ty = inner.record(Some(name))?;
        Some(known.get_or_init(|| ty).clone())
    }
}
