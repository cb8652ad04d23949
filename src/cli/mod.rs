//! The command line, with a file for each command. It parses flags, prints, and picks the exit
//! status. It does not know the order of the stages.

mod calibrate;
mod compare;
mod diagnose;
mod doctor;
mod eval;
mod explain;
#[cfg(feature = "editor")]
mod format;
mod gate;
mod help;
mod manual;
mod measuring;
mod metrics;
mod options;
mod outputs;
mod predict;
mod prometheus;
#[cfg(live)]
mod prove;
mod record;
mod redact;
mod rules;
#[cfg(live)]
mod screen;
mod terminal;
mod topology;
#[cfg(live)]
mod tune;
mod values;
#[cfg(live)]
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::pipeline::Error;
use crate::pipeline::config::Config;
use terminal::{print, tell};

/// Says what limits a run, how sure it is, what a fix would gain, and what it could not see.
#[derive(Parser)]
#[command(name = "xio", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  xio diagnose -- fio job.fio
  xio diagnose fio.json lspci.txt --set rated_iops=460k

Exit status: 0 done; 1 the gate, a rule test or a format check failed; 2 bad usage, input or rule,
or a gate that could not be judged; 3 the measured command failed or was interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Rank the bottlenecks of a command, of saved files, or of this machine
    Diagnose(Box<diagnose::Arguments>),
    /// Try the fix for each of a command's findings, and report the gain that was measured
    #[cfg(live)]
    Prove(Box<prove::Arguments>),
    /// Save a recording, to diagnose later or elsewhere
    Record(record::Arguments),
    /// Follow a running program's findings as they open and close
    #[cfg(live)]
    Watch(Box<watch::Arguments>),
    /// Plan changes to a running program; try them and keep those that help; undo them
    #[cfg(live)]
    Tune(Box<tune::Arguments>),
    /// Say what changed between two runs, or two servers
    Compare(compare::Arguments),
    /// Copy a recording without its host names, addresses, paths and command lines
    Redact(redact::Arguments),
    /// Show what was read from the inputs
    Metrics(metrics::Arguments),
    /// Show why a rule did or did not hold
    Explain(explain::Arguments),
    /// Give the value of one expression
    Eval(eval::Arguments),
    /// Say what can be measured here, and what would allow the rest
    Doctor(doctor::Arguments),
    /// Show the sockets, nodes, PCIe links and disks
    Topology(topology::Arguments),
    /// Measure this machine's memory, and a disk, for diagnose to judge runs against
    Calibrate(calibrate::Arguments),
    /// Give a run's time on another core count or memory bandwidth
    Predict(predict::Arguments),
    /// List, show, write, check, format and test rules
    #[command(subcommand, after_help = rules::EXAMPLES)]
    Rules(rules::Command),
    /// Check, complete and explain rule files in an editor, as a language server
    #[cfg(feature = "editor")]
    #[command(after_help = "Examples:\n  xio lsp")]
    Lsp {
        /// Speak on standard input and output, as it does anyway. Some editors pass this
        #[arg(long)]
        stdio: bool,
    },
    /// Print a script that completes xio's options in a shell
    Completions(manual::Completions),
    /// Print a man page
    Man(manual::Man),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Done = 0,
    GateFailed = 1,
    BadInput = 2,
    CommandFailed = 3,
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let matches = help::with_commands_by_job(Cli::command()).try_get_matches();
    let cli = matches.and_then(|matches| Cli::from_arg_matches(&matches)).unwrap_or_else(|error| {
        if error.use_stderr() {
            outputs::remove_stale_reports(&named_outputs());
        }
        error.exit()
    });
    let status = run(cli.command).unwrap_or_else(|error| {
        // Errors in rules bring their own heading.
        let heading = if matches!(error, Error::Rules { .. }) { "" } else { "error: " };
        tell(&format!("{heading}{error}"));
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

fn run(command: Command) -> Result<Status, Error> {
    match command {
        Command::Diagnose(arguments) => diagnose::run(&arguments),
        #[cfg(live)]
        Command::Prove(arguments) => prove::run(&arguments),
        Command::Record(arguments) => record::run(&arguments),
        #[cfg(live)]
        Command::Watch(arguments) => watch::run(&arguments),
        #[cfg(live)]
        Command::Tune(arguments) => tune::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Redact(arguments) => redact::run(&arguments),
        Command::Metrics(arguments) => metrics::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Topology(arguments) => topology::run(&arguments),
        Command::Calibrate(arguments) => calibrate::run(&arguments),
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Rules(command) => rules::run(&command),
        #[cfg(feature = "editor")]
        Command::Lsp { .. } => crate::editor::server::serve().map(|()| Status::Done),
        Command::Completions(arguments) => manual::completions(&arguments),
        Command::Man(arguments) => manual::man(&arguments),
    }
}

/// The reports that a diagnosis was to write, from a command line that could not be parsed.
fn named_outputs() -> Vec<PathBuf> {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let words: Vec<String> = words.take_while(|word| word != "--").collect();
    if words.first().is_none_or(|command| command != "diagnose") {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for (previous, word) in words.iter().zip(&words[1..]) {
        if previous == "-o" || previous == "--output" {
            paths.push(word.into());
        } else if let Some(path) = word.strip_prefix("--output=") {
            paths.push(path.into());
        }
    }
    if !words.iter().any(|word| word == "--no-config" || word.starts_with("--config")) {
        paths.extend(Config::load(None).unwrap_or_default().output);
    }
    paths
}
