//! The limits, in the order in which a faster run would meet them.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::model::Quantity;
use crate::report::subject::kind_noun;
use crate::report::{Limit, Report, printable};

/// Limits of one kind share a rung if their used shares are within this much of the fullest's.
const MAX_GAP_WITHIN_RUNG: f64 = 0.1;
/// A gain that a limit caps equals that limit's headroom, but for this much.
const ROUNDING: f64 = 0.02;

/// A limit's title, its load and capacity, and the share that is used. Layouts unpack it by
/// position.
#[derive(Serialize)]
pub struct Row<'r>(String, [&'r str; 2], f64);

/// One limit, or the fullest of several that are much alike.
#[derive(Serialize)]
pub struct Rung<'r> {
    #[serde(flatten)]
    meter: Meter<'r>,
    /// How many more subjects it stands for, and what one of them is called.
    others: usize,
    noun: String,
    /// The workload's rate when it meets this limit.
    rate: Option<String>,
    /// The first finding promises more than this limit would allow, so its fix lifts or avoids it.
    is_lifted: bool,
}

/// A load against its capacity, as it is drawn.
#[derive(Serialize)]
pub struct Meter<'r> {
    title: String,
    load: &'r str,
    capacity: &'r str,
    pub used: f64,
    reached: bool,
}

impl<'r> Meter<'r> {
    pub fn new(report: &Report, limit: &'r Limit) -> Self {
        Self {
            title: limit.title.clone(),
            load: &limit.load_display,
            capacity: &limit.capacity_display,
            used: limit.used(),
            reached: limit.used() >= report.figures.full,
        }
    }
}

/// Every limit of every run.
pub fn rows(report: &Report) -> Vec<Row<'_>> {
    let shared = shared_titles(report.limits.iter());
    let mut rows = Vec::new();
    for limit in &report.limits {
        let figures = [&*limit.load_display, &*limit.capacity_display];
        rows.push(Row(distinct_title(limit, &shared), figures, limit.used()));
    }
    rows
}

/// The limits of the run that is drawn.
pub fn ladder(report: &Report) -> Vec<Rung<'_>> {
    let limits = report.limits.iter().filter(|limit| report.is_drawn(&limit.subject));
    let shared = shared_titles(limits.clone());
    let mut groups: Vec<Vec<&Limit>> = Vec::new();
    for limit in limits {
        let is_alike = |fullest: &Limit| {
            fullest.limit == limit.limit && fullest.used() - limit.used() <= MAX_GAP_WITHIN_RUNG
        };
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(limit),
            None => groups.push(vec![limit]),
        }
    }
    // Jobs that ran in turn never met each other's limits, so the ladder is that of one job.
    let job = groups.iter().flatten().find_map(|limit| limit.job.as_ref());
    groups.retain_mut(|group| {
        let own = group.iter().position(|limit| limit.job.is_none() || limit.job.as_ref() == job);
        own.inspect(|&own| group.swap(0, own)).is_some()
    });
    groups.sort_by(|first, second| second[0].used().total_cmp(&first[0].used()));
    groups.iter().map(|group| rung(report, group, &shared)).collect()
}

fn rung<'r>(report: &Report, group: &[&'r Limit], shared_titles: &HashSet<&str>) -> Rung<'r> {
    let fullest = group[0];
    let rate_at_limit =
        |rate: Quantity| Quantity { value: rate.value / fullest.used().min(1.0), ..rate };
    let title = match &fullest.job {
        Some(job) if report.jobs.len() > 1 => {
            format!("{}, for job {}", fullest.title, printable(job))
        }
        _ => distinct_title(fullest, shared_titles),
    };
    let promised = report.findings.first().and_then(|first| first.gain);
    Rung {
        meter: Meter { title, ..Meter::new(report, fullest) },
        others: group.len() - 1,
        noun: kind_noun(&fullest.subject.kind),
        rate: report.figures.result.map(|rate| rate_at_limit(rate).to_string()),
        is_lifted: promised.is_some_and(|gain| gain * fullest.used().min(1.0) > 1.0 + ROUNDING),
    }
}

/// The titles that limits on different subjects have, such as "the submitting thread's CPU".
fn shared_titles<'r>(limits: impl Iterator<Item = &'r Limit>) -> HashSet<&'r str> {
    let mut first_subjects = HashMap::new();
    let mut shared = HashSet::new();
    for Limit { title, subject, .. } in limits {
        if *first_subjects.entry(title).or_insert(subject) != subject {
            shared.insert(title.as_str());
        }
    }
    shared
}

fn distinct_title(limit: &Limit, shared_titles: &HashSet<&str>) -> String {
    if shared_titles.contains(limit.title.as_str()) {
        format!("{}, for {}", limit.title, limit.subject.in_words())
    } else {
        limit.title.clone()
    }
}
