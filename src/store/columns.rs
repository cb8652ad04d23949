//! A recording's series as they are read: running totals become counts for each interval.
//! A long recording of many threads and CPUs is kept within bounds by merging their intervals.

use std::collections::HashMap;
use std::sync::Arc;

use super::SeriesKind;
use super::block::{self, Values};
use super::codec::Decoder;
use super::column::{Column, Cursor};
use crate::model::{
    Axis, Data, EntityKey, Note, Observations, Reading, Scale, Span, Timed, Unit, kind,
};

/// The values and gaps that one recording may have: 4 GiB of them.
const MAX_VALUES: usize = 1 << 29;
/// The kinds that a machine may have thousands of.
const NUMEROUS_KINDS: [&str; 5] =
    [kind::THREAD, kind::PROCESS, kind::CPU, kind::CONNECTION, kind::NEIGHBOR];
/// Past this many of their values, 640 MiB of them, their neighbouring intervals are merged.
const MAX_NUMEROUS_VALUES: usize = 80 << 20;
const FEWEST_INTERVALS: usize = 64;

#[derive(Clone, Default)]
pub struct Columns {
    pub times: Vec<f64>,
    /// How many samples the file says that it has. It only spares the columns from being moved.
    pub expected_samples: usize,
    /// There is one for each column.
    cursors: Vec<Cursor>,
    columns: Vec<Column>,
    held: HeldValues,
    /// How often the columns of the numerous kinds have been halved.
    halvings: u32,
    /// The sample after the last block. A block comes before its samples' times.
    end_of_blocks: usize,
}

#[derive(Clone, Copy, Default)]
struct HeldValues {
    numerous: usize,
    other: usize,
}

impl HeldValues {
    fn of(&mut self, cursor: &Cursor) -> &mut usize {
        if cursor.is_numerous { &mut self.numerous } else { &mut self.other }
    }

    /// It is `None` if there are too many.
    fn check(self) -> Option<()> {
        (self.numerous + self.other <= MAX_VALUES).then_some(())
    }
}

impl Columns {
    pub fn declare(&mut self, from: &mut Decoder<'_>) -> Option<()> {
        let entity = from.entity()?;
        let name = from.text()?;
        let kind = *SeriesKind::ALL.get(from.index()?)?;
        let scale = from.float()?;
        self.cursors.push(Cursor::new(kind, NUMEROUS_KINDS.contains(&entity.kind.as_str())));
        self.columns.push(Column::new(entity, name, scale));
        Some(())
    }

    /// Reads a frame of samples: their times, then the values of each series that has any.
    pub fn add_samples(&mut self, mut from: Decoder<'_>) -> Option<()> {
        let first = u32::try_from(self.times.len()).ok()?;
        for _ in 0..from.index()? {
            let seconds = from.number()? as f64 / 1e9;
            if self.times.last().is_some_and(|&last| seconds <= last) {
                return None;
            }
            self.times.push(seconds);
        }
        let count = u32::try_from(self.times.len()).ok()? - first;
        if !from.0.is_empty() && (first as usize) < self.end_of_blocks {
            return None;
        }
        let mut next_index = 0_usize;
        while !from.0.is_empty() {
            let index = next_index.checked_add(from.index()?)?;
            for sample in first..first + count {
                if let Some(change) = from.change()? {
                    self.add_change(index, sample, change)?;
                }
            }
            next_index = index.checked_add(1)?;
        }
        self.keep_within_bounds()
    }

    /// Reads the values of the samples whose times come next.
    pub fn add_block(&mut self, mut from: Decoder<'_>) -> Option<()> {
        let is_next = |&first: &usize| first == self.times.len() && first >= self.end_of_blocks;
        let first = from.index().filter(is_next)?;
        let count = from.index_below(block::MAX_SAMPLES + 1)?;
        self.end_of_blocks = first + count;
        let samples = u32::try_from(first).ok()?..u32::try_from(self.end_of_blocks).ok()?;
        let mut rises = vec![0; count];
        let mut next_index = 0_usize;
        while !from.0.is_empty() {
            let index = next_index.checked_add(from.index()?)?;
            match Values::read(&mut from, count)? {
                Values::Rises { least, width, offsets } => {
                    block::decode_rises(least, width, offsets, &mut rises)?;
                    self.add_rises(index, samples.start, &rises)?;
                }
                Values::Listed(mut changes) => {
                    for sample in samples.clone() {
                        if let Some(change) = changes.change()? {
                            self.add_change(index, sample, change)?;
                        }
                    }
                }
            }
            next_index = index.checked_add(1)?;
        }
        self.keep_within_bounds()
    }

    /// A running total that simply goes on takes its rises all at once, as far as they fill slots.
    fn add_rises(&mut self, index: usize, first: u32, rises: &[i32]) -> Option<()> {
        let cursor = self.cursors.get(index)?;
        if !cursor.is_total || first == 0 || cursor.next_sample != first {
            return self.add_each(index, first, rises);
        }
        let in_a_slot: usize = 1 << if cursor.is_numerous { self.halvings } else { 0 };
        let interval = first as usize - 1;
        let (before, rest) =
            rises.split_at((interval.next_multiple_of(in_a_slot) - interval).min(rises.len()));
        let (of_whole_slots, after) = rest.split_at(rest.len() - rest.len() % in_a_slot);

        self.add_each(index, first, before)?;
        if !of_whole_slots.is_empty() {
            let to_come =
                self.samples_to_make_room_for().saturating_sub(first as usize) / in_a_slot;
            let (cursor, column) = (&mut self.cursors[index], &mut self.columns[index]);
            *self.held.of(cursor) += column.store_rises(cursor, of_whole_slots, in_a_slot, to_come);
        }
        self.add_each(index, first + (rises.len() - after.len()) as u32, after)?;
        self.held.check()
    }

    /// A recording that will surely be merged makes no room ahead. Up to half of a thread's series
    /// are zero, and take none.
    fn samples_to_make_room_for(&self) -> usize {
        let values = self.expected_samples.saturating_mul(self.columns.len());
        if values / 2 > MAX_NUMEROUS_VALUES { 0 } else { self.expected_samples }
    }

    fn add_each(&mut self, index: usize, first: u32, rises: &[i32]) -> Option<()> {
        let mut changes = (first..).zip(rises);
        changes.try_for_each(|(sample, &rise)| self.add_change(index, sample, rise.into()))
    }

    #[inline(always)]
    fn add_change(&mut self, index: usize, sample: u32, change: i64) -> Option<()> {
        let cursor = self.cursors.get_mut(index)?;
        let Some(value) = cursor.advance(sample, change) else { return Some(()) };
        let slot = (sample - 1) >> if cursor.is_numerous { self.halvings } else { 0 };
        if slot != cursor.slot && cursor.pending_count > 0 {
            *self.held.of(cursor) += self.columns[index].store(cursor);
            self.held.check()?;
        }
        cursor.add(slot, value);
        Some(())
    }

    fn keep_within_bounds(&mut self) -> Option<()> {
        while self.held.numerous > MAX_NUMEROUS_VALUES
            && self.times.len().max(self.end_of_blocks) >> self.halvings > 2 * FEWEST_INTERVALS
        {
            self.halve();
        }
        self.held.check()
    }

    fn store_pending(&mut self) {
        for (column, cursor) in self.columns.iter_mut().zip(&mut self.cursors) {
            if cursor.pending_count > 0 {
                *self.held.of(cursor) += column.store(cursor);
            }
        }
    }

    fn halve(&mut self) {
        self.store_pending();
        self.halvings += 1;
        self.held.numerous = 0;
        for (column, cursor) in self.columns.iter_mut().zip(&self.cursors) {
            if cursor.is_numerous {
                column.halve(cursor.kind);
                self.held.numerous += column.values.len();
            }
        }
    }

    /// A copy of the series from this sample on, with that as time 0. Earlier values are forgotten.
    #[cfg(live)]
    pub fn since(&mut self, sample: usize) -> Self {
        self.store_pending();
        let halvings = self.halvings;
        let sample = sample >> halvings << halvings;
        let times = self.times[sample..].iter().map(|time| time - self.times[sample]).collect();
        let mut copy = Self { times, halvings, ..Self::default() };
        for (column, cursor) in self.columns.iter_mut().zip(&self.cursors) {
            let slot = if cursor.is_numerous { sample >> halvings } else { sample };
            *self.held.of(cursor) -= column.forget_before(slot);
            if column.zeros + column.values.len() > 0 {
                let mut column = column.clone();
                column.first_slot -= slot;
                copy.columns.push(column);
                copy.cursors.push(*cursor);
            }
        }
        copy
    }

    #[cfg(live)]
    pub fn entities(&self) -> impl Iterator<Item = &EntityKey> {
        self.columns.iter().map(|column| &column.entity)
    }

    /// Adds the series, but for those that `is_replaced`. `axis` is that of its times.
    pub fn add_to(
        mut self,
        observations: &mut Observations,
        axis: Arc<Axis>,
        is_replaced: impl Fn(&EntityKey, &str) -> bool,
    ) {
        self.store_pending();
        let merged_axis = self.merged_axis(observations).unwrap_or_else(|| Arc::clone(&axis));
        let mut shares_counted = HashMap::new();
        let mut shared_zeros = HashMap::new();
        for (column, cursor) in self.columns.into_iter().zip(self.cursors) {
            let Column { entity, name, first_slot: first, zeros, values, .. } = column;
            let axis = Arc::clone(if cursor.is_numerous { &merged_axis } else { &axis });
            // A file that is cut may have the values of a block without all of its times.
            let zeros = zeros.min(axis.len().saturating_sub(first));
            let timed = if zeros == 0 {
                Timed::new(axis, first, values)
            } else {
                let values =
                    shared_zeros.entry(zeros).or_insert_with(|| Arc::new(vec![0.0; zeros]));
                Some(Timed { axis, first, values: Arc::clone(values) })
            };
            let Some(timed) = timed.filter(|_| !is_replaced(&entity, &name)) else { continue };
            let reading = |timed| Reading::new(&entity, &name, Data::Timed(timed));
            match cursor.kind {
                SeriesKind::Counted => {
                    shares_counted.insert((entity, name), timed.mean(Span::ALL));
                }
                SeriesKind::Event => observations
                    .events
                    .push(Reading { scale: Scale::Stated(Unit::PLAIN), ..reading(timed) }),
                _ => observations.readings.push(reading(timed)),
            }
        }
        for event in &mut observations.events {
            let share = shares_counted.get(&(event.entity.clone(), event.name.clone()));
            event.quality.counted = share.map_or(1.0, |share| share.min(1.0));
        }
    }

    /// The axis of the numerous kinds, if their intervals were merged. A note then says so.
    fn merged_axis(&self, observations: &mut Observations) -> Option<Arc<Axis>> {
        if self.halvings == 0 {
            return None;
        }
        let intervals_in_a_slot = 1 << self.halvings;
        observations.note(Note::caveat(format!(
            "The samples of single threads and CPUs are merged, {intervals_in_a_slot} to one, \
             to save memory. Their totals are exact."
        )));
        let mut edges: Vec<f64> = self.times.iter().copied().step_by(intervals_in_a_slot).collect();
        edges.extend(self.times.last().filter(|&last| edges.last() != Some(last)));
        Some(Axis::new(edges))
    }
}
