//! PCI functions, from lspci or from sysfs, and the tree that they form.

pub mod config;

use std::collections::{HashMap, HashSet};

use crate::model::{EntityKey, Observations, PciAddress, kind, metric, relation};

/// The transfers a second of each generation, from Gen 1 on.
const GENERATION_SPEEDS: [f64; 6] = [2.5e9, 5e9, 8e9, 16e9, 32e9, 64e9];
/// A port that has no link reads as 63 or 255 lanes wide.
const MAX_LANES: f64 = 32.0;
const BRIDGE_CLASS: u16 = 0x0604;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortType {
    Endpoint,
    Upstream,
    Downstream,
    Root,
    Bridge,
    Integrated,
}

impl PortType {
    /// Only root may read a port's type. But below a root port, which has depth 1, the upstream
    /// and downstream ports of switches alternate.
    pub fn inferred(class: Option<u16>, depth: usize) -> Self {
        let is_bridge = class == Some(BRIDGE_CLASS);
        match (is_bridge, depth) {
            (false, ..=1) => Self::Integrated,
            (false, _) => Self::Endpoint,
            (true, ..=1) => Self::Root,
            (true, _) if depth.is_multiple_of(2) => Self::Upstream,
            (true, _) => Self::Downstream,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Endpoint => "endpoint",
            Self::Upstream => "upstream",
            Self::Downstream => "downstream",
            Self::Root => "root",
            Self::Bridge => "bridge",
            Self::Integrated => "integrated",
        }
    }
}

/// A link's speed in transfers a second, and its lanes.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkState {
    pub speed: Option<f64>,
    pub width: Option<f64>,
}

impl LinkState {
    /// `generation` is 1 for Gen 1, which is also how a link's registers encode its speed.
    pub fn new(generation: usize, width: f64) -> Self {
        let speed = generation.checked_sub(1).and_then(|index| GENERATION_SPEEDS.get(index));
        Self { speed: speed.copied(), width: Some(width) }
    }

    fn lanes(self) -> Option<f64> {
        self.width.filter(|&width| width <= MAX_LANES)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub description: Option<String>,
    /// The base class and the subclass. For example, 0x0108 is NVMe.
    pub class: Option<u16>,
    pub port_type: Option<PortType>,
    pub parent: Option<PciAddress>,
    /// For a bridge, the bus below it.
    pub secondary_bus: Option<u8>,
    pub virtual_function: bool,
    pub link: LinkState,
    pub max_link: LinkState,
    pub max_payload: Option<f64>,
    pub max_payload_supported: Option<f64>,
    pub max_read_request: Option<f64>,
    pub numa_node: Option<u32>,
}

/// Adds each function's figures and its place in the tree.
pub fn add_functions(observations: &mut Observations, functions: &[(PciAddress, Function)]) {
    let tree = Tree::of(functions);
    for (address, function) in functions {
        let entity = address.entity();
        let bus = Bus::of(*address);
        let parent = function.parent.or_else(|| tree.bridge_above.get(&bus).copied());
        if let Some(parent) = parent {
            observations.link(&entity, relation::PARENT, &parent.entity());
        }
        let is_on_root_bus =
            parent.is_none() && (bus.number == 0 || tree.root_buses.contains(&bus));
        if is_on_root_bus {
            observations.flag(&entity, metric::ON_ROOT_BUS, true);
        } else if let Some(primary) = tree.primary_function(*address, function) {
            observations.link(&entity, relation::PRIMARY, &primary.entity());
        }
        function.add_to(observations, &entity);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bus {
    domain: u32,
    number: u8,
}

impl Bus {
    fn of(address: PciAddress) -> Self {
        Self { domain: address.domain, number: address.bus }
    }
}

/// What all the functions together say about the buses.
#[derive(Default)]
struct Tree {
    bridge_above: HashMap<Bus, PciAddress>,
    /// The buses that have a root port on them.
    root_buses: HashSet<Bus>,
    addresses: HashSet<PciAddress>,
}

impl Tree {
    fn of(functions: &[(PciAddress, Function)]) -> Self {
        let mut tree = Self::default();
        for (address, function) in functions {
            tree.addresses.insert(*address);
            if let Some(number) = function.secondary_bus
                && number > address.bus
            {
                tree.bridge_above.insert(Bus { domain: address.domain, number }, *address);
            }
            if function.port_type == Some(PortType::Root) {
                tree.root_buses.insert(Bus::of(*address));
            }
        }
        tree
    }

    /// The first function of the same card, unless this is the first. Below a link there is only
    /// one card, whose function numbers may spill over into the device number.
    fn primary_function(&self, address: PciAddress, function: &Function) -> Option<PciAddress> {
        let is_below_link =
            matches!(function.port_type, None | Some(PortType::Endpoint | PortType::Upstream));
        let primary = PciAddress { device: 0, function: 0, ..address };
        if !is_below_link || primary == address {
            return None;
        }
        self.addresses.get(&primary).copied()
    }
}

impl Function {
    fn add_to(&self, observations: &mut Observations, entity: &EntityKey) {
        observations.text(entity, metric::DESCRIPTION, self.description.as_deref());
        observations.text(entity, metric::CLASS, self.class.map(class_name));
        observations.text(entity, metric::PORT_TYPE, self.port_type.map(PortType::name));
        if self.virtual_function {
            observations.flag(entity, metric::VIRTUAL_FUNCTION, true);
        }
        observations.number(entity, metric::LINK_SPEED, self.link.speed);
        observations.number(entity, metric::LINK_WIDTH, self.link.lanes());
        observations.number(entity, metric::MAX_LINK_SPEED, self.max_link.speed);
        let max_lanes = self.max_link.lanes().filter(|&lanes| lanes > 0.0);
        observations.number(entity, metric::MAX_LINK_WIDTH, max_lanes);
        observations.number(entity, metric::MAX_PAYLOAD, self.max_payload);
        observations.number(entity, metric::MAX_PAYLOAD_SUPPORTED, self.max_payload_supported);
        observations.number(entity, metric::MAX_READ_REQUEST, self.max_read_request);
        if let Some(node) = self.numa_node {
            observations.number(entity, metric::NUMA_NODE, f64::from(node));
            observations.link(entity, relation::NODE, &EntityKey::new(kind::NODE, node));
        }
    }
}

fn class_name(class: u16) -> &'static str {
    match class.to_be_bytes() {
        [0x01, 0x08] => "nvme",
        [0x01, _] => "storage",
        [0x02, _] => "network",
        [0x03, _] => "display",
        [0x06, 0x04] => "bridge",
        _ => "other",
    }
}
