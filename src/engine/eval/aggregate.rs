//! Aggregates over a set of entities, such as `sum`, `max_known` and `exists`.

use super::Evaluator;
use super::column::{Column, UNKNOWN, finite};
use super::context::Context;
use super::sets::Members;
use super::trace::Trace;
use super::value::{Cover, Value};
use crate::lang::{Operator, Over, Reduction};
use crate::model::{EntityId, Span};

const MEDIAN: f64 = 0.5;

impl<'p> Evaluator<'p> {
    pub(super) fn over_entities(
        &self,
        over: &'p Over,
        members: Members,
        context: &Context<'p>,
    ) -> Value {
        if over.reduction == Reduction::First {
            return self.first(over, &members.entities, context);
        }
        let doubt_matters = members.is_in_doubt && !over.known_only;
        let is_quantifier = matches!(over.reduction, Reduction::Exists | Reduction::ForAll);
        if doubt_matters && !is_quantifier {
            return Value::unknown(members.trace);
        }
        let none_were_seen = members.entities.is_empty() && !members.is_filtered;
        if none_were_seen && over.reduction != Reduction::Count {
            // Their sum is unknown, not zero. The body is evaluated to learn what is missing.
            return Value::unknown(self.eval(&over.body, &context.with_member(None)).trace);
        }

        let rank = over.rank.as_ref().map_or(Value::plain(MEDIAN), |rank| self.eval(rank, context));
        let mut aggregate = Aggregate::new(over);
        let mut cover_of_rejected = None;
        for &member in &members.entities {
            let context = context.with_member(Some(member));
            let is_wanted = self.eval_test(over.filter.as_ref(), &context);
            if is_wanted.truth() == Some(false) {
                cover_of_rejected = Cover::merge(cover_of_rejected, is_wanted.cover, Span::hull);
            } else {
                aggregate.add(is_wanted, self.eval(&over.body, &context));
            }
        }
        let lacking = std::mem::take(&mut aggregate.lacking);
        let mut result = aggregate.finish(&rank.column);
        // A member that fails the filter over the whole window may pass it in single samples.
        result.cover = result.cover.or(cover_of_rejected);
        // A member in doubt could still overturn "none does" or "all do".
        if doubt_matters && result.number() == Some(identity(over.reduction)) {
            return Value::unknown(members.trace);
        }
        result.trace.add(if result.is_unknown() { lacking } else { members.trace });
        result
    }

    /// The body's value for the first member that passes the filter.
    fn first(&self, over: &'p Over, members: &[EntityId], context: &Context<'p>) -> Value {
        let passes = |&member: &EntityId| {
            self.eval_test(over.filter.as_ref(), &context.with_member(Some(member))).is_true()
        };
        let first = members.iter().copied().find(passes);
        self.eval(&over.body, &context.with_member(first))
    }
}

/// An aggregate while its members are being added.
struct Aggregate {
    reduction: Reduction,
    known_only: bool,
    so_far: Value,
    /// How many members each window has taken. It is kept only where `finish` needs it.
    count: Column,
    /// What the members lacked that were left out as unknown.
    lacking: Trace,
    /// Each member's column, for the aggregates that need them all at once.
    terms: Vec<Column>,
}

impl Aggregate {
    fn new(over: &Over) -> Self {
        Self {
            reduction: over.reduction,
            known_only: over.known_only,
            so_far: Value::plain(identity(over.reduction)),
            count: Column::One(0.0),
            lacking: Trace::EMPTY,
            terms: Vec::new(),
        }
    }

    /// `is_wanted` is the filter's value for the member, which may differ between windows.
    fn add(&mut self, mut is_wanted: Value, body: Value) {
        if self.known_only {
            if body.is_unknown() {
                self.lacking.add(body.trace);
                return;
            }
            let is_taken = |wanted: f64, body: f64| f64::from(wanted == 1.0 && !body.is_nan());
            is_wanted = is_wanted.map(|wanted| wanted.zip(body.column.clone(), is_taken));
        }
        if self.known_only || self.reduction == Reduction::Average {
            // It is moved out, so that the addition can work in place.
            let count = std::mem::replace(&mut self.count, Column::One(0.0));
            self.count = count.apply(Operator::Add, is_wanted.column.clone());
        }
        let term = is_wanted.choose(|| body, || Value::plain(identity(self.reduction)));
        if matches!(
            self.reduction,
            Reduction::Median | Reduction::Percentile | Reduction::Deviation
        ) {
            self.terms.push(term.column.clone());
        }
        let so_far = std::mem::replace(&mut self.so_far, Value::UNKNOWN);
        // Members live at different times, and the aggregate covers them all.
        let cover = Cover::merge(so_far.cover.clone(), term.cover.clone(), Span::hull);
        self.so_far = so_far.combine(term, |so_far, term| fold(self.reduction, so_far, term));
        self.so_far.cover = cover;
    }

    fn finish(self, rank: &Column) -> Value {
        self.so_far.map(|column| match self.reduction {
            Reduction::Average => column.apply(Operator::Divide, self.count),
            Reduction::Median | Reduction::Percentile => {
                of_all_terms(&column, &self.terms, |values, window| {
                    percentile(values, rank.at(window))
                })
            }
            Reduction::Deviation => {
                of_all_terms(&column, &self.terms, |values, _| deviation(&values))
            }
            _ if self.known_only => {
                column.zip(self.count, |value, count| if count > 0.0 { value } else { UNKNOWN })
            }
            // The least or the greatest of no members is still the identity.
            Reduction::Min | Reduction::Max => column.map(finite),
            _ => column,
        })
    }
}

/// The term that changes nothing. It stands in for a member in the windows that leave it out.
fn identity(reduction: Reduction) -> f64 {
    match reduction {
        Reduction::Min | Reduction::Median | Reduction::Percentile | Reduction::Deviation => {
            f64::INFINITY
        }
        Reduction::Max => f64::NEG_INFINITY,
        Reduction::ForAll => 1.0,
        _ => 0.0,
    }
}

fn fold(reduction: Reduction, so_far: Column, term: Column) -> Column {
    match reduction {
        Reduction::Sum | Reduction::Average | Reduction::Count => so_far.apply(Operator::Add, term),
        Reduction::First => so_far,
        Reduction::Min | Reduction::Median | Reduction::Percentile | Reduction::Deviation => {
            so_far.min(term)
        }
        Reduction::Max => so_far.max(term),
        Reduction::Exists => so_far.apply(Operator::Or, term),
        Reduction::ForAll => so_far.apply(Operator::And, term),
    }
}

/// `least` is the minimum of the terms. It is unknown wherever a term is, and so is the result.
/// `reduce` takes the values of one window, of which there is at least one, and that window.
fn of_all_terms(
    least: &Column,
    terms: &[Column],
    reduce: impl Fn(Vec<f64>, usize) -> f64,
) -> Column {
    let in_window = |window: usize| {
        let mut values: Vec<f64> = terms.iter().map(|term| term.at(window)).collect();
        values.retain(|value| value.is_finite());
        if values.is_empty() || least.at(window).is_nan() {
            UNKNOWN
        } else {
            reduce(values, window)
        }
    };
    match least {
        Column::One(_) => Column::One(in_window(0)),
        Column::Many(windows) => (0..windows.len()).map(in_window).collect(),
    }
}

/// Between two members it is on the straight line from one to the other.
fn percentile(mut values: Vec<f64>, rank: f64) -> f64 {
    if !(0.0..=1.0).contains(&rank) {
        return UNKNOWN;
    }
    values.sort_by(f64::total_cmp);
    let position = rank * (values.len() - 1) as f64;
    let below = values[position.floor() as usize];
    let above = values[position.ceil() as usize];
    below + (above - below) * position.fract()
}

fn deviation(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    finite((values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}
