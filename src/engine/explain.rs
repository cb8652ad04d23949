//! Each sub-expression of a rule with its value and its source, and the values of lone expressions.

use super::diagnosis::{Shown, Subject};
use super::eval::{Evaluator, Trace, Variables};
use super::outcome::{Binding, Outcome};
use crate::lang::{Expr, Op, Property, Type, Verdict};
use crate::model::EntityId;

/// Members of one set that are listed.
const MAX_MEMBERS: usize = 4;
const MAX_STEPS: usize = 2000;

#[derive(Debug)]
pub struct Explanation {
    /// `None` when the inputs hold nothing of its kind.
    pub subject: Option<Subject>,
    pub kind: String,
    pub verdict: Verdict,
    /// The evidence that decided it, its severity and its confidence.
    pub held: Option<(Option<String>, f64, f64)>,
    pub missing: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Step {
    pub depth: usize,
    /// The clause, let or member that it is the value of; empty for a part of the step above.
    pub label: String,
    pub text: String,
    pub value: Shown,
    /// A file, `formula` or `missing`; empty for anything but a metric.
    pub source: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The rule's own text.
    Rule,
    /// Also that of the functions and formulas that it uses.
    Everything,
}

/// A lone expression's value.
#[derive(Debug)]
pub struct Answer {
    pub value: Shown,
    pub missing: Vec<String>,
    pub steps: Vec<Step>,
}

pub fn answer<'p>(evaluator: &Evaluator<'p>, query: &'p Expr, depth: Depth) -> Answer {
    let variables =
        Variables::default().with_entity(Some(evaluator.run.experiment()), Trace::default());
    let mut walk = Walk { evaluator, depth, steps: Vec::new() };
    walk.step(query, &variables, 0, String::new());
    let missing = evaluator.missing(&evaluator.value(query, &variables).trace.sources());
    Answer { value: evaluator.shown(query, &variables), missing, steps: walk.steps }
}

pub fn explain<'p>(
    evaluator: &Evaluator<'p>,
    property: &'p Property,
    subject: Option<EntityId>,
    run: usize,
    depth: Depth,
) -> Option<Explanation> {
    let (binding, outcome) = Outcome::worst(evaluator, property, subject)?;
    let (signature, Binding { variables, .. }) = (&property.signature, &binding);
    let mut walk = Walk { evaluator, depth, steps: Vec::new() };
    for (index, (name, ty)) in signature.parameters.iter().enumerate() {
        let value = evaluator.show(&evaluator.value_of_variable(index, variables), *ty);
        walk.steps.push(Step {
            depth: 0,
            label: String::new(),
            text: name.clone(),
            value,
            source: String::new(),
        });
    }
    for (definition, index) in signature.lets.iter().zip(signature.parameters.len()..) {
        let first = walk.steps.len();
        walk.step(&definition.value, &variables.below(index), 0, format!("{} =", definition.name));
        if let (Some(step), false) =
            (walk.steps.get_mut(first), matches!(definition.ty, Type::Set(_)))
        {
            step.value =
                evaluator.show(&evaluator.value_of_variable(index, variables), definition.ty);
        }
    }
    signature
        .applies
        .iter()
        .for_each(|applies| walk.step(applies, variables, 0, "applies:".into()));
    for case in &property.cases {
        let clauses = [
            ("when", case.when.as_ref()),
            ("condition", Some(&case.condition)),
            ("confidence", Some(&case.confidence)),
            ("severity", Some(&case.severity)),
            ("gain", case.gain.as_ref()),
        ];
        for (key, expr) in clauses.into_iter().filter_map(|(key, expr)| Some((key, expr?))) {
            walk.step(
                expr,
                variables,
                0,
                case.name.as_ref().map_or(format!("{key}:"), |name| format!("[{name}] {key}:")),
            );
        }
    }
    Some(Explanation {
        subject: subject.map(|subject| Subject { run, entity: evaluator.run.key(subject).clone() }),
        kind: evaluator.program.vocabulary.kind(signature.subject).id.clone(),
        verdict: outcome.verdict(),
        held: if let Outcome::Holds(held) = &outcome {
            Some((held.case.name.clone(), held.severity, held.confidence))
        } else {
            None
        },
        missing: if let Outcome::Unknown(sources) = &outcome {
            evaluator.missing(sources)
        } else {
            Vec::new()
        },
        steps: walk.steps,
    })
}

struct Walk<'e, 'p> {
    evaluator: &'e Evaluator<'p>,
    depth: Depth,
    steps: Vec<Step>,
}

impl<'p> Walk<'_, 'p> {
    fn step(&mut self, expr: &'p Expr, variables: &Variables<'p>, depth: usize, label: String) {
        let (evaluator, program) = (self.evaluator, self.evaluator.program);
        let speaks_for_itself = matches!(expr.op, Op::Number(_) | Op::Text(_) | Op::Experiment)
            || matches!((&expr.op, expr.ty), (Op::Variable(_), Type::Entity(_)));
        let Some(place) = expr.place.filter(|_| {
            self.steps.len() < MAX_STEPS && !(speaks_for_itself && depth > 0 && label.is_empty())
        }) else {
            return;
        };
        let (value, mut source, mut formula) =
            (evaluator.shown(expr, variables), String::new(), None);
        if let Op::Metric(entity, metric) = &expr.op {
            let entity = evaluator.value(entity, variables).entity();
            let measured = entity.and_then(|entity| evaluator.run.measurement(entity, *metric));
            formula = program.formulas.get(metric).filter(|_| measured.is_none()).zip(entity);
            source = measured
                .map_or(if value == Shown::Unknown { "missing" } else { "formula" }, |measured| {
                    &measured.source
                })
                .into();
        }
        let text = program.files[place.file].text[place.range()]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        self.steps.push(Step { depth, label, text, value, source });
        let deep = self.depth == Depth::Everything;
        let mut part = |part: &'p Expr, variables: &Variables<'p>| {
            self.step(part, variables, depth + 1, String::new())
        };
        match &expr.op {
            Op::Binary(_, left, right) => {
                [left, right].into_iter().for_each(|side| part(side, variables))
            }
            Op::Builtin(_, arguments) | Op::OverTime(_, arguments) => {
                arguments.iter().for_each(|argument| part(argument, variables))
            }
            Op::Call(function, arguments) => {
                arguments.iter().for_each(|argument| part(argument, variables));
                deep.then(|| part(&program.functions[*function], &variables.for_call(arguments)));
            }
            Op::Metric(..) if deep => formula.into_iter().for_each(|(formula, entity)| {
                part(formula, &Variables::default().with_entity(Some(entity), Trace::default()))
            }),
            Op::Only(inner) => part(inner, variables),
            Op::Over(over) | Op::Subset(over) => {
                part(&over.set, variables);
                for member in
                    evaluator.members(&over.set, variables).0.into_iter().take(MAX_MEMBERS)
                {
                    let (variables, id) = (
                        variables.with_entity(Some(member), Trace::default()),
                        evaluator.run.key(member).id(),
                    );
                    over.filter.iter().chain([&over.body]).for_each(|own| {
                        self.step(own, &variables, depth + 1, format!("for {id}:"))
                    });
                }
            }
            _ => {}
        }
    }
}
