//! The library's face: files in, a report out. It joins the stages and does their I/O.

mod error;
mod fleet;
mod folder;
mod inputs;
mod redaction;
mod roster;
pub(crate) mod rule_files;
mod rules;
mod sources;

pub use error::Error;
pub use inputs::Inputs;
pub(crate) use redaction::redact_recording;
pub(crate) use rules::Extras;
pub use rules::Rules;

use crate::assemble::Setting;
use crate::engine::{self, Data, Timing};
use crate::import::ParseError;
use crate::model::{Capture, Redactor, Run, Span, significant};
use crate::report::{Colour, Detail, Report};

const OWN_RESULTS: [&str; 2] = ["iops", "bandwidth"];
const MAX_WINDOWS: f64 = 2000.0;

/// Checks every rule against the inputs, and ranks the findings.
pub fn diagnose(rules: &Rules, inputs: &Inputs) -> Result<Report, Error> {
    Ok(Report::new(&engine::diagnose(&rules.program, &prepare(rules, inputs)?)?)?)
}

impl Report {
    /// The report as `xio diagnose` prints it, 80 columns wide.
    pub fn to_text(&self, detail: Detail, colour: Colour) -> Result<String, Error> {
        Ok(self.text(&Default::default(), detail, colour)?)
    }

    /// The report as one page that needs no network.
    pub fn to_html(&self) -> Result<String, Error> {
        Ok(self.html()?)
    }
}

/// The inputs as Runs, and the settings that are for constants.
pub(crate) fn prepare(rules: &Rules, inputs: &Inputs) -> Result<Data, Error> {
    let listed =
        inputs.history.as_ref().map(|history| fleet::instances(rules, history)).transpose()?;
    let members = listed.as_ref().unwrap_or(&inputs.members);
    let (overrides, facts) = rules.split_settings(&inputs.settings)?;
    let with = |more: Vec<Vec<Capture>>| [&inputs.sources.runs[..], &more].concat();
    let (mut runs, hosts) = match &members[..] {
        [] => (runs_of(rules, inputs.timing, &facts, &inputs.sources.runs)?, Vec::new()),
        [only] => (
            runs_of(rules, inputs.timing, &facts, &with(fleet::read(rules, inputs, only)?.runs))?,
            Vec::new(),
        ),
        _ if !inputs.baselines.is_empty() => {
            return Err(Error::input(
                "--baseline",
                ParseError::new(
                    "many hosts cannot be judged against a baseline",
                    "give one host's recording",
                ),
            ));
        }
        _ => {
            // Facts and times are for each host.
            let (hosts, capture) = fleet::survey(rules, inputs, members, &facts, &overrides)?;
            let runs = crate::assemble::assemble(
                &rules.program.vocabulary,
                &with(vec![vec![capture]]),
                &[],
            )?;
            (runs, hosts)
        }
    };
    // What is known of the hardware holds for the baseline too, where it fits. This run's own result does not.
    let lasting: Vec<_> = facts
        .iter()
        .filter(|setting| !OWN_RESULTS.contains(&setting.name.as_str()))
        .cloned()
        .collect();
    let general: Vec<_> =
        lasting.iter().filter(|setting| setting.entity.is_none()).cloned().collect();
    let mut baselines = Vec::new();
    for sources in &inputs.baselines {
        let with =
            |settings| crate::assemble::assemble(&rules.program.vocabulary, sources, settings);
        baselines.extend(with(&lasting).or_else(|_| with(&general)).or_else(|_| with(&[]))?);
    }
    if inputs.redacted {
        redact(rules, runs.iter_mut().chain(&mut baselines));
    }
    let timing = if hosts.is_empty() { inputs.timing } else { Timing::default() };
    Ok(Data { runs, baselines, hosts, overrides, timing })
}

fn runs_of(
    rules: &Rules,
    timing: Timing,
    facts: &[Setting],
    sources: &[Vec<Capture>],
) -> Result<Vec<Run>, Error> {
    let mut runs = crate::assemble::assemble(&rules.program.vocabulary, sources, facts)?;
    runs.iter_mut().try_for_each(|run| fit(timing, run))?;
    Ok(runs)
}

/// One host or path gets one stand-in in all of them.
pub(crate) fn redact<'r>(rules: &Rules, runs: impl Iterator<Item = &'r mut Run>) {
    let mut redactor = Redactor::default();
    runs.for_each(|run| run.redact(&rules.program.vocabulary, &mut redactor));
}

/// Refuses a span or a step that the run has no samples for.
fn fit(Timing { span, window }: Timing, run: &mut Run) -> Result<(), Error> {
    let option = if span == Span::ALL { "--window" } else { "--from and --to" };
    let refuse =
        |message: String, help: &str| Err(Error::input(option, ParseError::new(message, help)));
    let (sampled, chosen) = match run.span() {
        _ if span == Span::ALL && window.is_none() => return Ok(()),
        Some(sampled) => (sampled, sampled.shared(span)),
        None => {
            return refuse(
                "the inputs have no samples over time".into(),
                "give a recording, or a tool's output with intervals",
            );
        }
    };
    let words = |span: Span| format!("{} to {} s", significant(span.start), significant(span.end));
    if chosen.seconds() <= 0.0 {
        return refuse(
            format!("that is no part of the run, which has samples from {}", words(sampled)),
            "give times from the start of the run, the earlier first",
        );
    }
    if window.is_some_and(|step| chosen.seconds() / step > MAX_WINDOWS) {
        return refuse(
            format!("that makes more than {MAX_WINDOWS} windows"),
            "use a longer --window, or narrow the run with --from and --to",
        );
    }
    if span != Span::ALL {
        run.notes.push(format!(
            "Only {} is judged, except by figures that have no times, such as a benchmark's.",
            words(chosen)
        ));
    }
    Ok(())
}
