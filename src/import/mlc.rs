//! Intel Memory Latency Checker. Its MB is 10^6 bytes.

use super::{Lines, ParseError, Runs, numbered};
use crate::model::number::plain;
use crate::model::{EntityKey, Observations, Unit, kind, metric};

const NANOSECOND: f64 = 1e-9;
const MEGABYTE: f64 = 1e6;

/// Every heading starts so, those of the sections that are not read too.
const HEADING_START: &str = "Measuring ";
const HEADINGS: [(&str, Section); 5] = [
    ("Measuring idle latencies", Section::LatencyMatrix),
    ("Measuring Peak", Section::PeakBandwidths),
    ("Measuring Maximum Memory", Section::PeakBandwidths),
    ("Measuring Memory Bandwidths between", Section::BandwidthMatrix),
    ("Measuring Loaded Latencies", Section::LoadedLatencies),
];

#[derive(Clone, Copy, Default)]
enum Section {
    LatencyMatrix,
    PeakBandwidths,
    BandwidthMatrix,
    LoadedLatencies,
    #[default]
    Other,
}

pub fn detect(text: &str) -> bool {
    text.contains("Memory Latency Checker")
        || (text.contains(HEADING_START) && section_named_in(text).is_some())
}

pub fn read(lines: &mut Lines<'_>) -> Runs {
    let (whole_lines, last_line) = lines.start.rsplit_once('\n').unwrap_or_default();
    let last_word = last_line.split_whitespace().last().unwrap_or_default();
    // MLC prints every figure with decimals, so a last figure that has none was cut.
    let has_decimals = last_word.trim_end_matches('.').contains('.');
    lines.last_line_is_cut = lines.may_end_within_a_number && !has_decimals;
    let text = if lines.last_line_is_cut { whole_lines } else { lines.start };

    let mut reader = Reader { observations: Observations::new("mlc"), ..Reader::default() };
    for (line_number, line) in numbered(text) {
        reader.read_line(line_number, line)?;
    }
    let observations = reader.finish();
    if !observations.is_empty() {
        return Ok(vec![observations]);
    }
    if lines.last_line_is_cut {
        let line_number = whole_lines.lines().count() + 1;
        return Err(ParseError::damaged(line_number, "a whole figure and a line end", last_line));
    }
    Ok(Vec::new())
}

fn section_named_in(text: &str) -> Option<Section> {
    let (_, section) = HEADINGS.iter().find(|(heading, _)| text.contains(heading))?;
    Some(*section)
}

/// Its figures are in seconds and in bytes a second.
#[derive(Default)]
struct Reader {
    observations: Observations,
    section: Section,
    latencies: Matrix,
    bandwidths: Matrix,
    /// The one figure that `--idle_latency` prints.
    idle_latency: Option<f64>,
    peak_read_bandwidth: Option<f64>,
    /// With as many writes as reads.
    peak_mixed_bandwidth: Option<f64>,
    /// These two are under the heaviest load.
    loaded_latency: Option<f64>,
    loaded_bandwidth: Option<f64>,
}

impl Reader {
    fn read_line(&mut self, line_number: usize, line: &str) -> Result<(), ParseError> {
        if line.contains(HEADING_START) {
            self.section = section_named_in(line).unwrap_or(Section::Other);
        } else if line.contains("Each iteration took") {
            self.idle_latency = parse_idle_latency(line);
        }
        let words: Vec<&str> = line.split_whitespace().collect();
        let damaged = |expected| ParseError::damaged(line_number, expected, line);
        match self.section {
            Section::LatencyMatrix => {
                let read = self.latencies.read_line(&words, NANOSECOND);
                read.ok_or_else(|| damaged("a latency for each node"))?;
            }
            Section::BandwidthMatrix => {
                let read = self.bandwidths.read_line(&words, MEGABYTE);
                read.ok_or_else(|| damaged("a bandwidth for each node"))?;
            }
            Section::PeakBandwidths => {
                self.read_peak(line).ok_or_else(|| damaged("a bandwidth"))?
            }
            Section::LoadedLatencies => self.read_loaded_latency(&words),
            Section::Other => {}
        }
        Ok(())
    }

    /// Reads a line such as `ALL Reads : 225446.7`. Gives `None` if its figure is damaged.
    fn read_peak(&mut self, line: &str) -> Option<()> {
        let mix = line.split_whitespace().next().unwrap_or_default();
        if mix != "ALL" && !line.contains("Reads-Writes") && !line.contains("triad like") {
            return Some(());
        }
        let (label, megabytes) = line.rsplit_once(':')?;
        let bandwidth = plain(megabytes)? * MEGABYTE;
        let host = EntityKey::host();
        match mix {
            "ALL" => self.peak_read_bandwidth = Some(bandwidth),
            "1:1" => self.peak_mixed_bandwidth = Some(bandwidth),
            _ => self.observations.event(&host, label.trim(), bandwidth, Unit::BYTES_A_SECOND),
        }
        Some(())
    }

    /// Each row is a point of the curve. The one with no delay between accesses is the heaviest.
    fn read_loaded_latency(&mut self, words: &[&str]) {
        if let [delay, nanoseconds, megabytes] = words
            && let Ok(delay) = delay.parse::<u32>()
            && let Some((nanoseconds, megabytes)) = plain(nanoseconds).zip(plain(megabytes))
        {
            let (latency, bandwidth) = (nanoseconds * NANOSECOND, megabytes * MEGABYTE);
            let point = EntityKey::new(kind::LOAD_LEVEL, format!("delay {delay}"));
            self.observations.number(&point, metric::LATENCY, latency);
            self.observations.number(&point, metric::BANDWIDTH, bandwidth);
            if delay == 0 {
                self.loaded_latency = Some(latency);
                self.loaded_bandwidth = Some(bandwidth);
            }
        }
    }

    fn finish(self) -> Observations {
        let Self { mut observations, latencies, bandwidths, .. } = self;
        let host = EntityKey::host();
        for (name, value) in [
            (metric::MEMORY_LATENCY, latencies.local().or(self.idle_latency)),
            (metric::REMOTE_MEMORY_LATENCY, latencies.remote().reduce(f64::min)),
            (metric::LOADED_MEMORY_LATENCY, self.loaded_latency),
            (metric::PEAK_READ_BANDWIDTH, self.peak_read_bandwidth.or(self.loaded_bandwidth)),
            (metric::PEAK_MIXED_BANDWIDTH, self.peak_mixed_bandwidth),
            (metric::LOCAL_BANDWIDTH, bandwidths.local()),
            (metric::REMOTE_BANDWIDTH, bandwidths.remote().reduce(f64::max)),
        ] {
            observations.number(&host, name, value);
        }
        let cpu_nodes = latencies.cpu_nodes.len().max(bandwidths.cpu_nodes.len());
        if cpu_nodes > 0 {
            observations.number(&host, metric::CPU_NODES, cpu_nodes as f64);
        }
        latencies.add_as_events(&mut observations, "latency", Unit::SECONDS);
        bandwidths.add_as_events(&mut observations, "bandwidth", Unit::BYTES_A_SECOND);
        observations
    }
}

/// Reads `Each iteration took 186.7 base frequency clocks ( 81.2 ns)`.
fn parse_idle_latency(line: &str) -> Option<f64> {
    let (_, in_brackets) = line.rsplit_once('(')?;
    Some(plain(in_brackets.split_whitespace().next()?)? * NANOSECOND)
}

/// A figure from each NUMA node with CPUs to each node with memory. It need not be square.
#[derive(Default)]
struct Matrix {
    /// The rows.
    cpu_nodes: Vec<u32>,
    /// The columns.
    memory_nodes: Vec<u32>,
    entries: Vec<Entry>,
}

struct Entry {
    cpu_node: u32,
    memory_node: u32,
    value: f64,
}

impl Matrix {
    /// Gives `None` for a row that does not fit the header.
    fn read_line(&mut self, words: &[&str], scale: f64) -> Option<()> {
        let Some((&first, cells)) = words.split_first() else { return Some(()) };
        if matches!(first, "Numa" | "Socket") {
            let memory_nodes: Vec<u32> =
                cells.iter().filter_map(|cell| cell.parse().ok()).collect();
            if !memory_nodes.is_empty() {
                *self = Self { memory_nodes, ..Self::default() };
            }
        } else if let Ok(cpu_node) = first.parse()
            && !self.memory_nodes.is_empty()
        {
            self.read_row(cpu_node, cells, scale)?;
        }
        Some(())
    }

    fn read_row(&mut self, cpu_node: u32, cells: &[&str], scale: f64) -> Option<()> {
        if cells.len() != self.memory_nodes.len() {
            return None;
        }
        self.cpu_nodes.push(cpu_node);
        for (&memory_node, &cell) in self.memory_nodes.iter().zip(cells) {
            if cell != "-" {
                self.entries.push(Entry { cpu_node, memory_node, value: plain(cell)? * scale });
            }
        }
        Some(())
    }

    fn local(&self) -> Option<f64> {
        let entry = self.entries.iter().find(|entry| entry.cpu_node == entry.memory_node)?;
        Some(entry.value)
    }

    /// The figures from the first node to each of the others.
    fn remote(&self) -> impl Iterator<Item = f64> {
        self.entries
            .iter()
            .filter(|entry| self.cpu_nodes.first() == Some(&entry.cpu_node))
            .filter(|entry| entry.memory_node != entry.cpu_node)
            .map(|entry| entry.value)
    }

    fn add_as_events(&self, observations: &mut Observations, quantity: &str, unit: Unit) {
        for entry in &self.entries {
            let node = EntityKey::new(kind::NODE, entry.cpu_node);
            let name = format!("{quantity} to node {}", entry.memory_node);
            observations.event(&node, &name, entry.value, unit);
        }
    }
}
