//! The table in `rules/report/figures.yaml`: what a report draws, and what a comparison compares.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::builtin;

const PATH: &str = "rules/report/figures.yaml";

/// It is parsed on first use, because most reports draw nothing.
pub static TABLE: LazyLock<Table> = LazyLock::new(|| builtin::parsed_table(PATH));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub lanes: Vec<Spec>,
    pub tables: Vec<Source>,
    pub drives: Vec<Source>,
    pub heat_maps: Source,
    pub fleet_heat_maps: Source,
    /// The name of each colour of a thread's time, with the metrics that it stands for.
    pub budget: IndexMap<String, Vec<String>>,
    pub machine: Source,
    pub source_endings: Vec<String>,
    /// The rules that the diagram marks at each place, if their subject is no device.
    pub marks: IndexMap<Place, Vec<String>>,
    /// For each kind of entity, the metrics that make up its configuration.
    pub settings: IndexMap<String, Vec<String>>,
}

/// One timeline. It draws the first of its sources that has samples.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub title: String,
    pub from: Vec<Source>,
}

/// Metrics of one kind of entity that a timeline or a table shows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub kind: String,
    /// Each metric, with the name of its curve or its column.
    pub metrics: IndexMap<String, String>,
    /// A metric that must be true of an entity for it to be drawn.
    pub only: Option<String>,
    /// When many entities become one curve, it shows the largest and not their sum.
    #[serde(default)]
    pub peak: bool,
}

/// A part of the data path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Cores,
    Cache,
    Memory,
    Disk,
    Nic,
}

#[cfg(test)]
mod tests {
    use super::TABLE;
    use crate::model::{Activity, Origin, kind};

    #[test]
    fn the_table_names_only_what_the_rules_declare() {
        let program = crate::Rules::built_in().unwrap().program;
        let assert_declared = |kind: &str, metric: &str| {
            let id = program.vocabulary.kind_with_id(kind).unwrap();
            let found = program.vocabulary.metric_named(id, metric, Origin::BuiltIn);
            assert!(found.is_some(), "{kind}.{metric}");
        };
        assert!(!TABLE.lanes.is_empty());
        let lanes = TABLE.lanes.iter().flat_map(|lane| &lane.from);
        let single = [&TABLE.heat_maps, &TABLE.fleet_heat_maps, &TABLE.machine];
        for source in lanes.chain(&TABLE.tables).chain(&TABLE.drives).chain(single) {
            for metric in source.metrics.keys().chain(&source.only) {
                assert_declared(&source.kind, metric);
            }
        }
        for (kind, metrics) in &TABLE.settings {
            for metric in metrics {
                assert_declared(kind, metric);
            }
        }
        let budgeted: Vec<&String> = TABLE.budget.values().flatten().collect();
        budgeted.iter().for_each(|metric| assert_declared(kind::THREAD, metric));
        for activity in Activity::ALL {
            assert!(budgeted.iter().any(|name| **name == activity.metric()), "{activity:?}");
        }
        for rule in TABLE.marks.values().flatten() {
            assert!(program.properties.iter().any(|property| property.id == *rule), "{rule}");
        }
    }
}
