//! Diagnoses each host by itself, side by side, and keeps only a digest of each.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::roster::Member;
use super::sources::Sources;
use super::{Error, Inputs, Rules, runs_of};
use crate::assemble::Setting;
use crate::engine::{self, Data, Overrides, fleet::Digest};
use crate::import::ParseError;
use crate::model::{Capture, EntityKey, Redactor, kinds};
use crate::prometheus::{History, Refusal};

/// Each holds one host's samples in memory.
const MAX_WORKERS: usize = 8;
const NAMES_SHOWN: usize = 5;

pub fn refused(history: &History, refusal: Refusal) -> Error {
    Error::input(&format!("{:?}", history.client), ParseError::new(refusal.message, refusal.help))
}

/// The hosts that the server has series of.
pub fn instances(rules: &Rules, history: &History) -> Result<Vec<Member>, Error> {
    let instances = history
        .instances(&rules.program.vocabulary)
        .map_err(|refusal| refused(history, refusal))?;
    if instances.is_empty() {
        let refusal = Refusal::new(
            "it has no series in that range that a rule file maps".into(),
            "check --from, --to and --match, and that it scrapes node_exporter",
        );
        return Err(refused(history, refusal));
    }
    Ok(instances
        .into_iter()
        .map(|instance| Member { host: Some(instance), rank: None, ranks: None, path: None })
        .collect())
}

pub fn read(rules: &Rules, inputs: &Inputs, member: &Member) -> Result<Sources, Error> {
    let mut sources = Sources::default();
    if let Some(path) = &member.path {
        sources.add_path(path)?;
    } else if let Some((history, instance)) = inputs.history.as_ref().zip(member.host.as_ref()) {
        let capture = history
            .read(&rules.program.vocabulary, instance)
            .map_err(|refusal| refused(history, refusal))?;
        sources.runs.push(vec![capture]);
    }
    Ok(sources)
}

/// The digests, and a capture of the fleet for the rules that range over hosts.
pub fn survey(
    rules: &Rules,
    inputs: &Inputs,
    members: &[Member],
    facts: &[Setting],
    overrides: &Overrides,
) -> Result<(Vec<Digest>, Capture), Error> {
    let mut redactor = Redactor::default();
    let mut name = |member: &Member| {
        let host = member.host.as_deref().unwrap_or("unknown");
        if inputs.redacted { redactor.stand_in("host", host) } else { host.into() }
    };
    let (hosts, mut counts): (Vec<String>, HashMap<&str, usize>) =
        (members.iter().map(&mut name).collect(), HashMap::new());
    hosts.iter().for_each(|host| *counts.entry(host).or_default() += 1);
    let (redactor, next) = (Mutex::new(redactor), AtomicUsize::new(0));
    let one = |index: usize| {
        let (member, host) = (&members[index], &hosts[index]);
        let mut runs = runs_of(rules, inputs.timing, facts, &read(rules, inputs, member)?.runs)?;
        if let Some(mut redactor) = redactor.lock().ok().filter(|_| inputs.redacted) {
            runs.iter_mut().for_each(|run| run.redact(&rules.program.vocabulary, &mut redactor));
        }
        let id = if counts[&**host] == 1 {
            host.clone()
        } else {
            format!("{host}/{}", member.rank.unwrap_or(index))
        };
        let data =
            Data { runs, overrides: overrides.clone(), timing: inputs.timing, ..Data::default() };
        Ok::<_, Error>(engine::fleet::digest(
            &rules.program,
            data,
            host,
            EntityKey::new(kinds::MEMBER, id),
        )?)
    };
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < members.len());
        indices.map(|index| (index, one(index))).collect::<Vec<_>>()
    };
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    let mut results = std::thread::scope(|scope| {
        let spawn =
            |_| std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..workers).filter_map(spawn).collect();
        let own = work();
        helpers
            .into_iter()
            .flat_map(|helper| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .chain(own)
            .collect::<Vec<_>>()
    });
    results.sort_by_key(|result| result.0);

    let (mut digests, mut failures, mut capture) =
        (Vec::new(), Vec::new(), Capture { source: "each host".into(), ..Capture::default() });
    for (_, result) in results {
        match result {
            Ok(digest) => digests.push(digest),
            Err(error) => failures.push(error),
        }
    }
    if digests.is_empty() {
        return Err(failures.swap_remove(0));
    }
    let seen: BTreeSet<usize> = members.iter().filter_map(|member| member.rank).collect();
    let (size, unnamed) = (
        members.iter().filter_map(|member| member.ranks).max().unwrap_or(0),
        members.iter().filter(|member| member.host.is_none()).count(),
    );
    let absent = size.saturating_sub(seen.range(..size).count());
    if absent > 0 {
        let first: Vec<String> = (0..size)
            .filter(|rank| !seen.contains(rank))
            .take(NAMES_SHOWN)
            .map(|rank| rank.to_string())
            .collect();
        capture.notes.push(format!(
            "{absent} of {size} ranks have no recording: {}{}",
            first.join(", "),
            if absent > first.len() { ", ..." } else { "." }
        ));
    }
    for failure in failures.iter().take(NAMES_SHOWN) {
        capture.notes.push(failure.left_out());
    }
    capture.notes.extend(
        (!failures.is_empty())
            .then(|| format!("{} of {} could not be read.", failures.len(), members.len())),
    );
    let mut fleets = BTreeSet::new();
    for digest in &mut digests {
        let fleet = EntityKey::new(kinds::FLEET, &digest.program);
        capture.link(&digest.member, "fleet", &fleet);
        capture.readings.append(&mut digest.facts);
        fleets.insert(fleet);
    }
    let lost = failures.len() + absent.saturating_sub(unnamed);
    fleets.iter().for_each(|fleet| capture.number(fleet, "lost", lost as f64));
    Ok((digests, capture))
}
