//! A measured command's results: what it printed, and the report file that it wrote.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{decoded, plain_text};
use crate::import::{self, Formats};
use crate::model::{mask_named_secrets, masked_command_line};

const MAX_JOB_FILE_BYTES: u64 = 1 << 20;

pub struct CommandResults {
    /// The command line and any job files, from which the readers take the options.
    preamble: String,
    /// The file that the command reports to, and when that was last changed before the run.
    report_file: Option<(PathBuf, Option<SystemTime>)>,
}

impl CommandResults {
    pub fn before_run(words: &[String]) -> Self {
        let line = masked_command_line(words).replace('\n', " ");
        let files = import::files_of_command(&line);
        let mut preamble = format!("$ {line}\n");
        for job in files.jobs.iter().filter_map(|path| read_job_file(path)) {
            preamble += &mask_named_secrets(&job);
            preamble.push('\n');
        }
        Self { preamble, report_file: files.report.map(|path| (path.clone(), modified(&path))) }
    }

    /// The text to keep. Output in no known format is not kept, since it may be private.
    pub fn after_run(self, printed: Vec<Vec<u8>>, formats: &Formats) -> Option<String> {
        let written = self.report_file.filter(|(path, before)| modified(path) > *before);
        let written = written.and_then(|(path, _)| fs::read(path).ok());
        let texts = written.iter().chain(&printed).map(|bytes| plain_text(text_of(bytes)));
        let reports: Vec<String> =
            texts.filter(|text| formats.found_in(text).next().is_some()).collect();
        (!reports.is_empty()).then(|| self.preamble + &mask_named_secrets(&reports.join("\n")))
    }
}

/// The text of a file that may be one of fio's job files.
pub fn read_job_file(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > MAX_JOB_FILE_BYTES {
        return None;
    }
    let text = fs::read_to_string(path).ok()?;
    let has_section = text.contains(']');
    has_section.then_some(text)
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file)?.modified().ok()
}

fn text_of(bytes: &[u8]) -> String {
    let mut text = String::new();
    // Reading from memory cannot fail.
    let _ = decoded(bytes).read_to_string(&mut text);
    text
}
