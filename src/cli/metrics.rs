//! `xio metrics`.

use clap::Args;

use super::options::{Format, InputOptions, RuleOptions};
use super::{Failure, Status, print};
use crate::report::{Samples, metrics_json, metrics_text};
use crate::{api, engine};

const EXAMPLES: &str = "\
Examples:
  xio metrics fio.json lspci.txt
  xio metrics run.xio --format json --samples";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("paths", |paths| paths.required(true)))]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputOptions,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List each interval's value too
    #[arg(long)]
    samples: bool,
    #[command(flatten)]
    rules: RuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let rules = arguments.rules.load()?;
    let (runs, overrides) = api::prepare(&rules, &arguments.inputs.read()?)?;
    let (rows, notes) = (engine::metrics(&rules.program, &runs, &overrides), engine::notes(&runs));
    let samples = if arguments.samples { Samples::Listed } else { Samples::LeftOut };
    print(&match arguments.format {
        Format::Text => metrics_text(&rows, &notes, samples)?,
        Format::Json => metrics_json(&rows, &notes, samples),
    })?;
    Ok(Status::Done)
}
