//! What the page of a comparison has beyond its words: each result's direction and spread, and the
//! two sides' pictures.

use serde::Serialize;

use super::{Comparison, ResultChange, wording};
use crate::model::Quantity;
use crate::report::html::Overlay;

#[derive(Serialize)]
pub struct View<'c> {
    #[serde(flatten)]
    words: wording::View<'c>,
    /// One for each result.
    spreads: Vec<Spread>,
    #[serde(flatten)]
    overlay: Overlay,
}

#[derive(Serialize)]
struct Spread {
    direction: Direction,
    gain: f64,
    /// Each run before, and each run after, on one scale from zero to the largest.
    runs: [Vec<Dot>; 2],
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Worse,
    Better,
    /// It moved too little, or within the noise.
    Same,
}

#[derive(Serialize)]
struct Dot {
    /// A percentage of the way along the scale.
    position: f64,
    text: String,
}

impl<'c> View<'c> {
    pub fn new(comparison: &'c Comparison) -> Self {
        Self {
            words: wording::View::new(comparison),
            spreads: comparison.results.iter().map(spread).collect(),
            overlay: Overlay::new(&comparison.reports),
        }
    }
}

fn spread(result: &ResultChange) -> Spread {
    let largest = result.before.iter().chain(&result.after).copied().fold(0.0, f64::max);
    let dot = |&value: &f64| Dot {
        position: (1000.0 * value / largest).round() / 10.0,
        text: Quantity { value, unit: result.shown_in }.to_string(),
    };
    let direction = match result.gain {
        _ if !result.notable => Direction::Same,
        ..1.0 => Direction::Worse,
        _ => Direction::Better,
    };
    let runs = [&result.before, &result.after].map(|values| values.iter().map(dot).collect());
    Spread { direction, gain: result.gain, runs }
}
