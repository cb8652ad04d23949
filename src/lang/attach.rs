//! Puts templates that are kept in files of their own into the rules that use them.

use super::ast::{Body, Clause, Expr, ExprKind, Item, Name};
use super::source::{Diagnostic, Place, SourceFile, Syntax};
use crate::model::Origin;

/// Reads the template that a rule file names, or says why not.
pub type ReadTemplate<'r> = &'r dyn Fn(&SourceFile, &str) -> Result<SourceFile, String>;

fn whole(index: usize, file: &SourceFile) -> Expr {
    Expr {
        kind: ExprKind::Text(file.text.trim().into()),
        place: Place { file: index, start: 0, end: file.text.len() },
    }
}

pub fn attach(
    items: &mut [(Origin, Item)],
    files: &mut Vec<SourceFile>,
    read: ReadTemplate<'_>,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (_, item) in items {
        let (Item::Property(declared) | Item::Limit(declared) | Item::Technique(declared)) = item
        else {
            continue;
        };
        let advice = Syntax::Advice { rule: declared.name.text.clone() };
        if let Some(index) = files.iter().position(|file| file.syntax == advice) {
            replace_advice(&mut declared.body, whole(index, &files[index]));
        }
        let Body { clauses, evidence, .. } = &mut declared.body;
        let clauses =
            clauses.iter_mut().chain(evidence.iter_mut().flat_map(|(_, body)| &mut body.clauses));
        for (value, _) in clauses.flat_map(|clause| &mut clause.arguments) {
            let ExprKind::Call(function, arguments) = &value.kind else { continue };
            let ("file", [Expr { kind: ExprKind::Text(path), .. }]) =
                (function.text.as_str(), &arguments[..])
            else {
                continue;
            };
            *value = match read(&files[value.place.file], path) {
                Ok(file) => {
                    files.push(file);
                    whole(files.len() - 1, &files[files.len() - 1])
                }
                Err(message) => {
                    errors.push(Diagnostic::new(value.place, message));
                    Expr { kind: ExprKind::Text(String::new()), place: value.place }
                }
            };
        }
    }
    errors
}

fn replace_advice(body: &mut Body, advice: Expr) {
    for clauses in
        body.evidence.iter_mut().map(|(_, own)| &mut own.clauses).chain([&mut body.clauses])
    {
        clauses.retain(|clause| clause.key.text != "advice");
    }
    body.clauses.push(Clause {
        key: Name { text: "advice".into(), place: advice.place },
        arguments: vec![(advice, None)],
    });
}
