//! A bound on the work that one expression may take.

use std::cell::{Cell, RefCell};

pub const MAX_STEPS: u64 = 5_000_000;

/// Once it has run out, every value is unknown, so that the rest ends quickly.
#[derive(Default)]
pub struct Fuel {
    steps: Cell<u64>,
    /// How many evaluations are under way, one inside the other.
    nesting: Cell<usize>,
    rule: RefCell<String>,
}

impl Fuel {
    /// An evaluation inside another shares its steps.
    pub fn during<T>(&self, evaluate: impl FnOnce() -> T) -> T {
        if self.nesting.replace(self.nesting.get() + 1) == 0 && !self.is_out() {
            self.steps.set(0);
        }
        let result = evaluate();
        self.nesting.set(self.nesting.get() - 1);
        result
    }

    /// False if there is none left.
    pub fn spend(&self, steps: u64) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        !self.is_out()
    }

    /// Past this, an evaluation does without refinements whose cost can grow with the square of the entities.
    pub fn is_low(&self) -> bool {
        self.steps.get() > MAX_STEPS / 25
    }

    fn is_out(&self) -> bool {
        self.steps.get() > MAX_STEPS
    }

    pub fn charge_to(&self, rule: &str) {
        if !self.is_out() && self.nesting.get() == 0 {
            rule.clone_into(&mut self.rule.borrow_mut());
        }
    }

    pub fn check(&self) -> Result<(), TooCostly> {
        if self.is_out() { Err(TooCostly { rule: self.rule.borrow().clone() }) } else { Ok(()) }
    }
}

#[derive(Debug)]
pub struct TooCostly {
    /// Empty for a lone expression.
    pub rule: String,
}
