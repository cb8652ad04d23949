//! One series of a recording while it is being read.

use super::SeriesKind;
use crate::model::EntityKey;

/// A series may end before the recording does, so its room grows by at most this factor at once.
const MAX_GROWTH: usize = 16;

/// What every sample touches of a series. It is kept apart from the rest, for speed.
///
/// A slot is one interval, or several neighbouring ones that are merged.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub kind: SeriesKind,
    pub is_total: bool,
    /// It belongs to an entity of which a machine may have thousands.
    pub is_numerous: bool,
    raw: u64,
    /// One past the sample that it last had a value in.
    pub next_sample: u32,
    pub slot: u32,
    /// The sum and the number of the slot's values that have not been stored yet.
    pending_sum: f64,
    pub pending_count: u32,
}

#[derive(Clone)]
pub struct Column {
    pub entity: EntityKey,
    pub name: String,
    scale: f64,
    pub first_slot: usize,
    /// Most series of a thread are zero throughout, so zeros are only counted until another value
    /// comes.
    pub zeros: usize,
    pub values: Vec<f64>,
}

impl SeriesKind {
    fn is_averaged(self) -> bool {
        matches!(self, Self::Gauge | Self::Counted)
    }

    /// Joins two parts of one slot, either of which may be a gap.
    fn merge(self, first: f64, second: f64) -> f64 {
        if first.is_nan() || second.is_nan() {
            first.max(second)
        } else if self.is_averaged() {
            first.midpoint(second)
        } else {
            first + second
        }
    }
}

impl Cursor {
    pub fn new(kind: SeriesKind, is_numerous: bool) -> Self {
        let is_total = matches!(kind, SeriesKind::Counter | SeriesKind::CounterFromZero);
        Self {
            kind,
            is_total,
            is_numerous,
            raw: 0,
            next_sample: 0,
            slot: 0,
            pending_sum: 0.0,
            pending_count: 0,
        }
    }

    /// The value of the interval that this sample closes.
    ///
    /// A running total that went backwards or missed a sample leaves a gap.
    #[inline(always)]
    pub fn advance(&mut self, sample: u32, change: i64) -> Option<f64> {
        self.raw = self.raw.wrapping_add_signed(change);
        let expected = std::mem::replace(&mut self.next_sample, sample + 1);
        if sample == 0 {
            None
        } else if self.is_total && sample == expected && change >= 0 {
            Some(change as f64)
        } else {
            let starts_from_zero = expected == 0 && self.kind == SeriesKind::CounterFromZero;
            (!self.is_total || starts_from_zero).then_some(self.raw as f64)
        }
    }

    #[inline(always)]
    pub fn add(&mut self, slot: u32, value: f64) {
        self.slot = slot;
        self.pending_sum += value;
        self.pending_count += 1;
    }
}

impl Column {
    pub fn new(entity: EntityKey, name: String, scale: f64) -> Self {
        Self { entity, name, scale, first_slot: 0, zeros: 0, values: Vec::new() }
    }

    /// Takes what is pending in the cursor, and returns by how many values it has grown.
    #[inline(always)]
    pub fn store(&mut self, cursor: &mut Cursor) -> usize {
        let count = std::mem::take(&mut cursor.pending_count);
        let sum = std::mem::take(&mut cursor.pending_sum) * self.scale;
        let value =
            if count > 1 && cursor.kind.is_averaged() { sum / f64::from(count) } else { sum };
        let slot = cursor.slot as usize;
        let length_before = self.values.len();
        if length_before > 0 && slot == self.first_slot + length_before {
            self.values.push(value);
        } else {
            self.store_out_of_turn(cursor.kind, slot, value);
        }
        self.values.len() - length_before
    }

    /// Takes the rises of a running total in the samples after the cursor's last. They fill whole
    /// slots, and `slots_to_come` counts those too. It returns by how many values it has grown.
    pub fn store_rises(
        &mut self,
        cursor: &mut Cursor,
        rises: &[i32],
        in_a_slot: usize,
        slots_to_come: usize,
    ) -> usize {
        let length_before = self.values.len();
        if cursor.pending_count > 0 {
            self.store(cursor);
        }
        let first_slot = (cursor.next_sample as usize - 1) / in_a_slot;
        let sum = |rises: &[i32]| rises.iter().map(|&rise| u64::from(rise.cast_unsigned())).sum();
        let total: u64 = sum(rises);
        cursor.raw = cursor.raw.wrapping_add(total);
        cursor.next_sample += rises.len() as u32;

        let slots = rises.len() / in_a_slot;
        if total > 0 && self.values.capacity() < self.values.len() + slots {
            let most = MAX_GROWTH * self.values.len().max(slots);
            // Without this room, the values are only moved more often.
            let _ = self.values.try_reserve_exact(self.zeros + slots_to_come.min(most));
        }
        let scale = self.scale;
        if in_a_slot == 1 {
            let values = rises.iter().map(|&rise| f64::from(rise) * scale);
            self.store_all(cursor.kind, first_slot, values, total == 0);
        } else {
            let values = rises.chunks(in_a_slot).map(|of_slot| sum(of_slot) as f64 * scale);
            self.store_all(cursor.kind, first_slot, values, total == 0);
        }
        self.values.len() - length_before
    }

    fn store_all(
        &mut self,
        kind: SeriesKind,
        first_slot: usize,
        mut values: impl ExactSizeIterator<Item = f64>,
        are_zeros: bool,
    ) {
        for slot in first_slot.. {
            let Some(value) = values.next() else { return };
            self.store_out_of_turn(kind, slot, value);
            if !self.values.is_empty() {
                return self.values.extend(values);
            }
            if are_zeros {
                self.zeros += values.len();
                return;
            }
        }
    }

    fn store_out_of_turn(&mut self, kind: SeriesKind, slot: usize, value: f64) {
        if self.values.is_empty() {
            if self.zeros == 0 {
                self.first_slot = slot;
            }
            if value == 0.0 && slot <= self.first_slot + self.zeros {
                self.zeros = slot + 1 - self.first_slot;
                return;
            }
            self.values.resize(std::mem::take(&mut self.zeros), 0.0);
        }
        match self.values.get_mut(slot - self.first_slot) {
            Some(earlier) => *earlier = kind.merge(*earlier, value),
            None => {
                self.values.resize(slot - self.first_slot, f64::NAN);
                self.values.push(value);
            }
        }
    }

    /// Merges each pair of slots into one.
    pub fn halve(&mut self, kind: SeriesKind) {
        let end_of_zeros = self.first_slot + self.zeros;
        let (unpaired, pairs) = self.values.split_at((self.first_slot % 2).min(self.values.len()));
        let merge = |pair: &[f64]| kind.merge(pair[0], pair.get(1).copied().unwrap_or(f64::NAN));
        self.values = unpaired.iter().copied().chain(pairs.chunks(2).map(merge)).collect();
        self.first_slot /= 2;
        if self.zeros > 0 {
            self.zeros = end_of_zeros.div_ceil(2) - self.first_slot;
        }
    }

    /// Returns how many values it has dropped.
    #[cfg(live)]
    pub fn forget_before(&mut self, slot: usize) -> usize {
        let old_slots = slot.saturating_sub(self.first_slot);
        self.first_slot += old_slots;
        self.zeros = self.zeros.saturating_sub(old_slots);
        self.values.drain(..old_slots.min(self.values.len())).len()
    }
}
