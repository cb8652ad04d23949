//! Keeps a script from undoing the setting under trial, as `GOGC=5 ./server` and `taskset` would.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::null;

use crate::libc::{self, original};
use crate::settings::settings;
use crate::{buffers, protocol};

type Strings = *const *const c_char;

const MAX_KEPT: usize = 16;
/// A larger environment is passed on as it is. The copy is on the stack, since after `vfork`
/// nothing may be allocated.
const MAX_VARIABLES: usize = 1024;

/// Each is `NAME=VALUE` in the environment that the process began with, which is never freed.
/// They are written only while the library loads.
static mut KEPT: [Option<&CStr>; MAX_KEPT] = [None; MAX_KEPT];

pub fn remember_variables() {
    let Some(names) = libc::variable(protocol::KEPT_VARIABLES) else { return };
    let mut kept = [None; MAX_KEPT];
    for (place, name) in kept.iter_mut().zip(names.to_bytes().split(|&byte| byte == b' ')) {
        // SAFETY: the environment is a list of C strings.
        *place = unsafe { entries(libc::environ) }.find(|entry| name_of(entry) == name);
    }
    // SAFETY: no thread of the program has started.
    unsafe { KEPT = kept };
}

unsafe fn entries(list: Strings) -> impl Iterator<Item = &'static CStr> {
    // SAFETY: the caller gives C strings that a null pointer ends, or no list.
    (0..).map_while(move |index| unsafe {
        let entry = if list.is_null() { null() } else { *list.add(index) };
        (!entry.is_null()).then(|| CStr::from_ptr(entry))
    })
}

fn name_of(entry: &CStr) -> &[u8] {
    entry.to_bytes().split(|&byte| byte == b'=').next().unwrap_or_default()
}

unsafe fn with_kept_variables(given: Strings, start: impl FnOnce(Strings) -> c_int) -> c_int {
    buffers::settle();
    // SAFETY: they do not change once the library is loaded.
    let kept = unsafe { KEPT }.into_iter().flatten();
    // SAFETY: the caller gives an environment.
    let given_entries = || unsafe { entries(given) };
    if kept.clone().next().is_none() || given_entries().count() + MAX_KEPT >= MAX_VARIABLES {
        return start(given);
    }
    let is_free = |entry: &&CStr| kept.clone().all(|kept| name_of(kept) != name_of(entry));
    let mut environment = [null(); MAX_VARIABLES];
    for (place, entry) in
        environment.iter_mut().zip(given_entries().filter(is_free).chain(kept.clone()))
    {
        *place = entry.as_ptr();
    }
    start(environment.as_ptr())
}

macro_rules! starting {
    ($($name:ident($($argument:ident),*))*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: usize,)* environment: Strings) -> c_int {
            // SAFETY: the arguments are the caller's own.
            unsafe {
                with_kept_variables(environment, |environment| {
                    original!($name($($argument: usize,)* environment: Strings) -> c_int)
                })
            }
        }
    )*};
}

starting! {
    execve(path, arguments)
    execvpe(file, arguments)
    posix_spawn(pid, path, actions, attributes, arguments)
    posix_spawnp(pid, file, actions, attributes, arguments)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execv(path: usize, arguments: usize) -> c_int {
    // SAFETY: the arguments are the caller's own.
    unsafe { execve(path, arguments, libc::environ) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvp(file: usize, arguments: usize) -> c_int {
    // SAFETY: the arguments are the caller's own.
    unsafe { execvpe(file, arguments, libc::environ) }
}

macro_rules! pinning {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(thread: usize, length: usize, cpus: usize) -> c_int {
            if settings().keeps_affinity {
                return 0;
            }
            // SAFETY: the arguments are the caller's own.
            unsafe { original!($name(thread: usize, length: usize, cpus: usize) -> c_int) }
        }
    )*};
}
pinning!(sched_setaffinity pthread_setaffinity_np);
