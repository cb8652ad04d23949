//! When a source was taken, as far as its tool says.

pub const SECONDS_A_DAY: f64 = 86_400.0;

/// A moment by either of a machine's clocks, or by both. Local dates are left out: `04/08/18` has two readings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    /// Seconds since 1970.
    pub utc: Option<f64>,
    /// Seconds since a local midnight.
    pub local: Option<f64>,
}

impl Clock {
    pub fn utc(seconds: f64) -> Self {
        Self { utc: Some(seconds), local: None }
    }

    pub fn local(seconds: f64) -> Self {
        Self { utc: None, local: Some(seconds) }
    }

    pub fn plus(self, seconds: f64) -> Self {
        Self {
            utc: self.utc.map(|time| time + seconds),
            local: self.local.map(|time| time + seconds),
        }
    }

    /// By whichever clock it has, for comparing the moments of one source.
    pub fn seconds(self) -> f64 {
        self.utc.or(self.local).unwrap_or(0.0)
    }
}
