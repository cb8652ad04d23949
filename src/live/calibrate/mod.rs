//! Measures the limits of this machine's memory, and of a disk.

mod aio;
pub(super) mod bandwidth;
mod copies;
pub(super) mod cpus;
pub(super) mod disk;
pub(super) mod kernels;
mod latency;
mod memory;
pub(super) mod region;
pub(super) mod sizes;

use std::path::Path;
use std::{fs, io};

use serde::Serialize;

pub use copies::time_copies;

use crate::engine::MetricRow;
use crate::model::{Link, Observations};
use crate::pipeline::Error;
use crate::pipeline::metrics::{self, Figures};
use crate::report::{Samples, metrics_csv, metrics_json, notes};
use disk::Disk;

/// The first line of a saved calibration, by which it is told from any other file.
const TITLE: &str = "# xio calibrate";

/// Hears what is about to be measured.
type Progress = fn(&str);

/// What was measured, and what the formulas make of it.
pub struct Calibration {
    rows: Vec<MetricRow>,
    links: Vec<Link>,
    notes: Vec<String>,
}

/// Measures the memory, and then the disk that `disk_path` is or lies on.
pub fn calibrate(disk_path: Option<&Path>, progress: Progress) -> Result<Calibration, Error> {
    // The disk is opened first, so that a bad path is refused before the long measurements.
    let disk = match disk_path {
        Some(path) => Some((path, Disk::open(path).map_err(|error| cannot_sweep(path, &error))?)),
        None => None,
    };
    let mut observations = Observations::new("calibrate");
    memory::measure(&mut observations, progress).map_err(|error| {
        Error::usage(format!("cannot calibrate: {error}"), "free some memory, and try again")
    })?;
    if let Some((path, disk)) = disk {
        disk.sweep(&mut observations, progress).map_err(|error| cannot_sweep(path, &error))?;
    }
    Ok(Calibration {
        notes: notes::sentences(&observations.notes),
        links: observations.links.clone(),
        rows: metrics::rows_of(observations)?,
    })
}

fn cannot_sweep(path: &Path, error: &io::Error) -> Error {
    Error::usage(
        format!("cannot sweep {}: {error}", path.display()),
        "give a block device, as root, or a large file that has been written",
    )
}

/// What the template of a calibration sees.
#[derive(Serialize)]
pub struct View<'c> {
    all: Figures,
    notes: &'c [String],
}

impl Calibration {
    pub fn view(&self) -> View<'_> {
        View { all: metrics::figures(&self.rows), notes: &self.notes }
    }

    pub fn to_json(&self) -> String {
        metrics_json(&self.rows, &self.notes, Samples::LeftOut)
    }
}

/// Where a calibration is to be saved, as a metrics CSV.
pub struct OutputFile<'p> {
    pub path: &'p Path,
}

impl<'p> OutputFile<'p> {
    /// Refuses a path that holds anything but an earlier calibration, or that has no folder.
    pub fn claim(path: &'p Path) -> Result<Self, Error> {
        let is_replaceable = |text: String| text.is_empty() || text.starts_with(TITLE);
        if path.is_dir() || (path.is_file() && !fs::read_to_string(path).is_ok_and(is_replaceable))
        {
            let message = format!("{} exists, and is no calibration", path.display());
            return Err(Error::usage(message, "choose another name, or remove it first"));
        }
        if path.parent().is_some_and(|folder| folder != Path::new("") && !folder.is_dir()) {
            let message = format!("the folder of {} does not exist", path.display());
            return Err(Error::usage(message, "choose another --output"));
        }
        Ok(Self { path })
    }

    pub fn write(&self, calibration: &Calibration) -> Result<(), Error> {
        let table = metrics_csv(&calibration.rows, &calibration.links);
        fs::write(self.path, format!("{TITLE}\n{table}")).map_err(|error| {
            let message = format!("cannot write {}: {error}", self.path.display());
            Error::usage(message, "choose another --output")
        })
    }
}
