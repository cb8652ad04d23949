//! The C library's own functions, which this library's hide.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
const ENOSYS: c_int = 38;
pub const EINTR: c_int = 4;

// This library replaces none of these.
#[link(name = "c")]
unsafe extern "C" {
    pub static environ: *const *const c_char;
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub fn pthread_self() -> usize;
    pub fn sched_yield() -> c_int;
    pub fn mprotect(address: usize, length: usize, protection: c_int) -> c_int;
    pub fn getpagesize() -> c_int;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn __errno_location() -> *mut c_int;
}

/// A symbol in the next library that has it. It is looked up at its first use.
pub struct Symbol {
    name: &'static [u8],
    address: AtomicUsize,
}

impl Symbol {
    /// The name ends with a zero byte.
    pub const fn named(name: &'static str) -> Self {
        Self { name: name.as_bytes(), address: AtomicUsize::new(0) }
    }

    pub fn find(&self) -> Option<usize> {
        if self.address.load(Relaxed) == 0 {
            // SAFETY: the name is a C string.
            let address = unsafe { dlsym(RTLD_NEXT, self.name.as_ptr().cast()) };
            self.address.store(address as usize, Relaxed);
        }
        Some(self.address.load(Relaxed)).filter(|&address| address != 0)
    }

    /// A program that probes for a newer function finds ours, even where libc has none.
    pub fn function(&self) -> usize {
        self.find().unwrap_or(not_implemented as *const () as usize)
    }
}

extern "C" fn not_implemented() -> isize {
    set_errno(ENOSYS);
    -1
}

/// Calls the C library's function, as in `original!(close(descriptor: c_int) -> c_int)`.
macro_rules! original {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {{
        static SYMBOL: $crate::libc::Symbol =
            $crate::libc::Symbol::named(concat!(stringify!($name), "\0"));
        type Function = unsafe extern "C" fn($($type),*) -> $result;
        core::mem::transmute::<usize, Function>(SYMBOL.function())($($argument),*)
    }};
}
pub(crate) use original;

pub fn errno() -> c_int {
    // SAFETY: each thread has its own.
    unsafe { *__errno_location() }
}

fn set_errno(value: c_int) {
    // SAFETY: each thread has its own.
    unsafe { *__errno_location() = value }
}

/// Puts `errno` back when it is dropped, so that the program never sees this library's errors.
pub struct SavedErrno(c_int);

impl SavedErrno {
    pub fn now() -> Self {
        Self(errno())
    }
}

impl Drop for SavedErrno {
    fn drop(&mut self) {
        set_errno(self.0);
    }
}

pub fn variable(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: the name is a C string, and so is a value.
    unsafe {
        let value = getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value))
    }
}

/// Maps a file for sharing, or else fresh private memory.
pub fn map(length: usize, file: Option<c_int>) -> Option<*mut u8> {
    const READ_AND_WRITE: c_int = 3;
    const SHARED: c_int = 0x01;
    const PRIVATE_AND_ANONYMOUS: c_int = 0x22;
    let (anywhere, protection, offset) = (0, READ_AND_WRITE, 0);
    let (flags, file) = file.map_or((PRIVATE_AND_ANONYMOUS, -1), |file| (SHARED, file));
    // SAFETY: a new mapping overlaps nothing.
    let address = unsafe {
        original!(mmap(anywhere: usize, length: usize, protection: c_int, flags: c_int,
            file: c_int, offset: i64) -> isize)
    };
    (address != -1).then_some(address as *mut u8)
}

pub fn trap() -> ! {
    // SAFETY: it takes nothing, and ends the process.
    unsafe { original!(abort() -> !) }
}
