//! The options that several commands share.

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::Failure;
use crate::import::MAX_INPUT_BYTES;
use crate::lang::Tests;
use crate::model::{Dimension, Quantity};
use crate::{BuiltIns, Error, Inputs, Rules};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub struct RuleOptions {
    /// Add rules from an .asl file or a folder of them; repeatable
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,
    /// Drop the built-in properties, but keep their vocabulary
    #[arg(long)]
    no_builtin_rules: bool,
}

impl RuleOptions {
    pub fn load(&self) -> Result<Rules, Error> {
        self.load_with(Tests::LeftOut)
    }

    pub fn load_with(&self, tests: Tests) -> Result<Rules, Error> {
        let built_ins =
            if self.no_builtin_rules { BuiltIns::VocabularyOnly } else { BuiltIns::All };
        Rules::load_with(&self.rules, built_ins, tests)
    }
}

#[derive(Args)]
pub struct InputOptions {
    /// Recordings, other tools' output, folders of them, or - for standard input
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// A fact that no file holds, or a rule's constant: rated_iops=460k, nvme0n1.pci=3b:00.0
    #[arg(long, value_name = "[ENTITY.]NAME=VALUE")]
    set: Vec<String>,
}

impl InputOptions {
    pub fn read(&self) -> Result<Inputs, Failure> {
        let mut inputs = Inputs::new();
        self.set.iter().try_for_each(|setting| inputs.set(setting))?;
        for (index, path) in self.paths.iter().enumerate() {
            if self.paths[..index].contains(path) {
                continue;
            } else if path.as_os_str() == "-" {
                let mut bytes = Vec::new();
                io::stdin()
                    .take(MAX_INPUT_BYTES + 1)
                    .read_to_end(&mut bytes)
                    .map_err(|cause| Error::read(path, cause))?;
                inputs.add_bytes("standard input", bytes)?;
            } else {
                inputs.add_path(path)?;
            }
        }
        Ok(inputs)
    }
}

/// A bare number is seconds.
pub fn moment(text: &str) -> Result<Duration, String> {
    let time = Quantity::parse(text)
        .filter(|time| time.unit.dimension == Dimension::TIME || text.parse::<f64>().is_ok());
    let seconds = time.map(|time| time.value).filter(|seconds| (0.0..=1e8).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a time, such as 500ms, 30s or 5min".into())
}

pub fn time(text: &str) -> Result<Duration, String> {
    Some(moment(text)?)
        .filter(|time| time.as_millis() > 0)
        .ok_or_else(|| "expected at least 1ms".into())
}
