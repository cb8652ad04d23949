//! The options for measuring this machine, which `diagnose` and `record` share.

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use clap::Args;

use super::options::Format;
use super::{Failure, Status};
use crate::model::{Dimension, Quantity};

#[derive(Args)]
pub struct LiveOptions {
    /// Measure this running process and its descendants
    #[arg(long, conflicts_with = "command")]
    pub pid: Option<u32>,
    /// How long to sample for [default: the command's life, or else 5s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub duration: Option<Duration>,
    /// Time between samples
    #[arg(long, value_name = "TIME", value_parser = time, default_value = "1s")]
    interval: Duration,
    /// The command to run and measure
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

/// A bare number is seconds.
fn time(text: &str) -> Result<Duration, String> {
    let seconds = Quantity::parse(text)
        .filter(|time| time.unit.dimension == Dimension::TIME || text.parse::<f64>().is_ok());
    let seconds = seconds.map(|time| time.value).filter(|seconds| (1e-3..=1e8).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a time of at least 1ms, such as 500ms, 30s or 5min".into())
}

impl LiveOptions {
    /// Records into `sink`. Unless the format is text, the command's output goes to standard error.
    #[cfg(target_os = "linux")]
    pub fn record(&self, sink: impl Write, format: Format) -> Result<Status, Failure> {
        use crate::record::{Echo, Plan, RecordError, Target, record};

        const DEFAULT_DURATION: Duration = Duration::from_secs(5);

        let output = if format == Format::Text { Echo::Stdout } else { Echo::Stderr };
        let (target, duration) = match self.pid {
            _ if !self.command.is_empty() => {
                (Target::Command { words: self.command.clone(), output }, self.duration)
            }
            pid => (
                pid.map_or(Target::Machine, Target::Process),
                self.duration.or(Some(DEFAULT_DURATION)),
            ),
        };
        let status =
            record(&Plan { target, interval: self.interval, duration }, sink).map_err(|error| {
                let help = match error {
                    RecordError::Spawn { .. } => "check its name and your PATH",
                    RecordError::NoProcess { .. } => "find its id with pgrep",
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
