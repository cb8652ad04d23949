//! iperf3's report as text. Its KBytes are KiB, but its Kbits are a thousand bits.

use super::{Direction, TOOL, Test, note_failure};
use crate::import::command_line::arguments;
use crate::import::network::mean;
use crate::model::Observations;
use crate::model::number::{decimal, plain};

/// What the prefix K stands for. M is its square, and so on.
const DECIMAL: f64 = 1000.0;
const BINARY: f64 = 1024.0;

/// With `--bidir`, each row has a tag for its direction. The client's comes first here.
const MAIN_TAGS: [&str; 2] = ["[TX-C]", "[RX-S]"];
const OPPOSITE_TAGS: [&str; 2] = ["[RX-C]", "[TX-S]"];
/// After a summary, a line with one of these begins another run.
const START_MARKS: [&str; 3] = ["Connecting to", "Accepted connection", "connected to"];

pub fn add_tests(observations: &mut Observations, text: &str) {
    for reason in text.lines().filter_map(failure_reason) {
        note_failure(observations, reason);
    }
    for test in parse_tests(text, Direction::Main) {
        test.add_to(observations);
    }
    if contains_any(text, &MAIN_TAGS) {
        for test in parse_tests(text, Direction::Opposite) {
            Test { is_reverse: true, ..test }.add_to(observations);
        }
    }
}

fn failure_reason(line: &str) -> Option<&str> {
    let reason =
        line.strip_prefix("iperf3: error - ").or(line.strip_prefix("iperf3: interrupt - "))?;
    // A server is always ended by a signal, after its tests. That is no failure.
    if reason.contains("the server has terminated") { None } else { Some(reason) }
}

fn parse_tests(text: &str, direction: Direction) -> Vec<Test> {
    let skipped_tags = match direction {
        Direction::Main => OPPOSITE_TAGS,
        Direction::Opposite => MAIN_TAGS,
    };
    let mut tests = Vec::new();
    let mut reader = TestReader::default();
    for line in without_server_output(text).filter(|line| !contains_any(line, &skipped_tags)) {
        let options = command_options(line);
        if reader.is_in_summary && (options.is_some() || contains_any(line, &START_MARKS)) {
            tests.push(std::mem::take(&mut reader).test);
        }
        match options {
            Some(options) => reader.read_options(&options),
            None => reader.read_line(line),
        }
    }
    tests.push(reader.test);
    tests
}

/// `--get-server-output` repeats the test as the other end saw it.
fn without_server_output(text: &str) -> impl Iterator<Item = &str> {
    let mut is_from_server = false;
    text.lines().filter(move |line| {
        if line.starts_with("Server output:") {
            is_from_server = true;
        } else if line.starts_with("iperf Done") || line.starts_with("Connecting to") {
            is_from_server = false;
        }
        !is_from_server
    })
}

/// The arguments of a command line that was saved with the output.
fn command_options(line: &str) -> Option<Vec<String>> {
    arguments(line, &[TOOL]).filter(|words| words.iter().any(|word| word.starts_with('-')))
}

#[derive(Default)]
struct TestReader {
    test: Test,
    is_in_summary: bool,
    /// The congestion window of each stream in each interval.
    windows: Vec<f64>,
    /// The interval of the last row.
    span: String,
}

impl TestReader {
    fn read_options(&mut self, options: &[String]) {
        let streams = option_value(options, "-P", "--parallel", DECIMAL).unwrap_or(1.0);
        if let Some(bytes) = option_value(options, "-w", "--window", BINARY) {
            self.test.requested_window = Some(bytes);
        }
        if let Some(bits_a_stream) = option_value(options, "-b", "--bitrate", DECIMAL) {
            self.test.requested_bandwidth = Some(bits_a_stream / 8.0 * streams);
        }
    }

    fn read_line(&mut self, line: &str) {
        let after_stream_id = line.rsplit(']').next().unwrap_or(line);
        let words: Vec<&str> = after_stream_id.split_whitespace().collect();
        match words[..] {
            ["Connecting", "to", ..] => self.test.is_from_client = true,
            ["Reverse", "mode,", ..] => self.test.is_reverse = true,
            ["local", local_address, _, _port, "connected", _, remote_address, ..] => {
                self.test.streams += 1.0;
                self.test.is_loopback = local_address == remote_address;
            }
            ["-", "-", "-", ..] => self.is_in_summary = true,
            ["CPU", "Utilization:", ..] => {
                for [end, percentage] in words.windows(2).flat_map(<[&str; 2]>::try_from) {
                    let share =
                        decimal(percentage.trim_end_matches('%')).map(|percent| percent / 100.0);
                    match end.split_once('/') {
                        Some((_, "sender")) => self.test.sender_cpu = share,
                        Some((_, "receiver")) => self.test.receiver_cpu = share,
                        _ => {}
                    }
                }
            }
            [span, "sec", _amount, _amount_unit, rate, rate_unit, ref rest @ ..] => {
                let bandwidth = parse_bandwidth(rate, rate_unit);
                if rest.contains(&"sender") || rest.contains(&"receiver") {
                    self.is_in_summary = true;
                } else {
                    self.read_interval(span, bandwidth);
                }
                if self.is_in_summary {
                    self.read_summary_row(span, bandwidth, rest);
                } else if let [_retransmits, window, unit] = rest
                    && unit.ends_with("Bytes")
                {
                    self.windows.extend(with_prefix(window, unit, BINARY));
                }
            }
            _ => {}
        }
    }

    /// The row of the sum comes last in its interval, and so replaces those of single streams.
    fn read_interval(&mut self, span: &str, bandwidth: Option<f64>) {
        if self.span == span {
            self.test.interval_rates.pop();
        }
        span.clone_into(&mut self.span);
        self.test.interval_rates.extend(bandwidth);
    }

    /// A later row replaces an earlier one's figures. So the receiver's replace the sender's, and
    /// those of the sum replace those of single streams.
    fn read_summary_row(&mut self, span: &str, bandwidth: Option<f64>, rest: &[&str]) {
        let test = &mut self.test;
        if rest.contains(&"receiver") {
            test.received_bandwidth = bandwidth;
        } else {
            test.sent_bandwidth = bandwidth;
        }
        let end = span.split_once('-').and_then(|(_, end)| decimal(end));
        test.duration = end.filter(|&seconds| seconds > 0.0).or(test.duration);
        test.tcp.congestion_window = mean(&self.windows);
        match rest {
            [retransmits, "sender"] => {
                test.tcp.retransmits = plain(retransmits).or(test.tcp.retransmits);
            }
            [jitter, "ms", lost_of_total, ..] => {
                test.is_udp = true;
                if let Some(milliseconds) = decimal(jitter) {
                    test.udp.jitter = Some(milliseconds / 1e3);
                }
                let (lost, total) = lost_of_total.split_once('/').unwrap_or_default();
                if let Some((lost, total)) = plain(lost).zip(plain(total)) {
                    test.udp.lost_packets = Some(lost);
                    test.udp.packets = Some(total);
                }
            }
            _ => {}
        }
    }
}

/// The value of an option that is given as `-w 8K`, `-w8K` or `--window=8K`, unless it is zero.
fn option_value(options: &[String], short: &str, long: &str, kilo: f64) -> Option<f64> {
    let index =
        options.iter().position(|word| word.starts_with(short) || word.starts_with(long))?;
    let attached = options[index].trim_start_matches(long).trim_start_matches(short);
    let value = match attached.trim_start_matches('=') {
        "" => options.get(index + 1)?,
        attached => attached,
    };
    let number = value.trim_end_matches(char::is_alphabetic);
    with_prefix(number, &value[number.len()..], kilo).filter(|&value| value > 0.0)
}

/// In bytes a second.
fn parse_bandwidth(number: &str, unit: &str) -> Option<f64> {
    if unit.contains("bits") {
        Some(with_prefix(number, unit, DECIMAL)? / 8.0)
    } else {
        with_prefix(number, unit, BINARY)
    }
}

/// A number, scaled by the prefix of a unit such as `G` or `KBytes`.
fn with_prefix(number: &str, unit: &str, kilo: f64) -> Option<f64> {
    let power = match unit.to_uppercase().chars().next() {
        Some('K') => 1,
        Some('M') => 2,
        Some('G') => 3,
        Some('T') => 4,
        _ => 0,
    };
    Some(decimal(number)? * kilo.powi(power))
}

fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}
