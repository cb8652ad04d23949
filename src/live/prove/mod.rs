//! `xio prove`: diagnoses a command, tries the fix for each finding, and measures its gain.

mod budget;
mod judging;
mod prover;

use std::time::Duration;

use super::Request;
use super::trial::{Runner, Stop};
pub use crate::lang::Fix;
use crate::pipeline::{Error, Inputs, Rules};
use crate::record::{Events, RecordError};
use crate::report::{ExperimentResult, Report};
use prover::Prover;

pub struct Setup<'s> {
    pub rules: &'s Rules,
    /// Gives inputs that hold the user's settings, and nothing else.
    pub inputs: &'s dyn Fn() -> Result<Inputs, Error>,
    pub request: &'s Request,
    /// A shell command that resets the state before each run.
    pub prepare: Option<&'s str>,
    pub accepted: &'s [Fix],
    /// The command is run no more often than this.
    pub max_runs: usize,
    /// Without one, it follows from the time of the first run.
    pub max_time: Option<Duration>,
    pub is_dry_run: bool,
}

pub enum Progress<'p> {
    /// The first diagnosis is made, and this many experiments are waiting.
    Planned {
        experiments: usize,
        max_time: Duration,
    },
    /// The next two runs are for this experiment.
    Timing {
        experiment: &'p ExperimentResult,
        runs_done: usize,
    },
    DiagnosingAgain {
        runs_done: usize,
    },
    LastRun {
        runs_done: usize,
    },
}

pub struct Outcome {
    /// `None` if the first run was interrupted.
    pub report: Option<Report>,
    pub was_interrupted: bool,
    /// The last run had a change in place, so its files are not the command's own.
    pub left_changed_files: bool,
}

/// What a fix could do beyond changing the command's speed. The user must accept such a one.
pub fn risk(fix: Fix) -> Option<&'static str> {
    match fix {
        Fix::SkipFlushes => Some("a crash during the trial could lose data"),
        Fix::MakeJobs => Some("a makefile that leaves out a dependency could build wrongly"),
        _ => None,
    }
}

pub fn prove(setup: &Setup<'_>, tell: &dyn Fn(Progress<'_>)) -> Result<Outcome, Error> {
    let events = Events::listen_for_command().map_err(RecordError::from)?;
    let runner = Runner::new(setup.request, setup.prepare, &events)?;
    let mut prover = match Prover::start(setup, runner, tell) {
        Ok(prover) => prover,
        Err(Stop::Error(error)) => return Err(error),
        Err(Stop::Interrupted) => {
            return Ok(Outcome { report: None, was_interrupted: true, left_changed_files: false });
        }
    };
    let was_interrupted = match prover.try_all() {
        Ok(()) => false,
        Err(Stop::Interrupted) => true,
        Err(Stop::Error(error)) => return Err(error),
    };
    let left_changed_files = prover.left_changed_files();
    Ok(Outcome { report: Some(prover.into_report()), was_interrupted, left_changed_files })
}
