//! `xio watch`.

use std::fs::File;
use std::io::{self, IsTerminal, Seek, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use clap::Args;
use rustix::process::Signal;
use serde::Serialize;

use super::live::LiveOptions;
use super::options::{Format, Listing, RuleOptions, time};
use super::outputs::{check_output, write_file};
use super::screen::{Key, Screen};
use super::{Failure, Status, tell};
use crate::api::Extras;
use crate::record::{Echo, Event, Events, Launched, Monitor, Plan, RecordError, Tick, own_time};
use crate::report::pages::WATCH;
use crate::watch::{Board, Effort, Transition};
use crate::{Inputs, Report, Rules};

const EXAMPLES: &str = "\
Examples:
  xio watch --pid 4242
  xio watch -- ./server --bench
  sudo xio watch --pid 4242 --probe flush_batch:2 --rules mine.yaml | jq .finding.title";

const INTERVAL: Duration = Duration::from_millis(500);
/// A window shorter than this is not judged.
const LEAST_WINDOW: Duration = Duration::from_millis(900);
/// The recorder starts afresh after this many windows, which frees all that it held about threads that have gone.
const WINDOWS_A_RECORDING: u32 = 40;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// How much of the past the rules see
    #[arg(long, value_name = "TIME", value_parser = time, default_value = "3s")]
    window: Duration,
    /// A live view, or JSON lines [default: the first on a terminal, else the second]
    #[arg(long, value_enum)]
    format: Option<Listing>,
    /// Keep the open findings in this .prom file, for Prometheus
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A fact or a constant, as in diagnose
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    live: LiveOptions,
    #[command(flatten)]
    rules: RuleOptions,
}

#[derive(Default, Serialize)]
struct View {
    board: Board,
    report: Option<Report>,
    time: f64,
    /// Of one CPU.
    cost: f64,
    stacks: bool,
    selected: usize,
    size: (usize, usize),
    colour: bool,
}

#[derive(Serialize)]
struct Line<'t> {
    schema: u32,
    #[serde(flatten)]
    transition: &'t Transition,
}

struct Watcher<'a> {
    arguments: &'a Arguments,
    rules: Rules,
    inputs: Inputs,
    screen: Option<Screen>,
    view: View,
    start: Instant,
}

/// Why watching ended.
enum End {
    Over,
    /// With the signal that the command has yet to get.
    Interrupted(Option<Signal>),
}

pub fn run(arguments: &Arguments) -> Result<Status, Failure> {
    let config = arguments.rules.config()?;
    let rules = arguments.rules.load(&config, Extras::default())?;
    let inputs = config.inputs(&arguments.set)?;
    rules.check_settings(&inputs)?;
    if let Some(path) = &arguments.output
        && check_output(path, &[])? != Some(Format::Prometheus)
    {
        return Err(Failure::usage(
            format!("--output {}: watch writes only metrics", path.display()),
            "end it in .prom",
        ));
    }
    let on_screen =
        arguments.format.map_or(io::stdout().is_terminal(), |format| format == Listing::Text);
    if on_screen && !io::stdout().is_terminal() {
        return Err(Failure::usage(
            "the live view needs a terminal",
            "leave out --format, for JSON lines",
        ));
    }
    let (mut plan, events) =
        (arguments.live.plan(Echo::Stderr)?, Events::listen().map_err(RecordError::from)?);
    // The command's output would spoil the view, so it is held until that is gone.
    let output = if on_screen && !arguments.live.command.is_empty() {
        tempfile::tempfile()
    } else {
        io::stderr().as_fd().try_clone_to_owned().map(File::from)
    };
    let mut output = output.map_err(RecordError::from)?;
    let launched = Launched::for_plan(&mut plan, Some(&output))?;
    let view =
        View { colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never, ..View::default() };
    let mut watcher = Watcher {
        arguments,
        rules,
        inputs,
        screen: on_screen.then(Screen::enter),
        view,
        start: Instant::now(),
    };
    let end = watcher.watch(plan, &events);
    let closed = watcher.view.board.close_all(watcher.start.elapsed().as_secs_f64());
    watcher.announce(&closed);
    let end = end.and_then(|end| watcher.export().map(|()| end));
    drop(watcher);

    let Some(launched) = launched else { return end.map(|_| Status::Done) };
    match &end {
        Ok(End::Interrupted(signal)) => signal.iter().for_each(|&signal| launched.signal(signal)),
        Ok(End::Over) => {}
        Err(_) => tell("Watching has failed; waiting for the command."),
    }
    let (status, interrupted) = launched
        .wait(&events, matches!(end, Ok(End::Interrupted(_))))
        .map_err(RecordError::from)?;
    if on_screen {
        output
            .rewind()
            .and_then(|()| io::copy(&mut output, &mut io::stdout()))
            .map_err(RecordError::from)?;
    }
    end.map(|_| {
        if interrupted || status.is_some_and(|status| status.success()) {
            Status::Done
        } else {
            Status::CommandFailed
        }
    })
}

impl Watcher<'_> {
    fn watch(&mut self, mut plan: Plan, events: &Events) -> Result<End, Failure> {
        let mut effort = Effort::new(plan.budget);
        loop {
            (plan.stacks, self.view.stacks) = (effort.stacks, effort.stacks);
            let interval =
                plan.interval.unwrap_or(INTERVAL.min(self.arguments.window)) * effort.stretch;
            let window = self.arguments.window.max(interval);
            let mut monitor = match Monitor::start(&plan, interval) {
                Err(RecordError::NoProcess { .. }) if self.view.report.is_some() => {
                    return Ok(End::Over);
                }
                started => started?,
            };
            let spent_before = own_time();
            loop {
                let mut is_stale = false;
                match monitor.step(events)? {
                    Tick::Signalled(Event::Interrupt { pass_on }) => {
                        return Ok(End::Interrupted(pass_on));
                    }
                    Tick::Ended => return Ok(End::Over),
                    _ if plan.duration.is_some_and(|duration| self.start.elapsed() >= duration) => {
                        return Ok(End::Over);
                    }
                    Tick::Sampled if monitor.age() >= LEAST_WINDOW.min(window) => {
                        self.inputs.hold_only(monitor.window(window));
                        if !self.judge()? {
                            return Ok(End::Over);
                        }
                        self.view.cost =
                            (own_time() - spent_before).div_duration_f64(monitor.age());
                        if effort.update(self.wanting_stacks(), self.view.cost, self.view.time)
                            || monitor.age() > window * WINDOWS_A_RECORDING
                        {
                            self.draw(true)?;
                            break;
                        }
                        is_stale = true;
                    }
                    _ => {}
                }
                match self.screen.as_ref().and_then(Screen::key) {
                    Some(Key::Quit) => return Ok(End::Interrupted(Some(Signal::INT))),
                    Some(Key::Up) => {
                        (self.view.selected, is_stale) =
                            (self.view.selected.saturating_sub(1), true)
                    }
                    Some(Key::Down) => {
                        (self.view.selected, is_stale) = (self.view.selected + 1, true)
                    }
                    None => {}
                }
                self.draw(is_stale)?;
            }
        }
    }

    /// Returns false when no one reads the events any more.
    fn judge(&mut self) -> Result<bool, Failure> {
        let report = crate::diagnose(&self.rules, &self.inputs)?;
        self.view.time = self.start.elapsed().as_secs_f64();
        let transitions = self.view.board.update(&report.findings, self.view.time);
        self.view.report = Some(report);
        self.export()?;
        Ok(self.announce(&transitions))
    }

    fn export(&mut self) -> Result<(), Failure> {
        let Some((path, report)) = self.arguments.output.as_ref().zip(self.view.report.as_mut())
        else {
            return Ok(());
        };
        report.findings = (1..)
            .zip(&self.view.board.open)
            .map(|(id, entry)| crate::Finding { id, ..entry.finding.clone() })
            .collect();
        write_file(path, &report.prometheus(jiff::Timestamp::now().as_second())?)
    }

    fn announce(&self, transitions: &[Transition]) -> bool {
        let line =
            |transition| serde_json::to_string(&Line { schema: 1, transition }).unwrap_or_default();
        self.screen.is_some()
            || transitions
                .iter()
                .all(|transition| writeln!(io::stdout(), "{}", line(transition)).is_ok())
    }

    /// The open rules that are about what a thread does on a CPU, which only sampling sees.
    fn wanting_stacks(&self) -> std::collections::BTreeSet<String> {
        let runs = |rule: &&String| {
            let properties =
                self.rules.program.properties.iter().filter(|property| property.id == **rule);
            properties
                .flat_map(|property| &property.cases)
                .flat_map(|case| &case.activities)
                .any(|activity| *activity < crate::model::Activity::DiskWait)
        };
        let notable =
            self.view.board.open.iter().filter(|entry| entry.finding.level > crate::Level::Low);
        notable.map(|entry| &entry.finding.rule).filter(runs).cloned().collect()
    }

    fn draw(&mut self, is_stale: bool) -> Result<(), Failure> {
        let Some(screen) = &self.screen else { return Ok(()) };
        if std::mem::replace(&mut self.view.size, screen.size()) != screen.size() || is_stale {
            self.view.selected =
                self.view.selected.min(self.view.board.open.len().saturating_sub(1));
            screen.draw(&WATCH.render(&self.view)?);
        }
        Ok(())
    }
}
