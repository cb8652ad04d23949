//! Picks a host's scrapes out of a reply.
//!
//! Several targets may scrape one host: two replicas of the server, two jobs, or a pod and the pod
//! that replaced it. They read the same counters, so at each step only the latest of them is used.

use std::collections::BTreeMap;

use super::client::Reply;
use super::{NAME_LABEL, seconds, steps_in};
use crate::import::prometheus::CLOCK;
use crate::model::Labelled;

type Labels = BTreeMap<String, String>;

/// A step of a reply at which the host had been scraped anew.
pub struct Scrape<'r> {
    /// The step's time, in milliseconds from 1970.
    step: i64,
    /// When the host was scraped, in seconds from 1970.
    pub time: f64,
    /// The labels of the target's series of the host's clock.
    target: Option<&'r Labels>,
}

/// Between scrapes the server repeats the last one, so the host's own clock says which steps are
/// new. Without that clock, each is taken to be.
pub fn scrapes_in(reply: &Reply) -> Vec<Scrape<'_>> {
    let mut latest: BTreeMap<i64, Scrape<'_>> = BTreeMap::new();
    for target in targets(reply) {
        for (&step, &time) in &reply.series[target] {
            if time.is_finite() && latest.get(&step).is_none_or(|other| other.time < time) {
                latest.insert(step, Scrape { step, time, target: Some(target) });
            }
        }
    }
    let mut scrapes: Vec<Scrape<'_>> = latest.into_values().collect();
    if scrapes.is_empty() {
        let at_step = |step| Scrape { step, time: seconds(step), target: None };
        scrapes.extend(steps_in(reply).into_iter().map(at_step));
    }
    scrapes.dedup_by(|later, earlier| later.time <= earlier.time);
    scrapes
}

/// Each series with one value for each scrape, which is NaN where it has none.
pub fn series_at(scrapes: &[Scrape<'_>], reply: &Reply) -> Vec<Labelled> {
    let targets: Vec<&Labels> = targets(reply).collect();
    let mut merged: BTreeMap<Labels, Vec<f64>> = BTreeMap::new();
    for (labels, points) in &reply.series {
        let fitting = targets.iter().copied().filter(|target| is_from(labels, target));
        let target = fitting.max_by_key(|target| target.len());
        let mut identity = labels.clone();
        identity.remove("job");
        if let Some(target) = target {
            let is_shared =
                |name: &String| targets.iter().all(|other| other.get(name) == target.get(name));
            identity.retain(|name, _| !target.contains_key(name) || is_shared(name));
        }
        let values = merged.entry(identity).or_insert_with(|| vec![f64::NAN; scrapes.len()]);
        for (value, scrape) in values.iter_mut().zip(scrapes) {
            if value.is_nan() && (target.is_none() || target == scrape.target) {
                *value = points.get(&scrape.step).copied().unwrap_or(f64::NAN);
            }
        }
    }
    let labelled = |(mut labels, values): (Labels, Vec<f64>)| {
        let name = labels.remove(NAME_LABEL).unwrap_or_default();
        Labelled { name, labels, values }
    };
    merged.into_iter().map(labelled).collect()
}

/// The clock has no labels of its own, so its labels are those of a target.
fn targets(reply: &Reply) -> impl Iterator<Item = &Labels> {
    reply.series.keys().filter(|labels| labels.get(NAME_LABEL).is_some_and(|name| name == CLOCK))
}

fn is_from(labels: &Labels, target: &Labels) -> bool {
    target.iter().all(|(name, value)| name == NAME_LABEL || labels.get(name) == Some(value))
}
