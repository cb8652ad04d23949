//! Enters one source's readings and links into the run.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::convert::{self, Refusal};
use super::{AssembleError, Builder, Source};
use crate::model::{
    Certainty, Data, EntityId, EntityKey, KindId, Measurement, Note, Observations, Origin, Reading,
    ReadingNote, RelationId, Role, Scale, TimingNote, UndeclaredName, metric, nearest,
};

/// More entities than this in one run are refused.
const MAX_ENTITIES: usize = 500_000;

impl<'v> Builder<'v> {
    pub(super) fn add_observations(
        &mut self,
        observations: &Observations,
    ) -> Result<(), AssembleError> {
        let source: Arc<str> = observations.source.as_str().into();
        let job_keys = self.add_jobs(&observations.jobs);
        let in_run = |key| job_keys.get(key).unwrap_or(key);
        for note in &observations.notes {
            let asks_for_duration = is_about_untimed_snapshots(note);
            if !asks_for_duration || self.duration().is_none() {
                self.run.note(note.clone());
            }
        }
        for reading in &observations.unused {
            self.run.raw.push((reading.clone(), Arc::clone(&source)));
        }
        for reading in &observations.readings {
            self.refuse_too_many_entities().map_err(|refusal| refusal.in_source(&source, None))?;
            self.add_reading(in_run(&reading.entity), reading, &source)
                .map_err(|refusal| refusal.in_source(&source, reading.line))?;
        }
        for link in &observations.links {
            let from = self.add(in_run(&link.from));
            let to = self.add(in_run(&link.to));
            if let Some((from, to)) = from.zip(to) {
                self.link_by_text(from, &link.relation, to, Certainty::Stated);
            }
        }
        self.add_events(observations, &source);
        self.run.stacks.extend(observations.stacks.clone());
        Ok(())
    }

    /// The times in a user's own numbers say how long the run lasted.
    pub(super) fn add_logged_time(&mut self, sources: &[Source<'_>]) {
        let is_timed = |source: &&Source<'_>| {
            source.role == Role::OwnNumbers
                && source.readings.iter().any(|reading| matches!(reading.data, Data::Timed(_)))
        };
        if let Some(source) = sources.iter().find(is_timed)
            && let Some(span) = self.run.span()
        {
            let seconds = Data::Number(span.seconds());
            let source = source.source.as_str().into();
            self.put(self.run.experiment(), metric::LOGGED_TIME, seconds, &source);
        }
    }

    /// Two files may each hold a job called `randread`. Returns the key that each job got.
    fn add_jobs<'j>(&mut self, jobs: &'j IndexSet<EntityKey>) -> HashMap<&'j EntityKey, EntityKey> {
        let mut keys = HashMap::new();
        for job in jobs {
            let key = job.clone().unused(|key| self.run.find(key).is_some());
            self.add(&key);
            keys.insert(job, key);
        }
        keys
    }

    fn refuse_too_many_entities(&self) -> Result<(), Refusal> {
        if self.run.entities().len() <= MAX_ENTITIES {
            return Ok(());
        }
        Err(Refusal::new(
            format!("the inputs name more than {MAX_ENTITIES} entities"),
            "keep those that matter, or sum them by process or by device",
        ))
    }

    /// A reading's name may be a metric's or a relation's. Any other is kept only to be listed.
    fn add_reading(
        &mut self,
        key: &EntityKey,
        reading: &Reading,
        source: &Arc<str>,
    ) -> Result<(), Refusal> {
        let vocabulary = self.vocabulary;
        let Some(entity) = self.add(key) else {
            let suggestion = nearest(&key.kind, vocabulary.kinds.iter().map(|kind| &*kind.id));
            let name = UndeclaredName::Kind(key.kind.clone());
            self.keep_undeclared(reading, source, name, suggestion);
            return Ok(());
        };
        let kind = self.run.kind(entity);
        if let Some(name) = self.name_in_other_case(kind, reading) {
            let renamed = Reading { name: name.into(), ..reading.clone() };
            return self.add_reading(key, &renamed, source);
        }
        if self.give(entity, reading, source)? {
            return Ok(());
        }
        if let Some(relation) = vocabulary.relation_named(kind, &reading.name, Origin::User) {
            let target = self.target_key(relation, &convert::as_text(&reading.data));
            let target = self.add(&target).ok_or_else(|| Refusal::new("no such entity", ""))?;
            return self.add_link(entity, relation, target);
        }
        let suggestion = nearest(&reading.name, vocabulary.member_names(kind));
        let name = UndeclaredName::Metric { kind: key.kind.clone(), metric: reading.name.clone() };
        self.keep_undeclared(reading, source, name, suggestion);
        Ok(())
    }

    /// A spreadsheet's headings come in any case. Returns the declared name that a user's means.
    fn name_in_other_case(&self, kind: KindId, reading: &Reading) -> Option<&'v str> {
        let is_from_user = reading.line.is_some() || reading.scale == Scale::Declared;
        if !is_from_user || self.vocabulary.member_names(kind).any(|name| name == reading.name) {
            return None;
        }
        self.vocabulary.member_names(kind).find(|name| name.eq_ignore_ascii_case(&reading.name))
    }

    fn keep_undeclared(
        &mut self,
        reading: &Reading,
        source: &Arc<str>,
        name: UndeclaredName,
        suggestion: Option<&str>,
    ) {
        let suggestion = suggestion.map(str::to_owned);
        self.run.note(ReadingNote::Undeclared { source: source.to_string(), name, suggestion });
        self.run.raw.push((reading.clone(), Arc::clone(source)));
    }

    /// The entity that a user means by an id, or by `kind:id`, at the end of a relation.
    pub(super) fn target_key(&self, relation: RelationId, id: &str) -> EntityKey {
        let kind = &self.vocabulary.kind(self.vocabulary.relation(relation).to).id;
        EntityKey::typed(kind, id.strip_prefix(&format!("{kind}:")).unwrap_or(id))
    }

    /// Adds a link that a user stated.
    pub(super) fn add_link(
        &mut self,
        from: EntityId,
        relation: RelationId,
        to: EntityId,
    ) -> Result<(), Refusal> {
        if self.run.link(self.vocabulary, from, relation, to, Certainty::Stated) {
            return Ok(());
        }
        let name = &self.vocabulary.relation(relation).name;
        Err(Refusal::new(
            format!("`{name}` is computed from other relations"),
            "give those instead",
        ))
    }

    /// Gives a reading to the metric of its name. If a user's metric shadows a built-in one, that
    /// gets it too, provided that the value fits. Returns false if there is no such metric.
    pub(super) fn give(
        &mut self,
        entity: EntityId,
        reading: &Reading,
        source: &Arc<str>,
    ) -> Result<bool, Refusal> {
        let vocabulary = self.vocabulary;
        let mut is_given = false;
        for metric in vocabulary.metrics_named(self.run.kind(entity), &reading.name) {
            let data = match convert::for_metric(vocabulary.metric(metric), reading) {
                Ok(data) => data,
                Err(_) if is_given => continue,
                Err(refusal) => return Err(refusal),
            };
            let source = Arc::clone(source);
            self.offer(entity, metric, Measurement { data, source, quality: reading.quality });
            is_given = true;
        }
        Ok(is_given)
    }
}

pub fn is_about_untimed_snapshots(note: &Note) -> bool {
    matches!(note, Note::Timing(TimingNote::SnapshotsHaveNoTimes { .. }))
}
