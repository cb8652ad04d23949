//! Work on a running machine: recording, watching, tuning, proving and calibrating. It needs Linux.
//! It parses no flags, and prints nothing.

pub mod calibrate;
pub mod prove;
pub mod recording;
mod request;
pub mod self_test;
mod trial;
pub mod tune;
pub mod watch;

pub use crate::record::{Echo, Grain};
pub use request::{HardwareEvents, Request};
