//! Entities, their metrics and relations, and the tables that map tools' events to them.

use std::collections::HashMap;

use super::types::value_type;
use super::{Checked, Checker, Scope};
use crate::lang::ast::{self, Item, Name};
use crate::lang::snake_case::snake_case;
use crate::lang::source::{Diagnostic, Place};
use crate::model::{
    EventMapping, Kind, KindId, Metric, MetricId, Nature, Origin, Relation, RelationId, Route,
    ValueType,
};

/// One `entity` block. Several may add to one kind.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub origin: Origin,
    pub kind: KindId,
    pub entity: &'a ast::Entity,
}

/// Where each member was declared, by its kind, its name and who declared it.
type MemberPlaces<'a> = HashMap<(KindId, &'a str, Origin), Place>;

impl<'a> Checker<'a> {
    /// Declares every name first, so that formulas may refer to any of them.
    pub(super) fn declare_vocabulary(&mut self, items: &'a [(Origin, Item)]) {
        let mut blocks = Vec::new();
        for (origin, item) in items {
            if let Item::Entity(entity) = item {
                let kind = self.declare_kind(*origin, entity);
                blocks.push(Block { origin: *origin, kind, entity });
            }
        }
        let mut places = MemberPlaces::new();
        for &block in &blocks {
            self.declare_members(block, &mut places);
        }
        self.declare_computed_relations(&blocks);
        for (origin, item) in items {
            if let Item::Events { tool, mappings } = item {
                for mapping in mappings {
                    // A mapping that fails has reported its own error.
                    let _ = self.declare_mapping(*origin, tool, mapping);
                }
            }
        }
    }

    fn declare_kind(&mut self, origin: Origin, entity: &ast::Entity) -> KindId {
        let vocabulary = &mut self.program.vocabulary;
        let name = &entity.name.text;
        if let Some(existing) = vocabulary.kind_named(name) {
            return existing;
        }
        vocabulary.kinds.push(Kind {
            name: name.clone(),
            id: snake_case(name),
            doc: entity.doc.clone(),
            metrics: Vec::new(),
            relations: Vec::new(),
            path: Vec::new(),
            origin,
        });
        KindId(vocabulary.kinds.len() - 1)
    }

    /// Of a computed relation, this only claims the name.
    fn declare_members(&mut self, block: Block<'a>, places: &mut MemberPlaces<'a>) {
        let mut names = Vec::new();
        for metric in &block.entity.metrics {
            let first = places.get(&(block.kind, metric.name.text.as_str(), block.origin));
            if first.is_some_and(|&first| self.repeats_other_pack(block, metric, first)) {
                continue;
            }
            names.push((block.kind, &metric.name));
            self.declare_metric(block, metric);
        }
        for relation in &block.entity.relations {
            let Ok(target) = self.kind(&relation.target) else { continue };
            names.push((block.kind, &relation.name));
            if let Some(inverse) = &relation.inverse {
                names.push((target, &inverse.name));
            }
            if relation.route.is_none() {
                self.declare_stored_relation(block, relation, target);
            }
        }
        for (kind, name) in names {
            if let Some(first) = places.insert((kind, &name.text, block.origin), name.place) {
                self.report_duplicate(name, first);
            }
        }
    }

    /// Two packs may each declare a metric that they read, if they agree on what it is.
    fn repeats_other_pack(&self, block: Block<'_>, metric: &ast::Metric, first: Place) -> bool {
        let vocabulary = &self.program.vocabulary;
        let Some(id) = vocabulary.metric_named(block.kind, &metric.name.text, block.origin) else {
            return false;
        };
        let text =
            |formula: &ast::Expr| &self.files[formula.place.file].text[formula.place.range()];
        let earlier = vocabulary.metric(id);
        let earlier_formula = self.formulas.get(&id).map(|&(_, formula)| text(formula));
        block.origin == Origin::User
            && first.file != metric.name.place.file
            && earlier.origin == Origin::User
            && earlier.nature == metric.nature
            && earlier.unit_name == metric.type_name.text
            && earlier_formula == metric.formula.as_ref().map(text)
    }

    fn declare_metric(&mut self, block: Block<'a>, metric: &'a ast::Metric) {
        let type_name = &metric.type_name;
        let Some((scale, value)) = value_type(&type_name.text) else {
            let message = format!("unknown unit `{}`", type_name.text);
            let help =
                "write a unit such as B, s, B/s, 1/s, IOPS, count or ratio, or `bool` or `text`";
            self.report(Diagnostic::new(type_name.place, message).help(help));
            return;
        };
        self.check_nature(metric, value);
        let vocabulary = &mut self.program.vocabulary;
        let id = MetricId(vocabulary.metrics.len());
        vocabulary.metrics.push(Metric {
            kind: block.kind,
            name: metric.name.text.clone(),
            doc: metric.doc.clone(),
            unit_name: type_name.text.clone(),
            nature: metric.nature,
            value,
            scale,
            origin: block.origin,
        });
        vocabulary.kinds[block.kind.0].metrics.push(id);
        if let Some(formula) = &metric.formula {
            self.formulas.insert(id, (&metric.name, formula));
        }
    }

    fn check_nature(&mut self, metric: &ast::Metric, value: ValueType) {
        match metric.nature {
            Nature::Derived if metric.formula.is_none() => {
                let error = Diagnostic::new(metric.name.place, "a derived metric needs a formula");
                self.report(error.help("add `= ...`"));
            }
            Nature::Counter | Nature::Gauge if !matches!(value, ValueType::Number(_)) => {
                let message = "counters and gauges are numbers";
                self.report(
                    Diagnostic::new(metric.type_name.place, message).help("declare a `fact`"),
                );
            }
            _ => {}
        }
    }

    /// A relation whose links the inputs give, and its inverse, which follows them backwards.
    fn declare_stored_relation(
        &mut self,
        block: Block<'_>,
        written: &ast::Relation,
        target: KindId,
    ) {
        let stored = RelationId(self.program.vocabulary.relations.len());
        let forward = Relation {
            name: written.name.text.clone(),
            to: target,
            cardinality: written.cardinality,
            route: Route::Forward(stored),
            origin: block.origin,
        };
        self.add_relation(block.kind, forward);
        if let Some(inverse) = &written.inverse {
            let backward = Relation {
                name: inverse.name.text.clone(),
                to: block.kind,
                cardinality: inverse.cardinality,
                route: Route::Backward(stored),
                origin: block.origin,
            };
            self.add_relation(target, backward);
        }
    }

    pub(super) fn add_relation(&mut self, from: KindId, relation: Relation) {
        let vocabulary = &mut self.program.vocabulary;
        vocabulary.kinds[from.0].relations.push(RelationId(vocabulary.relations.len()));
        vocabulary.relations.push(relation);
    }

    fn declare_mapping(
        &mut self,
        origin: Origin,
        tool: &Name,
        mapping: &ast::Mapping,
    ) -> Checked<()> {
        let kind = self.kind(&mapping.kind)?;
        let metric = self.measurable(kind, &mapping.metric, origin)?;
        self.program.vocabulary.events.push(EventMapping {
            tool: tool.text.clone(),
            patterns: mapping.patterns.clone(),
            metric,
            factor: mapping.factor,
            id_labels: mapping.id_labels.clone(),
        });
        Ok(())
    }

    /// Checks the parts of an entity that may use any name: its formulas, path and summary.
    pub(super) fn define_entity(&mut self, origin: Origin, entity: &ast::Entity) -> Checked<()> {
        let kind = self.kind(&entity.name)?;
        for ast::Metric { name, .. } in &entity.metrics {
            if let Some(id) = self.program.vocabulary.metric_named(kind, &name.text, origin) {
                // A formula that fails has reported its own error.
                let _ = self.metric(id, name.place);
            }
        }
        for name in &entity.path {
            let relation = self.relation(kind, name, origin)?;
            self.program.vocabulary.kinds[kind.0].path.push(relation);
        }
        if let Some(summary) = &entity.summary {
            let template = self.template(summary, &Scope::of_entity(origin, kind))?;
            self.program.summaries.retain(|(summarised, _)| *summarised != kind);
            self.program.summaries.push((kind, template));
        }
        Ok(())
    }

    pub(super) fn relation(
        &mut self,
        kind: KindId,
        name: &Name,
        origin: Origin,
    ) -> Checked<RelationId> {
        let found = self.program.vocabulary.relation_named(kind, &name.text, origin);
        found.ok_or_else(|| self.report_no_member(kind, name))
    }

    /// A metric that an input or a test may give a value.
    pub(super) fn measurable(
        &mut self,
        kind: KindId,
        name: &Name,
        origin: Origin,
    ) -> Checked<MetricId> {
        let Some(metric) = self.program.vocabulary.metric_named(kind, &name.text, origin) else {
            return Err(self.report_no_member(kind, name));
        };
        if self.program.vocabulary.metric(metric).nature == Nature::Derived {
            let message = format!("`{}` is derived, so nothing can give it a value", name.text);
            return self.fail(Diagnostic::new(name.place, message));
        }
        Ok(metric)
    }
}
