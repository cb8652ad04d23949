//! Looks up the `key: value;` clauses of a body, and checks their keys and their values.

use super::{Checked, Checker, Scope};
use crate::lang::ast::{
    self, Argument, Body, Clause, Declaration, Evidence, ExprKind, Literal, Name,
};
use crate::lang::clause_keys;
use crate::lang::program::{Expr, Template, Type};
use crate::lang::source::{Diagnostic, Place};

/// The clauses in force in a declaration, or in one of a property's kinds of evidence.
pub struct Clauses<'b> {
    /// The name that an error about a missing clause points at.
    owner: &'b Name,
    own: &'b [Clause],
    /// Those of the property, which a kind of evidence has unless it has its own.
    inherited: &'b [Clause],
    pub scope: &'b Scope,
}

impl<'b> Clauses<'b> {
    pub fn of(declaration: &'b Declaration, scope: &'b Scope) -> Self {
        Self { owner: &declaration.name, own: &declaration.body.clauses, inherited: &[], scope }
    }

    /// The clauses in force in one of this property's kinds of evidence.
    pub fn within(&self, evidence: &'b Evidence) -> Self {
        Self {
            owner: &evidence.name,
            own: &evidence.body.clauses,
            inherited: self.own,
            scope: self.scope,
        }
    }

    /// The arguments of every clause with this key.
    pub fn arguments(&self, key: &str) -> impl Iterator<Item = &'b Argument> {
        let clauses = self.own.iter().chain(self.inherited);
        clauses.filter(move |clause| clause.key.text == key).flat_map(|clause| &clause.arguments)
    }

    pub fn value(&self, key: &str) -> Option<&'b ast::Expr> {
        self.arguments(key).next().map(|argument| &argument.value)
    }
}

impl Checker<'_> {
    /// Reports each clause that is not allowed here, is repeated, or has too many values.
    pub(super) fn check_keys(&mut self, body: &Body, allowed: &[&str]) {
        for (index, clause) in body.clauses.iter().enumerate() {
            let key = &clause.key;
            if !allowed.contains(&key.text.as_str()) {
                let error = Diagnostic::new(key.place, format!("unknown clause `{}`", key.text))
                    .help(format!("the clauses here are {}", allowed.join(", ")))
                    .suggest(&key.text, allowed.iter().copied());
                self.report(error);
            } else if !clause_keys::TAKING_LISTS.contains(&key.text.as_str()) {
                self.check_single_value(clause, &body.clauses[..index]);
            }
        }
    }

    fn check_single_value(&mut self, clause: &Clause, earlier: &[Clause]) {
        let key = &clause.key;
        if let Some(first) = earlier.iter().find(|other| other.key.text == key.text) {
            self.report_duplicate(key, first.key.place);
            return;
        }
        let is_single = match clause.arguments.as_slice() {
            [only] => only.on.is_none() || key.text == "action",
            _ => false,
        };
        if !is_single {
            self.report(Diagnostic::new(key.place, format!("`{}` takes one value", key.text)));
        }
    }

    /// Reports the evidence and the tests in a body that is not a property's own.
    pub(super) fn refuse_blocks(&mut self, body: &Body) {
        for evidence in &body.evidence {
            self.report_misplaced(&evidence.name);
        }
        for test in &body.tests {
            self.report_misplaced(&test.name);
        }
    }

    pub(super) fn report_misplaced(&mut self, name: &Name) {
        let error = Diagnostic::new(name.place, "this cannot stand here");
        self.report(error.help("put it directly inside a property"));
    }

    pub(super) fn optional(
        &mut self,
        clauses: &Clauses<'_>,
        key: &str,
        wanted: Type,
    ) -> Checked<Option<Expr>> {
        clauses.value(key).map(|value| self.typed(value, clauses.scope, wanted)).transpose()
    }

    pub(super) fn required(
        &mut self,
        clauses: &Clauses<'_>,
        key: &str,
        wanted: Type,
    ) -> Checked<Expr> {
        let Some(value) = clauses.value(key) else {
            let owner = clauses.owner;
            let error = Diagnostic::new(owner.place, format!("`{}` has no {key}", owner.text));
            return self.fail(error.help(format!("add `{key}: ...;`")));
        };
        self.typed(value, clauses.scope, wanted)
    }

    /// A clause whose text is shown as it stands.
    pub(super) fn text(&mut self, clauses: &Clauses<'_>, key: &str) -> Checked<Option<String>> {
        Ok(self.quoted(clauses, key)?.map(|quoted| quoted.text))
    }

    /// A clause whose text is a template.
    pub(super) fn prose(&mut self, clauses: &Clauses<'_>, key: &str) -> Checked<Option<Template>> {
        self.quoted(clauses, key)?.map(|text| self.template(&text, clauses.scope)).transpose()
    }

    /// Text in quotes, or a constant that is.
    fn quoted(&mut self, clauses: &Clauses<'_>, key: &str) -> Checked<Option<Name>> {
        let Some(written) = clauses.value(key) else { return Ok(None) };
        match self.literal(written, clauses.scope)? {
            Some((literal, place)) => Ok(Some(Name::new(literal.text, place))),
            None => {
                self.fail(Diagnostic::new(written.place, format!("`{key}` takes text in quotes")))
            }
        }
    }

    /// The text that is written here, or in the constant that is named here, with its place.
    pub(super) fn literal(
        &mut self,
        written: &ast::Expr,
        scope: &Scope,
    ) -> Checked<Option<(Literal, Place)>> {
        let mut value = written;
        if let ExprKind::Name(name) = &written.kind
            && let Some((_, constant)) =
                self.constant_named(&Name::new(name, written.place), scope)?
        {
            value = &constant.value;
        }
        let ExprKind::Text(literal) = &value.kind else { return Ok(None) };
        Ok(Some((literal.clone(), value.place)))
    }

    /// A value that must be a bare name, such as a tag.
    pub(super) fn word(&mut self, written: &ast::Expr) -> Checked<Name> {
        match &written.kind {
            ExprKind::Name(text) => Ok(Name::new(text, written.place)),
            _ => self.fail(Diagnostic::new(written.place, "expected a name")),
        }
    }
}
