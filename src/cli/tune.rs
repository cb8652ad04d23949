//! `xio tune`.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::measuring::MeasuringOptions;
use super::options::RuleOptions;
use super::values::{Listing, time};
use super::{Status, print, tell, terminal};
use crate::live::tune::{self, Action, Consent, Ending, Fate, Mode, Setup};
use crate::pipeline::{Error, Inputs, Rules};
use crate::report::pages::TUNING;

const EXAMPLES: &str = "\
Examples:
  xio tune --pid 4242                               show the plan, and change nothing
  xio tune --pid 4242 --apply --progress done.txt   try each change, and keep those that help
  xio tune --undo                                   restore everything, after a crash too";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Show the plan for a recording
    #[arg(value_name = "INPUT", conflicts_with_all = ["apply", "undo", "pid", "command"])]
    paths: Vec<PathBuf>,
    /// Make the changes, one at a time, and keep those whose gain exceeds the noise
    #[arg(long)]
    apply: bool,
    /// Restore every setting that the journal holds
    #[arg(long, conflicts_with_all = ["apply", "pid", "cgroup", "command"])]
    undo: bool,
    /// Allow settings beyond the program: interrupts, a disk's read-ahead, resctrl
    #[arg(long)]
    system: bool,
    /// Allow an action that cannot be fully undone; repeatable
    #[arg(long, value_name = "ACTION", value_parser = irreversible_action)]
    accept: Vec<Action>,
    /// A number that the program reads from a file, for your own techniques to set; repeatable
    #[arg(long, value_name = "NAME=FILE", value_parser = parameter)]
    parameter: Vec<(String, PathBuf)>,
    /// How long each measurement takes
    #[arg(long, value_name = "TIME", value_parser = time, default_value = "2s")]
    #[arg(conflicts_with_all = ["interval", "duration"])]
    window: Duration,
    /// Where old values are kept [default: $XDG_STATE_HOME/xio, or ~/.local/state/xio]
    #[arg(long, value_name = "DIR")]
    journal: Option<PathBuf>,
    /// Text, or JSON lines
    #[arg(long, value_enum, default_value = "text")]
    format: Listing,
    /// A fact or a constant, as in diagnose
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    measuring: MeasuringOptions,
    #[command(flatten)]
    rules: RuleOptions,
}

fn irreversible_action(name: &str) -> Result<Action, String> {
    let mut actions = Action::ALL.to_vec();
    actions.retain(|&action| !Consent::is_reversible(action));
    if let Some(&action) = actions.iter().find(|action| action.name() == name) {
        return Ok(action);
    }
    let names: Vec<&str> = actions.into_iter().map(Action::name).collect();
    Err(format!("expected {}", names.join(", ")))
}

fn parameter(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) = text.split_once('=').ok_or("expected NAME=FILE")?;
    if tune::read_parameter(path.as_ref()).is_none() {
        return Err(format!("{path} must exist and hold one number"));
    }
    Ok((name.into(), path.into()))
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    if arguments.undo {
        return undo(arguments);
    }
    let config = arguments.rules.config()?;
    if arguments.paths.is_empty() && !arguments.measuring.names_a_program() {
        return Err(Error::usage("there is nothing to tune", "give --pid PID, or -- COMMAND"));
    }
    let rules = arguments.rules.builder(&config).build()?;
    let inputs = config.inputs(&arguments.set, rules.formats())?;
    rules.check_settings(&inputs)?;
    if arguments.paths.is_empty() {
        tune_running_program(arguments, &rules, inputs)
    } else {
        plan_for_recording(arguments, &rules, inputs)
    }
}

fn undo(arguments: &Arguments) -> Result<Status, Error> {
    let undone = tune::undo(&arguments.journal_folder()?)?;
    for setting in &undone {
        arguments.print("undone", setting)?;
    }
    if undone.is_empty() {
        arguments.print_ending(Ending::NothingToUndo)?;
    }
    let any_is_left = undone.iter().any(|one| matches!(one.verdict, Fate::Failed | Fate::InUse));
    Ok(if any_is_left { Status::BadInput } else { Status::Done })
}

fn plan_for_recording(
    arguments: &Arguments,
    rules: &Rules,
    mut inputs: Inputs,
) -> Result<Status, Error> {
    for path in &arguments.paths {
        inputs.add_path(path)?;
    }
    let steps = tune::plan(rules, &inputs, &arguments.consent())?;
    for step in &steps {
        arguments.print("step", step)?;
    }
    arguments.print_ending(if steps.is_empty() {
        Ending::NothingToTry
    } else {
        Ending::Planned
    })?;
    Ok(Status::Done)
}

fn tune_running_program(
    arguments: &Arguments,
    rules: &Rules,
    inputs: Inputs,
) -> Result<Status, Error> {
    let stderr = terminal::stderr_as_file()?;
    let setup = Setup {
        rules,
        inputs,
        request: &arguments.measuring.request(),
        mode: if arguments.apply { Mode::Apply } else { Mode::Plan },
        consent: &arguments.consent(),
        parameters: arguments.parameter.iter().cloned().collect(),
        window: arguments.window,
        journal_folder: &arguments.journal_folder()?,
        // The command's output must not get in among the JSON lines.
        command_output: (arguments.format == Listing::Json).then_some(&stderr),
    };
    // Tuning that is under way is seen through, even if its steps cannot be printed.
    let outcome = tune::tune(setup, |step| {
        if let Err(error) = arguments.print("step", &step) {
            tell(&error.to_string());
        }
    })?;
    if let Some(ending) = outcome.ending {
        arguments.print_ending(ending)?;
    }
    Ok(if outcome.command_failed { Status::CommandFailed } else { Status::Done })
}

impl Arguments {
    fn consent(&self) -> Consent {
        Consent {
            system: self.system,
            accepted: self.accept.clone(),
            has_command: !self.measuring.command.is_empty(),
        }
    }

    fn journal_folder(&self) -> Result<PathBuf, Error> {
        if let Some(folder) = &self.journal {
            return Ok(folder.clone());
        }
        if let Some(state) = env::var_os("XDG_STATE_HOME").map(PathBuf::from)
            && state.is_absolute()
        {
            return Ok(state.join("xio"));
        }
        let home = env::home_dir().ok_or_else(|| {
            Error::usage("there is no home folder for the journal", "give one with --journal")
        })?;
        Ok(home.join(".local/state/xio"))
    }

    /// Prints a JSON line, or the part of the template that has this name.
    fn print(&self, part: &str, value: &impl Serialize) -> Result<(), Error> {
        print(&match self.format {
            Listing::Json => format!("{}\n", json!(value)),
            Listing::Text => TUNING.render(&json!({ part: value }))?,
        })
    }

    /// JSON has no line for the ending.
    fn print_ending(&self, ending: Ending) -> Result<(), Error> {
        match self.format {
            Listing::Json => Ok(()),
            Listing::Text => self.print("ending", &ending),
        }
    }
}
