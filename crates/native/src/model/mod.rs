//! Runs a Java validator on the instances of a class model, and writes them as Java.

mod binding;
mod runner;
mod source;
mod trial;
mod validator;

pub use binding::Binding;
pub use source::ModelTests;
pub use trial::Trial;
pub use validator::ModelValidator;
