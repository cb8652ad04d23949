//! Reads a tar or zip archive as the folder that it would unpack to. Nothing goes to the disk.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::path::{Component, Path, PathBuf};

use super::file::{self, Outcome};
use super::folder::{SYSTEM_FOLDERS, order};
use super::pieces::{MAX_WHOLE_BYTES, Pieces, check_expansion, too_large};
use crate::import::machine::tree;
use crate::import::{Formats, ParseError};
use crate::linux::files::{Leaf, MemoryTree};
use crate::model::Observations;

/// Where a tar header says what it is.
const TAR_MAGIC_OFFSET: usize = 257;
const MAX_ENTRIES: usize = 2_000_000;
const MAX_PATH_PARTS: usize = 64;
/// The folders of a saved machine that are read as a tree, and so must be held until the end.
const TREE_FOLDERS: [&str; 2] = ["proc", "sys"];

#[derive(Clone, Copy)]
pub enum Packing {
    Tar,
    Zip,
}

impl Packing {
    pub fn of(start: &[u8]) -> Option<Self> {
        if start.starts_with(b"PK\x03\x04") {
            return Some(Self::Zip);
        }
        start.get(TAR_MAGIC_OFFSET..)?.starts_with(b"ustar").then_some(Self::Tar)
    }
}

/// Its members go by the archive's name, as if that were a folder's.
pub struct Archive {
    pub machines: Vec<Vec<Observations>>,
    /// In the order in which a folder's files are read.
    pub members: Vec<(PathBuf, Outcome)>,
}

pub fn read(
    name: &str,
    packing: Packing,
    pieces: &mut Pieces<'_>,
    formats: &Formats,
) -> Result<Archive, ParseError> {
    let mut unpacker = Unpacker {
        name: Path::new(name),
        formats,
        tree: MemoryTree::default(),
        roots: Vec::new(),
        held_bytes: 0,
        entry_count: 0,
        members: BTreeMap::new(),
    };
    let outcome = match packing {
        Packing::Tar => unpacker.read_tar(&mut *pieces),
        Packing::Zip => unpacker.read_zip(pieces.all_bytes()?),
    };
    // A limit that the stream met is the cause of whatever went wrong with the archive.
    pieces.check_limits()?;
    outcome.map_err(|error| {
        ParseError::new(
            format!("the archive cannot be read: {error}"),
            "unpack it, or copy it again",
        )
    })?;
    Ok(unpacker.finish())
}

struct Unpacker<'a> {
    name: &'a Path,
    formats: &'a Formats,
    tree: MemoryTree,
    /// The folders that have `proc` or `sys` in them.
    roots: Vec<PathBuf>,
    held_bytes: u64,
    entry_count: usize,
    /// A later copy of a file replaces an earlier one.
    members: BTreeMap<PathBuf, Outcome>,
}

enum Member<'m> {
    File { content: &'m mut dyn Read, size: u64 },
    Link(PathBuf),
    Folder,
}

impl Unpacker<'_> {
    fn read_tar(&mut self, stream: impl Read) -> io::Result<()> {
        for entry in tar::Archive::new(stream).entries()? {
            let mut entry = entry?;
            let path = entry.path()?.into_owned();
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            let kind = entry.header().entry_type();
            let member = if kind.is_dir() {
                Member::Folder
            } else if kind.is_symlink() {
                Member::Link(target)
            } else if kind.is_hard_link() {
                // Its target is given from the top of the archive.
                let to_top: PathBuf = inside(&path).iter().skip(1).map(|_| "..").collect();
                Member::Link(to_top.join(inside(&target)))
            } else if kind.is_file() {
                Member::File { size: entry.size(), content: &mut entry }
            } else {
                continue;
            };
            self.add(&path, member)?;
        }
        Ok(())
    }

    fn read_zip(&mut self, bytes: Vec<u8>) -> io::Result<()> {
        let stored_bytes = bytes.len() as u64;
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        let mut given_bytes: u64 = 0;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let Some(path) = entry.enclosed_name() else { continue };
            let (size, is_folder, is_link) = (entry.size(), entry.is_dir(), entry.is_symlink());
            given_bytes = given_bytes.saturating_add(size);
            check_expansion(stored_bytes, given_bytes).map_err(as_io_error)?;
            let mut content = entry.take(size);
            let member = if is_folder {
                Member::Folder
            } else if is_link {
                Member::Link(io::read_to_string(&mut content)?.into())
            } else {
                Member::File { content: &mut content, size }
            };
            self.add(&path, member)?;
        }
        Ok(())
    }

    fn add(&mut self, written_path: &Path, member: Member<'_>) -> io::Result<()> {
        self.entry_count += 1;
        if self.entry_count > MAX_ENTRIES {
            return Err(io::Error::other(format!("it holds more than {MAX_ENTRIES} files")));
        }
        let path = inside(written_path);
        let is_hidden = |part: &std::ffi::OsStr| {
            part.as_encoded_bytes().starts_with(b".") || part == "__MACOSX"
        };
        if path.iter().count() > MAX_PATH_PARTS || path.iter().any(is_hidden) {
            return Ok(());
        }
        let tree_depth = path.iter().position(|part| TREE_FOLDERS.iter().any(|name| part == *name));
        if let Some(depth) = tree_depth.filter(|_| !super::folder::is_in_sosreport(&path)) {
            return self.hold(&path, depth, member);
        }
        if let Member::File { content, size } = member {
            let name = self.name.join(&path).display().to_string();
            let outcome = file::read_member(&name, content, Some(size), &|_| {}, self.formats);
            self.members.insert(path, outcome);
        }
        Ok(())
    }

    /// The first `depth` parts of the path lead to the machine's own root.
    fn hold(&mut self, path: &Path, depth: usize, member: Member<'_>) -> io::Result<()> {
        let root: PathBuf = path.iter().take(depth).collect();
        if self.roots.last() != Some(&root) {
            self.roots.push(root);
        }
        let leaf = match member {
            Member::File { content, size } => {
                self.held_bytes = self.held_bytes.saturating_add(size);
                if self.held_bytes > MAX_WHOLE_BYTES {
                    return Err(as_io_error(too_large(MAX_WHOLE_BYTES)));
                }
                let mut bytes = Vec::new();
                content.read_to_end(&mut bytes)?;
                Some(Leaf::File(bytes))
            }
            Member::Link(target) => Some(Leaf::Link(target)),
            Member::Folder => None,
        };
        self.tree.add(path, leaf);
        Ok(())
    }

    fn finish(self) -> Archive {
        let Self { name, tree: files, mut roots, members, .. } = self;
        roots.sort_by_cached_key(|root| order_of_path(root));
        roots.dedup();
        let machines = files.in_place_of_disk(|| {
            roots.retain(|root| tree::is_root(root));
            let read = |root: &PathBuf| tree::read(root, &name.join(root).display().to_string());
            roots.iter().map(read).collect()
        });
        let is_systems = |path: &Path| {
            let mut below_roots = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
            below_roots.any(|below| SYSTEM_FOLDERS.iter().any(|folder| below.starts_with(folder)))
        };
        let mut members = Vec::from_iter(members);
        members.retain(|(path, _)| !is_systems(path));
        members.sort_by_cached_key(|(path, _)| order_of_path(path));
        let members = members.into_iter().map(|(path, outcome)| (name.join(path), outcome));
        Archive { machines, members: members.collect() }
    }
}

/// The path without a leading `/`, and without any `.` or `..`.
fn inside(path: &Path) -> PathBuf {
    path.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

fn order_of_path(path: &Path) -> Vec<impl Ord + use<>> {
    path.iter().map(order).collect()
}

fn as_io_error(error: ParseError) -> io::Error {
    io::Error::other(error.message)
}
