//! Prometheus's exposition text, and OpenMetrics. A file holds one or more scrapes of one host.

mod machine;
mod sample;

use std::collections::{BTreeMap, BTreeSet};

pub use machine::{CLOCK, DESCRIPTIONS, describe};

use super::{ParseError, Runs, numbered};
use crate::model::{Clock, Labelled, Observations, Snapshot};
use sample::Sample;

pub const TOOL: &str = "prometheus";

/// Two scrapes make one sample, and are snapshots that further files may add to.
const FEWEST_SCRAPES_OF_SERIES: usize = 3;
const LINES_SEARCHED: usize = 200;
const METRIC_TYPES: [&str; 4] = [" counter", " gauge", " untyped", " unknown"];
const NODE_EXPORTER_PREFIX: &str = "node_";

pub fn detect(text: &str) -> bool {
    text.lines().take(LINES_SEARCHED).any(|line| {
        is_type_comment(line.trim())
            || (line.starts_with(NODE_EXPORTER_PREFIX) && Sample::parse(line).is_some())
    })
}

pub fn read(text: &str) -> Runs {
    let mut scrapes = Vec::new();
    let mut scrape = Scrape::default();
    for (line_number, line) in numbered(text) {
        let line = line.trim();
        if let Some(sample) = Sample::parse(line) {
            // A series that comes again begins the next scrape.
            if !scrape.identities.insert(sample.identity()) {
                scrapes.push(std::mem::take(&mut scrape));
                scrape.identities.insert(sample.identity());
            }
            scrape.add(sample);
        } else if begins_like_sample(line) {
            return Err(ParseError::damaged(line_number, "a series and its value", line));
        }
    }
    scrapes.push(scrape);
    let times: Option<Vec<f64>> =
        scrapes.iter().map(|scrape| scrape.time.filter(|time| time.is_finite())).collect();
    let ascend = |times: &Vec<f64>| times.is_sorted_by(|earlier, later| earlier < later);
    match times.filter(ascend).filter(|times| times.len() >= FEWEST_SCRAPES_OF_SERIES) {
        Some(times) => Ok(vec![as_series(scrapes, times)?]),
        None => scrapes.into_iter().map(Scrape::into_observations).collect(),
    }
}

/// The scrapes as a server would give them, so that a gauge has its course and not only its end.
fn as_series(scrapes: Vec<Scrape>, times: Vec<f64>) -> Result<Observations, ParseError> {
    let mut by_identity = BTreeMap::new();
    for (index, scrape) in scrapes.into_iter().enumerate() {
        for Labelled { name, labels, values } in scrape.series {
            let all =
                by_identity.entry((name, labels)).or_insert_with(|| vec![f64::NAN; times.len()]);
            all[index] = values[0];
        }
    }
    let series =
        by_identity.into_iter().map(|((name, labels), values)| Labelled { name, labels, values });
    let whole = Scrape { series: series.collect(), time: Some(times[0]), ..Scrape::default() };
    Ok(Observations { scrapes: times, snapshot: None, ..whole.into_observations()? })
}

fn is_type_comment(line: &str) -> bool {
    line.starts_with("# TYPE ") && METRIC_TYPES.iter().any(|name| line.ends_with(name))
}

fn begins_like_sample(line: &str) -> bool {
    let name = line.split(['{', ' ']).next().unwrap_or_default();
    name.starts_with(NODE_EXPORTER_PREFIX) || (name.contains('_') && line.contains('{'))
}

#[derive(Default)]
struct Scrape {
    series: Vec<Labelled>,
    /// The name and the labels of each series.
    identities: BTreeSet<(String, BTreeMap<String, String>)>,
    /// In seconds since 1970.
    time: Option<f64>,
}

impl Scrape {
    fn add(&mut self, sample: Sample) {
        let Sample { name, labels, value, time } = sample;
        // The host's own clock is better than a timestamp.
        if name == CLOCK {
            self.time = Some(value);
        } else if self.time.is_none() {
            self.time = time;
        }
        self.series.push(Labelled { name, labels, values: vec![value] });
    }

    fn into_observations(self) -> Result<Observations, ParseError> {
        let hosts: BTreeSet<&String> =
            self.series.iter().filter_map(|series| series.labels.get("instance")).collect();
        if hosts.len() > 1 {
            let message = format!("it holds the series of {} hosts", hosts.len());
            return Err(ParseError::new(message, "ask the server, with --prometheus URL"));
        }
        let time = self.time.filter(|time| time.is_finite());
        let mut observations = Observations {
            labelled: self.series,
            snapshot: Some(Snapshot { at: time, has_ratios: true }),
            clock: time.map(Clock::utc),
            ..Observations::new(TOOL)
        };
        describe(&mut observations);
        Ok(observations)
    }
}
