//! Evaluates a program over runs and ranks what it finds. No I/O and no clock.

mod catalogue;
mod diagnosis;
mod eval;
mod findings;
mod limits;
mod metrics;
mod outcome;
mod rank;
mod rule_test;

pub use catalogue::{constants_of, needs_of};
pub use diagnosis::{
    Diagnosis, Evidence, Finding, LimitReading, NotChecked, Prose, Shown, Sizing, Subject,
};
pub use eval::Overrides;
pub use metrics::{MetricRow, metrics};
pub use rule_test::run_tests;

use crate::lang::Program;
use crate::model::Run;
use eval::Evaluator;

/// Checks every property on every subject of every run.
pub fn diagnose(program: &Program, runs: &[Run], overrides: &Overrides) -> Diagnosis {
    let mut diagnosis = Diagnosis { runs: runs.len(), notes: notes(runs), ..Diagnosis::default() };
    for (index, run) in runs.iter().enumerate() {
        findings::add_run(&mut diagnosis, &Evaluator::new(program, run, overrides), index);
    }
    diagnosis.findings = rank::causes_first(diagnosis.findings);
    diagnosis
}

/// Each note once, though several runs share an input.
pub fn notes(runs: &[Run]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    runs.iter().flat_map(|run| &run.notes).filter(|note| seen.insert(*note)).cloned().collect()
}
