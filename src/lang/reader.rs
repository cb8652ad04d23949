//! A format that a rule file declares: how to recognise it, and what its lines or its JSON fill.
//! docs/readers.md describes the files.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use minijinja::Environment;
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json_path::JsonPath;

use super::ast::Name;
use super::clues::Clues;
use super::saved;
use crate::model::number::plain;

/// An expression takes at most this many steps.
const EXPRESSION_FUEL: u64 = 10_000;

/// Their regular expressions are compiled only for a text that they are needed for.
static BUILT_IN: LazyLock<Vec<Arc<DeclaredReader>>> =
    LazyLock::new(|| saved::readers().into_iter().map(Arc::new).collect());

pub fn built_in_readers() -> &'static [Arc<DeclaredReader>] {
    &BUILT_IN
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DeclaredReader {
    pub name: String,
    pub role: ReaderRole,
    pub detect: LinePattern,
    /// What a value belongs to until a step names another entity.
    pub entity: Option<Name>,
    pub comma: Comma,
    /// The metrics of a snapshot that count from boot.
    pub totals: Vec<Name>,
    /// The tool's words for units, each with xio's.
    pub spellings: BTreeMap<String, String>,
    pub steps: Vec<Step>,
}

/// What it means when a metric of one entity comes again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReaderRole {
    /// It is a repetition.
    #[default]
    Benchmark,
    /// It is the next sample.
    Monitor,
    /// It replaces the earlier value.
    Summary,
    /// It begins the next snapshot.
    Snapshot,
}

/// What the comma in `1,234` is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comma {
    #[default]
    Unknown,
    Decimal,
    Grouping,
}

/// Which value counts where a step meets a metric that already has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Keep {
    First,
    Last,
    Sum,
    Largest,
}

/// One entry under `patterns`, `tables` or `json`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub selector: Selector,
    /// The entities that are named from here on are new ones.
    pub starts: bool,
    pub when: Option<Name>,
    pub entity: Option<Name>,
    pub units: Vec<(Name, Name)>,
    pub set: Vec<(Name, Name)>,
    pub computed: Vec<(Name, Name)>,
    pub keep: Option<Keep>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Selector {
    Line(LinePattern),
    /// Each name, with the heading of its column.
    Table {
        columns: Vec<(Name, Name)>,
    },
    Json {
        each: JsonPath,
        values: Vec<(Name, JsonPath)>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LinePattern {
    pub source: Name,
    clues: Clues,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl LinePattern {
    pub fn new(source: Name) -> Self {
        Self { clues: Clues::of(&source.text), source, compiled: OnceLock::new() }
    }

    /// Pasted text is often indented, so a `^` at the start allows that.
    pub fn regex(&self) -> Result<&Regex, &regex::Error> {
        let compile = || {
            let written = &self.source.text;
            let pattern = match written.strip_prefix('^') {
                Some(rest) => format!(r"^[ \t]*{rest}"),
                None => written.clone(),
            };
            RegexBuilder::new(&pattern).multi_line(true).build()
        };
        self.compiled.get_or_init(compile).as_ref()
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.clues.are_in(text) && self.regex().is_ok_and(|regex| regex.is_match(text))
    }
}

impl DeclaredReader {
    /// The name that gives a monitor's sample its time.
    pub const TIME: &str = "time";

    /// Whether a name that this step gives is a metric's, and not only for the reader's own use.
    pub fn fills(&self, step: &Step, name: &str) -> bool {
        let is_time = self.role == ReaderRole::Monitor && name == Self::TIME;
        !name.starts_with('_') && !is_time && !step.names_entity_by(name)
    }
}

impl Step {
    pub fn names_entity_by(&self, name: &str) -> bool {
        self.entity.iter().flat_map(|entity| placeholders(&entity.text)).any(|used| used == name)
    }

    /// Whether it gives this name a value. Unlike [`Self::names`], it compiles no pattern.
    pub fn gives(&self, name: &str) -> bool {
        let is_selected = match &self.selector {
            Selector::Line(pattern) => pattern.source.text.contains(&format!("<{name}>")),
            Selector::Table { columns } => columns.iter().any(|(given, _)| given.text == name),
            Selector::Json { values, .. } => values.iter().any(|(given, _)| given.text == name),
        };
        is_selected || self.set.iter().chain(&self.computed).any(|(given, _)| given.text == name)
    }

    /// Every name that it gives a value, each with the place where it is written.
    pub fn names(&self) -> Vec<Name> {
        let mut names: Vec<Name> = match &self.selector {
            Selector::Line(pattern) => {
                let groups = pattern.regex().into_iter().flat_map(Regex::capture_names).flatten();
                groups.map(|group| Name::new(group, pattern.source.place)).collect()
            }
            Selector::Table { columns } => columns.iter().map(|(name, _)| name.clone()).collect(),
            Selector::Json { values, .. } => values.iter().map(|(name, _)| name.clone()).collect(),
        };
        names.extend(self.set.iter().chain(&self.computed).map(|(name, _)| name.clone()));
        names
    }
}

/// The names in braces, as in `job:{name}`.
pub fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|part| Some(part.split_once('}')?.0))
}

/// The id of the kind in an entity's template, and the template of its own id.
pub fn split_entity(template: &str) -> (String, &str) {
    match template.split_once(':') {
        Some((kind, id)) => (super::snake_case::snake_case(kind.trim()), id),
        None if template == "run" => (crate::model::kind::EXPERIMENT.into(), template),
        None => (template.into(), template),
    }
}

/// Where `when` and `computed` are worked out.
pub fn expression_environment<'source>() -> Environment<'source> {
    let numbers = |cells: String| -> Vec<f64> {
        cells.split([' ', '\t', '|', ',', '[', ']', '"']).filter_map(plain).collect()
    };
    let under = |cells: &str, headings: &str, wanted: &str| -> Vec<f64> {
        let columns = headings.split(',').zip(cells.split(','));
        let chosen = columns.filter(|(heading, _)| heading.trim() == wanted);
        chosen.filter_map(|(_, cell)| plain(cell)).collect()
    };
    let mut environment = Environment::new();
    environment.set_fuel(Some(EXPRESSION_FUEL));
    environment.add_filter("numbers", numbers);
    environment.add_filter("under", under);
    environment
}
