//! Makes a recording fit to share.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;

use super::Error;
use super::sources::Sources;
use crate::import::{ParseError, Pieces};
use crate::model::{Redactor, kinds};
use crate::store;

/// `name` is for errors.
pub fn redact_recording(name: &str, stream: impl Read) -> Result<Vec<u8>, Error> {
    let refuse = |message: String, help: &str| Error::input(name, ParseError::new(message, help));
    let mut pieces =
        Pieces::new(stream, &|_| {}).map_err(|cause| Error::read(name.as_ref(), cause))?;
    let bytes = pieces.rest_after(Vec::new()).map_err(|error| Error::input(name, error))?;
    if !store::is_recording(&bytes) {
        return Err(refuse(
            "this is not a recording".into(),
            "for other files, share the report of xio diagnose --redact",
        ));
    }
    let recording = store::read(&bytes).map_err(|error| refuse(error.to_string(), error.help()))?;
    let mut printed = Sources::default();
    for output in &recording.outputs {
        // A diagnosis does without a report that cannot be read, too.
        let _ = printed.add_named(name, output.as_bytes(), None);
    }
    let mut results: Vec<_> = printed.runs.into_iter().flatten().collect();
    for capture in &mut results {
        // The recording's own samples of these are better.
        capture.readings.retain(|reading| {
            [kinds::JOB, kinds::TRANSFER].contains(&reading.entity.kind.as_str())
        });
    }
    // It is random, and lasts until this machine restarts.
    let secret = std::fs::read_to_string("/proc/sys/kernel/random/boot_id")
        .unwrap_or_else(|_| RandomState::new().hash_one(0).to_string());
    store::redact(&bytes, &recording, &results, Redactor::with_secret(secret))
        .map_err(|error| refuse(error.to_string(), "make a new recording"))
}
