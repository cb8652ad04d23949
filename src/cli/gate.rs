//! The options of the CI gate.

use clap::Args;

use crate::pipeline::config::{level, share};
use crate::pipeline::{Gate, Level};

#[derive(Args)]
#[command(next_help_heading = "Gate")]
pub struct GateOptions {
    /// Exit with 1 if a finding reaches this level: low, medium or high
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    fail_on: Option<Level>,
    /// A rule whose findings do not fail the gate; `limits` for those that say only that a
    /// drive, a link, memory or a CPU is full; `inconclusive` or `incomplete` to let such a run through
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// A rule that must have been checked
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    require: Vec<String>,
    /// A condition that must hold, such as 'iops >= 400k'
    #[arg(long, value_name = "EXPR")]
    expect: Vec<String>,
    /// Fail if any of the workload's results is this much worse than the baseline's, beyond its
    /// spread
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_regression: Option<f64>,
}

impl GateOptions {
    /// A flag replaces a single value of the configuration's gate, and adds to a list.
    pub fn add_to(&self, mut gate: Gate) -> Gate {
        if let Some(level) = self.fail_on {
            gate = gate.fail_on(level);
        }
        for rule in &self.allow {
            gate = gate.allow(rule);
        }
        for rule in &self.require {
            gate = gate.require(rule);
        }
        for condition in &self.expect {
            gate = gate.expect(condition);
        }
        if let Some(share) = self.max_regression {
            gate = gate.max_regression(share);
        }
        gate
    }
}
