//! A heat map: a row for each CPU or host, and a column for each step of time.

use serde::Serialize;

use super::scale::{Scale, Tick, percentage};
use crate::analysis::figures::{HeatMap, HeatRow};

const MAX_ROWS: usize = 256;
const MAX_LABELS: usize = 32;
/// The shades above that of zero.
const SHADES: u8 = 10;

#[derive(Serialize)]
pub struct Map<'r> {
    title: &'static str,
    start_seconds: f64,
    end_seconds: f64,
    columns: usize,
    /// Each row's name, and its percentage in each column.
    rows: Vec<(&'r str, Vec<Option<u8>>)>,
    /// How many more rows there are.
    others: usize,
    labels: Vec<Label<'r>>,
    /// For each shade from the lightest, an SVG path through the middle of its cells.
    shades: Vec<String>,
    ticks: Vec<Tick>,
}

#[derive(Serialize)]
struct Label<'r> {
    /// A percentage of the way down.
    top: f64,
    name: &'r str,
    is_marked: bool,
}

pub fn draw(map: &HeatMap) -> Option<Map<'_>> {
    let columns = map.columns();
    let span = columns.first()?.hull(*columns.last()?);
    let shown = shown_rows(map);
    let mut rows = Vec::new();
    for row in &shown {
        let shares = columns.iter().map(|&column| row.shares.mean(column).clamp(0.0, 1.0));
        let percent = |share: f64| (!share.is_nan()).then(|| (share * 100.0).round() as u8);
        rows.push((row.name.as_str(), shares.map(percent).collect()));
    }
    Some(Map {
        title: map.title,
        start_seconds: span.start,
        end_seconds: span.end,
        columns: columns.len(),
        others: map.rows.len() - shown.len(),
        labels: labels(&shown),
        shades: shades(&rows),
        ticks: Scale::of_time(span).time_ticks(),
        rows,
    })
}

/// If there are too many, those with a finding are kept first.
fn shown_rows(map: &HeatMap) -> Vec<&HeatRow> {
    let mut rows: Vec<&HeatRow> = map.rows.iter().collect();
    if rows.len() > MAX_ROWS {
        rows.sort_by_key(|row| !row.is_marked);
        rows.truncate(MAX_ROWS);
    }
    rows
}

/// Many rows have room for only some labels. A marked row takes the label of those near it.
fn labels<'r>(rows: &[&'r HeatRow]) -> Vec<Label<'r>> {
    let step = rows.len().div_ceil(MAX_LABELS);
    let mut labelled: Vec<usize> = Vec::new();
    let marked = (0..rows.len()).filter(|&index| rows[index].is_marked);
    for index in marked.chain((0..rows.len()).step_by(step)) {
        if labelled.iter().all(|other| other.abs_diff(index) >= step) {
            labelled.push(index);
        }
    }
    let label = |index: usize| Label {
        top: percentage((index as f64 + 0.5) / rows.len() as f64),
        name: &rows[index].name,
        is_marked: rows[index].is_marked,
    };
    labelled.into_iter().map(label).collect()
}

fn shades(rows: &[(&str, Vec<Option<u8>>)]) -> Vec<String> {
    let width = 100 / SHADES;
    let shade = |percent: &Option<u8>| percent.map(|percent| (percent + width / 2) / width);
    let mut paths = vec![String::new(); usize::from(SHADES) + 1];
    for (y, (_, cells)) in rows.iter().enumerate() {
        let mut x = 0;
        for alike in cells.chunk_by(|first, second| shade(first) == shade(second)) {
            if let Some(shade) = shade(&alike[0]) {
                paths[usize::from(shade)] += &format!("M{x} {y}h{}", alike.len());
            }
            x += alike.len();
        }
    }
    paths
}
