//! The grammar of definitions: a function's blocks, and a variable's type and first value.

use super::cursor::Cursor;
use super::parser::Parser;
use super::syntax::{Block, Body, Instruction, Local, Node, Op, Typed};
use super::unit::Unit;

impl<'a> Unit<'a> {
    /// `text` runs from the `(` of the parameters to the end of the last instruction.
    pub fn body(&self, text: &'a str) -> Option<Body<'a>> {
        let (header, code) = text.split_once('\n')?;
        let statements = statements(code);
        let mut parser = Parser::new(self, header);
        parser.uses = vec![0; header.matches('%').count() + 1 + statements.len()];
        parser.text.expect("(")?;
        let (params, variadic) = parser.params(Parser::argument)?;
        let mut blocks = vec![Block { label: params.len() as Local, instructions: Vec::new() }];
        for statement in statements {
            parser.text = Cursor::new(statement);
            if statement.starts_with(' ') {
                blocks.last_mut()?.instructions.push(parser.statement());
            } else {
                blocks.push(Block { label: parser.text.number()?, instructions: Vec::new() });
            }
        }
        let uses = parser.uses;
        let numbered = blocks.iter().all(|block| (block.label as usize) < uses.len());
        numbered.then(|| Body { params, variadic, location: location(header), blocks, uses })
    }

    /// The value that `text` starts with.
    pub fn constant(&self, text: &'a str) -> Option<Typed<'a>> {
        Parser::new(self, text).typed()
    }

    /// What an alias stands for. `text` follows the keyword.
    pub fn aliased(&self, text: &'a str) -> Option<Typed<'a>> {
        let mut parser = Parser::new(self, text);
        parser.ty()?;
        parser.text.expect(",")?;
        // An expression goes without its type.
        if super::instruction::is_pure(parser.text.peek_word()) {
            return parser.value_of(super::Type::Pointer);
        }
        parser.typed()
    }
}

impl<'a> Parser<'_, 'a> {
    fn statement(&mut self) -> Instruction<'a> {
        let location = location(self.text.rest());
        let result = self.local();
        self.text.eat("=");
        let opcode = self.text.word().unwrap_or_default();
        let op = self.instruction(opcode).unwrap_or(Op::Unknown(opcode));
        Instruction { result, op, location }
    }
}

/// The labels and instructions. An instruction's later lines are indented further, or close a list.
fn statements(code: &str) -> Vec<&str> {
    let mut statements = Vec::new();
    let mut start = 0;
    let ends = code.match_indices('\n').map(|(end, _)| end).chain([code.len()]);
    for end in ends {
        if !code[end..].starts_with("\n   ") && !code[end..].starts_with("\n  ]") {
            statements.extend(Some(&code[start..end]).filter(|text| !text.is_empty()));
            start = end + 1;
        }
    }
    statements
}

fn location(statement: &str) -> Option<Node> {
    let mut marks = statement.rmatch_indices('!');
    let number = marks.find_map(|(at, _)| statement[at..].strip_prefix("!dbg !"))?;
    Cursor::new(number).number()
}
