//! Decides whether a report passes a CI gate, and says why. No I/O and no clock.

mod regression;

use jiff::civil::Date;
use serde::Serialize;

use crate::engine::{Answer, Diagnosis, Shown};
use crate::lang::Level;
use crate::report::{Finding, Novelty, Report, Subject};

/// The rule that says a run's timings cannot be trusted.
const STEAL_RULE: &str = "cpu_steal";

#[derive(Default)]
pub struct Policy {
    pub fail_on: Option<Level>,
    pub waivers: Vec<Waiver>,
    pub require: Vec<String>,
    /// A share of the baseline's result.
    pub max_regression: Option<f64>,
}

#[derive(Clone)]
pub struct Waiver {
    /// A rule, or a tag such as `limits`.
    pub rule: String,
    /// An id, or `kind:id`.
    pub subject: Option<String>,
    pub reason: String,
    /// The last day that it holds.
    pub expires: Option<Date>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gate {
    pub status: Status,
    /// Why, and for a failure how to waive it.
    pub message: String,
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The option, as it was given.
    pub name: String,
    pub status: Status,
    pub message: String,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Inconclusive,
    /// The inputs hold nothing to judge by.
    Unusable,
    Failed,
}

impl Waiver {
    fn covers(&self, finding: &Finding) -> bool {
        (finding.rule == self.rule || finding.tags.contains(&self.rule))
            && self
                .subject
                .as_deref()
                .is_none_or(|name| finding.hosts.len() <= 1 && finding.subject.is_called(name))
    }

    fn has_expired(&self, today: Date) -> bool {
        self.expires.is_some_and(|last_day| last_day < today)
    }
}

impl Policy {
    /// Marks each finding, and adds the verdict. `expected` holds each `--expect` with its value in each run.
    pub fn judge(
        &self,
        report: &mut Report,
        diagnosis: &Diagnosis,
        expected: &[(&str, Vec<Answer>)],
        today: Date,
    ) {
        self.mark(report, today);
        let mut checks: Vec<Check> = self
            .fail_on
            .map(|level| self.findings(report, diagnosis, level, today))
            .into_iter()
            .collect();
        checks.extend(self.require.iter().map(|rule| required(report, rule)));
        checks.extend(expected.iter().map(|(text, answers)| expectation(text, answers)));
        checks.extend(
            self.max_regression.iter().flat_map(|&share| regression::checks(diagnosis, share)),
        );
        let Some(status) = checks.iter().map(|check| check.status).max() else { return };
        let reasons: Vec<&str> = checks
            .iter()
            .filter(|check| check.status == status)
            .map(|check| check.message.as_str())
            .collect();
        let heading = match status {
            Status::Passed => "Gate passed:",
            Status::Inconclusive => "Gate inconclusive:",
            Status::Unusable => "Gate cannot be judged:",
            Status::Failed => "Gate failed:",
        };
        report.gate = Some(Gate {
            status,
            message: format!("{heading} {}", reasons.join(" Also, ")),
            checks,
        });
    }

    /// A symptom is let through with the cause that leads it.
    fn mark(&self, report: &mut Report, today: Date) {
        for index in 0..report.findings.len() {
            let (earlier, rest) = report.findings.split_at_mut(index);
            let finding = &mut rest[0];
            let causes = || finding.caused_by.iter().filter_map(|id| earlier.get(id - 1));
            let own = self
                .waivers
                .iter()
                .find(|waiver| waiver.covers(finding) && !waiver.has_expired(today))
                .map(|waiver| waiver.reason.clone());
            let inherited = causes()
                .find(|cause| cause.waived.is_some())
                .map(|cause| format!("a symptom of {}, which is waived", cause.rule));
            let is_old = |finding: &Finding| finding.baseline == Some(Novelty::Unchanged);
            let is_known = is_old(finding) || causes().any(is_old);
            finding.waived = own.or(inherited);
            finding.fails_gate = self.fail_on.is_some_and(|level| finding.level >= level)
                && finding.waived.is_none()
                && !is_known;
        }
    }

    fn findings(
        &self,
        report: &mut Report,
        diagnosis: &Diagnosis,
        level: Level,
        today: Date,
    ) -> Check {
        let check = |status, message| Check {
            name: format!("--fail-on {}", level.name()),
            status,
            message,
        };
        if !report.checked_anything() {
            return check(
                Status::Unusable,
                "--fail-on cannot pass a run in which no rule could be checked.".into(),
            );
        }
        let stolen = report.findings.iter_mut().filter(|finding| {
            finding.fails_gate && finding.rule == STEAL_RULE && finding.baseline.is_some()
        });
        let stolen = stolen.map(|finding| finding.fails_gate = false).count() > 0;
        let failing: Vec<&Finding> =
            report.findings.iter().filter(|finding| finding.fails_gate).collect();
        let Some(first) = failing.first() else {
            let excused = report.findings.iter().filter(|finding| finding.level >= level).count();
            let but = if excused == 0 {
                String::new()
            } else {
                format!(", but for {excused} waived or in the baseline")
            };
            return match diagnosis.incomparable.first().filter(|_| stolen) {
                Some(reason) => check(Status::Inconclusive, format!("{reason}. Run it again.")),
                None => {
                    check(Status::Passed, format!("no finding is {} or above{but}.", level.name()))
                }
            };
        };
        let novelty = match first.baseline {
            Some(Novelty::Worse) => " and worse than in the baseline",
            Some(_) => " and new",
            None => "",
        };
        let mut rules: Vec<&str> = Vec::new();
        for finding in failing.iter().filter(|finding| {
            finding
                .caused_by
                .iter()
                .all(|&cause| cause > finding.id || !report.findings[cause - 1].fails_gate)
        }) {
            rules.extend(Some(finding.rule.as_str()).filter(|rule| !rules.contains(rule)));
        }
        let expired = self
            .waivers
            .iter()
            .find(|waiver| waiver.covers(first) && waiver.has_expired(today))
            .and_then(|waiver| waiver.expires);
        let remedy = match expired {
            Some(date) => format!("Its waiver expired on {date}: renew it in xio.yaml"),
            None => {
                format!("To waive: --allow {}, or a waiver in xio.yaml", rules.join(" --allow "))
            }
        };
        let others = if rules.len() > 1 {
            format!(" ({} fail too)", rules[1..].join(", "))
        } else {
            String::new()
        };
        check(
            Status::Failed,
            format!(
                "{} is {}{novelty} on {}{others}. {remedy}.",
                first.rule,
                first.level.name(),
                first.subject
            ),
        )
    }
}

fn required(report: &Report, rule: &str) -> Check {
    let held = report
        .findings
        .iter()
        .filter(|finding| finding.rule == rule)
        .map(|finding| &finding.subject);
    let passed = report
        .passed
        .iter()
        .filter(|passed| passed.rule == rule)
        .flat_map(|passed| &passed.subjects);
    let decided: Vec<&Subject> = held.chain(passed).collect();
    let mut open = report.not_checked.iter().filter(|entry| entry.rule == rule);
    let mut left_out =
        open.clone().filter(|entry| entry.silenced_by.is_none()).flat_map(|entry| &entry.subjects);
    let left_out = left_out.find(|subject| decided.iter().any(|other| other.kind == subject.kind));
    let name = format!("--require {rule}");
    if !decided.is_empty() && left_out.is_none() {
        return Check { name, status: Status::Passed, message: format!("{rule} was checked.") };
    }
    let how = open.next().map_or("a subject that it applies to", |entry| &entry.how);
    let on = left_out.map_or(String::new(), |subject| format!(" on {subject}"));
    Check {
        message: format!("{rule} was not checked{on} ({how}). To waive: drop {name}."),
        name,
        status: Status::Failed,
    }
}

fn expectation(text: &str, answers: &[Answer]) -> Check {
    let name = format!("--expect {text}");
    let Some(answer) = answers.iter().find(|answer| answer.value != Shown::Bool(true)) else {
        return Check { name, status: Status::Passed, message: format!("`{text}` holds.") };
    };
    let sides = answer
        .steps
        .iter()
        .filter(|step| step.depth == 1)
        .map(|step| format!("{} is {}", step.text, step.value));
    let why = match answer.value {
        Shown::Unknown if answer.missing.is_empty() => "cannot be decided".into(),
        Shown::Unknown => format!("cannot be decided without {}", answer.missing.join(", ")),
        _ => ["is false".into()].into_iter().chain(sides).collect::<Vec<String>>().join("; "),
    };
    Check {
        name,
        status: Status::Failed,
        message: format!("`{text}` {why}. To waive: change or drop that --expect."),
    }
}

impl Subject {
    /// By its id or `kind:id`, in which a PCI address may lack its domain.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        crate::model::EntityKey::typed(
            &self.kind,
            name.split_once(':')
                .filter(|(kind, _)| {
                    kind.replace('_', "").eq_ignore_ascii_case(&self.kind.replace('_', ""))
                })
                .map_or(name, |(_, id)| id),
        )
        .key == self.id
    }
}
