//! The variables of a title or a piece of advice, checked like any other expression.

use minijinja::Environment;

use super::{Checked, Checker, Scope, template_cost};
use crate::lang::ast::{Expr, ExprKind, Name};
use crate::lang::program::{Template, Type};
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
            let checked = self.expr(&written, scope)?;
            let is_quantity =
                file.origin == Origin::User && matches!(checked.ty, Type::Number(_) | Type::Zero);
            if is_quantity
                && uses(&text.text, &path).any(|start| is_operand(&text.text, start, path.len()))
            {
                let error = Diagnostic::new(
                    place,
                    format!("`{path}` is a quantity, which a template can only print"),
                );
                return Err(self.report(error.help(format!(
                    "work it out in a `let`, or write `{path} | number`, which is in base units"
                ))));
            }
            Ok((path, checked))
        });
        let variables: Vec<_> = variables.collect();
        Ok(Template {
            text: text.text.clone(),
            variables: variables.into_iter().collect::<Checked<_>>()?,
        })
    }
}

/// Where a name stands as a word inside a tag.
fn uses<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = usize> + 't {
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    text.match_indices(name).map(|(start, _)| start).filter(move |&start| {
        !text[..start].ends_with(is_part)
            && !text[start + name.len()..].starts_with(is_part)
            && text[..start].rfind('{') > text[..start].rfind('}')
    })
}

/// minijinja would compare it as text, and fail to compute with it.
fn is_operand(text: &str, start: usize, length: usize) -> bool {
    const OPERATORS: [&str; 9] = ["<", ">", "<=", ">=", "==", "!=", "+", "*", "/"];
    let (before, after) = (text[..start].trim_end(), text[start + length..].trim_start());
    match after.strip_prefix('|') {
        Some(filter) => ["round", "int", "float", "abs"]
            .iter()
            .any(|name| filter.trim_start().starts_with(name)),
        None => {
            OPERATORS.iter().any(|sign| after.starts_with(sign) || before.ends_with(sign))
                || (after.starts_with('-') && !after.starts_with("-%") && !after.starts_with("-}"))
                || before.ends_with(" -")
        }
    }
}

fn find(source: &str, template: Place, name: &str) -> Option<Place> {
    let start = uses(&source[template.range()], name).next()?;
    Some(Place {
        start: template.start + start,
        end: template.start + start + name.len(),
        ..template
    })
}
