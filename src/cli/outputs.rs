//! The files that `--output` names. xio replaces only its own earlier reports.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::is_same_file;

use crate::pipeline::{Error, Inputs};
use crate::report::Format;

/// No report is larger, so a file that is must be something else.
const MAX_REPORT_BYTES: u64 = 1 << 30;

pub struct Output {
    path: PathBuf,
    format: Format,
}

/// The reports that a command is to write. One that it does not get to write is removed, so that
/// an earlier run's verdict is never taken for this one's.
pub struct Outputs {
    unwritten: Vec<Output>,
}

/// What no report may take the place of.
pub struct Protected<'p> {
    pub inputs: &'p [PathBuf],
    /// The measured command, which may write files of its own.
    pub command: &'p [OsString],
}

impl Outputs {
    /// Each path has the format of its ending, which must be one of `formats`.
    pub fn claim(
        paths: &[PathBuf],
        formats: &[Format],
        protected: &Protected<'_>,
    ) -> Result<Self, Error> {
        Self::claim_as(paths, |path| format_of(path, formats), protected)
    }

    /// Finds out now whether each can be written, and empties the earlier reports.
    pub fn claim_as(
        paths: &[PathBuf],
        format_of: impl Fn(&Path) -> Result<Format, Error>,
        protected: &Protected<'_>,
    ) -> Result<Self, Error> {
        let mut outputs = Self { unwritten: Vec::new() };
        let mut first_refusal = None;
        // A refusal does not end the loop, since the other earlier reports are stale too.
        for path in paths {
            if outputs.paths().any(|claimed| claimed == path) {
                continue;
            }
            match format_of(path).and_then(|format| Output::claim(path, format, protected)) {
                Ok(output) => outputs.unwritten.push(output),
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        first_refusal.map_or(Ok(outputs), Err)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.unwritten.iter().map(|output| output.path.as_path())
    }

    pub fn include(&self, format: Format) -> bool {
        self.unwritten.iter().any(|output| output.format == format)
    }

    /// Writes all that it can, and gives the first failure.
    pub fn write(mut self, render: impl Fn(Format) -> Result<String, Error>) -> Result<(), Error> {
        let mut first_failure = None;
        self.unwritten.retain(|output| {
            let text = render(output.format).map(|text| output.format.signed_if_needed(text));
            let Err(failure) = text.and_then(|text| output.write(&text)) else { return false };
            first_failure.get_or_insert(failure);
            true
        });
        first_failure.map_or(Ok(()), Err)
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        self.unwritten.iter().for_each(Output::remove_stale_report);
    }
}

/// Removes the earlier reports at these paths, for a run that fails before it can claim them.
pub fn remove_stale_reports(paths: &[PathBuf]) {
    for path in paths {
        if let Some(format) = Format::of_file(&path.to_string_lossy()) {
            Output { path: path.clone(), format }.remove_stale_report();
        }
    }
}

pub fn format_of(path: &Path, formats: &[Format]) -> Result<Format, Error> {
    if let Some(format) = Format::of_file(&path.to_string_lossy())
        && formats.contains(&format)
    {
        return Ok(format);
    }
    let endings: Vec<&str> = formats.iter().map(|format| format.names().endings[0]).collect();
    let help = format!("end it in {}", endings.join(" or "));
    Err(refusal(path, "its ending names no format of this report", &help))
}

fn refusal(path: &Path, problem: &str, help: &str) -> Error {
    Error::usage(format!("--output {}: {problem}", path.display()), help)
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::usage(format!("cannot write {}: {error}", path.display()), "choose another --output")
}

impl Output {
    pub fn claim(path: &Path, format: Format, protected: &Protected<'_>) -> Result<Self, Error> {
        if protected.inputs.iter().any(|input| is_same_file(input, path).unwrap_or(false)) {
            return Err(refusal(path, "that is one of the inputs", "choose another name"));
        }
        if protected.command.iter().any(|argument| names_path(argument, path)) {
            return Err(refusal(path, "the command names that file too", "choose another name"));
        }
        if !folder_of(path).is_dir() {
            return Err(refusal(path, "its folder does not exist", "make the folder first"));
        }
        let output = Self { path: path.into(), format };
        output.check_replaceable()?;
        output.try_writing().map_err(|error| cannot_write(path, &error))?;
        Ok(output)
    }

    /// Empties an earlier report, or else tries the folder. A collector may read a `.prom` file at
    /// any time, so that stays until it is replaced.
    fn try_writing(&self) -> io::Result<()> {
        let exists = self.path.exists();
        if exists && !self.path.is_file() {
            // Opening a pipe would end its reader's input.
            return Ok(());
        }
        if !exists || self.format == Format::Prometheus {
            return tempfile::tempfile_in(folder_of(&self.path)).map(drop);
        }
        File::create(&self.path).map(drop)
    }

    fn check_replaceable(&self) -> Result<(), Error> {
        if self.path.is_dir() {
            return Err(refusal(&self.path, "that is a folder", "give the name of a file"));
        }
        if self.path.is_file() && !self.holds_only_a_report() {
            let problem = "the file exists, and is no report of xio's";
            let help = "choose another name, or remove the file first";
            return Err(refusal(&self.path, problem, help));
        }
        Ok(())
    }

    fn holds_only_a_report(&self) -> bool {
        if !self.path.metadata().is_ok_and(|file| file.len() <= MAX_REPORT_BYTES) {
            return false;
        }
        let Ok(text) = fs::read_to_string(&self.path) else { return false };
        // An empty file has nothing to lose.
        if text.is_empty() {
            return true;
        }
        if !self.format.is_own_report(&text) {
            return false;
        }
        // A tool's output may stand where a text report has its summary.
        let holds_results =
            self.format == Format::Text && Inputs::new().add_bytes("", text.into()).is_ok();
        !holds_results
    }

    /// The measured command may have made the file since it was claimed, so it is checked again.
    pub fn write(&self, text: &str) -> Result<(), Error> {
        self.check_replaceable()?;
        let written = if self.format == Format::Prometheus && !self.path.is_symlink() {
            replace_at_once(&self.path, text)
        } else {
            fs::write(&self.path, text)
        };
        written.map_err(|error| {
            // What was written is only a part of a report, and may lack the part that failed.
            if self.path.is_file() {
                let _ = File::create(&self.path);
            }
            cannot_write(&self.path, &error)
        })
    }

    fn remove_stale_report(&self) {
        if self.path.is_file() && self.holds_only_a_report() {
            // Emptying it reaches a file behind a link too. If neither works, the error that
            // brought xio here is still the one to show.
            let _ = File::create(&self.path);
            if !self.path.is_symlink() {
                let _ = fs::remove_file(&self.path);
            }
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether an argument is the path, or an option with the path as its value.
fn names_path(argument: &OsString, path: &Path) -> bool {
    let argument = argument.to_string_lossy();
    let value = argument.rsplit('=').next().unwrap_or_default();
    !value.is_empty() && std::path::absolute(value).ok() == std::path::absolute(path).ok()
}

fn replace_at_once(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = tempfile::Builder::new()
        .suffix(".tmp")
        .make_in(folder_of(path), |draft| File::create_new(draft))?;
    draft.write_all(text.as_bytes())?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}
