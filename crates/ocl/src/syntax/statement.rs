//! Parses SOIL, USE's language of statements, with the older commands of `.cmd` files.

use super::{Form, New, Parser, Participant, Source, Statement, Tail, Term, Word};
use crate::value::Value;
use crate::{Checked, error};

impl Parser<'_> {
    /// All that follows a `!`.
    pub fn command(&mut self) -> Checked<Statement> {
        let mut all = Vec::new();
        while !self.is_done() {
            if !self.eat(";") {
                self.older_statement(&mut all)?;
            }
        }
        Ok(Statement::Block(Vec::new(), all))
    }

    fn older_statement(&mut self, all: &mut Vec<Statement>) -> Checked<()> {
        if [":=", ".", "->"].contains(&self.ahead(1).text) {
            all.push(self.statement()?);
        } else if self.eat("create") {
            let names = self.list(Self::name)?;
            self.expect(":")?;
            let (class, between) = (self.qualified_name()?, self.between()?);
            for name in names {
                let name = Some(self.term(Form::Constant(Value::Text(name.text)), name.span)?);
                all.push(Statement::New(New {
                    class: class.clone(),
                    name,
                    between: between.clone(),
                }));
            }
        } else if self.eat("assign") {
            let names = self.list(Self::name)?;
            self.expect(":=")?;
            self.expect("create")?;
            let new = New { class: self.name()?, name: None, between: Vec::new() };
            let assign = |name| Statement::Assign((name, None), Source::New(new.clone()));
            all.extend(names.into_iter().map(assign));
        } else if self.sees("let") {
            self.bump();
            let binder = self.binder()?;
            self.expect("=")?;
            all.push(Statement::Assign(binder, self.source()?));
        } else if self.eat("openter") {
            let (object, name) = (self.expression()?, self.name()?);
            all.push(Statement::Enter(object, name, self.enclosed(["(", ")"], Self::expression)?));
        } else if self.eat("opexit") {
            (!self.is_done()).then(|| self.expression()).transpose()?;
            all.push(Statement::Exit);
        } else {
            self.eat("set");
            all.push(self.statement()?);
        }
        Ok(())
    }

    /// Up to an `end` or an `else`, which is left.
    pub(super) fn block(&mut self) -> Checked<Statement> {
        let mut declared = Vec::new();
        while self.eat("declare") {
            declared.extend(self.list(Self::param)?);
            self.expect(";")?;
        }
        let mut all = Vec::new();
        while !self.sees("end") && !self.sees("else") {
            if !self.eat(";") {
                all.push(self.nested(Self::statement)?);
            }
        }
        Ok(Statement::Block(declared, all))
    }

    fn body(&mut self, opener: &str) -> Checked<Box<Statement>> {
        self.expect(opener)?;
        let body = self.block()?;
        self.expect("end").map(|()| body.into())
    }

    pub(super) fn statement(&mut self) -> Checked<Statement> {
        if self.ahead(1).text == ":=" {
            let name = self.name()?;
            self.bump();
            return Ok(Statement::Assign((name, None), self.source()?));
        }
        let keyword = if self.ahead(1).text == "." { "" } else { self.peek().text };
        Ok(match keyword {
            "new" => Statement::New(self.creation()?),
            "begin" => *self.body("begin")?,
            "destroy" if self.eat(keyword) => Statement::Destroy(self.list(Self::expression)?),
            "insert" => self.link("into").map(|(name, ends)| Statement::Insert(name, ends))?,
            "delete" => self.link("from").map(|(name, ends)| Statement::Delete(name, ends))?,
            "while" if self.eat(keyword) => Statement::While(self.expression()?, self.body("do")?),
            "for" if self.eat(keyword) => {
                let name = self.name()?;
                self.expect("in")?;
                Statement::For(name, self.expression()?, self.body("do")?)
            }
            "if" if self.eat(keyword) => {
                let test = self.expression()?;
                self.expect("then")?;
                let then = self.block()?;
                self.eat("else");
                let otherwise = self.block()?;
                self.expect("end")?;
                Statement::If(test, then.into(), otherwise.into())
            }
            _ => self.setting()?,
        })
    }

    /// `a.b := c`, or a call.
    fn setting(&mut self) -> Checked<Statement> {
        let target = self.expression()?;
        if !self.eat(":=") {
            return Ok(Statement::Call(target));
        }
        if let Term { form: Form::Property(property), .. } = &target
            && let (Some(object), Tail::Plain(_)) = (&property.source, &property.tail)
        {
            return Ok(Statement::Set(object.clone(), property.name.clone(), self.source()?));
        }
        error(target.span, "only a variable or an attribute can be assigned")
    }

    fn link(&mut self, preposition: &str) -> Checked<(Word, Vec<Participant>)> {
        self.bump();
        let ends = self.enclosed(["(", ")"], Self::participant)?;
        self.expect(preposition)?;
        Ok((self.qualified_name()?, ends))
    }

    fn participant(&mut self) -> Checked<Participant> {
        let object = self.source()?;
        // USE's manual also writes a comma before the qualifiers.
        self.at += usize::from(self.sees(",") && self.ahead(1).text == "{");
        let qualifiers = self.sees("{").then(|| self.enclosed(["{", "}"], Self::source));
        Ok((object, qualifiers.transpose()?.unwrap_or_default()))
    }

    fn between(&mut self) -> Checked<Vec<Participant>> {
        if self.eat("between") {
            self.enclosed(["(", ")"], Self::participant)
        } else {
            Ok(Vec::new())
        }
    }

    fn source(&mut self) -> Checked<Source> {
        match self.sees("new") {
            true => self.nested(Self::creation).map(Source::New),
            false => self.expression().map(Source::Term),
        }
    }

    fn creation(&mut self) -> Checked<New> {
        self.bump();
        let class = self.qualified_name()?;
        let names = self.sees("(").then(|| self.enclosed(["(", ")"], Self::expression));
        let mut names = names.transpose()?.unwrap_or_default();
        if let Some(extra) = names.get(1) {
            return error(extra.span, "`new` takes only the object's name");
        }
        Ok(New { class, name: names.pop(), between: self.between()? })
    }
}
