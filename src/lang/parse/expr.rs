//! Builds expressions. The grammar gives a flat list of terms, and precedence is applied here.

use std::iter::Peekable;

use super::{Children, Node, Parsed, Rule};
use crate::lang::ast::{Choice, Expr, ExprKind, Name, Operator, Over};
use crate::model::{Quantity, Unit};

/// The most operands and operators in one expression, brackets aside. It bounds the tree's depth.
const MAX_TERMS: usize = 200;

/// How tightly an operator binds, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    /// Looser than any operator.
    Lowest,
    /// As in C# and JavaScript, `a < b ?? true` is `(a < b) ?? true`.
    Fallback,
    Or,
    And,
    /// `not a < b` negates the comparison.
    Not,
    Comparison,
    Sum,
    Product,
    /// `-a * b` negates only `a`.
    Negation,
}

impl Precedence {
    fn of(operator: Operator) -> Self {
        match operator {
            Operator::Fallback => Self::Fallback,
            Operator::Or => Self::Or,
            Operator::And => Self::And,
            Operator::Less
            | Operator::LessOrEqual
            | Operator::Greater
            | Operator::GreaterOrEqual
            | Operator::Equal
            | Operator::NotEqual => Self::Comparison,
            Operator::Add | Operator::Subtract => Self::Sum,
            Operator::Multiply | Operator::Divide => Self::Product,
        }
    }
}

pub fn expr(node: Node<'_>) -> Parsed<Expr> {
    let terms: Vec<Node<'_>> = node.children()?.collect();
    if let Some(excess) = terms.get(MAX_TERMS) {
        let error = excess.error(format!("this expression has more than {MAX_TERMS} terms"));
        return Err(error.help("name its parts with `let`").into());
    }
    Terms { whole: node, rest: terms.into_iter().peekable() }.tighter_than(Precedence::Lowest)
}

/// The operands, fields and operators of one expression that have not been read yet.
struct Terms<'a> {
    whole: Node<'a>,
    rest: Peekable<std::vec::IntoIter<Node<'a>>>,
}

impl Terms<'_> {
    /// Reads on for as long as the operators bind tighter than `floor`.
    fn tighter_than(&mut self, floor: Precedence) -> Parsed<Expr> {
        let mut left = self.prefixed_operand()?;
        while let Some(node) = self.rest.next_if(|node| node.rule() == Rule::field) {
            left = field(left, node)?;
        }
        loop {
            let is_membership =
                |node: &Node<'_>| node.rule() == Rule::membership && Precedence::Comparison > floor;
            if let Some(node) = self.rest.next_if(is_membership) {
                left = membership(left, node)?;
                continue;
            }
            let next = self.rest.peek().and_then(binary_operator);
            let Some(operator) = next.filter(|&operator| Precedence::of(operator) > floor) else {
                return Ok(left);
            };
            self.rest.next();
            let right = self.tighter_than(Precedence::of(operator))?;
            let place = left.place.to(right.place);
            left = Expr { kind: ExprKind::Binary(operator, left.into(), right.into()), place };
        }
    }

    fn prefixed_operand(&mut self) -> Parsed<Expr> {
        let first = self.rest.next().ok_or_else(|| self.whole.error("expected a value"))?;
        let prefixed = |kind: fn(Box<Expr>) -> ExprKind, inner: Expr| Expr {
            place: first.place().to(inner.place),
            kind: kind(inner.into()),
        };
        match first.rule() {
            Rule::not => Ok(prefixed(ExprKind::Not, self.tighter_than(Precedence::Not)?)),
            Rule::negate => {
                Ok(prefixed(ExprKind::Negate, self.tighter_than(Precedence::Negation)?))
            }
            _ => operand(first),
        }
    }
}

fn binary_operator(node: &Node<'_>) -> Option<Operator> {
    Some(match (node.rule(), node.text()) {
        (Rule::fallback, _) => Operator::Fallback,
        (Rule::or, _) => Operator::Or,
        (Rule::and, _) => Operator::And,
        (Rule::compare, "<") => Operator::Less,
        (Rule::compare, "<=") => Operator::LessOrEqual,
        (Rule::compare, ">") => Operator::Greater,
        (Rule::compare, ">=") => Operator::GreaterOrEqual,
        (Rule::compare, "==") => Operator::Equal,
        (Rule::compare, "!=") => Operator::NotEqual,
        (Rule::add, "+") => Operator::Add,
        // The text of a `-` takes in any space or comment that the grammar looked past for a `>`.
        (Rule::add, _) => Operator::Subtract,
        (Rule::multiply, "*") => Operator::Multiply,
        (Rule::multiply, _) => Operator::Divide,
        _ => return None,
    })
}

fn field(base: Expr, node: Node<'_>) -> Parsed<Expr> {
    let name = node.children()?.name()?;
    let place = base.place.to(name.place);
    Ok(Expr { kind: ExprKind::Field(base.into(), name), place })
}

fn membership(value: Expr, node: Node<'_>) -> Parsed<Expr> {
    let place = value.place.to(node.place());
    let mut parts = node.children()?;
    let is_negated = parts.optional(Rule::not).is_some();
    let choices = parts.map(expr).collect::<Parsed<_>>()?;
    let is_one_of = Expr { kind: ExprKind::OneOf(value.into(), choices), place };
    Ok(if is_negated { Expr { kind: ExprKind::Not(is_one_of.into()), place } } else { is_one_of })
}

fn operand(node: Node<'_>) -> Parsed<Expr> {
    let kind = match node.rule() {
        Rule::group => expr(node.children()?.required()?)?.kind,
        Rule::string => ExprKind::Text(node.literal()),
        Rule::quantity => ExprKind::Quantity(quantity(node.children()?)?),
        Rule::choice => choice(node.children()?)?,
        Rule::quantifier => quantifier(node.children()?)?,
        Rule::guarded => guarded(node.children()?)?,
        Rule::subset => subset(node)?,
        Rule::call => call(node.children()?)?,
        _ => ExprKind::Name(node.text().into()),
    };
    Ok(Expr { kind, place: node.place() })
}

fn quantity(mut parts: Children<'_>) -> Parsed<Quantity> {
    let number = parts.required()?.number()?;
    let Some(symbol) = parts.next() else {
        return Ok(Quantity { value: number, unit: Unit::PLAIN });
    };
    let Some((scale, unit)) = Unit::parse(symbol.text()) else {
        let help = "units look like B, kB, MiB, GB/s, Gb/s, ns, us, ms, s, min, IOPS, GHz, %, \
                    k or M";
        return Err(symbol.error(format!("unknown unit `{}`", symbol.text())).help(help).into());
    };
    Ok(Quantity { value: number * scale, unit })
}

fn choice(mut parts: Children<'_>) -> Parsed<ExprKind> {
    Ok(ExprKind::Choice(Box::new(Choice {
        test: expr(parts.required()?)?,
        if_true: expr(parts.required()?)?,
        if_false: expr(parts.required()?)?,
    })))
}

/// `exists variable in set such that body`, or the same with `forall`.
fn quantifier(mut parts: Children<'_>) -> Parsed<ExprKind> {
    let function = parts.name()?;
    let (variable, set) = binding(parts.required()?)?;
    let body = Some(expr(parts.required()?)?);
    let arguments = Vec::new();
    Ok(ExprKind::Over(Box::new(Over { function, variable, set, filter: None, body, arguments })))
}

fn guarded(mut parts: Children<'_>) -> Parsed<ExprKind> {
    let condition = parts.name()?;
    let value = expr(parts.required()?)?;
    Ok(ExprKind::Guarded(condition, value.into()))
}

/// A subset selects its members as `count` does, so it is built as one.
fn subset(node: Node<'_>) -> Parsed<ExprKind> {
    let function = Name::new("count", node.place());
    Ok(ExprKind::Subset(selection(function, None, node.children()?.required()?)?))
}

/// A call with a selection in it is an aggregate, and its one argument is the body.
fn call(mut parts: Children<'_>) -> Parsed<ExprKind> {
    let function = parts.name()?;
    let mut arguments = Vec::new();
    while let Some(argument) = parts.optional(Rule::expr) {
        arguments.push(expr(argument)?);
    }
    let Some(node) = parts.optional(Rule::selection) else {
        return Ok(ExprKind::Call(function, arguments));
    };
    let mut over = selection(function, arguments.pop(), node)?;
    over.arguments = parts.map(expr).collect::<Parsed<_>>()?;
    Ok(ExprKind::Over(over))
}

/// `variable in set with filter`.
fn selection(function: Name, body: Option<Expr>, node: Node<'_>) -> Parsed<Box<Over>> {
    let mut parts = node.children()?;
    let (variable, set) = binding(parts.required()?)?;
    let filter = parts.next().map(expr).transpose()?;
    Ok(Box::new(Over { function, variable, set, filter, body, arguments: Vec::new() }))
}

/// The two sides of `variable in set`.
fn binding(node: Node<'_>) -> Parsed<(Name, Expr)> {
    let mut parts = node.children()?;
    let variable = parts.name()?;
    let mut set = operand(parts.required()?)?;
    for (count, step) in parts.enumerate() {
        if count == MAX_TERMS {
            return Err(step.error(format!("this path has more than {MAX_TERMS} steps")).into());
        }
        set = field(set, step)?;
    }
    Ok((variable, set))
}
