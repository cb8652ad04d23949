//! Source lines, which a report shows only when it is asked to. They are no part of its JSON.

use std::collections::HashMap;

use serde::Serialize;

use super::Site;

/// The lines around each place, by its `FILE:LINE`.
#[derive(Debug, Default, Serialize)]
pub struct Excerpts(HashMap<String, Vec<SourceLine>>);

#[derive(Debug, Serialize)]
pub struct SourceLine {
    pub number: u32,
    pub text: String,
    /// It is the line that the finding names.
    pub is_marked: bool,
}

impl Excerpts {
    pub fn insert(&mut self, site: &Site, lines: Vec<SourceLine>) {
        if let (Some(file), Some(line)) = (&site.file, site.line) {
            self.0.insert(format!("{file}:{line}"), lines);
        }
    }
}
