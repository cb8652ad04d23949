//! Runs the command once, with some changes in place, and says how it went.

use std::ffi::OsString;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::launcher::Launcher;
use super::leftovers::Leftovers;
use super::protocol::Count;
use super::start::{Change, JAVA_OPTIONS, Start};
use super::workspace::{Tally, Workspace};
use crate::input::CommandResults;
use crate::lang::Fix;
use crate::live::{Echo, Request};
use crate::model::mask_secrets;
use crate::pipeline::Error;
use crate::record::{self, Event, Events, Plan, Running, Target};

/// A benchmark's report is looked for in this much of the end of each stream.
const KEPT_OUTPUT_BYTES: u64 = 16 << 20;
/// A changed run is ended once it has taken this many times the longest so far, and `GRACE` more.
const HUNG_AFTER: u32 = 5;
/// An interrupted command also has this long to end by itself.
const GRACE: Duration = Duration::from_secs(3);

/// Why the runs cannot go on.
pub enum Stop {
    Interrupted,
    Error(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

pub struct Runner<'r> {
    request: &'r Request,
    /// A shell command that resets the state before each run.
    prepare: Option<&'r str>,
    events: &'r Events,
    launcher: Option<Launcher>,
    workspace: Workspace,
    /// Standard input, if it is a file that each run can read again, and where they start in it.
    input: Option<(File, u64)>,
    longest: Duration,
    pub runs: usize,
    /// The files that are there now were written by a changed run.
    pub last_was_changed: bool,
}

pub struct Ran {
    /// `None` if it hung, and was ended.
    pub status: Option<ExitStatus>,
    pub seconds: f64,
    /// A digest of its standard output, and one of its standard error.
    pub output: [u64; 2],
    pub last_error_line: Option<String>,
    /// What it printed or wrote, if that is in a format that xio reads.
    pub results: Option<String>,
    tally: Tally,
}

impl<'r> Runner<'r> {
    pub fn new(
        request: &'r Request,
        prepare: Option<&'r str>,
        events: &'r Events,
    ) -> Result<Self, Error> {
        let input = io::stdin().as_fd().try_clone_to_owned().map(File::from).ok();
        let input = input.filter(|file| file.metadata().is_ok_and(|about| about.is_file()));
        Ok(Self {
            request,
            prepare,
            events,
            launcher: Launcher::of(&request.command),
            workspace: Workspace::new().map_err(no_room)?,
            input: input
                .and_then(|mut file| file.stream_position().ok().map(|start| (file, start))),
            longest: Duration::ZERO,
            runs: 0,
            last_was_changed: false,
        })
    }

    /// Why these changes cannot be made to this command.
    pub fn obstacle(&self, changes: &[Change]) -> Option<String> {
        self.start(changes).err()
    }

    /// Runs it with nothing beside it.
    pub fn time(&mut self, changes: &[Change]) -> Result<Ran, Stop> {
        let events = self.events;
        let limit =
            (!changes.is_empty() && self.runs > 0).then(|| HUNG_AFTER * self.longest + GRACE);
        self.run(changes, |words, connect| {
            wait_for(Running::spawn(words, events, connect)?, events, limit)
        })
    }

    /// Runs it under the recorder, which costs a little of its time.
    pub fn record(&mut self, changes: &[Change]) -> Result<(Ran, Vec<u8>), Stop> {
        let (request, events) = (self.request, self.events);
        let mut recording = Vec::new();
        let ran = self.run(changes, |words, connect| {
            let target = Target::Command { words: words.to_vec(), output: Echo::Stderr };
            let plan = Plan { target, ..request.plan(Echo::Stderr)? };
            let ended = record::record_command(&plan, events, &mut recording, words, connect)?;
            if ended.was_interrupted { Err(Stop::Interrupted) } else { Ok(ended.status) }
        })?;
        Ok((ran, recording))
    }

    fn start(&self, changes: &[Change]) -> Result<Start, String> {
        Start::new(&self.request.command, changes, self.launcher, &self.workspace)
    }

    fn run(
        &mut self,
        changes: &[Change],
        execute: impl FnOnce(
            &[OsString],
            &dyn Fn(&mut Command) -> io::Result<()>,
        ) -> Result<Option<ExitStatus>, Stop>,
    ) -> Result<Ran, Stop> {
        self.reset_state()?;
        let start = self.start(changes).map_err(|why| Error::usage(why, "run it again"))?;
        let output = self.workspace.scratch_file().map_err(no_room)?;
        let errors = self.workspace.scratch_file().map_err(no_room)?;
        self.workspace.reset_tally().map_err(no_room)?;
        let words: Vec<String> =
            start.words.iter().map(|word| word.to_string_lossy().into()).collect();
        let results = CommandResults::before_run(&words);
        let connect = |command: &mut Command| {
            command
                .stdin(self.rewound_input()?)
                .stdout(output.try_clone()?)
                .stderr(errors.try_clone()?);
            start.prepare(command)
        };

        let leftovers = Leftovers::collect();
        let began = Instant::now();
        let status = execute(&start.words, &connect);
        let took = began.elapsed();
        drop(leftovers);
        self.runs += 1;
        self.last_was_changed = !changes.is_empty();
        let status = status?;
        self.longest = self.longest.max(took);

        let printed = vec![end_of(&output).map_err(no_room)?, end_of(&errors).map_err(no_room)?];
        let complaints = String::from_utf8_lossy(&printed[1]);
        Ok(Ran {
            status,
            seconds: took.as_secs_f64(),
            output: [digest(&output).map_err(no_room)?, digest(&errors).map_err(no_room)?],
            last_error_line: complaints
                .lines()
                .rfind(|line| !line.trim().is_empty())
                .map(mask_secrets),
            tally: self.workspace.tally().map_err(no_room)?,
            results: results.after_run(printed, &self.request.formats),
        })
    }

    fn rewound_input(&self) -> io::Result<Stdio> {
        let Some((file, start)) = &self.input else { return Ok(Stdio::null()) };
        let mut file = file.try_clone()?;
        file.seek(SeekFrom::Start(*start))?;
        Ok(file.into())
    }

    fn reset_state(&self) -> Result<(), Stop> {
        while let Some(event) = self.events.wait(Duration::ZERO) {
            if event == Event::Interrupt {
                return Err(Stop::Interrupted);
            }
        }
        let Some(script) = self.prepare else { return Ok(()) };
        let words = ["sh", "-c", script].map(OsString::from);
        let running = Running::spawn(&words, self.events, |command| {
            command.stdin(Stdio::null()).stdout(io::stderr());
            Ok(())
        })?;
        match wait_for(running, self.events, None)? {
            Some(status) if status.success() => Ok(()),
            _ => Err(Error::usage("the command of --prepare failed", "it must exit with 0").into()),
        }
    }
}

impl Ran {
    /// Why the library did not make a change that it was asked for.
    pub fn without_effect(&self, change: Change) -> Option<&'static str> {
        let (_, count) = change.in_library()?;
        if self.tally.of(Count::Loaded) == 0 {
            return Some("the program loads no library, as a static or setuid one does not");
        }
        let reason = match change.fix {
            Fix::BufferIo => {
                "the program made no small call on a regular file through the C library"
            }
            _ => "the program made no call through the C library that it could change",
        };
        (self.tally.of(count) == 0).then_some(reason)
    }

    /// A process ended in a way that the library could not see, or a held write was refused.
    pub fn lost_writes(&self) -> bool {
        self.tally.of(Count::Unwritten) != 0
    }
}

/// Its status, or `None` if it ran past the limit and was ended.
fn wait_for(
    mut running: Running<'_>,
    events: &Events,
    limit: Option<Duration>,
) -> Result<Option<ExitStatus>, Stop> {
    let mut deadline = limit.map(|limit| Instant::now() + limit);
    while !running.is_over() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        if let Some(event @ Event::Interrupt) = events.wait(GRACE / 10) {
            running.handle(event);
            deadline = Some(Instant::now() + GRACE);
        }
    }
    let has_exited = running.has_exited();
    running.kill();
    let ended = running.finish();
    if ended.was_interrupted {
        Err(Stop::Interrupted)
    } else {
        Ok(ended.status.filter(|_| has_exited))
    }
}

fn end_of(mut file: &File) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(KEPT_OUTPUT_BYTES)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Java's notice of the variable that a trial sets is left out.
fn digest(mut file: &File) -> io::Result<u64> {
    const LONGEST_PIECE: u64 = 1 << 20;
    let notice = format!("Picked up {JAVA_OPTIONS}");
    file.rewind()?;
    let (mut reader, mut hasher, mut line) =
        (BufReader::new(file), DefaultHasher::new(), Vec::new());
    while reader.by_ref().take(LONGEST_PIECE).read_until(b'\n', &mut line)? > 0 {
        if !line.starts_with(notice.as_bytes()) {
            hasher.write(&line);
        }
        line.clear();
    }
    Ok(hasher.finish())
}

fn no_room(error: io::Error) -> Error {
    let message = format!("cannot use a temporary folder for the runs: {error}");
    Error::usage(message, "set TMPDIR to a folder with room for the command's output")
}
