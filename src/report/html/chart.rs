//! Timelines that share one time axis. A `position` is a percentage of the way along that axis.

use serde::Serialize;

use super::scale::{Scale, Tick, with_unit};
use crate::analysis::figures::{Curve, Lane, Step};
use crate::model::Span;
use crate::report::view::Entry;
use crate::report::{Finding, Interval, Report};

const MAX_GAPS_UP: u8 = 3;
const MAX_FINDINGS: usize = 8;
/// A curve is drawn in about this many steps.
const CURVE_POINTS: usize = 720;

// A lane's SVG box is 1000 wide and 100 high, and y grows downwards.
const X_PER_PERCENT: f64 = 10.0;
const Y_OF_ZERO: f64 = 100.0;
/// Paths have one decimal, so a smaller difference cannot be drawn.
const LEAST_VISIBLE_HEIGHT: f64 = 0.1;

#[derive(Serialize)]
pub struct Chart<'r> {
    start_seconds: f64,
    end_seconds: f64,
    lanes: Vec<DrawnLane>,
    ticks: Vec<Tick>,
    /// The positions at which one phase ends and the next starts.
    phase_changes: Vec<f64>,
    findings: Vec<DatedFinding<'r>>,
}

#[derive(Serialize)]
struct DrawnLane {
    title: &'static str,
    ticks: Vec<Tick>,
    curves: Vec<DrawnCurve>,
}

#[derive(Serialize)]
struct DrawnCurve {
    name: String,
    /// An SVG path.
    path: String,
    peak: String,
    /// For the pointer, the position at which each step ends and its greatest value. They are pairs
    /// because the page holds thousands of them.
    readings: Vec<(f64, String)>,
}

#[derive(Serialize)]
struct DatedFinding<'r> {
    finding: &'r Finding,
    spans: Vec<DrawnSpan>,
}

#[derive(Serialize)]
struct DrawnSpan {
    start: f64,
    end: f64,
}

/// With the run's phases, and the spans of its findings.
pub fn of_run<'r>(report: &'r Report, entries: &[Entry<'r>]) -> Option<Chart<'r>> {
    let span = report.figures.span?;
    let axis = Scale::of_time(span);
    let findings = entries.iter().map(|entry| entry.finding);
    let dated =
        findings.filter(|finding| report.is_drawn(&finding.subject) && !finding.when.is_empty());
    let later_phases = report.phases.iter().skip(1);
    Some(Chart {
        phase_changes: later_phases.map(|phase| axis.position(phase.start)).collect(),
        findings: dated.take(MAX_FINDINGS).map(|finding| draw_finding(finding, axis)).collect(),
        ..of_lanes(&report.figures.lanes, span)?
    })
}

/// Gives `None` if nothing was sampled more than once.
pub fn of_lanes(lanes: &[Lane], span: Span) -> Option<Chart<'static>> {
    lanes.iter().flat_map(|lane| &lane.curves).find(|curve| curve.steps(CURVE_POINTS).len() > 1)?;
    let axis = Scale::of_time(span);
    Some(Chart {
        start_seconds: span.start,
        end_seconds: span.end,
        lanes: lanes.iter().map(|lane| draw_lane(lane, axis)).collect(),
        ticks: axis.time_ticks(),
        phase_changes: Vec::new(),
        findings: Vec::new(),
    })
}

fn draw_finding(finding: &Finding, axis: Scale) -> DatedFinding<'_> {
    let draw = |span: &Interval| DrawnSpan {
        start: axis.position(span.start),
        end: axis.position(span.end),
    };
    DatedFinding { finding, spans: finding.when.iter().map(draw).collect() }
}

fn draw_lane(lane: &Lane, axis: Scale) -> DrawnLane {
    let top = lane.curves.iter().map(peak).fold(0.0, f64::max);
    let (height, ticks) = Scale::from_zero(top, MAX_GAPS_UP, lane.unit);
    let mut curves = Vec::new();
    for curve in &lane.curves {
        curves.push(DrawnCurve {
            name: curve.name.clone(),
            path: path(curve, axis, height),
            peak: with_unit(peak(curve), lane.unit),
            readings: readings(curve, axis, lane),
        });
    }
    DrawnLane { title: lane.title, ticks, curves }
}

/// A gap has an empty reading, and neighbours that read the same share one.
fn readings(curve: &Curve, axis: Scale, lane: &Lane) -> Vec<(f64, String)> {
    let mut readings: Vec<(f64, String)> = Vec::new();
    for step in curve.steps(CURVE_POINTS) {
        let start = axis.position(step.span.start);
        if start > readings.last().map_or(0.0, |(end, _)| *end) {
            readings.push((start, String::new()));
        }
        let text = with_unit(step.high, lane.unit);
        readings.pop_if(|(_, earlier)| *earlier == text);
        readings.push((axis.position(step.span.end), text));
    }
    readings
}

fn peak(curve: &Curve) -> f64 {
    curve.steps(CURVE_POINTS).iter().map(|step| step.high).fold(0.0, f64::max)
}

/// Draws each step at its least sample, with a spike in its middle up to the greatest.
fn path(curve: &Curve, axis: Scale, height: Scale) -> String {
    let x_of = |time: f64| X_PER_PERCENT * axis.position(time);
    let y_of = |value: f64| Y_OF_ZERO - height.position(value);
    let mut path = String::new();
    let mut previous_right = None;
    for Step { span, low, high } in curve.steps(CURVE_POINTS) {
        let (left, right) = (x_of(span.start), x_of(span.end));
        let (base, tip) = (y_of(low), y_of(high));
        if previous_right == Some(left) {
            path += &format!("V{base:.1}");
        } else {
            path += &format!("M{left:.1} {base:.1}");
        }
        if base - tip >= LEAST_VISIBLE_HEIGHT {
            let middle = x_of(span.start.midpoint(span.end));
            path += &format!("H{middle:.1}V{tip:.1}V{base:.1}");
        }
        path += &format!("H{right:.1}");
        previous_right = Some(right);
    }
    path
}
