//! Turns other tools' output into [`Observations`]. A reader is given text, and knows nothing of
//! paths, archives or encodings.
//!
//! # Adding a reader
//!
//! Most formats need only lines of data, in `rules/readers`. For any other:
//!
//! 1. Write one file with `pub fn detect(text: &str) -> bool` and
//!    `pub fn read(text: &str) -> Runs`. [`dd`] is a short example.
//! 2. Add its `mod` line below.
//! 3. Add its row to the table in `formats.rs`.
//!
//! `detect` sees every input, so it must be quick, and look for text that only this tool prints.
//! `read` converts to base units (bytes, seconds, shares of 1), and names what it found with the
//! constants in [`crate::model::kind`], [`crate::model::metric`] and [`crate::model::relation`].
//!
//! | To | Use |
//! |---|---|
//! | Add a value, a job or a link | the methods of [`Observations`] |
//! | Read a number in any locale, or the one after a label | [`crate::model::number`] |
//! | Read a number with its unit, such as `3.2GB/s` | [`crate::model::Quantity::parse`] |
//! | Go through the lines, and refuse a broken one | [`numbered`], [`ParseError::damaged`] |
//! | Read output that may be too large to hold | [`Lines`] |
//! | Read a date or a time of day | [`clock`] |
//! | Find JSON among other output | [`json`] |
//! | Read the command line that was saved with the output | [`command_line::arguments`] |
//! | Make series from rows that come at intervals | [`table::Table`] |
//! | Read running totals that were printed several times | [`snapshots::Snapshots`] |

// What the readers share.
mod clock;
mod command_line;
mod decimal_mark;
mod error;
mod formats;
mod json;
mod lines;
mod snapshots;
mod table;

// The readers.
mod dd;
mod declared;
mod fio;
mod hwloc;
mod lscpu;
pub mod machine;
mod metrics_csv;
mod mlc;
pub mod network;
mod numactl;
mod numastat;
mod nvme;
mod otf2;
pub mod packets;
mod pci;
mod pcm;
mod perf;
mod pqos;
mod profet;
pub mod profiles;
pub mod prometheus;
mod spdk;
mod strace;
mod stream;
mod sysstat;
mod vtune;

pub use command_line::files_of_command;
pub use error::ParseError;
pub use fio::log::may_be_empty;
pub use formats::{Format, Formats, is_tool_error};
pub use lines::Lines;
pub use metrics_csv::user_value;

use crate::model::Observations;
use lines::numbered;

/// What a reader returns: an item for each separate run, or each snapshot, that the text holds.
pub type Runs = Result<Vec<Observations>, ParseError>;
