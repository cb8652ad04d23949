//! The library's face: files in, a report out. It joins the stages and does their I/O.

mod error;
mod inputs;
mod rules;

pub use error::Error;
pub use inputs::Inputs;
pub use rules::Rules;

use crate::engine::{self, Overrides};
use crate::model::Run;
use crate::report::{Colour, Detail, Report};

/// Checks every rule against the inputs, and ranks the findings.
pub fn diagnose(rules: &Rules, inputs: &Inputs) -> Result<Report, Error> {
    let (runs, overrides) = prepare(rules, inputs)?;
    Ok(Report::new(&engine::diagnose(&rules.program, &runs, &overrides))?)
}

impl Report {
    /// The report as `xio diagnose` prints it, 80 columns wide.
    pub fn to_text(&self, detail: Detail, colour: Colour) -> Result<String, Error> {
        Ok(self.text(detail, colour)?)
    }
}

/// The inputs as Runs, and the settings that are for constants.
pub(crate) fn prepare(rules: &Rules, inputs: &Inputs) -> Result<(Vec<Run>, Overrides), Error> {
    let (overrides, facts) = rules.split_settings(&inputs.settings)?;
    Ok((crate::assemble::assemble(&rules.program.vocabulary, &inputs.sources, &facts)?, overrides))
}

/// The files under a folder, in order of name, leaving out hidden ones. Links to folders are not followed.
fn files_under(folder: &std::path::Path) -> Result<Vec<std::path::PathBuf>, Error> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|cause| Error::read(folder, cause))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    let mut files = Vec::new();
    for entry in
        entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(files_under(&entry.path())?);
        } else if entry.path().is_file() {
            files.push(entry.path());
        }
    }
    Ok(files)
}
