//! Tells the checks that mean something in one phase from those that need the whole run.

use super::checks::{Check, CheckedSpan};
use super::eval::Evaluator;
use super::outcome::Outcome;
use crate::lang::{Builtin, Case, Expr, Op, Operator, Program, Property, TimeReduction, Type};
use crate::model::{Data, EntityId, MetricId, Nature, Origin};

/// The properties and subjects of the whole run's checks that can be judged in each phase too.
pub fn checks_for_phases<'p>(whole: &CheckedSpan<'p>) -> Vec<(&'p Property, EntityId)> {
    let evaluator = &whole.evaluator;
    let harmless = comparisons_in_built_in_formulas(evaluator.program);
    let by_property = whole.checks.chunk_by(|first, second| {
        first.property.id == second.property.id
            && first.property.signature.subject == second.property.signature.subject
    });
    let mut subjects = Vec::new();
    for checks in by_property {
        let property = checks[0].property;
        if is_about_whole_run(evaluator.program, property) {
            continue;
        }
        let whole_run_cases = whole_run_cases(evaluator.program, property, &harmless);
        for check in checks {
            let needs_whole_run = whole_run_cases
                .iter()
                .any(|case| evaluator.test(case.when.as_ref(), &check.binding.variables).is_true());
            if !needs_whole_run && rests_on_samples(evaluator, check) {
                subjects.push((property, check.subject()));
            }
        }
    }
    subjects
}

/// Whether every counter and gauge behind a check has samples, and there is at least one.
/// A benchmark's mean or an untimed total says nothing of one phase.
pub fn rests_on_samples(evaluator: &Evaluator<'_>, check: &Check<'_>) -> bool {
    match &check.outcome {
        Outcome::Holds(detection) => are_sampled(evaluator, &detection.sources.read),
        Outcome::Passes(trace) => are_sampled(evaluator, &trace.sources().read),
        _ => false,
    }
}

fn are_sampled<'r>(
    evaluator: &Evaluator<'_>,
    readings: impl IntoIterator<Item = &'r (EntityId, MetricId)>,
) -> bool {
    let mut has_samples = false;
    for &(entity, metric) in readings {
        if evaluator.program.vocabulary.metric(metric).nature == Nature::Fact {
            continue;
        }
        match evaluator.run.measurement(entity, metric).map(|measurement| &measurement.data) {
            Some(Data::Timed(_)) => has_samples = true,
            Some(_) => return false,
            None => {}
        }
    }
    has_samples
}

/// A rule that states its level is a budget for the whole run. One with `from` dates itself.
/// One that follows a series' course would see another in a phase: a stretch that is cut short, or
/// one tooth of a saw as a trend.
fn is_about_whole_run(program: &Program, property: &Property) -> bool {
    let follows_course = |expr: &&Expr| {
        matches!(
            expr.op,
            Op::OverTime(TimeReduction::Longest | TimeReduction::Trend, _)
                | Op::Builtin(Builtin::Offset, _)
        )
    };
    property.cases.iter().any(|case| case.level.is_some() || case.from.is_some())
        || program.reachable(property.expressions()).iter().any(follows_course)
}

/// The cases that compare a count with a fixed amount. A phase holds only a part of the count, so
/// they mean nothing there.
fn whole_run_cases<'p>(
    program: &'p Program,
    property: &'p Property,
    harmless: &[&Expr],
) -> Vec<&'p Case> {
    let is_harmless = |expr: &Expr| harmless.iter().any(|&known| std::ptr::eq(known, expr));
    let mut cases = Vec::new();
    for case in &property.cases {
        let reached = program.reachable(property.signature.expressions().chain(case.expressions()));
        if reached.iter().any(|expr| compares_count_with_amount(expr) && !is_harmless(expr)) {
            cases.push(case);
        }
    }
    cases
}

/// The built-in formulas compare counts only with the span's own length, which a phase has too.
fn comparisons_in_built_in_formulas(program: &Program) -> Vec<&Expr> {
    let is_built_in = |metric| program.vocabulary.metric(metric).origin == Origin::BuiltIn;
    let formulas = program.formulas.iter().filter(|&(&metric, _)| is_built_in(metric));
    let mut reached = program.reachable(formulas.map(|(_, formula)| formula));
    reached.retain(|expr| compares_count_with_amount(expr));
    reached
}

fn compares_count_with_amount(expr: &Expr) -> bool {
    use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    let Op::Binary(operator, left, right) = &expr.op else { return false };
    matches!(operator, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
        && matches!(
            (left.ty, right.ty),
            (Type::Count(_), Type::Number(_)) | (Type::Number(_), Type::Count(_))
        )
}
