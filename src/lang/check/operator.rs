//! The types that the binary operators take and give.

use super::types::{Combination, Operand};
use super::{Checked, Checker, Scope, check_all};
use crate::lang::ast::{self, Operator};
use crate::lang::program::{Builtin, Expr, Type};

impl Checker<'_> {
    pub(super) fn binary(
        &mut self,
        operator: Operator,
        written_left: &ast::Expr,
        written_right: &ast::Expr,
        scope: &Scope,
    ) -> Checked<Expr> {
        let left = self.expr(written_left, scope);
        let mut right = self.expr(written_right, scope)?;
        let mut left = left?;
        if scope.is_query && !matches!(operator, Operator::Multiply | Operator::Divide) {
            self.lend_unit(&left, &mut right, written_right.place)?;
            self.lend_unit(&right, &mut left, written_left.place)?;
        }
        let ty = self.binary_type(
            operator,
            Operand::new(&left, written_left),
            Operand::new(&right, written_right),
        )?;
        Ok(Expr::binary(operator, left, right, ty))
    }

    /// `value in [choices]`, which compares as `==` does.
    pub(super) fn one_of(
        &mut self,
        written_value: &ast::Expr,
        written_choices: &[ast::Expr],
        scope: &Scope,
    ) -> Checked<Expr> {
        let value = self.expr(written_value, scope)?;
        let choices = check_all(written_choices.iter().map(|written| {
            let mut choice = self.expr(written, scope)?;
            if scope.is_query {
                self.lend_unit(&value, &mut choice, written.place)?;
            }
            let compared = Operand::new(&value, written_value);
            self.unify(Combination::Compare, compared, Operand::new(&choice, written))?;
            Ok(choice)
        }))?;
        let arguments = std::iter::once(value).chain(choices).collect();
        Ok(Expr::builtin(Builtin::OneOf, arguments, Type::Bool))
    }

    fn binary_type(&mut self, operator: Operator, left: Operand, right: Operand) -> Checked<Type> {
        match operator {
            Operator::And | Operator::Or => {
                let left_fits = self.require(left.ty, Type::Bool, left.place);
                self.require(right.ty, Type::Bool, right.place)?;
                left_fits?;
                Ok(Type::Bool)
            }
            Operator::Fallback => self.unify(Combination::FallBack, left, right),
            Operator::Equal | Operator::NotEqual => {
                self.unify(Combination::Compare, left, right)?;
                Ok(Type::Bool)
            }
            Operator::Less
            | Operator::LessOrEqual
            | Operator::Greater
            | Operator::GreaterOrEqual => {
                self.unify_numbers(Combination::Compare, left, right)?;
                Ok(Type::Bool)
            }
            Operator::Add => self.unify_numbers(Combination::Add, left, right),
            Operator::Subtract => self.unify_numbers(Combination::Subtract, left, right),
            Operator::Multiply | Operator::Divide => self.product_type(operator, left, right),
        }
    }

    fn unify_numbers(&mut self, how: Combination, left: Operand, right: Operand) -> Checked<Type> {
        let ty = self.unify(how, left, right)?;
        self.require_number(ty, left.place)?;
        Ok(ty)
    }

    fn product_type(&mut self, operator: Operator, left: Operand, right: Operand) -> Checked<Type> {
        let left_unit = self.require_number(left.ty, left.place)?;
        let right_unit = self.require_number(right.ty, right.place)?;
        if left.ty == Type::Unknown || right.ty == Type::Unknown {
            return Ok(Type::Unknown);
        }
        let multiplies = operator == Operator::Multiply;
        let unit = if multiplies { left_unit.times(right_unit) } else { left_unit.per(right_unit) };
        // A count times a factor still adds up over time. A ratio of two counts does not.
        Ok(match (left.ty, right.ty) {
            (Type::Count(_), Type::Count(_)) => Type::Number(unit),
            (Type::Count(_), _) => Type::Count(unit),
            (_, Type::Count(_)) if multiplies => Type::Count(unit),
            _ => Type::Number(unit),
        })
    }
}
