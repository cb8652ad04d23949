//! `--max-regression`: a drop in the workload's own result that the baseline's noise does not explain.

use super::{Check, Status};
use crate::engine::{Comparison, Diagnosis};
use crate::model::{Quantity, Unit};

/// A few runs understate the spread of many.
const SPREAD_MARGIN: f64 = 1.5;

pub fn checks(diagnosis: &Diagnosis, allowed: f64) -> Vec<Check> {
    let name = format!("--max-regression {}", percent(allowed));
    let check = |(status, message)| Check { name: name.clone(), status, message };
    if diagnosis.comparisons.is_empty() {
        let message = "the run and the baseline have no result in common: a benchmark's rate, or a command's time.";
        return vec![check((Status::Unusable, message.into()))];
    }
    diagnosis
        .comparisons
        .iter()
        .map(|comparison| check(judge(comparison, allowed, &diagnosis.incomparable)))
        .collect()
}

fn percent(value: f64) -> Quantity {
    Quantity { value, unit: Unit::RATIO }
}

/// It must be `allowed` worse than the baseline's worst run, and further from the median than the runs are from each other.
fn judge(comparison: &Comparison, allowed: f64, incomparable: &[String]) -> (Status, String) {
    let Comparison { subject, metric, value, baseline, more_is_better } = comparison;
    let (least, most) = (baseline[0], baseline[baseline.len() - 1]);
    let median = (baseline[baseline.len() / 2] + baseline[(baseline.len() - 1) / 2]) / 2.0;
    // As speeds, so that a time is judged like a rate.
    let (against_median, against_worst) = if *more_is_better {
        (value.value / median, value.value / least)
    } else {
        (median / value.value, most / value.value)
    };
    let worse_by = |speed: f64| if *more_is_better { 1.0 - speed } else { 1.0 / speed - 1.0 };
    let regressed = worse_by(against_worst) > allowed + 1e-9
        && -against_median.ln() > SPREAD_MARGIN * (most / least).ln();
    let like = |amount: f64| Quantity { value: amount, ..*value };
    let runs = match baseline.len() {
        1 => format!("the baseline's {} (one run, so its noise is unknown)", like(median)),
        count => format!("the median of {count} baseline runs ({} to {})", like(least), like(most)),
    };
    let change = value.value / median - 1.0;
    let what = if *more_is_better {
        format!("the {metric} of {}", subject.entity.id())
    } else {
        "the time taken".into()
    };
    let fact = format!(
        "{what} is {value}, {} {} {runs}",
        percent(change.abs()),
        if change < 0.0 { "below" } else { "above" }
    );
    match (regressed, incomparable.first()) {
        (_, Some(reason)) => (
            Status::Inconclusive,
            format!("{fact}, but {reason}. Run it again, or make a new baseline."),
        ),
        (true, _) => (
            Status::Failed,
            format!("{fact}. To waive: raise --max-regression, or make this run the baseline."),
        ),
        _ if worse_by(against_median) > allowed + 1e-9 => {
            (Status::Passed, format!("{fact}, which its spread can explain."))
        }
        _ => (Status::Passed, format!("{fact}.")),
    }
}
