//! The sentences and table cells that the text, Markdown and HTML layouts of a comparison share.

use serde::Serialize;

use super::{
    AFTER, BEFORE, Comparison, FindingChange, FindingOnSide, ResultChange, ResultName,
    SettingChange, Side,
};
use crate::analysis::compare::Shift;
use crate::report::words::{capitalised, factor, percent, result_noun};

/// A gain this close to 1 would print as "1x".
const INVISIBLE_CHANGE: f64 = 0.005;
const MAX_FLAWS_PER_SIDE: usize = 3;

#[derive(Serialize)]
pub struct View<'c> {
    /// What was measured on each side.
    before: String,
    after: String,
    headline: String,
    /// The gain that was predicted, and whatever weakens the comparison.
    remarks: Vec<String>,
    results: Vec<ResultRow<'c>>,
    findings: Vec<FindingRow<'c>>,
    configuration: &'c [SettingChange],
}

#[derive(Serialize)]
struct ResultRow<'c> {
    name: String,
    before: &'c str,
    after: &'c str,
    change: String,
    /// It is empty if each side has only one run.
    noise: String,
}

#[derive(Serialize)]
struct FindingRow<'c> {
    change: Shift,
    title: &'c str,
    rule: &'c str,
    role: &'c str,
    before: String,
    after: String,
    /// A sentence on how its cost has changed, or nothing.
    cost: String,
    prediction: Option<String>,
}

impl<'c> View<'c> {
    pub fn new(comparison: &'c Comparison) -> Self {
        let Comparison { before, after, results, findings, configuration, .. } = comparison;
        Self {
            before: side_summary(before),
            after: side_summary(after),
            headline: headline(comparison),
            remarks: remarks(comparison),
            results: results.iter().map(result_row).collect(),
            findings: findings.iter().map(|finding| finding_row(finding, comparison)).collect(),
            configuration,
        }
    }
}

fn side_summary(side: &Side) -> String {
    let first_line = side.summary.first().map(|line| line.trim_start_matches("run 1, "));
    match (side.runs, first_line) {
        (1, Some(line)) => line.into(),
        (1, None) => "1 run".into(),
        (runs, Some(line)) => format!("{runs} runs, such as {line}"),
        (runs, None) => format!("{runs} runs"),
    }
}

fn headline(comparison: &Comparison) -> String {
    let Comparison { before, after, results, .. } = comparison;
    if before.failed || after.failed {
        let when = match (before.failed, after.failed) {
            (true, true) => "both before and after",
            (true, false) => "before",
            (false, _) => "after",
        };
        return format!("A run failed {when} the change, so the results cannot be compared");
    }
    let Some(first) = results.first() else {
        return "The runs before and after have no result in common".into();
    };
    let mut headline = match first.exceeds_noise {
        Some(false) => format!("No change in {} beyond the noise", result_name(&first.name)),
        _ => leading_change(first, results),
    };
    if let Some(lost) = before.unmatched.first() {
        headline += &format!("; {} is gone", result_name(lost));
    }
    headline
}

/// Leads with the first result. If that is an improvement, the worst result that moved the other
/// way is named too.
fn leading_change(first: &ResultChange, results: &[ResultChange]) -> String {
    let name = result_name(&first.name);
    let [before, after] = &first.display;
    let change = format!("is {} ({before} before, {after} after)", change(first.gain));
    let mut text = match share_of_benchmarks(first, results) {
        Some(share) => format!("{share}, and most of all {name}, which {change}"),
        None => format!("{} {change}", capitalised(&name)),
    };
    let setbacks = results.iter().filter(|result| result.notable && result.gain < 1.0);
    let worst = setbacks.min_by(|one, other| one.gain.total_cmp(&other.gain));
    if let Some(worst) = worst.filter(|_| first.notable && first.gain > 1.0) {
        text +=
            &format!(", but {} is {} worse", result_name(&worst.name), factor(1.0 / worst.gain));
    }
    text
}

/// As in "2 of 5 benchmarks are worse". It is `None` unless the first result is the notable main
/// result of one benchmark among several.
fn share_of_benchmarks(first: &ResultChange, results: &[ResultChange]) -> Option<String> {
    let main_results = results.iter().filter(|result| result.main);
    let benchmarks = main_results.clone().count();
    if benchmarks < 2 || !first.main || !first.notable {
        return None;
    }
    let is_worse = |result: &ResultChange| result.gain < 1.0;
    let alike =
        main_results.filter(|result| result.notable && is_worse(result) == is_worse(first)).count();
    let verb = if alike == 1 { "is" } else { "are" };
    let direction = if is_worse(first) { "worse" } else { "better" };
    Some(format!("{alike} of {benchmarks} benchmarks {verb} {direction}"))
}

fn remarks(comparison: &Comparison) -> Vec<String> {
    let mut remarks = Vec::new();
    for (label, side) in [("before", &comparison.before), ("after", &comparison.after)] {
        for flaw in side.flaws.iter().take(MAX_FLAWS_PER_SIDE) {
            remarks.push(format!("{}: {flaw}", capitalised(label)));
        }
        for result in &side.unmatched {
            remarks.push(format!("Measured only {label}: {}.", result_name(result)));
        }
    }
    if let (Some(predicted), Some(real)) = (comparison.predicted_gain, comparison.speedup) {
        remarks.push(format!(
            "Predicted speed-up: {}. Measured speed-up: {}.",
            prediction(predicted, comparison.predicted_gain_range),
            factor(real)
        ));
    }
    if comparison.results.first().is_some_and(|first| first.exceeds_noise.is_none()) {
        remarks.push(
            "Each side has only one run, so a small change may be noise. To tell, give a folder \
             of several runs for each side."
                .into(),
        );
    }
    remarks
}

fn result_row(result: &ResultChange) -> ResultRow<'_> {
    let noise = match (result.exceeds_noise, result.interval) {
        (Some(exceeds), Some([least, most])) => format!(
            "{} the noise (95% interval of the gain: {} to {})",
            if exceeds { "beyond" } else { "within" },
            factor(least),
            factor(most)
        ),
        _ => String::new(),
    };
    ResultRow {
        name: result_name(&result.name),
        before: &result.display[BEFORE],
        after: &result.display[AFTER],
        change: change(result.gain),
        noise,
    }
}

fn result_name(name: &ResultName) -> String {
    let noun = result_noun(name.metric);
    if name.role.is_empty() { noun } else { format!("{noun} of {}", name.role) }
}

fn change(gain: f64) -> String {
    if (gain - 1.0).abs() < INVISIBLE_CHANGE {
        "the same".into()
    } else if gain > 1.0 {
        format!("{} better", factor(gain))
    } else {
        format!("{} worse", factor(1.0 / gain))
    }
}

fn finding_row<'c>(finding: &'c FindingChange, comparison: &Comparison) -> FindingRow<'c> {
    let state = |found: &Option<FindingOnSide>, side: &Side, if_unchecked: Shift| match found {
        Some(found) => finding_state(found, side),
        None if finding.change == if_unchecked => "not checked".into(),
        None => "not found".into(),
    };
    let cost = match (finding.change, finding.cost_ratio) {
        (Shift::Better | Shift::Worse, Some(ratio)) => {
            format!("For the same work, it now costs {} as much time.", factor(ratio))
        }
        _ => String::new(),
    };
    FindingRow {
        change: finding.change,
        title: &finding.title,
        rule: &finding.rule,
        role: &finding.role,
        before: state(&finding.before, &comparison.before, Shift::NotCheckedBefore),
        after: state(&finding.after, &comparison.after, Shift::NotCheckedAfter),
        cost,
        prediction: finding
            .before
            .as_ref()
            .and_then(|before| Some(prediction(before.gain?, before.gain_range))),
    }
}

/// As a diagnosis words it.
fn prediction(gain: f64, range: Option<[f64; 2]>) -> String {
    match range {
        Some([least, most]) => format!("{} to {}", factor(least), factor(most)),
        None => format!("up to {}", factor(gain)),
    }
}

/// As in "high (43% of run time) in 2 of 5 runs".
fn finding_state(found: &FindingOnSide, side: &Side) -> String {
    let mut text = found.level.to_owned();
    if found.is_cost_known {
        text += &format!(" ({} of run time)", percent(found.severity));
    }
    if found.subjects > 1 {
        text += &format!(" on {} subjects", found.subjects);
    }
    if found.runs < side.runs {
        text += &format!(" in {} of {} runs", found.runs, side.runs);
    }
    text
}
