//! One share over time, for each of many CPUs or hosts.

use crate::engine::Evaluator;
use crate::lang::figures::TABLE;
use crate::model::{Axis, EntityId, Span, Timed};

/// A longer series is averaged to this many steps.
const MAX_COLUMNS: usize = 120;
/// A smaller share has the shade of zero.
const LEAST_VISIBLE_SHARE: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct HeatMap {
    pub title: &'static str,
    pub rows: Vec<HeatRow>,
}

#[derive(Clone, Debug)]
pub struct HeatRow {
    pub name: String,
    /// It is the subject of a finding.
    pub is_marked: bool,
    pub shares: Timed,
}

impl HeatMap {
    /// `None` unless it has several rows, and something to see in one of them.
    pub fn new(title: &'static str, rows: Vec<HeatRow>) -> Option<Self> {
        let shows_something =
            |row: &HeatRow| row.shares.values.iter().any(|&share| share >= LEAST_VISIBLE_SHARE);
        (rows.len() > 1 && rows.iter().any(shows_something)).then_some(Self { title, rows })
    }

    /// The time that any row has samples for, in as many equal steps as the longest row has.
    pub fn columns(&self) -> Vec<Span> {
        let spans = self.rows.iter().map(|row| row.shares.span());
        let Some(span) = spans.reduce(Span::hull) else { return Vec::new() };
        let count = self.rows.iter().map(|row| row.shares.values.len()).max().unwrap_or(1);
        span.windows(span.seconds() / count as f64)
    }
}

/// The maps of one machine. `subjects` are those of the findings.
pub fn maps(evaluator: &Evaluator<'_>, subjects: &[EntityId], span: Option<Span>) -> Vec<HeatMap> {
    let Some(span) = span else { return Vec::new() };
    let source = &TABLE.heat_maps;
    let map = |(name, title): (&String, &'static String)| {
        let row = |entity: EntityId| {
            let key = evaluator.run.key(entity);
            Some(HeatRow {
                name: format!("{} {}", key.kind.to_uppercase(), key.id()),
                is_marked: subjects.contains(&entity),
                shares: averaged(evaluator, entity, name, span)?,
            })
        };
        HeatMap::new(title, evaluator.drawn_by(source).into_iter().filter_map(row).collect())
    };
    source.metrics.iter().filter_map(map).collect()
}

/// One host's series for each of a fleet's maps.
pub fn host_rows(evaluator: &Evaluator<'_>) -> Vec<Option<Timed>> {
    let source = &TABLE.fleet_heat_maps;
    let span = evaluator.run.span().map(|span| span.shared(evaluator.span()));
    let host = evaluator.drawn_by(source).pop();
    source.metrics.keys().map(|name| averaged(evaluator, host?, name, span?)).collect()
}

fn averaged(evaluator: &Evaluator<'_>, entity: EntityId, name: &str, span: Span) -> Option<Timed> {
    let samples = evaluator.samples(entity, evaluator.metric_called(entity, name)?)?;
    let span = Some(samples.span().shared(span)).filter(|span| span.seconds() > 0.0)?;
    let windows = span.windows(span.seconds() / samples.values.len().min(MAX_COLUMNS) as f64);
    let edges = windows.iter().map(|window| window.start).chain([span.end]).collect();
    Timed::new(Axis::new(edges), 0, windows.iter().map(|&window| samples.mean(window)).collect())
}
