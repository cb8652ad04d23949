//! Diagnoses and metrics as text and JSON, through minijinja over `templates/`.

mod build;
mod filters;
mod json;
mod metrics;
mod prose;
mod text;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

pub use json::{
    Evidence, Finding, Interval, Limit, NotChecked, Passed, Report, Site, Subject, Value,
};
pub use metrics::{Samples, metrics_json, metrics_text};
pub use prose::Renderer;
pub use text::{Colour, Detail, printable};

/// A template that failed, and why.
#[derive(Debug)]
pub struct RenderError {
    pub template: String,
    pub cause: String,
}

macro_rules! pages {
    ($($constant:ident: $name:literal),* $(,)?) => {
        $(pub const $constant: Page = Page { name: $name, text: include_str!(concat!("../../templates/", $name)) };)*
    };
}

pages! {
    DIAGNOSIS: "diagnosis.txt",
    METRICS: "metrics.txt",
    RULE_LIST: "rule_list.txt",
    RULE: "rule.txt",
    RULE_TESTS: "rule_tests.txt",
}

/// One of the built-in templates.
pub struct Page {
    name: &'static str,
    text: &'static str,
}

impl Page {
    pub fn render(&self, view: &impl Serialize) -> Result<String, RenderError> {
        let render = || {
            let mut environment = environment();
            environment.set_syntax(
                SyntaxConfig::builder()
                    .trim_blocks(true)
                    .lstrip_blocks(true)
                    .keep_trailing_newline(true)
                    .build()?,
            );
            environment.render_str(self.text, Serde(view))
        };
        render()
            .map_err(|error| RenderError { template: self.name.into(), cause: error.to_string() })
    }
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    filters::add_to(&mut environment);
    environment
}
