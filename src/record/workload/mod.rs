//! The measured processes, their descendants and their threads: what each is seen to do, and for
//! how long.

mod call_arguments;
mod look;
mod process;
mod sample;
mod starts;
mod thread;
mod totals;
mod tree;
mod wait;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::Sources;
use super::files::Files;
use super::placement::Placement;
use super::sink::Sink;
use super::stacks::{AddressSpace, Code, KernelSymbols, SampleLog, Sampler};
use super::wakeups::WakeupSampler;
use crate::linux::sys::perf::{Modes, Scope};
use crate::linux::task::{SchedulerTotals, TaskId};
use crate::model::{End, Endpoint, EntityKey, Note, Span, metric, relation};
use process::Process;
use starts::Starts;
use thread::{CpuUse, Thread};
use totals::Totals;

/// The code of any further processes is read when it is first seen to run.
const MAX_PRELOADED_PROCESSES: usize = 64;
/// So few lost samples are not worth a note.
const HARMLESS_LOSS: u64 = 10;

/// Which processes belong to it, besides their descendants.
pub enum Roots {
    Nothing,
    Adopted,
    Cgroup(PathBuf),
    Everything,
}

/// How running threads are to be sampled.
#[derive(Clone, Copy)]
pub struct Sampling<'s> {
    pub scopes: &'s [Scope],
    /// Of the ranks on one host, none should sample all the others too.
    pub may_cover_machine: bool,
}

pub struct Workload {
    roots: Roots,
    /// Orphans stay in, though they are no longer anyone's child here.
    processes: BTreeMap<u32, Process>,
    cpu: CpuUse,
    totals: Totals,
    has_io: bool,
    starts: Starts,
    has_scheduler_statistics: bool,
    /// How many waits were seen with their system call, and how many of active threads without.
    waits_with_a_call: u64,
    waits_without_a_call: u64,
    sampler: Option<Sampler>,
    wakeups: Option<WakeupSampler>,
    kernel: KernelSymbols,
    code: Code,
    log: SampleLog,
    placement: Placement,
    pub files: Files,
    last_pid: u32,
    looked_at: Duration,
    /// The threads that the next passes are to look at.
    due: Vec<TaskId>,
    /// When the samples were last written.
    written_at: Duration,
    /// When recording began, in clock ticks since boot.
    began_at_ticks: u64,
    /// The share of the last interval that its threads spent waiting for a CPU.
    pub crowding: f64,
}

impl Workload {
    pub fn new(
        roots: Roots,
        sampling: Option<Sampling<'_>>,
        sources: &Sources,
        sink: &mut Sink<'_>,
    ) -> Self {
        // These are read first, or the sampler's buffers would fill meanwhile.
        let kernel = sampling.map(|_| KernelSymbols::read(&sources.proc)).unwrap_or_default();
        let sampler = sampling.and_then(|sampling| open_sampler(sampling, sources, sink));
        if !matches!(roots, Roots::Nothing) {
            let sees_kernel =
                sampler.as_ref().is_some_and(|sampler| sampler.modes == Modes::UserAndKernel);
            let workload = EntityKey::workload();
            sink.facts.link(&EntityKey::experiment(), relation::WORKLOAD, &workload);
            sink.facts.flag(&workload, metric::CPU_SAMPLED, sampler.is_some());
            sink.facts.flag(&workload, metric::KERNEL_SAMPLED, sees_kernel && !kernel.is_empty());
        }
        let own_totals = sources.proc.scheduler_totals(TaskId::main_thread(std::process::id()));
        Self {
            roots,
            processes: BTreeMap::new(),
            cpu: CpuUse::default(),
            totals: Totals::default(),
            has_io: false,
            starts: Starts::default(),
            has_scheduler_statistics: own_totals.is_some_and(|totals| totals.turns > 0),
            waits_with_a_call: 0,
            waits_without_a_call: 0,
            sampler,
            wakeups: sampling
                .filter(|sampling| sampling.may_cover_machine)
                .and_then(|_| WakeupSampler::open(&sources.proc.online_cpus()).ok()),
            kernel,
            code: Code::default(),
            log: SampleLog::default(),
            placement: Placement::new(sources),
            files: Files::default(),
            last_pid: 0,
            looked_at: Duration::ZERO,
            due: Vec::new(),
            written_at: Duration::ZERO,
            began_at_ticks: 0,
            crowding: 0.0,
        }
    }

    /// Marks time zero, from which these running processes are followed.
    pub fn begin(&mut self, pids: &[u32], sources: &Sources, sink: &mut Sink<'_>) {
        // A large program's symbols take a second to read, which would be missing from the
        // recording.
        for &pid in pids.iter().take(MAX_PRELOADED_PROCESSES) {
            AddressSpace::new(pid).read_mappings(&sources.proc, &mut self.code);
        }
        if let Some(sampler) = &mut self.sampler {
            sampler.discard();
        }
        let since_boot = Duration::try_from(clock_gettime(ClockId::Boottime)).unwrap_or_default();
        self.began_at_ticks = (since_boot.as_secs_f64() / sources.tick_seconds) as u64;
        self.last_pid = sources.proc.last_pid().unwrap_or(0);
        for &pid in pids {
            self.adopt(pid, sources, sink, Duration::ZERO);
        }
    }

    /// The number of its processes.
    pub fn len(&self) -> usize {
        self.processes.len()
    }

    /// None of its own processes is left, though a peer may be.
    pub fn is_empty(&self) -> bool {
        self.processes.values().all(|process| process.is_peer)
    }

    /// No process is to be followed.
    pub fn is_nothing(&self) -> bool {
        matches!(self.roots, Roots::Nothing)
    }

    pub fn process(&self, pid: u32) -> Option<&EntityKey> {
        self.processes.get(&pid).map(|process| &process.entity)
    }

    pub fn is_peer(&self, pid: u32) -> bool {
        self.processes.get(&pid).is_some_and(|process| process.is_peer)
    }

    /// It takes in every process, so none is a peer.
    pub fn is_everything(&self) -> bool {
        matches!(self.roots, Roots::Everything)
    }

    /// Records that one of its processes holds this end of a pipe or of a socket.
    pub fn add_endpoint(
        &mut self,
        pid: u32,
        inode: u64,
        role: End,
        peer: Option<u64>,
        address: &str,
    ) {
        if let Some(thread) =
            self.processes.get(&pid).and_then(|process| process.threads.values().next())
        {
            self.log.add_endpoint(Endpoint {
                thread: thread.index,
                inode,
                role,
                peer,
                address: address.into(),
            });
        }
    }

    /// The processes that have run, the newest first.
    pub fn active_pids(&self) -> Vec<u32> {
        let active = self.processes.iter().rev().filter(|(_, process)| process.has_series());
        active.map(|(&pid, _)| pid).collect()
    }

    fn tasks(&self) -> impl Iterator<Item = (TaskId, &Thread)> {
        self.processes.iter().flat_map(|(&pid, process)| {
            process.threads.iter().map(move |(&tid, thread)| (TaskId { pid, tid }, thread))
        })
    }

    fn thread(&self, task: TaskId) -> Option<&Thread> {
        self.processes.get(&task.pid)?.threads.get(&task.tid)
    }

    fn is_one_of_a_crowd(&self, task: TaskId) -> bool {
        self.processes.get(&task.pid).is_some_and(|process| process.is_one_of_a_crowd(task.tid))
    }

    /// A kernel without scheduler statistics still counts ticks.
    fn scheduler_totals(&self, task: TaskId, sources: &Sources) -> Option<SchedulerTotals> {
        if self.has_scheduler_statistics {
            return sources.proc.scheduler_totals(task);
        }
        let stat = sources.proc.stat(task.pid, Some(task.tid))?;
        let seconds = (stat.user_ticks + stat.system_ticks) as f64 * sources.tick_seconds;
        Some(SchedulerTotals { run_ns: (seconds * 1e9) as u64, ..SchedulerTotals::default() })
    }

    /// It must follow the recording's sample at `now`.
    pub fn write_thread_samples(&mut self, sink: &mut Sink<'_>, now: Duration) -> io::Result<()> {
        let start = std::mem::replace(&mut self.written_at, now);
        self.code.write(sink)?;
        self.log.write(Span { start: start.as_secs_f64(), end: now.as_secs_f64() }, sink)
    }

    pub fn finish(mut self, sink: &mut Sink<'_>) -> io::Result<()> {
        for pid in self.processes.keys().rev().copied().collect::<Vec<_>>() {
            self.lose_process(pid, sink);
        }
        if !self.is_nothing() {
            // A thread that is starting or ending hides its call for a moment.
            let saw_most_calls = self.waits_without_a_call <= self.waits_with_a_call / 4 + 2;
            sink.facts.flag(&EntityKey::workload(), metric::CALLS_SEEN, saw_most_calls);
        }
        if let Some(lost) =
            self.sampler.map(|sampler| sampler.lost).filter(|&lost| lost > HARMLESS_LOSS)
        {
            sink.facts.note(Note::caveat(format!(
                "{lost} samples were lost, so the shares of functions are less exact."
            )));
        }
        self.code.finish(sink)
    }
}

fn open_sampler(sampling: Sampling<'_>, sources: &Sources, sink: &mut Sink<'_>) -> Option<Sampler> {
    let cpus = sources.proc.online_cpus();
    let opened = Sampler::open(sampling.scopes, sampling.may_cover_machine, &cpus);
    if let Err(error) = &opened {
        sink.facts.note(Note::caveat(format!(
            "Running threads were not sampled: {error}. \
             Root, or kernel.perf_event_paranoid=2, would allow it."
        )));
    }
    opened.ok()
}
