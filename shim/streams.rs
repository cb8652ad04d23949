//! glibc's streams call the kernel without going through `read` and `write`. They do go through
//! a table of functions, so this puts its own there.

use core::ffi::c_int;
use core::slice;

use crate::buffers;
use crate::libc::{self, Symbol, original};

/// The functions in glibc's `struct _IO_jump_t`, with the two words before them.
const TABLE_LENGTH: usize = 21;

static TABLES: [Symbol; 2] =
    [Symbol::named("_IO_file_jumps\0"), Symbol::named("_IO_wfile_jumps\0")];
static READ: Symbol = Symbol::named("_IO_file_read\0");
static WRITE: Symbol = Symbol::named("_IO_file_write\0");
static SEEK: Symbol = Symbol::named("_IO_file_seek\0");
static CLOSE: Symbol = Symbol::named("_IO_file_close\0");
static STAT: Symbol = Symbol::named("_IO_file_stat\0");

/// The start of glibc's `FILE`, whose layout is part of its ABI.
#[repr(C)]
struct Stream {
    _before_descriptor: [usize; 14],
    descriptor: c_int,
    _before_offset: [usize; 3],
    /// Where the stream believes that the file's offset is. It is negative if it does not know.
    offset: i64,
}

/// False with any other C library. Nothing may then be buffered.
pub fn take_over() -> bool {
    let replacements = [
        (&READ, read as *const () as usize),
        (&WRITE, write as *const () as usize),
        (&SEEK, seek as *const () as usize),
        (&CLOSE, close as *const () as usize),
        (&STAT, stat as *const () as usize),
    ];
    TABLES.iter().all(|table| {
        let Some(table) = table.find().and_then(made_writable) else { return false };
        replacements.iter().all(|&(original, replacement)| {
            let entry = table.iter_mut().find(|entry| Some(**entry) == original.find());
            entry.map(|entry| *entry = replacement).is_some()
        })
    })
}

fn made_writable(table: usize) -> Option<&'static mut [usize]> {
    const READ_AND_WRITE: c_int = 3;
    // SAFETY: the table is that long, and no thread of the program has started.
    unsafe {
        let page = table - table % libc::getpagesize() as usize;
        let length = table - page + size_of::<[usize; TABLE_LENGTH]>();
        (libc::mprotect(page, length, READ_AND_WRITE) == 0)
            .then(|| slice::from_raw_parts_mut(table as *mut usize, TABLE_LENGTH))
    }
}

unsafe extern "C" fn read(stream: *mut Stream, start: *mut u8, length: usize) -> isize {
    // SAFETY: glibc gives its own stream, and room for that many bytes.
    unsafe {
        match buffers::try_read((*stream).descriptor, slice::from_raw_parts_mut(start, length)) {
            Some(count) => count as isize,
            None => {
                original!(_IO_file_read(stream: *mut Stream, start: *mut u8, length: usize) -> isize)
            }
        }
    }
}

unsafe extern "C" fn write(stream: *mut Stream, start: *const u8, length: usize) -> isize {
    // SAFETY: glibc gives its own stream, and that many bytes.
    unsafe {
        if !buffers::try_write((*stream).descriptor, slice::from_raw_parts(start, length)) {
            return original!(_IO_file_write(stream: *mut Stream, start: *const u8, length: usize) -> isize);
        }
        if (*stream).offset >= 0 {
            (*stream).offset += length as i64;
        }
    }
    length as isize
}

unsafe extern "C" fn seek(stream: *mut Stream, offset: i64, whence: c_int) -> i64 {
    buffers::settle();
    // SAFETY: the arguments are glibc's own.
    unsafe { original!(_IO_file_seek(stream: *mut Stream, offset: i64, whence: c_int) -> i64) }
}

unsafe extern "C" fn close(stream: *mut Stream) -> c_int {
    buffers::settle();
    // SAFETY: the argument is glibc's own.
    unsafe { original!(_IO_file_close(stream: *mut Stream) -> c_int) }
}

unsafe extern "C" fn stat(stream: *mut Stream, into: *mut u8) -> c_int {
    buffers::settle();
    // SAFETY: the arguments are glibc's own.
    unsafe { original!(_IO_file_stat(stream: *mut Stream, into: *mut u8) -> c_int) }
}

/// It flushes the stream, and then puts another file under its descriptor.
macro_rules! reopening {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(path: usize, mode: usize, stream: *mut Stream) -> *mut Stream {
            // SAFETY: the arguments are the caller's own.
            unsafe {
                original!(fflush(stream: *mut Stream) -> c_int);
                buffers::settle();
                original!($name(path: usize, mode: usize, stream: *mut Stream) -> *mut Stream)
            }
        }
    )*};
}
reopening!(freopen freopen64);
