//! Turns rule files into one checked [`Program`], and reads the YAML tables in `rules/`.
//!
//! `parse` makes a syntax tree (`ast`) of either spelling, ASL or YAML. `load` follows the
//! imports, and puts in the templates that have files of their own. `check` resolves the names and checks the units.
//! Nothing here reads a file or sees a measurement: the caller passes text.

mod ast;
mod attach;
mod builtin;
mod check;
pub mod clause_keys;
mod clues;
pub mod counters;
pub mod cpu_range;
mod experiment;
pub mod figures;
mod load;
pub mod outline;
mod packs;
mod parse;
mod program;
mod rating;
pub mod reader;
mod references;
mod runtime;
pub mod saved;
pub mod snake_case;
mod source;
mod supply;
mod technique;
mod walk;

pub use ast::{Given, Name, Operator, Verdict};
#[allow(unused_imports, reason = "only the build script makes one")]
pub use builtin::RuleFile;
pub use builtin::{Tests, parsed_table};
pub use check::native_function_names;
pub use check::template::{MAX_FIELD_WIDTH, widest_field};
pub use experiment::{Experiment, Fix};
pub use parse::yaml::{Content, SECTIONS, Yaml, unknown_key};
pub use parse::{Rule, Token, tokens};
pub use program::{
    Aspect, Builtin, Case, Expr, Level, Limit, Op, Over, Program, Property, Reduction, Setting,
    Signature, Target, Template, Test, TimeReduction, Type,
};
pub use rating::{Drive, Rating};
pub use references::{Purpose, ReadNamed};
pub use runtime::{Globs, Pattern, Runtime, RuntimeTest};
pub use source::{Diagnostic, Place, SourceFile, Syntax, is_part_of_word};
pub use technique::{Action, Technique};

use crate::model::Origin;
use load::Loaded;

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
    read: ReadNamed<'_>,
) -> Result<Program, Vec<String>> {
    if user_files.is_empty() && built_ins == BuiltIns::All && tests == Tests::LeftOut {
        return Ok(saved::program());
    }
    checked(Loaded::new(user_files, built_ins, tests, read), built_ins)
}

fn checked(loaded: Loaded, built_ins: BuiltIns) -> Result<Program, Vec<String>> {
    let check::Outcome { program, errors, mut warnings } = check_loaded(&loaded, built_ins, None);
    let files = loaded.files;
    if loaded.tests == Tests::LeftOut {
        // A built-in `let` that only a test reads would seem unused.
        warnings.retain(|warning| files[warning.place.file].origin == Origin::User);
    }
    let is_of_query =
        |warning: &Diagnostic| matches!(files[warning.place.file].syntax, Syntax::Query { .. });
    let (query_warnings, warnings): (Vec<_>, Vec<_>) = warnings.into_iter().partition(is_of_query);

    if !errors.is_empty() {
        return Err(render_failure(errors, &warnings, &files));
    }
    Ok(Program {
        warnings: render_warnings(&warnings, &files),
        query_warnings: render_warnings(&query_warnings, &files),
        files,
        ..program
    })
}

/// The outcome's errors are those of parsing too, without those that only follow from them.
fn check_loaded(loaded: &Loaded, built_ins: BuiltIns, only_file: Option<usize>) -> check::Outcome {
    let checked = check::check(loaded, built_ins, only_file);
    let examined = checked.errors.into_iter().take(MAX_ERRORS_EXAMINED);
    let own = examined.filter(|error| !error.may_follow_from(&loaded.lost, &loaded.files));
    check::Outcome { errors: loaded.errors.iter().cloned().chain(own).collect(), ..checked }
}

/// The errors of syntax in one file, rendered.
pub fn syntax_errors(file: &SourceFile) -> Vec<String> {
    let errors = parse::parse(0, file).errors;
    render_failure(errors, &[], std::slice::from_ref(file))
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
