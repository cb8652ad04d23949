//! Metrics over time, for drawing. Whoever draws them says how many points it has room for.

use crate::engine::Evaluator;
use crate::lang::Type;
use crate::lang::figures::{Source, TABLE};
use crate::model::metric;
use crate::model::{Dimension, EntityId, EntityKey, Metric, MetricId, Nature, Span, Timed, Unit};

/// More entities than this become one curve.
const MAX_SEPARATE_ENTITIES: usize = 2;
const MAX_CURVES: usize = 5;

#[derive(Clone, Debug)]
pub struct Lane {
    pub title: &'static str,
    pub unit: Unit,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug)]
pub struct Curve {
    pub name: String,
    samples: Timed,
    /// The time that is drawn.
    span: Span,
}

/// A stretch of time, with the least and the greatest of its samples.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub span: Span,
    pub low: f64,
    pub high: f64,
}

impl Curve {
    /// The curve in about this many steps at most, so that no spike is lost. A gap has no step.
    pub fn steps(&self, points: usize) -> Vec<Step> {
        let length = self.span.seconds() / points as f64;
        let mut steps: Vec<Step> = Vec::new();
        for (span, value) in self.drawn_samples() {
            match steps.last_mut() {
                Some(last)
                    if last.span.seconds() < length && span.start - last.span.end < length =>
                {
                    last.span.end = span.end;
                    last.low = last.low.min(value);
                    last.high = last.high.max(value);
                }
                _ => steps.push(Step { span, low: value, high: value }),
            }
        }
        steps
    }

    fn drawn_samples(&self) -> impl Iterator<Item = (Span, f64)> {
        let Timed { axis, first, values } = &self.samples;
        let spans =
            (*first..first + values.len()).map(|index| axis.interval(index).shared(self.span));
        let samples = spans.zip(values.iter().copied());
        samples.filter(|(span, value)| !value.is_nan() && span.seconds() > 0.0)
    }
}

/// `subjects` are those of the findings. They keep a curve of their own among many entities.
pub fn lanes(evaluator: &Evaluator<'_>, subjects: &[EntityId], span: Span) -> Vec<Lane> {
    let mut lanes = Vec::new();
    for spec in &TABLE.lanes {
        let lane_from = |source| Drawing { evaluator, source, subjects, span }.lane(&spec.title);
        lanes.extend(spec.from.iter().find_map(lane_from));
    }
    lanes
}

/// Makes the curves of one of a lane's sources.
struct Drawing<'d, 'p> {
    evaluator: &'d Evaluator<'p>,
    source: &'d Source,
    subjects: &'d [EntityId],
    span: Span,
}

/// One entity's samples of one metric.
struct Series {
    entity: EntityId,
    metric: MetricId,
    samples: Timed,
}

impl Drawing<'_, '_> {
    /// `None` if the source has nothing but zeros to draw.
    fn lane(&self, title: &'static str) -> Option<Lane> {
        let entities = self.evaluator.drawn_by(self.source);
        let mut unit = None;
        let mut curves = Vec::new();
        for (name, label) in &self.source.metrics {
            let all: Vec<Series> =
                entities.iter().filter_map(|&entity| self.series(entity, name)).collect();
            if let Some(series) = all.last() {
                unit = Some(drawn_unit(self.evaluator.program.vocabulary.metric(series.metric)));
            }
            curves.extend(self.curves(all, label));
        }
        curves.retain(|curve| curve.drawn_samples().any(|(_, value)| value > 0.0));
        curves.truncate(MAX_CURVES);
        if curves.is_empty() {
            return None;
        }
        Some(Lane { title, unit: unit?, curves })
    }

    fn series(&self, entity: EntityId, name: &str) -> Option<Series> {
        let metric = self.evaluator.metric_called(entity, name)?;
        Some(Series { entity, metric, samples: self.evaluator.samples(entity, metric)? })
    }

    /// The curves of one metric. `label` tells it from the lane's other metrics.
    fn curves(&self, mut all: Vec<Series>, label: &str) -> Vec<Curve> {
        // A tool's own total repeats its parts.
        if all.len() > 1 {
            all.retain(|series| !self.evaluator.is(series.entity, metric::IS_TOTAL));
        }
        let curve = |name: &str, samples| Curve {
            name: format!("{name} {label}").trim().into(),
            samples,
            span: self.span,
        };
        let count = all.len();
        let mut curves = Vec::new();
        if count > MAX_SEPARATE_ENTITIES {
            let words = if self.source.peak { "the highest of" } else { "all" };
            if let Some(merged) = self.merged(&all) {
                curves.push(curve(&format!("{words} {count}"), merged));
            }
            all.retain(|series| self.subjects.contains(&series.entity));
            if all.len() > MAX_SEPARATE_ENTITIES {
                all.clear();
            }
        }
        let label_is_enough = count == 1 && !label.is_empty();
        for series in all {
            let key = self.evaluator.run.key(series.entity);
            let name = if label_is_enough { key.host.clone() } else { name_of(key) };
            curves.push(curve(&name, series.samples));
        }
        curves
    }

    /// The sum or the peak of several series, on the axis of the first.
    fn merged(&self, all: &[Series]) -> Option<Timed> {
        let axis = &all.first()?.samples.axis;
        let merge =
            |so_far: f64, next| if self.source.peak { so_far.max(next) } else { so_far + next };
        let in_interval = |index: usize| {
            let values = all.iter().map(|series| series.samples.mean(axis.interval(index)));
            values.filter(|value| !value.is_nan()).reduce(merge).unwrap_or(f64::NAN)
        };
        Timed::new(axis.clone(), 0, (0..axis.len()).map(in_interval).collect())
    }
}

/// An id that is only a number needs its kind, as in `socket 0`.
fn name_of(key: &EntityKey) -> String {
    if key.key.parse::<u32>().is_ok() { format!("{} {}", key.kind, key.id()) } else { key.id() }
}

/// Counters are drawn as rates.
fn drawn_unit(metric: &Metric) -> Unit {
    let unit = Type::from(metric.value).unit().unwrap_or_default();
    match (metric.nature, unit.dimension) {
        (Nature::Counter, Dimension::SIZE) => Unit::BYTES_A_SECOND,
        (Nature::Counter, _) => Unit::PLAIN,
        _ => unit,
    }
}
