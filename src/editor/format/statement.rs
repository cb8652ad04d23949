//! Lays out declarations, their blocks and their statements.

use super::expression;
use super::piece::{Gap, Piece};
use super::tree::Part;
use crate::lang::Rule;

/// The definitions after the first stand under it, past `let `.
const LET_INDENT: isize = 4;

pub fn file(file: &Part) -> Piece {
    let mut pieces = Vec::new();
    let mut follows_block = false;
    for part in file.children() {
        let piece = match part {
            Part::Word(end_of_file) => Piece::comments_above(end_of_file),
            Part::Node(..) => Some(any(part)),
        };
        let is_block = is_block(part);
        let is_set_apart = is_block || follows_block;
        pieces.extend(
            piece.map(
                |piece| {
                    if is_set_apart { piece.with_blank_line_before(true) } else { piece }
                },
            ),
        );
        follows_block = is_block;
    }
    Piece::joined(pieces, Gap::Line).unwrap_or_else(Piece::empty)
}

/// Whether it is a declaration with braces. Tests are left out, since they are often one line each.
fn is_block(item: &Part) -> bool {
    let has_braces = |part: &Part| part.is(Rule::body) || part.is(Rule::open_brace);
    let declaration = item.children().last().filter(|declaration| !declaration.is(Rule::test));
    declaration.is_some_and(|declaration| declaration.children().iter().any(has_braces))
}

/// Lays out any part of the tree.
pub fn any(part: &Part) -> Piece {
    let (rule, parts) = match part {
        Part::Word(word) => return Piece::of_word(word),
        Part::Node(rule, parts) => (*rule, parts.as_slice()),
    };
    match rule {
        Rule::item | Rule::member => in_a_row(parts, Gap::Line),
        Rule::property | Rule::limit | Rule::technique | Rule::experiment => {
            rule_declaration(parts)
        }
        Rule::entity | Rule::events | Rule::body => block(parts, Gap::Line),
        Rule::test => block(parts, Gap::StatementBreak),
        Rule::evidence => evidence(parts),
        Rule::lets => lets(parts),
        Rule::constant
        | Rule::function
        | Rule::typed_global
        | Rule::definition
        | Rule::metric
        | Rule::relation => assignment(parts),
        Rule::clause | Rule::summary | Rule::expect => clause(parts),
        Rule::parameters
        | Rule::samples
        | Rule::membership
        | Rule::call
        | Rule::group
        | Rule::subset => expression::bracketed(parts),
        Rule::given | Rule::files | Rule::mapping | Rule::path => expression::list(parts),
        Rule::expr => expression::operation(parts),
        Rule::named_conditions => expression::alternatives(parts),
        Rule::choice => expression::choice(parts).grouped(),
        Rule::quantifier => expression::quantifier(parts),
        Rule::selection => expression::selection(parts),
        _ => spaced(parts),
    }
}

fn in_a_row(parts: &[Part], gap: Gap) -> Piece {
    Piece::joined(parts.iter().map(any), gap).unwrap_or_else(Piece::empty)
}

/// Parts on one line, with the usual spaces between them.
pub fn spaced(parts: &[Part]) -> Piece {
    let Some(first) = parts.first() else { return Piece::empty() };
    let add =
        |so_far: Piece, pair: &[Part]| so_far.then(gap_between(&pair[0], &pair[1]), any(&pair[1]));
    parts.windows(2).fold(any(first), add)
}

fn gap_between(left: &Part, right: &Part) -> Gap {
    let is_sign =
        |part: &Part, signs: &[&str]| part.children().len() <= 1 && signs.contains(&part.start());
    let is_after_name = left.is(Rule::name)
        && (is_sign(right, &["(", "["]) && !right.is(Rule::open) || right.is(Rule::parameters));
    let is_tight = is_after_name
        || is_sign(left, &["(", "[", ".", "{"])
        || is_sign(right, &[")", "]", ".", "}", ",", ";", ":"])
        || left.is(Rule::negate)
        || right.is(Rule::field)
        || right.is(Rule::repeat);
    if is_tight { Gap::Nothing } else { Gap::Space }
}

/// Unlike a function's name, a rule's stands apart from its parameters.
fn rule_declaration(parts: &[Part]) -> Piece {
    let (keyword_and_name, rest) = parts.split_at(2);
    spaced(keyword_and_name).then(Gap::Space, spaced(rest))
}

fn evidence(parts: &[Part]) -> Piece {
    let Some((body, head)) = parts.split_last() else { return Piece::empty() };
    spaced(head).then(Gap::Space, block(body.children(), Gap::StatementBreak))
}

/// A head, and then statements in braces. With `StatementBreak` a short block takes one line.
fn block(parts: &[Part], gap: Gap) -> Piece {
    let opening = parts.iter().position(|part| part.is(Rule::open_brace)).unwrap_or(0);
    let (head, rest) = parts.split_at(opening);
    let [opening, statements @ .., closing] = rest else { return spaced(parts) };
    let [Part::Word(closing)] = closing.children() else { return spaced(parts) };
    // A comment before the closing brace belongs inside the block.
    let inside = statements.iter().map(any).chain(Piece::comments_above(closing));
    let closing = Piece::without_comments_above(closing).with_blank_line_before(false);
    let opening = any(opening);
    let braced = match Piece::joined(inside, gap) {
        Some(inside) => {
            opening.then_indented(gap, inside.with_blank_line_before(false)).then(gap, closing)
        }
        None => opening.then(Gap::Nothing, closing),
    };
    let braced = braced.grouped();
    if head.is_empty() { braced } else { spaced(head).then(Gap::Space, braced) }
}

fn lets(parts: &[Part]) -> Piece {
    let [keyword, definitions @ .., end] = parts else { return spaced(parts) };
    let inner =
        any(keyword).then_indented_by(LET_INDENT, Gap::Space, in_a_row(definitions, Gap::Line));
    inner.then(Gap::Break, any(end)).grouped()
}

/// A value that does not fit after the `=` goes on the next line.
fn assignment(parts: &[Part]) -> Piece {
    let Some(equals) = parts.iter().position(|part| part.is(Rule::equals)) else {
        return spaced(parts);
    };
    let (head, value) = parts.split_at(equals + 1);
    with_value(spaced(head), value)
}

fn clause(parts: &[Part]) -> Piece {
    // The key and its colon, or `expect` with any verdict and the `and` after that.
    let is_value = |part: &Part| {
        [Rule::argument, Rule::named_conditions, Rule::expr, Rule::string]
            .into_iter()
            .any(|rule| part.is(rule))
    };
    let Some(start) = parts.iter().position(is_value) else { return spaced(parts) };
    let (head, value) = parts.split_at(start);
    if value.iter().any(|part| part.is(Rule::comma)) {
        return expression::list(parts);
    }
    with_value(spaced(head), value)
}

fn with_value(head: Piece, value: &[Part]) -> Piece {
    // A text over several lines begins beside its key, and indents its own lines.
    if value.first().is_some_and(|first| first.start().starts_with("\"\"\"\n")) {
        return head.then(Gap::Space, spaced(value));
    }
    head.then_indented(Gap::Wrap, spaced(value))
}
