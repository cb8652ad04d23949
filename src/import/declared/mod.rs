//! Runs a reader that a rule file declares.

mod collected;
mod emit;
mod table;
mod value;

use std::collections::{HashMap, HashSet};

use minijinja::Expression;
use serde_json::Value as Json;

use super::{Lines, ParseError, Runs, json, numbered};
use crate::lang::reader::{
    DeclaredReader, ReaderRole, Selector, Step, expression_environment, placeholders,
};
use crate::model::{Data, Note};
use collected::Collected;
use table::Table;
use value::Value;

/// How many of the text's lines the reader has a pattern for.
pub fn matching_lines(reader: &DeclaredReader, text: &str) -> usize {
    text.lines().filter(|line| has_pattern_for(reader, line)).count()
}

/// The text without the lines that the reader's patterns and tables take.
pub fn lines_left_by(reader: &DeclaredReader, text: &str) -> String {
    let mut of_tables = HashSet::new();
    for (_, table) in tables(reader, text) {
        of_tables.insert(table.header_line);
        of_tables.extend(table.rows.into_iter().flat_map(|row| row.lines));
    }
    let is_left = |&(number, line): &(usize, &str)| {
        !of_tables.contains(&number) && !has_pattern_for(reader, line)
    };
    numbered(text).filter(is_left).flat_map(|(_, line)| [line, "\n"]).collect()
}

fn has_pattern_for(reader: &DeclaredReader, line: &str) -> bool {
    let mut selectors = reader.steps.iter().map(|step| &step.selector);
    selectors.any(|selector| matches!(selector, Selector::Line(pattern) if pattern.is_in(line)))
}

/// A pattern sees one line at a time, and finds one match in it, so the time is linear.
pub fn read(reader: &DeclaredReader, lines: &mut Lines<'_>) -> Runs {
    let environment = expression_environment();
    let mut expressions = HashMap::new();
    for step in &reader.steps {
        for written in step.computed.iter().map(|(_, value)| value).chain(&step.when) {
            let compiled = environment.compile_expression(&written.text).ok();
            expressions.extend(compiled.map(|compiled| (written.text.as_str(), compiled)));
        }
    }
    let collected = Collected::new(reader);
    let mut reading = Reading { reader, expressions, latest: HashMap::new(), collected };
    // By the line at which they begin.
    let mut rows: HashMap<usize, Vec<_>> = HashMap::new();
    let mut missing_headings = Vec::new();
    for (step, table) in tables(reader, lines.start) {
        missing_headings.extend(table.missing);
        for row in table.rows {
            rows.entry(row.lines.start).or_default().push((step, row));
        }
    }
    let mut end_of_row = 0;
    lines.each(|line_number, line| {
        for (step, row) in rows.remove(&line_number).unwrap_or_default() {
            end_of_row = row.lines.end;
            reading.apply(step, row.cells?, Some(line_number))?;
        }
        if line_number < end_of_row {
            return Ok(());
        }
        reading.read_line(line_number, line.trim_end())
    })?;
    if reader.steps.iter().any(|step| matches!(step.selector, Selector::Json { .. })) {
        let documents = json::documents_where(lines.start, |text| reader.detect.is_in(text))?;
        documents.iter().try_for_each(|document| reading.read_document(document))?;
    }
    let mut runs = reading.collected.finish(lines.name);
    if let Some(run) = runs.last_mut().filter(|_| !missing_headings.is_empty()) {
        let headings = missing_headings.join(" or ");
        run.note(Note::caveat(format!("The table of {} has no column {headings}.", reader.name)));
    }
    Ok(runs)
}

/// Each table that the text holds, with the step that asks for it.
fn tables<'r>(reader: &'r DeclaredReader, text: &str) -> Vec<(&'r Step, Table<'r>)> {
    let table_of = |step: &'r Step| Some((step, Table::find(step, reader.comma, text)?));
    reader.steps.iter().filter_map(table_of).collect()
}

struct Reading<'r, 'e> {
    reader: &'r DeclaredReader,
    /// By their text.
    expressions: HashMap<&'r str, Expression<'e, 'r>>,
    /// Each name's latest value, which later lines may use too.
    latest: HashMap<&'r str, Value>,
    collected: Collected<'r>,
}

/// A name, and the texts that were found for it. There are several where JSON lists repetitions.
type Found<'r> = (&'r str, Vec<String>);

impl<'r> Reading<'r, '_> {
    fn read_line(&mut self, line_number: usize, line: &str) -> Result<(), ParseError> {
        let mut is_known = false;
        for step in &self.reader.steps {
            let Selector::Line(pattern) = &step.selector else { continue };
            let Ok(regex) = pattern.regex() else { continue };
            let Some(captures) = regex.captures(line) else { continue };
            let text_of = |name| Vec::from_iter(captures.name(name).map(|it| it.as_str().into()));
            let found = regex.capture_names().flatten().map(|name| (name, text_of(name)));
            self.apply(step, found.collect(), Some(line_number))?;
            is_known = true;
        }
        if !is_known && self.reader.role == ReaderRole::Snapshot {
            self.collected.look_for_time(line);
        }
        Ok(())
    }

    fn read_document(&mut self, document: &Json) -> Result<(), ParseError> {
        let text_of = |node: &Json| match node {
            Json::Null => None,
            Json::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        for step in &self.reader.steps {
            let Selector::Json { each, values } = &step.selector else { continue };
            for item in each.query(document) {
                let found = values.iter().map(|(name, path)| {
                    (name.text.as_str(), path.query(item).into_iter().filter_map(text_of).collect())
                });
                self.apply(step, found.collect(), None)?;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        step: &'r Step,
        found: Vec<Found<'r>>,
        line: Option<usize>,
    ) -> Result<(), ParseError> {
        let mut values = self.remember(step, found);
        if let Some(condition) = &step.when
            && !self.evaluate(&condition.text).is_some_and(|result| result.is_true())
        {
            return Ok(());
        }
        for (name, template) in &step.set {
            let value = Value::read(self.reader, &self.filled_in(&template.text), "");
            self.give(&name.text, Some(value), &mut values);
        }
        for (name, expression) in &step.computed {
            let value = self.evaluate(&expression.text).and_then(Value::computed);
            self.give(&name.text, value, &mut values);
        }
        if step.starts {
            self.collected.start_anew();
        }
        if let Some(template) = &step.entity {
            self.collected.select(&self.filled_in(&template.text));
        }
        self.fill(step, values, line)
    }

    /// Takes in what was found. A unit may be one of the texts, so the numbers are read afterwards.
    fn remember(&mut self, step: &'r Step, found: Vec<Found<'r>>) -> Vec<(&'r str, Value)> {
        for (name, texts) in &found {
            match texts.first() {
                Some(text) => self.latest.insert(name, Value::of_text(text)),
                None => self.latest.remove(name),
            };
        }
        let mut values = Vec::new();
        for (name, texts) in found {
            let unit = step.units.iter().find(|(of, _)| of.text == name);
            let unit = unit.map_or_else(String::new, |(_, unit)| self.filled_in(&unit.text));
            let first = values.len();
            values.extend(texts.iter().map(|text| (name, Value::read(self.reader, text, &unit))));
            self.latest.extend(values.get(first).cloned());
        }
        values
    }

    fn give(&mut self, name: &'r str, value: Option<Value>, values: &mut Vec<(&'r str, Value)>) {
        self.latest.remove(name);
        self.latest.extend(value.clone().map(|value| (name, value)));
        values.extend(value.map(|value| (name, value)));
    }

    fn fill(
        &mut self,
        step: &Step,
        values: Vec<(&str, Value)>,
        line: Option<usize>,
    ) -> Result<(), ParseError> {
        let at_line = |error| ParseError { line, ..error };
        let time = values.iter().find(|(name, _)| *name == DeclaredReader::TIME);
        if let Some((_, time)) = time.filter(|_| self.reader.role == ReaderRole::Monitor) {
            self.collected.end_sample_at(time).map_err(at_line)?;
        }
        for (name, value) in values {
            if !self.reader.fills(step, name) {
                continue;
            }
            value.refuse_if_ambiguous().map_err(at_line)?;
            if !self.collected.has_entity() {
                let template = self.reader.entity.as_ref().map_or("run", |entity| &entity.text);
                self.collected.select(&self.filled_in(template));
            }
            self.collected.put(name, value, step.keep, line);
        }
        Ok(())
    }

    /// `None` if it uses a name that has no value.
    fn evaluate(&self, expression: &str) -> Option<minijinja::Value> {
        let variable = |(name, value): (&&str, &Value)| {
            let variable = match value.data {
                Data::Number(number) => minijinja::Value::from(number),
                _ => minijinja::Value::from(value.text.as_str()),
            };
            ((*name).to_owned(), variable)
        };
        let variables: HashMap<String, minijinja::Value> =
            self.latest.iter().map(variable).collect();
        self.expressions.get(expression)?.eval(minijinja::Value::from(variables)).ok()
    }

    fn filled_in(&self, template: &str) -> String {
        let mut filled = String::new();
        let mut rest = template;
        for name in placeholders(template) {
            let Some((before, after)) = rest.split_once(&format!("{{{name}}}")) else { break };
            filled += before;
            filled += self.latest.get(name).map_or("", |value| &value.text);
            rest = after;
        }
        filled + rest
    }
}
