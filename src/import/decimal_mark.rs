//! Whether a file's decimal mark is the point or the comma.
//!
//! `1,234` could be either, so the mark is learnt from the file's other numbers.

use crate::import::ParseError;
use crate::model::number::ends_with_digit;

const POINT_OR_COMMA: [char; 2] = ['.', ','];
/// Marks that only ever stand between groups of digits: spaces and apostrophes.
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];
const DIGITS_IN_GROUP: usize = 3;

pub struct DecimalMark {
    /// Some number in the file can only be read with a decimal point.
    is_point_shown: bool,
    /// Some number in the file can only be read with a decimal comma.
    is_comma_shown: bool,
    commas_separate_cells: bool,
}

impl DecimalMark {
    pub fn new(cell_separator: u8) -> Self {
        let commas_separate_cells = cell_separator == b',';
        Self { is_point_shown: false, is_comma_shown: false, commas_separate_cells }
    }

    pub fn learn(&mut self, cell: &str) {
        let Some((number, _)) = split_off_number(cell) else { return };
        match evident_mark(number) {
            Some('.') => self.is_point_shown = true,
            Some(_) => self.is_comma_shown = true,
            None => {}
        }
    }

    /// Rewrites any number that the cell begins with to have a decimal point and no grouping.
    pub fn normalize(&self, cell: &str) -> Result<String, ParseError> {
        let Some((number, rest)) = split_off_number(cell) else { return Ok(cell.into()) };
        let mark = self.mark_of(number).ok_or_else(|| ambiguous(number))?;
        let mut normalized = String::new();
        for character in number.chars() {
            if character == mark {
                normalized.push('.');
            } else if is_digit_or_sign(character) {
                normalized.push(character);
            }
        }
        Ok(normalized + rest)
    }

    fn mark_of(&self, number: &str) -> Option<char> {
        if !number.contains(POINT_OR_COMMA) {
            return Some('.');
        }
        if let Some(mark) = evident_mark(number) {
            return Some(mark);
        }
        match (self.is_point_shown, self.is_comma_shown) {
            (true, false) => Some('.'),
            (false, true) => Some(','),
            // Where the comma is the decimal mark, cells are not separated by one.
            (false, false) if self.commas_separate_cells && number.contains('.') => Some('.'),
            _ => None,
        }
    }
}

fn ambiguous(number: &str) -> ParseError {
    let with_decimals = number.replace(',', ".");
    let whole = number.replace(POINT_OR_COMMA, "");
    ParseError::new(
        format!("`{number}` could be {with_decimals} or {whole}"),
        "save the numbers without grouping, or with another count of decimals than three",
    )
}

/// The number that a cell begins with, and the rest. A PCI address or a version is no number.
fn split_off_number(cell: &str) -> Option<(&str, &str)> {
    let rest =
        cell.trim_start_matches(|character| is_digit_or_sign(character) || is_mark(character));
    let number = cell[..cell.len() - rest.len()].trim_end_matches(GROUP_SEPARATORS);
    let is_number = ends_with_digit(number) && has_regular_groups(number) && !rest.contains(':');
    is_number.then_some((number, rest))
}

/// Groups between the first and the last have three digits, or two as in India.
fn has_regular_groups(number: &str) -> bool {
    let mut groups = number.split(is_mark);
    groups.next();
    groups.next_back();
    groups.all(|group| matches!(group.len(), 2 | DIGITS_IN_GROUP))
}

fn is_digit_or_sign(character: char) -> bool {
    character.is_ascii_digit() || matches!(character, '+' | '-')
}

fn is_mark(character: char) -> bool {
    POINT_OR_COMMA.contains(&character) || GROUP_SEPARATORS.contains(&character)
}

/// The decimal mark that a number shows by itself. `1,234` and `12` show none.
fn evident_mark(number: &str) -> Option<char> {
    let (before, after) = number.rsplit_once(POINT_OR_COMMA)?;
    let last_mark = char::from(number.as_bytes()[before.len()]);
    // A mark that comes twice separates groups, which leaves the other for the decimals.
    if before.contains(last_mark) {
        return Some(if last_mark == '.' { ',' } else { '.' });
    }
    let first_group = before.trim_start_matches(['+', '-']);
    let may_separate_groups = after.len() == DIGITS_IN_GROUP
        && (1..=DIGITS_IN_GROUP).contains(&first_group.len())
        && !first_group.starts_with('0');
    if may_separate_groups { None } else { Some(last_mark) }
}
