//! Describes the rules and their vocabulary. These values are the JSON of `xio rules` and what
//! its templates see, so fields are only ever added.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Error, Rules};
use crate::engine::{self, Shown};
use crate::lang::{Program, Property};
use crate::model::{Cardinality, Kind, Metric, Origin, Relation, Vocabulary, nearest};
use crate::report::Renderer;

#[derive(Serialize)]
struct Rule<'p> {
    id: &'p str,
    doc: &'p str,
    built_in: bool,
    /// The kinds of entity that it is about.
    subjects: Vec<&'p str>,
    /// How to get the data that it needs.
    how: Option<String>,
    source: Option<&'p str>,
    tags: &'p [String],
    tests: usize,
    /// The name and the value of each numeric constant that it uses.
    constants: Vec<(&'p str, String)>,
}

impl<'p> Rule<'p> {
    /// A rule has one declaration for each kind of subject.
    fn new(program: &'p Program, declarations: &[&'p Property]) -> Self {
        let first = declarations[0];
        let subject = |property: &&Property| program.vocabulary.kind(property.signature.subject);
        let needs = engine::needs_of(program, first);
        let mut constants = engine::constants_of(program, declarations);
        constants.retain(|(_, value)| matches!(value, Shown::Quantity(_)));
        Self {
            id: &first.id,
            doc: &first.doc,
            built_in: first.origin == Origin::BuiltIn,
            subjects: declarations.iter().map(subject).map(|kind| kind.id.as_str()).collect(),
            how: needs.and_then(|needs| Renderer::default().render(&needs).ok()),
            source: first.source.as_deref(),
            tags: &first.tags,
            tests: declarations.iter().map(|property| property.tests.len()).sum(),
            constants: constants.iter().map(|(name, value)| (*name, value.to_string())).collect(),
        }
    }
}

/// Every rule, in order of id.
pub fn all_rules(rules: &Rules) -> Value {
    let mut properties: Vec<&Property> = rules.program.properties.iter().collect();
    properties.sort_by_key(|property| &property.id);
    let by_rule = properties.chunk_by(|left, right| left.id == right.id);
    let listed: Vec<_> = by_rule.map(|rule| Rule::new(&rules.program, rule)).collect();
    json!({ "schema": 1, "rules": listed })
}

/// One rule, with the place and the lines of each of its declarations.
pub fn one_rule(rules: &Rules, id: &str) -> Result<Value, Error> {
    rules.find(id)?;
    let program = &rules.program;
    let declarations: Vec<&Property> =
        program.properties.iter().filter(|property| property.id == id).collect();
    let definition = |property: &&Property| {
        let text = &program.files[property.place.file].text[property.place.range()];
        json!([property.place.describe(&program.files), text.lines().collect::<Vec<_>>()])
    };
    let mut rule = json!(Rule::new(program, &declarations));
    rule["definitions"] = declarations.iter().map(definition).collect();
    Ok(rule)
}

/// The kinds of entity with their metrics and relations: the named kind, or else all.
pub fn vocabulary(rules: &Rules, wanted: Option<&str>) -> Result<Value, Error> {
    let vocabulary = &rules.program.vocabulary;
    let mut kinds: Vec<&Kind> = vocabulary.kinds.iter().collect();
    if let Some(name) = wanted {
        let kind = vocabulary.kind_typed_as(name).ok_or_else(|| unknown_kind(vocabulary, name))?;
        kinds = vec![vocabulary.kind(kind)];
    }
    let kinds: Vec<Value> = kinds.iter().map(|kind| describe_kind(vocabulary, kind)).collect();
    Ok(json!({ "schema": 1, "kinds": kinds }))
}

fn unknown_kind(vocabulary: &Vocabulary, name: &str) -> Error {
    let names: Vec<&str> = vocabulary.kinds.iter().map(|kind| kind.name.as_str()).collect();
    let help = match nearest(name, names.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("the kinds are {}", names.join(", ")),
    };
    Error::usage(format!("no kind of entity is called `{name}`"), help)
}

fn describe_kind(vocabulary: &Vocabulary, kind: &Kind) -> Value {
    let metrics = kind.metrics.iter().map(|&id| describe_metric(vocabulary.metric(id)));
    let relations =
        kind.relations.iter().map(|&id| describe_relation(vocabulary, vocabulary.relation(id)));
    json!({
        "name": kind.name,
        "id": kind.id,
        "doc": kind.doc,
        "metrics": metrics.collect::<Vec<_>>(),
        "relations": relations.collect::<Vec<_>>(),
    })
}

fn describe_metric(metric: &Metric) -> Value {
    json!({
        "name": metric.name,
        "nature": format!("{:?}", metric.nature).to_lowercase(),
        "unit": metric.unit_name,
        "doc": metric.doc,
    })
}

fn describe_relation(vocabulary: &Vocabulary, relation: &Relation) -> String {
    let count = if relation.cardinality == Cardinality::One { "one" } else { "many" };
    format!("{} ({count} {})", relation.name, vocabulary.kind(relation.to).name)
}
