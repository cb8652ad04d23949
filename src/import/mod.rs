//! Other tools' output to captures. Portable, and knows the vocabulary only by name.

mod command_line;
mod dd;
mod decode;
mod fio;
#[cfg(target_os = "linux")]
pub mod linux;
mod metrics_csv;
mod mlc;
mod number;
mod pci;
mod pcm;
mod perf;
mod spdk;
mod stream;
mod table;

#[cfg(target_os = "linux")]
pub use command_line::arguments;
pub use decode::{MAX_INPUT_BYTES, decompress, text};
pub use metrics_csv::user_value;

use crate::model::Capture;

/// One capture for each separate run that the text holds.
type Runs = Result<Vec<Capture>, ParseError>;

pub struct Format {
    pub name: &'static str,
    detect: fn(&str) -> bool,
    read: fn(&str) -> Runs,
}

pub const FORMATS: [Format; 12] = [
    Format { name: "fio", detect: fio::detect, read: fio::read },
    Format { name: "SPDK perf and bdevperf", detect: spdk::detect, read: spdk::read },
    Format { name: "dd", detect: dd::detect, read: dd::read },
    Format { name: "lspci -vv", detect: pci::lspci::detect, read: pci::lspci::read },
    Format { name: "perf stat", detect: perf::detect, read: perf::read },
    Format { name: "pcm-pcie", detect: pcm::pcie::detect, read: pcm::pcie::read },
    Format { name: "pcm-iio", detect: pcm::iio::detect, read: pcm::iio::read },
    Format { name: "pcm-memory", detect: pcm::memory::detect, read: pcm::memory::read },
    Format { name: "pcm-numa", detect: pcm::numa::detect, read: pcm::numa::read },
    Format { name: "Intel MLC", detect: mlc::detect, read: mlc::read },
    Format { name: "STREAM", detect: stream::detect, read: stream::read },
    Format { name: "metrics CSV", detect: metrics_csv::detect, read: metrics_csv::read },
];

/// The formats that a text holds. A log can hold several.
pub fn formats_in(text: &str) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(move |format| (format.detect)(text))
}

impl Format {
    pub fn read(&self, text: &str) -> Runs {
        let mut runs = (self.read)(text)?;
        runs.retain(|run| !run.is_empty() || !run.notes.is_empty());
        if runs.is_empty() {
            let message = format!("this looks like {} output, but it holds no results", self.name);
            return Err(ParseError::at(
                text.lines().count().max(1),
                message,
                "check that the tool finished and that the whole output was saved",
            ));
        }
        Ok(runs)
    }
}

/// What was found where, and what to do about it.
#[derive(Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: Option<usize>,
    pub message: String,
    pub help: String,
}

impl ParseError {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), help: help.into() }
    }

    pub fn at(line: usize, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(message, help) }
    }

    /// A line of a tool's output that is not as the tool prints it.
    fn damaged(line: usize, expected: &str, found: &str) -> Self {
        let found: String = found.trim().chars().take(60).collect();
        Self::at(
            line,
            format!("expected {expected}, found `{found}`"),
            "the line is cut or was edited: restore it, or save the output again",
        )
    }
}

/// Lines with their numbers, from 1.
fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines())
}
