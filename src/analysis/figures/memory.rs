//! The machine's bandwidth-latency curve, and where on it the run was.

use crate::engine::{Evaluator, first_greatest};
use crate::model::{EntityId, Quantity, Unit, kind, metric};

#[derive(Clone, Debug)]
pub struct MemoryCurves {
    /// The share of reads at which the curve was measured. It is the nearest to the run's.
    pub read_share: f64,
    /// The curve is one socket's, and not the whole machine's.
    pub is_of_socket: bool,
    /// That of the latencies, which may be cycles.
    pub unit: Unit,
    /// Bandwidth and latency, by rising latency.
    pub points: Vec<(f64, f64)>,
    /// The run's traffic in its busy part: each socket's, or the machine's.
    pub loads: Vec<(String, f64)>,
}

struct Level {
    read_share: f64,
    is_of_socket: bool,
    bandwidth: f64,
    latency: Quantity,
}

impl MemoryCurves {
    /// `None` unless the inputs hold a curve of local memory.
    pub fn of(evaluator: &Evaluator<'_>) -> Option<Self> {
        let all = evaluator.all(kind::LOAD_LEVEL).iter();
        let mut levels: Vec<Level> = all.filter_map(|&id| Level::of(evaluator, id)).collect();
        let number = |entity, name| Some(evaluator.quantity(entity, name)?.value);
        let mut sockets = evaluator.all(kind::SOCKET).to_vec();
        if sockets.len() > 1 {
            sockets.retain(|&socket| !evaluator.is(socket, metric::IS_TOTAL));
        }
        let traffic =
            |&socket: &EntityId| Some((socket, number(socket, metric::BUSY_DRAM_BANDWIDTH)?));
        let traffic: Vec<(EntityId, f64)> = sockets.iter().filter_map(traffic).collect();
        let busiest = first_greatest(&traffic, |(_, bandwidth)| *bandwidth);
        let own_share = busiest.and_then(|&(socket, _)| number(socket, metric::DRAM_READ_SHARE));

        let nearness = |level: &&Level| -(level.read_share - own_share.unwrap_or(1.0)).abs();
        let &Level { read_share, is_of_socket, latency, .. } = first_greatest(&levels, nearness)?;
        levels.retain(|level| {
            (level.read_share, level.is_of_socket, level.latency.unit)
                == (read_share, is_of_socket, latency.unit)
        });
        let mut points: Vec<_> =
            levels.iter().map(|level| (level.bandwidth, level.latency.value)).collect();
        points.sort_by(|first, second| first.1.total_cmp(&second.1));

        let name = |socket| format!("socket {}", evaluator.run.key(socket).id());
        let loads = match &traffic[..] {
            [] => Vec::new(),
            _ if is_of_socket => traffic.iter().map(|&(id, load)| (name(id), load)).collect(),
            _ => vec![("this run".into(), traffic.iter().map(|(_, load)| load).sum())],
        };
        (points.len() > 1).then_some(Self {
            read_share,
            is_of_socket,
            unit: latency.unit,
            points,
            loads,
        })
    }

    /// The latency at which the curve first reaches a bandwidth. It is `None` past the curve's peak.
    pub fn latency_at(&self, bandwidth: f64) -> Option<f64> {
        let index = self.points.iter().position(|&(reached, _)| reached >= bandwidth)?;
        let (low, high) = (self.points[index.saturating_sub(1)], self.points[index]);
        let share = if index == 0 { 0.0 } else { (bandwidth - low.0) / (high.0 - low.0) };
        Some(low.1 + share * (high.1 - low.1))
    }
}

impl Level {
    fn of(evaluator: &Evaluator<'_>, point: EntityId) -> Option<Self> {
        let quantity = |name| evaluator.quantity(point, name);
        let level = Self {
            read_share: quantity(metric::READ_SHARE)?.value,
            is_of_socket: evaluator.is(point, metric::IS_OF_SOCKET),
            bandwidth: quantity(metric::BANDWIDTH)?.value,
            latency: quantity(metric::LATENCY).or_else(|| quantity(metric::LATENCY_CYCLES))?,
        };
        (!evaluator.is(point, metric::IS_REMOTE)).then_some(level)
    }
}
