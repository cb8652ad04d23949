//! A declared reader, as YAML writes it.

use serde_json_path::JsonPath;

use super::{Reader, Yaml, unknown_key};
use crate::lang::ast::{Item, Name};
use crate::lang::parse::Parsed;
use crate::lang::reader::{Comma, DeclaredReader, Keep, LinePattern, ReaderRole, Selector, Step};
use crate::lang::source::Diagnostic;

const KEYS: [&str; 12] = [
    "name",
    "doc",
    "role",
    "detect",
    "entity",
    "comma",
    "totals",
    "spellings",
    "patterns",
    "tables",
    "json",
    "tests",
];
const STEP_KEYS: [&str; 7] = ["entity", "starts", "when", "units", "set", "computed", "keep"];

const ROLES: [(&str, ReaderRole); 4] = [
    ("benchmark", ReaderRole::Benchmark),
    ("monitor", ReaderRole::Monitor),
    ("summary", ReaderRole::Summary),
    ("snapshot", ReaderRole::Snapshot),
];
const COMMAS: [(&str, Comma); 2] = [("decimal", Comma::Decimal), ("grouping", Comma::Grouping)];
const KEEPS: [(&str, Keep); 4] =
    [("first", Keep::First), ("last", Keep::Last), ("sum", Keep::Sum), ("largest", Keep::Largest)];
const TRUTHS: [(&str, bool); 2] = [("true", true), ("false", false)];

impl Reader<'_> {
    /// Its tests become tests that stand outside any property.
    pub(super) fn declared_reader(&mut self, entry: &Yaml) -> Parsed<Item> {
        refuse_unknown_keys(entry, &KEYS)?;
        let mut steps = Vec::new();
        for pattern in items(entry, "patterns") {
            steps.extend(self.ok_or_report(line_step(pattern)));
        }
        for table in items(entry, "tables") {
            steps.extend(self.ok_or_report(table_step(table)));
        }
        for selection in items(entry, "json") {
            steps.extend(self.ok_or_report(json_step(selection)));
        }
        if ["patterns", "tables", "json"].iter().all(|key| items(entry, key).is_empty()) {
            let error = Diagnostic::new(entry.place.beginning(), "this reader reads nothing");
            return Err(error.help("add `patterns`, `tables` or `json`").into());
        }
        if let Some(tests) = entry.get("tests") {
            self.add_list(tests, Self::lone_test);
        }
        let spellings = pairs(entry, "spellings")?.into_iter();
        let reader = DeclaredReader {
            name: entry.required("name")?.text()?.text,
            role: choice(entry, "role", &ROLES)?.unwrap_or_default(),
            detect: LinePattern::new(entry.required("detect")?.text()?),
            entity: optional_text(entry, "entity")?,
            comma: choice(entry, "comma", &COMMAS)?.unwrap_or_default(),
            totals: items(entry, "totals").iter().map(Yaml::text).collect::<Parsed<_>>()?,
            spellings: spellings.map(|(theirs, ours)| (theirs.text, ours.text)).collect(),
            steps,
        };
        Ok(Item::Reader(reader.into()))
    }
}

fn line_step(entry: &Yaml) -> Parsed<Step> {
    refuse_unknown_keys(entry, &[&["match"], &STEP_KEYS[..]].concat())?;
    step(entry, Selector::Line(LinePattern::new(entry.required("match")?.text()?)))
}

fn table_step(entry: &Yaml) -> Parsed<Step> {
    refuse_unknown_keys(entry, &[&["columns"], &STEP_KEYS[..]].concat())?;
    entry.required("columns")?;
    step(entry, Selector::Table { columns: pairs(entry, "columns")? })
}

fn json_step(entry: &Yaml) -> Parsed<Step> {
    refuse_unknown_keys(entry, &[&["each", "values"], &STEP_KEYS[..]].concat())?;
    let each = optional_text(entry, "each")?.unwrap_or_else(|| Name::new("$", entry.place));
    let mut values = Vec::new();
    for (name, path) in entry.required("values")?.entries()? {
        values.push((name.clone(), json_path(&path.text()?)?));
    }
    step(entry, Selector::Json { each: json_path(&each)?, values })
}

fn step(entry: &Yaml, selector: Selector) -> Parsed<Step> {
    Ok(Step {
        selector,
        starts: choice(entry, "starts", &TRUTHS)?.unwrap_or(false),
        when: optional_text(entry, "when")?,
        entity: optional_text(entry, "entity")?,
        units: pairs(entry, "units")?,
        set: pairs(entry, "set")?,
        computed: pairs(entry, "computed")?,
        keep: choice(entry, "keep", &KEEPS)?,
    })
}

fn json_path(written: &Name) -> Parsed<JsonPath> {
    JsonPath::parse(&written.text).map_err(|error| {
        let error = Diagnostic::new(written.place, format!("bad JSONPath: {error}"));
        error.help("write it as RFC 9535 does, such as '$.results[*]'").into()
    })
}

fn refuse_unknown_keys(entry: &Yaml, known: &[&str]) -> Parsed<()> {
    let mut keys = entry.entries()?.iter().map(|(key, _)| key);
    match keys.find(|key| !known.contains(&key.text.as_str())) {
        Some(key) => Err(unknown_key(key, known)),
        None => Ok(()),
    }
}

fn items<'y>(entry: &'y Yaml, key: &str) -> &'y [Yaml] {
    entry.get(key).map_or(&[], Yaml::items)
}

fn optional_text(entry: &Yaml, key: &str) -> Parsed<Option<Name>> {
    entry.get(key).map(Yaml::text).transpose()
}

fn pairs(entry: &Yaml, key: &str) -> Parsed<Vec<(Name, Name)>> {
    let Some(map) = entry.get(key) else { return Ok(Vec::new()) };
    map.entries()?.iter().map(|(name, value)| Ok((name.clone(), value.text()?))).collect()
}

fn choice<T: Copy>(entry: &Yaml, key: &str, choices: &[(&str, T)]) -> Parsed<Option<T>> {
    let Some(written) = optional_text(entry, key)? else { return Ok(None) };
    if let Some(&(_, chosen)) = choices.iter().find(|(word, _)| *word == written.text) {
        return Ok(Some(chosen));
    }
    let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
    let error = Diagnostic::new(written.place, format!("`{key}` cannot be `{}`", written.text));
    Err(error.help(format!("it is one of {}", words.join(", "))).into())
}
