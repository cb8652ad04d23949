//! The settings of firmware and kernel that can make two servers of one kind differ.

use std::collections::BTreeSet;
use std::path::Path;

use super::procfs::value_of;
use super::{KIBIBYTE, integer, list, numbered_entries, read};
use crate::model::{EntityKey, MetricName, Observations, metric};

/// The settings that are one file's text.
const SETTING_FILES: [(MetricName, &str); 7] = [
    (metric::GOVERNOR, "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
    (metric::ASPM_POLICY, "sys/module/pcie_aspm/parameters/policy"),
    (metric::TRANSPARENT_HUGE_PAGES, "sys/kernel/mm/transparent_hugepage/enabled"),
    (metric::SMT, "sys/devices/system/cpu/smt/control"),
    (metric::FIRMWARE, "sys/class/dmi/id/bios_version"),
    (metric::PRODUCT, "sys/class/dmi/id/product_name"),
    (metric::MICROCODE, "sys/devices/system/cpu/cpu0/microcode/version"),
];

/// The CPU's vendor, family and model, as in `GenuineIntel-6-8F`. An Arm CPU has its implementer
/// and part instead, as in `arm-41-D0C`.
pub fn cpu_id(root: &Path) -> String {
    let cpuinfo = read(root.join("proc/cpuinfo")).unwrap_or_default();
    let number = |key| integer(value_of(&cpuinfo, key)?);
    let on_x86 = number("cpu family").zip(number("model"));
    let on_arm = number("CPU implementer").zip(number("CPU part"));
    let (family, model) = on_x86.or(on_arm).unwrap_or_default();
    let vendor = value_of(&cpuinfo, "vendor_id").unwrap_or("arm");
    format!("{vendor}-{family:X}-{model:X}")
}

pub fn add(root: &Path, observations: &mut Observations) {
    let host = EntityKey::host();
    for (metric, path) in SETTING_FILES {
        if let Some(text) = read(root.join(path)) {
            observations.text(&host, metric, choice_in_force(&text));
        }
    }
    let c_states = enabled_c_states(root).join(" ");
    if !c_states.is_empty() {
        observations.text(&host, metric::C_STATES, c_states.as_str());
    }
    observations.text(&host, metric::IOMMU_MODE, iommu_mode(root).as_deref());
    observations.number(&host, metric::HUGE_PAGE_MEMORY, huge_page_bytes(root));
    let channels = populated_memory_channels(root);
    if channels > 0 {
        observations.number(&host, metric::MEMORY_CHANNELS, channels as f64);
    }
}

/// A file that lists its choices has the one in force in brackets: `always [madvise] never`.
fn choice_in_force(text: &str) -> &str {
    text.split(['[', ']']).nth(1).unwrap_or(text)
}

fn enabled_c_states(root: &Path) -> Vec<String> {
    let cpuidle = root.join("sys/devices/system/cpu/cpu0/cpuidle");
    let mut names = Vec::new();
    for number in numbered_entries(&cpuidle, "state") {
        let state = cpuidle.join(format!("state{number}"));
        if read(state.join("disable")).as_deref() == Some("0")
            && let Some(name) = read(state.join("name"))
        {
            names.push(name);
        }
    }
    names
}

/// The distinct types of the IOMMU groups, or `off` if there are no groups.
fn iommu_mode(root: &Path) -> Option<String> {
    let folder = root.join("sys/kernel/iommu_groups");
    if !super::files::exists(&folder) {
        return None;
    }
    let groups = list(&folder);
    if groups.is_empty() {
        return Some("off".into());
    }
    let types: BTreeSet<String> =
        groups.iter().filter_map(|group| read(folder.join(group).join("type"))).collect();
    Some(Vec::from_iter(types).join(" "))
}

fn huge_page_bytes(root: &Path) -> Option<f64> {
    let meminfo = read(root.join("proc/meminfo"))?;
    let kibibytes: f64 = value_of(&meminfo, "Hugetlb")?.split(' ').next()?.parse().ok()?;
    Some(kibibytes * KIBIBYTE)
}

/// The channels that hold a module, over all memory controllers.
fn populated_memory_channels(root: &Path) -> usize {
    let edac = root.join("sys/devices/system/edac/mc");
    let mut channels = BTreeSet::new();
    for controller in numbered_entries(&edac, "mc") {
        let folder = edac.join(format!("mc{controller}"));
        for module in list(&folder) {
            if let Some(channel) = channel_of_module(&folder.join(module)) {
                channels.insert((controller, channel));
            }
        }
    }
    channels.len()
}

/// A module's location reads `channel 1 slot 0` or `csrow 0 channel 1`.
fn channel_of_module(folder: &Path) -> Option<String> {
    let location = read(folder.join("dimm_location"))?;
    let (_, from_channel) = location.split_once("channel ")?;
    from_channel.split(' ').next().map(str::to_owned)
}
