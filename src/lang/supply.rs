//! Which tools supply a metric, and which rules rest on a metric that none does.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::ast::Operator;
use super::program::{Builtin, Expr, Op, Program, Property, Type};
use super::reader::{DeclaredReader, built_in_readers, split_entity};
use super::source::Diagnostic;
use crate::generated::SUPPLIERS;
use crate::model::{Metric, MetricId, Nature, Origin, kind};

const HELP: &str = "declare a reader or an `events` entry for it; if a metrics CSV gives it, \
                    give the rule a test with `inputs`";

impl Program {
    /// The tools whose output fills a metric. A metrics CSV, which can fill any, is not named.
    pub fn suppliers_of(&self, id: MetricId) -> Vec<&str> {
        let metric = self.vocabulary.metric(id);
        if metric.nature == Nature::Derived {
            return Vec::new();
        }
        let kind = self.vocabulary.kind(metric.kind).id.as_str();
        let mut tools = IndexSet::new();
        for &(tool, events, kinds, metrics) in SUPPLIERS {
            let mut mappings = self.vocabulary.events.iter();
            let is_mapped = mappings.any(|mapping| mapping.metric == id && mapping.tool == events);
            let is_named = kinds.contains(&kind) && metrics.contains(&&*metric.name);
            if is_mapped || (is_named && metric.origin == Origin::BuiltIn) {
                tools.insert(tool);
            }
        }
        let built_in = if metric.origin == Origin::BuiltIn { built_in_readers() } else { &[] };
        let readers = self.user_readers.iter().chain(built_in);
        let filling = readers.filter(|reader| fills(reader, kind, metric));
        tools.extend(filling.map(|reader| reader.name.as_str()));
        tools.into_iter().collect()
    }

    /// The tools that supply the metrics which a metric's formula names itself.
    pub fn suppliers_behind(&self, id: MetricId) -> Vec<&str> {
        let Some(formula) = self.formulas.get(&id) else { return Vec::new() };
        let is_in_formula = |expr: &&Expr| {
            let places = expr.place.zip(formula.place);
            places.is_some_and(|(part, whole)| {
                part.file == whole.file && whole.range().contains(&part.start)
            })
        };
        let mut tools = IndexSet::new();
        for expr in self.reachable(std::iter::once(formula)).into_iter().filter(is_in_formula) {
            if let Op::Metric(_, read) = expr.op {
                tools.extend(self.suppliers_of(read));
            }
        }
        tools.into_iter().collect()
    }

    /// A warning for each of the user's rules that cannot hold on what any tool gives.
    pub fn unsupplied_rules(&self) -> Vec<Diagnostic> {
        let mut search = Search { program: self, metrics: HashMap::new(), calls: HashMap::new() };
        let mut warnings = Vec::new();
        for property in self.properties.iter().filter(|property| property.origin == Origin::User) {
            let is_shown_to_work = property
                .tests
                .iter()
                .any(|test| !test.files.inputs.is_empty() || !test.files.texts.is_empty());
            if !is_shown_to_work && let Some(lacking) = search.in_property(property) {
                warnings.push(self.warning(property, lacking));
            }
        }
        warnings
    }

    fn warning(&self, property: &Property, lacking: MetricId) -> Diagnostic {
        let metric = self.vocabulary.metric(lacking);
        let kind = &self.vocabulary.kind(metric.kind).name;
        let message = format!(
            "`{}` needs `{kind}.{}`, which no reader or recorder supplies",
            property.id, metric.name
        );
        let place = property.cases[0].condition.place.unwrap_or(property.place);
        Diagnostic::new(place, message).help(HELP)
    }
}

fn fills(reader: &DeclaredReader, kind: &str, metric: &Metric) -> bool {
    let of_steps = reader.steps.iter().filter_map(|step| step.entity.as_ref());
    let mut kinds = of_steps.chain(&reader.entity).map(|entity| split_entity(&entity.text).0);
    let is_of_run = reader.entity.is_none() && kind == kind::EXPERIMENT;
    (is_of_run || kinds.any(|named| named == kind))
        && reader.steps.iter().any(|step| step.gives(&metric.name))
}

/// The metric for want of which a value is never known, or a test never true.
type Lacking = Option<MetricId>;

struct Search<'p> {
    program: &'p Program,
    metrics: HashMap<MetricId, Lacking>,
    /// By the function, and by what each argument lacks.
    calls: HashMap<(usize, Vec<Lacking>), Lacking>,
}

impl Search<'_> {
    fn in_property(&mut self, property: &Property) -> Lacking {
        let signature = &property.signature;
        let mut variables = vec![None; signature.parameters.len()];
        for definition in &signature.lets {
            variables.push(self.in_expr(&definition.value, &variables));
        }
        let mut lacking = None;
        for case in &property.cases {
            let tests = signature.applies.iter().chain(&case.when).chain([&case.condition]);
            lacking = Some(self.in_any(tests, &variables)?);
        }
        lacking
    }

    fn in_any<'e>(
        &mut self,
        needed: impl IntoIterator<Item = &'e Expr>,
        variables: &[Lacking],
    ) -> Lacking {
        needed.into_iter().find_map(|expr| self.in_expr(expr, variables))
    }

    /// Either of the two would do, so it lacks something only if both do.
    fn in_both(&mut self, first: &Expr, second: &Expr, variables: &[Lacking]) -> Lacking {
        self.in_expr(first, variables).filter(|_| self.in_expr(second, variables).is_some())
    }

    fn in_expr(&mut self, expr: &Expr, variables: &[Lacking]) -> Lacking {
        match &expr.op {
            // A variable beyond these is a member of a set.
            Op::Variable(index) => variables.get(*index).copied().flatten(),
            Op::Metric(_, metric) => self.in_metric(*metric),
            Op::Binary(Operator::Fallback, test, otherwise) if is_false(otherwise) => {
                self.in_expr(test, variables)
            }
            Op::Binary(Operator::Or | Operator::Fallback, left, right) => {
                self.in_both(left, right, variables)
            }
            Op::Binary(_, left, right) => self.in_any([&**left, right], variables),
            // A test that is never true may be false, and is then worth negating or choosing by.
            Op::Builtin(Builtin::Not | Builtin::Known, _) => None,
            Op::Builtin(Builtin::Choice, parts) => self.in_both(&parts[1], &parts[2], variables),
            Op::Builtin(Builtin::Lookup | Builtin::OneOf, parts) => {
                self.in_expr(&parts[0], variables)
            }
            Op::Builtin(_, parts) | Op::OverTime(_, parts) => self.in_any(parts, variables),
            Op::Matches(_, inner) | Op::Baseline(_, inner) => self.in_expr(inner, variables),
            Op::Over(over) => self.in_any(over.filter.iter().chain([&over.body]), variables),
            Op::Call(function, arguments) => self.in_call(*function, arguments, variables),
            _ => None,
        }
    }

    fn in_call(&mut self, function: usize, arguments: &[Expr], variables: &[Lacking]) -> Lacking {
        let arguments = arguments.iter().map(|argument| self.in_expr(argument, variables));
        let key = (function, arguments.collect::<Vec<_>>());
        if let Some(&lacking) = self.calls.get(&key) {
            return lacking;
        }
        let lacking = self.in_expr(&self.program.functions[function], &key.1);
        self.calls.insert(key, lacking);
        lacking
    }

    fn in_metric(&mut self, id: MetricId) -> Lacking {
        if let Some(&lacking) = self.metrics.get(&id) {
            return lacking;
        }
        let program = self.program;
        let metric = program.vocabulary.metric(id);
        // `--set` is the usual way to give a fact about something that xio finds.
        let is_settable = metric.nature == Nature::Fact
            && program.vocabulary.kind(metric.kind).origin == Origin::BuiltIn;
        let lacking = if is_settable || metric.origin == Origin::BuiltIn {
            None
        } else {
            let of_formula = program.formulas.get(&id).map(|formula| self.in_expr(formula, &[]));
            of_formula.unwrap_or(Some(id)).filter(|_| program.suppliers_of(id).is_empty())
        };
        self.metrics.insert(id, lacking);
        lacking
    }
}

fn is_false(expr: &Expr) -> bool {
    matches!((&expr.op, expr.ty), (Op::Number(0.0), Type::Bool))
}
