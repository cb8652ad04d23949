//! `xio eval`.

use std::slice;

use clap::Args;

use super::options::{InputOptions, RuleOptions};
use super::values::Listing;
use super::{Status, print};
use crate::pipeline::Error;
use crate::pipeline::explain::evaluate;
use crate::report::{answers_json, answers_text};

const EXAMPLES: &str = "\
Examples:
  xio eval 'iops * latency' fio.json
  xio eval 'max(d.latency where d in Disk)' run.xio
  xio eval 'bandwidth / baseline(bandwidth)' new.json --baseline old.json
  xio eval '120 ns * 25 GB/s'";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("paths", |paths| paths.index(2)))]
pub struct Arguments {
    /// An expression of the rule language. A metric needs no prefix where only one entity has it
    #[arg(index = 1, value_name = "EXPR")]
    expression: String,
    #[command(flatten)]
    inputs: InputOptions,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Listing,
    #[command(flatten)]
    rules: RuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let config = arguments.rules.config()?;
    let expression = &arguments.expression;
    let rules = arguments.rules.builder(&config).queries(slice::from_ref(expression)).build()?;
    let answers = evaluate(&rules, &arguments.inputs.read(&config, &rules)?)?;
    print(&match arguments.format {
        Listing::Text => answers_text(&answers),
        Listing::Json => answers_json(expression, &answers),
    })?;
    Ok(Status::Done)
}
