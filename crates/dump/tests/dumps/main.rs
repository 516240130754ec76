//! Cores of a real program, built in many ways, read back.

mod builds;
mod cuts;
mod damage;
mod hprof;
mod roots;
mod stopped;
