//! Built-in kinds, metrics and relations by name, for Rust code that needs one of them.

use super::Evaluator;
use crate::engine::diagnosis::Shown;
use crate::lang::figures::Source;
use crate::model::{EntityId, MetricId, MetricName, Origin, Quantity, RelationName};

impl<'p> Evaluator<'p> {
    /// The run's entities of one kind.
    pub fn all(&self, kind: &str) -> &'p [EntityId] {
        self.program.vocabulary.kind_with_id(kind).map_or(&[], |kind| self.run.of_kind(kind))
    }

    /// `None` if the entity's kind has no such metric.
    pub fn metric_id(&self, entity: EntityId, name: MetricName) -> Option<MetricId> {
        self.metric_called(entity, name.as_str())
    }

    /// The same for a name from a table in `rules/`.
    pub fn metric_called(&self, entity: EntityId, name: &str) -> Option<MetricId> {
        self.program.vocabulary.metric_named(self.run.kind(entity), name, Origin::BuiltIn)
    }

    /// A metric over the whole run. It is unknown too if the entity's kind has no such metric.
    pub fn named(&self, entity: EntityId, name: MetricName) -> Shown {
        self.called(entity, name.as_str())
    }

    /// The same for a name from a table in `rules/`.
    pub fn called(&self, entity: EntityId, name: &str) -> Shown {
        let metric = self.metric_called(entity, name);
        metric.map_or(Shown::Unknown, |metric| self.shown_metric(entity, metric))
    }

    /// The entities that one of the report's tables draws.
    pub fn drawn_by(&self, source: &Source) -> Vec<EntityId> {
        let is_drawn = |entity: &EntityId| {
            source.only.iter().all(|flag| self.called(*entity, flag) == Shown::Bool(true))
        };
        self.all(&source.kind).iter().copied().filter(is_drawn).collect()
    }

    pub fn quantity(&self, entity: EntityId, name: MetricName) -> Option<Quantity> {
        self.named(entity, name).quantity()
    }

    /// Whether a flag is known to be true.
    pub fn is(&self, entity: EntityId, name: MetricName) -> bool {
        self.named(entity, name) == Shown::Bool(true)
    }

    pub fn related(&self, entity: EntityId, name: RelationName) -> Vec<EntityId> {
        let kind = self.run.kind(entity);
        let relation = self.program.vocabulary.relation_named(kind, name.as_str(), Origin::BuiltIn);
        relation.map_or_else(Vec::new, |relation| self.follow(entity, relation))
    }
}
