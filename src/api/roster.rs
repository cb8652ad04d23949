//! Tells the recordings of many hosts from one host's, by their first bytes.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::Error;
use super::folder::{self, Entry};
use crate::import::Pieces;
use crate::model::{Data, kinds};
use crate::store;

#[derive(Debug)]
pub struct Member {
    /// `None` if it is damaged from the start.
    pub host: Option<String>,
    pub rank: Option<usize>,
    /// How many ranks its job had.
    pub ranks: Option<usize>,
    /// `None` for an instance that a Prometheus server knows.
    pub path: Option<PathBuf>,
}

pub struct Roster {
    pub members: Vec<Member>,
    /// The files that are not recordings.
    pub others: Vec<PathBuf>,
}

/// `None` unless the recordings are of several hosts or ranks.
pub fn roster(paths: &[PathBuf]) -> Result<Option<Roster>, Error> {
    let (mut members, mut others) = (Vec::new(), Vec::new());
    for path in paths {
        let entries =
            if path.is_dir() { folder::entries(path)? } else { vec![Entry::File(path.clone())] };
        for Entry::File(path) | Entry::Tree(path) in entries {
            match member(&path) {
                Some(member) => members.push(member),
                None => others.push(path),
            }
        }
    }
    let distinct: BTreeSet<_> =
        members.iter().filter_map(|member| Some((member.host.as_ref()?, member.rank))).collect();
    let is_part_of_a_job = members.len() > 1 && members.iter().any(|member| member.ranks > Some(1));
    Ok((distinct.len() > 1 || is_part_of_a_job).then_some(Roster { members, others }))
}

fn member(path: &Path) -> Option<Member> {
    // A pipe can be read only once.
    let mut pieces =
        Pieces::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?, &|_| {}).ok()?;
    let mut bytes = pieces.first(store::HEAD as u64);
    if !store::is_recording(&bytes) && path.extension().is_none_or(|extension| extension != "xio") {
        return None;
    }
    if let Some(head) = bytes.first_chunk().filter(|_| store::is_recording(&bytes)) {
        bytes.extend(pieces.first(store::first_facts_length(head) - store::HEAD as u64));
    }
    let readings = store::first_facts(&bytes).unwrap_or_default().readings;
    let fact = |kind: &str, name: &str| {
        readings
            .iter()
            .find(|fact| fact.entity.kind == kind && fact.name == name)
            .map(|fact| &fact.data)
    };
    let [rank, ranks] = ["rank", "ranks"].map(|name| {
        if let Data::Number(value) = fact(kinds::EXPERIMENT, name)? {
            Some(*value as usize)
        } else {
            None
        }
    });
    let host = if let Some(Data::Text(name)) = fact(kinds::HOST, "name") {
        Some(name.clone())
    } else {
        None
    };
    Some(Member { host, rank, ranks, path: Some(path.into()) })
}
