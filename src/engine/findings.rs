//! Every property on one run: silences, discounts, and what each rule ends as.

use super::diagnosis::{Diagnosis, Evidence, Finding, NotChecked, Passed, Shown, Sizing, Subject};
use super::eval::{Evaluator, Trace, Variables};
use super::limits::Limits;
use super::outcome::{Binding, Held, Outcome, counted, worst};
use crate::lang::{Let, Property, Target};
use crate::model::EntityId;

struct Check<'p> {
    property: &'p Property,
    binding: Binding<'p>,
    outcome: Outcome<'p>,
}

impl<'p> Check<'p> {
    fn held(&self) -> Option<&Held<'p>> {
        if let Outcome::Holds(held) = &self.outcome { Some(held) } else { None }
    }

    /// The indices of the checks that these targets name.
    fn targets(
        &self,
        evaluator: &Evaluator<'p>,
        targets: &'p [Target],
        among: &[Self],
    ) -> Vec<usize> {
        let mut found = Vec::new();
        for target in targets {
            let (entities, _) = evaluator.members(&target.on, &self.binding.variables);
            let fits = |other: &Self| {
                other.property.id == target.id
                    && other.binding.touches(&entities)
                    && self.binding.agrees_with(&other.binding, evaluator.run)
            };
            found.extend(
                (0..among.len())
                    .filter(|&index| !std::ptr::eq(&among[index], self) && fits(&among[index])),
            );
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

pub fn add_run(diagnosis: &mut Diagnosis, evaluator: &Evaluator<'_>, run: usize) {
    let subject = |entity: EntityId| Subject { run, entity: evaluator.run.key(entity).clone() };
    let mut checks = check_all(evaluator);
    silence(evaluator, &mut checks);
    let mut checks = worst_bindings(checks);
    discount(evaluator, &mut checks);
    add_unreached(diagnosis, evaluator, &checks);

    let (holding, others): (Vec<_>, Vec<_>) =
        checks.into_iter().partition(|check| check.held().is_some());
    let limits = Limits::evaluate(evaluator, run);
    let offset = diagnosis.findings.len();
    for check in &holding {
        let Some(held) = check.held() else { continue };
        let explains = check
            .targets(evaluator, &held.case.explains, &holding)
            .iter()
            .map(|index| index + offset)
            .collect();
        diagnosis.findings.push(Finding {
            explains,
            ..finding(evaluator, &limits, check, held, subject(check.binding.entities[0]))
        });
    }
    for check in &others {
        let (rule, subject) = (&check.property.id, subject(check.binding.entities[0]));
        match (&check.outcome, diagnosis.passed.iter_mut().find(|passed| passed.rule == *rule)) {
            (Outcome::Passes, Some(passed)) => passed.subjects.push(subject),
            (Outcome::Passes, None) => {
                diagnosis.passed.push(Passed { rule: rule.clone(), subjects: vec![subject] })
            }
            _ => add_not_checked(diagnosis, evaluator, check, Some(subject)),
        }
    }
    diagnosis.limits.extend(limits.fullest());
    for (kind, template) in &evaluator.program.summaries {
        for &entity in evaluator.run.of_kind(*kind) {
            let variables = Variables::default().with_entity(Some(entity), Trace::default());
            diagnosis.summaries.push((subject(entity), evaluator.prose(template, &variables)));
        }
    }
}

/// Every binding that its property applies to, grouped by property and subject.
fn check_all<'p>(evaluator: &Evaluator<'p>) -> Vec<Check<'p>> {
    let mut checks = Vec::new();
    for property in &evaluator.program.properties {
        for &subject in evaluator.run.of_kind(property.signature.subject) {
            for binding in Binding::all(evaluator, &property.signature, Some(subject)) {
                match Outcome::of(evaluator, property, &binding) {
                    Outcome::DoesNotApply => {}
                    outcome => checks.push(Check { property, binding, outcome }),
                }
            }
        }
    }
    checks
}

/// A finding that is itself silenced silences nothing.
fn silence<'p>(evaluator: &Evaluator<'p>, checks: &mut [Check<'p>]) {
    let mut pairs = Vec::new();
    for (index, check) in checks.iter().enumerate() {
        if let Some(held) = check.held() {
            pairs.extend(
                check
                    .targets(evaluator, &held.case.silences, checks)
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

/// A rule with no subject is not checked, and says what it would have read.
fn add_unreached<'p>(diagnosis: &mut Diagnosis, evaluator: &Evaluator<'p>, checks: &[Check<'p>]) {
    let properties = evaluator.program.properties.iter();
    for property in
        properties.filter(|property| checks.iter().all(|check| check.property.id != property.id))
    {
        for binding in Binding::all(evaluator, &property.signature, None).into_iter().take(1) {
            let outcome = Outcome::of(evaluator, property, &binding);
            add_not_checked(diagnosis, evaluator, &Check { property, binding, outcome }, None);
        }
    }
}

/// A rule has one entry for each reason, whose `how` is that of its first subject.
fn add_not_checked<'p>(
    diagnosis: &mut Diagnosis,
    evaluator: &Evaluator<'p>,
    check: &Check<'p>,
    subject: Option<Subject>,
) {
    let (missing, silenced_by) = match &check.outcome {
        Outcome::Unknown(sources) => (evaluator.missing(sources), None),
        Outcome::Silenced(rule) => (Vec::new(), Some((*rule).to_owned())),
        _ => return,
    };
    let (entries, rule) = (&mut diagnosis.not_checked, check.property.id.clone());
    let known =
        entries.iter().position(|entry| entry.rule == rule && entry.silenced_by == silenced_by);
    let index = known.unwrap_or_else(|| {
        let how =
            check.property.how.as_ref().map(|how| evaluator.prose(how, &check.binding.variables));
        entries.push(NotChecked {
            rule,
            subjects: Vec::new(),
            missing: Vec::new(),
            how,
            topic: check.property.topic.clone(),
            silenced_by,
        });
        entries.len() - 1
    });
    let entry = &mut entries[index];
    entry.subjects.extend(subject);
    for name in missing {
        if !entry.missing.contains(&name) {
            entry.missing.push(name);
        }
    }
}

fn finding<'p>(
    evaluator: &Evaluator<'p>,
    limits: &Limits<'p>,
    check: &Check<'p>,
    held: &Held<'p>,
    subject: Subject,
) -> Finding {
    let prose = |template| evaluator.prose(template, &check.binding.variables);
    let gain = limits.gain(evaluator, &check.binding, held);
    Finding {
        rule: check.property.id.clone(),
        subject,
        basis: held.case.name.clone(),
        level: held.level(),
        severity: held.severity,
        confidence: held.confidence,
        gain: gain.map(|(gain, _)| gain),
        next_limit: gain.and_then(|(_, limit)| limit.cloned()),
        sizing: match (&held.case.sizing, &held.unsized_for) {
            (Some(template), _) => Sizing::Unsized(prose(template)),
            (None, Some(sources)) => Sizing::Missing(evaluator.missing(sources)),
            (None, None) => Sizing::Sized,
        },
        title: held.case.title.as_ref().map(prose),
        advice: held.case.advice.as_ref().map(prose),
        tags: check.property.tags.clone(),
        evidence: evidence(evaluator, check, held),
        explains: Vec::new(),
    }
}

/// The readings that decided a finding, then the numbers that the rule worked out from them.
fn evidence<'p>(evaluator: &Evaluator<'p>, check: &Check<'p>, held: &Held<'p>) -> Vec<Evidence> {
    let readings = held.sources.read.iter().filter_map(|&(entity, id)| {
        let (metric, measurement) =
            (evaluator.program.vocabulary.metric(id), evaluator.run.measurement(entity, id)?);
        Some(Evidence {
            entity: Some(evaluator.run.key(entity).clone()),
            name: metric.name.clone(),
            value: evaluator.show(&evaluator.metric(entity, id), metric.value.into()),
            source: Some(measurement.source.to_string()),
            counted: counted(measurement),
        })
    });
    let signature = &check.property.signature;
    let lets = signature.lets.iter().zip(1 + signature.ranges.len()..).filter_map(
        |(Let { name, ty, .. }, index)| {
            let value =
                evaluator.show(&evaluator.value_of_variable(index, &check.binding.variables), *ty);
            matches!(value, Shown::Quantity(_)).then(|| Evidence {
                entity: None,
                name: name.clone(),
                value,
                source: None,
                counted: 1.0,
            })
        },
    );
    readings.chain(lets).collect()
}
