//! The kernel's software perf events, which need no PMU and count every child, however short its life.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::FromRawFd;

use perf_event_open_sys::bindings as perf;

use super::workload;
use crate::model::Capture;
use crate::store::{SeriesId, SeriesKind, Writer};

/// Each thread of a running process takes a descriptor for each event.
const MAX_THREADS: usize = 128;

/// Metric, event, size of a count, and whether it happens only in the kernel.
const EVENTS: [(&str, perf::perf_sw_ids, f64, bool); 4] = [
    ("cpu_time", perf::PERF_COUNT_SW_TASK_CLOCK, 1e-9, false),
    ("page_faults", perf::PERF_COUNT_SW_PAGE_FAULTS, 1.0, false),
    ("context_switches", perf::PERF_COUNT_SW_CONTEXT_SWITCHES, 1.0, true),
    ("migrations", perf::PERF_COUNT_SW_CPU_MIGRATIONS, 1.0, true),
];

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Now,
    /// In a child, when it calls exec.
    OnExec,
}

#[derive(Clone, Copy, PartialEq)]
enum Modes {
    UserAndKernel,
    UserOnly,
}

struct Counter {
    name: &'static str,
    scale: f64,
    files: Vec<File>,
    series: Option<SeriesId>,
}

#[derive(Default)]
pub struct SoftCounters(Vec<Counter>);

impl SoftCounters {
    /// Opened on this thread but disabled, so that only the command it starts is counted.
    pub fn on_next_command(facts: &mut Capture) -> Self {
        Self::open(&[0], Start::OnExec, facts)
    }

    pub fn on_threads(threads: &[u32], facts: &mut Capture) -> Self {
        if threads.len() > MAX_THREADS {
            Self::default()
        } else {
            Self::open(threads, Start::Now, facts)
        }
    }

    fn open(threads: &[u32], start: Start, facts: &mut Capture) -> Self {
        let (mut counters, mut refusal) = (Vec::new(), None);
        for (name, event, scale, in_kernel) in EVENTS {
            let open = |modes| {
                threads
                    .iter()
                    .map(|&thread| open_event(event, thread, start, modes))
                    .collect::<io::Result<Vec<File>>>()
            };
            // With the kernel excluded, an event that happens there would read as zero.
            match open(Modes::UserAndKernel)
                .or_else(|error| if in_kernel { Err(error) } else { open(Modes::UserOnly) })
            {
                Ok(files) => counters.push(Counter { name, scale, files, series: None }),
                Err(error) => refusal = Some(error),
            }
        }
        if let Some(error) = refusal.filter(|_| counters.is_empty()) {
            facts.notes.push(format!("perf events were refused: {error}. Only /proc was read; see kernel.perf_event_paranoid."));
        }
        Self(counters)
    }

    pub fn sample(&mut self, writer: &mut Writer<impl Write>) {
        for counter in &mut self.0 {
            let read = |mut file: &File| {
                let mut bytes = [0; 8];
                file.read_exact(&mut bytes).ok().map(|()| u64::from_ne_bytes(bytes))
            };
            if let Some(total) = counter.files.iter().map(read).sum() {
                let series = *counter.series.get_or_insert_with(|| {
                    writer.declare(&workload(), counter.name, SeriesKind::Counter, counter.scale)
                });
                writer.put(series, total);
            }
        }
    }
}

#[allow(unsafe_code)]
fn open_event(
    event: perf::perf_sw_ids,
    thread: u32,
    start: Start,
    modes: Modes,
) -> io::Result<File> {
    let mut attributes = perf::perf_event_attr {
        type_: perf::PERF_TYPE_SOFTWARE,
        config: event.into(),
        size: size_of::<perf::perf_event_attr>() as u32,
        ..Default::default()
    };
    attributes.set_inherit(1);
    attributes.set_disabled((start == Start::OnExec).into());
    attributes.set_enable_on_exec((start == Start::OnExec).into());
    attributes.set_exclude_kernel((modes == Modes::UserOnly).into());
    attributes.set_exclude_hv((modes == Modes::UserOnly).into());
    let thread = thread.try_into().map_err(io::Error::other)?;
    // SAFETY: `attributes` is a valid perf_event_attr whose `size` is its own, and it outlives the call.
    let descriptor = unsafe {
        perf_event_open_sys::perf_event_open(
            &mut attributes,
            thread,
            -1,
            -1,
            perf::PERF_FLAG_FD_CLOEXEC.into(),
        )
    };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the kernel has just returned this descriptor, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}
