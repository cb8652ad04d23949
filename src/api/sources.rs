//! Reads files, folders and recordings, recognising each by its content.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Error;
use super::folder::{self, Entry};
use crate::import::linux::tree;
use crate::import::{self, FORMATS, Format, Lines, MAX_INPUT_BYTES, ParseError, Pieces};
use crate::model::{Capture, Clock, Data};
use crate::store;

/// Skipped files that a note names.
const NAMES_SHOWN: usize = 12;

/// Hears a file's name, how many of its bytes have been read and how many it has; and an empty name when it is done.
pub type Progress = fn(&str, u64, Option<u64>);

#[derive(Debug, Default)]
pub struct Sources {
    /// For each tool in each file, its runs.
    pub runs: Vec<Vec<Capture>>,
    pub progress: Option<Progress>,
}

/// Why a file gave nothing.
type Unread = Option<ParseError>;

impl Sources {
    pub fn add_path(&mut self, path: &Path) -> Result<(), Error> {
        let name = path.display().to_string();
        if !path.is_dir() {
            let (file, size) = open(path)?;
            return self.add_named(&name, file, size);
        }
        let (mut skipped, before) = (Vec::new(), self.runs.len());
        for entry in folder::entries(path)? {
            let path = match entry {
                Entry::Tree(root) => {
                    self.runs.push(tree::read(&root));
                    continue;
                }
                Entry::File(path) => path,
            };
            let name = path.display().to_string();
            match open(&path).and_then(|(file, size)| self.try_add(&name, file, size)) {
                Ok(None) => {}
                Ok(Some(_)) => skipped.push(name),
                // Nobody chose the thousands of files in a sosreport.
                Err(error) if path.iter().any(|part| part == "sos_commands") => {
                    self.note(error.left_out());
                }
                Err(error) => return Err(error),
            }
        }
        if self.runs.len() == before {
            let error =
                ParseError::new("this folder holds no file in a format that xio reads", formats());
            return Err(Error::input(&name, error));
        }
        if !skipped.is_empty() {
            let more = skipped.split_off(skipped.len().min(NAMES_SHOWN)).len();
            let more = if more == 0 { String::new() } else { format!(" and {more} more") };
            self.note(format!(
                "Skipped, as not a format that xio reads: {}{more}",
                skipped.join(", ")
            ));
        }
        Ok(())
    }

    pub fn add_named(
        &mut self,
        name: &str,
        stream: impl Read,
        size: Option<u64>,
    ) -> Result<(), Error> {
        self.try_add(name, stream, size)?.map_or(Ok(()), |why| Err(Error::input(name, why)))
    }

    /// Files of one tool become its runs, and the others belong to each.
    pub fn separate_runs(&mut self) {
        let is_like = |a: &[Capture], b: &[Capture]| {
            a.first().zip(b.first()).is_some_and(|(a, b)| a.tool == b.tool && a.thread.is_none())
        };
        for runs in std::mem::take(&mut self.runs) {
            match self.runs.iter_mut().find(|known| is_like(known, &runs)) {
                Some(known) => known.extend(runs),
                None => self.runs.push(runs),
            }
        }
    }

    pub fn note(&mut self, note: String) {
        self.runs.push(vec![Capture { notes: vec![note], ..Capture::default() }]);
    }

    fn try_add(
        &mut self,
        name: &str,
        stream: impl Read,
        size: Option<u64>,
    ) -> Result<Unread, Error> {
        let progress = self.progress.unwrap_or(|_, _, _| {});
        let report = |done| progress(name, done, size);
        let mut pieces =
            Pieces::new(stream, &report).map_err(|cause| Error::read(Path::new(name), cause))?;
        let unread = self.add_pieces(name, &mut pieces, size);
        progress("", 0, None);
        if pieces.is_cut {
            self.note(format!("{name} is cut short: it is read as far as it goes."));
        }
        unread.map_err(|error| Error::input(name, error))
    }

    fn add_pieces(
        &mut self,
        name: &str,
        pieces: &mut Pieces<'_>,
        size: Option<u64>,
    ) -> Result<Unread, ParseError> {
        let (is_recording, is_utf16) =
            (store::is_recording(pieces.peek()), import::is_utf16(pieces.peek()));
        if pieces.peek().get(2..7) == Some(b"OTF2\0") {
            return Ok(Some(ParseError::new(
                "this is the anchor of an OTF2 trace",
                "give its listing: otf2-print TRACE.otf2 | xio diagnose -",
            )));
        }
        // Text may end in the zeros that a crash leaves.
        if !is_recording
            && !is_utf16
            && pieces.peek().iter().take(1024).filter(|&&byte| byte < 7).count() >= 4
        {
            return Ok(Some(unknown("it is binary, or an archive that is not unpacked")));
        } else if size > Some(MAX_INPUT_BYTES) {
            return Err(import::too_large(MAX_INPUT_BYTES >> 30));
        } else if is_recording {
            return read_recording(pieces)
                .map(|recording| self.add_recording(name, recording))
                .map(|()| None);
        }
        let mut bytes = pieces.next_piece()?;
        if !is_utf16 && !pieces.peek().is_empty() {
            let start = import::output(bytes.clone());
            if let [format] = import::formats_in(&start).collect::<Vec<_>>()[..]
                && format.is_streamed()
            {
                return self.add_streamed(name, format, &start, pieces);
            }
        }
        bytes = pieces.rest_after(bytes)?;
        self.add_text(name, &import::output(bytes))
    }

    /// Other tools' output is looked for at the end too, where a benchmark's report would be.
    fn add_streamed(
        &mut self,
        name: &str,
        format: &Format,
        start: &str,
        pieces: &mut Pieces<'_>,
    ) -> Result<Unread, ParseError> {
        let mut end = String::new();
        let mut more = || {
            let piece = import::output(pieces.next_piece()?);
            if pieces.peek().is_empty() {
                end.push_str(&piece);
            }
            Ok(piece)
        };
        let runs = format.read(Lines::new(name, start, Some(&mut more)))?;
        if runs.is_empty() {
            return Ok(Some(format.holds_nothing(1)));
        }
        self.runs.push(runs);
        for other in import::formats_in(&end).filter(|other| other.name != format.name) {
            let runs = other.read(Lines::new(name, &end, None));
            self.runs.push(runs.map_err(|error| ParseError { line: None, ..error })?);
        }
        Ok(None)
    }

    fn add_text(&mut self, name: &str, text: &str) -> Result<Unread, ParseError> {
        if text.starts_with("#!") {
            return Ok(Some(unknown("it is a script")));
        }
        let (before, mut empty) = (self.runs.len(), None);
        for format in import::formats_in(text) {
            let runs = format.read(Lines::new(name, text, None))?;
            if runs.is_empty() {
                empty = empty.or(Some(format));
            } else {
                self.runs.push(runs);
            }
        }
        let start: String =
            text.trim_start().lines().next().unwrap_or_default().chars().take(40).collect();
        Ok(match empty {
            Some(format) if self.runs.len() > before => {
                self.note(format!(
                    "{name} also seems to have {} output, but with no results.",
                    format.name
                ));
                None
            }
            // In a folder, a benchmark that did not finish must not pass for a healthy one.
            Some(format) => return Err(format.holds_nothing(text.lines().count().max(1))),
            None if self.runs.len() > before => None,
            // fio leaves this log empty for an engine that has no submission time.
            None if start.is_empty() && name.contains("_slat.") => None,
            None if start.is_empty() => Some(ParseError::at(1, "it is empty", formats())),
            None => Some(unknown(&format!("it begins `{start}`"))),
        })
    }

    pub fn add_recorded(&mut self, mut capture: Capture) {
        let drivers = import::network::split_off_drivers(&mut capture);
        self.runs.extend(std::iter::once(capture).chain(drivers).map(|capture| vec![capture]));
    }

    fn add_recording(&mut self, name: &str, recording: store::Recording) {
        let mut capture = Capture { source: name.into(), ..recording.capture };
        let fact =
            |name: &str| match capture.readings.iter().find(|reading| reading.name == name)?.data {
                Data::Number(value) => Some(value),
                _ => None,
            };
        (capture.clock, capture.lasted) = (fact("started").map(Clock::utc), fact("recorded_time"));
        let first = self.runs.len();
        self.add_recorded(capture);
        let own = self.runs.len();
        for output in &recording.outputs {
            // The samples are still good when the command's own report is not.
            if let Err(error) = self.add_text("the command's output", output) {
                self.note(format!("The command's output was not used: {}.", error.message));
            }
        }
        // The recording has said when the run was.
        self.runs[own..]
            .iter_mut()
            .flatten()
            .for_each(|run| (run.clock, run.lasted) = (None, None));
        self.runs[first..].iter_mut().flatten().for_each(|run| run.recording = Some(first));
    }
}

fn read_recording(pieces: &mut Pieces<'_>) -> Result<store::Recording, ParseError> {
    let mut stream = store::Stream::default();
    let mut fed = Ok(());
    while fed.is_ok() && !pieces.peek().is_empty() {
        fed = stream.feed(&pieces.next_piece()?);
    }
    // Unpacking may have failed just here.
    pieces.next_piece()?;
    fed.and_then(|()| stream.finish())
        .map_err(|error| ParseError::new(error.to_string(), error.help()))
}

fn unknown(what: &str) -> ParseError {
    ParseError::at(1, format!("not a format that xio reads; {what}"), formats())
}

fn formats() -> String {
    let mut names: Vec<&str> = FORMATS.iter().map(|format| format.name).collect();
    names.dedup();
    format!("xio reads its own recordings, {}, and unpacked /proc and /sys trees", names.join(", "))
}

fn open(path: &Path) -> Result<(File, Option<u64>), Error> {
    let file = File::open(path).map_err(|cause| Error::read(path, cause))?;
    let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
    Ok((file, size))
}
