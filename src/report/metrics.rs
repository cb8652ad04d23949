//! What was read, as `xio metrics` shows it.

use serde::Serialize;

use super::RenderError;
use super::build::value_and_unit;
use super::json::{SCHEMA, Subject, Value, pretty};
use super::pages::METRICS;
use super::text::words;
use crate::engine::MetricRow;

/// Whether each interval's value is listed too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Samples {
    Listed,
    LeftOut,
}

#[derive(Serialize)]
struct Listing<'m> {
    schema: u32,
    metrics: Vec<Row<'m>>,
    notes: &'m [String],
}

#[derive(Serialize)]
struct Row<'m> {
    entity: Subject,
    name: &'m str,
    value: Value,
    unit: String,
    source: &'m str,
    display: String,
    /// The name is the tool's own, not the vocabulary's.
    raw: bool,
    counted: f64,
    /// Start, end and value.
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<Vec<(f64, f64, Option<f64>)>>,
}

fn listing<'m>(rows: &'m [MetricRow], notes: &'m [String], samples: Samples) -> Listing<'m> {
    let runs = rows.last().map_or(1, |row| row.subject.run + 1);
    let row = |row: &'m MetricRow| {
        let (value, unit) = value_and_unit(&row.value);
        let listed = row.samples.iter().map(|sample| {
            (sample.span.start, sample.span.end, Some(sample.value).filter(|value| !value.is_nan()))
        });
        Row {
            entity: Subject::new(&row.subject, runs),
            name: &row.name,
            value,
            unit,
            source: row.source.as_deref().unwrap_or("formula"),
            display: words(&row.value),
            raw: row.raw,
            counted: row.counted,
            samples: (samples == Samples::Listed).then(|| listed.collect()),
        }
    };
    Listing { schema: SCHEMA, metrics: rows.iter().map(row).collect(), notes }
}

pub fn metrics_json(rows: &[MetricRow], notes: &[String], samples: Samples) -> String {
    pretty(&listing(rows, notes, samples))
}

pub fn metrics_text(
    rows: &[MetricRow],
    notes: &[String],
    samples: Samples,
) -> Result<String, RenderError> {
    METRICS.render(&listing(rows, notes, samples))
}
