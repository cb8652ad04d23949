//! What the measured gain of a trial means. `rules/policy.asl` gives and explains the thresholds.

use crate::engine::Data;
use crate::model::{Ratio, constant};
use crate::pipeline::Rules;
use crate::report::ExperimentVerdict;

#[derive(Clone, Copy)]
pub struct Thresholds {
    least_gain: f64,
    no_gain_below: f64,
    precision: f64,
    unmended: f64,
}

impl Thresholds {
    pub fn of(rules: &Rules, data: &Data) -> Self {
        let evaluator = data.runs.first().map(|run| data.evaluator(&rules.program, run));
        // With no run there is no finding to test either.
        let value = |name| evaluator.as_ref().map_or(f64::NAN, |run| run.policy(name));
        Self {
            least_gain: value(constant::PROOF_LEAST_GAIN),
            no_gain_below: value(constant::PROOF_NO_GAIN_BELOW),
            precision: value(constant::PROOF_PRECISION),
            unmended: value(constant::PROOF_UNMENDED),
        }
    }

    pub fn verdict(self, gain: Ratio) -> ExperimentVerdict {
        match gain.interval {
            Some([least, _]) if least >= self.least_gain => ExperimentVerdict::Confirmed,
            Some([_, most]) if most < self.no_gain_below => ExperimentVerdict::NoGain,
            _ => ExperimentVerdict::Inconclusive,
        }
    }

    /// More runs would not change what the user learns.
    pub fn is_clear(self, gain: Ratio) -> bool {
        let is_narrow = |[least, most]: [f64; 2]| 1.0 / least - 1.0 / most <= 2.0 * self.precision;
        match self.verdict(gain) {
            ExperimentVerdict::Confirmed => gain.interval.is_some_and(is_narrow),
            verdict => verdict == ExperimentVerdict::NoGain,
        }
    }

    /// By a finding's severity without the fix and with it.
    pub fn is_unmended(self, before: f64, after: f64) -> bool {
        after >= self.unmended * before
    }
}
