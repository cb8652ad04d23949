//! Reads a text that a declared reader has found as a number with its unit, if it is one.

use crate::import::{ParseError, user_value};
use crate::lang::reader::{Comma, DeclaredReader};
use crate::model::{Data, Scale, mask_secrets};

/// Tools put these words in their units, as in `ops/s` and `ns/op`. They stand for a plain count.
const WORDS_FOR_WORK: [&str; 9] =
    ["op", "ops", "req", "reqs", "requests", "items", "events", "tx", "#"];

#[derive(Clone)]
pub struct Value {
    /// As it was found.
    pub text: String,
    pub data: Data,
    pub scale: Scale,
    /// Its comma may group its digits, or may be its decimal mark.
    is_ambiguous: bool,
}

impl Value {
    pub fn of_text(text: &str) -> Self {
        let text = text.trim().to_owned();
        Self { data: Data::Text(text.clone()), text, scale: Scale::Declared, is_ambiguous: false }
    }

    /// `unit` is for a number that has none of its own.
    pub fn read(reader: &DeclaredReader, text: &str, unit: &str) -> Self {
        let as_text = Self::of_text(text);
        let hexadecimal =
            as_text.text.strip_prefix("0x").map(|digits| u64::from_str_radix(digits, 16));
        if let Some(Ok(number)) = hexadecimal {
            return Self { data: Data::Number(number as f64), ..as_text };
        }
        let (digits, own_unit) = split_number(as_text.text.trim_matches('"'));
        let unit = respelt(reader, if own_unit.is_empty() { unit } else { own_unit });
        let (number, is_ambiguous) = with_decimal_point(digits, reader.comma);
        match user_value(&format!("{number} {unit}")) {
            (data @ Data::Number(_), scale) => Self { data, scale, is_ambiguous, ..as_text },
            _ => as_text,
        }
    }

    /// The result of an expression, which is in base units.
    pub fn computed(result: minijinja::Value) -> Option<Self> {
        if let Some(text) = result.as_str() {
            return Some(Self::of_text(text));
        }
        let truth = || bool::try_from(result.clone()).ok().map(f64::from);
        let number = f64::try_from(result.clone()).ok().or_else(truth)?;
        let value = Self::of_text(&number.to_string());
        number.is_finite().then_some(Self {
            data: Data::Number(number),
            scale: Scale::Base,
            ..value
        })
    }

    pub fn refuse_if_ambiguous(&self) -> Result<(), ParseError> {
        if !self.is_ambiguous {
            return Ok(());
        }
        Err(ParseError::new(
            format!("the comma in `{}` may group digits, or be a decimal mark", self.text),
            "give the reader `comma: grouping` or `comma: decimal`",
        ))
    }

    /// A text may be a command line or an address, with a password in it.
    pub fn into_masked_data(self) -> Data {
        match self.data {
            Data::Text(text) => Data::Text(mask_secrets(&text)),
            number => number,
        }
    }
}

/// The number that a text begins with, and the rest. The `e` of `5 events` is no exponent.
fn split_number(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let is_part = |index: usize| match bytes[index] {
        b'0'..=b'9' | b'.' | b',' | b'+' | b'-' => true,
        b'e' | b'E' => matches!(bytes.get(index + 1), Some(b'0'..=b'9' | b'+' | b'-')),
        _ => false,
    };
    let end = (0..bytes.len()).find(|&index| !is_part(index)).unwrap_or(bytes.len());
    (&text[..end], text[end..].trim())
}

/// The digits as Rust reads them, and whether that took a guess.
fn with_decimal_point(digits: &str, comma: Comma) -> (String, bool) {
    let Some((before, after)) = digits.rsplit_once(',') else { return (digits.into(), false) };
    let ungrouped = digits.replace(',', "");
    let as_decimal = format!("{}.{after}", before.replace('.', ""));
    if after.contains('.') || before.contains(',') {
        return (ungrouped, false);
    }
    let may_be_group = after.len() == 3 && (1..=3).contains(&before.len()) && before != "0";
    match comma {
        Comma::Grouping if may_be_group => (ungrouped, false),
        Comma::Unknown => (as_decimal, may_be_group),
        _ => (as_decimal, false),
    }
}

fn respelt(reader: &DeclaredReader, unit: &str) -> String {
    let parts = unit.split('/').map(|part| match reader.spellings.get(part) {
        Some(ours) => ours.as_str(),
        None if WORDS_FOR_WORK.contains(&part) => "",
        None => part,
    });
    parts.collect::<Vec<_>>().join("/")
}
