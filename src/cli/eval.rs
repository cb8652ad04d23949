//! `xio eval`.

use clap::Args;

use super::options::{InputOptions, RuleOptions};
use super::values::Listing;
use super::{Status, print};
use crate::pipeline::Error;
use crate::pipeline::explain::{Answers, evaluate};
use crate::report::{answers_json, answers_text, rows_json, rows_text};

const EXAMPLES: &str = "\
Examples:
  xio eval 'iops * latency' fio.json
  xio eval 'max(d.latency where d in Disk)' run.xio
  xio eval --each Disk 'longest_time(latency > 5 ms)' run.xio
  xio eval 'bandwidth / baseline(bandwidth)' new.json --baseline old.json
  xio eval '120 ns * 25 GB/s'";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("paths", |paths| paths.index(2)))]
pub struct Arguments {
    /// An expression of the rule language. A metric needs no prefix where only one entity has it
    #[arg(index = 1, value_name = "EXPR")]
    expression: String,
    /// Print a row for each entity of this kind, such as Disk. Its metrics need no prefix
    #[arg(long, value_name = "KIND")]
    each: Option<String>,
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
    let each = arguments.each.as_deref();
    let rules = arguments.rules.builder(&config).query(expression, each).build()?;
    let inputs = arguments.inputs.read(&config, &rules)?;
    let Answers { answers, runs } = evaluate(&rules, &inputs, each)?;
    print(&match (arguments.format, each) {
        (Listing::Text, None) => answers_text(&answers),
        (Listing::Json, None) => answers_json(expression, &answers),
        (Listing::Text, Some(_)) => rows_text(&answers, runs),
        (Listing::Json, Some(_)) => rows_json(expression, &answers, runs),
    })?;
    Ok(Status::Done)
}
