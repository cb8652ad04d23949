//! Which types fit together, and how to say that two do not.

use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, Name};
use crate::lang::program::{Expr, Type};
use crate::lang::source::{Diagnostic, Place};
use crate::model::{Dimension, KindId, Unit, ValueType};

/// The type of a sum of, or a choice between, two values. `None` if they do not fit.
pub fn common(left: Type, right: Type) -> Option<Type> {
    match (left, right) {
        (Type::Unknown, other) | (other, Type::Unknown) => Some(other),
        (Type::Zero, other) | (other, Type::Zero) => other.unit().map(|_| other),
        (Type::Count(a), Type::Count(b)) => {
            (a.dimension == b.dimension).then(|| Type::Count(a.or(b)))
        }
        _ => match left.unit().zip(right.unit()) {
            Some((a, b)) => (a.dimension == b.dimension).then(|| Type::Number(a.or(b))),
            None => (left == right).then_some(left),
        },
    }
}

/// The same type, but no longer something that adds up over time.
pub fn level(ty: Type) -> Type {
    match ty {
        Type::Count(unit) => Type::Number(unit),
        other => other,
    }
}

impl Checker<'_> {
    pub(super) fn noun(&self, ty: Type) -> String {
        match ty {
            Type::Number(unit) | Type::Count(unit) => unit.dimension.noun(),
            Type::Zero => "a number".into(),
            Type::Unknown => "an unknown".into(),
            Type::Bool => "a truth value".into(),
            Type::Text => "text".into(),
            Type::Entity(kind) => format!("one {}", self.program.vocabulary.kind(kind).name),
            Type::Set(kind) => format!("a set of {}", self.program.vocabulary.kind(kind).name),
        }
    }

    /// The common type of two operands, or an error that shows both. `verb` holds a `{}` for each.
    pub(super) fn unify(
        &mut self,
        verb: &str,
        left: (Type, Place),
        right: (Type, Place),
    ) -> Checked<Type> {
        if let Some(ty) = common(left.0, right.0).filter(|ty| !matches!(ty, Type::Set(_))) {
            return Ok(ty);
        }
        let (first, second) = (self.noun(left.0), self.noun(right.0));
        let message =
            format!("cannot {}", verb.replacen("{}", &first, 1).replacen("{}", &second, 1));
        let error = Diagnostic::new(right.1, message).label(second).also(left.1, first);
        Err(self.report(with_remedy(error, left.0, right.0)))
    }

    /// Checks that a value has the wanted type.
    pub(super) fn require(&mut self, found: Type, wanted: Type, place: Place) -> Checked<()> {
        if common(found, wanted).is_some() {
            return Ok(());
        }
        let error = Diagnostic::new(
            place,
            format!("expected {}, found {}", self.noun(wanted), self.noun(found)),
        );
        Err(self.report(with_remedy(error, wanted, found)))
    }

    pub(super) fn typed(&mut self, expr: &ast::Expr, scope: &Scope, wanted: Type) -> Checked<Expr> {
        let checked = self.expr(expr, scope)?;
        self.require(checked.ty, wanted, expr.place)?;
        Ok(checked)
    }

    pub(super) fn numeric(&mut self, ty: Type, place: Place) -> Checked<Unit> {
        self.require(ty, Type::Zero, place)?;
        Ok(ty.unit().unwrap_or_default())
    }

    /// An expression that gives entities, and their kind.
    pub(super) fn entities(&mut self, expr: &ast::Expr, scope: &Scope) -> Checked<(Expr, KindId)> {
        let checked = self.expr(expr, scope)?;
        match checked.ty {
            Type::Entity(kind) | Type::Set(kind) => Ok((checked, kind)),
            other => Err(self.report(Diagnostic::new(
                expr.place,
                format!("expected entities, found {}", self.noun(other)),
            ))),
        }
    }

    pub(super) fn kind(&mut self, name: &Name) -> Checked<KindId> {
        let vocabulary = &self.program.vocabulary;
        if let Some(kind) = vocabulary.kind_named(&name.text) {
            return Ok(kind);
        }
        let names: Vec<&str> = vocabulary.kinds.iter().map(|kind| kind.name.as_str()).collect();
        let error = Diagnostic::new(name.place, format!("unknown kind of entity `{}`", name.text))
            .help(format!("the kinds are {}", names.join(", ")))
            .suggest(&name.text, names);
        Err(self.report(error))
    }

    /// The type that a `let` or a parameter states. `float` and `int` leave the unit open, as a bare `0` does.
    pub(super) fn stated_type(&mut self, name: &Name) -> Checked<Type> {
        if let Some(kind) = self.program.vocabulary.kind_named(&name.text) {
            return Ok(Type::Entity(kind));
        }
        match name.text.to_lowercase().as_str() {
            "float" | "int" => Ok(Type::Zero),
            _ => match value_type(&name.text) {
                Some((_, value)) => Ok(value.into()),
                None => self.kind(name).map(Type::Entity),
            },
        }
    }
}

/// Reads the type of a metric, and the size of its unit.
pub fn value_type(name: &str) -> Option<(f64, ValueType)> {
    match name.to_lowercase().as_str() {
        "bool" | "boolean" => Some((1.0, ValueType::Bool)),
        "text" | "string" => Some((1.0, ValueType::Text)),
        _ => Unit::parse(name).map(|(scale, unit)| (scale, ValueType::Number(unit))),
    }
}

/// Proposes the factor that would turn `found` into `wanted`.
fn with_remedy(error: Diagnostic, wanted: Type, found: Type) -> Diagnostic {
    if matches!(found, Type::Set(_)) || matches!(wanted, Type::Set(_)) {
        return error.help("reduce the set with `sum`, `max`, `count`, `exists` or `forall`");
    }
    let Some((wanted, found)) = wanted.unit().zip(found.unit()) else { return error };
    match wanted.dimension.per(found.dimension) {
        _ if found.dimension == Dimension::NONE => error.help(format!(
            "give the number a unit, such as `{}`",
            wanted.dimension.symbol().replace("1/", "/")
        )),
        Dimension::RATE => {
            error.help("divide by a time, as in `400 MiB/s` or `rate(p.bytes_read)`")
        }
        Dimension::TIME => error.help("multiply by a time"),
        _ => error,
    }
}
