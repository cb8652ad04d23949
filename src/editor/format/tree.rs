//! The grammar's tree with nothing left out: each word and sign, and the comments around it.

use crate::lang::{Rule, Token, tokens};

/// The signs of two characters that the grammar gives no token.
const DOUBLE_SIGNS: [&str; 6] = ["<=", ">=", "==", "!=", "??", "->"];
const TRIPLE_QUOTE: &str = "\"\"\"";

pub enum Part {
    Word(Word),
    Node(Rule, Vec<Part>),
}

/// A word, a literal or a sign, as it is to be printed.
pub struct Word {
    /// A sign that has no rule of its own has none.
    pub rule: Option<Rule>,
    pub text: String,
    pub follows_blank_line: bool,
    /// The comments on lines of their own before it.
    pub above: Vec<Comment>,
    /// The comments after it on its line.
    pub beside: Vec<Comment>,
}

pub struct Comment {
    pub text: String,
    pub follows_blank_line: bool,
}

impl Part {
    /// The last part is an empty word, which carries the comments at the end of the file.
    pub fn of_file(text: &str) -> Option<Self> {
        let tokens = tokens(Rule::file, text).ok()?;
        let mut scanner = Scanner { text, offset: 0, above: Vec::new(), line_ends: 0 };
        Some(Self::Node(Rule::file, scanner.parts(&tokens, text.len())))
    }

    pub fn rule(&self) -> Option<Rule> {
        match self {
            Self::Word(word) => word.rule,
            Self::Node(rule, _) => Some(*rule),
        }
    }

    pub fn is(&self, rule: Rule) -> bool {
        self.rule() == Some(rule)
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Word(_) => &[],
            Self::Node(_, children) => children,
        }
    }

    /// The text of its first word.
    pub fn start(&self) -> &str {
        match self {
            Self::Word(word) => &word.text,
            Self::Node(_, children) => children.first().map_or("", Self::start),
        }
    }

    /// Every rule, word and comment in order. Two texts that agree in it mean the same.
    pub fn fingerprint(&self) -> Vec<(Option<Rule>, &str)> {
        match self {
            Self::Word(word) => {
                let own = [(word.rule, word.text.as_str())];
                let above = word.above.iter().map(|comment| (None, comment.text.as_str()));
                let beside = word.beside.iter().map(|comment| (None, comment.text.as_str()));
                above.chain(own).chain(beside).collect()
            }
            Self::Node(rule, children) => {
                let inner = children.iter().flat_map(Self::fingerprint);
                std::iter::once((Some(*rule), "")).chain(inner).collect()
            }
        }
    }
}

struct Scanner<'t> {
    text: &'t str,
    /// All before this has been read.
    offset: usize,
    /// The comments that wait for the next word.
    above: Vec<Comment>,
    /// How many lines have ended since the last word or comment.
    line_ends: usize,
}

impl Scanner<'_> {
    /// The parts for these sibling tokens, with the signs between them, up to the offset `end`.
    fn parts(&mut self, mut tokens: &[Token], end: usize) -> Vec<Part> {
        let mut parts = Vec::new();
        while let Some(token) = tokens.first() {
            let (own, rest) = tokens.split_at(token.descendants as usize + 1);
            let range = token.range();
            self.add_signs(range.start, &mut parts);
            parts.push(if is_word(token.rule) {
                Part::Word(self.word(Some(token.rule), range.end))
            } else {
                Part::Node(token.rule, self.parts(&own[1..], range.end))
            });
            tokens = rest;
        }
        self.add_signs(end, &mut parts);
        parts
    }

    /// Reads the space, the comments and the signs up to the offset `end`.
    fn add_signs(&mut self, end: usize, parts: &mut Vec<Part>) {
        while let Some(next) = self.text.get(self.offset..end).and_then(|gap| gap.chars().next()) {
            if next.is_whitespace() {
                self.line_ends += usize::from(next == '\n');
                self.offset += next.len_utf8();
            } else if let Some(comment) = self.comment() {
                self.above.push(comment);
            } else {
                let rest = &self.text[self.offset..end];
                let double = DOUBLE_SIGNS.iter().find(|sign| rest.starts_with(*sign));
                let length = double.map_or(next.len_utf8(), |sign| sign.len());
                parts.push(Part::Word(self.word(None, self.offset + length)));
            }
        }
    }

    /// Takes the text up to `end` as a word, and then the comments on the rest of its line.
    fn word(&mut self, rule: Option<Rule>, end: usize) -> Word {
        let text = spelling(rule, &self.text[self.offset..end]);
        let follows_blank_line = std::mem::take(&mut self.line_ends) > 1;
        let above = std::mem::take(&mut self.above);
        self.offset = end;
        let mut beside = Vec::new();
        loop {
            self.offset =
                self.text.len() - self.text[self.offset..].trim_start_matches([' ', '\t']).len();
            let Some(comment) = self.comment() else { break };
            beside.push(comment);
        }
        Word { rule, text, follows_blank_line, above, beside }
    }

    /// Takes the comment that begins here, if one does. A `///` line is a word and no comment.
    fn comment(&mut self) -> Option<Comment> {
        let rest = &self.text[self.offset..];
        let length = if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/")? + "/**/".len()
        } else if rest.starts_with('#') || (rest.starts_with("//") && !rest.starts_with("///")) {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            return None;
        };
        self.offset += length;
        let lines: Vec<&str> = rest[..length].lines().map(str::trim_end).collect();
        let follows_blank_line = std::mem::take(&mut self.line_ends) > 1;
        Some(Comment { text: lines.join("\n"), follows_blank_line })
    }
}

fn is_word(rule: Rule) -> bool {
    is_keyword(rule)
        || matches!(
            rule,
            Rule::name
                | Rule::skip_type
                | Rule::type_name
                | Rule::string
                | Rule::quantity
                | Rule::number
                | Rule::index
                | Rule::doc
                | Rule::EOI
        )
}

fn is_keyword(rule: Rule) -> bool {
    matches!(
        rule,
        Rule::skip
            | Rule::nature
            | Rule::cardinality
            | Rule::files_word
            | Rule::verdict
            | Rule::quantity_word
            | Rule::keyword_in
            | Rule::keyword_then
            | Rule::keyword_else
            | Rule::keyword_such_that
            | Rule::or
            | Rule::and
            | Rule::not
    )
}

/// Keywords are in lower case, and are spelt out.
fn spelling(rule: Option<Rule>, written: &str) -> String {
    let with_single_spaces = || written.split_whitespace().collect::<Vec<_>>().join(" ");
    match rule {
        Some(Rule::or) => "or".into(),
        Some(Rule::and) => "and".into(),
        Some(Rule::not) => "not".into(),
        Some(Rule::quantity) => with_single_spaces(),
        Some(Rule::string) => block_text(written).unwrap_or_else(|| written.into()),
        Some(rule) if is_keyword(rule) => with_single_spaces().to_lowercase(),
        _ => written.trim_end().into(),
    }
}

/// A text over several lines, with its quotes on lines of their own and no common indentation.
fn block_text(written: &str) -> Option<String> {
    let inside = written.strip_prefix(TRIPLE_QUOTE)?.strip_suffix(TRIPLE_QUOTE)?;
    let lines = inside.contains('\n').then(|| textwrap::dedent(inside))?;
    Some(format!("{TRIPLE_QUOTE}\n{}\n{TRIPLE_QUOTE}", lines.trim()))
}
