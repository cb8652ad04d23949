//! Lists the kinds and the metrics that each reader and recorder names in its code.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use crate::files_under;

/// A tool as users know it, the name of its table of `events`, and the paths of its code in `src`.
const TOOLS: &[(&str, &str, &[&str])] = &[
    ("xio's recorder", "perf", &["record", "linux", "classify", "waits/programs"]),
    ("xio calibrate", "", &["live/calibrate"]),
    ("fio", "", &["import/fio"]),
    ("SPDK", "", &["import/spdk"]),
    ("dd", "", &["import/dd.rs"]),
    ("sysstat, vmstat or top", "", &["import/sysstat"]),
    ("nvme-cli", "", &["import/nvme"]),
    ("lspci", "", &["import/pci"]),
    ("lscpu", "", &["import/lscpu.rs"]),
    ("hwloc", "", &["import/hwloc.rs"]),
    ("numactl", "", &["import/numactl.rs"]),
    ("numastat", "", &["import/numastat.rs"]),
    ("perf stat", "perf", &[]),
    ("perf iostat", "perf_iostat", &[]),
    ("profiles", "", &["import/profiles"]),
    ("pcm", "pcm", &[]),
    ("pcm-pcie", "pcm_pcie", &[]),
    ("pcm-iio", "pcm_iio", &[]),
    ("pcm-memory", "pcm_memory", &[]),
    ("pcm-numa", "pcm_numa", &[]),
    ("pqos", "", &["import/pqos.rs"]),
    ("Intel MLC", "", &["import/mlc.rs"]),
    ("STREAM", "", &["import/stream.rs"]),
    ("ethtool", "ethtool", &["import/network/ethtool.rs"]),
    ("rdma statistic", "rdma", &["import/network/rdma.rs"]),
    ("DPDK testpmd", "", &["import/network/dpdk.rs"]),
    ("iperf3", "", &["import/network/iperf"]),
    ("perftest", "", &["import/network/perftest"]),
    ("nccl-tests", "", &["import/network/nccl.rs"]),
    ("SONiC", "sonic", &["import/network/sonic"]),
    ("RDMA timestamps", "", &["import/network/flows.rs"]),
    ("packet captures", "", &["import/packets"]),
    ("otf2-print", "", &["import/otf2", "waits/mpi"]),
    ("strace", "", &["import/strace"]),
    ("Prometheus", "prometheus", &[]),
];

/// The list that `src/generated.rs` includes.
pub fn to_rust() -> io::Result<String> {
    let mut rows = String::new();
    for (tool, events, paths) in TOOLS {
        let code = code_under(paths)?;
        let mut kinds = names_after("kind::", &code);
        kinds.extend(names_after("EntityKey::", &code));
        let kinds = Vec::from_iter(kinds);
        let metrics = Vec::from_iter(names_after("metric::", &code));
        rows += &format!("({tool:?}, {events:?}, &{kinds:?}, &{metrics:?}),");
    }
    Ok(format!("&[{rows}]"))
}

fn code_under(paths: &[&str]) -> io::Result<String> {
    let mut code = String::new();
    for path in paths.iter().map(|path| Path::new("src").join(path)) {
        println!("cargo::rerun-if-changed={}", path.display());
        let files = if path.is_dir() { files_under(&path)? } else { vec![path] };
        for file in files.iter().filter(|file| !file.ends_with("tests.rs")) {
            code += &fs::read_to_string(file)?;
        }
    }
    Ok(code)
}

/// The word after each use of the prefix, in lower case.
fn names_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let is_outside_name = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let words = code.split(prefix).skip(1).filter_map(|rest| rest.split(is_outside_name).next());
    words.map(str::to_lowercase).collect()
}
