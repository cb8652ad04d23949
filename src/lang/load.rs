//! Parses the built-in files, the user's, and those that the user's name.

use super::ast::{Item, Name};
use super::builtin::RuleFile;
use super::packs::{self, Renamed};
use super::references::{Purpose, ReadNamed, Reference, References};
use super::source::{Diagnostic, Place, SourceFile};
use super::{BuiltIns, Tests, attach, builtin, parse};
use crate::model::Origin;

/// The most `import` lines in all the files together.
const MAX_IMPORTS: usize = 1000;

#[derive(Default)]
pub struct Loaded {
    pub files: Vec<SourceFile>,
    pub references: References,
    pub items: Vec<(Origin, Item)>,
    pub renamed: Vec<Renamed>,
    pub tests: Tests,
    pub errors: Vec<Diagnostic>,
    /// The places of the items that have syntax errors.
    pub lost: Vec<Place>,
    /// Each path that is still to be imported.
    pending_imports: Vec<Name>,
}

impl Loaded {
    pub fn new(
        user_files: Vec<SourceFile>,
        built_ins: BuiltIns,
        tests: Tests,
        read: ReadNamed<'_>,
    ) -> Self {
        Self::on_top_of(builtin::rule_files(), user_files, built_ins, tests, read)
    }

    pub fn on_top_of(
        built_in_files: impl Iterator<Item = RuleFile>,
        user_files: Vec<SourceFile>,
        built_ins: BuiltIns,
        tests: Tests,
        read: ReadNamed<'_>,
    ) -> Self {
        let mut loaded = Self { tests, ..Self::default() };
        for built_in in built_in_files {
            let file = built_in.source();
            let outcome =
                parse::built_in(loaded.files.len(), &file, built_in.saved_tokens, built_ins, tests);
            loaded.add(file, outcome);
        }
        for file in user_files {
            loaded.add_users(file);
        }
        loaded.follow_imports(read);
        attach::attach(&mut loaded, read);
        loaded.renamed = packs::qualify(&mut loaded.items, &loaded.files);
        loaded
    }

    /// Gives the file's index.
    fn add_users(&mut self, file: SourceFile) -> usize {
        let index = self.files.len();
        let outcome = parse::parse(index, &file);
        self.add(file, outcome);
        index
    }

    fn add(&mut self, file: SourceFile, outcome: parse::Outcome) {
        for item in outcome.items {
            match item {
                Item::Import(path) => self.pending_imports.push(path),
                item => self.items.push((file.origin, item)),
            }
        }
        self.errors.extend(outcome.errors);
        self.lost.extend(outcome.lost);
        self.files.push(file);
    }

    /// A file is loaded once, so files may import each other.
    fn follow_imports(&mut self, read: ReadNamed<'_>) {
        while let Some(path) = self.pending_imports.pop() {
            if self.references.0.len() + self.pending_imports.len() >= MAX_IMPORTS {
                let message = format!("the rule files have more than {MAX_IMPORTS} imports");
                self.errors.push(Diagnostic::new(path.place, message));
                return;
            }
            let from = path.place.file;
            let file = match read(&self.files[from], &path.text, Purpose::Import) {
                Ok(file) => file,
                Err(message) => {
                    self.errors.push(Diagnostic::new(path.place, message));
                    continue;
                }
            };
            let is_same =
                |known: &SourceFile| known.origin == Origin::User && known.name == file.name;
            let to = self.files.iter().position(is_same).unwrap_or_else(|| self.add_users(file));
            let purpose = Purpose::Import;
            self.references.0.push(Reference { from, to, written: path.text, purpose });
        }
    }
}
