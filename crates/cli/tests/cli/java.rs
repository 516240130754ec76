//! Java, from class files to heap dumps.

mod agreement;
mod code;
mod dumps;
mod running;
