//! Parses a `pattern` declaration. From tight to loose: `* + ?`, then `.`, then `|`.

use super::ast::{Decl, Route};
use super::parser::{Parse, Parser};

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> Parse<Decl> {
        self.advance();
        let name = self.word("the pattern's name")?;
        self.expect("from")?;
        self.expect("*")?;
        let from = self.full_type_name()?;
        self.expect("=")?;
        Ok(Decl::Pattern { name, from, route: self.alternatives()? })
    }

    fn alternatives(&mut self) -> Parse<Route> {
        self.descend()?;
        let mut routes = vec![self.sequence()?];
        while self.eat("|") {
            routes.push(self.sequence()?);
        }
        self.nesting -= 1;
        Ok(Route::Either(routes))
    }

    fn sequence(&mut self) -> Parse<Route> {
        let mut routes = vec![self.repetition()?];
        while self.eat(".") || self.eat("->") || self.sees("[") {
            routes.push(self.repetition()?);
        }
        Ok(Route::Then(routes))
    }

    fn repetition(&mut self) -> Parse<Route> {
        let (route, mut optional, mut repeated) = (Box::new(self.hop()?), false, false);
        while let Some(mark) = ["*", "+", "?"].into_iter().find(|mark| self.eat(mark)) {
            optional |= mark != "+";
            repeated |= mark != "?";
        }
        Ok(Route::Times { route, optional, repeated })
    }

    fn hop(&mut self) -> Parse<Route> {
        let start = self.peek().span;
        if self.eat("(") {
            let route = self.alternatives()?;
            return self.expect(")").map(|()| route);
        }
        if !self.eat("[") {
            return self.word("a member's name, `[*]` or `(`").map(Route::Member);
        }
        if !self.eat("*") {
            return Err(self.refuse("a pattern takes no index", "`[*]` stands for any element"));
        }
        self.expect("]")?;
        Ok(Route::Element(self.since(start)))
    }
}
