//! nvme-cli's `list`, `list-subsys`, `id-ctrl` and `smart-log`, as text and as JSON.

mod listing;
mod log;

use serde_json::Value;

use super::snapshots::Snapshots;
use super::{Runs, json};
use crate::model::number::starts_with_digit;
use crate::model::{EntityKey, kind};
use log::LogReader;

/// Text that only nvme-cli prints.
const MARKS: [&str; 7] = [
    "Thermal Management T2",
    "NVME Identify Controller",
    "Smart Log for NVME",
    "data_units_written",
    "\"mdts\"",
    "\"ModelNumber\"",
    "nvme-subsys",
];
/// Text that shows that `id-ctrl` or `smart-log` was run.
const LOG_MARKS: [&str; 5] =
    ["Thermal Management T2", "Identify Controller", "Smart Log", "data_units_written", "\"mdts\""];
/// Keys in the JSON of `list` and of `list-subsys`.
const LISTING_KEYS: [&str; 2] = ["\"ModelNumber\"", "\"Paths\""];

pub fn detect(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
        || (text.contains("FW Rev") && text.contains("/dev/nvme"))
}

/// A log is of the drive that was named last: by the file's name, a command line or a heading.
pub fn read(file_name: &str, text: &str) -> Runs {
    let mut snapshots = Snapshots::new("nvme-cli");
    for key in LISTING_KEYS {
        for document in json::documents(text, key)? {
            listing::add_json(&mut snapshots.current, &document);
        }
    }

    let has_log = LOG_MARKS.iter().any(|mark| text.contains(mark));
    let drive_in_name = file_name.rsplit('/').find_map(device_in);
    let unnamed = EntityKey::new(kind::DISK, EntityKey::UNNAMED_NVME_DRIVE);
    let mut log = LogReader::new(drive_in_name.unwrap_or(unnamed));
    for line in with_one_field_a_line(text).lines().map(str::trim) {
        let words: Vec<&str> = line.split_whitespace().collect();
        if line.starts_with("/dev/nvme") && words.contains(&"/") {
            listing::add_namespace_row(&mut snapshots.current, &words);
        } else if let Some(controller) = listing::ControllerRow::parse(line, &words) {
            controller.add_to(&mut snapshots.current);
        } else if let Some(drive) = drive_in_heading(line) {
            log.drive = drive;
        } else {
            if has_log {
                log.read_line(line, &mut snapshots);
            }
            snapshots.look_for_time(line);
        }
    }
    Ok(snapshots.finish())
}

/// Spreads out any JSON that is on one line. A log's JSON then reads as its text does.
fn with_one_field_a_line(text: &str) -> String {
    let mut spread = String::new();
    for line in text.lines() {
        match serde_json::from_str(line) {
            Ok(document @ Value::Object(_)) => spread += &format!("{document:#}"),
            _ => spread += line,
        }
        spread.push('\n');
    }
    spread
}

/// The drive in `Smart Log for NVME device:nvme0`, or in `nvme id-ctrl /dev/nvme0`.
fn drive_in_heading(line: &str) -> Option<EntityKey> {
    if line.contains("Smart Log") || line.contains("nvme ") { device_in(line) } else { None }
}

/// The first name like `nvme0` or `nvme0n1` in a text.
fn device_in(text: &str) -> Option<EntityKey> {
    let mut words = text.split(|character: char| !character.is_ascii_alphanumeric());
    let name = words.find(|word| word.strip_prefix("nvme").is_some_and(starts_with_digit))?;
    Some(EntityKey::new(kind::DISK, name))
}
