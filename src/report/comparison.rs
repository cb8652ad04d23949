//! The report of `xio compare`. These types are its JSON, so fields are only ever added.

use serde::Serialize;

use super::build::rounded;
use super::json::{Report, SCHEMA};
use super::text::words;
use crate::engine::compare::{Compared, Outcome, Shift, Standing};
use crate::model::Quantity;

#[derive(Serialize)]
pub struct Comparison<'r> {
    schema: u32,
    before: Side<'r>,
    after: Side<'r>,
    /// Of the first result. Above 1 is better.
    gain: Option<f64>,
    /// That of the highest-ranked finding that was fixed or got better.
    predicted_gain: Option<f64>,
    results: Vec<Figure>,
    findings: Vec<Change<'r>>,
    configuration: Vec<Setting>,
}

#[derive(Serialize)]
struct Side<'r> {
    runs: usize,
    /// A command or a benchmark did not finish well.
    failed: bool,
    summary: &'r [String],
    notes: &'r [String],
}

#[derive(Serialize)]
struct Figure {
    role: String,
    metric: &'static str,
    unit: String,
    before: Vec<f64>,
    after: Vec<f64>,
    /// Their geometric means, as people write them.
    display: [String; 2],
    gain: f64,
    interval: Option<[f64; 2]>,
    exceeds_noise: Option<bool>,
}

#[derive(Serialize)]
struct Change<'r> {
    rule: &'r str,
    role: String,
    title: &'r str,
    change: Shift,
    /// The time that it costs for the same work, after over before.
    cost_ratio: Option<f64>,
    before: Option<Found>,
    after: Option<Found>,
}

#[derive(Serialize)]
struct Found {
    id: usize,
    level: &'static str,
    severity: f64,
    gain: Option<f64>,
    subjects: usize,
    runs: usize,
}

#[derive(Serialize)]
struct Setting {
    role: String,
    name: &'static str,
    before: Vec<String>,
    after: Vec<String>,
}

impl<'r> Comparison<'r> {
    pub fn new(compared: Compared, reports: &'r [Report; 2], runs: [usize; 2]) -> Self {
        let [before, after] = [0, 1].map(|side| Side {
            runs: runs[side],
            failed: reports[side].notes.iter().any(|note| {
                note.starts_with("The command failed") || note.starts_with("The command is still")
            }) || reports[side]
                .findings
                .iter()
                .any(|finding| finding.rule == "benchmark_failed"),
            summary: &reports[side].summary,
            notes: &reports[side].notes,
        });
        let mut findings = Vec::new();
        for trajectory in compared.findings {
            let finding =
                |side: usize| Some(&reports[side].findings[trajectory.sides[side].as_ref()?.index]);
            let [before, after] = [0, 1].map(|side| {
                let (finding, &Standing { subjects, runs, severity, .. }) =
                    finding(side).zip(trajectory.sides[side].as_ref())?;
                Some(Found {
                    id: finding.id,
                    level: finding.level.name(),
                    severity: rounded(severity),
                    gain: finding.gain,
                    subjects,
                    runs,
                })
            });
            findings.extend(finding(1).or(finding(0)).map(|finding| Change {
                rule: &finding.rule,
                role: trajectory.role,
                title: &finding.title,
                change: trajectory.shift,
                cost_ratio: trajectory.cost_ratio.map(rounded),
                before,
                after,
            }));
        }
        let helped = findings
            .iter()
            .filter(|change| change.change <= Shift::Better)
            .filter_map(|change| change.before.as_ref());
        let configuration = compared.settings.into_iter().map(|difference| {
            let [before, after] =
                difference.values.map(|values| values.iter().map(words).collect());
            Setting { role: difference.role, name: difference.name, before, after }
        });
        Self {
            schema: SCHEMA,
            before,
            after,
            gain: compared.results.first().map(|result| rounded(result.gain.value)),
            predicted_gain: helped.min_by_key(|found| found.id).and_then(|found| found.gain),
            results: compared.results.into_iter().map(figure).collect(),
            configuration: configuration.collect(),
            findings,
        }
    }
}

fn figure(Outcome { role, metric, unit, values, gain }: Outcome) -> Figure {
    let display = values.each_ref().map(|values| {
        let value =
            (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp();
        Quantity { value, unit }.to_string()
    });
    let [before, after] = values;
    Figure {
        role,
        metric,
        unit: unit.dimension.symbol(),
        before,
        after,
        display,
        gain: rounded(gain.value),
        interval: gain.interval.map(|ends| ends.map(rounded)),
        exceeds_noise: gain.exceeds_noise(),
    }
}
