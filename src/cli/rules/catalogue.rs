//! `xio rules list`, `show` and `metrics`.

use clap::ValueEnum;
use serde::Serialize;
use serde_json::json;

use crate::cli::options::require_rule;
use crate::cli::{Failure, print};
use crate::engine::{self, Shown};
use crate::lang::{Program, Property};
use crate::model::{Cardinality, Kind, Origin, nearest};
use crate::report::Renderer;
use crate::report::pages::{
    Page, RULE, RULE_CATALOGUE, RULE_LIST, VOCABULARY, VOCABULARY_CATALOGUE,
};

#[derive(Clone, Copy, ValueEnum)]
pub enum Layout {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

impl Layout {
    fn print(
        self,
        listing: &serde_json::Value,
        text: &Page,
        markdown: &Page,
    ) -> Result<(), Failure> {
        print(&match self {
            Self::Text => text.render(listing)?,
            Self::Json => format!("{listing:#}\n"),
            Self::Markdown => markdown.render(listing)?,
        })
    }
}

/// A rule, which may be declared once for each kind of subject.
#[derive(Serialize)]
struct Rule<'p> {
    id: &'p str,
    doc: &'p str,
    built_in: bool,
    subjects: Vec<&'p str>,
    how: Option<String>,
    source: Option<&'p str>,
    tags: &'p [String],
    tests: usize,
    constants: Vec<(&'p str, String)>,
}

impl<'p> Rule<'p> {
    fn new(program: &'p Program, properties: &[&'p Property]) -> Self {
        let number = |(name, value): (_, Shown)| {
            matches!(value, Shown::Quantity(_)).then(|| (name, value.to_string()))
        };
        Self {
            id: &properties[0].id,
            doc: &properties[0].doc,
            built_in: properties[0].origin == Origin::BuiltIn,
            subjects: properties
                .iter()
                .map(|property| program.vocabulary.kind(property.signature.subject).id.as_str())
                .collect(),
            how: engine::needs_of(program, properties[0])
                .and_then(|needs| Renderer::default().render(&needs).ok()),
            source: properties[0].source.as_deref(),
            tags: &properties[0].tags,
            tests: properties.iter().map(|property| property.tests.len()).sum(),
            constants: engine::constants_of(program, properties)
                .into_iter()
                .filter_map(number)
                .collect(),
        }
    }
}

pub fn list(program: &Program, layout: Layout) -> Result<(), Failure> {
    let mut properties: Vec<&Property> = program.properties.iter().collect();
    properties.sort_by_key(|property| &property.id);
    let rules: Vec<Rule<'_>> =
        properties.chunk_by(|a, b| a.id == b.id).map(|group| Rule::new(program, group)).collect();
    layout.print(&json!({ "schema": 1, "rules": rules }), &RULE_LIST, &RULE_CATALOGUE)
}

pub fn show(program: &Program, id: &str) -> Result<(), Failure> {
    require_rule(program, id, false)?;
    let properties: Vec<&Property> =
        program.properties.iter().filter(|property| property.id == id).collect();
    let definition = |property: &&Property| {
        let lines: Vec<&str> =
            program.files[property.place.file].text[property.place.range()].lines().collect();
        json!([property.place.describe(&program.files), lines])
    };
    let mut view = json!(Rule::new(program, &properties));
    view["definitions"] = properties.iter().map(definition).collect();
    print(&RULE.render(&view)?)
}

pub fn metrics(program: &Program, wanted: Option<&str>, layout: Layout) -> Result<(), Failure> {
    let vocabulary = &program.vocabulary;
    let describe = |kind: &Kind| {
        let metrics = kind.metrics.iter().map(|&id| vocabulary.metric(id));
        let metrics: Vec<_> = metrics.map(|metric| json!({ "name": metric.name, "nature": format!("{:?}", metric.nature).to_lowercase(), "unit": metric.unit_name, "doc": metric.doc })).collect();
        let relations = kind.relations.iter().map(|&id| vocabulary.relation(id)).map(|relation| {
            format!(
                "{} ({} {})",
                relation.name,
                if relation.cardinality == Cardinality::One { "one" } else { "many" },
                vocabulary.kind(relation.to).name
            )
        });
        json!({ "name": kind.name, "id": kind.id, "doc": kind.doc, "metrics": metrics, "relations": relations.collect::<Vec<_>>() })
    };
    let is_wanted = |kind: &&Kind| {
        wanted.is_none_or(|name| kind.name.eq_ignore_ascii_case(name) || kind.id == name)
    };
    let kinds: Vec<_> = vocabulary.kinds.iter().filter(is_wanted).map(describe).collect();
    if let (Some(name), []) = (wanted, &kinds[..]) {
        let names: Vec<&str> = vocabulary.kinds.iter().map(|kind| kind.name.as_str()).collect();
        let help = nearest(name, names.clone())
            .map_or(format!("the kinds are {}", names.join(", ")), |hint| {
                format!("did you mean `{hint}`?")
            });
        return Err(Failure::usage(format!("no kind of entity is called `{name}`"), help));
    }
    layout.print(&json!({ "schema": 1, "kinds": kinds }), &VOCABULARY, &VOCABULARY_CATALOGUE)
}
