//! Where the workload is: the CPUs it may use, the nodes it runs on and has pages on, and the disks it has open.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::Duration;

use super::Sources;
use crate::model::{Capture, EntityKey, kinds};
use crate::store::{SeriesId, SeriesKind, Writer};

/// Open files looked at in one sample, over all processes.
const MAX_FILES: usize = 256;

/// By now a wrapper such as taskset or numactl has done its work.
const SETTLED: Duration = Duration::from_millis(100);

pub struct Placement {
    node_of_cpu: BTreeMap<u32, u32>,
    nodes: BTreeMap<u32, Node>,
    allowed_cpus: BTreeSet<u32>,
    devices: BTreeSet<u64>,
    /// Listing a process's pages stalls its faults, so the pauses between listings double.
    next_page_walk: Duration,
}

#[derive(Default)]
struct Node {
    ticks: u64,
    bytes: u64,
    series: Option<[SeriesId; 2]>,
}

impl Placement {
    pub fn new(sources: &Sources) -> Self {
        let nodes = sources.sys.nodes().into_iter().map(|node| (node, Node::default())).collect();
        Self {
            node_of_cpu: sources.sys.node_of_cpus(),
            nodes,
            allowed_cpus: BTreeSet::new(),
            devices: BTreeSet::new(),
            next_page_walk: SETTLED,
        }
    }

    /// A thread's time since the last sample goes to the CPU that it last ran on.
    pub fn ran_on(&mut self, cpu: u32, ticks: u64) {
        if let Some(node) = self.node_of_cpu.get(&cpu).and_then(|node| self.nodes.get_mut(node)) {
            node.ticks += ticks;
        }
    }

    pub fn sample(
        &mut self,
        pids: &BTreeSet<u32>,
        sources: &Sources,
        writer: &mut Writer<impl Write>,
        facts: &mut Capture,
        now: Duration,
    ) {
        if pids.is_empty() {
            return;
        }
        for cpu in
            pids.iter().filter(|_| now >= SETTLED).flat_map(|&pid| sources.proc.allowed_cpus(pid))
        {
            if self.allowed_cpus.insert(cpu) {
                facts.flag(&EntityKey::new(kinds::CPU, cpu), "allowed", true);
            }
        }
        self.find_disks(pids, sources, facts);
        if self.nodes.len() > 1 && now >= self.next_page_walk {
            self.next_page_walk = now * 2;
            self.count_pages(pids, sources);
        }
        for (number, node) in &mut self.nodes {
            let entity = EntityKey::new(kinds::NODE, number);
            let [time, memory] = *node.series.get_or_insert_with(|| {
                [
                    writer.declare(
                        &entity,
                        "workload_cpu_time",
                        SeriesKind::CounterFromZero,
                        sources.tick_seconds,
                    ),
                    writer.declare(&entity, "workload_memory", SeriesKind::Gauge, 1.0),
                ]
            });
            writer.put(time, node.ticks);
            if self.next_page_walk > SETTLED {
                writer.put(memory, node.bytes);
            }
        }
    }

    fn count_pages(&mut self, pids: &BTreeSet<u32>, sources: &Sources) {
        let resident: Vec<(u32, u64)> =
            pids.iter().flat_map(|&pid| sources.proc.memory_by_node(pid)).collect();
        // A process that has just exited has no pages left; keep what it had.
        for (number, node) in self.nodes.iter_mut().filter(|_| !resident.is_empty()) {
            node.bytes =
                resident.iter().filter(|(on, _)| on == number).map(|(_, bytes)| bytes).sum();
        }
    }

    fn find_disks(&mut self, pids: &BTreeSet<u32>, sources: &Sources, facts: &mut Capture) {
        for file in pids
            .iter()
            .rev()
            .flat_map(|&pid| sources.proc.open_files(pid))
            .take(MAX_FILES)
            .filter_map(|link| fs::metadata(link).ok())
        {
            let device = if file.file_type().is_block_device() { file.rdev() } else { file.dev() };
            if (file.is_file() || file.file_type().is_block_device()) && self.devices.insert(device)
            {
                for disk in
                    sources.sys.disks_under(rustix::fs::major(device), rustix::fs::minor(device))
                {
                    facts.link(
                        &EntityKey::experiment(),
                        "disks",
                        &EntityKey::new(kinds::DISK, disk),
                    );
                }
            }
        }
    }
}
