//! Each thread's time as one bar, coloured by what it went to.

use serde::Serialize;

use super::scale::{percentage, with_unit};
use crate::analysis::figures::Budgets;
use crate::lang::figures::TABLE;
use crate::model::Unit;
use crate::report::words::percent;

/// A smaller part of a thread's time would be no pixel wide.
const LEAST_SHARE: f64 = 0.002;
/// The words under a bar name the parts that are at least this large.
const LEAST_NAMED_SHARE: f64 = 0.05;

#[derive(Serialize)]
pub struct Table<'r> {
    legend: Vec<(usize, &'static str)>,
    rows: Vec<Row<'r>>,
    others: usize,
}

#[derive(Serialize)]
struct Row<'r> {
    name: &'r str,
    total: String,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    colour: usize,
    /// A percentage of the longest thread's time.
    width: f64,
    text: String,
    is_named: bool,
}

pub fn table(budgets: &Budgets) -> Option<Table<'_>> {
    let longest = budgets.threads.iter().map(|thread| thread.total()).reduce(f64::max)?;
    let mut rows = Vec::new();
    for thread in &budgets.threads {
        let total = thread.total();
        let mut parts = Vec::new();
        for (colour, (name, seconds)) in TABLE.budget.keys().zip(&thread.seconds).enumerate() {
            let share = seconds / total;
            if share >= LEAST_SHARE {
                let text = format!("{} {name}", percent(share));
                let width = percentage(seconds / longest);
                parts.push(Part { colour, width, text, is_named: share >= LEAST_NAMED_SHARE });
            }
        }
        rows.push(Row { name: &thread.name, total: with_unit(total, Unit::SECONDS), parts });
    }
    let used = rows.iter().flat_map(|row| &row.parts).map(|part| part.colour);
    Some(Table { legend: legend(&used.collect::<Vec<_>>()), rows, others: budgets.others })
}

/// The index and the name of each colour that is in use.
pub fn legend(used: &[usize]) -> Vec<(usize, &'static str)> {
    let colours = TABLE.budget.keys().map(String::as_str).enumerate();
    colours.filter(|(colour, _)| used.contains(colour)).collect()
}
