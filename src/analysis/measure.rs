//! The metrics that count as a workload's results, and which way is better for each.

use crate::model::{MetricName, metric};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Better {
    More,
    Less,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
    Trim,
}

/// A metric that is a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Measure {
    pub metric: MetricName,
    pub better: Better,
    /// It is a high percentile, which is noisier than a mean.
    pub is_tail: bool,
    /// It repeats the job's total unless the job has another direction too.
    pub(super) direction: Option<Direction>,
}

impl Measure {
    const fn rate(name: MetricName) -> Self {
        Self { metric: name, better: Better::More, is_tail: false, direction: None }
    }

    const fn time(name: MetricName) -> Self {
        Self { better: Better::Less, ..Self::rate(name) }
    }

    const fn tail(name: MetricName) -> Self {
        Self { is_tail: true, ..Self::time(name) }
    }

    const fn of(self, direction: Direction) -> Self {
        Self { direction: Some(direction), ..self }
    }

    /// The value as a speed, so that a time is judged like a rate.
    pub fn speed(self, value: f64) -> f64 {
        match self.better {
            Better::More => value,
            Better::Less => 1.0 / value,
        }
    }
}

pub const TIME_TAKEN: Measure = Measure::time(metric::TIME_TAKEN);
pub const PROGRESS_RATE: Measure = Measure::rate(metric::PROGRESS_RATE);

/// A kind has only some of these. The first that a benchmark has is its main result.
pub const MEASURES: [Measure; 18] = [
    Measure::rate(metric::BANDWIDTH),
    Measure::rate(metric::IOPS),
    Measure::rate(metric::MESSAGE_RATE),
    Measure::time(metric::LATENCY),
    Measure::rate(metric::READ_BANDWIDTH).of(Direction::Read),
    Measure::rate(metric::WRITE_BANDWIDTH).of(Direction::Write),
    Measure::rate(metric::TRIM_BANDWIDTH).of(Direction::Trim),
    Measure::rate(metric::READ_IOPS).of(Direction::Read),
    Measure::rate(metric::WRITE_IOPS).of(Direction::Write),
    Measure::rate(metric::TRIM_IOPS).of(Direction::Trim),
    Measure::time(metric::READ_LATENCY).of(Direction::Read),
    Measure::time(metric::WRITE_LATENCY).of(Direction::Write),
    Measure::time(metric::TRIM_LATENCY).of(Direction::Trim),
    Measure::tail(metric::LATENCY_P99),
    Measure::tail(metric::READ_LATENCY_P99),
    Measure::tail(metric::WRITE_LATENCY_P99),
    Measure::tail(metric::SYNC_LATENCY_P99),
    PROGRESS_RATE,
];
/// A memory benchmark's result belongs to the host.
pub const MEMORY_BANDWIDTH: Measure = Measure::rate(metric::STREAM_TRIAD);
