//! `--require` and `--expect`.

use super::{Evidence, Status};
use crate::engine::{self, Diagnosis, Shown, Subject, TooCostly};
use crate::lang::Expr;

#[derive(Debug)]
pub enum Requirement {
    Checked,
    NotChecked {
        /// The one that was left out, where the rule was checked on others.
        subject: Option<Subject>,
        /// The run that has no subject for the rule, where others have one.
        run: Option<usize>,
        /// The index of the diagnosis's entry that says what would check it.
        entry: Option<usize>,
    },
}

impl Requirement {
    pub(super) fn status(&self) -> Status {
        match self {
            Self::Checked => Status::Passed,
            Self::NotChecked { .. } => Status::Failed,
        }
    }
}

pub fn requirement(rule: &str, diagnosis: &Diagnosis) -> Requirement {
    let decided: Vec<&Subject> = diagnosis.decided_subjects(rule).collect();
    let open = || diagnosis.not_checked.iter().filter(|entry| entry.rule == rule);
    let left_out = open()
        .filter(|entry| entry.silenced_by.is_none())
        .flat_map(|entry| &entry.subjects)
        .find(|subject| decided.iter().any(|other| other.entity.kind == subject.entity.kind));
    let empty_run =
        (0..diagnosis.runs).find(|&run| decided.iter().all(|subject| subject.run != run));
    if left_out.is_none() && empty_run.is_none() {
        return Requirement::Checked;
    }
    Requirement::NotChecked {
        subject: left_out.cloned(),
        run: empty_run.filter(|_| left_out.is_none() && !decided.is_empty()),
        entry: diagnosis.not_checked.iter().position(|entry| entry.rule == rule),
    }
}

/// `run` is the first in which the condition does not hold, where there are several.
#[derive(Debug)]
pub enum Expectation {
    Holds,
    /// `operands` has the text and the value of each.
    False {
        run: Option<usize>,
        operands: Vec<(String, Shown)>,
    },
    Undecided {
        run: Option<usize>,
        missing: Vec<String>,
    },
}

impl Expectation {
    pub(super) fn status(&self) -> Status {
        match self {
            Self::Holds => Status::Passed,
            Self::False { .. } => Status::Failed,
            Self::Undecided { .. } => Status::Unusable,
        }
    }
}

pub fn expectation(query: &Expr, evidence: Evidence<'_>) -> Result<Expectation, TooCostly> {
    let answers = engine::answers(evidence.program, query, None, evidence.data)?;
    let first_with = |value: Shown| answers.iter().position(|answer| answer.value == value);
    let numbered = |run: usize| (answers.len() > 1).then_some(run);
    if let Some(run) = first_with(Shown::Bool(false)) {
        let operands = answers[run].steps.iter().filter(|step| step.depth == 1);
        let operands = operands.map(|step| (step.text.clone(), step.value.clone())).collect();
        return Ok(Expectation::False { run: numbered(run), operands });
    }
    Ok(match first_with(Shown::Unknown) {
        Some(run) => {
            Expectation::Undecided { run: numbered(run), missing: answers[run].missing.clone() }
        }
        None => Expectation::Holds,
    })
}
