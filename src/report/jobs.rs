//! The storage jobs' results in the published report. Fields are only ever added.

use serde::Serialize;

use super::Subject;
use crate::analysis::jobs::{JobRows, Row, SweepRow};
use crate::engine::Shown;
use crate::model::{MetricName, metric};

/// What a storage benchmark's job achieved. Figures are in base units.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct JobResult {
    /// The job, or the part of one.
    pub subject: Subject,
    /// As fio's `rw`.
    pub pattern: Option<String>,
    /// The mean size of a request.
    pub request_size: Option<f64>,
    /// The queue depth that it asked for, in each thread.
    pub depth: Option<f64>,
    /// How many threads or processes submitted requests.
    pub threads: Option<f64>,
    /// The most requests that it could have in flight, over all its threads.
    #[serde(skip)]
    pub(super) total_depth: Option<f64>,
    /// Its operations are reads and writes of storage, and not, say, a server's requests.
    #[serde(skip)]
    pub is_storage: bool,
    /// Operations a second.
    pub iops: Option<f64>,
    /// Bytes read and written a second.
    pub bandwidth: Option<f64>,
    /// The mean, over reads and writes.
    pub latency: Option<f64>,
    /// The median.
    pub latency_p50: Option<f64>,
    /// The 99th percentile.
    pub latency_p99: Option<f64>,
    /// The 99.9th percentile.
    pub latency_p999: Option<f64>,
    /// The 99.99th percentile.
    pub latency_p9999: Option<f64>,
    /// The longest that a request took.
    pub latency_max: Option<f64>,
    /// The 99th percentile of its flushes.
    pub sync_latency_p99: Option<f64>,
    /// The share of one CPU that its busiest thread used.
    pub cpu_busy: Option<f64>,
    /// What limits it, such as `drive`, `depth` or `CPU`. A drive's part has none.
    pub limited_by: Option<String>,
    /// How much of its rating the fullest of its drives delivered.
    pub share_of_rating: Option<f64>,
    /// The jobs that ran side by side in it, or else the drives that it was spread over.
    pub parts: Vec<JobResult>,
}

/// Jobs that differ in only one thing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sweep {
    /// `depth`, `threads`, `depth and threads` or `size`.
    pub varies: Option<String>,
    /// The fewest requests in flight, or the least size, that gives nearly the best rate.
    pub knee: Option<f64>,
    /// Going well past the knee gained nothing.
    pub levels_off: bool,
    /// Its jobs.
    pub jobs: Vec<Subject>,
}

impl JobResult {
    /// `runs` is how many runs the inputs hold.
    pub(super) fn new(rows: &JobRows, runs: usize) -> Self {
        let parts = rows.parts.iter().map(|part| Self::of_row(part, runs)).collect();
        Self { parts, ..Self::of_row(&rows.whole, runs) }
    }

    fn of_row(row: &Row, runs: usize) -> Self {
        Self {
            subject: Subject::new(&row.subject, runs),
            pattern: text(row, metric::PATTERN),
            request_size: number(row, metric::REQUEST_SIZE),
            depth: number(row, metric::DEPTH),
            threads: number(row, metric::THREADS),
            total_depth: number(row, metric::TOTAL_DEPTH),
            is_storage: *row.value(metric::IS_STORAGE) != Shown::Bool(false),
            iops: number(row, metric::IOPS),
            bandwidth: number(row, metric::BANDWIDTH),
            latency: number(row, metric::LATENCY),
            latency_p50: number(row, metric::LATENCY_P50),
            latency_p99: number(row, metric::LATENCY_P99),
            latency_p999: number(row, metric::LATENCY_P999),
            latency_p9999: number(row, metric::LATENCY_P9999),
            latency_max: number(row, metric::LATENCY_MAX),
            sync_latency_p99: number(row, metric::SYNC_LATENCY_P99),
            cpu_busy: number(row, metric::CPU_BUSY),
            limited_by: text(row, metric::LIMITED_BY),
            share_of_rating: number(row, metric::SHARE_OF_RATING),
            parts: Vec::new(),
        }
    }
}

impl Sweep {
    pub(super) fn new(SweepRow { row, jobs }: &SweepRow, runs: usize) -> Self {
        Self {
            varies: text(row, metric::VARIES),
            knee: number(row, metric::KNEE),
            levels_off: *row.value(metric::LEVELS_OFF) == Shown::Bool(true),
            jobs: jobs.iter().map(|job| Subject::new(job, runs)).collect(),
        }
    }
}

fn number(row: &Row, name: MetricName) -> Option<f64> {
    Some(row.value(name).quantity()?.value)
}

fn text(row: &Row, name: MetricName) -> Option<String> {
    row.value(name).clone().into_text()
}
