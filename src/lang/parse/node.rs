//! A view of the flat list of tokens as a tree, in which each node knows its place in the file.

use super::tokens::{Rule, Token};
use super::{Parsed, syntax_error};
use crate::lang::ast::{Literal, Name};
use crate::lang::source::{Diagnostic, Place};
use crate::lang::{BuiltIns, Tests};

/// The deepest that brackets, and expressions inside expressions, may nest.
const MAX_NESTING: usize = 64;
const TRIPLE_QUOTE: &str = "\"\"\"";

/// The text that pest was given.
pub struct Source<'a> {
    pub text: &'a str,
    pub file: usize,
    pub layout: Layout<'a>,
    pub tests: Tests,
    /// Of a rule that is left out, only the name and the parameters are needed.
    pub built_ins: BuiltIns,
}

impl<'a> Source<'a> {
    /// The outermost nodes.
    pub fn nodes(&'a self, tokens: &'a [Token]) -> Children<'a> {
        Children { rest: tokens, source: self, parent: Place::point(self.file, 0), depth: 0 }
    }
}

/// Where the text that pest was given lies in its file.
#[derive(Clone, Copy)]
pub enum Layout<'a> {
    /// It is one piece of the file, which starts at this offset.
    StartsAt(usize),
    /// It was put together from YAML values. There is a place for each byte, and one for the end.
    Mapped(&'a [Place]),
}

impl Layout<'_> {
    /// Turns a place in the parsed text into a place in the file.
    pub fn in_file(self, Place { file, start, end }: Place) -> Place {
        match self {
            Self::StartsAt(offset) => Place { file, start: start + offset, end: end + offset },
            Self::Mapped(places) => {
                let mut hull = places[start];
                for place in &places[start..end] {
                    hull.start = hull.start.min(place.start);
                    hull.end = hull.end.max(place.end);
                }
                hull
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// Its own token, and then those of all its descendants.
    tokens: &'a [Token],
    source: &'a Source<'a>,
    /// How many of its ancestors count towards [`MAX_NESTING`].
    depth: usize,
}

impl<'a> Node<'a> {
    pub fn rule(&self) -> Rule {
        self.tokens[0].rule
    }

    pub fn text(&self) -> &'a str {
        &self.source.text[self.tokens[0].range()]
    }

    pub fn place(&self) -> Place {
        let start = self.tokens[0].range().start;
        let end = start + self.text().trim_end().len();
        self.source.layout.in_file(Place { file: self.source.file, start, end })
    }

    pub fn name(&self) -> Name {
        Name::new(self.text(), self.place())
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.place(), message)
    }

    /// Fails if they lie too deep, which bounds the recursion of all that walks the tree.
    pub fn children(self) -> Parsed<Children<'a>> {
        let nests = matches!(self.rule(), Rule::expr | Rule::route | Rule::body | Rule::subset);
        let depth = self.depth + usize::from(nests);
        if depth > MAX_NESTING {
            let message = format!("nested more than {MAX_NESTING} deep");
            let error = Diagnostic::new(self.place().beginning(), message);
            return Err(error.help("name the inner parts with `let`").into());
        }
        Ok(Children { rest: &self.tokens[1..], source: self.source, parent: self.place(), depth })
    }

    /// Whether this item is a test, after any `///` lines.
    pub fn is_test_item(&self) -> bool {
        let declaration = self.tokens[1..].iter().find(|token| token.rule != Rule::doc);
        declaration.is_some_and(|token| token.rule == Rule::test)
    }

    /// A string literal's contents. Triple quotes take no escapes and drop the common indentation.
    pub fn string(&self) -> Name {
        let literal = self.text();
        let block =
            literal.strip_prefix(TRIPLE_QUOTE).and_then(|rest| rest.strip_suffix(TRIPLE_QUOTE));
        let text = match block {
            Some(block) => textwrap::dedent(&block.replace('\r', "")).trim().to_owned(),
            None => unescape(&literal[1..literal.len() - 1]),
        };
        Name::new(text, self.place())
    }

    /// A string literal as an expression holds it.
    pub fn literal(&self) -> Literal {
        let text = self.string().text;
        let written = self.text();
        if written.starts_with(TRIPLE_QUOTE) {
            return Literal::plain(&text);
        }
        // `\\d`, as other languages need it, means the same as `\d`.
        let pattern = written[1..written.len() - 1].replace("\\\\", "\\");
        Literal { text, pattern }
    }

    pub fn number(&self) -> Parsed<f64> {
        match self.text().replace('_', "").parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(value),
            _ => Err(self.error("this number is too large").into()),
        }
    }
}

/// `\n` is a line end, and a backslash before any other character stands for that character.
fn unescape(written: &str) -> String {
    let mut text = String::new();
    let mut is_escaped = false;
    for character in written.chars() {
        if character == '\\' && !is_escaped {
            is_escaped = true;
            continue;
        }
        text.push(if is_escaped && character == 'n' { '\n' } else { character });
        is_escaped = false;
    }
    text
}

/// A node's children, without punctuation and keywords.
pub struct Children<'a> {
    rest: &'a [Token],
    source: &'a Source<'a>,
    parent: Place,
    depth: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        loop {
            let Token { rule, descendants, .. } = *self.rest.first()?;
            let tokens = self.rest.split_off(..=descendants as usize)?;
            if !self.skips(rule) {
                return Some(Node { tokens, source: self.source, depth: self.depth });
            }
        }
    }
}

impl<'a> Children<'a> {
    /// The next child, which the grammar guarantees.
    pub fn required(&mut self) -> Parsed<Node<'a>> {
        self.next().ok_or_else(|| Diagnostic::new(self.parent, "this is incomplete").into())
    }

    /// The next child, as a name.
    pub fn name(&mut self) -> Parsed<Name> {
        Ok(self.required()?.name())
    }

    /// The next child, if it is of this rule. Any other child is left for the next call.
    pub fn optional(&mut self, rule: Rule) -> Option<Node<'a>> {
        let before = self.rest;
        let node = self.next().filter(|node| node.rule() == rule);
        if node.is_none() {
            self.rest = before;
        }
        node
    }

    fn skips(&self, rule: Rule) -> bool {
        match rule {
            Rule::skip | Rule::skip_type => true,
            Rule::test => self.source.tests == Tests::LeftOut,
            Rule::body => self.source.built_ins == BuiltIns::VocabularyOnly,
            _ => syntax_error::punctuation(rule).is_some(),
        }
    }
}
