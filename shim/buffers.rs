//! Gathers small reads and writes of regular files into large ones.
//!
//! Any call that could observe a file, or let another process go on, first calls [`settle`]. That
//! writes what is held, gives back what was read ahead, and forgets every descriptor. So between
//! two such calls, no descriptor can have changed its meaning.

use core::ffi::{c_char, c_int, c_void};
use core::slice;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

use crate::libc::{self, SavedErrno, original};
use crate::lock::Lock;
use crate::protocol::Count;
use crate::settings;

/// So many files can be buffered at once.
const MAX_FILES: usize = 16;
/// Looking at a descriptor takes three system calls, so it is done only in a long run of calls.
const CALLS_BEFORE_BUFFERING: usize = 16;
/// What is read ahead may be thrown away, so the amount starts here and then doubles.
const FIRST_READ_AHEAD: usize = 4096;
const NO_DESCRIPTOR: c_int = -1;

static IS_ON: AtomicBool = AtomicBool::new(false);
static CALLS_SINCE_SETTLING: AtomicUsize = AtomicUsize::new(0);
/// The descriptor that the lock's owner is working on.
static BUSY_DESCRIPTOR: AtomicI32 = AtomicI32::new(NO_DESCRIPTOR);
static TABLE: Lock<Table> = Lock::new(Table {
    files: [const { None }; MAX_FILES],
    memory: core::ptr::null_mut(),
    buffer_size: 0,
    has_forked: false,
});

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

struct Table {
    files: [Option<File>; MAX_FILES],
    /// A buffer for each place in `files`.
    memory: *mut u8,
    buffer_size: usize,
    /// Another process may then be moving the same offsets, so nothing is read ahead.
    has_forked: bool,
}

struct File {
    descriptor: c_int,
    direction: Direction,
    identity: Identity,
    buffer: &'static mut [u8],
    /// The part of the buffer that is still to be written, or to be handed out.
    start: usize,
    end: usize,
    read_ahead: usize,
    /// The calls that it has served from memory.
    saved_calls: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Identity {
    Regular {
        device: u64,
        inode: u64,
    },
    /// A device such as `/dev/zero`, which never waits and shows nothing of any file.
    MemoryDevice,
}

unsafe extern "C" {
    fn __register_atfork(
        before: extern "C" fn(),
        in_parent: extern "C" fn(),
        in_child: extern "C" fn(),
        library: usize,
    ) -> c_int;
}

pub fn start(buffer_size: usize) {
    let Some(memory) = libc::map(MAX_FILES * buffer_size, None) else { return };
    TABLE.with(|table| (table.memory, table.buffer_size) = (memory, buffer_size));
    // SAFETY: the handlers live as long as the process.
    if unsafe { __register_atfork(before_fork, after_fork, after_fork, 0) } == 0 {
        IS_ON.store(true, Relaxed);
    }
}

/// Ends all buffering in this process.
pub fn stop() {
    let _errno = SavedErrno::now();
    TABLE.with(|table| {
        table.settle();
        IS_ON.store(false, Relaxed);
    });
}

/// Leaves every file as it would be without this library.
pub fn settle() {
    if IS_ON.load(Relaxed) {
        let _errno = SavedErrno::now();
        TABLE.with(Table::settle);
    }
}

/// The lock is held across the fork, so that no other thread can leave bytes for both to write.
extern "C" fn before_fork() {
    TABLE.hold(|table| {
        table.settle();
        table.has_forked = true;
    });
}

extern "C" fn after_fork() {
    TABLE.release();
}

/// Whether the bytes were taken. If not, the caller writes them itself.
pub fn try_write(descriptor: c_int, bytes: &[u8]) -> bool {
    with_file(descriptor, Direction::Write, |file| file.write(bytes)).is_some()
}

/// How many bytes were handed out. With `None`, the caller reads them itself.
pub fn try_read(descriptor: c_int, bytes: &mut [u8]) -> Option<usize> {
    with_file(descriptor, Direction::Read, |file| file.read(bytes))
}

fn with_file<R>(
    descriptor: c_int,
    direction: Direction,
    work: impl FnOnce(&mut File) -> Option<R>,
) -> Option<R> {
    if !IS_ON.load(Relaxed) {
        return None;
    }
    let _errno = SavedErrno::now();
    let outcome = TABLE.with(|table| {
        if CALLS_SINCE_SETTLING.fetch_add(1, Relaxed) < CALLS_BEFORE_BUFFERING
            || !IS_ON.load(Relaxed)
        {
            return None;
        }
        BUSY_DESCRIPTOR.store(descriptor, Relaxed);
        let result = table.file(descriptor, direction).map(work);
        BUSY_DESCRIPTOR.store(NO_DESCRIPTOR, Relaxed);
        if result.is_none() {
            table.settle();
        }
        result.flatten()
    });
    // A signal handler's call now goes ahead of what is held. That makes the trial worthless.
    if outcome.is_none() && BUSY_DESCRIPTOR.load(Relaxed) == descriptor {
        settings::add(Count::Unwritten, 1);
    }
    outcome.flatten()
}

impl Table {
    fn settle(&mut self) {
        if CALLS_SINCE_SETTLING.swap(0, Relaxed) >= CALLS_BEFORE_BUFFERING {
            self.files.iter_mut().filter_map(Option::take).for_each(|mut file| file.empty());
        }
    }

    /// `None` if the call could observe another file's buffer, or wake another process.
    fn file(&mut self, descriptor: c_int, direction: Direction) -> Option<&mut File> {
        let is_it_or_free = |file: &Option<File>| {
            file.as_ref()
                .is_none_or(|file| (file.descriptor, file.direction) == (descriptor, direction))
        };
        let place = self.files.iter().position(is_it_or_free)?;
        if self.files[place].is_none() {
            let identity = identify(descriptor)?;
            let is_in_use = self.files.iter().flatten().any(|other| other.identity == identity);
            if is_in_use && identity != Identity::MemoryDevice {
                return None;
            }
            let is_buffered = identity != Identity::MemoryDevice
                && !(self.has_forked && direction == Direction::Read)
                && is_plain(descriptor, direction);
            // Procfs, or a file that is written through, may have another process waiting on it.
            if !is_buffered && direction == Direction::Write && identity != Identity::MemoryDevice {
                return None;
            }
            let size = if is_buffered { self.buffer_size } else { 0 };
            // SAFETY: each place has its own part of the mapping.
            let buffer = unsafe {
                slice::from_raw_parts_mut(self.memory.add(place * self.buffer_size), size)
            };
            self.files[place] = Some(File {
                descriptor,
                direction,
                identity,
                buffer,
                start: 0,
                end: 0,
                read_ahead: FIRST_READ_AHEAD,
                saved_calls: 0,
            });
        }
        self.files[place].as_mut()
    }
}

impl File {
    fn is_small(&self, length: usize) -> bool {
        length > 0 && length <= self.buffer.len() / 4
    }

    fn write(&mut self, bytes: &[u8]) -> Option<()> {
        if !self.is_small(bytes.len()) || self.end + bytes.len() > self.buffer.len() {
            self.empty();
        }
        if !self.is_small(bytes.len()) {
            return None;
        }
        if self.end == 0 {
            settings::add(Count::Unwritten, 1);
        } else {
            self.saved_calls += 1;
        }
        self.buffer[self.end..][..bytes.len()].copy_from_slice(bytes);
        self.end += bytes.len();
        Some(())
    }

    fn read(&mut self, bytes: &mut [u8]) -> Option<usize> {
        // A read of a regular file is short only at its end, so a remainder is read again.
        if self.end - self.start < bytes.len() {
            self.empty();
            if !self.is_small(bytes.len()) {
                return None;
            }
            let length = self.read_ahead.max(bytes.len()).min(self.buffer.len());
            self.read_ahead = 2 * length;
            let (descriptor, buffer) = (self.descriptor, self.buffer.as_mut_ptr());
            // SAFETY: the buffer holds that many bytes.
            let count = unsafe {
                original!(read(descriptor: c_int, buffer: *mut u8, length: usize) -> isize)
            };
            self.end = usize::try_from(count).ok()?;
        } else {
            self.saved_calls += 1;
        }
        let count = bytes.len().min(self.end - self.start);
        bytes[..count].copy_from_slice(&self.buffer[self.start..][..count]);
        self.start += count;
        Some(count)
    }

    fn empty(&mut self) {
        const FROM_HERE: c_int = 1;
        if self.start < self.end && self.direction == Direction::Read {
            let (descriptor, whence) = (self.descriptor, FROM_HERE);
            let offset = -((self.end - self.start) as i64);
            // SAFETY: it only moves the offset.
            unsafe { original!(lseek(descriptor: c_int, offset: i64, whence: c_int) -> i64) };
        } else if self.start < self.end && write_all(self.descriptor, &self.buffer[..self.end]) {
            settings::add(Count::Unwritten, -1);
        }
        (self.start, self.end) = (0, 0);
        settings::add(Count::Buffered, core::mem::take(&mut self.saved_calls));
    }
}

/// It makes the system call itself, since a thread that is cancelled here would keep the lock.
fn write_all(descriptor: c_int, mut bytes: &[u8]) -> bool {
    let number = if cfg!(target_arch = "x86_64") { 1 } else { 64 };
    while !bytes.is_empty() {
        let (start, length) = (bytes.as_ptr(), bytes.len());
        // SAFETY: the slice holds that many bytes.
        let count = unsafe {
            original!(syscall(number: i64, descriptor: c_int, start: *const u8, length: usize) -> isize)
        };
        match usize::try_from(count) {
            Ok(count @ 1..) => bytes = &bytes[count..],
            Err(_) if libc::errno() == libc::EINTR => {}
            _ => return false,
        }
    }
    true
}

/// The kernel's `struct statx`, which is the same on every architecture.
#[repr(C)]
struct Status {
    _before_mode: [u32; 7],
    mode: u16,
    inode: u64,
    _before_devices: [u64; 11],
    special_major: u32,
    special_minor: u32,
    device: u64,
    _rest: [u64; 14],
}

fn identify(descriptor: c_int) -> Option<Identity> {
    const OF_THE_DESCRIPTOR: c_int = 0x1000;
    const TYPE_AND_INODE: u32 = 0x101;
    const REGULAR: u16 = 0o10;
    const CHARACTER_DEVICE: u16 = 0o02;
    /// `null`, `zero`, `random` and `urandom`, under the major number 1.
    const MEMORY_DEVICES: [u32; 4] = [3, 5, 8, 9];
    let (path, flags, mask) = (c"".as_ptr(), OF_THE_DESCRIPTOR, TYPE_AND_INODE);
    // SAFETY: zeros are a valid `Status`, and the kernel writes no more than its size.
    let status = unsafe {
        let mut status: Status = core::mem::zeroed();
        let into = &raw mut status;
        let result = original!(statx(descriptor: c_int, path: *const c_char, flags: c_int,
            mask: u32, into: *mut Status) -> c_int);
        (result == 0).then_some(status)?
    };
    match status.mode >> 12 {
        REGULAR => Some(Identity::Regular { device: status.device, inode: status.inode }),
        CHARACTER_DEVICE
            if status.special_major == 1 && MEMORY_DEVICES.contains(&status.special_minor) =>
        {
            Some(Identity::MemoryDevice)
        }
        _ => None,
    }
}

/// It goes through the page cache of a file system that stores data, and is open that way.
fn is_plain(descriptor: c_int, direction: Direction) -> bool {
    const GET_FLAGS: c_int = 3;
    const ACCESS: c_int = 3;
    const READ_ONLY: c_int = 0;
    const DIRECT: c_int = if cfg!(target_arch = "x86_64") { 0o40000 } else { 0o200000 };
    /// The place of `f_blocks` in `struct statfs`. It is 0 for `/proc`, `/sys` and their like.
    const BLOCKS: usize = 2;
    let mut file_system = [0u64; 16];
    let (request, into) = (GET_FLAGS, file_system.as_mut_ptr());
    // SAFETY: the array is larger than `struct statfs`.
    let flags = unsafe {
        original!(fstatfs(descriptor: c_int, into: *mut u64) -> c_int);
        original!(fcntl(descriptor: c_int, request: c_int) -> c_int)
    };
    file_system[BLOCKS] > 0
        && flags & (DIRECT | crate::flushes::WRITE_THROUGH) == 0
        && (direction == Direction::Read || flags & ACCESS != READ_ONLY)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, start: *const u8, length: usize) -> isize {
    // SAFETY: the caller gives that many bytes, as for the original.
    unsafe {
        if is_slice(start, length) && try_write(descriptor, slice::from_raw_parts(start, length)) {
            return length as isize;
        }
        original!(write(descriptor: c_int, start: *const u8, length: usize) -> isize)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn read(descriptor: c_int, start: *mut u8, length: usize) -> isize {
    // SAFETY: the caller gives room for that many bytes, as for the original.
    unsafe {
        if is_slice(start, length)
            && let Some(count) = try_read(descriptor, slice::from_raw_parts_mut(start, length))
        {
            return count as isize;
        }
        original!(read(descriptor: c_int, start: *mut u8, length: usize) -> isize)
    }
}

/// What a fortified program calls in place of `read`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __read_chk(
    descriptor: c_int,
    start: *mut u8,
    length: usize,
    room: usize,
) -> isize {
    // SAFETY: as for `read`. The original ends a program that overflows its buffer.
    unsafe {
        if length <= room {
            return read(descriptor, start, length);
        }
        original!(__read_chk(descriptor: c_int, start: *mut u8, length: usize, room: usize) -> isize)
    }
}

fn is_slice(start: *const u8, length: usize) -> bool {
    !start.is_null() && isize::try_from(length).is_ok()
}

/// Shared memory shows files and wakes processes without any call, so it ends the buffering.
macro_rules! mapping {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(address: usize, length: usize, protection: c_int, flags: c_int,
            file: c_int, offset: i64) -> *mut c_void
        {
            const SHARED: c_int = 0x01;
            const ANONYMOUS: c_int = 0x20;
            if flags & SHARED != 0 || (flags & ANONYMOUS == 0 && is_writable(file)) {
                stop();
            } else if flags & ANONYMOUS == 0 {
                settle();
            }
            // SAFETY: the arguments are the caller's own.
            unsafe {
                original!($name(address: usize, length: usize, protection: c_int, flags: c_int,
                    file: c_int, offset: i64) -> *mut c_void)
            }
        }
    )*};
}
mapping!(mmap mmap64);

/// Even a private mapping shows later writes to its file.
fn is_writable(descriptor: c_int) -> bool {
    let _errno = SavedErrno::now();
    IS_ON.load(Relaxed) && is_plain(descriptor, Direction::Write)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmat(id: c_int, address: usize, flags: c_int) -> *mut c_void {
    stop();
    // SAFETY: the arguments are the caller's own.
    unsafe { original!(shmat(id: c_int, address: usize, flags: c_int) -> *mut c_void) }
}
