//! The kernel's performance monitoring units (PMUs), and how each encodes an event.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{cpu_list, integer, list, read, read_number};

/// The fields of `perf_event_attr` that select an event.
const CONFIG_FIELDS: [&str; 3] = ["config", "config1", "config2"];

pub struct Pmu {
    pub name: String,
    /// The value for `perf_event_attr.type`.
    pub perf_type: u32,
    /// One CPU on each die. A core's PMU follows threads, and lists none.
    pub cpus: Vec<u32>,
    folder: PathBuf,
    /// For each term, the bits that hold it, as in `config:0-7`.
    formats: BTreeMap<String, String>,
}

impl Pmu {
    /// The PMUs that are called `family` or `family_N`, in order. That leaves out the free-running
    /// ones.
    pub fn units(root: &Path, family: &str) -> Vec<Self> {
        let devices = root.join("sys/bus/event_source/devices");
        let mut names = list(&devices);
        names.retain(|name| unit_number(name, family).is_some());
        names.sort_by_key(|name| unit_number(name, family));
        names.into_iter().filter_map(|name| Self::read(&devices, name)).collect()
    }

    fn read(devices: &Path, name: String) -> Option<Self> {
        let folder = devices.join(&name);
        let mut formats = BTreeMap::new();
        for term in list(folder.join("format")) {
            if let Some(format) = read(folder.join("format").join(&term)) {
                formats.insert(term, format);
            }
        }
        let perf_type = read_number(folder.join("type"))?;
        let cpus = cpu_list(&read(folder.join("cpumask")).unwrap_or_default());
        Some(Self { name, perf_type, cpus, folder, formats })
    }

    /// The number at the end of its name.
    pub fn number(&self) -> Option<u32> {
        self.name.rsplit_once('_')?.1.parse().ok()
    }

    /// Whether the kernel says which root bus this I/O unit serves.
    pub fn knows_buses(&self) -> bool {
        list(&self.folder).iter().any(|name| name.starts_with("die"))
    }

    /// The root bus that this I/O unit serves on a die, as in `0000:3a`.
    pub fn root_bus(&self, die: usize) -> Option<String> {
        read(self.folder.join(format!("die{die}")))
    }

    /// Turns terms such as `event=0xd4,umask=0x04` into `config`, `config1` and `config2`.
    /// A term without a value is the kernel's alias for other terms, or else a flag.
    pub fn encode(&self, terms: &str) -> Result<[u64; 3], String> {
        let mut config = [0; 3];
        for written in terms.split(',').map(str::trim) {
            let alias = self.alias(written);
            for term in alias.as_deref().unwrap_or(written).split(',') {
                self.encode_term(term, &mut config)?;
            }
        }
        Ok(config)
    }

    fn alias(&self, term: &str) -> Option<String> {
        if term.contains(['=', '/']) {
            return None;
        }
        read(self.folder.join("events").join(term))
    }

    fn encode_term(&self, term: &str, config: &mut [u64; 3]) -> Result<(), String> {
        let (name, value) = term.split_once('=').unwrap_or((term, "1"));
        let mut value = integer(value).ok_or_else(|| format!("`{term}` has no number"))?;
        let (field, bits) =
            self.bits_of(name).ok_or_else(|| format!("{} has no `{name}`", self.name))?;
        for bit in bits {
            config[field] &= !(1 << bit);
            config[field] |= (value & 1) << bit;
            value >>= 1;
        }
        if value != 0 {
            // The kernel would drop the other bits, and count some other event.
            return Err(format!("`{term}` does not fit {}", self.name));
        }
        Ok(())
    }

    /// The index of the field that holds a term, and the term's bits in it, the lowest first.
    fn bits_of(&self, term: &str) -> Option<(usize, Vec<u32>)> {
        let (field, bits) = match self.formats.get(term) {
            Some(format) => format.split_once(':')?,
            None => (term, "0-63"), // The term may be a whole field, such as `config1`.
        };
        let index = CONFIG_FIELDS.iter().position(|&name| name == field)?;
        // Bits are listed in the same way as CPUs.
        let mut bits = cpu_list(bits);
        bits.retain(|&bit| bit < u64::BITS);
        Some((index, bits))
    }
}

fn unit_number(name: &str, family: &str) -> Option<u32> {
    match name.strip_prefix(family)? {
        "" => Some(0),
        suffix => suffix.strip_prefix('_')?.parse().ok(),
    }
}
