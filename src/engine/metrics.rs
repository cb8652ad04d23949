//! Everything that is known about a run, one row for each entity and metric.

use std::collections::HashMap;

use super::diagnosis::{Shown, Subject};
use super::eval::Evaluator;
use super::outcome::counted;
use crate::lang::Program;
use crate::model::{Data, Nature, Quantity, Reading, Scale, Span, Unit};

#[derive(Debug)]
pub struct MetricRow {
    pub subject: Subject,
    pub name: String,
    /// Over the whole run.
    pub value: Shown,
    /// `None` for a value that a formula gave.
    pub source: Option<String>,
    /// The name is a tool's own, which no rule can use.
    pub raw: bool,
    pub counted: f64,
    pub samples: Vec<Sample>,
}

#[derive(Debug)]
pub struct Sample {
    pub span: Span,
    /// NaN in a gap.
    pub value: f64,
}

pub fn metrics(program: &Program, data: &super::Data) -> Vec<MetricRow> {
    let mut rows = Vec::new();
    for (index, run) in data.runs.iter().enumerate() {
        let evaluator = Evaluator::new(program, run, &data.overrides).within(data.timing.span);
        for entity in run.entities() {
            for &id in &program.vocabulary.kind(run.kind(entity)).metrics {
                let (metric, measurement) =
                    (program.vocabulary.metric(id), run.measurement(entity, id));
                let value = evaluator.metric(entity, id);
                // Derived truths and formulas that fell back on defaults say nothing of what was read.
                let informative = measurement.is_some()
                    || (value.number().is_some() && !value.trace.sources().read.is_empty());
                let shown = evaluator.show(&value, metric.value.into());
                if informative
                    && (metric.nature != Nature::Derived || matches!(shown, Shown::Quantity(_)))
                {
                    rows.push(MetricRow {
                        subject: Subject { run: index, entity: run.key(entity).clone() },
                        name: metric.name.clone(),
                        value: shown,
                        source: measurement.map(|measurement| measurement.source.to_string()),
                        raw: false,
                        counted: measurement.map_or(1.0, counted),
                        samples: measurement
                            .map_or_else(Vec::new, |measurement| samples(&measurement.data)),
                    });
                }
            }
        }
        rows.extend(run.raw.iter().map(|(reading, source)| raw_row(index, reading, source)));
    }
    // Each entity's rows together, and entities in the order in which they were met.
    let mut order = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        order.entry(row.subject.clone()).or_insert(index);
    }
    rows.sort_by_cached_key(|row| order.get(&row.subject).copied());
    rows
}

fn raw_row(run: usize, reading: &Reading, source: &str) -> MetricRow {
    let unit = if let Scale::Stated(unit) = reading.scale { unit } else { Unit::PLAIN };
    let quantity = |value: f64| Shown::Quantity(Quantity { value, unit });
    MetricRow {
        subject: Subject { run, entity: reading.entity.clone() },
        name: reading.name.clone(),
        value: match &reading.data {
            Data::Text(text) => Shown::Text(text.clone()),
            Data::Number(value) | Data::Total { value, .. } => quantity(*value),
            Data::Timed(timed) if unit.is_level() => quantity(timed.mean(Span::ALL)),
            Data::Timed(timed) => quantity(timed.count(Span::ALL).0),
        },
        source: Some(source.into()),
        raw: true,
        counted: reading.quality.counted,
        samples: samples(&reading.data),
    }
}

fn samples(data: &Data) -> Vec<Sample> {
    let Data::Timed(timed) = data else { return Vec::new() };
    timed
        .values
        .iter()
        .zip(timed.first..)
        .map(|(&value, index)| Sample { span: timed.axis.interval(index), value })
        .collect()
}
