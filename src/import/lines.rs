//! What a reader is given that takes its file a line at a time.

use super::ParseError;

/// The next piece of text; empty at the end.
type More<'a> = &'a mut dyn FnMut() -> Result<String, ParseError>;

pub struct Lines<'a> {
    /// The file's name.
    pub name: &'a str,
    /// All of a small file, and the first megabytes of a large one.
    pub start: &'a str,
    more: Option<More<'a>>,
    /// The last line had no end and made no sense, as when a tool is killed.
    pub is_cut: bool,
}

impl<'a> Lines<'a> {
    pub fn new(name: &'a str, start: &'a str, more: Option<More<'a>>) -> Self {
        Self { name, start, more, is_cut: false }
    }

    /// With each line's number, from 1.
    pub fn each(
        &mut self,
        mut take: impl FnMut(usize, &str) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        let (mut number, mut is_cut) = (0, false);
        let mut piece = |text: &str| {
            for line in text.split_inclusive('\n') {
                number += 1;
                match line.strip_suffix('\n') {
                    Some(line) => take(number, line)?,
                    None => is_cut = take(number, line).is_err(),
                }
            }
            Ok::<_, ParseError>(!text.is_empty())
        };
        piece(self.start)?;
        if let Some(more) = &mut self.more {
            while piece(&more()?)? {}
        }
        self.is_cut = is_cut;
        Ok(())
    }
}
