//! The names that the built-in rules declare, as Rust constants.

use std::collections::BTreeSet;

use crate::lang::snake_case::snake_case;
use crate::lang::{Rule, Token};

#[derive(Default)]
pub struct Names {
    kinds: BTreeSet<String>,
    metrics: BTreeSet<String>,
    relations: BTreeSet<String>,
    constants: BTreeSet<String>,
}

impl Names {
    /// Adds the names that one file declares.
    pub fn add(&mut self, tokens: &[Token], text: &str) {
        for (index, token) in tokens.iter().enumerate() {
            let name = || first_name(&tokens[index..], text).to_owned();
            match token.rule {
                Rule::entity => self.kinds.insert(snake_case(&name())),
                Rule::metric => self.metrics.insert(name()),
                Rule::relation | Rule::inverse => self.relations.insert(name()),
                Rule::constant => self.constants.insert(name()),
                _ => continue,
            };
        }
    }

    /// The four modules that `src/model/names.rs` includes.
    pub fn to_rust(&self) -> String {
        [
            module("kind", &self.kinds, None),
            module("metric", &self.metrics, Some("MetricName")),
            module("relation", &self.relations, Some("RelationName")),
            module("constant", &self.constants, Some("ConstantName")),
        ]
        .concat()
    }
}

/// The first name in a declaration is the one that it declares.
fn first_name<'t>(declaration: &[Token], text: &'t str) -> &'t str {
    let name = declaration.iter().find(|token| token.rule == Rule::name);
    &text[name.expect("the grammar gives each declaration a name").range()]
}

/// A constant for each name: a `&str`, or one inside the type called `wrapper`.
fn module(module: &str, names: &BTreeSet<String>, wrapper: Option<&str>) -> String {
    let mut code = format!("#[allow(dead_code)]\npub mod {module} {{\n");
    for name in names {
        let type_and_value = match wrapper {
            Some(wrapper) => format!("super::{wrapper} = super::{wrapper}({name:?})"),
            None => format!("&str = {name:?}"),
        };
        code += &format!("pub const {}: {type_and_value};\n", name.to_uppercase());
    }
    code + "}\n"
}
