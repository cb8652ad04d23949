//! The keys of the clauses that each kind of declaration takes. docs/language.md describes them.

/// These belong to a property as a whole.
pub const OF_PROPERTY: &[&str] = &["applies", "source", "how", "topic", "tags"];

/// These stand in a property or in one of its kinds of evidence.
pub const OF_CASE: &[&str] = &[
    "from",
    "until",
    "where",
    "when",
    "condition",
    "confidence",
    "severity",
    "gain",
    "gain_spread",
    "level",
    "discounts",
    "unsized",
    "title",
    "advice",
    "explains",
    "silences",
    "lifts",
];

pub const OF_LIMIT: &[&str] = &["applies", "title", "load", "capacity", "unit"];

pub const OF_TECHNIQUE: &[&str] = &["applies", "condition", "action", "value", "gain", "title"];

pub const OF_EXPERIMENT: &[&str] =
    &["proves", "applies", "condition", "action", "value", "title", "apply"];

/// These take several values, and may be repeated.
pub const TAKING_LISTS: &[&str] = &["tags", "where", "explains", "silences", "lifts", "proves"];

/// These take text, which YAML writes without ASL's quotes.
pub const TAKING_TEXT: &[&str] =
    &["title", "advice", "how", "source", "topic", "unsized", "unit", "apply"];

/// Every key, once.
pub fn all() -> Vec<&'static str> {
    let mut keys = Vec::new();
    for key in [OF_PROPERTY, OF_CASE, OF_LIMIT, OF_TECHNIQUE, OF_EXPERIMENT].concat() {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}
