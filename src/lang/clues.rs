//! Finds words of which a text must hold one, if a regular expression is to match it.
//!
//! Every input is shown to every reader. Looking for a few words is much quicker than compiling
//! and running each reader's expression.

use memchr::memmem;
use regex_syntax::hir::{Hir, HirKind};
use serde::{Deserialize, Serialize};

/// It is `None` for an expression that needs no particular word.
#[derive(Debug, Serialize, Deserialize)]
pub struct Clues(Option<Vec<Vec<u8>>>);

impl Clues {
    pub fn of(pattern: &str) -> Self {
        Self(regex_syntax::parse(pattern).ok().as_ref().and_then(needed_words))
    }

    /// If this is false, the expression does not match.
    pub fn are_in(&self, text: &str) -> bool {
        let is_in_text = |word: &Vec<u8>| memmem::find(text.as_bytes(), word).is_some();
        self.0.as_ref().is_none_or(|words| words.iter().any(is_in_text))
    }
}

fn needed_words(expression: &Hir) -> Option<Vec<Vec<u8>>> {
    match expression.kind() {
        HirKind::Literal(word) => Some(vec![word.0.to_vec()]),
        HirKind::Capture(group) => needed_words(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => needed_words(&repeated.sub),
        HirKind::Alternation(choices) => {
            let of_each: Option<Vec<_>> = choices.iter().map(needed_words).collect();
            Some(of_each?.concat())
        }
        // Any part would do, and longer words are rarer.
        HirKind::Concat(parts) => {
            let of_each = parts.iter().filter_map(needed_words);
            of_each.max_by_key(|words| words.iter().map(Vec::len).min())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::Clues;

    #[test]
    fn no_text_that_matches_is_ruled_out() {
        let patterns = ["^ab+c", "a(?:bc)?d|c*b", "(?i)ab", "(?:ab|c[ad])+d", "a|", "(ab){0,2}c"];
        let letters = ["", "a", "b", "c", "d", "B"];
        let mut ruled_out = 0;
        for pattern in patterns {
            let (regex, clues) = (Regex::new(pattern).unwrap(), Clues::of(pattern));
            for number in 0..letters.len().pow(4) {
                let letter = |place| letters[number / letters.len().pow(place) % letters.len()];
                let text: String = (0..4).map(letter).collect();
                assert!(clues.are_in(&text) || !regex.is_match(&text), "{pattern} in {text}");
                ruled_out += usize::from(!clues.are_in(&text));
            }
        }
        assert!(ruled_out > 1000);
    }
}
