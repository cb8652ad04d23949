//! Compiles rules from files and strings, on top of the built-in ones.

use std::fs;
use std::path::{Path, PathBuf};

use super::rule_files::NamedFiles;
use super::{BuiltIns, Error, Rules, rule_files};
use crate::input::{folder::files_under, plain_text};
use crate::lang::{self, SourceFile, Syntax, Tests};
use crate::model::{Origin, nearest};
use crate::report::pages::{Pages, REPLACEABLE};

/// Gathers rules from files and strings. They are checked together, so one may use what another
/// declares.
///
/// ```
/// use xio::{BuiltIns, Rules};
///
/// let rules = Rules::builder()
///     .built_ins(BuiltIns::VocabularyOnly)
///     .asl("targets.asl", "const TARGET_IOPS = 1M/s;")
///     .asl(
///         "slow_job.asl",
///         "property slow_job(Job j) {
///            condition: j.iops < TARGET_IOPS;
///            confidence: 1;
///            severity: 1 - j.iops / TARGET_IOPS;
///          }",
///     )
///     .build()?;
/// # Ok::<(), xio::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RulesBuilder {
    built_ins: BuiltIns,
    paths: Vec<PathBuf>,
    strings: Vec<SourceFile>,
    queries: Vec<SourceFile>,
    templates: Option<PathBuf>,
    tests: Tests,
}

impl RulesBuilder {
    pub(super) fn new() -> Self {
        Self {
            built_ins: BuiltIns::All,
            paths: Vec::new(),
            strings: Vec::new(),
            queries: Vec::new(),
            templates: None,
            tests: Tests::LeftOut,
        }
    }

    /// Whether any rules of the user's own are to be loaded.
    pub(crate) fn has_files(&self) -> bool {
        !self.paths.is_empty()
    }

    /// Chooses which of the built-in rules to start from. By default it is all of them.
    pub fn built_ins(self, built_ins: BuiltIns) -> Self {
        Self { built_ins, ..self }
    }

    /// Adds an `.asl` or `.yaml` file, or a folder of them.
    pub fn path(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().into());
        self
    }

    /// Adds rules that are written in ASL. Errors call the text `name`.
    ///
    /// Rules in a string have no folder, so they cannot import, or take a template from a file.
    pub fn asl(mut self, name: &str, text: &str) -> Self {
        self.strings.push(user_source(name, plain_text(text.into()), Syntax::Asl));
        self
    }

    /// Adds rules that are written in YAML, as [`asl`](Self::asl) does for ASL.
    pub fn yaml(mut self, name: &str, text: &str) -> Self {
        self.strings.push(user_source(name, plain_text(text.into()), Syntax::Yaml));
        self
    }

    /// Adds expressions, which become the program's queries in this order.
    pub(crate) fn queries(mut self, expressions: &[String]) -> Self {
        self.queries.extend(expressions.iter().map(|text| query_source(text, None)));
        self
    }

    /// Adds one expression, which may be about each entity of a kind.
    pub(crate) fn query(mut self, expression: &str, each: Option<&str>) -> Self {
        self.queries.push(query_source(expression, each));
        self
    }

    /// Names a folder whose files replace a rule's advice or a report's layout.
    pub(crate) fn templates(self, folder: &Path) -> Self {
        Self { templates: Some(folder.into()), ..self }
    }

    /// Keeps the tests of the built-in rules, which a diagnosis does not need.
    pub(crate) fn with_built_in_tests(self) -> Self {
        Self { tests: Tests::Kept, ..self }
    }

    /// Reads the files, and checks all the rules.
    pub fn build(self) -> Result<Rules, Error> {
        let mut sources = rule_files::read_all(&self.paths)?;
        sources.extend(self.strings.iter().cloned());
        sources.extend(self.queries);
        let mut pages = Pages::default();
        if let Some(folder) = &self.templates {
            read_templates(folder, &mut pages, &mut sources)?;
        }
        pages.check()?;
        let named_files = NamedFiles::beside(&sources);
        let read = |rule_file: &SourceFile, name: &str, purpose| {
            if self.strings.iter().any(|string| string.name == rule_file.name) {
                return Err(
                    "rules in a string cannot take a template from a file, nor import one".into()
                );
            }
            named_files.read(rule_file, name, purpose)
        };
        let program = lang::compile(sources, self.built_ins, self.tests, &read)
            .map_err(|diagnostics| Error::Rules { diagnostics })?;
        let rules = Rules { program, pages, built_ins: self.built_ins };
        if self.built_ins == BuiltIns::All {
            refuse_stray_templates(&rules)?;
        }
        Ok(rules)
    }
}

fn user_source(name: &str, text: String, syntax: Syntax) -> SourceFile {
    SourceFile { name: name.into(), text: text.into(), origin: Origin::User, syntax }
}

pub(super) fn query_source(expression: &str, each: Option<&str>) -> SourceFile {
    user_source("expression", expression.into(), Syntax::Query { each: each.map(str::to_owned) })
}

/// A file with a layout's name goes into `pages`. Any other is the advice of the rule of its name.
fn read_templates(
    folder: &Path,
    pages: &mut Pages,
    sources: &mut Vec<SourceFile>,
) -> Result<(), Error> {
    for path in files_under(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(page) =
            REPLACEABLE.iter().find(|page| page.name == name.trim_end_matches(".j2"))
        {
            pages.0.insert(page.name, rule_files::read(&path, Syntax::Template)?.text.into());
        } else if !name.starts_with("README") {
            let rule = name.split('.').next().unwrap_or_default().into();
            sources.push(rule_files::read(&path, Syntax::Advice { rule })?);
        }
    }
    Ok(())
}

/// A template with a misspelt name would otherwise change nothing, and say nothing.
fn refuse_stray_templates(rules: &Rules) -> Result<(), Error> {
    let files = &rules.program.files;
    let is_named_by_a_rule = |path: &str| {
        let mut named = files.iter().filter(|file| file.syntax == Syntax::Template);
        named.any(|file| fs::canonicalize(&file.name).ok() == fs::canonicalize(path).ok())
    };
    for file in files {
        let Syntax::Advice { rule } = &file.syntax else { continue };
        if rules.ids().any(|id| id == rule) || is_named_by_a_rule(&file.name) {
            continue;
        }
        let layouts = REPLACEABLE.map(|page| page.name).join(", ");
        let help = match nearest(rule, rules.ids()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("call it RULE.j2, or one of {layouts}"),
        };
        return Err(Error::input(&file.name, "this template replaces nothing", help));
    }
    Ok(())
}
