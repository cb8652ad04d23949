//! What a diagnosis is given.

use std::collections::HashSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Error, Formats, Rules, settings};
use crate::analysis::figures::Pictures;
use crate::assemble::Setting;
use crate::engine::Timing;
use crate::input::folder::is_visible_below;
use crate::input::roster::{FleetRecordings, Member, find_fleet, recordings};
use crate::input::{Progress, Sources};
use crate::model::{Note, Observations, Span};

/// What to diagnose: recordings, other tools' output, and facts that no file holds.
///
/// Each input's format is told from its content, and the inputs are joined into one run.
///
/// ```
/// let mut inputs = xio::Inputs::new();
/// inputs.add_path("examples/pcie-link/fio.txt")?;
/// inputs.add_path("examples/pcie-link/lspci.txt")?;
/// inputs.set("rated_bandwidth=6.4GB/s")?;
/// # Ok::<(), xio::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Inputs {
    pub(super) sources: Sources,
    pub(super) settings: Vec<Setting>,
    /// What each path of the baseline holds.
    pub(super) baselines: Vec<Sources>,
    /// If the inputs are a fleet, the members of each run of the baseline. The first run is that of
    /// the recordings that were named one by one, and may be empty.
    pub(super) baseline_fleets: Vec<Vec<Member>>,
    pub(super) pictures: Pictures,
    /// The canonical paths of the reports that this run is to write.
    reports: Vec<PathBuf>,
    pub(super) timing: Timing,
    pub(super) redacted: bool,
    /// Hosts that are read only when they are diagnosed.
    pub(super) members: Vec<Member>,
    #[cfg(feature = "prometheus")]
    pub(super) history: Option<crate::input::prometheus::History>,
}

impl Inputs {
    /// No inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// No inputs yet. They may also be in the formats that these rules declare `readers` for.
    pub fn for_rules(rules: &Rules) -> Self {
        Self::reading(rules.formats())
    }

    pub(crate) fn reading(formats: Formats) -> Self {
        Self { sources: Sources::reading(formats), ..Self::default() }
    }

    /// Adds a file, or every file under a folder.
    ///
    /// In a folder, a file of no known format is skipped with a note, and recordings of several
    /// hosts are diagnosed as a fleet.
    pub fn add_path(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.add_paths(&[path.as_ref().into()])
    }

    /// Adds the paths together. Recordings of several hosts or ranks among them are a fleet.
    pub(crate) fn add_paths(&mut self, paths: &[PathBuf]) -> Result<(), Error> {
        let fleet = find_fleet(paths, &self.sources.excluded)?;
        let Some(FleetRecordings { members, others }) = fleet else { return self.add_host(paths) };
        self.members.extend(members);
        for entry in others {
            if paths.iter().any(|path| path == entry.path()) {
                self.sources.add_path(entry.path())?;
            } else if let Err(error) = self.sources.add_entries(vec![entry]) {
                self.sources.notes.push(error.into_flaw().into());
            }
        }
        Ok(())
    }

    /// Adds paths that are all taken to be of one host.
    pub(crate) fn add_host(&mut self, paths: &[PathBuf]) -> Result<(), Error> {
        Ok(paths.iter().try_for_each(|path| self.sources.add_path(path))?)
    }

    /// Keeps a file or a folder out of any folder of inputs that is added from now on.
    pub(crate) fn exclude(&mut self, path: &Path) {
        self.sources.excluded.extend(fs::canonicalize(path));
    }

    /// Keeps a report of this run out of the baseline's folders too.
    pub(crate) fn exclude_report(&mut self, path: &Path) {
        self.exclude(path);
        self.reports.extend(fs::canonicalize(path));
    }

    /// Adds a file's contents. Reports and errors call it `name`.
    pub fn add_bytes(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), Error> {
        self.add_stream(name, &bytes[..])
    }

    pub(crate) fn add_stream(&mut self, name: &str, stream: impl Read) -> Result<(), Error> {
        Ok(self.sources.add_stream(name, stream)?)
    }

    /// Puts a live window in the place of the last one. It is judged whole, without phases.
    #[cfg(live)]
    pub(crate) fn replace_with_window(&mut self, observations: Observations) {
        self.sources.runs.clear();
        self.sources.add_recorded(Observations { source: "recording".into(), ..observations });
        self.timing.window = Some(f64::MAX);
        self.skip_pictures();
    }

    pub(crate) fn report_progress(&mut self, progress: Progress) {
        self.sources.progress = Some(progress);
    }

    /// Adds an earlier run to judge this one against.
    ///
    /// In a folder, files of one tool are separate runs, and the others belong to each. A file
    /// that has been added as an input is no part of the baseline. If the inputs are a fleet, a
    /// folder holds the recordings of one earlier run of it.
    pub fn add_baseline(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        if self.members.len() > 1 {
            return self.add_baseline_fleet(path);
        }
        let canonical = fs::canonicalize(path).unwrap_or_default();
        let is_own_file = |file: &&PathBuf| path.is_dir() && is_visible_below(file, &canonical);
        let mut own_files: Vec<&PathBuf> = self.sources.files.iter().filter(is_own_file).collect();
        let own_baseline = || {
            let help = "give --baseline the files of earlier runs";
            Error::input(path.display(), "a run cannot be its own baseline", help)
        };
        if self.sources.files.contains(&canonical) {
            return Err(own_baseline());
        }
        let mut earlier = Sources {
            progress: self.sources.progress,
            skips_damaged_files: true,
            ..Sources::reading(self.sources.formats.clone())
        };
        earlier.excluded = self.sources.files.clone();
        earlier.excluded.extend(self.reports.iter().cloned());
        // Two paths of the baseline may hold the same file, which is still one run.
        earlier.files = self.baselines.iter().flat_map(|known| known.files.clone()).collect();
        own_files.sort();
        for file in &own_files {
            let source = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            earlier.notes.push(Note::RunLeftOutOfBaseline { source });
        }
        match earlier.add_path(path) {
            Err(_) if !own_files.is_empty() && earlier.runs.is_empty() => {
                return Err(own_baseline());
            }
            outcome => outcome?,
        }
        earlier.separate_runs();
        self.baselines.push(earlier);
        Ok(())
    }

    fn add_baseline_fleet(&mut self, path: &Path) -> Result<(), Error> {
        let mut members = recordings(&[path.into()], &HashSet::new())?.members;
        let canonical = |member: &Member| fs::canonicalize(member.path.as_ref()?).ok();
        let own: HashSet<PathBuf> = self.members.iter().filter_map(canonical).collect();
        members.retain(|member| canonical(member).is_none_or(|file| !own.contains(&file)));
        if members.is_empty() {
            let message = "it holds no recording of an earlier run";
            let help = "give --baseline a folder with a recording of each host";
            return Err(Error::input(path.display(), message, help));
        }
        if self.baseline_fleets.is_empty() {
            self.baseline_fleets.push(Vec::new());
        }
        if path.is_dir() {
            self.baseline_fleets.push(members);
        } else {
            self.baseline_fleets[0].extend(members);
        }
        Ok(())
    }

    pub(super) fn has_baseline(&self) -> bool {
        !self.baselines.is_empty() || !self.baseline_fleets.is_empty()
    }

    /// Saves the time that a page's pictures take, where no page is to be written.
    pub(crate) fn skip_pictures(&mut self) {
        self.pictures = Pictures::Skipped;
    }

    /// Takes files of one tool to be separate runs, as in a baseline.
    pub(crate) fn separate_runs(&mut self) {
        self.sources.separate_runs();
    }

    /// Keeps host names, addresses, paths and command lines out of the report, as `--redact` does.
    pub fn redact(&mut self) {
        self.redacted = true;
    }

    /// Adds a fact or changes a rule's constant, as `--set` does: `[ENTITY.]NAME=VALUE`.
    pub fn set(&mut self, setting: &str) -> Result<(), Error> {
        self.settings.push(settings::parse(setting)?);
        Ok(())
    }

    /// Judges only this part of the run, as `--from` and `--to` do.
    pub fn select(&mut self, from: Option<Duration>, to: Option<Duration>) {
        self.timing.span = Span {
            start: from.map_or(Span::ALL.start, |from| from.as_secs_f64()),
            end: to.map_or(Span::ALL.end, |to| to.as_secs_f64()),
        };
    }

    /// Judges the run at this step, as `--window` does, and not between its change points.
    pub fn window(&mut self, step: Duration) {
        self.timing.window = Some(step.as_secs_f64());
    }
}
