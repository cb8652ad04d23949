//! One test's settings and rows of results, and the metrics that they give.

use std::collections::BTreeMap;

use crate::import::network::{GIGABIT, mean};
use crate::model::number::plain;
use crate::model::{EntityKey, Observations, Unit, kind, metric, relation};

/// This is what perftest calls an MB.
pub const MIB: f64 = 1_048_576.0;
const MICROSECOND: f64 = 1e-6;
const OPERATIONS: [&str; 4] = ["write", "read", "send", "atomic"];
/// Every port on Ethernet has this LID, so it does not tell them apart.
const NO_LID: &str = "0000";

/// The keys are perftest's own, in lower case and with `_` for spaces.
pub type Settings = BTreeMap<String, String>;

/// Latencies are in microseconds, and the message rate is in millions a second.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Column {
    MessageSize,
    PeakBandwidth,
    MeanBandwidth,
    MessageRate,
    MinLatency,
    MaxLatency,
    MedianLatency,
    MeanLatency,
    LatencyDeviation,
    LatencyP99,
    LatencyP999,
}

impl Column {
    /// `key` is in lower case.
    pub fn with_json_key(key: &str) -> Option<Self> {
        Some(match key {
            "msgsize" => Self::MessageSize,
            "bw_peak" => Self::PeakBandwidth,
            "bw_average" => Self::MeanBandwidth,
            "msgrate" => Self::MessageRate,
            "t_min" => Self::MinLatency,
            "t_max" => Self::MaxLatency,
            "t_typical" => Self::MedianLatency,
            "t_avg" => Self::MeanLatency,
            "t_stdev" => Self::LatencyDeviation,
            "percentile_99" => Self::LatencyP99,
            "percentile_99.9" => Self::LatencyP999,
            _ => return None,
        })
    }
}

/// The results for one message size.
#[derive(Default)]
pub struct Row {
    pub figures: BTreeMap<Column, f64>,
    /// In bytes a second. JSON does not name it.
    pub bandwidth_unit: Option<f64>,
}

impl Row {
    pub fn measures_bandwidth(&self) -> bool {
        self.figures.contains_key(&Column::MessageRate)
    }

    fn message_size(&self) -> Option<f64> {
        self.figures.get(&Column::MessageSize).copied()
    }

    fn messages_a_second(&self) -> Option<f64> {
        Some(self.figures.get(&Column::MessageRate)? * 1e6)
    }

    fn seconds(&self, latency: Column) -> Option<f64> {
        Some(self.figures.get(&latency)? * MICROSECOND)
    }

    /// Where the unit is not named, it is the one that agrees better with the message rate.
    fn bytes_a_second(&self) -> Option<f64> {
        let printed = self.figures.get(&Column::MeanBandwidth)?;
        let implied = self.messages_a_second()? * self.message_size()?;
        let misfit = |unit: f64| (printed * unit / implied).ln().abs();
        let likelier_unit = if misfit(GIGABIT) < misfit(MIB) { GIGABIT } else { MIB };
        Some(printed * self.bandwidth_unit.unwrap_or(likelier_unit))
    }
}

#[derive(Default)]
pub struct Test {
    pub settings: Settings,
    /// Either all of them measure bandwidth, or all measure latency.
    pub rows: Vec<Row>,
}

impl Test {
    /// Bandwidth is judged by the largest message size, and latency by the smallest.
    pub fn add_to(&self, observations: &mut Observations) {
        let sizes = self.rows.iter().filter_map(Row::message_size);
        let (judged_size, suffix) = if self.rows.iter().any(Row::measures_bandwidth) {
            (sizes.reduce(f64::max), "bw")
        } else {
            (sizes.reduce(f64::min), "lat")
        };
        let Some(judged_size) = judged_size else { return };
        let name = format!("{}_{suffix}", self.operation().unwrap_or("rdma"));
        let transfer = observations.new_run(kind::TRANSFER, &name);
        self.add_settings(observations, &transfer);
        self.add_results(observations, &transfer, judged_size);
        self.list_other_sizes(observations, &transfer, judged_size);
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    /// Such as `rdma_write_bw_test`.
    fn title(&self) -> String {
        self.setting("test").unwrap_or_default().to_lowercase()
    }

    fn operation(&self) -> Option<&'static str> {
        let title = self.title();
        OPERATIONS.into_iter().find(|operation| title.contains(operation))
    }

    fn add_settings(&self, observations: &mut Observations, transfer: &EntityKey) {
        let link_layer = match self.setting("link_type") {
            Some("IB") => Some("InfiniBand"),
            other => other,
        };
        let local_lid = self.setting("local").filter(|&lid| lid != NO_LID);
        let is_loopback = local_lid.is_some() && local_lid == self.setting("remote");
        observations.text(transfer, metric::TOOL, "perftest");
        observations.text(transfer, metric::PROTOCOL, "rdma");
        observations.text(transfer, metric::OPERATION, self.operation());
        observations.text(transfer, metric::LINK_LAYER, link_layer);
        let goes_both_ways =
            self.title().contains("bidirectional") || self.setting("both_ways") == Some("true");
        observations.flag(transfer, metric::BOTH_WAYS, goes_both_ways);
        observations.flag(transfer, metric::RECEIVES, self.operation() == Some("read"));
        observations.flag(transfer, metric::PACED, self.setting("rate_limited") == Some("true"));
        observations.flag(transfer, metric::IS_LOOPBACK, is_loopback);

        let number = |key| self.setting(key).and_then(plain);
        observations.number(transfer, metric::DURATION, number("seconds"));
        observations.number(transfer, metric::STREAMS, number("number_of_qps"));
        observations.number(transfer, metric::DEPTH, number("tx_depth"));
        observations.number(transfer, metric::MTU, number("mtu"));
        if let Some(device) = self.setting("device") {
            let port = EntityKey::new(kind::RDMA_PORT, format!("{device}/1"));
            observations.link(transfer, relation::PORT, &port);
        }
    }

    /// Adds the means over the rows of one message size.
    fn add_results(&self, observations: &mut Observations, transfer: &EntityKey, size: f64) {
        let mean_of = |figure: &dyn Fn(&Row) -> Option<f64>| {
            let rows = self.rows.iter().filter(|row| row.message_size() == Some(size));
            mean(&rows.filter_map(figure).collect::<Vec<_>>())
        };
        observations.number(transfer, metric::MESSAGE_SIZE, size);
        observations.number(transfer, metric::BANDWIDTH, mean_of(&Row::bytes_a_second));
        observations.number(transfer, metric::MESSAGE_RATE, mean_of(&Row::messages_a_second));
        for (name, column) in [
            (metric::LATENCY, Column::MeanLatency),
            (metric::LATENCY_P50, Column::MedianLatency),
            (metric::LATENCY_P99, Column::LatencyP99),
            (metric::LATENCY_P999, Column::LatencyP999),
        ] {
            observations.number(transfer, name, mean_of(&|row| row.seconds(column)));
        }
    }

    /// Lists the last row of each size that is not judged.
    fn list_other_sizes(&self, observations: &mut Observations, transfer: &EntityKey, judged: f64) {
        let mut rows_by_size = BTreeMap::new();
        for row in &self.rows {
            if let Some(size) = row.message_size().filter(|&size| size != judged) {
                rows_by_size.insert(size as u64, row);
            }
        }
        for (size, row) in rows_by_size {
            for (figure, value, unit) in [
                ("bandwidth", row.bytes_a_second(), Unit::BYTES_A_SECOND),
                ("t_typical", row.seconds(Column::MedianLatency), Unit::SECONDS),
                ("percentile_99.9", row.seconds(Column::LatencyP999), Unit::SECONDS),
            ] {
                observations.event(transfer, &format!("{figure} at {size} B"), value, unit);
            }
        }
    }
}
