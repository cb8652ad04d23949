//! Properties, limits and techniques, as YAML writes them.

use super::fragment::Fragment;
use super::{Content, Reader, Yaml, doc, unknown_key};
use crate::lang::ast::{
    Body, Clause, Declaration, Definition, Evidence, Expr, ExprKind, Item, Literal, Name,
};
use crate::lang::clause_keys;
use crate::lang::parse::{Parsed, Rule, body, item};

/// The keys that come before a declaration's body in ASL.
const HEAD_KEYS: &[&str] = &["name", "for", "doc"];
/// The keys of a body that are not clauses.
const BLOCK_KEYS: &[&str] = &["let", "evidence", "tests"];

impl Reader<'_> {
    pub(super) fn property(&mut self, entry: &Yaml) -> Parsed<Item> {
        self.declaration(entry).map(Item::Property)
    }

    pub(super) fn limit(&mut self, entry: &Yaml) -> Parsed<Item> {
        self.declaration(entry).map(Item::Limit)
    }

    pub(super) fn technique(&mut self, entry: &Yaml) -> Parsed<Item> {
        self.declaration(entry).map(Item::Technique)
    }

    pub(super) fn experiment(&mut self, entry: &Yaml) -> Parsed<Item> {
        self.declaration(entry).map(Item::Experiment)
    }

    fn declaration(&mut self, entry: &Yaml) -> Parsed<Declaration> {
        let name = self.name(entry)?;
        let in_brackets = self.list_fragment("(", entry.required("for")?)?.asl("\n)");
        let parameters = in_brackets.parse(Rule::lone_parameters, item::parameters)?;
        let subject = parameters.first().map(|parameter| parameter.name.text.as_str());
        let body = self.body(entry, HEAD_KEYS, subject)?;
        Ok(Declaration { doc: doc(entry)?, name, parameters, body, place: entry.place })
    }

    /// Reads all of an entry but its `head_keys`. `subject` is the rule's first parameter.
    fn body(&mut self, entry: &Yaml, head_keys: &[&str], subject: Option<&str>) -> Parsed<Body> {
        let mut body = Body::default();
        for (key, value) in entry.entries()? {
            match key.text.as_str() {
                key if head_keys.contains(&key) => {}
                "let" => body.lets = self.lets(value)?,
                "evidence" => {
                    for case in value.items() {
                        body.evidence.push(self.evidence(case, subject)?);
                    }
                }
                "tests" => {
                    for test in value.items() {
                        let test = self.test(test, subject);
                        body.tests.extend(self.ok_or_report(test));
                    }
                }
                _ => {
                    let result = self.add_clause(key, value, &mut body);
                    self.ok_or_report(result);
                }
            }
        }
        Ok(body)
    }

    fn evidence(&mut self, entry: &Yaml, subject: Option<&str>) -> Parsed<Evidence> {
        Ok(Evidence { name: self.name(entry)?, body: self.body(entry, &["name"], subject)? })
    }

    /// One map of names to values, or a list of such maps.
    fn lets(&mut self, maps: &Yaml) -> Parsed<Vec<Definition>> {
        let mut lets = Vec::new();
        for map in maps.items() {
            for (name, value) in map.entries()? {
                let definition = self.definition(name, value);
                lets.extend(self.ok_or_report(definition));
            }
        }
        Ok(lets)
    }

    fn definition(&self, name: &Name, value: &Yaml) -> Parsed<Definition> {
        self.assignment("", name, value)?
            .parse_statement(Rule::lone_definition, |node| item::definition(node.children()?))
    }

    fn add_clause(&self, key: &Name, value: &Yaml, body: &mut Body) -> Parsed<()> {
        let key_text = key.text.as_str();
        if clause_keys::TAKING_TEXT.contains(&key_text) {
            body.clauses.push(Clause::with_value(key.clone(), text_or_file(value)?));
            return Ok(());
        }
        let known = clause_keys::all();
        if !known.contains(&key_text) {
            return Err(unknown_key(key, &[HEAD_KEYS, BLOCK_KEYS, &known].concat()));
        }
        let start = self.fragment("", key).asl(": ");
        let clause = match (&value.content, key_text) {
            (Content::Map(entries), "condition") => named_conditions(start, entries)?,
            (Content::Map(entries), "confidence" | "severity") => guarded_values(start, entries)?,
            (Content::List(_), _) if clause_keys::TAKING_LISTS.contains(&key_text) => {
                self.list_fragment(&format!("{key_text}: "), value)?
            }
            _ => start.value(&value.text()?),
        };
        clause.parse_statement(Rule::lone_clause, |node| body::add_clause(node.children()?, body))
    }
}

/// A text as it stands, or `{ file: path }`, which ASL writes as `file("path")`.
fn text_or_file(value: &Yaml) -> Parsed<Expr> {
    let Some(path) = value.get("file") else { return text(value) };
    let call = ExprKind::Call(Name::new("file", value.place), vec![text(path)?]);
    Ok(Expr { kind: call, place: value.place })
}

fn text(value: &Yaml) -> Parsed<Expr> {
    let Name { text, place } = value.text()?;
    Ok(Expr { kind: ExprKind::Text(Literal::plain(text.trim())), place })
}

/// Adds `(name) (condition) or (name) (condition)`.
fn named_conditions<'s>(
    mut clause: Fragment<'s>,
    entries: &[(Name, Yaml)],
) -> Parsed<Fragment<'s>> {
    for (index, (name, condition)) in entries.iter().enumerate() {
        if index > 0 {
            clause = clause.asl("\n or ");
        }
        clause = clause.asl("(").value(name).asl(") (").value(&condition.text()?).asl("\n)");
    }
    Ok(clause)
}

/// Adds `max((name) -> (value), (name) -> (value))`.
fn guarded_values<'s>(mut clause: Fragment<'s>, entries: &[(Name, Yaml)]) -> Parsed<Fragment<'s>> {
    clause = clause.asl("max(");
    for (index, (name, value)) in entries.iter().enumerate() {
        if index > 0 {
            clause = clause.asl("\n, ");
        }
        clause = clause.asl("(").value(name).asl(") -> (").value(&value.text()?).asl("\n)");
    }
    Ok(clause.asl(")"))
}
