//! `xio explain`.

use clap::Args;

use super::options::{InputOptions, RuleOptions};
use super::values::Listing;
use super::{Status, print};
use crate::pipeline::Error;
use crate::pipeline::explain::{RuleExplanation, explain};
use crate::report::{Detail, Explained};

const EXAMPLES: &str = "\
Examples:
  xio explain device_bound fio.json --set rated_iops=460k
  xio explain pcie_link_downgraded lspci.txt --subject 3b:00.0 -v";

/// The text shows this many, and counts the rest.
const MAX_SUBJECTS: usize = 3;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("paths", |paths| paths.required_unless_present("prometheus").index(2)))]
pub struct Arguments {
    /// The rule's id
    #[arg(index = 1)]
    rule: String,
    #[command(flatten)]
    inputs: InputOptions,
    /// Only this subject: its id, or kind:id
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    /// Go into functions and formulas too
    #[arg(long, short)]
    verbose: bool,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Listing,
    #[command(flatten)]
    rules: RuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let rule = &arguments.rule;
    let config = arguments.rules.config()?;
    let rules = arguments.rules.builder(&config).build()?;
    rules.find(rule)?;
    let inputs = arguments.inputs.read(&config, &rules)?;
    let detail = if arguments.verbose { Detail::Full } else { Detail::Brief };
    let RuleExplanation { subjects, runs, notes } =
        explain(&rules, &inputs, rule, arguments.subject.as_deref(), detail)?;
    let explained = Explained::new(rule, &subjects, runs, notes);
    print(&match arguments.format {
        Listing::Text => explained.text(MAX_SUBJECTS)?,
        Listing::Json => explained.json(),
    })?;
    Ok(Status::Done)
}
