//! The published report. These types are the JSON, so fields are only ever added.

use std::collections::HashSet;

use serde::{Serialize, Serializer};

use super::gate::GateVerdict;
use super::io_table::IoFigures;
use super::jobs::{JobResult, Sweep};
use super::proof::{Offer, Proof};
use super::subject::Subject;
use crate::analysis::figures::Figures;
use crate::engine::{Shown, Trend};
use crate::lang::Level;

pub(super) const SCHEMA: u32 = 1;

/// A float holds every whole number up to about this exactly.
const LARGEST_EXACT_INTEGER: f64 = 9e15;

/// The result of a diagnosis.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON layout.
    pub schema: u32,
    /// What was measured, a line for each workload.
    pub summary: Vec<String>,
    /// Assumptions, and anything odd in the inputs.
    pub notes: Vec<String>,
    /// The notes that say why the run is not whole: it failed, or an input is cut or missing.
    pub flaws: Vec<String>,
    /// The results of each storage benchmark's jobs, and what limits each.
    pub jobs: Vec<JobResult>,
    /// The sweeps among those jobs.
    pub sweeps: Vec<Sweep>,
    /// The traffic of each socket and each PCIe port that has counters.
    pub io: Vec<IoFigures>,
    /// In rank order: the first is the thing to fix.
    pub findings: Vec<Finding>,
    /// The rules that were checked and did not hold.
    pub passed: Vec<Passed>,
    /// The rules that could not be decided.
    pub not_checked: Vec<NotChecked>,
    /// Every load that has a known capacity, fullest first.
    pub limits: Vec<Limit>,
    /// The phases or windows that the run was split into.
    pub phases: Vec<Interval>,
    /// How many hosts were diagnosed together, if several were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hosts: Option<usize>,
    /// The verdict, if the run was gated.
    pub gate: Option<GateVerdict>,
    /// A sentence for each waiver that covers no finding.
    pub unused_waivers: Vec<String>,
    /// How the measured command failed, if it did.
    pub command_failure: Option<String>,
    /// What `xio prove` measured. In the JSON, its fields stand beside the others.
    #[serde(flatten)]
    pub proof: Option<Proof>,
    #[serde(skip)]
    pub(super) figures: Figures,
    /// The lines of the summary that are about a job.
    #[serde(skip)]
    pub(super) job_lines: HashSet<String>,
}

/// A rule that holds on one subject.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its rank, from 1.
    pub id: usize,
    /// The rule's id.
    pub rule: String,
    /// What it is about.
    pub subject: Subject,
    /// From severity x confidence, unless the rule states it.
    #[serde(serialize_with = "level_name")]
    pub level: Level,
    /// The share of the workload's time that is spent on this or limited by it.
    pub severity: f64,
    /// 1 for a measurement, less for an inference.
    pub confidence: f64,
    /// The predicted speed-up if it is fixed, where that can be sized.
    pub gain: Option<f64>,
    /// The range that holds the true gain about 8 times in 10, where the rule gives one.
    pub gain_range: Option<[f64; 2]>,
    /// The limit that caps the gain.
    pub next_limit: Option<Limit>,
    /// What is wrong, in one line.
    pub title: String,
    /// This run's figures, and what to try.
    pub advice: String,
    /// If the finding's cost is not known, the data that would show it.
    pub to_size: Option<String>,
    /// Which of the rule's kinds of evidence decided it.
    pub basis: Option<String>,
    /// The rule's tags. `limits` marks a finding that only says "at its rating".
    pub tags: Vec<String>,
    /// The ids of its symptoms.
    pub explains: Vec<usize>,
    /// The ids of its causes.
    pub caused_by: Vec<usize>,
    /// The readings behind it, then the figures that the rule worked out.
    pub evidence: Vec<Evidence>,
    /// When it holds. Empty when the data has no times.
    pub when: Vec<Interval>,
    /// It is not confined to a part of the run.
    pub throughout: bool,
    /// It holds only while the program starts, which is normal, so its confidence is lowered.
    pub start_up: bool,
    /// The program's own functions that the time goes to, the busiest first. It is empty without
    /// call stacks.
    pub r#where: Vec<Site>,
    /// How it compares, if a baseline was given.
    pub baseline: Option<Novelty>,
    /// In a fleet, the hosts that have it. The other fields are those of the worst.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// The reason of the waiver that covers it.
    pub waived: Option<String>,
    /// It is one of the findings that fail the gate.
    pub fails_gate: bool,
    /// `xio prove` has an experiment for it.
    pub has_experiment: bool,
    #[serde(skip)]
    #[cfg_attr(not(live), expect(dead_code, reason = "only a build that measures can try them"))]
    pub(crate) offers: Vec<Offer>,
    #[serde(skip)]
    pub(crate) trend: Option<Trend>,
}

/// A finding against the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Novelty {
    /// The baseline clearly did not have it.
    New,
    /// It is worse by more than noise.
    Worse,
    /// The baseline had it too, or nearly.
    Unchanged,
}

/// A stretch of the run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// In seconds from the start of the run.
    pub start: f64,
    /// In seconds from the start of the run.
    pub end: f64,
}

/// A function of the measured program.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// `[module]` for code without symbols.
    pub function: String,
    /// Its share of the finding's samples.
    pub share: f64,
    /// The program or library that it is in.
    pub module: String,
    /// Its source file, if the program has debugging information.
    pub file: Option<String>,
    /// The line in `file` at which its busiest stack was seen.
    pub line: Option<u32>,
    /// The named functions of that stack, from the leaf up.
    pub stack: Vec<String>,
    /// For one end of a wait between MPI ranks, what happens there. Its `line` is where the region
    /// begins.
    pub role: Option<String>,
}

/// One figure behind a finding.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// A metric, or a `let` of the rule.
    pub name: String,
    /// Over the whole run, or over the worst phase of a finding that holds in only some.
    pub value: Value,
    /// `B`, `s`, `B/s`, `1/s`, or empty.
    pub unit: String,
    /// The file that it was read from, or `rule`.
    pub source: String,
    /// What it was measured on.
    pub entity: Option<Subject>,
    /// The share of the time that it was counted for.
    pub counted: f64,
    /// The value as people write it.
    pub display: String,
}

/// A metric's value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// JSON's `null`.
    Unknown,
    /// In base units.
    Number(#[serde(serialize_with = "number")] f64),
    /// A fact that is true or false.
    Bool(bool),
    /// A name or a description.
    Text(String),
}

/// A rule that did not hold.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Passed {
    /// The rule's id.
    pub rule: String,
    /// What it was checked on.
    pub subjects: Vec<Subject>,
}

/// A rule that could not be decided.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NotChecked {
    /// The rule's id.
    pub rule: String,
    /// Empty when the inputs hold nothing that it applies to.
    pub subjects: Vec<Subject>,
    /// The metrics that it looked for.
    pub missing: Vec<String>,
    /// What would let it be checked.
    pub how: String,
    /// What the rule and its like are about, such as `DDIO`.
    pub topic: Option<String>,
    /// The rule whose finding makes this one meaningless.
    pub silenced_by: Option<String>,
}

/// A load against a capacity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Limit {
    /// The limit's id.
    pub limit: String,
    /// What it is a limit of.
    pub subject: Subject,
    /// What the limit is, in words.
    pub title: String,
    /// In base units.
    pub load: f64,
    /// In base units.
    pub capacity: f64,
    /// The base unit of the load and of the capacity.
    pub unit: String,
    /// The job whose load it is, if it is any one job's.
    #[serde(skip)]
    pub(super) job: Option<String>,
    #[serde(skip)]
    pub(super) load_display: String,
    #[serde(skip)]
    pub(super) capacity_display: String,
}

impl Limit {
    /// The share of the capacity that is in use.
    pub(super) fn used(&self) -> f64 {
        self.load / self.capacity
    }
}

impl Value {
    /// A value, and the symbol of its base unit.
    pub(super) fn with_unit(shown: &Shown) -> (Self, String) {
        match shown {
            Shown::Quantity(quantity) => {
                (Self::Number(quantity.value), quantity.unit.dimension.symbol())
            }
            Shown::Bool(truth) => (Self::Bool(*truth), String::new()),
            Shown::Text(text) => (Self::Text(text.clone()), String::new()),
            Shown::List(_) | Shown::Unknown => (Self::Unknown, String::new()),
        }
    }
}

/// The JSON gives shares and times to six decimals, since further digits are noise.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

fn level_name<S: Serializer>(level: &Level, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(level.name())
}

/// A count prints as `64000`, not `64000.0`.
fn number<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 && value.abs() < LARGEST_EXACT_INTEGER {
        serializer.serialize_i64(*value as i64)
    } else {
        serializer.serialize_f64(*value)
    }
}

impl Report {
    /// False when no rule could be decided either way. Such a run is not a healthy one.
    pub fn checked_anything(&self) -> bool {
        !self.findings.is_empty() || !self.passed.is_empty()
    }

    /// The report as `xio diagnose --format json` prints it.
    pub fn to_json(&self) -> String {
        pretty(self)
    }

    pub(super) fn finding(&self, id: usize) -> &Finding {
        &self.findings[id - 1]
    }
}

/// Indented JSON. The reports' types hold no map and no fallible field, so they always serialise.
pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
