//! The measured process, its descendants and their threads.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::Write;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::Sources;
use super::placement::Placement;
use crate::import::linux::procfs::{IO_FIELDS, TaskStat};
use crate::model::{Capture, EntityKey, kinds};
use crate::store::{SeriesId, SeriesKind, Writer};

pub struct Tree {
    /// Orphans stay in, though they are no longer anyone's child here.
    processes: BTreeMap<u32, Option<Process>>,
    ended: Vec<Process>,
    /// Pids and tids are reused.
    keys: HashSet<EntityKey>,
    placement: Placement,
    /// When recording began, in seconds since boot.
    began: f64,
    sampled_before: bool,
}

struct Process {
    entity: EntityKey,
    name: String,
    start_ticks: u64,
    series: [SeriesId; 4],
    io_series: Option<[SeriesId; 6]>,
    /// Summed over its threads, since its own file also counts the children that it has reaped.
    io: [u64; 6],
    threads: HashMap<u32, Thread>,
    kind: SeriesKind,
    seconds: f64,
}

struct Thread {
    series: [SeriesId; 2],
    ticks: u64,
    io: [u64; 6],
}

fn since_boot() -> f64 {
    let now = clock_gettime(ClockId::Boottime);
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}

impl Tree {
    pub fn new(sources: &Sources) -> Self {
        Self {
            processes: BTreeMap::new(),
            ended: Vec::new(),
            keys: HashSet::new(),
            placement: Placement::new(sources),
            began: since_boot(),
            sampled_before: false,
        }
    }

    pub fn adopt(&mut self, pid: u32) {
        self.processes.entry(pid).or_default();
    }

    pub fn is_empty(&self) -> bool {
        self.processes.is_empty()
    }

    pub fn sample(
        &mut self,
        sources: &Sources,
        writer: &mut Writer<impl Write>,
        facts: &mut Capture,
        now: Duration,
    ) {
        if !self.sampled_before {
            self.began = since_boot();
        }
        let mut known = std::mem::take(&mut self.processes);
        let mut pending: Vec<u32> = known.keys().rev().copied().collect();
        let mut by_parent = None;
        while let Some(pid) = pending.pop() {
            let Some(stat) = sources
                .proc
                .stat(pid, None)
                .filter(|_| !self.processes.contains_key(&pid) && pid != std::process::id())
            else {
                continue;
            };
            let mut process = match known.remove(&pid).flatten() {
                Some(process) if process.start_ticks == stat.start_ticks => process,
                // The pid now belongs to a stranger.
                Some(process) => {
                    self.ended.push(process);
                    continue;
                }
                None => self.meet(pid, &stat, sources, writer, facts),
            };
            let threads = sources.proc.threads(pid);
            self.sample_process(&mut process, &stat, sources, writer, facts);
            self.sample_threads((pid, &threads), &mut process, sources, writer, facts);
            self.processes.insert(pid, Some(process));
            for &tid in &threads {
                pending.extend(sources.proc.children(pid, tid).unwrap_or_else(|| {
                    by_parent
                        .get_or_insert_with(|| children_by_parent(sources))
                        .remove(&pid)
                        .unwrap_or_default()
                }));
            }
        }
        self.ended.extend(known.into_values().flatten());
        let pids: BTreeSet<u32> = self.processes.keys().copied().collect();
        self.placement.sample(&pids, sources, writer, facts, now);
        self.sampled_before = true;
    }

    fn new_key(&mut self, kind: &str, id: u32) -> EntityKey {
        let key = EntityKey::new(kind, id).unused(|key| self.keys.contains(key));
        self.keys.insert(key.clone());
        key
    }

    /// What was already running at the first sample has counted since before the recording.
    fn series_kind(&self) -> SeriesKind {
        if self.sampled_before { SeriesKind::CounterFromZero } else { SeriesKind::Counter }
    }

    fn meet(
        &mut self,
        pid: u32,
        stat: &TaskStat,
        sources: &Sources,
        writer: &mut Writer<impl Write>,
        facts: &mut Capture,
    ) -> Process {
        let (entity, kind, tick) =
            (self.new_key(kinds::PROCESS, pid), self.series_kind(), sources.tick_seconds);
        if let Some(Some(parent)) = self.processes.get(&stat.parent) {
            facts.link(&entity, "parent", &parent.entity);
        }
        let fields = [
            ("user_time", tick),
            ("system_time", tick),
            ("minor_faults", 1.0),
            ("major_faults", 1.0),
        ];
        let series = fields.map(|(name, scale)| writer.declare(&entity, name, kind, scale));
        Process {
            entity,
            name: String::new(),
            start_ticks: stat.start_ticks,
            series,
            io_series: None,
            io: [0; 6],
            threads: HashMap::new(),
            kind,
            seconds: 0.0,
        }
    }

    fn sample_process(
        &self,
        process: &mut Process,
        stat: &TaskStat,
        sources: &Sources,
        writer: &mut Writer<impl Write>,
        facts: &mut Capture,
    ) {
        // The name changes at exec.
        if process.name != stat.name {
            process.name.clone_from(&stat.name);
            facts.text(&process.entity, "name", stat.name.as_str());
        }
        process.seconds =
            since_boot() - self.began.max(stat.start_ticks as f64 * sources.tick_seconds);
        writer.put_all(
            process.series,
            [stat.user_ticks, stat.system_ticks, stat.minor_faults, stat.major_faults],
        );
    }

    fn sample_threads(
        &mut self,
        (pid, tids): (u32, &[u32]),
        process: &mut Process,
        sources: &Sources,
        writer: &mut Writer<impl Write>,
        facts: &mut Capture,
    ) {
        let mut io_is_readable = false;
        process.threads.retain(|tid, _| tids.binary_search(tid).is_ok());
        for &tid in tids {
            let Some(stat) = sources.proc.stat(pid, Some(tid)) else { continue };
            let ticks = stat.user_ticks + stat.system_ticks;
            let thread = process.threads.entry(tid).or_insert_with(|| {
                let entity = self.new_key(kinds::THREAD, tid);
                facts.link(&entity, "process", &process.entity);
                facts.text(&entity, "name", stat.name.as_str());
                let series = ["user_time", "system_time"].map(|name| {
                    writer.declare(&entity, name, self.series_kind(), sources.tick_seconds)
                });
                Thread { series, ticks: if self.sampled_before { 0 } else { ticks }, io: [0; 6] }
            });
            writer.put_all(thread.series, [stat.user_ticks, stat.system_ticks]);
            self.placement.ran_on(
                stat.last_cpu,
                ticks.saturating_sub(std::mem::replace(&mut thread.ticks, ticks)),
            );
            if let Some(io) = sources.proc.io(pid, Some(tid)) {
                let before = std::mem::replace(&mut thread.io, io);
                process.io = std::array::from_fn(|index| {
                    process.io[index] + io[index].saturating_sub(before[index])
                });
                io_is_readable = true;
            }
        }
        if io_is_readable {
            let series = *process.io_series.get_or_insert_with(|| {
                IO_FIELDS.map(|(name, _)| writer.declare(&process.entity, name, process.kind, 1.0))
            });
            writer.put_all(series, process.io);
        }
    }

    pub fn add_closing_facts(&self, facts: &mut Capture) {
        for process in self.ended.iter().chain(self.processes.values().flatten()) {
            facts.number(&process.entity, "duration", process.seconds);
        }
    }
}

/// For kernels that do not list a thread's children.
fn children_by_parent(sources: &Sources) -> HashMap<u32, Vec<u32>> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for pid in sources.proc.processes() {
        if let Some(stat) = sources.proc.stat(pid, None) {
            children.entry(stat.parent).or_default().push(pid);
        }
    }
    children
}
