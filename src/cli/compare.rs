//! `xio compare`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::options::{Format, RuleOptions};
use super::outputs::{check_output, write_file};
use super::{Failure, Status, print};
use crate::api::{self, Extras};
use crate::engine::{self, compare::compare};
use crate::report::pages::{COMPARISON, COMPARISON_HTML, COMPARISON_MARKDOWN};
use crate::report::{Comparison, pretty};
use crate::{Error, Report};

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
    #[arg(long, value_enum, default_value = "text")]
    format: Layout,
    /// Also write it, as .html, .txt, .json or .md; repeatable
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Leave host names, addresses, paths and command lines out
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    rules: RuleOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let config = arguments.rules.config()?;
    let paths = [(&arguments.first, &arguments.before), (&arguments.second, &arguments.after)]
        .map(|(main, more)| [std::slice::from_ref(main), more].concat());
    let layout = |path: &PathBuf| match check_output(path, &paths.concat())? {
        Some(Format::Text) => Ok(Layout::Text),
        Some(Format::Json) => Ok(Layout::Json),
        Some(Format::Markdown) => Ok(Layout::Markdown),
        Some(Format::Html) => Ok(Layout::Html),
        _ => Err(Failure::usage(
            format!("--output {}: a comparison has no such format", path.display()),
            "end it in .html, .txt, .json or .md",
        )),
    };
    let layouts: Vec<Layout> = arguments.output.iter().map(layout).collect::<Result<_, _>>()?;
    let rules = arguments.rules.load(&config, Extras::default())?;
    let side = |paths: &[PathBuf], own: &[String]| {
        let mut inputs = config.inputs(&[&arguments.set, own].concat())?;
        inputs.add_host(paths)?;
        inputs.separate_runs();
        api::prepare(&rules, &inputs)
    };
    let mut data =
        [side(&paths[0], &arguments.set_before)?, side(&paths[1], &arguments.set_after)?];
    if arguments.redact {
        api::redact(&rules, data.iter_mut().flat_map(|data| &mut data.runs));
    }
    let diagnose = |side: usize| engine::diagnose(&rules.program, &data[side]).map_err(Error::from);
    let diagnoses = [diagnose(0)?, diagnose(1)?];
    let reports = [Report::new(&diagnoses[0])?, Report::new(&diagnoses[1])?];
    let compared = compare(&rules.program, [0, 1].map(|side| (&data[side], &diagnoses[side])));
    let comparison =
        Comparison::new(compared, &reports, data.each_ref().map(|data| data.runs.len()));
    let render = |layout: Layout| match layout {
        Layout::Text => COMPARISON.render(&comparison),
        Layout::Json => Ok(pretty(&comparison)),
        Layout::Markdown => COMPARISON_MARKDOWN.render(&comparison),
        Layout::Html => COMPARISON_HTML.render(&comparison),
    };
    print(&render(arguments.format)?)?;
    for (path, layout) in arguments.output.iter().zip(layouts) {
        write_file(path, &render(layout)?)?;
    }
    Ok(Status::Done)
}
