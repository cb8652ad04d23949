//! System calls that the standard library lacks, behind safe types.

pub mod ethtool;
pub mod inherited;
pub mod nvme;
pub mod perf;
pub mod placing;
pub mod sockets;
pub mod tracepoint;
pub mod tuning;
