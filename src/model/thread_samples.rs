//! What the recorder saw of each thread, with no word on what it means.

use super::object_kind::ObjectKind;
use super::observations::EntityKey;
use super::series::Span;

#[derive(Clone, Debug, Default)]
pub struct ThreadSamples {
    /// They are another profiler's, which saw only running threads.
    pub is_profile: bool,
    pub threads: Vec<SampledThread>,
    /// Each is a list of locations, from the leaf up.
    pub call_chains: Vec<Vec<usize>>,
    pub states: Vec<ThreadState>,
    /// In the order of their intervals.
    pub samples: Vec<ThreadSample>,
    pub endpoints: Vec<Endpoint>,
    /// Only root sees these.
    pub wakeups: Vec<Wakeups>,
}

/// One end of a pipe or of a socket, and a process that holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// One of the process's threads.
    pub thread: usize,
    pub inode: u64,
    pub role: End,
    /// The inode of the other end, if that is on this machine. A pipe's two ends have the same.
    pub peer: Option<u64>,
    /// For a client's socket, the address or the path that it is connected to.
    pub address: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    PipeReader = 0,
    PipeWriter = 1,
    /// The socket that connected.
    Client = 2,
    /// The socket that was accepted.
    Server = 3,
    Listener = 4,
    /// One of two sockets that were made as a pair.
    Pair = 5,
}

/// About how often one thread woke another, in the interval that ends at `end`.
#[derive(Clone, Copy, Debug)]
pub struct Wakeups {
    pub waker: usize,
    pub woken: usize,
    pub end: f64,
    pub count: u64,
}

impl End {
    pub const ALL: [Self; 6] = [
        Self::PipeReader,
        Self::PipeWriter,
        Self::Client,
        Self::Server,
        Self::Listener,
        Self::Pair,
    ];
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampledThread {
    pub thread: EntityKey,
    pub process: EntityKey,
    pub tid: u32,
    pub pid: u32,
    pub parent_pid: u32,
    pub name: String,
}

/// The time that one thread spent in one state.
#[derive(Clone, Copy, Debug)]
pub struct ThreadSample {
    pub thread: usize,
    pub state: usize,
    /// It lies within one interval of the recording, but for a wait that began in an earlier one.
    pub span: Span,
    /// How much of the span the thread spent in this state.
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ThreadState {
    pub status: Status,
    /// The system call that it is blocked in. It is empty if that could not be read.
    pub call: String,
    /// Words about the call's arguments, such as `lock_pi` for a futex or `sync` for a file.
    pub details: Vec<String>,
    /// The bytes that a read or a write asked for, rounded down to a power of two.
    pub request_size: Option<u64>,
    /// The microseconds after which the wait ends by itself, rounded up to a power of two.
    pub timeout: Option<u64>,
    /// What it is waiting on.
    pub objects: Vec<WaitObject>,
    /// Indices of call chains. A blocked thread has one kernel function at most, its wait channel.
    pub kernel_calls: usize,
    pub user_calls: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Status {
    /// The timer caught it on a CPU.
    #[default]
    OnCpu = 0,
    /// It was caught taking a page fault. Such samples show where faults are, and not their time.
    PageFault = 1,
    /// A look found it running or waiting for a CPU. Such samples have no stack and no time.
    Runnable = 2,
    Sleeping = 3,
    Uninterruptible = 4,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WaitObject {
    pub kind: ObjectKind,
    /// An inode, or the address of a futex.
    pub id: u64,
}

impl ThreadState {
    /// The `call` of a thread that is blocked outside any system call, as in a page fault.
    pub const NO_CALL: &str = "none";
}

impl Status {
    pub const ALL: [Self; 5] =
        [Self::OnCpu, Self::PageFault, Self::Runnable, Self::Sleeping, Self::Uninterruptible];

    pub fn is_blocked(self) -> bool {
        matches!(self, Self::Sleeping | Self::Uninterruptible)
    }
}
