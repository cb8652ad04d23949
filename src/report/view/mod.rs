//! What the layouts of a diagnosis are given: the report, and its parts grouped for a reader.
//!
//! Users keep changed copies of those layouts. So a field here, or in a type below it, is only ever
//! added, and keeps its name and its shape. docs/reports.md lists them.

mod entries;
mod job_table;
mod limits;
mod unchecked;

use serde::Serialize;

pub use entries::{Entry, Folding, entries};
pub use job_table::JobTable;
pub use limits::Meter;

use super::io_table::{self, IoTable};
use super::{Colour, Detail, Excerpts, Finding, Report, Subject};

#[derive(Serialize)]
pub struct View<'r> {
    report: &'r Report,
    full: bool,
    colour: bool,
    /// The report's summary, without the lines of jobs if the table has several.
    summary: Vec<&'r str>,
    job_table: JobTable,
    io_tables: Vec<IoTable>,
    pub entries: Vec<Entry<'r>>,
    /// How many rules passed on every subject.
    passed: usize,
    unchecked: Vec<unchecked::Group<'r>>,
    /// The topics of the unchecked rules that `unchecked` has no room for.
    topics: Vec<&'r str>,
    limits: Vec<limits::Row<'r>>,
    ladder: Vec<limits::Rung<'r>>,
    /// The run that the ladder and the drawings show, from 1, if the inputs hold several.
    drawn_run: Option<usize>,
    excerpts: &'r Excerpts,
}

impl<'r> View<'r> {
    pub fn new(report: &'r Report, detail: Detail, colour: Colour, excerpts: &'r Excerpts) -> Self {
        let folding = match detail {
            Detail::Brief => Folding::SubjectsAndSymptoms,
            Detail::Full => Folding::None,
        };
        let unchecked = unchecked::unchecked(report, detail);
        let mut lines: Vec<&str> = report.summary.iter().map(String::as_str).collect();
        // The figures of the jobs follow the summary, so their own lines end it.
        lines.sort_by_key(|line| report.job_lines.contains(*line));
        let mut view = Self {
            report,
            summary: lines,
            job_table: JobTable::new(report),
            io_tables: io_table::tables(&report.io),
            full: detail == Detail::Full,
            colour: colour == Colour::Always,
            entries: entries(report, folding),
            passed: report.passed.iter().filter(|entry| !report.has_finding(&entry.rule)).count(),
            unchecked: unchecked.groups,
            topics: unchecked.other_topics,
            limits: limits::rows(report),
            ladder: limits::ladder(report),
            drawn_run: report.has_several_runs().then_some(report.figures.run + 1),
            excerpts,
        };
        if detail == Detail::Brief {
            view.leave_jobs_to_the_table();
        }
        view
    }

    /// The lines of several jobs would only repeat their table.
    pub fn leave_jobs_to_the_table(&mut self) {
        if self.report.jobs.len() > 1 {
            self.summary.retain(|line| !self.report.job_lines.contains(*line));
        }
    }
}

impl Report {
    /// Whether a subject belongs to the one run that the report draws.
    pub(super) fn is_drawn(&self, subject: &Subject) -> bool {
        subject.run.is_none_or(|run| run == self.figures.run + 1)
    }

    fn has_finding(&self, rule: &str) -> bool {
        self.findings.iter().any(|finding| finding.rule == rule)
    }

    fn has_several_runs(&self) -> bool {
        let found = self.findings.iter().map(|Finding { subject, .. }| subject);
        let passed = self.passed.iter().flat_map(|entry| &entry.subjects);
        found.chain(passed).any(|subject| subject.run.is_some())
    }
}
