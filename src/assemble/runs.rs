//! Decides which captures were taken together. Separate runs are never averaged.

use std::collections::BTreeSet;

use super::{Source, clocks};
use crate::model::{Capture, Data};

/// What a monitor measured. Two files with the same are of two runs.
fn measured(capture: &Capture) -> BTreeSet<(&str, &str, &str)> {
    let samples = capture.values().filter(|reading| {
        matches!(reading.data, Data::Timed(_) | Data::Total { .. }) && !reading.quality.other_time
    });
    samples.map(|reading| (&*reading.entity.kind, &*reading.entity.key, &*reading.name)).collect()
}

fn repeats(earlier: &Capture, later: &Capture) -> bool {
    let is_monitor = |capture: &Capture| capture.jobs.is_empty() && capture.lasted.is_none();
    earlier.tool == later.tool && is_monitor(earlier) && is_monitor(later) && {
        let own = measured(later);
        !own.is_empty() && own == measured(earlier)
    }
}

/// A source with one run belongs to every Run, unless its clock puts it in some of them. Otherwise its nth belongs to the nth.
pub fn separate(sources: Vec<Vec<Source<'_>>>) -> Vec<Vec<Source<'_>>> {
    let recordings: BTreeSet<usize> =
        sources.iter().flatten().filter_map(|capture| capture.recording).collect();
    if recordings.len() > 1 {
        return recordings
            .iter()
            .enumerate()
            .map(|(index, &recording)| with_recording(&sources, recording, index))
            .collect();
    }
    let mut lists: Vec<Vec<Source<'_>>> = Vec::new();
    for runs in sources.into_iter().filter(|runs| !runs.is_empty()) {
        match lists.iter_mut().find(|known| repeats(&known[0], &runs[0])) {
            Some(known) => known.extend(runs),
            None => lists.push(runs),
        }
    }
    let count = lists.iter().map(Vec::len).max().unwrap_or(1);
    if count == 1 {
        return vec![lists.into_iter().flatten().collect()];
    }
    let is_during = |only: &Capture, index: usize| {
        lists
            .iter()
            .filter(|runs| runs.len() > 1)
            .filter_map(|runs| runs.get(index))
            .any(|run| clocks::overlap(only, run))
    };
    let run = |index: usize| {
        let fits = |only: &Capture| {
            is_during(only, index) || !(0..count).any(|other| is_during(only, other))
        };
        let pick = lists.iter().filter_map(|runs| {
            if let [only] = &runs[..] { fits(only).then_some(only) } else { runs.get(index) }
        });
        pick.cloned().collect()
    };
    (0..count).map(run).collect()
}

/// Each recording is a Run. Another source joins those that it overlaps, or else all, or with several runs, the nth.
fn with_recording<'c>(
    sources: &[Vec<Source<'c>>],
    recording: usize,
    index: usize,
) -> Vec<Source<'c>> {
    let recorded = || sources.iter().flatten().filter(|capture| capture.recording.is_some());
    let fits = |capture: &Capture, place: usize, count: usize| {
        let during: Vec<_> = recorded()
            .filter(|own| clocks::overlap(own, capture))
            .filter_map(|own| own.recording)
            .collect();
        if during.is_empty() { count == 1 || place == index } else { during.contains(&recording) }
    };
    let picked = sources.iter().flat_map(|runs| {
        runs.iter().enumerate().filter(|(place, capture)| {
            capture
                .recording
                .map_or_else(|| fits(capture, *place, runs.len()), |own| own == recording)
        })
    });
    picked.map(|(_, capture)| capture.clone()).collect()
}
