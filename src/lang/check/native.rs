//! The functions of values that the engine itself computes, and the types that they take and give.

use std::ops::RangeInclusive;

use super::call::ANY_MORE;
use super::expr::depth_above;
use super::types::{Combination, Operand};
use super::{Checked, Checker};
use crate::lang::program::{Builtin, Expr, Op, TimeReduction, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::{Dimension, Unit};

const MAX_POWER_OF_UNIT: u8 = 4;

#[derive(Clone, Copy)]
pub enum Native {
    Plain(Builtin),
    OverTime(TimeReduction),
}

const NATIVES: [(&str, Native); 25] = [
    ("known", Native::Plain(Builtin::Known)),
    ("rate", Native::Plain(Builtin::Rate)),
    ("min", Native::Plain(Builtin::Min)),
    ("max", Native::Plain(Builtin::Max)),
    ("abs", Native::Plain(Builtin::Abs)),
    ("ceil", Native::Plain(Builtin::Ceil)),
    ("floor", Native::Plain(Builtin::Floor)),
    ("sqrt", Native::Plain(Builtin::Sqrt)),
    ("log", Native::Plain(Builtin::Log)),
    ("pow", Native::Plain(Builtin::Power)),
    ("offset", Native::Plain(Builtin::Offset)),
    ("lookup", Native::Plain(Builtin::Lookup)),
    ("min_over_time", Native::OverTime(TimeReduction::Min)),
    ("max_over_time", Native::OverTime(TimeReduction::Max)),
    ("avg_over_time", Native::OverTime(TimeReduction::Average)),
    ("percentile_over_time", Native::OverTime(TimeReduction::Percentile)),
    ("median_over_time", Native::OverTime(TimeReduction::Median)),
    ("stddev_over_time", Native::OverTime(TimeReduction::Deviation)),
    ("trend", Native::OverTime(TimeReduction::Trend)),
    ("longest_time", Native::OverTime(TimeReduction::Longest)),
    ("before_step", Native::OverTime(TimeReduction::BeforeStep)),
    ("after_step", Native::OverTime(TimeReduction::AfterStep)),
    ("time_to_step", Native::OverTime(TimeReduction::TimeToStep)),
    ("share_of_time", Native::OverTime(TimeReduction::Share)),
    ("count_over_time", Native::OverTime(TimeReduction::Count)),
];

impl Native {
    pub fn named(lower_case: &str) -> Option<Self> {
        NATIVES.iter().find(|(name, _)| *name == lower_case).map(|&(_, native)| native)
    }

    pub fn names() -> [&'static str; NATIVES.len()] {
        NATIVES.map(|(name, _)| name)
    }

    pub fn argument_counts(self) -> RangeInclusive<usize> {
        match self {
            Self::Plain(Builtin::Min | Builtin::Max) => 1..=ANY_MORE,
            Self::Plain(Builtin::Lookup) => 3..=ANY_MORE,
            Self::Plain(Builtin::Power | Builtin::Offset) => 2..=2,
            // The second is the base.
            Self::Plain(Builtin::Log) => 1..=2,
            Self::Plain(_) => 1..=1,
            Self::OverTime(TimeReduction::Percentile) => 2..=2,
            // The second is a condition, which picks the samples that count.
            Self::OverTime(_) => 1..=2,
        }
    }
}

impl Checker<'_> {
    /// The caller has checked how many arguments there are. `operands` has one for each.
    pub(super) fn native_call(
        &mut self,
        native: Native,
        arguments: Vec<Expr>,
        operands: &[Operand],
    ) -> Checked<Expr> {
        match native {
            Native::Plain(Builtin::Power) => {
                let ty = self.power_type(operands, written_number(&arguments[1]))?;
                Ok(Expr::builtin(Builtin::Power, arguments, ty))
            }
            Native::Plain(builtin) => {
                let ty = self.builtin_type(builtin, operands)?;
                Ok(Expr::builtin(builtin, arguments, ty))
            }
            Native::OverTime(reduction) => {
                let ty = self.over_time_type(reduction, operands)?;
                if reduction == TimeReduction::Percentile {
                    self.check_percentile(&arguments[1], operands[1].place)?;
                }
                let depth = depth_above(&arguments);
                Ok(Expr::new(Op::OverTime(reduction, arguments), ty, depth))
            }
        }
    }

    fn builtin_type(&mut self, builtin: Builtin, arguments: &[Operand]) -> Checked<Type> {
        let first = arguments[0];
        match builtin {
            Builtin::Known => Ok(Type::Bool),
            Builtin::Rate => self.rate_type(first),
            Builtin::Lookup => self.lookup_type(first, &arguments[1..]),
            Builtin::Ceil | Builtin::Floor | Builtin::Sqrt => {
                self.require(first.ty, Type::PLAIN, first.place)?;
                Ok(first.ty.without_rate())
            }
            Builtin::Log => {
                for argument in arguments {
                    self.require(argument.ty, Type::PLAIN, argument.place)?;
                }
                Ok(Type::PLAIN)
            }
            Builtin::Offset => {
                let time = arguments[1];
                self.require(time.ty, Type::Number(Unit::SECONDS), time.place)?;
                if first.ty != Type::Bool {
                    self.require_number(first.ty, first.place)?;
                }
                Ok(first.ty)
            }
            // These are `min`, `max` and `abs`.
            _ => {
                let ty = self.unify_all(Combination::Compare, first, &arguments[1..])?;
                self.require_number(ty, first.place)?;
                Ok(ty)
            }
        }
    }

    /// A base may have a unit only if the exponent is a whole number that is written out.
    fn power_type(&mut self, arguments: &[Operand], exponent: Option<f64>) -> Checked<Type> {
        let (base, power) = (arguments[0], arguments[1]);
        self.require(power.ty, Type::PLAIN, power.place)?;
        let unit = self.require_number(base.ty, base.place)?;
        if base.ty == Type::Unknown {
            return Ok(Type::Unknown);
        }
        if unit.dimension == Dimension::NONE {
            return Ok(Type::PLAIN);
        }
        let Some(times) = (1..=MAX_POWER_OF_UNIT).find(|&times| exponent == Some(times.into()))
        else {
            let message = format!("a power of {} has no unit", self.noun(base.ty));
            let help = format!(
                "divide it by a unit first, or write a whole exponent from 1 to {MAX_POWER_OF_UNIT}"
            );
            return self.fail(Diagnostic::new(power.place, message).help(help));
        };
        Ok(Type::Number((1..times).fold(unit, |product, _| product.times(unit))))
    }

    fn rate_type(&mut self, counter: Operand) -> Checked<Type> {
        match counter.ty {
            Type::Count(unit) => Ok(Type::Number(unit.per(Unit::SECONDS))),
            Type::Unknown => Ok(Type::Unknown),
            _ => {
                let error = Diagnostic::new(counter.place, "only a counter has a rate");
                self.fail(error.label("this does not add up over time"))
            }
        }
    }

    /// `lookup(value, key, result, key, result, ...)`.
    fn lookup_type(&mut self, value: Operand, table: &[Operand]) -> Checked<Type> {
        let (pairs, []) = table.as_chunks() else {
            let message = "`lookup` takes a value, then pairs of a key and a result";
            return self.fail(Diagnostic::new(value.place, message));
        };
        let (keys, results): (Vec<_>, Vec<_>) =
            pairs.iter().map(|&[key, result]| (key, result)).unzip();
        self.unify_all(Combination::Compare, value, &keys)?;
        self.unify_all(Combination::Choose, results[0], &results[1..])
    }

    /// The type of a value that is picked from these. Picking gives nothing that adds up over time.
    fn unify_all(&mut self, how: Combination, first: Operand, others: &[Operand]) -> Checked<Type> {
        let mut so_far = first;
        for &other in others {
            so_far.ty = self.unify(how, so_far, other)?;
        }
        Ok(so_far.ty.without_rate())
    }

    fn over_time_type(&mut self, reduction: TimeReduction, arguments: &[Operand]) -> Checked<Type> {
        if let Some(second) = arguments.get(1) {
            let wanted = match reduction {
                TimeReduction::Percentile => Type::Number(Unit::RATIO),
                _ => Type::Bool,
            };
            self.require(second.ty, wanted, second.place)?;
        }
        let samples = arguments[0];
        let (takes, gives) = match reduction {
            TimeReduction::Share => (Type::Bool, Type::Number(Unit::RATIO)),
            TimeReduction::Count => (Type::Bool, Type::PLAIN),
            TimeReduction::Longest => (Type::Bool, Type::Number(Unit::SECONDS)),
            TimeReduction::Trend => {
                let slope = samples.ty.unit().map(|unit| Type::Number(unit.per(Unit::SECONDS)));
                (Type::ANY_NUMBER, slope.unwrap_or(Type::Unknown))
            }
            TimeReduction::TimeToStep => (Type::ANY_NUMBER, Type::Number(Unit::SECONDS)),
            _ => (Type::ANY_NUMBER, samples.ty.without_rate()),
        };
        self.require(samples.ty, takes, samples.place)?;
        Ok(gives)
    }

    /// Catches `99` for `99%`, where it is written out or is a constant.
    pub(super) fn check_percentile(&mut self, rank: &Expr, place: Place) -> Checked<()> {
        let value = match rank.op {
            Op::Constant(index) => &self.program.constants[index].value,
            _ => rank,
        };
        if written_number(value).is_some_and(|share| share > 1.0) {
            let error = Diagnostic::new(place, "a percentile lies between 0% and 100%");
            return self.fail(error.help("write the 99th as `99%` or `0.99`"));
        }
        Ok(())
    }
}

fn written_number(expr: &Expr) -> Option<f64> {
    if let Op::Number(number) = expr.op { Some(number) } else { None }
}
