//! Lists each storage job with its parts and its sweep, for the table of results.

use std::collections::HashMap;

use crate::engine::{Evaluator, Shown, Subject};
use crate::model::{EntityId, MetricName, RelationName, kind, metric, relation};

/// The metrics that a row holds, as far as its kind has them.
const COLUMNS: [MetricName; 21] = [
    metric::PATTERN,
    metric::REQUEST_SIZE,
    metric::DEPTH,
    metric::THREADS,
    metric::TOTAL_DEPTH,
    metric::IS_STORAGE,
    metric::IOPS,
    metric::BANDWIDTH,
    metric::LATENCY,
    metric::LATENCY_P50,
    metric::LATENCY_P99,
    metric::LATENCY_P999,
    metric::LATENCY_P9999,
    metric::LATENCY_MAX,
    metric::SYNC_LATENCY_P99,
    metric::CPU_BUSY,
    metric::LIMITED_BY,
    metric::SHARE_OF_RATING,
    metric::VARIES,
    metric::KNEE,
    metric::LEVELS_OFF,
];

#[derive(Default)]
pub struct JobTable {
    /// In the order in which they were read.
    pub jobs: Vec<JobRows>,
    pub sweeps: Vec<SweepRow>,
}

pub struct JobRows {
    pub whole: Row,
    /// The jobs that ran side by side in it, or else the drives that it was spread over.
    pub parts: Vec<Row>,
}

pub struct SweepRow {
    pub row: Row,
    pub jobs: Vec<Subject>,
}

pub struct Row {
    pub subject: Subject,
    values: HashMap<MetricName, Shown>,
}

impl Row {
    pub fn value(&self, name: MetricName) -> &Shown {
        self.values.get(&name).unwrap_or(&Shown::Unknown)
    }
}

impl JobTable {
    pub fn add_run(&mut self, evaluator: &Evaluator<'_>, run_index: usize) {
        let subject = |entity: EntityId| Subject::new(run_index, evaluator.run, entity);
        let row = |entity: EntityId| Row {
            subject: subject(entity),
            values: COLUMNS.into_iter().map(|name| (name, evaluator.named(entity, name))).collect(),
        };
        let in_order = |entity: EntityId, name: RelationName| {
            let mut related = evaluator.related(entity, name);
            related.sort_unstable();
            related
        };
        for &job in evaluator.all(kind::JOB) {
            let mut parts = in_order(job, relation::PARTS);
            let drives = in_order(job, relation::DISK_PARTS);
            if parts.is_empty() && drives.len() > 1 {
                parts = drives;
            }
            self.jobs
                .push(JobRows { whole: row(job), parts: parts.into_iter().map(row).collect() });
        }
        for &sweep in evaluator.all(kind::SWEEP).iter().chain(evaluator.all(kind::SIZE_SWEEP)) {
            let jobs = in_order(sweep, relation::JOBS).into_iter().map(subject).collect();
            self.sweeps.push(SweepRow { row: row(sweep), jobs });
        }
    }
}
