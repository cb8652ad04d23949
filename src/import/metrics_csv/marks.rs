//! Which mark is the decimal one: decided once for a file, from the numbers that show it.

use crate::import::ParseError;

const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

pub struct Marks {
    /// Whether a number has shown the point to be the decimal mark, and the comma.
    shown: [bool; 2],
    separator: u8,
}

/// The number that a cell begins with, and the rest. A PCI address or a version is no number.
fn split(cell: &str) -> Option<(&str, &str)> {
    let end =
        cell.find(|c: char| !c.is_ascii_digit() && !".,+-".contains(c) && !GROUPING.contains(&c));
    let (number, rest) = cell.split_at(end.unwrap_or(cell.len()));
    let number = number.trim_end_matches(GROUPING);
    let groups: Vec<&str> = number.split(|c| ".,".contains(c) || GROUPING.contains(&c)).collect();
    let is_grouped = groups.len() <= 2
        || groups[1..groups.len() - 1].iter().all(|group| matches!(group.len(), 2 | 3));
    (number.ends_with(|c: char| c.is_ascii_digit()) && is_grouped && !rest.contains(':'))
        .then_some((number, rest))
}

/// The decimal mark that a number has, or that its grouping leaves. `None` for `1,234` and for `12`.
fn evident(number: &str) -> Option<char> {
    let (whole, last) = number.rsplit_once(['.', ','])?;
    let mark = char::from(number.as_bytes()[whole.len()]);
    let digits = whole.trim_start_matches(['+', '-']);
    if whole.contains(mark) {
        Some(if mark == '.' { ',' } else { '.' })
    } else {
        (last.len() != 3 || digits.is_empty() || digits.len() > 3 || digits.starts_with('0'))
            .then_some(mark)
    }
}

impl Marks {
    pub fn new(separator: u8) -> Self {
        Self { shown: [false; 2], separator }
    }

    pub fn learn(&mut self, cell: &str) {
        if let Some(mark) = split(cell).and_then(|(number, _)| evident(number)) {
            self.shown[usize::from(mark == ',')] = true;
        }
    }

    /// The cell with a decimal point and no grouping.
    pub fn plain(&self, cell: &str) -> Result<String, ParseError> {
        let Some((number, rest)) = split(cell) else { return Ok(cell.into()) };
        let mark = match (evident(number), self.shown) {
            (Some(mark), _) => mark,
            _ if !number.contains(['.', ',']) => '.',
            (_, [true, false]) => '.',
            (_, [false, true]) => ',',
            // Where the comma is the decimal mark, cells are not parted by one.
            (_, [false, false]) if self.separator == b',' && number.contains('.') => '.',
            _ => {
                return Err(ParseError::new(
                    format!(
                        "`{number}` could be {} or {}",
                        number.replace(',', "."),
                        number.replace(['.', ','], "")
                    ),
                    "save the numbers without grouping, or with another count of decimals than three",
                ));
            }
        };
        let kept = number.chars().filter(|&c| c == mark || c.is_ascii_digit() || "+-".contains(c));
        Ok(kept.map(|c| if c == ',' { '.' } else { c }).chain(rest.chars()).collect())
    }
}
