//! Reads the source lines around the places that findings name.

use std::fs;
use std::path::Path;

use crate::lang::figures::TABLE;
use crate::report::{Excerpts, Report, Site, SourceLine};

const LINES_BEFORE: u32 = 3;
const LINES_AFTER: u32 = 4;
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_LINE_CHARACTERS: usize = 160;
const MAX_EXCERPTS: usize = 100;

/// A place whose file is not on this machine has no excerpt.
pub fn read(report: &Report) -> Excerpts {
    let mut excerpts = Excerpts::default();
    for site in report.findings.iter().flat_map(|finding| &finding.r#where).take(MAX_EXCERPTS) {
        if let Some(lines) = lines_around(site) {
            excerpts.insert(site, lines);
        }
    }
    excerpts
}

fn lines_around(site: &Site) -> Option<Vec<SourceLine>> {
    let marked = site.line.filter(|&line| line > 0)?;
    let text = source_text(Path::new(site.file.as_ref()?))?;
    if !may_define(&text, &site.function) {
        return None;
    }
    let wanted = marked.saturating_sub(LINES_BEFORE)..=marked.saturating_add(LINES_AFTER);
    let line = |(number, text): (u32, &str)| SourceLine {
        number,
        text: text.replace('\t', "    ").chars().take(MAX_LINE_CHARACTERS).collect(),
        is_marked: number == marked,
    };
    let numbered = (1..).zip(text.lines()).filter(|(number, _)| wanted.contains(number));
    let lines: Vec<SourceLine> = numbered.map(line).collect();
    lines.iter().any(|line| line.is_marked).then_some(lines)
}

/// The ending is that of the file itself, and not of a link to it.
fn source_text(path: &Path) -> Option<String> {
    let path = fs::canonicalize(path).ok()?;
    let ending = path.extension()?.to_str()?.to_lowercase();
    let file = path.metadata().ok()?;
    if !TABLE.source_endings.contains(&ending) || !file.is_file() || file.len() > MAX_FILE_BYTES {
        return None;
    }
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// A file of the same name may belong to another program. That one would lack the function's name.
/// A name such as `<module>` is an interpreter's own, and stands in no file.
fn may_define(text: &str, function: &str) -> bool {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let name = function.split('(').next().unwrap_or_default();
    // Fortran's compilers add underscores, and Fortran has no case.
    let mut words = name.split(is_separator).map(|word| word.trim_matches('_').to_lowercase());
    let text = text.to_lowercase();
    function.starts_with('<') || words.any(|word| !word.is_empty() && text.contains(&word))
}
