//! Captures to Runs: names become metrics, sources are joined, and `--set` is applied.

mod events;
mod join;
mod readings;
mod settings;

pub use settings::{Setting, check_settings};

use crate::model::{Capture, Certainty, EntityId, EntityKey, Origin, Run, Vocabulary};

/// Something a user gave that does not fit the vocabulary or the run.
#[derive(Debug)]
pub struct AssembleError {
    /// A file, or the `--set` argument.
    pub source: String,
    pub line: Option<usize>,
    pub message: String,
    pub help: String,
}

/// Each source is a list of runs of one tool. A source with one run belongs to every Run;
/// otherwise its nth belongs to the nth, since separate runs are never averaged.
pub fn assemble(
    vocabulary: &Vocabulary,
    sources: &[Vec<Capture>],
    settings: &[Setting],
) -> Result<Vec<Run>, AssembleError> {
    let build = |index: usize| {
        let captures = sources
            .iter()
            .filter_map(|runs| if let [only] = &runs[..] { Some(only) } else { runs.get(index) });
        let mut builder = Builder { vocabulary, run: Run::new(vocabulary) };
        let pending = builder.set_on_workload(settings)?;
        for capture in captures {
            builder.add_capture(capture)?;
        }
        builder.add_placeholders();
        // Links first, so that nothing is assumed which the user has settled.
        let pending = builder.set_links(pending)?;
        builder.join_devices();
        builder.set_values(&pending)?;
        builder.add_sweeps();
        builder.run.time_totals(vocabulary);
        Ok(builder.run)
    };
    (0..sources.iter().map(Vec::len).max().unwrap_or(1)).map(build).collect()
}

struct Builder<'v> {
    vocabulary: &'v Vocabulary,
    run: Run,
}

impl Builder<'_> {
    fn all(&self, kind: &str) -> Vec<EntityId> {
        self.vocabulary
            .kind_with_id(kind)
            .map_or_else(Vec::new, |kind| self.run.of_kind(kind).to_vec())
    }

    fn add(&mut self, key: &EntityKey) -> Option<EntityId> {
        self.run.add(self.vocabulary, key)
    }

    /// Follows a built-in relation.
    fn related(&self, entity: EntityId, name: &str) -> Vec<EntityId> {
        let relation = self.vocabulary.relation_named(self.run.kind(entity), name, Origin::BuiltIn);
        relation.map_or_else(Vec::new, |relation| {
            self.run.follow(&[entity], &self.vocabulary.relation(relation).route).0
        })
    }

    fn link(&mut self, from: EntityId, name: &str, to: EntityId, certainty: Certainty) {
        let relation = self.vocabulary.relation_named(self.run.kind(from), name, Origin::BuiltIn);
        if let Some(relation) =
            relation.filter(|&relation| self.vocabulary.relation(relation).to == self.run.kind(to))
        {
            self.run.link(self.vocabulary, from, relation, to, certainty);
        }
    }

    fn note(&mut self, note: String) {
        if !self.run.notes.contains(&note) {
            self.run.notes.push(note);
        }
    }

    /// A few entities' ids, for a message.
    fn ids(&self, entities: &[EntityId]) -> String {
        let ids: Vec<String> =
            entities.iter().take(6).map(|&entity| self.run.key(entity).id()).collect();
        ids.join(", ") + if entities.len() > ids.len() { ", ..." } else { "" }
    }
}
