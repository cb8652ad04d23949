//! Measures the memory's bandwidth and latency, one experiment after another.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::time::Duration;

use super::bandwidth::Arrays;
use super::kernels::{self, Kernel};
use super::latency::{self, Cycle};
use super::region::Pages;
use super::sizes::Sizes;
use super::{Progress, cpus};
use crate::linux::procfs::Procfs;
use crate::linux::sysfs::Sysfs;
use crate::model::{EntityKey, Note, Observations, Quantity, Unit, kind, metric};

const SMALLEST_WORKING_SET: usize = 16 << 10;
/// How long one measurement of bandwidth takes, and one of latency. Those that matter most take
/// a multiple of it.
const STREAM_TIME: Duration = Duration::from_millis(700);
const CHASE_TIME: Duration = Duration::from_millis(120);
/// How long all pairs of nodes take together.
const MATRIX_TIME: Duration = Duration::from_secs(5);
/// The loading threads' pauses between their bursts, from a light load to the full one.
const PAUSES_IN_MICROSECONDS: [u64; 7] = [64, 32, 16, 8, 4, 2, 0];
/// A node is measured only if it has this many times the memory that the measurement takes.
const NODE_HEADROOM: f64 = 1.5;

pub fn measure(observations: &mut Observations, progress: Progress) -> io::Result<()> {
    let cpus = cpus::one_per_core()?;
    let sizes = Sizes::choose(&cpus)?;
    let mut bench = Bench { observations, host: EntityKey::host(), cpus, sizes, progress };
    bench.describe_machine()?;
    bench.one_core()?;
    bench.all_cores()?;
    bench.node_matrix()
}

struct Bench<'b> {
    observations: &'b mut Observations,
    host: EntityKey,
    /// One CPU of each core. What runs on one core alone runs on the first.
    cpus: Vec<usize>,
    sizes: Sizes,
    progress: Progress,
}

impl Bench<'_> {
    fn describe_machine(&mut self) -> io::Result<()> {
        let Self { observations, host, cpus, sizes, .. } = self;
        let procfs = Procfs::under(Path::new("/"));
        let sysfs = Sysfs::under(Path::new("/"));
        procfs.add_identity(observations);
        let sockets: BTreeSet<_> =
            cpus.iter().filter_map(|&cpu| sysfs.socket_of(cpu as u32)).collect();
        observations.number(host, metric::SOCKETS, sockets.len().max(1) as f64);
        if sizes.cache_bytes > 0 {
            observations.number(host, metric::L3_SIZE, sizes.cache_bytes as f64);
        }
        observations.text(host, metric::INSTRUCTION_SET, kernels::instruction_set());
        observations.number(host, metric::STREAM_THREADS, cpus.len() as f64);
        let bytes_of_one_array = sizes.array_bytes / Arrays::COUNT;
        observations.number(host, metric::STREAM_ARRAY_SIZE, bytes_of_one_array as f64);
        if std::thread::available_parallelism()?.get() < procfs.cpu_ticks().len() {
            observations.note(Note::caveat(
                "xio may not use every CPU here, so the peaks may be below the machine's.",
            ));
        }
        if cfg!(debug_assertions) {
            observations.note(Note::caveat(
                "This build is not optimised, so its figures are far too low. Use a release build.",
            ));
        }
        Ok(())
    }

    fn one_core(&mut self) -> io::Result<()> {
        (self.progress)("bandwidth of one core");
        let core = &self.cpus[..1];
        let bytes = self.sizes.array_bytes.min(2 * self.sizes.cycle_bytes);
        let arrays = Arrays::new(core, bytes, None)?;
        for (name, kernel) in [
            (metric::CORE_READ_BANDWIDTH, Kernel::Read),
            (metric::CORE_TRIAD, Kernel::Triad),
            (metric::CORE_CACHED_TRIAD, Kernel::CachedTriad),
        ] {
            self.observations.number(&self.host, name, arrays.measure(core, kernel, STREAM_TIME)?);
        }
        Ok(())
    }

    /// Triad is the headline figure, so it is taken three times, with the latencies in between.
    /// A neighbour's burst then does not decide it.
    fn all_cores(&mut self) -> io::Result<()> {
        (self.progress)("bandwidth of all cores");
        let cpus = self.cpus.clone();
        let arrays = Arrays::new(&cpus, self.sizes.array_bytes, None)?;
        let read = arrays.measure(&cpus, Kernel::Read, STREAM_TIME)?;
        let copy = arrays.measure(&cpus, Kernel::Copy, STREAM_TIME)?;
        let cached_triad = arrays.measure(&cpus, Kernel::CachedTriad, STREAM_TIME)?;
        self.observations.number(&self.host, metric::PEAK_READ_BANDWIDTH, read);
        self.observations.number(&self.host, metric::STREAM_COPY, copy);
        self.observations.number(&self.host, metric::PEAK_MIXED_BANDWIDTH, copy);
        self.observations.number(&self.host, metric::CACHED_TRIAD, cached_triad);

        let triad = || arrays.measure(&cpus, Kernel::Triad, 2 * STREAM_TIME);
        let mut best_triad = triad()?;
        self.latency_by_working_set()?;
        self.latency_on_small_pages()?;
        let cycle = self.idle_latency()?;
        best_triad = best_triad.max(triad()?);
        self.latency_under_load(&cycle, &arrays)?;
        best_triad = best_triad.max(triad()?);
        self.observations.number(&self.host, metric::STREAM_TRIAD, best_triad);
        Ok(())
    }

    fn latency_by_working_set(&mut self) -> io::Result<()> {
        (self.progress)("latency by working set");
        for power in SMALLEST_WORKING_SET.ilog2()..self.sizes.cycle_bytes.ilog2() {
            let bytes = 1 << power;
            let latency = cpus::run_on(self.cpus[0], || {
                Ok(Cycle::new(bytes, Pages::Huge, None)?.latency(CHASE_TIME))
            })?;
            self.add_working_set(bytes, latency);
        }
        Ok(())
    }

    fn latency_on_small_pages(&mut self) -> io::Result<()> {
        let cycle = self.large_cycle(Pages::Small, None)?;
        let latency = cpus::run_on(self.cpus[0], || Ok(cycle.latency(2 * CHASE_TIME)))?;
        self.observations.number(&self.host, metric::SMALL_PAGE_LATENCY, latency);
        Ok(())
    }

    /// Also measures how many misses one core keeps in flight. Returns the cycle that it chased.
    fn idle_latency(&mut self) -> io::Result<Cycle> {
        (self.progress)("misses in flight");
        let cycle = self.large_cycle(Pages::Huge, None)?;
        let alone = cpus::run_on(self.cpus[0], || Ok(cycle.latency(4 * CHASE_TIME)))?;
        let overlapped = cpus::run_on(self.cpus[0], || Ok(cycle.overlapped_latency(CHASE_TIME)))?;
        self.add_working_set(self.sizes.cycle_bytes, alone);
        self.observations.number(&self.host, metric::MEMORY_LATENCY, alone);
        self.observations.number(&self.host, metric::CORE_MISSES, alone / overlapped);
        Ok(cycle)
    }

    fn latency_under_load(&mut self, cycle: &Cycle, arrays: &Arrays) -> io::Result<()> {
        (self.progress)("latency under load");
        // One core chases, so the load takes another.
        if self.cpus.len() < 2 {
            return Ok(());
        }
        for microseconds in PAUSES_IN_MICROSECONDS {
            let pause = Duration::from_micros(microseconds);
            let loaded = latency::under_load(&self.cpus, cycle, arrays, pause, 2 * CHASE_TIME)?;
            let level = EntityKey::new(kind::LOAD_LEVEL, format!("pause {microseconds} us"));
            self.observations.number(&level, metric::LATENCY, loaded.latency);
            self.observations.number(&level, metric::BANDWIDTH, loaded.bandwidth);
            if pause.is_zero() {
                self.observations.number(&self.host, metric::LOADED_MEMORY_LATENCY, loaded.latency);
            }
        }
        Ok(())
    }

    /// Has each node's cores read each node's memory.
    fn node_matrix(&mut self) -> io::Result<()> {
        let sysfs = Sysfs::under(Path::new("/"));
        let readers = self.cpus_by_node(&sysfs);
        self.observations.number(&self.host, metric::CPU_NODES, readers.len() as f64);
        let mut nodes = sysfs.nodes();
        if nodes.is_empty() {
            nodes.push(0);
        }
        // Each pair of nodes takes one measurement of latency and one of bandwidth.
        let measurements = 2 * nodes.len() * readers.len();
        let time = (MATRIX_TIME / measurements as u32).min(3 * CHASE_TIME);
        for &memory_node in &nodes {
            (self.progress)(&format!("node {memory_node}'s memory"));
            let bound_to = (nodes.len() > 1).then_some(memory_node);
            let Some((arrays, cycle)) = self.allocate_on(bound_to, &readers, &sysfs) else {
                self.observations.note(Note::caveat(format!(
                    "Node {memory_node} has too little free memory, or refuses it, and is left out."
                )));
                continue;
            };
            for (&cpu_node, cpus) in &readers {
                let latency = cpus::run_on(cpus[0], || Ok(cycle.latency(time)))?;
                let bandwidth = arrays.measure(cpus, Kernel::Read, time)?;
                let pair = EntityKey::new(kind::NODE_PAIR, format!("{cpu_node}>{memory_node}"));
                self.observations.flag(&pair, metric::IS_LOCAL, cpu_node == memory_node);
                self.observations.number(&pair, metric::LATENCY, latency);
                self.observations.number(&pair, metric::BANDWIDTH, bandwidth);
            }
        }
        Ok(())
    }

    fn cpus_by_node(&self, sysfs: &Sysfs) -> BTreeMap<u32, Vec<usize>> {
        let node_of_cpu = sysfs.node_of_cpus();
        let mut cpus_by_node: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for &cpu in &self.cpus {
            let node = node_of_cpu.get(&(cpu as u32)).copied().unwrap_or(0);
            cpus_by_node.entry(node).or_default().push(cpu);
        }
        cpus_by_node
    }

    /// Arrays and a cycle for any of the `readers`, or `None` if the node cannot hold them.
    fn allocate_on(
        &self,
        node: Option<u32>,
        readers: &BTreeMap<u32, Vec<usize>>,
        sysfs: &Sysfs,
    ) -> Option<(Arrays, Cycle)> {
        let Sizes { array_bytes, cycle_bytes, .. } = self.sizes;
        let array_bytes = (array_bytes / readers.len()).max(cycle_bytes);
        let free_bytes = node.and_then(|node| sysfs.node_bytes(node, "MemFree:"));
        if free_bytes.is_some_and(|free| free <= NODE_HEADROOM * (array_bytes + cycle_bytes) as f64)
        {
            return None;
        }
        let most_cpus = readers.values().max_by_key(|cpus| cpus.len())?;
        let arrays = Arrays::new(most_cpus, array_bytes, node).ok()?;
        Some((arrays, self.large_cycle(Pages::Huge, node).ok()?))
    }

    /// A cycle that no cache can hold. Without a `node`, it is on that of the first CPU.
    fn large_cycle(&self, pages: Pages, node: Option<u32>) -> io::Result<Cycle> {
        let bytes = self.sizes.cycle_bytes;
        cpus::run_on(self.cpus[0], || Cycle::new(bytes, pages, node))
    }

    fn add_working_set(&mut self, bytes: usize, latency: f64) {
        let size = Quantity { value: bytes as f64, unit: Unit::BYTES };
        let working_set = EntityKey::new(kind::WORKING_SET, size.to_string().replace(' ', ""));
        self.observations.number(&working_set, metric::SIZE, size.value);
        self.observations.number(&working_set, metric::LATENCY, latency);
    }
}
