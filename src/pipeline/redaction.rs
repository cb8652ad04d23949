//! Makes a recording fit to share.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{ErrorKind, Read};
use std::path::Path;

use super::{Error, Formats};
use crate::input::{self, Sources};
use crate::model::{Flaw, Observations, kind};
use crate::redact::{self, Redactor};
use crate::store;

/// The secret behind the stand-ins. It is random, and lasts until this machine restarts.
const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";

/// A redacted copy of the recording in a file, which may be compressed.
pub fn redact_file(path: &Path, formats: &Formats) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let stream = File::open(path).and_then(input::unpacked);
    match stream.and_then(|mut stream| stream.read_to_end(&mut bytes)) {
        // A file that was cut short is redacted as far as it goes.
        Err(cause) if cause.kind() != ErrorKind::UnexpectedEof => Err(Error::read(path, cause)),
        _ => redact_recording(&path.display().to_string(), &bytes, formats),
    }
}

/// A redacted copy of a recording. Errors call it `name`.
pub fn redact_recording(name: &str, bytes: &[u8], formats: &Formats) -> Result<Vec<u8>, Error> {
    if !store::is_recording(bytes) {
        let help = "for other files, share the report of xio diagnose --redact";
        return Err(Error::input(name, "this is not a recording", help));
    }
    let recording =
        store::read(bytes).map_err(|error| Error::input(name, error.to_string(), error.help()))?;
    let results: Vec<Observations> =
        recording.outputs.iter().flat_map(|text| results_in(text, formats)).collect();
    let secret =
        fs::read_to_string(BOOT_ID).unwrap_or_else(|_| RandomState::new().hash_one(0).to_string());
    let redactor = Redactor::with_secret(secret);
    redact::redact_recording(bytes, &recording.observations, &results, redactor)
        .map_err(|error| Error::input(name, error.to_string(), "make a new recording"))
}

/// A benchmark's own results. For all else, the recording's samples are better.
fn results_in(output: &str, formats: &Formats) -> Vec<Observations> {
    let mut sources = Sources::reading(formats.clone());
    let outcome = sources.add_stream("the command's output", output.as_bytes());
    let mut about_output = Observations { notes: sources.notes, ..Observations::default() };
    if outcome.is_err() {
        about_output.note(Flaw::CommandOutputUnusable { reason: None });
    }
    let mut results: Vec<Observations> = sources.runs.into_iter().flatten().collect();
    for observations in &mut results {
        let benchmarks = [kind::JOB, kind::JOB_PART, kind::TRANSFER];
        observations.readings.retain(|reading| benchmarks.contains(&reading.entity.kind.as_str()));
    }
    results.push(about_output);
    results
}
