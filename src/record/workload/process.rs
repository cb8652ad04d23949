//! One process: its threads, and the kernel's totals for it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::thread::{CpuUse, Thread};
use super::totals::{IoTotals, Tally, Totals};
use crate::linux::procfs::{Procfs, TaskStat};
use crate::model::{EntityKey, SampledThread, kind};
use crate::record::stacks::{AddressSpace, SampleLog};

/// In a process with more threads than this, those that have never run are recorded as one.
const CROWD: usize = 64;

pub struct Process {
    pid: u32,
    pub entity: EntityKey,
    /// As the recording has it. It is empty until the process has run.
    pub name: String,
    pub parent: u32,
    start_ticks: Option<u64>,
    pub met_at: Duration,
    pub seen_at: Duration,
    pub threads: BTreeMap<u32, Thread>,
    /// The index in the log of the threads that are not told apart.
    other_threads: Option<usize>,
    pub space: AddressSpace,
    pub cpu: CpuUse,
    pub own: Tally,
    /// Its own totals with those of the children that it has reaped, however brief.
    pub family: Tally,
    pub has_io: bool,
    /// It is outside the measured tree, and talks to a process inside.
    pub is_peer: bool,
    /// When it was first seen to have run since the last glance at its descriptors.
    pub glance_due_since: Option<Duration>,
    has_reaped: bool,
}

impl Process {
    pub fn new(pid: u32, parent: u32, entity: EntityKey, now: Duration) -> Self {
        Self {
            pid,
            entity,
            name: String::new(),
            parent,
            start_ticks: None,
            met_at: now,
            seen_at: now,
            threads: BTreeMap::new(),
            other_threads: None,
            space: AddressSpace::new(pid),
            cpu: CpuUse::default(),
            own: Tally::default(),
            family: Tally::default(),
            has_io: false,
            is_peer: false,
            glance_due_since: None,
            has_reaped: false,
        }
    }

    pub fn has_series(&self) -> bool {
        !self.name.is_empty()
    }

    /// It is false once its pid has gone to a stranger.
    pub fn is_started_at(&mut self, start_ticks: u64) -> bool {
        *self.start_ticks.get_or_insert(start_ticks) == start_ticks
    }

    pub fn thread_ids(&self) -> Vec<u32> {
        self.threads.keys().copied().collect()
    }

    pub fn has_a_crowd(&self) -> bool {
        self.threads.len() > CROWD
    }

    pub fn is_one_of_a_crowd(&self, tid: u32) -> bool {
        self.has_a_crowd() && self.threads.get(&tid).is_some_and(|thread| thread.cpu.run.is_zero())
    }

    pub fn other_threads(&mut self, log: &mut SampleLog) -> usize {
        *self.other_threads.get_or_insert_with(|| {
            log.add_thread(SampledThread {
                thread: EntityKey::new(kind::THREAD, format!("others/{}", self.entity.key)),
                process: self.entity.clone(),
                tid: self.pid,
                pid: self.pid,
                parent_pid: self.parent,
                name: String::new(),
            })
        })
    }

    /// Logs a thread's samples up to its last look, and returns the CPU time that is new.
    pub fn settle_thread(&mut self, tid: u32, log: &mut SampleLog) -> CpuUse {
        let Some(thread) = self.threads.get_mut(&tid) else { return CpuUse::default() };
        let (added, samples) = thread.settle();
        self.cpu += added;
        for sample in samples {
            if self.is_one_of_a_crowd(tid) {
                let others = self.other_threads(log);
                log.add_to_total(others, sample.state, Duration::from_secs_f64(sample.seconds));
            } else {
                log.add(sample);
            }
        }
        added
    }

    /// For a process that was running before the recording began.
    pub fn leave_out_the_past(&mut self, proc: &Procfs) {
        if let Some(stat) = proc.stat(self.pid, None) {
            self.read_totals(proc, &stat);
            self.own.start_here();
            self.family.start_here();
        }
    }

    pub fn read_totals(&mut self, proc: &Procfs, stat: &TaskStat) {
        let TaskStat { user_ticks, system_ticks, minor_faults, major_faults, .. } = *stat;
        let own = Totals {
            user_ticks,
            system_ticks,
            minor_faults,
            major_faults,
            io: IoTotals::default(),
        };
        let [user_ticks, system_ticks, minor_faults, major_faults] = stat.children;
        let children = Totals {
            user_ticks,
            system_ticks,
            minor_faults,
            major_faults,
            io: IoTotals::default(),
        };
        self.own.latest = Totals { io: self.own.latest.io, ..own };
        self.family.latest =
            Totals { io: self.family.latest.io, ..own.combine(children, u64::saturating_add) };
        self.has_reaped = stat.children != [0; 4];
        if let Some(io) = proc.io(self.pid, None) {
            self.set_io(io);
        }
        // Its own file takes in its children, so its own I/O is then what its live threads have
        // done.
        if self.has_reaped {
            let of_threads =
                proc.threads(self.pid).into_iter().filter_map(|tid| proc.io(self.pid, Some(tid)));
            let sum =
                of_threads.reduce(|sum, io| std::array::from_fn(|index| sum[index] + io[index]));
            self.own.latest.io = sum.unwrap_or(self.own.latest.io);
        }
    }

    pub fn set_io(&mut self, io: IoTotals) {
        self.has_io = true;
        self.family.latest.io = io;
        if !self.has_reaped {
            self.own.latest.io = io;
        }
    }

    /// Returns what the process and the children that it has reaped add to the workload's totals.
    pub fn update_totals(&mut self) -> Totals {
        self.own.update();
        self.family.update()
    }
}
