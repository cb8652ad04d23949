//! `xio diagnose`.

use std::borrow::Cow;
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use clap::Args;
use jiff::Timestamp;

use super::gate::GateOptions;
use super::measuring::MeasuringOptions;
use super::options::{InputOptions, RuleOptions};
use super::outputs::{Outputs, Protected, remove_stale_reports};
use super::values::time;
use super::{Status, print, tell, terminal};
use crate::pipeline::config::{CONFIG_NAME, Config};
use crate::pipeline::redaction::redact_recording;
use crate::pipeline::{Error, Formats, Gate, Inputs, Rules, excerpts};
use crate::report::{Detail, Excerpts, FORMATS, Format, GateStatus, Presentation, printable};

/// Reading a deeply nested file needs as much as a main thread has.
const READER_STACK_BYTES: usize = 8 << 20;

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
    /// Put the source lines around each finding's place into the page
    #[arg(long, conflicts_with = "redact")]
    source: bool,
    #[command(flatten)]
    measuring: MeasuringOptions,
    #[command(flatten)]
    gate: GateOptions,
    #[command(flatten)]
    rules: RuleOptions,
}

/// Whatever can be refused is refused before a long benchmark is run.
pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let config = arguments.config()?;
    let outputs = arguments.claim_outputs(&config)?;
    let reads_prometheus = arguments.inputs.prometheus.url.is_some();
    if reads_prometheus && arguments.measuring.names_a_target() {
        let message = "--prometheus reads the past, so it measures nothing";
        return Err(Error::usage(message, "give --from and --to"));
    }
    let gate = arguments.gate.add_to(config.gate.clone());
    let (rules, inputs) = arguments.load_side_by_side(&config, &gate, &outputs);
    // The process ends with this command, so the time to free the rules would be wasted.
    let rules = ManuallyDrop::new(rules?);
    for warning in rules.query_warnings() {
        tell(warning);
    }
    config.check_rule_names(&rules)?;
    gate.check_against_rules(&rules)?;
    let mut inputs = inputs?;
    gate.check_against_inputs(&inputs)?;

    let format = arguments.format.or(config.format).unwrap_or(Format::Text);
    if format != Format::Html && !outputs.include(Format::Html) {
        inputs.skip_pictures();
    }
    let publisher = Publisher { arguments, rules: &rules, gate: &gate, format, outputs };
    let has_inputs = !arguments.inputs.paths.is_empty() || reads_prometheus;
    if has_inputs && !arguments.measuring.names_a_target() {
        return publisher.publish(&inputs);
    }
    rules.check_settings(&inputs)?;
    let mut recording = Vec::new();
    let measured = arguments.measuring.record(&mut recording, format, rules.formats())?;
    let judged = inputs
        .add_stream("recording", &recording[..])
        .and_then(|()| publisher.publish(&inputs))
        .inspect_err(|_| arguments.rescue(&recording, &rules))?;
    Ok(if measured == Status::Done { judged } else { measured })
}

impl Arguments {
    /// If the file has errors, the reports that it and the flags name are now stale.
    fn config(&self) -> Result<Config, Error> {
        self.rules.config().inspect_err(|_| {
            remove_stale_reports(&self.output);
            remove_stale_reports(&Config::outputs_despite_errors(self.rules.config.as_deref()));
        })
    }

    fn claim_outputs(&self, config: &Config) -> Result<Outputs, Error> {
        let inputs = [self.inputs.paths.clone(), self.inputs.baselines(config)].concat();
        Outputs::claim(
            &[&config.output[..], &self.output].concat(),
            &FORMATS.map(|entry| entry.format),
            &Protected { inputs: &inputs, command: &self.measuring.command },
        )
    }

    /// The rules and the inputs each get a thread. A text waits for the user's own rules, which may
    /// say how to read it.
    fn load_side_by_side(
        &self,
        config: &Config,
        gate: &Gate,
        outputs: &Outputs,
    ) -> (Result<Rules, Error>, Result<Inputs, Error>) {
        let rules = self.rules.builder(config).queries(gate.conditions());
        let (sender, receiver) = mpsc::channel();
        let formats = if rules.has_files() {
            Formats::with(move || receiver.recv().unwrap_or_default())
        } else {
            Formats::default()
        };
        let read_inputs = || self.read_inputs(config, formats.clone(), outputs);
        thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(READER_STACK_BYTES);
            let reader = builder.spawn_scoped(scope, read_inputs);
            let rules = rules.build();
            if let Ok(rules) = &rules {
                // It fails only if nothing waits for them.
                let _ = sender.send(rules.program.user_readers.clone());
            }
            drop(sender);
            let inputs = match reader {
                Ok(reader) => reader.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_no_thread) => read_inputs(),
            };
            (rules, inputs)
        })
    }

    fn read_inputs(
        &self,
        config: &Config,
        formats: Formats,
        outputs: &Outputs,
    ) -> Result<Inputs, Error> {
        let reports: Vec<&Path> = outputs.paths().collect();
        let mut inputs = self.inputs.read_without(config, formats, &reports)?;
        if let Some(step) = self.window {
            inputs.window(step);
        }
        if self.redact {
            inputs.redact();
        }
        Ok(inputs)
    }

    /// The file that SARIF shows a finding on when it has no place of its own.
    fn sarif_anchor(&self) -> &Path {
        let inputs = self.inputs.paths.iter().map(PathBuf::as_path);
        let mut files = inputs.chain(self.measuring.command.iter().map(Path::new));
        match files.rfind(|path| path.is_file()) {
            Some(file) if !self.redact => file,
            _ => Path::new(CONFIG_NAME),
        }
    }

    /// A run can take hours, so if its report cannot be made, its recording is kept.
    fn rescue(&self, recording: &[u8], rules: &Rules) {
        let bytes = if self.redact {
            let Ok(redacted) = redact_recording("recording", recording, &rules.formats()) else {
                return;
            };
            Cow::Owned(redacted)
        } else {
            Cow::Borrowed(recording)
        };
        let path = format!("xio-{}.xio", std::process::id());
        if File::create_new(&path).and_then(|mut file| file.write_all(&bytes)).is_ok() {
            tell(&format!(
                "The recording is saved as {path}; diagnose that once the error below is mended."
            ));
        }
    }
}

/// All that it takes to make the report and send it out, but for the inputs.
struct Publisher<'p> {
    arguments: &'p Arguments,
    rules: &'p Rules,
    gate: &'p Gate,
    /// The format of standard output.
    format: Format,
    outputs: Outputs,
}

impl Publisher<'_> {
    /// Returns the status that the gate calls for.
    fn publish(self, inputs: &Inputs) -> Result<Status, Error> {
        let Self { arguments, rules, gate, format, outputs } = self;
        let report = gate.diagnose(rules, inputs)?;
        // Source text goes into a page only on request, and into no other file.
        let wants_source = (arguments.source || arguments.verbose) && !arguments.redact;
        let source = if wants_source { excerpts::read(&report) } else { Excerpts::default() };
        let no_source = Excerpts::default();
        let presentation = Presentation {
            excerpts: &no_source,
            pages: &rules.pages,
            detail: if arguments.verbose { Detail::Full } else { Detail::Brief },
            colour: terminal::colour(),
            anchor: &arguments.sarif_anchor().to_string_lossy(),
            time: Timestamp::now().as_second(),
        };
        let for_format = |format: Format, is_printed: bool| match format {
            Format::Html if arguments.source => Presentation { excerpts: &source, ..presentation },
            Format::Text if is_printed => Presentation { excerpts: &source, ..presentation },
            _ => presentation,
        };
        // The files come first, so that they are written even if standard output fails.
        let written =
            outputs.write(|format| Ok(report.render_file(format, &for_format(format, false))?));
        // A blank line parts the report from what the command printed.
        let follows_command = format == Format::Text && !arguments.measuring.command.is_empty();
        let gap = if follows_command { "\n" } else { "" };
        print(&format!("{gap}{}", report.render(format, &for_format(format, true))?))?;
        // The text report ends with the verdict, but a log must too when that goes to a file.
        if let Some(verdict) = &report.gate
            && verdict.status != GateStatus::Passed
            && (format != Format::Text || !terminal::has_one_destination())
        {
            tell(&printable(&verdict.message));
        }
        written?;
        Ok(match &report.gate {
            Some(verdict) if verdict.status == GateStatus::Failed => Status::GateFailed,
            Some(verdict) if !verdict.passes => Status::BadInput,
            _ => Status::Done,
        })
    }
}
