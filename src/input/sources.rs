//! Gathers what files, folders and streams hold.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::InputError;
use super::archive::Archive;
use super::file::{self, Content, Outcome, Unknown};
use super::folder::{self, Entry};
use crate::import::machine::tree;
use crate::import::{self, Formats, ParseError};
use crate::model::{Clock, Data, Flaw, MetricName, Note, Observations, ReadingNote, metric};
use crate::store::Recording;

/// The name of what a recorded command printed.
const COMMAND_OUTPUT: &str = "the command's output";

/// Hears a file's name, how many of its bytes have been read, and how many it has.
/// The name is empty once the file is done.
pub type Progress = fn(&str, u64, Option<u64>);

#[derive(Debug, Default)]
pub struct Sources {
    /// For each tool in each file, its runs.
    pub runs: Vec<Vec<Observations>>,
    /// What concerns the inputs as a whole, and so every run.
    pub notes: Vec<Note>,
    pub progress: Option<Progress>,
    /// The files that were read, by their canonical paths.
    pub files: HashSet<PathBuf>,
    /// Files and folders that are passed over when a folder holds them, by their canonical paths.
    pub excluded: HashSet<PathBuf>,
    /// A damaged file in a folder is left out with a note, and is no error.
    pub skips_damaged_files: bool,
    pub formats: Formats,
}

/// Whether the user named a file, or only the folder that it is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mention {
    Named,
    InFolder,
}

/// How many sources and notes there were before a folder or an archive was added.
#[derive(Clone, Copy)]
struct Before {
    runs: usize,
    notes: usize,
}

impl Sources {
    pub fn reading(formats: Formats) -> Self {
        Self { formats, ..Self::default() }
    }

    pub fn add_path(&mut self, path: &Path) -> Result<(), InputError> {
        if path.is_dir() {
            return self.add_folder(path);
        }
        let unknown = self.add_file(path, Mention::Named)?;
        self.refuse_unknown(&path.display().to_string(), unknown)
    }

    pub fn add_stream(&mut self, name: &str, mut stream: impl Read) -> Result<(), InputError> {
        let outcome = self.read(name, &mut stream, None, Mention::Named);
        let unknown = self.add_outcome(name, outcome)?;
        self.refuse_unknown(name, unknown)
    }

    fn refuse_unknown(&self, name: &str, unknown: Option<Unknown>) -> Result<(), InputError> {
        unknown
            .map_or(Ok(()), |unknown| Err(InputError::content(name, unknown.error(&self.formats))))
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), InputError> {
        let before = Before { runs: self.runs.len(), notes: self.notes.len() };
        let entries = folder::entries(folder, &self.excluded)?;
        let was_read = |entry: &Entry| {
            fs::canonicalize(entry.path()).is_ok_and(|file| self.files.contains(&file))
        };
        let repeats_an_input = entries.iter().any(was_read);
        self.add_entries(entries)?;
        if repeats_an_input {
            return Ok(());
        }
        self.refuse_if_nothing_came(before, "folder", &folder.display().to_string())
    }

    fn add_archive(&mut self, name: &str, archive: Archive) -> Result<(), InputError> {
        let before = Before { runs: self.runs.len(), notes: self.notes.len() };
        self.runs.extend(archive.machines);
        let mut skipped = Vec::new();
        for (path, outcome) in archive.members {
            let added = self.add_outcome(&path.display().to_string(), outcome);
            self.settle(&path, added, &mut skipped)?;
        }
        self.note_skipped(skipped);
        self.refuse_if_nothing_came(before, "archive", name)
    }

    fn refuse_if_nothing_came(
        &self,
        before: Before,
        noun: &str,
        name: &str,
    ) -> Result<(), InputError> {
        if self.runs.len() > before.runs {
            return Ok(());
        }
        let unreadable = self.notes[before.notes..].iter().find_map(|note| match note {
            Note::Flaw(Flaw::Unreadable { source, reason }) => Some((source, reason.as_ref()?)),
            _ => None,
        });
        let message = format!("this {noun} holds no file in a format that xio reads");
        let message = match unreadable {
            Some((source, reason)) => format!("{message} ({source}: {reason})"),
            None => message,
        };
        Err(InputError::content(name, ParseError::new(message, file::known_formats(&self.formats))))
    }

    /// Adds files that nobody named one by one, so one of an unknown format is no error.
    pub fn add_entries(&mut self, entries: Vec<Entry>) -> Result<(), InputError> {
        let mut skipped = Vec::new();
        for entry in entries {
            match entry {
                Entry::File(path) => {
                    let added = self.add_file(&path, Mention::InFolder);
                    self.settle(&path, added, &mut skipped)?;
                }
                Entry::SavedMachine(root) => {
                    self.runs.push(tree::read(&root, &root.display().to_string()));
                }
                Entry::BrokenLink(path) => {
                    self.note_unreadable(&path, "it is a link to nothing".into());
                }
            }
        }
        self.note_skipped(skipped);
        Ok(())
    }

    /// Decides what follows from a file that nobody named, if it could not be added.
    fn settle(
        &mut self,
        path: &Path,
        added: Result<Option<Unknown>, InputError>,
        skipped: &mut Vec<String>,
    ) -> Result<(), InputError> {
        match added {
            Ok(None) => {}
            Ok(Some(unknown)) if folder::is_lost_result(path, &unknown) => {
                self.note_unreadable(path, unknown.error(&self.formats).message);
            }
            Ok(Some(_)) => skipped.push(path.display().to_string()),
            Err(error) if self.skips_damaged_files || folder::is_in_sosreport(path) => {
                self.notes.push(error.into_flaw().into());
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn note_skipped(&mut self, sources: Vec<String>) {
        if !sources.is_empty() {
            self.notes.push(ReadingNote::SkippedFiles { sources }.into());
        }
    }

    fn note_unreadable(&mut self, path: &Path, reason: String) {
        let source = path.display().to_string();
        self.notes.push(Flaw::Unreadable { source, reason: Some(reason) }.into());
    }

    /// Returns what the file holds if that is no format that xio reads.
    fn add_file(&mut self, path: &Path, mention: Mention) -> Result<Option<Unknown>, InputError> {
        let mut file = File::open(path).map_err(|cause| InputError::read(path, cause))?;
        let size = file.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
        // A pipe has no path of its own, and may give something else each time.
        let canonical = size.and(fs::canonicalize(path).ok());
        if canonical.as_ref().is_some_and(|canonical| self.files.contains(canonical)) {
            return Ok(None);
        }
        let name = path.display().to_string();
        let outcome = self.read(&name, &mut file, size, mention);
        let unknown = self.add_outcome(&name, outcome)?;
        if unknown.is_none() {
            self.files.extend(canonical);
        }
        Ok(unknown)
    }

    /// An archive in a folder may hold anything, so only a sosreport is opened there.
    fn read(
        &self,
        name: &str,
        stream: &mut dyn Read,
        size: Option<u64>,
        mention: Mention,
    ) -> Outcome {
        let progress = self.progress.unwrap_or(|_, _, _| {});
        let report_progress = |done| progress(name, done, size);
        let file_name = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
        let outcome = if mention == Mention::Named || file_name.starts_with("sosreport") {
            file::read(name, stream, size, &report_progress, &self.formats)
        } else {
            file::read_member(name, stream, size, &report_progress, &self.formats)
        };
        progress("", 0, None);
        outcome
    }

    fn add_outcome(&mut self, name: &str, outcome: Outcome) -> Result<Option<Unknown>, InputError> {
        let (content, flaw) = outcome?;
        self.notes.extend(flaw.map(Note::from));
        match content {
            Content::Archive(archive) => self.add_archive(name, archive)?,
            Content::Recording(recording) => self.add_recording(name, *recording),
            Content::Text(readings) => {
                self.runs.extend(readings.tools);
                self.notes.extend(readings.notes);
            }
            Content::Unknown(Unknown::Nothing) if import::may_be_empty(name) => {}
            Content::Unknown(unknown) => return Ok(Some(unknown)),
        }
        Ok(None)
    }

    fn add_recording(&mut self, name: &str, recording: Recording) {
        let mut observations = Observations { source: name.into(), ..recording.observations };
        observations.clock = number(&observations, metric::STARTED).map(Clock::utc);
        observations.lasted = number(&observations, metric::RECORDED_TIME);
        let mut printed = Vec::new();
        for output in &recording.outputs {
            // The samples are still good when the command's own report is not.
            match file::read_whole(COMMAND_OUTPUT, output, &self.formats) {
                Ok(Content::Text(readings)) => {
                    printed.extend(readings.tools);
                    observations.notes.extend(readings.notes);
                }
                Ok(_) => {}
                Err(error) => {
                    let reason = Some(error.message);
                    observations.notes.push(Flaw::CommandOutputUnusable { reason }.into());
                }
            }
        }
        // The recording has already said when the run was.
        for run in printed.iter_mut().flatten() {
            run.clock = None;
            run.lasted = None;
        }
        let first = self.runs.len();
        self.add_recorded(observations);
        self.runs.extend(printed);
        for run in self.runs[first..].iter_mut().flatten() {
            run.recording = Some(first);
        }
    }

    pub fn add_recorded(&mut self, mut observations: Observations) {
        let drivers = import::network::split_off_drivers(&mut observations);
        self.runs.push(vec![observations]);
        self.runs.extend(drivers.into_iter().map(|driver| vec![driver]));
    }

    /// Makes the files of one tool its runs. Any other file then belongs to each run.
    pub fn separate_runs(&mut self) {
        for runs in std::mem::take(&mut self.runs) {
            match self.runs.iter_mut().find(|known| are_runs_of_one_tool(known, &runs)) {
                Some(known) => known.extend(runs),
                None => self.runs.push(runs),
            }
        }
    }
}

fn are_runs_of_one_tool(first: &[Observations], second: &[Observations]) -> bool {
    let Some((first, second)) = first.first().zip(second.first()) else { return false };
    first.tool == second.tool && first.thread.is_none() && second.thread.is_none()
}

fn number(observations: &Observations, name: MetricName) -> Option<f64> {
    match observations.readings.iter().find(|reading| reading.name == name)?.data {
        Data::Number(value) => Some(value),
        _ => None,
    }
}
