//! Fills the published report from a diagnosis, rendering its prose.

use super::RenderError;
use super::json::{
    Evidence, Finding, Interval, Limit, NotChecked, Novelty, Passed, Report, SCHEMA, Site, Subject,
    Value,
};
use super::prose::Renderer;
use super::text::words;
use crate::engine::{self, Change, Diagnosis, LimitReading, Prose, Shown, Sizing};
use crate::model::{EntityKey, Span};

impl Report {
    pub(crate) fn new(diagnosis: &Diagnosis) -> Result<Self, RenderError> {
        let builder = Builder { diagnosis, renderer: Renderer::default() };
        let mut summary = Vec::from_iter(
            diagnosis
                .hosts
                .map(|hosts| format!("{hosts} host{}", if hosts == 1 { "" } else { "s" })),
        );
        for (subject, prose) in &diagnosis.summaries {
            let (line, run) = (builder.renderer.render(prose)?, builder.subject(subject).run);
            summary.extend(
                Some(line)
                    .filter(|line| !line.is_empty())
                    .map(|line| run.map_or(line.clone(), |run| format!("run {run}, {line}"))),
            );
        }
        let mut limits: Vec<Limit> =
            diagnosis.limits.iter().map(|limit| builder.limit(limit)).collect::<Result<_, _>>()?;
        limits.sort_by(|a, b| b.used().total_cmp(&a.used()));
        let mut findings: Vec<Finding> = diagnosis
            .findings
            .iter()
            .zip(1..)
            .map(|(finding, id)| builder.finding(finding, id))
            .collect::<Result<_, _>>()?;
        for (cause, finding) in (1..).zip(&diagnosis.findings) {
            finding.explains.iter().for_each(|&symptom| findings[symptom].caused_by.push(cause));
        }
        Ok(Self {
            schema: SCHEMA,
            summary,
            notes: diagnosis.notes.clone(),
            findings,
            passed: diagnosis
                .passed
                .iter()
                .map(|passed| Passed {
                    rule: passed.rule.clone(),
                    subjects: builder.subjects(&passed.subjects),
                })
                .collect(),
            not_checked: diagnosis
                .not_checked
                .iter()
                .map(|entry| builder.not_checked(entry))
                .collect::<Result<_, _>>()?,
            limits,
            hosts: diagnosis.hosts,
            gate: None,
            figures: diagnosis.figures.clone(),
            phases: intervals(&diagnosis.phases),
        })
    }
}

pub(super) fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

fn intervals(spans: &[Span]) -> Vec<Interval> {
    spans
        .iter()
        .map(|span| Interval { start: rounded(span.start), end: rounded(span.end) })
        .collect()
}

fn site(site: &engine::Site) -> Site {
    let (file, line) = site.place.clone().unzip();
    Site {
        function: site.function.clone(),
        share: rounded(site.share),
        module: site.module.clone(),
        file,
        line,
        stack: site.stack.clone(),
    }
}

/// A value and its base unit.
pub(super) fn value_and_unit(shown: &Shown) -> (Value, String) {
    match shown {
        Shown::Quantity(quantity) => {
            (Value::Number(quantity.value), quantity.unit.dimension.symbol())
        }
        Shown::Bool(truth) => (Value::Bool(*truth), String::new()),
        Shown::Text(text) => (Value::Text(text.clone()), String::new()),
        Shown::List(_) | Shown::Unknown => (Value::Unknown, String::new()),
    }
}

impl Subject {
    pub(crate) fn of(entity: &EntityKey, run: Option<usize>) -> Self {
        Self { kind: entity.kind.clone(), id: entity.id(), run }
    }

    pub(super) fn new(subject: &engine::Subject, runs: usize) -> Self {
        Self::of(&subject.entity, (runs > 1).then_some(subject.run + 1))
    }
}

struct Builder<'d> {
    diagnosis: &'d Diagnosis,
    renderer: Renderer,
}

impl Builder<'_> {
    fn subject(&self, subject: &engine::Subject) -> Subject {
        Subject::new(subject, self.diagnosis.runs)
    }

    fn subjects(&self, subjects: &[engine::Subject]) -> Vec<Subject> {
        subjects.iter().map(|subject| self.subject(subject)).collect()
    }

    fn prose_or(&self, prose: Option<&Prose>, otherwise: String) -> Result<String, RenderError> {
        prose.map_or(Ok(otherwise), |prose| self.renderer.render(prose))
    }

    fn limit(&self, reading: &LimitReading) -> Result<Limit, RenderError> {
        Ok(Limit {
            limit: reading.limit.clone(),
            subject: self.subject(&reading.subject),
            title: match (
                self.prose_or(reading.title.as_ref(), reading.limit.replace('_', " "))?,
                &reading.subject.entity.host,
            ) {
                (title, host) if host.is_empty() || self.diagnosis.hosts.is_none() => title,
                (title, host) => format!("{title} on {}", super::printable(host)),
            },
            load: reading.load.value,
            capacity: reading.capacity.value,
            unit: reading.load.unit.dimension.symbol(),
            display: [reading.load.to_string(), reading.capacity.to_string()],
        })
    }

    fn finding(&self, finding: &engine::Finding, id: usize) -> Result<Finding, RenderError> {
        let subject = self.subject(&finding.subject);
        let evidence = |item: &engine::Evidence| {
            let (value, unit) = value_and_unit(&item.value);
            let (source, entity) = (
                item.source.clone().unwrap_or("rule".into()),
                item.entity.as_ref().map(|entity| Subject::of(entity, subject.run)),
            );
            Evidence {
                name: item.name.clone(),
                value,
                unit,
                source,
                entity,
                counted: rounded(item.counted),
                display: words(&item.value),
            }
        };
        Ok(Finding {
            id,
            rule: finding.rule.clone(),
            level: finding.level,
            severity: rounded(finding.severity),
            confidence: rounded(finding.confidence),
            gain: finding.gain.map(rounded),
            next_limit: finding.next_limit.as_ref().map(|limit| self.limit(limit)).transpose()?,
            title: self.prose_or(finding.title.as_ref(), finding.rule.replace('_', " "))?,
            advice: self.prose_or(finding.advice.as_ref(), String::new())?,
            to_size: match &finding.sizing {
                Sizing::Sized => None,
                Sizing::Unsized(prose) => Some(self.renderer.render(prose)?),
                Sizing::Missing(names) if names.is_empty() => {
                    Some("a severity that can be computed".into())
                }
                Sizing::Missing(names) => Some(names.join(", ")),
            },
            basis: finding.basis.clone(),
            tags: finding.tags.clone(),
            explains: finding.explains.iter().map(|index| index + 1).collect(),
            caused_by: Vec::new(),
            evidence: finding.evidence.iter().map(evidence).collect(),
            subject,
            when: intervals(&finding.when),
            throughout: finding.throughout,
            start_up: finding.start_up,
            baseline: finding.change.map(|change| match change {
                Change::New => Novelty::New,
                Change::Worse => Novelty::Worse,
                Change::Same => Novelty::Unchanged,
            }),
            hosts: finding.hosts.clone(),
            waived: None,
            fails_gate: false,
            trend: finding.trend.clone(),
            r#where: finding.sites.iter().map(site).collect(),
        })
    }

    fn not_checked(&self, entry: &engine::NotChecked) -> Result<NotChecked, RenderError> {
        let how = match (&entry.silenced_by, &entry.how) {
            (Some(rule), _) => format!("nothing to tell while {rule} holds"),
            (None, Some(how)) => self.renderer.render(how)?,
            (None, None) if entry.missing.is_empty() => {
                "its condition has no value here, as when it divides by zero".into()
            }
            (None, None) if entry.missing.iter().any(|name| name == engine::MISSING_BASELINE) => {
                "an earlier run that has the same figures, as --baseline FILE".into()
            }
            (None, None) => format!("{} in a metrics CSV, or with --set", entry.missing.join(", ")),
        };
        let (subjects, silenced_by) = (self.subjects(&entry.subjects), entry.silenced_by.clone());
        Ok(NotChecked {
            rule: entry.rule.clone(),
            subjects,
            missing: entry.missing.clone(),
            how,
            topic: entry.topic.clone(),
            silenced_by,
        })
    }
}
