//! The drives side by side, with a bar for each figure.

use serde::Serialize;

use super::scale::percentage;
use crate::analysis::figures::Drives;
use crate::report::{Finding, Report};

const MAX_ROWS: usize = 256;

#[derive(Serialize)]
pub struct Table<'r> {
    headings: Vec<&'static str>,
    rows: Vec<Row<'r>>,
    /// How many more drives there are.
    others: usize,
}

#[derive(Serialize)]
struct Row<'r> {
    name: &'r str,
    /// The finding that sets it apart.
    finding: Option<&'r Finding>,
    bars: Vec<Option<Bar>>,
}

#[derive(Serialize)]
struct Bar {
    /// A percentage of the largest in its column.
    width: f64,
    text: String,
}

/// The outliers come first.
pub fn table<'r>(report: &'r Report, drives: &'r Drives) -> Table<'r> {
    let mut headings = Vec::new();
    let mut rows = Vec::new();
    for drive in &drives.rows {
        let finding = drive.finding.map(|index| &report.findings[index]);
        rows.push(Row { name: &drive.name, finding, bars: Vec::new() });
    }
    for (column, heading) in drives.headings.iter().enumerate() {
        let figures = drives.rows.iter().map(|drive| drive.figures[column]);
        let values = figures.clone().flatten().map(|figure| figure.value);
        let Some(largest) = values.reduce(f64::max) else { continue };
        headings.push(*heading);
        for (row, figure) in rows.iter_mut().zip(figures) {
            row.bars.push(figure.map(|figure| Bar {
                width: percentage(figure.value / largest),
                text: figure.to_string(),
            }));
        }
    }
    rows.sort_by_key(|row| row.finding.is_none());
    let others = rows.len().saturating_sub(MAX_ROWS);
    rows.truncate(MAX_ROWS);
    Table { headings, rows, others }
}
