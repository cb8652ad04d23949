//! Builds the items at the top level of a file.

use super::expr::expr;
use super::{Children, Node, Parsed, Rule, body, entity, test};
use crate::lang::ast::{Declaration, Definition, Function, Item, Mapping, Parameter};
use crate::lang::source::Place;

pub fn item(node: Node<'_>) -> Parsed<Item> {
    let (doc, inner) = documented(node)?;
    let parts = inner.children()?;
    match inner.rule() {
        Rule::import => Ok(Item::Import(inner.children()?.required()?.string())),
        Rule::constant => definition(parts).map(Item::Constant),
        Rule::function => function(parts).map(Item::Function),
        Rule::typed_global => typed_global(parts),
        Rule::entity => entity::entity(parts, doc).map(Item::Entity),
        Rule::events => events(parts),
        Rule::test => test::test(parts).map(Item::Test),
        Rule::limit => declaration(parts, doc, node.place()).map(Item::Limit),
        Rule::experiment => declaration(parts, doc, node.place()).map(Item::Experiment),
        Rule::technique => declaration(parts, doc, node.place()).map(Item::Technique),
        _ => declaration(parts, doc, node.place()).map(Item::Property),
    }
}

/// Splits a node into its `///` lines, as one text, and the declaration after them.
pub fn documented(node: Node<'_>) -> Parsed<(String, Node<'_>)> {
    let mut parts = node.children()?;
    let mut lines = Vec::new();
    while let Some(line) = parts.optional(Rule::doc) {
        lines.push(line.text()["///".len()..].trim());
    }
    Ok((lines.join(" "), parts.required()?))
}

/// `name = value` or `type name = value`.
pub fn definition(mut parts: Children<'_>) -> Parsed<Definition> {
    let first = parts.name()?;
    let second = parts.optional(Rule::name);
    let value = expr(parts.required()?)?;
    Ok(match second {
        Some(second) => Definition { type_name: Some(first), name: second.name(), value },
        None => Definition { type_name: None, name: first, value },
    })
}

fn function(mut parts: Children<'_>) -> Parsed<Function> {
    Ok(Function {
        name: parts.name()?,
        parameters: parameters(parts.required()?)?,
        body: expr(parts.required()?)?,
    })
}

/// A constant or a function that begins with its type and not with a keyword, as in C.
fn typed_global(mut parts: Children<'_>) -> Parsed<Item> {
    let type_name = Some(parts.name()?);
    let name = parts.name()?;
    let parameters = parts.optional(Rule::parameters).map(parameters).transpose()?;
    let value = expr(parts.required()?)?;
    Ok(match parameters {
        Some(parameters) => Item::Function(Function { name, parameters, body: value }),
        None => Item::Constant(Definition { type_name, name, value }),
    })
}

pub fn parameters(node: Node<'_>) -> Parsed<Vec<Parameter>> {
    node.children()?.map(parameter).collect()
}

fn parameter(node: Node<'_>) -> Parsed<Parameter> {
    let mut parts = node.children()?;
    Ok(Parameter {
        type_name: parts.name()?,
        name: parts.name()?,
        within: parts.next().map(expr).transpose()?,
    })
}

fn declaration(mut parts: Children<'_>, doc: String, place: Place) -> Parsed<Declaration> {
    Ok(Declaration {
        doc,
        name: parts.name()?,
        parameters: parameters(parts.required()?)?,
        body: parts.next().map(body::body).transpose()?.unwrap_or_default(),
        place,
    })
}

fn events(mut parts: Children<'_>) -> Parsed<Item> {
    let tool = parts.name()?;
    let mappings = parts.map(mapping).collect::<Parsed<_>>()?;
    Ok(Item::Events { tool, mappings })
}

pub fn mapping(node: Node<'_>) -> Parsed<Mapping> {
    let mut parts = node.children()?;
    let kind = parts.name()?;
    let metric = parts.name()?;
    let factor = match parts.optional(Rule::number) {
        Some(factor) => factor.number()?,
        None => 1.0,
    };
    let mut patterns = Vec::new();
    while let Some(pattern) = parts.optional(Rule::string) {
        patterns.push(pattern.string().text.to_lowercase());
    }
    let id_labels = match parts.optional(Rule::id_labels) {
        Some(labels) => labels.children()?.map(|label| label.text().into()).collect(),
        None => Vec::new(),
    };
    Ok(Mapping { kind, metric, factor, patterns, id_labels })
}
