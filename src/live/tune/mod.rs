//! Changes a running program one setting at a time, and keeps what measurably helps.

mod actions;
mod consent;
mod journal;
mod lock;
mod rerun;
mod setting;
mod step;
#[cfg(test)]
mod tests;
mod trial;
mod tuner;
mod undo;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

pub use crate::lang::Action;
pub use consent::Consent;
pub use step::Step;
pub use undo::{Fate, undo};

use super::{Echo, Request};
use crate::engine::{Data, techniques};
use crate::pipeline::{self, Error, Inputs, Rules};
use crate::record::{Event, Events, Plan};
use journal::Journal;
use lock::ProgramLock;
use rerun::Rerun;
use step::Verdict;
use tuner::{Stop, Tuner};

pub struct Setup<'s> {
    pub rules: &'s Rules,
    /// The user's settings. Each live measurement is added to them.
    pub inputs: Inputs,
    pub request: &'s Request,
    pub mode: Mode,
    pub consent: &'s Consent,
    /// The files from which the program reads its parameters, by each parameter's name.
    pub parameters: BTreeMap<String, PathBuf>,
    /// How long one measurement takes.
    pub window: Duration,
    /// Where old values are kept.
    pub journal_folder: &'s Path,
    /// The streams of the request's command go here. Without it, they are xio's own.
    pub command_output: Option<&'s File>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Say what would be tried, and change nothing.
    Plan,
    Apply,
}

/// What is left to say at the end. The template knows each by its serialized name.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Ending {
    #[serde(rename = "planned")]
    Planned,
    #[serde(rename = "kept")]
    ChangesKept,
    #[serde(rename = "nothing to try")]
    NothingToTry,
    /// The program ended before one window was measured.
    #[serde(rename = "too short")]
    TooShort,
    #[serde(rename = "nothing to undo")]
    NothingToUndo,
}

pub struct Outcome {
    pub ending: Option<Ending>,
    pub command_failed: bool,
}

/// What would be tried on the program in a recording.
pub fn plan(rules: &Rules, inputs: &Inputs, consent: &Consent) -> Result<Vec<Step>, Error> {
    planned_steps(rules, &pipeline::prepare(rules, inputs)?, consent)
}

fn planned_steps(rules: &Rules, data: &Data, consent: &Consent) -> Result<Vec<Step>, Error> {
    let proposals = techniques::proposals(&rules.program, data)?;
    proposals.iter().map(|proposal| Step::new(proposal, consent, Verdict::Planned)).collect()
}

/// Tunes the request's program, and waits for it if xio started it. `tell` hears of each step.
pub fn tune(setup: Setup<'_>, mut tell: impl FnMut(Step)) -> Result<Outcome, Error> {
    let Setup { request, consent, .. } = setup;
    let mut has_steps = false;
    let mut tell = |step| {
        has_steps = true;
        tell(step);
    };
    // A peer is not the user's to change.
    let mut plan = Plan { follows_peers: false, ..request.plan(Echo::Stderr)? };
    let events = plan.listen()?;
    let mut journal = Journal::new(setup.journal_folder);
    let mut command = plan.launch(&events, setup.command_output)?;
    let session = run_session(setup, &plan, &events, &mut journal, &mut tell);

    if let (Some(command), Ok(session)) = (&mut command, &session)
        && session.stop == Some(Stop::Interrupted)
    {
        command.handle(Event::Interrupt);
    }
    let command_failed = command.is_some_and(|command| !command.finish().is_success());
    let Session { mut ending, rerun, .. } = session?;
    if let Some(rerun) = rerun
        && !command_failed
    {
        tell(rerun.run(request, consent, &events)?);
    }
    if !has_steps && ending != Some(Ending::TooShort) {
        ending = Some(Ending::NothingToTry);
    }
    Ok(Outcome { ending, command_failed })
}

/// What came of the time in which the program was measured.
struct Session {
    stop: Option<Stop>,
    ending: Option<Ending>,
    rerun: Option<Rerun>,
}

fn run_session(
    setup: Setup<'_>,
    plan: &Plan,
    events: &Events,
    journal: &mut Journal,
    tell: &mut dyn FnMut(Step),
) -> Result<Session, Error> {
    let Setup { rules, consent, mode, .. } = setup;
    let _lock = if mode == Mode::Apply { Some(ProgramLock::take(&plan.target)?) } else { None };
    let mut tuner = Tuner::start(setup, plan, events)?;
    let mut session = Session { stop: None, ending: None, rerun: None };
    match tuner.measure()? {
        Err(stop) => session.stop = Some(stop),
        Ok(data) if mode == Mode::Plan => {
            planned_steps(rules, &data, consent)?.into_iter().for_each(tell);
            session.ending = Some(Ending::Planned);
        }
        Ok(data) => {
            session.stop = tuner.apply(data, journal, tell)?;
            session.rerun = tuner.rerun.take();
            session.ending = journal.has_changes().then_some(Ending::ChangesKept);
        }
    }
    if session.stop.is_some() && !tuner.has_measured_a_window() {
        session.ending = Some(Ending::TooShort);
    }
    Ok(session)
}

/// The number in a parameter's file.
pub fn read_parameter(path: &Path) -> Option<f64> {
    fs::read_to_string(path).ok()?.trim().parse().ok().filter(|value: &f64| value.is_finite())
}
