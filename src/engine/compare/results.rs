//! The change in what the workload itself achieved.

use indexmap::IndexMap;

use super::{Side, role};
use crate::model::{Quantity, Ratio, Unit, kinds};

/// By kind, the metrics that are a result, and whether more is better. Later kinds serve only if the earlier have none.
const RESULTS: [(&str, &[(&str, bool)]); 4] = [
    (
        kinds::JOB,
        &[
            ("bandwidth", true),
            ("iops", true),
            ("latency", false),
            ("read_latency_p99", false),
            ("write_latency_p99", false),
        ],
    ),
    (kinds::TRANSFER, &[("bandwidth", true), ("latency", false), ("latency_p99", false)]),
    (kinds::EXPERIMENT, &[("time_taken", false)]),
    (kinds::EXPERIMENT, &[("bandwidth", true), ("iops", true), ("latency", false)]),
];

pub struct Outcome {
    pub role: String,
    pub metric: &'static str,
    pub unit: Unit,
    /// One for each run, before and after.
    pub values: [Vec<f64>; 2],
    /// Above 1 is better.
    pub gain: Ratio,
}

pub(super) fn results(sides: &[Side<'_>; 2]) -> Vec<Outcome> {
    let of_kind = |&(kind, metrics): &(&str, &'static [(&str, bool)])| {
        let mut found: IndexMap<_, (Unit, [Vec<f64>; 2])> = IndexMap::new();
        for (side, run) in
            (0..2).flat_map(|side| sides[side].runs.iter().map(move |run| (side, run)))
        {
            for (&entity, &(metric, more)) in run
                .all(kind)
                .iter()
                .flat_map(|entity| metrics.iter().map(move |metric| (entity, metric)))
            {
                if let Some(Quantity { value, unit }) =
                    run.quantity(entity, metric).filter(|found| found.value > 0.0)
                {
                    found
                        .entry((role(run, entity), metric, more))
                        .or_insert((unit, Default::default()))
                        .1[side]
                        .push(value);
                }
            }
        }
        let outcomes = found.into_iter().filter_map(|((role, metric, more), (unit, values))| {
            let gain = Ratio::of(&values[usize::from(more)], &values[usize::from(!more)])?;
            Some(Outcome { role, metric, unit, values, gain })
        });
        outcomes.collect::<Vec<_>>()
    };
    // A monitor's file lasts as long as it was left to run, which says nothing of the workload.
    let timed = |outcome: &Outcome| {
        outcome.metric != "time_taken" || outcome.values[0] != outcome.values[1]
    };
    let (telling, equal): (Vec<_>, Vec<_>) =
        RESULTS.iter().map(of_kind).partition(|outcomes| outcomes.iter().any(timed));
    telling.into_iter().chain(equal).find(|outcomes| !outcomes.is_empty()).unwrap_or_default()
}
