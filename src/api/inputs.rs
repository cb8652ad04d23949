//! Reads files, folders and recordings, recognising each by its content.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use super::{Error, files_under};
use crate::assemble::Setting;
use crate::engine::Timing;
use crate::import::{self, FORMATS, MAX_INPUT_BYTES, ParseError};
use crate::model::{Capture, Span};
use crate::store;

/// What to diagnose: recordings, other tools' output, and facts that no file holds.
#[derive(Debug, Default)]
pub struct Inputs {
    /// For each tool in each file, its runs.
    pub(super) sources: Vec<Vec<Capture>>,
    pub(super) settings: Vec<Setting>,
    /// The sources of each earlier run.
    pub(super) baselines: Vec<Vec<Vec<Capture>>>,
    pub(super) timing: Timing,
}

impl Inputs {
    /// No inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or every file under a folder. In a folder, one of no known format is skipped with a note.
    pub fn add_path(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        if !path.is_dir() {
            return self.add_bytes(&name, read_file(path)?);
        }
        let (mut skipped, before) = (Vec::new(), self.sources.len());
        for file in files_under(path)? {
            let name = file.display().to_string();
            if self.try_bytes(&name, read_file(&file)?)?.is_some() {
                skipped.push(name);
            }
        }
        if self.sources.len() == before {
            return Err(Error::input(
                &name,
                ParseError::new("this folder holds no file in a format that xio reads", formats()),
            ));
        }
        if !skipped.is_empty() {
            self.note(format!("Skipped, as not a format that xio reads: {}", skipped.join(", ")));
        }
        Ok(())
    }

    /// Adds a file's contents. Reports and errors call it `name`.
    pub fn add_bytes(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), Error> {
        let Some(start) = self.try_bytes(name, bytes)? else { return Ok(()) };
        let message = if start.is_empty() {
            "it is empty".into()
        } else {
            format!("not a format that xio reads; it begins `{start}`")
        };
        Err(Error::input(name, ParseError::at(1, message, formats())))
    }

    /// Adds an earlier run to judge this one against. In a folder, files of one tool are separate runs, and the others belong to each.
    pub fn add_baseline(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut earlier = Self::new();
        earlier.add_path(path)?;
        let mut by_tool: Vec<Vec<Capture>> = Vec::new();
        for runs in earlier.sources {
            match by_tool.iter_mut().find(|known| {
                known.first().zip(runs.first()).is_some_and(|(a, b)| a.tool == b.tool)
            }) {
                Some(known) => known.extend(runs),
                None => by_tool.push(runs),
            }
        }
        self.baselines.push(by_tool);
        Ok(())
    }

    /// Adds a fact or changes a rule's constant, as `--set` does: `[ENTITY.]NAME=VALUE`.
    pub fn set(&mut self, setting: &str) -> Result<(), Error> {
        let Some((target, value)) = setting
            .split_once('=')
            .filter(|(target, value)| !target.trim().is_empty() && !value.trim().is_empty())
        else {
            let error = ParseError::new(
                "expected NAME=VALUE",
                "write it like rated_iops=460k or nvme0n1.pci=3b:00.0",
            );
            return Err(Error::input(&format!("--set {setting}"), error));
        };
        let (entity, name) = target
            .trim()
            .rsplit_once('.')
            .map_or((None, target.trim()), |(entity, name)| (Some(entity.into()), name));
        let (data, scale) = import::user_value(value);
        self.settings.push(Setting {
            entity,
            name: name.into(),
            value: value.trim().into(),
            data,
            scale,
        });
        Ok(())
    }

    /// Judges only this part of the run, as `--from` and `--to` do.
    pub fn select(&mut self, from: Option<Duration>, to: Option<Duration>) {
        let seconds =
            |time: Option<Duration>, open: f64| time.map_or(open, |time| time.as_secs_f64());
        self.timing.span =
            Span { start: seconds(from, Span::ALL.start), end: seconds(to, Span::ALL.end) };
    }

    /// Judges the run at this step, as `--window` does, and not between its change points.
    pub fn window(&mut self, step: Duration) {
        self.timing.window = Some(step.as_secs_f64());
    }

    fn note(&mut self, note: String) {
        self.sources.push(vec![Capture { notes: vec![note], ..Capture::default() }]);
    }

    /// Returns the beginning of a file whose format is not known.
    fn try_bytes(&mut self, name: &str, bytes: Vec<u8>) -> Result<Option<String>, Error> {
        let bytes = import::decompress(bytes).map_err(|error| Error::input(name, error))?;
        if store::is_recording(&bytes) {
            return self.add_recording(name, &bytes).map(|()| None);
        }
        let (text, before) = (import::text(bytes), self.sources.len());
        self.add_text(name, &text).map_err(|error| Error::input(name, error))?;
        Ok((self.sources.len() == before).then(|| {
            text.trim_start().lines().next().unwrap_or_default().chars().take(40).collect()
        }))
    }

    fn add_text(&mut self, name: &str, text: &str) -> Result<(), ParseError> {
        for format in import::formats_in(text) {
            self.sources.push(
                format
                    .read(text)?
                    .into_iter()
                    .map(|run| Capture { source: name.into(), ..run })
                    .collect(),
            );
        }
        Ok(())
    }

    fn add_recording(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let recording = store::read(bytes).map_err(|error| {
            Error::input(name, ParseError::new(error.to_string(), error.help()))
        })?;
        self.sources.push(vec![Capture { source: name.into(), ..recording.capture }]);
        for output in &recording.outputs {
            // The samples are still good when the command's own report is not.
            if let Err(error) = self.add_text("the command's output", output) {
                self.note(format!("The command's output was not used: {}.", error.message));
            }
        }
        Ok(())
    }
}

fn formats() -> String {
    format!("xio reads its own recordings, {}", FORMATS.map(|format| format.name).join(", "))
}

fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::read(path, cause))?;
    Ok(bytes)
}
