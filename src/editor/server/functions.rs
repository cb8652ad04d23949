//! What an editor says of the functions that no rule file declares.

use crate::lang::{is_part_of_word, native_function_names};

/// How each is written, and what it gives.
const FUNCTIONS: &[(&str, &str)] = &[
    ("known(x)", "Whether `x` has a value. It is never unknown."),
    ("rate(counter)", "Its count a second, over the time that it was counted."),
    ("min(a, b, ...)", "The least. Over a set: `min(d.iops where d in Disk)`."),
    ("max(a, b, ...)", "The greatest. Over a set: `max(d.iops where d in Disk)`."),
    ("abs(x)", "The value without its sign."),
    ("ceil(x)", "The least whole number that is not below `x`."),
    ("floor(x)", "The greatest whole number that is not above `x`."),
    ("sqrt(x)", "The square root of a plain number."),
    ("log(x, base)", "The logarithm of a plain number. Without a base it is the natural one."),
    ("pow(x, exponent)", "`x` to a power. It may have a unit if the exponent is 1, 2, 3 or 4."),
    ("offset(x, time)", "`x` as it was this long before."),
    ("lookup(x, key, value, ...)", "The value for `x`. It is unknown if no key fits."),
    ("min_over_time(x)", "The least of its samples."),
    ("max_over_time(x)", "The greatest of its samples."),
    ("avg_over_time(x)", "The mean of its samples."),
    (
        "percentile_over_time(x, 95%)",
        "The value that `x` is at or under for this share of the time.",
    ),
    ("median_over_time(x)", "The value that `x` is at or under for half of the time."),
    ("stddev_over_time(x)", "The standard deviation of its samples."),
    ("trend(x)", "How much `x` rises in a second, on the straight line that fits it best."),
    ("longest_time(test)", "The longest unbroken time for which the test held."),
    ("before_step(x)", "The mean before the one step that fits `x` best."),
    ("after_step(x)", "The mean after the one step that fits `x` best."),
    ("time_to_step(x)", "The time before the one step that fits `x` best."),
    ("share_of_time(test)", "The share of the time for which the test held."),
    ("count_over_time(test)", "The number of samples in which the test held."),
    ("condition(rule, subject)", "The same as `holds`."),
    (
        "holds(rule, subject)",
        "Whether that rule holds. It is unknown where the rule is not checked.",
    ),
    ("confidence(rule, subject)", "That rule's own confidence."),
    ("severity(rule, subject)", "That rule's own severity."),
    ("baseline(x)", "The mean of `x` over the baseline's runs."),
    ("baseline_min(x)", "The least of `x` over the baseline's runs."),
    ("baseline_max(x)", "The greatest of `x` over the baseline's runs."),
    ("unique(set)", "The only member. It is unknown unless there is exactly one."),
    ("matches(text, pattern)", "Whether the regular expression is found anywhere in the text."),
    ("first(d in set with test)", "The first member that passes."),
    ("sum(x where d in set)", "The sum. `sum_known` skips the members that have no value."),
    ("avg(x where d in set)", "The mean. `avg_known` skips the members that have no value."),
    (
        "median(x where d in set)",
        "The middle value. `median_known` skips the members that have none.",
    ),
    ("percentile(x where d in set, 95%)", "The value at this rank among the members."),
    ("stddev(x where d in set)", "The standard deviation among the members."),
    ("count(d in set with test)", "How many members pass. `count(set)` counts them all."),
    ("exists d in set such that test", "Whether any member passes."),
    ("forall d in set such that test", "Whether every member passes."),
];

pub fn names() -> Vec<&'static str> {
    native_function_names()
}

pub fn find(name: &str) -> Option<(&'static str, &'static str)> {
    let name = name.to_lowercase();
    let name = name.strip_suffix("_known").unwrap_or(&name);
    let has_name = |(written, _): &(&str, &str)| {
        written.strip_prefix(name).is_some_and(|rest| !rest.starts_with(is_part_of_word))
    };
    FUNCTIONS.iter().copied().find(has_name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_is_described() {
        for name in super::names() {
            assert!(super::find(name).is_some(), "{name}");
        }
    }
}
