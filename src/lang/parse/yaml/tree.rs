//! A YAML document whose every part knows its place. serde_yaml gives the values and has no spans,
//! so saphyr's events are walked first: for the places, and to refuse what would be costly or silently misread.

use std::collections::HashSet;

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_yaml::Value;

use crate::lang::ast::Name;
use crate::lang::source::{Diagnostic, Place};

const MAX_DEPTH: usize = 16;

pub struct Yaml {
    pub place: Place,
    pub content: Content,
}

pub enum Content {
    Null,
    Scalar(String),
    List(Vec<Yaml>),
    Map(Vec<(Name, Yaml)>),
}

type Read<T> = Result<T, Box<Diagnostic>>;

impl Yaml {
    pub fn read(file: usize, text: &str) -> Read<Self> {
        let places = places(file, text)?;
        let value: Value = serde_yaml::from_str(text).map_err(|error| {
            let start = error
                .location()
                .map(|location| location.index())
                .filter(|&index| text.is_char_boundary(index))
                .unwrap_or(0);
            let message = error.to_string();
            Diagnostic::new(
                Place { file, start, end: start },
                format!("bad YAML: {}", message.split(" at line").next().unwrap_or_default()),
            )
        })?;
        Self::build(value, &mut places.into_iter(), Place { file, start: 0, end: 0 })
    }

    fn build(value: Value, places: &mut impl Iterator<Item = Place>, outer: Place) -> Read<Self> {
        let place = places.next().unwrap_or(outer);
        let content = match value {
            Value::Null | Value::Tagged(_) => Content::Null,
            Value::Bool(truth) => Content::Scalar(truth.to_string()),
            Value::Number(number) => Content::Scalar(number.to_string()),
            Value::String(text) => Content::Scalar(text),
            Value::Sequence(items) => Content::List(
                items
                    .into_iter()
                    .map(|item| Self::build(item, places, place))
                    .collect::<Read<_>>()?,
            ),
            Value::Mapping(entries) => {
                let entry = |(key, value)| {
                    Ok((
                        Self::build(key, places, place)?.text()?,
                        Self::build(value, places, place)?,
                    ))
                };
                Content::Map(entries.into_iter().map(entry).collect::<Read<_>>()?)
            }
        };
        Ok(Self { place, content })
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let (found, help) = match self.content {
            Content::Null => ("nothing", "give it a value, or leave the key out"),
            Content::Scalar(_) => ("one value", "indent its parts on the lines below"),
            Content::List(_) => ("a list", "put text that begins with `[` or `- ` in quotes"),
            Content::Map(_) => {
                ("keys and values", "put text that begins with `{`, or holds `: `, in quotes")
            }
        };
        Box::new(Diagnostic::new(self.place, format!("expected {what}, found {found}")).help(help))
    }

    pub fn text(&self) -> Read<Name> {
        match &self.content {
            Content::Scalar(text) => Ok(Name { text: text.clone(), place: self.place }),
            _ => Err(self.expected("one value")),
        }
    }

    /// A lone item stands for a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            Content::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Read<&[(Name, Self)]> {
        match &self.content {
            Content::Map(entries) => Ok(entries),
            Content::Null => Ok(&[]),
            _ => Err(self.expected("keys and values")),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().ok()?.iter().find(|(name, _)| name.text == key).map(|(_, value)| value)
    }

    pub fn required(&self, key: &str) -> Read<&Self> {
        self.entries()?;
        let start = Place { end: self.place.start, ..self.place };
        self.get(key).ok_or_else(|| {
            Box::new(
                Diagnostic::new(start, format!("this has no `{key}`"))
                    .help(format!("add `{key}: ...`")),
            )
        })
    }
}

pub fn unknown_key(key: &Name, known: &[&str]) -> Box<Diagnostic> {
    let error = Diagnostic::new(key.place, format!("unknown key `{}`", key.text))
        .help(format!("the keys here are {}", known.join(", ")));
    Box::new(error.suggest(&key.text, known.iter().copied()))
}

/// A list or a map that has not been closed yet.
struct Open {
    place: usize,
    /// Of a map: its keys, and whether a key comes next.
    keys: Option<(HashSet<String>, bool)>,
}

/// The place of each scalar, list and map, in the order in which they begin.
fn places(file: usize, text: &str) -> Read<Vec<Place>> {
    // saphyr counts characters.
    let bytes: Vec<usize> = text.char_indices().map(|(index, _)| index).collect();
    let byte = |index: usize| bytes.get(index).copied().unwrap_or(text.len());
    let (mut places, mut open, mut last_end) = (Vec::<Place>::new(), Vec::<Open>::new(), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let start = byte(error.marker().index());
            let error = Diagnostic::new(Place { file, start, end: start }, format!("bad YAML: {}", error.info()));
            error.help("indent with spaces, and quote a value that holds `: ` or begins with one of [ { * & ! % @")
        })?;
        let start = byte(span.start.index());
        let place = Place {
            file,
            start,
            end: start + text[start..byte(span.end.index()).max(start)].trim_end().len(),
        };
        let refuse =
            |message: &str, help: &str| Err(Box::new(Diagnostic::new(place, message).help(help)));
        match &event {
            Event::Alias(_) => {
                return refuse(
                    "aliases are not allowed",
                    "share a value through a constant or a function",
                );
            }
            Event::Scalar(.., Some(_))
            | Event::SequenceStart(_, Some(_))
            | Event::MappingStart(_, Some(_)) => {
                return refuse(
                    "a `!` before this makes a YAML tag",
                    "write `not`, or put the whole value in quotes",
                );
            }
            Event::DocumentStart(_) if !places.is_empty() => {
                return refuse("a second document begins here", "keep one in each file");
            }
            Event::SequenceEnd | Event::MappingEnd => {
                last_end = last_end.max(if text[place.range()].ends_with([']', '}']) {
                    place.end
                } else {
                    0
                });
                open.pop().inspect(|closed| {
                    places[closed.place].end = last_end.max(places[closed.place].start)
                });
                continue;
            }
            Event::Scalar(..) | Event::SequenceStart(..) | Event::MappingStart(..) => {}
            _ => continue,
        }
        if let Some((keys, key_is_next)) = open.last_mut().and_then(|open| open.keys.as_mut()) {
            if let (true, Event::Scalar(key, ..)) = (*key_is_next, &event)
                && !keys.insert(key.to_string())
            {
                return refuse(&format!("`{key}` is given twice"), "keep one of them");
            }
            *key_is_next = !*key_is_next;
        }
        match event {
            Event::Scalar(value, style, ..) => {
                last_end = if value.is_empty() && style == ScalarStyle::Plain {
                    last_end
                } else {
                    place.end
                };
            }
            _ if open.len() == MAX_DEPTH => {
                return refuse(&format!("nested more than {MAX_DEPTH} deep"), "no rule needs that");
            }
            event => open.push(Open {
                place: places.len(),
                keys: matches!(event, Event::MappingStart(..)).then(|| (HashSet::new(), true)),
            }),
        }
        places.push(place);
    }
    Ok(places)
}
