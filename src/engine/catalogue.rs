//! What can be said of a rule with no data: what it needs, and the constants that `--set` can change.

use std::collections::{BTreeSet, HashSet};

use super::diagnosis::{Prose, Shown};
use super::eval::{Evaluator, Overrides, Variables};
use super::outcome::Binding;
use crate::lang::{Expr, Op, Program, Property};
use crate::model::Run;

/// Names and values, through the functions and formulas that the properties use.
pub fn constants_of<'p>(
    program: &'p Program,
    properties: &[&'p Property],
) -> Vec<(&'p str, Shown)> {
    let mut pending: Vec<&Expr> = Vec::new();
    for property in properties {
        pending.extend(
            property
                .signature
                .lets
                .iter()
                .map(|definition| &definition.value)
                .chain(&property.signature.applies),
        );
        for case in &property.cases {
            pending.extend(
                [&case.condition, &case.confidence, &case.severity]
                    .into_iter()
                    .chain(&case.when)
                    .chain(&case.gain),
            );
        }
    }
    let (mut seen, mut used) = (HashSet::new(), BTreeSet::new());
    while let Some(expr) = pending.pop() {
        match &expr.op {
            _ if !seen.insert(std::ptr::from_ref(expr)) => {}
            Op::Constant(index) => {
                used.insert((&program.constants[*index].name, *index));
                pending.push(&program.constants[*index].value);
            }
            Op::Metric(entity, metric) => {
                pending.extend(program.formulas.get(metric).into_iter().chain([&**entity]))
            }
            Op::Id(inner) | Op::Follow(inner, _) => pending.push(inner),
            Op::Binary(_, left, right) => pending.extend([&**left, right]),
            Op::Builtin(_, arguments) | Op::OverTime(_, arguments) => pending.extend(arguments),
            Op::Call(function, arguments) => {
                pending.extend(arguments.iter().chain([&program.functions[*function]]))
            }
            Op::Over(over) => {
                pending.extend([&over.set, &over.body].into_iter().chain(&over.filter))
            }
            Op::Number(_) | Op::Text(_) | Op::Variable(_) | Op::Experiment | Op::All(_) => {}
        }
    }
    let (run, overrides) = (Run::new(&program.vocabulary), Overrides::new());
    let evaluator = Evaluator::new(program, &run, &overrides);
    let value = |index: usize| {
        let expr = &program.constants[index].value;
        evaluator.show(&evaluator.value(expr, &Variables::default()), expr.ty)
    };
    used.into_iter().map(|(name, index)| (name.as_str(), value(index))).collect()
}

/// A property's `how`, for a run that holds nothing.
pub fn needs_of(program: &Program, property: &Property) -> Option<Prose> {
    let (run, overrides) = (Run::new(&program.vocabulary), Overrides::new());
    let evaluator = Evaluator::new(program, &run, &overrides);
    let binding = Binding::all(&evaluator, &property.signature, None).into_iter().next()?;
    Some(evaluator.prose(property.how.as_ref()?, &binding.variables))
}
