//! Samples this machine, and a command or a process tree on it, into a recording. Linux only.

mod command;
mod events;
mod machine;
mod output;
mod placement;
mod soft_counters;
mod tree;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use crate::import::linux::procfs::Procfs;
use crate::import::linux::sysfs::Sysfs;
use crate::model::{Capture, EntityKey, kinds};
use crate::store::Writer;
use command::Running;
use events::{Event, Events};
use machine::Machine;
use soft_counters::SoftCounters;
use tree::Tree;

/// The first samples come quickly and then twice as far apart each time, so that a short command is still seen.
const FIRST_STEP: Duration = Duration::from_millis(10);

pub enum Target {
    Machine,
    Process(u32),
    Command { words: Vec<OsString>, output: Echo },
}

/// Where the command's standard output is passed on to.
#[derive(Clone, Copy)]
pub enum Echo {
    Stdout,
    Stderr,
}

pub struct Plan {
    pub target: Target,
    pub interval: Duration,
    /// Sampling stops after this. A command is never stopped.
    pub duration: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot run `{program}`: {cause}")]
    Spawn { program: String, cause: io::Error },
    #[error("there is no process {pid}")]
    NoProcess { pid: u32 },
    #[error("cannot write the recording: {0}")]
    Write(#[from] io::Error),
}

/// Records until the target ends, the duration passes or the user interrupts. Returns the command's status.
pub fn record(plan: &Plan, sink: impl Write) -> Result<Option<ExitStatus>, RecordError> {
    let root = Path::new("/");
    let sources = Sources {
        proc: Procfs::under(root),
        sys: Sysfs::under(root),
        tick_seconds: 1.0 / rustix::param::clock_ticks_per_second() as f64,
    };
    let events = Events::listen()?;
    let mut writer = Writer::new(sink)?;
    let mut facts = Capture::default();
    let mut recorder = Recorder {
        machine: Machine::describe(&sources, &mut facts),
        tree: Tree::new(&sources),
        counters: SoftCounters::default(),
        start: Instant::now(),
    };
    match &plan.target {
        Target::Machine => {}
        Target::Process(pid) => {
            sources.proc.stat(*pid, None).ok_or(RecordError::NoProcess { pid: *pid })?;
            recorder.tree.adopt(*pid);
            recorder.counters = SoftCounters::on_threads(&sources.proc.threads(*pid), &mut facts);
            facts.text(&EntityKey::experiment(), "command", format!("process {pid}").as_str());
        }
        Target::Command { words, .. } => {
            recorder.counters = SoftCounters::on_next_command(&mut facts);
            facts.text(&EntityKey::experiment(), "command", output::command_line(words).as_str());
        }
    }
    writer.facts(&facts)?;
    recorder.start = Instant::now();
    recorder.sample(&sources, &mut writer)?;
    let mut running = match &plan.target {
        Target::Command { words, output } => Some(Running::spawn(words, *output)?),
        _ => None,
    };
    if let Some(running) = &running {
        recorder.tree.adopt(running.pid());
    }
    let sampled =
        recorder.sample_until_done(plan, &sources, &mut writer, &events, running.as_mut());
    // Even with a full disk the command is waited for, not left behind.
    let ended = running.map(|running| running.finish(&events, &sources.proc));
    let (seconds, saw_the_end) = sampled?;

    let mut facts = Capture::default();
    facts.number(&EntityKey::experiment(), "recorded_time", seconds);
    recorder.tree.add_closing_facts(&mut facts);
    if let Some(ended) = &ended {
        facts.notes.extend(ended.note());
        if saw_the_end {
            ended.add_totals(&mut facts, seconds);
        }
    }
    writer.facts(&facts)?;
    if let Some(text) = ended.as_ref().and_then(|ended| ended.report.as_deref()) {
        writer.output(text)?;
    }
    writer.finish()?;
    Ok(ended.and_then(|ended| ended.status))
}

struct Sources {
    proc: Procfs,
    sys: Sysfs,
    tick_seconds: f64,
}

/// The command with all its children, as one set of counters.
fn workload() -> EntityKey {
    EntityKey::new(kinds::CORES, "workload")
}

struct Recorder {
    machine: Machine,
    tree: Tree,
    counters: SoftCounters,
    start: Instant,
}

impl Recorder {
    fn sample(&mut self, sources: &Sources, writer: &mut Writer<impl Write>) -> io::Result<f64> {
        let (now, mut facts) = (self.start.elapsed(), Capture::default());
        self.machine.sample(sources, writer);
        self.counters.sample(writer);
        self.tree.sample(sources, writer, &mut facts, now);
        writer.facts(&facts)?;
        writer.end_sample(now).map(|()| now.as_secs_f64())
    }

    /// Returns the seconds recorded, and whether they reach the command's end.
    fn sample_until_done(
        &mut self,
        plan: &Plan,
        sources: &Sources,
        writer: &mut Writer<impl Write>,
        events: &Events,
        mut running: Option<&mut Running>,
    ) -> io::Result<(f64, bool)> {
        let (mut step, mut due) = (
            if self.tree.is_empty() { plan.interval } else { FIRST_STEP.min(plan.interval) },
            Duration::ZERO,
        );
        loop {
            due = due.saturating_add(step).max(self.start.elapsed());
            step = step.saturating_mul(2).min(plan.interval);
            let last = plan.duration.filter(|&duration| duration <= due);
            let mut stop = last.is_some();
            while let Some(event) =
                events.wait(last.unwrap_or(due).saturating_sub(self.start.elapsed()))
            {
                stop =
                    running.as_mut().map_or(matches!(event, Event::Interrupt { .. }), |running| {
                        running.handle(event)
                    });
                if stop {
                    break;
                }
                stop = last.is_some();
            }
            // The command is sampled once more before it is reaped, while its counters are still there.
            let exited = running.as_ref().is_some_and(|running| running.has_exited());
            let seconds = self.sample(sources, writer)?;
            if stop || exited || (matches!(plan.target, Target::Process(_)) && self.tree.is_empty())
            {
                return Ok((seconds, exited));
            }
        }
    }
}
