//! Finds other tools' output inside a monitor's that is too large to hold.

use rustc_hash::FxHashMap;

use super::pieces::append_within_limit;
use crate::import::{Format, Formats, ParseError};

/// So many lines of one wording are enough to recognise any tool by.
const LINES_OF_A_WORDING: usize = 16;

/// The pieces of a streamed file that hold another tool's output.
///
/// A report may begin or end in a neighbouring piece, so those are kept too.
pub struct OtherOutput {
    pub kept: String,
    /// The piece before, unless it was kept.
    previous: String,
    keeps_next: bool,
}

impl OtherOutput {
    pub fn after(first_piece: &str) -> Self {
        Self { kept: String::new(), previous: first_piece.into(), keeps_next: false }
    }

    pub fn look_at(
        &mut self,
        piece: &str,
        own: Format<'_>,
        formats: &Formats,
    ) -> Result<(), ParseError> {
        let unusual = without_repeats(piece);
        let mut others = formats.all().filter(|other| !other.is_last_resort);
        let has_other = others.any(|other| other.name != own.name && other.is_in(&unusual));
        if has_other || self.keeps_next {
            append_within_limit(&mut self.kept, &std::mem::take(&mut self.previous))?;
            append_within_limit(&mut self.kept, piece)?;
        } else {
            piece.clone_into(&mut self.previous);
        }
        self.keeps_next = has_other;
        Ok(())
    }
}

/// Nearly all of a monitor's lines differ only in their numbers, and every format would search them.
fn without_repeats(text: &str) -> String {
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    let is_among_first = |line: &&str| {
        let count = counts.entry(wording(line)).or_default();
        *count += 1;
        *count <= LINES_OF_A_WORDING
    };
    text.split_inclusive('\n').filter(is_among_first).collect()
}

/// A hash of all but the line's digits and spaces.
fn wording(line: &str) -> u64 {
    let words = line.bytes().filter(|&byte| !byte.is_ascii_digit() && byte != b' ');
    words.fold(0, |hash, byte| hash.rotate_left(7).wrapping_add(byte.into()))
}
