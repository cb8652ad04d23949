//! The filters that templates may use, beyond minijinja's own.

use minijinja::{Environment, Value};

use super::prose::Named;
use super::text::printable;
use crate::model::{Unit, significant};

const COLUMNS: usize = 80;
/// A no-break space.
const TIE: char = '\u{a0}';

pub fn add_to(environment: &mut Environment<'_>) {
    environment.add_filter("number", |value: &Value| {
        Value::from(value.downcast_object_ref::<Named>().and_then(Named::number))
    });
    environment.add_filter("digits", significant);
    environment.add_filter("shell", |value: &Value| shell_word(&value.to_string()));
    environment.add_filter("few", few);
    environment.add_filter("printable", |text: &str| printable(text));
    environment.add_filter("pad", |text: &str, width: usize| {
        format!(
            "{text}{}",
            " ".repeat(width.min(COLUMNS).saturating_sub(textwrap::core::display_width(text)))
        )
    });
    environment.add_filter("wrap", wrap);
    environment.add_filter("beside", beside);
}

fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "''".into(), Into::into)
}

/// Up to three names, or else how many there are.
fn few(names: Vec<String>, plural: &str) -> String {
    if names.len() <= 3 { names.join(", ") } else { format!("{} {plural}", names.len()) }
}

/// Fills paragraphs to the page's width. An indented line is a command, and stays whole so that it can be copied.
fn wrap(text: &str, indent: usize, hang: Option<usize>) -> String {
    let spaces = |count: usize| " ".repeat(count.min(COLUMNS / 2));
    let paragraph = |line: &str| {
        if line.starts_with("  ") {
            return spaces(indent + 5) + line.trim_start();
        }
        let (first, rest) = (
            spaces(indent),
            spaces(indent + hang.unwrap_or(if line.starts_with("Try: ") { 5 } else { 0 })),
        );
        let options = textwrap::Options::new(COLUMNS)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let options = options
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        textwrap::fill(&tied(line), options.initial_indent(&first).subsequent_indent(&rest))
            .replace(TIE, " ")
    };
    text.lines().map(paragraph).collect::<Vec<_>>().join("\n")
}

/// Keeps a number on one line with its unit, and an option with its value.
fn tied(line: &str) -> String {
    let (mut text, mut previous) = (String::new(), None);
    for word in line.split(' ') {
        let is_unit = || {
            word.starts_with(char::is_alphabetic)
                && Unit::parse(word.trim_end_matches(['.', ',', ';', ')'])).is_some()
        };
        let binds = |previous: &str| {
            previous.ends_with("--set")
                || (is_unit()
                    && (previous.ends_with(|c: char| c.is_ascii_digit()) || previous.len() == 1))
        };
        text.extend(previous.map(|previous| if binds(previous) { TIE } else { ' ' }));
        text += word;
        previous = Some(word);
    }
    text
}

/// Puts `right` at the right margin, on a line of its own if the last one is too full.
fn beside(left: &str, right: &str) -> String {
    let used = textwrap::core::display_width(left.lines().last().unwrap_or_default());
    match COLUMNS.checked_sub(used + right.len() + 2) {
        _ if right.is_empty() => left.into(),
        Some(room) => format!("{left}{}{right}", " ".repeat(room + 2)),
        None => format!("{left}\n{right:>COLUMNS$}"),
    }
}
