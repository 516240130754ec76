//! Tests the generator against the plain evaluator, known counts, and itself.

mod case;
mod examples;
mod mutation;
mod oracle;
