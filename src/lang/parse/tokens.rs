//! pest's tree as one flat list, which the build script saves for the built-in rules.

use std::ops::Range;

use pest::Parser;
use pest::error::Error;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/asl.pest"]
struct Grammar;

/// A node of the tree. Its descendants come right after it in the list.
#[derive(Clone, Copy)]
pub struct Token {
    pub rule: Rule,
    /// The offsets in the parsed text at which it starts and ends.
    start: u32,
    end: u32,
    pub descendants: u32,
}

pub fn tokens(rule: Rule, text: &str) -> Result<Vec<Token>, Error<Rule>> {
    let mut tokens = Vec::new();
    let mut unfinished = Vec::new();
    for event in Grammar::parse(rule, text)?.tokens() {
        match event {
            pest::Token::Start { rule, pos: start } => {
                unfinished.push(tokens.len());
                tokens.push(Token { rule, start: start.pos() as u32, end: 0, descendants: 0 });
            }
            pest::Token::End { pos: end, .. } => {
                let index = unfinished.pop().unwrap_or_default();
                tokens[index].end = end.pos() as u32;
                tokens[index].descendants = (tokens.len() - index - 1) as u32;
            }
        }
    }
    Ok(tokens)
}

impl Token {
    /// A saved token is its four fields, each a little-endian `u32`.
    const SAVED_BYTES: usize = 16;

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[allow(dead_code, reason = "only the build script saves tokens")]
    pub fn to_bytes(self) -> impl Iterator<Item = u8> {
        // pest's list of rules leaves out `EOI`, so a number past its end stands for that.
        let position = Rule::all_rules().iter().position(|&rule| rule == self.rule);
        let rule = position.map_or(u32::MAX, |position| position as u32);
        [rule, self.start, self.end, self.descendants].into_iter().flat_map(u32::to_le_bytes)
    }

    #[allow(dead_code, reason = "only xio itself loads tokens")]
    pub fn from_bytes(bytes: &[u8; Self::SAVED_BYTES]) -> Self {
        let (fields, _) = bytes.as_chunks();
        let [rule, start, end, descendants] =
            std::array::from_fn(|index| u32::from_le_bytes(fields[index]));
        let rule = Rule::all_rules().get(rule as usize).copied().unwrap_or(Rule::EOI);
        Self { rule, start, end, descendants }
    }
}
