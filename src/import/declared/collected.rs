//! Gathers what a declared reader finds, by entity and by name.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::emit;
use super::value::Value;
use crate::import::snapshots::Snapshots;
use crate::import::{ParseError, clock};
use crate::lang::reader::{DeclaredReader, Keep, ReaderRole, split_entity};
use crate::model::{Clock, Data, EntityKey, Observations, Scale, mask_secrets};

pub type Entries = IndexMap<EntityKey, IndexMap<String, Entry>>;

/// All that was found for one name of one entity.
pub struct Entry {
    /// The latest value.
    pub data: Data,
    pub scale: Scale,
    pub line: Option<usize>,
    /// Each repetition or sample, with the index of the sample that it is in.
    pub numbers: Vec<(usize, f64)>,
}

/// The ends of a monitor's samples, if it prints them.
#[derive(Default)]
pub struct Times {
    pub ends: Vec<f64>,
    pub first_clock: Option<Clock>,
}

pub struct Collected<'r> {
    reader: &'r DeclaredReader,
    entries: Entries,
    current: Option<EntityKey>,
    /// The key that each entity has had since the last new start. A later one ends in `#2`.
    keys: HashMap<EntityKey, EntityKey>,
    /// How often each entity has been begun anew.
    namesakes: HashMap<EntityKey, usize>,
    sample: usize,
    times: Times,
    snapshots: Snapshots,
}

impl<'r> Collected<'r> {
    pub fn new(reader: &'r DeclaredReader) -> Self {
        Self {
            reader,
            entries: Entries::new(),
            current: None,
            keys: HashMap::new(),
            namesakes: HashMap::new(),
            sample: 0,
            times: Times::default(),
            snapshots: Snapshots::with_ratios(&reader.name),
        }
    }

    pub fn start_anew(&mut self) {
        self.keys = HashMap::new();
        self.current = None;
    }

    pub fn has_entity(&self) -> bool {
        self.current.is_some()
    }

    /// `written` is `run`, `host` or `kind:id`.
    pub fn select(&mut self, written: &str) {
        let (kind, id) = split_entity(written);
        let id = mask_secrets(&id.split_whitespace().collect::<Vec<_>>().join(" "));
        let named = EntityKey::typed(&kind, &id);
        if named == EntityKey::host() || named == EntityKey::experiment() {
            self.current = Some(named);
            return;
        }
        let key = self.keys.entry(named.clone()).or_insert_with(|| {
            let count = self.namesakes.entry(named.clone()).or_default();
            *count += 1;
            if *count == 1 { named } else { EntityKey::new(&kind, format!("{id}#{count}")) }
        });
        self.current = Some(key.clone());
    }

    /// The values that follow are of the sample that ends at this time.
    pub fn end_sample_at(&mut self, time: &Value) -> Result<(), ParseError> {
        let latest = self.times.ends.last().copied();
        let end = match (clock::parse(&time.text), &time.data) {
            (Some(moment), _) => {
                self.times.first_clock.get_or_insert(moment);
                clock::seconds_following(moment, latest)
            }
            (None, Data::Number(seconds)) => *seconds,
            (None, _) => {
                let help = "give seconds, a time of day, or a date with its time";
                return Err(ParseError::new(format!("`{}` is not a time", time.text), help));
            }
        };
        if latest.is_some_and(|latest| end < latest) {
            return Err(ParseError::new("the time goes back", "give each run a file of its own"));
        }
        if latest != Some(end) {
            self.sample = self.times.ends.len();
            self.times.ends.push(end);
        }
        Ok(())
    }

    /// Gives a value to the entity that was selected last.
    pub fn put(&mut self, name: &str, value: Value, keep: Option<Keep>, line: Option<usize>) {
        let Some(entity) = self.current.clone() else { return };
        let scale = value.scale;
        let data = value.into_masked_data();
        let keep = keep.or_else(|| self.meet_by_role(&entity, name));
        let is_new_sample =
            |entry: &Entry| entry.numbers.last().is_some_and(|last| last.0 < self.sample);
        let of_entity = self.entries.entry(entity).or_default();
        let Some(entry) = of_entity.get_mut(name) else {
            let numbers = Vec::from_iter(number_in(&data).map(|number| (self.sample, number)));
            of_entity.insert(name.into(), Entry { data, scale, line, numbers });
            return;
        };
        let keep = keep.filter(|_| !is_new_sample(entry));
        if keep == Some(Keep::First) {
            return;
        }
        let mut number = number_in(&data);
        let is_repetition = keep.is_none() && self.reader.role == ReaderRole::Benchmark;
        // A repetition that is no number stays, to be refused. The mean would hide it.
        if is_repetition && number.is_some() && entry.numbers.is_empty() {
            return;
        }
        if is_repetition && number.is_none() {
            entry.numbers.clear();
        }
        if let Some(keep) = keep {
            let earlier = entry.numbers.last().map(|&(_, earlier)| earlier);
            entry.numbers.retain(|&(sample, _)| sample < self.sample);
            number = match (keep, earlier.zip(number)) {
                (Keep::Sum, Some((earlier, later))) => Some(earlier + later),
                (Keep::Largest, Some((earlier, later))) => Some(earlier.max(later)),
                _ => number,
            };
        }
        entry.numbers.extend(number.map(|number| (self.sample, number)));
        entry.data = number.map_or(data, Data::Number);
        entry.scale = scale;
        entry.line = line;
    }

    /// Does what the reader's role says of a name that comes again. `None` keeps both values.
    fn meet_by_role(&mut self, entity: &EntityKey, name: &str) -> Option<Keep> {
        let entry = self.entries.get(entity)?.get(name)?;
        let is_in_sample = entry.numbers.last().is_some_and(|last| last.0 == self.sample);
        match self.reader.role {
            ReaderRole::Benchmark => None,
            ReaderRole::Monitor if is_in_sample && self.times.ends.is_empty() => {
                self.sample += 1;
                None
            }
            ReaderRole::Snapshot if self.reader.totals.iter().any(|total| total.text == name) => {
                self.end_snapshot();
                None
            }
            _ => Some(Keep::Last),
        }
    }

    /// Takes a line that no pattern matched, which may be the output of `date`.
    pub fn look_for_time(&mut self, line: &str) {
        if Snapshots::is_time(line) {
            self.end_snapshot();
            self.snapshots.look_for_time(line);
        }
    }

    fn end_snapshot(&mut self) {
        emit::snapshot(self.reader, std::mem::take(&mut self.entries), &mut self.snapshots);
    }

    pub fn finish(mut self, source: &str) -> Vec<Observations> {
        match self.reader.role {
            ReaderRole::Snapshot => {
                self.end_snapshot();
                self.snapshots.finish()
            }
            ReaderRole::Monitor => {
                vec![emit::samples(self.reader, self.entries, self.sample + 1, &self.times, source)]
            }
            ReaderRole::Benchmark | ReaderRole::Summary => {
                emit::results(self.reader, self.entries, source).into_iter().collect()
            }
        }
    }
}

fn number_in(data: &Data) -> Option<f64> {
    if let Data::Number(number) = data { Some(*number) } else { None }
}
