//! Rule files to one checked program. Reads no data and no files.

mod ast;
mod builtin;
mod check;
mod parse;
mod program;
mod source;
mod walk;

pub use ast::{Given, Operator, Verdict};
pub use builtin::Tests;
pub use program::{
    Builtin, Case, Expr, Let, Level, Limit, Op, Over, Program, Property, Reduction, Setting,
    Signature, Target, Template, Test, TimeReduction, Type,
};
pub use source::SourceFile;

/// Which of the built-in rules a program starts from. The vocabulary is always there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuiltIns {
    /// The built-in properties and limits too.
    All,
    /// Only the entities, metrics, constants and functions.
    VocabularyOnly,
}

/// Checks the user's files on top of the built-in ones. Fails with every error, rendered.
pub fn compile(
    user_files: Vec<SourceFile>,
    built_ins: BuiltIns,
    tests: Tests,
) -> Result<Program, Vec<String>> {
    let files: Vec<SourceFile> = builtin::files(tests).chain(user_files).collect();
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    for (file, (parsed, failed)) in files.iter().zip(parse::parse_all(&files)) {
        items.extend(parsed.into_iter().map(|item| (file.origin, item)));
        errors.extend(failed);
    }
    // Names from a file that did not parse would all be reported as unknown.
    if errors.is_empty() {
        match check::check(&items, built_ins) {
            Ok(program) => return Ok(Program { files, ..program }),
            Err(failed) => errors = failed,
        }
    }
    errors.sort();
    errors.dedup();
    Err(errors.iter().map(|error| error.render(&files)).collect())
}
