//! Declarations.

use super::expr::expr;
use super::{Children, Node, Parsed, Rule};
use crate::lang::ast::{
    Body, Clause, Declaration, Definition, Entity, Function, Given, Item, Mapping, Metric,
    Parameter, Relation, Route, Setting, Test, Verdict,
};
use crate::model::{Cardinality, Nature};

pub fn item(node: Node<'_>) -> Parsed<Item> {
    let place = node.place();
    let (doc, node) = documented(node)?;
    let rule = node.rule();
    let mut parts = node.children()?;
    Ok(match rule {
        Rule::constant => Item::Constant(definition(parts)?),
        Rule::function => Item::Function(Function {
            name: parts.name()?,
            parameters: parameters(parts.required()?)?,
            body: expr(parts.required()?)?,
        }),
        Rule::entity => Item::Entity(entity(parts)?),
        Rule::events => Item::Events {
            tool: parts.name()?,
            mappings: parts.map(mapping).collect::<Parsed<_>>()?,
        },
        Rule::test => Item::Test(test(parts)?),
        _ => {
            let (name, parameters) = (parts.name()?, parameters(parts.required()?)?);
            let declaration =
                Declaration { doc, name, parameters, body: body(parts.required()?)?, place };
            if rule == Rule::limit { Item::Limit(declaration) } else { Item::Property(declaration) }
        }
    })
}

/// Splits off the `///` lines before a declaration.
fn documented(node: Node<'_>) -> Parsed<(String, Node<'_>)> {
    let mut parts = node.children()?;
    let lines: Vec<&str> = std::iter::from_fn(|| parts.optional(Rule::doc))
        .map(|line| line.text()[3..].trim())
        .collect();
    Ok((lines.join(" "), parts.required()?))
}

fn definition(mut parts: Children<'_>) -> Parsed<Definition> {
    let first = parts.name()?;
    let (type_name, name) = match parts.optional(Rule::name) {
        Some(second) => (Some(first), second.name()),
        None => (None, first),
    };
    Ok(Definition { type_name, name, value: expr(parts.required()?)? })
}

fn parameters(node: Node<'_>) -> Parsed<Vec<Parameter>> {
    let parameter = |node: Node<'_>| {
        let mut parts = node.children()?;
        Ok(Parameter {
            type_name: parts.name()?,
            name: parts.name()?,
            within: parts.next().map(expr).transpose()?,
        })
    };
    node.children()?.map(parameter).collect()
}

fn entity(mut members: Children<'_>) -> Parsed<Entity> {
    let mut entity = Entity {
        name: members.name()?,
        metrics: Vec::new(),
        relations: Vec::new(),
        path: Vec::new(),
        summary: None,
    };
    for member in members {
        let (_, member) = documented(member)?;
        let rule = member.rule();
        let mut parts = member.children()?;
        match rule {
            Rule::metric => entity.metrics.push(metric(parts)?),
            Rule::relation => entity.relations.push(relation(parts)?),
            Rule::path => entity.path.extend(parts.map(|part| part.name())),
            _ => entity.summary = Some(parts.required()?.string()),
        }
    }
    Ok(entity)
}

fn metric(mut parts: Children<'_>) -> Parsed<Metric> {
    let nature = match parts.required()?.text().to_lowercase().as_str() {
        "counter" => Nature::Counter,
        "gauge" => Nature::Gauge,
        "fact" => Nature::Fact,
        _ => Nature::Derived,
    };
    Ok(Metric {
        nature,
        name: parts.name()?,
        type_name: parts.name()?,
        formula: parts.next().map(expr).transpose()?,
    })
}

fn cardinality(node: &Node<'_>) -> Cardinality {
    if node.text().eq_ignore_ascii_case("one") { Cardinality::One } else { Cardinality::Many }
}

fn relation(mut parts: Children<'_>) -> Parsed<Relation> {
    let inverse = |node: Node<'_>| -> Parsed<_> {
        let mut parts = node.children()?;
        Ok((cardinality(&parts.required()?), parts.name()?))
    };
    Ok(Relation {
        cardinality: cardinality(&parts.required()?),
        name: parts.name()?,
        target: parts.name()?,
        inverse: parts.optional(Rule::inverse).map(inverse).transpose()?,
        route: parts.next().map(route).transpose()?,
    })
}

fn route(node: Node<'_>) -> Parsed<Route> {
    let rule = node.rule();
    if rule == Rule::name {
        return Ok(Route::Step(node.name()));
    }
    let mut parts = node.children()?;
    if rule == Rule::step {
        let inner = route(parts.required()?)?;
        return Ok(if parts.next().is_some() { Route::Repeat(Box::new(inner)) } else { inner });
    }
    let routes = parts.map(route).collect::<Parsed<_>>()?;
    Ok(if rule == Rule::steps { Route::Sequence(routes) } else { Route::Union(routes) })
}

fn mapping(node: Node<'_>) -> Parsed<Mapping> {
    let mut parts = node.children()?;
    Ok(Mapping {
        kind: parts.name()?,
        metric: parts.name()?,
        factor: parts.optional(Rule::number).map_or(Ok(1.0), |factor| factor.number())?,
        patterns: parts.map(|pattern| pattern.string().text.to_lowercase()).collect(),
    })
}

fn body(node: Node<'_>) -> Parsed<Body> {
    let mut whole = Body::default();
    for statement in node.children()? {
        let rule = statement.rule();
        let mut parts = statement.children()?;
        match rule {
            Rule::lets => {
                for part in parts {
                    whole.lets.push(definition(part.children()?)?);
                }
            }
            Rule::evidence => whole.evidence.push((parts.name()?, body(parts.required()?)?)),
            Rule::test => whole.tests.push(test(parts)?),
            _ => whole.clauses.push(clause(parts)?),
        }
    }
    Ok(whole)
}

fn clause(mut parts: Children<'_>) -> Parsed<Clause> {
    let mut key = parts.name()?;
    key.text.make_ascii_lowercase();
    let argument = |node: Node<'_>| {
        let mut parts = node.children()?;
        Ok((expr(parts.required()?)?, parts.next().map(expr).transpose()?))
    };
    Ok(Clause { key, arguments: parts.map(argument).collect::<Parsed<_>>()? })
}

fn test(mut parts: Children<'_>) -> Parsed<Test> {
    let name = parts.required()?.string();
    let mut given = Vec::new();
    while let Some(settings) = parts.optional(Rule::given) {
        for node in settings.children()? {
            given.push(setting(node.children()?)?);
        }
    }
    let mut expect = parts.required()?.children()?;
    let verdict = expect.optional(Rule::verdict).and_then(|node| {
        Verdict::ALL.into_iter().find(|verdict| verdict.words().eq_ignore_ascii_case(node.text()))
    });
    Ok(Test { name, given, verdict, check: expect.next().map(expr).transpose()? })
}

fn setting(mut parts: Children<'_>) -> Parsed<Setting> {
    let mut hops = Vec::new();
    while let Some(hop) = parts.optional(Rule::hop) {
        let mut hop = hop.children()?;
        hops.push((
            hop.name()?,
            hop.next().and_then(|index| index.text().parse().ok()).unwrap_or(0),
        ));
    }
    let value = match parts.optional(Rule::samples) {
        Some(samples) => Given::Samples(samples.children()?.map(expr).collect::<Parsed<_>>()?),
        None => Given::Value(expr(parts.required()?)?),
    };
    Ok(Setting { hops, value })
}
