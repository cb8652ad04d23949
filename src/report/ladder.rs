//! The limits in the order in which a faster run would meet them.

use serde::Serialize;

use super::json::{Limit, Report};
use crate::model::Quantity;

/// Limits of one kind share a rung while they are within this much of the fullest.
const ALIKE: f64 = 0.1;

#[derive(Serialize)]
pub struct Rung<'r> {
    #[serde(flatten)]
    meter: Meter<'r>,
    /// How many more subjects have it.
    others: usize,
    reached: bool,
    /// The workload's rate when it meets this limit.
    rate: Option<String>,
}

/// A load against its capacity, as it is drawn.
#[derive(Clone, Serialize)]
pub struct Meter<'r> {
    title: &'r str,
    load: &'r str,
    capacity: &'r str,
    pub used: f64,
}

impl<'r> From<&'r Limit> for Meter<'r> {
    fn from(limit: &'r Limit) -> Self {
        Self {
            title: &limit.title,
            load: &limit.display[0],
            capacity: &limit.display[1],
            used: limit.used(),
        }
    }
}

impl Report {
    /// Those of the run that is drawn.
    pub(super) fn drawn_limits(&self) -> impl Iterator<Item = &Limit> {
        self.limits
            .iter()
            .filter(|limit| limit.subject.run.is_none_or(|run| run == self.figures.run + 1))
    }

    pub(super) fn ladder(&self) -> Vec<Rung<'_>> {
        let mut groups: Vec<(&Limit, usize)> = Vec::new();
        for limit in self.drawn_limits() {
            match groups.iter_mut().find(|(first, _)| {
                first.limit == limit.limit && first.used() - limit.used() <= ALIKE
            }) {
                Some((_, others)) => *others += 1,
                None => groups.push((limit, 0)),
            }
        }
        let rungs = groups.into_iter().map(|(limit, others)| Rung {
            meter: limit.into(),
            others,
            reached: limit.used() >= self.figures.full,
            rate: self.figures.result.map(|rate| {
                Quantity { value: rate.value / limit.used().min(1.0), ..rate }.to_string()
            }),
        });
        rungs.collect()
    }
}
