//! Other rules' results, and values in the baseline runs.

use super::Evaluator;
use super::column::{Column, UNKNOWN};
use super::context::Context;
use super::value::{Note, Trace, Value};
use crate::engine::outcome::Outcome;
use crate::lang::{Aspect, Expr, Operator, Reduction};

impl<'p> Evaluator<'p> {
    /// The rule's own verdict on its worst binding, before any other rule silences or discounts it.
    pub(super) fn result(
        &self,
        aspect: Aspect,
        rule: &str,
        subject: &'p Expr,
        at: &Context<'p>,
    ) -> Value {
        let subject = self.eval(subject, at);
        let found = subject
            .entity()
            .and_then(|entity| Some((self.program.property(rule, self.run.kind(entity))?, entity)));
        let Some((property, entity)) = found else { return Value::unknown(subject.trace) };
        let key = (std::ptr::from_ref(property), entity);
        let cached = self.results.borrow().get(&key).cloned();
        let ([holds, confidence, severity], trace) = cached.unwrap_or_else(|| {
            let result =
                match Outcome::worst(self, property, Some(entity)).map(|(_, outcome)| outcome) {
                    Some(Outcome::Holds(held)) => {
                        ([1.0, held.confidence, held.severity], held.sources.trace())
                    }
                    Some(Outcome::Passes(trace)) => ([0.0; 3], trace),
                    Some(Outcome::Unknown(sources)) => ([UNKNOWN; 3], sources.trace()),
                    _ => ([0.0; 3], Trace::default()),
                };
            self.results.borrow_mut().insert(key, result.clone());
            result
        });
        let value = match aspect {
            Aspect::Condition => holds,
            Aspect::Confidence => confidence,
            Aspect::Severity => severity,
        };
        Value { trace, ..Value::plain(value) }
    }

    /// Over the whole of each baseline run that has a value, with every entity in view replaced by its counterpart there.
    pub(super) fn in_baseline(
        &self,
        reduction: Reduction,
        expr: &'p Expr,
        at: &Context<'p>,
    ) -> Value {
        let value = |baseline: &Self| {
            let variables = at.variables.translated(&|entity| {
                self.run.counterpart(&self.program.vocabulary, entity, baseline.run)
            });
            baseline.value(expr, &variables).number()
        };
        let values: Vec<f64> = self.baselines.iter().filter_map(value).collect();
        let reduced =
            values.iter().map(|&value| Column::One(value)).reduce(|a, b| match reduction {
                Reduction::Min => a.min(b),
                Reduction::Max => a.max(b),
                _ => a.apply(Operator::Add, b),
            });
        let parts = if reduction == Reduction::Average { values.len() as f64 } else { 1.0 };
        reduced.map_or(Value::unknown(Trace::of(Note::NoBaseline)), |column| {
            Value::plain(column.at(0) / parts)
        })
    }
}
