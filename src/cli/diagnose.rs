//! `xio diagnose`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use clap::Args;
use jiff::{Timestamp, tz::TimeZone};

use super::gate::GateOptions;
use super::live::LiveOptions;
use super::options::{Format, InputOptions, RuleOptions, flags_or, time};
use super::outputs::{output_format, write_file};
use super::{Failure, Status, print, tell};
use crate::api::{self, Extras, rule_files::CONFIG_NAME};
use crate::engine::{self, Depth};
use crate::gate::{self, Policy};
use crate::report::printable;
use crate::{Colour, Detail, Error, Inputs, Report, Rules};

const EXAMPLES: &str = "\
Examples:
  xio diagnose -- fio job.fio                 run a benchmark and diagnose it
  xio diagnose fio.json lspci.txt pcm-pcie.txt --set rated_iops=460k
  xio diagnose --pid 4242 --duration 10s      a program that is already running
  xio diagnose run.xio --redact -o report.html    a page to send to someone
  xio diagnose --prometheus http://localhost:9090 --from 1h
  xio diagnose run.xio --fail-on high --allow limits --output junit.xml
  xio diagnose run.xio --baseline good/ --max-regression 10%";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputOptions,
    /// Judge the run at this step, and not between its change points
    #[arg(long, value_name = "TIME", value_parser = time)]
    window: Option<Duration>,
    /// What goes to standard output [default: text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Also write a report, as .html, .txt, .json, .xml (JUnit), .sarif, .md or .prom; repeatable
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Add the evidence, the limits and every check
    #[arg(long, short)]
    verbose: bool,
    /// Leave host names, addresses, paths and command lines out of the report
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    live: LiveOptions,
    #[command(flatten)]
    gate: GateOptions,
    #[command(flatten)]
    rules: RuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    // Whatever can be refused is refused before a long benchmark is run.
    if arguments.inputs.history.prometheus.is_some() && arguments.live.names_a_target() {
        return Err(Failure::usage(
            "--prometheus reads the past, so it measures nothing",
            "give --from and --to",
        ));
    }
    let config = arguments.rules.config()?;
    let (baselines, expectations) =
        (arguments.inputs.baselines(&config), arguments.gate.expectations(&config));
    let read = [&arguments.inputs.paths[..], baselines].concat();
    let outputs = flags_or(&arguments.output, &config.output)
        .iter()
        .map(|path| Ok((path, output_format(path, &read)?)));
    let outputs: Vec<(&PathBuf, Format)> = outputs.collect::<Result<_, Failure>>()?;
    // The two take about as long, so they go side by side.
    let (rules, inputs) = std::thread::scope(|scope| {
        let read = || arguments.inputs.read(&config);
        let reader = std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, read);
        let rules =
            arguments.rules.load(&config, Extras { queries: &expectations, ..Extras::default() });
        (rules, reader.ok().and_then(|reader| reader.join().ok()).unwrap_or_else(read))
    });
    let rules = rules?;
    let policy = arguments.gate.policy(&config, &rules.program, !baselines.is_empty())?;
    let mut inputs = inputs?;
    arguments.window.inspect(|&step| inputs.window(step));

    if arguments.redact {
        inputs.redact();
    }

    let (live, format) =
        (&arguments.live, arguments.format.or(config.format).unwrap_or(Format::Text));
    let diagnose = |inputs: &Inputs| judged(&rules, inputs, &policy, &expectations);
    let (report, status) = if (arguments.inputs.paths.is_empty() && inputs.history.is_none())
        || live.names_a_target()
    {
        rules.check_settings(&inputs)?;
        let mut recording = Vec::new();
        let status = live.record(&mut recording, format)?;
        if format == Format::Text && !live.command.is_empty() {
            print("\n")?;
        }
        let report =
            inputs.add_bytes("recording", recording.clone()).and_then(|()| diagnose(&inputs));
        (report.inspect_err(|_| rescue(&recording))?, status)
    } else {
        (diagnose(&inputs)?, Status::Done)
    };

    let detail = if arguments.verbose { Detail::Full } else { Detail::Brief };
    let anchor = arguments
        .inputs
        .paths
        .iter()
        .chain(&live.command.iter().map(PathBuf::from).collect::<Vec<_>>())
        .rfind(|path| path.is_file() && !arguments.redact)
        .cloned();
    let render = |format: Format, colour: Colour| match format {
        Format::Text => report.text(&rules.pages, detail, colour),
        Format::Json => Ok(report.to_json()),
        Format::Junit => report.junit(&rules.pages),
        Format::Sarif => {
            Ok(report.sarif(&anchor.as_deref().unwrap_or(Path::new(CONFIG_NAME)).to_string_lossy()))
        }
        Format::Markdown => report.markdown(&rules.pages),
        Format::Html => report.html(),
        Format::Prometheus => report.prometheus(Timestamp::now().as_second()),
    };
    let colour = if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        Colour::Never
    } else {
        Colour::Always
    };
    print(&render(format, colour)?)?;
    for (path, format) in outputs {
        write_file(path, &render(format, Colour::Never)?)?;
    }
    // The text report ends with it, but a log must too when standard output goes to a file.
    if let Some(gate) = report.gate.as_ref().filter(|gate| {
        gate.status != gate::Status::Passed && (format != Format::Text || !shares_stderr())
    }) {
        tell(&printable(&gate.message));
    }
    Ok(match (status, report.gate.map(|gate| gate.status)) {
        (Status::Done, Some(gate::Status::Failed)) => Status::GateFailed,
        (Status::Done, Some(gate::Status::Unusable)) => Status::BadInput,
        _ => status,
    })
}

fn judged(
    rules: &Rules,
    inputs: &Inputs,
    policy: &Policy,
    expectations: &[String],
) -> Result<Report, Error> {
    let (program, data) = (&rules.program, api::prepare(rules, inputs)?);
    let diagnosis = engine::diagnose(program, &data)?;
    let answers = expectations.iter().zip(&program.queries).map(|(text, query)| {
        Ok((text.as_str(), engine::answers(program, query, &data, Depth::Rule)?))
    });
    let answers: Vec<_> = answers.collect::<Result<_, Error>>()?;
    let mut report = Report::new(&diagnosis)?;
    policy.judge(
        &mut report,
        &diagnosis,
        &answers,
        TimeZone::UTC.to_datetime(Timestamp::now()).date(),
    );
    Ok(report)
}

/// Standard output and standard error are one terminal, pipe or file.
fn shares_stderr() -> bool {
    #[cfg(target_os = "linux")]
    if let (Ok(out), Ok(err)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
    }
    io::IsTerminal::is_terminal(&io::stdout())
}

/// A run can take hours, so if it cannot be diagnosed its recording is kept.
fn rescue(recording: &[u8]) {
    let path = format!("xio-{}.xio", std::process::id());
    if fs::File::create_new(&path)
        .and_then(|mut file| io::Write::write_all(&mut file, recording))
        .is_ok()
    {
        tell(&format!(
            "The recording is saved as {path}; diagnose that once the error below is mended."
        ));
    }
}
