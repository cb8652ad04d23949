//! What each rule ends as on one run: a finding, a pass, or not checked.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::binding::Binding;
use super::checks::{Candidates, Check, CheckedSpan};
use super::diagnosis::{
    Diagnosis, Evidence, Finding, NotChecked, Prose, Shown, Site, Sizing, Subject,
};
use super::eval::{Evaluator, TooCostly, Variables};
use super::experiments::suggestions;
use super::outcome::{Detection, Outcome, counted_share, level};
use super::sites::{sites, sites_of_wait};
use super::timeline::{FindingWithSpans, Timeline};
use super::trend::trend;
use crate::lang::{Property, Type};
use crate::model::{EntityId, EntityKey, Origin, Span, constant, kind, metric, relation};

/// The diagnosis of one run, with its findings not yet ranked. `window` is in seconds.
pub fn diagnose_run(
    evaluator: Evaluator<'_>,
    run_index: usize,
    window: Option<f64>,
    workers: usize,
) -> Result<Diagnosis, TooCostly> {
    let fuel = Rc::clone(&evaluator.fuel);
    let subjects = every_subject(&evaluator);
    evaluator.work_ahead(&subjects, workers);
    let whole = CheckedSpan::new(evaluator, run_index, &subjects);
    let timeline = Timeline::new(&whole, run_index, window);
    let evaluator = &whole.evaluator;

    let mut diagnosis = Diagnosis { runs: 1, ..Diagnosis::default() };
    add_rules_without_subject(&mut diagnosis, &whole);
    let mut found = Vec::new();
    for check in &whole.checks {
        if let Some(finding) = timeline.finding(&whole, check) {
            found.push(finding);
            continue;
        }
        let subject = Subject::new(run_index, evaluator.run, check.subject());
        match check.outcome {
            Outcome::Passes(_) => diagnosis.add_passed(&check.property.id, [subject]),
            _ => add_not_checked(&mut diagnosis, evaluator, check, Some(subject)),
        }
    }
    let candidates = Candidates::new(found.iter().map(|one| one.check));
    for one in &found {
        diagnosis.findings.push(to_finding(one, run_index, symptoms(one, &found, &candidates)));
    }
    let mut by_rule = HashMap::new();
    for finding in &mut diagnosis.findings {
        let of_rule = by_rule.entry(finding.rule.clone());
        finding
            .suggestions
            .clone_from(of_rule.or_insert_with_key(|rule| suggestions(evaluator, rule)));
    }
    diagnosis.limits = whole.limits.fullest();
    diagnosis.summaries = summaries(evaluator, run_index);
    diagnosis.phases.clone_from(&timeline.spans);
    fuel.check()?;
    Ok(diagnosis)
}

fn every_subject<'p>(evaluator: &Evaluator<'p>) -> Vec<(&'p Property, EntityId)> {
    let mut subjects = Vec::new();
    for property in &evaluator.program.properties {
        for &subject in evaluator.run.of_kind(property.signature.subject) {
            subjects.push((property, subject));
        }
    }
    subjects
}

/// A rule with no subject is not checked, and says what it would have read.
fn add_rules_without_subject(diagnosis: &mut Diagnosis, whole: &CheckedSpan<'_>) {
    let evaluator = &whole.evaluator;
    let reached: HashSet<&String> = whole.checks.iter().map(|check| &check.property.id).collect();
    for property in &evaluator.program.properties {
        if reached.contains(&property.id) {
            continue;
        }
        let bindings = Binding::all(evaluator, &property.signature, None);
        if let Some(binding) = bindings.into_iter().next() {
            let outcome = Outcome::of(evaluator, property, &binding);
            add_not_checked(diagnosis, evaluator, &Check { property, binding, outcome }, None);
        }
    }
}

/// A rule has one entry for each reason. The entry's `how` is that of its first subject.
fn add_not_checked<'p>(
    diagnosis: &mut Diagnosis,
    evaluator: &Evaluator<'p>,
    Check { property, binding, outcome }: &Check<'p>,
    subject: Option<Subject>,
) {
    let (missing, silenced_by) = match outcome {
        Outcome::Unknown(sources) => (evaluator.missing(sources), None),
        Outcome::Silenced(rule) => (Vec::new(), Some(*rule)),
        _ => return,
    };
    if let Some(entry) = diagnosis.not_checked_entry(&property.id, silenced_by) {
        entry.add(subject, missing);
        return;
    }
    diagnosis.not_checked.push(NotChecked {
        rule: property.id.clone(),
        subjects: subject.into_iter().collect(),
        missing,
        how: property.how.as_ref().map(|how| evaluator.prose(how, &binding.variables)),
        topic: property.topic.clone(),
        silenced_by: silenced_by.map(str::to_owned),
    });
}

fn summaries(evaluator: &Evaluator<'_>, run_index: usize) -> Vec<(Subject, Prose)> {
    let mut summaries = Vec::new();
    for (kind, template) in &evaluator.program.summaries {
        for &entity in evaluator.run.of_kind(*kind) {
            let prose = evaluator.prose(template, &Variables::of_entity(Some(entity)));
            summaries.push((Subject::new(run_index, evaluator.run, entity), prose));
        }
    }
    summaries
}

fn to_finding(found: &FindingWithSpans<'_, '_>, run_index: usize, explains: Vec<usize>) -> Finding {
    let &FindingWithSpans { evaluator, check, detection, .. } = found;
    let case = detection.case;
    let prose = |template| evaluator.prose(template, &check.binding.variables);
    let sizing = match (&case.sizing, &detection.severity_lacks) {
        (Some(template), _) => Sizing::Unsized(prose(template)),
        (None, Some(sources)) => Sizing::Missing(evaluator.missing(sources)),
        (None, None) => Sizing::Sized,
    };
    let trend =
        if found.throughout { None } else { trend(evaluator, &detection.sources, &found.when) };
    Finding {
        rule: check.property.id.clone(),
        subject: Subject::new(run_index, evaluator.run, check.subject()),
        basis: case.name.clone(),
        level: level(evaluator, check.property, case, found.severity * found.confidence),
        severity: found.severity,
        confidence: found.confidence,
        gain: found.gain,
        gain_range: gain_range(found),
        next_limit: found.next_limit.cloned(),
        sizing,
        title: case.title.as_ref().map(prose),
        advice: case.advice.as_ref().map(prose),
        tags: check.property.tags.clone(),
        evidence: [readings(evaluator, detection), lets(evaluator, check)].concat(),
        explains,
        when: found.when.clone(),
        throughout: found.throughout,
        start_up: found.start_up,
        trend,
        sites: sites_of(found),
        suggestions: Vec::new(),
        change: None,
        hosts: Vec::new(),
    }
}

/// A gain less 1 is the time that is lost against the time that would remain.
fn gain_range(found: &FindingWithSpans<'_, '_>) -> Option<[f64; 2]> {
    let spread = found.detection.case.gain_spread.as_ref()?;
    let spread = found.evaluator.value(spread, &found.check.binding.variables).number()?.max(1.0);
    let lost = found.gain? - 1.0;
    Some([1.0 + lost / spread, 1.0 + lost * spread])
}

/// The indices of the findings that `cause` explains. What is normal at start-up explains nothing.
fn symptoms<'t, 'p>(
    cause: &FindingWithSpans<'t, 'p>,
    all: &[FindingWithSpans<'t, 'p>],
    candidates: &Candidates<'t, 'p>,
) -> Vec<usize> {
    if cause.start_up {
        return Vec::new();
    }
    let targets = &cause.detection.case.explains;
    let mut symptoms = cause.check.targets_among(cause.evaluator, targets, candidates);
    symptoms.retain(|&index| cause.overlaps(&all[index]));
    if let Some(stage) = span_of_job(cause) {
        let least = cause.evaluator.policy(constant::SYMPTOM_OVERLAP);
        let is_during_job = |span: &Span| {
            span.shared(stage).seconds() >= least * span.seconds().min(stage.seconds())
        };
        symptoms.retain(|&index| {
            let when = &all[index].when;
            when.is_empty() || when.iter().any(is_during_job)
        });
    }
    symptoms
}

/// When the job that a finding is about ran, if it was one of several in a recording.
fn span_of_job(found: &FindingWithSpans<'_, '_>) -> Option<Span> {
    found.check.binding.entities.iter().find_map(|&entity| {
        let start = found.evaluator.quantity(entity, metric::STAGE_START)?.value;
        let end = found.evaluator.quantity(entity, metric::STAGE_END)?.value;
        Some(Span { start, end })
    })
}

fn sites_of(found: &FindingWithSpans<'_, '_>) -> Vec<Site> {
    let evaluator = found.evaluator;
    if let Some(wait) = wait_named_by(evaluator, found.check) {
        return sites_of_wait(evaluator, wait);
    }
    let process = process_of(evaluator, found.check.subject());
    let spans = if found.when.is_empty() { &[evaluator.span()] } else { &found.when[..] };
    sites(evaluator, process, &found.detection.case.activities, spans)
}

/// A rule about a rank names the wait that it tells of in one of its `let`s.
fn wait_named_by<'p>(evaluator: &Evaluator<'p>, check: &Check<'p>) -> Option<EntityId> {
    let signature = &check.property.signature;
    let wait = Type::Entity(evaluator.program.vocabulary.kind_with_id(kind::WAIT)?);
    let position = signature.lets.iter().position(|definition| definition.ty == wait)?;
    let index = signature.parameters.len() + position;
    evaluator.value_of_variable(index, &check.binding.variables).entity()
}

/// The subject if it is a process, or else the process that it belongs to.
fn process_of<'p>(evaluator: &Evaluator<'p>, subject: EntityId) -> Option<&'p EntityKey> {
    let run = evaluator.run;
    let vocabulary = &evaluator.program.vocabulary;
    // A user's own kind may declare the relation too.
    let to_process =
        vocabulary.relation_named(run.kind(subject), relation::PROCESS.as_str(), Origin::User);
    let owner = to_process.and_then(|relation| evaluator.follow(subject, relation).pop());
    let key = run.key(owner.unwrap_or(subject));
    [kind::PROCESS, kind::CPU_PROFILE].contains(&key.kind.as_str()).then_some(key)
}

/// The readings that decided a finding.
fn readings(evaluator: &Evaluator<'_>, detection: &Detection<'_>) -> Vec<Evidence> {
    let mut evidence = Vec::new();
    for &(entity, metric) in &detection.sources.read {
        let Some(measurement) = evaluator.run.measurement(entity, metric) else { continue };
        evidence.push(Evidence {
            entity: Some(evaluator.run.key(entity).clone()),
            name: evaluator.program.vocabulary.metric(metric).name.clone(),
            value: evaluator.shown_metric(entity, metric),
            source: Some(measurement.source.to_string()),
            counted: counted_share(measurement),
        });
    }
    evidence
}

/// The numbers that the rule worked out from its readings.
fn lets<'p>(evaluator: &Evaluator<'p>, check: &Check<'p>) -> Vec<Evidence> {
    let signature = &check.property.signature;
    let mut evidence = Vec::new();
    for (definition, index) in signature.lets.iter().zip(signature.parameters.len()..) {
        let value = evaluator.value_of_variable(index, &check.binding.variables);
        if let value @ Shown::Quantity(_) = evaluator.show(&value, definition.ty) {
            let name = definition.name.clone();
            evidence.push(Evidence { entity: None, name, value, source: None, counted: 1.0 });
        }
    }
    evidence
}
