//! Lets other threads do the costly work of a long run ahead of the evaluator that needs it.
//!
//! The aggregates over time are nearly all of that work. The evaluator still goes through every rule
//! in order, and only finds their values ready, so the number of threads changes no result.

use super::Evaluator;
use crate::engine::outcome::Outcome;
use crate::engine::workers;
use crate::lang::{Op, Property};
use crate::model::EntityId;

/// A run with fewer values is done before the threads would have started.
const FEWEST_VALUES: usize = 200_000;

impl<'p> Evaluator<'p> {
    pub fn work_ahead(&self, checks: &[(&'p Property, EntityId)], workers: usize) {
        if workers < 2 || self.count_of_values() < FEWEST_VALUES {
            return;
        }
        let by_property = checks.chunk_by(|first, second| std::ptr::eq(first.0, second.0));
        let costly = by_property.filter(|checks| self.aggregates_over_time(checks[0].0));
        let costly: Vec<_> = costly.flatten().copied().collect();
        // Neighbouring checks cost about the same, so they are dealt out in turn.
        let first_checks = Vec::from_iter(0..workers.min(costly.len()));

        let &Self { program, run, overrides, baseline_runs, .. } = self;
        let span = self.span();
        let of_each_worker = workers::map(&first_checks, workers, |_, &first| {
            let helper = Self::new(program, run, overrides).within(span).against(baseline_runs);
            for &(property, subject) in costly[first..].iter().step_by(workers) {
                Outcome::worst(&helper, property, Some(subject));
            }
            // Once the fuel has run out, the values are not true. The evaluator will run out too.
            helper.fuel.check().ok().map(|()| helper.shared.hand_over(helper.frames.whole().id))
        });
        for work in of_each_worker.into_iter().flatten() {
            self.shared.take_over(work);
        }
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
