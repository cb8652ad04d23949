//! The tables of hardware events, as `rules/counters` and users write them.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

const BUILT_IN: [&str; 3] = [
    include_str!("../../../rules/counters/intel.yaml"),
    include_str!("../../../rules/counters/amd.yaml"),
    include_str!("../../../rules/counters/arm.yaml"),
];
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Tables {
    platforms: IndexMap<String, Platform>,
    groups: Vec<EventSet>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Platform {
    pub title: String,
    cpus: Vec<String>,
    /// Of the host.
    pub facts: IndexMap<String, f64>,
    /// The device number of the root port that is an I/O unit's part 0.
    pub first_port: u8,
    pub ddio_ways_msr: Option<u64>,
    /// The terms of a precise core event.
    pub uncached_loads: Option<String>,
}

/// Events that are counted at the same time.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventSet {
    /// Empty for any CPU.
    #[serde(rename = "for", default)]
    platforms: Vec<String>,
    pub pmu: String,
    #[serde(default)]
    pub gives: String,
    /// By name, each one's terms and then, after ` on `, the counters that can count it.
    pub events: IndexMap<String, String>,
    /// How many the PMU has.
    pub counters: Option<u8>,
    /// The kind of entity that each unit is recorded as, beside its socket.
    pub unit: Option<String>,
    #[serde(default)]
    pub per_port: bool,
    #[serde(default)]
    pub one_unit: bool,
    /// Its units belong to no one socket.
    #[serde(default)]
    pub machine_wide: bool,
    /// It is opened as it is written, and shares its group with nothing.
    #[serde(default)]
    pub alone: bool,
    /// What one unit can count in a second.
    pub most: Option<f64>,
    /// It came from `--event`.
    #[serde(skip)]
    pub is_asked_for: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{place}: {message}")]
pub struct TableError {
    place: String,
    message: String,
}

impl Tables {
    /// The built-in ones, then a user's files and `--event`s.
    pub fn load(files: &[impl AsRef<Path>], events: &[String]) -> Result<Self, TableError> {
        let mut tables = Self::default();
        let at = |place: String| move |message: String| TableError { place, message };
        for text in BUILT_IN {
            tables.add(text).map_err(at("rules/counters".into()))?;
        }
        for path in files.iter().map(AsRef::as_ref) {
            read(path)
                .and_then(|text| tables.add(&text))
                .map_err(at(path.display().to_string()))?;
        }
        for event in events {
            let set = EventSet::typed(event).ok_or("expected NAME=PMU/TERMS/".to_owned());
            tables.groups.push(set.map_err(at(format!("--event {event}")))?);
        }
        Ok(tables)
    }

    fn add(&mut self, text: &str) -> Result<(), String> {
        let more: Self = serde_yaml::from_str(text).map_err(|error| error.to_string())?;
        self.platforms.extend(more.platforms);
        let mut named = more.groups.iter().flat_map(|set| &set.platforms);
        if let Some(unknown) = named.find(|name| !self.platforms.contains_key(*name)) {
            return Err(format!("no platform is called `{unknown}`"));
        }
        self.groups.extend(more.groups);
        Ok(())
    }

    /// The last platform that lists this CPU, and the events for it. Of two with one name, the later stands.
    pub fn of(&self, cpu: &str) -> (Option<Platform>, Vec<EventSet>) {
        let lists =
            |platform: &Platform| platform.cpus.iter().any(|pattern| is_among(cpu, pattern));
        let found = self.platforms.iter().rfind(|(_, platform)| lists(platform));
        let fits = |set: &&EventSet| {
            set.platforms.is_empty() || found.is_some_and(|(name, _)| set.platforms.contains(name))
        };
        let mut sets: Vec<EventSet> = Vec::new();
        for set in self.groups.iter().filter(fits) {
            sets.iter_mut().for_each(|earlier| {
                earlier.events.retain(|name, _| !set.events.contains_key(name))
            });
            sets.push(set.clone());
        }
        sets.retain(|set| !set.events.is_empty());
        (found.map(|(_, platform)| platform.clone()), sets)
    }
}

impl EventSet {
    fn typed(text: &str) -> Option<Self> {
        let (name, event) =
            text.split_once('=').filter(|(name, _)| !name.is_empty() && !name.contains('/'))?;
        let (pmu, terms) = event.strip_suffix('/').unwrap_or(event).split_once('/')?;
        let events = IndexMap::from([(name.to_owned(), terms.to_owned())]);
        Some(Self {
            pmu: pmu.into(),
            gives: name.into(),
            events,
            is_asked_for: true,
            ..Self::default()
        })
    }
}

fn read(path: &Path) -> Result<String, String> {
    let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
    let text = std::io::read_to_string(std::io::Read::take(file, MAX_FILE_BYTES + 1))
        .map_err(|error| error.to_string())?;
    (text.len() as u64 <= MAX_FILE_BYTES).then_some(text).ok_or("it is over 1 MiB".into())
}

/// `Vendor-family-model`, in which the pattern's model may be `first..last`.
fn is_among(cpu: &str, pattern: &str) -> bool {
    let hex = |text| u32::from_str_radix(text, 16).ok();
    cpu.rsplit_once('-').zip(pattern.rsplit_once('-')).is_some_and(
        |((family, model), (wanted, models))| {
            let (first, last) = models.split_once("..").unwrap_or((models, models));
            family.eq_ignore_ascii_case(wanted)
                && hex(first).is_some()
                && (hex(first)..=hex(last)).contains(&hex(model))
        },
    )
}
