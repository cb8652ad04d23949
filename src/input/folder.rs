//! What a folder holds.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use super::InputError;
use super::file::Unknown;
use crate::import::{self, machine::tree};

/// The parts of a saved machine that hold no tool's output, or that are read as a tree.
pub(super) const SYSTEM_FOLDERS: [&str; 14] = [
    "proc",
    "sys",
    "boot",
    "dev",
    "etc",
    "home",
    "lib",
    "opt",
    "root",
    "run",
    "usr",
    "var",
    "sos_logs",
    "sos_reports",
];

/// Words in the name of a file that a healthy run may leave empty.
const EMPTY_WHEN_HEALTHY: [&str; 12] = [
    "err", "error", "errors", "stderr", "warnings", "lock", "done", "success", "nohup", "dmesg",
    "report", "xio",
];
/// The endings under which tools' output is saved.
const ENDINGS_OF_RESULTS: [&str; 7] = [".json", ".txt", ".log", ".csv", ".out", ".prom", ".terse"];

pub enum Entry {
    File(PathBuf),
    /// A folder with a machine's `proc` or `sys` in it.
    SavedMachine(PathBuf),
    BrokenLink(PathBuf),
}

impl Entry {
    pub fn path(&self) -> &Path {
        let (Self::File(path) | Self::SavedMachine(path) | Self::BrokenLink(path)) = self;
        path
    }
}

/// Everything below a folder in order of name, without hidden files and the `excluded` paths.
///
/// A link is followed unless it leads to something that the folder holds anyway, as `latest` does.
pub fn entries(folder: &Path, excluded: &HashSet<PathBuf>) -> Result<Vec<Entry>, InputError> {
    let root = fs::canonicalize(folder).map_err(|cause| InputError::read(folder, cause))?;
    let mut walk = Walk { excluded, roots: vec![root.clone()], found: Vec::new() };
    walk.add_folder(folder, &root)?;
    Ok(walk.found)
}

pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let mut entries = entries(folder, &HashSet::new())?;
    entries.retain(|entry| !matches!(entry, Entry::SavedMachine(_)));
    Ok(entries.iter().map(|entry| entry.path().into()).collect())
}

struct Walk<'e> {
    excluded: &'e HashSet<PathBuf>,
    /// The canonical paths of the folder, and of what the links that were followed lead to.
    roots: Vec<PathBuf>,
    found: Vec<Entry>,
}

impl Walk<'_> {
    fn add_folder(&mut self, folder: &Path, canonical: &Path) -> Result<(), InputError> {
        let listed = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut listed = listed.map_err(|cause| InputError::read(folder, cause))?;
        listed.sort_by_cached_key(|entry| order(&entry.file_name()));
        let is_saved_machine = tree::is_root(folder);
        if is_saved_machine {
            self.found.push(Entry::SavedMachine(folder.into()));
        }
        for entry in &listed {
            let name = entry.file_name();
            let is_link = entry.path().is_symlink();
            // A sosreport's links repeat its files.
            let is_repeat =
                is_saved_machine && (is_link || SYSTEM_FOLDERS.iter().any(|part| name == *part));
            if name.as_encoded_bytes().starts_with(b".") || is_repeat {
                continue;
            }
            if is_link {
                self.add_link(entry.path())?;
            } else {
                self.add(entry.path(), &canonical.join(name))?;
            }
        }
        Ok(())
    }

    fn add_link(&mut self, link: PathBuf) -> Result<(), InputError> {
        let Ok(target) = fs::canonicalize(&link) else {
            self.found.push(Entry::BrokenLink(link));
            return Ok(());
        };
        if self
            .roots
            .iter()
            .any(|root| is_visible_below(&target, root) || root.starts_with(&target))
        {
            return Ok(());
        }
        self.roots.push(target.clone());
        self.add(link, &target)
    }

    fn add(&mut self, path: PathBuf, canonical: &Path) -> Result<(), InputError> {
        if self.excluded.contains(canonical) {
            return Ok(());
        }
        if path.is_dir() {
            self.add_folder(&path, canonical)?;
        } else if path.is_file() {
            self.found.push(Entry::File(path));
        }
        Ok(())
    }
}

/// Whether the path is in the folder, and no part of the way there is hidden.
pub fn is_visible_below(path: &Path, folder: &Path) -> bool {
    let Ok(below) = path.strip_prefix(folder) else { return false };
    below.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."))
}

/// Snapshots are taken from each other in order, so `9` goes before `10`, and `before` before
/// `after`.
pub(super) fn order(file_name: &OsStr) -> (Vec<String>, OsString) {
    let name = file_name.to_string_lossy().to_lowercase();
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let sort_key = |word: &[u8]| match &*String::from_utf8_lossy(word) {
        "before" | "begin" | "start" | "pre" => "~0".into(),
        "after" | "end" | "stop" | "post" => "~1".into(),
        word if word.starts_with(|first: char| first.is_ascii_digit()) => format!("{word:0>20}"),
        word => word.to_owned(),
    };
    let words = name.as_bytes().chunk_by(|left, right| class(left) == class(right));
    (words.map(sort_key).collect(), file_name.into())
}

/// Nobody chose the thousands of files in a sosreport, and many of its commands fail.
pub fn is_in_sosreport(path: &Path) -> bool {
    path.iter().any(|part| part == "sos_commands")
}

/// Whether a file of no known format is what a failed tool left, and not a file of another kind.
pub(super) fn is_lost_result(path: &Path, content: &Unknown) -> bool {
    if is_in_sosreport(path) {
        return false;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".gz");
    let is_log_of_errors = name
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| EMPTY_WHEN_HEALTHY.contains(&word));
    let is_json = name.ends_with(".json");
    let is_named_like_a_result = ENDINGS_OF_RESULTS.iter().any(|ending| name.ends_with(ending));
    match content {
        _ if name.ends_with(".xio") => true,
        Unknown::Nothing => {
            (is_json && !name.contains("report"))
                || (!is_log_of_errors && (is_named_like_a_result || !name.contains('.')))
        }
        // A benchmark's own data file may be all zeros too.
        Unknown::Zeros | Unknown::Binary => is_named_like_a_result,
        Unknown::Text(start) if is_json && ["{}", "[]", "null"].contains(&start.trim()) => true,
        Unknown::Text(start) if is_json => is_broken_json(path) || import::is_tool_error(start),
        Unknown::Text(start) => import::is_tool_error(start) && !is_log_of_errors,
        Unknown::Script | Unknown::TraceAnchor | Unknown::Archive => false,
    }
}

/// A member of an archive cannot be opened again, and is given the benefit of the doubt.
fn is_broken_json(path: &Path) -> bool {
    let Ok(stream) = fs::File::open(path).and_then(super::unpacked) else { return false };
    let text = std::io::BufReader::new(super::decoded(stream));
    let values = serde_json::Deserializer::from_reader(text);
    values.into_iter::<serde::de::IgnoredAny>().any(|value| value.is_err())
}
