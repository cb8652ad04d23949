//! A bound on the work that one value may take, so that no rule can hang a diagnosis.
//!
//! The steps that are left never change what an expression means. Running out is an error.

use std::cell::{Cell, RefCell};

/// The steps that one value may take on any run, however small.
pub const MAX_STEPS: u64 = 5_000_000;
/// A larger run is allowed more, so that work in proportion to its entities does not run out.
const EXTRA_STEPS_PER_ENTITY: u64 = 1000;
const MAX_STEPS_OF_LARGEST_RUN: u64 = 50_000_000;

/// Once it has run out, every value is unknown, so that the rest of the work ends quickly.
/// Whoever evaluates a user's expression must call [`Fuel::check`] before trusting the result.
pub struct Fuel {
    limit: u64,
    steps: Cell<u64>,
    /// How many evaluations are under way, one inside the other.
    nesting: Cell<usize>,
    /// The rule to blame if the steps run out.
    rule: RefCell<String>,
}

#[derive(Debug)]
pub struct TooCostly {
    /// It is empty for an expression from the command line.
    pub rule: String,
}

impl Fuel {
    pub fn for_entities(entities: usize) -> Self {
        let limit = MAX_STEPS + EXTRA_STEPS_PER_ENTITY * entities as u64;
        Self {
            limit: limit.min(MAX_STEPS_OF_LARGEST_RUN),
            steps: Cell::new(0),
            nesting: Cell::new(0),
            rule: RefCell::default(),
        }
    }

    /// Counts the steps of one evaluation from zero. One inside another shares the outer's count.
    pub fn during<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        let outer_evaluations = self.nesting.get();
        if outer_evaluations == 0 && !self.is_out() {
            self.steps.set(0);
        }
        self.nesting.set(outer_evaluations + 1);
        let result = evaluate();
        self.nesting.set(outer_evaluations);
        result
    }

    /// Returns false if there was no step left to take.
    pub fn take_step(&self) -> bool {
        self.steps.set(self.steps.get().saturating_add(1));
        !self.is_out()
    }

    pub fn steps_taken(&self) -> u64 {
        self.steps.get()
    }

    pub fn exhaust(&self) {
        self.steps.set(u64::MAX);
    }

    /// Names the rule that the next evaluations are for. A rule that another reads is not blamed.
    pub fn charge_to(&self, rule: &str) {
        if !self.is_out() && self.nesting.get() == 0 {
            rule.clone_into(&mut self.rule.borrow_mut());
        }
    }

    pub fn check(&self) -> Result<(), TooCostly> {
        if self.is_out() { Err(TooCostly { rule: self.rule.borrow().clone() }) } else { Ok(()) }
    }

    fn is_out(&self) -> bool {
        self.steps.get() > self.limit
    }
}
