//! A metric's value in each window: its measurement, or else its formula.

use std::ops::Range;
use std::sync::Arc;

use super::column::{Column, UNKNOWN, finite};
use super::context::{Context, Counters};
use super::frame::{Frame, Windows};
use super::trace::{Node, Trace};
use super::value::{Cover, Value};
use super::variables::Variables;
use super::{Evaluator, loops};
use crate::model::{
    Axis, Data, EntityId, Measurement, MetricId, MetricName, Nature, Span, Timed, metric,
};

/// The facts that say how long something lasted. In a part of the run, they are that part's.
const DURATIONS: [MetricName; 3] = [metric::DURATION, metric::RECORDED_TIME, metric::LOGGED_TIME];

/// Samples that leave less than this share of their span uncovered have no gap, only rounding.
const SMALLEST_GAP: f64 = 1e-9;

impl<'p> Evaluator<'p> {
    /// A metric over the whole run.
    pub fn metric(&self, entity: EntityId, metric: MetricId) -> Value {
        let context = self.whole_run(&Variables::default());
        self.fuel.during(|| self.read(Some(entity), metric, &context))
    }

    /// A metric at each sample of the readings behind it. A counter comes as a rate.
    pub fn samples(&self, entity: EntityId, metric: MetricId) -> Option<Timed> {
        let axis = self.metric(entity, metric).cover?.axis;
        let context = Context {
            frame: self.frames.per_sample(&axis, 0..axis.len(), self.frames.whole()),
            variables: Variables::default(),
            counters: match self.program.vocabulary.metric(metric).nature {
                Nature::Counter => Counters::PerSecond,
                _ => Counters::Count,
            },
        };
        let column = self.fuel.during(|| self.read(Some(entity), metric, &context)).column;
        let values = (0..axis.len()).map(|index| column.at(index)).collect();
        Timed::new(axis, 0, values)
    }

    /// Without an entity the value is unknown, and its trace says what would have been read.
    pub(super) fn read(
        &self,
        entity: Option<EntityId>,
        metric: MetricId,
        context: &Context<'p>,
    ) -> Value {
        let key = (entity, metric, context.counters);
        if let Some(value) = context.frame.cached(key) {
            return value;
        }
        let steps_before = self.fuel.steps_taken();
        let value = match entity.map(|entity| (entity, self.run.measurement(entity, metric))) {
            Some((entity, Some(measurement))) => {
                self.measured(entity, metric, measurement, context)
            }
            Some((entity, None)) => self.computed(Some(entity), metric, context),
            None => Value::unknown(self.computed(None, metric, context).trace),
        };
        context.frame.cache(key, &value, self.fuel.steps_taken() - steps_before);
        value
    }

    /// If the formula has no value, a metric that could be given is reported as missing itself.
    /// A derived metric is reported as what it is derived from.
    fn computed(&self, entity: Option<EntityId>, metric: MetricId, context: &Context<'p>) -> Value {
        let is_derived = self.program.vocabulary.metric(metric).nature == Nature::Derived;
        if let Some(formula) = self.program.formulas.get(&metric)
            && (is_derived || entity.is_some())
        {
            let value = self.eval(formula, &context.with_variables(Variables::of_entity(entity)));
            if is_derived || !value.is_unknown() {
                return value;
            }
        }
        Value::unknown(Trace::of(Node::Missing(metric)))
    }

    fn measured(
        &self,
        entity: EntityId,
        metric: MetricId,
        measurement: &Measurement,
        context: &Context<'p>,
    ) -> Value {
        let value = match &measurement.data {
            Data::Text(text) => self.text(text),
            Data::Number(number) => {
                Value::plain(self.fact(entity, metric, *number, &context.frame))
            }
            Data::Total { .. } if !context.frame.is_all_time() => Value::UNKNOWN,
            Data::Total { value, .. } if context.counters == Counters::Count => {
                Value::plain(*value)
            }
            Data::Total { value, seconds } => match seconds.filter(|&seconds| seconds > 0.0) {
                Some(seconds) => Value::plain(value / seconds),
                None => return Value::unknown(self.missing_duration()),
            },
            Data::Timed(timed) => {
                let nature = self.program.vocabulary.metric(metric).nature;
                sampled(timed, nature, &measurement.source, context)
            }
        };
        let node =
            if value.is_unknown() { Node::Missing(metric) } else { Node::Read(entity, metric) };
        value.with_trace(Trace::of(node))
    }

    /// A number holds in every window, except that a duration is cut to the window.
    fn fact(&self, entity: EntityId, metric: MetricId, number: f64, frame: &Frame) -> f64 {
        let name = &self.program.vocabulary.metric(metric).name;
        let is_part_of_run = !frame.is_all_time() && !frame.is_per_sample();
        if !is_part_of_run || DURATIONS.iter().all(|duration| name != duration) {
            return number;
        }
        match self.lifetime(entity) {
            Some(lifetime) => lifetime.shared(frame.span()).seconds().min(number),
            None => UNKNOWN,
        }
    }

    /// The time in which the entity has samples.
    fn lifetime(&self, entity: EntityId) -> Option<Span> {
        let series = self.run.series(&self.program.vocabulary, entity);
        let own = series.map(|(_, timed)| timed.span()).reduce(Span::hull);
        if own.is_none() && entity == self.run.experiment() { self.run.span() } else { own }
    }

    /// A total has a rate only once the run's duration is given.
    fn missing_duration(&self) -> Trace {
        let duration = self.metric_id(self.run.experiment(), metric::DURATION);
        duration.map_or(Trace::EMPTY, |duration| Trace::of(Node::Missing(duration)))
    }
}

fn sampled(timed: &Timed, nature: Nature, source: &Arc<str>, context: &Context<'_>) -> Value {
    match &context.frame.windows {
        Windows::One(window) => Value {
            column: Column::One(in_window(timed, nature, context.counters, *window)),
            trace: Trace::EMPTY,
            cover: Some(Cover {
                axis: Arc::clone(&timed.axis),
                source: Arc::clone(source),
                span: timed.span().shared(*window),
            }),
        },
        Windows::Samples { axis, intervals, .. } => Value {
            column: in_each_sample(timed, nature, context.counters, axis, intervals.clone()),
            trace: Trace::EMPTY,
            cover: None,
        },
    }
}

fn in_window(timed: &Timed, nature: Nature, counters: Counters, window: Span) -> f64 {
    match nature {
        Nature::Counter => counter_in_window(timed, counters, window),
        Nature::Gauge => timed.mean(window),
        Nature::Fact | Nature::Derived => timed.constant(window),
    }
}

fn counter_in_window(timed: &Timed, counters: Counters, window: Span) -> f64 {
    let (count, sampled_seconds) = timed.count(window);
    if sampled_seconds <= 0.0 {
        return UNKNOWN;
    }
    if counters == Counters::PerSecond {
        return count / sampled_seconds;
    }
    // A gap is not zero: it is taken to be like the samples around it.
    let spanned_seconds = timed.span().shared(window).seconds();
    let has_gaps = sampled_seconds < spanned_seconds * (1.0 - SMALLEST_GAP);
    if has_gaps { count * spanned_seconds / sampled_seconds } else { count }
}

fn in_each_sample(
    timed: &Timed,
    nature: Nature,
    counters: Counters,
    axis: &Arc<Axis>,
    intervals: Range<usize>,
) -> Column {
    if !Arc::ptr_eq(&timed.axis, axis) {
        let windows = intervals.map(|index| axis.interval(index));
        return windows.map(|window| in_window(timed, nature, counters, window)).collect();
    }
    let is_every_value = intervals == (timed.first..timed.first + timed.values.len());
    let values = if is_every_value {
        Arc::clone(&timed.values)
    } else {
        Arc::new(intervals.clone().map(|index| timed.at(index)).collect())
    };
    if counters == Counters::Count {
        return Column::Many(values);
    }
    let lengths = &axis.lengths()[intervals];
    Column::Many(Arc::new(loops::zip(&values, lengths, |count, seconds| finite(count / seconds))))
}
