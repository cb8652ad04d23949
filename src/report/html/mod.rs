//! The report as one page.

mod chart;
mod diagram;

use serde::Serialize;

use super::json::Report;
use super::pages::HTML;
use super::text::View;
use super::{Colour, Detail, RenderError};

#[derive(Serialize)]
struct Page<'r> {
    #[serde(flatten)]
    view: View<'r>,
    diagram: Vec<diagram::Row<'r>>,
    chart: Option<chart::Chart<'r>>,
    /// Which run is drawn, where there are several.
    drawn_run: Option<usize>,
    version: &'static str,
}

impl Report {
    pub(crate) fn html(&self) -> Result<String, RenderError> {
        let mut view = self.view(Detail::Full, Colour::Never);
        view.entries = self.entries(false, true);
        let subjects = self.findings.iter().map(|finding| &finding.subject);
        let several = subjects
            .chain(self.passed.iter().flat_map(|passed| &passed.subjects))
            .any(|subject| subject.run.is_some());
        HTML.render(&Page {
            diagram: diagram::rows(self),
            chart: chart::chart(self, view.entries.iter().map(|entry| entry.finding)),
            drawn_run: several.then_some(self.figures.run + 1),
            version: env!("CARGO_PKG_VERSION"),
            view,
        })
    }

    fn is_drawn(&self, finding: &super::Finding) -> bool {
        finding.subject.run.is_none_or(|run| run == self.figures.run + 1)
    }
}
