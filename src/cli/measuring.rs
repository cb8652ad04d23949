//! The options for measuring this machine, which the commands that measure share.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::Status;
use super::values::time;
#[cfg(live)]
use crate::live::{Echo, Grain, HardwareEvents, Request, recording};
use crate::pipeline::config::share;
use crate::pipeline::{Error, Formats};
use crate::report::Format;

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
pub struct MeasuringOptions {
    /// Measure this running process and its descendants
    #[arg(long, conflicts_with = "command")]
    pid: Option<u32>,
    /// Measure the processes of this control group, such as a container's
    #[arg(long, value_name = "PATH", conflicts_with_all = ["command", "pid"])]
    cgroup: Option<PathBuf>,
    /// How long to sample for [default: the command's life; else 5s, or no limit in watch]
    #[arg(long, value_name = "TIME", value_parser = time)]
    duration: Option<Duration>,
    /// Time between samples [default: growing with the run from 10ms to 1s; for watch, 500ms]
    #[arg(long, value_name = "TIME", value_parser = time)]
    interval: Option<Duration>,
    #[command(flatten)]
    events: EventOptions,
    /// With no program named and an --interval of 1s or more, follow every process too
    #[arg(long)]
    processes: bool,
    /// Leave out the counters outside the cores, which are read through each socket's first CPU
    #[arg(long)]
    no_uncore: bool,
    /// Count NVMe doorbell writes with hardware breakpoints; needs root, and slows each I/O
    #[arg(long)]
    doorbells: bool,
    /// Monitor its use of L3 and memory in resctrl groups that xio makes and removes; needs root
    #[arg(long, value_enum, value_name = "EACH", num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "workload")]
    resctrl: Option<GroupForEach>,
    /// Give rules a function's calls, time and nth argument, by a uprobe; needs root; repeatable
    #[arg(long, value_name = "FUNCTION[:N]")]
    probe: Vec<String>,
    /// A file whose last number is the program's own count of its work
    #[arg(long, value_name = "FILE")]
    progress: Option<PathBuf>,
    /// The share of one CPU that probes, and watch itself, may cost [default: 5%]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    budget: Option<f64>,
    /// The command to run and measure
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum GroupForEach {
    Workload,
    Process,
    Thread,
}

#[derive(Args)]
pub struct EventOptions {
    /// Count a raw hardware event too: misses=uncore_cha/event=0x35,umask=0xc817fe01/; repeatable
    #[arg(long, value_name = "NAME=PMU/TERMS/")]
    event: Vec<String>,
    /// Add a table of hardware events, for another CPU; repeatable
    #[arg(long, value_name = "FILE")]
    counters: Vec<PathBuf>,
}

impl MeasuringOptions {
    pub fn names_a_program(&self) -> bool {
        !self.command.is_empty() || self.pid.is_some() || self.cgroup.is_some()
    }

    pub fn names_a_target(&self) -> bool {
        self.names_a_program() || self.duration.is_some()
    }

    #[cfg(live)]
    pub fn request(&self) -> Request {
        Request {
            pid: self.pid,
            cgroup: self.cgroup.clone(),
            command: self.command.clone(),
            duration: self.duration,
            interval: self.interval,
            events: self.events.hardware_events(),
            follows_processes: self.processes,
            leaves_out_uncore: self.no_uncore,
            counts_doorbells: self.doorbells,
            cache_groups: self.resctrl.map(|groups| match groups {
                GroupForEach::Workload => Grain::Workload,
                GroupForEach::Process => Grain::Process,
                GroupForEach::Thread => Grain::Thread,
            }),
            probes: self.probe.clone(),
            progress: self.progress.clone(),
            budget: self.budget,
            formats: Formats::default(),
        }
    }

    /// Records into `sink`. With `Ok` the recording is whole, even if the status is a failure.
    ///
    /// `format` is that of the report that follows. Unless it is text, the command's output goes
    /// to standard error, where it cannot spoil the report.
    #[cfg(live)]
    pub fn record(
        &self,
        sink: impl Write,
        format: Format,
        formats: Formats,
    ) -> Result<Status, Error> {
        let echo = if format == Format::Text { Echo::Stdout } else { Echo::Stderr };
        let recorded = recording::record(&Request { formats, ..self.request() }, echo, sink)?;
        if let Some(error) = &recorded.progress_error {
            super::tell(&error.to_string());
        }
        if let Some(error) = &recorded.output_error {
            super::tell(&format!("error: cannot write the command's output: {error}"));
        }
        Ok(if recorded.command_failed || recorded.output_error.is_some() {
            Status::CommandFailed
        } else if recorded.progress_error.is_some() {
            Status::BadInput
        } else {
            Status::Done
        })
    }

    #[cfg(not(live))]
    pub fn record(&self, _sink: impl Write, _: Format, _: Formats) -> Result<Status, Error> {
        Err(unavailable("record there, and diagnose the file here"))
    }
}

#[cfg(live)]
impl EventOptions {
    pub fn hardware_events(&self) -> HardwareEvents {
        HardwareEvents { raw: self.event.clone(), table_files: self.counters.clone() }
    }
}

/// The answer of every command that measures, in a build that cannot.
#[cfg(not(live))]
pub fn unavailable(help: &str) -> Error {
    Error::usage("measuring needs Linux, and an xio that is built with the feature `live`", help)
}
