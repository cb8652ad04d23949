//! Splits a file of running totals into snapshots, and dates them by any times saved between them.
//!
//! Users save such files with a loop like `date; cat /proc/diskstats; sleep 1`.

use std::collections::HashSet;
use std::mem;

use super::{clock, network};
use crate::model::number::plain;
use crate::model::{
    Clock, Data, EntityKey, MetricName, Observations, Reading, Scale, Snapshot, Unit,
};

/// Takes totals in the order of the file. A total that comes again, or that follows a new time,
/// begins the next snapshot.
pub struct Snapshots {
    /// What each snapshot starts as.
    blank: Observations,
    finished: Vec<Observations>,
    /// The snapshot that is being read. Readers add facts that are not totals to it directly.
    pub current: Observations,
    totals_in_current: HashSet<(EntityKey, String)>,
    /// The time of the snapshot whose totals come next.
    next_time: Option<Timestamp>,
    /// The latest `date`, in seconds. A time of day after it may be past midnight.
    last_date_seconds: Option<f64>,
}

struct Timestamp {
    seconds: f64,
    clock: Option<Clock>,
}

impl Snapshots {
    pub fn new(tool: &str) -> Self {
        Self::from_blank(tool, Snapshot::default())
    }

    /// For totals whose ratios mean something even if there is only one snapshot.
    pub fn with_ratios(tool: &str) -> Self {
        Self::from_blank(tool, Snapshot { has_ratios: true, ..Snapshot::default() })
    }

    fn from_blank(tool: &str, snapshot: Snapshot) -> Self {
        let blank = Observations { snapshot: Some(snapshot), ..Observations::new(tool) };
        Self {
            current: blank.clone(),
            blank,
            finished: Vec::new(),
            totals_in_current: HashSet::new(),
            next_time: None,
            last_date_seconds: None,
        }
    }

    /// Adds a built-in metric's total, in base units.
    pub fn total(&mut self, entity: &EntityKey, name: MetricName, value: impl Into<Option<f64>>) {
        if let Some(value) = value.into() {
            self.named_total(entity, name.as_str(), value);
        }
    }

    /// The same for any metric.
    pub fn named_total(&mut self, entity: &EntityKey, name: &str, value: f64) {
        let reading = self.next_reading(entity, name, value);
        self.current.readings.push(reading);
    }

    /// Adds a total under the tool's own name for it.
    pub fn event(&mut self, entity: &EntityKey, name: &str, value: f64, unit: Unit) {
        let reading = self.next_reading(entity, name, value);
        self.current.events.push(Reading { scale: Scale::Stated(unit), ..reading });
    }

    /// Adds one of a network driver's statistics, which may be a level and not a total.
    pub fn driver_counter(&mut self, entity: &EntityKey, name: &str, value: f64) {
        if crate::linux::network::is_level(name) {
            self.current.event(entity, name, value, Unit::PLAIN);
        } else {
            self.event(entity, name, value, network::unit_of(name));
        }
    }

    pub fn is_time(line: &str) -> bool {
        clock::parse(line).is_some() || uptime(line).is_some()
    }

    /// Takes a line that is not the tool's own. If `date` or `cat /proc/uptime` printed it, it
    /// dates the next snapshot.
    pub fn look_for_time(&mut self, line: &str) {
        if let Some(clock) = clock::parse(line) {
            let seconds = clock::seconds_following(clock, self.last_date_seconds);
            self.next_time = Some(Timestamp { seconds, clock: Some(clock) });
            self.last_date_seconds = Some(seconds);
        } else if let Some(seconds) = uptime(line) {
            self.set_next_time(seconds);
        }
    }

    /// Dates the snapshot whose totals come next.
    pub fn set_next_time(&mut self, seconds: f64) {
        self.next_time = Some(Timestamp { seconds, clock: None });
    }

    /// Dates the snapshot that is being read, unless a time was saved with it.
    pub fn set_time_if_unknown(&mut self, seconds: f64) {
        if let Some(snapshot) = &mut self.current.snapshot {
            snapshot.at.get_or_insert(seconds);
        }
    }

    pub fn finish(mut self) -> Vec<Observations> {
        // The time of a file's only snapshot may have been printed after its totals.
        let is_undated = self.current.snapshot.is_some_and(|snapshot| snapshot.at.is_none());
        if self.finished.is_empty() && is_undated {
            self.apply_next_time();
        }
        self.finished.push(self.current);
        self.finished
    }

    /// Makes the reading of a total, after beginning a new snapshot if the total belongs in one.
    fn next_reading(&mut self, entity: &EntityKey, name: &str, value: f64) -> Reading {
        let total = (entity.clone(), name.to_owned());
        let follows_new_time = self.next_time.is_some() && !self.totals_in_current.is_empty();
        if follows_new_time || self.totals_in_current.contains(&total) {
            self.finished.push(mem::replace(&mut self.current, self.blank.clone()));
            self.totals_in_current.clear();
        }
        self.apply_next_time();
        self.totals_in_current.insert(total);
        Reading::new(entity, name, Data::Total { value, seconds: None })
    }

    fn apply_next_time(&mut self) {
        if let Some(time) = self.next_time.take()
            && let Some(snapshot) = &mut self.current.snapshot
        {
            snapshot.at = Some(time.seconds);
            self.current.clock = time.clock;
        }
    }
}

/// The seconds since boot in a line of `/proc/uptime`, which is two numbers with two decimals each.
fn uptime(line: &str) -> Option<f64> {
    let is_seconds = |word: &str| {
        let has_two_decimals = word.rsplit_once('.').is_some_and(|(_, digits)| digits.len() == 2);
        has_two_decimals && plain(word).is_some()
    };
    let (since_boot, idle) = line.trim().split_once(' ')?;
    if is_seconds(since_boot) && is_seconds(idle) { plain(since_boot) } else { None }
}
