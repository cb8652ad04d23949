//! What one source said, by name, before it is checked against the vocabulary.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::clock::Clock;
use super::name_types::{MetricName, RelationName};
use super::names::kind;
use super::note::Note;
use super::pci_address::PciAddress;
use super::series::{Data, Quality};
use super::stacks::Stacks;
use super::unit::Unit;

/// An entity's identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntityKey {
    /// Empty for the run's own host.
    pub host: String,
    /// The id of its kind, such as `pci_device`.
    pub kind: String,
    /// What tells it from the others of its kind on its host.
    pub key: String,
}

impl EntityKey {
    /// The key of an entity that stands for every one of its kind together.
    pub const ALL: &str = "all";
    /// The keys of an interface and of an NVMe drive whose source does not name them.
    pub const UNNAMED_NIC: &str = "nic";
    pub const UNNAMED_NVME_DRIVE: &str = "nvme";

    pub fn new(kind: &str, key: impl ToString) -> Self {
        Self { host: String::new(), kind: kind.into(), key: key.to_string() }
    }

    /// From a user's spelling, in which a PCI address may lack its domain.
    pub fn typed(kind: &str, id: &str) -> Self {
        match PciAddress::parse(id) {
            Some(address) if kind == kind::PCI_DEVICE => address.entity(),
            _ => Self::new(kind, id),
        }
    }

    pub fn experiment() -> Self {
        Self::new(kind::EXPERIMENT, "run")
    }

    pub fn host() -> Self {
        Self::new(kind::HOST, "host")
    }

    /// The measured processes together.
    pub fn workload() -> Self {
        Self::new(kind::WORKLOAD, Self::ALL)
    }

    /// This key, or else the next of `key#2`, `key#3` and so on that is not taken.
    ///
    /// Numbers are given out in order, so it searches by halves, and thousands of them take no time.
    pub fn unused(self, taken: impl Fn(&Self) -> bool) -> Self {
        if !taken(&self) {
            return self;
        }
        let numbered =
            |number: usize| Self { key: format!("{}#{number}", self.stem()), ..self.clone() };
        let (mut in_use, mut free) = (1_usize, 2);
        while taken(&numbered(free)) {
            (in_use, free) = (free, 2 * free);
        }
        while free - in_use > 1 {
            let middle = in_use.midpoint(free);
            if taken(&numbered(middle)) { in_use = middle } else { free = middle }
        }
        numbered(free)
    }

    /// The key without its `#2`.
    pub fn stem(&self) -> &str {
        match self.key.rsplit_once('#') {
            Some((stem, suffix)) if suffix.parse::<u32>().is_ok() => stem,
            _ => &self.key,
        }
    }

    /// Whether a user means this entity by its id or by `kind:id`.
    pub fn is_called(&self, name: &str) -> bool {
        let is_its_kind =
            |kind: &str| kind.replace('_', "").eq_ignore_ascii_case(&self.kind.replace('_', ""));
        let id = match name.split_once(':') {
            Some((kind, id)) if is_its_kind(kind) => id,
            _ => name,
        };
        Self::typed(&self.kind, id).key == self.id()
    }

    /// The id that reports show.
    pub fn id(&self) -> String {
        if self.host.is_empty() { self.key.clone() } else { format!("{}/{}", self.host, self.key) }
    }
}

/// What a reading's numbers are measured in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// Base units, as importers convert to.
    Base,
    /// Base units of a unit that the source stated, which must fit the metric.
    Stated(Unit),
    /// A bare number from a user: it takes the metric's declared unit.
    Declared,
}

/// What a source gave under one name for one entity.
#[derive(Clone, Debug)]
pub struct Reading {
    pub entity: EntityKey,
    pub name: String,
    pub data: Data,
    pub scale: Scale,
    pub quality: Quality,
    /// Where a user wrote it, for errors.
    pub line: Option<usize>,
}

impl Reading {
    pub fn new(entity: &EntityKey, name: &str, data: Data) -> Self {
        Self {
            entity: entity.clone(),
            name: name.into(),
            data,
            scale: Scale::Base,
            quality: Quality::default(),
            line: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Link {
    pub from: EntityKey,
    pub relation: String,
    pub to: EntityKey,
}

/// A reading of running totals, which count nothing until an earlier one is taken from them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Snapshot {
    /// When it was taken, in seconds, by any clock that the tool's other snapshots share.
    pub at: Option<f64>,
    /// The ratios between its totals mean something even when there is no other snapshot.
    pub has_ratios: bool,
}

/// A Prometheus series.
///
/// Only the rules' table says which entity it belongs to, and whether it is a running total.
#[derive(Clone, Debug, Default)]
pub struct Labelled {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    /// Its value at each of [`Observations::scrapes`], or NaN where it has none.
    pub values: Vec<f64>,
}

impl Labelled {
    /// A label's value. It is empty if the series has no such label, as in PromQL.
    pub fn label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }

    /// The address that four labels give, whose names begin with `prefix`.
    pub fn pci_address(&self, prefix: &str) -> Option<PciAddress> {
        let [segment, bus, device, function] = ["segment", "bus", "device", "function"]
            .map(|part| self.label(&format!("{prefix}{part}")));
        PciAddress::parse(&format!("{segment}:{bus}:{device}.{function}"))
    }
}

/// The part that a source plays in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It reports what the workload itself achieved.
    Benchmark,
    /// It holds the samples of one thread of a benchmark.
    Log,
    /// It watched the machine or the program during the run.
    #[default]
    Monitor,
    /// It describes the machine, or gives its running totals at one moment.
    Snapshot,
    /// A user's own program wrote it.
    OwnNumbers,
}

/// All that one run of one tool reported.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    /// The file that it came from.
    pub source: String,
    /// Names the table in the rules that maps `events`.
    pub tool: String,
    pub role: Role,
    /// The program whose pollers it reports. This names the job if no source reports one.
    pub application: Option<&'static str>,
    /// Values under the vocabulary's names.
    pub readings: Vec<Reading>,
    /// Values under the tool's own names.
    pub events: Vec<Reading>,
    /// Values that are listed, and that no rule may rest on.
    pub unused: Vec<Reading>,
    pub labelled: Vec<Labelled>,
    /// When the labelled series were read, in seconds. It is empty for a snapshot.
    pub scrapes: Vec<f64>,
    pub links: Vec<Link>,
    /// The benchmark runs that it reports. They are its own, even if another source has runs with
    /// the same names.
    pub jobs: IndexSet<EntityKey>,
    pub stacks: Option<Arc<Stacks>>,
    /// When its time began.
    pub clock: Option<Clock>,
    /// How long the workload ran, if this is the workload's own account and not a monitor's.
    pub lasted: Option<f64>,
    /// It is set if the totals run from boot.
    pub snapshot: Option<Snapshot>,
    /// A number that all the observations from one recording share.
    pub recording: Option<usize>,
    /// For a log, the number of the benchmark's thread that wrote it, counted from 1.
    pub thread: Option<usize>,
    /// What the user should know about how the source was read.
    pub notes: Vec<Note>,
}

impl Observations {
    pub fn new(tool: &str) -> Self {
        Self { tool: tool.into(), ..Self::default() }
    }

    /// Adds a value in base units, if there is one.
    pub fn number(&mut self, entity: &EntityKey, name: MetricName, value: impl Into<Option<f64>>) {
        if let Some(value) = value.into().filter(|value| value.is_finite()) {
            self.readings.push(Reading::new(entity, name.as_str(), Data::Number(value)));
        }
    }

    /// Adds a count that has no samples.
    pub fn total(
        &mut self,
        entity: &EntityKey,
        name: MetricName,
        value: f64,
        seconds: Option<f64>,
    ) {
        self.readings.push(Reading::new(entity, name.as_str(), Data::Total { value, seconds }));
    }

    /// The last plain number that it has under this name.
    pub fn number_of(&self, entity: &EntityKey, name: MetricName) -> Option<f64> {
        self.readings.iter().rev().find_map(|reading| match reading.data {
            Data::Number(value) if reading.name == name && reading.entity == *entity => Some(value),
            _ => None,
        })
    }

    /// Its readings and its events.
    pub fn values(&self) -> impl Iterator<Item = &Reading> {
        self.readings.iter().chain(&self.events)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Reading> {
        self.readings.iter_mut().chain(&mut self.events)
    }

    /// Adds a value under the tool's own name for it.
    pub fn event(
        &mut self,
        entity: &EntityKey,
        name: &str,
        value: impl Into<Option<f64>>,
        unit: Unit,
    ) {
        if let Some(value) = value.into() {
            self.events.push(Reading {
                scale: Scale::Stated(unit),
                ..Reading::new(entity, name, Data::Number(value))
            });
        }
    }

    /// A key for a further job: `name`, or `name#2` if that is taken.
    pub fn new_job(&mut self, name: &str) -> EntityKey {
        self.new_run(kind::JOB, name)
    }

    /// A key for a further benchmark run of any kind, numbered as a job's is.
    pub fn new_run(&mut self, kind: &str, name: &str) -> EntityKey {
        let job = EntityKey::new(kind, name).unused(|key| self.jobs.contains(key));
        self.jobs.insert(job.clone());
        job
    }

    /// Adds a truth value, if there is one.
    pub fn flag(&mut self, entity: &EntityKey, name: MetricName, value: impl Into<Option<bool>>) {
        self.number(entity, name, value.into().map(f64::from));
    }

    /// Adds a text, if there is one.
    pub fn text<'a>(
        &mut self,
        entity: &EntityKey,
        name: MetricName,
        value: impl Into<Option<&'a str>>,
    ) {
        if let Some(value) = value.into() {
            self.readings.push(Reading::new(entity, name.as_str(), Data::Text(value.into())));
        }
    }

    pub fn link(&mut self, from: &EntityKey, relation: RelationName, to: &EntityKey) {
        self.links.push(Link {
            from: from.clone(),
            relation: relation.as_str().into(),
            to: to.clone(),
        });
    }

    pub fn note(&mut self, note: impl Into<Note>) {
        self.notes.push(note.into());
    }

    pub fn is_empty(&self) -> bool {
        self.readings.is_empty()
            && self.events.is_empty()
            && self.labelled.is_empty()
            && self.links.is_empty()
    }
}
