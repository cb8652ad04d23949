//! Samples running threads through perf events: on a timer, and also on page faults where the
//! kernel itself cannot be sampled.

use std::io;
use std::time::Duration;

use linux_perf_event_reader::{EventRecord, Mmap2FileId, Mmap2Record, SampleRecord};
use perf_event_open_sys::bindings::{self as sys, perf_event_attr};

use crate::linux::code::unwinder::{REGISTERS, RegisterNumbers, STACK_BYTES, Snapshot};
use crate::linux::sys::perf::{self, Modes, RecordFormat, Ring, Scope};
use crate::linux::task::{Mapping, TaskId};

/// It is not 100, so that it does not fall into step with a program's timers.
const SAMPLES_A_SECOND: u32 = 99;
/// This is a prime. At a microsecond a fault, it gives 250 samples a second.
const FAULTS_A_SAMPLE: u64 = 4001;
/// Sampling a thread takes a descriptor on each CPU.
const MAX_EVENTS: usize = 32_768;
/// Two rings a CPU fit the 516 KiB that any user may lock.
const CLOCK_RING_BYTES: usize = 256 << 10;
const FAULT_RING_BYTES: usize = 128 << 10;
const SAMPLE_FIELDS: u32 = sys::PERF_SAMPLE_TID
    | sys::PERF_SAMPLE_CALLCHAIN
    | sys::PERF_SAMPLE_REGS_USER
    | sys::PERF_SAMPLE_STACK_USER;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Clock,
    PageFault,
}

pub enum Event {
    Fork {
        task: TaskId,
        parent: u32,
    },
    /// A process began to run another program.
    Exec {
        pid: u32,
        name: String,
    },
    /// Code was mapped. A brief process is gone before its `maps` can be read.
    Map {
        pid: u32,
        mapping: Mapping,
    },
    Sample(CpuSample),
}

pub struct CpuSample {
    pub task: TaskId,
    pub trigger: Trigger,
    /// The CPU time that it stands for.
    pub time: Duration,
    /// The kernel's stack, from the leaf up.
    pub kernel: Vec<u64>,
    pub user: Snapshot,
}

pub struct Sampler {
    feeds: Vec<Feed>,
    pub modes: Modes,
    covers_machine: bool,
    /// The number of records that did not fit in a ring.
    pub lost: u64,
    has_read_since_discard: bool,
    buffer: Vec<u8>,
}

/// The records of one trigger on one CPU.
struct Feed {
    trigger: Trigger,
    cpu: u32,
    ring: Ring,
    format: RecordFormat,
}

impl Sampler {
    /// Sampling the whole machine is preferred, since it adds nothing to a context switch and sees
    /// the briefest child.
    pub fn open(scopes: &[Scope], may_cover_machine: bool, cpus: &[u32]) -> io::Result<Self> {
        if may_cover_machine
            && let Ok(sampler) = Self::open_in(&[Scope::Machine], Modes::UserAndKernel, cpus)
        {
            return Ok(sampler);
        }
        Self::open_in(scopes, Modes::UserAndKernel, cpus)
            .or_else(|_| Self::open_in(scopes, Modes::UserOnly, cpus))
    }

    fn open_in(scopes: &[Scope], modes: Modes, cpus: &[u32]) -> io::Result<Self> {
        if scopes.len() * cpus.len() > MAX_EVENTS {
            return Err(io::Error::other("there are too many threads to sample one by one"));
        }
        let triggers: &[Trigger] = match modes {
            Modes::UserAndKernel => &[Trigger::Clock],
            Modes::UserOnly => &[Trigger::Clock, Trigger::PageFault],
        };
        let mut feeds = Vec::new();
        for &trigger in triggers {
            for &cpu in cpus {
                feeds.push(Feed::open(trigger, scopes, modes, cpu)?);
            }
        }
        let covers_machine = scopes == [Scope::Machine];
        Ok(Self {
            feeds,
            modes,
            covers_machine,
            lost: 0,
            has_read_since_discard: true,
            buffer: Vec::new(),
        })
    }

    /// Samples further threads too, as far as that is allowed.
    pub fn attach(&mut self, threads: &[Scope]) {
        if self.covers_machine || threads.len() * self.feeds.len() > MAX_EVENTS {
            return;
        }
        for feed in &mut self.feeds {
            let attributes = attributes(feed.trigger, self.modes);
            for event in perf::open_each(attributes, threads, Some(feed.cpu)).unwrap_or_default() {
                // A thread that cannot be sampled is still looked at.
                let _ = feed.ring.join(event);
            }
        }
    }

    /// Forgets all that has been sampled so far.
    pub fn discard(&mut self) {
        self.drain();
        self.has_read_since_discard = false;
        self.lost = 0;
    }

    /// Forks and mappings come first, so that a child's samples find it known.
    pub fn drain(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        for feed in &mut self.feeds {
            self.buffer.clear();
            feed.ring.drain(&mut self.buffer);
            for record in feed.format.records(&self.buffer).filter_map(|raw| raw.parse().ok()) {
                match record {
                    EventRecord::Sample(sample) => {
                        events.extend(cpu_sample(&sample, feed.trigger).map(Event::Sample))
                    }
                    EventRecord::Fork(fork) => {
                        let task =
                            TaskId { pid: fork.pid.cast_unsigned(), tid: fork.tid.cast_unsigned() };
                        events.push(Event::Fork { task, parent: fork.ppid.cast_unsigned() });
                    }
                    EventRecord::Comm(comm) if comm.is_execve => {
                        let name = String::from_utf8_lossy(&comm.name.as_slice()).into_owned();
                        events.push(Event::Exec { pid: comm.pid.cast_unsigned(), name });
                    }
                    EventRecord::Mmap2(map) => events.extend(map_event(&map)),
                    // The kernel tells of a loss only once the ring has room again.
                    EventRecord::Lost(lost) if self.has_read_since_discard => {
                        self.lost += lost.count
                    }
                    _ => {}
                }
            }
        }
        self.has_read_since_discard |= !events.is_empty();
        events.sort_by_key(|event| match event {
            Event::Fork { task, .. } => (0, task.tid),
            Event::Exec { .. } | Event::Map { .. } => (1, 0),
            Event::Sample(_) => (2, 0),
        });
        events
    }
}

impl Feed {
    fn open(trigger: Trigger, scopes: &[Scope], modes: Modes, cpu: u32) -> io::Result<Self> {
        let attributes = attributes(trigger, modes);
        let ring_bytes = match trigger {
            Trigger::Clock => CLOCK_RING_BYTES,
            Trigger::PageFault => FAULT_RING_BYTES,
        };
        let mut events = perf::open_each(attributes, scopes, Some(cpu))?.into_iter();
        let mut ring =
            Ring::new(events.next().ok_or(io::ErrorKind::PermissionDenied)?, ring_bytes)?;
        events.try_for_each(|event| ring.join(event))?;
        Ok(Self { trigger, cpu, ring, format: RecordFormat::of(&attributes)? })
    }
}

fn time_between_samples() -> Duration {
    Duration::from_secs(1) / SAMPLES_A_SECOND
}

fn attributes(trigger: Trigger, modes: Modes) -> perf_event_attr {
    let (event, period) = match trigger {
        Trigger::Clock => (sys::PERF_COUNT_SW_CPU_CLOCK, time_between_samples().as_nanos() as u64),
        Trigger::PageFault => (sys::PERF_COUNT_SW_PAGE_FAULTS, FAULTS_A_SAMPLE),
    };
    let mut attributes = perf::software_event(event, modes);
    perf::sample_every(&mut attributes, period, SAMPLE_FIELDS);
    let RegisterNumbers { frame_pointer, stack_pointer, program_counter, link } = REGISTERS;
    let registers = [frame_pointer, stack_pointer, program_counter].into_iter().chain(link);
    attributes.sample_regs_user = registers.map(|number| 1 << number).sum();
    attributes.sample_stack_user = STACK_BYTES as u32;
    attributes.set_exclude_callchain_user(1);
    attributes.set_exclude_callchain_kernel((modes == Modes::UserOnly).into());
    attributes.set_exclude_idle(1);
    if trigger == Trigger::Clock {
        attributes.set_task(1);
        attributes.set_comm(1);
        attributes.set_comm_exec(1);
        attributes.set_mmap(1);
        attributes.set_mmap2(1);
    }
    attributes
}

fn cpu_sample(record: &SampleRecord<'_>, trigger: Trigger) -> Option<CpuSample> {
    let chain = record.callchain?;
    let entries = (0..chain.len()).filter_map(|index| chain.get(index));
    Some(CpuSample {
        task: TaskId { pid: record.pid?.cast_unsigned(), tid: record.tid?.cast_unsigned() },
        trigger,
        time: time_between_samples(),
        // The highest values are markers, and no addresses.
        kernel: entries.filter(|&entry| entry < sys::PERF_CONTEXT_MAX).collect(),
        user: Snapshot::of_sample(record).unwrap_or_default(),
    })
}

fn map_event(record: &Mmap2Record<'_>) -> Option<Event> {
    let Mmap2FileId::InodeAndVersion(file) = &record.file_id else { return None };
    let mapping = Mapping {
        start: record.address,
        end: record.address.checked_add(record.length)?,
        offset: record.page_offset,
        inode: file.inode,
        // This is perf's name for memory without a file, which `maps` leaves unnamed.
        path: String::from_utf8_lossy(&record.path.as_slice()).replace("//anon", ""),
    };
    Some(Event::Map { pid: record.pid.cast_unsigned(), mapping })
}
