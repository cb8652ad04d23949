//! Puts templates that are kept in files of their own into the rules that use them.

use super::ast::{Body, Clause, Expr, ExprKind, Item, Name};
use super::source::{Diagnostic, Place, SourceFile, Syntax};
use crate::model::Origin;

/// Reads the template that a rule file names, or says why not.
pub type ReadTemplate<'r> = &'r dyn Fn(&SourceFile, &str) -> Result<SourceFile, String>;

/// Replaces advice for which `files` has a template, and each `file("path")` with that file's text.
///
/// The templates that it reads are added to `files`, so that errors can point into them.
pub fn attach(
    items: &mut [(Origin, Item)],
    files: &mut Vec<SourceFile>,
    read: ReadTemplate<'_>,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (_, item) in items {
        let (Item::Property(rule)
        | Item::Limit(rule)
        | Item::Technique(rule)
        | Item::Experiment(rule)) = item
        else {
            continue;
        };
        let advice = Syntax::Advice { rule: rule.name.text.clone() };
        if let Some(index) = files.iter().position(|file| file.syntax == advice) {
            replace_advice(&mut rule.body, whole_text(files, index));
        }
        for clause in clause_lists(&mut rule.body).flatten() {
            for argument in &mut clause.arguments {
                if let Err(error) = read_if_file(&mut argument.value, files, read) {
                    errors.push(*error);
                }
            }
        }
    }
    errors
}

/// A rule's own clauses, and those of each of its kinds of evidence.
fn clause_lists(body: &mut Body) -> impl Iterator<Item = &mut Vec<Clause>> {
    let of_evidence = body.evidence.iter_mut().map(|evidence| &mut evidence.body.clauses);
    std::iter::once(&mut body.clauses).chain(of_evidence)
}

fn replace_advice(body: &mut Body, advice: Expr) {
    for clauses in clause_lists(body) {
        clauses.retain(|clause| clause.key.text != "advice");
    }
    body.clauses.push(Clause::with_value(Name::new("advice", advice.place), advice));
}

fn read_if_file(
    value: &mut Expr,
    files: &mut Vec<SourceFile>,
    read: ReadTemplate<'_>,
) -> Result<(), Box<Diagnostic>> {
    let Some(path) = path_in_file_call(value) else { return Ok(()) };
    match read(&files[value.place.file], path) {
        Ok(template) => {
            files.push(template);
            *value = whole_text(files, files.len() - 1);
            Ok(())
        }
        Err(message) => {
            // With text in its place, the checker reports no second error here.
            value.kind = ExprKind::Text(String::new());
            Err(Diagnostic::new(value.place, message).into())
        }
    }
}

fn path_in_file_call(value: &Expr) -> Option<&str> {
    let ExprKind::Call(function, arguments) = &value.kind else { return None };
    match arguments.as_slice() {
        [Expr { kind: ExprKind::Text(path), .. }] if function.text == "file" => Some(path),
        _ => None,
    }
}

fn whole_text(files: &[SourceFile], index: usize) -> Expr {
    let text = &files[index].text;
    Expr { kind: ExprKind::Text(text.trim().into()), place: Place::of_whole(index, text) }
}
