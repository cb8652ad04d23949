//! What xio and the preloaded library agree on. Both compile this file.

use core::ffi::CStr;

/// The path of the tally: a file of `COUNTS` native 64-bit numbers, which every process maps.
pub const TALLY: &CStr = c"XIO_TRIAL_TALLY";
/// Gather small reads and writes into requests of this many bytes.
pub const BUFFER_SIZE: &CStr = c"XIO_TRIAL_BUFFER_SIZE";
/// Raise sockets' buffers to this many bytes.
pub const SOCKET_BUFFER_SIZE: &CStr = c"XIO_TRIAL_SOCKET_BUFFER_SIZE";
pub const NO_DELAY: &CStr = c"XIO_TRIAL_NO_DELAY";
pub const SKIP_FLUSHES: &CStr = c"XIO_TRIAL_SKIP_FLUSHES";
/// Ignore the command's own choice of CPUs.
pub const KEEP_AFFINITY: &CStr = c"XIO_TRIAL_KEEP_AFFINITY";
/// The names of variables, parted by spaces, that a script must not change for what it starts.
pub const KEPT_VARIABLES: &CStr = c"XIO_TRIAL_KEPT_VARIABLES";

/// The places of the numbers in the tally.
#[derive(Clone, Copy)]
pub enum Count {
    /// The processes that loaded the library.
    Loaded,
    /// The buffers that hold bytes which have not reached their file, or never will.
    Unwritten,
    // Each of the rest counts the calls that one change made a difference to.
    Buffered,
    SocketBuffers,
    NoDelay,
    SkippedFlushes,
}

pub const COUNTS: usize = Count::SkippedFlushes as usize + 1;
