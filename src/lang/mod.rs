//! Turns rule files into one checked [`Program`], and reads the YAML tables in `rules/`.
//!
//! `parse` makes a syntax tree (`ast`) of either spelling, ASL or YAML. `attach` puts in the
//! templates that have files of their own. `check` resolves the names and checks the units.
//! Nothing here reads a file or sees a measurement: the caller passes text.

mod ast;
mod attach;
mod builtin;
mod check;
mod clause_keys;
pub mod counters;
mod cpu_range;
mod experiment;
pub mod figures;
mod parse;
mod program;
mod rating;
pub mod reader;
mod runtime;
mod snake_case;
mod source;
mod technique;
mod walk;

pub use ast::{Given, Name, Operator, Verdict};
pub use attach::ReadTemplate;
pub use builtin::{Tests, parsed_table};
pub use check::template::{MAX_FIELD_WIDTH, widest_field};
pub use experiment::{Experiment, Fix};
pub use parse::yaml::{Content, Yaml, unknown_key};
pub use program::{
    Aspect, Builtin, Case, Expr, Level, Limit, Op, Over, Program, Property, Reduction, Setting,
    Signature, Target, Template, Test, TimeReduction, Type,
};
pub use rating::{Drive, Rating};
pub use runtime::{Globs, Pattern, Runtime, RuntimeTest};
pub use source::{Diagnostic, SourceFile, Syntax};
pub use technique::{Action, Technique};

use crate::model::Origin;
use ast::Item;
use source::Place;

/// Which of the built-in rules a program starts from. The vocabulary is always there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuiltIns {
    /// The built-in properties and limits too.
    All,
    /// Only the entities, metrics, constants and functions.
    VocabularyOnly,
}

/// At most this many errors are shown, and as many warnings.
const MAX_SHOWN: usize = 50;
/// Each of the checker's errors is sought in the text that did not parse. This bounds that work.
const MAX_ERRORS_EXAMINED: usize = 10 * MAX_SHOWN;

/// Checks the user's files on top of the built-in ones. Fails with every error, rendered.
pub fn compile(
    user_files: Vec<SourceFile>,
    built_ins: BuiltIns,
    tests: Tests,
    read_template: ReadTemplate<'_>,
) -> Result<Program, Vec<String>> {
    let ParsedFiles { mut files, mut items, mut errors, lost } = parse_files(user_files, tests);
    errors.extend(attach::attach(&mut items, &mut files, read_template));

    let checked = check::check(&items, &files, built_ins);
    for error in checked.errors.into_iter().take(MAX_ERRORS_EXAMINED) {
        if !error.may_follow_from(&lost, &files) {
            errors.push(error);
        }
    }

    let mut warnings = checked.warnings;
    if tests == Tests::LeftOut {
        // A built-in `let` that only a test reads would seem unused.
        warnings.retain(|warning| files[warning.place.file].origin == Origin::User);
    }
    let is_of_query = |warning: &Diagnostic| files[warning.place.file].syntax == Syntax::Query;
    let (query_warnings, warnings): (Vec<_>, Vec<_>) = warnings.into_iter().partition(is_of_query);

    if !errors.is_empty() {
        return Err(render_failure(errors, &warnings, &files));
    }
    Ok(Program {
        warnings: render_warnings(&warnings, &files),
        query_warnings: render_warnings(&query_warnings, &files),
        files,
        ..checked.program
    })
}

#[derive(Default)]
struct ParsedFiles {
    files: Vec<SourceFile>,
    items: Vec<(Origin, Item)>,
    errors: Vec<Diagnostic>,
    /// The places of the items that have syntax errors.
    lost: Vec<Place>,
}

impl ParsedFiles {
    fn add(&mut self, file: SourceFile, outcome: parse::Outcome) {
        self.items.extend(outcome.items.into_iter().map(|item| (file.origin, item)));
        self.errors.extend(outcome.errors);
        self.lost.extend(outcome.lost);
        self.files.push(file);
    }
}

/// The built-in files, and then the user's.
fn parse_files(user_files: Vec<SourceFile>, tests: Tests) -> ParsedFiles {
    let mut parsed = ParsedFiles::default();
    for built_in in builtin::rule_files() {
        let file = built_in.source();
        let outcome = parse::built_in(parsed.files.len(), &file, built_in.saved_tokens, tests);
        parsed.add(file, outcome);
    }
    for file in user_files {
        let outcome = parse::parse(parsed.files.len(), &file);
        parsed.add(file, outcome);
    }
    parsed
}

fn render_warnings(warnings: &[Diagnostic], files: &[SourceFile]) -> Vec<String> {
    warnings.iter().take(MAX_SHOWN).map(|warning| warning.render_warning(files)).collect()
}

/// The errors in the order of their places, and then the warnings.
fn render_failure(
    mut errors: Vec<Diagnostic>,
    warnings: &[Diagnostic],
    files: &[SourceFile],
) -> Vec<String> {
    errors.sort();
    errors.dedup();
    let mut messages: Vec<String> =
        errors.iter().take(MAX_SHOWN).map(|error| error.render(files)).collect();
    messages.extend(render_warnings(warnings, files));
    if errors.len() > MAX_SHOWN {
        messages.push(format!("error: only the first {MAX_SHOWN} errors are shown"));
    }
    messages
}
