//! Runs the tests that are kept beside the rules.

use super::binding::Binding;
use super::diagnosis::Prose;
use super::eval::{Evaluator, MAX_STEPS, Value, Variables};
use super::limits::Limits;
use super::outcome::{Detection, Outcome, first_greatest, level};
use super::{Data, given};
use crate::lang::{Level, Program, Property, Test};
use crate::model::{Origin, significant};

#[derive(Debug)]
pub struct TestResult {
    pub rule: Option<String>,
    pub name: String,
    /// `file:line`.
    pub place: String,
    pub failure: Option<String>,
    /// The finding's title and advice, which must render too.
    pub prose: Vec<Prose>,
}

/// Runs the tests in the files of this origin.
/// `read` gives the data of a test that names files or settings.
pub fn run_tests(
    program: &Program,
    origin: Origin,
    read: &dyn Fn(&Test) -> Result<Data, String>,
) -> Vec<TestResult> {
    let mut tests: Vec<_> = program.tests.iter().map(|test| (None, test)).collect();
    for property in &program.properties {
        tests.extend(property.tests.iter().map(|test| (Some(property), test)));
    }
    tests.retain(|(_, test)| program.files[test.place.file].origin == origin);

    let mut results = Vec::new();
    for (property, test) in tests {
        let mut prose = Vec::new();
        let result =
            read(test).and_then(|data| run_test(program, property, test, data, &mut prose));
        results.push(TestResult {
            rule: property.map(|property| property.id.clone()),
            name: test.name.clone(),
            place: test.place.describe(&program.files),
            failure: result.err(),
            prose,
        });
    }
    results
}

/// `prose` gains the texts that the outcome would show, even if the test then fails.
fn run_test(
    program: &Program,
    property: Option<&Property>,
    test: &Test,
    mut data: Data,
    prose: &mut Vec<Prose>,
) -> Result<(), String> {
    let run =
        given::test_run(program, property, test, &mut data).ok_or("a `given` has no value")?;
    let evaluator = Evaluator::new(program, &run, &data.overrides).against(&data.baselines);
    let Some(property) = property else {
        return check_condition(&evaluator, test, &Variables::default(), "");
    };
    let (binding, outcome) = worst_outcome(&evaluator, property)?;
    *prose = prose_of(&evaluator, property, &binding, &outcome);

    let results =
        outcome.detection().map(|detection| Results::of(&evaluator, property, &binding, detection));
    let details = match (&results, &outcome) {
        (Some(results), _) => results.in_words(),
        (None, Outcome::Unknown(sources)) => match evaluator.missing(sources).join(", ") {
            names if names.is_empty() => {
                " (nothing is missing; a division by zero is unknown too)".to_owned()
            }
            names => format!(" (missing: {names})"),
        },
        (None, _) => String::new(),
    };
    let found = outcome.verdict();
    if let Some(expected) = test.verdict
        && expected != found
    {
        return Err(format!("expected `{}`, found `{}`{details}", expected.words(), found.words()));
    }
    let values = match results {
        Some(results) => results.values(&evaluator),
        None => Test::RESULTS.map(|_| Value::UNKNOWN),
    };
    let mut variables = binding.variables;
    for value in values {
        variables = variables.with_value(value);
    }
    check_condition(&evaluator, test, &variables, &details)
}

/// A test judges the property by its worst subject.
fn worst_outcome<'p>(
    evaluator: &Evaluator<'p>,
    property: &'p Property,
) -> Result<(Binding<'p>, Outcome<'p>), String> {
    let subjects = match evaluator.run.of_kind(property.signature.subject) {
        [] => vec![None],
        subjects => subjects.iter().copied().map(Some).collect(),
    };
    let outcomes =
        subjects.into_iter().filter_map(|subject| Outcome::worst(evaluator, property, subject));
    let worst = first_greatest(outcomes, |(_, outcome)| outcome.importance());
    check_fuel(evaluator)?;
    worst.ok_or_else(|| "the property has no binding".into())
}

fn prose_of<'p>(
    evaluator: &Evaluator<'p>,
    property: &'p Property,
    binding: &Binding<'p>,
    outcome: &Outcome<'p>,
) -> Vec<Prose> {
    let templates = match *outcome {
        Outcome::Holds(Detection { case, .. }) => vec![&case.title, &case.advice, &case.sizing],
        Outcome::Unknown(_) => vec![&property.how],
        _ => Vec::new(),
    };
    let templates = templates.into_iter().flatten();
    templates.map(|template| evaluator.prose(template, &binding.variables)).collect()
}

/// `details` are added to the message of a failure.
fn check_condition<'p>(
    evaluator: &Evaluator<'p>,
    test: &'p Test,
    variables: &Variables<'p>,
    details: &str,
) -> Result<(), String> {
    let truth = evaluator.test(test.check.as_ref(), variables).truth();
    check_fuel(evaluator)?;
    match truth {
        Some(true) => Ok(()),
        Some(false) => Err(format!("the expected condition is false{details}")),
        None => Err(format!("the expected condition is unknown{details}")),
    }
}

fn check_fuel(evaluator: &Evaluator<'_>) -> Result<(), String> {
    evaluator.fuel.check().map_err(|_| format!("it takes more than {MAX_STEPS} steps"))
}

/// What a test's condition can read of a property that holds.
struct Results<'p> {
    severity: f64,
    confidence: f64,
    gain: Option<f64>,
    level: Level,
    evidence: Option<&'p str>,
}

impl<'p> Results<'p> {
    fn of(
        evaluator: &Evaluator<'p>,
        property: &Property,
        binding: &Binding<'p>,
        detection: &Detection<'p>,
    ) -> Self {
        let limits = Limits::evaluate(evaluator, 0);
        Self {
            severity: detection.severity,
            confidence: detection.confidence,
            gain: limits.gain(evaluator, binding, detection).map(|gain| gain.factor),
            level: level(evaluator, property, detection.case, detection.score()),
            evidence: detection.case.name.as_deref(),
        }
    }

    /// They are in the order of [`Test::RESULTS`].
    fn values(&self, evaluator: &Evaluator<'p>) -> [Value; Test::RESULTS.len()] {
        [
            Value::plain(self.severity),
            Value::plain(self.confidence),
            self.gain.map_or(Value::UNKNOWN, Value::plain),
            evaluator.text(self.level.name()),
            evaluator.text(self.evidence.unwrap_or("")),
        ]
    }

    fn in_words(&self) -> String {
        let severity = significant(self.severity);
        let confidence = significant(self.confidence);
        let gain = self.gain.map_or("unknown".into(), significant);
        let level = self.level.name();
        let evidence = self.evidence.map_or(String::new(), |name| format!(", evidence {name}"));
        format!(
            " (severity {severity}, confidence {confidence}, gain {gain}, level {level}{evidence})"
        )
    }
}
