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
mod launch;
mod launcher;
mod machine;
mod mmio;
mod monitor;
mod neighbours;
mod network;
mod output;
mod pace;
mod perf;
mod placement;
mod probes;
mod progress;
mod recorder;
mod relay;
mod sink;
mod soft_counters;
mod stacks;
mod tcp;
mod workload;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use crate::import::linux::procfs::Procfs;
use crate::import::linux::sysfs::Sysfs;
use crate::model::{EntityKey, kinds};
pub use caches::Grain;
use command::Running;
pub use counters::{TableError, Tables};
pub use doctor::examine;
pub use events::{Event, Events};
pub use launch::Launched;
pub use launcher::Place;
pub use monitor::{Monitor, Tick};
pub use output::command_line;
pub use probes::ProbeSpec;
use recorder::Recorder;
use sink::Sink;

pub enum Target {
    /// Only the machine's own counters.
    Counters,
    Machine,
    Process(u32),
    Cgroup(PathBuf),
    Command {
        words: Vec<OsString>,
        output: Echo,
    },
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
    /// Whether to sample the stacks of running threads.
    pub stacks: bool,
    pub probes: Vec<ProbeSpec>,
    /// The share of a CPU that probes may cost the program.
    pub budget: f64,
    /// A file in which the program counts its work.
    pub progress: Option<PathBuf>,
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
    #[error("cannot probe {0}")]
    Probe(String),
    #[error("cannot write the recording: {0}")]
    Write(#[from] io::Error),
}

/// Records until the target ends, the duration passes or the user interrupts. Returns the command's status.
pub fn record(plan: &Plan, mut file: impl Write) -> Result<Option<ExitStatus>, RecordError> {
    let events = Events::listen()?;
    let open_files = perf::allow_many_descriptors();
    // First, so that its helpers are not counted as the command.
    let output = match &plan.target {
        Target::Command { words, output } => Some((words, output::Output::before(words, *output)?)),
        _ => None,
    };
    let mut recorder = Recorder::new(plan, Sink::new(&mut file)?)?;
    recorder.sample(Duration::ZERO);
    recorder.end_sample()?;
    let mut running =
        output.map(|(words, output)| Running::spawn(words, output, open_files)).transpose()?;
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
    let Recorder {
        mut sink, workload, sampled_at, sources, hardware, health, mmio, probes, ..
    } = recorder;
    sink.facts.notes.extend(probes.failures().map(|why| format!("Not probed: {why}.")));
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

/// The CPU time that xio has taken.
pub fn own_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

pub struct Sources {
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
