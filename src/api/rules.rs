//! Loads rule files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Error, Inputs, files_under};
use crate::assemble::{self, Setting};
use crate::engine::Overrides;
use crate::import::{self, ParseError};
use crate::lang::{self, BuiltIns, Program, SourceFile, Tests};
use crate::model::{Origin, nearest};

const MAX_RULE_FILE_BYTES: u64 = 1 << 20;

/// A checked set of rules.
#[derive(Debug)]
pub struct Rules {
    pub(crate) program: Program,
}

impl Rules {
    /// The rules that ship with xio.
    pub fn built_in() -> Result<Self, Error> {
        Self::load::<&Path>(&[], BuiltIns::All)
    }

    /// `.asl` files, or folders of them, on top of the built-in rules. Fails with every error in them.
    pub fn load<P: AsRef<Path>>(paths: &[P], built_ins: BuiltIns) -> Result<Self, Error> {
        Self::load_with(paths, built_ins, Tests::LeftOut)
    }

    pub(crate) fn load_with<P: AsRef<Path>>(
        paths: &[P],
        built_ins: BuiltIns,
        tests: Tests,
    ) -> Result<Self, Error> {
        let mut files = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let mut found = if path.is_dir() { files_under(path)? } else { vec![path.into()] };
            found.retain(|file| {
                file == path
                    || file.extension().is_some_and(|extension| {
                        ["asl", "yaml", "yml"].iter().any(|known| extension == *known)
                    })
            });
            if found.is_empty() {
                return Err(Error::input(
                    &path.display().to_string(),
                    ParseError::new("this folder holds no rule files", "rule files end in .asl"),
                ));
            }
            files.extend(found);
        }
        files.sort();
        files.dedup();
        let sources = files.iter().map(|path| source_file(path)).collect::<Result<_, _>>()?;
        lang::compile(sources, built_ins, tests)
            .map(|program| Self { program })
            .map_err(|diagnostics| Error::Rules { diagnostics })
    }

    /// Finds the mistakes in settings that can be seen before there is any data.
    pub(crate) fn check_settings(&self, inputs: &Inputs) -> Result<(), Error> {
        Ok(assemble::check_settings(
            &self.program.vocabulary,
            &self.split_settings(&inputs.settings)?.1,
        )?)
    }

    /// New values for constants, and the settings that are left: facts about the run.
    pub(super) fn split_settings(
        &self,
        settings: &[Setting],
    ) -> Result<(Overrides, Vec<Setting>), Error> {
        let (mut overrides, mut facts) = (Overrides::new(), Vec::new());
        let constants = &self.program.constants;
        for setting in settings {
            let refuse = |message: String, help: String| {
                Error::input(&format!("--set {}", setting.name), ParseError::new(message, help))
            };
            let named = constants
                .iter()
                .enumerate()
                .filter(|(_, constant)| constant.name == setting.name && setting.entity.is_none());
            match named.max_by_key(|(_, constant)| constant.origin) {
                Some((index, constant)) => {
                    let unit = constant.value.ty.unit().ok_or_else(|| {
                        refuse(
                            "this constant is not a number".into(),
                            "change it in its rule file".into(),
                        )
                    })?;
                    overrides.insert(index, setting.as_number(unit)?);
                }
                None if setting.name.starts_with(|c: char| c.is_ascii_uppercase()) => {
                    if let Some(hint) = nearest(
                        &setting.name,
                        constants.iter().map(|constant| constant.name.as_str()),
                    ) {
                        return Err(refuse(
                            format!("no constant is called `{}`", setting.name),
                            format!("did you mean `{hint}`?"),
                        ));
                    }
                    facts.push(setting.clone());
                }
                None => facts.push(setting.clone()),
            }
        }
        Ok((overrides, facts))
    }
}

fn source_file(path: &Path) -> Result<SourceFile, Error> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_RULE_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::read(path, cause))?;
    if bytes.len() as u64 > MAX_RULE_FILE_BYTES {
        return Err(Error::input(
            &name,
            ParseError::new("a rule file may hold 1 MiB at most", "split it into several"),
        ));
    }
    if path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
        return Err(Error::input(
            &name,
            ParseError::new(
                "this version does not read rules in YAML",
                "write the rule in an .asl file",
            ),
        ));
    }
    Ok(SourceFile { name, text: import::text(bytes).into(), origin: Origin::User })
}
