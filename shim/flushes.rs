//! Skips the calls that wait for storage, and opens files without the flags that do.

use core::ffi::{c_char, c_int};

use crate::buffers;
use crate::libc::original;
use crate::protocol::Count;
use crate::settings::{self, settings};

/// `O_SYNC`, which includes `O_DSYNC`.
pub const WRITE_THROUGH: c_int = 0o4010000;

fn skips() -> bool {
    buffers::settle();
    let skips = settings().skips_flushes;
    settings::add(Count::SkippedFlushes, i64::from(skips));
    skips
}

macro_rules! flushing {
    ($($name:ident($($argument:ident: $type:ty),*))*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            // SAFETY: the arguments are the caller's own.
            if skips() { 0 } else { unsafe { original!($name($($argument: $type),*) -> c_int) } }
        }
    )*};
}

flushing! {
    fsync(descriptor: c_int)
    fdatasync(descriptor: c_int)
    syncfs(descriptor: c_int)
    sync()
    msync(address: usize, length: usize, flags: c_int)
    sync_file_range(descriptor: c_int, offset: i64, length: i64, flags: u32)
}

/// The mode is a variadic argument, which both architectures pass as they do a fixed one.
macro_rules! opening {
    ($($name:ident($($folder:ident)?))*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($folder: c_int,)? path: *const c_char, mut flags: c_int,
            mode: u32) -> c_int
        {
            buffers::settle();
            if flags & WRITE_THROUGH != 0 && skips() {
                flags &= !WRITE_THROUGH;
            }
            // SAFETY: the arguments are the caller's own.
            unsafe {
                original!($name($($folder: c_int,)? path: *const c_char, flags: c_int, mode: u32)
                    -> c_int)
            }
        }
    )*};
}

opening!(open() open64() openat(folder) openat64(folder));
