//! The templates that lay out a whole output, and a user's replacements for them.

use std::collections::HashMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error};
use serde::Serialize;

use super::{RenderError, filters, sandbox};

/// What a user's replacement may run and write.
const MAX_STEPS: u64 = 10_000_000;
const MAX_BYTES: usize = 64 << 20;

/// One of the built-in templates.
pub struct Page {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! page {
    ($name:literal) => {
        Page { name: $name, text: include_str!(concat!("../../templates/", $name)) }
    };
}

pub const DIAGNOSIS: Page = page!("diagnosis.txt");
pub const MARKDOWN: Page = page!("diagnosis.md");
pub const JUNIT: Page = page!("junit.xml");
pub const HTML: Page = page!("html/diagnosis.html");
pub const EXPOSITION: Page = page!("diagnosis.prom");
pub const COMPARISON: Page = page!("comparison.txt");
pub const COMPARISON_MARKDOWN: Page = page!("comparison.md");
pub const COMPARISON_HTML: Page = page!("html/comparison.html");
pub const WATCH: Page = page!("watch.txt");
pub const TUNING: Page = page!("tuning.txt");
pub const EXPLANATION: Page = page!("explanation.txt");
pub const METRICS: Page = page!("metrics.txt");
pub const RULE_LIST: Page = page!("rule_list.txt");
pub const RULE_CATALOGUE: Page = page!("rule_list.md");
pub const RULE: Page = page!("rule.txt");
pub const RULE_TESTS: Page = page!("rule_tests.txt");
pub const VOCABULARY: Page = page!("vocabulary.txt");
pub const VOCABULARY_CATALOGUE: Page = page!("vocabulary.md");
pub const CALIBRATION: Page = page!("calibration.txt");
pub const PREDICTION: Page = page!("prediction.txt");
pub const DOCTOR: Page = page!("doctor.txt");
pub const SELF_TEST: Page = page!("self_test.txt");
pub const TOPOLOGY: Page = page!("topology.txt");
pub const TOPOLOGY_GRAPH: Page = page!("topology.dot");
pub const STARTER_ASL: Page = page!("starter.asl");
pub const STARTER_YAML: Page = page!("starter.yaml");
pub const RULE_FROM_RUN_YAML: Page = page!("rule_from_run.yaml");
pub const RULE_FROM_RUN_ASL: Page = page!("rule_from_run.asl");

/// The pages that `--templates` may replace.
pub const REPLACEABLE: [Page; 3] = [DIAGNOSIS, MARKDOWN, JUNIT];

/// The phrases that any page may import, under the name `words`.
const WORDS: Page = page!("words.txt");

/// What the HTML pages extend and include.
const HTML_PARTS: [Page; 20] = [
    page!("html/frame.html"),
    page!("html/widgets.html"),
    page!("html/data_path.html"),
    page!("html/limits.html"),
    page!("html/timelines.html"),
    page!("html/findings.html"),
    page!("html/plots.html"),
    page!("html/programs.html"),
    page!("html/heat_map.html"),
    page!("html/tables.html"),
    page!("html/style/page.css"),
    page!("html/style/data_path.css"),
    page!("html/style/pictures.css"),
    page!("html/style/programs.css"),
    page!("html/script/page.js"),
    page!("html/script/tables.js"),
    page!("html/script/plots.js"),
    page!("html/script/timelines.js"),
    page!("html/script/flame.js"),
    page!("html/script/heat_map.js"),
];

/// A user's templates, by the name of the page that each replaces.
#[derive(Debug, Default)]
pub struct Pages(pub HashMap<&'static str, String>);

impl Page {
    pub fn render(&self, view: &impl Serialize) -> Result<String, RenderError> {
        self.render_built_in(view).map_err(|error| RenderError::new(self.name, &error))
    }

    fn render_built_in(&self, view: &impl Serialize) -> Result<String, Error> {
        let is_html = self.name.ends_with(".html");
        let environment = if is_html { html_environment()? } else { environment()? };
        sandbox::render(&environment, self.text, Serde(view), usize::MAX)
    }
}

impl Pages {
    /// Compiles each template, so that a mistake shows before a long run and not after it.
    pub fn check(&self) -> Result<(), RenderError> {
        for (name, text) in &self.0 {
            compile(text).map_err(|error| RenderError::new(name, &error))?;
        }
        Ok(())
    }

    /// Renders the user's replacement for a page, or else the page itself.
    pub fn render(&self, page: &Page, view: &impl Serialize) -> Result<String, RenderError> {
        let Some(text) = self.0.get(page.name) else { return page.render(view) };
        render_replacement(text, view).map_err(|error| RenderError::new(page.name, &error))
    }
}

fn compile(text: &str) -> Result<(), Error> {
    environment()?.template_from_str(text)?;
    Ok(())
}

fn render_replacement(text: &str, view: &impl Serialize) -> Result<String, Error> {
    let mut environment = environment()?;
    environment.set_fuel(Some(MAX_STEPS));
    sandbox::limit_padding(&mut environment);
    sandbox::render(&environment, text, Serde(view), MAX_BYTES)
}

fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = filters::environment();
    filters::add_page_filters(&mut environment);
    // A line that holds only a block's tag leaves nothing in the output.
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;
    environment.set_syntax(syntax);
    environment.add_template("words", WORDS.text)?;
    Ok(environment)
}

/// Every value is escaped, and control characters are spelled out.
fn html_environment() -> Result<Environment<'static>, Error> {
    let mut environment = environment()?;
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_formatter(|output, _, value| {
        let text = value.to_string();
        let escaped = if value.is_safe() { text } else { filters::xml(&text) };
        Ok(output.write_str(&escaped)?)
    });
    environment.add_filter("amount", filters::amount);
    // A template's escaping is fixed when it is added, so the shared phrases are added again.
    environment.add_template("words", WORDS.text)?;
    for part in HTML_PARTS {
        environment.add_template(part.name, part.text)?;
    }
    Ok(environment)
}
