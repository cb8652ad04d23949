//! Passes the command's output on, and keeps it if it is a benchmark's report.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::Echo;
use super::relay::{Relay, StandIn};
use crate::import;

/// Only the end of a longer output is kept, which is where results are.
const KEPT_BYTES: usize = 32 << 20;
const MAX_JOB_FILE_BYTES: u64 = 1 << 20;
/// A child left in the background can hold the pipes open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);

pub fn command_line(words: &[OsString]) -> String {
    let plain = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=/.,:+@%".contains(c))
    };
    let quote = |word: &OsString| {
        let word = without_variables(&word.to_string_lossy());
        if plain(&word) { word } else { format!("'{}'", word.replace('\'', "'\\''")) }
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// `TOKEN=abc` becomes `TOKEN=...`, as an argument of `env` or inside a script.
fn without_variables(word: &str) -> String {
    let is_variable = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    let (mut kept, mut rest) = (String::new(), word);
    while let Some((before, after)) = rest.split_once('=') {
        let start = before.rfind([' ', '\t', '\n', ';', '(', '=']).map_or(0, |edge| edge + 1);
        kept.extend([before, "="]);
        rest = after;
        if is_variable(&before[start..]) {
            let end = match after.chars().next() {
                Some(quote @ ('"' | '\'')) => after[1..].find(quote).map(|end| end + 2),
                // A whole argument runs to its end, unless it reads as a script.
                _ if kept.len() == before.len() + 1
                    && start == 0
                    && !after.contains([';', '&', '|', '/']) =>
                {
                    None
                }
                _ => after.find([' ', '\t', '\n', ';']),
            };
            kept += "...";
            rest = &after[end.unwrap_or(after.len())..];
        }
    }
    kept + rest
}

pub struct Output {
    /// The command line and any fio job files, from which importers take the options.
    preamble: String,
    /// fio's `--output` file, and when it was last changed before the run.
    file: Option<(PathBuf, Option<SystemTime>)>,
    streams: [Arc<Mutex<Vec<u8>>>; 2],
    /// Disconnects when both streams have ended.
    open: Receiver<()>,
    /// The ends that the command writes to.
    pipes: Vec<io::PipeWriter>,
    stand_ins: [StandIn; 2],
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file)?.modified().ok()
}

impl Output {
    pub fn before(words: &[OsString], echo: Echo) -> io::Result<Self> {
        let line = command_line(words).replace('\n', " ");
        let (mut preamble, mut file) = (format!("$ {line}\n"), None);
        let mut arguments = import::arguments(&line, &["fio"]).unwrap_or_default().into_iter();
        while let Some(argument) = arguments.next() {
            let path = if argument == "--output" {
                arguments.next()
            } else {
                argument.strip_prefix("--output=").map(str::to_owned)
            };
            if let Some(path) = path.map(PathBuf::from) {
                file = Some((path.clone(), modified(&path)));
            } else if fs::metadata(&argument)
                .is_ok_and(|job| job.is_file() && job.len() <= MAX_JOB_FILE_BYTES)
            {
                preamble += &(fs::read_to_string(&argument)
                    .ok()
                    .filter(|text| text.contains(']'))
                    .unwrap_or_default()
                    + "\n");
            }
        }
        let (out, to): (_, Box<dyn Write + Send>) = match echo {
            Echo::Stdout => (Relay::to(io::stdout())?, Box::new(io::stdout())),
            Echo::Stderr => (Relay::to(io::stderr())?, Box::new(io::stderr())),
        };
        let (errors, (sender, open)) = (Relay::to(io::stderr())?, channel());
        let streams: [Arc<Mutex<Vec<u8>>>; 2] = Default::default();
        copy(out.reader, to, Arc::clone(&streams[0]), sender.clone())?;
        copy(errors.reader, io::stderr(), Arc::clone(&streams[1]), sender)?;
        Ok(Self {
            preamble,
            file,
            streams,
            open,
            pipes: vec![out.writer, errors.writer],
            stand_ins: [out.stand_in, errors.stand_in],
        })
    }

    pub fn connect(&mut self, command: &mut Command) {
        if let Some((errors, out)) = self.pipes.pop().zip(self.pipes.pop()) {
            command.stdout(out).stderr(errors);
        }
    }

    /// Other output is not kept: it may be private, and nothing reads it.
    pub fn into_report(self) -> Option<String> {
        let is_open = self.open.recv_timeout(DRAIN_TIME) == Err(RecvTimeoutError::Timeout);
        self.stand_ins.into_iter().for_each(|stand_in| stand_in.dismiss(is_open));
        let written = self
            .file
            .filter(|(path, before)| modified(path) > *before)
            .and_then(|(path, _)| fs::read(path).ok());
        let printed = self.streams.iter().map(|stream| {
            std::mem::take(&mut *stream.lock().unwrap_or_else(PoisonError::into_inner))
        });
        let reports: Vec<String> = written
            .into_iter()
            .chain(printed)
            .map(import::output)
            .filter(|text| import::formats_in(text).next().is_some())
            .collect();
        (!reports.is_empty()).then(|| self.preamble + &reports.join("\n"))
    }
}

/// Goes on reading when the destination is closed, so that the command never blocks or dies on our account.
fn copy(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
    kept: Arc<Mutex<Vec<u8>>>,
    open: Sender<()>,
) -> io::Result<()> {
    let thread = std::thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let bytes = match from.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => break,
                Ok(length) => &buffer[..length],
            };
            let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
            kept.extend(bytes);
            if kept.len() > 2 * KEPT_BYTES {
                kept.drain(..KEPT_BYTES);
            }
            drop(kept);
            let _ = to.write_all(bytes).and_then(|()| to.flush());
        }
        drop(open);
    });
    thread.map(drop)
}
