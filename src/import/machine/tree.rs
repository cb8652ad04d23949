//! A saved copy of a machine's `/proc` and `/sys`, as in a sosreport. It goes through the same
//! readers as the live machine.

use std::path::Path;

use super::saved;
use crate::import::network::split_off_drivers;
use crate::linux::procfs::Procfs;
use crate::linux::resctrl::Resctrl;
use crate::linux::sysfs::Sysfs;
use crate::linux::{disks, files, health, network, settings};
use crate::model::number::plain;
use crate::model::{Data, EntityKey, Observations, Reading, Snapshot, Unit, kind};

/// A folder that has any of these is a copy of a machine.
const MARKER_PATHS: [&str; 9] = [
    "sys/devices",
    "sys/bus",
    "sys/class",
    "sys/block",
    "sys/fs/resctrl",
    "proc/cpuinfo",
    "proc/stat",
    "proc/diskstats",
    "proc/meminfo",
];

/// The files under `/proc` that are read as if each had been saved by itself.
const PROC_FILES: [&str; 9] = [
    "stat",
    "diskstats",
    "vmstat",
    "meminfo",
    "interrupts",
    "net/dev",
    "pressure/cpu",
    "pressure/io",
    "pressure/memory",
];

pub fn is_root(folder: &Path) -> bool {
    MARKER_PATHS.iter().any(|path| files::exists(&folder.join(path)))
}

/// The tree's totals are one snapshot. Two trees of one machine give what happened between them.
pub fn read(root: &Path, source: &str) -> Vec<Observations> {
    let proc = Procfs::under(root);
    let sys = Sysfs::under(root);
    let mut machine = Observations::new("/proc");
    proc.add_identity(&mut machine);
    sys.add_cpus(&mut machine);
    sys.add_pci(&mut machine);
    sys.add_disks(&mut machine);
    settings::add(root, &mut machine);
    let uptime_from_counters = add_proc_files(&proc, &mut machine);
    add_numa_nodes(&sys, &mut machine);
    for total in health::totals(root) {
        machine.total(&total.entity, total.metric, total.value, None);
    }
    add_cache_groups(root, &mut machine);
    disks::mark(&mut machine);
    add_network(root, &mut machine);

    let snapshot = Snapshot { at: uptime(&proc).or(uptime_from_counters), has_ratios: false };
    let drivers = split_off_drivers(&mut machine);
    let mut parts = vec![machine];
    parts.extend(drivers);
    for part in &mut parts {
        part.source = source.into();
        part.snapshot = Some(snapshot);
    }
    parts
}

fn uptime(proc: &Procfs) -> Option<f64> {
    plain(proc.read("uptime")?.split(' ').next()?)
}

/// Returns the seconds since boot, if any of the files shows them.
fn add_proc_files(proc: &Procfs, observations: &mut Observations) -> Option<f64> {
    let mut uptime = None;
    for file in PROC_FILES {
        let Some(text) = proc.read(file) else { continue };
        for part in saved::read(file, &text).unwrap_or_default() {
            uptime = uptime.or(part.snapshot.and_then(|snapshot| snapshot.at));
            observations.readings.extend(part.readings);
        }
    }
    uptime
}

fn add_numa_nodes(sys: &Sysfs, observations: &mut Observations) {
    let ids = sys.nodes();
    for &id in &ids {
        let node = EntityKey::new(kind::NODE, id);
        // The metrics have the names that the kernel gives these counters.
        let numastat = sys.node_file(id, "numastat").unwrap_or_default();
        for (name, pages) in numastat.lines().filter_map(|line| line.split_once(' ')) {
            if let Some(pages) = plain(pages) {
                observations.readings.push(total_since_boot(&node, name, pages));
            }
        }
        let distances = sys.node_file(id, "distance").unwrap_or_default();
        for (other_id, distance) in ids.iter().zip(distances.split(' ')) {
            let name = format!("distance to {other_id}");
            observations.event(&node, &name, plain(distance), Unit::PLAIN);
        }
    }
}

fn add_cache_groups(root: &Path, observations: &mut Observations) {
    let Some(resctrl) = Resctrl::under(root) else { return };
    resctrl.add_controls(observations);
    for group in resctrl.groups() {
        group.describe(&group.entity(), observations);
        group.add_counters(observations);
    }
}

fn add_network(root: &Path, observations: &mut Observations) {
    for interface in network::physical_interfaces(root) {
        network::add_interface(root, &interface, observations);
    }
    for port in network::add_rdma_ports(root, observations) {
        for (name, count) in port.counters() {
            observations.events.push(total_since_boot(&port.entity, &name, count as f64));
        }
    }
}

fn total_since_boot(entity: &EntityKey, name: &str, value: f64) -> Reading {
    Reading::new(entity, name, Data::Total { value, seconds: None })
}
