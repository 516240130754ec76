//! The C front end and the machine together, against native runs.

mod agreement;
mod linking;
mod subject;
