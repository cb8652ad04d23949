//! Aggregates over time.

use std::rc::Rc;
use std::sync::Arc;

use super::Evaluator;
use super::column::{Column, UNKNOWN};
use super::context::{Context, Windows};
use super::value::{Cover, Value};
use crate::lang::{Expr, TimeReduction};
use crate::model::Span;

/// A value and the seconds that it lasted.
type Sample = (f64, f64);

impl<'p> Evaluator<'p> {
    /// Evaluates the first argument at each sample of the readings that it uses. One that uses
    /// only untimed readings has a single sample. Nested in another, it still spans the whole window.
    pub(super) fn over_time(
        &self,
        reduction: TimeReduction,
        arguments: &'p [Expr],
        at: &Context<'p>,
    ) -> Value {
        let window = match &at.frame.windows {
            Windows::Samples { outer, .. } => {
                return self.over_time(reduction, arguments, &at.over(Rc::clone(outer)));
            }
            Windows::One(window) => *window,
        };
        let (during, rank) = match (reduction, arguments.get(1)) {
            (TimeReduction::Percentile, Some(rank)) => {
                (None, self.eval(rank, at).number().unwrap_or(UNKNOWN))
            }
            (_, during) => (during, UNKNOWN),
        };
        let evaluate = |at: &Context<'p>| {
            (
                self.eval(&arguments[0], at),
                during.map_or(Value::plain(1.0), |during| self.eval(during, at)),
            )
        };
        let (whole, wanted) = evaluate(at);
        let mut samples = None;
        if let Some(Cover { axis, .. }) =
            Cover::merge(whole.cover.clone(), wanted.cover.clone(), Span::shared)
        {
            let frame = self
                .frame(Windows::Samples { axis: Arc::clone(&axis), outer: Rc::clone(&at.frame) });
            let (values, wanted) = evaluate(&at.over(frame));
            let seconds =
                (0..axis.len()).map(|index| axis.interval(index).shared(window).seconds());
            samples = select(&values.column, &wanted.column, seconds);
        }
        let samples =
            samples.or_else(|| select(&whole.column, &wanted.column, std::iter::once(1.0)));
        let result = samples.map_or(UNKNOWN, |samples| reduce(reduction, samples, rank));
        Value {
            column: Column::One(result),
            trace: whole.trace.clone().and(wanted.trace.clone()),
            cover: None,
        }
    }
}

/// The known samples that are wanted. `None` when no sample is known at all.
fn select(
    values: &Column,
    wanted: &Column,
    seconds: impl Iterator<Item = f64>,
) -> Option<Vec<Sample>> {
    let (mut samples, mut any_known) = (Vec::with_capacity(seconds.size_hint().0), false);
    for (index, seconds) in seconds.enumerate() {
        let (value, wanted) = (values.at(index), wanted.at(index));
        if seconds > 0.0 && !value.is_nan() && !wanted.is_nan() {
            any_known = true;
            if wanted == 1.0 {
                samples.push((value, seconds));
            }
        }
    }
    any_known.then_some(samples)
}

fn reduce(reduction: TimeReduction, mut samples: Vec<Sample>, rank: f64) -> f64 {
    let seconds = || samples.iter().map(|sample| sample.1).sum::<f64>();
    let values = samples.iter().map(|sample| sample.0);
    match reduction {
        TimeReduction::Min => values.fold(UNKNOWN, f64::min),
        TimeReduction::Max => values.fold(UNKNOWN, f64::max),
        TimeReduction::Count => values.fold(0.0, |count, value| count + value),
        TimeReduction::Average | TimeReduction::Share => {
            samples.iter().map(|(value, seconds)| value * seconds).sum::<f64>() / seconds()
        }
        TimeReduction::Percentile if (0.0..=1.0).contains(&rank) => {
            let mut remaining = seconds() * rank * (1.0 - 1e-12);
            samples.sort_by(|a, b| a.0.total_cmp(&b.0));
            let reached = samples.iter().find(|sample| {
                remaining -= sample.1;
                remaining <= 0.0
            });
            reached.map_or(UNKNOWN, |sample| sample.0)
        }
        TimeReduction::Percentile => UNKNOWN,
        TimeReduction::BeforeStep => step(&samples).map_or(UNKNOWN, |[before, _]| before.0),
        TimeReduction::AfterStep => step(&samples).map_or(UNKNOWN, |[_, after]| after.0),
        TimeReduction::TimeToStep => step(&samples).map_or(UNKNOWN, |[before, _]| before.1),
    }
}

/// The two levels that leave the least squared error. Each has two samples or more.
fn step(samples: &[Sample]) -> Option<[Sample; 2]> {
    let sums = samples.iter().scan((0.0, 0.0), |(area, time), (value, seconds)| {
        (*area, *time) = (*area + value * seconds, *time + seconds);
        Some((*area, *time))
    });
    let sums: Vec<(f64, f64)> = sums.collect();
    let &(all_area, all_time) = sums.last()?;
    let levels = |&(area, time): &(f64, f64)| {
        [(area / time, time), ((all_area - area) / (all_time - time), all_time - time)]
    };
    let fit = |[before, after]: &[Sample; 2]| (before.0 - after.0).powi(2) * before.1 * after.1;
    sums.get(1..sums.len().checked_sub(2)?)?
        .iter()
        .map(levels)
        .max_by(|a, b| fit(a).total_cmp(&fit(b)))
}
