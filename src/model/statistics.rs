//! Whether two sets of measurements differ by more than their noise.

/// Student's t for a two-sided 95% interval, from 1 degree of freedom.
const STUDENT: [f64; 4] = [12.706, 4.303, 3.182, 2.776];

/// How many times one set of positive values is another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    /// Of their geometric means.
    pub value: f64,
    /// Welch's 95% interval on their logarithms. A lone value is taken to be as noisy as the other set.
    pub interval: Option<[f64; 2]>,
}

impl Ratio {
    pub fn of(above: &[f64], below: &[f64]) -> Option<Self> {
        let (a, b) = (Logs::of(above)?, Logs::of(below)?);
        let (count_a, count_b) = (above.len() as f64, below.len() as f64);
        let spread = match (a.variance, b.variance) {
            (Some(a), Some(b)) => {
                let (a, b) = (a / count_a, b / count_b);
                Some((a + b, (a + b).powi(2) / (a * a / (count_a - 1.0) + b * b / (count_b - 1.0))))
            }
            (a, b) => a.or(b).map(|variance| {
                (variance * (1.0 / count_a + 1.0 / count_b), count_a + count_b - 2.0)
            }),
        };
        let difference = a.mean - b.mean;
        let interval = spread.map(|(variance, freedom)| {
            let half = if variance == 0.0 { 0.0 } else { student(freedom) * variance.sqrt() };
            [(difference - half).exp(), (difference + half).exp()]
        });
        Some(Self { value: difference.exp(), interval })
    }

    /// `None` with one value a side.
    pub fn exceeds_noise(&self) -> Option<bool> {
        self.interval.map(|[low, high]| low > 1.0 || high < 1.0)
    }
}

struct Logs {
    mean: f64,
    variance: Option<f64>,
}

impl Logs {
    fn of(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let mean = values.iter().map(|value| value.ln()).sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value.ln() - mean).powi(2)).sum();
        mean.is_finite()
            .then(|| Self { mean, variance: (count > 1.0).then(|| squares / (count - 1.0)) })
    }
}

/// Past the table, by the Cornish-Fisher expansion.
fn student(freedom: f64) -> f64 {
    let whole = (freedom + 1e-9).floor().max(1.0);
    let expansion = 1.96 + 2.372 / whole + 2.823 / whole.powi(2) + 2.556 / whole.powi(3);
    STUDENT.get(whole as usize - 1).copied().unwrap_or(expansion)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the NIST/SEMATECH handbook's table, at 0.975.
    #[test]
    fn critical_values() {
        for (freedom, t) in [(2.0, 4.303), (5.0, 2.571), (10.0, 2.228), (30.0, 2.042)] {
            assert!((student(freedom) - t).abs() < 0.005, "{freedom}");
        }
    }

    /// Logarithms 0, 1, 2 against 3, 4, 5: a difference of 3, an error of sqrt(2/3), and 4 degrees of freedom.
    #[test]
    fn an_interval_by_hand() {
        let ratio =
            Ratio::of(&[3.0, 4.0, 5.0].map(f64::exp), &[0.0, 1.0, 2.0].map(f64::exp)).unwrap();
        assert!(
            (ratio.interval.unwrap()[0].ln() - (3.0 - 2.776 * (2.0_f64 / 3.0).sqrt())).abs() < 1e-6
        );
        assert_eq!(ratio.exceeds_noise(), Some(true));
        assert_eq!(Ratio::of(&[2.0], &[1.0]).unwrap().exceeds_noise(), None);
        assert_eq!(Ratio::of(&[], &[1.0]), None);
    }
}
