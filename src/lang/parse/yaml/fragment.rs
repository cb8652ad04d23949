//! A piece of ASL made from YAML values, whose every byte knows its place in the YAML file.
//!
//! A value may end in a comment, so the ASL that is added after one usually begins with a line end.

use super::Yaml;
use crate::lang::ast::Name;
use crate::lang::parse::{Layout, Node, Parsed, Rule, Source, syntax_error, tokens};
use crate::lang::source::{Diagnostic, Place};
use crate::lang::{BuiltIns, Tests};

pub struct Fragment<'s> {
    /// The text of the YAML file.
    source: &'s str,
    text: String,
    /// One for each byte of `text`.
    places: Vec<Place>,
    /// The place that ASL from no value is given: the edge of the last value.
    edge: Place,
}

impl<'s> Fragment<'s> {
    /// An empty fragment, which stands just before `first_value`.
    pub fn new(source: &'s str, first_value: Place) -> Self {
        Self { source, text: String::new(), places: Vec::new(), edge: first_value.beginning() }
    }

    /// Adds keywords or punctuation that the YAML file does not hold.
    pub fn asl(mut self, asl: &str) -> Self {
        self.text += asl;
        self.places.resize(self.text.len(), self.edge);
        self
    }

    pub fn value(mut self, value: &Name) -> Self {
        let file = value.place.file;
        let places = places_of_bytes(value, self.source);
        self.text += &with_comments_ended(&value.text, places.as_deref(), self.source);
        match places {
            Some(places) => {
                let end = places.last().map_or(value.place.start, |last| last.end);
                self.edge = Place::point(file, end);
                self.places.extend(places);
            }
            None => {
                self.edge = Place::point(file, value.place.end);
                self.places.resize(self.text.len(), value.place);
            }
        }
        self
    }

    /// Adds one value, or a list of them with commas between.
    pub fn list(mut self, list: &Yaml) -> Parsed<Self> {
        for (index, item) in list.items().iter().enumerate() {
            if index > 0 {
                self = self.asl("\n,");
            }
            self = self.value(&item.text()?);
        }
        Ok(self)
    }

    /// Closes the fragment with `;`, and parses it.
    pub fn parse_statement<T>(
        self,
        rule: Rule,
        build: impl FnOnce(Node<'_>) -> Parsed<T>,
    ) -> Parsed<T> {
        self.asl("\n;").parse(rule, build)
    }

    pub fn parse<T>(mut self, rule: Rule, build: impl FnOnce(Node<'_>) -> Parsed<T>) -> Parsed<T> {
        // An error may be at the end of the text, so that needs a place too.
        self.places.push(self.edge);
        let layout = Layout::Mapped(&self.places);
        let file = self.edge.file;
        let tokens = tokens(rule, &self.text).map_err(|error| {
            let error =
                syntax_error::explain(&error, &self.text, Place::of_whole(file, &self.text));
            let place = layout.in_file(error.place);
            error.within_a_value(place)
        })?;
        let source =
            Source { text: &self.text, file, layout, tests: Tests::Kept, built_ins: BuiltIns::All };
        let root = source.nodes(&tokens).next();
        build(root.ok_or_else(|| Diagnostic::new(self.edge, "this is incomplete"))?)
    }
}

/// Finds each byte of a value in the file, past quotes, indentation and folded lines.
///
/// Gives `None` if the file spells it another way, as with an escape or some numbers.
fn places_of_bytes(value: &Name, source: &str) -> Option<Vec<Place>> {
    let Place { file, start: value_start, .. } = value.place;
    let mut written = source[value.place.range()].char_indices();
    let mut places = Vec::new();
    let mut place = value.place.beginning();
    for character in value.text.chars() {
        place = if character.is_whitespace() {
            // Folding changes white space, so it stands at the end of what came before it.
            Place::point(file, place.end)
        } else {
            let (offset, _) = written.find(|&(_, found)| found == character)?;
            let start = value_start + offset;
            Place { file, start, end: start + character.len_utf8() }
        };
        places.extend(std::iter::repeat_n(place, character.len_utf8()));
    }
    Some(places)
}

/// YAML folds the lines of a value into one, so a comment would take in all that follows it.
/// This puts back the line end after each comment. `places` has one entry for each byte of `text`.
fn with_comments_ended(text: &str, places: Option<&[Place]>, source: &str) -> String {
    let Some(places) = places else { return text.to_owned() };
    let was_line_end = |offset: usize| {
        source[places[offset].start..].trim_start_matches([' ', '\t']).starts_with('\n')
    };
    let mut unfolded = String::new();
    let mut is_in_comment = false;
    for (offset, character) in text.char_indices() {
        if is_in_comment && (character == '\n' || (character == ' ' && was_line_end(offset))) {
            unfolded.push('\n');
            is_in_comment = false;
        } else {
            unfolded.push(character);
            is_in_comment |= character == '#' || unfolded.ends_with("//");
        }
    }
    unfolded
}
