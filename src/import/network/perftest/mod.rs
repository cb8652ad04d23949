//! `ib_write_bw`, `ib_send_lat` and the other programs of perftest, as text and JSON.

mod results;

use indexmap::IndexMap;

use super::GIGABIT;
use crate::import::command_line::arguments;
use crate::import::{ParseError, Runs, numbered};
use crate::model::Observations;
use crate::model::number::{decimal, plain};
use results::{Column, MIB, Row, Settings, Test};

const PROGRAMS: [&str; 6] =
    ["ib_write_bw", "ib_read_bw", "ib_send_bw", "ib_write_lat", "ib_read_lat", "ib_send_lat"];

/// A row of text begins with the message size and the number of iterations.
const LEADING_CELLS: usize = 2;
/// The columns after those.
const BANDWIDTH_COLUMNS: &[Column] =
    &[Column::PeakBandwidth, Column::MeanBandwidth, Column::MessageRate];
const LATENCY_COLUMNS: &[Column] = &[
    Column::MinLatency,
    Column::MaxLatency,
    Column::MedianLatency,
    Column::MeanLatency,
    Column::LatencyDeviation,
    Column::LatencyP99,
    Column::LatencyP999,
];
/// A latency test that is run for a duration prints only its mean.
const TIMED_LATENCY_COLUMNS: &[Column] = &[Column::MeanLatency];
/// A row of latencies is still whole if it stops after this many of its columns.
const REQUIRED_COLUMNS: usize = 3;

/// Rows with the same values for these settings are of one test. That joins the server's report of
/// a run with the client's, and the rows of `--run_infinitely` with each other.
const IDENTIFYING_SETTINGS: [&str; 4] = ["test", "device", "number_of_qps", "mtu"];

pub fn detect(text: &str) -> bool {
    (text.contains("#bytes") && text.contains("#iterations"))
        || (text.contains("MsgSize") && text.contains("n_iterations"))
}

pub fn read(text: &str) -> Runs {
    let mut reader = Reader::default();
    for (line_number, line) in numbered(text) {
        if reader.read_line(line).is_none() {
            let expected = "a value for each of perftest's columns";
            return Err(ParseError::damaged(line_number, expected, line));
        }
    }
    let mut observations = Observations::new("perftest");
    for test in reader.tests.values() {
        test.add_to(&mut observations);
    }
    Ok(vec![observations])
}

#[derive(Default)]
struct Reader {
    tests: IndexMap<TestKey, Test>,
    settings: Settings,
    /// The columns of the current table of text, and the unit of its bandwidths.
    columns: &'static [Column],
    bandwidth_unit: Option<f64>,
    /// JSON gives a row a figure at a time.
    json_row: Row,
}

#[derive(PartialEq, Eq, Hash)]
struct TestKey {
    settings: [Option<String>; IDENTIFYING_SETTINGS.len()],
    measures_bandwidth: bool,
}

impl Reader {
    /// Gives `None` for a row that lacks some of its values.
    fn read_line(&mut self, line: &str) -> Option<()> {
        let words: Vec<&str> = line.split_whitespace().collect();
        if line.contains("#bytes") {
            self.read_header(line);
        } else if !self.columns.is_empty() && is_row(&words) {
            self.read_text_row(&words)?;
        } else if line.trim_end().ends_with(" Test") {
            self.settings.insert("test".into(), words.join("_"));
        } else if let Some(options) = arguments(line, &PROGRAMS) {
            self.read_options(&options);
        } else if let Some((side, address)) = line.split_once("address:") {
            // The line is like `local address: LID 0x01 QPN 0x0107 ...`.
            let lid = address.split_whitespace().nth(1).unwrap_or_default();
            self.settings.insert(side.trim().into(), lid.into());
        } else {
            self.read_fields(line);
        }
        Some(())
    }

    /// An excerpt may have the command line, and lack the heading that says the same.
    fn read_options(&mut self, options: &[String]) {
        let has = |names: &[&str]| {
            options.iter().any(|option| names.iter().any(|name| option.starts_with(name)))
        };
        self.settings.insert("rate_limited".into(), has(&["--rate_limit"]).to_string());
        self.settings.insert("both_ways".into(), has(&["-b", "--bidirectional"]).to_string());
        let line = options.join(" ");
        let after_flag = ["-D", "--duration"].iter().find_map(|flag| line.split_once(flag));
        let seconds =
            after_flag.and_then(|(_, rest)| rest.split([' ', '=']).find(|word| !word.is_empty()));
        self.settings.insert("seconds".into(), seconds.unwrap_or_default().into());
    }

    fn read_header(&mut self, line: &str) {
        self.bandwidth_unit = Some(if line.contains("Gb/sec") { GIGABIT } else { MIB });
        self.columns = if line.contains("BW ") {
            BANDWIDTH_COLUMNS
        } else if line.contains("t_min") {
            LATENCY_COLUMNS
        } else {
            TIMED_LATENCY_COLUMNS
        };
    }

    fn read_text_row(&mut self, words: &[&str]) -> Option<()> {
        let values: Vec<f64> = words.iter().map_while(|word| decimal(word)).collect();
        if values.len() < LEADING_CELLS + self.columns.len().min(REQUIRED_COLUMNS) {
            return None;
        }
        let mut row = Row { bandwidth_unit: self.bandwidth_unit, ..Row::default() };
        row.figures.insert(Column::MessageSize, values[0]);
        for (&column, &value) in self.columns.iter().zip(&values[LEADING_CELLS..]) {
            row.figures.insert(column, value);
        }
        self.add_row(row);
        Some(())
    }

    /// Reads the text's settings, and any line of JSON. Before 2024 the JSON's keys had no quotes,
    /// so a JSON parser would refuse it.
    fn read_fields(&mut self, line: &str) {
        for (key, value) in split_fields(line) {
            let Some(column) = Column::with_json_key(&key) else {
                self.settings.insert(key, value.into());
                continue;
            };
            if column == Column::MessageSize && !self.json_row.figures.is_empty() {
                self.finish_json_row();
            }
            if let Some(value) = plain(value) {
                self.json_row.figures.insert(column, value);
            }
        }
        if line.contains('}') && self.json_row.figures.len() > 1 {
            self.finish_json_row();
        }
    }

    fn finish_json_row(&mut self) {
        let row = std::mem::take(&mut self.json_row);
        self.add_row(row);
    }

    fn add_row(&mut self, row: Row) {
        let key = TestKey {
            settings: IDENTIFYING_SETTINGS.map(|name| self.settings.get(name).cloned()),
            measures_bandwidth: row.measures_bandwidth(),
        };
        let test = self.tests.entry(key).or_default();
        test.settings.extend(self.settings.clone());
        test.rows.push(row);
    }
}

fn is_row(words: &[&str]) -> bool {
    words.len() > LEADING_CELLS
        && words[..LEADING_CELLS].iter().all(|word| word.parse::<u64>().is_ok())
}

/// The keys and values in `Number of qps : 1   Transport type : IB`, or in `"Mtu": 1024,`. The keys
/// are spelt as in [`Settings`].
fn split_fields(line: &str) -> Vec<(String, &str)> {
    let mut fields = Vec::new();
    let mut rest = line;
    while let Some((key, after_colon)) = rest.split_once(':') {
        let after_colon = after_colon.trim_start();
        let value_end = after_colon.find([' ', '\t', ',', '}']).unwrap_or(after_colon.len());
        let key = key.trim_matches(|character: char| !character.is_alphanumeric());
        let value = after_colon[..value_end].trim_matches('"').trim_end_matches("[B]");
        fields.push((key.to_lowercase().replace(' ', "_"), value));
        rest = &after_colon[value_end..];
    }
    fields
}
