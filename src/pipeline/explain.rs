//! Shows how a rule or an expression comes to its value.

use super::{Error, Inputs, Rules, prepare};
use crate::engine::{self, Answer, Depth, Diagnosis, Explanation};
use crate::lang::Verdict;
use crate::model::{EntityKey, significant};
use crate::report::Detail;

const MAX_NOTES: usize = 3;

pub struct RuleExplanation {
    /// The rule on each of its subjects.
    pub subjects: Vec<Explanation>,
    /// How many runs the inputs hold.
    pub runs: usize,
    /// Where a diagnosis says something other than the rule alone does of the whole run.
    pub notes: Vec<String>,
}

/// Evaluates one rule step by step, on the named subject or else on all.
/// In full detail it goes into functions and formulas too.
pub fn explain(
    rules: &Rules,
    inputs: &Inputs,
    rule: &str,
    subject: Option<&str>,
    detail: Detail,
) -> Result<RuleExplanation, Error> {
    let data = prepare(rules, inputs)?;
    let is_wanted = |entity: &EntityKey| subject.is_none_or(|name| entity.is_called(name));
    let depth = if detail == Detail::Full { Depth::Everything } else { Depth::Rule };
    let subjects = engine::explanations(&rules.program, rule, &data, &is_wanted, depth)?;
    if let Some(name) = subject
        && subjects.is_empty()
    {
        let message = format!("{rule} has no subject called `{name}`");
        return Err(Error::usage(message, "`xio metrics` lists the entities"));
    }
    let diagnosis = engine::diagnose(&rules.program, &data)?;
    let notes = differences_in(&diagnosis, rule, &subjects, &is_wanted);
    Ok(RuleExplanation { subjects, runs: data.runs.len(), notes })
}

/// A diagnosis may silence a rule, or find that it holds in only a part of the run.
fn differences_in(
    diagnosis: &Diagnosis,
    rule: &str,
    explained: &[Explanation],
    is_wanted: &dyn Fn(&EntityKey) -> bool,
) -> Vec<String> {
    let mut notes = Vec::new();
    for entry in diagnosis.not_checked.iter().filter(|entry| entry.rule == rule) {
        if let Some(silencer) = &entry.silenced_by
            && entry.subjects.iter().any(|subject| is_wanted(&subject.entity))
        {
            notes
                .push(format!("In a diagnosis it is not checked, because {silencer} silences it."));
        }
    }
    for finding in diagnosis.findings.iter().filter(|finding| finding.rule == rule) {
        let holds_over_the_run = explained.iter().any(|explanation| {
            explanation.subject.as_ref() == Some(&finding.subject)
                && explanation.verdict == Verdict::Holds
        });
        if let Some(span) = finding.when.first()
            && !(finding.throughout && holds_over_the_run)
            && is_wanted(&finding.subject.entity)
        {
            notes.push(format!(
                "A diagnosis finds it in a part of the run. To see that part: --from {} --to {}",
                significant(span.start),
                significant(span.end)
            ));
        }
    }
    notes.truncate(MAX_NOTES);
    notes
}

pub struct Answers {
    pub answers: Vec<Answer>,
    /// How many runs the inputs hold.
    pub runs: usize,
}

/// The value of the one query that `rules` holds: in each run, or on each entity of a kind.
pub fn evaluate(rules: &Rules, inputs: &Inputs, each: Option<&str>) -> Result<Answers, Error> {
    let program = &rules.program;
    let data = prepare(rules, inputs)?;
    let kind = each.and_then(|name| program.vocabulary.kind_typed_as(name));
    let mut answers = Vec::new();
    for query in &program.queries {
        answers.extend(engine::answers(program, query, kind, &data)?);
    }
    if let Some(name) = each.filter(|_| answers.is_empty()) {
        let message = format!("the inputs hold no {name}");
        return Err(Error::usage(message, "`xio metrics` lists the entities"));
    }
    Ok(Answers { answers, runs: data.runs.len() })
}
