//! The files of `rules/`, which the build script lists and builds into the binary.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::source::{SourceFile, Syntax};
use crate::model::Origin;

const RULE_FILES: &[RuleFile] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));
/// The path and the text of each YAML file.
const TABLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// A built-in ASL file.
pub struct RuleFile {
    name: &'static str,
    text: &'static str,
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
pub fn rule_files() -> &'static [RuleFile] {
    RULE_FILES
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
