//! Renders a rule's title and advice with this run's figures.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, ValueKind};
use minijinja::{Environment, Value};

use super::RenderError;
use super::pages::render_up_to;
use super::text::printable;
use crate::engine::{Prose, Shown};

/// Instructions that one template may run, so that a loop in a user's ends.
const FUEL: u64 = 20_000;
const MAX_BYTES: usize = 64 << 10;

pub struct Renderer(Environment<'static>);

impl Default for Renderer {
    fn default() -> Self {
        let mut environment = super::environment();
        super::filters::bound(&mut environment, MAX_BYTES);
        environment.set_fuel(Some(FUEL));
        environment.set_formatter(|out, state, value| match value.kind() {
            ValueKind::Bool => Ok(write!(out, "{}", value.is_true())?),
            ValueKind::Seq => Ok(write!(
                out,
                "{}",
                value.try_iter()?.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
            )?),
            _ => minijinja::escape_formatter(out, state, value),
        });
        Self(environment)
    }
}

impl Renderer {
    /// Lines run together into paragraphs. `Try:` starts a new one, and an indented line stays as it is.
    pub fn render(&self, prose: &Prose) -> Result<String, RenderError> {
        let mut root = Named::default();
        for (path, shown) in &prose.values {
            path.split('.')
                .fold(&mut root, |parent, name| parent.fields.entry(name.into()).or_default())
                .own = Some(shown.clone());
        }
        let context = Value::from_pairs(
            root.fields.iter().map(|(name, field)| (name.clone(), field.value())),
        );
        let rendered = render_up_to(&self.0, &prose.template, context, MAX_BYTES);
        let rendered = rendered.map_err(|error| {
            RenderError::new(prose.template.lines().next().unwrap_or_default(), &error)
        })?;
        let (mut text, mut after_command) = (String::new(), false);
        for line in rendered.lines().filter(|line| !line.trim().is_empty()) {
            let (is_command, words) = (line.starts_with("  "), printable(line.trim()));
            text += match () {
                () if text.is_empty() => "",
                () if is_command => "\n  ",
                () if after_command || words.starts_with("Try:") => "\n",
                () => " ",
            };
            text += &words;
            after_command = is_command;
        }
        Ok(text)
    }
}

/// A name in a template: it may have a value, fields, or both.
#[derive(Clone, Debug, Default)]
pub struct Named {
    own: Option<Shown>,
    fields: BTreeMap<String, Named>,
}

impl Named {
    fn value(&self) -> Value {
        match &self.own {
            Some(Shown::Bool(truth)) => Value::from(*truth),
            Some(Shown::List(ids)) => ids.iter().map(|id| printable(id)).collect(),
            Some(Shown::Text(text)) if self.fields.is_empty() => Value::from(printable(text)),
            _ => Value::from_object(self.clone()),
        }
    }

    /// In base units.
    pub fn number(&self) -> Option<f64> {
        if let Some(Shown::Quantity(quantity)) = self.own { Some(quantity.value) } else { None }
    }
}

impl Object for Named {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.fields.get(key.as_str()?).map(Self::value)
    }

    /// `{% if x %}` asks whether x is known.
    fn is_true(self: &Arc<Self>) -> bool {
        self.own != Some(Shown::Unknown)
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.own.as_ref().map(super::text::words).unwrap_or_default())
    }
}
