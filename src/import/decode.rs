//! Bytes as they arrive to clean text: byte-order marks, line ends, colour codes and what a log puts before each line.

use std::borrow::Cow;

use super::clock;

pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

pub fn text(bytes: Vec<u8>) -> String {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect::<Vec<_>>(),
        )
    };
    let mut text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    // A lone carriage return ends a progress line.
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.contains('\x1b') {
        text = anstream::adapter::strip_str(&text).to_string();
    }
    text
}

/// A tool's output, out of the mail, web page or log that it came in. Lines keep their numbers.
pub fn output(bytes: Vec<u8>) -> String {
    let mut text = text(bytes);
    if let Cow::Owned(spaced) = with_plain_spaces(&text) {
        text = spaced;
    }
    let sample = || text.lines().filter(|line| !line.trim().is_empty()).take(200);
    let stamped = sample().filter(|line| after_stamp(line).is_some()).count();
    let is_log = stamped >= 2 && stamped * 5 >= sample().count() * 4;
    if !is_log && sample().filter(|line| line.starts_with('>')).count() < 2 {
        return text;
    }
    let bare = |line| {
        let mut line = after_stamp(line).filter(|_| is_log).unwrap_or(line);
        while let Some(rest) = line.strip_prefix('>') {
            line = rest.strip_prefix(' ').unwrap_or(rest);
        }
        line
    };
    text.split('\n').map(bare).collect::<Vec<_>>().join("\n")
}

/// Web pages pad with no-break spaces. One between digits groups them, and stays.
fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains('\u{a0}') {
        return text.into();
    }
    let (mut plain, mut parts) = (String::new(), text.split('\u{a0}').peekable());
    while let Some(part) = parts.next() {
        plain.push_str(part);
        let digits = |next: &&str| next.bytes().take_while(u8::is_ascii_digit).count();
        let groups = |next| part.ends_with(|c: char| c.is_ascii_digit()) && digits(next) == 3;
        plain.extend(parts.peek().map(|next| if groups(next) { '\u{a0}' } else { ' ' }));
    }
    plain.into()
}

/// The line without `2026-01-31T12:00:00Z `, `[12:00:00] ` or `Jan 31 12:00:00 host unit[7]: `.
fn after_stamp(line: &str) -> Option<&str> {
    let has_time =
        |text: &str| text.split([' ', 'T']).any(|word| clock::time_of_day(word).is_some());
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if let Some((stamp, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
        has_time(stamp).then(|| rest.strip_prefix(' ').unwrap_or(rest))
    } else if first.contains('T') && clock::parse(first).is_some() {
        Some(rest)
    } else {
        let (stamp, rest) = line.split_once("]:")?;
        (first.len() == 3 && has_time(stamp)).then(|| rest.strip_prefix(' ').unwrap_or(rest))
    }
}
