//! Finds the expressions that a rule rests on.

use std::collections::HashSet;

use super::program::{Case, Expr, Op, Program, Property, Signature};

impl Property {
    /// The expressions that decide whether it holds, and how much it matters.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.signature.expressions().chain(self.cases.iter().flat_map(Case::expressions))
    }
}

impl Signature {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let lets = self.lets.iter().map(|definition| &definition.value);
        lets.chain(&self.ranges).chain(&self.applies)
    }
}

impl Case {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let required = [&self.condition, &self.confidence, &self.severity];
        required.into_iter().chain(&self.when).chain(&self.gain)
    }
}

impl Program {
    /// The roots and each expression below them, once. It follows calls, formulas and constants.
    pub fn reachable<'p>(&'p self, roots: impl Iterator<Item = &'p Expr>) -> Vec<&'p Expr> {
        let mut pending: Vec<&Expr> = roots.collect();
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        while let Some(expr) = pending.pop() {
            if seen.insert(std::ptr::from_ref(expr)) {
                self.push_operands(expr, &mut pending);
                found.push(expr);
            }
        }
        found
    }

    fn push_operands<'p>(&'p self, expr: &'p Expr, pending: &mut Vec<&'p Expr>) {
        match &expr.op {
            Op::Number(_) | Op::Text(_) | Op::Variable(_) | Op::Experiment | Op::All(_) => {}
            Op::Constant(index) => pending.push(&self.constants[*index].value),
            Op::Metric(entity, metric) => {
                pending.extend(self.formulas.get(metric));
                pending.push(entity);
            }
            Op::Id(inner)
            | Op::Follow(inner, _)
            | Op::Only(inner)
            | Op::Matches(_, inner)
            | Op::Result(.., inner)
            | Op::Baseline(_, inner) => pending.push(inner),
            Op::Binary(_, left, right) => {
                pending.push(left);
                pending.push(right);
            }
            Op::Builtin(_, arguments) | Op::OverTime(_, arguments) => pending.extend(arguments),
            Op::Call(function, arguments) => {
                pending.extend(arguments);
                pending.push(&self.functions[*function]);
            }
            Op::Over(over) | Op::Subset(over) => {
                pending.push(&over.set);
                pending.push(&over.body);
                pending.extend(over.filter.iter().chain(&over.rank));
            }
        }
    }
}
