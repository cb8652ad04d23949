//! The experiments of `xio prove`: the rules that they test, their action, and its value.

use super::clauses::Clauses;
use super::signature::Variables;
use super::{Checked, Checker};
use crate::lang::ast::{Argument, Declaration, ExprKind, Name};
use crate::lang::clause_keys;
use crate::lang::experiment::{Experiment, Fix};
use crate::lang::packs::RuleSort;
use crate::lang::program::Type;
use crate::lang::source::Diagnostic;
use crate::model::Origin;

impl Checker<'_> {
    pub(super) fn experiment(
        &mut self,
        origin: Origin,
        declared: &Declaration,
    ) -> Checked<Experiment> {
        self.check_keys(&declared.body, clause_keys::OF_EXPERIMENT);
        self.refuse_blocks(&declared.body);
        let Variables { scope, signature, .. } = self.variables(origin, declared)?;
        let clauses = Clauses::of(declared, &scope);
        let condition = self.optional(&clauses, "condition", Type::Bool);
        let title = self.prose(&clauses, "title");
        let apply = self.prose(&clauses, "apply");
        let name = &declared.name;
        let proves = clauses.arguments("proves").map(|rule| self.proved_rule(rule));
        let proves: Vec<String> = proves.collect::<Checked<_>>()?;
        if proves.is_empty() {
            let error = Diagnostic::new(name.place, format!("`{}` tests no rule", name.text));
            return self.fail(error.help("name one, as in `proves: small_io_requests;`"));
        }
        let Some(written) = clauses.arguments("action").next() else {
            let error = Diagnostic::new(name.place, format!("`{}` has no action", name.text));
            return self.fail(error.help(list_of_fixes()));
        };
        let fix = self.fix(written)?;
        let value = self.action_value(fix.name(), fix.takes(), &clauses)?;
        self.warn_of_unused_lets(declared, &scope);
        Ok(Experiment {
            id: name.text.clone(),
            origin,
            proves,
            signature: signature?,
            condition: condition?,
            fix,
            value,
            title: title?,
            apply: apply?,
        })
    }

    fn proved_rule(&mut self, written: &Argument) -> Checked<String> {
        let place = written.value.place;
        let Some(rule) = bare_name(written) else {
            return self.fail(Diagnostic::new(place, "this is not the id of a rule"));
        };
        let rule = &self.qualified(RuleSort::Property, Name::new(rule, place))?.text;
        if self.globals.subjects_of(rule).is_empty() {
            let error = Diagnostic::new(place, format!("there is no rule `{rule}`"));
            return self.fail(error.suggest(rule, self.globals.property_ids()));
        }
        Ok(rule.into())
    }

    fn fix(&mut self, written: &Argument) -> Checked<Fix> {
        if let Some(fix) = Fix::ALL.into_iter().find(|fix| Some(fix.name()) == bare_name(written)) {
            return Ok(fix);
        }
        let error = Diagnostic::new(written.value.place, "this is not an experiment's action");
        self.fail(error.help(list_of_fixes()))
    }
}

fn bare_name(written: &Argument) -> Option<&str> {
    match &written.value.kind {
        ExprKind::Name(name) if written.on.is_none() => Some(name),
        _ => None,
    }
}

fn list_of_fixes() -> String {
    format!("the actions are {}", Fix::ALL.map(Fix::name).join(", "))
}
