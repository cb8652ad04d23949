//! Checks properties over one span of one run, and lets them silence and discount each other.

use std::collections::{BTreeSet, HashSet};

use rustc_hash::FxHashMap;

use super::binding::Binding;
use super::eval::Evaluator;
use super::limits::Limits;
use super::outcome::Outcome;
use crate::lang::{Property, Target};
use crate::model::EntityId;

/// One property on one binding, which has a subject.
pub struct Check<'p> {
    pub property: &'p Property,
    pub binding: Binding<'p>,
    pub outcome: Outcome<'p>,
}

/// A rule's id and a subject. It names the same check in every span of a run.
pub type CheckKey<'p> = (&'p str, EntityId);

/// The whole run, or one of its phases or windows, with the results in it.
pub struct CheckedSpan<'p> {
    pub evaluator: Evaluator<'p>,
    /// The worst binding of each property on each subject that it applies to.
    pub checks: Vec<Check<'p>>,
    pub limits: Limits<'p>,
}

impl<'p> CheckedSpan<'p> {
    pub fn new(
        evaluator: Evaluator<'p>,
        run_index: usize,
        subjects: &[(&'p Property, EntityId)],
    ) -> Self {
        let checks = Self::check(&evaluator, subjects);
        let limits = Limits::evaluate(&evaluator, run_index);
        Self { evaluator, checks, limits }
    }

    /// A run may have thousands of windows, of which only the findings are needed again.
    pub fn with_only_findings(
        evaluator: Evaluator<'p>,
        run_index: usize,
        subjects: &[(&'p Property, EntityId)],
    ) -> Self {
        let mut checks = Self::check(&evaluator, subjects);
        checks.retain(|check| check.outcome.detection().is_some());
        checks.shrink_to_fit();
        // In a part of the run, the limits serve only to cap the gains.
        let mut detections = checks.iter().filter_map(|check| check.outcome.detection());
        let has_gain = detections.any(|found| found.is_sized() && found.case.gain.is_some());
        let limits =
            if has_gain { Limits::evaluate(&evaluator, run_index) } else { Limits::default() };
        evaluator.forget();
        Self { evaluator, checks, limits }
    }

    fn check(evaluator: &Evaluator<'p>, subjects: &[(&'p Property, EntityId)]) -> Vec<Check<'p>> {
        let mut checks = Vec::new();
        for &(property, subject) in subjects {
            evaluator.fuel.charge_to(&property.id);
            for binding in Binding::all(evaluator, &property.signature, Some(subject)) {
                match Outcome::of(evaluator, property, &binding) {
                    Outcome::DoesNotApply => {}
                    outcome => checks.push(Check { property, binding, outcome }),
                }
            }
        }
        silence(evaluator, &mut checks);
        let mut checks = worst_bindings(checks);
        discount(evaluator, &mut checks);
        checks
    }
}

impl<'p> Check<'p> {
    pub fn subject(&self) -> EntityId {
        self.binding.subject()
    }

    pub fn key(&self) -> CheckKey<'p> {
        (&self.property.id, self.subject())
    }

    /// The indices of the candidates that this check's `explains` or `silences` clause names.
    pub fn targets_among(
        &self,
        evaluator: &Evaluator<'p>,
        targets: &'p [Target],
        candidates: &Candidates<'_, 'p>,
    ) -> Vec<usize> {
        let mut indices = BTreeSet::new();
        for target in targets {
            let Some(of_rule) = candidates.by_rule.get(target.id.as_str()) else { continue };
            for entity in evaluator.members(&target.on, &self.binding.variables).entities {
                indices.extend(of_rule.get(&entity).into_iter().flatten().copied());
            }
        }
        indices.retain(|&index: &usize| {
            let other = candidates.checks[index];
            !std::ptr::eq(other, self) && self.binding.agrees_with(&other.binding, evaluator.run)
        });
        indices.into_iter().collect()
    }
}

/// Checks that a clause may name.
pub struct Candidates<'c, 'p> {
    checks: Vec<&'c Check<'p>>,
    /// Their indices by their rule, and then by each entity that they bind.
    by_rule: FxHashMap<&'p str, FxHashMap<EntityId, Vec<usize>>>,
}

impl<'c, 'p> Candidates<'c, 'p> {
    pub fn new(checks: impl Iterator<Item = &'c Check<'p>>) -> Self {
        let mut candidates = Self { checks: checks.collect(), by_rule: FxHashMap::default() };
        for (index, check) in candidates.checks.iter().enumerate() {
            let of_rule = candidates.by_rule.entry(&check.property.id).or_default();
            for &entity in &check.binding.entities {
                of_rule.entry(entity).or_default().push(index);
            }
        }
        candidates
    }
}

/// A finding that is itself silenced silences nothing.
fn silence<'p>(evaluator: &Evaluator<'p>, checks: &mut [Check<'p>]) {
    let candidates = Candidates::new(checks.iter());
    let mut pairs = Vec::new();
    for (silencer, check) in checks.iter().enumerate() {
        let Some(detection) = check.outcome.detection() else { continue };
        for target in check.targets_among(evaluator, &detection.case.silences, &candidates) {
            pairs.push((silencer, target));
        }
    }
    let targets: HashSet<usize> = pairs.iter().map(|&(_, target)| target).collect();
    for (silencer, target) in pairs {
        if !targets.contains(&silencer) {
            checks[target].outcome = Outcome::Silenced(&checks[silencer].property.id);
        }
    }
}

/// The bindings of one property on one subject lie next to each other. Of equals, the first stays.
fn worst_bindings(checks: Vec<Check<'_>>) -> Vec<Check<'_>> {
    let mut kept: Vec<Check<'_>> = Vec::new();
    for check in checks {
        match kept.last_mut() {
            Some(last) if last.key() == check.key() => {
                if check.outcome.importance() > last.outcome.importance() {
                    *last = check;
                }
            }
            _ => kept.push(check),
        }
    }
    kept
}

/// Multiplies each finding's confidence by the strongest discount, once. A discount does not reach
/// a finding about another subject of the same kind, nor one that is a discount itself.
fn discount<'p>(evaluator: &Evaluator<'p>, checks: &mut [Check<'p>]) {
    let mut discounts = Vec::new();
    for check in checks.iter() {
        if let Some(detection) = check.outcome.detection()
            && let Some(factor) = &detection.case.discounts
            && let Some(factor) = evaluator.value(factor, &check.binding.variables).number()
        {
            discounts.push((check.subject(), factor));
        }
    }
    for check in checks {
        let Outcome::Holds(detection) = &mut check.outcome else { continue };
        if detection.case.discounts.is_some() {
            continue;
        }
        let mut strongest: f64 = 1.0;
        for &(subject, factor) in &discounts {
            if check.binding.may_concern(subject, evaluator.run) {
                strongest = strongest.min(factor);
            }
        }
        detection.confidence *= strongest.max(0.0);
    }
}
