//! Says where the lines of an expression may break.

use super::piece::{Gap, Piece};
use super::statement::{any, spaced};
use super::tree::Part;
use crate::lang::Rule;

/// The loosest come first, as in the parser. A long chain of tests has one on each line, and
/// arithmetic fills its lines.
const OPERATORS: [(Rule, Gap); 6] = [
    (Rule::fallback, Gap::Break),
    (Rule::or, Gap::Break),
    (Rule::and, Gap::Break),
    (Rule::compare, Gap::Wrap),
    (Rule::add, Gap::Wrap),
    (Rule::multiply, Gap::Wrap),
];

/// A flat list of terms, which breaks before its loosest operators first.
pub fn operation(terms: &[Part]) -> Piece {
    let Some((sign, gap)) = loosest(terms) else { return spaced(terms) };
    let operand = |terms: &[Part]| match loosest(terms) {
        Some(_) => operation(terms).indented(),
        None => spaced(terms),
    };
    let mut chunks = terms.chunk_by(|_, next| !next.is(sign));
    let mut chain = operand(chunks.next().unwrap_or_default());
    for chunk in chunks {
        chain = chain.then(gap, any(&chunk[0]).then(Gap::Space, operand(&chunk[1..])));
    }
    chain.grouped()
}

fn loosest(terms: &[Part]) -> Option<(Rule, Gap)> {
    OPERATORS.into_iter().find(|&(sign, _)| terms.iter().any(|term| term.is(sign)))
}

/// `(first) test or (second) test`.
pub fn alternatives(parts: &[Part]) -> Piece {
    let each = parts.chunk_by(|_, next| !next.is(Rule::or)).map(|named| spaced(named).indented());
    Piece::joined(each, Gap::Break).unwrap_or_else(Piece::empty).grouped()
}

/// Parts that fill their lines, and break after a comma or before `where` and `by`.
pub fn list(parts: &[Part]) -> Piece {
    let mut chunks = parts.chunk_by(stays_on_one_line).map(spaced);
    let first = chunks.next().unwrap_or_else(Piece::empty);
    chunks.fold(first, |so_far, next| so_far.then_indented(Gap::Wrap, next))
}

/// What stands in brackets is indented, and fills its lines as a list does.
pub fn bracketed(parts: &[Part]) -> Piece {
    let is_opening =
        |part: &Part| part.children().len() <= 1 && ["(", "[", "{"].contains(&part.start());
    let Some(opening) = parts.iter().position(is_opening) else { return spaced(parts) };
    let (head, inside) = parts.split_at(opening + 1);
    let chunks = inside.chunk_by(stays_on_one_line).map(spaced);
    let inside = Piece::joined(chunks, Gap::Wrap).unwrap_or_else(Piece::empty);
    spaced(head).then_indented(Gap::Nothing, inside).grouped()
}

fn stays_on_one_line(left: &Part, right: &Part) -> bool {
    let is_where = right.is(Rule::skip) && right.start() == "where";
    !left.is(Rule::comma) && !is_where && !right.is(Rule::id_labels)
}

/// A chain of `else if` has one choice on each line. The caller makes it a group.
pub fn choice(parts: &[Part]) -> Piece {
    let [if_word, test, then_word, if_true, else_word, if_false] = parts else {
        return spaced(parts);
    };
    let asked = any(if_word).then_indented(Gap::Space, any(test));
    let taken = any(then_word).then_indented(Gap::Space, any(if_true));
    let otherwise = match if_false.children() {
        [inner] if inner.is(Rule::choice) => {
            any(else_word).then(Gap::Space, choice(inner.children()))
        }
        _ => any(else_word).then_indented(Gap::Space, any(if_false)),
    };
    asked.then_indented(Gap::Wrap, taken).then(Gap::Break, otherwise)
}

/// `exists member in set such that test`.
pub fn quantifier(parts: &[Part]) -> Piece {
    let Some((test, head)) = parts.split_last() else { return Piece::empty() };
    spaced(head).then_indented(Gap::Wrap, any(test))
}

/// `member in set with test`.
pub fn selection(parts: &[Part]) -> Piece {
    let [binding, keyword, test] = parts else { return spaced(parts) };
    any(binding).then(Gap::Wrap, any(keyword).then_indented(Gap::Space, any(test)))
}
