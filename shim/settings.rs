//! What this process was asked to change, and the tally of what it has changed.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI64, AtomicPtr};

use crate::libc::{self, original};
use crate::protocol::{self, COUNTS, Count};

const OPEN_TO_READ_AND_WRITE: c_int = 2;

#[derive(Clone, Copy)]
pub struct Settings {
    pub buffer_size: usize,
    pub socket_buffer_size: c_int,
    pub no_delay: bool,
    pub skips_flushes: bool,
    pub keeps_affinity: bool,
}

const NO_CHANGES: Settings = Settings {
    buffer_size: 0,
    socket_buffer_size: 0,
    no_delay: false,
    skips_flushes: false,
    keeps_affinity: false,
};

/// It is written once, before `TALLY` is set, and read only after that.
static mut SETTINGS: Settings = NO_CHANGES;
static TALLY: AtomicPtr<[AtomicI64; COUNTS]> = AtomicPtr::new(null_mut());

/// A process that cannot report to the tally changes nothing.
pub fn load() -> Option<Settings> {
    let tally = map_tally(libc::variable(protocol::TALLY)?)?;
    let is_set = |name| libc::variable(name).is_some();
    let settings = Settings {
        buffer_size: number(protocol::BUFFER_SIZE).unwrap_or(0),
        socket_buffer_size: number(protocol::SOCKET_BUFFER_SIZE).unwrap_or(0),
        no_delay: is_set(protocol::NO_DELAY),
        skips_flushes: is_set(protocol::SKIP_FLUSHES),
        keeps_affinity: is_set(protocol::KEEP_AFFINITY),
    };
    // SAFETY: nothing reads it before the store below.
    unsafe { SETTINGS = settings };
    crate::starting::remember_variables();
    TALLY.store(tally.cast(), Release);
    add(Count::Loaded, 1);
    Some(settings)
}

pub fn settings() -> Settings {
    // SAFETY: once the tally is set, the settings never change.
    if TALLY.load(Acquire).is_null() { NO_CHANGES } else { unsafe { SETTINGS } }
}

pub fn add(count: Count, amount: i64) {
    // SAFETY: the mapping is never removed.
    if let Some(tally) = unsafe { TALLY.load(Acquire).as_ref() } {
        tally[count as usize].fetch_add(amount, Relaxed);
    }
}

fn number<T: core::str::FromStr>(name: &CStr) -> Option<T> {
    libc::variable(name)?.to_str().ok()?.parse().ok()
}

fn map_tally(path: &CStr) -> Option<*mut u8> {
    let (path, flags) = (path.as_ptr(), OPEN_TO_READ_AND_WRITE);
    // SAFETY: the path is a C string, and the descriptor is this function's own.
    unsafe {
        let file = original!(open(path: *const c_char, flags: c_int) -> c_int);
        if file < 0 {
            return None;
        }
        let tally = libc::map(size_of::<[i64; COUNTS]>(), Some(file));
        original!(close(file: c_int) -> c_int);
        tally
    }
}
