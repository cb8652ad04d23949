//! What a finding is about, and how a report names it.

use std::fmt;

use serde::Serialize;

use super::words::{printable, spaced};
use crate::engine;
use crate::model::{EntityKey, kind};

/// An entity that a rule was checked on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Subject {
    /// Such as `disk`, `job` or `pci_device`.
    pub kind: String,
    /// Such as `nvme0n1`.
    pub id: String,
    /// Which run, from 1, where the inputs hold several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<usize>,
}

impl Subject {
    pub(crate) fn of(entity: &EntityKey, run: Option<usize>) -> Self {
        Self { kind: entity.kind.clone(), id: entity.id(), run }
    }

    /// `runs` is how many runs the inputs hold.
    pub(super) fn new(subject: &engine::Subject, runs: usize) -> Self {
        Self::of(&subject.entity, (runs > 1).then_some(subject.run + 1))
    }

    pub(super) fn is(&self, entity: &EntityKey) -> bool {
        self.kind == entity.kind && self.id == entity.id()
    }

    /// Its name within a sentence. An id that only stands in for a name, as in "host host" and
    /// "cores all", is left out.
    pub(super) fn in_words(&self) -> String {
        let noun = kind_noun(&self.kind);
        let id = printable(&self.id);
        // In a fleet, an id starts with its host's name.
        let host = id.rsplit_once('/').map(|(host, _)| host);
        let name = match (self.kind.as_str(), host, self.run) {
            (kind::HOST, Some(host), _) => format!("host {host}"),
            (kind::WORKLOAD | kind::EXPERIMENT, Some(host), _) => format!("the {noun} on {host}"),
            (kind::EXPERIMENT, None, Some(number)) => return format!("run {number}"),
            (kind::WORKLOAD | kind::EXPERIMENT, None, _) => format!("the {noun}"),
            _ if id == self.kind => format!("the {noun}"),
            (kind::SOCKET, ..) if id == EntityKey::ALL => "all sockets".into(),
            (kind::CORES, ..) if id == EntityKey::ALL => "all cores".into(),
            (kind::CORES, ..) => format!("the cores ({id})"),
            _ if self.id_is_enough() => id,
            _ => format!("{noun} {id}"),
        };
        name + &run_suffix(self.run)
    }

    fn id_is_enough(&self) -> bool {
        [kind::DISK, kind::PCI_DEVICE, kind::EXPERIMENT, kind::HOST, kind::MEMBER]
            .contains(&self.kind.as_str())
    }
}

/// JUnit's test cases are named with this, and CI services track a case by its name.
impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = printable(&self.id);
        let name = match (self.kind.as_str(), id.rsplit_once('/')) {
            (kind::WORKLOAD, Some((host, _))) => format!("the workload on {host}"),
            (kind::WORKLOAD, None) => "the workload".into(),
            _ if self.id_is_enough() => id,
            (kind, _) => format!("{kind} {id}"),
        };
        write!(formatter, "{name}{}", run_suffix(self.run))
    }
}

/// What a sentence calls an entity of this kind.
pub fn kind_noun(kind: &str) -> String {
    match kind {
        kind::EXPERIMENT => "run".into(),
        kind::PCI_DEVICE => "PCI device".into(),
        kind::NIC => "interface".into(),
        kind::RDMA_PORT => "RDMA port".into(),
        kind::IO_PORT => "I/O port".into(),
        kind::CPU => "CPU".into(),
        other => printable(&spaced(other)),
    }
}

/// `number` counts from 1.
pub fn run_suffix(number: Option<usize>) -> String {
    match number {
        Some(number) => format!(" (run {number})"),
        None => String::new(),
    }
}
