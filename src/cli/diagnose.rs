//! `xio diagnose`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::live::LiveOptions;
use super::options::{Format, InputOptions, RuleOptions, moment, time};
use super::{Failure, Status, print, tell};
use crate::{Colour, Detail, Inputs, Level, Report, Rules};

const EXAMPLES: &str = "\
Examples:
  xio diagnose -- fio job.fio                 run a benchmark and diagnose it
  xio diagnose fio.json lspci.txt pcm-pcie.txt --set rated_iops=460k
  xio diagnose --pid 4242 --duration 10s      a program that is already running
  xio diagnose run.xio --fail-on high --output report.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputOptions,
    /// What goes to standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also write a report, as .json or .txt; repeatable
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Exit with 1 if a finding reaches this level
    #[arg(long, value_name = "LEVEL", value_parser = level())]
    fail_on: Option<Level>,
    /// Judge the run from this time on
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Duration>,
    /// Judge the run up to this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Duration>,
    /// Judge the run at this step, and not between its change points
    #[arg(long, value_name = "TIME", value_parser = time)]
    window: Option<Duration>,
    /// Add the evidence, the limits and every check
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    live: LiveOptions,
}

fn level() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(Level::ALL.map(Level::name)).try_map(|name| {
        Level::ALL.into_iter().find(|level| level.name() == name).ok_or("unknown level")
    })
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    // Whatever can be refused is refused before a long benchmark is run.
    let outputs: Vec<(&PathBuf, Format)> = arguments
        .output
        .iter()
        .map(|path| Ok((path, output_format(path, arguments)?)))
        .collect::<Result<_, Failure>>()?;
    let rules = arguments.rules.load()?;
    let mut inputs = arguments.inputs.read()?;
    inputs.select(arguments.from, arguments.to);
    arguments.window.inspect(|&step| inputs.window(step));
    let live = &arguments.live;
    let mut status = Status::Done;
    let report = if arguments.inputs.paths.is_empty() || live.names_a_target() {
        rules.check_settings(&inputs)?;
        let mut recording = Vec::new();
        status = live.record(&mut recording, arguments.format)?;
        if arguments.format == Format::Text && !live.command.is_empty() {
            print("\n")?;
        }
        diagnose_recording(&rules, &mut inputs, recording)?
    } else {
        crate::diagnose(&rules, &inputs)?
    };

    let detail = if arguments.verbose { Detail::Full } else { Detail::Brief };
    let render = |format: Format, colour: Colour| match format {
        Format::Text => report.to_text(detail, colour),
        Format::Json => Ok(report.to_json()),
    };
    let colour = if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        Colour::Never
    } else {
        Colour::Always
    };
    print(&render(arguments.format, colour)?)?;
    for (path, format) in outputs {
        let written = fs::write(path, render(format, Colour::Never)?);
        written.map_err(|error| {
            Failure::usage(
                format!("cannot write {}: {error}", path.display()),
                "choose another --output",
            )
        })?;
    }
    Ok(match (status, arguments.fail_on) {
        (Status::Done, Some(level)) => gate(&report, level),
        (status, _) => status,
    })
}

/// A run can take hours, so if it cannot be diagnosed its recording is kept.
fn diagnose_recording(
    rules: &Rules,
    inputs: &mut Inputs,
    recording: Vec<u8>,
) -> Result<Report, Failure> {
    let report = inputs
        .add_bytes("recording", recording.clone())
        .and_then(|()| crate::diagnose(rules, inputs));
    if report.is_err() {
        let path = format!("xio-{}.xio", std::process::id());
        if fs::File::create_new(&path)
            .and_then(|mut file| io::Write::write_all(&mut file, &recording))
            .is_ok()
        {
            tell(&format!(
                "The recording is saved as {path}; diagnose that once the error below is mended."
            ));
        }
    }
    Ok(report?)
}

fn output_format(path: &Path, arguments: &Arguments) -> Result<Format, Failure> {
    let refuse = |problem: &str, help: &str| {
        Err(Failure::usage(format!("--output {}: {problem}", path.display()), help))
    };
    let existing = fs::canonicalize(path).ok();
    if existing.is_some()
        && arguments.inputs.paths.iter().any(|input| fs::canonicalize(input).ok() == existing)
    {
        return refuse("that is one of the inputs", "choose another name");
    }
    if path.parent().is_some_and(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        return refuse("its folder does not exist", "make the folder first");
    }
    match path
        .extension()
        .and_then(|extension| extension.to_str())
        .map(str::to_lowercase)
        .as_deref()
    {
        Some("json") => Ok(Format::Json),
        Some("txt") => Ok(Format::Text),
        _ => refuse("the extension names no report format", "end it in .json or .txt"),
    }
}

fn gate(report: &Report, level: Level) -> Status {
    if !report.checked_anything() {
        tell("error: --fail-on cannot pass a run in which no rule could be checked");
        return Status::BadInput;
    }
    match report.findings.iter().find(|finding| finding.level >= level) {
        Some(finding) => {
            tell(&format!(
                "Gate failed: {} is {}, and --fail-on is {}.",
                finding.rule,
                finding.level.name(),
                level.name()
            ));
            Status::GateFailed
        }
        None => Status::Done,
    }
}
