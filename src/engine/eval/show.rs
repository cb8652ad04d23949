//! Turns the evaluator's values into ones that a report can show.

use super::{Evaluator, Sources, Value, Variables};
use crate::engine::diagnosis::{Prose, Shown};
use crate::lang::{Expr, Template, Type};
use crate::model::{EntityId, MetricId, Quantity};

/// It is listed among the missing metrics of a rule that needs a baseline.
pub const MISSING_BASELINE: &str = "baseline";
/// It is listed among those of a rule that needs a series, and has only a mean or a total.
pub const MISSING_SAMPLES: &str = "samples over time";

impl<'p> Evaluator<'p> {
    pub fn show(&self, value: &Value, ty: Type) -> Shown {
        let Some(number) = value.number() else { return Shown::Unknown };
        match (ty, value.entity()) {
            (Type::Bool, _) => Shown::Bool(number != 0.0),
            (Type::Text, _) => match self.texts.borrow().get_index(number as usize) {
                Some(text) => Shown::Text(text.to_string()),
                None => Shown::Unknown,
            },
            (Type::Entity(_), Some(entity)) => Shown::Text(self.run.key(entity).id()),
            _ => Shown::Quantity(Quantity { value: number, unit: ty.unit().unwrap_or_default() }),
        }
    }

    /// An expression over the whole run.
    pub fn shown(&self, expr: &'p Expr, variables: &Variables<'p>) -> Shown {
        if !matches!(expr.ty, Type::Set(_)) {
            return self.show(&self.value(expr, variables), expr.ty);
        }
        let members = self.members(expr, variables).entities;
        Shown::List(members.into_iter().map(|member| self.run.key(member).id()).collect())
    }

    /// A metric over the whole run.
    pub fn shown_metric(&self, entity: EntityId, metric: MetricId) -> Shown {
        let ty = self.program.vocabulary.metric(metric).value.into();
        self.show(&self.metric(entity, metric), ty)
    }

    pub fn prose(&self, template: &'p Template, variables: &Variables<'p>) -> Prose {
        let mut values = Vec::new();
        for (name, expr) in &template.variables {
            values.push((name.clone(), self.shown(expr, variables)));
        }
        Prose { template: template.text.clone(), values }
    }

    /// The names of the metrics that were looked for and not found.
    pub fn missing(&self, sources: &Sources) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for &metric in &sources.missing {
            let name = &self.program.vocabulary.metric(metric).name;
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        if sources.no_baseline {
            names.push(MISSING_BASELINE.into());
        }
        if sources.no_samples {
            names.push(MISSING_SAMPLES.into());
        }
        names
    }
}
