//! One process: its threads, and the kernel's totals for it and for the children that it has reaped.

use std::collections::BTreeMap;
use std::time::Duration;

use super::budget::{Budget, Sight};
use super::thread::Thread;
use crate::import::linux::procfs::{IO_FIELDS, Procfs, TaskStat};
use crate::model::EntityKey;
use crate::record::sink::Row;
use crate::record::stacks::AddressSpace;

/// Running totals: ticks in user and system mode, minor and major faults, then [`IO_FIELDS`].
#[derive(Clone, Copy, Default)]
pub struct Totals(pub [u64; 10]);

impl Totals {
    /// A process's totals take in those of each child that it reaps. Where its I/O may not be read, that is `last`'s.
    pub fn read(proc: &Procfs, pid: u32, stat: &TaskStat, last: &Self) -> (Self, bool) {
        let mut totals = *last;
        let own = [stat.user_ticks, stat.system_ticks, stat.minor_faults, stat.major_faults];
        totals.0[..4].copy_from_slice(&std::array::from_fn::<_, 4, _>(|index| {
            own[index] + stat.children[index]
        }));
        let io = proc.io(pid, None).inspect(|io| totals.0[4..].copy_from_slice(io));
        (totals, io.is_some())
    }

    pub fn zip(self, other: Self, f: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| f(self.0[index], other.0[index])))
    }

    pub fn write(&self, row: &mut Row<'_, '_>, tick_seconds: f64, with_io: bool) {
        let own = [
            ("user_time", tick_seconds),
            ("system_time", tick_seconds),
            ("minor_faults", 1.0),
            ("major_faults", 1.0),
        ];
        let io = IO_FIELDS.into_iter().filter(|_| with_io).map(|(name, _)| (name, 1.0));
        for ((name, scale), value) in own.into_iter().chain(io).zip(self.0) {
            row.tally(name, value, scale);
        }
    }
}

pub struct Process {
    pub entity: EntityKey,
    /// As the recording has it; empty until it has been active at a sample.
    pub name: String,
    pub parent: u32,
    pub start_ticks: Option<u64>,
    pub met_at: Duration,
    pub seen_at: Duration,
    pub threads: BTreeMap<u32, Thread>,
    /// It has had more than one.
    pub threaded: bool,
    pub space: AddressSpace,
    pub budget: Budget,
    /// The kernel's, at the last sample.
    pub read: Totals,
    /// What is in those, or soon will be, and has been counted elsewhere: before the recording, or on a child.
    pub counted_elsewhere: Totals,
    /// Its own, with those of children too brief to be sampled.
    pub totals: Totals,
    pub has_io: bool,
}

impl Process {
    pub fn new(pid: u32, parent: u32, entity: EntityKey, now: Duration) -> Self {
        Self {
            entity,
            name: String::new(),
            parent,
            start_ticks: None,
            met_at: now,
            seen_at: now,
            threads: BTreeMap::new(),
            threaded: false,
            space: AddressSpace::new(pid),
            budget: Budget::default(),
            read: Totals::default(),
            counted_elsewhere: Totals::default(),
            totals: Totals::default(),
            has_io: false,
        }
    }

    /// Returns what its totals rose by.
    pub fn update(&mut self, read: Totals) -> Totals {
        self.read = read;
        let own = read.zip(self.counted_elsewhere, u64::saturating_sub).zip(self.totals, u64::max);
        own.zip(std::mem::replace(&mut self.totals, own), u64::saturating_sub)
    }

    pub fn write(&self, row: &mut Row<'_, '_>, tick_seconds: f64, sight: Sight) {
        self.totals.write(row, tick_seconds, self.has_io);
        self.budget.write(row, sight);
    }
}
