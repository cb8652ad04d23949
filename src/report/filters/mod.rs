//! The filters that templates may use, beyond minijinja's own.
//!
//! Users' rules and layouts call these, so a filter keeps its name and its arguments.

mod escape;
mod layout;

use indexmap::IndexMap;
use minijinja::{Environment, Error, State, UndefinedBehavior, Value};

pub use escape::xml;

use super::prose::Variable;
use super::subject::{Subject, kind_noun};
use super::words;
use crate::model::{Quantity, Unit, significant};

/// `few` counts the names of a longer list.
const MAX_NAMED: usize = 3;
/// `footnotes` numbers a longer name, which would not fit the last column of a table.
const MAX_NAME_IN_COLUMN: usize = 14;

/// An environment with the filters that every template has, a rule's too.
pub fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("number", |value: &Value| Value::from(number(value)));
    environment.add_filter("bits", bits);
    environment.add_filter("digits", significant);
    environment.add_filter("few", few);
    environment.add_filter("printable", |text: &str| words::printable(text));
    environment.add_filter("shell", escape::shell);
    environment.add_filter("xml", escape::xml);
    environment.add_filter("markdown", escape::markdown);
    environment.add_filter("pad", layout::pad);
    environment.add_filter("wrap", layout::wrap);
    environment.add_filter("beside", layout::beside);
    environment.add_filter("trim_end", |text: &str| text.trim_end().to_owned());
    environment.add_filter("bar", layout::bar);
    environment.add_filter("sparkline", layout::sparkline);
    environment
}

/// Adds the filters that only the layout of a whole page has.
pub fn add_page_filters(environment: &mut Environment<'_>) {
    environment.add_filter("counted", words::counted);
    environment.add_filter("listed", |names: Vec<String>, most| words::listed(&names, most));
    environment.add_filter("percent", words::percent);
    environment.add_filter("factor", words::factor);
    environment.add_filter("capitalised", words::capitalised);
    environment.add_filter("spaced", words::spaced);
    environment.add_filter("kind_noun", kind_noun);
    environment.add_filter("in_words", subject_in_words);
    environment.add_filter("footnotes", footnotes);
    environment.add_filter("one_line", layout::one_line);
    environment.add_filter("paragraph", layout::paragraph);
    environment.add_filter("row", layout::row);
    environment.add_filter("table", layout::table);
    environment.add_filter("grid", layout::grid);
    environment.add_filter("paint", paint);
}

/// A rule's quantity in base units.
fn number(value: &Value) -> Option<f64> {
    value.downcast_object_ref::<Variable>()?.number()
}

/// A table's cell as a number to sort by, if it is a figure or a product such as "4 x 32".
pub fn amount(cell: &str) -> Option<f64> {
    cell.split(" x ").map(|factor| Some(Quantity::parse(factor)?.value)).product()
}

/// A data rate in bits a second.
fn bits(rate: &Value) -> String {
    let bits = 8.0 * number(rate).unwrap_or(f64::NAN);
    Quantity { value: bits, unit: Unit::BYTES_A_SECOND }.to_string().replace("B/s", "b/s")
}

/// A few names, or else how many there are.
fn few(names: Vec<String>, plural: &str) -> String {
    if names.len() <= MAX_NAMED { names.join(", ") } else { format!("{} {plural}", names.len()) }
}

fn subject_in_words(subject: &Value) -> Result<String, Error> {
    let subject = Subject {
        kind: subject.get_attr("kind")?.to_string(),
        id: subject.get_attr("id")?.to_string(),
        run: subject.get_attr("run")?.as_usize(),
    };
    Ok(subject.in_words())
}

/// Maps each distinct name that is too long for a column to a number, from 1.
fn footnotes(names: Vec<String>) -> Value {
    let mut numbers = IndexMap::new();
    for name in names.into_iter().filter(|name| name.len() > MAX_NAME_IN_COLUMN) {
        let next = numbers.len() + 1;
        numbers.entry(name).or_insert(next);
    }
    Value::from_pairs(numbers)
}

/// Colours text for a terminal, if the page's variable `colour` is true.
fn paint(state: &State<'_, '_>, text: &str, style: &str) -> String {
    if !state.lookup("colour").is_some_and(|colour| colour.is_true()) {
        return text.to_owned();
    }
    let ansi_code = match style {
        "high" => "1;31",
        "medium" => "1;33",
        "low" => "1;36",
        "good" => "32",
        "dim" => "2",
        _ => "0",
    };
    let (body, line_end) = text.split_at(text.trim_end_matches('\n').len());
    format!("\u{1b}[{ansi_code}m{body}\u{1b}[0m{line_end}")
}
