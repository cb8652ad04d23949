//! Runs a command again and again, with and without a change, and compares the two.
//! `xio prove` and `xio tune` share it.

mod comparison;
mod fio;
mod launcher;
mod leftovers;
#[path = "../../../shim/protocol.rs"]
mod protocol;
mod runner;
mod start;
mod workspace;

pub use comparison::Pairs;
pub use runner::{Ran, Runner, Stop};
pub use start::Change;
