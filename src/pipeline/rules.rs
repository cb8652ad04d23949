//! A checked set of rules, and the questions that the other stages ask of it.

use std::path::Path;

use super::rules_builder::query_source;
use super::{BuiltIns, Error, RulesBuilder};
use crate::input::Formats;
use crate::lang::{self, Expr, Program, SourceFile, Syntax, Tests};
use crate::model::{Note, Origin, nearest};
use crate::report::pages::Pages;

/// A checked set of rules. Load it once, and use it for any number of diagnoses.
///
/// Every way to load one fails with all the errors in the rules, as [`Error::Rules`].
#[derive(Debug)]
pub struct Rules {
    pub(crate) program: Program,
    /// The user's own layouts of the reports.
    pub(crate) pages: Pages,
    pub(super) built_ins: BuiltIns,
}

impl Rules {
    /// The rules that ship with xio.
    pub fn built_in() -> Result<Self, Error> {
        Self::builder().build()
    }

    /// `.asl` and `.yaml` files, or folders of them, on top of the built-in rules.
    pub fn load<P: AsRef<Path>>(paths: &[P], built_ins: BuiltIns) -> Result<Self, Error> {
        paths.iter().fold(Self::builder().built_ins(built_ins), RulesBuilder::path).build()
    }

    /// Rules that are written in ASL, on top of the built-in ones.
    ///
    /// ```
    /// let rules = xio::Rules::from_asl(
    ///     "property slow_job(Job j) { condition: j.iops < 1M/s; confidence: 1; severity: 0.5; }",
    /// )?;
    /// let mut inputs = xio::Inputs::new();
    /// inputs.add_path("examples/device-bound/fio.txt")?;
    ///
    /// let report = xio::diagnose(&rules, &inputs)?;
    /// assert!(report.findings.iter().any(|finding| finding.rule == "slow_job"));
    /// # Ok::<(), xio::Error>(())
    /// ```
    pub fn from_asl(text: &str) -> Result<Self, Error> {
        Self::builder().asl("rules.asl", text).build()
    }

    /// Rules that are written in YAML, on top of the built-in ones.
    ///
    /// ```
    /// let rules = xio::Rules::from_yaml(
    ///     "
    /// - name: slow_job
    ///   for: Job j
    ///   condition: j.iops < 1M/s
    ///   confidence: 1
    ///   severity: 0.5",
    /// )?;
    /// # Ok::<(), xio::Error>(())
    /// ```
    pub fn from_yaml(text: &str) -> Result<Self, Error> {
        Self::builder().yaml("rules.yaml", text).build()
    }

    /// Starts a set of rules that come from several places.
    pub fn builder() -> RulesBuilder {
        RulesBuilder::new()
    }

    /// Likely slips in the user's rules, each rendered with its source line.
    pub fn warnings(&self) -> &[String] {
        &self.program.warnings
    }

    /// A warning for each of the user's rules that only a metrics CSV could supply with data.
    pub(crate) fn supply_warnings(&self) -> Vec<String> {
        let warnings = self.program.unsupplied_rules();
        warnings.iter().map(|warning| warning.render_warning(&self.program.files)).collect()
    }

    /// The built-in formats, with those that the user's files declare.
    pub(crate) fn formats(&self) -> Formats {
        let readers = self.program.user_readers.clone();
        Formats::with(|| readers)
    }

    pub(crate) fn query_warnings(&self) -> &[String] {
        &self.program.query_warnings
    }

    /// The same rules, with these expressions as their queries. No file is read again.
    pub(super) fn with_queries(&self, queries: &[String]) -> Result<Self, Error> {
        let files = &self.program.files;
        let is_users_rule_text = |file: &&SourceFile| {
            file.origin == Origin::User
                && !matches!(file.syntax, Syntax::Query { .. } | Syntax::Template)
        };
        let mut sources: Vec<_> = files.iter().filter(is_users_rule_text).cloned().collect();
        sources.extend(queries.iter().map(|text| query_source(text, None)));
        let already_loaded = |rule_file: &SourceFile, name: &str, _| {
            let mut references = self.program.references.0.iter();
            let found = references.find(|reference| {
                files[reference.from].name == rule_file.name && reference.written == name
            });
            found
                .map(|found| files[found.to].clone())
                .ok_or_else(|| format!("`{name}` was not loaded"))
        };
        let program = lang::compile(sources, self.built_ins, Tests::LeftOut, &already_loaded)
            .map_err(|diagnostics| Error::Rules { diagnostics })?;
        Ok(Self { program, pages: Pages::default(), built_ins: self.built_ins })
    }

    /// A rule that is declared for several kinds of subject comes once for each.
    pub(super) fn ids(&self) -> impl Iterator<Item = &str> + Clone {
        self.program.properties.iter().map(|property| property.id.as_str())
    }

    /// Fails unless a rule has this id.
    pub(crate) fn find(&self, id: &str) -> Result<(), UnknownRule> {
        UnknownRule::unless_among(id, &self.ids().collect::<Vec<_>>())
    }

    /// How many of each sort of thing the user's files declare, with the word for one of them.
    pub(crate) fn users_counts(&self) -> [(usize, &'static str); 7] {
        let program = &self.program;
        let is_users = |expr: &Expr| {
            expr.place.is_some_and(|place| program.files[place.file].origin == Origin::User)
        };
        let rules = program.properties.iter().filter(|rule| rule.origin == Origin::User);
        let limits = program.limits.iter().filter(|limit| is_users(&limit.load));
        let techniques = program.techniques.iter().filter(|one| is_users(&one.condition));
        let experiments = program.experiments.iter().filter(|one| one.origin == Origin::User);
        [
            (rules.count(), "rule"),
            (limits.count(), "limit"),
            (techniques.count(), "technique"),
            (experiments.count(), "experiment"),
            (program.user_readers.len(), "reader"),
            (program.user_runtimes.len(), "runtime"),
            (program.user_ratings.len(), "rating"),
        ]
    }

    /// A user's rule takes the place of a built-in one of its name, which may be by mistake.
    pub(super) fn replacement_notes(&self) -> Vec<Note> {
        let program = &self.program;
        let note = |rule: &String| {
            let property = program.properties.iter().find(|property| property.id == *rule)?;
            let source = program.files[property.place.file].name.clone();
            Some(Note::BuiltInRuleReplaced { source, rule: rule.clone() })
        };
        program.replaced.iter().filter_map(note).collect()
    }
}

/// A name that is no rule's, and what to do about it.
pub(crate) struct UnknownRule {
    pub message: String,
    pub help: String,
}

impl UnknownRule {
    pub(super) fn unless_among(name: &str, known: &[&str]) -> Result<(), Self> {
        if known.contains(&name) {
            return Ok(());
        }
        let help = match nearest(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "`xio rules list` names them all".into(),
        };
        Err(Self { message: format!("no rule is called `{name}`"), help })
    }
}

impl From<UnknownRule> for Error {
    fn from(UnknownRule { message, help }: UnknownRule) -> Self {
        Self::Usage { message, help }
    }
}
