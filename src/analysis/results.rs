//! What a workload itself achieved, and which results of different runs belong together.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::measure::{Direction, MEASURES, MEMORY_BANDWIDTH, Measure, PROGRESS_RATE, TIME_TAKEN};
use crate::engine::Evaluator;
use crate::model::{
    Data, EntityId, EntityKey, MetricName, Noise, Quantity, kind, metric, relation,
};

/// The settings that tell apart the jobs of a sweep, which share one name.
const SETTINGS: [MetricName; 9] = [
    metric::PATTERN,
    metric::OPERATION,
    metric::REQUEST_SIZE,
    metric::TOTAL_DEPTH,
    metric::THREADS,
    metric::DEPTH,
    metric::STREAMS,
    metric::MESSAGE_SIZE,
    metric::RECEIVES,
];

/// One job, transfer or program in one run, with its results.
pub struct Benchmark {
    /// The index of its run, on its own side.
    pub run: usize,
    pub entity: EntityId,
    pub key: EntityKey,
    /// What it is matched by, with its kind. It is empty if no run has another of its kind.
    pub role: String,
    pub results: Vec<(Measure, Quantity)>,
    /// That of its own repetitions.
    pub noise: Option<Noise>,
    /// The value of each of `SETTINGS` that its source states.
    settings: Vec<Option<String>>,
}

impl Benchmark {
    fn read(
        evaluator: &Evaluator<'_>,
        run_index: usize,
        entity: EntityId,
        measures: &[Measure],
    ) -> Self {
        let key = evaluator.run.key(entity).clone();
        let role = match evaluator.run.name(&evaluator.program.vocabulary, entity) {
            Some(name) if key.kind == kind::PROCESS => name.to_owned(),
            _ => key.stem().to_owned(),
        };
        let mut results = Vec::new();
        for &measure in measures {
            if let Some(result) = evaluator.quantity(entity, measure.metric) {
                results.push((measure, result));
            }
        }
        // Reads and writes that have tails of their own are compared by those.
        if results.iter().any(|(measure, _)| measure.is_tail && measure.direction.is_some()) {
            results.retain(|(measure, _)| measure.metric != metric::LATENCY_P99);
        }
        let settings = SETTINGS.map(|name| stated_setting(evaluator, entity, name)).into();
        let number = |name| Some(evaluator.quantity(entity, name)?.value);
        let repetitions = number(metric::REPETITIONS).filter(|&count| count >= 2.0);
        let noise = repetitions.zip(number(metric::NOISE));
        let noise = noise.map(|(repetitions, deviation)| Noise { repetitions, deviation });
        Self { run: run_index, entity, key, role, results, noise, settings }
    }

    pub fn result(&self, measure: Measure) -> Option<Quantity> {
        self.results.iter().find(|(own, _)| *own == measure).map(|(_, value)| *value)
    }

    /// A job is the same benchmark whether or not others ran beside it.
    pub fn kind(&self) -> &str {
        if self.key.kind == kind::JOB_PART { kind::JOB } else { &self.key.kind }
    }

    /// A memory benchmark's output may be there only to describe the machine.
    pub fn is_of_workload(&self) -> bool {
        self.key.kind != kind::HOST
    }

    pub fn identity(&self) -> (&str, &str) {
        (self.kind(), &self.role)
    }

    fn active_directions(&self) -> impl Iterator<Item = Direction> {
        let active = self.results.iter().filter(|(_, quantity)| quantity.value > 0.0);
        active.filter_map(|(measure, _)| measure.direction)
    }
}

/// The benchmarks of each side, with roles that match across both.
pub fn benchmarks(sides: [&[Evaluator<'_>]; 2]) -> [Vec<Benchmark>; 2] {
    let mut sides = sides.map(|runs| runs.iter().enumerate().flat_map(of_run).collect());
    add_settings_to_roles(&mut sides);
    clear_lone_roles(&mut sides);
    drop_repeated_totals(&mut sides);
    sides
}

fn of_run((run_index, evaluator): (usize, &Evaluator<'_>)) -> Vec<Benchmark> {
    let benchmark = |entity, measures: &[Measure]| {
        let benchmark = Benchmark::read(evaluator, run_index, entity, measures);
        (!benchmark.results.is_empty()).then_some(benchmark)
    };
    // A job with parts only sums them up.
    let mut reporters = evaluator.all(kind::JOB).to_vec();
    reporters.retain(|&job| evaluator.related(job, relation::PARTS).is_empty());
    for kind in [kind::JOB_PART, kind::TRANSFER, kind::PROCESS] {
        reporters.extend(evaluator.all(kind));
    }
    let mut found = Vec::new();
    for entity in reporters {
        found.extend(benchmark(entity, &MEASURES));
    }
    for &fleet in evaluator.all(kind::FLEET) {
        let by_rate = benchmark(fleet, &[PROGRESS_RATE]);
        found.extend(by_rate.or_else(|| benchmark(fleet, &[TIME_TAKEN])));
    }
    let experiment = evaluator.run.experiment();
    found.extend(benchmark(experiment, &measures_of_experiment(evaluator)));
    if found.is_empty() {
        found.extend(benchmark(experiment, &[TIME_TAKEN]));
    }
    for &host in evaluator.all(kind::HOST) {
        found.extend(benchmark(host, &[MEMORY_BANDWIDTH]));
    }
    found
}

/// The run's other figures are only sums over its jobs, or over what a monitor saw of the disks.
fn measures_of_experiment(evaluator: &Evaluator<'_>) -> Vec<Measure> {
    let Evaluator { program, run, .. } = *evaluator;
    let has_jobs = !evaluator.all(kind::JOB).is_empty();
    let is_its_own = |measure: &Measure| {
        let is_given = run.data(&program.vocabulary, run.experiment(), measure.metric).is_some();
        measure.metric == metric::PROGRESS_RATE || (is_given && !has_jobs)
    };
    MEASURES.into_iter().filter(is_its_own).collect()
}

/// What the disks delivered, for runs that only a monitor has seen.
pub fn monitored_rates(runs: &[Evaluator<'_>]) -> Vec<Benchmark> {
    let mut benchmarks = Vec::new();
    for (run_index, evaluator) in runs.iter().enumerate() {
        let of_run = Benchmark::read(evaluator, run_index, evaluator.run.experiment(), &MEASURES);
        benchmarks.push(Benchmark { role: String::new(), ..of_run });
    }
    benchmarks
}

/// A setting as its source states it. One that a formula gives, or that varies, does not count.
fn stated_setting(evaluator: &Evaluator<'_>, entity: EntityId, name: MetricName) -> Option<String> {
    let data = evaluator.run.data(&evaluator.program.vocabulary, entity, name)?;
    let is_constant = matches!(data, Data::Number(_) | Data::Text(_));
    is_constant.then(|| evaluator.named(entity, name).to_string())
}

/// Jobs of one name that differ in their settings on one side are different benchmarks.
fn add_settings_to_roles(sides: &mut [Vec<Benchmark>; 2]) {
    let mut swept: HashMap<String, BTreeSet<usize>> = HashMap::new();
    for side in sides.iter() {
        let mut first_values = HashMap::new();
        for benchmark in side {
            for (index, value) in benchmark.settings.iter().enumerate() {
                let Some(value) = value else { continue };
                let first = *first_values.entry((benchmark.identity(), index)).or_insert(value);
                if value != first {
                    swept.entry(benchmark.role.clone()).or_default().insert(index);
                }
            }
        }
    }
    for benchmark in sides.iter_mut().flatten() {
        let Some(indices) = swept.get(&benchmark.role) else { continue };
        let describe = |&index: &usize| {
            Some(format!("{} {}", SETTINGS[index], benchmark.settings[index].as_ref()?))
        };
        let settings: Vec<String> = indices.iter().filter_map(describe).collect();
        benchmark.role = format!("{} ({})", benchmark.role, settings.join(", "));
    }
}

/// Where each side has one benchmark of a kind, those two are compared whatever their names.
fn clear_lone_roles(sides: &mut [Vec<Benchmark>; 2]) {
    let mut kinds_with_several = HashSet::new();
    for side in sides.iter() {
        let mut first_roles = HashMap::new();
        for benchmark in side {
            let first = *first_roles.entry(benchmark.kind()).or_insert(&benchmark.role);
            if benchmark.role != *first {
                kinds_with_several.insert(benchmark.kind().to_owned());
            }
        }
    }
    for benchmark in sides.iter_mut().flatten() {
        if !kinds_with_several.contains(benchmark.kind()) {
            benchmark.role.clear();
        }
    }
}

/// A job that only ever reads has read figures that equal its totals, and writes of zero.
fn drop_repeated_totals(sides: &mut [Vec<Benchmark>; 2]) {
    let mut directions: HashMap<(String, String), HashSet<Direction>> = HashMap::new();
    let identity = |benchmark: &Benchmark| (benchmark.kind().to_owned(), benchmark.role.clone());
    for benchmark in sides.iter().flatten() {
        directions.entry(identity(benchmark)).or_default().extend(benchmark.active_directions());
    }
    for benchmark in sides.iter_mut().flatten() {
        let active = &directions[&identity(benchmark)];
        benchmark.results.retain(|(measure, _)| match measure.direction {
            None => true,
            // Trims count in no total.
            Some(Direction::Trim) => true,
            Some(direction) => active.contains(&direction) && active.len() > 1,
        });
    }
}

/// The first result that the runs' jobs and transfers have, and the geometric mean of their speeds.
#[cfg(live)]
pub fn own_speed<'p>(runs: impl Iterator<Item = Evaluator<'p>>) -> Option<(MetricName, f64)> {
    let mut results = Vec::new();
    for run in runs {
        for &entity in run.all(kind::JOB).iter().chain(run.all(kind::TRANSFER)) {
            results.extend(MEASURES.into_iter().find_map(|measure| {
                let value = run.quantity(entity, measure.metric)?.value;
                (value > 0.0).then(|| (measure.metric, measure.speed(value).ln()))
            }));
        }
    }
    let mean = results.iter().map(|(_, logarithm)| logarithm).sum::<f64>() / results.len() as f64;
    Some((results.first()?.0, mean.exp()))
}
