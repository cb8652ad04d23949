//! Rule files, places in them, and the errors that point there.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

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
    /// One expression.
    Query,
    /// One that a rule names.
    Template,
    /// A template that replaces this rule's advice.
    Advice {
        rule: String,
    },
}

/// A half-open range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Place {
    pub fn to(self, other: Self) -> Self {
        Self { end: other.end, ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// `file:line`.
    pub fn describe(self, files: &[SourceFile]) -> String {
        let file = &files[self.file];
        format!("{}:{}", file.name, file.text[..self.start].matches('\n').count() + 1)
    }
}

/// One error in a rule file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub place: Place,
    message: String,
    label: String,
    others: Vec<(Place, String)>,
    help: Option<String>,
}

impl Diagnostic {
    pub fn new(place: Place, message: impl Into<String>) -> Self {
        Self {
            place,
            message: message.into(),
            label: String::new(),
            others: Vec::new(),
            help: None,
        }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub fn also(mut self, place: Place, label: impl Into<String>) -> Self {
        self.others.push((place, label.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the nearest of `candidates`, if one is near.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(name, candidates) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }

    /// Moves an error in a piece of ASL to the YAML value that it was made from, which has no `;`.
    pub fn within_a_value(self, moved: impl Fn(Place) -> Place) -> Self {
        let message = self
            .message
            .replace("`;`", "the end")
            .replace("`\\n`", "the end")
            .replace("the end of the file", "the end");
        Self { place: moved(self.place), message, others: Vec::new(), ..self }
    }

    /// It is about a name that may be declared in one of these places.
    pub fn may_follow_from(&self, lost: &[Place], files: &[SourceFile]) -> bool {
        let text = |place: &Place| &files[place.file].text[place.range()];
        let name =
            self.message.split('`').nth(1).filter(|_| {
                self.message.starts_with("unknown") || self.message.contains(" has no `")
            });
        lost.iter()
            .flat_map(|place| text(place).split(|c: char| !c.is_alphanumeric() && c != '_'))
            .any(|word| Some(word) == name)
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
        let label = (!self.label.is_empty()).then_some(self.label.as_str());
        let mut main = snippet(self.place.file)
            .annotation(AnnotationKind::Primary.span(self.place.range()).label(label));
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
