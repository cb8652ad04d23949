//! Says what the word at the cursor is, and where it is declared.

use gen_lsp_types as lsp;

use super::cursor::Cursor;
use super::document::Lines;
use super::meaning::{Description, Meaning};
use super::paths;
use crate::lang::Place;

pub fn hover(cursor: &Cursor<'_>) -> Option<lsp::Hover> {
    let Description { signature, documentation } = Meaning::of_word(cursor)?.describe(cursor);
    let value = format!("```asl\n{signature}\n```\n\n{documentation}");
    Some(lsp::Hover { contents: markdown(value.trim_end()).into(), range: None })
}

pub fn markdown(value: &str) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: value.into() }
}

pub fn definition(cursor: &Cursor<'_>) -> Option<lsp::Location> {
    let place = named_file(cursor).or_else(|| Meaning::of_word(cursor)?.place(cursor))?;
    let file = &cursor.outline.program.files[place.file];
    Some(lsp::Location { uri: paths::uri_of(file)?, range: Lines::new(&file.text).range(place) })
}

/// The start of the import or the template whose path the cursor is in.
fn named_file(cursor: &Cursor<'_>) -> Option<Place> {
    let mut references = cursor.outline.program.references.0.iter();
    let named = references.find(|reference| {
        reference.from == cursor.outline.file
            && reference.written.contains(cursor.word())
            && cursor.line().contains(&reference.written)
    })?;
    Some(Place::point(named.to, 0))
}
