//! `xio.yaml`, which holds the same settings as the flags, and waivers.
//! Nothing in it can make xio run a command.

use std::path::{Path, PathBuf};

use super::rules::UnknownRule;
use super::{BuiltIns, Error, Gate, Inputs, Level, Rules, RulesBuilder, Waiver, gate, rule_files};
use crate::lang::{Content, Diagnostic, Name, SourceFile, Syntax, Yaml, unknown_key};
use crate::model::{Quantity, Unit};
use crate::report::{FORMATS, Format};

pub const CONFIG_NAME: &str = "xio.yaml";
const KEYS: [&str; 13] = [
    "rules",
    "no_builtin_rules",
    "templates",
    "set",
    "format",
    "output",
    "fail_on",
    "allow",
    "waivers",
    "require",
    "expect",
    "baseline",
    "max_regression",
];
const WAIVER_KEYS: [&str; 4] = ["rule", "subject", "reason", "expires"];

#[derive(Default)]
pub struct Config {
    file: Option<SourceFile>,
    /// The file's own folder, which its paths start from.
    folder: PathBuf,
    pub rules: Vec<PathBuf>,
    no_builtin_rules: bool,
    templates: Option<PathBuf>,
    set: Vec<String>,
    pub format: Option<Format>,
    pub output: Vec<PathBuf>,
    pub baseline: Vec<PathBuf>,
    pub gate: Gate,
    /// The rules that the gate waives and requires, with their places in the file.
    waived_rules: Vec<Name>,
    required_rules: Vec<Name>,
}

type Parsed<T> = Result<T, Box<Diagnostic>>;

impl Config {
    /// Reads the file at `path`, or else the one in the current folder if there is one.
    pub fn load(path: Option<&Path>) -> Result<Self, Error> {
        let Some(path) = find(path) else { return Ok(Self::default()) };
        let file = rule_files::read(path, Syntax::Yaml)?;
        let document = Yaml::read(0, &file.text);
        let mut config = Self::of_file(file);
        let document = document.map_err(|error| config.error([*error]))?;
        let mut errors = Vec::new();
        for (key, value) in document.entries().map_err(|error| config.error([*error]))? {
            if let Err(error) = config.add(key, value) {
                errors.push(*error);
            }
        }
        if errors.is_empty() { Ok(config) } else { Err(config.error(errors)) }
    }

    /// The reports that a file with errors still names, as far as it can be read.
    pub fn outputs_despite_errors(path: Option<&Path>) -> Vec<PathBuf> {
        let Some(path) = find(path) else { return Vec::new() };
        let Ok(file) = rule_files::read(path, Syntax::Yaml) else { return Vec::new() };
        // The key is read by itself, so that an error under another does not hide it.
        let mut lines = file.text.lines().skip_while(|line| !line.starts_with("output"));
        let mut section = Vec::from_iter(lines.next());
        section.extend(lines.take_while(|line| !line.starts_with(char::is_alphabetic)));
        let Ok(document) = Yaml::read(0, &section.join("\n")) else { return Vec::new() };
        let mut config = Self::of_file(file);
        for (key, value) in document.entries().unwrap_or_default() {
            let _ = config.add(key, value);
        }
        config.output
    }

    /// The rules and templates that the file names, for the flags to add to.
    pub fn rules_builder(&self) -> RulesBuilder {
        let mut builder = self.rules.iter().fold(Rules::builder(), RulesBuilder::path);
        if self.no_builtin_rules {
            builder = builder.built_ins(BuiltIns::VocabularyOnly);
        }
        if let Some(folder) = &self.templates {
            builder = builder.templates(folder);
        }
        builder
    }

    /// Inputs that have the file's settings, and then the given ones, which win.
    pub fn inputs(&self, settings: &[String], formats: super::Formats) -> Result<Inputs, Error> {
        let mut inputs = Inputs::reading(formats);
        for setting in self.set.iter().chain(settings) {
            inputs.set(setting)?;
        }
        Ok(inputs)
    }

    /// Points at every name in the file that is no rule's.
    pub fn check_rule_names(&self, rules: &Rules) -> Result<(), Error> {
        let waived = self.waived_rules.iter().map(|name| (name, gate::waivable(rules, &name.text)));
        let required = self.required_rules.iter().map(|name| (name, rules.find(&name.text)));
        let mut errors = Vec::new();
        for (name, found) in waived.chain(required) {
            if let Err(UnknownRule { message, help }) = found {
                errors.push(Diagnostic::new(name.place, message).help(help));
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(self.error(errors)) }
    }

    fn of_file(file: SourceFile) -> Self {
        Self { folder: rule_files::folder_of(&file).into(), file: Some(file), ..Self::default() }
    }

    fn error(&self, errors: impl IntoIterator<Item = Diagnostic>) -> Error {
        let rendered = errors.into_iter().map(|error| error.render(self.file.as_slice()));
        Error::Rules { diagnostics: rendered.collect() }
    }

    fn add(&mut self, key: &Name, value: &Yaml) -> Parsed<()> {
        let is_empty = matches!(value.content, Content::Null);
        match key.text.replace('-', "_").as_str() {
            // Without its value, one of these would turn a gate off in silence.
            "fail_on" | "max_regression" if is_empty => {
                let error = Diagnostic::new(key.place, format!("`{}` has no value", key.text));
                return Err(error.help("give it one, or remove the line").into());
            }
            known if is_empty && KEYS.contains(&known) => {}
            "rules" => self.rules = self.paths(value)?,
            "no_builtin_rules" => self.no_builtin_rules = parse(value, boolean)?,
            "templates" => self.templates = Some(self.folder.join(value.text()?.text)),
            "set" => self.set = settings(value)?,
            "format" => self.format = Some(parse(value, format)?),
            "output" => self.output = self.paths(value)?,
            "baseline" => self.baseline = self.paths(value)?,
            "fail_on" => self.gate = self.gate.clone().fail_on(parse(value, level)?),
            "max_regression" => self.gate = self.gate.clone().max_regression(parse(value, share)?),
            "allow" => value.items().iter().try_for_each(|entry| self.add_allowed(entry))?,
            "waivers" => value.items().iter().try_for_each(|entry| self.add_waiver(entry))?,
            "require" => {
                for rule in names(value)? {
                    self.gate = self.gate.clone().require(&rule.text);
                    self.required_rules.push(rule);
                }
            }
            "expect" => {
                for condition in names(value)? {
                    self.gate = self.gate.clone().expect(&condition.text);
                }
            }
            "command" | "run" | "pid" | "exec" => {
                let message = "a configuration file never makes xio run or measure anything";
                let help = "give it on the command line: xio diagnose -- COMMAND";
                return Err(Diagnostic::new(key.place, message).help(help).into());
            }
            _ => return Err(unknown_key(key, &KEYS)),
        }
        Ok(())
    }

    /// An entry of `allow` is a rule's name alone, or a whole waiver.
    fn add_allowed(&mut self, entry: &Yaml) -> Parsed<()> {
        let Ok(rule) = entry.text() else { return self.add_waiver(entry) };
        let waiver = Waiver::new(&rule.text, &format!("allowed in {CONFIG_NAME}"));
        self.gate = self.gate.clone().waive(waiver);
        self.waived_rules.push(rule);
        Ok(())
    }

    fn add_waiver(&mut self, entry: &Yaml) -> Parsed<()> {
        for (key, _) in entry.entries()? {
            if !WAIVER_KEYS.contains(&key.text.as_str()) {
                return Err(unknown_key(key, &WAIVER_KEYS));
            }
        }
        let rule = entry.required("rule")?.text()?;
        let mut waiver = Waiver::new(&rule.text, &parse(entry.required("reason")?, reason)?);
        if let Some(subject) = entry.get("subject") {
            waiver = waiver.on(&subject.text()?.text);
        }
        if let Some(last_day) = entry.get("expires") {
            waiver = waiver.until_date(parse(last_day, date)?);
        }
        self.gate = self.gate.clone().waive(waiver);
        self.waived_rules.push(rule);
        Ok(())
    }

    fn paths(&self, list: &Yaml) -> Parsed<Vec<PathBuf>> {
        Ok(names(list)?.iter().map(|name| self.folder.join(&name.text)).collect())
    }
}

fn find(given: Option<&Path>) -> Option<&Path> {
    given.or([CONFIG_NAME, "xio.yml"].into_iter().map(Path::new).find(|path| path.exists()))
}

fn names(list: &Yaml) -> Parsed<Vec<Name>> {
    list.items().iter().map(Yaml::text).collect()
}

/// `set` is a map from names to values, or a list of `NAME=VALUE`.
fn settings(set: &Yaml) -> Parsed<Vec<String>> {
    let Content::Map(entries) = &set.content else {
        return Ok(names(set)?.into_iter().map(|setting| setting.text).collect());
    };
    entries
        .iter()
        .map(|(name, value)| Ok(format!("{}={}", name.text, value.text()?.text)))
        .collect()
}

fn parse<T>(value: &Yaml, parser: fn(&str) -> Result<T, &'static str>) -> Parsed<T> {
    parser(&value.text()?.text).map_err(|message| Diagnostic::new(value.place, message).into())
}

pub fn level(text: &str) -> Result<Level, &'static str> {
    let level = Level::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(text));
    level.ok_or("expected low, medium or high")
}

/// Reads `10%` or `0.1`. A bare `10` is refused, since it may mean either.
pub fn share(text: &str) -> Result<f64, &'static str> {
    match Quantity::parse(text) {
        Some(Quantity { value, unit }) if unit == Unit::RATIO && value >= 0.0 => Ok(value),
        Some(Quantity { value, unit }) if unit == Unit::PLAIN && (0.0..1.0).contains(&value) => {
            Ok(value)
        }
        _ => Err("expected a share, such as 10%"),
    }
}

fn format(text: &str) -> Result<Format, &'static str> {
    let is_it = |name: &&str| name.eq_ignore_ascii_case(text);
    match FORMATS.iter().find(|entry| entry.names.iter().any(is_it)) {
        Some(entry) => Ok(entry.format),
        None => Err("expected text, json, junit, sarif, markdown, html or prometheus"),
    }
}

fn boolean(text: &str) -> Result<bool, &'static str> {
    text.parse().map_err(|_| "expected true or false")
}

fn date(text: &str) -> Result<jiff::civil::Date, &'static str> {
    text.parse().map_err(|_| "expected a date such as 2027-03-31")
}

fn reason(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("a waiver needs a reason"),
        reason => Ok(reason.into()),
    }
}
