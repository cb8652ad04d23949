//! `xio record`.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::Status;
use super::measuring::MeasuringOptions;
use crate::pipeline::Error;
use crate::pipeline::redaction::redact_recording;
use crate::report::Format;

const EXAMPLES: &str = "\
Examples:
  xio record -o run.xio -- fio job.fio
  xio record -o idle.xio --duration 5min --interval 5s
  mpirun xio record -o 'runs/{host}-{rank}.xio' -- ./app
  xio diagnose run.xio";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The recording to make; it must not exist yet. {host} and {rank} are filled in
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Leave out host names, addresses, paths and command lines; the file is then written at the
    /// end
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    measuring: MeasuringOptions,
    #[command(flatten)]
    readers: super::options::ReaderOptions,
}

#[cfg(live)]
pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    use std::fs;

    use super::terminal::{tell, tell_saved};
    use crate::live::recording::{compact_file, holds_samples, path_for_this_host};
    use crate::report::printable;

    let filled_in = path_for_this_host(&arguments.output);
    let path = filled_in.as_ref().unwrap_or(&arguments.output);
    // Every host of a job needs the folder, so it is made too.
    if let Some(folder) = filled_in.as_deref().and_then(Path::parent) {
        fs::create_dir_all(folder).map_err(|error| cannot_create(path, &error))?;
    }
    let outcome = record_into(create(path)?, path, arguments);
    if outcome.is_ok() {
        // If this fails, as on a full disk, the recording stays whole as it is.
        let _ = compact_file(path);
        tell_saved(path);
    } else if holds_samples(path) {
        let name = printable(&path.display().to_string());
        tell(&format!("{name} holds the run up to this error, and can be diagnosed."));
    } else {
        // The file is worth nothing, and a second try needs its name.
        let _ = fs::remove_file(path);
    }
    outcome
}

#[cfg(not(live))]
pub fn run(_: &Arguments) -> Result<Status, Error> {
    Err(super::measuring::unavailable("record there, and diagnose the file here"))
}

fn record_into(file: File, path: &Path, arguments: &Arguments) -> Result<Status, Error> {
    let formats = arguments.readers.formats()?;
    if !arguments.redact {
        return arguments.measuring.record(file, Format::Text, formats);
    }
    let mut recording = Vec::new();
    let status = arguments.measuring.record(&mut recording, Format::Text, formats.clone())?;
    save(file, path, &redact_recording("the recording", &recording, &formats)?)?;
    Ok(status)
}

/// Creates the file of a recording, which never replaces another.
pub fn create(path: &Path) -> Result<File, Error> {
    File::create_new(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Error::usage(
            format!("{} already exists", path.display()),
            "choose another name, or remove it first",
        ),
        _ => cannot_create(path, &error),
    })
}

fn cannot_create(path: &Path, error: &io::Error) -> Error {
    Error::usage(format!("cannot create {}: {error}", path.display()), "choose another --output")
}

pub fn save(mut file: File, path: &Path, recording: &[u8]) -> Result<(), Error> {
    file.write_all(recording).map_err(|error| {
        Error::usage(format!("cannot write {}: {error}", path.display()), "free some space")
    })
}
