//! The rule files that are built into the binary.

use std::borrow::Cow;

use super::source::SourceFile;
use crate::model::Origin;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        [$((concat!("rules/", $name), include_str!(concat!("../../rules/", $name)))),*]
    };
}

pub fn files() -> impl Iterator<Item = SourceFile> {
    let files = embed![
        "vocabulary/run.asl",
        "vocabulary/storage.asl",
        "vocabulary/pcie.asl",
        "vocabulary/platform.asl",
        "vocabulary/process.asl",
        "events/perf.asl",
        "events/pcm.asl",
        "models/pcie.asl",
        "models/memory.asl",
        "storage/core_bound.asl",
        "storage/device_bound.asl",
        "storage/page_cache_measured.asl",
        "storage/queue_depth_too_low.asl",
        "storage/run_too_short.asl",
        "storage/small_io_requests.asl",
        "pcie/pcie_link_bound.asl",
        "pcie/pcie_link_downgraded.asl",
        "pcie/pcie_tlp_overhead.asl",
        "uncore/ddio_misses.asl",
        "uncore/excess_mmio_writes.asl",
        "uncore/mmio_reads.asl",
        "uncore/partial_line_writes.asl",
        "memory/memory_bandwidth_bound.asl",
        "memory/memory_latency_bound.asl",
        "memory/remote_numa.asl",
    ];
    files.into_iter().map(|(name, text)| SourceFile {
        name: name.into(),
        text: Cow::Borrowed(text),
        origin: Origin::BuiltIn,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;

    #[test]
    fn the_table_lists_every_file_in_rules() {
        let folders = fs::read_dir("rules").unwrap();
        let files = folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
        let on_disk: BTreeSet<String> =
            files.map(|file| file.unwrap().path().display().to_string()).collect();
        assert_eq!(on_disk, super::files().map(|file| file.name).collect());
    }
}
