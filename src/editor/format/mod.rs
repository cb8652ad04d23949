//! Lays out ASL in one style.
//!
//! `tree` cuts the text into words, each with the comments around it. `statement` and `expression`
//! say where lines may break, and `piece` sees to it that no comment swallows the code after it.

mod expression;
mod piece;
mod statement;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};

use crate::lang::{self, SourceFile, Syntax};
use crate::pipeline::{Error, rule_files};
use tree::Part;

const LINE_WIDTH: usize = 100;
const INDENT: isize = 2;

/// Fails if the file does not parse. Its names and units need not be right.
pub fn formatted(file: &SourceFile) -> Result<String, Error> {
    let diagnostics = lang::syntax_errors(file);
    if !diagnostics.is_empty() {
        return Err(Error::Rules { diagnostics });
    }
    let laid_out = Part::of_file(&file.text).and_then(|before| {
        let printed = statement::file(&before).print(LINE_WIDTH);
        // Nothing is written unless it still has the same words and comments.
        let after = Part::of_file(&printed)?;
        (before.fingerprint() == after.fingerprint()).then_some(printed)
    });
    laid_out.ok_or_else(|| {
        Error::input(&file.name, "formatting would change this file's meaning", "leave it as it is")
    })
}

/// A file on disk, and what it would hold once it is formatted.
pub struct Reformatted {
    pub name: String,
    pub differs: bool,
    text: String,
}

impl Reformatted {
    /// The `.asl` files among these files and in these folders.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        if let Some(path) = paths.iter().find(|path| rule_files::is_yaml(path)) {
            let help = "a YAML formatter keeps the meaning of YAML rules";
            return Err(Error::input(path.display(), "only ASL files are formatted", help));
        }
        let files = rule_files::read_all(paths)?;
        files.iter().filter(|file| file.syntax == Syntax::Asl).map(Self::new).collect()
    }

    fn new(file: &SourceFile) -> Result<Self, Error> {
        let text = formatted(file)?;
        Ok(Self { name: file.name.clone(), differs: text != file.text, text })
    }

    /// Writes it as UTF-8, with the line ends that the file has.
    pub fn save(&self) -> Result<(), Error> {
        let path = Path::new(&self.name);
        let stored = fs::read(path).map_err(|cause| Error::read(path, cause))?;
        let Ok(stored) = String::from_utf8(stored) else {
            let message = "it is not UTF-8, so writing it back could lose characters";
            return Err(Error::input(&self.name, message, "save it as UTF-8"));
        };
        let line_end = if stored.contains("\r\n") { "\r\n" } else { "\n" };
        fs::write(path, self.text.replace('\n', line_end)).map_err(|cause| {
            Error::input(&self.name, format!("cannot write it: {cause}"), "check its permissions")
        })
    }
}
