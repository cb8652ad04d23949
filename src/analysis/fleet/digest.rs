//! What is kept of one host, so that a large fleet fits in memory.

use std::collections::{HashMap, HashSet};

use crate::analysis::figures::{Pictures, host_rows};
use crate::engine::{self, Data, Diagnosis, Evaluator, Finding, Shown, Subject, TooCostly};
use crate::lang::Program;
use crate::model::{self, EntityId, EntityKey, Nature, Reading, Timed, kind, metric};

/// A finding keeps only the last of its evidence, which ends with what the rule worked out.
const MAX_EVIDENCE: usize = 40;

pub struct Digest {
    /// The entity that stands for this recording in the fleet's own run.
    pub member: EntityKey,
    /// The name of the process that used most CPU time. Only hosts that share it are compared.
    pub program: String,
    /// The member's metrics, as its own recording gives them.
    pub facts: Vec<Reading>,
    pub(super) host: String,
    /// Its row in each of the fleet's heat maps.
    pub(super) heat: Vec<Option<Timed>>,
    /// The worst of each finding and of each limit, and which rules were checked.
    pub(super) diagnosis: Diagnosis,
}

/// Diagnoses one host's data.
pub fn digest(
    program: &Program,
    mut data: Data,
    host: &str,
    member: EntityKey,
    pictures: Pictures,
) -> Result<Digest, TooCostly> {
    let mut digest = Digest {
        member,
        program: EntityKey::ALL.into(),
        facts: Vec::new(),
        host: host.into(),
        heat: Vec::new(),
        diagnosis: condensed(engine::diagnose(program, &data)?, host),
    };
    // The member's formulas read the host's own entities, so they are evaluated in the host's run.
    let Some(run) = data.runs.first_mut() else { return Ok(digest) };
    let Some(member) = run.add(&program.vocabulary, &digest.member) else { return Ok(digest) };
    let evaluator = data.evaluator(program, &data.runs[0]);
    digest.facts = facts(&evaluator, member);
    if pictures == Pictures::Drawn {
        digest.heat = host_rows(&evaluator);
    }
    if let Some(name) = measured_program(&evaluator) {
        digest.program = name;
    }
    evaluator.fuel.check()?;
    Ok(digest)
}

fn condensed(mut diagnosis: Diagnosis, host: &str) -> Diagnosis {
    let move_to_fleet = |subject: &mut Subject| {
        subject.run = 0;
        subject.entity.host = host.into();
    };
    diagnosis.findings = worst_of_each(diagnosis.findings);
    for finding in &mut diagnosis.findings {
        finding.evidence.drain(..finding.evidence.len().saturating_sub(MAX_EVIDENCE));
        finding.hosts = vec![host.into()];
        move_to_fleet(&mut finding.subject);
    }
    diagnosis.limits.sort_by(|left, right| right.used().total_cmp(&left.used()));
    let mut seen_limits = HashSet::new();
    diagnosis.limits.retain(|limit| seen_limits.insert(limit.limit.clone()));
    for limit in &mut diagnosis.limits {
        move_to_fleet(&mut limit.subject);
    }
    for passed in &mut diagnosis.passed {
        passed.subjects = Vec::new();
    }
    // One subject is enough to show that the rule had any.
    for entry in &mut diagnosis.not_checked {
        entry.subjects.truncate(1);
        entry.subjects.shrink_to_fit();
    }
    diagnosis.summaries = Vec::new();
    diagnosis
}

/// Of ranked findings, keeps the first for each rule and kind of subject. A cause then explains
/// the first finding of its symptom's rule.
fn worst_of_each(findings: Vec<Finding>) -> Vec<Finding> {
    let mut kept = Vec::new();
    let mut seen = HashSet::new();
    let mut first_of_rule = HashMap::new();
    let mut new_indices = Vec::new();
    for finding in findings {
        new_indices.push(*first_of_rule.entry(finding.rule.clone()).or_insert(kept.len()));
        if seen.insert((finding.rule.clone(), finding.subject.entity.kind.clone())) {
            kept.push(finding);
        }
    }
    for symptom in kept.iter_mut().flat_map(|finding| &mut finding.explains) {
        *symptom = new_indices[*symptom];
    }
    kept
}

/// The member's metrics that could be given as an input: known, not derived and not negative.
fn facts(evaluator: &Evaluator<'_>, member: EntityId) -> Vec<Reading> {
    let vocabulary = &evaluator.program.vocabulary;
    let mut facts = Vec::new();
    for &id in &vocabulary.kind(evaluator.run.kind(member)).metrics {
        let metric = vocabulary.metric(id);
        if metric.nature == Nature::Derived {
            continue;
        }
        let data = match evaluator.shown_metric(member, id) {
            Shown::Quantity(number) if number.value >= 0.0 => model::Data::Number(number.value),
            Shown::Bool(truth) => model::Data::Number(truth.into()),
            Shown::Text(text) => model::Data::Text(text),
            _ => continue,
        };
        facts.push(Reading::new(evaluator.run.key(member), &metric.name, data));
    }
    facts
}

/// The name of the busiest process, if the recording is of a command and not of a whole machine.
fn measured_program(evaluator: &Evaluator<'_>) -> Option<String> {
    if evaluator.named(evaluator.run.experiment(), metric::COMMAND) == Shown::Unknown {
        return None;
    }
    let cpu_seconds =
        |process| evaluator.quantity(process, metric::CPU_TIME).map_or(0.0, |time| time.value);
    let processes = evaluator.all(kind::PROCESS).iter().copied();
    let busiest =
        processes.max_by(|&left, &right| cpu_seconds(left).total_cmp(&cpu_seconds(right)));
    Some(evaluator.named(busiest?, metric::NAME).to_string())
}
