//! Rule files, places in them, and the errors that point there.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::model::{Origin, nearest};

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: Cow<'static, str>,
    pub origin: Origin,
    pub syntax: Syntax,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Syntax {
    Asl,
    Yaml,
    /// One expression from the command line, which may be about each entity of a kind.
    Query {
        each: Option<String>,
    },
    /// A template that a rule names with `file("path")`.
    Template,
    /// A template that replaces this rule's advice.
    Advice {
        rule: String,
    },
}

/// A half-open range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// An index into the program's files.
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Place {
    pub fn of_whole(file: usize, text: &str) -> Self {
        Self { file, start: 0, end: text.len() }
    }

    /// The empty place before the byte at `offset`.
    pub fn point(file: usize, offset: usize) -> Self {
        Self { file, start: offset, end: offset }
    }

    pub fn beginning(self) -> Self {
        Self::point(self.file, self.start)
    }

    /// From the start of this place to the end of the other.
    pub fn to(self, other: Self) -> Self {
        Self { end: other.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// `file:line`.
    pub fn describe(self, files: &[SourceFile]) -> String {
        let file = &files[self.file];
        let line = file.text[..self.start].matches('\n').count() + 1;
        format!("{}:{line}", file.name)
    }
}

/// One error or warning about a rule file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub place: Place,
    message: String,
    /// The words under the place.
    label: Option<String>,
    /// Further places to show, each with its label.
    others: Vec<(Place, String)>,
    help: Option<String>,
    /// The name that was not found, if that is what is wrong.
    undeclared: Option<String>,
}

impl Diagnostic {
    pub fn new(place: Place, message: impl Into<String>) -> Self {
        Self {
            place,
            message: message.into(),
            label: None,
            others: Vec::new(),
            help: None,
            undeclared: None,
        }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Points at a second place too.
    pub fn also(mut self, place: Place, label: impl Into<String>) -> Self {
        self.others.push((place, label.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the nearest of `candidates`, if one is near, in place of any other help.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }

    /// Marks it as the failure to find a declaration of `name`.
    pub fn undeclared(self, name: &str) -> Self {
        Self { undeclared: Some(name.into()), ..self }
    }

    /// Whether it is about a name that one of the `lost` items, which did not parse, may declare.
    pub fn may_follow_from(&self, lost: &[Place], files: &[SourceFile]) -> bool {
        let Some(name) = &self.undeclared else { return false };
        lost.iter().any(|place| {
            let text = &files[place.file].text[place.range()];
            text.split(|character| !is_part_of_word(character)).any(|word| word == name)
        })
    }

    /// Moves a syntax error in a piece of ASL to the YAML value that the piece was made from.
    ///
    /// The user did not write the line end and the `;` that close the piece, so it names neither.
    pub fn within_a_value(self, place: Place) -> Self {
        let mut message = self.message;
        for ending in ["`;`", "`\\n`", "the end of the file"] {
            message = message.replace(ending, "the end");
        }
        Self { place, message, others: Vec::new(), ..self }
    }

    /// The message and its help as plain text, for an editor to show at the place.
    pub fn sentence(&self) -> String {
        match &self.help {
            Some(help) => format!("{}\nhelp: {help}", self.message),
            None => self.message.clone(),
        }
    }

    /// Its own place, and then the others that it points at.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        std::iter::once(self.place).chain(self.others.iter().map(|&(place, _)| place))
    }

    pub fn render(&self, files: &[SourceFile]) -> String {
        self.render_as(Level::ERROR, files)
    }

    pub fn render_warning(&self, files: &[SourceFile]) -> String {
        self.render_as(Level::WARNING, files)
    }

    fn render_as(&self, level: Level<'_>, files: &[SourceFile]) -> String {
        let snippet = |index: usize| {
            Snippet::source(files[index].text.as_ref()).path(files[index].name.as_str())
        };
        let primary = AnnotationKind::Primary.span(self.place.range()).label(self.label.as_deref());
        let mut main = snippet(self.place.file).annotation(primary);
        let mut elsewhere = Vec::new();
        for (place, label) in &self.others {
            let annotation = AnnotationKind::Context.span(place.range()).label(label.as_str());
            if place.file == self.place.file {
                main = main.annotation(annotation);
            } else {
                elsewhere.push(snippet(place.file).annotation(annotation));
            }
        }
        let help = self.help.iter().map(|help| Level::HELP.message(help.as_str()));
        let group = level
            .primary_title(self.message.as_str())
            .element(main)
            .elements(elsewhere)
            .elements(help);
        Renderer::plain().render(&[group])
    }
}

pub fn is_part_of_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
