//! Block devices: the disks, and which of them lie under a partition or a volume.

use std::path::Path;

use super::{Sysfs, pci_function_of};
use crate::linux::{KIBIBYTE, files, list, numbered_entries, read, read_number};
use crate::model::{EntityKey, Observations, PciAddress, kind, metric, relation};

/// Real stacks, such as dm on md on dm, are shallower. A loop of links in a saved tree is not.
const MAX_STACK_DEPTH: usize = 8;

impl Sysfs {
    /// Adds the disks that have no other device under them, and returns their names.
    pub fn add_disks(&self, observations: &mut Observations) -> Vec<String> {
        let block = self.0.join("block");
        let mut names = list(&block);
        names.retain(|name| is_disk(&block.join(name)));
        for name in &names {
            add_disk(&EntityKey::new(kind::DISK, name), &block.join(name), observations);
        }
        names
    }

    /// The names of the disks under a block device, through partitions, dm and md.
    pub fn disks_under(&self, major: u32, minor: u32) -> Vec<String> {
        bottom_devices(&self.0.join(format!("dev/block/{major}:{minor}")), MAX_STACK_DEPTH)
    }
}

fn is_disk(folder: &Path) -> bool {
    let is_empty = is_nonzero(&folder.join("size")) == Some(false);
    let is_hidden = is_nonzero(&folder.join("hidden")) == Some(true);
    !is_empty && !is_hidden && list(folder.join("slaves")).is_empty()
}

fn is_nonzero(file: &Path) -> Option<bool> {
    Some(read(file)? != "0")
}

fn add_disk(disk: &EntityKey, folder: &Path, observations: &mut Observations) {
    observations.flag(disk, metric::ROTATIONAL, is_nonzero(&folder.join("queue/rotational")));
    if let Some(kibibytes) = read_number::<f64>(folder.join("queue/read_ahead_kb")) {
        observations.number(disk, metric::READ_AHEAD, kibibytes * KIBIBYTE);
    }
    let schedulers = read(folder.join("queue/scheduler"));
    observations.text(disk, metric::SCHEDULER, schedulers.as_deref().map(chosen_scheduler));
    observations.text(disk, metric::MODEL, read(folder.join("device/model")).as_deref());
    if let Some(address) = pci_function_of(folder).or_else(|| multipath_controller(folder)) {
        observations.link(disk, relation::PCI, &address.entity());
    }
}

/// The one in brackets in `[mq-deadline] kyber none`. A device that has no choice says `none`.
fn chosen_scheduler(schedulers: &str) -> &str {
    schedulers.split(['[', ']']).nth(1).unwrap_or(schedulers)
}

/// With NVMe multipath, a disk belongs to a subsystem, which has links to its controllers.
fn multipath_controller(disk_folder: &Path) -> Option<PciAddress> {
    let subsystem = disk_folder.join("device");
    let controllers = numbered_entries(&subsystem, "nvme");
    controllers.iter().find_map(|number| pci_function_of(&subsystem.join(format!("nvme{number}"))))
}

fn bottom_devices(device: &Path, depth_left: usize) -> Vec<String> {
    let Some(mut folder) = files::resolved(device) else { return Vec::new() };
    if files::exists(&folder.join("partition")) {
        folder.pop();
    }
    let slaves_folder = folder.join("slaves");
    let slaves = list(&slaves_folder);
    if slaves.is_empty() || depth_left == 0 {
        let Some(name) = folder.file_name() else { return Vec::new() };
        return vec![name.to_string_lossy().into_owned()];
    }
    let under = |slave| bottom_devices(&slaves_folder.join(slave), depth_left - 1);
    slaves.iter().flat_map(under).collect()
}
