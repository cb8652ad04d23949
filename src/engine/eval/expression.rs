//! Walks an expression, and applies its operators and built-in functions.

use regex::Regex;

use super::Evaluator;
use super::column::{Column, UNKNOWN, finite};
use super::context::{Context, Counters};
use super::value::Value;
use super::variables::{Variable, Variables};
use crate::lang::{Builtin, Expr, Op, Operator, Type};

impl<'p> Evaluator<'p> {
    pub(super) fn eval(&self, expr: &'p Expr, context: &Context<'p>) -> Value {
        // `rate(...)` reaches only the parts of an expression that add up over time.
        if context.counters == Counters::PerSecond && !matches!(expr.ty, Type::Count(_)) {
            return self.eval(expr, &context.with_counters(Counters::Count));
        }
        if !self.fuel.take_step() {
            return Value::UNKNOWN;
        }
        match &expr.op {
            Op::Number(number) => Value::plain(*number),
            Op::Text(text) => self.text(text),
            Op::Constant(index) => self.constant(*index, context),
            Op::Variable(index) => self.variable(*index, context),
            Op::Experiment => Value::of_entity(Some(self.run.experiment())),
            Op::All(_) | Op::Follow(..) | Op::Subset(_) => self.only_member(expr, context),
            Op::Only(set) => self.only_member(set, context),
            Op::Result(aspect, rule, subject) => self.rule_result(*aspect, rule, subject, context),
            Op::Baseline(reduction, inner) => self.in_baseline(*reduction, inner, context),
            Op::Id(entity) => match self.eval(entity, context).entity() {
                Some(entity) => self.text(&self.run.key(entity).id()),
                None => Value::UNKNOWN,
            },
            Op::Metric(entity, metric) => {
                let entity = self.eval(entity, context);
                self.read(entity.entity(), *metric, context).depending_on(entity)
            }
            Op::Binary(operator, left, right) => self.binary(*operator, left, right, context),
            Op::Builtin(builtin, arguments) => self.builtin(*builtin, arguments, context),
            Op::Matches(pattern, text) => self.matches(pattern, self.eval(text, context)),
            Op::Call(function, arguments) => {
                self.shared_call(&self.program.functions[*function], arguments, context)
            }
            Op::Over(over) => self.shared_aggregate(over, context),
            Op::OverTime(reduction, arguments) => {
                self.shared_over_time(*reduction, arguments, context)
            }
        }
    }

    /// The value of a test that may be left out, which is then true.
    pub(super) fn eval_test(&self, test: Option<&'p Expr>, context: &Context<'p>) -> Value {
        test.map_or(Value::TRUE, |test| self.eval(test, context))
    }

    pub(super) fn constant(&self, index: usize, context: &Context<'p>) -> Value {
        if let Some(&value) = self.overrides.get(&index) {
            return Value::plain(value);
        }
        let definition = &self.program.constants[index].value;
        self.eval(definition, &context.with_variables(Variables::default()))
    }

    pub(super) fn variable(&self, index: usize, context: &Context<'p>) -> Value {
        match context.variables.get(index) {
            Some(Variable::Lazy(lazy)) => {
                let key = (context.frame.id, context.counters);
                lazy.cached_or(key, || {
                    self.eval(lazy.expr, &context.with_variables(lazy.scope.clone()))
                })
            }
            Some(Variable::Value(value) | Variable::Entity(value)) => value.clone(),
            None => Value::UNKNOWN,
        }
    }

    fn binary(
        &self,
        operator: Operator,
        left: &'p Expr,
        right: &'p Expr,
        context: &Context<'p>,
    ) -> Value {
        let left_value = self.eval(left, context);
        if is_decided_by_left(operator, &left_value) {
            return left_value;
        }
        let right_value = self.eval(right, context);
        if self.slack > 0.0 && is_too_close(operator, &left_value, &right_value, self.slack) {
            return Value::UNKNOWN;
        }
        if let Some(shared) = context.shared_time(operator, &left_value, &right_value)
            && let Some(narrowed) = self.narrowed(operator, left, right, shared, context)
        {
            return narrowed;
        }
        left_value.apply(operator, right_value)
    }

    fn builtin(&self, builtin: Builtin, arguments: &'p [Expr], context: &Context<'p>) -> Value {
        let argument = |index: usize| self.eval(&arguments[index], context);
        let map = |function: fn(f64) -> f64| argument(0).map(|column| column.map(function));
        let fold = |function: fn(Column, Column) -> Column| {
            (1..arguments.len())
                .fold(argument(0), |so_far, index| so_far.combine(argument(index), function))
        };
        match builtin {
            Builtin::Not => map(|truth| 1.0 - truth),
            Builtin::Negate => map(|number| -number),
            Builtin::Abs => map(f64::abs),
            Builtin::Ceil => map(f64::ceil),
            Builtin::Floor => map(f64::floor),
            Builtin::Sqrt => map(f64::sqrt),
            Builtin::Log if arguments.len() == 1 => map(|number| finite(number.ln())),
            Builtin::Log => fold(|numbers, bases| numbers.zip(bases, logarithm)),
            Builtin::Power => fold(|bases, exponents| bases.zip(exponents, power)),
            Builtin::OneOf => {
                let value = argument(0);
                let is_equal = |index| value.clone().apply(Operator::Equal, argument(index));
                let either = |so_far: Value, next| so_far.apply(Operator::Or, next);
                (1..arguments.len()).map(is_equal).fold(Value::plain(0.0), either)
            }
            Builtin::Offset => self.offset(&arguments[0], &arguments[1], context),
            // The trace is kept either way, so that `when: known(x)` reports x as missing.
            Builtin::Known => argument(0).map(Column::known),
            Builtin::Min => fold(Column::min),
            Builtin::Max => fold(Column::max),
            Builtin::Choice => argument(0).choose(|| argument(1), || argument(2)),
            Builtin::Lookup => self.lookup(&argument(0), &arguments[1..], context),
            Builtin::Rate => self.eval(&arguments[0], &context.with_counters(Counters::PerSecond)),
        }
    }

    /// In a redacted run the pattern meets the real text, so that the verdict is the same.
    fn matches(&self, pattern: &Regex, text: Value) -> Value {
        let texts = self.texts.borrow();
        let is_match = |index: f64| match texts.get_index(index as usize) {
            Some(text) if !index.is_nan() => {
                f64::from(pattern.is_match(self.run.original_text(text)))
            }
            _ => UNKNOWN,
        };
        text.map(|column| column.map(is_match))
    }

    /// `table` holds a key, its result, the next key, and so on.
    fn lookup(&self, key: &Value, table: &'p [Expr], context: &Context<'p>) -> Value {
        let [candidate, result, rest @ ..] = table else { return Value::UNKNOWN };
        let matches = key.clone().apply(Operator::Equal, self.eval(candidate, context));
        matches.choose(|| self.eval(result, context), || self.lookup(key, rest, context))
    }
}

fn logarithm(number: f64, base: f64) -> f64 {
    // These two are exact at whole powers, where a quotient of logarithms may fall just short.
    finite(match base {
        2.0 => number.log2(),
        10.0 => number.log10(),
        _ if base > 0.0 => number.log(base),
        _ => UNKNOWN,
    })
}

/// Unlike `powf`, it is unknown whenever an operand is.
fn power(base: f64, exponent: f64) -> f64 {
    if base.is_nan() || exponent.is_nan() { UNKNOWN } else { finite(base.powf(exponent)) }
}

fn is_decided_by_left(operator: Operator, left: &Value) -> bool {
    matches!(
        (operator, left.number()),
        (Operator::And, Some(0.0)) | (Operator::Or, Some(1.0)) | (Operator::Fallback, Some(_))
    )
}

/// Whether noise of the share `slack` could turn a comparison around.
fn is_too_close(operator: Operator, left: &Value, right: &Value, slack: f64) -> bool {
    let is_ordering = matches!(
        operator,
        Operator::Less | Operator::LessOrEqual | Operator::Greater | Operator::GreaterOrEqual
    );
    let (Some(left), Some(right)) = (left.number(), right.number()) else { return false };
    // Whole numbers are settings or counts of things, which noise does not move.
    let are_whole = left.fract() == 0.0 && right.fract() == 0.0;
    is_ordering && !are_whole && (left - right).abs() < slack * left.abs().max(right.abs())
}
