//! iperf3, as text and JSON. Both are read into the same [`Test`].

mod json;
mod text;

use crate::import::Runs;
use crate::import::json::documents;
use crate::model::{Flaw, Observations, kind, metric};

const TOOL: &str = "iperf3";
/// Every report in JSON has this key, even that of a test that could not connect.
const JSON_MARK: &str = "\"intervals\"";
/// Each line of `--json-stream` has this key.
const EVENT_MARK: &str = "\"event\":";

pub fn detect(text: &str) -> bool {
    text.contains("\"test_start\"")
        || (text.contains(JSON_MARK) && text.contains("\"connected\""))
        || (text.contains("ID]") && text.contains("Interval") && text.contains("/sec"))
}

pub fn read(output: &str) -> Runs {
    // Looking for the documents parses all of them, which a plain report need not pay for twice.
    let is_streamed = output.contains(EVENT_MARK);
    let events = if is_streamed { documents(output, EVENT_MARK)? } else { Vec::new() };
    let reports = if events.is_empty() {
        documents(output, JSON_MARK)?
    } else {
        json::reports_of_events(events)
    };
    let mut observations = Observations::new(TOOL);
    if reports.is_empty() {
        text::add_tests(&mut observations, output);
    } else {
        json::add_tests(&mut observations, &reports);
    }
    Ok(vec![observations])
}

/// With `--bidir`, one run is a test in each direction.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// The only direction of any other run, whether or not that is reversed with `-R`.
    Main,
    /// From the server to the client, with `--bidir`.
    Opposite,
}

/// One direction of one run. Its figures are in base units.
#[derive(Default)]
struct Test {
    is_udp: bool,
    is_reverse: bool,
    /// A server knows only its own end of the test, and reports zero for the other.
    is_from_client: bool,
    is_loopback: bool,
    streams: f64,
    requested_bandwidth: Option<f64>,
    requested_window: Option<f64>,
    message_size: Option<f64>,

    duration: Option<f64>,
    sent_bandwidth: Option<f64>,
    received_bandwidth: Option<f64>,
    /// The shares of a CPU that the two ends used.
    sender_cpu: Option<f64>,
    receiver_cpu: Option<f64>,
    /// The rate of all streams together in each interval.
    interval_rates: Vec<f64>,
    tcp: TcpFigures,
    udp: UdpFigures,
}

#[derive(Default)]
struct TcpFigures {
    retransmits: Option<f64>,
    segment_size: Option<f64>,
    round_trip_time: Option<f64>,
    least_round_trip: Option<f64>,
    peer_window: Option<f64>,
    congestion_window: Option<f64>,
}

#[derive(Default)]
struct UdpFigures {
    packets: Option<f64>,
    lost_packets: Option<f64>,
    jitter: Option<f64>,
}

impl Test {
    /// The first interval fills the buffers, and the last may be brief, so both are left out.
    fn rate_variation(&self) -> Option<f64> {
        let [_, rates @ .., _] = &self.interval_rates[..] else { return None };
        let mean = super::mean(rates).filter(|&mean| mean > 0.0 && rates.len() >= 2)?;
        let squares: Vec<f64> = rates.iter().map(|rate| (rate - mean).powi(2)).collect();
        Some(super::mean(&squares)?.sqrt() / mean)
    }

    /// Adds nothing for a test that ended before it had a bandwidth.
    fn add_to(&self, observations: &mut Observations) {
        if self.sent_bandwidth.is_none() && self.received_bandwidth.is_none() {
            return;
        }
        if self.is_from_client && self.received_bandwidth == Some(0.0) {
            note_failure(observations, "the receiver counted no data");
        }
        let protocol = if self.is_udp { "udp" } else { "tcp" };
        let transfer = observations.new_run(kind::TRANSFER, protocol);
        observations.text(&transfer, metric::TOOL, TOOL);
        observations.text(&transfer, metric::PROTOCOL, protocol);
        observations.flag(&transfer, metric::RECEIVES, self.is_reverse);
        observations.flag(&transfer, metric::IS_LOOPBACK, self.is_loopback);
        observations.number(&transfer, metric::STREAMS, self.streams.max(1.0));
        let received_bandwidth = self.received_bandwidth.filter(|&bandwidth| bandwidth > 0.0);
        for (name, value) in [
            (metric::BANDWIDTH, received_bandwidth.or(self.sent_bandwidth)),
            (metric::DURATION, self.duration),
            (metric::REQUESTED_BANDWIDTH, self.requested_bandwidth),
            (metric::REQUESTED_WINDOW, self.requested_window),
            (metric::MESSAGE_SIZE, self.message_size),
            (metric::SENDER_CPU, self.sender_cpu),
            (metric::RECEIVER_CPU, self.receiver_cpu),
            (metric::RATE_VARIATION, self.rate_variation()),
            (metric::MIN_RTT, self.tcp.least_round_trip),
            (metric::RETRANSMITS, self.tcp.retransmits),
            (metric::SEGMENT_SIZE, self.tcp.segment_size),
            (metric::RTT, self.tcp.round_trip_time),
            (metric::PEER_WINDOW, self.tcp.peer_window),
            (metric::CONGESTION_WINDOW, self.tcp.congestion_window),
            (metric::PACKETS, self.udp.packets),
            (metric::LOST_PACKETS, self.udp.lost_packets),
            (metric::JITTER, self.udp.jitter),
        ] {
            observations.number(&transfer, name, value);
        }
    }
}

fn note_failure(observations: &mut Observations, reason: &str) {
    observations.note(Flaw::BenchmarkFailed { tool: TOOL, job: None, reason: Some(reason.into()) });
}
