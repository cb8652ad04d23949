//! `xio prove`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use jiff::Timestamp;

use super::options::RuleOptions;
use super::outputs::{Outputs, Protected};
use super::values::time;
use super::{Status, print, tell, terminal};
use crate::live::Request;
use crate::live::prove::{self, Fix, Progress, Setup};
use crate::pipeline::{Error, excerpts};
use crate::report::{Detail, Excerpts, Format, Presentation, counted, printable};

/// The formats that show experiments.
const FORMATS: [Format; 4] = [Format::Text, Format::Json, Format::Markdown, Format::Html];

const EXAMPLES: &str = "\
Examples:
  xio prove -- ./import data.csv                  try each fix, and measure its gain
  xio prove --dry-run -- ./import data.csv        run it once, and show what would be tried
  xio prove --accept skip_flushes --prepare 'rm -f test.db' -- ./load test.db";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Run the command at most this many times in all
    #[arg(long, value_name = "COUNT", default_value_t = 40)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Start no run that would end after this time [default: 18 runs' time, from 30s to 30min]
    #[arg(long, value_name = "TIME", value_parser = time)]
    time: Option<Duration>,
    /// Run the command once to diagnose it, and only show the experiments
    #[arg(long)]
    dry_run: bool,
    /// A shell command that resets the state before each run
    #[arg(long, value_name = "COMMAND")]
    prepare: Option<String>,
    /// Allow an action that could do harm: skip_flushes or make_jobs; repeatable
    #[arg(long, value_name = "ACTION", value_parser = fix, value_delimiter = ',')]
    accept: Vec<Fix>,
    /// What goes to standard output [default: text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Also write a report, as .html, .txt, .json or .md; repeatable
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Add the evidence, the limits and every check
    #[arg(long, short)]
    verbose: bool,
    /// A fact or a constant, as in diagnose
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    rules: RuleOptions,
    /// The command to run, again and again
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn fix(name: &str) -> Result<Fix, String> {
    let mut risky = Fix::ALL.to_vec();
    risky.retain(|&fix| prove::risk(fix).is_some());
    let names: Vec<&str> = risky.into_iter().map(Fix::name).collect();
    let named = Fix::ALL.into_iter().find(|fix| fix.name() == name);
    named.ok_or_else(|| format!("the actions that need it are {}", names.join(" and ")))
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let format = arguments.format.unwrap_or(Format::Text);
    if !FORMATS.contains(&format) {
        return Err(Error::usage(
            "that format shows no experiments",
            "use text, json, markdown or html",
        ));
    }
    let config = arguments.rules.config()?;
    let protected = Protected { inputs: &[], command: &arguments.command };
    let outputs = Outputs::claim(&arguments.output, &FORMATS, &protected)?;
    let rules = arguments.rules.builder(&config).build()?;
    let inputs = || config.inputs(&arguments.set, rules.formats());
    rules.check_settings(&inputs()?)?;
    let request = Request {
        command: arguments.command.clone(),
        formats: rules.formats(),
        ..Request::default()
    };
    let setup = Setup {
        rules: &rules,
        inputs: &inputs,
        request: &request,
        prepare: arguments.prepare.as_deref(),
        accepted: &arguments.accept,
        max_runs: arguments.runs.into(),
        max_time: arguments.time,
        is_dry_run: arguments.dry_run,
    };
    tell(&arguments.announcement());
    let outcome = prove::prove(&setup, &|progress| arguments.show(&progress))?;
    if outcome.was_interrupted {
        tell("It was interrupted.");
    }
    if outcome.left_changed_files {
        tell("The last run had a fix in place. Run the command again to get its own files.");
    }
    let Some(report) = outcome.report else { return Ok(Status::CommandFailed) };
    let presentation = Presentation {
        pages: &rules.pages,
        detail: if arguments.verbose { Detail::Full } else { Detail::Brief },
        colour: terminal::colour(),
        anchor: "",
        excerpts: &Excerpts::default(),
        time: Timestamp::now().as_second(),
    };
    let written = outputs.write(|format| Ok(report.render_file(format, &presentation)?));
    tell("");
    let shows_source = arguments.verbose && format == Format::Text;
    let source = if shows_source { excerpts::read(&report) } else { Excerpts::default() };
    print(&report.render(format, &Presentation { excerpts: &source, ..presentation })?)?;
    written?;
    let has_failed = outcome.was_interrupted || report.command_failure.is_some();
    Ok(if has_failed { Status::CommandFailed } else { Status::Done })
}

impl Arguments {
    fn announcement(&self) -> String {
        if self.dry_run || self.runs == 1 {
            return "xio will run the command once, to diagnose it.".into();
        }
        format!(
            "xio will run the command at most {} times, without showing its output.\n\
             Run 1: diagnosing it.",
            self.runs
        )
    }

    fn show(&self, progress: &Progress<'_>) {
        let line = match *progress {
            _ if self.dry_run => return,
            Progress::Planned { experiments: 0, .. } => return,
            Progress::Planned { experiments, max_time } => {
                let experiments = counted(experiments, "experiment");
                format!("It has {experiments} to try, in at most {} s.", max_time.as_secs())
            }
            Progress::Timing { experiment, runs_done } => {
                let so_far = experiment.gain.map(|gain| format!(" ({gain:.2}x so far)"));
                let runs = format!("Runs {} and {}", runs_done + 1, runs_done + 2);
                format!(
                    "{runs}: with {} and without{}.",
                    experiment.action,
                    so_far.unwrap_or_default()
                )
            }
            Progress::DiagnosingAgain { runs_done } => {
                format!("Run {}: diagnosing it with the fix in place.", runs_done + 1)
            }
            Progress::LastRun { runs_done } => {
                format!("Run {}: unchanged, to leave its own files.", runs_done + 1)
            }
        };
        tell(&printable(&line));
    }
}
