//! `xio rules test`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::api::{self, Extras, rule_files};
use crate::cli::outputs::write_file;
use crate::cli::{Failure, Status, print, tell};
use crate::engine::{self, Data};
use crate::lang::{Name, Test, Tests};
use crate::model::Origin;
use crate::report::pages::{Pages, RULE_TESTS};
use crate::report::{Outcome, Renderer, TestCase, junit};
use crate::{BuiltIns, Error, Inputs, Rules};

#[derive(Args)]
pub struct Arguments {
    /// .asl or .yaml files, or folders of them
    paths: Vec<PathBuf>,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write the results as JUnit XML
    #[arg(long, short, value_name = "FILE", visible_alias = "junit")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Junit,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let (origin, tests) = if arguments.paths.is_empty() {
        (Origin::BuiltIn, Tests::Kept)
    } else {
        (Origin::User, Tests::LeftOut)
    };
    let rules =
        Rules::load_with(&arguments.paths, BuiltIns::All, Extras { tests, ..Extras::default() })?;
    rules.program.warnings.iter().for_each(|warning| tell(&format!("{warning}\n")));
    let renderer = Renderer::default();
    let ran = engine::run_tests(&rules.program, origin, &|test| data(&rules, test))
        .into_iter()
        .map(|result| {
            let bad_prose = || {
                result
                    .prose
                    .iter()
                    .find_map(|prose| renderer.render(prose).err())
                    .map(|error| Error::from(error).to_string())
            };
            let failure = result.failure.clone().or_else(bad_prose);
            let outcome = if failure.is_some() { Outcome::Failure } else { Outcome::Passed };
            TestCase {
                class: result.rule.unwrap_or_default(),
                name: result.name,
                outcome,
                message: failure.unwrap_or_default(),
                details: result.place,
            }
        });
    let untested = rules
        .program
        .properties
        .iter()
        .filter(|property| property.origin == origin && property.tests.is_empty())
        .map(|property| TestCase {
            class: property.id.clone(),
            name: property.id.clone(),
            outcome: Outcome::Skipped,
            message: "this rule has no tests".into(),
            details: String::new(),
        });
    let cases: Vec<TestCase> = ran.chain(untested).collect();
    let xml = || junit(&Pages::default(), "xio rules", &cases);
    print(&match arguments.format {
        Format::Text => RULE_TESTS.render(&serde_json::json!({ "cases": cases }))?,
        Format::Junit => xml()?,
    })?;
    if let Some(path) = &arguments.output {
        write_file(path, &xml()?)?;
    }
    Ok(if cases.iter().any(|case| case.outcome == Outcome::Failure) {
        Status::GateFailed
    } else {
        Status::Done
    })
}

fn data(rules: &Rules, test: &Test) -> Result<Data, String> {
    let (mut inputs, words) = (Inputs::new(), |error: Error| error.to_string().replace('\n', ""));
    let path = |name: &Name| rule_files::beside(&rules.program.files[name.place.file], &name.text);
    test.files.inputs.iter().try_for_each(|name| inputs.add_path(path(name)?).map_err(words))?;
    test.files
        .baselines
        .iter()
        .try_for_each(|name| inputs.add_baseline(path(name)?).map_err(words))?;
    test.files
        .settings
        .iter()
        .try_for_each(|setting| inputs.set(&setting.text))
        .and_then(|()| api::prepare(rules, &inputs))
        .map_err(words)
}
