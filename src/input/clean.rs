//! Takes off what a terminal, a mail or a web page adds to text. Lines keep their numbers.

use super::log_prefix::LogPrefix;
use crate::import::{Formats, ParseError};

const NO_BREAK_SPACE: char = '\u{a0}';
/// A few NULs pad a text. This many are a hole that a crash left, which stays to be refused.
const SHORTEST_HOLE: usize = 32;
/// How many lines are looked at to tell how a text is wrapped.
const SAMPLED_LINES: usize = 200;

/// The text with Unix line ends, spaces for its padding, and no colour codes.
pub fn plain_text(mut text: String) -> String {
    // A lone carriage return ends a progress line.
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.contains('\x1b') {
        text = anstream::adapter::strip_str(&text).to_string();
    }
    if text.contains('\0') && !text.contains(&"\0".repeat(SHORTEST_HOLE)) {
        text = text.replace('\0', " ");
    }
    text
}

/// What stands before each line of a file. It is found in the first piece, and holds for the rest.
pub struct Wrapping {
    is_quoted: bool,
    log_prefix: Option<LogPrefix>,
}

impl Wrapping {
    pub fn take_off(first_piece: String, formats: &Formats) -> Result<(Self, String), ParseError> {
        let mut text = with_plain_spaces(plain_text(first_piece));
        let quoted = sample(&text).into_iter().filter(|line| line.starts_with('>'));
        let is_quoted = quoted.count() >= 2;
        if is_quoted {
            text = map_lines(&text, without_quote_marks);
        }
        let log_prefix = LogPrefix::find(&text, &sample(&text), formats)?;
        if let Some(prefix) = &log_prefix {
            text = map_lines(&text, |line| prefix.strip(line));
        }
        Ok((Self { is_quoted, log_prefix }, text))
    }

    pub fn take_off_again(&self, later_piece: String) -> String {
        let mut text = with_plain_spaces(plain_text(later_piece));
        if self.is_quoted {
            text = map_lines(&text, without_quote_marks);
        }
        if let Some(prefix) = &self.log_prefix {
            text = map_lines(&text, |line| prefix.strip(line));
        }
        text
    }
}

fn sample(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.trim().is_empty()).take(SAMPLED_LINES).collect()
}

/// Whole characters, up to this many bytes.
pub fn start_of(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

pub fn map_lines<'t>(text: &'t str, change: impl Fn(&'t str) -> &'t str) -> String {
    text.split('\n').map(change).collect::<Vec<_>>().join("\n")
}

fn without_quote_marks(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix('>') {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}

/// Web pages pad with no-break spaces. One between digits groups them, and stays.
fn with_plain_spaces(text: String) -> String {
    if text.is_ascii() || !text.contains(NO_BREAK_SPACE) {
        return text;
    }
    let mut parts = text.split(NO_BREAK_SPACE);
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let follows_digit = plain.ends_with(|last: char| last.is_ascii_digit());
        let is_group = part.bytes().take_while(u8::is_ascii_digit).count() == 3;
        plain.push(if follows_digit && is_group { NO_BREAK_SPACE } else { ' ' });
        plain.push_str(part);
    }
    plain
}
