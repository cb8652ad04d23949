//! The drives of a run side by side.

use std::collections::HashSet;

use crate::engine::{Diagnosis, Evaluator};
use crate::lang::figures::{Source, TABLE};
use crate::model::{EntityId, EntityKey, Quantity, kind, relation};

#[derive(Clone, Debug)]
pub struct Drives {
    pub headings: Vec<&'static str>,
    pub rows: Vec<Drive>,
}

#[derive(Clone, Debug)]
pub struct Drive {
    pub name: String,
    /// One for each heading.
    pub figures: Vec<Option<Quantity>>,
    /// The index of the first finding that sets it apart from most of the others.
    pub finding: Option<usize>,
}

impl Drives {
    /// `None` unless several drives were in use.
    pub fn of(evaluator: &Evaluator<'_>, diagnosis: &Diagnosis, run_index: usize) -> Option<Self> {
        let mut drives = TABLE.drives.iter().find_map(|source| Self::read(evaluator, source))?;
        let findings = diagnosis.findings.iter().enumerate();
        let on_drives: Vec<(usize, &str, usize)> = findings
            .filter(|(_, finding)| finding.subject.run == run_index)
            .filter_map(|(index, finding)| {
                let row = drives.row_of(&finding.subject.entity)?;
                Some((index, finding.rule.as_str(), row))
            })
            .collect();
        for &(index, rule, row) in &on_drives {
            let alike = on_drives.iter().filter(|(_, other, _)| *other == rule).count();
            if 2 * alike <= drives.rows.len() {
                drives.rows[row].finding.get_or_insert(index);
            }
        }
        Some(drives)
    }

    fn read(evaluator: &Evaluator<'_>, source: &'static Source) -> Option<Self> {
        let row = |entity: EntityId| {
            let disk = evaluator.related(entity, relation::DISK).pop().unwrap_or(entity);
            let figures = source.metrics.keys().map(|name| evaluator.called(entity, name));
            Drive {
                name: evaluator.run.key(disk).id(),
                figures: figures.map(|value| value.quantity()).collect(),
                finding: None,
            }
        };
        let mut rows: Vec<Drive> = evaluator.drawn_by(source).into_iter().map(row).collect();
        rows.retain(|row| row.figures.iter().any(Option::is_some));
        // A drive that several jobs used in turn has a row for each, and they do not compare.
        let names: HashSet<&str> = rows.iter().map(|row| &*row.name).collect();
        let are_comparable = rows.len() > 1 && names.len() == rows.len();
        let headings = source.metrics.values().map(String::as_str).collect();
        are_comparable.then_some(Self { headings, rows })
    }

    fn row_of(&self, entity: &EntityKey) -> Option<usize> {
        let name = (entity.kind == kind::DISK).then(|| entity.id())?;
        self.rows.iter().position(|row| row.name == name)
    }
}
