//! What `xio explain` and `xio eval` print. These types are their JSON, so fields are only ever
//! added.

use serde::Serialize;
use serde_json::json;

use super::json::SCHEMA;
use super::pages::EXPLANATION;
use super::words::display;
use super::{RenderError, Subject, Value, pretty, printable};
use crate::engine::{self, Answer, Explanation, Shown};

/// How one rule was evaluated on each of its subjects.
#[derive(Serialize)]
pub struct Explained<'e> {
    schema: u32,
    rule: &'e str,
    /// What the rule ends as in a diagnosis, where another rule or a phase changes that.
    notes: Vec<String>,
    subjects: Vec<Entry<'e>>,
}

#[derive(Serialize)]
struct Entry<'e> {
    subject: Option<Subject>,
    kind: &'e str,
    verdict: &'e str,
    basis: Option<&'e str>,
    severity: Option<f64>,
    confidence: Option<f64>,
    missing: &'e [String],
    steps: Vec<Step<'e>>,
}

/// One sub-expression and its value.
#[derive(Serialize)]
struct Step<'e> {
    depth: usize,
    label: &'e str,
    text: &'e str,
    value: Value,
    unit: String,
    display: String,
    source: &'e str,
}

#[derive(Serialize)]
struct TextView<'e> {
    #[serde(flatten)]
    explained: Explained<'e>,
    subjects_left_out: usize,
}

impl<'e> Explained<'e> {
    /// `runs` is how many runs the inputs hold.
    pub fn new(
        rule: &'e str,
        explanations: &'e [Explanation],
        runs: usize,
        notes: Vec<String>,
    ) -> Self {
        let subjects = explanations.iter().map(|explanation| entry(explanation, runs)).collect();
        Self { schema: SCHEMA, rule, notes, subjects }
    }

    pub fn json(&self) -> String {
        pretty(self)
    }

    pub fn text(mut self, max_subjects: usize) -> Result<String, RenderError> {
        let subjects_left_out = self.subjects.len().saturating_sub(max_subjects);
        self.subjects.truncate(max_subjects);
        EXPLANATION.render(&TextView { explained: self, subjects_left_out })
    }
}

fn entry(explanation: &Explanation, runs: usize) -> Entry<'_> {
    Entry {
        subject: explanation.subject.as_ref().map(|subject| Subject::new(subject, runs)),
        kind: &explanation.kind,
        verdict: explanation.verdict.words(),
        basis: explanation.basis.as_deref(),
        severity: explanation.severity,
        confidence: explanation.confidence,
        missing: &explanation.missing,
        steps: explanation.steps.iter().map(step).collect(),
    }
}

fn step(step: &engine::Step) -> Step<'_> {
    let (value, unit) = Value::with_unit(&step.value);
    Step {
        depth: step.depth,
        label: &step.label,
        text: &step.text,
        value,
        unit,
        display: display(&step.value),
        source: &step.source,
    }
}

/// `answers` has one entry for each run. The first run's fields are repeated at the top level.
pub fn answers_json(expression: &str, answers: &[Answer]) -> String {
    let mut document = answers.first().map_or(json!({}), answer_json);
    document["schema"] = SCHEMA.into();
    document["expression"] = expression.into();
    document["runs"] = answers.iter().map(answer_json).collect();
    pretty(&document)
}

fn answer_json(answer: &Answer) -> serde_json::Value {
    let (scalar, unit) = Value::with_unit(&answer.value);
    let value = match &answer.value {
        Shown::List(ids) => json!(ids),
        _ => json!(scalar),
    };
    json!({
        "value": value,
        "unit": unit,
        "display": display(&answer.value),
        "missing": answer.missing,
    })
}

pub fn answers_text(answers: &[Answer]) -> String {
    let mut text = String::new();
    for (run, answer) in (1..).zip(answers) {
        if answers.len() > 1 {
            text += &format!("run {run}: ");
        }
        text += &format!("{}\n", answer_text(answer));
    }
    text
}

fn answer_text(answer: &Answer) -> String {
    let value = display(&answer.value);
    if answer.value == Shown::Unknown && !answer.missing.is_empty() {
        return format!("{value} (missing: {})", answer.missing.join(", "));
    }
    value
}

/// `answers` has one entry for each entity, in `runs` runs.
pub fn rows_json(expression: &str, answers: &[Answer], runs: usize) -> String {
    let row = |answer: &Answer| {
        let mut row = answer_json(answer);
        row["subject"] = json!(Subject::new(&answer.subject, runs));
        row
    };
    let rows: Vec<_> = answers.iter().map(row).collect();
    pretty(&json!({ "schema": SCHEMA, "expression": expression, "rows": rows }))
}

pub fn rows_text(answers: &[Answer], runs: usize) -> String {
    let label = |answer: &Answer| {
        let id = printable(&answer.subject.entity.id());
        if runs > 1 { format!("run {}: {id}", answer.subject.run + 1) } else { id }
    };
    let labels: Vec<String> = answers.iter().map(label).collect();
    let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
    let row = |(label, answer)| format!("{label:width$}  {}\n", answer_text(answer));
    labels.iter().zip(answers).map(row).collect()
}
