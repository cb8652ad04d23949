//! Turns the inputs into runs that are ready to be diagnosed.

use std::borrow::Cow;
use std::sync::Arc;

use super::fleet::{self, Survey};
use super::ratings::add_listed_ratings;
use super::settings::Settings;
use super::{Error, Inputs, Rules};
use crate::analysis::Fleets;
use crate::assemble::{Setting, Thresholds, assemble};
use crate::classify::classify;
use crate::engine::{self, Data, Overrides, Timing};
use crate::input::Sources;
use crate::model::{Flaw, MetricName, Note, Observations, Run, Span, TimingNote};
use crate::model::{metric, significant};
use crate::redact::{Redactor, redact_runs};
use crate::waits;

/// A setting of one of these gives this run's own result, and so does not hold for the baseline.
const OWN_RESULTS: [MetricName; 4] =
    [metric::IOPS, metric::BANDWIDTH, metric::LATENCY, metric::PROGRESS];
const MAX_WINDOWS: f64 = 2000.0;

pub struct Prepared {
    pub data: Data,
    pub fleets: Fleets,
}

pub fn prepare(rules: &Rules, inputs: &Inputs) -> Result<Prepared, Error> {
    let members = fleet::members(rules, inputs)?;
    let Settings { overrides, facts } = Settings::sort(&rules.program, &inputs.settings)?;
    let Sources { runs: sources, notes, .. } = &inputs.sources;
    let mut redactor = Redactor::default();
    let mut data = Data { overrides, timing: inputs.timing, ..Data::default() };
    let mut fleets = Fleets::default();
    match &members[..] {
        [] => data.runs = runs_of(rules, &data.overrides, inputs.timing, &facts, sources, notes)?,
        [only_host] if only_host.ranks <= Some(1) => {
            let of_host = fleet::read(rules, inputs, only_host)?;
            let sources = [&sources[..], &of_host.runs].concat();
            let notes = [&notes[..], &of_host.notes].concat();
            data.runs = runs_of(rules, &data.overrides, inputs.timing, &facts, &sources, &notes)?;
        }
        _ if !inputs.baselines.is_empty() => {
            let message = "only a fleet's recordings can be judged against a baseline";
            return Err(Error::input("--baseline", message, "select one host"));
        }
        members => {
            let overrides = &data.overrides;
            let survey = Survey { rules, inputs, members, facts: &facts, overrides };
            let (digests, whole_fleet) = survey.run(&mut redactor)?;
            // The facts and the times were for each host, and not for the fleet as a whole.
            data.timing = Timing::default();
            let sources = [&sources[..], &[vec![whole_fleet]]].concat();
            data.runs = runs_of(rules, &data.overrides, data.timing, &[], &sources, notes)?;
            fleets.hosts = digests;
            for members in inputs.baseline_fleets.iter().filter(|members| !members.is_empty()) {
                let (digests, whole) = Survey { members, ..survey }.run(&mut redactor)?;
                let runs = runs_of(rules, overrides, data.timing, &[], &[vec![whole]], &[])?;
                for flaw in runs.iter().flat_map(Run::flaws) {
                    let note = Note::InBaseline { flaw: flaw.clone() };
                    data.runs.iter_mut().for_each(|run| run.note(note.clone()));
                }
                data.baselines.extend(runs);
                fleets.baselines.push(digests);
            }
        }
    }
    add_baselines_and_notes(rules, inputs, &facts, &mut data)?;
    if inputs.redacted {
        let runs = data.runs.iter_mut().chain(&mut data.baselines).collect();
        redact_runs(runs, &rules.program.vocabulary, &mut redactor);
    }
    Ok(Prepared { data, fleets })
}

/// Joins the sources into runs. Each run gets the `notes`, which are about the inputs as a whole.
pub fn runs_of(
    rules: &Rules,
    overrides: &Overrides,
    timing: Timing,
    facts: &[Setting],
    sources: &[Vec<Observations>],
    notes: &[Note],
) -> Result<Vec<Run>, Error> {
    let thresholds = Thresholds::read(|name| engine::policy(&rules.program, overrides, name));
    let sources = interpreted(rules, overrides, sources);
    let mut runs = assemble(&rules.program.vocabulary, thresholds, &sources, facts)?;
    for run in &mut runs {
        add_listed_ratings(&rules.program, run);
        run.notes.extend_from_slice(notes);
        if timing.span != Span::ALL {
            let Span { start, end } = judged_span(timing, run, "--from and --to")?;
            run.note(TimingNote::OnlySpanJudged { start, end });
        } else if timing.window.is_some() {
            judged_span(timing, run, "--window")?;
        }
    }
    Ok(runs)
}

/// The sources, with what their thread samples mean. Most have none, and are then not copied.
fn interpreted<'s>(
    rules: &Rules,
    overrides: &Overrides,
    sources: &'s [Vec<Observations>],
) -> Cow<'s, [Vec<Observations>]> {
    if sources.iter().flatten().all(|source| source.stacks.is_none()) {
        return Cow::Borrowed(sources);
    }
    let policy = |name| engine::policy(&rules.program, overrides, name);
    let mut sources = sources.to_vec();
    for source in sources.iter_mut().flatten() {
        classify(&rules.program, &policy, source);
        let Some(mut stacks) = source.stacks.take() else { continue };
        if !stacks.raw.threads.is_empty() {
            if !stacks.raw.is_profile {
                waits::programs::add(&stacks, &policy, source);
            }
            Arc::make_mut(&mut stacks).forget_raw_samples();
        }
        source.stacks = Some(stacks);
    }
    Cow::Owned(sources)
}

/// The first run carries the notes about the rules and about the baseline.
fn add_baselines_and_notes(
    rules: &Rules,
    inputs: &Inputs,
    facts: &[Setting],
    data: &mut Data,
) -> Result<(), Error> {
    let mut notes = rules.replacement_notes();
    for sources in &inputs.baselines {
        let runs =
            baseline_runs(rules, &data.overrides, inputs.timing, facts, sources, &mut notes)?;
        data.baselines.extend(runs);
    }
    if let Some(run) = data.runs.first_mut() {
        notes.into_iter().for_each(|note| run.note(note));
    }
    Ok(())
}

/// The baseline's runs that are whole. `notes` gains what the user should know of the others.
fn baseline_runs(
    rules: &Rules,
    overrides: &Overrides,
    timing: Timing,
    facts: &[Setting],
    sources: &Sources,
    notes: &mut Vec<Note>,
) -> Result<Vec<Run>, Error> {
    if sources.runs.is_empty() {
        return Ok(Vec::new());
    }
    // What is known of the hardware holds for the baseline too, as far as it fits.
    let mut lasting_facts = facts.to_vec();
    lasting_facts.retain(|fact| OWN_RESULTS.iter().all(|&result| fact.name != result));
    let mut facts_of_no_entity = lasting_facts.clone();
    facts_of_no_entity.retain(|fact| fact.entity.is_none());
    let thresholds = Thresholds::read(|name| engine::policy(&rules.program, overrides, name));
    let interpreted = interpreted(rules, overrides, &sources.runs);
    let assemble_with =
        |facts| assemble(&rules.program.vocabulary, thresholds, &interpreted, facts);
    let mut runs = assemble_with(&lasting_facts)
        .or_else(|_| assemble_with(&facts_of_no_entity))
        .or_else(|_| assemble_with(&[]))?;
    runs.iter_mut().for_each(|run| add_listed_ratings(&rules.program, run));

    let in_baseline = |flaw: &Flaw| Note::InBaseline { flaw: flaw.clone() };
    for note in &sources.notes {
        match note {
            Note::Flaw(flaw) => notes.push(in_baseline(flaw)),
            Note::RunLeftOutOfBaseline { .. } => notes.push(note.clone()),
            _ => {}
        }
    }
    notes.extend(runs.iter().flat_map(Run::flaws).map(in_baseline));
    runs.retain(|run| run.flaws().next().is_none());
    for run in runs.iter().filter(|run| run.span().is_some()) {
        judged_span(timing, run, "--baseline")?;
    }
    Ok(runs)
}

/// Refuses a span or a step that the run has no samples for. The error blames `option`.
fn judged_span(Timing { span, window }: Timing, run: &Run, option: &str) -> Result<Span, Error> {
    let Some(sampled) = run.span() else {
        let help = "give a recording, or a tool's output with intervals";
        return Err(Error::input(option, "the inputs have no samples over time", help));
    };
    let judged = sampled.shared(span);
    if judged.seconds() <= 0.0 {
        let message = format!(
            "the span is no part of the run, which has samples from {} to {} s",
            significant(sampled.start),
            significant(sampled.end)
        );
        let help = "give times from the start of the run, the earlier first";
        return Err(Error::input(option, message, help));
    }
    if window.is_some_and(|step| judged.seconds() / step > MAX_WINDOWS) {
        let message = format!("the run would have more than {MAX_WINDOWS} windows");
        let help = "use a longer --window, or narrow the run with --from and --to";
        return Err(Error::input(option, message, help));
    }
    Ok(judged)
}
