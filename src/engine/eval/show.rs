//! Turns the evaluator's values into ones that a report can show.

use super::{Evaluator, Sources, Value, Variables};
use crate::engine::diagnosis::{Prose, Shown};
use crate::lang::{Expr, Template, Type};
use crate::model::Quantity;

/// Stands among the missing metrics.
pub const MISSING_BASELINE: &str = "baseline";

impl<'p> Evaluator<'p> {
    pub fn show(&self, value: &Value, ty: Type) -> Shown {
        let Some(number) = value.number() else { return Shown::Unknown };
        match (ty, value.entity()) {
            (Type::Bool, _) => Shown::Bool(number != 0.0),
            (Type::Text, _) => self
                .texts
                .borrow()
                .get_index(number as usize)
                .map_or(Shown::Unknown, |text| Shown::Text(text.to_string())),
            (Type::Entity(_), Some(entity)) => Shown::Text(self.run.key(entity).id()),
            _ => Shown::Quantity(Quantity { value: number, unit: ty.unit().unwrap_or_default() }),
        }
    }

    pub fn shown(&self, expr: &'p Expr, variables: &Variables<'p>) -> Shown {
        match expr.ty {
            Type::Set(_) => Shown::List(
                self.members(expr, variables)
                    .0
                    .iter()
                    .map(|&member| self.run.key(member).id())
                    .collect(),
            ),
            ty => self.show(&self.value(expr, variables), ty),
        }
    }

    pub fn prose(&self, template: &'p Template, variables: &Variables<'p>) -> Prose {
        Prose {
            template: template.text.clone(),
            values: template
                .variables
                .iter()
                .map(|(path, expr)| (path.clone(), self.shown(expr, variables)))
                .collect(),
        }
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
        names.extend(sources.no_baseline.then(|| MISSING_BASELINE.into()));
        names
    }
}
