//! The run's point on the machine's bandwidth-latency curve.

use super::plot::{Across, Draft, Point, Role, Series, Ticks};
use super::scale::{Spacing, with_unit};
use crate::analysis::figures::MemoryCurves;
use crate::model::Unit;
use crate::report::words::percent;

const MAX_POINTS: usize = 200;

pub fn draft(curve: &MemoryCurves) -> Draft {
    let point = |x: f64, y: f64| Point { x, y, label: with_unit(x, Unit::BYTES_A_SECOND) };
    let measured = curve.points.iter().step_by(curve.points.len().div_ceil(MAX_POINTS));
    let mut series = vec![Series {
        name: format!("the curve at {} reads", percent(curve.read_share)),
        role: Role::Measured,
        points: measured.map(|&(bandwidth, latency)| point(bandwidth, latency)).collect(),
    }];
    let mut marks = Vec::new();
    for (name, bandwidth) in &curve.loads {
        let Some(latency) = curve.latency_at(*bandwidth) else {
            marks.push((*bandwidth, format!("{name}, past the peak")));
            continue;
        };
        let points = vec![point(*bandwidth, latency)];
        series.push(Series { name: name.clone(), role: Role::Highlight, points });
    }
    let remark = if curve.loads.is_empty() {
        "The inputs hold no DRAM traffic, so the run is not on it."
    } else {
        "The run's bandwidth was measured while it was busy. Its latency is read off the curve."
    };
    let whose = if curve.is_of_socket { "one socket" } else { "the machine" };
    Draft {
        title: format!("Memory latency under load, on {whose}"),
        remark: remark.into(),
        across: Across { title: "bandwidth", ticks: Ticks::Round(Unit::BYTES_A_SECOND) },
        spacing: Spacing::Linear,
        unit: curve.unit,
        series,
        marks,
    }
}
