//! Says in words what the grammar expected.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use crate::lang::source::{Diagnostic, Place};

/// pest was given `text` from the start of `part` on.
pub fn explain(part: Place, text: &str, error: &Error<Rule>) -> Diagnostic {
    let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
    let (file, start) = (part.file, part.start + start);
    let rest = &text[start..];
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    let length = word.max(rest.chars().next().map_or(0, char::len_utf8));
    let place = Place { file, start, end: start + length };
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        return Diagnostic::new(place, "nested too deeply to read")
            .help("name the inner parts with `let`");
    };
    let mut expected: Vec<&str> =
        positives.iter().filter_map(|&rule| token(rule).or_else(|| phrase(rule))).collect();
    expected.sort_unstable();
    expected.dedup();
    let wanted = match expected.split_last() {
        Some((last, [])) => (*last).to_owned(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "something else".into(),
    };
    let found = if rest.is_empty() {
        "the end of the file".into()
    } else {
        format!("`{}`", rest[..length].escape_debug())
    };
    let error = Diagnostic::new(place, format!("expected {wanted}, found {found}"));
    let before = text[..start].trim_end();
    if positives.contains(&Rule::semicolon) && text[before.len()..start].contains('\n') {
        error.also(Place { file, start: before.len(), end: before.len() }, "add `;` here")
    } else if rest.starts_with('=') && positives.contains(&Rule::compare) {
        error.help("write `==` to compare")
    } else if rest.starts_with('"') {
        error.help("close the text on this line, or use `\"\"\"` for several lines")
    } else {
        error
    }
}

/// The spelling of a rule that is only punctuation or a keyword.
pub fn token(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::semicolon => "`;`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::equals => "`=`",
        Rule::open => "`(`",
        Rule::close => "`)`",
        Rule::open_brace => "`{`",
        Rule::close_brace => "`}`",
        Rule::keyword_in => "`in`",
        Rule::keyword_then => "`then`",
        Rule::keyword_else => "`else`",
        Rule::keyword_such_that => "`such that`",
        _ => return None,
    })
}

fn phrase(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::item => "`property`, `limit`, `const`, `function`, `entity`, `events` or `test`",
        Rule::EOI => "the end",
        Rule::member | Rule::nature => "`counter`, `gauge`, `fact`, `derived`, `one` or `many`",
        Rule::name
        | Rule::parameter
        | Rule::definition
        | Rule::hop
        | Rule::setting
        | Rule::route
        | Rule::mapping => "a name",
        Rule::expr | Rule::argument | Rule::quantity | Rule::negate | Rule::not => "a value",
        Rule::or | Rule::and | Rule::fallback | Rule::compare | Rule::add | Rule::multiply => {
            "an operator"
        }
        Rule::clause => "a clause such as `condition: ...;`",
        Rule::parameters => "`(`",
        Rule::body => "`{`",
        Rule::string => "text in quotes",
        Rule::type_name => "a unit",
        Rule::given => "`given`",
        Rule::files_word => "`inputs`",
        Rule::expect => "`expect`",
        _ => return None,
    })
}
