//! A piece of ASL made from YAML values, whose every byte knows its place in the YAML file.

use crate::lang::ast::Name;
use crate::lang::parse::{Layout, Node, Parsed, Rule, Source, syntax_error, tokens};
use crate::lang::source::{Diagnostic, Place};

pub struct Fragment<'s> {
    source: &'s str,
    text: String,
    places: Vec<Place>,
    /// Where the words that are added stand: at the edge of the last value.
    at: Place,
}

impl<'s> Fragment<'s> {
    pub fn new(source: &'s str, near: Place) -> Self {
        Self {
            source,
            text: String::new(),
            places: Vec::new(),
            at: Place { end: near.start, ..near },
        }
    }

    pub fn words(mut self, words: &str) -> Self {
        self.text += words;
        self.places.resize(self.text.len(), self.at);
        self
    }

    /// Walks the value and its raw text together, past quotes, indentation and folded lines.
    pub fn value(mut self, value: &Name) -> Self {
        let raw = self.source[value.place.range()].char_indices();
        let mut raw = raw.map(|(offset, character)| (value.place.start + offset, character));
        let (before, mut end) = (self.places.len(), value.place.start);
        for character in value.text.chars() {
            let start = if character.is_whitespace() {
                Some(end)
            } else {
                raw.find(|&(_, own)| own == character).map(|(start, _)| start)
            };
            let Some(start) = start else {
                // An escape, or a number that was written another way.
                self.places.truncate(before);
                end = value.place.end;
                break;
            };
            end = start + if character.is_whitespace() { 0 } else { character.len_utf8() };
            self.places.extend(std::iter::repeat_n(
                Place { start, end, ..value.place },
                character.len_utf8(),
            ));
        }
        self.text += &value.text;
        self.places.resize(self.text.len(), value.place);
        self.at = Place { start: end, end, ..value.place };
        self
    }

    /// As one statement. The new line ends any comment.
    pub(super) fn statement<T>(
        self,
        rule: Rule,
        build: impl FnOnce(Node<'_>) -> Parsed<T>,
    ) -> Parsed<T> {
        self.words("\n;").parse(rule, build)
    }

    pub(super) fn parse<T>(
        mut self,
        rule: Rule,
        build: impl FnOnce(Node<'_>) -> Parsed<T>,
    ) -> Parsed<T> {
        self.places.push(self.at);
        let (layout, file) = (Layout::Mapped(&self.places), self.at.file);
        let tokens = tokens(rule, &self.text).map_err(|error| {
            let error = syntax_error::explain(Place { file, start: 0, end: 0 }, &self.text, &error);
            Box::new(error.within_a_value(|place| layout.place(place)))
        })?;
        let source = Source { text: &self.text, file, layout, tests: crate::lang::Tests::Kept };
        build(
            source
                .nodes(&tokens)
                .next()
                .ok_or_else(|| Diagnostic::new(self.at, "this is incomplete"))?,
        )
    }
}
