//! The temporary folder of a series of runs: the preloaded library, its tally, and their output.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use super::protocol::{COUNTS, Count};

/// It is empty where the library cannot be built.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));

/// A command may change its user, and must still reach the library and the tally. Others can
/// enter the folder, but cannot list it, and so do not know the tally's name.
const ENTER_ONLY: u32 = 0o711;
const READ_BY_ALL: u32 = 0o644;
const WRITTEN_BY_ALL: u32 = 0o666;

pub struct Workspace {
    tally: NamedTempFile,
    folder: TempDir,
}

/// What the library counted in one run.
#[derive(Clone, Copy, Default)]
pub struct Tally([i64; COUNTS]);

impl Tally {
    pub fn of(&self, count: Count) -> i64 {
        self.0[count as usize]
    }
}

impl Workspace {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("xio-trial-").tempdir()?;
        fs::set_permissions(&folder, Permissions::from_mode(ENTER_ONLY))?;
        let tally = tempfile::Builder::new().rand_bytes(24).tempfile_in(&folder)?;
        fs::set_permissions(&tally, Permissions::from_mode(WRITTEN_BY_ALL))?;
        let workspace = Self { tally, folder };
        if let Some(library) = workspace.library() {
            fs::write(&library, LIBRARY)?;
            fs::set_permissions(library, Permissions::from_mode(READ_BY_ALL))?;
        }
        Ok(workspace)
    }

    pub fn library(&self) -> Option<PathBuf> {
        (!LIBRARY.is_empty()).then(|| self.folder.path().join("libxio-trial.so"))
    }

    pub fn tally_path(&self) -> &Path {
        self.tally.path()
    }

    pub fn reset_tally(&self) -> io::Result<()> {
        fs::write(&self.tally, [0; size_of::<Tally>()])
    }

    pub fn tally(&self) -> io::Result<Tally> {
        let bytes = fs::read(&self.tally)?;
        let mut tally = Tally::default();
        for (count, &bytes) in tally.0.iter_mut().zip(bytes.as_chunks().0) {
            *count = i64::from_ne_bytes(bytes);
        }
        Ok(tally)
    }

    /// A file with no name.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.folder)
    }

    /// A file that only this user can read. It goes with the folder.
    pub fn save(&self, text: &str) -> io::Result<PathBuf> {
        let (_, path) = NamedTempFile::new_in(&self.folder)?.keep()?;
        fs::write(&path, text)?;
        Ok(path)
    }
}
