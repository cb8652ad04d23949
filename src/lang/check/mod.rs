//! Resolves names and checks units, and so turns the syntax tree into a [`Program`].
//!
//! Every name is declared first, so declarations may come in any order. The checker goes on after
//! an error, so that one run reports them all. That is why many functions here check several parts
//! before they apply `?` to any of them.

mod aggregate;
mod call;
mod clauses;
mod cycles;
mod experiment;
mod expr;
mod globals;
mod meta;
mod name;
mod native;
mod operator;
mod property;
mod query;
mod reader;
mod route;
mod runtime;
mod scope;
mod signature;
mod technique;
pub(super) mod template;
mod test;
mod types;
mod vocabulary;

use std::collections::HashMap;

use super::ast::{self, Item, Name};
use super::load::Loaded;
use super::packs::Renamed;
use super::program::Program;
use super::source::{Diagnostic, Place, SourceFile};
use super::{BuiltIns, Tests};
use crate::model::{MetricId, Origin};
use globals::{Defined, Globals, Lazy};
use scope::Scope;

/// An error was reported. Whatever contains the faulty part is dropped without another error.
#[derive(Clone, Copy, Debug)]
struct Reported;

type Checked<T> = Result<T, Reported>;

pub struct Outcome {
    /// It is incomplete if there are errors.
    pub program: Program,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// With `only_file`, the items of other files are checked only as far as that file uses them.
pub fn check(loaded: &Loaded, built_ins: BuiltIns, only_file: Option<usize>) -> Outcome {
    let Loaded { items, files, references, renamed, tests, .. } = loaded;
    // The test suite loads the built-in rules with their tests, and then checks all of them. A
    // diagnosis need not look again for errors in what nothing uses.
    let is_trusted = |origin: Origin| origin == Origin::BuiltIn && *tests == Tests::LeftOut;
    let program = Program { references: references.clone(), ..Program::default() };
    let mut checker = Checker { files, renamed, program, ..Checker::default() };
    checker.declare_vocabulary(items);
    for (origin, item) in items {
        checker.declare_global(*origin, item);
    }
    for (origin, item) in items {
        if *origin == Origin::BuiltIn && checker.leave_out(item, built_ins) {
            continue;
        }
        if is_trusted(*origin) && matches!(item, Item::Function(_)) {
            continue;
        }
        let is_elsewhere = |file| item.name().is_some_and(|name| name.place.file != file);
        if only_file.is_some_and(is_elsewhere) {
            continue;
        }
        // An item that fails has reported its own errors.
        let _ = checker.define(*origin, item);
    }
    checker.program.replaced.dedup();
    if checker.reads_results && !items.iter().all(|(origin, _)| is_trusted(*origin)) {
        checker.errors.extend(cycles::errors(&checker.program));
    }
    Outcome { program: checker.program, errors: checker.errors, warnings: checker.warnings }
}

#[derive(Default)]
struct Checker<'a> {
    /// All that has been checked so far.
    program: Program,
    files: &'a [SourceFile],
    renamed: &'a [Renamed],
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    globals: Globals<'a>,
    /// The name and the formula of each metric that has one.
    formulas: HashMap<MetricId, (&'a Name, &'a ast::Expr)>,
    /// The definitions that have been checked on their first use.
    defined: HashMap<Lazy, Checked<Defined>>,
    /// The definitions that are being checked, each of which uses the next.
    in_progress: Vec<&'a Name>,
    /// How many expressions the one that is being checked lies in, through definitions too.
    nesting: usize,
    /// Some rule reads the result of a rule, so there may be a cycle.
    reads_results: bool,
}

impl<'a> Checker<'a> {
    /// Decides whether a built-in item is left out: on request, or because a user's has its name.
    /// A property that is replaced is noted in the program.
    fn leave_out(&mut self, item: &Item, built_ins: BuiltIns) -> bool {
        if built_ins == BuiltIns::VocabularyOnly {
            return matches!(
                item,
                Item::Property(_)
                    | Item::Limit(_)
                    | Item::Technique(_)
                    | Item::Experiment(_)
                    | Item::Test(_)
            );
        }
        let is_replaced = self.globals.user_replaces(item);
        if is_replaced && let Item::Property(property) = item {
            self.program.replaced.push(property.name.text.clone());
        }
        is_replaced
    }

    /// Checks an item, and adds it to the program.
    fn define(&mut self, origin: Origin, item: &'a Item) -> Checked<()> {
        match item {
            Item::Constant(constant) => {
                self.constant(origin, constant, constant.name.place)?;
            }
            Item::Function(function) => self.uncalled_function(origin, function)?,
            Item::Entity(entity) => self.define_entity(origin, entity)?,
            // The one has been read, and the other was checked with the vocabulary.
            Item::Import(_) | Item::Events { .. } => {}
            Item::Query { each, value } => {
                let query = self.query(origin, each.as_ref(), value)?;
                self.program.queries.push(query);
            }
            Item::Property(declaration) => {
                let property = self.property(origin, declaration)?;
                self.program.properties.push(property);
            }
            Item::Limit(declaration) => {
                let limit = self.limit(origin, declaration)?;
                self.program.limits.push(limit);
            }
            Item::Technique(declaration) => {
                let technique = self.technique(origin, declaration)?;
                self.program.techniques.push(technique);
            }
            Item::Experiment(declaration) => {
                let experiment = self.experiment(origin, declaration)?;
                self.program.experiments.push(experiment);
            }
            Item::Rating(rating) => self.program.user_ratings.push(rating.clone()),
            Item::Reader(reader) => self.reader(reader),
            Item::Runtime { runtime, place } => self.runtime(runtime, *place)?,
            Item::Test(test) => {
                let test = self.test(test, &Scope::new(origin), None)?;
                self.program.tests.push(test);
            }
        }
        Ok(())
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        self.errors.push(error);
        Reported
    }

    /// Reports an error, and gives up on the part that is being checked.
    fn fail<T>(&mut self, error: Diagnostic) -> Checked<T> {
        Err(self.report(error))
    }

    fn report_duplicate(&mut self, name: &Name, first: Place) {
        let error = Diagnostic::new(name.place, format!("`{}` is declared twice", name.text));
        self.report(error.also(first, "first declared here"));
    }
}

/// Checks every part, where `collect` would stop at the first that fails.
fn check_all<T>(parts: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    let mut checked = Vec::new();
    let mut has_failed = false;
    for part in parts {
        match part {
            Ok(part) => checked.push(part),
            Err(Reported) => has_failed = true,
        }
    }
    if has_failed { Err(Reported) } else { Ok(checked) }
}

/// The error for a `noun`, such as a function, that nothing declares.
fn undeclared(noun: &str, name: &Name) -> Diagnostic {
    Diagnostic::new(name.place, format!("unknown {noun} `{}`", name.text)).undeclared(&name.text)
}

fn bad_pattern(place: Place, error: &regex::Error) -> Diagnostic {
    // The message draws the pattern first, which the diagnostic shows anyway.
    let message = error.to_string();
    let cause = message.rsplit("error: ").next().unwrap_or_default();
    Diagnostic::new(place, format!("bad regular expression: {cause}"))
}

/// The functions that no rule file declares.
pub fn native_function_names() -> Vec<&'static str> {
    let of_values = native::Native::names();
    [&of_values[..], &meta::MetaFunction::names(), &aggregate::aggregate_names()].concat()
}
