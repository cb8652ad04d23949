//! Finds and reads rule files, and the imports, templates and test inputs that they name.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Error;
use super::config::CONFIG_NAME;
use crate::input;
use crate::input::folder::{files_under, is_visible_below};
use crate::lang::{Purpose, SourceFile, Syntax};
use crate::model::Origin;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// The limit is on the decoded text, which may be shorter than the file.
const MAX_STORED_BYTES: u64 = 4 * MAX_FILE_BYTES;
const TEMPLATE_EXTENSIONS: [&str; 5] = ["j2", "jinja", "jinja2", "txt", "md"];

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| known.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub fn is_yaml(path: &Path) -> bool {
    has_extension(path, &["yaml", "yml"])
}

/// Reads these files and the rule files in these folders, each once however it was reached.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<SourceFile>, Error> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            found.extend(rule_files_in(path)?);
        } else {
            found.push(path.clone());
        }
    }
    found.sort();
    let mut by_canonical_path = BTreeMap::new();
    for path in found {
        let canonical = fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        by_canonical_path.entry(canonical).or_insert(path);
    }
    by_canonical_path.values().map(|path| read(path, syntax_of(path))).collect()
}

pub fn syntax_of(path: &Path) -> Syntax {
    if is_yaml(path) { Syntax::Yaml } else { Syntax::Asl }
}

pub fn is_rule_file(path: &Path) -> bool {
    (is_yaml(path) || has_extension(path, &["asl"])) && !path.ends_with(CONFIG_NAME)
}

fn rule_files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = files_under(folder)?;
    files.retain(|file| is_rule_file(file));
    if files.is_empty() {
        let help = "rule files end in .asl or .yaml";
        return Err(Error::input(folder.display(), "this folder holds no rule files", help));
    }
    Ok(files)
}

pub fn read(path: &Path, syntax: Syntax) -> Result<SourceFile, Error> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| input::decoded(file.take(MAX_STORED_BYTES)).read_to_string(&mut text))
        .map_err(|cause| Error::read(path, cause))?;
    of_text(path, text, syntax)
}

/// The file at this path, if it held this text.
pub fn of_text(path: &Path, text: String, syntax: Syntax) -> Result<SourceFile, Error> {
    let name = path.display().to_string();
    if text.len() as u64 > MAX_FILE_BYTES {
        let message = "such a file may hold 1 MiB at most";
        return Err(Error::input(name, message, "split it into several"));
    }
    Ok(SourceFile { name, text: input::plain_text(text).into(), origin: Origin::User, syntax })
}

pub fn folder_of(rule_file: &SourceFile) -> &Path {
    Path::new(&rule_file.name).parent().unwrap_or(Path::new(""))
}

/// The path of a file that a rule names. The file must not be hidden, and must lie in or below
/// the rule's own folder or the current one.
pub fn named_by(rule_file: &SourceFile, name: &str) -> Result<PathBuf, String> {
    let refusal =
        format!("`{name}` is outside the rule's folder and the current one, or is hidden");
    if Path::new(name).is_absolute() {
        return Err(refusal);
    }
    let path = folder_of(rule_file).join(name);
    let canonical = fs::canonicalize(&path)
        .map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    let is_within = |folder: &Path| {
        // Every file lies below the root, so that folder opens nothing up.
        fs::canonicalize(folder)
            .is_ok_and(|folder| folder.parent().is_some() && is_visible_below(&canonical, &folder))
    };
    let current = Path::new(".");
    let is_in_reach = is_within(&current.join(folder_of(rule_file))) || is_within(current);
    let is_file_or_folder = canonical.is_file() || canonical.is_dir();
    if is_in_reach && is_file_or_folder { Ok(path) } else { Err(refusal) }
}

/// Reads the templates and the imports that rule files name.
pub struct NamedFiles {
    /// The name under which each rule file was first met, by its canonical path.
    names: RefCell<HashMap<PathBuf, String>>,
}

impl NamedFiles {
    /// `given` are the files that are loaded anyway.
    pub fn beside<'f>(given: impl IntoIterator<Item = &'f SourceFile>) -> Self {
        let entry =
            |file: &SourceFile| Some((fs::canonicalize(&file.name).ok()?, file.name.clone()));
        Self { names: RefCell::new(given.into_iter().filter_map(entry).collect()) }
    }

    pub fn read(
        &self,
        rule_file: &SourceFile,
        name: &str,
        purpose: Purpose,
    ) -> Result<SourceFile, String> {
        let path = named_by(rule_file, name)?;
        // A link may give any file a fitting name, so its target's name counts.
        let target = fs::canonicalize(&path).map_err(|cause| cause.to_string())?;
        let file = match purpose {
            Purpose::Template if has_extension(&target, &TEMPLATE_EXTENSIONS) => {
                read(&path, Syntax::Template)
            }
            Purpose::Template => {
                let endings = TEMPLATE_EXTENSIONS.join(" or .");
                return Err(format!("a template's name ends in .{endings}"));
            }
            Purpose::Import if is_rule_file(&target) => {
                let mut names = self.names.borrow_mut();
                let name = names.entry(target).or_insert_with(|| path.display().to_string());
                read(Path::new(name), syntax_of(Path::new(name)))
            }
            Purpose::Import => return Err("an import names an .asl or .yaml rule file".into()),
        };
        file.map_err(|error| error.to_string())
    }
}
