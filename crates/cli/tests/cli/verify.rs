//! `verify`: what it proves, what it counts, what it finds, and what it will not claim.

mod faults;
mod idioms;
mod lifting;
mod proofs;
mod trouble;

use serde_json::Value;

use crate::project::Project;

fn verify(project: &Project, arguments: &str, code: i32) -> Value {
    project
        .run(&format!("heapwright verify {arguments} --trace-calls 0 --format json"))
        .exits(code)
        .json()
}

fn number(text: &Value) -> u128 {
    text.as_str().unwrap().parse().unwrap()
}
