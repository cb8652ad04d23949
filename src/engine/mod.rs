//! Evaluates a program on runs, and ranks what it finds.
//!
//! It does no I/O, reads no clock, knows no rule by its id, and draws nothing. The thresholds that
//! it decides by are constants in `rules/policy.asl`.
//!
//! [`diagnose`] is the main entry. For each run, `checks` evaluates every rule on every subject,
//! `phases` and `timeline` find when each holds, and `findings` gathers the results. `rank` then
//! orders the findings of all runs.

mod binding;
mod catalogue;
mod checks;
mod diagnosis;
mod eval;
mod experiments;
mod explain;
mod findings;
mod given;
mod limits;
mod margin;
mod metrics;
mod outcome;
mod phases;
pub mod rank;
mod rule_test;
mod sites;
#[cfg(live)]
pub mod techniques;
#[cfg(test)]
mod tests;
mod timeline;
mod topology;
mod trend;
mod whole_run;
mod workers;

pub use catalogue::{constants_of, needs_of};
pub use diagnosis::{
    Change, Diagnosis, Evidence, Finding, LimitReading, NotChecked, Passed, Prose, Shown, Site,
    Sizing, Subject,
};
pub use eval::{
    Evaluator, MAX_STEPS, MISSING_BASELINE, MISSING_SAMPLES, Overrides, TooCostly, policy,
};
pub use experiments::Suggestion;
pub use explain::{Answer, Depth, Explanation, Step, answers, explanations};
pub use margin::margins;
pub use metrics::{MetricRow, metrics};
pub use outcome::{first_greatest, verdict};
pub use rule_test::run_tests;
pub use topology::{Vertex, topology};
pub use trend::Trend;

use crate::lang::Program;
use crate::model::{Note, Run, Span};

/// What a program is evaluated on.
#[derive(Default)]
pub struct Data {
    pub runs: Vec<Run>,
    pub baselines: Vec<Run>,
    pub overrides: Overrides,
    pub timing: Timing,
}

/// Which part of a run is judged, and in which pieces.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub span: Span,
    /// In seconds. Without one, the run is split at its change points.
    pub window: Option<f64>,
}

impl Default for Timing {
    fn default() -> Self {
        Self { span: Span::ALL, window: None }
    }
}

impl Data {
    /// An evaluator of one run over the span that is judged, with no baseline.
    pub fn evaluator<'p>(&'p self, program: &'p Program, run: &'p Run) -> Evaluator<'p> {
        Evaluator::new(program, run, &self.overrides).within(self.timing.span)
    }

    /// Calls `work` with each run's evaluator and index, and joins the lists that it returns.
    fn gather_from_runs<'p, T>(
        &'p self,
        program: &'p Program,
        work: impl Fn(&Evaluator<'p>, usize) -> Vec<T>,
    ) -> Result<Vec<T>, TooCostly> {
        let mut gathered = Vec::new();
        for (index, run) in self.runs.iter().enumerate() {
            let evaluator = self.evaluator(program, run).against(&self.baselines);
            gathered.extend(work(&evaluator, index));
            evaluator.fuel.check()?;
        }
        Ok(gathered)
    }
}

/// Checks every property on every subject of every run.
pub fn diagnose(program: &Program, data: &Data) -> Result<Diagnosis, TooCostly> {
    diagnose_runs(program, data, &data.runs, &data.baselines, workers::count())
}

/// The same for the baseline's runs.
pub fn diagnose_baseline(program: &Program, data: &Data) -> Result<Diagnosis, TooCostly> {
    diagnose_runs(program, data, &data.baselines, &[], workers::count())
}

/// The runs are diagnosed apart and joined in order, so the number of workers changes nothing.
fn diagnose_runs(
    program: &Program,
    data: &Data,
    runs: &[Run],
    baselines: &[Run],
    workers: usize,
) -> Result<Diagnosis, TooCostly> {
    let workers_of_run = if runs.len() == 1 { workers } else { 1 };
    let of_each_run = workers::map(runs, workers, |index, run| {
        let evaluator = data.evaluator(program, run).against(baselines);
        findings::diagnose_run(evaluator, index, data.timing.window, workers_of_run)
    });
    let mut diagnosis = Diagnosis { notes: notes(runs), ..Diagnosis::default() };
    for of_run in of_each_run {
        diagnosis.add_run(of_run?);
    }
    let policy = |name| policy(program, &data.overrides, name);
    diagnosis.findings = rank::causes_first(diagnosis.findings, policy);
    Ok(diagnosis)
}

/// Each note once, though several runs share an input.
pub fn notes(runs: &[Run]) -> Vec<Note> {
    let mut notes = Vec::new();
    for note in runs.iter().flat_map(|run| &run.notes) {
        if !notes.contains(note) {
            notes.push(note.clone());
        }
    }
    notes
}
