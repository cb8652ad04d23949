//! `lspci -vv`, with or without names, domains and hex dumps.

use std::collections::HashSet;

use crate::import::{ParseError, Runs, command_line, numbered};
use crate::linux::pci::{Function, LinkState, PortType, add_functions, config};
use crate::model::number::{after, number_after, plain};
use crate::model::{EntityKey, Note, Observations, PciAddress, metric};

const LINES_SEARCHED: usize = 2000;
/// No label is longer than `Capabilities`. A colon that comes later belongs to a field.
const MAX_LABEL_LENGTH: usize = "Capabilities".len();
/// A line of a hex dump begins with its offset, which has two or three digits.
const MAX_OFFSET_DIGITS: usize = 3;
/// `-x` dumps the header of the configuration space, and `-xxx` its capabilities too.
const DUMP_SIZES: [usize; 2] = [64, 256];

/// Only a virtual machine has devices with these words in their names.
const EMULATED_DEVICES: [&str; 6] =
    ["QEMU", "Virtio ", "VMware ", "Hyper-V", "VirtualBox", "440FX"];

/// How the name of a class begins, and the class's code.
const CLASSES: [(&str, u16); 12] = [
    ("Non-Volatile memory", 0x0108),
    ("SATA", 0x0106),
    ("RAID", 0x0104),
    ("Serial Attached SCSI", 0x0107),
    ("SCSI", 0x0100),
    ("Ethernet", 0x0200),
    ("Infiniband", 0x0207),
    ("Network", 0x0280),
    ("VGA", 0x0300),
    ("3D", 0x0302),
    ("Display", 0x0380),
    ("PCI bridge", 0x0604),
];
const UNCLASSIFIED: u16 = 0x0000;
const FIRST_UNNAMED_DOMAIN: u32 = 0xf000_0000;

/// Words in the line of the PCI Express capability, and the type that they mean.
const PORT_TYPES: [(&str, PortType); 5] = [
    ("Root Complex", PortType::Integrated),
    ("Root Port", PortType::Root),
    ("Upstream", PortType::Upstream),
    ("Downstream", PortType::Downstream),
    ("Endpoint", PortType::Endpoint),
];

pub fn detect(text: &str) -> bool {
    let mut headings = text.lines().take(LINES_SEARCHED).filter_map(Heading::parse);
    text.contains("LnkSta:") || headings.any(|heading| heading.has_familiar_class())
}

pub fn read(text: &str) -> Runs {
    let functions = parse_functions(text)?;
    let mut observations = Observations::new("lspci");
    if functions.iter().any(|(_, function)| is_emulated(function)) {
        observations.flag(&EntityKey::host(), metric::VIRTUAL, true);
    }
    if functions.iter().all(|(_, function)| function.link.width.is_none()) {
        observations.note(Note::caveat(
            "lspci's output has no link states. It prints them only for root: sudo lspci -vv",
        ));
    }
    add_functions(&mut observations, &functions);
    name_by_order(&mut observations);
    Ok(vec![observations])
}

fn parse_functions(text: &str) -> Result<Vec<(PciAddress, Function)>, ParseError> {
    let mut devices: Vec<Device<'_>> = Vec::new();
    let mut addresses = HashSet::new();
    // The device that a saved command line asks for.
    let mut selected = None;
    for (line_number, line) in numbered(text) {
        if let Some(heading) = Heading::parse(line) {
            if !addresses.insert(heading.address) {
                let message = format!("{} is listed a second time", heading.address);
                let help =
                    "keep one listing of each device in a file: the one taken during the run";
                return Err(ParseError::at(line_number, message, help));
            }
            devices.push(Device::new(&heading));
            continue;
        }
        if begins_unnamed_device(line, devices.last()) {
            let address = selected.take().unwrap_or_else(|| unnamed_address(devices.len()));
            devices.push(Device::unnamed(address));
        }
        if let Some(words) = command_line::arguments(line, &["lspci"]) {
            selected =
                words.iter().find_map(|word| PciAddress::parse(word.trim_start_matches("-s")));
        } else if let Some(device) = devices.last_mut()
            && device.read_line(line.trim()).is_none()
        {
            return Err(ParseError::damaged(line_number, "a speed and a width", line));
        }
    }
    // A port above a narrower card looks downgraded too, so several links must say so themselves.
    let is_alone = devices.len() == 1;
    for device in devices.iter_mut().filter(|device| !device.has_heading) {
        let may_be_port = !is_alone && !device.says_downgraded;
        device.function.port_type.get_or_insert(if may_be_port {
            PortType::Bridge
        } else {
            PortType::Endpoint
        });
    }
    Ok(devices.into_iter().map(|device| (device.address, device.function)).collect())
}

/// `lspci -vv | grep Lnk` leaves out the headings, so each link's first line begins a device.
fn begins_unnamed_device(line: &str, current: Option<&Device<'_>>) -> bool {
    let line = line.trim_start();
    let function = current.map(|device| &device.function);
    let has_state = function.is_none_or(|function| function.link.width.is_some());
    let has_limits = function.is_some_and(|function| function.max_link.width.is_some());
    (line.starts_with("LnkCap:") && (has_state || has_limits))
        || (line.starts_with("LnkSta:") && has_state)
}

/// Each such device gets a domain of its own, which no machine has.
fn unnamed_address(index: usize) -> PciAddress {
    PciAddress {
        domain: FIRST_UNNAMED_DOMAIN.saturating_add(index as u32),
        bus: 1,
        device: 0,
        function: 0,
    }
}

/// A made-up address would mislead, so such devices go by their order.
fn name_by_order(observations: &mut Observations) {
    for reading in &mut observations.readings {
        let address = PciAddress::parse(&reading.entity.key);
        if let Some(index) =
            address.and_then(|address| address.domain.checked_sub(FIRST_UNNAMED_DOMAIN))
        {
            reading.entity.key = format!("link {}", index + 1);
        }
    }
}

fn is_emulated(function: &Function) -> bool {
    let description = function.description.as_deref().unwrap_or_default();
    EMULATED_DEVICES.iter().any(|word| description.contains(word))
}

/// A device's first line: `3b:00.0 Class name: Description (rev 01)`.
struct Heading<'text> {
    address: PciAddress,
    class: &'text str,
    description: &'text str,
}

impl<'text> Heading<'text> {
    fn parse(line: &'text str) -> Option<Self> {
        let (address, rest) = line.trim_start().split_once(' ')?;
        // This cheap test rules out most lines of other tools.
        if !matches!(address.as_bytes(), [.., b'.', _]) {
            return None;
        }
        let (class, mut description) = rest.split_once(": ")?;
        for ending in [" (rev ", " (prog-if "] {
            if let Some((before, _)) = description.split_once(ending) {
                description = before;
            }
        }
        Some(Self { address: PciAddress::parse(address)?, class, description: description.trim() })
    }

    fn has_familiar_class(&self) -> bool {
        self.class.ends_with("controller")
            || self.class.ends_with("bridge")
            || self.class_code().is_some()
    }

    /// With `-n` the class is its code, and with `-nn` the code follows its name in brackets.
    fn class_code(&self) -> Option<u16> {
        let last_word = self.class.trim_end_matches(']').rsplit(['[', ' ']).next()?;
        if last_word.len() == 4
            && let Ok(code) = u16::from_str_radix(last_word, 16)
        {
            return Some(code);
        }
        let (_, code) = CLASSES.iter().find(|(name, _)| self.class.starts_with(name))?;
        Some(*code)
    }
}

/// A device whose lines are being read.
struct Device<'text> {
    address: PciAddress,
    function: Function,
    /// The last label, such as `DevCtl`. A register's fields go on over lines that have none.
    register: &'text str,
    /// As much of the hex dump as has been read.
    config_space: Vec<u8>,
    has_heading: bool,
    says_downgraded: bool,
}

impl<'text> Device<'text> {
    fn new(heading: &Heading<'_>) -> Self {
        let function = Function {
            description: Some(heading.description.into()),
            class: Some(heading.class_code().unwrap_or(UNCLASSIFIED)),
            virtual_function: heading.description.contains("Virtual Function"),
            ..Function::default()
        };
        Self { function, has_heading: true, ..Self::unnamed(heading.address) }
    }

    fn unnamed(address: PciAddress) -> Self {
        Self {
            address,
            function: Function::default(),
            register: "",
            config_space: Vec::new(),
            has_heading: false,
            says_downgraded: false,
        }
    }

    /// Gives `None` for a link's line that cannot be read.
    fn read_line(&mut self, line: &'text str) -> Option<()> {
        let (label, fields) = match line.split_once(':') {
            Some((label, fields)) if label.len() <= MAX_LABEL_LENGTH => (label, fields),
            _ => ("", line),
        };
        if self.is_next_offset(label) {
            self.read_dump(fields);
            return Some(());
        }
        if !label.is_empty() {
            self.register = label;
        }
        self.says_downgraded |= fields.contains("(downgraded)");
        let function = &mut self.function;
        match label {
            "LnkCap" => function.max_link = parse_link(fields)?,
            "LnkSta" => function.link = parse_link(fields)?,
            "NUMA node" => function.numa_node = fields.trim().parse().ok(),
            "Flags" => {
                let node = after(fields, "NUMA node ").and_then(|node| node.parse().ok());
                function.numa_node = node.or(function.numa_node);
            }
            "Bus" => {
                let bus = after(fields, "secondary=").unwrap_or_default();
                function.secondary_bus = u8::from_str_radix(bus, 16).ok();
            }
            "Capabilities" if fields.contains("] Express ") => {
                function.port_type = Some(port_type(fields));
            }
            _ => self.read_payload_sizes(fields),
        }
        Some(())
    }

    fn read_payload_sizes(&mut self, fields: &str) {
        let function = &mut self.function;
        let max_payload = number_after(fields, "MaxPayload ");
        if self.register == "DevCap" && max_payload.is_some() {
            function.max_payload_supported = max_payload;
        } else if self.register == "DevCtl" && fields.contains("MaxPayload") {
            function.max_payload = max_payload;
            function.max_read_request = number_after(fields, "MaxReadReq ");
        }
    }

    /// Whether a label is the offset at which the hex dump goes on.
    fn is_next_offset(&self, label: &str) -> bool {
        label.len() <= MAX_OFFSET_DIGITS
            && usize::from_str_radix(label, 16) == Ok(self.config_space.len())
    }

    fn read_dump(&mut self, hex: &str) {
        let bytes = hex.split_whitespace().filter_map(|byte| u8::from_str_radix(byte, 16).ok());
        self.config_space.extend(bytes);
        if DUMP_SIZES.contains(&self.config_space.len()) {
            config::decode(&self.config_space, &mut self.function);
        }
    }
}

fn port_type(capability: &str) -> PortType {
    let known = PORT_TYPES.iter().find(|(words, _)| capability.contains(words));
    known.map_or(PortType::Bridge, |&(_, port_type)| port_type)
}

/// Reads `Speed 16GT/s (downgraded), Width x2`. A virtual function's speed is `unknown`.
fn parse_link(fields: &str) -> Option<LinkState> {
    let speed = match after(fields, "Speed ")? {
        "unknown" => None,
        speed => Some(plain(speed.strip_suffix("GT/s")?)? * 1e9),
    };
    Some(LinkState { speed, width: Some(number_after(fields, "Width x")?) })
}
