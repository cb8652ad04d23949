//! The traffic of each socket and each port, which a report shows whether or not anything is wrong.

use crate::engine::{Evaluator, Shown, Subject};
use crate::lang::figures::TABLE;
use crate::model::kind;

pub struct IoRow {
    pub subject: Subject,
    /// Each metric of its kind's table, with its heading and its value.
    pub cells: Vec<(&'static str, &'static str, Shown)>,
}

pub fn rows(evaluator: &Evaluator<'_>, run_index: usize) -> Vec<IoRow> {
    // Most runs have no such counters, and need not wait for the table to be parsed.
    if evaluator.all(kind::SOCKET).is_empty() && evaluator.all(kind::IO_PORT).is_empty() {
        return Vec::new();
    }
    let mut rows = Vec::new();
    for table in &TABLE.tables {
        for entity in evaluator.drawn_by(table) {
            let columns = table.metrics.iter();
            let cells = columns
                .map(|(name, heading)| (&**name, &**heading, evaluator.called(entity, name)));
            let subject = Subject::new(run_index, evaluator.run, entity);
            rows.push(IoRow { subject, cells: cells.collect() });
        }
    }
    rows
}
