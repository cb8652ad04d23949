//! `xio rules`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use serde_json::{Value, json};

use super::options::RuleOptions;
use super::outputs::{Outputs, Protected};
use super::{Status, print, tell};
use crate::pipeline::config::Config;
use crate::pipeline::example::Example;
use crate::pipeline::rule_tests::{self, TestRun};
use crate::pipeline::starters::{self, Starter};
use crate::pipeline::{BuiltIns, Error, Rules, catalogue};
use crate::report::pages::{
    Page, Pages, RULE, RULE_CATALOGUE, RULE_LIST, RULE_TESTS, VOCABULARY, VOCABULARY_CATALOGUE,
};
use crate::report::{Format, Outcome, counted, junit, printable};

pub const EXAMPLES: &str = "\
Examples:
  xio rules list
  xio rules new slow_reads && xio rules test slow_reads.yaml";

const NEW_EXAMPLES: &str = "\
Examples:
  xio rules new slow_reads
  xio rules new rules/slow_reads.asl --from fio.json";

const TEMPLATES_EXAMPLES: &str = "\
Examples:
  xio rules templates layouts/ && xio diagnose run.xio --templates layouts/";

#[derive(Subcommand)]
pub enum Command {
    /// List the rules, a line each
    #[command(after_help = "Examples:\n  xio rules list --rules mine.yaml")]
    List {
        /// What goes to standard output
        #[arg(long, value_enum, default_value = "text")]
        format: CatalogueFormat,
        #[command(flatten)]
        rules: RuleOptions,
    },
    /// Show one rule: what it means, what it needs, its constants and its definition
    #[command(after_help = "Examples:\n  xio rules show device_bound")]
    Show {
        /// The rule's id
        rule: String,
        #[command(flatten)]
        rules: RuleOptions,
    },
    /// List the kinds of entity and their metrics, which are what a rule can read
    #[command(after_help = "Examples:\n  xio rules metrics Disk")]
    Metrics {
        /// Only this kind, such as Job
        kind: Option<String>,
        /// What goes to standard output
        #[arg(long, value_enum, default_value = "text")]
        format: CatalogueFormat,
        #[command(flatten)]
        rules: RuleOptions,
    },
    /// Write a rule to start from, with tests that pass
    #[command(after_help = NEW_EXAMPLES)]
    New {
        /// Its id, or a path that ends in .yaml or .asl
        #[arg(default_value = "my_rule")]
        name: PathBuf,
        /// Make it a rule about this run, with a test that has the run's values; repeatable
        #[arg(long, value_name = "INPUT")]
        from: Vec<PathBuf>,
        /// With --from, the kind of entity that the rule is about, such as Disk
        #[arg(long = "for", value_name = "KIND", requires = "from")]
        kind: Option<String>,
        #[command(flatten)]
        rules: RuleOptions,
    },
    /// Check the syntax, names and units of rule files
    #[command(after_help = "Examples:\n  xio rules check rules/")]
    Check {
        /// .asl or .yaml files, or folders of them
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Lay out ASL files in one style, keeping their comments and their meaning
    #[cfg(feature = "editor")]
    #[command(name = "fmt")]
    Format(super::format::Arguments),
    /// Run the tests in rule files; with no path, in xio.yaml's rules or else the built-in ones
    #[command(after_help = "Examples:\n  xio rules test rules/")]
    Test(TestArguments),
    /// Copy the layouts of the reports to a folder, to change and use with --templates
    #[command(after_help = TEMPLATES_EXAMPLES)]
    Templates {
        /// Where they go
        folder: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CatalogueFormat {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Args)]
pub struct TestArguments {
    /// .asl or .yaml files, or folders of them
    paths: Vec<PathBuf>,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: TestFormat,
    /// Also write the results as JUnit XML
    #[arg(long, short, value_name = "FILE", visible_alias = "junit")]
    output: Option<PathBuf>,
    /// With no path, test the rules that this file names [default: xio.yaml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Ignore xio.yaml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TestFormat {
    Text,
    Junit,
}

pub fn run(command: &Command) -> Result<Status, Error> {
    match command {
        Command::List { format, rules } => {
            let listing = catalogue::all_rules(&load(rules)?);
            format.print(&listing, &RULE_LIST, &RULE_CATALOGUE)?;
        }
        Command::Show { rule, rules } => {
            print(&RULE.render(&catalogue::one_rule(&load(rules)?, rule)?)?)?;
        }
        Command::Metrics { kind, format, rules } => {
            let listing = catalogue::vocabulary(&load(rules)?, kind.as_deref())?;
            format.print(&listing, &VOCABULARY, &VOCABULARY_CATALOGUE)?;
        }
        Command::New { name, from, kind, rules } => {
            let example =
                if from.is_empty() { None } else { Some(example(from, kind.as_deref(), rules)?) };
            create(&starters::rule(name, example)?)?;
        }
        Command::Check { paths } => check(paths)?,
        #[cfg(feature = "editor")]
        Command::Format(arguments) => return super::format::run(arguments),
        Command::Test(arguments) => return test(arguments),
        Command::Templates { folder } => starters::layouts(folder).iter().try_for_each(create)?,
    }
    Ok(Status::Done)
}

/// The catalogue counts each rule's tests, so the built-in ones are loaded too.
fn load(options: &RuleOptions) -> Result<Rules, Error> {
    options.builder(&options.config()?).with_built_in_tests().build()
}

impl CatalogueFormat {
    fn print(self, listing: &Value, text: &Page, markdown: &Page) -> Result<(), Error> {
        print(&match self {
            Self::Text => text.render(listing)?,
            Self::Json => format!("{listing:#}\n"),
            Self::Markdown => markdown.render(listing)?,
        })
    }
}

fn example(paths: &[PathBuf], kind: Option<&str>, options: &RuleOptions) -> Result<Example, Error> {
    let config = options.config()?;
    let rules = options.builder(&config).build()?;
    let mut inputs = config.inputs(&[], rules.formats())?;
    inputs.add_paths(paths)?;
    Example::of_run(&rules, &inputs, kind)
}

fn create(starter: &Starter) -> Result<(), Error> {
    starter.create()?;
    print(&format!("Wrote {}.\n", printable(&starter.path.display().to_string())))
}

fn check(paths: &[PathBuf]) -> Result<(), Error> {
    let rules = Rules::load(paths, BuiltIns::All)?;
    tell_warnings(rules.warnings());
    tell_warnings(&rules.supply_warnings());
    let declared = rules.users_counts().into_iter().filter(|&(count, _)| count > 0);
    let in_words = |(count, noun)| counted(count, noun);
    match declared.map(in_words).collect::<Vec<_>>().join(", ").as_str() {
        "" => print("No errors, and no rules.\n"),
        counts => print(&format!("No errors in {counts}.\n")),
    }
}

fn test(arguments: &TestArguments) -> Result<Status, Error> {
    let protected = Protected { inputs: &arguments.paths, command: &[] };
    let outputs =
        Outputs::claim_as(arguments.output.as_slice(), |_| Ok(Format::Junit), &protected)?;
    let paths = if arguments.paths.is_empty() && !arguments.no_config {
        Config::load(arguments.config.as_deref())?.rules
    } else {
        arguments.paths.clone()
    };
    let TestRun { cases, warnings } = rule_tests::run(&paths)?;
    tell_warnings(&warnings);
    let xml = || junit(&Pages::default(), "xio rules", &cases);
    let written = outputs.write(|_| Ok(xml()?));
    print(&match arguments.format {
        TestFormat::Text => RULE_TESTS.render(&json!({ "cases": cases }))?,
        TestFormat::Junit => xml()?,
    })?;
    written?;
    let has_failure = cases.iter().any(|case| case.outcome == Outcome::Failure);
    Ok(if has_failure { Status::GateFailed } else { Status::Done })
}

fn tell_warnings(warnings: &[String]) {
    for warning in warnings {
        tell(&format!("{warning}\n"));
    }
}
