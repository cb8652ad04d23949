//! Tells the recordings of many hosts from one host's, by their first bytes.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::InputError;
use super::folder::{self, Entry};
use crate::model::{Data, MetricName, Observations, kind, metric};
use crate::store;

/// One host of a fleet, or one rank of a job.
#[derive(Clone, Debug, Default)]
pub struct Member {
    /// `None` if its recording is damaged from the start.
    pub host: Option<String>,
    pub rank: Option<usize>,
    /// How many ranks its job had.
    pub ranks: Option<usize>,
    /// `None` for an instance that a Prometheus server knows.
    pub path: Option<PathBuf>,
}

pub struct FleetRecordings {
    pub members: Vec<Member>,
    /// The files that are not recordings.
    pub others: Vec<Entry>,
}

/// The files at these paths, with the recordings set apart.
pub fn recordings(
    paths: &[PathBuf],
    excluded: &HashSet<PathBuf>,
) -> Result<FleetRecordings, InputError> {
    let mut fleet = FleetRecordings { members: Vec::new(), others: Vec::new() };
    for path in paths {
        let entries = if path.is_dir() {
            folder::entries(path, excluded)?
        } else {
            vec![Entry::File(path.clone())]
        };
        for entry in entries {
            match member(entry.path()) {
                Some(member) => fleet.members.push(member),
                None => fleet.others.push(entry),
            }
        }
    }
    Ok(fleet)
}

/// `None` unless the recordings are of several hosts or ranks.
pub fn find_fleet(
    paths: &[PathBuf],
    excluded: &HashSet<PathBuf>,
) -> Result<Option<FleetRecordings>, InputError> {
    let fleet = recordings(paths, excluded)?;
    let members = &fleet.members;
    let distinct: BTreeSet<_> =
        members.iter().filter_map(|member| Some((member.host.as_ref()?, member.rank))).collect();
    // A user who names one rank's file wants that rank, but a folder stands for the whole job.
    let is_a_collection = members.len() > 1 || paths.iter().any(|path| path.is_dir());
    let is_part_of_a_job = is_a_collection && members.iter().any(|member| member.ranks > Some(1));
    Ok((distinct.len() > 1 || is_part_of_a_job).then_some(fleet))
}

/// `None` unless the file is a recording, or is named like one.
fn member(path: &Path) -> Option<Member> {
    // Peeking into a pipe would use up its data.
    if !path.is_file() {
        return None;
    }
    let start = read_start(path)?;
    if !store::is_recording(&start) && path.extension().is_none_or(|ending| ending != "xio") {
        return None;
    }
    let facts = store::first_facts(&start).unwrap_or_default();
    let count = |name| match fact(&facts, kind::EXPERIMENT, name)? {
        Data::Number(value) => Some(*value as usize),
        _ => None,
    };
    let host = match fact(&facts, kind::HOST, metric::NAME) {
        Some(Data::Text(name)) => Some(name.clone()),
        _ => None,
    };
    Some(Member {
        host,
        rank: count(metric::RANK),
        ranks: count(metric::RANKS),
        path: Some(path.into()),
    })
}

/// The first bytes, and if they are a recording's, its first frame. It ends early at any damage.
fn read_start(path: &Path) -> Option<Vec<u8>> {
    let mut stream = File::open(path).and_then(super::unpacked).ok()?;
    let mut bytes = Vec::new();
    let _ = stream.by_ref().take(store::HEAD as u64).read_to_end(&mut bytes);
    if let Some(head) = bytes.first_chunk().filter(|_| store::is_recording(&bytes)) {
        let rest = store::first_facts_length(head) - store::HEAD as u64;
        let _ = stream.take(rest).read_to_end(&mut bytes);
    }
    Some(bytes)
}

fn fact<'f>(facts: &'f Observations, kind: &str, name: MetricName) -> Option<&'f Data> {
    let mut readings = facts.readings.iter();
    readings.find(|fact| fact.entity.kind == kind && fact.name == name).map(|fact| &fact.data)
}
