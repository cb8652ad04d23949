//! The files of `rules/`, which the build script lists and builds into the binary.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::source::{SourceFile, Syntax};
use crate::generated::{RULE_FILES, TABLES};
use crate::model::Origin;

/// A built-in ASL file.
pub struct RuleFile {
    pub name: &'static str,
    pub text: &'static str,
    /// What the build script parsed the text into.
    pub saved_tokens: &'static [u8],
}

impl RuleFile {
    pub fn source(&self) -> SourceFile {
        SourceFile {
            name: self.name.into(),
            text: self.text.into(),
            origin: Origin::BuiltIn,
            syntax: Syntax::Asl,
        }
    }
}

/// Whether the built-in rules come with their tests. Leaving them out makes xio start sooner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tests {
    Kept,
    #[default]
    LeftOut,
}

/// The ASL files, in the order in which reports list their rules.
pub fn rule_files() -> impl ExactSizeIterator<Item = RuleFile> {
    RULE_FILES.iter().map(|&(name, text, saved_tokens)| RuleFile { name, text, saved_tokens })
}

/// The path and the text of each YAML file at or under a path such as `rules/counters`.
pub fn tables(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLES.iter().copied().filter(move |(path, _)| Path::new(path).starts_with(folder))
}

/// One of those files, parsed. A test parses each, so a failure here is a fault of the build.
pub fn parsed_table<T: DeserializeOwned>(path: &str) -> T {
    let (_, text) = tables(path).next().expect("the build lists every table");
    serde_yaml::from_str(text).expect("the table is built in, and a test parses it")
}
