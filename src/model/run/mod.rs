//! One run: its entities, the topology that joins them, and what was measured on each.

mod links;

use std::collections::HashMap;
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

pub use links::Certainty;

use super::name_types::MetricName;
use super::names::{kind, metric, relation};
use super::note::{Flaw, Note};
use super::observations::{EntityKey, Reading};
use super::series::{Data, Quality, Span, Timed};
use super::stacks::Stacks;
use super::vocabulary::{KindId, MetricId, Origin, Vocabulary};
use links::Edge;

/// Entities are never removed, so their indices are stable.
pub type EntityId = NodeIndex;

/// What one input gave for one metric of one entity.
#[derive(Clone, Debug)]
pub struct Measurement {
    pub data: Data,
    /// The name of the input.
    pub source: Arc<str>,
    pub quality: Quality,
}

#[derive(Debug)]
struct Entity {
    key: EntityKey,
    kind: KindId,
}

#[derive(Debug, Default)]
pub struct Run {
    topology: DiGraph<Entity, Edge>,
    by_key: HashMap<EntityKey, EntityId>,
    by_kind: FxHashMap<KindId, Vec<EntityId>>,
    measurements: FxHashMap<(EntityId, MetricId), Measurement>,
    span: Option<Span>,
    /// Readings under names that the vocabulary does not have, with their source.
    pub raw: Vec<(Reading, Arc<str>)>,
    pub stacks: Vec<Arc<Stacks>>,
    pub notes: Vec<Note>,
    /// For a run that was redacted, the stand-in of each private text.
    pub stand_ins: Arc<HashMap<String, String>>,
}

impl Run {
    /// A run with only its experiment and its host.
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let mut run = Self::default();
        let experiment = run.add(vocabulary, &EntityKey::experiment());
        let host = run.add(vocabulary, &EntityKey::host());
        if let (Some(experiment), Some(host)) = (experiment, host)
            && let Some(to_host) = vocabulary.relation_named(
                run.kind(experiment),
                relation::HOST.as_str(),
                Origin::BuiltIn,
            )
        {
            run.link(vocabulary, experiment, to_host, host, Certainty::Stated);
        }
        run
    }

    /// The entity that stands for the run itself. It is the first to be added.
    pub fn experiment(&self) -> EntityId {
        EntityId::new(0)
    }

    /// Finds or adds an entity. `None` when the vocabulary lacks its kind.
    pub fn add(&mut self, vocabulary: &Vocabulary, key: &EntityKey) -> Option<EntityId> {
        if let Some(id) = self.find(key) {
            return Some(id);
        }
        let kind = vocabulary.kind_with_id(&key.kind)?;
        let id = self.topology.add_node(Entity { key: key.clone(), kind });
        self.by_key.insert(key.clone(), id);
        self.by_kind.entry(kind).or_default().push(id);
        Some(id)
    }

    pub fn find(&self, key: &EntityKey) -> Option<EntityId> {
        self.by_key.get(key).copied()
    }

    pub fn key(&self, entity: EntityId) -> &EntityKey {
        &self.topology[entity].key
    }

    pub fn kind(&self, entity: EntityId) -> KindId {
        self.topology[entity].kind
    }

    pub fn entities(&self) -> impl ExactSizeIterator<Item = EntityId> + use<> {
        self.topology.node_indices()
    }

    pub fn of_kind(&self, kind: KindId) -> &[EntityId] {
        self.by_kind.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn measurement(&self, entity: EntityId, metric: MetricId) -> Option<&Measurement> {
        self.measurements.get(&(entity, metric))
    }

    /// An entity's measurements that have samples.
    pub fn series<'r>(
        &'r self,
        vocabulary: &'r Vocabulary,
        entity: EntityId,
    ) -> impl Iterator<Item = (MetricId, &'r Timed)> {
        let metrics = &vocabulary.kind(self.kind(entity)).metrics;
        metrics.iter().filter_map(move |&metric| match &self.measurement(entity, metric)?.data {
            Data::Timed(timed) => Some((metric, timed)),
            _ => None,
        })
    }

    /// The time that has samples.
    pub fn span(&self) -> Option<Span> {
        self.span
    }

    /// What was measured under a built-in name.
    pub fn data(
        &self,
        vocabulary: &Vocabulary,
        entity: EntityId,
        name: MetricName,
    ) -> Option<&Data> {
        Some(&self.built_in_measurement(vocabulary, entity, name)?.data)
    }

    fn built_in_measurement(
        &self,
        vocabulary: &Vocabulary,
        entity: EntityId,
        name: MetricName,
    ) -> Option<&Measurement> {
        let metric = vocabulary.metric_named(self.kind(entity), name.as_str(), Origin::BuiltIn)?;
        self.measurement(entity, metric)
    }

    /// What was measured under a built-in name, if that is one number for the whole run.
    pub fn number(
        &self,
        vocabulary: &Vocabulary,
        entity: EntityId,
        name: MetricName,
    ) -> Option<f64> {
        match self.data(vocabulary, entity, name)? {
            Data::Number(value) => Some(*value),
            _ => None,
        }
    }

    /// Its `name`, for the kinds that have one.
    pub fn name(&self, vocabulary: &Vocabulary, entity: EntityId) -> Option<&str> {
        match self.data(vocabulary, entity, metric::NAME)? {
            Data::Text(name) => Some(name),
            _ => None,
        }
    }

    /// The entity with the same role in another run: by its id, by its name, or as the only one
    /// of its kind in both. The ids of a user's own kinds are names, so those match by id alone.
    pub fn counterpart(
        &self,
        vocabulary: &Vocabulary,
        entity: EntityId,
        other: &Self,
    ) -> Option<EntityId> {
        let kind = self.kind(entity);
        let name = self.name(vocabulary, entity);
        let by_id = other.find(self.key(entity));
        let has_same_name = by_id.is_some_and(|found| other.name(vocabulary, found) == name);
        if has_same_name || vocabulary.kind(kind).origin == Origin::User {
            return by_id;
        }
        let by_name = || {
            // Of several processes with one name, the nth in this run is the nth in the other.
            let name = name?;
            let position = self.named(vocabulary, kind, name).position(|found| found == entity)?;
            other.named(vocabulary, kind, name).nth(position)
        };
        let only_one = match (self.of_kind(kind), other.of_kind(kind)) {
            ([_], [only]) => Some(*only),
            _ => None,
        };
        by_name().or(by_id).or(only_one)
    }

    fn named(
        &self,
        vocabulary: &Vocabulary,
        kind: KindId,
        name: &str,
    ) -> impl Iterator<Item = EntityId> {
        let entities = self.of_kind(kind).iter().copied();
        entities.filter(move |&entity| self.name(vocabulary, entity) == Some(name))
    }

    /// Says how long each total took, where its source did not.
    ///
    /// That is its entity's `duration`, else the run's, else that of the one job in its file.
    pub fn time_totals(&mut self, vocabulary: &Vocabulary) {
        let of_run = self.duration(vocabulary, self.experiment());
        let durations: Vec<Option<f64>> =
            self.entities().map(|entity| self.duration(vocabulary, entity).or(of_run)).collect();
        let only_job = self.source_and_duration_of_only_job(vocabulary);
        for ((entity, _), measurement) in &mut self.measurements {
            let Data::Total { seconds: seconds @ None, .. } = &mut measurement.data else {
                continue;
            };
            let of_job = match &only_job {
                Some((source, duration)) if *source == measurement.source => Some(*duration),
                _ => None,
            };
            *seconds = durations[entity.index()].or(of_job);
        }
    }

    /// A `duration` that a user declares counts too.
    fn duration(&self, vocabulary: &Vocabulary, entity: EntityId) -> Option<f64> {
        let mut metrics = vocabulary.metrics_named(self.kind(entity), metric::DURATION.as_str());
        match metrics.find_map(|metric| self.measurement(entity, metric))?.data {
            Data::Number(seconds) => Some(seconds),
            _ => None,
        }
    }

    fn source_and_duration_of_only_job(&self, vocabulary: &Vocabulary) -> Option<(Arc<str>, f64)> {
        let &[job] = self.of_kind(vocabulary.kind_with_id(kind::JOB)?) else { return None };
        let source = &self.built_in_measurement(vocabulary, job, metric::DURATION)?.source;
        Some((Arc::clone(source), self.duration(vocabulary, job)?))
    }

    /// Replaces any earlier measurement of this metric.
    pub fn set(&mut self, entity: EntityId, metric: MetricId, measurement: Measurement) {
        if let Data::Timed(timed) = &measurement.data {
            self.span = Some(self.span.map_or(timed.span(), |span| span.hull(timed.span())));
        }
        self.measurements.insert((entity, metric), measurement);
    }

    /// Every measurement, in a fixed order.
    pub fn measurements_mut(&mut self) -> Vec<(&EntityKey, MetricId, &mut Measurement)> {
        let mut by_ids: Vec<_> = self.measurements.iter_mut().collect();
        by_ids.sort_by_key(|(ids, _)| **ids);
        let mut by_key = Vec::new();
        for (&(entity, metric), measurement) in by_ids {
            by_key.push((&self.topology[entity].key, metric, measurement));
        }
        by_key
    }

    /// The new keys must be as distinct as the old ones.
    pub fn rename_entities(&mut self, mut rename: impl FnMut(&EntityKey) -> EntityKey) {
        for entity in self.topology.node_weights_mut() {
            entity.key = rename(&entity.key);
        }
        self.by_key = self.entities().map(|entity| (self.key(entity).clone(), entity)).collect();
    }

    /// Adds a note unless the run has it already.
    pub fn note(&mut self, note: impl Into<Note>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The text that a stand-in replaced, or else the text itself. It must not be shown.
    pub fn original_text<'t>(&'t self, text: &'t str) -> &'t str {
        let replaced = self.stand_ins.iter().find(|(_, stand_in)| *stand_in == text);
        replaced.map_or(text, |(original, _)| original)
    }

    pub fn flaws(&self) -> impl Iterator<Item = &Flaw> {
        self.notes.iter().filter_map(Note::flaw)
    }
}
