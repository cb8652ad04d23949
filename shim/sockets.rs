//! Gives each new TCP socket the options under trial, and keeps the program from undoing them.
//! An accepted socket inherits those of the one that listens.

use core::ffi::c_int;

use crate::libc::{SavedErrno, original};
use crate::protocol::Count;
use crate::settings::{self, settings};

const INTERNET_FAMILIES: [c_int; 2] = [2, 10];
const TYPE_BITS: c_int = 0xf;
const STREAM: c_int = 1;

/// Each option is a level and a name.
const NO_DELAY: [c_int; 2] = [6, 1];
const BUFFERS: [[c_int; 2]; 2] = [[1, 7], [1, 8]];
/// The same buffers, past the system's limit. These need root.
const FORCED_BUFFERS: [[c_int; 2]; 2] = [[1, 32], [1, 33]];

#[unsafe(no_mangle)]
unsafe extern "C" fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int {
    // SAFETY: the arguments are the caller's own.
    let socket = unsafe { original!(socket(family: c_int, kind: c_int, protocol: c_int) -> c_int) };
    if socket < 0 || !INTERNET_FAMILIES.contains(&family) || kind & TYPE_BITS != STREAM {
        return socket;
    }
    if settings().no_delay {
        settings::add(Count::NoDelay, i64::from(set(socket, NO_DELAY, 1)));
    }
    // A size that the system caps would be worse than the kernel's own tuning, which it ends.
    let size = settings().socket_buffer_size;
    for option in FORCED_BUFFERS.into_iter().filter(|_| size > 0) {
        settings::add(Count::SocketBuffers, i64::from(set(socket, option, size)));
    }
    socket
}

#[unsafe(no_mangle)]
unsafe extern "C" fn setsockopt(
    socket: c_int,
    level: c_int,
    name: c_int,
    value: *const c_int,
    length: u32,
) -> c_int {
    let (option, size) = ([level, name], settings().socket_buffer_size);
    if option == NO_DELAY && settings().no_delay && set(socket, option, 1) {
        return 0;
    }
    // SAFETY: the caller gives a value of that length.
    let is_smaller = || unsafe {
        !value.is_null() && length as usize >= size_of::<c_int>() && value.read_unaligned() < size
    };
    if let Some(place) = BUFFERS.iter().position(|buffer| *buffer == option)
        && is_smaller()
        && (set(socket, FORCED_BUFFERS[place], size) || set(socket, option, size))
    {
        settings::add(Count::SocketBuffers, 1);
        return 0;
    }
    // SAFETY: the arguments are the caller's own.
    unsafe {
        original!(setsockopt(socket: c_int, level: c_int, name: c_int, value: *const c_int,
            length: u32) -> c_int)
    }
}

fn set(socket: c_int, [level, name]: [c_int; 2], number: c_int) -> bool {
    let _errno = SavedErrno::now();
    let (value, length) = (&raw const number, size_of::<c_int>() as u32);
    // SAFETY: the value has that length.
    unsafe {
        original!(setsockopt(socket: c_int, level: c_int, name: c_int, value: *const c_int,
            length: u32) -> c_int)
            == 0
    }
}
