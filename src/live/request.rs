//! What a user asks to have measured, and the recorder's plan for it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::lang::counters::Tables;
use crate::pipeline::Error;
use crate::record::{Echo, Grain, Plan, ProbeSpec, RecordError, Target, load_tables};

/// Shares of one CPU.
const DEFAULT_BUDGET: f64 = 0.05;
const MIN_BUDGET: f64 = 1e-4;
/// With no program named, an interval this long asks for a cheap recording of the counters alone.
const COUNTERS_ONLY_INTERVAL: Duration = Duration::from_secs(1);

/// With no process, control group or command, it is for the whole machine.
#[derive(Default)]
pub struct Request {
    pub pid: Option<u32>,
    pub cgroup: Option<PathBuf>,
    pub command: Vec<OsString>,
    pub duration: Option<Duration>,
    pub interval: Option<Duration>,
    pub events: HardwareEvents,
    /// Follow every process, even where the interval alone would ask for the counters only.
    pub follows_processes: bool,
    pub leaves_out_uncore: bool,
    pub counts_doorbells: bool,
    /// What to make resctrl monitor groups for.
    pub cache_groups: Option<Grain>,
    /// Each is written `FUNCTION[:N]`.
    pub probes: Vec<String>,
    /// A file in which the program counts its work.
    pub progress: Option<PathBuf>,
    /// The share of one CPU that probes, and watching itself, may cost.
    pub budget: Option<f64>,
    /// The command's output is kept if it is in one of these.
    pub formats: crate::input::Formats,
}

/// The hardware events that a user adds to the built-in ones.
#[derive(Clone, Default)]
pub struct HardwareEvents {
    /// Each is written `NAME=PMU/TERMS/`.
    pub raw: Vec<String>,
    pub table_files: Vec<PathBuf>,
}

impl Request {
    /// `echo` says where the command's standard output is passed on to.
    pub(super) fn plan(&self, echo: Echo) -> Result<Plan, Error> {
        let target = self.target(echo);
        Ok(Plan {
            stacks: !matches!(target, Target::Counters),
            target,
            follows_peers: true,
            interval: self.interval,
            duration: self.duration,
            tables: self.events.tables()?,
            uncore: !self.leaves_out_uncore,
            doorbells: self.counts_doorbells,
            cache_groups: self.cache_groups,
            probes: self.probes.iter().map(|text| probe(text)).collect::<Result<_, _>>()?,
            budget: self.budget.unwrap_or(DEFAULT_BUDGET).max(MIN_BUDGET),
            progress: self.progress.clone(),
        })
    }

    fn target(&self, echo: Echo) -> Target {
        if let Some(pid) = self.pid {
            Target::Process(pid)
        } else if let Some(path) = &self.cgroup {
            Target::Cgroup(path.clone())
        } else if !self.command.is_empty() {
            Target::Command { words: self.command.clone(), output: echo }
        } else if !self.follows_processes && self.interval >= Some(COUNTERS_ONLY_INTERVAL) {
            Target::Counters
        } else {
            Target::Machine
        }
    }
}

fn probe(text: &str) -> Result<ProbeSpec, Error> {
    text.parse().map_err(|help: String| Error::usage(format!("--probe {text}"), help))
}

impl HardwareEvents {
    pub(super) fn tables(&self) -> Result<Tables, Error> {
        load_tables(&self.table_files, &self.raw).map_err(|error| {
            Error::usage(error.to_string(), "docs/counters.md gives the form of events and tables")
        })
    }
}

impl From<RecordError> for Error {
    fn from(error: RecordError) -> Self {
        let help = match error {
            RecordError::Spawn { .. } => "check its name and your PATH",
            RecordError::NoProcess { .. } => "find its id with pgrep",
            RecordError::NoCgroup { .. } => {
                "give its folder under /sys/fs/cgroup, or its name in /proc/PID/cgroup"
            }
            RecordError::Doorbells(_) => "see xio doctor, or leave out --doorbells",
            RecordError::Resctrl(_) => "see xio doctor, or leave out --resctrl",
            RecordError::Probe(_) => "`nm` lists a program's symbols; an inlined function has none",
            RecordError::Write(_) => "free some space, or write to another disk",
            RecordError::NoProgress(_) => {
                "the program must keep a running count of its work in that file"
            }
        };
        Self::usage(error.to_string(), help)
    }
}
