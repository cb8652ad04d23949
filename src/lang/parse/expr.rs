//! Expressions, by precedence.

use std::iter::Peekable;

use super::{Children, Node, Parsed, Rule};
use crate::lang::ast::{Expr, ExprKind, Name, Operator, Over};
use crate::lang::source::Diagnostic;
use crate::model::{Quantity, Unit};

/// Operands and operators in one expression, brackets aside. It bounds the depth of the tree.
const MAX_TERMS: usize = 200;

/// `not a < b` negates the comparison; `-a * b` negates only `a`.
const NOT_POWER: u8 = 4;
const NEGATE_POWER: u8 = 8;

pub(super) fn expr(node: Node<'_>) -> Parsed<Expr> {
    let place = node.place();
    let terms: Vec<Node<'_>> = node.children()?.collect();
    if let Some(excess) = terms.get(MAX_TERMS) {
        let error = excess.error(format!("this expression has more than {MAX_TERMS} terms"));
        return Err(Box::new(error.help("name its parts with `let`")));
    }
    let whole = climb(&mut terms.into_iter().peekable(), 0)?;
    whole.ok_or_else(|| Box::new(Diagnostic::new(place, "expected a value")))
}

fn climb<'a>(
    terms: &mut Peekable<impl Iterator<Item = Node<'a>>>,
    floor: u8,
) -> Parsed<Option<Expr>> {
    let Some(first) = terms.next() else { return Ok(None) };
    let mut left = match first.rule() {
        rule @ (Rule::not | Rule::negate) => {
            let power = if rule == Rule::not { NOT_POWER } else { NEGATE_POWER };
            let Some(inner) = climb(terms, power)? else { return Ok(None) };
            let place = first.place().to(inner.place);
            let inner = Box::new(inner);
            Expr {
                kind: if rule == Rule::not {
                    ExprKind::Not(inner)
                } else {
                    ExprKind::Negate(inner)
                },
                place,
            }
        }
        _ => operand(first)?,
    };
    while let Some(node) = terms.next_if(|node| node.rule() == Rule::field) {
        left = field(left, node)?;
    }
    while let Some((operator, power)) =
        terms.peek().and_then(operator).filter(|&(_, power)| power > floor)
    {
        terms.next();
        let Some(right) = climb(terms, power)? else { return Ok(None) };
        let place = left.place.to(right.place);
        left = Expr { kind: ExprKind::Binary(operator, Box::new(left), Box::new(right)), place };
    }
    Ok(Some(left))
}

/// `??` binds loosest, as in C# and JavaScript: `a < b ?? true` is `(a < b) ?? true`.
fn operator(node: &Node<'_>) -> Option<(Operator, u8)> {
    Some(match (node.rule(), node.text()) {
        (Rule::or, _) => (Operator::Or, 2),
        (Rule::and, _) => (Operator::And, 3),
        (Rule::compare, "<") => (Operator::Less, 5),
        (Rule::compare, "<=") => (Operator::LessOrEqual, 5),
        (Rule::compare, ">") => (Operator::Greater, 5),
        (Rule::compare, ">=") => (Operator::GreaterOrEqual, 5),
        (Rule::compare, "==") => (Operator::Equal, 5),
        (Rule::compare, _) => (Operator::NotEqual, 5),
        (Rule::fallback, _) => (Operator::Fallback, 1),
        (Rule::add, "+") => (Operator::Add, 6),
        (Rule::add, _) => (Operator::Subtract, 6),
        (Rule::multiply, "*") => (Operator::Multiply, 7),
        (Rule::multiply, _) => (Operator::Divide, 7),
        _ => return None,
    })
}

fn field(base: Expr, node: Node<'_>) -> Parsed<Expr> {
    let name = node.children()?.name()?;
    let place = base.place.to(name.place);
    Ok(Expr { kind: ExprKind::Field(Box::new(base), name), place })
}

fn operand(node: Node<'_>) -> Parsed<Expr> {
    let place = node.place();
    let kind = match node.rule() {
        Rule::expr => expr(node)?.kind,
        Rule::string => ExprKind::Text(node.string().text),
        Rule::quantity => ExprKind::Quantity(quantity(node.children()?)?),
        Rule::choice => {
            let mut parts = node.children()?;
            let mut part = || expr(parts.required()?);
            ExprKind::Choice(Box::new([part()?, part()?, part()?]))
        }
        Rule::quantifier => {
            let mut parts = node.children()?;
            let function = parts.name()?;
            let (variable, set) = binding(parts.required()?)?;
            let body = Some(expr(parts.required()?)?);
            ExprKind::Over(Box::new(Over { function, variable, set, filter: None, body }))
        }
        Rule::guarded => {
            let mut parts = node.children()?;
            ExprKind::Guarded(parts.name()?, Box::new(expr(parts.required()?)?))
        }
        Rule::subset => ExprKind::Subset(selection(
            Name { text: "count".into(), place },
            node.children()?.required()?,
            None,
        )?),
        Rule::call => call(node.children()?)?,
        _ => ExprKind::Name(node.text().into()),
    };
    Ok(Expr { kind, place })
}

fn quantity(mut parts: Children<'_>) -> Parsed<Quantity> {
    let number = parts.required()?.number()?;
    let Some(symbol) = parts.next() else {
        return Ok(Quantity { value: number, unit: Unit::PLAIN });
    };
    let (scale, unit) = Unit::parse(symbol.text()).ok_or_else(|| {
        let error = symbol.error(format!("unknown unit `{}`", symbol.text()));
        Box::new(error.help(
            "units look like B, kB, MiB, GB/s, Gb/s, ns, us, ms, s, min, IOPS, GHz, %, k or M",
        ))
    })?;
    Ok(Quantity { value: number * scale, unit })
}

fn call(mut parts: Children<'_>) -> Parsed<ExprKind> {
    let function = parts.name()?;
    let mut arguments = Vec::new();
    while let Some(argument) = parts.optional(Rule::expr) {
        arguments.push(expr(argument)?);
    }
    Ok(match parts.next() {
        Some(node) => ExprKind::Over(selection(function, node, arguments.pop())?),
        None => ExprKind::Call(function, arguments),
    })
}

fn selection(function: Name, node: Node<'_>, body: Option<Expr>) -> Parsed<Box<Over>> {
    let mut parts = node.children()?;
    let (variable, set) = binding(parts.required()?)?;
    Ok(Box::new(Over {
        function,
        variable,
        set,
        filter: parts.next().map(expr).transpose()?,
        body,
    }))
}

fn binding(node: Node<'_>) -> Parsed<(Name, Expr)> {
    let mut parts = node.children()?;
    let variable = parts.name()?;
    let start = operand(parts.required()?)?;
    let set = parts.by_ref().take(MAX_TERMS).try_fold(start, field)?;
    match parts.next() {
        Some(excess) => Err(excess.error(format!("this path has more than {MAX_TERMS} steps"))),
        None => Ok((variable, set)),
    }
}
