//! Opens the sources that need the CPU's counters or breakpoints.

use std::fs::File;

use super::counters::{self, Counters, Linux, Obstacle};
use super::mmio::Mmio;
use super::{Place, Plan, RecordError, Sources, Target};
use crate::lang::counters::{EventSet, Platform};
use crate::linux::sys::perf::Scope;
use crate::model::{Note, Observations};

/// Of several ranks on one host, only the first counts what belongs to the whole machine.
pub struct Hardware<'a> {
    pub plan: &'a Plan,
    pub platform: &'a Platform,
    pub place: &'a Place,
    pub sources: &'a Sources,
}

impl Hardware<'_> {
    pub fn open_mmio(&self) -> Result<Mmio, RecordError> {
        let cpus = self.sources.proc.online_cpus();
        let is_left_out = self.place.is_follower || matches!(self.plan.target, Target::Counters);
        let mut mmio =
            Mmio::open(self.platform, if is_left_out { &[] } else { &cpus }, self.sources);
        if self.plan.doorbells {
            mmio.watch_doorbells(&cpus, self.sources).map_err(RecordError::Doorbells)?;
        }
        Ok(mmio)
    }

    pub fn open_counters(
        &self,
        sets: &[EventSet],
        scopes: &[Scope],
        facts: &mut Observations,
    ) -> Counters<File> {
        let counted: Vec<(Scope, Option<u32>)> = match self.plan.target {
            Target::Counters | Target::Machine => {
                let cpus = self.sources.proc.online_cpus();
                cpus.into_iter().map(|cpu| (Scope::Machine, Some(cpu))).collect()
            }
            _ => scopes.iter().map(|&scope| (scope, None)).collect(),
        };
        let mut wanted = counters::Plan::new(sets, self.platform, self.sources, facts);
        let counts_uncore = self.plan.uncore && !self.place.is_follower;
        wanted.groups.retain(|group| group.cpu.is_none() || counts_uncore);
        let counters = Counters::open(&mut Linux, wanted, &counted);
        for set in sets.iter().filter(|set| set.is_asked_for) {
            let gives = &set.gives;
            if let Some(Obstacle::NoPmu(_) | Obstacle::Refused) = counters.obstacles.get(gives) {
                facts.note(Note::caveat(format!(
                    "Not counted: {gives}. `xio doctor --event ...` says why."
                )));
            }
        }
        counters
    }
}
