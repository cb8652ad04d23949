//! The traffic of each socket and port, as the JSON has it and as tables show it.

use indexmap::IndexMap;
use serde::Serialize;

use super::subject::run_suffix;
use super::words::{display, printable, spaced};
use super::{Subject, Value};
use crate::analysis::io_table::IoRow;
use crate::engine::Shown;

/// What the counters saw of one socket's or one PCIe port's traffic.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct IoFigures {
    /// The socket or the port.
    pub subject: Subject,
    /// The values by their metrics' names, in base units.
    pub figures: IndexMap<String, Value>,
    /// Each column's heading and its cell, which is empty if the value is unknown.
    #[serde(skip)]
    cells: Vec<(&'static str, String)>,
}

impl IoFigures {
    pub(super) fn new(row: &IoRow, runs: usize) -> Self {
        let mut figures = IndexMap::new();
        let mut cells = Vec::new();
        for &(metric, heading, ref value) in &row.cells {
            figures.insert(metric.to_owned(), Value::with_unit(value).0);
            cells.push((
                heading,
                if *value == Shown::Unknown { String::new() } else { display(value) },
            ));
        }
        Self { subject: Subject::new(&row.subject, runs), figures, cells }
    }
}

/// The rows of one kind of entity, without the columns that none of them has a value for.
#[derive(Serialize)]
pub struct IoTable {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

pub fn tables(all: &[IoFigures]) -> Vec<IoTable> {
    let mut by_kind: IndexMap<&str, Vec<&IoFigures>> = IndexMap::new();
    for row in all {
        by_kind.entry(&row.subject.kind).or_default().push(row);
    }
    by_kind.into_iter().map(|(kind, rows)| IoTable::new(kind, &rows)).collect()
}

impl IoTable {
    fn new(kind: &str, all: &[&IoFigures]) -> Self {
        let name = |subject: &Subject| printable(&subject.id) + &run_suffix(subject.run);
        let mut headings = vec![spaced(kind)];
        let mut rows: Vec<Vec<String>> = all.iter().map(|row| vec![name(&row.subject)]).collect();
        for (column, &(heading, _)) in all[0].cells.iter().enumerate() {
            if all.iter().any(|row| !row.cells[column].1.is_empty()) {
                headings.push(heading.into());
                for (cells, row) in rows.iter_mut().zip(all) {
                    cells.push(printable(&row.cells[column].1));
                }
            }
        }
        Self { headings, rows }
    }
}
