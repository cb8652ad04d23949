//! Many hosts' diagnoses as one: like findings merge, and a straggler's own findings explain it.
//!
//! Each host is diagnosed by itself and kept as a [`Digest`]. The digests' facts then make a run
//! of the whole fleet, whose diagnosis [`merge`] completes.

mod baseline;
mod digest;
mod findings;

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

pub use baseline::mark_changes;
pub use digest::{Digest, digest};

use super::figures::{HeatMap, HeatRow};
use crate::engine::{Data, Diagnosis, NotChecked, Passed, Subject};
use crate::lang::Program;
use crate::lang::figures::TABLE;
use crate::model::{EntityKey, Flaw, Note, kind};

/// Of the hosts' flaws, and again of their other notes, this many are kept.
const MAX_NOTES: usize = 20;

/// Adds the hosts' results to `fleet`, the diagnosis of the fleet's own run.
/// Returns how many hosts there are.
pub fn merge(fleet: &mut Diagnosis, digests: &[Digest], program: &Program, data: &Data) -> usize {
    let own_findings = std::mem::take(&mut fleet.findings);
    fleet.findings = findings::merge(own_findings, digests, program, &data.overrides);
    // Flaws have room of their own, so that no number of remarks can crowd one out.
    fleet.notes.extend(merged_notes(digests, |note| note.flaw().is_some()));
    fleet.notes.extend(merged_notes(digests, |note| note.flaw().is_none()));
    drop_checks_of_no_host(fleet);
    merge_passed(fleet, digests);
    merge_not_checked(fleet, digests);
    merge_limits(fleet, digests);
    digests.iter().map(|digest| &digest.host).collect::<HashSet<_>>().len()
}

/// A row is marked if its host is the subject of a finding about the fleet, as a straggler is.
pub fn heat_maps(digests: &[Digest], fleet: &Diagnosis) -> Vec<HeatMap> {
    let subjects: HashSet<&EntityKey> =
        fleet.findings.iter().map(|finding| &finding.subject.entity).collect();
    let map = |(index, title): (usize, &'static String)| {
        let row = |digest: &Digest| {
            Some(HeatRow {
                name: digest.member.id(),
                is_marked: subjects.contains(&digest.member),
                shares: digest.heat.get(index)?.clone()?,
            })
        };
        HeatMap::new(title, digests.iter().filter_map(row).collect())
    };
    TABLE.fleet_heat_maps.metrics.values().enumerate().filter_map(map).collect()
}

/// Each note once, with the hosts that have it. A command's failure is kept however many there are.
fn merged_notes(digests: &[Digest], is_wanted: fn(&Note) -> bool) -> Vec<Note> {
    let mut merged: Vec<(&Note, BTreeSet<&String>)> = Vec::new();
    for digest in digests {
        for note in digest.diagnosis.notes.iter().filter(|note| is_wanted(note)) {
            if let Some((_, hosts)) = merged.iter_mut().find(|(known, _)| *known == note) {
                hosts.insert(&digest.host);
            } else if merged.len() < MAX_NOTES || note.flaw().is_some_and(Flaw::is_of_command) {
                merged.push((note, BTreeSet::from([&digest.host])));
            }
        }
    }
    let on_hosts = |(note, hosts): (&Note, BTreeSet<&String>)| Note::OnHosts {
        hosts: hosts.into_iter().cloned().collect(),
        note: Box::new(note.clone()),
    };
    merged.into_iter().map(on_hosts).collect()
}

/// Like every run, the fleet's own has an experiment and a host. They stand for no real machine.
fn drop_checks_of_no_host(fleet: &mut Diagnosis) {
    let is_real =
        |subject: &Subject| ![kind::EXPERIMENT, kind::HOST].contains(&&*subject.entity.kind);
    fleet.passed.retain(|passed| passed.subjects.iter().any(is_real));
    fleet.not_checked.retain(|entry| entry.subjects.iter().any(is_real));
}

/// In a fleet, the subjects of a rule that passed or was not checked are the hosts.
fn host_subject(digest: &Digest) -> Subject {
    Subject { run: 0, entity: EntityKey::new(kind::HOST, &digest.host) }
}

fn merge_passed(fleet: &mut Diagnosis, digests: &[Digest]) {
    let mut hosts_by_rule: IndexMap<&str, BTreeSet<Subject>> = IndexMap::new();
    for digest in digests {
        for passed in &digest.diagnosis.passed {
            hosts_by_rule.entry(&passed.rule).or_default().insert(host_subject(digest));
        }
    }
    for (rule, hosts) in hosts_by_rule {
        fleet.passed.push(Passed { rule: rule.into(), subjects: hosts.into_iter().collect() });
    }
}

/// A rule that had no subject on any of these hosts is listed only if nothing else mentions it.
fn merge_not_checked(fleet: &mut Diagnosis, digests: &[Digest]) {
    let mut by_reason: IndexMap<_, (&NotChecked, BTreeSet<Subject>)> = IndexMap::new();
    for digest in digests {
        for entry in &digest.diagnosis.not_checked {
            let reason = (&entry.rule, &entry.silenced_by);
            let (_, hosts) = by_reason.entry(reason).or_insert((entry, BTreeSet::new()));
            if !entry.subjects.is_empty() {
                hosts.insert(host_subject(digest));
            }
        }
    }
    let mut mentioned = HashSet::new();
    mentioned.extend(fleet.findings.iter().map(|finding| finding.rule.clone()));
    mentioned.extend(fleet.passed.iter().map(|passed| passed.rule.clone()));
    mentioned.extend(fleet.not_checked.iter().map(|entry| entry.rule.clone()));
    for (first, hosts) in by_reason.into_values() {
        if !hosts.is_empty() || !mentioned.contains(&first.rule) {
            let subjects = hosts.into_iter().collect();
            fleet.not_checked.push(NotChecked { subjects, ..first.clone() });
        }
    }
}

/// Each limit is kept for the host on which it is fullest.
fn merge_limits(fleet: &mut Diagnosis, digests: &[Digest]) {
    for limit in digests.iter().flat_map(|digest| &digest.diagnosis.limits) {
        match fleet.limits.iter_mut().find(|known| known.limit == limit.limit) {
            Some(known) if known.used() < limit.used() => *known = limit.clone(),
            Some(_) => {}
            None => fleet.limits.push(limit.clone()),
        }
    }
}
