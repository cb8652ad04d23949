//! Lets other threads work out the aggregates over time ahead of the evaluator that needs them.
//!
//! In a long run they are nearly all of the work. The evaluator still goes through every rule in
//! order, and only finds their values ready, so the number of threads changes no result.

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::context::Context;
use super::shared::{Key, entity_variables};
use super::trace::Sources;
use super::value::Value;
use crate::engine::outcome::Outcome;
use crate::engine::workers;
use crate::lang::{Expr, Op, Property, TimeReduction};
use crate::model::EntityId;

/// A run with fewer values is done before the threads would have started.
const FEWEST_VALUES: usize = 200_000;

/// Aggregates over the whole of an evaluator's span.
pub type Reduced = FxHashMap<Key, Reduction>;

/// A value in a form that can pass between threads.
pub struct Reduction {
    number: f64,
    sources: Sources,
    steps: u64,
}

impl<'p> Evaluator<'p> {
    pub fn work_ahead(&mut self, checks: &[(&'p Property, EntityId)], workers: usize) {
        if workers < 2 || self.count_of_values() < FEWEST_VALUES {
            return;
        }
        let by_property = checks.chunk_by(|first, second| std::ptr::eq(first.0, second.0));
        let costly = by_property.filter(|checks| self.aggregates_over_time(checks[0].0));
        let costly: Vec<_> = costly.flatten().copied().collect();
        // Neighbouring checks cost about the same, so they are dealt out in turn.
        let first_checks = Vec::from_iter(0..workers.min(costly.len()));

        let &mut Self { program, run, overrides, baseline_runs, .. } = self;
        let span = self.span();
        let of_each_worker = workers::map(&first_checks, workers, |_, &first| {
            let mut helper = Self::new(program, run, overrides).within(span).against(baseline_runs);
            helper.reduced = Some(Reduced::default().into());
            for &(property, subject) in costly[first..].iter().step_by(workers) {
                Outcome::worst(&helper, property, Some(subject));
            }
            helper.reduced.filter(|_| helper.fuel.check().is_ok()).unwrap_or_default().into_inner()
        });
        self.reduced = Some(of_each_worker.into_iter().flatten().collect::<Reduced>().into());
    }

    pub(super) fn shared_over_time(
        &self,
        reduction: TimeReduction,
        arguments: &'p [Expr],
        context: &Context<'p>,
    ) -> Value {
        let work_out = || self.over_time(reduction, arguments, context);
        let Some(reduced) = &self.reduced else { return work_out() };
        let Some(key) = self.key_over_time(arguments, context) else { return work_out() };
        if let Some(known) = reduced.borrow().get(&key) {
            self.fuel.take_steps(known.steps);
            return Value::plain(known.number).with_trace(known.sources.trace());
        }
        let steps_before = self.fuel.steps_taken();
        let value = work_out();
        let steps = self.fuel.steps_taken() - steps_before;
        let (number, sources) = (value.column.at(0), value.trace.sources());
        reduced.borrow_mut().insert(key, Reduction { number, sources, steps });
        value
    }

    /// `None` unless the aggregate is over the whole span, and reads only plain entities.
    fn key_over_time(&self, arguments: &'p [Expr], context: &Context<'p>) -> Option<Key> {
        if context.frame.id != self.frames.whole().id {
            return None;
        }
        let variables = entity_variables(arguments.iter().collect(), context.variables.count())?;
        self.key(&arguments[0], variables.iter().copied(), context)
    }

    fn count_of_values(&self) -> usize {
        let series_of = |entity| self.run.series(&self.program.vocabulary, entity);
        self.run.entities().flat_map(series_of).map(|(_, timed)| timed.values.len()).sum()
    }

    fn aggregates_over_time(&self, property: &Property) -> bool {
        let reached = self.program.reachable(property.expressions());
        reached.iter().any(|expr| matches!(expr.op, Op::OverTime(..)))
    }
}
