//! The variables of a title or a piece of advice, checked like any other expression.

use minijinja::Environment;

use super::{Checked, Checker, Scope};
use crate::lang::ast::{Expr, ExprKind, Name};
use crate::lang::program::Template;
use crate::lang::source::Diagnostic;

impl Checker<'_> {
    pub(super) fn template(&mut self, text: &Name, scope: &Scope) -> Checked<Template> {
        let place = text.place;
        let environment = Environment::empty();
        let parsed = environment.template_from_str(&text.text).map_err(|error| {
            let detail = error.detail().unwrap_or("it does not parse");
            self.report(Diagnostic::new(place, format!("bad template: {detail}")))
        })?;
        let mut paths: Vec<String> = parsed.undeclared_variables(true).into_iter().collect();
        paths.sort();
        let variables = paths.into_iter().map(|path| {
            let mut names = path.split('.').map(str::to_owned);
            let start = Expr { kind: ExprKind::Name(names.next().unwrap_or_default()), place };
            let written = names.fold(start, |base, text| Expr {
                kind: ExprKind::Field(Box::new(base), Name { text, place }),
                place,
            });
            self.expr(&written, scope).map(|checked| (path, checked))
        });
        let variables: Vec<_> = variables.collect();
        Ok(Template {
            text: text.text.clone(),
            variables: variables.into_iter().collect::<Checked<_>>()?,
        })
    }
}
