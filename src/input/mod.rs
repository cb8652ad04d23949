//! Opens paths, folders and Prometheus, and picks the reader for each stream.
//! It knows no one tool's habits.

mod archive;
mod clean;
mod command;
mod compression;
mod file;
pub mod folder;
mod log_prefix;
mod other_output;
mod pieces;
#[cfg(feature = "prometheus")]
pub mod prometheus;
pub mod roster;
mod sources;

use std::io;
use std::path::{Path, PathBuf};

pub use clean::plain_text;
pub use command::{CommandResults, read_job_file};
pub use compression::unpacked;
pub use pieces::decoded;
pub use sources::{Progress, Sources};

pub use crate::import::Formats;
use crate::import::ParseError;
use crate::model::Flaw;

#[derive(Debug)]
pub enum InputError {
    Read { path: PathBuf, cause: io::Error },
    Content { source: String, error: ParseError },
}

impl InputError {
    pub fn read(path: &Path, cause: io::Error) -> Self {
        Self::Read { path: path.into(), cause }
    }

    pub fn content(source: &str, error: ParseError) -> Self {
        Self::Content { source: source.into(), error }
    }

    /// The same, for an input that the diagnosis goes on without.
    pub fn into_flaw(self) -> Flaw {
        let (source, reason) = match self {
            Self::Read { path, cause } => (path.display().to_string(), cause.to_string()),
            Self::Content { source, error } => (source, error.message),
        };
        Flaw::Unreadable { source, reason: Some(reason) }
    }
}
