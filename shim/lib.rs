//! The library that `xio prove` preloads into a command, to replace some of libc's functions.
//!
//! The build script compiles it by itself, and the binary carries it. It has no allocator and no
//! dependencies. It changes nothing but what the variables in `protocol.rs` ask for.

#![no_std]

mod barriers;
mod buffers;
mod flushes;
mod libc;
mod lock;
mod protocol;
mod settings;
mod sockets;
mod starting;
mod streams;

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = start;

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = finish;

extern "C" fn start() {
    let _errno = libc::SavedErrno::now();
    if let Some(settings) = settings::load()
        && settings.buffer_size > 0
        && streams::take_over()
    {
        buffers::start(settings.buffer_size);
    }
}

/// The C library flushes its streams after this, so later writes must go straight through.
extern "C" fn finish() {
    buffers::stop();
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    libc::trap()
}
