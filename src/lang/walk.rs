//! Finds the expressions that a rule rests on.

use rustc_hash::FxHashSet;

use super::program::{Case, Expr, Op, Over, Program, Property, Signature};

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
        let mut seen: FxHashSet<_> = pending.iter().map(|&root| std::ptr::from_ref(root)).collect();
        let mut found = Vec::new();
        while let Some(expr) = pending.pop() {
            // Only a definition can be reached in more ways than one.
            let definition = self.definition_behind(expr);
            let definition = definition.filter(|&body| seen.insert(std::ptr::from_ref(body)));
            pending.extend(definition);
            expr.push_operands(&mut pending);
            found.push(expr);
        }
        found
    }

    /// The body of the function, the formula or the constant that an expression names.
    fn definition_behind(&self, expr: &Expr) -> Option<&Expr> {
        match &expr.op {
            Op::Constant(index) => Some(&self.constants[*index].value),
            Op::Metric(_, metric) => self.formulas.get(metric),
            Op::Call(function, _) => Some(&self.functions[*function]),
            _ => None,
        }
    }
}

impl Expr {
    /// Adds the expressions that are written directly inside this one.
    pub fn push_operands<'p>(&'p self, pending: &mut Vec<&'p Self>) {
        match &self.op {
            Op::Number(_)
            | Op::Text(_)
            | Op::Variable(_)
            | Op::Experiment
            | Op::All(_)
            | Op::Constant(_) => {}
            Op::Id(inner)
            | Op::Metric(inner, _)
            | Op::Follow(inner, _)
            | Op::Only(inner)
            | Op::Matches(_, inner)
            | Op::Result(.., inner)
            | Op::Baseline(_, inner) => pending.push(inner),
            Op::Binary(_, left, right) => pending.extend([&**left, &**right]),
            Op::Builtin(_, arguments) | Op::OverTime(_, arguments) | Op::Call(_, arguments) => {
                pending.extend(arguments);
            }
            Op::Over(over) | Op::Subset(over) => pending.extend(over.operands()),
        }
    }
}

impl Over {
    pub fn operands(&self) -> Vec<&Expr> {
        [&self.set, &self.body].into_iter().chain(&self.filter).chain(&self.rank).collect()
    }
}
