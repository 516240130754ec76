//! End-to-end tests that need some logic. Those that only compare output are folders in `../cases`.

mod calls;
mod capture;
mod examples;
mod formats;
mod java;
mod libraries;
mod manual;
mod models;
mod mutate;
mod project;
mod reach;
mod running;
mod sandbox;
mod setup;
mod shards;
mod synth;
mod validators;
mod verify;
mod view;
mod wrap;
