//! Aggregates over time, such as `max_over_time` and `before_step`.

use super::Evaluator;
use super::column::{Column, UNKNOWN};
use super::context::Context;
use super::offset::without_samples;
use super::value::{Cover, Value};
use super::variables::Variables;
use crate::lang::{Expr, Op, Operator, TimeReduction};
use crate::model::Span;

/// A percentile must not slip to the next sample because a sum of seconds was rounded.
const ROUNDING: f64 = 1e-12;
const FEWEST_SAMPLES_BESIDE_STEP: usize = 2;
/// The time that a value without samples is taken to last.
const LONE_SAMPLE: Span = Span { start: 0.0, end: 1.0 };
/// Samples that are less than this many seconds apart follow each other without a break.
const SHORTEST_BREAK: f64 = 1e-6;

/// A value, how long it lasted, and when it began.
#[derive(Clone, Copy)]
struct Sample {
    value: f64,
    seconds: f64,
    start: f64,
}

impl<'p> Evaluator<'p> {
    /// Evaluates the first argument at each sample of the readings that it uses. If none of them
    /// has samples, its one value counts as a single sample.
    ///
    /// The second argument is a percentile's rank, or else a filter on the samples.
    pub(super) fn over_time(
        &self,
        reduction: TimeReduction,
        arguments: &'p [Expr],
        context: &Context<'p>,
    ) -> Value {
        // Inside another aggregate over time, it still spans the whole window.
        let context = &context.outside_samples();
        let body = &arguments[0];
        let mut filter = arguments.get(1);
        let mut rank = UNKNOWN;
        if let Some(argument) = filter.take_if(|_| reduction == TimeReduction::Percentile) {
            rank = self.eval(argument, context).number().unwrap_or(UNKNOWN);
        }

        let mut overall = self.eval(body, context);
        let needs_series = matches!(reduction, TimeReduction::Longest | TimeReduction::Trend);
        let is_wanted = self.eval_test(filter, context);
        if needs_series {
            overall.cover = overall.cover.or_else(|| self.cover_of_parts(body, context));
            if overall.cover.is_none() {
                return without_samples(overall);
            }
        }
        let cover = Cover::merge(overall.cover, is_wanted.cover, Span::shared);
        let samples = cover
            .and_then(|cover| self.wanted_samples(body, filter, &cover, context))
            .or_else(|| {
                let lone = std::iter::once(LONE_SAMPLE);
                select(&overall.column, &is_wanted.column, lone).filter(|_| !needs_series)
            });
        let number = samples.map_or(UNKNOWN, |samples| reduce(reduction, samples, rank));
        Value::plain(number).with_trace(overall.trace.and(is_wanted.trace))
    }

    /// When the stretch was that a condition measures with `longest_time`, if it has one.
    pub fn stretch_behind(&self, condition: &'p Expr, variables: &Variables<'p>) -> Option<Span> {
        self.fuel.during(|| self.find_stretch(condition, &self.whole_run(variables)))
    }

    fn find_stretch(&self, expr: &'p Expr, context: &Context<'p>) -> Option<Span> {
        if !self.fuel.take_step() {
            return None;
        }
        match &expr.op {
            Op::OverTime(TimeReduction::Longest, arguments) => {
                let cover = self.eval(&arguments[0], context).cover?;
                longest_true(&self.wanted_samples(
                    &arguments[0],
                    arguments.get(1),
                    &cover,
                    context,
                )?)
            }
            // A bound from below asks for a long stretch. Any other says nothing of when.
            Op::Binary(Operator::Greater | Operator::GreaterOrEqual, length, _)
            | Op::Binary(Operator::Less | Operator::LessOrEqual, _, length) => {
                self.find_stretch(length, context)
            }
            Op::Binary(Operator::And, left, right) => {
                self.find_stretch(left, context).or_else(|| self.find_stretch(right, context))
            }
            Op::Variable(index) => {
                let lazy = context.variables.lazy(*index)?;
                self.find_stretch(lazy.expr, &context.with_variables(lazy.scope.clone()))
            }
            _ => None,
        }
    }

    /// In `a and b`, a fact on the left may decide the whole, and the samples are then `b`'s.
    fn cover_of_parts(&self, test: &'p Expr, context: &Context<'p>) -> Option<Cover> {
        let Op::Binary(Operator::And | Operator::Or, _, right) = &test.op else { return None };
        self.eval(right, context).cover.or_else(|| self.cover_of_parts(right, context))
    }

    fn wanted_samples(
        &self,
        body: &'p Expr,
        filter: Option<&'p Expr>,
        Cover { axis, .. }: &Cover,
        context: &Context<'p>,
    ) -> Option<Vec<Sample>> {
        let window = context.frame.span();
        let intervals = axis.intervals_in(window);
        let frame = self.frames.per_sample(axis, intervals.clone(), &context.frame);
        let per_sample = context.with_frame(frame);
        let values = self.eval(body, &per_sample);
        let is_wanted = self.eval_test(filter, &per_sample);
        let spans = intervals.map(|index| axis.interval(index).shared(window));
        select(&values.column, &is_wanted.column, spans)
    }
}

/// The known samples that are wanted. `None` if no sample is known at all.
fn select(
    values: &Column,
    is_wanted: &Column,
    spans: impl ExactSizeIterator<Item = Span>,
) -> Option<Vec<Sample>> {
    let mut samples = Vec::with_capacity(spans.len());
    let mut is_any_known = false;
    for (index, span) in spans.enumerate() {
        let seconds = span.seconds();
        let value = values.at(index);
        let is_wanted = is_wanted.at(index);
        if seconds > 0.0 && !value.is_nan() && !is_wanted.is_nan() {
            is_any_known = true;
            if is_wanted == 1.0 {
                samples.push(Sample { value, seconds, start: span.start });
            }
        }
    }
    is_any_known.then_some(samples)
}

fn reduce(reduction: TimeReduction, samples: Vec<Sample>, rank: f64) -> f64 {
    let values = samples.iter().map(|sample| sample.value);
    let of_step = |part: fn(Step) -> f64| best_step(&samples).map_or(UNKNOWN, part);
    match reduction {
        TimeReduction::Min => values.fold(UNKNOWN, f64::min),
        TimeReduction::Max => values.fold(UNKNOWN, f64::max),
        TimeReduction::Count => values.fold(0.0, |count, truth| count + truth),
        TimeReduction::Average | TimeReduction::Share => mean_of(&samples, |sample| sample.value),
        TimeReduction::Deviation => deviation(&samples),
        TimeReduction::Trend => slope(&samples),
        TimeReduction::Longest => longest_true(&samples).map_or(0.0, Span::seconds),
        TimeReduction::Median => percentile(samples, 0.5),
        TimeReduction::BeforeStep => of_step(|step| step.before.value),
        TimeReduction::AfterStep => of_step(|step| step.after.value),
        TimeReduction::TimeToStep => of_step(|step| step.before.seconds),
        TimeReduction::Percentile => percentile(samples, rank),
    }
}

fn total_seconds(samples: &[Sample]) -> f64 {
    samples.iter().map(|sample| sample.seconds).sum()
}

/// The integral of the values over time.
fn area(samples: &[Sample]) -> f64 {
    samples.iter().map(|sample| sample.value * sample.seconds).sum()
}

/// Each sample counts for as long as it lasted.
fn mean_of(samples: &[Sample], figure: impl Fn(&Sample) -> f64) -> f64 {
    let weighted: f64 = samples.iter().map(|sample| figure(sample) * sample.seconds).sum();
    weighted / total_seconds(samples)
}

fn deviation(samples: &[Sample]) -> f64 {
    let mean = mean_of(samples, |sample| sample.value);
    mean_of(samples, |sample| (sample.value - mean).powi(2)).sqrt()
}

/// By least squares, with each sample at the middle of its time.
fn slope(samples: &[Sample]) -> f64 {
    if samples.len() < 2 {
        return UNKNOWN;
    }
    let middle = |sample: &Sample| sample.start + sample.seconds / 2.0;
    let mean_time = mean_of(samples, middle);
    let mean_value = mean_of(samples, |sample| sample.value);
    let from_mean = |sample: &Sample| middle(sample) - mean_time;
    mean_of(samples, |sample| from_mean(sample) * (sample.value - mean_value))
        / mean_of(samples, |sample| from_mean(sample).powi(2))
}

/// A sample that is unknown, or is not wanted, breaks a stretch as a false one does.
fn longest_true(samples: &[Sample]) -> Option<Span> {
    let goes_on = |earlier: &Sample, later: &Sample| {
        earlier.value == later.value
            && later.start - (earlier.start + earlier.seconds) < SHORTEST_BREAK
    };
    let stretches = samples.chunk_by(goes_on).filter(|stretch| stretch[0].value == 1.0);
    let span = |stretch: &[Sample]| Span {
        start: stretch[0].start,
        end: stretch[0].start + total_seconds(stretch),
    };
    stretches.map(span).max_by(|left, right| left.seconds().total_cmp(&right.seconds()))
}

/// The value that the samples are at or under for the share `rank` of the time.
fn percentile(mut samples: Vec<Sample>, rank: f64) -> f64 {
    if !(0.0..=1.0).contains(&rank) {
        return UNKNOWN;
    }
    let mut seconds_left = total_seconds(&samples) * rank * (1.0 - ROUNDING);
    samples.sort_by(|left, right| left.value.total_cmp(&right.value));
    for sample in samples {
        seconds_left -= sample.seconds;
        if seconds_left <= 0.0 {
            return sample.value;
        }
    }
    UNKNOWN
}

/// A change from one level to another, each with its mean and its length.
#[derive(Clone, Copy)]
struct Step {
    before: Sample,
    after: Sample,
}

impl Step {
    /// It is in proportion to the squared error that the step removes.
    fn fit(self) -> f64 {
        (self.before.value - self.after.value).powi(2) * self.before.seconds * self.after.seconds
    }
}

/// The step that leaves the least squared error. Of equals, it is the last.
fn best_step(samples: &[Sample]) -> Option<Step> {
    let all_area = area(samples);
    let all_seconds = total_seconds(samples);
    let most_before = samples.len().checked_sub(FEWEST_SAMPLES_BESIDE_STEP)?;
    let mut area_before = 0.0;
    let mut seconds_before = 0.0;
    let mut best: Option<Step> = None;
    for (sample, count_before) in samples[..most_before].iter().zip(1..) {
        area_before += sample.value * sample.seconds;
        seconds_before += sample.seconds;
        let seconds_after = all_seconds - seconds_before;
        let mean_after = (all_area - area_before) / seconds_after;
        let step = Step {
            before: Sample {
                value: area_before / seconds_before,
                seconds: seconds_before,
                start: 0.0,
            },
            after: Sample { value: mean_after, seconds: seconds_after, start: seconds_before },
        };
        let is_best = best.is_none_or(|best| step.fit().total_cmp(&best.fit()).is_ge());
        if count_before >= FEWEST_SAMPLES_BESIDE_STEP && is_best {
            best = Some(step);
        }
    }
    best
}
