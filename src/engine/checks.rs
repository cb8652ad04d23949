//! Every property over one span of one run, with its silences and discounts.

use super::eval::Evaluator;
use super::limits::Limits;
use super::outcome::{Binding, Held, Outcome, worst};
use crate::lang::{Property, Target};
use crate::model::EntityId;

pub struct Check<'p> {
    pub property: &'p Property,
    pub binding: Binding<'p>,
    pub outcome: Outcome<'p>,
}

/// The worst binding of each property on each subject.
pub struct View<'p> {
    pub evaluator: Evaluator<'p>,
    pub checks: Vec<Check<'p>>,
    pub limits: Limits<'p>,
}

impl<'p> View<'p> {
    pub fn new(
        evaluator: Evaluator<'p>,
        run: usize,
        subjects: impl Iterator<Item = (&'p Property, EntityId)>,
    ) -> Self {
        let mut checks = Vec::new();
        for (property, subject) in subjects {
            evaluator.fuel.charge_to(&property.id);
            for binding in Binding::all(&evaluator, &property.signature, Some(subject)) {
                match Outcome::of(&evaluator, property, &binding) {
                    Outcome::DoesNotApply => {}
                    outcome => checks.push(Check { property, binding, outcome }),
                }
            }
        }
        silence(&evaluator, &mut checks);
        let mut checks = worst_bindings(checks);
        discount(&evaluator, &mut checks);
        Self { limits: Limits::evaluate(&evaluator, run), evaluator, checks }
    }
}

impl<'p> Check<'p> {
    pub fn subject(&self) -> EntityId {
        self.binding.entities[0]
    }

    pub fn held(&self) -> Option<&Held<'p>> {
        if let Outcome::Holds(held) = &self.outcome { Some(held) } else { None }
    }

    /// The indices of the checks that these targets name.
    pub fn targets<'c>(
        &self,
        evaluator: &Evaluator<'p>,
        targets: &'p [Target],
        among: impl Iterator<Item = &'c Self>,
    ) -> Vec<usize>
    where
        'p: 'c,
    {
        if targets.is_empty() {
            return Vec::new();
        }
        let named: Vec<_> = targets
            .iter()
            .map(|target| (&target.id, evaluator.members(&target.on, &self.binding.variables).0))
            .collect();
        let fits = |other: &Self| {
            named
                .iter()
                .any(|(id, entities)| other.property.id == **id && other.binding.touches(entities))
                && !std::ptr::eq(other, self)
                && self.binding.agrees_with(&other.binding, evaluator.run)
        };
        among.enumerate().filter(|(_, other)| fits(other)).map(|(index, _)| index).collect()
    }
}

/// A finding that is itself silenced silences nothing.
fn silence<'p>(evaluator: &Evaluator<'p>, checks: &mut [Check<'p>]) {
    let mut pairs = Vec::new();
    for (index, check) in checks.iter().enumerate() {
        if let Some(held) = check.held() {
            pairs.extend(
                check
                    .targets(evaluator, &held.case.silences, checks.iter())
                    .into_iter()
                    .map(|target| (index, target)),
            );
        }
    }
    let silenced: std::collections::HashSet<usize> = pairs.iter().map(|pair| pair.1).collect();
    for (by, target) in pairs.into_iter().filter(|(by, _)| !silenced.contains(by)) {
        checks[target].outcome = Outcome::Silenced(&checks[by].property.id);
    }
}

fn worst_bindings(checks: Vec<Check<'_>>) -> Vec<Check<'_>> {
    let mut kept: Vec<Check<'_>> = Vec::new();
    for check in checks {
        let rival = kept.pop_if(|last| {
            std::ptr::eq(last.property, check.property)
                && last.binding.entities[0] == check.binding.entities[0]
        });
        kept.extend(worst(rival.into_iter().chain([check]), |check| check.outcome.badness()));
    }
    kept
}

/// The strongest discount counts, once, on every finding that is not about another subject of its kind.
fn discount<'p>(evaluator: &Evaluator<'p>, checks: &mut [Check<'p>]) {
    let factor = |check: &Check<'p>| {
        evaluator.value(check.held()?.case.discounts.as_ref()?, &check.binding.variables).number()
    };
    let discounts: Vec<_> = checks
        .iter()
        .filter_map(|check| Some((check.binding.entities[0], factor(check)?)))
        .collect();
    for Check { binding, outcome, .. } in checks {
        let concerns = |subject: EntityId| {
            binding.touches(&[subject])
                || binding
                    .entities
                    .iter()
                    .all(|&entity| evaluator.run.kind(entity) != evaluator.run.kind(subject))
        };
        match outcome {
            Outcome::Holds(held) if held.case.discounts.is_none() => {
                held.confidence *= discounts
                    .iter()
                    .filter(|discount| concerns(discount.0))
                    .map(|discount| discount.1)
                    .fold(1.0, f64::min)
                    .max(0.0);
            }
            _ => {}
        }
    }
}
