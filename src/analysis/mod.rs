//! Answers that need several runs or a whole diagnosis: baselines, comparisons, fleets, the gate,
//! and what to draw. It does no I/O, and words nothing.

mod baseline;
pub mod compare;
pub mod figures;
mod fixed_length;
pub mod fleet;
pub mod gate;
pub mod io_table;
pub mod jobs;
mod measure;
pub mod results;

pub use measure::{Measure, TIME_TAKEN};

use crate::engine::{self, Data, Diagnosis, Evaluator, TooCostly};
use crate::lang::Program;
use crate::model::Run;
use figures::{Figures, Pictures};
use fleet::Digest;
use io_table::IoRow;
use jobs::JobTable;

/// The tags by which rules say what they mean to an analysis.
pub mod tags {
    /// The finding only says that the run is at its rating.
    pub const LIMITS: &str = "limits";
    /// Something outside the machine slowed the run, by the finding's severity.
    pub const TIMING_NOISE: &str = "timing_noise";
    /// The benchmark itself failed.
    pub const FAILURE: &str = "failure";
    /// The whole fleet waits for the finding's host.
    pub const STRAGGLER: &str = "straggler";
}

pub struct Analysis {
    pub diagnosis: Diagnosis,
    /// The diagnosis of the baseline's runs. It has no runs if there is no baseline.
    pub baseline: Diagnosis,
    /// For a fleet, how many hosts it has.
    pub hosts: Option<usize>,
    /// What to draw of the run that the first finding is in.
    pub figures: Figures,
    pub jobs: JobTable,
    pub io: Vec<IoRow>,
}

/// The digests of the hosts, if the runs are fleets. The fleets' own runs hold their members.
#[derive(Default)]
pub struct Fleets {
    pub hosts: Vec<Digest>,
    /// Those of each run of the baseline.
    pub baselines: Vec<Vec<Digest>>,
}

/// Diagnoses the runs, and adds what a fleet's hosts or a baseline say.
pub fn analyse(
    program: &Program,
    data: &Data,
    fleets: &Fleets,
    pictures: Pictures,
) -> Result<Analysis, TooCostly> {
    let mut diagnosis = engine::diagnose(program, data)?;
    let baseline = engine::diagnose_baseline(program, data)?;
    let mut host_count = None;
    if !fleets.hosts.is_empty() {
        host_count = Some(fleet::merge(&mut diagnosis, &fleets.hosts, program, data));
    }
    let mut figures = figures(program, data, &diagnosis, pictures)?;
    if host_count.is_some() && pictures == Pictures::Drawn {
        figures.heat_maps = fleet::heat_maps(&fleets.hosts, &diagnosis);
    }
    if !fleets.baselines.is_empty() {
        fleet::mark_changes(&mut diagnosis, &baseline, fleets, program, data);
    } else if baseline.runs > 0 {
        baseline::mark_changes(&mut diagnosis, &baseline, program, data)?;
    }
    let mut jobs = JobTable::default();
    let mut io = Vec::new();
    for (run_index, evaluator) in evaluators(program, data, &data.runs).iter().enumerate() {
        jobs.add_run(evaluator, run_index);
        io.extend(io_table::rows(evaluator, run_index));
        evaluator.fuel.check()?;
    }
    Ok(Analysis { diagnosis, baseline, hosts: host_count, figures, jobs, io })
}

fn figures(
    program: &Program,
    data: &Data,
    diagnosis: &Diagnosis,
    pictures: Pictures,
) -> Result<Figures, TooCostly> {
    let run_index = diagnosis.findings.first().map_or(0, |finding| finding.subject.run);
    let Some(run) = data.runs.get(run_index) else { return Ok(Figures::default()) };
    let evaluator = data.evaluator(program, run);
    let figures = Figures::of(&evaluator, diagnosis, run_index, pictures);
    evaluator.fuel.check()?;
    Ok(figures)
}

/// An evaluator for each run, over the span that is judged.
fn evaluators<'p>(program: &'p Program, data: &'p Data, runs: &'p [Run]) -> Vec<Evaluator<'p>> {
    runs.iter().map(|run| data.evaluator(program, run)).collect()
}
