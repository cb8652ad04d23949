//! Evaluates a program over runs and ranks what it finds. No I/O and no clock.

mod baseline;
mod catalogue;
mod checks;
pub mod compare;
mod diagnosis;
mod eval;
mod explain;
pub mod figures;
mod findings;
pub mod fleet;
mod limits;
mod metrics;
mod outcome;
mod phases;
mod rank;
mod rule_test;
mod sites;
#[cfg(target_os = "linux")]
pub mod techniques;
mod timeline;
mod topology;

pub use catalogue::{constants_of, needs_of};
pub use diagnosis::{
    Change, Comparison, Diagnosis, Evidence, Finding, LimitReading, NotChecked, Prose, Shown, Site,
    Sizing, Subject,
};
pub use eval::{MAX_STEPS, MISSING_BASELINE, Overrides, TooCostly};
pub use explain::{Answer, Depth, Explanation, Step};
pub use metrics::{MetricRow, metrics};
pub use rule_test::run_tests;
pub use topology::{Vertex, topology};

use std::rc::Rc;

use crate::lang::{Expr, Program};
use crate::model::{EntityKey, Run, Span};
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

/// What a program is run on.
#[derive(Default)]
pub struct Data {
    pub runs: Vec<Run>,
    pub baselines: Vec<Run>,
    /// Of a fleet, whose one run holds its members.
    pub hosts: Vec<fleet::Digest>,
    pub overrides: Overrides,
    pub timing: Timing,
}

impl Data {
    /// Collects what `work` gives for each run.
    fn each_run<'p, T>(
        &'p self,
        program: &'p Program,
        mut work: impl FnMut(Evaluator<'p>, usize) -> T,
    ) -> Result<Vec<T>, TooCostly> {
        let one = |(index, run)| {
            let evaluator = Evaluator::new(program, run, &self.overrides)
                .against(&self.baselines)
                .within(self.timing.span);
            let fuel = Rc::clone(&evaluator.fuel);
            let result = work(evaluator, index);
            fuel.check().map(|()| result)
        };
        self.runs.iter().enumerate().map(one).collect()
    }
}

/// Checks every property on every subject of every run.
fn judge(program: &Program, data: &Data) -> Result<Diagnosis, TooCostly> {
    let mut diagnosis =
        Diagnosis { runs: data.runs.len(), notes: notes(&data.runs), ..Diagnosis::default() };
    data.each_run(program, |evaluator, index| {
        add_run(&mut diagnosis, evaluator, index, data.timing)
    })?;
    diagnosis.findings = rank::causes_first(diagnosis.findings);
    if data.runs.len() > 1 {
        diagnosis.phases.clear();
    }
    Ok(diagnosis)
}

/// With its figures, and with what a fleet's hosts or a baseline add.
pub fn diagnose(program: &Program, data: &Data) -> Result<Diagnosis, TooCostly> {
    let mut diagnosis = judge(program, data)?;
    if !data.hosts.is_empty() {
        fleet::merge(&mut diagnosis, &data.hosts);
    }
    let drawn = diagnosis.findings.first().map_or(0, |finding| finding.subject.run);
    if let Some(run) = data.runs.get(drawn) {
        let evaluator = Evaluator::new(program, run, &data.overrides).within(data.timing.span);
        diagnosis.figures = figures::Figures::of(&evaluator, &diagnosis, drawn);
    }
    if !data.baselines.is_empty() {
        let mut earlier = Diagnosis::default();
        for (index, run) in data.baselines.iter().enumerate() {
            add_run(
                &mut earlier,
                Evaluator::new(program, run, &data.overrides).within(data.timing.span),
                index,
                data.timing,
            );
        }
        baseline::compare(&mut diagnosis, &earlier, program, data);
    }
    Ok(diagnosis)
}

fn add_run(diagnosis: &mut Diagnosis, evaluator: Evaluator<'_>, index: usize, timing: Timing) {
    let (spans, floor) = match timing.window.zip(evaluator.run.span()) {
        Some((step, sampled)) => (sampled.shared(timing.span).windows(step), 0.0),
        None => (
            phases::phases(evaluator.run, &evaluator.program.vocabulary, timing.span),
            SMALLEST_PHASE_FINDING,
        ),
    };
    findings::add_run(diagnosis, evaluator, index, &spans, floor);
    diagnosis.phases = spans;
}

/// The value of an expression from the command line, in each run.
pub fn answers<'p>(
    program: &'p Program,
    query: &'p Expr,
    data: &'p Data,
    depth: Depth,
) -> Result<Vec<Answer>, TooCostly> {
    data.each_run(program, |evaluator, _| explain::answer(&evaluator, query, depth))
}

/// A rule on each of its subjects that is wanted, those that it holds on first. With no subject at all, what it would read.
pub fn explanations(
    program: &Program,
    rule: &str,
    data: &Data,
    wanted: &dyn Fn(&EntityKey) -> bool,
    depth: Depth,
) -> Result<Vec<Explanation>, TooCostly> {
    let each = data.each_run(program, |evaluator, run| {
        let properties = || program.properties.iter().filter(|property| property.id == rule);
        let subjects = properties().flat_map(|property| {
            evaluator
                .run
                .of_kind(property.signature.subject)
                .iter()
                .map(move |&subject| (property, Some(subject)))
        });
        let mut subjects: Vec<_> = subjects.collect();
        subjects.extend(
            properties().take(usize::from(subjects.is_empty())).map(|property| (property, None)),
        );
        subjects.retain(|(_, subject)| {
            subject.is_none_or(|subject| wanted(evaluator.run.key(subject)))
        });
        subjects
            .into_iter()
            .filter_map(|(property, subject)| {
                explain::explain(&evaluator, property, subject, run, depth)
            })
            .collect::<Vec<_>>()
    });
    let mut explanations: Vec<Explanation> = each?.into_iter().flatten().collect();
    explanations.sort_by_key(|explanation| explanation.verdict as u8);
    Ok(explanations)
}

/// Each note once, though several runs share an input.
pub fn notes(runs: &[Run]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    runs.iter().flat_map(|run| &run.notes).filter(|note| seen.insert(*note)).cloned().collect()
}
