//! Redacts a note field by field. The matches are exhaustive, so a new note must be thought about.

use std::collections::HashMap;

use super::Redactor;
use super::run::redact_source;
use crate::model::{
    EntityKey, Flaw, JoiningNote, Note, Origin, ReadingNote, TimingNote, UndeclaredName,
};

/// What stands for a text that came from an input, and may say anything.
const REMOVED: &str = "(removed)";

/// `new_keys` holds what the run's entities have been renamed to.
pub fn redact_note(
    note: &mut Note,
    new_keys: &HashMap<EntityKey, EntityKey>,
    redactor: &mut Redactor,
) {
    let mut fields = Fields::default();
    fields.add_note(note);
    for source in fields.sources {
        *source = redact_source(source, redactor);
    }
    for entity in fields.entities {
        let known = new_keys.get(entity).cloned();
        *entity = known.unwrap_or_else(|| redactor.entity_of(entity, Origin::User));
    }
    for text in fields.texts {
        *text = redactor.scrub(text);
    }
    fields.quotations.into_iter().for_each(|text| *text = REMOVED.into());
    fields.reasons.into_iter().for_each(|reason| *reason = None);
}

/// The parts of a note that may be private, by how they are treated.
#[derive(Default)]
struct Fields<'n> {
    sources: Vec<&'n mut String>,
    entities: Vec<&'n mut EntityKey>,
    texts: Vec<&'n mut String>,
    quotations: Vec<&'n mut String>,
    reasons: Vec<&'n mut Option<String>>,
}

impl<'n> Fields<'n> {
    fn add_note(&mut self, note: &'n mut Note) {
        match note {
            Note::Flaw(flaw) | Note::InBaseline { flaw } => self.add_flaw(flaw),
            Note::Caveat(text) => self.texts.push(text),
            // A fleet's hosts have their stand-ins before their notes are merged.
            Note::OnHosts { note, .. } => self.add_note(note),
            Note::ServerWarning { text } => self.quotations.push(text),
            Note::BuiltInRuleReplaced { source, .. } | Note::RunLeftOutOfBaseline { source } => {
                self.sources.push(source);
            }
            Note::Reading(note) => self.add_reading_note(note),
            Note::Timing(note) => self.add_timing_note(note),
            Note::Joining(note) => self.add_joining_note(note),
        }
    }

    fn add_reading_note(&mut self, note: &'n mut ReadingNote) {
        match note {
            ReadingNote::SkippedFiles { sources } => self.sources.extend(sources),
            ReadingNote::LastNumberMayBeCut { source }
            | ReadingNote::NoResults { source, .. }
            | ReadingNote::NoSeriesMapped { source }
            | ReadingNote::CountersReset { source, .. }
            | ReadingNote::TotalsSinceBoot { source } => self.sources.push(source),
            ReadingNote::ColumnNotRead { source, column: name }
            | ReadingNote::Undeclared {
                source,
                name: UndeclaredName::Kind(name) | UndeclaredName::Metric { metric: name, .. },
                ..
            } => {
                self.sources.push(source);
                self.texts.push(name);
            }
            ReadingNote::TotalsFell { source, entity, .. } => {
                self.sources.push(source);
                self.entities.push(entity);
            }
        }
    }

    fn add_timing_note(&mut self, note: &'n mut TimingNote) {
        match note {
            TimingNote::OnlySpanJudged { .. } => {}
            TimingNote::NoElapsedTime { source }
            | TimingNote::SnapshotsHaveNoTimes { source }
            | TimingNote::SampleLengthAssumed { source, .. }
            | TimingNote::SamplesFillDuration { source, .. } => self.sources.push(source),
            TimingNote::TakenAtAnotherTime { source, reference }
            | TimingNote::TimeZonesAssumed { source, reference, .. }
            | TimingNote::MonitorCutToRun { source, reference, .. } => {
                self.sources.extend([source, reference]);
            }
        }
    }

    fn add_joining_note(&mut self, note: &'n mut JoiningNote) {
        match note {
            JoiningNote::SourcesDisagree(disagreement) => {
                self.sources
                    .extend([&mut disagreement.used_source, &mut disagreement.other_source]);
                self.entities.push(&mut disagreement.entity);
            }
            JoiningNote::DrivesAssumed { source, disks, .. }
            | JoiningNote::DriveAmbiguous { source, disks, .. } => {
                self.sources.push(source);
                self.entities.extend(disks);
            }
            JoiningNote::DisksAssumed { job, disks } => {
                self.entities.extend(disks.iter_mut().chain([job]))
            }
            JoiningNote::LocalDrivesAssumed { disks } => self.entities.extend(disks),
            JoiningNote::InterfaceAssumed { port, interface } => {
                self.entities.extend([port, interface])
            }
            JoiningNote::LogsTakenAsOneJob { job: entity, .. }
            | JoiningNote::CardAssumed { interface: entity, .. }
            | JoiningNote::CardAmbiguous { interface: entity, .. } => self.entities.push(entity),
        }
    }

    fn add_flaw(&mut self, flaw: &'n mut Flaw) {
        match flaw {
            Flaw::CommandFailed { .. }
            | Flaw::CommandKilled { .. }
            | Flaw::CommandInterrupted
            | Flaw::CommandOutputLost
            | Flaw::ProgressUnread
            | Flaw::CommandStillRunning { .. }
            | Flaw::RecordingUnfinished { .. }
            | Flaw::RecordingDamaged { .. }
            | Flaw::HostsUnreadable { .. }
            | Flaw::RanksMissing { .. } => {}
            Flaw::BenchmarkFailed { job, reason, .. } => {
                self.texts.extend(job);
                self.reasons.push(reason);
            }
            Flaw::BenchmarkDidNothing { job, .. } | Flaw::JobNotReported { job, .. } => {
                self.texts.push(job)
            }
            Flaw::CommandOutputUnusable { reason } => self.reasons.push(reason),
            Flaw::CompressedDataCut { source }
            | Flaw::LastLineCut { source }
            | Flaw::LastPacketCut { source }
            | Flaw::LastReportCut { source }
            | Flaw::NoBenchmarkResults { source, .. } => self.sources.push(source),
            Flaw::Unreadable { source, reason } => {
                self.sources.push(source);
                self.reasons.push(reason);
            }
        }
    }
}
