//! Gathers rows, which may come table by table, into series. One file may hold several runs.

use std::sync::Arc;

use indexmap::IndexMap;

use super::banner::Banner;
use super::columns::{MetricValue, Subject, ValueKind};
use super::fields::Field;
use crate::import::clock;
use crate::linux::disks;
use crate::model::{
    Axis, Clock, Data, EntityKey, MetricName, Note, Observations, Reading, Span, Timed, kind,
    metric,
};

/// Times are printed in whole seconds, so a sample may seem to start this long after the one before
/// it ended. A longer time between them is a gap.
const MAX_ROUNDING_SECONDS: f64 = 1.5;
/// An interval that is over this many times as long as the first is a gap in the monitoring.
const MAX_USUAL_INTERVAL_RATIO: f64 = 2.0;

/// The time that a row covers.
#[derive(Clone, Copy)]
pub enum Period {
    Sample(Span),
    /// An average since boot, or over the samples. It is used only if there are no samples.
    Overall,
}

impl Period {
    /// A row that has no length is an average since boot.
    pub fn ending_at(end: f64, seconds: f64) -> Self {
        if seconds > 0.0 { Self::Sample(Span { start: end - seconds, end }) } else { Self::Overall }
    }
}

pub struct Timeline {
    tool: &'static str,
    /// The moment that is time 0 of the rows' periods.
    pub clock: Option<Clock>,
    banner: Option<Banner>,
    /// How many banners there have been.
    invocation: usize,
    /// The series of the current run, and the spans of its samples.
    series: IndexMap<EntityKey, Vec<Series>>,
    spans: Vec<Span>,
    process_names: IndexMap<EntityKey, String>,
    finished_runs: Vec<Observations>,
}

impl Timeline {
    pub fn new(tool: &'static str) -> Self {
        Self {
            tool,
            clock: None,
            banner: None,
            invocation: 0,
            series: IndexMap::new(),
            spans: Vec::new(),
            process_names: IndexMap::new(),
            finished_runs: Vec::new(),
        }
    }

    /// Converts a printed time to the timeline's seconds. The first one also sets its clock.
    pub fn seconds_at(&mut self, moment: Clock, previous_seconds: Option<f64>) -> f64 {
        let seconds = clock::seconds_following(moment, previous_seconds);
        self.clock.get_or_insert(moment.plus(-seconds));
        seconds
    }

    /// Notes that a tool was started. On the same host, that begins another run only once a series
    /// comes again: `sar -u` and then `sar -d` are one run.
    pub fn begin_invocation(&mut self, banner: Banner) {
        if self.banner.as_ref().is_some_and(|earlier| earlier.host != banner.host) {
            self.end_run();
        }
        self.banner = Some(banner);
        self.invocation += 1;
    }

    pub fn add_row(&mut self, period: Period, subject: Subject<'_>, fields: &[Field<'_>]) {
        let entity = subject.entity();
        let values = subject.values(fields);
        if self.restarts_a_series(&entity, period, &values) {
            self.end_run();
        }
        if let Subject::Process { name, .. } = subject {
            // With its whole command line, a program goes by its path.
            let program = name.rsplit('/').next().filter(|_| name.starts_with(['/', '.']));
            self.process_names
                .entry(entity.clone())
                .or_insert_with(|| program.unwrap_or(name).into());
        }
        let known = self.series.entry(entity).or_default();
        for value in values {
            match known.iter_mut().find(|series| series.metric == value.metric) {
                Some(series) => series.add(period, value.value),
                None => known.push(Series::starting_with(&value, period, self.invocation)),
            }
        }
        if let Period::Sample(span) = period
            && self.spans.last() != Some(&span)
        {
            self.spans.push(span);
        }
    }

    pub fn finish(mut self) -> Vec<Observations> {
        self.end_run();
        self.finished_runs
    }

    /// Whether a row is of a series that an earlier invocation gave, or that has got further.
    fn restarts_a_series(
        &self,
        entity: &EntityKey,
        period: Period,
        values: &[MetricValue],
    ) -> bool {
        let Some(known) = self.series.get(entity) else { return false };
        known.iter().any(|series| {
            let is_over = series.invocation != self.invocation || series.ends_after(period);
            is_over && values.iter().any(|value| value.metric == series.metric)
        })
    }

    fn end_run(&mut self) {
        let mut observations = Observations::new(self.tool);
        let edges = edges_of(std::mem::take(&mut self.spans));
        if edges.len() > 1 {
            self.add_samples(&mut observations, &edges);
        } else {
            self.add_averages(&mut observations);
        }
        self.series.clear();
        if observations.is_empty() {
            return;
        }
        for (process, name) in std::mem::take(&mut self.process_names) {
            observations.text(&process, metric::NAME, name.as_str());
        }
        disks::mark(&mut observations);
        if let Some(banner) = &self.banner {
            banner.add_to(&mut observations);
        }
        self.finished_runs.push(observations);
    }

    fn add_samples(&self, observations: &mut Observations, edges: &[f64]) {
        let start = edges[0];
        let axis = Axis::new(edges.iter().map(|edge| edge - start).collect());
        observations.clock = self.clock.map(|clock| clock.plus(start));
        for (entity, known) in &self.series {
            for series in known.iter().filter(|series| !series.samples.is_empty()) {
                let mut values = series.values_between(edges, &axis);
                let is_process_counter =
                    entity.kind == kind::PROCESS && matches!(series.kind, ValueKind::CounterRate);
                if entity.kind == kind::DISK || is_process_counter {
                    fill_in_idle_samples(&mut values, &axis);
                }
                if let Some(timed) = Timed::new(Arc::clone(&axis), 0, values) {
                    observations.readings.push(series.reading(entity, Data::Timed(timed)));
                }
            }
        }
    }

    fn add_averages(&self, observations: &mut Observations) {
        for (entity, known) in &self.series {
            for series in known {
                let Some(value) = series.overall else { continue };
                let data = match series.kind {
                    ValueKind::Gauge => Data::Number(value),
                    ValueKind::CounterRate => Data::Total { value, seconds: Some(1.0) },
                };
                let mut reading = series.reading(entity, data);
                reading.quality.other_time = true;
                observations.readings.push(reading);
            }
        }
        observations.note(Note::caveat(format!(
            "{} gave one report, which may be the average since boot, so it counts for less. For \
             samples, give it an interval and a count.",
            self.tool
        )));
    }
}

/// The times at which the samples of all the tables begin and end, in order.
fn edges_of(mut spans: Vec<Span>) -> Vec<f64> {
    spans.sort_by(|left, right| left.end.total_cmp(&right.end));
    let mut edges: Vec<f64> = Vec::new();
    for span in spans {
        if edges.last().is_none_or(|&last| span.start > last + MAX_ROUNDING_SECONDS) {
            edges.push(span.start);
        }
        if edges.last().is_some_and(|&last| span.end > last) {
            edges.push(span.end);
        }
    }
    edges
}

/// An idle process has no row, nor has an idle disk with -z, so a missing value is zero. That does
/// not hold in the last report, which may be cut, nor in a long interval, when nothing was watched.
fn fill_in_idle_samples(values: &mut [f64], axis: &Axis) {
    let lengths = axis.lengths();
    let longest_usual = lengths[0] * MAX_USUAL_INTERVAL_RATIO;
    for index in 0..axis.len() - 1 {
        if values[index].is_nan() && lengths[index] <= longest_usual {
            values[index] = 0.0;
        }
    }
}

/// One metric of one entity.
struct Series {
    metric: MetricName,
    kind: ValueKind,
    /// The invocation that it began in.
    invocation: usize,
    samples: Vec<Sample>,
    overall: Option<f64>,
}

struct Sample {
    end: f64,
    value: f64,
}

impl Series {
    fn starting_with(first: &MetricValue, period: Period, invocation: usize) -> Self {
        let MetricValue { metric, kind, value } = *first;
        let mut series = Self { metric, kind, invocation, samples: Vec::new(), overall: None };
        series.add(period, value);
        series
    }

    fn add(&mut self, period: Period, value: f64) {
        match period {
            Period::Sample(span) => self.samples.push(Sample { end: span.end, value }),
            Period::Overall => self.overall = Some(value),
        }
    }

    fn ends_after(&self, period: Period) -> bool {
        match (self.samples.last(), period) {
            (Some(last), Period::Sample(span)) => last.end > span.end,
            _ => false,
        }
    }

    /// A value for each interval between the edges, or NaN where there is none. `axis` has the same
    /// intervals, counted from 0.
    fn values_between(&self, edges: &[f64], axis: &Axis) -> Vec<f64> {
        let interval_ends = &edges[1..];
        let mut values = vec![f64::NAN; axis.len()];
        for sample in &self.samples {
            let index = interval_ends.partition_point(|&end| end < sample.end).min(axis.len() - 1);
            values[index] = match self.kind {
                ValueKind::Gauge => sample.value,
                ValueKind::CounterRate => sample.value * axis.lengths()[index],
            };
        }
        values
    }

    fn reading(&self, entity: &EntityKey, data: Data) -> Reading {
        Reading::new(entity, self.metric.as_str(), data)
    }
}
