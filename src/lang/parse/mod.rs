//! ASL text to a syntax tree, through pest.

mod expr;
mod item;
mod syntax_error;

use std::ops::Range;

use pest::Parser as _;
use pest::iterators::{Pair, Pairs};

use super::ast::{Item, Name};
use super::source::{Diagnostic, Place, SourceFile};

/// The deepest that brackets, and expressions inside expressions, may nest.
const MAX_NESTING: usize = 64;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/asl.pest"]
struct Grammar;

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// The items that could be read, and the errors in the others.
type Outcome = (Vec<Item>, Vec<Diagnostic>);

/// Parsing is most of a small diagnosis, so a second thread takes the first half of the files.
pub fn parse_all(files: &[SourceFile]) -> Vec<Outcome> {
    let part = |range: Range<usize>| {
        range.map(|index| parse(index, &files[index].text)).collect::<Vec<_>>()
    };
    let middle = files.len() / 2;
    std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, || part(0..middle));
        let second = part(middle..files.len());
        let first = helper.ok().and_then(|helper| helper.join().ok());
        first.unwrap_or_else(|| part(0..middle)).into_iter().chain(second).collect()
    })
}

fn parse(file: usize, text: &str) -> Outcome {
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    match Grammar::parse(Rule::file, text) {
        Ok(pairs) => {
            for pair in pairs.filter(|pair| pair.as_rule() == Rule::item) {
                match item::item(Node { pair, file, depth: 0 }) {
                    Ok(item) => items.push(item),
                    Err(error) => errors.push(*error),
                }
            }
        }
        Err(error) => errors.push(syntax_error::explain(file, text, &error)),
    }
    (items, errors)
}

/// A pest pair that knows its file and how deep it lies.
#[derive(Clone)]
struct Node<'a> {
    pair: Pair<'a, Rule>,
    file: usize,
    depth: usize,
}

impl<'a> Node<'a> {
    fn rule(&self) -> Rule {
        self.pair.as_rule()
    }

    fn text(&self) -> &'a str {
        self.pair.as_str()
    }

    fn place(&self) -> Place {
        let start = self.pair.as_span().start();
        Place { file: self.file, start, end: start + self.text().trim_end().len() }
    }

    fn name(&self) -> Name {
        Name { text: self.text().into(), place: self.place() }
    }

    fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(self.place(), message))
    }

    fn children(self) -> Parsed<Children<'a>> {
        let depth =
            self.depth + usize::from(matches!(self.rule(), Rule::expr | Rule::route | Rule::body));
        if depth > MAX_NESTING {
            let place = Place { end: self.place().start, ..self.place() };
            let error = Diagnostic::new(place, format!("nested more than {MAX_NESTING} deep"));
            return Err(Box::new(error.help("name the inner parts with `let`")));
        }
        Ok(Children { place: self.place(), depth, pairs: self.pair.into_inner(), peeked: None })
    }

    /// A string literal's contents. Triple quotes take no escapes and drop the common indentation.
    fn string(&self) -> Name {
        let raw = self.text();
        let text = if raw.len() >= 6 && raw.starts_with("\"\"\"") {
            textwrap::dedent(&raw[3..raw.len() - 3].replace('\r', "")).trim().to_owned()
        } else {
            let (mut text, mut characters) = (String::new(), raw[1..raw.len() - 1].chars());
            while let Some(character) = characters.next() {
                text.extend(match character {
                    '\\' => {
                        characters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })
                    }
                    _ => Some(character),
                });
            }
            text
        };
        Name { text, place: self.place() }
    }

    fn number(&self) -> Parsed<f64> {
        let value =
            self.text().replace('_', "").parse::<f64>().ok().filter(|value| value.is_finite());
        value.ok_or_else(|| self.error("this number is too large"))
    }
}

/// A node's children, without punctuation and keywords.
struct Children<'a> {
    pairs: Pairs<'a, Rule>,
    peeked: Option<Node<'a>>,
    place: Place,
    depth: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.peeked.take().or_else(|| {
            let pair = self.pairs.find(|pair| {
                pair.as_rule() != Rule::skip && syntax_error::token(pair.as_rule()).is_none()
            })?;
            Some(Node { pair, file: self.place.file, depth: self.depth })
        })
    }
}

impl<'a> Children<'a> {
    /// The next child, which the grammar guarantees.
    fn required(&mut self) -> Parsed<Node<'a>> {
        self.next().ok_or_else(|| Box::new(Diagnostic::new(self.place, "this is incomplete")))
    }

    fn name(&mut self) -> Parsed<Name> {
        Ok(self.required()?.name())
    }

    /// The next child, if it is of this rule.
    fn optional(&mut self, rule: Rule) -> Option<Node<'a>> {
        self.peeked = self.next();
        self.peeked.take_if(|node| node.rule() == rule)
    }
}
