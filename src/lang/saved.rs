//! The built-in rules and readers as bytes. The build script checks and saves them, so that a
//! diagnosis which has no rules of the user's own only has to load them.

use serde::de::DeserializeOwned;

use super::ast::Item;
use super::builtin::{self, RuleFile};
use super::load::Loaded;
use super::reader::DeclaredReader;
use super::source::{SourceFile, Syntax};
use super::{BuiltIns, Program, Tests, parse};
use crate::generated;
use crate::model::Origin;

pub fn program() -> Program {
    let files = builtin::rule_files().map(|file| file.source()).collect();
    Program { files, ..load(generated::PROGRAM) }
}

pub fn readers() -> Vec<DeclaredReader> {
    load(generated::READERS)
}

fn load<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("the build script saved it with the same code")
}

/// Fails with every error, rendered.
#[allow(dead_code, reason = "only the build script saves")]
pub fn save_program(files: impl Iterator<Item = RuleFile>) -> Result<Vec<u8>, String> {
    let no_other_file = |_: &SourceFile, name: &str, _| Err(format!("`{name}` is not built in"));
    let loaded =
        Loaded::on_top_of(files, Vec::new(), BuiltIns::All, Tests::LeftOut, &no_other_file);
    let program = super::checked(loaded, BuiltIns::All).map_err(|errors| errors.join("\n"))?;
    postcard::to_allocvec(&program).map_err(|error| error.to_string())
}

/// `files` are the path and the text of each YAML file that declares readers.
#[allow(dead_code, reason = "only the build script saves")]
pub fn save_readers(files: Vec<(String, String)>) -> Result<Vec<u8>, String> {
    let mut readers = Vec::new();
    for (name, text) in files {
        let (origin, syntax) = (Origin::BuiltIn, Syntax::Yaml);
        let file = SourceFile { name, text: text.into(), origin, syntax };
        let outcome = parse::parse(0, &file);
        if let Some(error) = outcome.errors.first() {
            return Err(error.render(&[file]));
        }
        for item in outcome.items {
            if let Item::Reader(reader) = item {
                readers.push(reader);
            }
        }
    }
    let readers: Vec<&DeclaredReader> = readers.iter().map(AsRef::as_ref).collect();
    postcard::to_allocvec(&readers).map_err(|error| error.to_string())
}

/// Saves a regular expression as its text.
pub mod pattern {
    use regex::Regex;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(pattern: &Regex, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(pattern.as_str())
    }

    pub fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<Box<Regex>, D::Error> {
        Regex::new(&String::deserialize(from)?).map(Box::new).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_saved_program_is_the_one_that_xio_would_check() {
        assert!(save_program(builtin::rule_files()).unwrap() == generated::PROGRAM);
        assert!(postcard::to_allocvec(&program()).unwrap() == generated::PROGRAM);
    }
}
