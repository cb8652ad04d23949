//! A metric's value in each window: its measurement, or else its formula.

use std::sync::Arc;

use super::Evaluator;
use super::column::{Column, UNKNOWN};
use super::context::{Context, Counters, Variables, Windows};
use super::value::{Cover, Note, Trace, Value};
use crate::lang::Operator;
use crate::model::{Axis, Data, EntityId, Measurement, Metric, MetricId, Nature, Span, Timed};

/// The facts that say how long something lasted. In a part of the run, they are that part's.
const LENGTHS: [&str; 2] = ["duration", "recorded_time"];

impl<'p> Evaluator<'p> {
    /// A metric over the whole run.
    pub fn metric(&self, entity: EntityId, metric: MetricId) -> Value {
        self.fuel.during(|| self.read(Some(entity), metric, &self.whole_run(&Variables::default())))
    }

    /// A metric at each sample of the readings behind it. A counter comes as a rate.
    pub fn samples(&self, entity: EntityId, metric: MetricId) -> Option<Timed> {
        let axis = self.metric(entity, metric).cover?.axis;
        let whole = self.whole_run(&Variables::default());
        let frame =
            self.frame(Windows::Samples { axis: Arc::clone(&axis), outer: whole.frame.clone() });
        let is_counter = self.program.vocabulary.metric(metric).nature == Nature::Counter;
        let at = whole.over(frame).reading(if is_counter {
            Counters::PerSecond
        } else {
            Counters::Count
        });
        let column = self.fuel.during(|| self.read(Some(entity), metric, &at)).column;
        let values = (0..axis.len()).map(|index| column.at(index)).collect();
        Timed::new(axis, 0, values)
    }

    pub(super) fn read(
        &self,
        entity: Option<EntityId>,
        metric: MetricId,
        at: &Context<'p>,
    ) -> Value {
        let Some(entity) = entity else {
            return Value::unknown(self.computed(None, metric, at).trace);
        };
        let key = (entity, metric, at.counters);
        if let Some(value) = at.frame.metrics.borrow().get(&key) {
            return value.clone();
        }
        let value = match self.run.measurement(entity, metric) {
            Some(measurement) => self.measured(entity, metric, measurement, at),
            None => self.computed(Some(entity), metric, at),
        };
        at.frame.metrics.borrow_mut().insert(key, value.clone());
        value
    }

    /// A metric that could be given is reported as missing itself; a derived one, as what it is derived from.
    fn computed(&self, entity: Option<EntityId>, metric: MetricId, at: &Context<'p>) -> Value {
        let derived = self.program.vocabulary.metric(metric).nature == Nature::Derived;
        let formula = self.program.formulas.get(&metric).filter(|_| derived || entity.is_some());
        let value = formula.map(|formula| {
            self.eval(
                formula,
                &at.seeing(Variables::default().with_entity(entity, Trace::default())),
            )
        });
        value
            .filter(|value| derived || !value.is_unknown())
            .unwrap_or_else(|| Value::unknown(Trace::of(Note::Missing(metric))))
    }

    fn measured(
        &self,
        entity: EntityId,
        metric: MetricId,
        measurement: &Measurement,
        at: &Context<'p>,
    ) -> Value {
        let &Metric { nature, ref name, .. } = self.program.vocabulary.metric(metric);
        let whole = matches!(at.frame.windows, Windows::One(Span::ALL));
        let mut cover = None;
        let column = match &measurement.data {
            Data::Text(text) => self.text(text).column,
            Data::Number(value) => Column::One(match at.frame.windows {
                Windows::One(window) if !whole && LENGTHS.contains(&name.as_str()) => self
                    .life(entity)
                    .map_or(UNKNOWN, |life| life.shared(window).seconds().min(*value)),
                _ => *value,
            }),
            Data::Total { .. } if !whole => Column::One(UNKNOWN),
            Data::Total { value, .. } if at.counters == Counters::Count => Column::One(*value),
            Data::Total { value, seconds } => match seconds.filter(|&seconds| seconds > 0.0) {
                Some(seconds) => Column::One(value / seconds),
                None => return Value::unknown(self.missing_duration()),
            },
            Data::Timed(timed) => match &at.frame.windows {
                Windows::One(window) => {
                    let (axis, source) = (Arc::clone(&timed.axis), Arc::clone(&measurement.source));
                    cover = Some(Cover { axis, source, span: timed.span().shared(*window) });
                    Column::One(in_window(timed, nature, at.counters, *window))
                }
                Windows::Samples { axis, .. } => in_samples(timed, nature, at.counters, axis),
            },
        };
        let value = Value { column, trace: Trace::default(), cover };
        let note =
            if value.is_unknown() { Note::Missing(metric) } else { Note::Read(entity, metric) };
        Value { trace: Trace::of(note), ..value }
    }

    fn life(&self, entity: EntityId) -> Option<Span> {
        let own = self
            .run
            .series(&self.program.vocabulary, entity)
            .map(|(_, timed)| timed.span())
            .reduce(Span::hull);
        own.or_else(|| self.run.span().filter(|_| entity == self.run.experiment()))
    }

    /// A total has a rate only once the run's duration is given.
    fn missing_duration(&self) -> Trace {
        let duration = self
            .program
            .vocabulary
            .metrics_named(self.run.kind(self.run.experiment()), "duration")
            .last();
        duration.map_or_else(Trace::default, |duration| Trace::of(Note::Missing(duration)))
    }
}

fn in_window(timed: &Timed, nature: Nature, counters: Counters, window: Span) -> f64 {
    match nature {
        Nature::Counter => {
            let (count, sampled) = timed.count(window);
            let spanned = timed.span().shared(window).seconds();
            match counters {
                _ if sampled <= 0.0 => UNKNOWN,
                Counters::PerSecond => count / sampled,
                // A gap is not zero: it is taken to be like the samples around it.
                Counters::Count if sampled < spanned * (1.0 - 1e-9) => count * spanned / sampled,
                Counters::Count => count,
            }
        }
        Nature::Gauge => timed.mean(window),
        Nature::Fact | Nature::Derived => timed.constant(window),
    }
}

fn in_samples(timed: &Timed, nature: Nature, counters: Counters, axis: &Arc<Axis>) -> Column {
    if !Arc::ptr_eq(&timed.axis, axis) {
        return (0..axis.len())
            .map(|index| in_window(timed, nature, counters, axis.interval(index)))
            .collect();
    }
    let complete = timed.values.len() == axis.len();
    let column = if complete {
        Column::Many(Arc::clone(&timed.values))
    } else {
        (0..axis.len()).map(|index| timed.at(index)).collect()
    };
    match counters {
        Counters::Count => column,
        Counters::PerSecond => {
            column.apply(Operator::Divide, Column::Many(Arc::clone(axis.lengths())))
        }
    }
}
