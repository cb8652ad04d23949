//! What a thread can be doing. The files in `rules/runtimes` say how each is recognised.

use serde::{Deserialize, Serialize};

use super::name_types::MetricName;

macro_rules! activities {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Activity { $($(#[$doc])* $variant,)* }

        impl Activity {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// As rule files write it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The metric that counts its time.
            pub fn metric(self) -> MetricName {
                match self { $(Self::$variant => MetricName(concat!($name, "_time")),)* }
            }
        }
    };
}

// Those on a CPU come first, and `DiskWait` is the first in which a thread is blocked.
activities! {
    /// On a CPU, in nothing more exact.
    Computing = "computing",
    IoCall = "io_call",
    FlushCall = "flush_call",
    /// Connecting, accepting, sending and receiving.
    SocketCall = "socket_call",
    /// In a system call that moves no data, such as stat or open.
    SystemCall = "system_call",
    /// Starting and ending processes and threads.
    Spawn = "spawn",
    GarbageCollection = "garbage_collection",
    /// In a JIT compiler.
    Compilation = "compilation",
    /// Taking page faults, and mapping and unmapping memory.
    Fault = "fault",
    Reclaim = "reclaim",
    /// Inside a lock that can sleep, whether or not it has to.
    LockCall = "lock_call",
    Spin = "spin",
    BarrierCall = "barrier_call",

    DiskWait = "disk_wait",
    FlushWait = "flush_wait",
    /// Waiting for asynchronous I/O of any kind to complete.
    AsyncWait = "async_wait",
    /// Waiting in a page fault, or for memory to be freed.
    PageWait = "page_wait",
    LockWait = "lock_wait",
    BarrierWait = "barrier_wait",
    SocketWait = "socket_wait",
    Sleep = "sleep",
    /// A runtime's own thread, between two of its chores.
    Housekeeping = "housekeeping",
    /// Waiting for work, a child or a pipe.
    Idle = "idle",
}

impl Activity {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|activity| activity.name() == name)
    }

    pub fn is_on_cpu(self) -> bool {
        self < Self::DiskWait
    }

    /// The thread has work in hand, even if it is blocked.
    pub fn is_work(self) -> bool {
        self.is_on_cpu()
            || matches!(self, Self::DiskWait | Self::FlushWait | Self::PageWait | Self::LockWait)
    }
}
