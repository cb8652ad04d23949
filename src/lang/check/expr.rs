//! Checks an expression by its kind, and builds checked expressions with their depths.

use super::types::{Combination, Operand};
use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, ExprKind, Name, Operator};
use crate::lang::program::{Builtin, Expr, Op, Type};
use crate::lang::source::Diagnostic;
use crate::model::{KindId, Quantity, Unit};

/// The deepest that evaluation may recurse, through functions, formulas and lets.
const MAX_DEPTH: usize = 250;

impl Checker<'_> {
    pub(super) fn expr(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<Expr> {
        // `nesting` bounds the checker's own recursion, and `depth` bounds the engine's.
        if self.nesting < MAX_DEPTH {
            self.nesting += 1;
            let checked = self.expr_of_any_depth(written, scope);
            self.nesting -= 1;
            let checked = checked?;
            if checked.depth <= MAX_DEPTH {
                return Ok(Expr { place: Some(written.place), ..checked });
            }
        }
        let message = format!("this depends on a chain of more than {MAX_DEPTH} operations");
        self.fail(Diagnostic::new(written.place, message))
    }

    fn expr_of_any_depth(&mut self, written: &ast::Expr, scope: &Scope) -> Checked<Expr> {
        match &written.kind {
            ExprKind::Quantity(quantity) => Ok(literal(*quantity)),
            ExprKind::Text(literal) => Ok(Expr::leaf(Op::Text(literal.text.clone()), Type::Text)),
            ExprKind::Name(text) => self.name(&Name::new(text, written.place), scope),
            ExprKind::Field(base, name) => {
                let (base, kind) = self.entities(base, scope)?;
                self.member(base, kind, name, scope)
            }
            ExprKind::Not(inner) => {
                let inner = self.typed(inner, scope, Type::Bool)?;
                Ok(Expr::builtin(Builtin::Not, vec![inner], Type::Bool))
            }
            ExprKind::Negate(inner) => {
                let inner = self.typed(inner, scope, Type::ANY_NUMBER)?;
                let ty = inner.ty;
                Ok(Expr::builtin(Builtin::Negate, vec![inner], ty))
            }
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, scope),
            ExprKind::OneOf(value, choices) => self.one_of(value, choices, scope),
            ExprKind::Choice(choice) => self.choice(choice, scope),
            ExprKind::Call(name, arguments) => self.call(name, arguments, scope),
            ExprKind::Over(over) => self.aggregate(over, scope),
            ExprKind::Subset(over) => self.subset(over, scope),
            ExprKind::Guarded(condition, value) => self.guarded(condition, value, scope),
        }
    }

    fn choice(&mut self, written: &ast::Choice, scope: &Scope) -> Checked<Expr> {
        let test = self.typed(&written.test, scope, Type::Bool);
        let if_true = self.expr(&written.if_true, scope);
        let if_false = self.expr(&written.if_false, scope);
        let (test, if_true, if_false) = (test?, if_true?, if_false?);
        let ty = self.unify(
            Combination::Choose,
            Operand::new(&if_true, &written.if_true),
            Operand::new(&if_false, &written.if_false),
        )?;
        Ok(Expr::builtin(Builtin::Choice, vec![test, if_true, if_false], ty))
    }

    /// `(condition) -> value` is `if condition ?? false then value else 0`.
    ///
    /// So a value whose condition is not true adds nothing to a maximum.
    fn guarded(&mut self, condition: &Name, value: &ast::Expr, scope: &Scope) -> Checked<Expr> {
        let test = self.name(condition, scope);
        let value = self.typed(value, scope, Type::ANY_NUMBER);
        let test = Expr { place: Some(condition.place), ..test? };
        let value = value?;
        self.require(test.ty, Type::Bool, condition.place)?;
        let zero = || Expr::number(0.0, Type::Zero);
        let is_surely_true = Expr::binary(Operator::Fallback, test, zero(), Type::Bool);
        let ty = value.ty;
        Ok(Expr::builtin(Builtin::Choice, vec![is_surely_true, value, zero()], ty))
    }
}

fn literal(Quantity { value, unit }: Quantity) -> Expr {
    let is_bare_zero = value == 0.0 && unit == Unit::PLAIN;
    Expr::number(value, if is_bare_zero { Type::Zero } else { Type::Number(unit) })
}

/// These leave the place out. [`Checker::expr`] gives one to each expression that was written.
impl Expr {
    pub(super) fn new(op: Op, ty: Type, depth: usize) -> Self {
        Self { op, ty, depth, place: None }
    }

    pub(super) fn leaf(op: Op, ty: Type) -> Self {
        Self::new(op, ty, 1)
    }

    pub(super) fn number(value: f64, ty: Type) -> Self {
        Self::leaf(Op::Number(value), ty)
    }

    /// Variable 0: a rule's subject, or the entity that a formula belongs to.
    pub(super) fn subject(kind: KindId) -> Self {
        Self::leaf(Op::Variable(0), Type::Entity(kind))
    }

    /// Every entity of a kind.
    pub(super) fn all(kind: KindId) -> Self {
        Self::leaf(Op::All(kind), Type::Set(kind))
    }

    pub(super) fn unary(op: impl FnOnce(Box<Self>) -> Op, inner: Self, ty: Type) -> Self {
        let depth = inner.depth + 1;
        Self::new(op(inner.into()), ty, depth)
    }

    pub(super) fn binary(operator: Operator, left: Self, right: Self, ty: Type) -> Self {
        let depth = depth_above([&left, &right]);
        Self::new(Op::Binary(operator, left.into(), right.into()), ty, depth)
    }

    pub(super) fn builtin(builtin: Builtin, arguments: Vec<Self>, ty: Type) -> Self {
        let depth = depth_above(&arguments);
        Self::new(Op::Builtin(builtin, arguments), ty, depth)
    }
}

/// The depth of an expression that has these operands.
pub fn depth_above<'a>(operands: impl IntoIterator<Item = &'a Expr>) -> usize {
    operands.into_iter().map(|operand| operand.depth).max().unwrap_or(0) + 1
}
