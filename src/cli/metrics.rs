//! `xio metrics`.

use clap::{Args, ValueEnum};

use super::options::{InputOptions, RuleOptions};
use super::{Status, print};
use crate::pipeline::Error;
use crate::pipeline::metrics::{Metrics, csv, metrics};
use crate::report::{Samples, metrics_json, metrics_text};

const EXAMPLES: &str = "\
Examples:
  xio metrics fio.json lspci.txt
  xio metrics run.xio --format json --samples
  xio metrics fio.json --format csv > fio.csv";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Listing {
    Text,
    Json,
    Csv,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("paths", |paths| paths.required_unless_present("prometheus")))]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputOptions,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Listing,
    /// List each interval's value too
    #[arg(long)]
    samples: bool,
    #[command(flatten)]
    rules: RuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let config = arguments.rules.config()?;
    let rules = arguments.rules.builder(&config).build()?;
    let inputs = arguments.inputs.read(&config, &rules)?;
    if arguments.format == Listing::Csv {
        print(&csv(&rules, &inputs)?)?;
        return Ok(Status::Done);
    }
    let Metrics { rows, notes } = metrics(&rules, &inputs)?;
    let samples = if arguments.samples { Samples::Listed } else { Samples::LeftOut };
    if arguments.format == Listing::Json {
        print(&metrics_json(&rows, &notes, samples))?;
    } else {
        print(&metrics_text(&rows, &notes, samples)?)?;
    }
    Ok(Status::Done)
}
