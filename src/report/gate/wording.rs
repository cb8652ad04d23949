//! Puts a gate's verdict and each of its checks into sentences.

use super::{GateCheck, GateVerdict, regression};
use crate::analysis::gate::{
    self, Check, Expectation, FindingsOutcome, Gap, Requirement, Status, Verdict, Waiver,
};
use crate::lang::Level;
use crate::report::subject::run_suffix;
use crate::report::words::{counted, listed, percent};
use crate::report::{Finding, NotChecked, Novelty, Subject, notes};

/// A gate's message gives this many reasons in full, and counts the rest.
const MAX_REASONS: usize = 3;
/// Beside the worst of the benchmarks' results, it names this many.
const MAX_OTHER_RESULTS: usize = 2;

/// The parts of the report that a verdict refers to.
pub struct Wording<'r> {
    pub findings: &'r [Finding],
    pub not_checked: &'r [NotChecked],
    /// How many runs were judged.
    pub runs: usize,
}

impl Wording<'_> {
    /// Gives `None` if the run was not gated.
    pub fn verdict(&self, verdict: &Verdict) -> Option<GateVerdict> {
        let status = verdict.status()?;
        let passes = verdict.accepts(status);
        let heading = match status {
            Status::Passed => "Gate passed:",
            Status::Inconclusive if passes => "Gate inconclusive, which is allowed:",
            Status::Inconclusive => "Gate inconclusive:",
            Status::Unusable => "Gate cannot be judged:",
            Status::Failed => "Gate failed:",
        };
        let deciding: Vec<&Check> =
            verdict.checks.iter().filter(|check| check.status() == status).collect();
        let mut sentences = vec![heading.to_owned(), self.reasons(&deciding, status)];
        for remedy in deciding.into_iter().filter_map(remedy) {
            if !passes && !sentences.contains(&remedy) {
                sentences.push(remedy);
            }
        }
        Some(GateVerdict {
            status: status.into(),
            passes,
            message: sentences.join(" "),
            checks: verdict.checks.iter().map(|check| self.check(check, verdict)).collect(),
        })
    }

    /// Why the gate ended as it did. Many of the benchmarks' results may share one outcome, so only
    /// the worst is given in full.
    fn reasons(&self, deciding: &[&Check], status: Status) -> String {
        let (mut results, others): (Vec<&Check>, Vec<&Check>) =
            deciding.iter().partition(|check| slowdown_percent(check).is_some());
        results.sort_by_key(|check| std::cmp::Reverse(slowdown_percent(check)));

        let in_full = others.iter().take(MAX_REASONS).chain(results.first());
        let reasons: Vec<String> = in_full.map(|check| self.reason(check)).collect();
        let mut text = reasons.join(" Also, ");

        let ended_alike = match status {
            Status::Passed => "also passed",
            Status::Inconclusive => "also came out inconclusive",
            Status::Unusable => "also could not be judged",
            Status::Failed => "also failed",
        };
        let names: Vec<String> =
            results.iter().skip(1).filter_map(|check| self.about(check)).collect();
        if !names.is_empty() {
            text += &format!(" What {ended_alike}: {}.", listed(&names, MAX_OTHER_RESULTS));
        }
        if others.len() > MAX_REASONS {
            let rest = counted(others.len() - MAX_REASONS, "other check");
            text += &format!(" {rest} {ended_alike}; --format json lists every check.");
        }
        text
    }

    fn check(&self, check: &Check, verdict: &Verdict) -> GateCheck {
        let status = check.status();
        let passes = verdict.accepts(status);
        let message = match remedy(check) {
            Some(remedy) if !passes => format!("{} {remedy}", self.reason(check)),
            _ => self.reason(check),
        };
        let is_decided = matches!(status, Status::Passed | Status::Failed);
        GateCheck {
            name: name(check),
            about: self.about(check),
            status: status.into(),
            passes,
            message,
            is_shown_by_findings: is_decided && matches!(check, Check::Findings { .. }),
        }
    }

    /// Which result or input a check is about, where one option makes several checks.
    fn about(&self, check: &Check) -> Option<String> {
        match check {
            Check::Regression { outcome, .. } => regression::about(outcome, self.runs),
            Check::Whole { gap, .. } => Some(gap_reason(gap)),
            Check::Findings { .. } | Check::Required { .. } | Check::Expected { .. } => None,
        }
    }

    fn reason(&self, check: &Check) -> String {
        match check {
            Check::Findings { level, outcome } => self.findings_reason(*level, outcome),
            Check::Required { rule, outcome } => self.requirement_reason(rule, outcome),
            Check::Expected { condition, outcome } => expectation_reason(condition, outcome),
            Check::Regression { outcome, .. } => regression::reason(outcome, self.runs),
            Check::Whole { gap, is_allowed: false } => gap_reason(gap),
            Check::Whole { gap, is_allowed: true } => gap_reason(gap) + " That is allowed.",
        }
    }

    fn findings_reason(&self, level: Level, outcome: &FindingsOutcome) -> String {
        let level = level.name();
        match outcome {
            FindingsOutcome::NoneFails { excused: 0 } => format!("no finding is {level} or above."),
            FindingsOutcome::NoneFails { excused } => format!(
                "no finding is {level} or above, apart from {excused} that a waiver or the \
                 baseline excuses."
            ),
            FindingsOutcome::NothingChecked { run } => format!(
                "--fail-on cannot pass a run in which no rule could be checked{}.",
                in_run(*run)
            ),
            FindingsOutcome::OnlyTimingNoise => {
                "the hypervisor took CPU time from this run.".into()
            }
            FindingsOutcome::Failing { first, rules, .. } => {
                failing_reason(&self.findings[*first], &rules[1..])
            }
        }
    }

    fn requirement_reason(&self, rule: &str, outcome: &Requirement) -> String {
        let Requirement::NotChecked { subject, run, entry } = outcome else {
            return format!("{rule} was checked.");
        };
        let place = match subject {
            Some(subject) => format!(" on {}", Subject::new(subject, self.runs).in_words()),
            None => in_run(*run),
        };
        let need = match entry {
            Some(index) => &self.not_checked[*index].how,
            None => "a subject that it applies to",
        };
        format!("{rule} was not checked{place}. It needs: {need}.")
    }
}

/// The option that asked for a check. It also names the check's JUnit case.
fn name(check: &Check) -> String {
    match check {
        Check::Findings { level, .. } => format!("--fail-on {}", level.name()),
        Check::Required { rule, .. } => format!("--require {rule}"),
        Check::Expected { condition, .. } => format!("--expect {condition}"),
        Check::Regression { allowed, .. } => format!("--max-regression {}", percent(*allowed)),
        Check::Whole { .. } => "the run is whole".into(),
    }
}

/// Whole percents, so that results which moved together, as a bandwidth and its IOPS do, keep their
/// order. It is `None` for a check that compares no result with the baseline.
fn slowdown_percent(check: &Check) -> Option<i64> {
    let Check::Regression { outcome, .. } = check else { return None };
    Some((outcome.comparison()?.slowdown() * 100.0).round() as i64)
}

/// What the user can do about a check that keeps the gate from passing.
fn remedy(check: &Check) -> Option<String> {
    if check.status() == Status::Inconclusive {
        return Some(format!("Run it again, or add --allow {}.", gate::ALLOW_INCONCLUSIVE));
    }
    match check {
        Check::Findings { outcome, .. } => findings_remedy(outcome),
        Check::Required { rule, .. } => Some(format!("To waive: drop --require {rule}.")),
        Check::Expected { .. } => Some("To waive: change or drop that --expect.".into()),
        Check::Regression { outcome, .. } => regression::remedy(outcome).map(String::from),
        // No option lets a failed command through.
        Check::Whole { gap: Gap::Flaw(note), .. } if note.flaw()?.is_of_command() => None,
        Check::Whole { .. } => {
            Some(format!("To judge what is there: --allow {}.", gate::ALLOW_INCOMPLETE))
        }
    }
}

fn findings_remedy(outcome: &FindingsOutcome) -> Option<String> {
    let FindingsOutcome::Failing { rules, waiver_expired, .. } = outcome else { return None };
    Some(match waiver_expired {
        Some(date) => format!("Its waiver expired on {date}: renew it in xio.yaml."),
        None => format!("To waive: --allow {}, or a waiver in xio.yaml.", rules.join(" --allow ")),
    })
}

fn failing_reason(finding: &Finding, other_rules: &[String]) -> String {
    let novelty = match finding.baseline {
        Some(Novelty::Worse) => " and worse than in the baseline",
        Some(_) => " and new",
        None => "",
    };
    let others = match other_rules {
        [] => String::new(),
        [rule] => format!(" ({rule} fails the gate too)"),
        rules => format!(" ({} fail the gate too)", rules.join(", ")),
    };
    let Finding { rule, level, subject, .. } = finding;
    format!("{rule} is {}{novelty} on {}{others}.", level.name(), subject.in_words())
}

fn gap_reason(gap: &Gap) -> String {
    match gap {
        Gap::Flaw(note) => notes::sentence(note),
        Gap::BenchmarkVanished { benchmark, run } => {
            let name = regression::benchmark_name(&Subject::of(benchmark, None));
            format!("the baseline has a result for {name}, and this run{} has none.", in_run(*run))
        }
        Gap::NoLongerChecked { rule, subject } => {
            let place = match subject {
                Some(entity) => format!(" on {}", Subject::of(entity, None).in_words()),
                None => String::new(),
            };
            format!(
                "{rule} was checked{place} in the baseline, and this run lacks the data for it."
            )
        }
        Gap::NoUsableBaseline => "every run of the baseline failed or is incomplete.".into(),
    }
}

fn expectation_reason(condition: &str, outcome: &Expectation) -> String {
    match outcome {
        Expectation::Holds => format!("`{condition}` holds."),
        Expectation::False { run, operands } => {
            let values: String =
                operands.iter().map(|(text, value)| format!("; {text} is {value}")).collect();
            format!("`{condition}` is false{}{values}.", in_run(*run))
        }
        Expectation::Undecided { run, missing } if missing.is_empty() => {
            format!("`{condition}` cannot be decided{}.", in_run(*run))
        }
        Expectation::Undecided { run, missing } => format!(
            "`{condition}` cannot be decided{}, because there is no single value of {}. For several \
             jobs, write `forall j in Job such that ...`.",
            in_run(*run),
            missing.join(", ")
        ),
    }
}

/// `index` counts from 0.
fn in_run(index: Option<usize>) -> String {
    run_suffix(index.map(|index| index + 1))
}

pub fn unused_waiver_sentence(waiver: &Waiver) -> String {
    // The subject goes unnamed, since it may be private and the report may have been redacted.
    let place = if waiver.subject.is_some() { " on its subject" } else { "" };
    format!("The waiver for {} matches no finding{place}.", waiver.rule)
}
