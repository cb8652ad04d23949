//! What a folder holds.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use super::Error;
use crate::import::linux::tree;

/// The parts of a saved machine that hold no tool's output, or that are read as a tree.
const SYSTEM_FOLDERS: [&str; 14] = [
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

pub enum Entry {
    File(PathBuf),
    /// A folder with a machine's `proc` or `sys` in it.
    Tree(PathBuf),
}

/// In order of name, leaving out hidden files. Links to folders are not followed.
pub fn entries(folder: &Path) -> Result<Vec<Entry>, Error> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut listed = listed.map_err(|cause| Error::read(folder, cause))?;
    listed.sort_by_cached_key(order);
    let is_tree = tree::is_root(folder);
    let mut found = Vec::from_iter(is_tree.then(|| Entry::Tree(folder.into())));
    for entry in &listed {
        let name = entry.file_name();
        let kind = entry.file_type().map_err(|cause| Error::read(&entry.path(), cause))?;
        // A sosreport's links repeat its files.
        let is_repeat =
            is_tree && (kind.is_symlink() || SYSTEM_FOLDERS.iter().any(|part| name == *part));
        if name.as_encoded_bytes().starts_with(b".") || is_repeat {
            continue;
        } else if kind.is_dir() {
            found.extend(entries(&entry.path())?);
        } else if entry.path().is_file() {
            found.push(Entry::File(entry.path()));
        }
    }
    Ok(found)
}

pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let file = |entry| if let Entry::File(path) = entry { Some(path) } else { None };
    Ok(entries(folder)?.into_iter().filter_map(file).collect())
}

/// Snapshots are differenced in order, so `9` goes before `10`, and `before` before `after`.
fn order(entry: &DirEntry) -> (Vec<String>, std::ffi::OsString) {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let part = |word: &[u8]| match &*String::from_utf8_lossy(word) {
        "before" | "begin" | "start" | "pre" => "~0".into(),
        "after" | "end" | "stop" | "post" => "~1".into(),
        word if word.starts_with(|c: char| c.is_ascii_digit()) => format!("{word:0>20}"),
        word => word.to_owned(),
    };
    (name.as_bytes().chunk_by(|a, b| class(a) == class(b)).map(part).collect(), entry.file_name())
}
