//! The machine's layout, and the counters of its CPUs and disks.

use std::collections::HashMap;
use std::io::Write;

use super::Sources;
use crate::import::linux::procfs::{CPU_FIELDS, DISK_FIELDS};
use crate::model::{Capture, EntityKey, kinds};
use crate::store::{SeriesId, SeriesKind, Writer};

pub struct Machine {
    cpus: HashMap<u32, [SeriesId; 6]>,
    /// The disks worth sampling, with their series once they have been.
    disks: HashMap<String, Option<[SeriesId; 7]>>,
}

impl Machine {
    pub fn describe(sources: &Sources, facts: &mut Capture) -> Self {
        let (host, (model, is_virtual)) = (EntityKey::host(), sources.proc.cpu_identity());
        facts.text(&host, "name", sources.proc.kernel_setting("hostname").as_deref());
        facts.text(&host, "kernel", sources.proc.kernel_setting("osrelease").as_deref());
        facts.text(&host, "cpu_model", model.as_deref());
        facts.flag(&host, "virtual", is_virtual);
        sources.sys.add_cpus(facts);
        sources.sys.add_pci(facts);
        Self {
            cpus: HashMap::new(),
            disks: sources.sys.add_disks(facts).into_iter().map(|name| (name, None)).collect(),
        }
    }

    pub fn sample(&mut self, sources: &Sources, writer: &mut Writer<impl Write>) {
        for (cpu, ticks) in sources.proc.cpu_ticks() {
            let declare = || {
                CPU_FIELDS.map(|name| {
                    writer.declare(
                        &EntityKey::new(kinds::CPU, cpu),
                        name,
                        SeriesKind::Counter,
                        sources.tick_seconds,
                    )
                })
            };
            let series = *self.cpus.entry(cpu).or_insert_with(declare);
            writer.put_all(series, ticks);
        }
        for (disk, values) in sources.proc.disks() {
            let Some(series) = self.disks.get_mut(&disk) else { continue };
            let declare = || {
                DISK_FIELDS.map(|(name, _, scale)| {
                    writer.declare(
                        &EntityKey::new(kinds::DISK, &disk),
                        name,
                        SeriesKind::Counter,
                        scale,
                    )
                })
            };
            let series = *series.get_or_insert_with(declare);
            writer.put_all(series, values);
        }
    }
}
