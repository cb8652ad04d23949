//! Runs the tests that rule files hold.

use std::path::PathBuf;

use super::{BuiltIns, Error, Inputs, Rules, prepare, rule_files};
use crate::classify;
use crate::engine::{self, Data};
use crate::lang::{Name, Program, Test};
use crate::model::Origin;
use crate::report::{Outcome, Renderer, TestCase};

pub struct TestRun {
    /// One for each test, and a skipped one for each rule that has no tests.
    pub cases: Vec<TestCase>,
    /// Likely slips in the rules.
    pub warnings: Vec<String>,
}

/// Tests the rules in these files and folders, or the built-in ones if there are none.
pub fn run(paths: &[PathBuf]) -> Result<TestRun, Error> {
    let (rules, origin) = if paths.is_empty() {
        (Rules::builder().with_built_in_tests().build()?, Origin::BuiltIn)
    } else {
        (Rules::load(paths, BuiltIns::All)?, Origin::User)
    };
    let mut cases = tested_cases(&rules, origin);
    cases.extend(runtime_cases(&rules.program, origin));
    for property in &rules.program.properties {
        if property.origin == origin && property.tests.is_empty() {
            cases.push(TestCase {
                class: property.id.clone(),
                name: property.id.clone(),
                outcome: Outcome::Skipped,
                message: "this rule has no tests".into(),
                details: String::new(),
            });
        }
    }
    Ok(TestRun { cases, warnings: rules.warnings().to_vec() })
}

/// A test also fails if its finding's title or advice cannot be rendered.
fn tested_cases(rules: &Rules, origin: Origin) -> Vec<TestCase> {
    let renderer = Renderer::default();
    let mut cases = Vec::new();
    for result in engine::run_tests(&rules.program, origin, &|test| data_of(rules, test)) {
        let bad_prose = result.prose.iter().find_map(|prose| renderer.render(prose).err());
        let failure = result.failure.or(bad_prose.map(|error| Error::from(error).to_string()));
        cases.push(TestCase {
            class: result.rule.unwrap_or_default(),
            name: result.name,
            outcome: if failure.is_some() { Outcome::Failure } else { Outcome::Passed },
            message: failure.unwrap_or_default(),
            details: result.place,
        });
    }
    cases
}

fn runtime_cases(program: &Program, origin: Origin) -> Vec<TestCase> {
    let count = if origin == Origin::User { program.user_runtimes.len() } else { usize::MAX };
    let mut cases = Vec::new();
    for runtime in program.runtimes().take(count) {
        for (name, result) in classify::run_tests(program, runtime) {
            cases.push(TestCase {
                class: runtime.name.clone(),
                name: name.into(),
                outcome: if result.is_ok() { Outcome::Passed } else { Outcome::Failure },
                message: result.err().unwrap_or_default(),
                details: format!("the runtime {}", runtime.name),
            });
        }
    }
    cases
}

/// Reads the files and the settings that a test names.
fn data_of(rules: &Rules, test: &Test) -> Result<Data, String> {
    let on_one_line = |error: Error| error.to_string().replace('\n', "");
    let path =
        |name: &Name| rule_files::named_by(&rules.program.files[name.place.file], &name.text);
    let mut inputs = Inputs::for_rules(rules);
    for text in &test.files.texts {
        inputs.add_stream("the test's text", text.text.as_bytes()).map_err(on_one_line)?;
    }
    for name in &test.files.inputs {
        inputs.add_path(path(name)?).map_err(on_one_line)?;
    }
    for name in &test.files.baselines {
        inputs.add_baseline(path(name)?).map_err(on_one_line)?;
    }
    for setting in &test.files.settings {
        inputs.set(&setting.text).map_err(on_one_line)?;
    }
    prepare(rules, &inputs).map_err(on_one_line)
}
