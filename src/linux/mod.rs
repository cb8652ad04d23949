//! Reads procfs and sysfs under any root directory, so that a saved copy of a machine serves as
//! well as the live one. A file that is absent or unreadable gives no value, and is not an error.

#[cfg(live)]
pub mod bars;
pub mod cgroup;
#[cfg(live)]
pub mod code;
pub mod disks;
pub mod files;
pub mod health;
pub mod mounts;
pub mod network;
pub mod pci;
#[cfg(live)]
pub mod pmu;
pub mod procfs;
pub mod resctrl;
pub mod settings;
#[cfg(live)]
pub mod sys;
pub mod sysfs;
#[cfg(live)]
pub mod task;
#[cfg(all(test, live))]
mod tests;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::model::{MetricName, PciAddress};

/// A link in a saved tree may lead to a file of any size.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// The most CPUs that Linux can be built for.
const MAX_CPUS: u32 = 8192;
/// The kernel writes `kB` and `K` for this.
const KIBIBYTE: f64 = 1024.0;

/// One of the kernel's running totals, in the unit in which the kernel counts it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Total {
    pub metric: MetricName,
    pub count: u64,
    /// The size of one count in base units, such as 512 for a sector.
    pub scale: f64,
}

impl Total {
    fn new(metric: MetricName, count: u64) -> Self {
        Self { metric, count, scale: 1.0 }
    }

    fn nanoseconds(metric: MetricName, count: u64) -> Self {
        Self { metric, count, scale: 1e-9 }
    }

    pub fn in_base_units(self) -> f64 {
        self.count as f64 * self.scale
    }
}

/// A small file's text, trimmed.
pub fn read(path: impl AsRef<Path>) -> Option<String> {
    let bytes = files::read_bytes(path.as_ref(), MAX_FILE_BYTES)?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// The number that is a file's whole text.
fn read_number<T: FromStr>(path: impl AsRef<Path>) -> Option<T> {
    read(path)?.parse().ok()
}

/// The process or thread ids that a file lists.
fn read_ids(path: impl AsRef<Path>) -> Option<Vec<u32>> {
    Some(read(path)?.split_whitespace().filter_map(|id| id.parse().ok()).collect())
}

/// The number on the line `key number`.
fn keyed_number(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok())
}

/// A hexadecimal number, with or without `0x`.
fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).ok()
}

/// A decimal number, or a hexadecimal one after `0x`.
fn integer(text: &str) -> Option<u64> {
    if text.starts_with("0x") { hexadecimal(text) } else { text.parse().ok() }
}

/// The names in a directory, sorted.
pub fn list(path: impl AsRef<Path>) -> Vec<String> {
    let entries = files::names_in(path.as_ref()).unwrap_or_default();
    let mut names: Vec<String> =
        entries.iter().map(|name| name.to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

/// The numbers of the entries whose name is `prefix` and a number, sorted.
pub fn numbered_entries(path: impl AsRef<Path>, prefix: &str) -> Vec<u32> {
    let mut numbers: Vec<u32> =
        list(path).iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}

/// The entries of a directory that are named by a PCI address, with their paths.
fn pci_entries(folder: &Path) -> Vec<(PciAddress, PathBuf)> {
    let entry = |name: &String| Some((PciAddress::parse(name)?, folder.join(name)));
    list(folder).iter().filter_map(entry).collect()
}

/// The numbers in a list such as `0-3,8`. lscpu may also write a step, as in `0-62:2`.
pub fn cpu_list(text: &str) -> Vec<u32> {
    text.split(',').filter_map(cpu_range).flatten().take(MAX_CPUS as usize).collect()
}

fn cpu_range(text: &str) -> Option<impl Iterator<Item = u32>> {
    let number = |text: &str| text.trim().parse::<u32>().ok().filter(|&cpu| cpu < MAX_CPUS);
    let (range, step) = text.split_once(':').unwrap_or((text, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let step = number(step)?.max(1);
    Some((number(first)?..=number(last)?).step_by(step as usize))
}
