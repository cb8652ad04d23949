//! The change in what the workload itself achieved.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::analysis::fixed_length::has_fixed_length;
use crate::analysis::measure::{Better, Measure, TIME_TAKEN};
use crate::analysis::results::{self, Benchmark};
use crate::engine::{Evaluator, first_greatest};
use crate::model::{Noise, Ratio, Unit, constant};

pub struct Outcome {
    pub role: String,
    pub measure: Measure,
    pub unit: Unit,
    /// One for each run, before and after.
    pub values: [Vec<f64>; 2],
    /// Above 1 is better.
    pub gain: Ratio,
    /// It is the first result of its benchmark, such as a job's bandwidth.
    pub is_main: bool,
    /// It changed by enough to lead with, and by more than its noise where that is known.
    pub is_notable: bool,
}

/// A result that only one side has.
pub struct Unmatched {
    pub role: String,
    pub measure: Measure,
    /// 0 is before, and 1 is after.
    pub side: usize,
}

#[derive(Default)]
pub struct Results {
    /// The one to lead with comes first.
    pub outcomes: Vec<Outcome>,
    pub unmatched: Vec<Unmatched>,
}

impl Results {
    pub fn of(sides: [&[Evaluator<'_>]; 2]) -> Self {
        let least_change = sides[0].first().map_or(1.0, |run| run.policy(constant::NOTABLE_CHANGE));
        let own = Self::pair(&results::benchmarks(sides), least_change);
        // A monitor lasts as long as it was left to run, which says nothing of the workload.
        let has_set_length = sides.iter().all(|runs| runs.iter().all(has_fixed_length));
        let is_telling = |outcome: &Outcome| {
            outcome.measure != TIME_TAKEN
                || (outcome.values[0] != outcome.values[1] && !has_set_length)
        };
        if own.outcomes.iter().any(is_telling) {
            return own;
        }
        let monitored = Self::pair(&sides.map(results::monitored_rates), least_change);
        if monitored.outcomes.is_empty() && !has_set_length { own } else { monitored }
    }

    /// How much faster the later runs were, over the main results of all their benchmarks.
    pub fn speedup(&self) -> Option<f64> {
        let main = self.outcomes.iter().filter(|outcome| outcome.is_main);
        let logarithms: Vec<f64> = main.map(|outcome| outcome.gain.value.ln()).collect();
        let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
        (!logarithms.is_empty()).then(|| mean.exp())
    }

    fn pair(sides: &[Vec<Benchmark>; 2], least_change: f64) -> Self {
        type ValuesBySide = [Vec<f64>; 2];
        let mut gathered: IndexMap<_, IndexMap<Measure, (Unit, ValuesBySide)>> = IndexMap::new();
        let mut noises: HashMap<_, [Option<Noise>; 2]> = HashMap::new();
        for (side, benchmarks) in sides.iter().enumerate() {
            for benchmark in benchmarks {
                noises.entry(benchmark.identity()).or_default()[side] = benchmark.noise;
                let by_measure = gathered.entry(benchmark.identity()).or_default();
                for (measure, result) in
                    benchmark.results.iter().filter(|(_, result)| result.value > 0.0)
                {
                    let (_, values) =
                        by_measure.entry(*measure).or_insert((result.unit, Default::default()));
                    values[side].push(result.value);
                }
            }
        }
        let mut results = Self::default();
        for (identity @ (_, role), by_measure) in gathered {
            results.add_benchmark(role, by_measure, noises[&identity], least_change);
        }
        results.put_lead_first();
        results
    }

    fn add_benchmark(
        &mut self,
        role: &str,
        by_measure: IndexMap<Measure, (Unit, [Vec<f64>; 2])>,
        noises: [Option<Noise>; 2],
        least_change: f64,
    ) {
        let outcomes_before = self.outcomes.len();
        let unmatched_before = self.unmatched.len();
        for (measure, (unit, values)) in by_measure {
            let [before, after] = &values;
            let gain = match measure.better {
                Better::More => Ratio::of(after, before),
                Better::Less => Ratio::of(before, after),
            };
            let Some(gain) = gain else {
                // One result is enough to say that a benchmark or a direction is missing.
                if self.unmatched.len() == unmatched_before {
                    let side = usize::from(before.is_empty());
                    self.unmatched.push(Unmatched { role: role.into(), measure, side });
                }
                continue;
            };
            let gain = if measure.is_tail { gain } else { gain.or_with_noise(noises) };
            let is_notable =
                gain.value.ln().abs() >= least_change.ln() && gain.exceeds_noise() != Some(false);
            let is_main = self.outcomes.len() == outcomes_before;
            let role = role.into();
            self.outcomes.push(Outcome { role, measure, unit, values, gain, is_main, is_notable });
        }
    }

    /// A notable change leads: of a main result before any other, and the worst before the best.
    fn put_lead_first(&mut self) {
        let priority = |outcome: &Outcome| {
            let gain = outcome.gain.value;
            (outcome.is_main, !outcome.measure.is_tail, gain < 1.0, gain.ln().abs())
        };
        let notable = self.outcomes.iter().enumerate().filter(|(_, outcome)| outcome.is_notable);
        if let Some((index, _)) = first_greatest(notable, |(_, outcome)| priority(outcome)) {
            self.outcomes[..=index].rotate_right(1);
        }
    }
}
