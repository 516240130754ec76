//! Mutation of real shape files, against published counts and the evaluator that explains.

mod by_instance;
mod by_spec;
mod case;
mod java;
