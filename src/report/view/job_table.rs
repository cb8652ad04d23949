//! The jobs' results as the cells of a table, grouped by sweep.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

use crate::model::{Quantity, Unit};
use crate::report::subject::run_suffix;
use crate::report::{JobResult, Report, Subject, Sweep, printable};

/// A column's heading, and its cell for a job. An unknown figure has an empty cell.
type Column = (&'static str, fn(&JobResult) -> String);

const COLUMNS: [Column; 16] = [
    ("job", |job| name(&job.subject)),
    ("pattern", |job| text(job.pattern.as_deref())),
    ("size", |job| figure(job.request_size, Unit::BYTES)),
    ("depth", depth),
    ("IOPS", |job| figure(job.iops.filter(|_| job.is_storage), Unit::PLAIN)),
    ("ops/s", |job| figure(job.iops.filter(|_| !job.is_storage), Unit::PLAIN)),
    ("bandwidth", |job| figure(job.bandwidth, Unit::BYTES_A_SECOND)),
    ("mean", |job| figure(job.latency, Unit::SECONDS)),
    ("p50", |job| figure(job.latency_p50, Unit::SECONDS)),
    ("p99", |job| figure(job.latency_p99, Unit::SECONDS)),
    ("p99.9", |job| figure(job.latency_p999, Unit::SECONDS)),
    ("p99.99", |job| figure(job.latency_p9999, Unit::SECONDS)),
    ("max", |job| figure(job.latency_max, Unit::SECONDS)),
    ("flush p99", |job| figure(job.sync_latency_p99, Unit::SECONDS)),
    ("CPU", |job| figure(job.cpu_busy, Unit::RATIO)),
    ("limit", |job| text(job.limited_by.as_deref())),
];
/// What stands before the name of a job's part.
const PART_MARK: &str = "+ ";

#[derive(Serialize)]
pub struct JobTable {
    /// A column that no job has a figure for is left out.
    pub headings: Vec<&'static str>,
    pub groups: Vec<Group>,
    /// How many rows the groups have in all.
    rows: usize,
}

#[derive(Serialize)]
pub struct Group {
    pub rows: Vec<Vec<String>>,
    /// A sentence for each sweep that ends with these rows.
    pub knees: Vec<String>,
}

impl JobTable {
    pub fn new(report: &Report) -> Self {
        let every_row = || report.jobs.iter().flat_map(|job| job.parts.iter().chain([job]));
        let mut columns = COLUMNS.to_vec();
        columns.retain(|(_, cell)| every_row().any(|job| !cell(job).is_empty()));
        let cells = |job| columns.iter().map(|(_, cell)| cell(job)).collect::<Vec<_>>();

        let mut groups = Vec::new();
        let mut shown: Vec<&Subject> = Vec::new();
        for jobs in grouped(report) {
            let mut rows = Vec::new();
            for &job in &jobs {
                shown.push(&job.subject);
                rows.push(cells(job));
                for part in &job.parts {
                    let mut row = cells(part);
                    row[0].insert_str(0, PART_MARK);
                    rows.push(row);
                }
            }
            let ends_here = |sweep: &&Sweep| {
                jobs.iter().any(|job| sweep.jobs.contains(&job.subject))
                    && sweep.jobs.iter().all(|job| shown.contains(&job))
            };
            let knees = report.sweeps.iter().filter(ends_here).filter_map(knee).collect();
            groups.push(Group { rows, knees });
        }
        let headings = columns.iter().map(|(heading, _)| *heading).collect();
        Self { headings, groups, rows: every_row().count() }
    }
}

/// The jobs of each sweep in rising order, and each other job by itself.
fn grouped(report: &Report) -> Vec<Vec<&JobResult>> {
    let mut sweep_of_job = HashMap::new();
    for (index, sweep) in report.sweeps.iter().enumerate() {
        for job in &sweep.jobs {
            sweep_of_job.entry(job).or_insert(index);
        }
    }
    let mut groups: IndexMap<usize, Vec<&JobResult>> = IndexMap::new();
    for (index, job) in report.jobs.iter().enumerate() {
        let of_its_own = report.sweeps.len() + index;
        let group = sweep_of_job.get(&job.subject).copied().unwrap_or(of_its_own);
        groups.entry(group).or_default().push(job);
    }
    let load = |job: &JobResult| {
        [job.request_size, job.depth, job.threads].into_iter().flatten().product::<f64>()
    };
    let sorted = groups.into_values().map(|mut jobs| {
        jobs.sort_by(|first, second| load(first).total_cmp(&load(second)));
        jobs
    });
    sorted.collect()
}

fn knee(sweep: &Sweep) -> Option<String> {
    let varies = sweep.varies.as_deref()?;
    let place = match varies {
        "size" => format!("requests of {}", figure(Some(sweep.knee?), Unit::BYTES)),
        _ => format!("{} in flight", sweep.knee?),
    };
    let course = if sweep.levels_off { "levels off at" } else { "has not levelled off by" };
    Some(format!("By {varies}, the rate {course} {place}."))
}

fn name(subject: &Subject) -> String {
    printable(&subject.id) + &run_suffix(subject.run)
}

/// As in "32", or "4 x 32" for four threads.
fn depth(job: &JobResult) -> String {
    match (job.threads, job.depth) {
        (Some(threads), Some(depth)) if threads > 1.0 => format!("{threads} x {depth}"),
        (_, Some(depth)) => depth.to_string(),
        (_, None) => String::new(),
    }
}

fn figure(value: Option<f64>, unit: Unit) -> String {
    value.map(|value| Quantity { value, unit }.to_string()).unwrap_or_default()
}

fn text(value: Option<&str>) -> String {
    printable(value.unwrap_or_default())
}
