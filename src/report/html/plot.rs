//! A plot of one figure against another.

use serde::Serialize;

use super::scale::{Scale, Spacing, Tick, with_unit};
use crate::model::Unit;

const MAX_GAPS: u8 = 5;
const MAX_GAPS_ACROSS: u8 = 4;
/// Labels across the plot stand at least this many percent apart, so that a phone has room.
const LEAST_LABEL_DISTANCE: f64 = 15.0;

/// A plot in its own values, before it is laid out.
#[derive(Clone)]
pub struct Draft {
    pub title: String,
    /// A sentence under the title, or nothing.
    pub remark: String,
    pub across: Across,
    pub spacing: Spacing,
    pub unit: Unit,
    pub series: Vec<Series>,
    /// Upright lines, each at a value across the plot and with its label.
    pub marks: Vec<(f64, String)>,
}

#[derive(Clone)]
pub struct Across {
    pub title: &'static str,
    pub ticks: Ticks,
}

#[derive(Clone, Copy)]
pub enum Ticks {
    /// At the points themselves, under their own labels.
    AtPoints(Spacing),
    /// At round values from zero.
    Round(Unit),
}

#[derive(Clone)]
pub struct Series {
    pub name: String,
    pub role: Role,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Measured,
    /// What the measurements are held against, such as a rating.
    Reference,
    /// Where the run stands on another series.
    Highlight,
}

#[derive(Clone)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Its `x` as people write it.
    pub label: String,
}

#[derive(Serialize)]
pub struct Plot {
    title: String,
    remark: String,
    across: &'static str,
    is_logarithmic: bool,
    ticks_across: Vec<Tick>,
    ticks_up: Vec<Tick>,
    series: Vec<DrawnSeries>,
    marks: Vec<Tick>,
}

#[derive(Serialize)]
struct DrawnSeries {
    name: String,
    role: Role,
    points: Vec<DrawnPoint>,
}

#[derive(Serialize)]
struct DrawnPoint {
    left: f64,
    bottom: f64,
    label: String,
    value: String,
}

impl Draft {
    /// `None` unless a measured series has two points, which is the least that makes a curve.
    pub fn draw(mut self) -> Option<Plot> {
        let needs_positive_x = matches!(self.across.ticks, Ticks::AtPoints(Spacing::Logarithmic));
        let is_drawable = |point: &Point| {
            (point.x + point.y).is_finite() && point.y > 0.0 && (point.x > 0.0 || !needs_positive_x)
        };
        self.series.iter_mut().for_each(|series| series.points.retain(is_drawable));
        self.series.retain(|series| !series.points.is_empty());
        self.series.iter().find(|one| one.role == Role::Measured && one.points.len() > 1)?;

        let (scale_across, ticks_across) = self.scale_across()?;
        let heights = self.points().map(|point| point.y);
        let (least, most) = (heights.clone().reduce(f64::min)?, heights.reduce(f64::max)?);
        let (scale_up, ticks_up) = match self.spacing {
            Spacing::Linear => Scale::from_zero(most, MAX_GAPS, self.unit),
            Spacing::Logarithmic => Scale::logarithmic(least, most, self.unit),
        };
        let draw_point = |point: Point| DrawnPoint {
            left: scale_across.position(point.x),
            bottom: scale_up.position(point.y),
            label: point.label,
            value: with_unit(point.y, self.unit),
        };
        let draw_series = |Series { name, role, points }| DrawnSeries {
            name,
            role,
            points: points.into_iter().map(draw_point).collect(),
        };
        Some(Plot {
            title: self.title,
            remark: self.remark,
            across: self.across.title,
            is_logarithmic: self.spacing == Spacing::Logarithmic,
            ticks_across,
            ticks_up,
            series: self.series.into_iter().map(draw_series).collect(),
            marks: self.marks.into_iter().map(|(x, text)| scale_across.tick(x, text)).collect(),
        })
    }

    fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn scale_across(&self) -> Option<(Scale, Vec<Tick>)> {
        let mut points: Vec<&Point> = self.points().collect();
        points.sort_by(|first, second| first.x.total_cmp(&second.x));
        let (least, most) = (points.first()?.x, points.last()?.x);
        let spacing = match self.across.ticks {
            _ if least == most => return None,
            Ticks::AtPoints(spacing) => spacing,
            Ticks::Round(unit) => {
                let most = self.marks.iter().map(|(x, _)| *x).fold(most, f64::max);
                return Some(Scale::from_zero(most, MAX_GAPS_ACROSS, unit));
            }
        };
        let scale = Scale { spacing, least, most };
        let mut ticks: Vec<Tick> =
            points.iter().map(|point| scale.tick(point.x, point.label.clone())).collect();
        ticks.dedup_by(|later, kept| later.position - kept.position < LEAST_LABEL_DISTANCE);
        Some((scale, ticks))
    }
}
