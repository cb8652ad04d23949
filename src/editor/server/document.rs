//! An open file, checked as it now stands.

use gen_lsp_types as lsp;
use line_index::{LineIndex, TextSize, WideEncoding, WideLineCol};

use super::cursor::Cursor;
use super::paths;
use crate::editor::format::formatted;
use crate::lang::outline::Outline;
use crate::lang::{Diagnostic, Place, SECTIONS, Syntax};
use crate::pipeline::config::CONFIG_NAME;
use crate::pipeline::rule_files::{self, NamedFiles};

pub struct Document {
    text: String,
    lines: Lines,
    /// A YAML file that holds no rules has none, and is left to other servers.
    outline: Option<Outline>,
}

impl Document {
    pub fn new(uri: &lsp::Uri, typed: String) -> Self {
        let path = paths::path_of(uri);
        let syntax = rule_files::syntax_of(&path);
        let Ok(file) = rule_files::of_text(&path, typed, syntax) else {
            return Self { text: String::new(), lines: Lines::new(""), outline: None };
        };
        let text = file.text.to_string();
        let holds_rules =
            file.syntax == Syntax::Asl || (!path.ends_with(CONFIG_NAME) && is_yaml_of_rules(&text));
        let outline = holds_rules.then(|| {
            let neighbours = paths::neighbours(&path);
            let named_files = NamedFiles::beside(neighbours.iter().chain([&file]));
            Outline::new(file, neighbours, &|file, name, purpose| {
                named_files.read(file, name, purpose)
            })
        });
        Self { lines: Lines::new(&text), text, outline }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn cursor_at(&self, position: lsp::Position) -> Option<Cursor<'_>> {
        let offset = self.lines.offset(position).filter(|&at| self.text.is_char_boundary(at))?;
        Some(Cursor::new(&self.text, offset, self.outline.as_ref()?))
    }

    pub fn diagnostics(&self) -> Vec<lsp::Diagnostic> {
        let Some(outline) = &self.outline else { return Vec::new() };
        let errors = outline.errors.iter().map(|error| (error, lsp::DiagnosticSeverity::Error));
        let warnings =
            outline.warnings.iter().map(|warning| (warning, lsp::DiagnosticSeverity::Warning));
        let convert = |(found, severity): (&Diagnostic, _)| {
            // An error inside another file's function is shown at the call.
            let place = found.places().find(|place| place.file == outline.file)?;
            Some(lsp::Diagnostic {
                range: self.lines.range(place),
                severity: Some(severity),
                source: Some("xio".into()),
                message: found.sentence().into(),
                ..Default::default()
            })
        };
        let mut diagnostics: Vec<_> = errors.chain(warnings).filter_map(convert).collect();
        diagnostics.dedup();
        diagnostics
    }

    /// `None` for YAML, and for ASL that does not parse.
    pub fn formatting(&self) -> Option<Vec<lsp::TextEdit>> {
        let outline = self.outline.as_ref()?;
        let file = &outline.program.files[outline.file];
        let new_text = formatted(Some(file).filter(|file| file.syntax == Syntax::Asl)?).ok()?;
        if new_text == self.text {
            return Some(Vec::new());
        }
        let range = self.lines.range(Place::of_whole(outline.file, &self.text));
        Some(vec![lsp::TextEdit { range, new_text }])
    }
}

/// Whether it has a section of a rule file, or is a bare list of properties.
fn is_yaml_of_rules(text: &str) -> bool {
    // Files of many other kinds have these keys too.
    const COMMON_KEYS: [&str; 5] = ["import", "events", "tests", "limits", "properties"];
    let mut keys = text.lines().filter_map(|line| Some(line.split_once(':')?.0));
    keys.any(|key| {
        (SECTIONS.contains(&key) && !COMMON_KEYS.contains(&key))
            || (key.trim_start_matches([' ', '-']) == "for"
                && text.contains("name:")
                && !text.contains("expr:"))
    })
}

/// Turns offsets into an editor's positions, whose columns count UTF-16 units, and back.
pub struct Lines(LineIndex);

impl Lines {
    pub fn new(text: &str) -> Self {
        Self(LineIndex::new(text))
    }

    pub fn range(&self, place: Place) -> lsp::Range {
        let position = |offset| self.position(offset).unwrap_or_default();
        lsp::Range { start: position(place.start), end: position(place.end) }
    }

    fn position(&self, offset: usize) -> Option<lsp::Position> {
        let in_bytes = self.0.try_line_col(TextSize::try_from(offset).ok()?)?;
        let WideLineCol { line, col } = self.0.to_wide(WideEncoding::Utf16, in_bytes)?;
        Some(lsp::Position { line, character: col })
    }

    fn offset(&self, lsp::Position { line, character }: lsp::Position) -> Option<usize> {
        let line_length = u32::from(self.0.line(line).map_or(0.into(), |line| line.len()));
        let wide = WideLineCol { line, col: character.min(line_length) };
        Some(self.0.offset(self.0.to_utf8(WideEncoding::Utf16, wide)?)?.into())
    }
}
