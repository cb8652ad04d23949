//! Diagnoses each host by itself, side by side, and keeps only a digest of each.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::prepare::runs_of;
use super::{Error, Inputs, Rules};
use crate::analysis::fleet::{self, Digest};
use crate::assemble::Setting;
use crate::engine::{Data, Overrides};
use crate::input::Sources;
use crate::input::roster::Member;
use crate::model::{EntityKey, Flaw, Observations, kind, metric, relation};
use crate::redact::{Redactor, redact_runs};

/// Each worker holds one host's samples in memory.
const MAX_WORKERS: usize = 8;
/// A deeply nested rule needs as much as a main thread has.
const WORKER_STACK_BYTES: usize = 8 << 20;
const MAX_NAMED_FAILURES: usize = 5;

/// The hosts that are read only when they are diagnosed.
#[cfg_attr(not(feature = "prometheus"), allow(unused_variables))]
pub fn members(rules: &Rules, inputs: &Inputs) -> Result<Vec<Member>, Error> {
    #[cfg(feature = "prometheus")]
    if let Some(history) = &inputs.history {
        return super::prometheus::members(rules, history);
    }
    Ok(inputs.members.clone())
}

/// Reads one member from its recording, or else from the Prometheus server.
#[cfg_attr(not(feature = "prometheus"), allow(unused_variables))]
pub fn read(rules: &Rules, inputs: &Inputs, member: &Member) -> Result<Sources, Error> {
    let mut sources = Sources::reading(rules.formats());
    if let Some(path) = &member.path {
        sources.add_path(path)?;
    }
    #[cfg(feature = "prometheus")]
    if let (Some(history), Some(host)) = (&inputs.history, &member.host) {
        sources.runs.push(vec![super::prometheus::read(rules, history, host)?]);
    }
    Ok(sources)
}

/// What a report calls a member.
struct MemberName {
    host: String,
    /// The host, with the rank added where a host has several.
    id: String,
}

pub struct Survey<'s> {
    pub rules: &'s Rules,
    pub inputs: &'s Inputs,
    pub members: &'s [Member],
    /// The facts that `--set` gives, which hold for each host.
    pub facts: &'s [Setting],
    pub overrides: &'s Overrides,
}

impl Survey<'_> {
    /// Gives the digests, and observations of the whole fleet for the rules that range over hosts.
    pub fn run(&self, redactor: &mut Redactor) -> Result<(Vec<Digest>, Observations), Error> {
        let names = self.names(redactor);
        let redactor = Mutex::new(redactor);
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(workers)
            .stack_size(WORKER_STACK_BYTES)
            .build()
            .map_err(|error| Error::input("the fleet", error.to_string(), "allow more threads"))?;
        let outcomes: Vec<Result<Digest, Error>> = pool.install(|| {
            let named = self.members.par_iter().zip(&names);
            named.map(|(member, name)| self.digest(member, name, &redactor)).collect()
        });

        let mut digests = Vec::new();
        let mut failures = Vec::new();
        for (member, outcome) in self.members.iter().zip(outcomes) {
            match outcome {
                Ok(digest) => digests.push(digest),
                Err(error) => failures.push((member, error)),
            }
        }
        if digests.is_empty() {
            return Err(failures.swap_remove(0).1);
        }
        let observations = self.whole_fleet(&mut digests, failures);
        Ok((digests, observations))
    }

    fn names(&self, redactor: &mut Redactor) -> Vec<MemberName> {
        let mut hosts = Vec::new();
        let mut counts: HashMap<String, usize> = HashMap::new();
        for member in self.members {
            let host = member.host.as_deref().unwrap_or("unknown");
            let host =
                if self.inputs.redacted { redactor.stand_in("host", host) } else { host.into() };
            *counts.entry(host.clone()).or_default() += 1;
            hosts.push(host);
        }
        let with_id = |(index, host): (usize, String)| {
            let rank = self.members[index].rank.unwrap_or(index);
            let id = if counts[&host] == 1 { host.clone() } else { format!("{host}/{rank}") };
            MemberName { host, id }
        };
        hosts.into_iter().enumerate().map(with_id).collect()
    }

    fn digest(
        &self,
        member: &Member,
        name: &MemberName,
        redactor: &Mutex<&mut Redactor>,
    ) -> Result<Digest, Error> {
        let program = &self.rules.program;
        let timing = self.inputs.timing;
        let sources = read(self.rules, self.inputs, member)?;
        let mut runs =
            runs_of(self.rules, self.overrides, timing, self.facts, &sources.runs, &sources.notes)?;
        if self.inputs.redacted {
            let mut redactor = redactor.lock().unwrap_or_else(PoisonError::into_inner);
            redact_runs(runs.iter_mut().collect(), &program.vocabulary, &mut redactor);
        }
        let data = Data { runs, overrides: self.overrides.clone(), timing, ..Data::default() };
        Ok(fleet::digest(
            program,
            data,
            &name.host,
            EntityKey::new(kind::MEMBER, &name.id),
            self.inputs.pictures,
        )?)
    }

    fn whole_fleet(&self, digests: &mut [Digest], failures: Vec<(&Member, Error)>) -> Observations {
        let mut observations =
            Observations { source: "each host".into(), ..Observations::default() };
        let absent_ranks = self.note_absent_ranks(&mut observations);
        let unreadable = failures.len();
        for (member, error) in failures.into_iter().take(MAX_NAMED_FAILURES) {
            let path = member.path.as_ref().map(|path| path.display().to_string());
            observations.note(error.into_flaw(&path.or(member.host.clone()).unwrap_or_default()));
        }
        if unreadable > 0 {
            observations
                .note(Flaw::HostsUnreadable { count: unreadable, hosts: self.members.len() });
        }
        let mut fleets = BTreeSet::new();
        for digest in digests {
            let fleet = EntityKey::new(kind::FLEET, &digest.program);
            observations.link(&digest.member, relation::FLEET, &fleet);
            observations.readings.append(&mut digest.facts);
            fleets.insert(fleet);
        }
        // A recording that is damaged from the start is both unreadable and an absent rank.
        let unnamed = self.members.iter().filter(|member| member.host.is_none()).count();
        let lost = unreadable + absent_ranks.saturating_sub(unnamed);
        for fleet in &fleets {
            observations.number(fleet, metric::LOST, lost as f64);
        }
        observations
    }

    /// Returns how many ranks have no recording.
    fn note_absent_ranks(&self, observations: &mut Observations) -> usize {
        let seen: BTreeSet<usize> = self.members.iter().filter_map(|member| member.rank).collect();
        let ranks = self.members.iter().filter_map(|member| member.ranks).max().unwrap_or(0);
        let count = ranks.saturating_sub(seen.range(..ranks).count());
        if count > 0 {
            let absent = (0..ranks).filter(|rank| !seen.contains(rank));
            let first = absent.take(MAX_NAMED_FAILURES).collect();
            observations.note(Flaw::RanksMissing { count, ranks, first });
        }
        count
    }
}
