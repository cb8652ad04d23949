//! One run of `perf stat`. It works out what perf leaves unsaid: the counts' units, how long they
//! took, and whose they are.

use std::collections::BTreeSet;

use super::event::{Event, drop_lone_modifiers};
use super::intervals::Intervals;
use super::known_rows::{Destination, KnownRows};
use super::row::{Count, DerivedMetric, Row, Scope};
use crate::import::table::{Cell, Table};
use crate::model::{EntityKey, Note, Observations, Reading, Unit, kind};

/// Under this many "CPUs utilized", that figure has too few digits to give the elapsed time.
const MIN_CPUS_UTILIZED: f64 = 0.1;

#[derive(Default)]
pub struct Run {
    /// The command or process that the banner names.
    pub target: Option<String>,
    pub intervals: Intervals,
    /// In seconds, as perf printed it.
    pub elapsed: Option<f64>,
    pub notes: Vec<Note>,
    /// The elapsed time that other figures imply, for the layouts that print none.
    implied_elapsed: Option<f64>,
    table: Table,
    /// On a hybrid CPU, the kind of core that the next derived metrics are for.
    hybrid_pmu: String,
    uncounted_events: BTreeSet<String>,
    known_rows: KnownRows,
}

impl Run {
    pub fn is_empty(&self) -> bool {
        self.table.is_empty() && self.uncounted_events.is_empty()
    }

    pub fn has_totals(&self) -> bool {
        !self.table.is_empty() && self.intervals.is_empty()
    }

    /// Returns where the count went, if storing it was all that the row called for.
    pub fn add(&mut self, row: &Row<'_>) -> Option<Destination> {
        if let Some(time) = row.time
            && self.intervals.advance_to(time)
        {
            self.known_rows.start_interval();
        }
        if let Some(pmu) = row.group_pmu {
            self.hybrid_pmu = pmu.into();
        }
        let mut destination = row.count.as_ref().and_then(|count| self.add_count(count, row));
        let entity = self.entity(row.scope.as_ref());
        for (name, cell) in row.metrics.iter().filter_map(kept_metric) {
            self.table.put(&entity, name, self.intervals.current_sample(), cell);
            destination = None;
        }
        destination
    }

    pub fn add_csv(&mut self, row: &Row<'_>, line: &str) {
        if let Some(destination) = self.add(row)
            && let Some(count) = &row.count
            && row.time.is_some()
            && row.group_pmu.is_none()
        {
            self.known_rows.learn(line, &count.event, destination);
        }
    }

    /// Does what [`Self::add`] would, for a line whose layout is known. Returns false for others.
    pub fn add_if_known(&mut self, line: &str) -> bool {
        let Some(row) = self.known_rows.read(line) else { return false };
        let Destination { column, scale, enabled_column } = row.destination;
        let sample = self.intervals.current_sample();
        self.table.put_in(column, sample, row.value * scale, row.running_share);
        if let Some(enabled_column) = enabled_column
            && let Some(seconds) = enabled_seconds(row.running_seconds, row.running_share)
        {
            self.table.put_in(enabled_column, sample, seconds, 1.0);
        }
        self.hybrid_pmu.clear();
        true
    }

    /// On a hybrid CPU, perf scales the counts of each kind of core to the whole run. Their sum
    /// would mean nothing, so each kind is an entity of its own.
    fn entity(&self, scope: Option<&Scope>) -> EntityKey {
        let target = self.target.as_deref().unwrap_or(EntityKey::ALL);
        match scope {
            Some(scope) => scope.entity.clone(),
            None if self.hybrid_pmu.is_empty() => EntityKey::new(kind::CORES, target),
            None => EntityKey::new(kind::CORES, format!("{target} ({})", self.hybrid_pmu)),
        }
    }

    /// Returns where the count went, if [`Self::add_if_known`] can handle this event's later rows.
    fn add_count(&mut self, count: &Count<'_>, row: &Row<'_>) -> Option<Destination> {
        let event = Event::parse(&count.event);
        self.hybrid_pmu = event.hybrid_pmu.into();
        let Some(value) = count.value else {
            self.uncounted_events.insert(count.event.clone());
            return None;
        };
        let (scale, unit) = scale_and_unit(&event, count.unit, value);
        let enabled =
            count.running_seconds.and_then(|seconds| enabled_seconds(seconds, count.running_share));

        if event.is_wall_clock() {
            self.elapsed.get_or_insert(value * 1e-9);
        } else if event.is_cpu_clock() {
            if let Some(cpus) = cpus_utilized(row) {
                self.implied_elapsed = Some(value * scale / cpus);
            }
        } else if event.is_of_one_uncore_unit()
            && let Some((scope, enabled)) = row.scope.as_ref().zip(enabled)
        {
            // perf sums the running time over a row's counters. Only here is their number known.
            self.implied_elapsed.get_or_insert(enabled / scope.counters.unwrap_or(1.0));
        }

        let entity = self.entity(row.scope.as_ref());
        let sample = self.intervals.current_sample();
        let column = self.table.column(&entity, &event.name, sample, unit);
        self.table.put_in(column, sample, value * scale, count.running_share);
        let mut enabled_column = None;
        if event.is_cycles() {
            enabled_column = Some(self.add_enabled_time(&entity, enabled?));
        }
        if event.is_cpu_clock() || event.is_wall_clock() || !event.hybrid_pmu.is_empty() {
            return None;
        }
        Some(Destination { column, scale, enabled_column })
    }

    /// Stores how long `cycles` was enabled for, and returns that series' column.
    fn add_enabled_time(&mut self, entity: &EntityKey, seconds: f64) -> usize {
        let sample = self.intervals.current_sample();
        let column = self.table.column(entity, "cycles enabled", sample, Unit::SECONDS);
        self.table.put_in(column, sample, seconds, 1.0);
        column
    }

    pub fn into_observations(self) -> Observations {
        let elapsed = self.intervals.last_end().or(self.elapsed).or(self.implied_elapsed);
        let mut observations = Observations::new("perf");
        observations.notes = self.notes;
        observations.events = self.intervals.readings(self.table, elapsed);
        drop_lone_modifiers(&mut observations.events);
        for entity in measured_entities(&observations.events) {
            observations.event(&entity, "time elapsed", elapsed, Unit::SECONDS);
        }
        note_uncounted_events(&mut observations, &self.uncounted_events);
        observations
    }
}

/// The name and value of a derived metric, if it is one that the counts beside it may not give.
fn kept_metric(metric: &DerivedMetric) -> Option<(&str, Cell)> {
    if metric.label.ends_with("of all branches") {
        return Some(("branch miss share", Cell::new(metric.value / 100.0, Unit::RATIO)));
    }
    let mut words = metric.label.split_whitespace();
    let (scale, unit) = Unit::parse(words.next()?)?;
    let name = words.next()?;
    let is_kept = name.starts_with("tma_") || name.contains("bandwidth");
    is_kept.then(|| (name, Cell::new(metric.value * scale, unit)))
}

/// The factor that takes a count to base units, and its unit.
fn scale_and_unit(event: &Event<'_>, symbol: &str, value: f64) -> (f64, Unit) {
    if symbol.is_empty() && event.is_cpu_clock() {
        // Old builds print milliseconds with decimals, and new ones print whole nanoseconds.
        let scale = if value.fract() == 0.0 { 1e-9 } else { 1e-3 };
        return (scale, Unit::SECONDS);
    }
    Unit::parse(&symbol.replace("Bytes", "B")).unwrap_or((1.0, Unit::PLAIN))
}

fn enabled_seconds(running_seconds: f64, running_share: f64) -> Option<f64> {
    let seconds = running_seconds / running_share;
    seconds.is_normal().then_some(seconds)
}

fn cpus_utilized(row: &Row<'_>) -> Option<f64> {
    let metric = row.metrics.iter().find(|metric| metric.label.contains("CPUs utilized"))?;
    (metric.value >= MIN_CPUS_UTILIZED).then_some(metric.value)
}

fn measured_entities(events: &[Reading]) -> BTreeSet<EntityKey> {
    let mut entities: BTreeSet<_> = events.iter().map(|event| event.entity.clone()).collect();
    // The cycles of each CPU or socket are later summed into `all`, which needs the time too.
    if events.iter().any(|event| event.entity.kind != kind::CORES && event.name == "cycles") {
        entities.insert(EntityKey::new(kind::CORES, EntityKey::ALL));
    }
    entities
}

/// Names the events that never had a count. One that a kind of core in a hybrid CPU lacks is named
/// even if the other kind has it.
fn note_uncounted_events(observations: &mut Observations, uncounted: &BTreeSet<String>) {
    let mut never_counted = Vec::new();
    for event in uncounted {
        let name = Event::parse(event).name;
        let has_other_counts = observations.events.iter().any(|reading| reading.name == name);
        if !has_other_counts || event.starts_with("cpu_") {
            never_counted.push(event.as_str());
        }
    }
    if !never_counted.is_empty() {
        let events = never_counted.join(", ");
        observations.note(Note::caveat(format!("perf could not count {events}.")));
    }
}
