//! Loads against capacities, and the cap that they put on a finding's gain.

use super::binding::Binding;
use super::diagnosis::{LimitReading, Subject};
use super::eval::Evaluator;
use super::outcome::{Detection, first_greatest};
use crate::lang::Limit;
use crate::model::{EntityId, Quantity, kind};

/// Every limit that could be evaluated on one span of a run.
#[derive(Default)]
pub struct Limits<'p> {
    /// The bindings of one limit on one subject lie next to each other.
    bound: Vec<BoundLimit<'p>>,
}

struct BoundLimit<'p> {
    binding: Binding<'p>,
    reading: LimitReading,
}

/// How many times as fast the workload could be without a finding.
#[derive(Clone, Copy)]
pub struct Gain<'l> {
    pub factor: f64,
    /// The limit that the workload would meet first, if that is what sets the factor.
    pub capped_by: Option<&'l LimitReading>,
}

impl<'p> Limits<'p> {
    pub fn evaluate(evaluator: &Evaluator<'p>, run_index: usize) -> Self {
        let mut bound = Vec::new();
        for limit in &evaluator.program.limits {
            evaluator.fuel.charge_to(&limit.id);
            for &subject in evaluator.run.of_kind(limit.signature.subject) {
                for binding in Binding::all(evaluator, &limit.signature, Some(subject)) {
                    if let Some(reading) = read(evaluator, limit, &binding, run_index) {
                        bound.push(BoundLimit { binding, reading });
                    }
                }
            }
        }
        Self { bound }
    }

    /// Each limit on each subject, at its fullest binding.
    pub fn fullest(&self) -> Vec<LimitReading> {
        let groups = self.bound.chunk_by(|first, second| {
            first.reading.limit == second.reading.limit
                && first.binding.subject() == second.binding.subject()
        });
        groups.filter_map(fullest_of).cloned().collect()
    }

    /// The gain that the rule states, capped by the fullest limit that it does not lift.
    pub fn gain(
        &self,
        evaluator: &Evaluator<'p>,
        binding: &Binding<'p>,
        detection: &Detection<'p>,
    ) -> Option<Gain<'_>> {
        if !detection.is_sized() {
            return None;
        }
        let stated = evaluator.value(detection.case.gain.as_ref()?, &binding.variables).number()?;
        if let Some(limit) = self.next_limit(evaluator, binding, detection) {
            let headroom = 1.0 / limit.used();
            if headroom < stated {
                return Some(Gain { factor: headroom.max(1.0), capped_by: Some(limit) });
            }
        }
        Some(Gain { factor: stated.max(1.0), capped_by: None })
    }

    /// The fullest limit on a finding's path that would remain once the finding was cured.
    fn next_limit(
        &self,
        evaluator: &Evaluator<'p>,
        binding: &Binding<'p>,
        detection: &Detection<'p>,
    ) -> Option<&LimitReading> {
        let path = path(evaluator, binding);
        let mut lifted = Vec::new();
        for target in &detection.case.lifts {
            lifted.push((&target.id, evaluator.members(&target.on, &binding.variables).entities));
        }
        let remains = |limit: &&BoundLimit<'p>| {
            let subject = limit.binding.subject();
            let is_lifted = || {
                let mut lifted = lifted.iter();
                lifted.any(|(id, on)| **id == limit.reading.limit && on.contains(&subject))
            };
            path.contains(&subject)
                && binding.agrees_with(&limit.binding, evaluator.run)
                && !is_lifted()
        };
        fullest_of(self.bound.iter().filter(remains))
    }
}

fn fullest_of<'l, 'p: 'l>(
    limits: impl IntoIterator<Item = &'l BoundLimit<'p>>,
) -> Option<&'l LimitReading> {
    first_greatest(limits, |limit| limit.reading.used()).map(|limit| &limit.reading)
}

/// The entities whose limits bound a finding: its own, and those that its subject's path leads to.
fn path(evaluator: &Evaluator<'_>, binding: &Binding<'_>) -> Vec<EntityId> {
    let subject = binding.subject();
    let mut path = binding.entities.clone();
    for &relation in &evaluator.program.vocabulary.kind(evaluator.run.kind(subject)).path {
        path.extend(evaluator.follow(subject, relation));
    }
    path
}

/// `None` unless the limit applies, and both its load and its capacity are known and positive.
fn read<'p>(
    evaluator: &Evaluator<'p>,
    limit: &'p Limit,
    binding: &Binding<'p>,
    run_index: usize,
) -> Option<LimitReading> {
    let variables = &binding.variables;
    if !evaluator.test(limit.signature.applies.as_ref(), variables).is_true() {
        return None;
    }
    let unit = limit.load.ty.unit().unwrap_or_default();
    let positive = |expr| {
        let value = evaluator.value(expr, variables).number()?;
        (value > 0.0).then_some(Quantity { value, unit })
    };
    let mut keys = binding.entities.iter().map(|&entity| evaluator.run.key(entity));
    Some(LimitReading {
        load: positive(&limit.load)?,
        capacity: positive(&limit.capacity)?,
        unit: limit.unit.clone(),
        limit: limit.id.clone(),
        subject: Subject::new(run_index, evaluator.run, binding.subject()),
        job: keys.find(|key| key.kind == kind::JOB).cloned(),
        title: limit.title.as_ref().map(|title| evaluator.prose(title, variables)),
    })
}
