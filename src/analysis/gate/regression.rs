//! `--max-regression`: each of the workload's own results against the same one in the baseline.

use indexmap::IndexSet;

use super::uncertainty::{Disturbance, Influence, influences};
use super::{Evidence, Status};
use crate::analysis::evaluators;
use crate::analysis::fixed_length::{has_fixed_length, io_calls, storage_pages};
use crate::analysis::measure::{Better, Measure, TIME_TAKEN};
use crate::analysis::results::{self, Benchmark};
use crate::engine::{Evaluator, Subject};
use crate::model::{Noise, Quantity, constant};

/// A result that is exactly at the allowed share must pass, whatever the rounding.
const ROUNDING: f64 = 1e-9;

/// One result beside the baseline's.
#[derive(Debug)]
pub struct Comparison {
    pub subject: Subject,
    pub measure: Measure,
    pub value: Quantity,
    /// One for each baseline run that counts, in ascending order. It is never empty.
    pub baseline: Vec<f64>,
    /// The value of a baseline run that was left out, as far worse than all the others.
    pub outlier: Option<f64>,
    /// The factor by which the two may differ by chance, going by the benchmark's own repetitions.
    pub own_noise: Option<f64>,
}

#[derive(Debug)]
pub enum Regression {
    Within(Comparison),
    /// It is further from the median than is allowed, but the baseline's runs are too.
    WithinSpread(Comparison),
    Worse(Comparison),
    Inconclusive(Comparison, Disturbance),
    NoResultInCommon,
    NotInBaseline {
        subject: Subject,
    },
    ResultMissing {
        subject: Subject,
        measure: Measure,
    },
    FixedLength,
}

impl Regression {
    pub(super) fn status(&self) -> Status {
        match self {
            Self::Within(_) | Self::WithinSpread(_) => Status::Passed,
            Self::Worse(_) => Status::Failed,
            Self::Inconclusive(..) => Status::Inconclusive,
            _ => Status::Unusable,
        }
    }

    pub fn comparison(&self) -> Option<&Comparison> {
        match self {
            Self::Within(comparison)
            | Self::WithinSpread(comparison)
            | Self::Worse(comparison)
            | Self::Inconclusive(comparison, _) => Some(comparison),
            _ => None,
        }
    }
}

impl Comparison {
    pub fn median(&self) -> f64 {
        let count = self.baseline.len();
        self.baseline[count / 2].midpoint(self.baseline[(count - 1) / 2])
    }

    /// How many times as slow as the baseline's median the run is.
    pub fn slowdown(&self) -> f64 {
        self.measure.speed(self.median()) / self.measure.speed(self.value.value)
    }

    /// The greatest value over the least.
    fn spread(&self) -> f64 {
        self.baseline[self.baseline.len() - 1] / self.baseline[0]
    }

    fn worst(&self) -> f64 {
        match self.measure.better {
            Better::More => self.baseline[0],
            Better::Less => self.baseline[self.baseline.len() - 1],
        }
    }

    /// One lucky run of the baseline must not widen the spread that excuses a bad result.
    fn leave_out_fast_outlier(&mut self, run: &Evaluator<'_>) {
        let (best, others) = match (self.measure.better, &self.baseline[..]) {
            (Better::More, [others @ .., best]) | (Better::Less, [best, others @ ..]) => {
                (*best, others)
            }
            _ => return,
        };
        let [least, _, .., most] = *others else { return };
        let distance = (best / most).max(least / best);
        let usual = (most / least).powf(run.policy(constant::OUTLIER_DISTANCE));
        if !self.measure.is_tail && distance > usual.max(run.policy(constant::OUTLIER_FACTOR)) {
            self.baseline = others.to_vec();
        }
    }

    /// One bad run of the baseline must not excuse a bad result. Tails have such runs by nature.
    fn leave_out_outlier(&mut self, run: &Evaluator<'_>) {
        if self.baseline.len() < 3 || self.measure.is_tail {
            return;
        }
        let outlier = self.worst();
        let all = self.baseline.clone();
        self.baseline.remove(if self.measure.better == Better::More { 0 } else { all.len() - 1 });
        let distance = self.measure.speed(self.worst()) / self.measure.speed(outlier);
        let usual = self.spread().powf(run.policy(constant::OUTLIER_DISTANCE));
        if distance > usual.max(run.policy(constant::OUTLIER_FACTOR)) {
            self.outlier = Some(outlier);
        } else {
            self.baseline = all;
        }
    }
}

pub fn judge(allowed: f64, evidence: Evidence<'_>) -> Vec<Regression> {
    let Evidence { program, data, .. } = evidence;
    let runs = evaluators(program, data, &data.runs);
    let baseline = evaluators(program, data, &data.baselines);
    let [current, earlier] = results::benchmarks([&runs, &baseline]);
    let mut outcomes = Vec::new();
    for benchmark in &current {
        let judge = Judge { allowed, benchmark, run: &runs[benchmark.run], baseline: &baseline };
        let peers = peers(benchmark, &current, &earlier);
        if !peers.is_empty() {
            let influences = influences(benchmark, judge.run, &baseline, evidence);
            outcomes.extend(judge.each_result(&peers, &influences));
        } else if benchmark.is_of_workload() {
            outcomes.push(Regression::NotInBaseline { subject: judge.subject() });
        }
    }
    if outcomes.iter().all(|outcome| matches!(outcome, Regression::NotInBaseline { .. })) {
        return vec![Regression::NoResultInCommon];
    }
    outcomes
}

/// The baseline's benchmarks that this one is held against.
///
/// Benchmarks with one role in one run are repeats, unless every run has equally many. They may
/// then be the stages of a script, and the nth is held against the nth.
fn peers<'b>(
    benchmark: &Benchmark,
    current: &[Benchmark],
    earlier: &'b [Benchmark],
) -> Vec<&'b Benchmark> {
    let is_alike = |other: &&Benchmark| other.identity() == benchmark.identity();
    let siblings: Vec<&Benchmark> =
        current.iter().filter(is_alike).filter(|other| other.run == benchmark.run).collect();
    let peers: Vec<&Benchmark> = earlier.iter().filter(is_alike).collect();
    let by_run = || peers.chunk_by(|first, second| first.run == second.run);
    let position = siblings.iter().position(|sibling| sibling.entity == benchmark.entity);
    match position.filter(|_| by_run().all(|run| run.len() == siblings.len())) {
        Some(position) => by_run().map(|run| run[position]).collect(),
        None => peers,
    }
}

struct Judge<'j, 'p> {
    allowed: f64,
    benchmark: &'j Benchmark,
    run: &'j Evaluator<'p>,
    baseline: &'j [Evaluator<'p>],
}

impl Judge<'_, '_> {
    fn subject(&self) -> Subject {
        Subject { run: self.benchmark.run, entity: self.benchmark.key.clone() }
    }

    fn each_result(&self, peers: &[&Benchmark], influences: &[Influence]) -> Vec<Regression> {
        let results = peers.iter().flat_map(|peer| &peer.results);
        let measures: IndexSet<Measure> = results.map(|&(measure, _)| measure).collect();
        let mut outcomes = Vec::new();
        for measure in measures {
            let values = peers.iter().filter_map(|peer| Some(peer.result(measure)?.value));
            let mut baseline: Vec<f64> = values.filter(|&value| value > 0.0).collect();
            if baseline.is_empty() {
                continue;
            }
            baseline.sort_by(f64::total_cmp);
            // A time of zero is one that was not measured.
            let is_real = |result: &Quantity| result.value > 0.0 || measure.better == Better::More;
            let most_peers_have_it = 2 * baseline.len() > peers.len();
            let subject = self.subject();
            if let Some(value) = self.benchmark.result(measure).filter(is_real) {
                let noises = [self.benchmark.noise, peers[0].noise];
                let own_noise = Noise::margin(noises).filter(|_| !measure.is_tail);
                let comparison =
                    Comparison { subject, measure, value, baseline, outlier: None, own_noise };
                outcomes.push(self.one_result(comparison, influences));
            } else if most_peers_have_it {
                outcomes.push(Regression::ResultMissing { subject, measure });
            }
        }
        outcomes
    }

    fn one_result(&self, mut comparison: Comparison, influences: &[Influence]) -> Regression {
        comparison.leave_out_fast_outlier(self.run);
        comparison.leave_out_outlier(self.run);
        let speed = comparison.measure.speed(comparison.value.value);
        if self.has_regressed(&comparison, speed) {
            let harm: f64 = influences.iter().map(|influence| influence.slowed_by).product();
            if let Some(excuse) = influences.iter().find(|influence| influence.slowed_by > 1.0)
                && speed > 0.0
                && !self.has_regressed(&comparison, speed * harm)
            {
                return Regression::Inconclusive(comparison, excuse.disturbance.clone());
            }
            return Regression::Worse(comparison);
        }
        if comparison.measure == TIME_TAKEN && has_fixed_length(self.run) {
            return Regression::FixedLength;
        }
        if let Some(doubt) = self.doubt_of_pass(&comparison, influences) {
            return Regression::Inconclusive(comparison, doubt);
        }
        if self.exceeds_allowance(comparison.measure, comparison.slowdown()) {
            return Regression::WithinSpread(comparison);
        }
        Regression::Within(comparison)
    }

    /// A rate may fall by the allowed share, and a time may rise by it.
    fn exceeds_allowance(&self, measure: Measure, slowdown: f64) -> bool {
        let worse_by = match measure.better {
            Better::More => 1.0 - 1.0 / slowdown,
            Better::Less => slowdown - 1.0,
        };
        worse_by > self.allowed + ROUNDING
    }

    /// It must be worse than the baseline's worst run by more than is allowed, and further from
    /// the median than the baseline's runs are from each other.
    fn has_regressed(&self, comparison: &Comparison, speed: f64) -> bool {
        let measure = comparison.measure;
        let noise = if measure.is_tail { self.run.policy(constant::TAIL_NOISE) } else { 1.0 };
        let behind_worst = measure.speed(comparison.worst()) / speed / noise;
        let behind_median = measure.speed(comparison.median()) / speed;
        self.exceeds_allowance(measure, behind_worst)
            && comparison.own_noise.is_none_or(|margin| behind_median > margin)
            && behind_median > comparison.spread().powf(self.run.policy(constant::SPREAD_MARGIN))
    }

    /// What may hide a regression behind a result that looks good enough.
    fn doubt_of_pass(
        &self,
        comparison: &Comparison,
        influences: &[Influence],
    ) -> Option<Disturbance> {
        let measure = comparison.measure;
        let help: f64 = influences.iter().map(|influence| influence.sped_up_by).product();
        if let Some(influence) = influences.iter().find(|influence| influence.sped_up_by > 1.0)
            && self.has_regressed(comparison, measure.speed(comparison.value.value) / help)
        {
            return Some(influence.disturbance.clone());
        }
        let slowdown = comparison.slowdown();
        let is_plainly_slower = slowdown >= self.run.policy(constant::PLAIN_SLOWDOWN) - ROUNDING;
        if is_plainly_slower && !measure.is_tail && self.exceeds_allowance(measure, slowdown) {
            return Some(Disturbance::NoisyBaseline);
        }
        let took_as_long = (slowdown - 1.0).abs() <= self.run.policy(constant::SAME_LENGTH);
        if measure == TIME_TAKEN && took_as_long { self.less_work() } else { None }
    }

    /// A script may hide a benchmark of a fixed length. Its reads and writes then show its work.
    fn less_work(&self) -> Option<Disturbance> {
        // The page cache changes what reaches storage, so that counts only where the calls are few.
        let share_done =
            self.share_of_work(io_calls).or_else(|| self.share_of_work(storage_pages))?;
        (1.0 - share_done > self.allowed).then_some(Disturbance::LessWorkInSameTime { share_done })
    }

    /// The run's count as a share of the baseline's smallest, if that is large enough to tell.
    fn share_of_work(&self, count: fn(&Evaluator<'_>) -> Option<f64>) -> Option<f64> {
        let counts: Option<Vec<f64>> = self.baseline.iter().map(count).collect();
        let fewest = counts?.into_iter().reduce(f64::min)?;
        if fewest < self.run.policy(constant::TELLING_IO_CALLS) {
            return None;
        }
        Some(count(self.run)? / fewest)
    }
}
