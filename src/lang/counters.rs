//! The tables of hardware events, as `rules/counters` and users write them.
//!
//! docs/counters.md gives their format.

use indexmap::IndexMap;
use serde::Deserialize;

use super::builtin;
use super::cpu_range::CpuRange;

const BUILT_IN_FOLDER: &str = "rules/counters";

/// The contents of one table, or of several that were added together.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tables {
    platforms: IndexMap<String, Platform>,
    groups: Vec<EventSet>,
}

/// CPUs that count the same events in the same way.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Platform {
    pub title: String,
    cpus: Vec<String>,
    /// Another platform, whose events it has too.
    like: Option<String>,
    /// Numbers to record for the host, by the name of their metric.
    pub facts: IndexMap<String, f64>,
    /// The device number of the root port that is an I/O unit's part 0.
    pub first_port: u8,
    /// The model-specific register that says which cache ways DDIO may use.
    pub ddio_ways_msr: Option<u64>,
    /// The terms of the precise core event that samples uncached loads.
    pub uncached_loads: Option<String>,
    pub io_stacks: Option<IoStacks>,
}

/// The PCI function that lists the root bus of each of a socket's I/O stacks.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IoStacks {
    /// The function's device id.
    pub device: u16,
    /// The offset of its bitmap of the stacks that exist.
    pub valid: u16,
    /// The offset of each block of bus numbers.
    pub buses: Vec<u16>,
    /// The first that fits the die is used.
    pub layouts: Vec<StackLayout>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StackLayout {
    pub die: Option<RegisterValue>,
    /// For each stack, the number of the unit that counts it.
    pub units: IndexMap<u8, u32>,
}

/// Some bits of a register in a PCI function's configuration space.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RegisterValue {
    pub device: u16,
    pub register: u16,
    pub mask: u32,
    pub value: u32,
}

/// Events that are counted at the same time.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventSet {
    /// The platforms that have these events. If it is empty, every CPU has them.
    #[serde(rename = "for", default)]
    platforms: Vec<String>,
    pub pmu: String,
    /// What the events measure, in the words of `xio doctor`.
    #[serde(default)]
    pub gives: String,
    /// By name, each event's terms and then, after ` on `, the counters that can count it.
    pub events: IndexMap<String, String>,
    /// How many counters the PMU has.
    pub counters: Option<u8>,
    /// The kind of entity that each unit is recorded as, beside its socket.
    pub unit: Option<String>,
    /// Each root port that has a device is counted apart.
    #[serde(default)]
    pub per_port: bool,
    /// Only the PMU's first unit is counted.
    #[serde(default)]
    pub one_unit: bool,
    /// The PMU's units belong to no one socket.
    #[serde(default)]
    pub machine_wide: bool,
    /// The set is opened as it is written, and shares its group with nothing.
    #[serde(default)]
    pub alone: bool,
    /// The kernel's counts are right only if the group is stopped before each read.
    #[serde(default)]
    pub read_stopped: bool,
    /// The most that one unit can count in a second.
    pub most: Option<f64>,
    /// The set came from `--event`.
    #[serde(skip)]
    pub is_asked_for: bool,
}

/// What is wrong with a table or an event, and which one it is.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct TableError {
    place: String,
    message: String,
}

impl TableError {
    pub fn new(place: &str, message: impl ToString) -> Self {
        Self { place: place.into(), message: message.to_string() }
    }
}

impl Tables {
    /// Every table in `rules/counters`. Each may name the platforms of any other.
    pub fn built_in() -> Result<Self, TableError> {
        let mut tables = Self::default();
        for (name, text) in builtin::tables(BUILT_IN_FOLDER) {
            tables.append(name, text)?;
        }
        tables.check_platform_names(BUILT_IN_FOLDER)?;
        Ok(tables)
    }

    /// Adds a user's table. Errors call it `name`.
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), TableError> {
        self.append(name, text)?;
        self.check_platform_names(name)
    }

    /// Adds one event for any CPU, as `--event` takes it: `NAME=PMU/TERMS/`.
    pub fn add_event(&mut self, event: &str) -> Result<(), TableError> {
        let Some(set) = EventSet::of_one_event(event) else {
            return Err(TableError::new(&format!("--event {event}"), "expected NAME=PMU/TERMS/"));
        };
        self.groups.push(set);
        Ok(())
    }

    /// The last platform that lists this CPU, and the events for it.
    ///
    /// Of two events with one name, only the later is kept.
    pub fn of(&self, cpu_id: &str) -> (Option<Platform>, Vec<EventSet>) {
        let found = self.platforms.iter().rfind(|(_, platform)| platform.lists(cpu_id));
        let (name, platform) = found.unzip();
        let mut sets: Vec<EventSet> = Vec::new();
        let like = platform.and_then(|platform| platform.like.as_ref());
        for set in self.groups.iter().filter(|set| set.is_for(name) || set.is_for(like)) {
            for earlier in &mut sets {
                earlier.events.retain(|event, _| !set.events.contains_key(event));
            }
            sets.push(set.clone());
        }
        sets.retain(|set| !set.events.is_empty());
        (platform.cloned(), sets)
    }

    fn append(&mut self, name: &str, text: &str) -> Result<(), TableError> {
        let table: Self =
            serde_yaml::from_str(text).map_err(|error| TableError::new(name, error))?;
        self.platforms.extend(table.platforms);
        self.groups.extend(table.groups);
        Ok(())
    }

    fn check_platform_names(&self, place: &str) -> Result<(), TableError> {
        let likes = self.platforms.values().flat_map(|platform| &platform.like);
        for name in self.groups.iter().flat_map(|set| &set.platforms).chain(likes) {
            if !self.platforms.contains_key(name) {
                return Err(TableError::new(place, format!("no platform is called `{name}`")));
            }
        }
        Ok(())
    }
}

impl Platform {
    fn lists(&self, cpu_id: &str) -> bool {
        let Some(cpu) = CpuRange::parse(cpu_id) else { return false };
        self.cpus.iter().filter_map(|range| CpuRange::parse(range)).any(|range| {
            range.vendor.eq_ignore_ascii_case(cpu.vendor)
                && range.family == cpu.family
                && range.models.contains(cpu.models.start())
        })
    }
}

impl EventSet {
    fn of_one_event(text: &str) -> Option<Self> {
        let (name, event) = text.split_once('=')?;
        // In `cpu/event=0x3c/` the name is missing, and the first `=` is one of the terms'.
        if name.is_empty() || name.contains('/') {
            return None;
        }
        let (pmu, terms) = event.strip_suffix('/').unwrap_or(event).split_once('/')?;
        Some(Self {
            pmu: pmu.into(),
            gives: name.into(),
            events: IndexMap::from([(name.to_owned(), terms.to_owned())]),
            is_asked_for: true,
            ..Self::default()
        })
    }

    fn is_for(&self, platform: Option<&String>) -> bool {
        self.platforms.is_empty() || platform.is_some_and(|name| self.platforms.contains(name))
    }
}
