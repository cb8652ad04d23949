//! What `xio prove` adds to a report. These types are its JSON, so fields are only ever added.

use serde::Serialize;

use super::Finding;

/// The experiments on a command, and what came of them.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Proof {
    /// In the order in which they were tried. Each has the confirmed ones before it in place.
    pub experiments: Vec<ExperimentResult>,
    /// The metric that gains are of: a benchmark's own, or `time_taken`.
    pub objective: String,
    /// The gain of all the confirmed fixes together.
    pub total_gain: Option<f64>,
    /// Its 95% interval.
    pub total_interval: Option<[f64; 2]>,
    /// The findings with those fixes in place, if the command was diagnosed with them.
    pub remaining: Option<Vec<Finding>>,
    /// How many times the command was run.
    pub command_runs: usize,
}

/// One fix that was tried, or passed over.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExperimentResult {
    /// The experiment's id.
    pub experiment: String,
    /// The rule whose finding it tests.
    pub rule: String,
    /// What was changed.
    pub action: &'static str,
    /// The change, in one line.
    pub title: String,
    /// The finding's gain.
    pub predicted_gain: Option<f64>,
    /// How many times as fast the command was with the fix.
    pub gain: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<[f64; 2]>,
    /// How many times the command was timed with the fix, and as many without.
    pub pairs: usize,
    /// What the trial showed.
    pub verdict: ExperimentVerdict,
    /// Why it failed, was skipped or is inconclusive.
    pub reason: Option<String>,
    /// How to make the fix for good.
    pub apply: String,
}

/// What a trial showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExperimentVerdict {
    /// The whole interval is a gain that matters.
    Confirmed,
    /// The fix took effect, and any gain is too small to matter.
    NoGain,
    /// The budget ran out before the interval was clear.
    Inconclusive,
    /// The command did not do the same work with the fix.
    Failed,
    /// It was not tried, or it did not take effect.
    Skipped,
}

/// A fix that a finding's experiment would try.
#[derive(Clone, Debug)]
#[cfg_attr(not(live), expect(dead_code, reason = "only a build that measures can try it"))]
pub(crate) struct Offer {
    pub experiment: String,
    pub fix: crate::lang::Fix,
    pub value: u64,
    pub title: String,
    pub apply: String,
}
