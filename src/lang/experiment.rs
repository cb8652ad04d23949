//! The experiments of `xio prove`, and the closed list of the fixes that one may try.

use serde::{Deserialize, Serialize};

use super::program::{Expr, Signature, Template};
use super::technique::Takes;
use crate::model::{Origin, kind};

/// A fix to try from outside, on a command that has one of these findings.
#[derive(Debug, Serialize, Deserialize)]
pub struct Experiment {
    pub id: String,
    pub origin: Origin,
    /// The ids of the rules whose findings it would mend.
    pub proves: Vec<String>,
    pub signature: Signature,
    pub condition: Option<Expr>,
    pub fix: Fix,
    pub value: Option<Expr>,
    pub title: Option<Template>,
    /// How to make the fix for good.
    pub apply: Option<Template>,
}

/// Defines [`Fix`] from one row for each, so that no list can miss one.
macro_rules! fixes {
    ($($variant:ident = $name:literal takes $takes:expr,)*) => {
        /// What an experiment's `action` names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Fix { $($variant,)* }

        impl Fix {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// As rules write it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn takes(self) -> Takes {
                match self { $(Self::$variant => $takes,)* }
            }
        }
    };
}

fixes! {
    BufferIo = "buffer_io" takes Takes::Size,
    SkipFlushes = "skip_flushes" takes Takes::Nothing,
    TcpNoDelay = "tcp_nodelay" takes Takes::Nothing,
    SocketBuffers = "socket_buffers" takes Takes::Size,
    CpuAffinity = "cpu_affinity" takes Takes::Number,
    NumaNode = "numa_node" takes Takes::Entity(kind::NODE),
    NumaInterleave = "numa_interleave" takes Takes::Nothing,
    HugePages = "huge_pages" takes Takes::Nothing,
    Allocator = "allocator" takes Takes::Size,
    OpenMpThreads = "openmp_threads" takes Takes::Number,
    OpenMpSchedule = "openmp_schedule" takes Takes::Nothing,
    GoThreads = "go_threads" takes Takes::Number,
    GoCollector = "go_collector" takes Takes::Number,
    JavaHeap = "java_heap" takes Takes::Size,
    NodePool = "node_pool" takes Takes::Number,
    MakeJobs = "make_jobs" takes Takes::Number,
    FioDepth = "fio_depth" takes Takes::Number,
    FioJobs = "fio_jobs" takes Takes::Number,
    FioEngine = "fio_engine" takes Takes::Number,
    FioDirect = "fio_direct" takes Takes::Nothing,
}
