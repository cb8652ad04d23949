//! `perf_event_open` and its ring buffer, behind safe types.

#![allow(unsafe_code)]

mod records;
mod ring;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};

use perf_event_open_sys::bindings::{self as sys, perf_event_attr};
use perf_event_open_sys::{ioctls, perf_event_open};

pub use records::RecordFormat;
pub use ring::Ring;

// The arguments of `perf_event_open` that have special meanings.
const THIS_THREAD: i32 = 0;
const ANY_THREAD: i32 = -1;
const ANY_CPU: i32 = -1;
const NO_LEADER: i32 = -1;

/// Whose events are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The next command that this thread starts, from its exec on, and all its descendants.
    NextCommand,
    /// A running thread, and those that it starts.
    Thread(u32),
    /// A running thread alone.
    OnlyThread(u32),
    Machine,
}

/// The CPU's modes in which events are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modes {
    UserAndKernel,
    UserOnly,
}

pub fn software_event(id: sys::perf_sw_ids, modes: Modes) -> perf_event_attr {
    event(sys::PERF_TYPE_SOFTWARE, [id.into(), 0, 0], modes)
}

pub fn event(
    perf_type: u32,
    [config, config1, config2]: [u64; 3],
    modes: Modes,
) -> perf_event_attr {
    let size = size_of::<perf_event_attr>() as u32;
    let mut attributes = perf_event_attr { type_: perf_type, size, config, ..Default::default() };
    attributes.__bindgen_anon_3.config1 = config1;
    attributes.__bindgen_anon_4.config2 = config2;
    if modes == Modes::UserOnly {
        attributes.set_exclude_kernel(1);
        attributes.set_exclude_hv(1);
    }
    attributes
}

/// Makes the event write a sample once in every `period` counts. `fields` has a `PERF_SAMPLE_*`
/// bit for each thing that a sample is to hold.
pub fn sample_every(attributes: &mut perf_event_attr, period: u64, fields: u32) {
    attributes.__bindgen_anon_1.sample_period = period;
    attributes.sample_type = fields.into();
}

/// As [`sample_every`], but the kernel sets the period so as to give about `rate` samples a second.
pub fn sample_at_rate(attributes: &mut perf_event_attr, rate: u64, fields: u32) {
    attributes.set_freq(1);
    attributes.__bindgen_anon_1.sample_freq = rate;
    attributes.sample_type = fields.into();
}

/// Without a CPU, the event is counted on all of them.
pub fn open(attributes: perf_event_attr, scope: Scope, cpu: Option<u32>) -> io::Result<File> {
    open_in_group(attributes, scope, cpu, None)
}

/// Without a leader, the event leads a group of its own.
pub fn open_in_group(
    mut attributes: perf_event_attr,
    scope: Scope,
    cpu: Option<u32>,
    leader: Option<&File>,
) -> io::Result<File> {
    let includes_children = matches!(scope, Scope::NextCommand | Scope::Thread(_));
    attributes.set_inherit(includes_children.into());
    let starts_at_exec = scope == Scope::NextCommand;
    attributes.set_disabled(attributes.disabled() | u64::from(starts_at_exec));
    attributes.set_enable_on_exec(starts_at_exec.into());

    let thread = match scope {
        Scope::NextCommand => THIS_THREAD,
        Scope::Thread(tid) | Scope::OnlyThread(tid) => tid.try_into().map_err(io::Error::other)?,
        Scope::Machine => ANY_THREAD,
    };
    let cpu = cpu.map_or(Ok(ANY_CPU), i32::try_from).map_err(io::Error::other)?;
    let leader = leader.map_or(NO_LEADER, File::as_raw_fd);
    let flags = sys::PERF_FLAG_FD_CLOEXEC.into();
    // SAFETY: `attributes` is a valid `perf_event_attr` that states its own size, and it outlives
    // the call.
    let descriptor = unsafe { perf_event_open(&mut attributes, thread, cpu, leader, flags) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the kernel has just returned this descriptor, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// Starts or stops an event, and with a leader its whole group.
pub fn set_counting(event: &File, counts: bool) -> io::Result<()> {
    let request = if counts { ioctls::ENABLE } else { ioctls::DISABLE };
    // SAFETY: these requests take no pointer.
    let result = unsafe { request(event.as_raw_fd(), 0) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Opens the event on each scope. A thread that has ended meanwhile is left out.
pub fn open_each(
    attributes: perf_event_attr,
    scopes: &[Scope],
    cpu: Option<u32>,
) -> io::Result<Vec<File>> {
    let mut events = Vec::new();
    for &scope in scopes {
        match open(attributes, scope, cpu) {
            Ok(event) => events.push(event),
            Err(error) if thread_has_ended(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(events)
}

/// Whether that is why an event could not be opened.
pub fn thread_has_ended(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ESRCH)
}

/// The total of an event that was opened with no read format.
pub fn count(mut event: &File) -> Option<u64> {
    let mut bytes = [0; size_of::<u64>()];
    event.read_exact(&mut bytes).ok()?;
    Some(u64::from_ne_bytes(bytes))
}

#[cfg(test)]
pub fn config1(attributes: &perf_event_attr) -> u64 {
    // SAFETY: every member of the union is a u64.
    unsafe { attributes.__bindgen_anon_3.config1 }
}
