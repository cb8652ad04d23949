//! Puts results into words and pictures. It does not know how a result was reached.
//!
//! `build` fills a [`Report`], whose fields are the published JSON. `formats` lists the ways to
//! write one. Most of them hand a `view` of the report to one of the `pages` in `templates/`.

mod build;
mod comparison;
mod excerpts;
mod explanation;
mod exposition;
mod filters;
mod formats;
mod gate;
mod html;
mod io_table;
mod jobs;
mod json;
mod junit;
mod metrics;
mod metrics_csv;
pub mod notes;
mod ownership;
pub mod pages;
mod proof;
mod prose;
mod sandbox;
mod sarif;
mod subject;
mod view;
mod words;

use minijinja::ErrorKind;

pub use comparison::Comparison;
pub use excerpts::{Excerpts, SourceLine};
pub use explanation::{Explained, answers_json, answers_text, rows_json, rows_text};
pub use formats::{Colour, Detail, FORMATS, Format, Presentation};
pub use gate::{GateCheck, GateStatus, GateVerdict};
pub use io_table::IoFigures;
pub use jobs::{JobResult, Sweep};
pub use json::{
    Evidence, Finding, Interval, Limit, NotChecked, Novelty, Passed, Report, Site, Value, pretty,
};
pub use junit::{Outcome, TestCase, junit};
pub use metrics::{Samples, metrics_json, metrics_text};
pub use metrics_csv::metrics_csv;
pub(crate) use proof::Offer;
pub use proof::{ExperimentResult, ExperimentVerdict, Proof};
pub use prose::Renderer;
pub use subject::Subject;
pub use words::{counted, printable};

/// A rule's template has no name, so an error quotes this many characters of its start.
const MAX_TEMPLATE_NAME: usize = 60;

/// A template that failed, and why.
#[derive(Debug)]
pub struct RenderError {
    pub template: String,
    pub cause: String,
}

impl RenderError {
    fn new(template: &str, error: &minijinja::Error) -> Self {
        let mut cause = match (error.kind(), error.detail()) {
            (ErrorKind::OutOfFuel, _) => "it takes too many steps: it may loop".to_owned(),
            (_, Some(detail)) => detail.to_owned(),
            (kind, None) => kind.to_string(),
        };
        if let Some(line @ 2..) = error.line() {
            cause += &format!(" (line {line})");
        }
        Self { template: template.chars().take(MAX_TEMPLATE_NAME).collect(), cause }
    }
}
