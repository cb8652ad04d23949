//! Turns ASL and YAML into one syntax tree, by the grammar in `grammar/asl.pest`.
//!
//! pest gives `tokens`, and `node` walks them. `item`, `entity`, `body`, `test` and `expr` each
//! build one part of the tree. A syntax error loses only the item that it is in.

mod body;
mod entity;
mod expr;
mod item;
mod node;
mod syntax_error;
mod test;
mod tokens;
pub mod yaml;

use super::ast::{Item, Name};
use super::source::{Diagnostic, Place, SourceFile, Syntax};
use super::{BuiltIns, Tests};
use node::{Children, Layout, Node, Source};
pub use tokens::{Rule, Token, tokens};

type Parsed<T> = Result<T, Box<Diagnostic>>;
type BuildItem = fn(Node<'_>) -> Parsed<Item>;

/// The items that could be read, and the errors in the others.
#[derive(Default)]
pub struct Outcome {
    pub items: Vec<Item>,
    pub errors: Vec<Diagnostic>,
    /// The places of the items that could not be read.
    pub lost: Vec<Place>,
}

/// Builds a built-in file's items from the tokens that the build script saved.
pub fn built_in(
    index: usize,
    file: &SourceFile,
    saved_tokens: &[u8],
    built_ins: BuiltIns,
    tests: Tests,
) -> Outcome {
    let (records, _) = saved_tokens.as_chunks();
    let tokens: Vec<Token> = records.iter().map(Token::from_bytes).collect();
    let source =
        Source { text: &file.text, file: index, layout: Layout::StartsAt(0), tests, built_ins };
    let mut outcome = Outcome::default();
    outcome.add_items(&tokens, &source, item::item);
    outcome
}

/// Parses a user's file. `index` is its position among the program's files.
pub fn parse(index: usize, file: &SourceFile) -> Outcome {
    match file.syntax {
        Syntax::Asl => parse_asl(index, &file.text),
        Syntax::Yaml => yaml::parse(index, &file.text),
        Syntax::Query { ref each } => parse_query(index, &file.text, each.as_deref()),
        Syntax::Template | Syntax::Advice { .. } => Outcome::default(),
    }
}

fn parse_query(file: usize, text: &str, kind: Option<&str>) -> Outcome {
    let mut outcome = Outcome::default();
    let whole = Place::of_whole(file, text);
    let query: BuildItem = |node| Ok(Item::Query { each: None, value: expr::expr(node)? });
    outcome.parse_part(Rule::lone_expr, text, whole, query);
    if let Some(Item::Query { each, .. }) = outcome.items.first_mut() {
        *each = kind.map(|kind| Name::new(kind, whole));
    }
    outcome
}

fn parse_asl(file: usize, text: &str) -> Outcome {
    let whole = Place::of_whole(file, text);
    let mut at_once = Outcome::default();
    at_once.parse_part(Rule::file, text, whole, item::item);
    if at_once.lost != [whole] {
        return at_once;
    }
    // pest stops at the first error, so each declaration is tried alone to find the others.
    let mut one_by_one = Outcome::default();
    for declaration in declaration_places(file, text) {
        one_by_one.parse_part(Rule::file, text, declaration, item::item);
    }
    if one_by_one.errors.is_empty() { at_once } else { one_by_one }
}

/// Cuts a file before each unindented line that begins a declaration or the comment on one.
fn declaration_places(file: usize, text: &str) -> Vec<Place> {
    let mut places = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut follows_doc = false;
    for line in text.split_inclusive('\n') {
        let is_doc = line.starts_with("///");
        if (is_doc || begins_declaration(line)) && !follows_doc && end > 0 {
            places.push(Place { file, start, end });
            start = end;
        }
        end += line.len();
        follows_doc = is_doc;
    }
    places.push(Place { file, start, end });
    places
}

fn begins_declaration(line: &str) -> bool {
    const KEYWORDS: [&str; 9] = [
        "import",
        "property",
        "limit",
        "technique",
        "experiment",
        "const",
        "function",
        "entity",
        "events",
    ];
    let Some((first_word, _)) = line.split_once(' ') else { return false };
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(first_word))
}

impl Outcome {
    /// Parses one part of a file's text as `rule`, and adds its items or its error.
    fn parse_part(&mut self, rule: Rule, text: &str, part: Place, build: BuildItem) {
        let source = Source {
            text: &text[part.range()],
            file: part.file,
            layout: Layout::StartsAt(part.start),
            tests: Tests::Kept,
            built_ins: BuiltIns::All,
        };
        match tokens(rule, source.text) {
            Ok(tokens) => self.add_items(&tokens, &source, build),
            Err(error) => {
                self.errors.push(syntax_error::explain(&error, text, part));
                self.lost.push(part);
            }
        }
    }

    fn add_items(&mut self, tokens: &[Token], source: &Source<'_>, build: BuildItem) {
        for node in source.nodes(tokens) {
            let is_left_out = source.tests == Tests::LeftOut && node.is_test_item();
            if node.rule() == Rule::EOI || is_left_out {
                continue;
            }
            match build(node) {
                Ok(item) => self.items.push(item),
                Err(error) => {
                    self.errors.push(*error);
                    self.lost.push(node.place());
                }
            }
        }
    }
}
