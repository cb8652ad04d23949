//! A run against earlier ones: which findings are new or worse, and how its own result compares.

use super::Data;
use super::diagnosis::{Change, Comparison, Diagnosis, Finding, Shown, Subject};
use super::eval::Evaluator;
use super::outcome::Outcome;
use crate::lang::Program;
use crate::model::{EntityId, Origin, Quantity, Run, kinds};

/// A finding is clearly worse by this much severity x confidence beyond the baseline's own spread, and by this
/// factor or by half of what was left.
const WORSE_BY: f64 = 0.15;
const WORSE_TIMES: f64 = 1.33;
/// A figure within this much of a threshold may cross it by chance.
const SLACK: f64 = 0.2;
/// The facts that must agree for two runs' results to be compared.
const HARDWARE: [(&str, &str); 3] =
    [(kinds::HOST, "cpu_model"), (kinds::HOST, "cpus"), (kinds::DISK, "model")];
const STEAL_RULE: &str = "cpu_steal";

/// `earlier` is the diagnosis of the baseline's runs.
pub fn compare(diagnosis: &mut Diagnosis, earlier: &Diagnosis, program: &Program, data: &Data) {
    let evaluators = |runs| {
        <&[Run]>::into_iter(runs)
            .map(|run| Evaluator::new(program, run, &data.overrides))
            .collect::<Vec<_>>()
    };
    let (now, then) = (evaluators(&data.runs[..]), evaluators(&data.baselines[..]));
    for finding in &mut diagnosis.findings {
        finding.change = change(finding, earlier, &now[finding.subject.run], &then);
    }
    for (index, evaluator) in now.iter().enumerate() {
        diagnosis.comparisons.extend(results(evaluator, &then, index));
        diagnosis.incomparable.extend(then.iter().find_map(|then| other_hardware(evaluator, then)));
    }
    for (findings, which) in
        [(&diagnosis.findings, "this run"), (&earlier.findings, "a baseline run")]
    {
        let stolen = findings
            .iter()
            .any(|finding| finding.rule == STEAL_RULE && finding.level > crate::lang::Level::Low);
        diagnosis
            .incomparable
            .extend(stolen.then(|| format!("the hypervisor took CPU time from {which}")));
    }
}

fn change<'p>(
    finding: &Finding,
    earlier: &Diagnosis,
    now: &Evaluator<'p>,
    then: &[Evaluator<'p>],
) -> Option<Change> {
    let subject = now.run.find(&finding.subject.entity)?;
    let counterpart =
        |then: &Evaluator<'p>| now.run.counterpart(&now.program.vocabulary, subject, then.run);
    let is_same = |old: &&Finding| {
        let (then, key) = (&then[old.subject.run], &old.subject.entity);
        old.rule == finding.rule
            && (key.kind != finding.subject.entity.kind
                // With no counterpart, it may be one that has gone, under a new id.
                || counterpart(then).map_or(now.run.find(key).is_none(), |entity| then.run.key(entity) == key))
    };
    let before: Vec<&Finding> = earlier.findings.iter().filter(is_same).collect();
    let score = |finding: &Finding| finding.severity * finding.confidence;
    if let Some((least, most)) = range(before.iter().map(|old| score(old))) {
        let worse = score(finding) > most + WORSE_BY.max(most - least)
            && (score(finding) > most * WORSE_TIMES || 1.0 - score(finding) < (1.0 - most) / 2.0);
        return Some(if worse { Change::Worse } else { Change::Same });
    }
    // It is no news if neither run is clearly on its side of the rule's thresholds.
    let property = now.program.property(&finding.rule, now.run.kind(subject))?;
    let verdict = |evaluator: &Evaluator<'p>, entity| {
        Outcome::worst(evaluator, property, Some(entity)).map(|(_, outcome)| outcome)
    };
    let nearly_held = |then: &Evaluator<'p>| {
        counterpart(then).is_some_and(|entity| match verdict(then, entity) {
            Some(Outcome::Passes(_)) => {
                !matches!(verdict(&then.with_slack(SLACK), entity), Some(Outcome::Passes(_)))
            }
            other => matches!(other, Some(Outcome::Holds(_))),
        })
    };
    let barely_holds =
        || !matches!(verdict(&now.with_slack(SLACK), subject), Some(Outcome::Holds(_)));
    let is_policy =
        property.origin == Origin::User || property.cases.iter().any(|case| case.level.is_some());
    Some(if !is_policy && then.iter().any(nearly_held) && barely_holds() {
        Change::Same
    } else {
        Change::New
    })
}

fn range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// Each benchmark's rate; without one, the time that the workload took.
fn results<'p>(now: &Evaluator<'p>, then: &[Evaluator<'p>], run: usize) -> Vec<Comparison> {
    let jobs = now.all(kinds::JOB);
    let (subjects, names) = if jobs.is_empty() {
        (&[now.run.experiment()][..], &["time_taken"][..])
    } else {
        (jobs, &["bandwidth", "iops"][..])
    };
    let compared = |&subject: &EntityId| {
        let stem = now.run.key(subject).stem();
        let alone =
            subjects.iter().filter(|&&other| now.run.key(other).stem() == stem).count() == 1;
        // A baseline that repeats one job holds several runs of it.
        let peers = |then: &Evaluator<'p>| {
            let repeats: Vec<EntityId> = then
                .all(kinds::JOB)
                .iter()
                .copied()
                .filter(|&job| alone && then.run.key(job).stem() == stem)
                .collect();
            if repeats.is_empty() && jobs.is_empty() == then.all(kinds::JOB).is_empty() {
                now.run
                    .counterpart(&now.program.vocabulary, subject, then.run)
                    .into_iter()
                    .collect()
            } else {
                repeats
            }
        };
        names.iter().find_map(|&name| {
            let values = then.iter().flat_map(|then| {
                peers(then).into_iter().filter_map(move |peer| then.quantity(peer, name))
            });
            let mut baseline: Vec<f64> =
                values.map(|Quantity { value, .. }| value).filter(|&value| value > 0.0).collect();
            baseline.sort_by(f64::total_cmp);
            let subject_key = Subject { run, entity: now.run.key(subject).clone() };
            Some(Comparison {
                subject: subject_key,
                metric: name,
                value: now.quantity(subject, name).filter(|_| !baseline.is_empty())?,
                baseline,
                more_is_better: !jobs.is_empty(),
            })
        })
    };
    subjects.iter().filter_map(compared).collect()
}

fn other_hardware<'p>(now: &Evaluator<'p>, then: &Evaluator<'p>) -> Option<String> {
    HARDWARE.into_iter().find_map(|(kind, name)| {
        now.all(kind).iter().find_map(|&entity| {
            let earlier = then.named(then.run.find(now.run.key(entity))?, name);
            let values = [earlier, now.named(entity, name)];
            (!values.contains(&Shown::Unknown) && values[0] != values[1])
                .then(|| format!("the {kind}'s {name} was {} and is {}", values[0], values[1]))
        })
    })
}
