//! Decides which disks the workload used.

use super::Builder;
use crate::model::{
    Certainty, Data, EntityId, EntityKey, JoiningNote, MetricName, PciAddress, kind, metric,
    relation,
};

/// The id of a disk that no source names.
pub const UNNAMED_DISK: &str = "disk";

/// The source of what is known only from an entity's id.
const FROM_NAME: &str = "its name";

/// How the names of disks begin, by the driver that gives them.
const FAMILIES: [&str; 8] = ["nvme", "sd", "vd", "xvd", "mmcblk", "pmem", "rbd", "nbd"];

pub const TRAFFIC: [MetricName; 5] = [
    metric::READ_BANDWIDTH,
    metric::WRITE_BANDWIDTH,
    metric::BANDWIDTH,
    metric::BYTES_READ,
    metric::BYTES_WRITTEN,
];

impl Builder<'_> {
    /// Gives a disk to every job, and to every process that counts its own requests.
    pub(super) fn join_workload_to_disks(&mut self) {
        self.join_jobs_to_disks();
        if !self.all(kind::DISK).is_empty() {
            return;
        }
        for process in self.all(kind::PROCESS) {
            if self.has(process, metric::IOPS)
                && let Some(disk) = self.add(&EntityKey::new(kind::DISK, UNNAMED_DISK))
            {
                self.link(process, relation::DEVICE, disk, Certainty::Stated);
            }
        }
    }

    /// Only disks of one family are compared with each other, so a lone disk needs none.
    pub(super) fn add_disk_families(&mut self) {
        let disks = self.all(kind::DISK);
        for &disk in disks.iter().filter(|_| disks.len() > 1) {
            let name = &self.run.key(disk).key;
            let by_name = FAMILIES.into_iter().find(|family| name.starts_with(family));
            // A driver in user space names an NVMe drive by its address.
            if let Some(family) = by_name.or(PciAddress::parse(name).map(|_| FAMILIES[0])) {
                self.put(disk, metric::FAMILY, Data::Text(family.into()), &FROM_NAME.into());
            }
        }
    }

    fn join_jobs_to_disks(&mut self) {
        // A recording says which disks were used, and so may the user.
        let mut disks = self.related(self.run.experiment(), relation::DISKS);
        let mut certainty = Certainty::Stated;
        if disks.is_empty() && !self.is_recording() {
            disks = self.candidate_disks();
            disks.retain(|&disk| !self.is_linked(disk, relation::JOBS));
            if disks.iter().any(|&disk| self.is_listed(disk)) {
                certainty = Certainty::Assumed;
            }
        }
        for job in self.all(kind::JOB) {
            let is_storage = self.number(job, metric::IS_STORAGE) != Some(0.0);
            if !is_storage || self.is_linked(job, relation::DISKS) {
                continue;
            }
            if disks.is_empty() {
                disks.extend(self.add(&EntityKey::new(kind::DISK, UNNAMED_DISK)));
            }
            if certainty == Certainty::Assumed {
                let note =
                    JoiningNote::DisksAssumed { job: self.key(job), disks: self.keys(&disks) };
                self.run.note(note);
            }
            for &disk in &disks {
                self.link(job, relation::DISKS, disk, certainty);
            }
        }
    }

    /// The disks that the workload may have used: those that were named for it, or else the busy
    /// ones among those that a monitor lists, or else the only one.
    pub(super) fn candidate_disks(&self) -> Vec<EntityId> {
        let is_named = |&disk: &EntityId| {
            !self.is_listed(disk)
                || self.is_linked(disk, relation::JOBS)
                || self.is_linked(disk, relation::PROCESSES)
        };
        let (named, mut listed): (Vec<_>, Vec<_>) =
            self.all(kind::DISK).into_iter().partition(is_named);
        if !named.is_empty() {
            return named;
        }
        // A volume or a RAID repeats the traffic of the disks under it.
        listed.retain(|&disk| self.number(disk, metric::STACKED).is_none());
        match self.most_traffic(&listed, &TRAFFIC) {
            Some(most) => listed.retain(|&disk| most > 0.0 && self.is_busy(disk, &TRAFFIC, most)),
            None if listed.len() == 1 => {}
            None => listed.clear(),
        }
        listed
    }

    /// Whether a source gave the disk only as one of all that the machine has.
    fn is_listed(&self, disk: EntityId) -> bool {
        self.number(disk, metric::LISTED).is_some()
    }

    /// The disk that `--set PID.device` names, by its name or by its PCI address.
    pub(super) fn disk_named(&mut self, name: &str) -> Option<EntityId> {
        let Some(address) = PciAddress::parse(name) else {
            let name = name.trim_start_matches("/dev/").trim_start_matches("disk:");
            return self.find_or_add_first(&EntityKey::new(kind::DISK, name));
        };
        let device = self.find_or_add_first(&address.entity())?;
        if let Some(&disk) = self.related(device, relation::DISKS).first() {
            return Some(disk);
        }
        let disk = self.add(&EntityKey::new(kind::DISK, address))?;
        self.link(disk, relation::PCI, device, Certainty::Stated);
        Some(disk)
    }

    /// Where the inputs list entities of its kind, a name that is not among them is a mistake.
    fn find_or_add_first(&mut self, key: &EntityKey) -> Option<EntityId> {
        if self.all(&key.kind).is_empty() { self.add(key) } else { self.run.find(key) }
    }
}
