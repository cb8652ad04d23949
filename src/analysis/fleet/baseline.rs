//! Marks each of a fleet's findings as new, worse or the same, against earlier runs of a fleet.
//!
//! A scheduler gives each job other hosts, so findings are matched by their rule, and not by name.

use std::collections::{HashMap, HashSet};

use super::Digest;
use crate::analysis::Fleets;
use crate::analysis::baseline::has_higher_score;
use crate::engine::{self, Change, Data, Diagnosis, Finding};
use crate::lang::Program;
use crate::model::constant;

/// What the runs of a fleet have of one rule.
#[derive(Default)]
struct Reach {
    /// Its highest score in each run that has it.
    scores: Vec<f64>,
    /// The largest share of a run's members that had it.
    share_of_members: f64,
}

/// `earlier` is the diagnosis of the baseline's own runs, which judges only the fleets as wholes.
pub fn mark_changes(
    diagnosis: &mut Diagnosis,
    earlier: &Diagnosis,
    fleets: &Fleets,
    program: &Program,
    data: &Data,
) {
    let policy = |name| engine::policy(program, &data.overrides, name);
    let mut before: HashMap<&str, Reach> = HashMap::new();
    for (run, hosts) in fleets.baselines.iter().enumerate() {
        let of_fleet = earlier.findings.iter().filter(|finding| finding.subject.run == run);
        add_run(&mut before, of_fleet, hosts);
    }
    let shares_now = shares_of_members(&fleets.hosts);

    for finding in &mut diagnosis.findings {
        let Some(old) = before.get(finding.rule.as_str()) else {
            finding.change = Some(Change::New);
            continue;
        };
        let share = shares_now.get(finding.rule.as_str()).copied().unwrap_or(0.0);
        let has_spread = share > old.share_of_members * policy(constant::WORSE_TIMES)
            && share > old.share_of_members + policy(constant::WORSE_BY);
        let is_worse = has_spread || has_higher_score(finding.score(), &old.scores, &policy);
        finding.change = Some(if is_worse { Change::Worse } else { Change::Same });
    }
}

fn add_run<'f>(
    reaches: &mut HashMap<&'f str, Reach>,
    of_fleet: impl Iterator<Item = &'f Finding>,
    hosts: &'f [Digest],
) {
    let mut highest: HashMap<&str, f64> = HashMap::new();
    for finding in of_fleet.chain(hosts.iter().flat_map(|host| &host.diagnosis.findings)) {
        let score = highest.entry(&finding.rule).or_default();
        *score = score.max(finding.score());
    }
    let shares = shares_of_members(hosts);
    for (rule, score) in highest {
        let reach = reaches.entry(rule).or_default();
        reach.scores.push(score);
        let share = shares.get(rule).copied().unwrap_or(0.0);
        reach.share_of_members = reach.share_of_members.max(share);
    }
}

/// For each rule, the share of the members that have a finding of it.
fn shares_of_members(hosts: &[Digest]) -> HashMap<&str, f64> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for host in hosts {
        let rules = host.diagnosis.findings.iter().map(|finding| finding.rule.as_str());
        for rule in rules.collect::<HashSet<_>>() {
            *counts.entry(rule).or_default() += 1;
        }
    }
    counts.into_iter().map(|(rule, count)| (rule, count as f64 / hosts.len() as f64)).collect()
}
