//! What can be said of a rule with no data: what it needs, and the constants that `--set` can change.

use std::collections::BTreeSet;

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
    let constant = |expr: &Expr| {
        if let Op::Constant(index) = expr.op {
            Some((&program.constants[index].name, index))
        } else {
            None
        }
    };
    let reached = program.reachable(properties.iter().flat_map(|property| property.expressions()));
    let used: BTreeSet<_> = reached.into_iter().filter_map(constant).collect();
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
