//! Makes recordings of this machine, and says what can be recorded on it.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::{Echo, HardwareEvents, Request};
use crate::input::CommandResults;
use crate::pipeline::Error;
use crate::record::{self, Place, Plan, RecordError, Target};
use crate::store;

/// How long to record for when there is no command to wait for.
const DEFAULT_DURATION: Duration = Duration::from_secs(5);
/// A smaller recording is read in a few milliseconds as it is, and every release of xio opens it.
const LEAST_COMPACTED_BYTES: u64 = 1 << 20;

/// What went wrong in a run whose recording is whole all the same.
pub struct Recorded {
    /// The command failed or was interrupted.
    pub command_failed: bool,
    /// Why the command's output could not be passed on.
    pub output_error: Option<io::Error>,
    /// The progress file never held a number.
    pub progress_error: Option<Error>,
}

/// Records into `sink`. `echo` says where the command's standard output is passed on to.
pub fn record(request: &Request, echo: Echo, sink: impl Write) -> Result<Recorded, Error> {
    let mut plan = request.plan(echo)?;
    if request.command.is_empty() {
        plan.duration.get_or_insert(DEFAULT_DURATION);
    }
    let words: Vec<String> =
        request.command.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let results = CommandResults::before_run(&words);
    let outcome =
        record::record(&plan, sink, |printed| results.after_run(printed, &request.formats))?;
    Ok(Recorded {
        command_failed: outcome.command_failed,
        output_error: outcome.output_error,
        progress_error: outcome.unread_progress.map(|path| RecordError::NoProgress(path).into()),
    })
}

/// The shortest recording of this machine, which is enough to show its hardware.
pub fn snapshot() -> Result<Vec<u8>, Error> {
    let request = Request { duration: Some(Duration::from_millis(1)), ..Request::default() };
    let mut recording = Vec::new();
    record(&request, Echo::Stdout, &mut recording)?;
    Ok(recording)
}

/// A recording of the machine's counters alone, at any interval.
pub(super) fn of_counters(request: &Request) -> Result<Vec<u8>, Error> {
    let plan = Plan { target: Target::Counters, stacks: false, ..request.plan(Echo::Stderr)? };
    let mut recording = Vec::new();
    record::record(&plan, &mut recording, |_| None)?;
    Ok(recording)
}

/// Whether the file that a failed recording left behind can be diagnosed.
pub fn holds_samples(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| store::read(&bytes).is_ok())
}

/// The path with `{host}` and `{rank}` filled in, or `None` if it has neither.
/// Without a launcher such as mpirun, the rank is 0.
pub fn path_for_this_host(pattern: &Path) -> Option<PathBuf> {
    let pattern = pattern.to_str()?;
    if !pattern.contains("{host}") && !pattern.contains("{rank}") {
        return None;
    }
    let host = rustix::system::uname().nodename().to_string_lossy().replace('/', "_");
    let rank = Place::find().rank.unwrap_or(0).to_string();
    Some(pattern.replace("{rank}", &rank).replace("{host}", &host).into())
}

/// What can be measured on the machine whose `proc` and `sys` are under `root`.
pub fn examine(root: &Path, events: &HardwareEvents) -> Result<impl Serialize + use<>, Error> {
    if !root.join("proc/cpuinfo").exists() {
        let message = format!("{} holds no proc/cpuinfo", root.display());
        return Err(Error::usage(message, "give the folder that has proc and sys in it"));
    }
    Ok(record::examine(root, &events.tables()?))
}

/// Puts a finished recording's values into columns. It replaces the file at once or not at all.
pub fn compact_file(path: &Path) -> io::Result<()> {
    let appended = File::open(path)?;
    let metadata = appended.metadata()?;
    if metadata.len() < LEAST_COMPACTED_BYTES {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new().prefix(".xio-").tempfile_in(folder)?;
    store::compact(BufReader::new(appended), BufWriter::new(&mut draft))?;
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
