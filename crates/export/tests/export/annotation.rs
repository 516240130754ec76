//! A parser for the part of VeriFast's annotations that exports use, with its precedences.

#[derive(Clone, Debug)]
pub enum Tree {
    Word(String),
    /// An operator or a callee, and its operands. `?x` is `bind`, and `a[i..j]` is `slice`.
    Form(String, Vec<Tree>),
    Cast(String, Box<Tree>),
}

pub struct Declaration {
    pub name: String,
    /// Each with its type.
    pub params: Vec<(String, String)>,
    /// For a predicate, how many parameters stand before the `;`.
    pub inputs: Option<usize>,
    pub result: String,
    pub body: Tree,
}

const OPERATORS: &str = "[_] [] &*& |-> -> .. && || == != <= >= << >>";
const LEVELS: [&str; 10] =
    ["||", "&&", "|", "^", "&", "== !=", "< <= > >= instanceof", "<< >>", "+ -", "* / %"];

struct Parser {
    /// Last first.
    tokens: Vec<String>,
}

pub fn parse(text: &str) -> Vec<Declaration> {
    let inside = text.split_once("/*@").unwrap().1.strip_suffix("@*/\n").unwrap();
    let code =
        Vec::from_iter(inside.lines().map(|line| line.split("//").next().unwrap())).join(" ");
    let (mut rest, mut tokens) = (code.trim(), Vec::new());
    while !rest.is_empty() {
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let operator = OPERATORS.split(' ').find(|operator| rest.starts_with(operator));
        let (token, after) = rest.split_at(operator.map_or(word.max(1), str::len));
        tokens.push(token.to_string());
        rest = after.trim_start();
    }
    tokens.reverse();
    let mut parser = Parser { tokens };
    std::iter::from_fn(|| (!parser.tokens.is_empty()).then(|| parser.declaration())).collect()
}

fn form<const N: usize>(head: &str, operands: [Tree; N]) -> Tree {
    Tree::Form(head.into(), operands.into())
}

impl Parser {
    fn peek(&self, ahead: usize) -> &str {
        self.tokens.iter().rev().nth(ahead).map_or("", String::as_str)
    }

    fn next(&mut self) -> String {
        self.tokens.pop().unwrap()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| next == token).is_some()
    }

    fn expect(&mut self, tokens: &str) {
        tokens.split(' ').for_each(|token| assert_eq!(self.next(), token));
    }

    fn until(&mut self, ends: &[&str]) -> Vec<String> {
        std::iter::from_fn(|| self.tokens.pop_if(|next| !ends.contains(&next.as_str()))).collect()
    }

    fn declaration(&mut self) -> Declaration {
        let is_predicate = self.eat("predicate");
        assert!(is_predicate || self.eat("fixpoint"));
        let mut head = self.until(&["("]);
        if head.last().unwrap() == ">" {
            head.truncate(head.len() - "<t>".len());
        }
        let (name, mut params, mut inputs) = (head.pop().unwrap(), Vec::new(), None);
        while self.next() != ")" {
            let mut words = self.until(&[",", ";", ")"]);
            params.extend(words.pop().map(|name| (name, words.join(" "))));
            inputs = inputs.or((self.peek(0) == ";").then_some(params.len()));
        }
        assert_eq!(inputs.is_some(), is_predicate, "{name}");
        let body = match is_predicate {
            true => self.between("=", ";"),
            false if self.eat(";") => Tree::Word("abstract".into()),
            false => self.fixpoint_body(),
        };
        Declaration { name, params, inputs, result: head.join(" "), body }
    }

    fn between(&mut self, before: &str, after: &str) -> Tree {
        self.expect(before);
        let tree = self.assertion();
        self.expect(after);
        tree
    }

    fn fixpoint_body(&mut self) -> Tree {
        if self.peek(1) == "return" {
            return self.between("{ return", "; }");
        }
        let list = self.between("{ switch (", ") {");
        let empty = self.between("case nil : return", "; case");
        let pattern = self.primary();
        form("switch", [list, empty, pattern, self.between(": return", "; } }")])
    }

    fn assertion(&mut self) -> Tree {
        let mut left = self.conditional();
        if self.eat("|->") {
            left = form("|->", [left, self.conditional()]);
        }
        if self.eat("&*&") { form("&*&", [left, self.assertion()]) } else { left }
    }

    fn conditional(&mut self) -> Tree {
        if self.eat("?") {
            return form("bind", [Tree::Word(self.next())]);
        }
        let test = self.binary(0);
        if self.peek(0) != "?" {
            return test;
        }
        form("?", [test, self.between("?", ":"), self.assertion()])
    }

    fn binary(&mut self, level: usize) -> Tree {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1);
        while operators.split(' ').any(|operator| operator == self.peek(0)) {
            left = form(&self.next(), [left, self.binary(level + 1)]);
        }
        left
    }

    fn unary(&mut self) -> Tree {
        if ["-", "!", "*", "&", "^", "[_]"].contains(&self.peek(0)) {
            return form(&self.next(), [self.unary()]);
        }
        let is_type = ["struct", "pointer", "intptr_t", "uintptr_t"].contains(&self.peek(1));
        if self.peek(0) == "(" && (is_type || (self.peek(2), self.peek(3)) == ("*", ")")) {
            let ty = self.until(&[")"])[1..].join(" ");
            self.expect(")");
            return Tree::Cast(ty, self.unary().into());
        }
        let mut tree = self.primary();
        loop {
            tree = match self.peek(0) {
                "->" | "." => form(&self.next(), [tree, Tree::Word(self.next())]),
                "[" => form(
                    "slice",
                    [tree, self.between("[", ".."), (self.assertion(), self.expect("]")).0],
                ),
                _ => return tree,
            };
        }
    }

    fn primary(&mut self) -> Tree {
        if self.peek(0) == "(" {
            return self.between("(", ")");
        }
        let word = self.next();
        if !self.eat("(") {
            return Tree::Word(word);
        }
        let mut args = Vec::new();
        while !self.eat(")") {
            assert!(args.is_empty() || self.eat(","));
            args.push(self.conditional());
        }
        Tree::Form(word, args)
    }
}
