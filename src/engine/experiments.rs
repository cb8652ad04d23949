//! The experiments that could test a rule's findings in a run.

use super::binding::Binding;
use super::diagnosis::{Prose, Shown};
use super::eval::{Evaluator, Variables};
use crate::lang::{Experiment, Fix};

/// An experiment whose condition holds, with the value that it has there.
#[derive(Clone, Debug)]
pub struct Suggestion {
    pub experiment: String,
    pub fix: Fix,
    /// A size in bytes, a count, or a node's number. It is 0 for a fix that takes none.
    pub value: u64,
    pub title: Option<Prose>,
    pub apply: Option<Prose>,
}

pub fn suggestions(evaluator: &Evaluator<'_>, rule: &str) -> Vec<Suggestion> {
    let experiments = evaluator.program.experiments.iter();
    let of_rule = experiments.filter(|experiment| experiment.proves.iter().any(|id| id == rule));
    of_rule.filter_map(|experiment| on_first_binding(evaluator, experiment)).collect()
}

fn on_first_binding<'p>(
    evaluator: &Evaluator<'p>,
    experiment: &'p Experiment,
) -> Option<Suggestion> {
    evaluator.fuel.charge_to(&experiment.id);
    let signature = &experiment.signature;
    let subjects = evaluator.run.of_kind(signature.subject).iter();
    let mut bindings =
        subjects.flat_map(|&subject| Binding::all(evaluator, signature, Some(subject)));
    bindings.find_map(|binding| suggest(evaluator, experiment, &binding.variables))
}

fn suggest<'p>(
    evaluator: &Evaluator<'p>,
    experiment: &'p Experiment,
    variables: &Variables<'p>,
) -> Option<Suggestion> {
    let conditions = [&experiment.signature.applies, &experiment.condition];
    if !conditions.iter().all(|condition| evaluator.test(condition.as_ref(), variables).is_true()) {
        return None;
    }
    let value = match experiment.value.as_ref().map(|value| evaluator.shown(value, variables)) {
        None => 0,
        Some(Shown::Quantity(quantity)) if quantity.value >= 1.0 => quantity.value.round() as u64,
        Some(Shown::Text(node)) => node.parse().ok()?,
        Some(_) => return None,
    };
    Some(Suggestion {
        experiment: experiment.id.clone(),
        fix: experiment.fix,
        value,
        title: experiment.title.as_ref().map(|title| evaluator.prose(title, variables)),
        apply: experiment.apply.as_ref().map(|apply| evaluator.prose(apply, variables)),
    })
}
