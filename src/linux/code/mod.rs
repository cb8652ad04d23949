//! Programs, libraries and the kernel as code: the names of their functions, and how to step from
//! a frame to its caller's.

mod go_table;
pub mod kernel;
pub mod module;
mod static_probes;
pub mod unwinder;
