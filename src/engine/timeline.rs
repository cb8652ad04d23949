//! Judges each check in the parts of a run too, and dates what holds in only some of them.
//!
//! The parts are the windows that `--window` asks for, or else the run's phases.

use std::collections::HashMap;

use super::checks::{Check, CheckKey, CheckedSpan};
use super::diagnosis::LimitReading;
use super::eval::Evaluator;
use super::outcome::{Detection, first_greatest};
use super::phases::phases;
use super::whole_run::{checks_for_phases, rests_on_samples};
use crate::lang::{Expr, Property};
use crate::model::{Span, constant};

/// The tag of the rules that it is normal to meet while a program starts.
const START_UP_TAG: &str = "startup";

pub struct Timeline<'p> {
    pub spans: Vec<Span>,
    division: Division,
    /// The time that `spans` cover together.
    extent: Span,
    /// One for each of `spans`, or none if no check can be judged in a part of the run.
    parts: Vec<CheckedSpan<'p>>,
    /// Where in `parts` each check holds.
    holding: HashMap<CheckKey<'p>, Vec<Position>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Division {
    /// xio chose the parts, so it leaves out what is too slight to mean anything.
    Phases,
    /// The user chose the parts, and sees all that holds in any of them.
    Windows,
}

#[derive(Clone, Copy)]
struct Position {
    part: usize,
    check: usize,
}

/// A check that holds, and when it does.
pub struct FindingWithSpans<'t, 'p> {
    /// That of the whole run, or of the part in which the finding costs most.
    pub evaluator: &'t Evaluator<'p>,
    pub check: &'t Check<'p>,
    pub detection: &'t Detection<'p>,
    pub severity: f64,
    pub confidence: f64,
    pub gain: Option<f64>,
    pub next_limit: Option<&'t LimitReading>,
    /// It is empty if nothing dates the finding.
    pub when: Vec<Span>,
    pub throughout: bool,
    pub start_up: bool,
}

/// A finding in one part of the run.
struct Occurrence<'t, 'p> {
    share_of_run: f64,
    finding: FindingWithSpans<'t, 'p>,
}

impl Occurrence<'_, '_> {
    /// What it adds to the severity over the whole run.
    fn cost(&self) -> f64 {
        self.share_of_run * self.finding.severity
    }
}

impl<'p> Timeline<'p> {
    /// `window` is in seconds.
    pub fn new(whole: &CheckedSpan<'p>, run_index: usize, window: Option<f64>) -> Self {
        let evaluator = &whole.evaluator;
        let (division, spans) = match window.zip(evaluator.run.span()) {
            Some((window, sampled)) => {
                (Division::Windows, sampled.shared(evaluator.span()).windows(window))
            }
            None => (Division::Phases, phases(evaluator)),
        };
        let subjects = if spans.len() > 1 { checks_for_phases(whole) } else { Vec::new() };
        let mut parts = Vec::new();
        if !subjects.is_empty() {
            for &span in &spans {
                let within = evaluator.within(span);
                parts.push(CheckedSpan::with_only_findings(within, run_index, &subjects));
            }
        }
        let extent = spans.iter().copied().reduce(Span::hull).unwrap_or(Span::ALL);
        let holding = positions_of_findings(&parts);
        Self { spans, division, extent, parts, holding }
    }

    /// The finding of one of the whole run's checks, if it holds there or in enough of the parts.
    pub fn finding<'t>(
        &'t self,
        whole: &'t CheckedSpan<'p>,
        check: &'t Check<'p>,
    ) -> Option<FindingWithSpans<'t, 'p>> {
        let evaluator = &whole.evaluator;
        let occurrences = self.occurrences(check);
        let overall = FindingWithSpans::new(whole, check, self.extent);
        if occurrences.is_empty() {
            return overall;
        }
        let clear = self.clear_occurrences(evaluator, &occurrences);
        let clear_share: f64 = clear.iter().map(|occurrence| occurrence.share_of_run).sum();
        let throughout = clear_share >= evaluator.policy(constant::THROUGHOUT_SHARE);
        if throughout && overall.is_some() {
            return overall;
        }
        let severity = occurrences.iter().map(Occurrence::cost).sum();
        let is_slight = self.division == Division::Phases
            && severity < evaluator.policy(constant::SMALLEST_PHASE_SEVERITY);
        if is_slight && overall.is_none() {
            return None;
        }
        let when = joined_spans(&clear);
        let start_up = self.is_start_up(evaluator, check.property, &when);
        let gain = gain_over_run(&occurrences);
        let mut worst = first_greatest(occurrences, Occurrence::cost)?.finding;
        if start_up {
            worst.confidence *= evaluator.policy_share(constant::START_UP_CONFIDENCE);
        }
        Some(FindingWithSpans { severity, gain, when, throughout, start_up, ..worst })
    }

    fn occurrences(&self, check: &Check<'p>) -> Vec<Occurrence<'_, 'p>> {
        let mut occurrences = Vec::new();
        for position in self.holding.get(&check.key()).into_iter().flatten() {
            let span = self.spans[position.part];
            let part = &self.parts[position.part];
            if let Some(finding) = FindingWithSpans::new(part, &part.checks[position.check], span) {
                let share_of_run = span.seconds() / self.extent.seconds();
                occurrences.push(Occurrence { share_of_run, finding });
            }
        }
        occurrences
    }

    /// A sample that spans two phases makes a problem show weakly in both. So a finding's `when`
    /// leaves out any phase in which it is far less severe than in the worst.
    fn clear_occurrences<'o, 't>(
        &self,
        evaluator: &Evaluator<'p>,
        occurrences: &'o [Occurrence<'t, 'p>],
    ) -> Vec<&'o Occurrence<'t, 'p>> {
        let severities = occurrences.iter().map(|occurrence| occurrence.finding.severity);
        let worst = severities.fold(0.0, f64::max);
        let least = match self.division {
            Division::Phases => worst * evaluator.policy_share(constant::FAINT_PHASE_SHARE),
            Division::Windows => 0.0,
        };
        occurrences.iter().filter(|occurrence| occurrence.finding.severity >= least).collect()
    }

    fn is_start_up(&self, evaluator: &Evaluator<'p>, property: &Property, when: &[Span]) -> bool {
        let start_is_judged = self.extent.start <= 0.0;
        let end_of_start_up = evaluator.policy(constant::START_UP_SHARE) * self.extent.end;
        property.tags.iter().any(|tag| tag == START_UP_TAG)
            && when.iter().all(|span| start_is_judged && span.end <= end_of_start_up)
    }
}

impl<'t, 'p> FindingWithSpans<'t, 'p> {
    /// `None` unless the check holds. `span` is the time that `checked` covers.
    fn new(checked: &'t CheckedSpan<'p>, check: &'t Check<'p>, span: Span) -> Option<Self> {
        let evaluator = &checked.evaluator;
        let detection = check.outcome.detection()?;
        let gain = checked.limits.gain(evaluator, &check.binding, detection);
        let seconds = |time: &'p Option<Expr>| {
            evaluator.value(time.as_ref()?, &check.binding.variables).number()
        };
        let ends = seconds(&detection.case.from).zip(seconds(&detection.case.until));
        let stated = ends.map(|(start, end)| Span { start, end }).or_else(|| {
            evaluator.stretch_behind(&detection.case.condition, &check.binding.variables)
        });
        let when = match stated {
            Some(span) => vec![span],
            None if span != Span::ALL && rests_on_samples(evaluator, check) => vec![span],
            None => Vec::new(),
        };
        Some(Self {
            evaluator,
            check,
            detection,
            severity: detection.severity,
            confidence: detection.confidence,
            gain: gain.map(|gain| gain.factor),
            next_limit: gain.and_then(|gain| gain.capped_by),
            when,
            throughout: stated.is_none(),
            start_up: false,
        })
    }

    /// A finding that nothing dates may have held at any time.
    pub fn overlaps(&self, other: &Self) -> bool {
        let meets_other =
            |own: &Span| other.when.iter().any(|&span| own.shared(span).seconds() > 0.0);
        self.when.is_empty() || other.when.is_empty() || self.when.iter().any(meets_other)
    }
}

fn positions_of_findings<'p>(parts: &[CheckedSpan<'p>]) -> HashMap<CheckKey<'p>, Vec<Position>> {
    let mut positions: HashMap<_, Vec<_>> = HashMap::new();
    for (part, checked) in parts.iter().enumerate() {
        for (index, check) in checked.checks.iter().enumerate() {
            if check.outcome.detection().is_some() {
                positions.entry(check.key()).or_default().push(Position { part, check: index });
            }
        }
    }
    positions
}

/// Spans that touch become one.
fn joined_spans(occurrences: &[&Occurrence<'_, '_>]) -> Vec<Span> {
    let mut joined: Vec<Span> = Vec::new();
    for &span in occurrences.iter().flat_map(|occurrence| &occurrence.finding.when) {
        match joined.last_mut() {
            Some(last) if span.start <= last.end => last.end = span.end,
            _ => joined.push(span),
        }
    }
    joined
}

/// Amdahl's Law: each part shrinks by its own gain, and the rest of the run stays as it is.
fn gain_over_run(occurrences: &[Occurrence<'_, '_>]) -> Option<f64> {
    let mut share_before = 0.0;
    let mut share_after = 0.0;
    for occurrence in occurrences {
        share_before += occurrence.share_of_run;
        share_after += occurrence.share_of_run / occurrence.finding.gain?;
    }
    Some(1.0 / (share_after + 1.0 - share_before))
}
