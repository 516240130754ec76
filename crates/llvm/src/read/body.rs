//! The grammar of definitions: a function's blocks, and a variable's type and first value.

use super::cursor::Cursor;
use super::parser::Parser;
use super::syntax::{Block, Body, Instruction, Local, Node, Op, Typed, Value};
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
                let mut instruction = parser.statement();
                if self.declaration_mark.is_some()
                    && self.declaration_mark == attachment(statement, "!annotation !")
                {
                    forget(&mut instruction.op, blocks.len() == 1);
                }
                blocks.last_mut()?.instructions.push(instruction);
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

/// Turns the zeroing of a newly declared variable into the loss of its value.
fn forget(op: &mut Op, in_first_block: bool) {
    match op {
        Op::Store { value, .. } => value.value = Value::Undefined,
        // That block runs only once, so the variable has had no value yet.
        Op::Call(_) if in_first_block => *op = Op::Nothing,
        Op::Call(memset) => {
            if let Some(byte) = memset.args.get_mut(1) {
                byte.typed.value = Value::Undefined;
            }
        }
        _ => {}
    }
}

fn location(statement: &str) -> Option<Node> {
    attachment(statement, "!dbg !")
}

#[inline]
fn attachment(statement: &str, prefix: &str) -> Option<Node> {
    let mut marks = (0..statement.len()).rev().filter(|&at| statement.as_bytes()[at] == b'!');
    let number = marks.find_map(|at| statement[at..].strip_prefix(prefix))?;
    Cursor::new(number).number()
}
