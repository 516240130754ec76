//! Tests the generator against the plain evaluator, known counts, and itself.

mod case;
mod examples;
mod folder;
mod mutation;
mod oracle;
mod random;
