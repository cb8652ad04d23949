//! Marks each finding as new, worse or the same, against the baseline's runs.

use std::collections::{BTreeMap, HashMap};

use super::{evaluators, tags};
use crate::engine::{self, Change, Data, Diagnosis, Evaluator, Finding, Subject, TooCostly};
use crate::lang::{Program, Property, Verdict};
use crate::model::{ConstantName, EntityId, EntityKey, Origin, constant, kind};

/// The kinds whose ids are given out anew in each run.
const KINDS_WITH_TRANSIENT_IDS: [&str; 8] = [
    kind::PROCESS,
    kind::THREAD,
    kind::TEAM,
    kind::CONNECTION,
    kind::NEIGHBOR,
    kind::CGROUP,
    kind::POOL,
    kind::DEPENDENCY,
];

/// `earlier` is the diagnosis of the baseline's runs.
pub fn mark_changes(
    diagnosis: &mut Diagnosis,
    earlier: &Diagnosis,
    program: &Program,
    data: &Data,
) -> Result<(), TooCostly> {
    let mut findings: HashMap<&str, BTreeMap<&str, OfKind<'_>>> = HashMap::new();
    for finding in &earlier.findings {
        let Subject { run, entity } = &finding.subject;
        let of_kind = findings.entry(&finding.rule).or_default().entry(&entity.kind).or_default();
        of_kind.entry(*run).or_default().insert(entity, finding);
    }
    let baseline = Baseline { runs: evaluators(program, data, &data.baselines), findings };
    let runs = evaluators(program, data, &data.runs);
    for finding in &mut diagnosis.findings {
        finding.change = baseline.change(finding, &runs[finding.subject.run]);
    }
    runs.iter().chain(&baseline.runs).try_for_each(|evaluator| evaluator.fuel.check())
}

struct Baseline<'p> {
    runs: Vec<Evaluator<'p>>,
    /// By their rule, and then by the kind of their subject.
    findings: HashMap<&'p str, BTreeMap<&'p str, OfKind<'p>>>,
}

/// Findings by the index of their run, and then by their subject.
type OfKind<'p> = BTreeMap<usize, BTreeMap<&'p EntityKey, &'p Finding>>;

/// A finding of the judged run, with what is needed to evaluate its rule again.
struct Current<'c, 'p> {
    finding: &'c Finding,
    evaluator: &'c Evaluator<'p>,
    subject: EntityId,
    property: &'p Property,
    /// The subject's counterpart in each run of the baseline.
    counterparts: Vec<Option<EntityId>>,
}

impl<'p> Baseline<'p> {
    fn change(&self, finding: &Finding, evaluator: &Evaluator<'p>) -> Option<Change> {
        let Evaluator { program, run, .. } = *evaluator;
        let subject = run.find(&finding.subject.entity)?;
        let property = program.property(&finding.rule, run.kind(subject))?;
        let counterpart_in =
            |earlier: &Evaluator<'p>| run.counterpart(&program.vocabulary, subject, earlier.run);
        let counterparts = self.runs.iter().map(counterpart_in).collect();
        let current = Current { finding, evaluator, subject, property, counterparts };

        let earlier = self.findings_of_same_subject(&current);
        if earlier.is_empty() {
            return Some(if self.differs_by_chance(&current) { Change::Same } else { Change::New });
        }
        let scores: Vec<f64> = earlier.iter().map(|old| old.score()).collect();
        let is_worse = has_higher_score(finding.score(), &scores, &|name| evaluator.policy(name))
            || current.takes_far_longer(&earlier)
            || self.is_further_over_budget(&current, &earlier);
        Some(if is_worse { Change::Worse } else { Change::Same })
    }

    fn findings_of_same_subject(&self, current: &Current<'_, 'p>) -> Vec<&'p Finding> {
        let mut found = Vec::new();
        for (kind, runs) in self.findings.get(&*current.finding.rule).into_iter().flatten() {
            for (&run, findings) in runs {
                let all = findings.values().copied();
                if *kind != current.finding.subject.entity.kind {
                    // A rule may judge the same thing by another kind of evidence.
                    found.extend(all);
                } else if let Some(counterpart) = current.counterparts[run] {
                    found.extend(findings.get(self.runs[run].run.key(counterpart)));
                } else {
                    found.extend(all.filter(|old| self.may_be_same_subject(current, &old.subject)));
                }
            }
        }
        found
    }

    /// For a subject that has no counterpart in the old finding's run.
    fn may_be_same_subject(&self, current: &Current<'_, 'p>, old: &Subject) -> bool {
        let key = &current.finding.subject.entity;
        if [kind::JOB, kind::TRANSFER].contains(&key.kind.as_str()) {
            return old.entity.stem() == key.stem();
        }
        self.may_have_a_new_id(current, old)
    }

    /// A process that has gone from the run may be the current one, unless their names differ.
    fn may_have_a_new_id(&self, current: &Current<'_, 'p>, old: &Subject) -> bool {
        let Evaluator { program, run, .. } = *current.evaluator;
        let old_run = self.runs[old.run].run;
        let old_name =
            old_run.find(&old.entity).and_then(|entity| old_run.name(&program.vocabulary, entity));
        KINDS_WITH_TRANSIENT_IDS.contains(&old.entity.kind.as_str())
            && run.find(&old.entity).is_none()
            && old_name == run.name(&program.vocabulary, current.subject)
    }

    /// A finding is no news if neither run is clearly on its side of the rule's thresholds.
    fn differs_by_chance(&self, current: &Current<'_, 'p>) -> bool {
        if current.sets_a_budget() {
            return false;
        }
        let noise = current.evaluator.policy(constant::THRESHOLD_NOISE);
        let verdict = |evaluator: &Evaluator<'p>, subject| {
            engine::verdict(evaluator, current.property, subject)
        };
        let nearly_held = |(earlier, counterpart): (&Evaluator<'p>, &Option<EntityId>)| {
            let Some(subject) = *counterpart else { return false };
            match verdict(earlier, subject) {
                Verdict::Holds => true,
                Verdict::Passes => verdict(&earlier.with_slack(noise), subject) != Verdict::Passes,
                Verdict::NotChecked | Verdict::DoesNotApply => false,
            }
        };
        self.runs.iter().zip(&current.counterparts).any(nearly_held)
            && verdict(&current.evaluator.with_slack(noise), current.subject) != Verdict::Holds
    }

    /// A budget's severity may be fixed, or near 1 already. Its figure can still grow.
    fn is_further_over_budget(&self, current: &Current<'_, 'p>, earlier: &[&Finding]) -> bool {
        let is_less_severe = earlier.iter().any(|old| old.severity > current.finding.severity);
        if !current.sets_a_budget() || is_less_severe {
            return false;
        }
        let mut old_margins = Vec::new();
        for old in earlier {
            let evaluator = &self.runs[old.subject.run];
            if old.subject.entity.kind == current.finding.subject.entity.kind
                && old.basis == current.finding.basis
                && let Some(subject) = evaluator.run.find(&old.subject.entity)
            {
                old_margins.push(engine::margins(evaluator, current.property, subject));
            }
        }
        let worse_times = current.evaluator.policy(constant::WORSE_TIMES);
        let has_grown = |(comparison, margin): (usize, Option<f64>)| {
            let old = Spread::of(old_margins.iter().filter_map(|old| *old.get(comparison)?));
            old.zip(margin).is_some_and(|(old, margin)| old.is_exceeded(margin, worse_times))
        };
        let margins = engine::margins(current.evaluator, current.property, current.subject);
        margins.into_iter().enumerate().any(has_grown)
    }
}

impl Current<'_, '_> {
    /// A user's rule sets a budget, and so does one that states its level. A budget is exact.
    fn sets_a_budget(&self) -> bool {
        let states_its_level = self.property.cases.iter().any(|case| case.level.is_some());
        self.property.origin == Origin::User || states_its_level
    }

    /// By Amdahl's Law, work that loses the share s of its time takes 1 / (1 - s) times as long.
    fn takes_far_longer(&self, earlier: &[&Finding]) -> bool {
        if self.finding.has_tag(tags::LIMITS) {
            return false;
        }
        let largest_share = self.evaluator.policy(constant::LARGEST_TELLING_SHARE);
        let slowdown = |finding: &Finding| 1.0 / (1.0 - finding.severity.min(largest_share));
        let factor = self.evaluator.policy(constant::WORSE_SLOWDOWN);
        let old = Spread::of(earlier.iter().map(|old| slowdown(old)));
        old.is_some_and(|old| old.is_exceeded(slowdown(self.finding), factor))
    }
}

/// Whether a score is above the baseline's by more than they differ among themselves.
pub fn has_higher_score(score: f64, earlier: &[f64], policy: &dyn Fn(ConstantName) -> f64) -> bool {
    let Some(old) = Spread::of(earlier.iter().copied()) else { return false };
    let has_risen = score > old.most + policy(constant::WORSE_BY).max(old.most - old.least);
    let has_multiplied = score > old.most * policy(constant::WORSE_TIMES);
    let has_neared_one = 1.0 - score < (1.0 - old.most) * policy(constant::WORSE_HEADROOM);
    has_risen && (has_multiplied || has_neared_one)
}

/// The range of one figure over the baseline's runs.
#[derive(Clone, Copy)]
struct Spread {
    least: f64,
    most: f64,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        Some(Self { least: values.clone().reduce(f64::min)?, most: values.reduce(f64::max)? })
    }

    /// Whether a value is above the range by this factor, and by more than the range's own.
    fn is_exceeded(self, value: f64, factor: f64) -> bool {
        value > self.most * factor.max(self.most / self.least)
    }
}
