//! Turns values into positions along an axis, and chooses its ticks. A position is a percentage.

use serde::Serialize;

use crate::model::{Quantity, Span, Unit, significant};

const MAX_TIME_GAPS: u8 = 6;
/// Over more powers of ten than this, only the powers themselves are ticks.
const MAX_DECADES_WITH_STEPS: f64 = 2.0;
const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Linear,
    Logarithmic,
}

#[derive(Clone, Copy)]
pub struct Scale {
    pub spacing: Spacing,
    pub least: f64,
    pub most: f64,
}

#[derive(Serialize)]
pub struct Tick {
    pub position: f64,
    pub text: String,
}

impl Scale {
    pub fn of_time(span: Span) -> Self {
        Self { spacing: Spacing::Linear, least: span.start, most: span.end }
    }

    /// From zero to a round number that holds `most`, in at most `gaps` round steps.
    pub fn from_zero(most: f64, gaps: u8, unit: Unit) -> (Self, Vec<Tick>) {
        let gap = round_up_to_1_2_or_5(most / f64::from(gaps));
        // A value that is round but for its last bits must not take a further step.
        let count = (most / gap - 1e-9).ceil().clamp(1.0, f64::from(gaps)) as u8;
        let values: Vec<f64> = (0..=count).map(|index| gap * f64::from(index)).collect();
        Self::over_ticks(Spacing::Linear, &values, unit)
    }

    /// Between the round numbers that hold `least` and `most`, which are above zero.
    pub fn logarithmic(least: f64, most: f64, unit: Unit) -> (Self, Vec<Tick>) {
        let has_steps = (most / least).log10() <= MAX_DECADES_WITH_STEPS;
        let steps: &[f64] = if has_steps { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (least.log10().floor() as i32 - 1..=most.log10().ceil() as i32 + 1)
            .map(|exponent| 10_f64.powi(exponent));
        let round: Vec<f64> =
            powers.flat_map(|power| steps.iter().map(move |step| step * power)).collect();
        let first = round.iter().rposition(|&value| value <= least).unwrap_or(0);
        let last = round.iter().position(|&value| value > most).unwrap_or(round.len() - 1);
        Self::over_ticks(Spacing::Logarithmic, &round[first..=last], unit)
    }

    fn over_ticks(spacing: Spacing, values: &[f64], unit: Unit) -> (Self, Vec<Tick>) {
        let scale = Self { spacing, least: values[0], most: values[values.len() - 1] };
        let text = |value| if value == 0.0 { "0".into() } else { with_unit(value, unit) };
        (scale, values.iter().map(|&value| scale.tick(value, text(value))).collect())
    }

    pub fn tick(self, value: f64, text: String) -> Tick {
        Tick { position: self.position(value), text }
    }

    pub fn position(self, value: f64) -> f64 {
        let share = match self.spacing {
            Spacing::Linear => (value - self.least) / (self.most - self.least),
            Spacing::Logarithmic => (value / self.least).ln() / (self.most / self.least).ln(),
        };
        percentage(share.clamp(0.0, 1.0))
    }

    /// For a scale of seconds.
    pub fn time_ticks(self) -> Vec<Tick> {
        let length = self.most - self.least;
        let (unit_seconds, symbol) = match length {
            seconds if seconds < 10.0 * MINUTE => (1.0, "s"),
            seconds if seconds < 10.0 * HOUR => (MINUTE, "min"),
            _ => (HOUR, "h"),
        };
        let gap = round_up_to_1_2_or_5(length / unit_seconds / f64::from(MAX_TIME_GAPS));
        let first = (self.least / unit_seconds / gap).ceil();
        let times = (0..=MAX_TIME_GAPS).map(|index| (first + f64::from(index)) * gap);
        let tick = |time| self.tick(time * unit_seconds, format!("{} {symbol}", significant(time)));
        times.filter(|time| time * unit_seconds <= self.most).map(tick).collect()
    }
}

/// To two decimals, which is finer than a pixel.
pub fn percentage(share: f64) -> f64 {
    if share.is_finite() { (share * 10_000.0).round() / 100.0 } else { 0.0 }
}

pub fn with_unit(value: f64, unit: Unit) -> String {
    Quantity { value, unit }.to_string()
}

/// The next number that is 1, 2 or 5 times a power of ten.
fn round_up_to_1_2_or_5(value: f64) -> f64 {
    let power = 10_f64.powf(value.log10().floor());
    let candidates = [power, 2.0 * power, 5.0 * power];
    candidates.into_iter().find(|&candidate| candidate >= value).unwrap_or(10.0 * power)
}
