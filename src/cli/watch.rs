//! `xio watch`.

use std::io::{self, IsTerminal, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use serde::Serialize;

use super::measuring::MeasuringOptions;
use super::options::RuleOptions;
use super::outputs::{Output, Protected, format_of};
use super::screen::{Key, Screen};
use super::values::{Listing, time};
use super::{Status, tell, terminal};
use crate::live::watch::{self, End, Outcome, Setup, State, Step, Transition, Watcher};
use crate::pipeline::Error;
use crate::report::pages::WATCH;
use crate::report::{Colour, Format};

const EXAMPLES: &str = "\
Examples:
  xio watch --pid 4242
  xio watch -- ./server --bench
  sudo xio watch --pid 4242 --probe flush_batch:2 --rules mine.yaml | jq .finding.title";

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
    measuring: MeasuringOptions,
    #[command(flatten)]
    rules: RuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let config = arguments.rules.config()?;
    let rules = arguments.rules.builder(&config).build()?;
    let inputs = config.inputs(&arguments.set, rules.formats())?;
    rules.check_settings(&inputs)?;
    let export = arguments.claim_export()?;
    let format = arguments.format()?;
    let request = arguments.measuring.request();

    // The command's output would spoil the live view, so it is held until that is gone.
    let holds_output = format == Listing::Text && !request.command.is_empty();
    let mut command_output = if holds_output {
        tempfile::tempfile().map_err(cannot_hold_output)?
    } else {
        terminal::stderr_as_file()?
    };
    let setup = Setup {
        rules: &rules,
        inputs,
        request: &request,
        window: arguments.window,
        command_output: &command_output,
    };
    let outcome = watch::watch(
        setup,
        |watcher| Display::open(watcher, format, export).follow(),
        || tell("Watching has failed; waiting for the command."),
    );
    if holds_output {
        command_output.rewind().map_err(cannot_hold_output)?;
        io::copy(&mut command_output, &mut io::stdout()).map_err(cannot_hold_output)?;
    }
    Ok(match outcome? {
        Outcome::Done => Status::Done,
        Outcome::CommandFailed => Status::CommandFailed,
    })
}

fn cannot_hold_output(error: io::Error) -> Error {
    let message = format!("cannot hold the command's output until the view is closed: {error}");
    Error::usage(message, "free some space in $TMPDIR, or give --format json")
}

impl Arguments {
    fn claim_export(&self) -> Result<Option<Output>, Error> {
        let Some(path) = &self.output else { return Ok(None) };
        let format = format_of(path, &[Format::Prometheus])?;
        let protected = Protected { inputs: &[], command: &self.measuring.command };
        Output::claim(path, format, &protected).map(Some)
    }

    fn format(&self) -> Result<Listing, Error> {
        match (self.format, io::stdout().is_terminal()) {
            (Some(Listing::Text) | None, true) => Ok(Listing::Text),
            (Some(Listing::Json), _) | (None, false) => Ok(Listing::Json),
            (Some(Listing::Text), false) => {
                let help = "leave out --format, for JSON lines";
                Err(Error::usage("the live view needs a terminal", help))
            }
        }
    }
}

/// Shows a watch as it goes on, as a live view or as JSON lines.
struct Display<'w> {
    watcher: Watcher<'w>,
    /// There is none for JSON lines.
    screen: Option<Screen>,
    export: Option<Output>,
    /// The index of the open finding that is shown in full.
    selected: usize,
    has_warned_of_progress: bool,
}

/// What the template of the live view sees.
#[derive(Serialize)]
struct View<'v> {
    #[serde(flatten)]
    state: &'v State,
    selected: usize,
    /// Columns and rows.
    size: (usize, usize),
    colour: bool,
}

impl<'w> Display<'w> {
    fn open(watcher: Watcher<'w>, format: Listing, export: Option<Output>) -> Self {
        let screen = (format == Listing::Text).then(Screen::enter);
        Self { watcher, screen, export, selected: 0, has_warned_of_progress: false }
    }

    fn follow(mut self) -> Result<End, Error> {
        let end = self.follow_to_the_end();
        let closed = self.watcher.close();
        // Watching is over, whether or not anyone still reads the events.
        let _ = self.print_events(&closed);
        let end = end?;
        self.write_export()?;
        match self.watcher.overdue_progress() {
            Some(error) => Err(error.into()),
            None => Ok(end),
        }
    }

    fn follow_to_the_end(&mut self) -> Result<End, Error> {
        loop {
            let step = self.watcher.step()?;
            match &step {
                Step::Ended(end) => return Ok(*end),
                Step::Waited => {}
                Step::Judged(transitions) => {
                    self.warn_of_overdue_progress();
                    self.write_export()?;
                    if self.print_events(transitions).is_err() {
                        return Ok(End::Over);
                    }
                }
            }
            let Some(screen) = &mut self.screen else { continue };
            let key = screen.key();
            match key {
                Some(Key::Quit) => return Ok(End::Quit),
                Some(Key::Up) => self.selected = self.selected.saturating_sub(1),
                Some(Key::Down) => self.selected += 1,
                None => {}
            }
            if matches!(step, Step::Judged(_)) || key.is_some() || screen.is_resized() {
                let state = &self.watcher.state;
                self.selected = self.selected.min(state.board.open.len().saturating_sub(1));
                let colour = terminal::colour() == Colour::Always;
                let view = View { state, selected: self.selected, size: Screen::size(), colour };
                screen.draw(&WATCH.render(&view)?, view.size);
            }
        }
    }

    fn warn_of_overdue_progress(&mut self) {
        if let Some(error) = self.watcher.overdue_progress()
            && self.screen.is_none()
            && !self.has_warned_of_progress
        {
            tell(&format!("{error}, so far."));
            self.has_warned_of_progress = true;
        }
    }

    fn write_export(&self) -> Result<(), Error> {
        let Some(export) = &self.export else { return Ok(()) };
        let Some(report) = self.watcher.report_of_open_findings() else { return Ok(()) };
        export.write(&report.prometheus(Timestamp::now().as_second())?)
    }

    /// It fails when nobody reads the events any more.
    fn print_events(&self, transitions: &[Transition]) -> io::Result<()> {
        if self.screen.is_none() {
            for transition in transitions {
                writeln!(io::stdout(), "{}", serde_json::to_string(transition)?)?;
            }
        }
        Ok(())
    }
}
