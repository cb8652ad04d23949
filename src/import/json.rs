//! JSON documents, wherever they lie among other output.

use serde_json::{Deserializer, Value};

use super::{ParseError, numbered};
use crate::model::number::grouped;

/// The documents that begin a line and contain the text `mark`.
///
/// A broken document is an error if it contains the mark, and is skipped otherwise.
pub fn documents(text: &str, mark: &str) -> Result<Vec<Value>, ParseError> {
    documents_where(text, |document| document.contains(mark))
}

/// The same, for the documents whose text passes a test.
pub fn documents_where(
    text: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Value>, ParseError> {
    let mut found = Vec::new();
    let mut read_up_to = 0;
    for (line_number, line) in numbered(text) {
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        if start < read_up_to || !opens_document(line) {
            continue;
        }
        let rest = &text[start..];
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let Some(parsed) = values.next() else { break };
        let length = match &parsed {
            Ok(_) => values.byte_offset(),
            Err(error) => length_before_error(rest, error),
        };
        read_up_to = start + length;
        if is_wanted(&rest[..length]) {
            found.push(parsed.map_err(|error| invalid(line_number - 1, &error))?);
        }
    }
    Ok(found)
}

/// Whether the line begins an object or a list of objects. A log's `[12:00:00]` does not.
fn opens_document(line: &str) -> bool {
    let line = line.trim();
    let first_item = line.strip_prefix('[').unwrap_or(line).trim_start();
    line == "[" || first_item.starts_with('{')
}

/// The bytes in the lines before the error's, or in the first line if the error is there.
fn length_before_error(text: &str, error: &serde_json::Error) -> usize {
    let line_count = error.line().saturating_sub(1).max(1);
    text.split_inclusive('\n').take(line_count).map(str::len).sum()
}

/// The error for a broken document that begins after `lines_before` lines.
pub fn invalid(lines_before: usize, error: &serde_json::Error) -> ParseError {
    ParseError::at(
        lines_before + error.line(),
        format!("the JSON {}", describe_error(error)),
        "let the tool finish, and save its output to a file of its own",
    )
}

/// What is wrong with a document, as the end of a sentence about it.
pub fn describe_error(error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "ends too early".into();
    }
    // serde counts lines from the start of the document, which may not be the start of the file.
    let message = error.to_string();
    let cause = message.split(" at line").next().unwrap_or_default();
    format!("is not valid: {cause}")
}

/// A number, also one that is written as a string.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| grouped(value.as_str()?.trim()))
}

/// The items of a list. Any other value has none.
pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The keys and values of an object. Any other value has none.
pub fn fields(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}
