//! The report of `iperf3 --json`.

use serde_json::{Value, json};

use super::{Direction, TcpFigures, Test, UdpFigures, note_failure};
use crate::import::json::items;
use crate::import::network::mean;
use crate::model::{Clock, Observations};

pub fn add_tests(observations: &mut Observations, reports: &[Value]) {
    for report in reports {
        if let Some(error) = report["error"].as_str() {
            note_failure(observations, error);
        }
        for direction in [Direction::Main, Direction::Opposite] {
            parse_test(report, direction).add_to(observations);
        }
    }
    if let [report] = reports {
        observations.clock = report["start"]["timestamp"]["timesecs"].as_f64().map(Clock::utc);
        observations.lasted = report["end"]["sum_sent"]["seconds"].as_f64();
    }
}

/// `--json-stream` gives each part of a report on a line of its own.
pub fn reports_of_events(events: Vec<Value>) -> Vec<Value> {
    let mut reports = Vec::new();
    for mut event in events {
        let data = event["data"].take();
        let part = event["event"].as_str().unwrap_or_default();
        if part == "start" || reports.is_empty() {
            reports.push(json!({ "intervals": [] }));
        }
        let Some(report) = reports.last_mut() else { continue };
        match report["intervals"].as_array_mut() {
            Some(intervals) if part == "interval" => intervals.push(data),
            _ => report[part] = data,
        }
    }
    reports
}

/// One direction's sums over all streams.
struct Sums<'report> {
    sent: &'report Value,
    received: &'report Value,
    /// Only a UDP test has this one, and old versions give it no other.
    udp: &'report Value,
}

impl<'report> Sums<'report> {
    fn new(end: &'report Value, direction: Direction) -> Self {
        let suffix = match direction {
            Direction::Main => "",
            Direction::Opposite => "_bidir_reverse",
        };
        let udp = &end[format!("sum{suffix}")];
        let sent = end.get(format!("sum_sent{suffix}")).unwrap_or(udp);
        Self { sent, received: &end[format!("sum_received{suffix}")], udp }
    }

    fn received_bandwidth(&self) -> Option<f64> {
        if let Some(bandwidth) = bytes_a_second(self.received) {
            return Some(bandwidth);
        }
        // Old versions give only what was sent, and how much of it was lost.
        let lost_share = self.udp["lost_percent"].as_f64()? / 100.0;
        Some(bytes_a_second(self.sent)? * (1.0 - lost_share))
    }
}

fn parse_test(report: &Value, direction: Direction) -> Test {
    let start = &report["start"];
    let options = &start["test_start"];
    let connection = &start["connected"][0];
    let sums = Sums::new(&report["end"], direction);
    let streams = options["num_streams"].as_f64().unwrap_or(1.0);
    let bits_a_stream = positive(&start["target_bitrate"]).or(positive(&options["target_bitrate"]));
    let local_host = &connection["local_host"];
    let is_reverse = options["reverse"] == 1 || direction == Direction::Opposite;
    let is_received_here = is_reverse == start["connecting_to"].is_object();
    let cpu_share = |is_here| {
        let end = if is_here { "host_total" } else { "remote_total" };
        Some(report["end"]["cpu_utilization_percent"][end].as_f64()? / 100.0)
    };
    let sum = if direction == Direction::Main { "sum" } else { "sum_bidir_reverse" };
    Test {
        is_udp: options["protocol"] == "UDP",
        is_reverse,
        is_from_client: start["connecting_to"].is_object(),
        is_loopback: local_host.is_string() && *local_host == connection["remote_host"],
        streams,
        requested_bandwidth: bits_a_stream.map(|bits| bits / 8.0 * streams),
        requested_window: positive(&start["sock_bufsize"]),
        message_size: positive(&options["blksize"]),
        duration: positive(&sums.sent["seconds"]).or(positive(&sums.received["seconds"])),
        sent_bandwidth: bytes_a_second(sums.sent),
        received_bandwidth: sums.received_bandwidth(),
        sender_cpu: cpu_share(!is_received_here),
        receiver_cpu: cpu_share(is_received_here),
        interval_rates: items(&report["intervals"])
            .filter_map(|interval| bytes_a_second(&interval[sum]))
            .collect(),
        tcp: tcp_figures(report, &sums),
        udp: UdpFigures {
            packets: sums.udp["packets"].as_f64(),
            lost_packets: sums.udp["lost_packets"].as_f64(),
            jitter: sums.udp["jitter_ms"].as_f64().map(|milliseconds| milliseconds / 1e3),
        },
    }
}

fn tcp_figures(report: &Value, sums: &Sums<'_>) -> TcpFigures {
    let start = &report["start"];
    let senders = || items(&report["end"]["streams"]).map(|stream| &stream["sender"]);
    let samples = items(&report["intervals"]).flat_map(|interval| items(&interval["streams"]));
    TcpFigures {
        retransmits: sums.sent["retransmits"].as_f64(),
        segment_size: positive(&start["tcp_mss"]).or(positive(&start["tcp_mss_default"])),
        round_trip_time: mean_of(senders(), "mean_rtt").map(|microseconds| microseconds * 1e-6),
        least_round_trip: mean_of(senders(), "min_rtt").map(|microseconds| microseconds * 1e-6),
        peer_window: mean_of(senders(), "max_snd_wnd"),
        congestion_window: mean_of(samples, "snd_cwnd"),
    }
}

fn bytes_a_second(sum: &Value) -> Option<f64> {
    Some(sum["bits_per_second"].as_f64()? / 8.0)
}

/// iperf3 writes zero for what was not set or not measured.
fn positive(value: &Value) -> Option<f64> {
    value.as_f64().filter(|&number| number > 0.0)
}

/// The mean of one field over some objects, unless it is zero.
fn mean_of<'report>(objects: impl Iterator<Item = &'report Value>, key: &str) -> Option<f64> {
    let values: Vec<f64> = objects.filter_map(|object| object[key].as_f64()).collect();
    mean(&values).filter(|&mean| mean > 0.0)
}
