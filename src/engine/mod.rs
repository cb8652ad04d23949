//! Evaluates a program over runs and ranks what it finds. No I/O and no clock.

mod catalogue;
mod checks;
mod diagnosis;
mod eval;
mod findings;
mod limits;
mod metrics;
mod outcome;
mod phases;
mod rank;
mod rule_test;
mod sites;
mod timeline;

pub use catalogue::{constants_of, needs_of};
pub use diagnosis::{
    Diagnosis, Evidence, Finding, LimitReading, NotChecked, Prose, Shown, Site, Sizing, Subject,
};
pub use eval::Overrides;
pub use metrics::{MetricRow, metrics};
pub use rule_test::run_tests;

use crate::lang::Program;
use crate::model::{Run, Span};
use eval::Evaluator;

/// A finding that holds only in some phases is dropped below this severity.
const SMALLEST_PHASE_FINDING: f64 = 0.05;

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

/// Checks every property on every subject of every run.
pub fn diagnose(
    program: &Program,
    runs: &[Run],
    overrides: &Overrides,
    timing: Timing,
) -> Diagnosis {
    let mut diagnosis = Diagnosis { runs: runs.len(), notes: notes(runs), ..Diagnosis::default() };
    for (index, run) in runs.iter().enumerate() {
        let (spans, floor) = match timing.window.zip(run.span()) {
            Some((step, sampled)) => (sampled.shared(timing.span).windows(step), 0.0),
            None => (phases::phases(run, &program.vocabulary, timing.span), SMALLEST_PHASE_FINDING),
        };
        findings::add_run(
            &mut diagnosis,
            Evaluator::new(program, run, overrides).within(timing.span),
            index,
            &spans,
            floor,
        );
        diagnosis.phases.extend(spans.into_iter().filter(|_| runs.len() == 1));
    }
    diagnosis.findings = rank::causes_first(diagnosis.findings);
    diagnosis
}

/// Each note once, though several runs share an input.
pub fn notes(runs: &[Run]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    runs.iter().flat_map(|run| &run.notes).filter(|note| seen.insert(*note)).cloned().collect()
}
