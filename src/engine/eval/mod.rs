//! Evaluates expressions on one run, in three-valued logic: true, false and unknown.
//!
//! An [`Evaluator`] only reads the program and the run, which threads can share. All that it
//! changes is its own cache, so each thread makes its own evaluator.

mod aggregate;
mod ahead;
mod baseline;
mod column;
mod condense;
mod context;
mod expression;
mod frame;
mod fuel;
mod loops;
mod named;
mod narrow;
mod offset;
mod policy;
mod read;
mod results;
mod sets;
mod shared;
mod show;
mod time;
mod trace;
mod value;
mod variables;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexSet;

pub use fuel::{Fuel, MAX_STEPS, TooCostly};
pub use policy::policy;
pub use show::{MISSING_BASELINE, MISSING_SAMPLES};
pub use trace::{Sources, Trace};
pub use value::Value;
pub use variables::Variables;

use crate::lang::{Expr, Program};
use crate::model::{ConstantName, EntityId, Run, Span};
use context::{Context, Counters};
use frame::Frames;
use results::RuleResult;
use sets::Followed;
use shared::SharedWork;

/// New values for constants, by their index in the program.
pub type Overrides = HashMap<usize, f64>;

pub struct Evaluator<'p> {
    pub program: &'p Program,
    pub run: &'p Run,
    /// The evaluators that are made from this one share it.
    pub fuel: Rc<Fuel>,
    overrides: &'p Overrides,
    baseline_runs: &'p [Run],
    /// An evaluator for each of those.
    baselines: Rc<[Self]>,
    /// See [`Self::with_slack`].
    slack: f64,
    frames: Frames,
    shared: SharedWork,
    /// The evaluators of one run share it.
    followed: Rc<Followed>,
    /// The constants that [`Self::policy`] has read.
    policies: Rc<RefCell<HashMap<ConstantName, f64>>>,
    /// The results that rules have read of other rules, by the property's index and its subject.
    results: RefCell<HashMap<(usize, EntityId), RuleResult>>,
    /// A column holds a text as its index here.
    texts: RefCell<IndexSet<Box<str>>>,
}

impl<'p> Evaluator<'p> {
    pub fn new(program: &'p Program, run: &'p Run, overrides: &'p Overrides) -> Self {
        Self {
            program,
            run,
            fuel: Rc::new(Fuel::for_entities(run.entities().len())),
            overrides,
            baseline_runs: &[],
            baselines: Rc::new([]),
            slack: 0.0,
            frames: Frames::new(Span::ALL),
            followed: Rc::default(),
            shared: SharedWork::default(),
            policies: Rc::default(),
            results: RefCell::default(),
            texts: RefCell::default(),
        }
    }

    /// Gives the evaluator the runs that `baseline(...)` reads.
    pub fn against(mut self, baselines: &'p [Run]) -> Self {
        let runs = baselines.iter().chain([self.run]);
        self.fuel = Rc::new(Fuel::for_entities(runs.map(|run| run.entities().len()).sum()));
        self.baseline_runs = baselines;
        self.baselines = baselines.iter().map(|run| self.for_run(run, Span::ALL)).collect();
        self
    }

    /// An evaluator that takes this span for the whole run.
    pub fn within(&self, span: Span) -> Self {
        let baselines = Rc::clone(&self.baselines);
        Self { baseline_runs: self.baseline_runs, baselines, ..self.for_run(self.run, span) }
    }

    /// An evaluator that cannot tell which of two measurements is the larger when they are within
    /// the share `slack` of each other.
    pub fn with_slack(&self, slack: f64) -> Self {
        Self { slack, ..self.within(self.span()) }
    }

    /// Frees the values that it has worked out. They are worked out again if they are needed.
    pub fn forget(&self) {
        self.frames.forget();
        self.shared.forget();
    }

    /// The span that it takes for the whole run.
    pub fn span(&self) -> Span {
        self.frames.whole().span()
    }

    /// An expression's value over the whole run.
    pub fn value(&self, expr: &'p Expr, variables: &Variables<'p>) -> Value {
        self.fuel.during(|| self.eval(expr, &self.whole_run(variables)))
    }

    /// The value of a test that may be left out, which is then true.
    pub fn test(&self, test: Option<&'p Expr>, variables: &Variables<'p>) -> Value {
        test.map_or(Value::TRUE, |test| self.value(test, variables))
    }

    /// A `let` must be read this way: its own expression sees only the variables before it.
    pub fn value_of_variable(&self, index: usize, variables: &Variables<'p>) -> Value {
        self.fuel.during(|| self.variable(index, &self.whole_run(variables)))
    }

    /// In a redacted run, a rule's own text gets the data's stand-in, so that the two still match.
    pub fn text(&self, text: &str) -> Value {
        let text = self.run.stand_ins.get(text).map_or(text, String::as_str);
        let mut texts = self.texts.borrow_mut();
        let index = texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.into()).0);
        Value::plain(index as f64)
    }

    /// An evaluator with empty caches that draws on the same fuel.
    fn for_run(&self, run: &'p Run, span: Span) -> Self {
        Self {
            program: self.program,
            run,
            fuel: Rc::clone(&self.fuel),
            overrides: self.overrides,
            baseline_runs: &[],
            baselines: Rc::new([]),
            slack: 0.0,
            frames: Frames::new(span),
            followed: if std::ptr::eq(run, self.run) {
                Rc::clone(&self.followed)
            } else {
                Rc::default()
            },
            shared: SharedWork::default(),
            policies: Rc::clone(&self.policies),
            results: RefCell::default(),
            texts: RefCell::default(),
        }
    }

    fn whole_run(&self, variables: &Variables<'p>) -> Context<'p> {
        Context {
            frame: Rc::clone(self.frames.whole()),
            variables: variables.clone(),
            counters: Counters::Count,
        }
    }
}
