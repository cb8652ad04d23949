//! Tells apart the rules of one name in several packs, as `storage/slow` and `network/slow`.

use std::collections::HashMap;
use std::path::Path;

use super::ast::{Declaration, Item, Name};
use super::references::shared_components;
use super::source::SourceFile;
use crate::model::Origin;

/// Each sort has ids of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuleSort {
    Property,
    Limit,
    /// A technique or an experiment, which no other rule names.
    Other,
}

/// A rule whose id has its pack's name before it.
pub struct Renamed {
    pub sort: RuleSort,
    /// The id as its file has it.
    pub written: String,
    pub id: Name,
}

/// A pack is named by the first folder or file in which the paths of the namesakes differ.
pub fn qualify(items: &mut [(Origin, Item)], files: &[SourceFile]) -> Vec<Renamed> {
    let mut by_id: HashMap<(RuleSort, String), Vec<&mut Declaration>> = HashMap::new();
    for (_, item) in items.iter_mut().filter(|(origin, _)| *origin == Origin::User) {
        let (sort, rule) = match item {
            Item::Property(rule) => (RuleSort::Property, rule),
            Item::Limit(rule) => (RuleSort::Limit, rule),
            Item::Technique(rule) | Item::Experiment(rule) => (RuleSort::Other, rule),
            _ => continue,
        };
        by_id.entry((sort, rule.name.text.clone())).or_default().push(rule);
    }
    let mut renamed = Vec::new();
    for ((sort, written), namesakes) in by_id {
        if !collide(sort, &namesakes) {
            continue;
        }
        let paths: Vec<&str> =
            namesakes.iter().map(|rule| files[rule.place.file].name.as_str()).collect();
        let shared = shared_components(&paths);
        for (rule, path) in namesakes.into_iter().zip(paths) {
            let pack = Path::new(Path::new(path).iter().nth(shared).unwrap_or_default());
            rule.name.text = format!("{}/{written}", pack.with_extension("").display());
            renamed.push(Renamed { sort, written: written.clone(), id: rule.name.clone() });
        }
    }
    renamed
}

/// One property may be declared for several kinds of subject, and in several files.
fn collide(sort: RuleSort, namesakes: &[&mut Declaration]) -> bool {
    let mut first_files = HashMap::new();
    namesakes.iter().any(|rule| {
        let subject = rule.parameters.first().filter(|_| sort == RuleSort::Property);
        let kind = subject.map(|subject| &subject.type_name.text);
        *first_files.entry(kind).or_insert(rule.place.file) != rule.place.file
    })
}
