//! Where on a PMU a set of events is counted, and which entities the counts belong to.

use super::unit_buses::UnitBuses;
use crate::lang::counters::EventSet;
use crate::linux::pmu::Pmu;
use crate::linux::sysfs::Sysfs;
use crate::model::{EntityKey, Observations, kind, relation};
use crate::record::cores;

/// An I/O unit is divided into this many parts, each of which can serve a root port.
const PARTS_OF_AN_IO_UNIT: u8 = 8;

/// The cores, one unit on one die, or one root port of that unit.
#[derive(Clone)]
pub struct Site {
    /// The CPU through which a die's unit is read. The cores have none.
    pub cpu: Option<u32>,
    /// The socket, or the workload's cores.
    pub owner: EntityKey,
    /// Its counts are a part of the owner's sum.
    pub is_summed: bool,
    /// The site's own entity, if the set records each unit apart.
    pub unit: Option<EntityKey>,
    /// The part of an I/O unit that serves the root port.
    pub part: Option<u8>,
    root_port: Option<EntityKey>,
}

/// Whether a PMU's unit is counted as a whole, or for each root port that has a device under it.
/// `first_port` is the device number of the port that part 0 serves.
#[derive(Clone, Copy)]
pub enum Division<'b> {
    Whole,
    /// The kernel says which bus the unit serves.
    ByRootPort {
        first_port: u8,
    },
    /// The buses come from a table that may be wrong, so the socket's sum does not rest on them.
    WholeAndByRootPort {
        first_port: u8,
        buses: &'b UnitBuses,
    },
}

pub fn sites(set: &EventSet, pmu: &Pmu, division: Division<'_>, sysfs: &Sysfs) -> Vec<Site> {
    let site =
        |cpu, owner| Site { cpu, owner, is_summed: true, unit: None, part: None, root_port: None };
    if pmu.cpus.is_empty() {
        return vec![site(None, cores())];
    }
    let unit_entity = |key: &str| set.unit.as_ref().map(|kind| EntityKey::new(kind, key));
    let mut sites = Vec::new();
    for (die, &cpu) in pmu.cpus.iter().enumerate() {
        let socket = if set.machine_wide { None } else { sysfs.socket_of(cpu) };
        let socket = socket.as_deref().unwrap_or(EntityKey::ALL);
        let on_die = site(Some(cpu), EntityKey::new(kind::SOCKET, socket));
        let key = format!("{socket}/{}", pmu.name.trim_start_matches("uncore_"));
        let whole = Site { unit: unit_entity(&key), ..on_die.clone() };
        let ports = |bus: &str, first_port, is_summed| -> Vec<Site> {
            let at_port = |(part, port): (u8, EntityKey)| Site {
                is_summed,
                unit: unit_entity(&port.key),
                part: Some(part),
                root_port: Some(port),
                ..on_die.clone()
            };
            root_ports(bus, first_port, sysfs).map(at_port).collect()
        };
        match division {
            Division::Whole => sites.push(whole),
            Division::ByRootPort { first_port } => {
                let Some(bus) = pmu.root_bus(die) else { continue };
                match sysfs.ports_behind_vmd(&bus)[..] {
                    [] => sites.extend(ports(&bus, first_port, true)),
                    [port] if sysfs.occupied_ports(&bus).is_empty() => {
                        sites.push(Site { root_port: Some(port.entity()), ..whole });
                    }
                    _ => sites.push(whole),
                }
            }
            Division::WholeAndByRootPort { first_port, buses } => {
                let bus = pmu.number().and_then(|unit| buses.of(socket, unit));
                let by_port = bus.map_or_else(Vec::new, |bus| ports(bus, first_port, false));
                sites.push(if by_port.is_empty() { whole } else { on_die.clone() });
                sites.extend(by_port);
            }
        }
    }
    sites
}

/// The root ports on a bus that have a device under them, each with its part of the I/O unit.
fn root_ports(bus: &str, first_port: u8, sysfs: &Sysfs) -> impl Iterator<Item = (u8, EntityKey)> {
    sysfs.occupied_ports(bus).into_iter().filter_map(move |port| {
        // The first bus also holds the chipset's ports, from device 0x1c on. No part serves those.
        let part =
            port.device.checked_sub(first_port).filter(|&part| part < PARTS_OF_AN_IO_UNIT)?;
        Some((part, port.entity()))
    })
}

impl Site {
    /// Links the site's own entity, if it has one, to its socket and its root port.
    pub fn describe(&self, facts: &mut Observations) {
        let Some(unit) = &self.unit else { return };
        facts.link(unit, relation::SOCKET, &self.owner);
        if let Some(port) = &self.root_port {
            facts.link(unit, relation::ROOT_PORT, port);
        }
    }
}
