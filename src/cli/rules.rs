//! `xio rules`.

use std::path::PathBuf;

use clap::Subcommand;
use serde::Serialize;

use super::options::{Format, RuleOptions};
use super::{Failure, Status, print};
use crate::engine::{self, Shown};
use crate::lang::{Program, Property, Tests};
use crate::model::{Origin, nearest};
use crate::report::{RULE, RULE_LIST, RULE_TESTS, Renderer};
use crate::{BuiltIns, Rules};

#[derive(Subcommand)]
pub enum Command {
    /// List the rules, a line each
    List {
        /// What goes to standard output
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
        #[command(flatten)]
        rules: RuleOptions,
    },
    /// Show one rule: what it means, what it needs, its constants and its definition
    Show {
        /// The rule's id
        rule: String,
        #[command(flatten)]
        rules: RuleOptions,
    },
    /// Check the syntax, names and units of rule files
    Check {
        /// .asl files, or folders of them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Run the tests in rule files, or with no path those of the built-in rules
    Test {
        /// .asl files, or folders of them
        paths: Vec<PathBuf>,
    },
}

pub fn run(command: &Command) -> Result<Status, Failure> {
    match command {
        Command::List { format, rules } => list(&rules.load_with(Tests::Kept)?.program, *format)?,
        Command::Show { rule, rules } => show(&rules.load_with(Tests::Kept)?.program, rule)?,
        Command::Check { paths } => {
            let program = Rules::load(paths, BuiltIns::All)?.program;
            let count = program
                .properties
                .iter()
                .filter(|property| property.origin == Origin::User)
                .count();
            print(&format!(
                "No errors in {count} {}.\n",
                if count == 1 { "rule" } else { "rules" }
            ))?;
        }
        Command::Test { paths } => {
            return test(
                &Rules::load_with(paths, BuiltIns::All, Tests::Kept)?.program,
                if paths.is_empty() { Origin::BuiltIn } else { Origin::User },
            );
        }
    }
    Ok(Status::Done)
}

/// A rule, which may be declared once for each kind of subject.
#[derive(Serialize)]
struct Rule<'p> {
    id: &'p str,
    doc: &'p str,
    built_in: bool,
    subjects: Vec<&'p str>,
    how: Option<String>,
    source: Option<&'p str>,
    tags: &'p [String],
    tests: usize,
    #[serde(skip)]
    properties: Vec<&'p Property>,
}

fn catalogue(program: &Program) -> Vec<Rule<'_>> {
    let mut properties: Vec<&Property> = program.properties.iter().collect();
    properties.sort_by_key(|property| &property.id);
    let groups = properties.chunk_by(|a, b| a.id == b.id).map(<[_]>::to_vec);
    let renderer = Renderer::default();
    let rules = groups.map(|properties| Rule {
        id: &properties[0].id,
        doc: &properties[0].doc,
        built_in: properties[0].origin == Origin::BuiltIn,
        subjects: properties
            .iter()
            .map(|property| program.vocabulary.kind(property.signature.subject).id.as_str())
            .collect(),
        how: engine::needs_of(program, properties[0])
            .and_then(|needs| renderer.render(&needs).ok()),
        source: properties[0].source.as_deref(),
        tags: &properties[0].tags,
        tests: properties.iter().map(|property| property.tests.len()).sum(),
        properties,
    });
    rules.collect()
}

fn list(program: &Program, format: Format) -> Result<(), Failure> {
    let listing = serde_json::json!({ "schema": 1, "rules": catalogue(program) });
    print(&match format {
        Format::Text => RULE_LIST.render(&listing)?,
        Format::Json => format!("{listing:#}\n"),
    })
}

fn show(program: &Program, id: &str) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct View<'p> {
        #[serde(flatten)]
        rule: &'p Rule<'p>,
        constants: Vec<(&'p str, String)>,
        definitions: Vec<(String, Vec<&'p str>)>,
    }

    let rules = catalogue(program);
    let rule = rules.iter().find(|rule| rule.id == id).ok_or_else(|| {
        let hint = nearest(id, rules.iter().map(|rule| rule.id));
        Failure::usage(
            format!("no rule is called `{id}`"),
            hint.map_or("`xio rules list` names them all".into(), |hint| {
                format!("did you mean `{hint}`?")
            }),
        )
    })?;
    let number = |(name, value): (_, Shown)| {
        if let Shown::Quantity(quantity) = value {
            Some((name, quantity.to_string()))
        } else {
            None
        }
    };
    let definition = |property: &&Property| {
        (
            property.place.describe(&program.files),
            program.files[property.place.file].text[property.place.range()].lines().collect(),
        )
    };
    let constants =
        engine::constants_of(program, &rule.properties).into_iter().filter_map(number).collect();
    print(&RULE.render(&View {
        rule,
        constants,
        definitions: rule.properties.iter().map(definition).collect(),
    })?)
}

fn test(program: &Program, origin: Origin) -> Result<Status, Failure> {
    let (results, renderer) = (engine::run_tests(program, origin), Renderer::default());
    if results.is_empty() {
        return Err(Failure::usage(
            "these rule files hold no tests",
            "add `test \"name\" { given ...; expect holds; }` inside a property",
        ));
    }
    let failed = results.iter().filter_map(|result| {
        let bad_prose = || result.prose.iter().find_map(|prose| renderer.render(prose).err()).map(|error| crate::Error::from(error).to_string());
        let failure = result.failure.clone().or_else(bad_prose)?;
        Some(serde_json::json!({ "rule": result.rule, "name": result.name, "place": result.place, "failure": failure }))
    });
    let failures: Vec<_> = failed.collect();
    print(&RULE_TESTS.render(
        &serde_json::json!({ "passed": results.len() - failures.len(), "failures": failures }),
    )?)?;
    Ok(if failures.is_empty() { Status::Done } else { Status::GateFailed })
}
