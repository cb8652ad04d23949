//! `xio compare`.

use std::path::PathBuf;
use std::slice;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::options::RuleOptions;
use super::outputs::{Outputs, Protected};
use super::{Status, print};
use crate::pipeline::{self, Error, Inputs, Privacy};
use crate::report::{Comparison, Format};

const EXAMPLES: &str = "\
Examples:
  xio compare before.xio after.xio
  xio compare old-runs/ new-runs/ -o change.html    several runs a side, to judge the noise
  xio compare a.json b.json --before a-lspci.txt --after b-lspci.txt";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A file, or a folder in which files of one tool are separate runs
    #[arg(value_name = "BEFORE")]
    first: PathBuf,
    /// The same, for the later runs or the other server
    #[arg(value_name = "AFTER")]
    second: PathBuf,
    /// Another input of the first side; repeatable
    #[arg(long, value_name = "INPUT")]
    before: Vec<PathBuf>,
    /// Another input of the second side; repeatable
    #[arg(long, value_name = "INPUT")]
    after: Vec<PathBuf>,
    /// A fact or a constant for both sides, as in diagnose
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set: Vec<String>,
    /// One for the first side only
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set_before: Vec<String>,
    /// One for the second side only
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set_after: Vec<String>,
    /// What goes to standard output
    #[arg(long, value_parser = format_parser(), default_value = "text")]
    format: Format,
    /// Also write it, as .html, .txt, .json or .md; repeatable
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Leave host names, addresses, paths and command lines out
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    rules: RuleOptions,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let names = Comparison::FORMATS.iter().filter_map(Format::to_possible_value);
    PossibleValuesParser::new(names).try_map(|name| Format::from_str(&name, false))
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let paths_before = [slice::from_ref(&arguments.first), &arguments.before].concat();
    let paths_after = [slice::from_ref(&arguments.second), &arguments.after].concat();
    let all_paths = [&paths_before[..], &paths_after].concat();
    let protected = Protected { inputs: &all_paths, command: &[] };
    let outputs = Outputs::claim(&arguments.output, &Comparison::FORMATS, &protected)?;
    let config = arguments.rules.config()?;
    let rules = arguments.rules.builder(&config).build()?;

    let read_side = |paths: &[PathBuf], own_settings: &[String]| -> Result<Inputs, Error> {
        let mut inputs =
            config.inputs(&[&arguments.set, own_settings].concat(), rules.formats())?;
        for report in outputs.paths() {
            inputs.exclude_report(report);
        }
        inputs.add_host(paths)?;
        inputs.separate_runs();
        if arguments.format != Format::Html && !outputs.include(Format::Html) {
            inputs.skip_pictures();
        }
        Ok(inputs)
    };
    let before = read_side(&paths_before, &arguments.set_before)?;
    let after = read_side(&paths_after, &arguments.set_after)?;
    let privacy = if arguments.redact { Privacy::Redacted } else { Privacy::Shown };
    let comparison = pipeline::compare(&rules, &before, &after, privacy)?;

    let written = outputs.write(|format| Ok(comparison.render(format)?));
    print(&comparison.render(arguments.format)?)?;
    written?;
    Ok(Status::Done)
}
