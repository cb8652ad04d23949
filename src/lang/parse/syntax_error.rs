//! Says in words what the grammar expected.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use crate::lang::source::{Diagnostic, Place, is_part_of_word};

/// Words the error that pest found in one `part` of a file's text.
pub fn explain(error: &Error<Rule>, file_text: &str, part: Place) -> Diagnostic {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let start = part.start + offset;
    let (before, rest) = file_text[..part.end].split_at(start);
    let word = first_word(rest);
    let place = Place { file: part.file, start, end: start + word.len() };
    let ErrorVariant::ParsingError { positives: expected, .. } = &error.variant else {
        // pest gives another kind of error only when the text nests too deeply for it.
        return Diagnostic::new(place, "nested too deeply to read")
            .help("name the inner parts with `let`");
    };
    let found = match word {
        "" => "the end of the file".into(),
        _ => format!("`{}`", word.escape_debug()),
    };
    let error = Diagnostic::new(place, format!("expected {}, found {found}", one_of(expected)));

    let end_of_last_word = before.trim_end().len();
    let is_on_a_new_line = before[end_of_last_word..].contains('\n');
    if expected.contains(&Rule::semicolon) && is_on_a_new_line {
        error.also(Place::point(part.file, end_of_last_word), "add `;` here")
    } else if rest.starts_with('=') && expected.contains(&Rule::compare) {
        error.help("write `==` to compare")
    } else if rest.starts_with('?') && expected.contains(&Rule::compare) {
        error.help("write `if TEST then A else B` to choose, or `A ?? B` for an unknown A")
    } else if last_words(before).any(|word| word.eq_ignore_ascii_case("where")) {
        error.help(
            "`where` picks the members of a set, as in `sum(d.iops where d in Disk)`; \
             to pick samples, give a test as in `avg_over_time(d.latency, d.iops > 0)`",
        )
    } else if rest.starts_with('"') {
        error.help("close the text on this line, or use `\"\"\"` for several lines")
    } else {
        error
    }
}

/// The word that the text begins with, or else its first character.
fn first_word(text: &str) -> &str {
    let word_length = text.find(|character| !is_part_of_word(character)).unwrap_or(text.len());
    let character_length = text.chars().next().map_or(0, char::len_utf8);
    &text[..word_length.max(character_length)]
}

/// The two words before an error. After `where`, the grammar takes one name before it fails.
fn last_words(before: &str) -> impl Iterator<Item = &str> {
    before.split_whitespace().rev().take(2)
}

/// As in "`,`, `;` or an operator".
fn one_of(rules: &[Rule]) -> String {
    let mut choices: Vec<&str> =
        rules.iter().filter_map(|&rule| punctuation(rule).or_else(|| phrase(rule))).collect();
    choices.sort_unstable();
    choices.dedup();
    match choices.as_slice() {
        [] => "something else".into(),
        [only] => (*only).into(),
        [others @ .., last] => format!("{} or {last}", others.join(", ")),
    }
}

/// The spelling of a rule that is only punctuation or a keyword.
pub fn punctuation(rule: Rule) -> Option<&'static str> {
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

/// What a user would call a rule. Those without a phrase are left out of messages.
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
        Rule::word_in => "`in`",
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
