//! Decides which sources were taken together. Separate runs are never averaged.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Source, Thresholds, clocks};
use crate::model::{Data, EntityKey, Nature, Observations, Origin, Reading, Role, Vocabulary};

/// Turns a list of sources for each tool into a list of sources for each run.
///
/// A tool's only source belongs to every run, unless its clock or its folder puts it in some of
/// them. Otherwise a tool's nth source belongs to the nth run.
pub fn separate<'o>(
    vocabulary: &Vocabulary,
    thresholds: Thresholds,
    inputs: Vec<Vec<Source<'o>>>,
) -> Vec<Vec<Source<'o>>> {
    let recordings: BTreeSet<usize> =
        inputs.iter().flatten().filter_map(|source| source.recording).collect();
    if recordings.len() > 1 {
        let numbered = recordings.into_iter().enumerate();
        return numbered.map(|(run, recording)| with_recording(&inputs, recording, run)).collect();
    }
    let lists = group_repeats(vocabulary, thresholds, inputs);
    let run_count = lists.iter().map(Vec::len).max().unwrap_or(1);
    if run_count == 1 {
        return vec![lists.into_iter().flatten().collect()];
    }
    let mut runs = vec![Vec::new(); run_count];
    for list in &lists {
        if let [only] = &list[..] {
            for run in runs_that_hold(only, &lists, run_count) {
                runs[run].push(only.clone());
            }
            continue;
        }
        for (run, source) in runs.iter_mut().zip(list) {
            run.push(source.clone());
        }
    }
    runs
}

/// Joins the inputs that measure the same thing again into one list.
fn group_repeats<'o>(
    vocabulary: &Vocabulary,
    thresholds: Thresholds,
    inputs: Vec<Vec<Source<'o>>>,
) -> Vec<Vec<Source<'o>>> {
    let mut lists: Vec<(Contents, Vec<Source<'o>>)> = Vec::new();
    for input in inputs {
        let Some(first) = input.first() else { continue };
        let contents = Contents::of(vocabulary, first);
        // Thousands of a benchmark's results say nothing that could be repeated.
        let says_nothing = contents.measured.is_empty() && contents.stated.is_empty();
        let candidates = if says_nothing { &mut [] } else { &mut lists[..] };
        let repeated = candidates.iter_mut().find(|(earlier_contents, earlier)| {
            is_repeat((first, &contents), (&earlier[0], earlier_contents), thresholds)
        });
        match repeated {
            Some((_, list)) => list.extend(input),
            None => lists.push((contents, input)),
        }
    }
    lists.into_iter().map(|(_, list)| list).collect()
}

/// An entity and the name of one of its readings.
type SeriesName = (EntityKey, String);

/// What a source says, for telling whether another one says it again.
#[derive(Default)]
struct Contents {
    /// What it measured of the run.
    measured: BTreeSet<SeriesName>,
    /// What it states of the machine or of the settings, with each value.
    stated: BTreeMap<SeriesName, String>,
}

impl Contents {
    fn of(vocabulary: &Vocabulary, source: &Observations) -> Self {
        let mut contents = Self::default();
        // A benchmark's repeats become further jobs of one run.
        if !source.jobs.is_empty() || source.lasted.is_some() {
            return contents;
        }
        for reading in source.values().filter(|reading| !reading.quality.other_time) {
            let name = (reading.entity.clone(), reading.name.clone());
            let is_own_result =
                source.role == Role::OwnNumbers && !is_built_in_fact(vocabulary, reading);
            let stated_value = match &reading.data {
                Data::Number(value) if !is_own_result => value.to_string(),
                Data::Text(text) => text.clone(),
                _ => {
                    contents.measured.insert(name);
                    continue;
                }
            };
            contents.stated.insert(name, stated_value);
        }
        contents
    }
}

fn is_built_in_fact(vocabulary: &Vocabulary, reading: &Reading) -> bool {
    let Some(kind) = vocabulary.kind_with_id(&reading.entity.kind) else { return false };
    let metric = vocabulary.metric_named(kind, &reading.name, Origin::BuiltIn);
    metric.is_some_and(|metric| vocabulary.metric(metric).nature == Nature::Fact)
}

/// Whether a source measures again what an earlier one did, and so is of another run.
fn is_repeat(
    (source, contents): (&Observations, &Contents),
    (earlier_source, earlier): (&Observations, &Contents),
    thresholds: Thresholds,
) -> bool {
    if source.tool != earlier_source.tool {
        return false;
    }
    if contents.measured.is_empty() && earlier.measured.is_empty() {
        // A second listing of the same things is of another run if anything has changed.
        let is_of_same_things = contents.stated.keys().eq(earlier.stated.keys());
        return is_of_same_things && contents.stated != earlier.stated;
    }
    let shared = contents.measured.intersection(&earlier.measured).count();
    if source.role == Role::OwnNumbers {
        return shared > 0;
    }
    let most = contents.measured.len().max(earlier.measured.len());
    let is_mostly_shared = shared as f64 >= thresholds.repeated_series_share * most as f64;
    shared == most || (is_mostly_shared && !clocks::overlap(source, earlier_source))
}

/// The runs that were taken at a source's time, or else those in its folder, or else all of them.
fn runs_that_hold(
    source: &Observations,
    lists: &[Vec<Source<'_>>],
    run_count: usize,
) -> Vec<usize> {
    let runs_where = |matches: &dyn Fn(&Observations) -> bool| -> Vec<usize> {
        let has_match = |&run: &usize| {
            let repeated = lists.iter().filter(|list| list.len() > 1);
            repeated.filter_map(|list| list.get(run)).any(|other| matches(other))
        };
        (0..run_count).filter(has_match).collect()
    };
    let by_clock = runs_where(&|other| clocks::overlap(source, other));
    if !by_clock.is_empty() {
        return by_clock;
    }
    let folder = Path::new(&source.source).parent();
    let by_folder = runs_where(&|other| Path::new(&other.source).parent() == folder);
    if by_folder.is_empty() { (0..run_count).collect() } else { by_folder }
}

/// The sources of the run that one of several recordings makes.
///
/// Any other source joins the recordings that it overlaps. If it overlaps none, a tool's only
/// source joins them all, and a tool's nth source joins the nth.
fn with_recording<'o>(inputs: &[Vec<Source<'o>>], recording: usize, run: usize) -> Vec<Source<'o>> {
    let mut sources = Vec::new();
    for input in inputs {
        for (position, source) in input.iter().enumerate() {
            let recordings = recordings_during(inputs, source);
            let belongs = if recordings.is_empty() {
                input.len() == 1 || position == run
            } else {
                recordings.contains(&recording)
            };
            if belongs {
                sources.push(source.clone());
            }
        }
    }
    sources
}

/// The recording that a source is a part of, or else those that it overlaps.
fn recordings_during(inputs: &[Vec<Source<'_>>], source: &Observations) -> Vec<usize> {
    if let Some(own) = source.recording {
        return vec![own];
    }
    let mut recordings = Vec::new();
    for other in inputs.iter().flatten() {
        if let Some(recording) = other.recording
            && clocks::overlap(other, source)
        {
            recordings.push(recording);
        }
    }
    recordings
}
