//! SPDK's benchmarks, and the statistics of a running application.

pub mod bench;
pub mod rpc;
