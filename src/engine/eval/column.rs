//! One number for each window. NaN is unknown, and truth is 1 or 0.

use std::sync::Arc;

use super::loops;
use crate::lang::Operator;

pub const UNKNOWN: f64 = f64::NAN;

/// Changing a unit rounds, so 700 ms and 0.7 s differ in their last bits. Numbers that differ by
/// less than this share are still equal.
const ROUNDING: f64 = 1e-13;

#[derive(Clone, Debug)]
pub enum Column {
    /// The same number in every window.
    One(f64),
    Many(Arc<Vec<f64>>),
}

impl Column {
    #[inline]
    pub fn at(&self, window: usize) -> f64 {
        match self {
            Self::One(value) => *value,
            Self::Many(values) => values[window],
        }
    }

    /// It works in place if nothing else holds the numbers.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let mut values = match self {
            Self::One(value) => return Self::One(function(value)),
            Self::Many(values) => values,
        };
        match Arc::get_mut(&mut values) {
            Some(unshared) => loops::map_in_place(unshared, function),
            None => values = Arc::new(loops::map(&values, function)),
        }
        Self::Many(values)
    }

    /// It works in place if nothing else holds the left numbers.
    pub fn zip(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let (mut lefts, rights) = match (self, other) {
            (lefts, Self::One(right)) => return lefts.map(|left| function(left, right)),
            (Self::One(left), rights) => return rights.map(|right| function(left, right)),
            (Self::Many(lefts), Self::Many(rights)) => (lefts, rights),
        };
        match Arc::get_mut(&mut lefts) {
            Some(unshared) => loops::zip_in_place(unshared, &rights, function),
            None => lefts = Arc::new(loops::zip(&lefts, &rights, function)),
        }
        Self::Many(lefts)
    }

    /// Takes `if_true` in the windows where this is true, and `if_false` where it is false.
    pub fn choose(self, if_true: &Self, if_false: &Self) -> Self {
        match self {
            Self::One(1.0) => if_true.clone(),
            Self::One(0.0) => if_false.clone(),
            Self::One(_) => Self::One(UNKNOWN),
            Self::Many(tests) => {
                let pick = |(window, &test): (usize, &f64)| match test {
                    1.0 => if_true.at(window),
                    0.0 => if_false.at(window),
                    _ => UNKNOWN,
                };
                tests.iter().enumerate().map(pick).collect()
            }
        }
    }

    /// Each arm is a loop of its own, which the compiler vectorises. For the same reason, the
    /// functions below use `&` and `|`, which do not branch.
    pub fn apply(self, operator: Operator, other: Self) -> Self {
        match operator {
            Operator::Add => self.zip(other, |left, right| finite(left + right)),
            Operator::Subtract => self.zip(other, |left, right| finite(left - right)),
            Operator::Multiply => self.zip(other, |left, right| finite(left * right)),
            Operator::Divide => self.zip(other, |left, right| finite(left / right)),
            Operator::Less => self.compare(other, is_less),
            Operator::LessOrEqual => self.compare(other, is_at_most),
            Operator::Greater => self.compare(other, |left, right| is_less(right, left)),
            Operator::GreaterOrEqual => self.compare(other, |left, right| is_at_most(right, left)),
            Operator::Equal => self.compare(other, is_equal),
            Operator::NotEqual => self.compare(other, |left, right| !is_equal(left, right)),
            Operator::And => self.zip(other, and),
            Operator::Or => self.zip(other, or),
            Operator::Fallback => {
                self.zip(other, |left, right| if left.is_nan() { right } else { left })
            }
        }
    }

    /// Unlike `f64::min`, an unknown operand makes the result unknown.
    pub fn min(self, other: Self) -> Self {
        self.zip(other, |left, right| if left.is_nan() || left < right { left } else { right })
    }

    pub fn max(self, other: Self) -> Self {
        self.zip(other, |left, right| if left.is_nan() || left > right { left } else { right })
    }

    pub fn known(self) -> Self {
        self.map(|value| f64::from(!value.is_nan()))
    }

    fn compare(self, other: Self, holds: impl Fn(f64, f64) -> bool) -> Self {
        self.zip(other, |left, right| {
            let truth = if holds(left, right) { 1.0 } else { 0.0 };
            if left.is_nan() | right.is_nan() { UNKNOWN } else { truth }
        })
    }
}

impl FromIterator<f64> for Column {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self::Many(Arc::new(values.into_iter().collect()))
    }
}

/// Division by zero and overflow are unknown.
#[inline]
pub fn finite(value: f64) -> f64 {
    if value.abs() < f64::INFINITY { value } else { UNKNOWN }
}

#[inline]
fn is_equal(left: f64, right: f64) -> bool {
    (left - right).abs() <= ROUNDING * (left.abs() + right.abs())
}

#[inline]
fn is_less(left: f64, right: f64) -> bool {
    (left < right) & !is_equal(left, right)
}

#[inline]
fn is_at_most(left: f64, right: f64) -> bool {
    (left <= right) | is_equal(left, right)
}

/// Kleene's logic: one false operand decides, and otherwise an unknown one spreads.
#[inline]
fn and(left: f64, right: f64) -> f64 {
    if (left == 0.0) | (right == 0.0) { 0.0 } else { left * right }
}

/// Kleene's logic: one true operand decides, and otherwise an unknown one spreads.
#[inline]
fn or(left: f64, right: f64) -> f64 {
    if (left == 1.0) | (right == 1.0) { 1.0 } else { left + right }
}
