//! Puts templates that are kept in files of their own into the rules that use them.

use super::ast::{Body, Clause, Expr, ExprKind, Item, Literal, Name};
use super::load::Loaded;
use super::references::{Purpose, ReadNamed, Reference, References};
use super::source::{Diagnostic, Place, SourceFile, Syntax};

/// Replaces advice for which there is a template, and each `file("path")` with that file's text.
///
/// The templates that it reads are added to the files, so that errors can point into them.
pub fn attach(loaded: &mut Loaded, read: ReadNamed<'_>) {
    let Loaded { items, files, references, errors, .. } = loaded;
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
                if let Err(error) = read_if_file(&mut argument.value, files, references, read) {
                    errors.push(*error);
                }
            }
        }
    }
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
    references: &mut References,
    read: ReadNamed<'_>,
) -> Result<(), Box<Diagnostic>> {
    let Some(path) = path_in_file_call(value) else { return Ok(()) };
    let from = value.place.file;
    let purpose = Purpose::Template;
    match read(&files[from], path, purpose) {
        Ok(template) => {
            references.0.push(Reference { from, to: files.len(), written: path.into(), purpose });
            files.push(template);
            *value = whole_text(files, files.len() - 1);
            Ok(())
        }
        Err(message) => {
            // With text in its place, the checker reports no second error here.
            value.kind = ExprKind::Text(Literal::plain(""));
            Err(Diagnostic::new(value.place, message).into())
        }
    }
}

fn path_in_file_call(value: &Expr) -> Option<&str> {
    let ExprKind::Call(function, arguments) = &value.kind else { return None };
    match arguments.as_slice() {
        [Expr { kind: ExprKind::Text(path), .. }] if function.text == "file" => Some(&path.text),
        _ => None,
    }
}

fn whole_text(files: &[SourceFile], index: usize) -> Expr {
    let text = &files[index].text;
    Expr { kind: ExprKind::Text(Literal::plain(text.trim())), place: Place::of_whole(index, text) }
}
