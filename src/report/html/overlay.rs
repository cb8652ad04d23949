//! The pictures of a comparison: the two sides' curves over each other, and what changed in the stacks.

use serde::Serialize;

use super::plot::{Draft, Plot, Role, Series};
use super::{benchmarks, chart, flame};
use crate::analysis::figures::{Curve, Figures, Lane};
use crate::report::Report;

/// Each is drawn twice, and more curves than four cannot be told apart.
const MAX_PAIRS: usize = 2;

#[derive(Serialize)]
pub struct Overlay {
    plots: Vec<Plot>,
    chart: Option<chart::Chart<'static>>,
    flame: Option<flame::Flame>,
}

impl Overlay {
    pub fn new([before, after]: &[Report; 2]) -> Self {
        let [earlier, later] = [before, after].map(drafts_of_one_run);
        let plot = |draft: Draft| {
            let old = earlier.iter().find(|old| old.title == draft.title)?;
            let series = series_of_both(&old.series, &draft.series);
            Draft { series, marks: Vec::new(), remark: String::new(), ..draft }.draw()
        };
        let calls = before.figures.calls.as_ref().zip(after.figures.calls.as_ref());
        Self {
            plots: later.into_iter().filter_map(plot).collect(),
            chart: lanes_of_both(&before.figures, &after.figures),
            flame: calls.map(|(old, new)| flame::of_change(&new.against(old))),
        }
    }
}

/// The run that a page would draw stands for its side.
fn drafts_of_one_run(report: &Report) -> Vec<Draft> {
    let mut one = report.clone();
    one.jobs.retain(|job| report.is_drawn(&job.subject));
    one.sweeps.retain(|sweep| sweep.jobs.iter().all(|job| report.is_drawn(job)));
    let of_jobs = one.jobs.iter_mut().map(|job| &mut job.subject);
    for subject in of_jobs.chain(one.sweeps.iter_mut().flat_map(|sweep| &mut sweep.jobs)) {
        subject.run = None;
    }
    let mut drafts = benchmarks::of_sweeps(&one);
    drafts.push(benchmarks::by_percentile(&one));
    drafts
}

fn series_of_both(before: &[Series], after: &[Series]) -> Vec<Series> {
    let mut both = paired(before, after, |series| &mut series.name);
    both.retain(|series| series.role == Role::Measured);
    both
}

fn lanes_of_both(before: &Figures, after: &Figures) -> Option<chart::Chart<'static>> {
    let lane = |later: &Lane| {
        let is_same = |lane: &&Lane| (lane.title, lane.unit) == (later.title, later.unit);
        let earlier = before.lanes.iter().find(is_same)?;
        let curves: Vec<Curve> = paired(&earlier.curves, &later.curves, |curve| &mut curve.name);
        (!curves.is_empty()).then_some(Lane { curves, ..*later })
    };
    let lanes: Vec<Lane> = after.lanes.iter().filter_map(lane).collect();
    chart::of_lanes(&lanes, before.span?.hull(after.span?))
}

/// Those that both sides have, each later one followed by the earlier. They are matched by name,
/// unless each side has only one.
fn paired<T: Clone>(before: &[T], after: &[T], name: fn(&mut T) -> &mut String) -> Vec<T> {
    let are_alone = before.len() == 1 && after.len() == 1;
    let mut before = before.to_vec();
    let mut both = Vec::new();
    for mut later in after.iter().cloned() {
        let is_same = |earlier: &mut T| are_alone || name(earlier) == name(&mut later);
        if let Some(index) = before.iter_mut().position(is_same) {
            let mut earlier = before.remove(index);
            name(&mut later).insert_str(0, "after: ");
            name(&mut earlier).insert_str(0, "before: ");
            both.extend([later, earlier]);
        }
    }
    both.truncate(2 * MAX_PAIRS);
    both
}
