//! Every format that xio reads, and how each is recognised.

use super::linux::saved;
use super::network::{dpdk, ethtool, flows, iperf, nccl, perftest, rdma, sonic};
use super::{
    Lines, ParseError, Runs, dd, fio, lscpu, metrics_csv, mlc, numactl, nvme, otf2, pci, pcm, perf,
    pqos, prometheus, spdk, strace, stream, sysstat, vtune,
};

pub struct Format {
    /// Layouts of one tool share a name.
    pub name: &'static str,
    detect: fn(&str) -> bool,
    reader: Reader,
}

enum Reader {
    Whole(fn(&str) -> Runs),
    /// It takes the file's name first, for what the content does not say.
    Named(fn(&str, &str) -> Runs),
    /// For output that grows with the run.
    Streamed(fn(&mut Lines<'_>) -> Runs),
}

const fn whole(name: &'static str, detect: fn(&str) -> bool, read: fn(&str) -> Runs) -> Format {
    Format { name, detect, reader: Reader::Whole(read) }
}

const fn named(
    name: &'static str,
    detect: fn(&str) -> bool,
    read: fn(&str, &str) -> Runs,
) -> Format {
    Format { name, detect, reader: Reader::Named(read) }
}

const fn streamed(
    name: &'static str,
    detect: fn(&str) -> bool,
    read: fn(&mut Lines<'_>) -> Runs,
) -> Format {
    Format { name, detect, reader: Reader::Streamed(read) }
}

pub const FORMATS: &[Format] = &[
    whole("fio", fio::detect, fio::read),
    streamed("fio", fio::log::detect, fio::log::read),
    whole("SPDK", spdk::bench::detect, spdk::bench::read),
    whole("SPDK", spdk::rpc::detect, spdk::rpc::read),
    whole("DPDK testpmd", dpdk::detect, dpdk::read),
    whole("dd", dd::detect, dd::read),
    streamed("iostat", sysstat::iostat::detect, sysstat::iostat::read),
    streamed("sar, sadf, mpstat", sysstat::sar::detect, sysstat::sar::read),
    streamed("sar, sadf, mpstat", sysstat::sadf::detect, sysstat::sadf::read),
    whole("sar, sadf, mpstat", sysstat::json::detect, sysstat::json::read),
    whole("lspci", pci::lspci::detect, pci::lspci::read),
    whole("lspci", pci::tree::detect, pci::tree::read),
    whole("lscpu", lscpu::detect, lscpu::read),
    whole("numactl -H", numactl::detect_hardware, numactl::read_hardware),
    whole("numastat", numactl::detect_statistics, numactl::read_statistics),
    named("nvme-cli", nvme::detect, nvme::read),
    streamed("perf stat", perf::detect, perf::read),
    streamed("perf iostat", perf::iostat::detect, perf::iostat::read),
    streamed("toplev", perf::toplev::detect, perf::toplev::read),
    streamed("pcm", pcm::cores::detect, pcm::cores::read),
    streamed("pcm-pcie", pcm::pcie::detect, pcm::pcie::read),
    whole("pcm-iio", pcm::iio::detect, pcm::iio::read),
    streamed("pcm-memory", pcm::memory::detect, pcm::memory::read),
    streamed("pcm-numa", pcm::numa::detect, pcm::numa::read),
    streamed("pqos", pqos::detect, pqos::read),
    whole("Intel MLC", mlc::detect, mlc::read),
    whole("STREAM", stream::detect, stream::read),
    named("ethtool", ethtool::detect, ethtool::read),
    whole("rdma statistic, ibv_devinfo", rdma::detect, rdma::read),
    whole("perftest", perftest::detect, perftest::read),
    whole("iperf3", iperf::detect, iperf::read),
    whole("nccl-tests", nccl::detect, nccl::read),
    whole("SONiC", sonic::tables::detect, sonic::tables::read),
    whole("SONiC", sonic::config::detect, sonic::config::read),
    streamed("RDMA timestamps CSV", flows::detect, flows::read),
    streamed("otf2-print", otf2::detect, otf2::read),
    whole("Prometheus exposition text", prometheus::detect, prometheus::read),
    streamed("strace", strace::detect, strace::read),
    whole("VTune's custom-collector CSV", vtune::detect, vtune::read),
    named("saved /proc files", saved::detect, saved::read),
    whole("metrics CSV", metrics_csv::detect, metrics_csv::read),
];

/// The formats that a text holds. A log can hold several.
pub fn formats_in(text: &str) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(move |format| (format.detect)(text))
}

impl Format {
    pub fn is_streamed(&self) -> bool {
        matches!(self.reader, Reader::Streamed(_))
    }

    /// Nothing if the text only looks like this format.
    pub fn read(&self, mut lines: Lines<'_>) -> Runs {
        let mut runs = match self.reader {
            Reader::Whole(read) => read(lines.start),
            Reader::Named(read) => read(lines.name, lines.start),
            Reader::Streamed(read) => read(&mut lines),
        }?;
        runs.retain(|run| !run.is_empty() || !run.notes.is_empty());
        runs.iter_mut().for_each(|run| run.source = lines.name.into());
        if let Some(last) = runs.last_mut().filter(|_| lines.is_cut) {
            last.notes
                .push(format!("{} ends in the middle of a line, which is left out.", lines.name));
        }
        Ok(runs)
    }

    pub fn holds_nothing(&self, last_line: usize) -> ParseError {
        ParseError::at(
            last_line,
            format!("this looks like {} output, but it holds no results", self.name),
            "check that the tool finished and that the whole output was saved",
        )
    }
}
