//! Call stacks: samples running threads, unwinds their stacks, and names the frames.

mod code;
mod log;
mod perf_map;
mod python;
mod sampler;
mod space;

pub use code::Code;
pub use log::SampleLog;
pub use sampler::{CpuSample, Event, Sampler, Trigger};
pub use space::AddressSpace;

pub use crate::linux::code::kernel::KernelSymbols;
pub use crate::linux::code::module::function_offset;
pub use crate::linux::code::unwinder::Snapshot;
