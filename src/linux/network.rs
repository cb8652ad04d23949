//! Network interfaces and RDMA ports under `/sys/class`, and the PCI functions that they belong to.

use std::path::{Path, PathBuf};

use super::files;
use super::sysfs::pci_function_of;
use super::{list, read, read_number};
use crate::model::number::plain;
use crate::model::{EntityKey, Observations, kind, metric, relation};

/// The drivers of virtual cards, whose speed is made up.
const VIRTUAL_DRIVERS: [&str; 5] = ["virtio_net", "vmxnet3", "hv_netvsc", "e1000", "vif"];
const BYTES_A_MEGABIT: f64 = 1e6 / 8.0;
const BYTES_A_GIGABIT: f64 = 1e9 / 8.0;

pub struct RdmaPort {
    pub entity: EntityKey,
    folder: PathBuf,
}

/// The interfaces that have a device of their own and are not down.
pub fn physical_interfaces(root: &Path) -> Vec<String> {
    let class = root.join("sys/class/net");
    let mut names = list(&class);
    names.retain(|name| {
        let folder = class.join(name);
        files::exists(&folder.join("device"))
            && read(folder.join("operstate")).as_deref() != Some("down")
    });
    names
}

pub fn add_interface(root: &Path, name: &str, observations: &mut Observations) {
    let folder = root.join("sys/class/net").join(name);
    let nic = EntityKey::new(kind::NIC, name);
    let positive_number = |file| read_number::<f64>(folder.join(file)).filter(|&value| value > 0.0);

    let driver = driver_name(&folder);
    observations.text(&nic, metric::DRIVER, driver.as_deref());
    observations.number(&nic, metric::MTU, positive_number("mtu"));
    let is_hardware = driver.is_some_and(|driver| !VIRTUAL_DRIVERS.contains(&driver.as_str()));
    if is_hardware && let Some(megabits) = positive_number("speed") {
        observations.number(&nic, metric::SPEED, megabits * BYTES_A_MEGABIT);
    }
    link_to_pci(&folder, &nic, observations);
}

fn driver_name(interface_folder: &Path) -> Option<String> {
    let driver = files::link_target(&interface_folder.join("device/driver"))?;
    driver.file_name()?.to_str().map(str::to_owned)
}

fn link_to_pci(folder: &Path, nic: &EntityKey, observations: &mut Observations) {
    if let Some(address) = pci_function_of(&folder.join("device")) {
        observations.link(nic, relation::PCI, &address.entity());
    }
}

/// Describes each port and links it to its interface. Where a port has no interface, its RDMA
/// device stands for one.
pub fn add_rdma_ports(root: &Path, observations: &mut Observations) -> Vec<RdmaPort> {
    let class = root.join("sys/class/infiniband");
    let mut ports = Vec::new();
    for device in list(&class) {
        let device_folder = class.join(&device);
        for (index, number) in list(device_folder.join("ports")).iter().enumerate() {
            let port = RdmaPort {
                entity: EntityKey::new(kind::RDMA_PORT, format!("{device}/{number}")),
                folder: device_folder.join("ports").join(number),
            };
            port.add_file("link_layer", observations);
            port.add_file("state", observations);
            // Software RDMA has no device, and makes its rate up.
            if files::exists(&device_folder.join("device")) {
                port.add_file("rate", observations);
            }

            let interface = read(port.folder.join("gid_attrs/ndevs/0"))
                .or_else(|| read(device_folder.join("parent")))
                .or_else(|| list(device_folder.join("device/net")).into_iter().nth(index));
            if let Some(name) = &interface {
                add_interface(root, name, observations);
            }
            let nic = EntityKey::new(kind::NIC, interface.as_ref().unwrap_or(&device));
            link_to_pci(&device_folder, &nic, observations);
            observations.link(&port.entity, relation::NIC, &nic);
            ports.push(port);
        }
    }
    ports
}

impl RdmaPort {
    /// Its running totals, under the driver's own names.
    pub fn counters(&self) -> Vec<(String, u64)> {
        let mut counters = Vec::new();
        for folder in [self.folder.join("counters"), self.folder.join("hw_counters")] {
            for name in list(&folder) {
                if !is_level(&name)
                    && let Some(count) = read_number(folder.join(&name))
                {
                    counters.push((name, count));
                }
            }
        }
        counters
    }

    fn add_file(&self, file: &str, observations: &mut Observations) {
        if let Some(text) = read(self.folder.join(file)) {
            add_port_file(observations, &self.entity, file, &text);
        }
    }
}

/// Whether one of a driver's counters goes up and down, and so is not a running total.
pub fn is_level(counter: &str) -> bool {
    ["lifespan", "outbound_pci_stalled_rd", "outbound_pci_stalled_wr"].contains(&counter)
        || counter.starts_with("active_")
        || counter.starts_with("watermark_")
        || counter.ends_with("_available")
}

/// Adds what one of the files in an RDMA port's folder says.
pub fn add_port_file(observations: &mut Observations, port: &EntityKey, file: &str, text: &str) {
    match file {
        "rate" => {
            // It reads as `100 Gb/sec (4X EDR)`.
            if let Some(gigabits) = text.split(' ').next().and_then(plain) {
                observations.number(port, metric::SPEED, gigabits * BYTES_A_GIGABIT);
            }
        }
        "link_layer" => observations.text(port, metric::LINK_LAYER, text),
        "state" => observations.flag(port, metric::IS_UP, text.contains("ACTIVE")),
        _ => {}
    }
}
