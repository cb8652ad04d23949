//! A rule's tests, as YAML writes them.

use super::{Content, Reader, Yaml, unknown_key};
use crate::lang::ast::{ExprKind, Given, Item, Literal, Name, Setting, Test, TestFiles};
use crate::lang::parse::{Parsed, Rule, test};

const KEYS: [&str; 7] = ["name", "given", "inputs", "text", "baseline", "set", "expect"];

impl Reader<'_> {
    /// A test that stands outside any property.
    pub(super) fn lone_test(&mut self, entry: &Yaml) -> Parsed<Item> {
        self.test(entry, None).map(Item::Test)
    }

    /// `subject` is the first parameter of the property that the test is in.
    pub(super) fn test(&mut self, entry: &Yaml, subject: Option<&str>) -> Parsed<Test> {
        let mut given = Vec::new();
        let mut files = TestFiles::default();
        for (key, value) in entry.entries()? {
            match key.text.as_str() {
                "name" | "expect" => {}
                "given" => {
                    for (path, value) in value.entries()? {
                        let setting = self.setting(path, value, subject);
                        given.extend(self.ok_or_report(setting));
                    }
                }
                "inputs" => files.inputs = texts(value)?,
                "text" => files.texts = texts(value)?,
                "baseline" => files.baselines = texts(value)?,
                "set" => files.settings = command_line_settings(value)?,
                _ => return Err(unknown_key(key, &KEYS)),
            }
        }
        let expect = self.fragment("expect ", &entry.required("expect")?.text()?);
        let expectation = expect.parse_statement(Rule::lone_expect, test::expectation)?;
        Ok(Test { name: entry.required("name")?.text()?, given, files, expectation })
    }

    /// A path without a dot names a metric of the subject.
    fn setting(&self, path: &Name, value: &Yaml, subject: Option<&str>) -> Parsed<Setting> {
        let prefix = match subject {
            Some(subject) if !path.text.contains('.') => format!("{subject}."),
            _ => String::new(),
        };
        let start = self.fragment(&prefix, path).asl(" = ");
        let whole = match &value.content {
            Content::List(_) => start.asl("[").list(value)?.asl("]"),
            _ => start.value(&value.text()?),
        };
        let mut setting = whole.parse(Rule::lone_setting, test::setting)?;
        // YAML takes the quotes off a text, so the grammar has read a quoted word as a name.
        if let Given::Value(value) = &mut setting.value
            && self.source[..value.place.start].ends_with(['"', '\''])
            && let ExprKind::Name(word) = &value.kind
        {
            value.kind = ExprKind::Text(Literal::plain(word));
        }
        Ok(setting)
    }
}

fn texts(list: &Yaml) -> Parsed<Vec<Name>> {
    list.items().iter().map(Yaml::text).collect()
}

/// Each as `--set` takes it, from a map or from a list of `name=value`.
fn command_line_settings(settings: &Yaml) -> Parsed<Vec<Name>> {
    let Content::Map(entries) = &settings.content else { return texts(settings) };
    let mut joined = Vec::new();
    for (name, value) in entries {
        joined.push(Name::new(format!("{}={}", name.text, value.text()?.text), name.place));
    }
    Ok(joined)
}
