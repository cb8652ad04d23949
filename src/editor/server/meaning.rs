//! What a name stands for, in the words that hover and completion show.

use super::cursor::Cursor;
use super::functions;
use crate::lang::outline::Sort;
use crate::lang::{Place, SourceFile, Syntax, Type};
use crate::model::{Cardinality, KindId, MetricId, Nature, Origin, RelationId};

/// A declaration is quoted up to this many lines.
const MAX_QUOTED_LINES: usize = 6;

pub enum Meaning<'d> {
    Metric(MetricId),
    Relation(KindId, RelationId),
    Kind(KindId),
    /// A constant, a function or a rule, by the place of its name.
    Declared(Place),
    Native(&'d str),
    Variable(Place),
}

pub struct Description {
    /// One line, such as `gauge Disk.latency: s`.
    pub signature: String,
    /// It is in Markdown.
    pub documentation: String,
}

impl<'d> Meaning<'d> {
    /// What the word at the cursor means.
    pub fn of_word(cursor: &Cursor<'d>) -> Option<Self> {
        let word = cursor.word();
        if let Some(path) = cursor.path_before() {
            return Self::of_member(cursor, cursor.kind_of_path(path)?, word);
        }
        let declared = |sort| Some(Self::Declared(cursor.outline.find(&sort, word)?.place));
        let function = || {
            declared(Sort::Function).or_else(|| functions::find(word).map(|_| Self::Native(word)))
        };
        if cursor.is_called() {
            return function().or_else(|| declared(Sort::Rule));
        }
        let variable = cursor.variables().into_iter().find(|variable| variable.name == word);
        variable
            .map(|variable| Self::Variable(variable.place))
            .or_else(|| Self::of_member(cursor, cursor.own_kind()?, word))
            .or_else(|| declared(Sort::Constant))
            .or_else(|| cursor.vocabulary().kind_named(word).map(Self::Kind))
            .or_else(|| declared(Sort::Rule))
    }

    pub fn of_member(cursor: &Cursor<'_>, kind: KindId, name: &str) -> Option<Self> {
        let vocabulary = cursor.vocabulary();
        let relation =
            || Some(Self::Relation(kind, vocabulary.relation_named(kind, name, Origin::User)?));
        vocabulary.metric_named(kind, name, Origin::User).map(Self::Metric).or_else(relation)
    }

    /// Where it is declared. The engine's own functions have no such place.
    pub fn place(&self, cursor: &Cursor<'_>) -> Option<Place> {
        let vocabulary = cursor.vocabulary();
        let member = |kind| Sort::Member(vocabulary.kind(kind).name.clone());
        let (sort, name) = match *self {
            Self::Declared(place) | Self::Variable(place) => return Some(place),
            Self::Native(_) => return None,
            Self::Metric(id) => (member(vocabulary.metric(id).kind), &vocabulary.metric(id).name),
            Self::Relation(kind, id) => (member(kind), &vocabulary.relation(id).name),
            Self::Kind(id) => (Sort::Kind, &vocabulary.kind(id).name),
        };
        Some(cursor.outline.find(&sort, name)?.place)
    }

    pub fn describe(&self, cursor: &Cursor<'_>) -> Description {
        let vocabulary = cursor.vocabulary();
        let files = &cursor.outline.program.files;
        match *self {
            Self::Metric(id) => describe_metric(cursor, id),
            Self::Relation(kind, id) => {
                let relation = vocabulary.relation(id);
                let count = if relation.cardinality == Cardinality::One { "one" } else { "many" };
                let [from, to] = [kind, relation.to].map(|kind| &vocabulary.kind(kind).name);
                let documentation = self.place(cursor).map(|place| comment_above(place, files));
                Description {
                    signature: format!("{count} {from}.{}: {to}", relation.name),
                    documentation: documentation.unwrap_or_default(),
                }
            }
            Self::Kind(id) => {
                let kind = vocabulary.kind(id);
                Description {
                    signature: format!("entity {}", kind.name),
                    documentation: kind.doc.clone(),
                }
            }
            Self::Declared(place) => Description {
                signature: quoted(place, files),
                documentation: comment_above(place, files),
            },
            Self::Variable(place) => Description {
                signature: quoted(place, files),
                documentation: unit_of_let(cursor, &files[place.file].text[place.range()])
                    .unwrap_or_default(),
            },
            Self::Native(name) => {
                let (signature, documentation) = functions::find(name).unwrap_or_default();
                Description { signature: signature.into(), documentation: documentation.into() }
            }
        }
    }
}

fn describe_metric(cursor: &Cursor<'_>, id: MetricId) -> Description {
    let program = &cursor.outline.program;
    let metric = program.vocabulary.metric(id);
    let nature = format!("{:?}", metric.nature).to_lowercase();
    let kind = &program.vocabulary.kind(metric.kind).name;
    let mut paragraphs = vec![metric.doc.clone()];
    let tools = program.suppliers_of(id);
    if !tools.is_empty() {
        paragraphs.push(format!("Supplied by {}.", tools.join("; ")));
    }
    if let Some(place) = program.formulas.get(&id).and_then(|formula| formula.place) {
        let formula: Vec<&str> =
            program.files[place.file].text[place.range()].split_whitespace().collect();
        let opening =
            if metric.nature == Nature::Derived { "It is" } else { "Unless it is given, it is" };
        paragraphs.push(format!("{opening} `{}`.", formula.join(" ")));
        let tools = program.suppliers_behind(id);
        if !tools.is_empty() {
            paragraphs.push(format!("That draws on {}.", tools.join("; ")));
        }
    } else if tools.is_empty() {
        paragraphs.push("Give it in a metrics CSV, or with `--set`.".into());
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Description {
        signature: format!("{nature} {kind}.{}: {}", metric.name, metric.unit_name),
        documentation: paragraphs.join("\n\n"),
    }
}

/// It is known only while the rule has no errors.
fn unit_of_let(cursor: &Cursor<'_>, name: &str) -> Option<String> {
    let mut properties = cursor.outline.program.properties.iter();
    let property = properties.find(|property| {
        property.place.file == cursor.outline.file
            && property.place.range().contains(&cursor.offset())
    })?;
    let noun = match property.signature.lets.iter().find(|definition| definition.name == name)?.ty {
        Type::Bool => "a truth value".into(),
        Type::Text => "text".into(),
        other => other.unit()?.dimension.noun(),
    };
    Some(format!("It is {noun}."))
}

/// The lines of a declaration, from that of its name to its `;` or its opening brace.
fn quoted(name: Place, files: &[SourceFile]) -> String {
    let file = &files[name.file];
    let (_, from_its_line) = split_at_line_of(name, files);
    let most = if file.syntax == Syntax::Asl { MAX_QUOTED_LINES } else { 1 };
    let mut lines = Vec::new();
    for line in from_its_line.lines().take(most) {
        lines.push(line.trim());
        if line.contains([';', '{']) {
            break;
        }
    }
    lines.join(" ").trim_end_matches(['{', ' ']).into()
}

/// The comment on the lines just above a name.
fn comment_above(name: Place, files: &[SourceFile]) -> String {
    let (before, _) = split_at_line_of(name, files);
    let comment =
        |line| ["///", "#"].into_iter().find_map(|mark| str::trim(line).strip_prefix(mark));
    let mut lines: Vec<&str> = before.lines().rev().map_while(comment).map(str::trim).collect();
    lines.reverse();
    lines.join(" ")
}

fn split_at_line_of(place: Place, files: &[SourceFile]) -> (&str, &str) {
    let text = &files[place.file].text;
    text.split_at(text[..place.start].rfind('\n').map_or(0, |line_end| line_end + 1))
}
