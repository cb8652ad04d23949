//! The curves of a benchmark: each sweep's rate and latency, and latency by percentile.

use std::cmp::Reverse;

use super::plot::{Across, Draft, Point, Role, Series, Ticks};
use super::scale::{Spacing, with_unit};
use crate::model::Unit;
use crate::report::subject::run_suffix;
use crate::report::{JobResult, Report, Sweep};

const MAX_SWEEPS: usize = 16;
const MAX_JOBS_BY_PERCENTILE: usize = 5;

type Figure = fn(&JobResult) -> Option<f64>;

const PERCENTILES: [(&str, Figure); 5] = [
    ("p50", |job| job.latency_p50),
    ("p99", |job| job.latency_p99),
    ("p99.9", |job| job.latency_p999),
    ("p99.99", |job| job.latency_p9999),
    ("max", |job| job.latency_max),
];

/// The one that the first finding rests on most comes first.
pub fn of_sweeps(report: &Report) -> Vec<Draft> {
    let evidence = report.findings.first().map_or(&[][..], |first| &first.evidence);
    let rank = |sweep: &&Sweep| {
        let subjects = evidence.iter().filter_map(|figure| figure.entity.as_ref());
        Reverse(subjects.filter(|subject| sweep.jobs.contains(subject)).count())
    };
    let mut sweeps: Vec<&Sweep> = report.sweeps.iter().collect();
    sweeps.sort_by_cached_key(rank);
    let swept = sweeps.into_iter().take(MAX_SWEEPS).filter_map(|one| SweptJobs::new(report, one));
    swept.flat_map(|jobs| jobs.drafts()).collect()
}

struct SweptJobs<'r> {
    sweep: &'r Sweep,
    is_by_size: bool,
    /// Each with the size or the depth that it has, in rising order.
    jobs: Vec<(f64, &'r JobResult)>,
}

impl<'r> SweptJobs<'r> {
    fn new(report: &'r Report, sweep: &'r Sweep) -> Option<Self> {
        let is_by_size = sweep.varies.as_deref() == Some("size");
        let place = |job: &'r JobResult| {
            Some((if is_by_size { job.request_size? } else { job.total_depth? }, job))
        };
        let own = report.jobs.iter().filter(|job| sweep.jobs.contains(&job.subject));
        let mut jobs: Vec<_> = own.filter_map(place).collect();
        jobs.sort_by(|first, second| first.0.total_cmp(&second.0));
        (!jobs.is_empty()).then_some(Self { sweep, is_by_size, jobs })
    }

    fn drafts(&self) -> [Draft; 2] {
        let (name, unit, rate): (_, _, Figure) = match self.jobs[0].1 {
            _ if self.is_by_size => ("Bandwidth", Unit::BYTES_A_SECOND, |job| job.bandwidth),
            job if job.is_storage => ("IOPS", Unit::PLAIN, |job| job.iops),
            _ => ("Operations a second", Unit::PLAIN, |job| job.iops),
        };
        let rating = |job: &JobResult| Some(rate(job)? / job.share_of_rating?);
        let rates = Draft {
            title: format!("{name}: {}", self.what_is_fixed()),
            remark: String::new(),
            across: Across {
                title: if self.is_by_size { "request size" } else { "requests in flight" },
                ticks: Ticks::AtPoints(Spacing::Logarithmic),
            },
            spacing: Spacing::Linear,
            unit,
            series: vec![
                self.series("measured", Role::Measured, &rate),
                self.series("rating", Role::Reference, &rating),
            ],
            marks: self.knee().into_iter().collect(),
        };
        let latencies = Draft {
            title: format!("Latency: {}", self.what_is_fixed()),
            spacing: Spacing::Logarithmic,
            unit: Unit::SECONDS,
            series: vec![
                self.series("mean", Role::Measured, &|job| job.latency),
                self.series("p99", Role::Measured, &|job| job.latency_p99),
            ],
            ..rates.clone()
        };
        [rates, latencies]
    }

    fn series(&self, name: &str, role: Role, figure: &dyn Fn(&JobResult) -> Option<f64>) -> Series {
        let point = |&(x, job): &(f64, _)| Some(Point { x, y: figure(job)?, label: self.label(x) });
        Series { name: name.into(), role, points: self.jobs.iter().filter_map(point).collect() }
    }

    fn label(&self, place: f64) -> String {
        if self.is_by_size { with_unit(place, Unit::BYTES) } else { place.to_string() }
    }

    /// A sweep that still rises has no knee to mark.
    fn knee(&self) -> Option<(f64, String)> {
        let knee = self.sweep.knee.filter(|_| self.sweep.levels_off)?;
        Some((knee, format!("knee at {}", self.label(knee))))
    }

    /// As in "randread, 4 KiB".
    fn what_is_fixed(&self) -> String {
        let (_, job) = self.jobs[0];
        let setting = if self.is_by_size {
            job.total_depth.map(|depth| format!("{depth} in flight"))
        } else {
            job.request_size.map(|size| with_unit(size, Unit::BYTES))
        };
        let pattern = job.pattern.clone().unwrap_or_else(|| job.subject.id.clone());
        let parts: Vec<String> = [pattern].into_iter().chain(setting).collect();
        parts.join(", ") + &run_suffix(job.subject.run)
    }
}

/// Of many jobs, it shows a few that are spread evenly from the quickest to the slowest.
pub fn by_percentile(report: &Report) -> Draft {
    let mut jobs: Vec<(f64, &JobResult)> =
        report.jobs.iter().filter_map(|job| Some((job.latency_p99?, job))).collect();
    jobs.sort_by(|first, second| first.0.total_cmp(&second.0));
    let shown = jobs.len().min(MAX_JOBS_BY_PERCENTILE);
    let series = |index: usize| {
        let (_, job) = jobs[index * (jobs.len() - 1) / (shown - 1).max(1)];
        let point = |(x, (label, figure)): (u8, (&str, Figure))| {
            Some(Point { x: x.into(), y: figure(job)?, label: label.into() })
        };
        Series {
            name: job.subject.id.clone() + &run_suffix(job.subject.run),
            role: Role::Measured,
            points: (0..).zip(PERCENTILES).filter_map(point).collect(),
        }
    };
    let remark = format!("{shown} of the {} jobs, from the quickest to the slowest.", jobs.len());
    Draft {
        title: "Latency by percentile".into(),
        remark: if shown < jobs.len() { remark } else { String::new() },
        across: Across { title: "percentile", ticks: Ticks::AtPoints(Spacing::Linear) },
        spacing: Spacing::Logarithmic,
        unit: Unit::SECONDS,
        series: (0..shown).map(series).collect(),
        marks: Vec::new(),
    }
}
