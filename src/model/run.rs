//! One run: its entities, the topology that joins them, and what was measured on each.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::capture::{EntityKey, Reading, kinds};
use super::redactor::Redactor;
use super::series::{Data, Quality, Span, Timed};
use super::stacks::Stacks;
use super::vocabulary::{KindId, MetricId, Origin, RelationId, Route, Vocabulary};

/// Entities are never removed, so their indices are stable.
pub type EntityId = NodeIndex;

/// Whether a source stated a link or it was the only candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Stated,
    Assumed,
}

#[derive(Clone, Debug)]
pub struct Measurement {
    pub data: Data,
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
    topology: DiGraph<Entity, (RelationId, Certainty)>,
    by_key: HashMap<EntityKey, EntityId>,
    by_kind: HashMap<KindId, Vec<EntityId>>,
    measurements: HashMap<(EntityId, MetricId), Measurement>,
    span: Option<Span>,
    /// Readings under names that the vocabulary does not have, with their source.
    pub raw: Vec<(Reading, Arc<str>)>,
    pub stacks: Vec<Arc<Stacks>>,
    pub notes: Vec<String>,
}

impl Run {
    /// A run with only its experiment and its host.
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let mut run = Self::default();
        let experiment = run.add(vocabulary, &EntityKey::experiment());
        let host = run.add(vocabulary, &EntityKey::host());
        if let Some((experiment, host)) = experiment.zip(host) {
            let relation =
                vocabulary.relation_named(run.kind(experiment), kinds::HOST, Origin::BuiltIn);
            if let Some(relation) = relation {
                run.link(vocabulary, experiment, relation, host, Certainty::Stated);
            }
        }
        run
    }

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
        vocabulary.kind(self.kind(entity)).metrics.iter().filter_map(move |&metric| {
            match &self.measurement(entity, metric)?.data {
                Data::Timed(timed) => Some((metric, timed)),
                _ => None,
            }
        })
    }

    /// The time that has samples.
    pub fn span(&self) -> Option<Span> {
        self.span
    }

    /// What was measured under a built-in name.
    pub fn data(&self, vocabulary: &Vocabulary, entity: EntityId, name: &str) -> Option<&Data> {
        let metric = vocabulary.metric_named(self.kind(entity), name, Origin::BuiltIn)?;
        self.measurement(entity, metric).map(|measurement| &measurement.data)
    }

    pub fn number(&self, vocabulary: &Vocabulary, entity: EntityId, name: &str) -> Option<f64> {
        match self.data(vocabulary, entity, name)? {
            Data::Number(value) => Some(*value),
            _ => None,
        }
    }

    /// The entity with the same role in another run: by its name, its id, or being the only one of its kind in both.
    pub fn counterpart(
        &self,
        vocabulary: &Vocabulary,
        entity: EntityId,
        other: &Self,
    ) -> Option<EntityId> {
        let name = |run: &Self, entity| {
            if let Data::Text(name) = run.data(vocabulary, entity, "name")? {
                Some(name.clone())
            } else {
                None
            }
        };
        let (own, theirs) = (name(self, entity), other.of_kind(self.kind(entity)));
        let namesakes: Vec<EntityId> = theirs
            .iter()
            .copied()
            .filter(|&candidate| own.is_some() && name(other, candidate) == own)
            .collect();
        let by_id = other
            .find(self.key(entity))
            .filter(|found| namesakes.is_empty() || namesakes.contains(found));
        // Of several processes with one name, the nth is the nth.
        let position = || {
            self.of_kind(self.kind(entity))
                .iter()
                .take_while(|&&earlier| earlier != entity)
                .filter(|&&earlier| name(self, earlier) == own)
                .count()
        };
        let only = || {
            theirs
                .first()
                .filter(|_| theirs.len() == 1 && self.of_kind(self.kind(entity)).len() == 1)
        };
        by_id.or_else(|| namesakes.get(position()).or_else(only).copied())
    }

    /// A total that does not say how long it took is over its entity's `duration`, else the run's,
    /// else that of the one job in its file.
    pub fn time_totals(&mut self, vocabulary: &Vocabulary) {
        let duration = |entity: EntityId| {
            let measured = vocabulary
                .metrics_named(self.kind(entity), "duration")
                .find_map(|metric| self.measurement(entity, metric))?;
            if let Data::Number(seconds) = measured.data { Some(seconds) } else { None }
        };
        let durations: Vec<Option<f64>> = self
            .entities()
            .map(|entity| duration(entity).or_else(|| duration(self.experiment())))
            .collect();
        let jobs = vocabulary.kind_with_id(kinds::JOB).map_or(&[][..], |kind| self.of_kind(kind));
        let job = jobs.first().filter(|_| jobs.len() == 1).and_then(|&job| {
            let metric = vocabulary.metric_named(self.kind(job), "duration", Origin::BuiltIn)?;
            Some((Arc::clone(&self.measurement(job, metric)?.source), duration(job)?))
        });
        for ((entity, _), measurement) in &mut self.measurements {
            if let Data::Total { seconds: seconds @ None, .. } = &mut measurement.data {
                let beside = job.as_ref().filter(|job| job.0 == measurement.source);
                *seconds = durations[entity.index()].or(beside.map(|job| job.1));
            }
        }
    }

    pub fn set(&mut self, entity: EntityId, metric: MetricId, measurement: Measurement) {
        if let Data::Timed(timed) = &measurement.data {
            self.span = Some(self.span.map_or(timed.span(), |span| span.hull(timed.span())));
        }
        self.measurements.insert((entity, metric), measurement);
    }

    pub fn redact(&mut self, vocabulary: &Vocabulary, redactor: &mut Redactor) {
        let mut measured: Vec<_> = self.measurements.iter_mut().collect();
        measured.sort_by_key(|(key, _)| **key);
        // Twice, since one fact may quote another that comes after it.
        let texts: Vec<_> = measured
            .iter()
            .map(|(_, found)| {
                Some(&found.data).filter(|data| matches!(data, Data::Text(_))).cloned()
            })
            .collect();
        for _ in 0..2 {
            for (((entity, metric), measurement), data) in measured.iter_mut().zip(&texts) {
                if let Some(Data::Text(text)) = data {
                    let name = &vocabulary.metric(*metric).name;
                    measurement.data =
                        Data::Text(redactor.fact(&self.topology[*entity].key, name, text));
                }
            }
        }
        let mut sources: HashMap<Arc<str>, Arc<str>> = HashMap::new();
        for (_, Measurement { source, .. }) in measured {
            let is_file = |source: &str| {
                !["--set", "recording", "the command's output"]
                    .iter()
                    .any(|own| source.starts_with(own))
            };
            let stand_in = sources.entry(Arc::clone(source)).or_insert_with(|| {
                if is_file(source) {
                    redactor.stand_in("input", source)
                } else {
                    redactor.prose(source)
                }
                .into()
            });
            *source = Arc::clone(stand_in);
        }
        self.topology
            .node_weights_mut()
            .for_each(|entity| entity.key = redactor.entity(&entity.key));
        self.by_key = self.entities().map(|entity| (self.key(entity).clone(), entity)).collect();
        for stacks in &mut self.stacks {
            Arc::make_mut(stacks).locations.iter_mut().for_each(Redactor::location);
        }
        for note in &mut self.notes {
            // A list of skipped files names paths that were never inputs.
            let kept = note
                .split_once("that xio reads: ")
                .map(|(start, _)| format!("{start}that xio reads: some files"));
            // So does the reason why one was left out, which may also quote it.
            let kept =
                kept.or_else(|| note.starts_with("Left out: ").then(|| "Left out: a file.".into()));
            *note = redactor.prose(kept.as_ref().unwrap_or(note));
        }
        self.raw.clear();
    }

    /// Adds an edge. Returns false for a relation that is computed from others and so has no edges.
    pub fn link(
        &mut self,
        vocabulary: &Vocabulary,
        from: EntityId,
        relation: RelationId,
        to: EntityId,
        certainty: Certainty,
    ) -> bool {
        let (from, to, stored) = match vocabulary.relation(relation).route {
            Route::Forward(stored) => (from, to, stored),
            Route::Backward(stored) => (to, from, stored),
            _ => return false,
        };
        if !self.topology.edges_connecting(from, to).any(|edge| edge.weight().0 == stored) {
            self.topology.add_edge(from, to, (stored, certainty));
        }
        true
    }

    /// Removes the edges that leave `from` under a relation.
    pub fn unlink(&mut self, from: EntityId, relation: RelationId) {
        while let Some(edge) =
            self.topology.edges(from).find(|edge| edge.weight().0 == relation).map(|edge| edge.id())
        {
            self.topology.remove_edge(edge);
        }
    }

    /// The entities that a route leads to, and whether it crossed an assumed edge.
    pub fn follow(&self, from: &[EntityId], route: &Route) -> (Vec<EntityId>, Certainty) {
        let mut certainty = Certainty::Stated;
        let reached = self.walk(&from.iter().copied().collect(), route, &mut certainty);
        (reached.into_iter().collect(), certainty)
    }

    fn walk(
        &self,
        from: &BTreeSet<EntityId>,
        route: &Route,
        certainty: &mut Certainty,
    ) -> BTreeSet<EntityId> {
        let mut step = |relation: RelationId, direction: Direction| {
            let edges =
                from.iter().flat_map(|&entity| self.topology.edges_directed(entity, direction));
            let ends = edges.filter(|edge| edge.weight().0 == relation).map(|edge| {
                *certainty = edge.weight().1.max(*certainty);
                if direction == Direction::Outgoing { edge.target() } else { edge.source() }
            });
            ends.collect()
        };
        match route {
            Route::Forward(relation) => step(*relation, Direction::Outgoing),
            Route::Backward(relation) => step(*relation, Direction::Incoming),
            Route::Sequence(routes) => {
                routes.iter().fold(from.clone(), |at, route| self.walk(&at, route, certainty))
            }
            Route::Union(routes) => {
                routes.iter().flat_map(|route| self.walk(from, route, certainty)).collect()
            }
            Route::Repeat(route) => {
                let (mut seen, mut frontier) = (from.clone(), from.clone());
                while !frontier.is_empty() {
                    frontier = self.walk(&frontier, route, certainty);
                    frontier.retain(|&entity| seen.insert(entity));
                }
                seen
            }
        }
    }
}
