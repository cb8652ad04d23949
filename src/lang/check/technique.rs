//! Tuning techniques: their action, what it is done to, and its value.

use super::property::Clauses;
use super::{Checked, Checker, Reported};
use crate::lang::ast::{self, Declaration, ExprKind};
use crate::lang::program::Type;
use crate::lang::source::Diagnostic;
use crate::lang::technique::{Action, Takes, Technique};
use crate::model::{Origin, Unit};

const KEYS: [&str; 6] = ["applies", "condition", "action", "value", "gain", "title"];

impl Checker<'_> {
    pub(super) fn technique(
        &mut self,
        origin: Origin,
        declared: &Declaration,
    ) -> Checked<Technique> {
        self.keys(&declared.body, &KEYS);
        self.only_clauses(&declared.body, None);
        let (signature, scope) = self.signature(origin, declared)?;
        let clauses =
            Clauses { owner: &declared.name, bodies: vec![&declared.body], scope: &scope };
        let condition = self.required(&clauses, "condition", Type::Bool);
        let (gain, title) = (
            self.optional(&clauses, "gain", Type::Number(Unit::PLAIN)),
            self.prose(&clauses, "title"),
        );
        let listed = format!("the actions are {}", Action::ALL.map(Action::name).join(", "));
        let Some((written, on)) = clauses.all("action").find_map(|clause| clause.arguments.first())
        else {
            let name = &declared.name;
            return Err(self.report(
                Diagnostic::new(name.place, format!("`{}` has no action", name.text)).help(listed),
            ));
        };
        let known = |action: &Action| matches!(&written.kind, ExprKind::Name(name) if name == action.name());
        let Some(action) = Action::ALL.into_iter().find(known) else {
            return Err(
                self.report(Diagnostic::new(written.place, "this is not an action").help(listed))
            );
        };
        let (kind, takes) = action.signature();
        let entity = |checker: &Self, kind| {
            checker.program.vocabulary.kind_with_id(kind).map(Type::Entity).ok_or(Reported)
        };
        let subject = ast::Expr {
            kind: ExprKind::Name(declared.parameters[0].name.text.clone()),
            place: written.place,
        };
        let on = on.as_ref().unwrap_or(&subject);
        let (set, found) = self.entities(on, &scope)?;
        self.require(Type::Entity(found), entity(self, kind)?, on.place)?;
        let wanted = match (takes, clauses.value("value")) {
            (Takes::Nothing, None) => None,
            (Takes::Nothing, Some(value)) => {
                return Err(self.report(Diagnostic::new(
                    value.place,
                    format!("`{}` takes no value", action.name()),
                )));
            }
            (Takes::Size, _) => Some(Type::Number(Unit::BYTES)),
            (Takes::Number, _) => Some(Type::Number(Unit::PLAIN)),
            (Takes::Place(kind), _) => Some(entity(self, kind)?),
        };
        let value = wanted.map(|wanted| self.required(&clauses, "value", wanted)).transpose()?;
        self.warn_of_unused_lets(declared, &scope);
        Ok(Technique {
            id: declared.name.text.clone(),
            signature: signature?,
            condition: condition?,
            action,
            on: set,
            value,
            gain: gain?,
            title: title?,
        })
    }
}
