//! PCI functions and their links, as sysfs shows them.

use std::path::Path;

use super::Sysfs;
use crate::linux::pci::{Function, LinkState, PortType, add_functions, config};
use crate::linux::{cpu_list, files, list, pci_entries, read, read_number};
use crate::model::number::plain;
use crate::model::{Observations, PciAddress, metric};

const INTEL: u16 = 0x8086;
/// The extended space after these bytes holds nothing that is needed here.
const CONFIG_SPACE_BYTES: u64 = 256;

impl Sysfs {
    pub fn add_pci(&self, observations: &mut Observations) {
        let mut functions = Vec::new();
        for (address, link) in pci_entries(&self.0.join("bus/pci/devices")) {
            if let Some(folder) = files::resolved(&link) {
                functions.push((address, read_function(&folder)));
            }
        }
        add_functions(observations, &functions);
    }

    /// Adds each link's speed and width as they are now. An idle device may slow its link.
    pub fn add_link_states(&self, observations: &mut Observations) {
        for (address, folder) in pci_entries(&self.0.join("bus/pci/devices")) {
            let LinkState { speed, width } = read_link_state(&folder, "current");
            if speed.is_some() && width.is_some_and(|lanes| lanes > 0.0) {
                observations.number(&address.entity(), metric::LINK_SPEED, speed);
                observations.number(&address.entity(), metric::LINK_WIDTH, width);
            }
        }
    }

    /// The bridges on a root bus, such as `0000:3a`, that have a function under them.
    pub fn occupied_ports(&self, bus: &str) -> Vec<PciAddress> {
        occupied_ports_in(&self.0.join(format!("devices/pci{bus}")))
    }

    /// The same for the ports that Intel's VMD has taken from this bus into a domain of its own.
    pub fn ports_behind_vmd(&self, bus: &str) -> Vec<PciAddress> {
        let mut ports = Vec::new();
        for (_, function) in pci_entries(&self.0.join(format!("devices/pci{bus}"))) {
            for name in list(&function).iter().filter(|name| is_root_bus(name)) {
                ports.extend(occupied_ports_in(&function.join(name)));
            }
        }
        ports
    }

    /// Intel's functions with this device id, each with its whole configuration space.
    /// Only root is given more than the first 64 bytes of that.
    pub fn intel_functions(&self, device_id: u16) -> Vec<ConfiguredFunction> {
        let mut functions = Vec::new();
        for (address, folder) in pci_entries(&self.0.join("bus/pci/devices")) {
            let has = |name, id: u16| read(folder.join(name)) == Some(format!("{id:#06x}"));
            if has("device", device_id) && has("vendor", INTEL) {
                let cpus = cpu_list(&read(folder.join("local_cpulist")).unwrap_or_default());
                let space = files::read_bytes(&folder.join("config"), u64::MAX).unwrap_or_default();
                functions.push(ConfiguredFunction {
                    address,
                    first_cpu: cpus.first().copied(),
                    space,
                });
            }
        }
        functions
    }
}

pub struct ConfiguredFunction {
    pub address: PciAddress,
    /// The first of the CPUs that are near it.
    pub first_cpu: Option<u32>,
    pub space: Vec<u8>,
}

fn occupied_ports_in(bus: &Path) -> Vec<PciAddress> {
    let occupied = pci_entries(bus).into_iter().filter(|(_, port)| !pci_entries(port).is_empty());
    occupied.map(|(address, _)| address).collect()
}

fn is_root_bus(name: &str) -> bool {
    name.starts_with("pci") && name.contains(':')
}

/// The PCI function that a device's folder in sysfs belongs to.
pub fn pci_function_of(folder: &Path) -> Option<PciAddress> {
    functions_on_path(&files::resolved(folder)?).pop()
}

/// The functions on a resolved path, from its last root bus down. Intel's VMD starts a root bus of
/// its own.
fn functions_on_path(path: &Path) -> Vec<PciAddress> {
    let mut functions = Vec::new();
    for name in path.iter().filter_map(|name| name.to_str()) {
        if is_root_bus(name) {
            functions.clear();
        }
        if let Some(address) = PciAddress::parse(name) {
            functions.push(address);
        }
    }
    functions
}

fn read_function(folder: &Path) -> Function {
    let path = functions_on_path(folder);
    let mut function = Function {
        class: read_class(folder),
        parent: path.iter().nth_back(1).copied(),
        virtual_function: files::exists(&folder.join("physfn")),
        link: read_link_state(folder, "current"),
        max_link: read_link_state(folder, "max"),
        numa_node: read_number(folder.join("numa_node")),
        ..Function::default()
    };
    let is_express = function.link.width.is_some();
    if is_express {
        function.port_type = Some(PortType::inferred(function.class, path.len()));
    }
    if let Some(space) = files::read_bytes(&folder.join("config"), CONFIG_SPACE_BYTES) {
        config::decode(&space, &mut function);
    }
    function
}

/// The file reads as `0x010802`: base class, subclass and programming interface.
fn read_class(folder: &Path) -> Option<u16> {
    let text = read(folder.join("class"))?;
    u16::from_str_radix(text.get(2..6)?, 16).ok()
}

/// `prefix` is `current` or `max`.
fn read_link_state(folder: &Path, prefix: &str) -> LinkState {
    let first_number = |name: &str| {
        let text = read(folder.join(format!("{prefix}_link_{name}")))?;
        plain(text.split(' ').next()?)
    };
    let speed = first_number("speed").map(|gigatransfers| gigatransfers * 1e9);
    LinkState { speed, width: first_number("width") }
}
