//! Adds up each activity's time for each thread, each process and the whole workload.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Classified;
use super::patterns::Stage;
use crate::model::{
    Activity, Data, EntityKey, Observations, Origin, Reading, Status, Timed, Vocabulary, kind,
    metric,
};

const KINDS_WITH_BUDGETS: [&str; 4] =
    [kind::THREAD, kind::PROCESS, kind::WORKLOAD, kind::CPU_PROFILE];

/// The times of one entity, at the intervals in which the recorder gave it a CPU time.
struct Budget<'a> {
    cpu_samples: Timed,
    series: HashMap<&'a str, Vec<f64>>,
}

/// `counters` are those that patterns add to, besides the activities' own.
pub fn add(
    classified: &Classified<'_>,
    counters: &[(&str, Stage)],
    vocabulary: &Vocabulary,
    observations: &mut Observations,
) {
    let mut budgets = BTreeMap::new();
    for reading in observations.readings.iter().filter(|reading| reading.name == metric::USER_TIME)
    {
        let has_budget = KINDS_WITH_BUDGETS.contains(&reading.entity.kind.as_str());
        if let (true, Data::Timed(timed)) = (has_budget, &reading.data) {
            budgets.insert(
                reading.entity.clone(),
                Budget { cpu_samples: timed.clone(), series: HashMap::new() },
            );
        }
    }
    let workload = EntityKey::workload();
    // A thread has thousands of samples, so the budgets that they go to are looked up once.
    let mut budgets = Vec::from_iter(budgets);
    let position = |entity: &EntityKey| budgets.binary_search_by(|(own, _)| own.cmp(entity)).ok();
    let threads = classified.stacks.raw.threads.iter();
    let positions: Vec<[Option<usize>; 3]> =
        threads.map(|thread| [&thread.thread, &thread.process, &workload].map(position)).collect();
    for (sample, meaning) in classified.samples() {
        if sample.seconds == 0.0 || classified.status(sample) == Status::PageFault {
            continue;
        }
        for &position in positions[sample.thread].iter().flatten() {
            let (_, budget) = &mut budgets[position];
            for &name in meaning.counters.iter().chain([&meaning.activity.metric().as_str()]) {
                budget.spend(name, sample.span.end, sample.seconds);
            }
        }
    }
    let was_sampled = classified.stacks.raw.is_profile
        || observations.number_of(&workload, metric::CPU_SAMPLED) == Some(1.0);
    let names = measured_names(counters, was_sampled);
    let mut zeros = HashMap::new();
    let mut declared: HashMap<_, Vec<&str>> = HashMap::new();
    for (entity, budget) in budgets {
        let kind = vocabulary.kind_with_id(&entity.kind);
        let is_declared = |name: &&str| {
            kind.is_some_and(|kind| vocabulary.metric_named(kind, name, Origin::User).is_some())
        };
        let names = declared
            .entry(kind)
            .or_insert_with(|| names.iter().copied().filter(is_declared).collect());
        observations.readings.extend(budget.into_readings(&entity, names, &mut zeros));
    }
}

/// Time on a CPU has no parts if running threads could not be sampled.
fn measured_names<'a>(counters: &[(&'a str, Stage)], was_sampled: bool) -> Vec<&'a str> {
    let activities =
        Activity::ALL.into_iter().filter(|activity| was_sampled || !activity.is_on_cpu());
    let mut names: Vec<&str> = activities.map(|activity| activity.metric().as_str()).collect();
    for &(name, stage) in counters {
        if (was_sampled || stage == Stage::Waiting) && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

impl<'a> Budget<'a> {
    /// Time from before the entity's first interval or after its last goes to that interval.
    fn spend(&mut self, name: &'a str, end: f64, seconds: f64) {
        let Timed { axis, first, values } = &self.cpu_samples;
        let index = axis.interval_ending_by(end).saturating_sub(*first).min(values.len() - 1);
        self.series.entry(name).or_insert_with(|| vec![0.0; values.len()])[index] += seconds;
    }

    /// Most series are zero throughout, so those of one length share their values in `zeros`.
    fn into_readings(
        mut self,
        entity: &EntityKey,
        names: &[&str],
        zeros: &mut HashMap<usize, Arc<Vec<f64>>>,
    ) -> Vec<Reading> {
        let length = self.cpu_samples.values.len();
        let zeros = zeros.entry(length).or_insert_with(|| Arc::new(vec![0.0; length]));
        let reading = |name: &&str| {
            let values = self.series.remove(*name).map_or_else(|| Arc::clone(zeros), Arc::new);
            Reading::new(entity, name, Data::Timed(Timed { values, ..self.cpu_samples.clone() }))
        };
        names.iter().map(reading).collect()
    }
}
