//! Puts the checks of `--max-regression` into sentences.

use crate::analysis::gate::{Comparison, Disturbance, Regression};
use crate::analysis::{Measure, TIME_TAKEN};
use crate::engine;
use crate::model::{Quantity, kind};
use crate::report::Subject;
use crate::report::subject::run_suffix;
use crate::report::words::{percent, printable, result_noun, spaced};

/// The result or the benchmark that a check is about. `runs` is how many runs were judged.
pub fn about(outcome: &Regression, runs: usize) -> Option<String> {
    match outcome {
        Regression::NotInBaseline { subject } => Some(benchmark_name(&Subject::new(subject, runs))),
        Regression::ResultMissing { subject, measure } => {
            Some(result_name(subject, *measure, runs))
        }
        _ => {
            let comparison = outcome.comparison()?;
            Some(result_name(&comparison.subject, comparison.measure, runs))
        }
    }
}

pub fn reason(outcome: &Regression, runs: usize) -> String {
    let about = about(outcome, runs).unwrap_or_default();
    match outcome {
        Regression::Within(comparison) | Regression::Worse(comparison) => {
            format!("{about} {}.", against_baseline(comparison))
        }
        Regression::WithinSpread(comparison) if comparison.own_noise.is_some() => format!(
            "{about} {}, which the noise of its repetitions can explain.",
            against_baseline(comparison)
        ),
        Regression::WithinSpread(comparison) => format!(
            "{about} {}, which the spread of the baseline's runs can explain.",
            against_baseline(comparison)
        ),
        Regression::Inconclusive(comparison, disturbance) => {
            format!("{about} {}, but {}.", against_baseline(comparison), doubt(disturbance))
        }
        Regression::NoResultInCommon => {
            "the run and the baseline have no result in common, such as a benchmark's rate or \
             latency, or a command's time."
                .into()
        }
        Regression::NotInBaseline { .. } => format!("the baseline has no result for {about}."),
        Regression::ResultMissing { .. } => {
            format!("the baseline has {about}, and this run does not.")
        }
        Regression::FixedLength => {
            "the command is told how long to run, so the time that it took says nothing of its \
             speed."
                .into()
        }
    }
}

pub fn remedy(outcome: &Regression) -> Option<&'static str> {
    match outcome {
        Regression::Worse(_) => {
            Some("To waive: raise --max-regression, or make this run the baseline.")
        }
        Regression::NotInBaseline { .. } => {
            Some("If the benchmark has changed, make a new baseline.")
        }
        Regression::FixedLength => {
            Some("Give xio the command's own result, with --progress or as a metrics CSV.")
        }
        _ => None,
    }
}

pub fn benchmark_name(subject: &Subject) -> String {
    let name = match subject.kind.as_str() {
        kind::EXPERIMENT => "the workload".into(),
        kind::JOB | kind::JOB_PART => format!("job {}", printable(&subject.id)),
        _ => return subject.in_words(),
    };
    name + &run_suffix(subject.run)
}

fn result_name(subject: &engine::Subject, measure: Measure, runs: usize) -> String {
    let subject = Subject::new(subject, runs);
    if measure == TIME_TAKEN {
        return format!("the time taken{}", run_suffix(subject.run));
    }
    format!("the {} of {}", result_noun(measure.metric.as_str()), benchmark_name(&subject))
}

/// As in "is 40 k IOPS, 20% below the median of 5 baseline runs (48 k IOPS to 51 k IOPS)".
fn against_baseline(comparison: &Comparison) -> String {
    let Comparison { value, baseline, outlier, .. } = comparison;
    let with_unit = |amount: f64| Quantity { value: amount, ..*value };
    let median = comparison.median();
    let left_out = match outlier {
        Some(outlier) => format!(", without an outlier of {}", with_unit(*outlier)),
        None => String::new(),
    };
    let reference = match baseline[..] {
        [least, .., most] => format!(
            "the median of {} baseline runs ({} to {}{left_out})",
            baseline.len(),
            with_unit(least),
            with_unit(most)
        ),
        _ => format!("the baseline's {} (one run, so its noise is unknown)", with_unit(median)),
    };
    let change = value.value / median - 1.0;
    let side = if change < 0.0 { "below" } else { "above" };
    format!("is {value}, {} {side} {reference}", percent(change.abs()))
}

/// Why a result is inconclusive.
fn doubt(disturbance: &Disturbance) -> String {
    match disturbance {
        Disturbance::Hardware { kind, fact, before, after } => {
            format!(
                "the {kind}'s {} was {before} in the baseline and is now {after}",
                spaced(fact.as_str())
            )
        }
        Disturbance::StolenFromRun => "the hypervisor took CPU time from this run".into(),
        Disturbance::StolenFromBaseline => {
            "the hypervisor took CPU time from a baseline run".into()
        }
        Disturbance::NoisyBaseline => "the baseline's runs differ too much to tell".into(),
        Disturbance::LessWorkInSameTime { share_done } => format!(
            "it made only {} as many reads and writes, so it may run for a fixed time",
            percent(*share_done)
        ),
    }
}
