//! Shows how a rule or a lone expression got its value: each part, its value and its source.

use super::Data;
use super::diagnosis::{Shown, Subject};
use super::eval::{Evaluator, TooCostly, Variables};
use super::outcome::Outcome;
use crate::lang::{Case, Expr, Op, Over, Program, Property, Signature, Type, Verdict};
use crate::model::{EntityId, EntityKey, KindId, MetricId};

/// Only this many members of a set are listed.
const MAX_MEMBERS: usize = 4;
const MAX_STEPS_SHOWN: usize = 2000;

/// One rule on one subject.
#[derive(Debug)]
pub struct Explanation {
    /// `None` if the inputs hold nothing of its kind.
    pub subject: Option<Subject>,
    pub kind: String,
    pub verdict: Verdict,
    /// These three are `None` unless the rule holds. `basis` names the evidence that decided it.
    pub basis: Option<String>,
    pub severity: Option<f64>,
    pub confidence: Option<f64>,
    pub missing: Vec<String>,
    pub steps: Vec<Step>,
}

/// A lone expression's value in one run, or on one entity of it.
#[derive(Debug)]
pub struct Answer {
    pub subject: Subject,
    pub value: Shown,
    pub missing: Vec<String>,
    pub steps: Vec<Step>,
}

/// One expression. The steps that follow it at a greater depth are its parts.
#[derive(Debug)]
pub struct Step {
    pub depth: usize,
    /// The clause, let or member that it is the value of. It is empty for any other part.
    pub label: String,
    pub text: String,
    pub value: Shown,
    /// A file, `formula` or `missing`. It is empty for anything but a metric.
    pub source: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The rule's own text.
    Rule,
    /// Also the text of the functions and formulas that it uses.
    Everything,
}

/// The value of an expression from the command line: in each run, or on each entity of a kind.
pub fn answers<'p>(
    program: &'p Program,
    query: &'p Expr,
    each: Option<KindId>,
    data: &'p Data,
) -> Result<Vec<Answer>, TooCostly> {
    data.gather_from_runs(program, |evaluator, run_index| {
        let run = evaluator.run;
        let entities = each.map_or(vec![run.experiment()], |kind| run.of_kind(kind).to_vec());
        let answer = |entity| {
            let variables = Variables::of_entity(Some(entity));
            let mut walk = Walk { evaluator, reach: Depth::Rule, steps: Vec::new() };
            walk.add(query, &variables, 0, String::new());
            Answer {
                steps: walk.steps,
                subject: Subject::new(run_index, run, entity),
                value: evaluator.shown(query, &variables),
                missing: evaluator.missing(&evaluator.value(query, &variables).trace.sources()),
            }
        };
        entities.into_iter().map(answer).collect()
    })
}

/// A rule on each of its subjects that is wanted, those that it holds on first.
/// In a run with no subject for it, the explanation shows what it would read.
pub fn explanations(
    program: &Program,
    rule: &str,
    data: &Data,
    is_wanted: &dyn Fn(&EntityKey) -> bool,
    depth: Depth,
) -> Result<Vec<Explanation>, TooCostly> {
    let mut explanations = data.gather_from_runs(program, |evaluator, run_index| {
        let mut of_run = Vec::new();
        for (property, subject) in subjects(evaluator, rule) {
            if subject.is_none_or(|subject| is_wanted(evaluator.run.key(subject))) {
                of_run.extend(explain(evaluator, property, subject, run_index, depth));
            }
        }
        of_run
    })?;
    explanations.sort_by_key(|explanation| explanation.verdict as u8);
    Ok(explanations)
}

/// A rule may have a property for each of several kinds of subject.
fn subjects<'p>(evaluator: &Evaluator<'p>, rule: &str) -> Vec<(&'p Property, Option<EntityId>)> {
    let mut properties = evaluator.program.properties.iter().filter(|property| property.id == rule);
    let mut subjects = Vec::new();
    for property in properties.clone() {
        for &subject in evaluator.run.of_kind(property.signature.subject) {
            subjects.push((property, Some(subject)));
        }
    }
    if subjects.is_empty()
        && let Some(first) = properties.next()
    {
        subjects.push((first, None));
    }
    subjects
}

fn explain<'p>(
    evaluator: &Evaluator<'p>,
    property: &'p Property,
    subject: Option<EntityId>,
    run_index: usize,
    depth: Depth,
) -> Option<Explanation> {
    let (binding, outcome) = Outcome::worst(evaluator, property, subject)?;
    let mut walk = Walk { evaluator, reach: depth, steps: Vec::new() };
    walk.add_signature(&property.signature, &binding.variables);
    for case in &property.cases {
        walk.add_case(case, &binding.variables);
    }
    let detection = outcome.detection();
    Some(Explanation {
        subject: subject.map(|subject| Subject::new(run_index, evaluator.run, subject)),
        kind: evaluator.program.vocabulary.kind(property.signature.subject).id.clone(),
        verdict: outcome.verdict(),
        basis: detection.and_then(|detection| detection.case.name.clone()),
        severity: detection.map(|detection| detection.severity),
        confidence: detection.map(|detection| detection.confidence),
        missing: match &outcome {
            Outcome::Unknown(sources) => evaluator.missing(sources),
            _ => Vec::new(),
        },
        steps: walk.steps,
    })
}

/// Collects the steps of one explanation.
struct Walk<'e, 'p> {
    evaluator: &'e Evaluator<'p>,
    reach: Depth,
    steps: Vec<Step>,
}

impl<'p> Walk<'_, 'p> {
    fn add_signature(&mut self, signature: &'p Signature, variables: &Variables<'p>) {
        let evaluator = self.evaluator;
        let shown = |index, ty| evaluator.show(&evaluator.value_of_variable(index, variables), ty);
        for (index, (name, ty)) in signature.parameters.iter().enumerate() {
            self.steps.push(Step {
                depth: 0,
                label: String::new(),
                text: name.clone(),
                value: shown(index, *ty),
                source: String::new(),
            });
        }
        for (definition, index) in signature.lets.iter().zip(signature.parameters.len()..) {
            let position = self.steps.len();
            let label = format!("{} =", definition.name);
            self.add(&definition.value, &variables.below(index), 0, label);
            // A `let` may state the unit that it is shown in.
            if let Some(step) = self.steps.get_mut(position)
                && !matches!(definition.ty, Type::Set(_))
            {
                step.value = shown(index, definition.ty);
            }
        }
        if let Some(applies) = &signature.applies {
            self.add(applies, variables, 0, "applies:".into());
        }
    }

    fn add_case(&mut self, case: &'p Case, variables: &Variables<'p>) {
        let clauses = [
            ("when", case.when.as_ref()),
            ("condition", Some(&case.condition)),
            ("confidence", Some(&case.confidence)),
            ("severity", Some(&case.severity)),
            ("gain", case.gain.as_ref()),
        ];
        for (key, expr) in clauses {
            let Some(expr) = expr else { continue };
            let label = match &case.name {
                Some(name) => format!("[{name}] {key}:"),
                None => format!("{key}:"),
            };
            self.add(expr, variables, 0, label);
        }
    }

    /// Adds a step for an expression that someone wrote, and then the steps of its parts.
    fn add(&mut self, expr: &'p Expr, variables: &Variables<'p>, depth: usize, label: String) {
        let Some(place) = expr.place else { return };
        let is_plain_part = depth > 0 && label.is_empty();
        if self.steps.len() >= MAX_STEPS_SHOWN || (is_plain_part && speaks_for_itself(expr)) {
            return;
        }
        let value = self.evaluator.shown(expr, variables);
        let source = self.source(expr, &value, variables);
        let written = &self.evaluator.program.files[place.file].text[place.range()];
        let text = written.split_whitespace().collect::<Vec<_>>().join(" ");
        self.steps.push(Step { depth, label, text, value, source });
        self.add_parts(expr, variables, depth + 1);
    }

    fn add_part(&mut self, part: &'p Expr, variables: &Variables<'p>, depth: usize) {
        self.add(part, variables, depth, String::new());
    }

    fn add_parts(&mut self, expr: &'p Expr, variables: &Variables<'p>, depth: usize) {
        match &expr.op {
            Op::Binary(_, left, right) => {
                self.add_part(left, variables, depth);
                self.add_part(right, variables, depth);
            }
            Op::Builtin(_, arguments) | Op::OverTime(_, arguments) | Op::Call(_, arguments) => {
                for argument in arguments {
                    self.add_part(argument, variables, depth);
                }
            }
            Op::Only(inner) | Op::Matches(_, inner) => self.add_part(inner, variables, depth),
            Op::Over(over) | Op::Subset(over) => self.add_members(over, variables, depth),
            _ => {}
        }
        if self.reach == Depth::Everything {
            self.add_definition(expr, variables, depth);
        }
    }

    /// Adds the body of the function that is called, or the formula of the metric that is read.
    fn add_definition(&mut self, expr: &'p Expr, variables: &Variables<'p>, depth: usize) {
        let Evaluator { program, run, .. } = *self.evaluator;
        if let Op::Call(function, arguments) = &expr.op {
            self.add_part(&program.functions[*function], &variables.for_call(arguments), depth);
        } else if let Some((entity, metric)) = self.metric_read_by(expr, variables)
            && run.measurement(entity, metric).is_none()
            && let Some(formula) = program.formulas.get(&metric)
        {
            self.add_part(formula, &Variables::of_entity(Some(entity)), depth);
        }
    }

    fn add_members(&mut self, over: &'p Over, variables: &Variables<'p>, depth: usize) {
        self.add_part(&over.set, variables, depth);
        let members = self.evaluator.members(&over.set, variables).entities;
        for member in members.into_iter().take(MAX_MEMBERS) {
            let label = format!("for {}:", self.evaluator.run.key(member).id());
            let variables = variables.with_entity(Some(member));
            for expr in over.filter.iter().chain([&over.body]) {
                self.add(expr, &variables, depth, label.clone());
            }
        }
    }

    /// See [`Step::source`].
    fn source(&self, expr: &'p Expr, value: &Shown, variables: &Variables<'p>) -> String {
        if !matches!(expr.op, Op::Metric(..)) {
            return String::new();
        }
        let read = self.metric_read_by(expr, variables);
        match read.and_then(|(entity, metric)| self.evaluator.run.measurement(entity, metric)) {
            Some(measurement) => measurement.source.to_string(),
            None if *value == Shown::Unknown => "missing".into(),
            None => "formula".into(),
        }
    }

    fn metric_read_by(
        &self,
        expr: &'p Expr,
        variables: &Variables<'p>,
    ) -> Option<(EntityId, MetricId)> {
        let Op::Metric(entity, metric) = &expr.op else { return None };
        Some((self.evaluator.value(entity, variables).entity()?, *metric))
    }
}

/// A literal or an entity's name needs no step to show its value.
fn speaks_for_itself(expr: &Expr) -> bool {
    match expr.op {
        Op::Number(_) | Op::Text(_) | Op::Experiment => true,
        Op::Variable(_) => matches!(expr.ty, Type::Entity(_)),
        _ => false,
    }
}
