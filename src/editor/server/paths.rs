//! Where an open file lies, which files go with it, and where a built-in one can be read.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::lang::SourceFile;
use crate::model::Origin;
use crate::pipeline::config::{CONFIG_NAME, Config};
use crate::pipeline::rule_files;

const FILE_SCHEME: &str = "file://";
const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
/// At most this many files of a folder are loaded beside an open one, at each edit.
const MAX_NEIGHBOURS: usize = 100;

/// A file that has not been saved yet has only a name.
pub fn path_of(uri: &Uri) -> PathBuf {
    let path = uri.0.strip_prefix(FILE_SCHEME).unwrap_or(&uri.0);
    percent_decode_str(path).decode_utf8_lossy().into_owned().into()
}

/// A built-in file is first copied to the user's cache, so that an editor can open it.
pub fn uri_of(file: &SourceFile) -> Option<Uri> {
    let path =
        if file.origin == Origin::BuiltIn { cached_copy(file)? } else { file.name.clone().into() };
    let path = fs::canonicalize(path).ok()?;
    Some(format!("{FILE_SCHEME}{}", utf8_percent_encode(path.to_str()?, ESCAPED_IN_URI)).into())
}

fn cached_copy(file: &SourceFile) -> Option<PathBuf> {
    let path = cache_folder()?.join(&file.name);
    fs::create_dir_all(path.parent()?).ok()?;
    fs::write(&path, file.text.as_bytes()).ok()?;
    Some(path)
}

fn cache_folder() -> Option<PathBuf> {
    let stated = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(stated.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("xio"))
}

/// The other files that the nearest `xio.yaml` loads with this one, or else those of its folder.
pub fn neighbours(path: &Path) -> Vec<SourceFile> {
    let is_itself = |other: &Path| fs::canonicalize(other).ok() == fs::canonicalize(path).ok();
    let mut files = configured_files(path).unwrap_or_default();
    if !files.iter().any(|file| is_itself(Path::new(&file.name))) {
        files = files_beside(path);
    }
    files.retain(|file| !is_itself(Path::new(&file.name)));
    files
}

fn configured_files(path: &Path) -> Option<Vec<SourceFile>> {
    let config =
        path.ancestors().map(|folder| folder.join(CONFIG_NAME)).find(|file| file.is_file())?;
    rule_files::read_all(&Config::load(Some(&config)).ok()?.rules).ok()
}

fn files_beside(path: &Path) -> Vec<SourceFile> {
    let entries = path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
    let paths = entries.flatten().map(|entry| entry.path());
    let rule_paths = paths.filter(|path| rule_files::is_rule_file(path) && path.is_file());
    let read = |path: PathBuf| rule_files::read(&path, rule_files::syntax_of(&path)).ok();
    rule_paths.take(MAX_NEIGHBOURS).filter_map(read).collect()
}
