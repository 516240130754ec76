//! From text to a syntax tree. Nothing here knows what a name means.

pub mod ast;
mod decls;
mod exprs;
mod lexer;
mod parser;
mod patterns;
mod stmts;

pub use decls::parse;
pub use parser::is_c_scalar_word;
