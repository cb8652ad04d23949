//! The tools of Intel PCM, as text and as CSV. There is a module for each tool.

mod channels;
mod columns;
pub mod cores;
pub mod iio;
pub mod memory;
pub mod numa;
pub mod pcie;
mod samples;
