//! Every format that xio reads, and how each is recognised.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

// These bring every reader into scope, so that a new format needs only its row.
use super::machine::*;
use super::network::*;
use super::profiles::*;
use super::*;
use crate::lang::reader::{DeclaredReader, ReaderRole, built_in_readers};
use crate::model::Role::{self, Benchmark, Log, Monitor, OwnNumbers, Snapshot};
use crate::model::{Flaw, ReadingNote};
use Reader::{ByLine, Declared, Named, Streamed, Whole};

/// A row gives the name that users see, the part that the tool plays in a run, the function that
/// recognises its output, and the function that reads it.
const FORMATS: &[Format<'static>] = &[
    Format::new("fio", Benchmark, fio::detect, Whole(fio::read)),
    Format::new("fio", Log, fio::log::detect, Streamed(fio::log::read)),
    Format::new("SPDK", Benchmark, spdk::bench::detect, Whole(spdk::bench::read)),
    Format::new("SPDK", Snapshot, spdk::rpc::detect, Whole(spdk::rpc::read)),
    Format::new("DPDK testpmd", Snapshot, dpdk::detect, Whole(dpdk::read)),
    Format::new("dd", Benchmark, dd::detect, Whole(dd::read)),
    Format::new("iostat", Monitor, sysstat::iostat::detect, Streamed(sysstat::iostat::read)),
    Format::new("sar, sadf, mpstat", Monitor, sysstat::sar::detect, Streamed(sysstat::sar::read))
        .with_log_like_lines(),
    Format::new("sar, sadf, mpstat", Monitor, sysstat::sadf::detect, Streamed(sysstat::sadf::read)),
    Format::new("sar, sadf, mpstat", Monitor, sysstat::json::detect, Named(sysstat::json::read)),
    Format::new("pidstat", Monitor, sysstat::pidstat::detect, Streamed(sysstat::pidstat::read))
        .with_log_like_lines(),
    Format::new("vmstat", Monitor, sysstat::vmstat::detect, Streamed(sysstat::vmstat::read)),
    Format::new("top", Monitor, sysstat::top::detect, Streamed(sysstat::top::read)),
    Format::new("hwloc XML", Snapshot, hwloc::detect, Whole(hwloc::read)),
    Format::new("lspci", Snapshot, pci::lspci::detect, Whole(pci::lspci::read)),
    Format::new("lspci", Snapshot, pci::tree::detect, Whole(pci::tree::read)),
    Format::new("lscpu", Snapshot, lscpu::detect, Whole(lscpu::read)),
    Format::new("numactl -H", Snapshot, numactl::detect, Whole(numactl::read)),
    Format::new("numastat", Snapshot, numastat::detect, Whole(numastat::read)),
    Format::new("nvme-cli", Snapshot, nvme::detect, Named(nvme::read)),
    Format::new("perf stat", Monitor, perf::detect, Streamed(perf::read)),
    Format::new("perf iostat", Monitor, perf::iostat::detect, Streamed(perf::iostat::read)),
    Format::new("perf script", Monitor, perf_script::detect, Streamed(perf_script::read)),
    Format::new("perf report", Monitor, perf_report::detect, ByLine(perf_report::read)),
    Format::new("toplev", Monitor, perf::toplev::detect, Streamed(perf::toplev::read)),
    Format::new("pcm", Monitor, pcm::cores::detect, Streamed(pcm::cores::read)),
    Format::new("pcm-pcie", Monitor, pcm::pcie::detect, Streamed(pcm::pcie::read)),
    Format::new("pcm-iio", Monitor, pcm::iio::detect, Whole(pcm::iio::read)),
    Format::new("pcm-memory", Monitor, pcm::memory::detect, Streamed(pcm::memory::read)),
    Format::new("pcm-numa", Monitor, pcm::numa::detect, Streamed(pcm::numa::read)),
    Format::new("pqos", Monitor, pqos::detect, Streamed(pqos::read)),
    Format::new("Intel MLC", Benchmark, mlc::detect, ByLine(mlc::read)),
    Format::new("PROFET's curves", Snapshot, profet::detect, Named(profet::read)),
    Format::new("STREAM", Benchmark, stream::detect, Whole(stream::read)),
    Format::new("ethtool", Snapshot, ethtool::detect, Named(ethtool::read)),
    Format::new("rdma statistic, ibv_devinfo", Snapshot, rdma::detect, Whole(rdma::read)),
    Format::new("perftest", Benchmark, perftest::detect, Whole(perftest::read)),
    Format::new("iperf3", Benchmark, iperf::detect, Whole(iperf::read)),
    Format::new("nccl-tests", Benchmark, nccl::detect, Whole(nccl::read)),
    Format::new("SONiC", Snapshot, sonic::tables::detect, Whole(sonic::tables::read)),
    Format::new("SONiC", Snapshot, sonic::config::detect, Whole(sonic::config::read)),
    Format::new("RDMA timestamps CSV", Monitor, flows::detect, Streamed(flows::read)),
    Format::new("otf2-print", Monitor, otf2::detect, Streamed(otf2::read)),
    Format::new(
        "Prometheus exposition text",
        Snapshot,
        prometheus::detect,
        Whole(prometheus::read),
    ),
    Format::new("strace", Monitor, strace::detect, Streamed(strace::read)).with_log_like_lines(),
    Format::new("VTune's custom-collector CSV", Monitor, vtune::detect, Whole(vtune::read)),
    Format::new("saved /proc files", Snapshot, saved::detect, Named(saved::read)),
    Format::new("metrics CSV", OwnNumbers, metrics_csv::detect, ByLine(metrics_csv::read)),
    Format::new("folded stacks", Monitor, folded::detect, Streamed(folded::read))
        .only_as_last_resort(),
    Format::new(
        "metrics CSV",
        OwnNumbers,
        metrics_csv::detect_any_timed,
        ByLine(metrics_csv::read),
    )
    .only_as_last_resort(),
];

/// One layout of one tool's output.
#[derive(Clone, Copy)]
pub struct Format<'r> {
    /// Layouts of one tool share a name.
    pub name: &'r str,
    pub role: Role,
    /// Its own lines may begin with a time or a label, which must not be taken for a log's prefix.
    begins_lines_like_a_log: bool,
    /// Other tools' output may look like it, so it counts only where no other format does.
    pub is_last_resort: bool,
    detect: fn(&str) -> bool,
    reader: Reader<'r>,
}

/// How a reader takes its input.
#[derive(Clone, Copy)]
enum Reader<'r> {
    /// It takes the whole text.
    Whole(fn(&str) -> Runs),
    /// It takes the file's name and the whole text, because the name says what the text does not.
    Named(fn(&str, &str) -> Runs),
    /// It takes the whole text from [`Lines`], so that it can say that the last line is cut.
    ByLine(fn(&mut Lines<'_>) -> Runs),
    /// It never needs the whole text at once. This is for output that grows with the run.
    Streamed(fn(&mut Lines<'_>) -> Runs),
    /// A rule file declares it.
    Declared(&'r DeclaredReader),
}

impl<'r> Format<'r> {
    const fn new(name: &'r str, role: Role, detect: fn(&str) -> bool, reader: Reader<'r>) -> Self {
        Self { name, role, begins_lines_like_a_log: false, is_last_resort: false, detect, reader }
    }

    const fn with_log_like_lines(self) -> Self {
        Self { begins_lines_like_a_log: true, ..self }
    }

    const fn only_as_last_resort(self) -> Self {
        Self { is_last_resort: true, ..self }
    }

    fn declared(reader: &'r DeclaredReader) -> Self {
        let role = match reader.role {
            ReaderRole::Benchmark => Benchmark,
            ReaderRole::Monitor | ReaderRole::Summary => Monitor,
            ReaderRole::Snapshot => Snapshot,
        };
        Self::new(&reader.name, role, |_| false, Declared(reader))
    }

    pub fn is_in(&self, text: &str) -> bool {
        match self.reader {
            Declared(reader) => reader.detect.is_in(text),
            _ => (self.detect)(text),
        }
    }

    /// Whether what looks like a log's prefix is its own. `stripped` is the text without that.
    pub fn owns_prefix(&self, text: &str, stripped: &str) -> bool {
        let Declared(reader) = self.reader else { return self.begins_lines_like_a_log };
        let matching = declared::matching_lines(reader, text);
        matching > 0 && matching >= declared::matching_lines(reader, stripped)
    }

    pub fn is_declared(&self) -> bool {
        matches!(self.reader, Declared(_))
    }

    pub fn is_streamed(&self) -> bool {
        matches!(self.reader, Streamed(_))
    }

    /// Returns no runs if the text only looks like this format.
    pub fn read(&self, mut lines: Lines<'_>) -> Runs {
        let mut runs = match self.reader {
            Whole(read) => read(lines.start),
            Named(read) => read(lines.name, lines.start),
            ByLine(read) | Streamed(read) => read(&mut lines),
            Declared(reader) => declared::read(reader, &mut lines),
        }?;
        runs.retain(|run| !run.is_empty() || !run.notes.is_empty());
        for run in &mut runs {
            run.source = lines.name.into();
            run.role = self.role;
        }
        if let Some(last) = runs.last_mut() {
            let source = lines.name.to_owned();
            if lines.last_line_is_cut {
                last.note(Flaw::LastLineCut { source });
            } else if lines.may_end_within_a_number {
                last.note(ReadingNote::LastNumberMayBeCut { source });
            }
        }
        Ok(runs)
    }

    /// The error for a text that was recognised as this format, and gave no runs.
    pub fn holds_nothing(&self, last_line: usize) -> ParseError {
        ParseError::at(
            last_line,
            format!("this looks like {} output, but it holds no results", self.name),
            "check that the tool finished and that the whole output was saved",
        )
    }

    /// The first word of its name, which is how the tool signs its error messages.
    fn program(&self) -> &'r str {
        self.name.split([',', ' ']).next().unwrap_or(self.name)
    }
}

/// The built-in formats, and those that the user's rule files declare.
#[derive(Clone, Debug)]
pub struct Formats {
    user_readers: Arc<LazyLock<Readers, Box<dyn FnOnce() -> Readers + Send>>>,
}

type Readers = Vec<Arc<DeclaredReader>>;

impl Default for Formats {
    fn default() -> Self {
        Self::with(Vec::new)
    }
}

impl Formats {
    /// `user_readers` is called when a text is first read, so it may wait for the rules to load.
    pub fn with(user_readers: impl FnOnce() -> Readers + Send + 'static) -> Self {
        Self { user_readers: Arc::new(LazyLock::new(Box::new(user_readers))) }
    }

    /// The user's readers come first. One takes the place of the built-in one of its name.
    pub fn all(&self) -> impl Iterator<Item = Format<'_>> {
        let declared = built_in_readers().iter().map(|reader| Format::declared(reader));
        let compiled = |is_last_resort: bool| {
            FORMATS.iter().copied().filter(move |format| format.is_last_resort == is_last_resort)
        };
        let is_kept =
            |format: &Format<'_>| self.user_readers.iter().all(|reader| reader.name != format.name);
        let built_in = compiled(false).chain(declared).chain(compiled(true)).filter(is_kept);
        self.user_readers.iter().map(|reader| Format::declared(reader)).chain(built_in)
    }

    /// The formats that a text holds. A log can hold several. But a line that a user's reader takes
    /// is no sign of a built-in format, or the same results would be read twice.
    pub fn found_in<'f>(&'f self, text: &str) -> impl Iterator<Item = Format<'f>> {
        let mut left_by_users = Cow::Borrowed(text);
        for reader in self.user_readers.iter().filter(|reader| reader.detect.is_in(text)) {
            left_by_users = declared::lines_left_by(reader, &left_by_users).into();
        }
        let mut has_other = false;
        let found = self.all().enumerate().filter(move |(index, format)| {
            let text = if *index < self.user_readers.len() { text } else { &left_by_users };
            let is_found = !(format.is_last_resort && has_other) && format.is_in(text);
            has_other |= is_found;
            is_found
        });
        found.map(|(_, format)| format)
    }
}

/// Whether a text is what a tool or its shell prints in place of results, as `fio: ...` is.
pub fn is_tool_error(text: &str) -> bool {
    text.lines().take(3).any(|line| is_message_of_tool(line) || is_message_of_shell(line))
}

fn is_message_of_tool(line: &str) -> bool {
    let Some((program, _message)) = line.split_once(": ") else { return false };
    FORMATS.iter().any(|format| format.program() == program)
}

fn is_message_of_shell(line: &str) -> bool {
    const FATAL_SIGNALS: [&str; 3] = ["Killed", "Segmentation fault", "Terminated"];
    line.ends_with(": not found")
        || line.ends_with(": command not found")
        || FATAL_SIGNALS.iter().any(|signal| line.starts_with(signal))
}
