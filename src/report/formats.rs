//! The formats of a report: their names and endings, and how each is written.

use super::pages::{DIAGNOSIS, MARKDOWN, Pages};
use super::view::View;
use super::{Excerpts, RenderError, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Junit,
    Sarif,
    Markdown,
    Html,
    Prometheus,
}

pub struct FormatNames {
    pub format: Format,
    /// What `--format` takes. The first is the one that help shows.
    pub names: &'static [&'static str],
    pub endings: &'static [&'static str],
}

/// In the order of the variants of [`Format`].
pub const FORMATS: [FormatNames; 7] = [
    FormatNames { format: Format::Text, names: &["text"], endings: &[".txt"] },
    FormatNames { format: Format::Json, names: &["json"], endings: &[".json"] },
    FormatNames { format: Format::Junit, names: &["junit"], endings: &[".xml"] },
    FormatNames { format: Format::Sarif, names: &["sarif"], endings: &[".sarif", ".sarif.json"] },
    FormatNames { format: Format::Markdown, names: &["markdown", "md"], endings: &[".md"] },
    FormatNames { format: Format::Html, names: &["html"], endings: &[".html", ".htm"] },
    FormatNames { format: Format::Prometheus, names: &["prometheus", "prom"], endings: &[".prom"] },
];

/// How much a text report says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// One screen.
    Brief,
    /// With the evidence, the limits and every check.
    Full,
}

/// Whether a text report uses terminal colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Colour {
    /// Plain text.
    Never,
    /// ANSI escape codes.
    Always,
}

/// What a format needs besides the report.
#[derive(Clone, Copy)]
pub struct Presentation<'p> {
    pub pages: &'p Pages,
    pub detail: Detail,
    pub colour: Colour,
    /// The file that SARIF shows a finding on when it has no place of its own.
    pub anchor: &'p str,
    /// When the report is written, in seconds from 1970.
    pub time: i64,
    pub excerpts: &'p Excerpts,
}

impl Format {
    pub fn names(self) -> &'static FormatNames {
        &FORMATS[self as usize]
    }

    /// The format that a file's name asks for. The longest ending wins: `.sarif.json` is not JSON.
    pub fn of_file(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let endings =
            FORMATS.iter().flat_map(|entry| entry.endings.iter().map(|end| (end, entry.format)));
        let fitting = endings.filter(|(ending, _)| name.ends_with(*ending));
        fitting.max_by_key(|(ending, _)| ending.len()).map(|(_, format)| format)
    }
}

impl Report {
    pub(crate) fn render(
        &self,
        format: Format,
        presentation: &Presentation<'_>,
    ) -> Result<String, RenderError> {
        let Presentation { pages, detail, colour, anchor, time, excerpts } = *presentation;
        match format {
            Format::Text => self.text(pages, detail, colour, excerpts),
            Format::Json => Ok(self.to_json()),
            Format::Junit => self.junit(pages),
            Format::Sarif => Ok(self.sarif(anchor)),
            Format::Markdown => self.markdown(pages),
            Format::Html => self.html(excerpts),
            Format::Prometheus => self.prometheus(time),
        }
    }

    /// A file never has terminal colours.
    pub(crate) fn render_file(
        &self,
        format: Format,
        presentation: &Presentation<'_>,
    ) -> Result<String, RenderError> {
        self.render(format, &Presentation { colour: Colour::Never, ..*presentation })
    }

    pub(crate) fn text(
        &self,
        pages: &Pages,
        detail: Detail,
        colour: Colour,
        excerpts: &Excerpts,
    ) -> Result<String, RenderError> {
        pages.render(&DIAGNOSIS, &View::new(self, detail, colour, excerpts))
    }

    pub(crate) fn markdown(&self, pages: &Pages) -> Result<String, RenderError> {
        pages
            .render(&MARKDOWN, &View::new(self, Detail::Brief, Colour::Never, &Excerpts::default()))
    }
}
