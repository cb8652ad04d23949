//! The variables of a title or a piece of advice, checked like any other expression.

use minijinja::Environment;

use super::{Checked, Checker, Scope, template_cost};
use crate::lang::ast::{Expr, ExprKind, Name};
use crate::lang::program::Template;
use crate::lang::source::{Diagnostic, Place};
use crate::model::Origin;

impl Checker<'_> {
    pub(super) fn template(&mut self, text: &Name, scope: &Scope) -> Checked<Template> {
        let (place, file) = (text.place, &self.files[text.place.file]);
        let environment = Environment::empty();
        let parsed = environment.template_from_str(&text.text).map_err(|error| {
            let detail = error.detail().unwrap_or("it does not parse");
            self.report(Diagnostic::new(place, format!("bad template: {detail}")))
        })?;
        if file.origin == Origin::User {
            template_cost::check(&text.text).map_err(|(message, help)| {
                self.report(Diagnostic::new(place, message).help(help))
            })?;
        }
        let mut paths: Vec<String> = parsed.undeclared_variables(true).into_iter().collect();
        paths.retain(|path| path != "range");
        paths.sort();
        let variables = paths.into_iter().map(|path| {
            let place = find(&file.text, place, &path).unwrap_or(place);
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

/// Where a name first stands as a word inside a tag.
fn find(source: &str, template: Place, name: &str) -> Option<Place> {
    let (text, is_part) = (&source[template.range()], |c: char| c.is_alphanumeric() || c == '_');
    let in_tag = |start: usize| text[..start].rfind('{') > text[..start].rfind('}');
    let (start, _) = text.match_indices(name).find(|&(start, _)| {
        !text[..start].ends_with(is_part)
            && !text[start + name.len()..].starts_with(is_part)
            && in_tag(start)
    })?;
    Some(Place {
        start: template.start + start,
        end: template.start + start + name.len(),
        ..template
    })
}
