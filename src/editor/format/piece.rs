//! A piece of laid-out code, which knows whether a comment forces a line break beside it.

use pretty::{Doc, RcDoc};

use super::INDENT;
use super::tree::{Comment, Word};
use crate::lang::Rule;

type Document = RcDoc<'static>;

/// What stands between two pieces, unless a comment forces a line break.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Nothing,
    Space,
    /// A space if the whole group fits on the line, and otherwise a line break.
    Break,
    /// The same between statements, where an empty line is kept.
    StatementBreak,
    /// A line break. An empty line is kept.
    Line,
    /// A space if the next piece fits on the line, and otherwise a line break.
    Wrap,
}

pub struct Piece {
    document: Document,
    /// It begins with a comment that needs a line of its own.
    starts_line: bool,
    /// It ends with a comment that runs to the end of the line.
    ends_line: bool,
    follows_blank_line: bool,
}

impl Piece {
    /// A word with its comments.
    pub fn of_word(word: &Word) -> Self {
        let bare = Self::without_comments_above(word);
        match Self::comments_above(word) {
            Some(comments) => comments.then(Gap::Line, bare),
            None => bare,
        }
    }

    pub fn comments_above(word: &Word) -> Option<Self> {
        let on_own_line = |comment: &Comment| Self {
            document: RcDoc::text(comment.text.clone()),
            starts_line: true,
            ends_line: true,
            follows_blank_line: comment.follows_blank_line,
        };
        Self::joined(word.above.iter().map(on_own_line), Gap::Line)
    }

    pub fn without_comments_above(word: &Word) -> Self {
        let is_doc = word.rule == Some(Rule::doc);
        let mut document = lines_of(&word.text);
        for comment in &word.beside {
            // It has no width, so that a long remark does not break up the code before it.
            let remark = RcDoc::new(Doc::OwnedText(format!(" {}", comment.text).into()));
            document = document.append(RcDoc::new(Doc::RenderLen(0, remark)));
        }
        let has_remark = word.beside.last().is_some_and(|last| !last.text.starts_with("/*"));
        Self {
            document,
            starts_line: is_doc,
            ends_line: is_doc || has_remark,
            follows_blank_line: word.follows_blank_line,
        }
    }

    pub fn empty() -> Self {
        Self {
            document: RcDoc::nil(),
            starts_line: false,
            ends_line: false,
            follows_blank_line: false,
        }
    }

    pub fn joined(pieces: impl IntoIterator<Item = Self>, gap: Gap) -> Option<Self> {
        pieces.into_iter().reduce(|so_far, next| so_far.then(gap, next))
    }

    pub fn then(self, gap: Gap, next: Self) -> Self {
        self.then_indented_by(0, gap, next)
    }

    /// Any line that begins in the gap or in `next` is indented.
    pub fn then_indented(self, gap: Gap, next: Self) -> Self {
        self.then_indented_by(INDENT, gap, next)
    }

    pub fn then_indented_by(self, columns: isize, gap: Gap, next: Self) -> Self {
        let keeps_blank_line =
            next.follows_blank_line && matches!(gap, Gap::Line | Gap::StatementBreak);
        let rest = match gap {
            _ if keeps_blank_line => {
                RcDoc::hardline().append(RcDoc::hardline()).append(next.document)
            }
            _ if self.ends_line || next.starts_line => RcDoc::hardline().append(next.document),
            Gap::Nothing => next.document,
            Gap::Space => RcDoc::space().append(next.document),
            Gap::Break | Gap::StatementBreak => RcDoc::line().append(next.document),
            Gap::Line => RcDoc::hardline().append(next.document),
            Gap::Wrap => RcDoc::line().append(next.document).group(),
        };
        Self {
            document: self.document.append(rest.nest(columns)),
            ends_line: next.ends_line,
            ..self
        }
    }

    /// Its breaks are all taken, or none is.
    pub fn grouped(self) -> Self {
        Self { document: self.document.group(), ..self }
    }

    pub fn indented(self) -> Self {
        Self { document: self.document.nest(INDENT), ..self }
    }

    pub fn with_blank_line_before(self, follows_blank_line: bool) -> Self {
        Self { follows_blank_line, ..self }
    }

    pub fn print(&self, width: usize) -> String {
        let printed = self.document.pretty(width).to_string();
        // An empty line is indented like the others. A text's own spaces at a line's end must stay.
        let lines = printed.lines().map(|line| if line.trim().is_empty() { "" } else { line });
        lines.flat_map(|line| [line, "\n"]).collect()
    }
}

/// The lines between triple quotes are indented, and the closing quotes are not.
fn lines_of(text: &str) -> Document {
    let Some((inside, closing)) = text.rsplit_once('\n').filter(|_| text.starts_with("\"\"\""))
    else {
        return RcDoc::text(text.to_owned());
    };
    let lines = inside.split('\n').map(|line| RcDoc::text(line.to_owned()));
    let opening_and_lines = RcDoc::intersperse(lines, RcDoc::hardline()).nest(INDENT);
    opening_and_lines.append(RcDoc::hardline()).append(closing.to_owned())
}
