//! The kinds of entity, their metrics and their relations, as the rule files declare them.

use serde::{Deserialize, Serialize};

use super::event_mapping::EventMapping;
use super::unit::Unit;

/// An index into [`Vocabulary::kinds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KindId(pub usize);

/// An index into [`Vocabulary::metrics`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MetricId(pub usize);

/// An index into [`Vocabulary::relations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RelationId(pub usize);

/// Who declared a name. A user's names shadow built-in ones, in the user's files only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    BuiltIn,
    User,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Vocabulary {
    pub kinds: Vec<Kind>,
    pub metrics: Vec<Metric>,
    pub relations: Vec<Relation>,
    pub events: Vec<EventMapping>,
}

/// A kind of entity, such as a disk or a process.
#[derive(Debug, Serialize, Deserialize)]
pub struct Kind {
    /// As rules write it: `PciDevice`.
    pub name: String,
    /// As data and reports write it: `pci_device`.
    pub id: String,
    pub doc: String,
    pub metrics: Vec<MetricId>,
    pub relations: Vec<RelationId>,
    /// The relations that lead to the entities whose limits also bound this one's work.
    pub path: Vec<RelationId>,
    pub origin: Origin,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Metric {
    pub kind: KindId,
    pub name: String,
    pub doc: String,
    /// The unit as it was declared, such as `GB/s`.
    pub unit_name: String,
    pub nature: Nature,
    pub value: ValueType,
    /// The declared unit in base units: what a bare number is multiplied by.
    pub scale: f64,
    pub origin: Origin,
}

/// How a metric's values over time combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nature {
    /// Adds up over time.
    Counter,
    /// Averages over time.
    Gauge,
    /// Holds throughout.
    Fact,
    /// Only ever computed.
    Derived,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ValueType {
    Number(Unit),
    Bool,
    Text,
}

/// How many entities a relation leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cardinality {
    One,
    Many,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Relation {
    pub name: String,
    pub to: KindId,
    pub cardinality: Cardinality,
    pub route: Route,
    pub origin: Origin,
}

/// How a relation is followed through the topology.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Route {
    /// Along the edges that carry this relation.
    Forward(RelationId),
    /// Against them.
    Backward(RelationId),
    /// One route after another.
    Sequence(Vec<Route>),
    /// All that any of the routes reaches.
    Union(Vec<Route>),
    /// Any number of times, none included.
    Repeat(Box<Route>),
}

impl Vocabulary {
    pub fn kind(&self, id: KindId) -> &Kind {
        &self.kinds[id.0]
    }

    pub fn metric(&self, id: MetricId) -> &Metric {
        &self.metrics[id.0]
    }

    pub fn relation(&self, id: RelationId) -> &Relation {
        &self.relations[id.0]
    }

    /// By the name that rules write: `PciDevice`.
    pub fn kind_named(&self, name: &str) -> Option<KindId> {
        self.kinds.iter().position(|kind| kind.name == name).map(KindId)
    }

    /// By the id that data and reports write: `pci_device`.
    pub fn kind_with_id(&self, id: &str) -> Option<KindId> {
        self.kinds.iter().position(|kind| kind.id == id).map(KindId)
    }

    /// By either of those, in any case, as a user may type it on the command line.
    pub fn kind_typed_as(&self, typed: &str) -> Option<KindId> {
        let is_named = |kind: &Kind| kind.name.eq_ignore_ascii_case(typed) || kind.id == typed;
        self.kinds.iter().position(is_named).map(KindId)
    }

    /// The metrics of that name, the user's before the built-in one.
    pub fn metrics_named(&self, kind: KindId, name: &str) -> impl Iterator<Item = MetricId> {
        let latest_first = self.kind(kind).metrics.iter().rev().copied();
        latest_first.filter(move |&id| self.metric(id).name == name)
    }

    /// What the name means in a file of this origin.
    pub fn metric_named(&self, kind: KindId, name: &str, seen_from: Origin) -> Option<MetricId> {
        self.metrics_named(kind, name).find(|&id| self.metric(id).origin <= seen_from)
    }

    /// What the name means in a file of this origin.
    pub fn relation_named(
        &self,
        kind: KindId,
        name: &str,
        seen_from: Origin,
    ) -> Option<RelationId> {
        self.kind(kind).relations.iter().rev().copied().find(|&id| {
            let relation = self.relation(id);
            relation.name == name && relation.origin <= seen_from
        })
    }

    /// The names that may follow a dot on an entity of this kind.
    pub fn member_names(&self, kind: KindId) -> impl Iterator<Item = &str> {
        let kind = self.kind(kind);
        let metrics = kind.metrics.iter().map(|&id| self.metric(id).name.as_str());
        metrics.chain(kind.relations.iter().map(|&id| self.relation(id).name.as_str()))
    }
}
