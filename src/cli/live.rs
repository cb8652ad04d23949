//! The options for measuring this machine, which `diagnose` and `record` share.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::options::{Format, time};
use super::{Failure, Status};

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
pub struct LiveOptions {
    /// Measure this running process and its descendants
    #[arg(long, conflicts_with = "command")]
    pid: Option<u32>,
    /// Measure the processes of this control group, such as a container's
    #[arg(long, value_name = "PATH", conflicts_with_all = ["command", "pid"])]
    cgroup: Option<PathBuf>,
    /// How long to sample for [default: the command's life, or else 5s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    duration: Option<Duration>,
    /// Time between samples [default: 100ms, growing to 1s in a long run]
    #[arg(long, value_name = "TIME", value_parser = time)]
    interval: Option<Duration>,
    /// The command to run and measure
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

impl LiveOptions {
    pub fn names_a_target(&self) -> bool {
        !self.command.is_empty()
            || self.pid.is_some()
            || self.cgroup.is_some()
            || self.duration.is_some()
    }

    /// Records into `sink`. Unless the format is text, the command's output goes to standard error.
    #[cfg(target_os = "linux")]
    pub fn record(&self, sink: impl Write, format: Format) -> Result<Status, Failure> {
        use crate::record::{Echo, Plan, RecordError, Target, record};

        const DEFAULT_DURATION: Duration = Duration::from_secs(5);

        let output = if format == Format::Text { Echo::Stdout } else { Echo::Stderr };
        let target = match (self.pid, &self.cgroup) {
            (Some(pid), _) => Target::Process(pid),
            (_, Some(path)) => Target::Cgroup(path.clone()),
            _ if self.command.is_empty() => Target::Machine,
            _ => Target::Command { words: self.command.clone(), output },
        };
        let duration = self.duration.or(self.command.is_empty().then_some(DEFAULT_DURATION));
        let status =
            record(&Plan { target, interval: self.interval, duration }, sink).map_err(|error| {
                let help = match error {
                    RecordError::Spawn { .. } => "check its name and your PATH",
                    RecordError::NoProcess { .. } => "find its id with pgrep",
                    RecordError::NoCgroup { .. } => {
                        "give its folder under /sys/fs/cgroup, or its name in /proc/PID/cgroup"
                    }
                    RecordError::Write(_) => "free some space; what was written so far can be read",
                };
                Failure::usage(error.to_string(), help)
            })?;
        Ok(if self.command.is_empty() || status.is_some_and(|status| status.success()) {
            Status::Done
        } else {
            Status::CommandFailed
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn record(&self, _sink: impl Write, _format: Format) -> Result<Status, Failure> {
        Err(Failure::usage("measuring needs Linux", "record there, and diagnose the file here"))
    }
}
