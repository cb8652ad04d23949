//! The files that the readers of `/proc` and `/sys` look at. They are the real ones, except while
//! a machine that was saved in an archive is being read.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

/// A path with more links on the way than this has a loop, as it does for Linux.
const MAX_LINKS: usize = 40;
const USUAL_FILE_BYTES: usize = 4096;

thread_local! {
    static IN_PLACE_OF_DISK: RefCell<Option<MemoryTree>> = const { RefCell::new(None) };
}

/// Files, folders and links in memory. No path leads out of it, whatever its links say.
#[derive(Default)]
pub struct MemoryTree {
    leaves: BTreeMap<PathBuf, Leaf>,
    /// The names in each folder.
    folders: BTreeMap<PathBuf, BTreeSet<OsString>>,
}

pub enum Leaf {
    File(Vec<u8>),
    Link(PathBuf),
}

impl MemoryTree {
    /// `path` is relative, and has no `.` or `..` in it. Without a leaf it is a folder.
    pub fn add(&mut self, path: &Path, leaf: Option<Leaf>) {
        for below in path.ancestors() {
            let Some((folder, name)) = below.parent().zip(below.file_name()) else { break };
            if !self.folders.entry(folder.into()).or_default().insert(name.into()) {
                break;
            }
        }
        match leaf {
            Some(leaf) => drop(self.leaves.insert(path.into(), leaf)),
            None => drop(self.folders.entry(path.into()).or_default()),
        }
    }

    /// Runs `read` with this tree in place of the disk, for this thread only.
    pub fn in_place_of_disk<T>(self, read: impl FnOnce() -> T) -> T {
        IN_PLACE_OF_DISK.set(Some(self));
        let result = read();
        IN_PLACE_OF_DISK.set(None);
        result
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let reversed = |path: &Path| -> Vec<PathBuf> {
            path.components().rev().map(|part| part.as_os_str().into()).collect()
        };
        let mut rest = reversed(path);
        let mut resolved = PathBuf::new();
        let mut links = 0;
        while let Some(part) = rest.pop() {
            match part.components().next()? {
                Component::Normal(name) => resolved.push(name),
                Component::ParentDir => drop(resolved.pop()),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => return None,
            }
            if let Some(Leaf::Link(target)) = self.leaves.get(&resolved) {
                links += 1;
                rest.extend(Some(reversed(target)).filter(|_| links <= MAX_LINKS)?);
                resolved.pop();
            }
        }
        let is_there = self.leaves.contains_key(&resolved) || self.folders.contains_key(&resolved);
        is_there.then_some(resolved)
    }
}

fn either<T>(in_memory: impl FnOnce(&MemoryTree) -> T, on_disk: impl FnOnce() -> T) -> T {
    IN_PLACE_OF_DISK.with_borrow(|tree| tree.as_ref().map_or_else(on_disk, in_memory))
}

/// A file's first bytes, up to `most`.
pub fn read_bytes(path: &Path, most: u64) -> Option<Vec<u8>> {
    let take = |file: &mut dyn Read| {
        // The kernel's files claim to be empty. `fs::read` would spend a system call to ask for
        // the size, and then read in small steps.
        let mut bytes = Vec::with_capacity(USUAL_FILE_BYTES);
        file.take(most).read_to_end(&mut bytes).ok().map(|_| bytes)
    };
    let in_memory = |tree: &MemoryTree| match tree.leaves.get(&tree.resolve(path)?)? {
        Leaf::File(bytes) => take(&mut &bytes[..]),
        Leaf::Link(_) => None,
    };
    either(in_memory, || take(&mut File::open(path).ok()?))
}

/// In no particular order.
pub fn names_in(folder: &Path) -> Option<Vec<OsString>> {
    either(
        |tree| Some(tree.folders.get(&tree.resolve(folder)?)?.iter().cloned().collect()),
        || Some(fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name()).collect()),
    )
}

/// The path with its links followed, if there is anything at its end.
pub fn resolved(path: &Path) -> Option<PathBuf> {
    either(|tree| tree.resolve(path), || fs::canonicalize(path).ok())
}

pub fn exists(path: &Path) -> bool {
    either(|tree| tree.resolve(path).is_some(), || path.exists())
}

pub fn link_target(link: &Path) -> Option<PathBuf> {
    let in_memory = |tree: &MemoryTree| match tree
        .leaves
        .get(&tree.resolve(link.parent()?)?.join(link.file_name()?))?
    {
        Leaf::Link(target) => Some(target.clone()),
        Leaf::File(_) => None,
    };
    either(in_memory, || fs::read_link(link).ok())
}
