//! hwloc's XML, as `lstopo machine.xml` saves it: the sockets, the NUMA nodes and the PCI tree.

use roxmltree::{Document, Node, ParsingOptions};

use super::{ParseError, Runs};
use crate::linux::pci::{Function, PortType, add_functions};
use crate::model::number::plain;
use crate::model::{EntityKey, Observations, PciAddress, kind, metric, relation};

const START: &str = "<topology";
const END: &str = "</topology>";
/// The parser recurses, and no machine's parts lie deeper than this.
const MAX_DEPTH: usize = 64;
const GIGABYTE: f64 = 1e9;
const BITS_IN_A_GROUP: usize = 32;

pub fn detect(text: &str) -> bool {
    text.contains(START) && text.contains("<object type=\"Machine\"")
}

pub fn read(text: &str) -> Runs {
    let start = text.find(START).unwrap_or(0);
    let xml = &text[start
        ..text.rfind(END).filter(|&end| end > start).map_or(text.len(), |end| end + END.len())];
    let refusal = |line: usize, cause: String| {
        let line = text[..start].matches('\n').count() + line;
        ParseError::at(
            line,
            format!("the XML is not valid: {cause}"),
            "save it again: lstopo machine.xml",
        )
    };
    if is_too_deep(xml) {
        return Err(refusal(1, format!("it is nested more than {MAX_DEPTH} deep")));
    }
    let document = Document::parse_with_options(xml, ParsingOptions::default())
        .map_err(|error| refusal(error.pos().row as usize, error.to_string()))?;
    let objects: Vec<Node<'_, '_>> =
        document.descendants().filter(|node| node.has_tag_name("object")).collect();
    let mut observations = Observations::new("hwloc");
    add_machine(&objects, &mut observations);
    add_pci(&objects, &mut observations);
    Ok(vec![observations])
}

fn is_too_deep(xml: &str) -> bool {
    let mut depth: usize = 0;
    xml.split('<').skip(1).any(|tag| {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.trim_end().ends_with("/>") {
            depth += 1;
        }
        depth > MAX_DEPTH
    })
}

fn is(object: Node<'_, '_>, types: &[&str]) -> bool {
    object.attribute("type").is_some_and(|name| types.contains(&name))
}

fn info<'d>(object: Node<'d, '_>, name: &str) -> Option<&'d str> {
    let entry = object
        .children()
        .find(|child| child.attribute("name") == Some(name) && child.has_tag_name("info"))?;
    Some(entry.attribute("value")?.trim())
}

fn number(object: Node<'_, '_>, attribute: &str) -> Option<f64> {
    plain(object.attribute(attribute)?)
}

fn add_machine(objects: &[Node<'_, '_>], observations: &mut Observations) {
    let all =
        |types: &'static [&str]| objects.iter().copied().filter(move |&object| is(object, types));
    let count = |types| Some(all(types).count() as f64).filter(|&count| count > 0.0);
    let first_info = |name| objects.iter().find_map(|&object| info(object, name));
    let host = EntityKey::host();
    observations.text(&host, metric::PRODUCT, first_info("DMIProductName"));
    observations.text(&host, metric::CPU_MODEL, first_info("CPUModel"));
    observations.number(&host, metric::CPU_FAMILY, first_info("CPUFamilyNumber").and_then(plain));
    let model_number = first_info("CPUModelNumber").and_then(plain);
    observations.number(&host, metric::CPU_MODEL_NUMBER, model_number);
    observations.number(&host, metric::CPUS, count(&["PU"]));
    observations.number(&host, metric::SOCKETS, count(&["Package", "Socket"]));
    observations.number(&host, metric::NODES, count(&["NUMANode"]));
    let sizes = all(&["NUMANode", "Machine"]).filter_map(|object| number(object, "local_memory"));
    observations.number(&host, metric::MEMORY, sizes.reduce(|sum, size| sum + size));
    for node in all(&["NUMANode"]) {
        let Some(id) = node.attribute("os_index") else { continue };
        let entity = EntityKey::new(kind::NODE, id);
        observations.number(&entity, metric::MEMORY, number(node, "local_memory"));
        let cpus = node.attribute("cpuset").map(|set| members(set).len() as f64);
        observations.number(&entity, metric::CPU_COUNT, cpus);
    }
}

/// The numbers in a set such as `0x000000ff,0xffff0000`, whose last group holds the lowest.
fn members(set: &str) -> Vec<usize> {
    let mut members = Vec::new();
    for (index, group) in set.rsplit(',').enumerate() {
        let bits = u32::from_str_radix(group.trim_start_matches("0x"), 16).unwrap_or(0);
        let set_bits = (0..BITS_IN_A_GROUP).filter(|bit| bits >> bit & 1 == 1);
        members.extend(set_bits.map(|bit| index * BITS_IN_A_GROUP + bit));
    }
    members
}

fn address_of(object: Node<'_, '_>) -> Option<PciAddress> {
    PciAddress::parse(object.attribute("pci_busid")?)
}

fn add_pci(objects: &[Node<'_, '_>], observations: &mut Observations) {
    let mut functions = Vec::new();
    for &object in objects {
        let Some(address) = address_of(object) else { continue };
        functions.push((address, function_of(object)));
        let gigabytes = number(object, "pci_link_speed").filter(|&gigabytes| gigabytes > 0.0);
        let bandwidth = gigabytes.map(|gigabytes| gigabytes * GIGABYTE);
        observations.number(&address.entity(), metric::STATED_BANDWIDTH, bandwidth);
        for device in object.children().filter(|&child| is(child, &["OSDev"])) {
            add_device(device, address, observations);
        }
    }
    add_functions(observations, &functions);
}

fn function_of(object: Node<'_, '_>) -> Function {
    let above: Vec<PciAddress> = object.ancestors().skip(1).filter_map(address_of).collect();
    let class =
        object.attribute("pci_type").and_then(|text| u16::from_str_radix(text.get(..4)?, 16).ok());
    let nodes = object.ancestors().find_map(|ancestor| ancestor.attribute("nodeset")).map(members);
    Function {
        description: object.attribute("name").or_else(|| info(object, "PCIDevice")).map(Into::into),
        port_type: Some(PortType::inferred(class, above.len() + 1)),
        parent: above.first().copied(),
        // A device that is equally near to several nodes belongs to none.
        numa_node: nodes.filter(|nodes| nodes.len() == 1).map(|nodes| nodes[0] as u32),
        class,
        ..Function::default()
    }
}

/// Only a disk has a device number, and only an interface a hardware address.
fn add_device(device: Node<'_, '_>, function: PciAddress, observations: &mut Observations) {
    let Some(name) = device.attribute("name") else { return };
    if info(device, "LinuxDeviceID").is_some() {
        let disk = EntityKey::new(kind::DISK, name);
        observations.text(&disk, metric::MODEL, info(device, "Model"));
        observations.flag(&disk, metric::LISTED, true);
        observations.link(&disk, relation::PCI, &function.entity());
    } else if info(device, "Address").is_some() {
        observations.link(&EntityKey::new(kind::NIC, name), relation::PCI, &function.entity());
    }
}
