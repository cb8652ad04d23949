//! `offset(value, time)`: a value as it was some time earlier.

use std::ops::Range;

use super::Evaluator;
use super::column::{Column, UNKNOWN};
use super::context::Context;
use super::frame::Windows;
use super::trace::{Node, Trace};
use super::value::{Cover, Value};
use crate::lang::Expr;
use crate::model::{Axis, Span};

impl<'p> Evaluator<'p> {
    pub(super) fn offset(&self, value: &'p Expr, time: &'p Expr, context: &Context<'p>) -> Value {
        let time = self.eval(time, &context.outside_samples());
        let Some(seconds) = time.number() else { return time };
        if let Windows::Samples { axis, intervals, outer } = &context.frame.windows {
            // The earlier samples may lie before the window.
            let all = context.with_frame(self.frames.per_sample(axis, 0..axis.len(), outer));
            let delay = |column| delayed(&column, axis, intervals.clone(), seconds);
            return self.eval(value, &all).map(delay);
        }
        let now = self.eval(value, context);
        let Some(cover) = &now.cover else { return without_samples(now) };
        let frame = self.frames.narrowed_to(later(cover.span, -seconds));
        let mut then = self.eval(value, &context.with_frame(frame));
        then.cover = then.cover.map(|cover| Cover { span: later(cover.span, seconds), ..cover });
        then
    }
}

/// The unknown that stands for a value which has only one figure for the whole run.
pub fn without_samples(value: Value) -> Value {
    if value.is_unknown() { value } else { Value::unknown(Trace::of(Node::NoSamples)) }
}

fn later(span: Span, seconds: f64) -> Span {
    Span { start: span.start + seconds, end: span.end + seconds }
}

/// Each window takes the value of the one in which its middle lay, this many seconds earlier.
fn delayed(column: &Column, axis: &Axis, intervals: Range<usize>, seconds: f64) -> Column {
    let earlier = |index: usize| {
        let Span { start, end } = axis.interval(index);
        let time = start.midpoint(end) - seconds;
        let found = axis.interval_ending_by(time);
        let is_on_axis = found < axis.len() && time >= axis.interval(0).start;
        if is_on_axis { column.at(found) } else { UNKNOWN }
    };
    intervals.map(earlier).collect()
}
