//! Fills the published report from an analysis, and renders the prose of its rules.

use super::gate::{Wording, unused_waiver_sentence};
use super::json::{
    Evidence, Finding, Interval, Limit, NotChecked, Novelty, Passed, Report, SCHEMA, Site, Value,
    rounded,
};
use super::prose::Renderer;
use super::words::{counted, display, printable, spaced};
use super::{IoFigures, JobResult, Offer, RenderError, Subject, Sweep, notes};
use crate::analysis::Analysis;
use crate::analysis::gate::{FindingStatus, Verdict};
use crate::engine::{self, Change, Diagnosis, LimitReading, Prose, Sizing, Suggestion};
use crate::model::{EntityKey, Flaw, Quantity, Span, Unit, kind};

/// The source of a figure that no input holds, because the rule worked it out.
const WORKED_OUT: &str = "rule";

impl Report {
    pub(crate) fn new(analysis: &Analysis, verdict: &Verdict) -> Result<Self, RenderError> {
        let Analysis { diagnosis, hosts, figures, jobs, .. } = analysis;
        let builder = Builder { diagnosis, hosts: *hosts, renderer: Renderer::default() };
        let findings = builder.findings(&verdict.findings)?;
        let not_checked = builder.not_checked()?;
        let wording =
            Wording { findings: &findings, not_checked: &not_checked, runs: diagnosis.runs };
        let flaws = diagnosis.notes.iter().filter(|note| note.flaw().is_some());
        let failure = flaws.clone().find(|note| note.flaw().is_some_and(Flaw::is_of_command));
        let mut summary = builder.summary(|_| true)?;
        if let Some(hosts) = *hosts {
            summary.insert(0, counted(hosts, "host"));
        }
        let job_lines = builder.summary(|subject| subject.entity.kind == kind::JOB)?;
        Ok(Self {
            schema: SCHEMA,
            summary,
            job_lines: job_lines.into_iter().collect(),
            jobs: jobs.jobs.iter().map(|job| JobResult::new(job, diagnosis.runs)).collect(),
            sweeps: jobs.sweeps.iter().map(|sweep| Sweep::new(sweep, diagnosis.runs)).collect(),
            io: analysis.io.iter().map(|row| IoFigures::new(row, diagnosis.runs)).collect(),
            notes: notes::sentences(&diagnosis.notes),
            flaws: flaws.map(notes::sentence).collect(),
            command_failure: failure.map(notes::sentence),
            unused_waivers: verdict.unused_waivers.iter().map(unused_waiver_sentence).collect(),
            gate: wording.verdict(verdict),
            findings,
            passed: builder.passed(),
            not_checked,
            limits: builder.limits()?,
            hosts: *hosts,
            proof: None,
            figures: figures.clone(),
            phases: intervals(&diagnosis.phases),
        })
    }
}

struct Builder<'d> {
    diagnosis: &'d Diagnosis,
    /// How many hosts were diagnosed together, if it is a fleet.
    hosts: Option<usize>,
    renderer: Renderer,
}

impl Builder<'_> {
    fn summary(&self, is_wanted: fn(&engine::Subject) -> bool) -> Result<Vec<String>, RenderError> {
        let mut lines = Vec::new();
        for (subject, prose) in self.diagnosis.summaries.iter().filter(|line| is_wanted(&line.0)) {
            let line = self.render_or(Some(prose), "")?;
            if line.is_empty() {
                continue;
            }
            lines.push(match self.subject(subject).run {
                Some(run) => format!("run {run}, {line}"),
                None => line,
            });
        }
        Ok(lines)
    }

    /// `statuses` has one entry for each finding, or none if no gate has looked at them.
    fn findings(&self, statuses: &[FindingStatus]) -> Result<Vec<Finding>, RenderError> {
        let mut findings = Vec::new();
        for (id, finding) in (1..).zip(&self.diagnosis.findings) {
            findings.push(self.finding(finding, id)?);
        }
        for (id, cause) in (1..).zip(&self.diagnosis.findings) {
            for &symptom in &cause.explains {
                findings[symptom].caused_by.push(id);
            }
        }
        for (finding, status) in findings.iter_mut().zip(statuses) {
            finding.fails_gate = *status == FindingStatus::Fails;
            finding.waived = waiver_reason(status);
        }
        Ok(findings)
    }

    fn finding(&self, finding: &engine::Finding, id: usize) -> Result<Finding, RenderError> {
        let subject = self.subject(&finding.subject);
        Ok(Finding {
            id,
            rule: finding.rule.clone(),
            level: finding.level,
            severity: rounded(finding.severity),
            confidence: rounded(finding.confidence),
            gain: finding.gain.map(rounded),
            gain_range: finding.gain_range.map(|range| range.map(rounded)),
            next_limit: finding.next_limit.as_ref().map(|limit| self.limit(limit)).transpose()?,
            title: self.render_or(finding.title.as_ref(), &spaced(&finding.rule))?,
            advice: self.advice(finding.advice.as_ref())?,
            to_size: self.what_would_size(&finding.sizing)?,
            basis: finding.basis.clone(),
            tags: finding.tags.clone(),
            explains: finding.explains.iter().map(|index| index + 1).collect(),
            caused_by: Vec::new(),
            evidence: finding.evidence.iter().map(|item| evidence(item, subject.run)).collect(),
            subject,
            when: intervals(&finding.when),
            throughout: finding.throughout,
            start_up: finding.start_up,
            baseline: finding.change.map(novelty),
            hosts: finding.hosts.clone(),
            waived: None,
            fails_gate: false,
            has_experiment: !finding.suggestions.is_empty(),
            offers: finding
                .suggestions
                .iter()
                .map(|one| self.offer(one))
                .collect::<Result<_, _>>()?,
            trend: finding.trend.clone(),
            r#where: finding.sites.iter().map(site).collect(),
        })
    }

    fn offer(&self, suggestion: &Suggestion) -> Result<Offer, RenderError> {
        Ok(Offer {
            experiment: suggestion.experiment.clone(),
            fix: suggestion.fix,
            value: suggestion.value,
            title: self.render_or(suggestion.title.as_ref(), &spaced(&suggestion.experiment))?,
            apply: self.render_or(suggestion.apply.as_ref(), "")?,
        })
    }

    fn advice(&self, prose: Option<&Prose>) -> Result<String, RenderError> {
        let Some(prose) = prose else { return Ok(String::new()) };
        let unknown = prose.unknown_names().collect::<Vec<_>>().join(", ");
        let excuse = format!("Its advice needs {unknown}, which this run does not give.");
        self.render_or(Some(prose), &excuse)
    }

    fn what_would_size(&self, sizing: &Sizing) -> Result<Option<String>, RenderError> {
        Ok(match sizing {
            Sizing::Sized => None,
            Sizing::Unsized(prose) => Some(self.render_or(Some(prose), "more data")?),
            Sizing::Missing(names) if names.is_empty() => {
                Some("figures from which its severity can be computed".into())
            }
            Sizing::Missing(names) => Some(names.join(", ")),
        })
    }

    fn passed(&self) -> Vec<Passed> {
        let entry = |passed: &engine::Passed| Passed {
            rule: passed.rule.clone(),
            subjects: self.subjects(&passed.subjects),
        };
        self.diagnosis.passed.iter().map(entry).collect()
    }

    fn not_checked(&self) -> Result<Vec<NotChecked>, RenderError> {
        let mut entries = Vec::new();
        for entry in &self.diagnosis.not_checked {
            entries.push(NotChecked {
                rule: entry.rule.clone(),
                subjects: self.subjects(&entry.subjects),
                missing: entry.missing.clone(),
                how: self.what_would_check(entry)?,
                topic: entry.topic.clone(),
                silenced_by: entry.silenced_by.clone(),
            });
        }
        Ok(entries)
    }

    /// The words complete the sentence "This check needs ...".
    fn what_would_check(&self, entry: &engine::NotChecked) -> Result<String, RenderError> {
        if let Some(rule) = &entry.silenced_by {
            return Ok(format!("a run without {rule}, which makes this check meaningless"));
        }
        let missing = entry.missing.join(", ");
        if entry.how.is_some() {
            return self.render_or(entry.how.as_ref(), &missing);
        }
        Ok(if missing.is_empty() {
            "figures that give its condition a value; these do not, as when it divides by zero"
                .into()
        } else if entry.missing.iter().any(|name| name == engine::MISSING_BASELINE) {
            "an earlier run that has the same figures, as --baseline FILE".into()
        } else if entry.missing.iter().any(|name| name == engine::MISSING_SAMPLES) {
            "samples over time, from a recording, a monitor or the benchmark's own log".into()
        } else {
            format!("{missing} in a metrics CSV, or with --set")
        })
    }

    /// The fullest comes first.
    fn limits(&self) -> Result<Vec<Limit>, RenderError> {
        let mut limits = Vec::new();
        for reading in &self.diagnosis.limits {
            limits.push(self.limit(reading)?);
        }
        limits.sort_by(|first, second| second.used().total_cmp(&first.used()));
        Ok(limits)
    }

    fn limit(&self, reading: &LimitReading) -> Result<Limit, RenderError> {
        let mut title = self.render_or(reading.title.as_ref(), &spaced(&reading.limit))?;
        let host = &reading.subject.entity.host;
        if self.hosts.is_some() && !host.is_empty() {
            title += &format!(" on {}", printable(host));
        }
        let (load_display, capacity_display) = load_and_capacity(reading);
        Ok(Limit {
            limit: reading.limit.clone(),
            subject: self.subject(&reading.subject),
            title,
            load: reading.load.value,
            capacity: reading.capacity.value,
            unit: reading.load.unit.dimension.symbol(),
            job: reading.job.as_ref().map(EntityKey::id),
            load_display,
            capacity_display,
        })
    }

    fn subject(&self, subject: &engine::Subject) -> Subject {
        Subject::new(subject, self.diagnosis.runs)
    }

    fn subjects(&self, subjects: &[engine::Subject]) -> Vec<Subject> {
        subjects.iter().map(|subject| self.subject(subject)).collect()
    }

    /// A template may compute with a figure that this run lacks. The finding stands without it, so
    /// `fallback` takes the place of such a template, as it does of an absent one.
    fn render_or(&self, prose: Option<&Prose>, fallback: &str) -> Result<String, RenderError> {
        let Some(prose) = prose else { return Ok(fallback.into()) };
        match self.renderer.render(prose) {
            Err(_) if prose.unknown_names().next().is_some() => Ok(fallback.into()),
            rendered => rendered,
        }
    }
}

fn waiver_reason(status: &FindingStatus) -> Option<String> {
    match status {
        FindingStatus::Waived { reason } => Some(reason.clone()),
        FindingStatus::CauseWaived { rule } => {
            Some(format!("a symptom of {rule}, which is waived"))
        }
        FindingStatus::Tolerated | FindingStatus::Fails => None,
    }
}

fn novelty(change: Change) -> Novelty {
    match change {
        Change::New => Novelty::New,
        Change::Worse => Novelty::Worse,
        Change::Same => Novelty::Unchanged,
    }
}

fn evidence(item: &engine::Evidence, run: Option<usize>) -> Evidence {
    let (value, unit) = Value::with_unit(&item.value);
    Evidence {
        name: item.name.clone(),
        value,
        unit,
        source: item.source.as_deref().unwrap_or(WORKED_OUT).into(),
        entity: item.entity.as_ref().map(|entity| Subject::of(entity, run)),
        counted: rounded(item.counted),
        display: display(&item.value),
    }
}

fn intervals(spans: &[Span]) -> Vec<Interval> {
    let interval = |span: &Span| Interval { start: rounded(span.start), end: rounded(span.end) };
    spans.iter().map(interval).collect()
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
        role: site.role.clone(),
    }
}

/// The two halves of "0.96 of 1.5 CPUs" or of "3.3 GB/s of 6.4 GB/s".
fn load_and_capacity(reading: &LimitReading) -> (String, String) {
    let LimitReading { load, capacity, .. } = reading;
    let Some(plural) = reading.unit.as_deref().filter(|_| load.unit == Unit::PLAIN) else {
        return (load.to_string(), capacity.to_string());
    };
    let capacity = rough_count(capacity.value);
    let noun = if capacity == "1" { plural.strip_suffix('s').unwrap_or(plural) } else { plural };
    (rough_count(load.value), format!("{capacity} {}", printable(noun)))
}

/// A measured count needs only two digits. One that was set, such as a quota of 1.25, is kept.
fn rough_count(count: f64) -> String {
    let rounded_to = |steps_per_unit: f64| (count * steps_per_unit).round() / steps_per_unit;
    let value = match count {
        _ if rounded_to(100.0) == count => count,
        0.01..1.0 => rounded_to(100.0),
        1.0..10.0 => rounded_to(10.0),
        _ => count,
    };
    Quantity { value, unit: Unit::PLAIN }.to_string()
}
