//! Checks a user's reader: its patterns and expressions, and its names against the vocabulary.

use std::collections::HashSet;
use std::sync::Arc;

use super::Checker;
use crate::lang::ast::Name;
use crate::lang::reader::{
    DeclaredReader, LinePattern, Selector, Step, expression_environment, placeholders, split_entity,
};
use crate::lang::source::Diagnostic;
use crate::model::{KindId, kind, nearest};

impl Checker<'_> {
    pub(super) fn reader(&mut self, reader: &Arc<DeclaredReader>) {
        let earlier_errors = self.errors.len();
        self.line_pattern(&reader.detect);
        for step in &reader.steps {
            if let Selector::Line(pattern) = &step.selector {
                self.line_pattern(pattern);
            }
        }
        // A pattern with an error has no groups, so every use of them would be an error too.
        if self.errors.len() > earlier_errors {
            return;
        }
        let given: HashSet<String> =
            reader.steps.iter().flat_map(Step::names).map(|name| name.text).collect();
        let mut kinds = Vec::new();
        match &reader.entity {
            Some(entity) => kinds.extend(self.kind_of_template(entity, &given)),
            None => kinds.extend(self.program.vocabulary.kind_with_id(kind::EXPERIMENT)),
        }
        for entity in reader.steps.iter().filter_map(|step| step.entity.as_ref()) {
            kinds.extend(self.kind_of_template(entity, &given));
        }
        for step in &reader.steps {
            self.reader_step(reader, step, &kinds, &given);
        }
        for total in &reader.totals {
            self.refuse_ungiven(&total.text, total, &given);
        }
        self.program.user_readers.push(Arc::clone(reader));
    }

    fn line_pattern(&mut self, pattern: &LinePattern) {
        let Err(error) = pattern.regex() else { return };
        self.report(super::bad_pattern(pattern.source.place, error));
    }

    fn kind_of_template(&mut self, entity: &Name, given: &HashSet<String>) -> Option<KindId> {
        self.refuse_ungiven_placeholders(entity, given);
        let (kind, _) = split_entity(&entity.text);
        let vocabulary = &self.program.vocabulary;
        let found = vocabulary.kind_with_id(&kind);
        if found.is_none() {
            let error = Diagnostic::new(entity.place, format!("unknown kind of entity `{kind}`"))
                .help("write `run`, `host`, or `kind:id` as in 'job:{name}'")
                .suggest(&kind, vocabulary.kinds.iter().map(|kind| kind.id.as_str()));
            self.report(error);
        }
        found
    }

    /// `kinds` are those that a step without an entity of its own may be about.
    fn reader_step(
        &mut self,
        reader: &DeclaredReader,
        step: &Step,
        kinds: &[KindId],
        given: &HashSet<String>,
    ) {
        let own_kind = |entity: &Name| {
            Vec::from_iter(self.program.vocabulary.kind_with_id(&split_entity(&entity.text).0))
        };
        let kinds = step.entity.as_ref().map_or_else(|| kinds.to_vec(), own_kind);
        for name in step.names() {
            if reader.fills(step, &name.text) && !kinds.is_empty() {
                self.filled_name(&name, &kinds);
            }
        }
        for (name, template) in step.units.iter().chain(&step.set) {
            self.refuse_ungiven(&name.text, name, given);
            self.refuse_ungiven_placeholders(template, given);
        }
        for expression in step.computed.iter().map(|(_, value)| value).chain(&step.when) {
            self.reader_expression(expression, given);
        }
    }

    /// A name that is nearly a metric's is surely misspelt. Any other may be meant.
    fn filled_name(&mut self, name: &Name, kinds: &[KindId]) {
        let vocabulary = &self.program.vocabulary;
        let members = || kinds.iter().flat_map(|&kind| vocabulary.member_names(kind));
        if members().any(|member| member == name.text) {
            return;
        }
        let kind = &vocabulary.kind(kinds[kinds.len() - 1]).id;
        let message = format!("`{}` is no metric of a {kind}", name.text);
        let diagnostic = Diagnostic::new(name.place, message);
        if let Some(meant) = nearest(&name.text, members()) {
            let error = diagnostic.help(format!("did you mean `{meant}`?"));
            self.errors.push(error);
        } else {
            let help = "declare it under `entities`, or begin its name with `_` to leave it out";
            self.warnings.push(diagnostic.help(help));
        }
    }

    fn reader_expression(&mut self, written: &Name, given: &HashSet<String>) {
        match expression_environment().compile_expression(&written.text) {
            Ok(expression) => {
                for name in expression.undeclared_variables(false) {
                    self.refuse_ungiven(&name, written, given);
                }
            }
            Err(error) => {
                let cause = error.detail().unwrap_or("it cannot be read");
                self.report(Diagnostic::new(written.place, format!("bad expression: {cause}")));
            }
        }
    }

    fn refuse_ungiven_placeholders(&mut self, template: &Name, given: &HashSet<String>) {
        for name in placeholders(&template.text) {
            self.refuse_ungiven(name, template, given);
        }
    }

    fn refuse_ungiven(&mut self, name: &str, written: &Name, given: &HashSet<String>) {
        if !given.contains(name) {
            let message = format!("no group or value of this reader is called `{name}`");
            let error = Diagnostic::new(written.place, message);
            self.report(error.suggest(name, given.iter().map(String::as_str)));
        }
    }
}
