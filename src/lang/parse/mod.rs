//! ASL and YAML to one syntax tree, through pest.

mod expr;
mod item;
mod syntax_error;
pub mod yaml;

use std::ops::Range;

use pest::Parser as _;
use pest::iterators::{Pair, Pairs};

use super::ast::{Item, Name};
use super::source::{Diagnostic, Place, SourceFile, Syntax};

/// The deepest that brackets, and expressions inside expressions, may nest.
const MAX_NESTING: usize = 64;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/asl.pest"]
struct Grammar;

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// The items that could be read, and the errors in the others.
#[derive(Default)]
pub struct Outcome {
    pub items: Vec<Item>,
    pub errors: Vec<Diagnostic>,
    /// Where those others are.
    pub lost: Vec<Place>,
}

/// Parsing is most of a small diagnosis, so a second thread takes the first half of the files.
pub fn parse_all(files: &[SourceFile]) -> Vec<Outcome> {
    let part =
        |range: Range<usize>| range.map(|index| parse(index, &files[index])).collect::<Vec<_>>();
    let middle = files.len() / 2;
    std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, || part(0..middle));
        let second = part(middle..files.len());
        let first = helper.ok().and_then(|helper| helper.join().ok());
        first.unwrap_or_else(|| part(0..middle)).into_iter().chain(second).collect()
    })
}

fn parse(index: usize, file: &SourceFile) -> Outcome {
    let (mut outcome, text) = (Outcome::default(), &*file.text);
    let whole = Place { file: index, start: 0, end: text.len() };
    match file.syntax {
        Syntax::Yaml => return yaml::parse(index, text),
        Syntax::Query => {
            outcome.add(Rule::lone_expr, text, whole, |node| expr::expr(node).map(Item::Query))
        }
        Syntax::Asl => outcome.add(Rule::file, text, whole, item::item),
        Syntax::Template | Syntax::Advice { .. } => {}
    }
    if file.syntax != Syntax::Asl || outcome.lost != [whole] {
        return outcome;
    }
    // pest stops at the first error, so each declaration is tried alone.
    let mut apart = Outcome::default();
    let starts = declaration_starts(text);
    for (&start, end) in starts.iter().zip(starts.iter().copied().skip(1).chain([text.len()])) {
        apart.add(Rule::file, text, Place { start, end, ..whole }, item::item);
    }
    if apart.errors.is_empty() { outcome } else { apart }
}

impl Outcome {
    fn add(&mut self, rule: Rule, text: &str, part: Place, build: fn(Node<'_>) -> Parsed<Item>) {
        let pairs = Grammar::parse(rule, &text[part.range()]).map_err(|error| {
            self.errors.push(syntax_error::explain(part, &text[..part.end], &error));
            self.lost.push(part);
        });
        for pair in pairs.into_iter().flatten().filter(|pair| pair.as_rule() != Rule::EOI) {
            let node = Node { pair, file: part.file, layout: Layout::From(part.start), depth: 0 };
            match build(node.clone()) {
                Ok(item) => self.items.push(item),
                Err(error) => {
                    self.errors.push(*error);
                    self.lost.push(node.place());
                }
            }
        }
    }
}

/// The file's start, and each unindented line that begins a declaration or the comment on one.
fn declaration_starts(text: &str) -> Vec<usize> {
    const KEYWORDS: [&str; 7] =
        ["property", "limit", "technique", "const", "function", "entity", "events"];
    let (mut starts, mut offset, mut after_doc) = (vec![0], 0, false);
    for line in text.split_inclusive('\n') {
        let is_doc = line.starts_with("///");
        let declares = line.split_once(' ').is_some_and(|(word, _)| {
            KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
        });
        starts.extend(((is_doc || declares) && !after_doc && offset > 0).then_some(offset));
        (offset, after_doc) = (offset + line.len(), is_doc);
    }
    starts
}

/// Where the text that pest was given lies in its file.
#[derive(Clone, Copy)]
enum Layout<'a> {
    From(usize),
    /// A place for each byte, and one for the end.
    Mapped(&'a [Place]),
}

impl Layout<'_> {
    fn place(self, Place { file, start, end }: Place) -> Place {
        match self {
            Self::From(offset) => Place { file, start: start + offset, end: end + offset },
            Self::Mapped(places) => {
                places[start..end.max(start + 1)].iter().fold(places[start], |all, place| Place {
                    file,
                    start: all.start.min(place.start),
                    end: all.end.max(place.end),
                })
            }
        }
    }
}

/// A pest pair that knows its file and how deep it lies.
#[derive(Clone)]
struct Node<'a> {
    pair: Pair<'a, Rule>,
    file: usize,
    layout: Layout<'a>,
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
        self.layout.place(Place {
            file: self.file,
            start,
            end: start + self.text().trim_end().len(),
        })
    }

    fn name(&self) -> Name {
        Name { text: self.text().into(), place: self.place() }
    }

    fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::new(self.place(), message))
    }

    fn children(self) -> Parsed<Children<'a>> {
        let depth = self.depth
            + usize::from(matches!(
                self.rule(),
                Rule::expr | Rule::route | Rule::body | Rule::subset
            ));
        if depth > MAX_NESTING {
            let place = Place { end: self.place().start, ..self.place() };
            let error = Diagnostic::new(place, format!("nested more than {MAX_NESTING} deep"));
            return Err(Box::new(error.help("name the inner parts with `let`")));
        }
        Ok(Children {
            place: self.place(),
            layout: self.layout,
            depth,
            pairs: self.pair.into_inner(),
            peeked: None,
        })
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
    layout: Layout<'a>,
    depth: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.peeked.take().or_else(|| {
            let pair = self.pairs.find(|pair| {
                !matches!(pair.as_rule(), Rule::skip | Rule::skip_type)
                    && syntax_error::token(pair.as_rule()).is_none()
            })?;
            Some(Node { pair, file: self.place.file, layout: self.layout, depth: self.depth })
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
