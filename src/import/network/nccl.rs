//! nccl-tests. The average that it prints is over all message sizes, so a test is judged by the row
//! of its largest size instead.

use std::collections::BTreeSet;

use crate::import::Runs;
use crate::model::number::{number_after, plain};
use crate::model::{Observations, Unit, kind, metric};

/// Each test ends with this figure.
const AVERAGE_LABEL: &str = "Avg bus bandwidth";
const GIGABYTE: f64 = 1e9;

pub fn detect(text: &str) -> bool {
    text.contains(AVERAGE_LABEL) || (text.contains("algbw") && text.contains("busbw"))
}

pub fn read(text: &str) -> Runs {
    let mut observations = Observations::new("nccl");
    let mut test = Test::default();
    for line in text.lines() {
        test.read_line(line);
        if line.contains(AVERAGE_LABEL) {
            std::mem::take(&mut test).add_to(&mut observations);
        }
    }
    test.add_to(&mut observations);
    Ok(vec![observations])
}

#[derive(Default)]
struct Test<'text> {
    largest: Option<Row>,
    bus_bandwidths: Vec<f64>,
    ranks: BTreeSet<&'text str>,
    hosts: BTreeSet<&'text str>,
    protocol: Option<&'static str>,
    average_bus_bandwidth: Option<f64>,
}

impl<'text> Test<'text> {
    fn read_line(&mut self, line: &'text str) {
        // mpirun may begin each line with `[1,0]<stdout>:`, and srun with `0:`.
        let line = line.split_once("<stdout>:").map_or(line, |(_, untagged)| untagged);
        let words: Vec<&str> =
            line.split_whitespace().skip_while(|word| word.ends_with(':')).collect();
        if let Some(row) = Row::parse(&words) {
            self.bus_bandwidths.push(row.bus_bandwidth);
            if self.largest.as_ref().is_none_or(|largest| row.size >= largest.size) {
                self.largest = Some(row);
            }
        } else if let ["#", "Rank", rank, ref details @ ..] = words[..]
            && let Some(index) = details.iter().position(|&word| word == "on")
        {
            self.ranks.insert(rank);
            self.hosts.extend(details.get(index + 1));
        } else if line.contains("via NET/Socket") || line.contains("Using network Socket") {
            self.protocol = Some("tcp");
        } else if line.contains("via NET/") || line.contains("Using network ") {
            // If any connection uses sockets, the test counts as TCP.
            self.protocol.get_or_insert("rdma");
        } else if line.contains(AVERAGE_LABEL) {
            let gigabytes = number_after(&line.replace(' ', ""), "bandwidth:");
            self.average_bus_bandwidth = gigabytes.map(|gigabytes| gigabytes * GIGABYTE);
        }
    }

    fn add_to(self, observations: &mut Observations) {
        let Some(row) = self.largest else { return };
        let transfer = observations.new_run(kind::TRANSFER, "nccl");
        observations.text(&transfer, metric::TOOL, "nccl-tests");
        observations.text(&transfer, metric::PROTOCOL, self.protocol);
        observations.number(&transfer, metric::MESSAGE_SIZE, row.size as f64);
        observations.number(&transfer, metric::BANDWIDTH, row.bus_bandwidth);
        if self.bus_bandwidths.len() > 1 {
            let best = self.bus_bandwidths.iter().copied().reduce(f64::max);
            observations.number(&transfer, metric::BEST_BANDWIDTH, best);
        }
        if !self.ranks.is_empty() {
            observations.number(&transfer, metric::RANKS, self.ranks.len() as f64);
        }
        if !self.hosts.is_empty() {
            observations.number(&transfer, metric::HOSTS, self.hosts.len() as f64);
        }
        observations.flag(&transfer, metric::IS_LOOPBACK, self.hosts.len() == 1);
        let unit = Unit::BYTES_A_SECOND;
        observations.event(&transfer, "algbw", row.algorithm_bandwidth, unit);
        observations.event(&transfer, AVERAGE_LABEL, self.average_bus_bandwidth, unit);
    }
}

/// The out-of-place results for one message size, in bytes and bytes a second.
struct Row {
    size: u64,
    algorithm_bandwidth: f64,
    bus_bandwidth: f64,
}

impl Row {
    /// A row is `size count type [redop] [root]`, and then `time algbw busbw #wrong` twice: first
    /// out of place, and then in place.
    fn parse(words: &[&str]) -> Option<Self> {
        let (before_in_place, _) = words.split_last_chunk::<4>()?;
        let [size, count, data_type, .., _time, algbw, busbw, _wrong] = before_in_place else {
            return None;
        };
        if count.parse::<u64>().is_err() || !data_type.starts_with(char::is_alphabetic) {
            return None;
        }
        Some(Self {
            size: size.parse().ok()?,
            algorithm_bandwidth: plain(algbw)? * GIGABYTE,
            bus_bandwidth: plain(busbw)? * GIGABYTE,
        })
    }
}
