//! The report as one HTML page.
//!
//! Each picture is laid out here in percentages, and drawn by a template with HTML and inline SVG.
//! So its text keeps its size on any screen, takes the reader's colours, and needs no script.

mod benchmarks;
mod chart;
mod diagram;
mod drives;
mod flame;
mod heat;
mod memory;
mod overlay;
mod plot;
mod scale;
mod threads;
mod waits;

use serde::Serialize;

pub use overlay::Overlay;

use super::pages::HTML;
use super::view::{Folding, View, entries};
use super::words::display;
use super::{Colour, Detail, Excerpts, RenderError, Report};
use plot::{Draft, Plot};

#[derive(Serialize)]
struct PageView<'r> {
    #[serde(flatten)]
    view: View<'r>,
    plots: Vec<Plot>,
    percentiles: Option<Plot>,
    drives: Option<drives::Table<'r>>,
    flame: Option<flame::Flame>,
    waits: Vec<waits::Waiter<'r>>,
    threads: Option<threads::Table<'r>>,
    diagram: Vec<diagram::Row<'r>>,
    memory: Option<Plot>,
    heat_maps: Vec<heat::Map<'r>>,
    chart: Option<chart::Chart<'r>>,
    machine: Vec<(&'static str, String)>,
    version: &'static str,
}

impl Report {
    pub(crate) fn html(&self, excerpts: &Excerpts) -> Result<String, RenderError> {
        let figures = &self.figures;
        let mut view = View::new(self, Detail::Full, Colour::Never, excerpts);
        view.entries = entries(self, Folding::Subjects);
        view.leave_jobs_to_the_table();
        HTML.render(&PageView {
            plots: benchmarks::of_sweeps(self).into_iter().filter_map(Draft::draw).collect(),
            percentiles: benchmarks::by_percentile(self).draw(),
            drives: figures.drives.as_ref().map(|drives| drives::table(self, drives)),
            flame: figures.calls.as_ref().map(flame::of_run),
            waits: waits::graph(&figures.waits),
            threads: threads::table(&figures.budgets),
            diagram: diagram::rows(self),
            memory: figures.memory.as_ref().map(memory::draft).and_then(Draft::draw),
            heat_maps: figures.heat_maps.iter().filter_map(heat::draw).collect(),
            chart: chart::of_run(self, &view.entries),
            machine: figures.machine.iter().map(|(name, value)| (*name, display(value))).collect(),
            version: env!("CARGO_PKG_VERSION"),
            view,
        })
    }
}
