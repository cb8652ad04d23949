//! What the engine found, with prose still to be rendered.

use std::fmt;

use super::trend::Trend;
use crate::lang::Level;
use crate::model::{EntityId, EntityKey, Note, Quantity, Run, Span};

#[derive(Debug, Default)]
pub struct Diagnosis {
    /// How many runs were diagnosed.
    pub runs: usize,
    /// What was measured, in one line for each entity.
    pub summaries: Vec<(Subject, Prose)>,
    pub notes: Vec<Note>,
    /// In rank order.
    pub findings: Vec<Finding>,
    pub passed: Vec<Passed>,
    pub not_checked: Vec<NotChecked>,
    pub limits: Vec<LimitReading>,
    /// The phases or windows of the run. There are none if there are several runs.
    pub phases: Vec<Span>,
}

impl Diagnosis {
    /// The subjects on which the rule holds or passed.
    pub fn decided_subjects<'d>(&'d self, rule: &'d str) -> impl Iterator<Item = &'d Subject> {
        let held = self.findings.iter().filter(move |finding| finding.rule == rule);
        let passed = self.passed.iter().filter(move |passed| passed.rule == rule);
        held.map(|finding| &finding.subject).chain(passed.flat_map(|passed| &passed.subjects))
    }

    /// Adds the diagnosis of one further run, whose findings go at the end.
    pub(super) fn add_run(&mut self, run: Self) {
        let offset = self.findings.len();
        for mut finding in run.findings {
            for symptom in &mut finding.explains {
                *symptom += offset;
            }
            self.findings.push(finding);
        }
        for passed in run.passed {
            self.add_passed(&passed.rule, passed.subjects);
        }
        for entry in run.not_checked {
            match self.not_checked_entry(&entry.rule, entry.silenced_by.as_deref()) {
                Some(known) => known.add(entry.subjects, entry.missing),
                None => self.not_checked.push(entry),
            }
        }
        self.summaries.extend(run.summaries);
        self.limits.extend(run.limits);
        self.phases = if self.runs == 0 { run.phases } else { Vec::new() };
        self.runs += 1;
    }

    pub(super) fn add_passed(&mut self, rule: &str, subjects: impl IntoIterator<Item = Subject>) {
        match self.passed.iter_mut().find(|passed| passed.rule == rule) {
            Some(passed) => passed.subjects.extend(subjects),
            None => {
                let subjects = subjects.into_iter().collect();
                self.passed.push(Passed { rule: rule.into(), subjects });
            }
        }
    }

    pub(super) fn not_checked_entry(
        &mut self,
        rule: &str,
        silenced_by: Option<&str>,
    ) -> Option<&mut NotChecked> {
        let mut entries = self.not_checked.iter_mut();
        entries.find(|entry| entry.rule == rule && entry.silenced_by.as_deref() == silenced_by)
    }
}

/// How a finding compares with the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    New,
    Worse,
    Same,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Subject {
    /// The index of its run.
    pub run: usize,
    pub entity: EntityKey,
}

impl Subject {
    pub fn new(run_index: usize, run: &Run, entity: EntityId) -> Self {
        Self { run: run_index, entity: run.key(entity).clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: String,
    pub subject: Subject,
    /// The kind of evidence that decided it, where the rule has several.
    pub basis: Option<String>,
    pub level: Level,
    pub severity: f64,
    pub confidence: f64,
    /// How many times as fast the workload could be without it.
    pub gain: Option<f64>,
    /// The least and the most that the true gain is likely to be.
    pub gain_range: Option<[f64; 2]>,
    /// The limit that capped the gain.
    pub next_limit: Option<LimitReading>,
    pub sizing: Sizing,
    pub title: Option<Prose>,
    pub advice: Option<Prose>,
    pub tags: Vec<String>,
    pub evidence: Vec<Evidence>,
    /// Indices of the findings that this one explains.
    pub explains: Vec<usize>,
    /// It is empty if nothing dates the finding.
    pub when: Vec<Span>,
    /// It holds in nearly all of the run.
    pub throughout: bool,
    /// It holds only while the program starts, when that is normal.
    pub start_up: bool,
    /// For a finding that holds in a part of the run, the reading that shows it best.
    pub trend: Option<Trend>,
    pub sites: Vec<Site>,
    /// The experiments that could test it.
    pub suggestions: Vec<super::Suggestion>,
    /// `None` without a baseline.
    pub change: Option<Change>,
    /// In a fleet, the hosts that have it.
    pub hosts: Vec<String>,
}

impl Finding {
    /// What findings are ranked by, and what gives them their level.
    pub fn score(&self) -> f64 {
        self.severity * self.confidence
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

/// A function of the measured program.
#[derive(Clone, Debug)]
pub struct Site {
    pub function: String,
    pub module: String,
    /// File and line.
    pub place: Option<(String, u32)>,
    /// Its share of the finding's sampled time.
    pub share: f64,
    /// Its busiest stack, from the leaf up.
    pub stack: Vec<String>,
    /// For one end of a wait between ranks, what happens there.
    pub role: Option<String>,
}

/// Whether a finding's severity was measured.
#[derive(Clone, Debug)]
pub enum Sizing {
    Sized,
    /// The rule says what would size it.
    Unsized(Prose),
    /// The severity could not be computed without these metrics.
    Missing(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Evidence {
    /// `None` for a value that the rule computed.
    pub entity: Option<EntityKey>,
    pub name: String,
    pub value: Shown,
    pub source: Option<String>,
    /// The share of the time that the counter ran.
    pub counted: f64,
}

#[derive(Debug)]
pub struct Passed {
    pub rule: String,
    pub subjects: Vec<Subject>,
}

/// The subjects on which a rule could not be checked for one reason.
#[derive(Clone, Debug)]
pub struct NotChecked {
    pub rule: String,
    pub subjects: Vec<Subject>,
    /// The names of the metrics that it lacked.
    pub missing: Vec<String>,
    /// What would supply them.
    pub how: Option<Prose>,
    pub topic: Option<String>,
    /// The rule whose finding made this check meaningless.
    pub silenced_by: Option<String>,
}

impl NotChecked {
    pub(super) fn add(
        &mut self,
        subjects: impl IntoIterator<Item = Subject>,
        missing: Vec<String>,
    ) {
        self.subjects.extend(subjects);
        for name in missing {
            if !self.missing.contains(&name) {
                self.missing.push(name);
            }
        }
    }
}

/// A load against a capacity.
#[derive(Clone, Debug)]
pub struct LimitReading {
    pub limit: String,
    pub subject: Subject,
    /// The job whose load it is, if it is any one job's.
    pub job: Option<EntityKey>,
    pub title: Option<Prose>,
    pub load: Quantity,
    pub capacity: Quantity,
    /// What the load and the capacity count, such as `CPUs`, if they are plain numbers.
    pub unit: Option<String>,
}

impl LimitReading {
    /// The load as a share of the capacity.
    pub fn used(&self) -> f64 {
        self.load.value / self.capacity.value
    }
}

/// A template with the value of each dotted name in it.
#[derive(Clone, Debug)]
pub struct Prose {
    pub template: String,
    pub values: Vec<(String, Shown)>,
}

impl Prose {
    pub fn unknown_names(&self) -> impl Iterator<Item = &str> {
        let unknown = self.values.iter().filter(|(_, value)| *value == Shown::Unknown);
        unknown.map(|(name, _)| name.as_str())
    }
}

/// A value as a report may show it.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Unknown,
    Quantity(Quantity),
    Bool(bool),
    Text(String),
    /// The ids of a set of entities.
    List(Vec<String>),
}

impl Shown {
    pub fn quantity(&self) -> Option<Quantity> {
        match self {
            Self::Quantity(quantity) => Some(*quantity),
            _ => None,
        }
    }

    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => formatter.write_str("unknown"),
            Self::Quantity(quantity) => quantity.fmt(formatter),
            Self::Bool(truth) => truth.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
            Self::List(ids) => ids.join(", ").fmt(formatter),
        }
    }
}
