//! `/sys/fs/resctrl`: the groups that share the L3 cache and the memory bandwidth, what each uses,
//! and what can be allotted to it.

use std::path::{Path, PathBuf};

use super::{hexadecimal, list, read, read_ids, read_number};
use crate::model::{EntityKey, MetricName, Observations, kind, metric, relation};

const MOUNT_POINT: &str = "sys/fs/resctrl";

/// The bounds on an allotment, with their files under `info`.
const BOUND_FILES: [(MetricName, &str); 3] = [
    (metric::LEAST_CACHE_WAYS, "L3/min_cbm_bits"),
    (metric::LEAST_BANDWIDTH_SETTING, "MB/min_bandwidth"),
    (metric::BANDWIDTH_STEP, "MB/bandwidth_gran"),
];

pub struct Resctrl(PathBuf);

/// A control group, which has an allotment, or a monitor group within one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    /// The control group's name, which is empty for the root.
    pub control: String,
    pub monitor: Option<String>,
    pub folder: PathBuf,
}

/// What one group has on one L3 cache, in bytes. A file that says `Unavailable`, `Unassigned` or
/// `Error` gives `None`, and not zero.
#[derive(Clone, Copy, Debug)]
pub struct CacheUse {
    /// The cache's id.
    pub cache: u32,
    pub occupancy: Option<u64>,
    /// The running total of its traffic with the local memory.
    pub local_bytes: Option<u64>,
    /// The running total of its traffic with any memory.
    pub total_bytes: Option<u64>,
}

/// One cache's part of a line of `schemata`, such as `0=7ff`.
struct Allotment<'a> {
    cache: &'a str,
    value: &'a str,
}

impl Resctrl {
    /// `None` unless resctrl is mounted and can monitor.
    pub fn under(root: &Path) -> Option<Self> {
        let folder = root.join(MOUNT_POINT);
        is_monitored(&folder).then_some(Self(folder))
    }

    /// Each control group, followed by its monitor groups. The root comes first.
    pub fn groups(&self) -> Vec<Group> {
        let mut controls = list(&self.0);
        controls.retain(|name| is_monitored(&self.0.join(name)));
        controls.insert(0, String::new());

        let mut groups = Vec::new();
        for name in controls {
            let control = Group { folder: self.0.join(&name), control: name, monitor: None };
            groups.push(control.clone());
            for monitor in list(control.folder.join("mon_groups")) {
                groups.push(control.monitor_group(&monitor));
            }
        }
        groups
    }

    /// Adds what can be allotted on this machine.
    pub fn add_controls(&self, observations: &mut Observations) {
        let host = EntityKey::host();
        let info = self.0.join("info");
        if let Some(all_ways) = read(info.join("L3/cbm_mask")).and_then(|mask| hexadecimal(&mask)) {
            observations.number(&host, metric::CACHE_WAYS, f64::from(all_ways.count_ones()));
        }
        for (metric, file) in BOUND_FILES {
            observations.number(&host, metric, read_number::<f64>(info.join(file)));
        }

        let schemata = read(self.0.join("schemata")).unwrap_or_default();
        let ways = allotments(&schemata, "L3");
        let bandwidths = allotments(&schemata, "MB");
        let per_cache = if ways.is_empty() { &bandwidths } else { &ways };
        let cache_ids: Vec<&str> = per_cache.iter().map(|allotment| allotment.cache).collect();
        if !cache_ids.is_empty() {
            observations.text(&host, metric::CACHE_IDS, cache_ids.join(";").as_str());
        }
        if let Some(first) = bandwidths.first() {
            observations.text(&host, metric::BANDWIDTH_CONTROL, bandwidth_unit(first.value));
        }
    }
}

fn is_monitored(folder: &Path) -> bool {
    super::files::exists(&folder.join("mon_data"))
}

/// The allotments on a resource's line of `schemata`, such as `L3:0=7ff;1=7ff`.
fn allotments<'a>(schemata: &'a str, resource: &str) -> Vec<Allotment<'a>> {
    let of_resource = |line: &'a str| line.trim().strip_prefix(resource)?.strip_prefix(':');
    let line = schemata.lines().find_map(of_resource).unwrap_or_default();
    let pairs = line.split(';').filter_map(|allotment| allotment.split_once('='));
    pairs.map(|(cache, value)| Allotment { cache: cache.trim(), value: value.trim() }).collect()
}

/// No file names the unit of a bandwidth limit, but the size of the root group's limit shows it.
fn bandwidth_unit(root_limit: &str) -> Option<&'static str> {
    match root_limit.parse::<u64>().ok()? {
        ..=100 => Some("percent"),
        101..=65_536 => Some("eighths"),
        _ => Some("MiB/s"),
    }
}

impl Group {
    /// The monitor group of this name within this control group. It need not exist.
    pub fn monitor_group(&self, name: &str) -> Self {
        Self {
            control: self.control.clone(),
            monitor: Some(name.into()),
            folder: self.folder.join("mon_groups").join(name),
        }
    }

    /// Its key is `/`, `/CONTROL`, `/MONITOR` or `/CONTROL/MONITOR`.
    pub fn entity(&self) -> EntityKey {
        let monitor = self.monitor.as_deref().unwrap_or_default();
        EntityKey::new(kind::CACHE_GROUP, absolute_path(&[&self.control, monitor]))
    }

    pub fn tasks(&self) -> Vec<u32> {
        read_ids(self.folder.join("tasks")).unwrap_or_default()
    }

    /// Adds its folder, its parent and its ways of the cache. `entity` is its own, or another
    /// name for it.
    pub fn describe(&self, entity: &EntityKey, observations: &mut Observations) {
        let mut folder = absolute_path(&[MOUNT_POINT, &self.control]);
        let mut control_folder = self.folder.clone();
        if let Some(monitor) = &self.monitor {
            folder = format!("{folder}/mon_groups/{monitor}");
            control_folder.pop();
            control_folder.pop();
            let control = EntityKey::new(kind::CACHE_GROUP, absolute_path(&[&self.control]));
            observations.link(entity, relation::PARENT, &control);
        }
        observations.text(entity, metric::FOLDER, folder.as_str());

        let schemata = read(control_folder.join("schemata")).unwrap_or_default();
        let mut ways = 0;
        for allotment in allotments(&schemata, "L3") {
            ways |= hexadecimal(allotment.value).unwrap_or(0);
        }
        if ways != 0 {
            let first_way = ways.trailing_zeros();
            let last_way = ways.ilog2();
            observations.number(entity, metric::FIRST_WAY, f64::from(first_way));
            observations.number(entity, metric::WAYS, f64::from(last_way - first_way + 1));
        }
    }

    /// Its use of each L3 cache. A cache's figures already include its sub-NUMA nodes.
    pub fn counters(&self) -> Vec<CacheUse> {
        let mon_data = self.folder.join("mon_data");
        let cache_use = |name: String| {
            let folder = mon_data.join(&name);
            Some(CacheUse {
                cache: name.strip_prefix("mon_L3_")?.parse().ok()?,
                occupancy: read_number(folder.join("llc_occupancy")),
                local_bytes: read_number(folder.join("mbm_local_bytes")),
                total_bytes: read_number(folder.join("mbm_total_bytes")),
            })
        };
        list(&mon_data).into_iter().filter_map(cache_use).collect()
    }

    /// Adds its counters as they stand, each summed over all caches.
    pub fn add_counters(&self, observations: &mut Observations) {
        let caches = self.counters();
        if caches.is_empty() {
            return;
        }
        let entity = self.entity();
        let sum = |counter: fn(&CacheUse) -> Option<u64>| -> Option<f64> {
            caches.iter().map(|cache| Some(counter(cache)? as f64)).sum()
        };
        observations.number(&entity, metric::OCCUPANCY, sum(|cache| cache.occupancy));
        if let Some(bytes) = sum(|cache| cache.local_bytes) {
            observations.total(&entity, metric::LOCAL_BYTES, bytes, None);
        }
        if let Some(bytes) = sum(|cache| cache.total_bytes) {
            observations.total(&entity, metric::TOTAL_BYTES, bytes, None);
        }
    }
}

/// Joins the names that are not empty.
fn absolute_path(names: &[&str]) -> String {
    let names: Vec<&str> = names.iter().copied().filter(|name| !name.is_empty()).collect();
    format!("/{}", names.join("/"))
}
