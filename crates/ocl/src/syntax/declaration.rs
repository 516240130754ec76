//! Parses a `.use` file.

use super::lexer::Class;
use super::{
    AssociationText, AttributeText, ClassText, EndText, File, InvariantText, OperationText, Parser,
    Word,
};
use crate::model::{Multiplicity, Whole};
use crate::{Checked, error};

impl Parser<'_> {
    /// Adds the model's declarations to `file`.
    pub fn model(&mut self, file: &mut File) -> Checked<()> {
        while self.eat("import") {
            while !self.sees("from") && !self.is_done() {
                self.bump();
            }
            self.expect("from")?;
            if ![Class::Quoted, Class::Text].contains(&self.peek().class) {
                return self.expected("a path in quotes");
            }
            let token = self.bump();
            let path = token.text[1..token.text.len() - 1].replace('\\', "/");
            file.imports.push(Word { text: path.into(), span: token.span });
        }
        self.annotations()?;
        self.expect("model")?;
        let name = self.name()?;
        if file.name.is_empty() {
            file.name = name.text.to_string();
        }
        while !self.is_done() {
            self.declaration(file)?;
        }
        Ok(())
    }

    fn annotations(&mut self) -> Checked<()> {
        while self.eat("@") {
            self.name()?;
            self.enclosed(["(", ")"], |parser| {
                parser.name()?;
                parser.expect("=").map(|()| parser.bump())
            })?;
        }
        Ok(())
    }

    fn declaration(&mut self, file: &mut File) -> Checked<()> {
        self.annotations()?;
        let is_abstract = self.eat("abstract");
        match self.peek().text {
            "class" | "dataType" | "associationclass" | "associationClass" => {
                return self.class(is_abstract, file);
            }
            "signal" => {
                file.signals += 1;
                return self.class(is_abstract, &mut File::default());
            }
            _ if is_abstract => return self.expected("`class`"),
            "enum" if self.eat("enum") => {
                file.enums.push((self.name()?, self.enclosed(["{", "}"], Self::name)?));
                self.eat(";");
            }
            "association" | "aggregation" | "composition" => {
                let whole = self.whole();
                self.at += usize::from(whole.is_none());
                let (name, ends) = (self.name()?, self.ends()?);
                self.expect("end")?;
                file.associations.push(AssociationText { name, whole, is_class: false, ends });
            }
            "constraints" => _ = self.bump(),
            "context" => self.context(file)?,
            _ => {
                return self.expected("`class`, `association`, `enum`, `constraints` or `context`");
            }
        }
        Ok(())
    }

    fn whole(&mut self) -> Option<Whole> {
        let kinds = [("aggregation", Whole::Aggregation), ("composition", Whole::Composition)];
        kinds.into_iter().find(|(word, _)| self.eat(word)).map(|(_, whole)| whole)
    }

    /// Whether a name comes next, after any annotations, and then `sign`.
    fn sees_member(&mut self, sign: &str) -> Checked<bool> {
        self.annotations()?;
        Ok(self.sees_name() && self.ahead(1).text == sign)
    }

    fn class(&mut self, is_abstract: bool, file: &mut File) -> Checked<()> {
        let (keyword, name) = (self.bump().text, self.name()?);
        let parents = if self.eat("<") { self.list(Self::qualified_name)? } else { Vec::new() };
        let is_association = keyword.starts_with("association");
        let ends = if is_association && self.sees("between") { self.ends()? } else { Vec::new() };
        let (mut attributes, mut operations, mut machines) = (Vec::new(), Vec::new(), 0);
        if self.eat("attributes") {
            while self.sees_member(":")? {
                attributes.push(self.attribute()?);
            }
        }
        if self.eat("operations") {
            while self.sees_member("(")? {
                operations.push(self.operation(&name, file)?);
            }
        }
        if self.eat("constraints") {
            self.invariants(&name, &[], file)?;
        }
        if self.eat("statemachines") {
            while self.eat("psm") {
                machines += 1;
                // No expression has this word.
                while !self.sees("end") && !self.is_done() {
                    self.bump();
                }
                self.expect("end")?;
            }
        }
        if is_association {
            let (name, whole) = (name.clone(), self.whole());
            file.associations.push(AssociationText { name, whole, is_class: true, ends });
        }
        if !self.eat("end") {
            return self.expected(&format!("a member of `{}`, or `end`", name.text));
        }
        let is_data = keyword == "dataType";
        file.classes.push(ClassText {
            name,
            is_abstract,
            is_data,
            is_association,
            parents,
            attributes,
            operations,
            machines,
        });
        Ok(())
    }

    fn attribute(&mut self) -> Checked<AttributeText> {
        let (name, ty) = self.param()?;
        let is_derived = self.sees("derive") || self.sees("derived");
        let mut body = None;
        if (is_derived || self.sees("init")) && [":", "="].contains(&self.ahead(1).text) {
            self.at += 2;
            body = Some(self.expression()?);
        }
        self.eat(";");
        Ok(AttributeText { name, ty, is_derived: is_derived && body.is_some(), body })
    }

    fn operation(&mut self, class: &Word, file: &mut File) -> Checked<OperationText> {
        let (name, params) = (self.name()?, self.params()?);
        // What a constructor hands to that of its superclass has the same names there.
        self.sees("(").then(|| self.enclosed(["(", ")"], Self::name)).transpose()?;
        let result = self.eat(":").then(|| self.type_name()).transpose()?;
        let query = self.eat("=").then(|| self.expression()).transpose()?;
        let statement = self.sees("begin").then(|| self.statement()).transpose()?;
        self.conditions(class, &name, file)?;
        self.eat(";");
        Ok(OperationText { name, params, result, query, statement })
    }

    fn conditions(&mut self, class: &Word, operation: &Word, file: &mut File) -> Checked<()> {
        loop {
            self.annotations()?;
            if !self.eat("pre") && !self.eat("post") {
                return Ok(());
            }
            self.at += usize::from(self.sees_name());
            self.expect(":")?;
            self.expression()?;
            file.contracts.push((class.clone(), operation.clone()));
        }
    }

    fn context(&mut self, file: &mut File) -> Checked<()> {
        self.bump();
        let mut variables = Vec::new();
        if [",", ":"].contains(&self.ahead(1).text) {
            variables = self.list(Self::name)?;
            self.expect(":")?;
        }
        let class = self.qualified_name()?;
        if !self.eat("::") {
            return self.invariants(&class, &variables, file);
        }
        let operation = self.name()?;
        self.params()?;
        self.eat(":").then(|| self.type_name()).transpose()?;
        self.conditions(&class, &operation, file)
    }

    fn invariants(&mut self, class: &Word, variables: &[Word], file: &mut File) -> Checked<()> {
        loop {
            self.annotations()?;
            let (start, is_existential) = (self.peek().span, self.eat("existential"));
            if !self.eat("inv") {
                return if is_existential { self.expected("`inv`") } else { Ok(()) };
            }
            let name = self.sees_name().then(|| self.word());
            let span = self.since(start);
            self.expect(":")?;
            let (class, variables, body) = (class.clone(), variables.to_vec(), self.expression()?);
            file.invariants.push(InvariantText {
                class,
                variables,
                name,
                span,
                is_existential,
                body,
            });
        }
    }

    fn ends(&mut self) -> Checked<Vec<EndText>> {
        self.expect("between")?;
        let mut ends = Vec::new();
        while ends.len() < 2 || self.sees_member("[")? || self.ahead(1).text == "#" {
            self.annotations()?;
            ends.push(self.end()?);
        }
        Ok(ends)
    }

    fn end(&mut self) -> Checked<EndText> {
        let class = self.qualified_name()?;
        let multiplicity = Multiplicity(self.enclosed(["[", "]"], Self::range)?);
        let role = self.eat("role").then(|| self.name()).transpose()?;
        let span = self.since(class.span);
        if multiplicity.most() == 0 {
            return error(span, "this multiplicity allows no link");
        }
        let mut end = EndText {
            class,
            span,
            role,
            multiplicity,
            is_ordered: false,
            is_union: false,
            subsets: Vec::new(),
            redefines: Vec::new(),
            qualifiers: Vec::new(),
            derived: None,
        };
        while self.ahead(1).text != "[" {
            match self.peek().text {
                "ordered" => end.is_ordered = self.eat("ordered"),
                "union" => end.is_union = self.eat("union"),
                "subsets" if self.eat("subsets") => end.subsets.push(self.name()?),
                "redefines" if self.eat("redefines") => end.redefines.push(self.name()?),
                "qualifier" if self.eat("qualifier") => end.qualifiers = self.params()?,
                word @ ("derive" | "derived") if self.eat(word) => {
                    let binders = self.sees("(").then(|| self.enclosed(["(", ")"], Self::binder));
                    let binders = binders.transpose()?.unwrap_or_default();
                    self.expect("=")?;
                    end.derived = Some((binders, self.expression()?));
                }
                _ => break,
            }
        }
        self.eat(";");
        Ok(end)
    }

    fn range(&mut self) -> Checked<(usize, usize)> {
        let (start, first) = (self.peek().span, self.bound()?);
        if !self.eat("..") {
            return Ok((if first == usize::MAX { 0 } else { first }, first));
        }
        match self.bound()? {
            last if first <= last && first != usize::MAX => Ok((first, last)),
            _ => error(self.since(start), "this range is empty"),
        }
    }

    fn bound(&mut self) -> Checked<usize> {
        let number = self.peek().text.parse::<u32>().ok().map(|number| number as usize);
        let bound = number.or(self.sees("*").then_some(usize::MAX));
        let Some(bound) = bound else { return self.expected("a number or `*`") };
        self.bump();
        Ok(bound)
    }
}
