//! Encodes the tables' events for this machine's PMUs, and packs them into groups.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::sites::{Division, Site, sites};
use super::unit_buses::UnitBuses;
use crate::lang::counters::{EventSet, Platform};
use crate::linux::cpu_list;
use crate::linux::pmu::Pmu;
use crate::model::{EntityKey, Observations};
use crate::record::Sources;

/// A PMU has this many counters unless its table says otherwise.
const USUAL_COUNTERS: u8 = 4;
/// No more are used, which keeps the search for a free counter short.
const MAX_COUNTERS: u8 = 8;

#[derive(Default)]
pub struct Plan {
    pub groups: Vec<Group>,
    /// What cannot be counted and why, by the tables' words for what it would give.
    pub obstacles: BTreeMap<String, Obstacle>,
}

/// Events that the kernel runs all together or not at all.
pub struct Group {
    pub pmu: String,
    pub perf_type: u32,
    /// The CPU through which a die's unit is read. A group of core events has none.
    pub cpu: Option<u32>,
    pub events: Vec<Event>,
    pub is_read_stopped: bool,
    /// No other events may join it.
    is_exclusive: bool,
}

pub struct Event {
    pub name: String,
    pub gives: String,
    /// `config`, `config1` and `config2`.
    pub config: [u64; 3],
    /// The counters that can count it.
    counters: Vec<u32>,
    pub max_per_second: Option<f64>,
    /// The series that it adds to: its unit's, if that has any, and then its owner's.
    pub series: Vec<SeriesKey>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SeriesKey {
    pub entity: EntityKey,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The kernel has no PMU of this name.
    NoPmu(String),
    /// An event does not suit its PMU, for this reason.
    Encoding(String),
    /// The user may not count it.
    Refused,
    /// Opening it failed with this message from the kernel.
    Failed(String),
}

impl Plan {
    /// Also adds the units' links to `facts`.
    pub fn new(
        sets: &[EventSet],
        platform: &Platform,
        sources: &Sources,
        facts: &mut Observations,
    ) -> Self {
        let mut plan = Self::default();
        let mut units_by_family: HashMap<&str, Vec<Pmu>> = HashMap::new();
        let buses = UnitBuses::read(platform, &sources.sys);
        for set in sets {
            let find_units = || Pmu::units(&sources.root, &set.pmu);
            let units = units_by_family.entry(&set.pmu).or_insert_with(find_units);
            // A set is left out whole, since a sum over some of the units would pass for all.
            match groups_for(set, units, platform, &buses, sources, facts) {
                Ok(groups) => {
                    for group in groups {
                        plan.add(group);
                    }
                }
                Err(obstacle) => _ = plan.obstacles.insert(set.gives.clone(), obstacle),
            }
        }
        plan
    }

    /// Merges the group into the first that has room, since fewer groups get longer turns.
    fn add(&mut self, new: Group) {
        match self.groups.iter_mut().find(|group| group.has_room_for(&new)) {
            Some(group) => group.events.extend(new.events),
            None => self.groups.push(new),
        }
    }
}

/// One group for each site of each of the PMU's units.
fn groups_for(
    set: &EventSet,
    units: &[Pmu],
    platform: &Platform,
    buses: &UnitBuses,
    sources: &Sources,
    facts: &mut Observations,
) -> Result<Vec<Group>, Obstacle> {
    if units.is_empty() {
        return Err(Obstacle::NoPmu(set.pmu.clone()));
    }
    let first_port = platform.first_port;
    let division = if set.per_port && units.iter().any(Pmu::knows_buses) {
        Division::ByRootPort { first_port }
    } else if set.per_port && !buses.is_empty() {
        Division::WholeAndByRootPort { first_port, buses }
    } else {
        Division::Whole
    };
    let counted_units = if set.one_unit { &units[..1] } else { units };
    let mut groups = Vec::new();
    for pmu in counted_units {
        for site in sites(set, pmu, division, &sources.sys) {
            site.describe(facts);
            groups.push(Group::at(&site, set, pmu).map_err(Obstacle::Encoding)?);
        }
    }
    Ok(groups)
}

impl Group {
    fn at(site: &Site, set: &EventSet, pmu: &Pmu) -> Result<Self, String> {
        let mut events = Vec::new();
        for (name, definition) in &set.events {
            let (terms, allowed_counters) = split_definition(definition);
            let config = match site.part {
                Some(part) => pmu.encode(&format!("{terms},ch_mask={}", 1_u32 << part))?,
                None => pmu.encode(terms)?,
            };
            events.push(Event {
                name: name.clone(),
                gives: set.gives.clone(),
                config,
                counters: usable_counters(set, allowed_counters),
                max_per_second: set.most,
                series: series_of(name, set, site),
            });
        }
        if !set.alone && !fit_together(&Vec::from_iter(&events)) {
            return Err(format!("its events cannot be counted together on {}", pmu.name));
        }
        Ok(Self {
            pmu: pmu.name.clone(),
            perf_type: pmu.perf_type,
            cpu: site.cpu,
            events,
            is_read_stopped: set.read_stopped,
            is_exclusive: set.alone,
        })
    }

    fn has_room_for(&self, other: &Self) -> bool {
        let is_same_unit = self.perf_type == other.perf_type && self.cpu == other.cpu;
        if !is_same_unit || self.is_exclusive || other.is_exclusive {
            return false;
        }
        fit_together(&Vec::from_iter(self.events.iter().chain(&other.events)))
    }
}

/// A table defines an event as `TERMS`, or as `TERMS on COUNTERS`.
pub fn split_definition(definition: &str) -> (&str, Option<&str>) {
    match definition.split_once(" on ") {
        Some((terms, counters)) => (terms, Some(counters)),
        None => (definition, None),
    }
}

/// `allowed` is a list such as `0-1`.
fn usable_counters(set: &EventSet, allowed: Option<&str>) -> Vec<u32> {
    let count = set.counters.unwrap_or(USUAL_COUNTERS).min(MAX_COUNTERS);
    let mut counters: Vec<u32> = (0..count.into()).collect();
    if let Some(allowed) = allowed.map(cpu_list) {
        counters.retain(|counter| allowed.contains(counter));
    }
    counters
}

/// The rules tell by its prefix whether a series is of one unit or of all of them.
fn series_of(event: &str, set: &EventSet, site: &Site) -> Vec<SeriesKey> {
    let mut series = Vec::new();
    if let Some(unit) = &site.unit {
        series.push(SeriesKey { entity: unit.clone(), name: format!("unit/{event}") });
    }
    if site.is_summed {
        let name = if set.one_unit { format!("one/{event}") } else { event.to_owned() };
        series.push(SeriesKey { entity: site.owner.clone(), name });
    }
    series
}

/// Each event needs a counter of its own. A unit has one filter register, which `config1` sets.
fn fit_together(events: &[&Event]) -> bool {
    let mut filters: BTreeSet<u64> = events.iter().map(|event| event.config[1]).collect();
    filters.remove(&0);
    filters.len() <= 1 && can_assign_counters(events, 0)
}

/// `taken` has a bit for each counter that is in use.
fn can_assign_counters(events: &[&Event], taken: u32) -> bool {
    let [event, rest @ ..] = events else { return true };
    event.counters.iter().any(|counter| {
        let bit = 1 << counter;
        taken & bit == 0 && can_assign_counters(rest, taken | bit)
    })
}
