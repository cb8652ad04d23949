//! Whether two sets of measurements differ by more than their noise.

/// Student's t for a two-sided 95% interval, at 1 to 4 degrees of freedom.
const T_AT_FEW_DEGREES: [f64; 4] = [12.706, 4.303, 3.182, 2.776];
/// Keeps a computed 3.9999999999 degrees of freedom from being rounded down to 3.
const ROUNDING_SLACK: f64 = 1e-9;

/// How many times one set of positive values is another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    /// The ratio of their geometric means.
    pub value: f64,
    /// The ends of Welch's 95% interval, which is worked out on the logarithms.
    /// There is none if each set has only one value.
    pub interval: Option<[f64; 2]>,
}

impl Ratio {
    /// `None` if a set is empty, or holds a value that is not positive.
    pub fn of(numerator: &[f64], denominator: &[f64]) -> Option<Self> {
        let numerator = Logarithms::of(numerator)?;
        let denominator = Logarithms::of(denominator)?;
        let difference = numerator.mean - denominator.mean;
        let interval = margin_of_error(&numerator, &denominator)
            .map(|margin| [(difference - margin).exp(), (difference + margin).exp()]);
        Some(Self { value: difference.exp(), interval })
    }

    /// Where each set is one value, its interval comes from the repetitions behind those.
    pub fn or_with_noise(self, noises: [Option<Noise>; 2]) -> Self {
        let margin = Noise::margin(noises);
        let interval = margin.map(|margin| [self.value / margin, self.value * margin]);
        Self { interval: self.interval.or(interval), ..self }
    }

    /// Whether the interval leaves out 1. `None` if there is no interval.
    pub fn exceeds_noise(&self) -> Option<bool> {
        self.interval.map(|[low, high]| low > 1.0 || high < 1.0)
    }
}

/// How far the repetitions behind one value were from each other.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// At least 2.
    pub repetitions: f64,
    /// Their standard deviation over their mean, which is about that of their logarithms.
    pub deviation: f64,
}

impl Noise {
    /// The factor by which two such values may differ by chance, 19 times in 20.
    pub fn margin(noises: [Option<Self>; 2]) -> Option<f64> {
        let [first, second] = noises.map(|noise| Logarithms {
            count: noise.map_or(1.0, |noise| noise.repetitions),
            mean: 0.0,
            variance: noise.map(|noise| noise.deviation.powi(2)),
        });
        margin_of_error(&first, &second).map(f64::exp)
    }
}

/// A summary of the logarithms of one set.
struct Logarithms {
    count: f64,
    mean: f64,
    /// A lone value has none.
    variance: Option<f64>,
}

impl Logarithms {
    fn of(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        let mean = values.iter().map(|value| value.ln()).sum::<f64>() / count;
        if !mean.is_finite() {
            return None;
        }
        let squares: f64 = values.iter().map(|value| (value.ln() - mean).powi(2)).sum();
        let variance = (count > 1.0).then(|| squares / (count - 1.0));
        Some(Self { count, mean, variance })
    }
}

/// Half the width of the 95% interval of the difference between two means.
fn margin_of_error(first: &Logarithms, second: &Logarithms) -> Option<f64> {
    match (first.variance, second.variance) {
        (None, None) => None,
        // A lone value is taken to be as noisy as the other set.
        (Some(variance), None) | (None, Some(variance)) => {
            let of_difference = variance * (1.0 / first.count + 1.0 / second.count);
            Some(margin(of_difference, first.count + second.count - 2.0))
        }
        (Some(first_variance), Some(second_variance)) => {
            let of_first_mean = first_variance / first.count;
            let of_second_mean = second_variance / second.count;
            let of_difference = of_first_mean + of_second_mean;
            // This is the Welch-Satterthwaite equation.
            let degrees_of_freedom = of_difference.powi(2)
                / (of_first_mean.powi(2) / (first.count - 1.0)
                    + of_second_mean.powi(2) / (second.count - 1.0));
            Some(margin(of_difference, degrees_of_freedom))
        }
    }
}

fn margin(variance: f64, degrees_of_freedom: f64) -> f64 {
    // Without noise, the degrees of freedom may be 0 / 0.
    if variance == 0.0 {
        return 0.0;
    }
    students_t(degrees_of_freedom) * variance.sqrt()
}

/// For a two-sided 95% interval. The degrees of freedom are rounded down, which widens it.
fn students_t(degrees_of_freedom: f64) -> f64 {
    let degrees = (degrees_of_freedom + ROUNDING_SLACK).floor().max(1.0);
    match T_AT_FEW_DEGREES.get(degrees as usize - 1) {
        Some(&tabulated) => tabulated,
        // Past the table, the Cornish-Fisher expansion is within 0.003 of the true value.
        None => 1.96 + 2.372 / degrees + 2.823 / degrees.powi(2) + 2.556 / degrees.powi(3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the NIST/SEMATECH handbook's table, at 0.975.
    #[test]
    fn critical_values() {
        for (degrees, published) in [(2.0, 4.303), (5.0, 2.571), (10.0, 2.228), (30.0, 2.042)] {
            assert!((students_t(degrees) - published).abs() < 0.005, "{degrees}");
        }
    }

    /// The logarithms 3, 4, 5 against 0, 1, 2 have a difference of 3, a standard error of
    /// sqrt(2/3), and 4 degrees of freedom.
    #[test]
    fn an_interval_by_hand() {
        let larger = [3.0, 4.0, 5.0].map(f64::exp);
        let smaller = [0.0, 1.0, 2.0].map(f64::exp);
        let ratio = Ratio::of(&larger, &smaller).unwrap();
        let [low, _] = ratio.interval.unwrap();
        let expected = 3.0 - 2.776 * (2.0_f64 / 3.0).sqrt();
        assert!((low.ln() - expected).abs() < 1e-6);
        assert_eq!(ratio.exceeds_noise(), Some(true));
    }

    #[test]
    fn too_few_values_give_no_interval() {
        assert_eq!(Ratio::of(&[2.0], &[1.0]).unwrap().exceeds_noise(), None);
        assert_eq!(Ratio::of(&[], &[1.0]), None);
    }
}
