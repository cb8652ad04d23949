//! Hardware counters: opens the events that the tables give for this CPU, and records their counts.
//!
//! A PMU has few counters, so groups of events take turns on them. A group
//! is *enabled* while it wants to count and *running* while it has its turn, and its counts are
//! scaled up by the ratio of those two times.

#[cfg(test)]
mod fake_xeon;
mod group;
mod plan;
mod sites;
mod table;
#[cfg(test)]
mod tests;
mod turns;
mod unit_buses;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Duration;

use indexmap::IndexMap;

pub use group::{Kernel, Linux};
pub use plan::{Obstacle, Plan, split_definition};
pub use table::load_tables;

use super::sink::Sink;
use crate::linux::sys::perf::{self, Scope};
use crate::model::{Note, Observations};
use group::{OpenEvent, OpenGroup, Times};
use plan::{Group, SeriesKey};
use turns::{Rise, Turns};

const NANOSECONDS_A_SECOND: f64 = 1e9;
/// An event that was enabled for this many nanoseconds should have had a turn.
const STARVED_AFTER_NS: f64 = 1e9;

pub struct Counters<E> {
    turns: Vec<Turns<E>>,
    /// In the order of the groups in `turns`.
    groups: Vec<CountedGroup>,
    /// Each series, with the times of its events since the start.
    series: IndexMap<SeriesKey, Times>,
    /// What cannot be counted and why, by the tables' words for what it would give.
    pub obstacles: BTreeMap<String, Obstacle>,
    /// The events that have counted more than the hardware can do.
    impossible_events: BTreeSet<String>,
}

/// Where an open group's counts go.
struct CountedGroup {
    is_of_core: bool,
    events: Vec<CountedEvent>,
}

struct CountedEvent {
    /// The indices of the series that it adds to. The last is its socket's or its cores'.
    series: Vec<usize>,
    max_per_second: f64,
}

/// What the events of one series counted in one interval. NaN stands for a count that is unknown.
#[derive(Clone, Copy, Default)]
struct Sum {
    count: f64,
    times: Times,
    /// The part of the enabled time that no count stands for.
    missed_ns: f64,
}

impl<E: OpenEvent> Counters<E> {
    /// A core's events are opened for each of `threads`, which is a scope on one CPU or on any.
    /// Other events are opened once on each die.
    pub fn open(
        kernel: &mut impl Kernel<Event = E>,
        plan: Plan,
        threads: &[(Scope, Option<u32>)],
    ) -> Self {
        let mut counters = Self {
            turns: Vec::new(),
            groups: Vec::new(),
            series: IndexMap::new(),
            obstacles: plan.obstacles,
            impossible_events: BTreeSet::new(),
        };
        let mut opened = Vec::new();
        let mut incomplete: BTreeSet<&SeriesKey> = BTreeSet::new();
        for group in &plan.groups {
            let on_die = [(Scope::Machine, group.cpu)];
            let scopes = if group.cpu.is_some() { &on_die } else { threads };
            for &(scope, cpu) in scopes {
                match OpenGroup::open(kernel, group, scope, cpu) {
                    Ok(open) => opened.push((group, open)),
                    Err(error) if perf::thread_has_ended(&error) => {}
                    Err(error) => {
                        counters.add_obstacle(group, &error);
                        incomplete.extend(group.events.iter().flat_map(|event| &event.series));
                    }
                }
            }
        }
        let mut by_unit: IndexMap<(u32, u32), Vec<_>> = IndexMap::new();
        for (group, open) in opened {
            if let Some(cpu) = group.cpu {
                by_unit.entry((group.perf_type, cpu)).or_default().push((group, open));
            } else {
                counters.add_group(group, &incomplete);
                counters.turns.push(Turns::of_core(open));
            }
        }
        for on_unit in by_unit.into_values() {
            let (groups, open): (Vec<&Group>, Vec<_>) = on_unit.into_iter().unzip();
            groups.iter().for_each(|group| counters.add_group(group, &incomplete));
            let is_read_stopped = groups.iter().any(|group| group.is_read_stopped);
            counters.turns.push(Turns::of_unit(open, is_read_stopped));
        }
        counters
    }

    fn add_obstacle(&mut self, group: &Group, error: &io::Error) {
        let obstacle = match error.kind() {
            io::ErrorKind::PermissionDenied => Obstacle::Refused,
            _ => Obstacle::Failed(format!("{} answered: {error}", group.pmu)),
        };
        for event in &group.events {
            self.obstacles.insert(event.gives.clone(), obstacle.clone());
        }
    }

    /// An `incomplete` series is left out, since a sum that lacks a unit would pass for the whole.
    fn add_group(&mut self, group: &Group, incomplete: &BTreeSet<&SeriesKey>) {
        let mut events = Vec::new();
        for event in &group.events {
            let mut series = Vec::new();
            for key in event.series.iter().filter(|key| !incomplete.contains(key)) {
                let (index, _) = self.series.insert_full(key.clone(), Times::default());
                series.push(index);
            }
            let max_per_second = event.max_per_second.unwrap_or(f64::INFINITY);
            events.push(CountedEvent { series, max_per_second });
        }
        self.groups.push(CountedGroup { is_of_core: group.cpu.is_none(), events });
    }

    /// An event that got no turn, or counted more than is possible, leaves a gap and not a zero.
    pub fn sample(&mut self, sink: &mut Sink<'_>, interval: Duration) {
        let sums = self.read_groups(interval);
        for ((key, times), sum) in self.series.iter_mut().zip(sums) {
            *times += sum.times;
            let count = sum.estimate();
            if count.is_finite() {
                let share = sum.times.running_share();
                sink.row(&key.entity).event(&key.name, count.round() as u64, share);
            }
        }
    }

    /// Returns a sum for each series.
    fn read_groups(&mut self, interval: Duration) -> Vec<Sum> {
        let mut sums = vec![Sum::default(); self.series.len()];
        let rises: Vec<Rise> =
            self.turns.iter_mut().flat_map(|turns| turns.read(interval)).collect();
        // The units' series all start together, so that a ratio of two of their totals is right.
        let is_first_round = rises.iter().any(Option::is_none);
        for (group, rise) in self.groups.iter().zip(rises) {
            let Some((times, counts)) = rise.filter(|_| group.is_of_core || !is_first_round) else {
                for &index in group.events.iter().flat_map(|event| &event.series) {
                    sums[index].count = f64::NAN;
                }
                continue;
            };
            // A thread that ran too briefly to get a turn is taken to be like the others.
            let was_missed = group.is_of_core && times.running_ns == 0.0;
            let missed_ns = if was_missed { times.enabled_ns } else { 0.0 };
            for (event, count) in group.events.iter().zip(counts) {
                let mut count = if was_missed { 0.0 } else { times.scale_up(count) };
                let most = event.max_per_second * times.enabled_ns / NANOSECONDS_A_SECOND;
                if count.is_finite() && count > most {
                    count = f64::NAN;
                    if !interval.is_zero()
                        && let Some(&index) = event.series.last()
                    {
                        self.impossible_events.insert(self.series.keys()[index].name.clone());
                    }
                }
                for &index in &event.series {
                    sums[index].count += count;
                    sums[index].times += times;
                    sums[index].missed_ns += missed_ns;
                }
            }
        }
        sums
    }

    /// Notes what went wrong. It is normal that a machine lacks a PMU, or that a user may not use
    /// it, so neither gets a note.
    pub fn finish(&self, facts: &mut Observations) {
        for (gives, obstacle) in &self.obstacles {
            if let Obstacle::Encoding(why) | Obstacle::Failed(why) = obstacle {
                facts.note(Note::caveat(format!("Not counted: {gives}, as {why}.")));
            }
        }
        let is_starved =
            |times: &Times| times.enabled_ns > STARVED_AFTER_NS && times.running_ns == 0.0;
        if let Some((key, _)) = self.series.iter().find(|(_, times)| is_starved(times)) {
            facts.note(Note::caveat(format!(
                "{} and its group never got a turn. Another tool may be holding the counters.",
                key.name
            )));
        }
        for name in &self.impossible_events {
            facts.note(Note::caveat(format!(
                "{name} counted more than the hardware can do, so those samples were dropped. \
                 Another tool may be using the counters."
            )));
        }
    }
}

impl Sum {
    /// The count, scaled up to cover the missed time.
    fn estimate(self) -> f64 {
        if self.missed_ns > 0.0 {
            self.count * (self.times.enabled_ns / (self.times.enabled_ns - self.missed_ns))
        } else {
            self.count
        }
    }
}
