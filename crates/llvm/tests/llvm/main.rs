//! The C front end and the machine together, against native runs.

mod agreement;
mod fuzz;
mod linking;
mod stops;
mod subject;
mod usage;
