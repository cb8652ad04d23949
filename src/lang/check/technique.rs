//! Tuning techniques: their action, what it is done to, and its value.

use super::clauses::Clauses;
use super::signature::Variables;
use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, Argument, Declaration, ExprKind, Name};
use crate::lang::clause_keys;
use crate::lang::program::{Expr, Type};
use crate::lang::source::Diagnostic;
use crate::lang::technique::{Action, Takes, Technique};
use crate::model::{Origin, Unit};

impl Checker<'_> {
    pub(super) fn technique(
        &mut self,
        origin: Origin,
        declared: &Declaration,
    ) -> Checked<Technique> {
        self.check_keys(&declared.body, clause_keys::OF_TECHNIQUE);
        self.refuse_blocks(&declared.body);
        let Variables { scope, signature, .. } = self.variables(origin, declared)?;
        let clauses = Clauses::of(declared, &scope);
        let condition = self.required(&clauses, "condition", Type::Bool);
        let gain = self.optional(&clauses, "gain", Type::PLAIN);
        let title = self.prose(&clauses, "title");
        let Some(written) = clauses.arguments("action").next() else {
            let name = &declared.name;
            let error = Diagnostic::new(name.place, format!("`{}` has no action", name.text));
            return self.fail(error.help(list_of_actions()));
        };
        let action = self.action(&written.value)?;
        let on = self.acted_on(action, written, &scope)?;
        let value = self.action_value(action.name(), action.takes(), &clauses)?;
        self.warn_of_unused_lets(declared, &scope);
        Ok(Technique {
            id: declared.name.text.clone(),
            signature: signature?,
            condition: condition?,
            action,
            on,
            value,
            gain: gain?,
            title: title?,
        })
    }

    fn action(&mut self, written: &ast::Expr) -> Checked<Action> {
        if let ExprKind::Name(name) = &written.kind
            && let Some(action) = Action::ALL.into_iter().find(|action| action.name() == name)
        {
            return Ok(action);
        }
        self.fail(Diagnostic::new(written.place, "this is not an action").help(list_of_actions()))
    }

    /// The entities after `on`, or else the subject. They must be of the action's kind.
    fn acted_on(&mut self, action: Action, written: &Argument, scope: &Scope) -> Checked<Expr> {
        let subject = Name::new(scope.subject_name().unwrap_or_default(), written.value.place);
        let subject = ast::Expr::name(subject);
        let on = written.on.as_ref().unwrap_or(&subject);
        let (entities, found) = self.entities(on, scope)?;
        let wanted = self.built_in_kind(action.target_kind())?;
        self.require(Type::Entity(found), Type::Entity(wanted), on.place)?;
        Ok(entities)
    }

    pub(super) fn action_value(
        &mut self,
        action: &str,
        takes: Takes,
        clauses: &Clauses<'_>,
    ) -> Checked<Option<Expr>> {
        let wanted = match takes {
            Takes::Size => Type::Number(Unit::BYTES),
            Takes::Number => Type::PLAIN,
            Takes::Entity(kind) => Type::Entity(self.built_in_kind(kind)?),
            Takes::Nothing => {
                let Some(value) = clauses.value("value") else { return Ok(None) };
                let message = format!("`{action}` takes no value");
                return self.fail(Diagnostic::new(value.place, message));
            }
        };
        self.required(clauses, "value", wanted).map(Some)
    }
}

fn list_of_actions() -> String {
    format!("the actions are {}", Action::ALL.map(Action::name).join(", "))
}
