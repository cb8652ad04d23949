//! Tries allocator settings, which a program reads only when it starts.

use super::Consent;
use super::step::{Step, Thresholds, Verdict};
use crate::engine::Shown;
use crate::engine::techniques::Proposal;
use crate::lang::Fix;
use crate::live::Request;
use crate::live::trial::{Change, Pairs, Runner, Stop};
use crate::pipeline::Error;
use crate::record::Events;

/// How many times the command is run with the settings, and how many without.
const RUNS_EACH_WAY: usize = 3;

pub struct Rerun {
    proposal: Proposal,
    thresholds: Thresholds,
    change: Change,
}

impl Rerun {
    /// The proposal's value is the size of the large blocks that the allocator should keep.
    pub fn new(proposal: Proposal, thresholds: Thresholds) -> Option<Self> {
        let Shown::Quantity(size) = proposal.targets.first()?.value else { return None };
        let change = Change { fix: Fix::Allocator, value: size.value as u64 };
        Some(Self { proposal, thresholds, change })
    }

    pub fn run(self, request: &Request, consent: &Consent, events: &Events) -> Result<Step, Error> {
        let mut step = Step::new(&self.proposal, consent, Verdict::Reverted)?;
        let mut runner = Runner::new(request, None, events)?;
        let mut pairs = Pairs::new(&[], self.change);
        for _ in 0..RUNS_EACH_WAY {
            match pairs.add_one(&mut runner) {
                Err(Stop::Error(error)) => return Err(error),
                Ok(()) if pairs.failure().is_none() => {}
                _ => {
                    return Ok(step.failed("the command did not finish well when it was run again"));
                }
            }
        }
        step.objective = Some("speed");
        step.judge(pairs.gain(|run| Some(1.0 / run.seconds)), self.thresholds);
        if step.verdict != Verdict::Kept {
            return Ok(step);
        }
        let variables = self.change.variables().into_iter();
        let assignments: Vec<String> =
            variables.map(|(name, value)| format!("{name}={value}")).collect();
        Ok(step.with_note(&format!("start it with {}", assignments.join(" "))))
    }
}
