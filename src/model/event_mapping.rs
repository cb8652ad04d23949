//! Which of a tool's own events make up a metric, as an `events` table in the rules says.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::vocabulary::MetricId;

/// Fills a metric with the sum of a tool's events that match one of the patterns.
#[derive(Debug, Serialize, Deserialize)]
pub struct EventMapping {
    pub tool: String,
    /// They are in lower case, and `*` stands for any text.
    pub patterns: Vec<String>,
    pub metric: MetricId,
    pub factor: f64,
    /// The labels of a Prometheus series that make its entity's id. If empty, xio chooses them.
    /// For other tools, `unit` gives each numbered unit of a socket an entity.
    pub id_labels: Vec<String>,
}

impl EventMapping {
    /// The event's name must be in lower case.
    pub fn matches(&self, event: &str) -> bool {
        self.patterns.iter().any(|pattern| glob_matches(pattern, event))
    }

    /// For a Prometheus series, a pattern may test labels too: `name{label=value,label=value}`.
    pub fn matches_series(&self, name: &str, labels: &BTreeMap<String, String>) -> bool {
        let name = name.to_lowercase();
        self.patterns.iter().any(|pattern| {
            let (name_pattern, tests) =
                pattern.trim_end_matches('}').split_once('{').unwrap_or((pattern, ""));
            let mut tests = tests.split(',').filter_map(|test| test.split_once('='));
            glob_matches(name_pattern, &name)
                && tests.all(|(label, value)| label_matches(labels, label, value))
        })
    }
}

fn label_matches(labels: &BTreeMap<String, String>, label: &str, value_pattern: &str) -> bool {
    let found = labels.iter().find(|(name, _)| name.eq_ignore_ascii_case(label.trim()));
    let Some((_, value)) = found else { return false };
    glob_matches(value_pattern.trim().trim_matches('"'), &value.to_lowercase())
}

fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((prefix, after_first_star)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, suffix) = after_first_star.rsplit_once('*').unwrap_or(("", after_first_star));
    let Some(mut rest) = text.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix))
    else {
        return false;
    };
    for part in middle.split('*') {
        let Some((_, after_part)) = rest.split_once(part) else { return false };
        rest = after_part;
    }
    true
}
