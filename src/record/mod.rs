//! Samples this machine, and a command or other processes on it, into a recording. Linux only.

mod caches;
mod cgroups;
mod command;
mod counters;
mod doctor;
mod ethtool;
mod events;
mod files;
mod health;
mod machine;
mod mmio;
mod neighbours;
mod network;
mod output;
mod pace;
mod perf;
mod placement;
mod sink;
mod soft_counters;
mod stacks;
mod tcp;
mod workload;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant, SystemTime};

use rustix::time::{ClockId, clock_gettime};

use crate::import::linux::procfs::Procfs;
use crate::import::linux::sysfs::Sysfs;
use crate::import::linux::{cgroup, settings};
use crate::model::{EntityKey, kinds};
use caches::Caches;
pub use caches::Grain;
use cgroups::Cgroups;
use command::Running;
use counters::{Counters, Linux, Obstacle};
pub use counters::{TableError, Tables};
pub use doctor::examine;
use events::{Event, Events};
use health::Health;
use machine::Machine;
use mmio::Mmio;
use neighbours::Neighbours;
use network::Network;
use pace::Pace;
use perf::Scope;
use sink::Sink;
use soft_counters::SoftCounters;
use tcp::Connections;
use workload::{Roots, Workload};

/// Each thread of a running process takes a descriptor for each event, and for sampling one on each CPU.
const MAX_PERF_THREADS: usize = 128;

pub enum Target {
    Machine,
    Process(u32),
    Cgroup(PathBuf),
    Command { words: Vec<OsString>, output: Echo },
}

/// Where the command's standard output is passed on to.
#[derive(Clone, Copy)]
pub enum Echo {
    Stdout,
    Stderr,
}

pub struct Plan {
    pub target: Target,
    /// Without one, it grows with the run.
    pub interval: Option<Duration>,
    /// Sampling stops after this. A command is never stopped.
    pub duration: Option<Duration>,
    pub tables: Tables,
    /// Whether to count NVMe doorbells with breakpoints, which slows each I/O.
    pub doorbells: bool,
    /// What to make resctrl monitor groups for.
    pub cache_groups: Option<Grain>,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot run `{program}`: {cause}")]
    Spawn { program: String, cause: io::Error },
    #[error("there is no process {pid}")]
    NoProcess { pid: u32 },
    #[error("there is no cgroup {}", path.display())]
    NoCgroup { path: PathBuf },
    #[error("cannot count doorbells: {0}")]
    Doorbells(String),
    #[error("cannot make a monitor group: {0}")]
    Resctrl(String),
    #[error("cannot write the recording: {0}")]
    Write(#[from] io::Error),
}

/// Records until the target ends, the duration passes or the user interrupts. Returns the command's status.
pub fn record(plan: &Plan, mut file: impl Write) -> Result<Option<ExitStatus>, RecordError> {
    let events = Events::listen()?;
    let open_files = perf::allow_many_descriptors();
    let mut recorder = Recorder::new(plan, Sink::new(&mut file)?)?;
    recorder.sample(Duration::ZERO);
    recorder.end_sample()?;
    let mut running = match &plan.target {
        Target::Command { words, output } => Some(Running::spawn(words, *output, open_files)?),
        _ => None,
    };
    if let Some(running) = &running {
        let now = recorder.start.elapsed();
        recorder.workload.adopt(running.pid(), &recorder.sources, &mut recorder.sink, now);
    }
    let sampled = recorder.sample_until_done(plan, &events, running.as_mut());
    // Even with a full disk the command is waited for, not left behind.
    let ended = running.map(|running| running.finish(&events, &recorder.sources.proc));
    let saw_the_end = sampled?;

    if let Some((pid, io)) =
        ended.as_ref().filter(|_| saw_the_end).and_then(|ended| Some((ended.pid, ended.io?)))
    {
        recorder.workload.add_final_io(pid, io, &recorder.sources, &mut recorder.sink);
    }
    recorder.end_sample()?;
    let Recorder { mut sink, workload, sampled_at, sources, hardware, health, mmio, .. } = recorder;
    hardware.finish(&mut sink.facts);
    health.finish(&sources, &mut sink.facts);
    mmio.finish(&sources, &mut sink.facts);
    sink.facts.number(&EntityKey::experiment(), "recorded_time", sampled_at.as_secs_f64());
    sink.facts.flag(&EntityKey::experiment(), "finished", saw_the_end);
    sink.facts.notes.extend(ended.as_ref().and_then(|ended| ended.note()));
    workload.finish(&mut sink)?;
    sink.write_facts()?;
    if let Some(text) = ended.as_ref().and_then(|ended| ended.report.as_deref()) {
        sink.writer.output(text)?;
    }
    sink.writer.finish()?;
    Ok(ended.and_then(|ended| ended.status))
}

struct Sources {
    root: PathBuf,
    proc: Procfs,
    sys: Sysfs,
    tick_seconds: f64,
}

impl Sources {
    fn under(root: &Path) -> Self {
        let tick_seconds = 1.0 / rustix::param::clock_ticks_per_second() as f64;
        Self { root: root.into(), proc: Procfs::under(root), sys: Sysfs::under(root), tick_seconds }
    }
}

/// The command with all its children, as one set of counters.
fn cores() -> EntityKey {
    EntityKey::new(kinds::CORES, "workload")
}

struct Recorder<'w> {
    sources: Sources,
    sink: Sink<'w>,
    machine: Machine,
    workload: Workload,
    counters: SoftCounters,
    hardware: Counters<std::fs::File>,
    health: Health,
    mmio: Mmio,
    cgroups: Cgroups,
    caches: Caches,
    network: Network,
    connections: Connections,
    neighbours: Neighbours,
    start: Instant,
    sampled_at: Duration,
}

impl<'w> Recorder<'w> {
    fn new(plan: &Plan, mut sink: Sink<'w>) -> Result<Self, RecordError> {
        let (target, sources) = (&plan.target, Sources::under(Path::new("/")));
        let (machine, cgroups) =
            (Machine::describe(&sources, &mut sink.facts), Cgroups::new(&sources));
        let (roots, pids, name) = match target {
            Target::Machine => (Roots::Everything, Vec::new(), None),
            Target::Process(pid) => {
                let (task, _) =
                    sources.proc.identify(*pid).ok_or(RecordError::NoProcess { pid: *pid })?;
                (
                    Roots::Adopted,
                    sources.proc.with_descendants(task.pid),
                    Some(format!("process {pid}")),
                )
            }
            Target::Cgroup(path) => {
                let folder =
                    cgroups.folder(path).ok_or(RecordError::NoCgroup { path: path.clone() })?;
                (
                    Roots::Cgroup(folder.clone()),
                    cgroup::members(&folder),
                    Some(format!("cgroup {}", path.display())),
                )
            }
            Target::Command { words, .. } => {
                (Roots::Adopted, Vec::new(), Some(output::command_line(words)))
            }
        };
        sink.facts.text(&EntityKey::experiment(), "command", name.as_deref());
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().ok().map(|time| time.as_secs_f64());
        sink.facts.number(&EntityKey::experiment(), "started", since_1970);
        let mut scopes: Vec<Scope> =
            pids.iter().flat_map(|&pid| sources.proc.threads(pid)).map(Scope::Thread).collect();
        if scopes.len() > MAX_PERF_THREADS {
            scopes.clear();
        }
        scopes.extend(matches!(target, Target::Command { .. }).then_some(Scope::NextCommand));
        let mut workload = Workload::new(roots, &scopes, &sources, &mut sink);
        pids.into_iter().for_each(|pid| workload.adopt(pid, &sources, &mut sink, Duration::ZERO));

        let (platform, sets) = plan.tables.of(&settings::cpu_id(&sources.root));
        let (platform, cpus) = (
            platform.unwrap_or_default(),
            Vec::from_iter(sources.proc.cpu_ticks().into_iter().map(|(cpu, _)| cpu)),
        );
        let mut mmio = Mmio::open(&platform, &cpus, &sources);
        if plan.doorbells {
            mmio.watch_doorbells(&cpus, &sources).map_err(RecordError::Doorbells)?;
        }
        let threads: Vec<(Scope, Option<u32>)> = match target {
            Target::Machine => cpus.iter().map(|&cpu| (Scope::Machine, Some(cpu))).collect(),
            _ => scopes.iter().map(|&scope| (scope, None)).collect(),
        };
        let hardware = Counters::open(
            &mut Linux,
            counters::Plan::new(&sets, &platform, &sources, &mut sink.facts),
            &threads,
        );
        for set in sets.iter().filter(|set| set.is_asked_for) {
            let silent = hardware
                .obstacles
                .get(&set.gives)
                .filter(|why| matches!(why, Obstacle::NoPmu(_) | Obstacle::Refused));
            sink.facts.notes.extend(silent.map(|_| {
                format!("Not counted: {}. `xio doctor --event ...` says why.", set.gives)
            }));
        }
        Ok(Self {
            hardware,
            mmio,
            health: Health::new(
                machine.disks.iter().cloned().collect(),
                &platform,
                &sources,
                &mut sink.facts,
            ),
            caches: Caches::new(plan.cache_groups, &sources, &mut sink)
                .map_err(RecordError::Resctrl)?,
            network: Network::describe(&sources, &mut sink.facts),
            counters: SoftCounters::open(&scopes),
            connections: Connections::default(),
            neighbours: Neighbours::default(),
            start: Instant::now(),
            sampled_at: Duration::ZERO,
            sources,
            sink,
            machine,
            workload,
            cgroups,
        })
    }

    fn sample(&mut self, now: Duration) {
        let Self { sources, sink, workload, .. } = self;
        let interval = now - std::mem::replace(&mut self.sampled_at, now);
        self.machine.sample(sources, sink, interval);
        self.network.sample(sources, sink);
        self.counters.sample(sink);
        self.hardware.sample(sink, interval);
        self.health.sample(now, sources, &mut sink.facts);
        self.mmio.sample(&workload.files.held, sources, sink);
        workload.sample(sources, sink, now, interval);
        let pids = workload.active_pids();
        workload.files.survey(&pids, pids.len() == workload.len(), sources, &mut sink.facts);
        self.caches.sample(&pids, sources, sink, interval);
        // A command starts in the recorder's own groups.
        let in_groups =
            if workload.is_empty() && now.is_zero() { vec![std::process::id()] } else { pids };
        self.cgroups.sample(&in_groups, &workload.files.disks, sources, sink);
        self.connections.sample(workload, sources, sink);
        self.neighbours.sample(workload, sources, sink, interval);
        let own = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        sink.row(&workload::entity()).total("recorder_time", own.as_micros() as u64, 1e-6);
    }

    fn end_sample(&mut self) -> io::Result<()> {
        self.sink.end_sample(self.sampled_at)?;
        self.workload.write_stacks(&mut self.sink)
    }

    /// Leaves the last sample open. Returns whether it reaches the command's end.
    fn sample_until_done(
        &mut self,
        plan: &Plan,
        events: &Events,
        mut running: Option<&mut Running>,
    ) -> io::Result<bool> {
        let (mut pace, end) = (Pace::new(plan.interval), plan.duration.unwrap_or(Duration::MAX));
        loop {
            let now = self.start.elapsed();
            let due = pace.next_look(now).min(pace.next_sample).min(end);
            let stop = events.wait(due.saturating_sub(now)).is_some_and(|event| {
                running.as_mut().map_or(matches!(event, Event::Interrupt { .. }), |running| {
                    running.handle(event)
                })
            });
            let now = self.start.elapsed();
            if !stop && now < pace.next_sample.min(end) {
                self.workload.look(&self.sources, &mut self.sink, now);
                continue;
            }
            // The command is sampled once more before it is reaped, while its counters are still there.
            let exited = running.as_ref().is_some_and(|running| running.has_exited());
            self.sample(now);
            if stop
                || exited
                || now >= end
                || (matches!(plan.target, Target::Process(_)) && self.workload.is_empty())
            {
                return Ok(exited);
            }
            self.end_sample()?;
            pace.sampled(now);
        }
    }
}
