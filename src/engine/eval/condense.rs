//! Shortens the list of the readings behind an aggregate over a large set.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::context::Context;
use super::trace::Trace;
use crate::model::Quality;

const MAX_READINGS: usize = 256;
const READINGS_KEPT_AT_AN_END: usize = 8;

impl<'p> Evaluator<'p> {
    /// Each subject's verdict goes through the trace. So of very many readings it keeps the least
    /// and the greatest few of each sort. The sorts are what dates a finding and lowers its
    /// confidence.
    pub(super) fn condensed(&self, trace: &Trace, context: &Context<'p>) -> Trace {
        let mut sources = trace.sources();
        if sources.read.len() <= MAX_READINGS {
            return sources.trace();
        }
        let mut by_sort: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (entity, metric) in std::mem::take(&mut sources.read) {
            let sort = self.run.measurement(entity, metric).map(|found| {
                let Quality { counted, assumed_interval, other_time } = found.quality;
                let percent_counted = (counted * 100.0) as u8;
                (discriminant(&found.data), percent_counted, assumed_interval, other_time)
            });
            let amount = self.read(Some(entity), metric, context).number().unwrap_or(0.0);
            by_sort.entry((metric, sort)).or_default().push((amount, (entity, metric)));
        }
        for mut readings in by_sort.into_values() {
            readings.sort_by(|first, second| first.0.total_cmp(&second.0));
            let least = readings.iter().take(READINGS_KEPT_AT_AN_END);
            let greatest = readings.iter().rev().take(READINGS_KEPT_AT_AN_END);
            sources.read.extend(least.chain(greatest).map(|&(_, reading)| reading));
        }
        sources.trace()
    }
}
