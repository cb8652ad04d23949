//! Files for a user to start from: a new rule, and the layouts of the reports.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::example::Example;
use super::rule_files::is_yaml;
use super::{Error, Rules};
use crate::report::pages::{
    REPLACEABLE, RULE_FROM_RUN_ASL, RULE_FROM_RUN_YAML, STARTER_ASL, STARTER_YAML,
};

pub struct Starter {
    pub path: PathBuf,
    text: String,
}

/// A rule whose tests pass. `given` is its id, or a path that ends in `.yaml` or `.asl`.
/// With an example, it is a rule about that.
pub fn rule(given: &Path, example: Option<Example>) -> Result<Starter, Error> {
    let path =
        if given.extension().is_none() { given.with_extension("yaml") } else { given.into() };
    let id = path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
    let is_asl = path.extension().is_some_and(|extension| extension == "asl");
    if !is_identifier(&id) || !(is_asl || is_yaml(&path)) {
        return Err(Error::usage(
            format!("`{}` cannot name a rule", given.display()),
            "write it like slow_reads, slow_reads.yaml or rules/slow_reads.asl",
        ));
    }
    if Rules::built_in()?.find(&id).is_ok() {
        return Err(Error::usage(
            format!("that would replace the built-in rule {id}"),
            format!("choose another name, or start from `xio rules show {id}`"),
        ));
    }
    let page = match (is_asl, &example) {
        (true, None) => STARTER_ASL,
        (false, None) => STARTER_YAML,
        (true, Some(_)) => RULE_FROM_RUN_ASL,
        (false, Some(_)) => RULE_FROM_RUN_YAML,
    };
    Ok(Starter { path, text: page.render(&json!({ "name": id, "example": example }))? })
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// A copy of each layout that a user may replace.
pub fn layouts(folder: &Path) -> Vec<Starter> {
    let copies = REPLACEABLE.iter();
    copies.map(|page| Starter { path: folder.join(page.name), text: page.text.into() }).collect()
}

impl Starter {
    /// Writes the file, and makes its folder. It never overwrites anything.
    pub fn create(&self) -> Result<(), Error> {
        self.write_new().map_err(|error| {
            let message = format!("cannot create {}: {error}", self.path.display());
            Error::usage(message, "choose another name")
        })
    }

    fn write_new(&self) -> io::Result<()> {
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder)?;
        }
        File::create_new(&self.path)?.write_all(self.text.as_bytes())
    }
}
