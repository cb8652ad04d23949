//! Samples this machine, and a command or other processes on it, into a recording. Linux only.

mod caches;
mod cgroups;
mod command;
mod counters;
mod doctor;
mod events;
mod files;
mod hardware;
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
mod placement;
mod probes;
mod progress;
mod recorder;
mod relay;
mod sink;
mod sockets;
mod soft_counters;
mod stacks;
mod subject;

mod terminal;
mod wakeups;
mod witness;
mod workload;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use crate::lang::counters::Tables;
use crate::linux::procfs::Procfs;
use crate::linux::sys::inherited;
use crate::linux::sysfs::Sysfs;
use crate::model::{EntityKey, kind, metric};
pub use caches::Grain;
pub use command::{Ended, Running};
pub use counters::load_tables;
pub use doctor::examine;
pub use events::{Event, Events};
pub use launcher::Place;
pub use monitor::{Monitor, Tick};
use output::Output;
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
    /// Whether to count the events of the units outside the cores.
    pub uncore: bool,
    /// Whether to count NVMe doorbells with breakpoints, which slows each I/O.
    pub doorbells: bool,
    /// What to make resctrl monitor groups for.
    pub cache_groups: Option<Grain>,
    /// Whether to sample the stacks of running threads.
    pub stacks: bool,
    /// Whether to take in the local processes that the target talks to.
    pub follows_peers: bool,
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
    #[error("--progress {}: no number could be read from it", .0.display())]
    NoProgress(PathBuf),
}

/// What went wrong in a run whose recording is whole.
#[derive(Default)]
pub struct Outcome {
    /// The command failed or was interrupted.
    pub command_failed: bool,
    /// Why the command's output could not be passed on.
    pub output_error: Option<io::Error>,
    /// The progress file, if it never held a number.
    pub unread_progress: Option<PathBuf>,
}

/// Records until the target ends, the duration passes or the user interrupts.
///
/// `results_in` picks the text to keep from the streams that a command printed.
pub fn record(
    plan: &Plan,
    mut file: impl Write,
    results_in: impl FnOnce(Vec<Vec<u8>>) -> Option<String>,
) -> Result<Outcome, RecordError> {
    // These start helpers, which must come before the counters or would be counted as the command.
    let events = plan.listen()?;
    let command = match &plan.target {
        Target::Command { words, output } => Some((words, Output::open(*output)?)),
        _ => None,
    };
    let mut recorder = Recorder::start(plan, Sink::new(&mut file)?)?;
    let mut outcome = Outcome::default();
    let mut results = None;
    if let Some((words, mut output)) = command {
        let running = Running::spawn(words, &events, |command| output.connect(command))?;
        let followed = recorder.follow_command(plan, &events, running);
        let printed = output.finish(&events);
        outcome.command_failed = !followed?.is_success();
        outcome.output_error = printed.error;
        results = results_in(printed.streams);
    } else {
        recorder.sample_until_done(plan, &events, None)?;
        recorder.sink.facts.flag(&EntityKey::experiment(), metric::FINISHED, false);
    }
    outcome.unread_progress = recorder.unread_progress();
    let (facts, run) = (&mut recorder.sink.facts, EntityKey::experiment());
    facts.flag(&run, metric::OUTPUT_LOST, outcome.output_error.is_some().then_some(true));
    facts.flag(&run, metric::PROGRESS_UNREAD, outcome.unread_progress.is_some().then_some(true));
    recorder.finish(results.as_deref())?;
    Ok(outcome)
}

/// Records a command whose streams the caller connects, and leaves its results to the caller too.
pub fn record_command(
    plan: &Plan,
    events: &Events,
    mut file: impl Write,
    words: &[OsString],
    connect: impl FnOnce(&mut Command) -> io::Result<()>,
) -> Result<Ended, RecordError> {
    let mut recorder = Recorder::start(plan, Sink::new(&mut file)?)?;
    let ended = recorder.follow_command(plan, events, Running::spawn(words, events, connect)?)?;
    recorder.finish(None)?;
    Ok(ended)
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
    EntityKey::new(kind::CORES, "workload")
}
