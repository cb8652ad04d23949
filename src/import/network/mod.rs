//! Network cards, RDMA, network benchmarks and switches.

pub(super) mod dpdk;
pub(super) mod ethtool;
pub(super) mod flows;
pub(super) mod iperf;
pub(super) mod nccl;
pub(super) mod perftest;
pub mod rdma;
pub(super) mod sonic;

use crate::model::{Capture, Scale, Unit, kinds};

/// The tables in the rules that map a driver's counters.
const ETHTOOL: &str = "ethtool";
const RDMA: &str = "rdma";

/// A driver's counters are plain counts, but for those that say bytes.
pub(super) fn unit_of(counter: &str) -> Unit {
    let name = counter.to_lowercase();
    if (name.contains("bytes") || name.contains("octets")) && !name.contains("_to_") {
        Unit::BYTES
    } else {
        Unit::PLAIN
    }
}

/// Among a driver's counters, these go up and down.
pub fn is_level(counter: &str) -> bool {
    ["lifespan", "outbound_pci_stalled_rd", "outbound_pci_stalled_wr"].contains(&counter)
        || ["active_", "watermark_"].iter().any(|start| counter.starts_with(start))
        || counter.ends_with("_available")
}

/// Takes the drivers' counters out of a recording, whose other events are perf's.
pub fn split_off_drivers(recording: &mut Capture) -> Vec<Capture> {
    let of = |(kind, tool): (&str, &str)| {
        let mut events: Vec<_> =
            recording.events.extract_if(.., |event| event.entity.kind == kind).collect();
        events.iter_mut().for_each(|event| event.scale = Scale::Stated(unit_of(&event.name)));
        (!events.is_empty()).then(|| Capture {
            source: recording.source.clone(),
            events,
            ..Capture::new(tool)
        })
    };
    [(kinds::NIC, ETHTOOL), (kinds::RDMA_PORT, RDMA)].into_iter().filter_map(of).collect()
}
