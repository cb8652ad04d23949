//! The YAML spelling of rule files.
//!
//! The structure is YAML's. Each value is put into a small piece of ASL (a `fragment`), so that one
//! grammar parses both spellings.

mod declaration;
mod entity;
mod fragment;
mod places;
mod reader;
mod test;
mod tree;

pub use tree::{Content, Yaml, unknown_key};

use super::{Outcome, Parsed, Rule, item};
use crate::lang::ast::{Item, Name};
use crate::lang::source::{Diagnostic, Place};
use crate::lang::{rating, runtime};
use fragment::Fragment;

pub const SECTIONS: [&str; 13] = [
    "import",
    "properties",
    "limits",
    "techniques",
    "experiments",
    "constants",
    "functions",
    "entities",
    "events",
    "runtimes",
    "ratings",
    "readers",
    "tests",
];

pub fn parse(file: usize, text: &str) -> Outcome {
    let mut reader = Reader { source: text, outcome: Outcome::default() };
    let result = Yaml::read(file, text).and_then(|document| reader.document(&document));
    reader.ok_or_report(result);
    reader.outcome
}

struct Reader<'s> {
    /// The text of the whole file.
    source: &'s str,
    outcome: Outcome,
}

impl<'s> Reader<'s> {
    fn document(&mut self, document: &Yaml) -> Parsed<()> {
        // A file that is only a list holds properties.
        if let Content::List(_) = document.content {
            self.add_list(document, Self::property);
            return Ok(());
        }
        for (key, section) in document.entries()? {
            match key.text.as_str() {
                "import" => self.add_list(section, |_, path| Ok(Item::Import(path.text()?))),
                "properties" => self.add_list(section, Self::property),
                "limits" => self.add_list(section, Self::limit),
                "experiments" => self.add_list(section, Self::experiment),
                "techniques" => self.add_list(section, Self::technique),
                "entities" => self.add_list(section, Self::entity),
                "readers" => self.add_list(section, Self::declared_reader),
                "tests" => self.add_list(section, Self::lone_test),
                "constants" => self.add_map(section, Self::constant),
                "functions" => self.add_map(section, Self::function),
                "events" => self.add_map(section, Self::events),
                "runtimes" => self.add_runtimes(section)?,
                "ratings" => self.add_ratings(section)?,
                _ => self.outcome.errors.push(*unknown_key(key, &SECTIONS)),
            }
        }
        Ok(())
    }

    /// Adds a section that is a list of items.
    fn add_list(&mut self, section: &Yaml, read: fn(&mut Self, &Yaml) -> Parsed<Item>) {
        for entry in section.items() {
            self.add_item(entry.place, |reader| read(reader, entry));
        }
    }

    /// Adds a section whose keys are the names of its items.
    fn add_map(&mut self, section: &Yaml, read: fn(&Self, &Name, &Yaml) -> Parsed<Item>) {
        for (name, value) in self.ok_or_report(section.entries()).unwrap_or_default() {
            self.add_item(name.place, |reader| read(reader, name, value));
        }
    }

    /// A runtime holds no ASL, so serde reads it.
    fn add_runtimes(&mut self, section: &Yaml) -> Parsed<()> {
        let mistake =
            |error| tree::serde_error(section.place.file, self.source, "bad runtime", &error);
        let runtimes = runtime::read(self.source).map_err(mistake)?;
        for (runtime, entry) in runtimes.into_iter().zip(section.items()) {
            self.outcome.items.push(Item::Runtime { runtime: runtime.into(), place: entry.place });
        }
        Ok(())
    }

    /// A rating holds no ASL either.
    fn add_ratings(&mut self, section: &Yaml) -> Parsed<()> {
        let mistake =
            |error| tree::serde_error(section.place.file, self.source, "bad rating", &error);
        let ratings = rating::read(self.source).map_err(mistake)?;
        for (rating, entry) in ratings.into_iter().zip(section.items()) {
            match rating.mistake() {
                Some(mistake) => {
                    self.outcome.errors.push(Diagnostic::new(entry.place.beginning(), mistake));
                }
                None => self.outcome.items.push(Item::Rating(rating.into())),
            }
        }
        Ok(())
    }

    /// An item with an error in any of its parts is left out, as in ASL.
    fn add_item(&mut self, place: Place, read: impl FnOnce(&mut Self) -> Parsed<Item>) {
        let earlier_errors = self.outcome.errors.len();
        let result = read(self);
        match self.ok_or_report(result) {
            Some(item) if self.outcome.errors.len() == earlier_errors => {
                self.outcome.items.push(item);
            }
            _ => self.outcome.lost.push(place),
        }
    }

    /// Notes an error and goes on, so that one run reports them all.
    fn ok_or_report<T>(&mut self, result: Parsed<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.outcome.errors.push(*error);
                None
            }
        }
    }

    fn constant(&self, name: &Name, value: &Yaml) -> Parsed<Item> {
        self.assignment("const ", name, value)?.parse_statement(Rule::lone_item, item::item)
    }

    /// The key holds the parameters too, as in `half(float x)`.
    fn function(&self, head: &Name, value: &Yaml) -> Parsed<Item> {
        self.assignment("function ", head, value)?.parse_statement(Rule::lone_item, item::item)
    }

    fn events(&self, tool: &Name, lines: &Yaml) -> Parsed<Item> {
        let mut mappings = Vec::new();
        for line in lines.items() {
            let fragment = self.fragment("", &line.text()?);
            mappings.push(fragment.parse_statement(Rule::lone_mapping, item::mapping)?);
        }
        Ok(Item::Events { tool: tool.clone(), mappings })
    }

    /// An entry's `name`, which must be one that ASL could write.
    fn name(&self, entry: &Yaml) -> Parsed<Name> {
        let written = entry.required("name")?.text()?;
        let parsed = self.fragment("", &written).parse(Rule::lone_name, |node| Ok(node.name()));
        parsed.map_err(|_| {
            let error = Diagnostic::new(written.place, "a name holds only letters, digits and `_`");
            error.help("write it like tiny_reads").into()
        })
    }

    /// The ASL `prefix`, and then a value.
    fn fragment(&self, prefix: &str, value: &Name) -> Fragment<'s> {
        Fragment::new(self.source, value.place).asl(prefix).value(value)
    }

    /// The ASL `prefix`, and then one value or a list of them with commas between.
    fn list_fragment(&self, prefix: &str, list: &Yaml) -> Parsed<Fragment<'s>> {
        Fragment::new(self.source, list.place).asl(prefix).list(list)
    }

    /// `keyword name = value`.
    fn assignment(&self, keyword: &str, name: &Name, value: &Yaml) -> Parsed<Fragment<'s>> {
        Ok(self.fragment(keyword, name).asl(" = ").value(&value.text()?))
    }
}

/// An entry's `doc`, on one line. It is empty if there is none.
fn doc(entry: &Yaml) -> Parsed<String> {
    let Some(doc) = entry.get("doc") else { return Ok(String::new()) };
    Ok(doc.text()?.text.split_whitespace().collect::<Vec<_>>().join(" "))
}
