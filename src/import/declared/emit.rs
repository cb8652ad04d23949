//! Turns what a declared reader has gathered into observations, as its role asks.

use std::sync::Arc;

use indexmap::IndexMap;

use super::collected::{Entries, Entry, Times};
use crate::import::snapshots::Snapshots;
use crate::import::table::axis_ending_at;
use crate::lang::reader::{DeclaredReader, Step};
use crate::model::{
    Axis, Data, EntityKey, Flaw, MetricName, Observations, Reading, Timed, TimingNote, kind, metric,
};

/// A job's noise is that of the first of these that was repeated.
const RESULTS: [MetricName; 5] =
    [metric::LATENCY, metric::IOPS, metric::BANDWIDTH, metric::READ_IOPS, metric::REQUESTS];

type Metrics = IndexMap<String, Entry>;

/// Repetitions become their mean. It is `None` if jobs were begun, and none has a result.
pub fn results(
    reader: &DeclaredReader,
    mut entries: Entries,
    source: &str,
) -> Option<Observations> {
    let mut observations = Observations::new(&reader.name);
    let count_with_unfinished = entries.len();
    if gives_results(reader) {
        entries.retain(|entity, metrics| entity.kind != kind::JOB || is_finished(metrics));
    }
    if entries.len() < count_with_unfinished {
        entries.first()?;
        let format = reader.name.clone();
        observations.note(Flaw::NoBenchmarkResults { source: source.into(), format });
    }
    for (entity, metrics) in entries {
        if entity.kind == kind::JOB {
            describe_job(reader, &entity, &metrics, &mut observations);
            add_noise(&entity, &metrics, &mut observations);
        }
        for (name, entry) in metrics {
            let data = match entry.data {
                Data::Number(_) => Data::Number(mean(&entry)),
                ref text => text.clone(),
            };
            observations.readings.push(reading(&entity, &name, &entry, data));
        }
    }
    Some(observations)
}

fn gives_results(reader: &DeclaredReader) -> bool {
    let mut names = reader.steps.iter().flat_map(Step::names);
    names.any(|name| RESULTS.iter().any(|&result| name.text == result))
}

fn is_finished(job: &Metrics) -> bool {
    RESULTS.iter().chain([&metric::ERROR]).any(|name| job.contains_key(name.as_str()))
}

/// A job is no test of storage unless its reader says so.
fn describe_job(
    reader: &DeclaredReader,
    job: &EntityKey,
    metrics: &Metrics,
    observations: &mut Observations,
) {
    observations.jobs.insert(job.clone());
    if !metrics.contains_key(metric::TOOL.as_str()) {
        observations.text(job, metric::TOOL, reader.name.as_str());
    }
    if !metrics.contains_key(metric::IS_STORAGE.as_str()) {
        observations.flag(job, metric::IS_STORAGE, false);
    }
}

fn add_noise(job: &EntityKey, metrics: &Metrics, observations: &mut Observations) {
    let mut results = RESULTS.iter().filter_map(|name| metrics.get(name.as_str()));
    let Some(result) = results.find(|result| result.numbers.len() > 1) else { return };
    let count = result.numbers.len() as f64;
    let mean = mean(result);
    let squares: f64 = result.numbers.iter().map(|(_, number)| (number - mean).powi(2)).sum();
    let noise = (squares / (count - 1.0)).sqrt() / mean;
    for (name, value) in [(metric::NOISE, noise), (metric::REPETITIONS, count)] {
        if !metrics.contains_key(name.as_str()) {
            observations.number(job, name, value);
        }
    }
}

fn mean(entry: &Entry) -> f64 {
    entry.numbers.iter().map(|(_, number)| number).sum::<f64>() / entry.numbers.len() as f64
}

/// What was found only once, such as a setting in the heading, stays a plain value.
pub fn samples(
    reader: &DeclaredReader,
    entries: Entries,
    count: usize,
    times: &Times,
    source: &str,
) -> Observations {
    let mut observations = Observations::new(&reader.name);
    let has_times = times.ends.len() > 1;
    let axis = if has_times { axis_ending_at(&times.ends, 0.0) } else { Axis::regular(count, 1.0) };
    observations.clock = times.first_clock.map(|clock| clock.plus(-axis.lengths()[0]));
    if count > 1 && !has_times {
        let remedy = "if they are not, give the reader a group called `time`";
        let source = source.into();
        observations.note(TimingNote::SampleLengthAssumed { source, seconds: 1.0, remedy });
    }
    for (entity, metrics) in entries {
        if entity.kind == kind::JOB {
            describe_job(reader, &entity, &metrics, &mut observations);
        }
        for (name, entry) in metrics {
            let data = series(&entry, &axis).map_or_else(|| entry.data.clone(), Data::Timed);
            let mut reading = reading(&entity, &name, &entry, data);
            reading.quality.assumed_interval = count > 1 && !has_times;
            observations.readings.push(reading);
        }
    }
    observations
}

fn series(entry: &Entry, axis: &Arc<Axis>) -> Option<Timed> {
    let [(first, _), .., (last, _)] = entry.numbers[..] else { return None };
    let mut values = vec![f64::NAN; last - first + 1];
    for &(sample, number) in &entry.numbers {
        values[sample - first] = number;
    }
    Timed::new(Arc::clone(axis), first, values).filter(|_| last < axis.len())
}

/// The totals go first, since one of them may begin the snapshot that the rest belongs to.
pub fn snapshot(reader: &DeclaredReader, entries: Entries, snapshots: &mut Snapshots) {
    let mut facts = Vec::new();
    for (entity, metrics) in &entries {
        for (name, entry) in metrics {
            let is_total = reader.totals.iter().any(|total| total.text == *name);
            match entry.data {
                Data::Number(value) if is_total => snapshots.named_total(entity, name, value),
                _ => facts.push(reading(entity, name, entry, entry.data.clone())),
            }
        }
    }
    snapshots.current.readings.extend(facts);
}

fn reading(entity: &EntityKey, name: &str, entry: &Entry, data: Data) -> Reading {
    Reading { scale: entry.scale, line: entry.line, ..Reading::new(entity, name, data) }
}
