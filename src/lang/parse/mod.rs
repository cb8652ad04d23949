//! ASL and YAML to one syntax tree, through pest.

mod expr;
mod item;
mod syntax_error;
mod tokens;
pub mod yaml;

use super::Tests;
use super::ast::{Item, Name};
use super::source::{Diagnostic, Place, SourceFile, Syntax};
use tokens::{Rule, Token, tokens};

/// The deepest that brackets, and expressions inside expressions, may nest.
const MAX_NESTING: usize = 64;

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// The items that could be read, and the errors in the others.
#[derive(Default)]
pub struct Outcome {
    pub items: Vec<Item>,
    pub errors: Vec<Diagnostic>,
    /// Where those others are.
    pub lost: Vec<Place>,
}

/// From the tokens that `build.rs` saved.
pub fn built_in(index: usize, file: &SourceFile, saved: &[u8], tests: Tests) -> Outcome {
    if saved.is_empty() {
        return parse(index, file);
    }
    let (tokens, mut outcome) =
        (Vec::from_iter(saved.as_chunks().0.iter().map(Token::from_bytes)), Outcome::default());
    let source = Source { text: &file.text, file: index, layout: Layout::From(0), tests };
    outcome.build(&tokens, &source, item::item);
    outcome
}

pub fn parse(index: usize, file: &SourceFile) -> Outcome {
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
        let source = Source {
            text: &text[part.range()],
            file: part.file,
            layout: Layout::From(part.start),
            tests: Tests::Kept,
        };
        match tokens(rule, source.text) {
            Ok(tokens) => self.build(&tokens, &source, build),
            Err(error) => {
                self.errors.push(syntax_error::explain(part, &text[..part.end], &error));
                self.lost.push(part);
            }
        }
    }

    fn build(
        &mut self,
        tokens: &[Token],
        source: &Source<'_>,
        build: fn(Node<'_>) -> Parsed<Item>,
    ) {
        let is_left_out = |node: &Node<'_>| {
            source.tests == Tests::LeftOut
                && node
                    .tokens
                    .iter()
                    .skip(1)
                    .find(|token| token.rule != Rule::doc)
                    .is_some_and(|token| token.rule == Rule::test)
        };
        for node in
            source.nodes(tokens).filter(|node| node.rule() != Rule::EOI && !is_left_out(node))
        {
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

/// What was parsed.
struct Source<'a> {
    text: &'a str,
    file: usize,
    layout: Layout<'a>,
    tests: Tests,
}

impl<'a> Source<'a> {
    fn nodes(&'a self, tokens: &'a [Token]) -> Children<'a> {
        Children {
            rest: tokens,
            source: self,
            place: Place { file: self.file, start: 0, end: 0 },
            depth: 0,
        }
    }
}

/// A token with all that is below it, and how deep it lies.
#[derive(Clone)]
struct Node<'a> {
    tokens: &'a [Token],
    source: &'a Source<'a>,
    depth: usize,
}

impl<'a> Node<'a> {
    fn rule(&self) -> Rule {
        self.tokens[0].rule
    }

    fn text(&self) -> &'a str {
        &self.source.text[self.tokens[0].start as usize..self.tokens[0].end as usize]
    }

    fn place(&self) -> Place {
        let start = self.tokens[0].start as usize;
        self.source.layout.place(Place {
            file: self.source.file,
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
        Ok(Children { place: self.place(), source: self.source, depth, rest: &self.tokens[1..] })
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
    rest: &'a [Token],
    source: &'a Source<'a>,
    place: Place,
    depth: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        loop {
            let Token { rule, descendants, .. } = *self.rest.first()?;
            let tokens = self.rest.split_off(..=descendants as usize)?;
            let is_left_out = rule == Rule::test && self.source.tests == Tests::LeftOut;
            if !matches!(rule, Rule::skip | Rule::skip_type)
                && syntax_error::token(rule).is_none()
                && !is_left_out
            {
                return Some(Node { tokens, source: self.source, depth: self.depth });
            }
        }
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
        let (before, node) = (self.rest, self.next().filter(|node| node.rule() == rule));
        self.rest = if node.is_some() { self.rest } else { before };
        node
    }
}
