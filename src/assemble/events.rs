//! Maps a tool's own event names to metrics, by the `events` tables in the rules.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Builder;
use super::readings::is_about_untimed_snapshots;
use crate::model::{
    Axis, Certainty, Data, Dimension, EntityKey, EventMapping, Measurement, Metric, Nature,
    Observations, Quality, Reading, Scale, TimingNote, Unit, ValueType, kind, metric, relation,
};

/// After `by` in a mapping, this gives each numbered unit of a socket an entity of its own.
const BY_UNIT: &str = "unit";

impl Builder<'_> {
    /// Of several mappings to one metric, the first that fills it counts.
    pub(super) fn add_events(&mut self, observations: &Observations, source: &Arc<str>) {
        let vocabulary = self.vocabulary;
        let mut events = observations.events.clone();
        self.correct_assumed_interval(&mut events, source);
        let names: Vec<String> = events.iter().map(|event| event.name.to_lowercase()).collect();
        let mut filled = BTreeSet::new();
        for mapping in &vocabulary.events {
            if mapping.tool != observations.tool {
                continue;
            }
            let metric = vocabulary.metric(mapping.metric);
            let mut matching = Vec::new();
            for (event, name) in events.iter().zip(&names) {
                if mapping.matches(name) && unit_fits(mapping, metric, event) {
                    matching.push(event);
                }
            }
            let kind = &vocabulary.kind(metric.kind).id;
            let is_by_unit = mapping.id_labels == [BY_UNIT];
            let groups = if is_by_unit {
                by_unit(matching, kind)
            } else {
                by_entity(matching, metric, kind)
            };
            for (key, parts) in groups {
                let Some(entity) = self.add(&key) else { continue };
                if is_by_unit && let Some(socket) = self.add(&socket_of(parts[0])) {
                    self.link(entity, relation::SOCKET, socket, Certainty::Stated);
                }
                let Some(measurement) = sum(&parts, mapping, metric, source) else { continue };
                if filled.insert((entity, mapping.metric)) {
                    self.note_missing_time(&measurement, observations);
                    self.offer(entity, mapping.metric, measurement);
                }
            }
        }
        self.run.raw.extend(events.into_iter().map(|event| (event, Arc::clone(source))));
    }

    /// A count has no rate unless its source, a job or the user says how long it took.
    fn note_missing_time(&mut self, measurement: &Measurement, observations: &Observations) {
        let is_untimed = matches!(measurement.data, Data::Total { seconds: None, .. });
        let is_noted_already = observations.notes.iter().any(is_about_untimed_snapshots);
        if is_untimed
            && !is_noted_already
            && self.all(kind::JOB).is_empty()
            && self.duration().is_none()
        {
            self.run.note(TimingNote::NoElapsedTime { source: observations.source.clone() });
        }
    }

    /// A tool that prints no times is read as if it ran with its default interval.
    /// `--set sample_interval` or `--set duration` gives the real one.
    fn correct_assumed_interval(&mut self, events: &mut [Reading], source: &str) {
        let assumed = events.iter().find(|event| event.quality.assumed_interval);
        let Some(Reading { data: Data::Timed(timed), .. }) = assumed else { return };
        let samples = timed.axis.len();
        let Some(interval) = self.real_interval(samples, source) else {
            self.run.note(TimingNote::SampleLengthAssumed {
                source: source.into(),
                seconds: timed.axis.mean_step(),
                remedy: "if they are not, use --set sample_interval=2s",
            });
            return;
        };
        let axis = Axis::regular(samples, interval);
        for event in events {
            if let Data::Timed(timed) = &mut event.data {
                timed.axis = Arc::clone(&axis);
                event.quality.assumed_interval = false;
            }
        }
    }

    /// In seconds. An interval that only the duration implies is noted, unless it is the usual 1 s.
    fn real_interval(&mut self, samples: usize, source: &str) -> Option<f64> {
        let is_positive = |seconds: &f64| *seconds > 0.0;
        let stated = self.number(self.run.experiment(), metric::SAMPLE_INTERVAL);
        if let Some(seconds) = stated.filter(is_positive) {
            return Some(seconds);
        }
        let seconds = self.duration().filter(is_positive)? / samples as f64;
        if seconds != 1.0 {
            let source = source.into();
            self.run.note(TimingNote::SamplesFillDuration { source, samples, seconds });
        }
        Some(seconds)
    }
}

/// A mapping with a factor takes bare counts. One without takes values in the metric's dimension.
fn unit_fits(mapping: &EventMapping, metric: &Metric, event: &Reading) -> bool {
    let (Scale::Stated(stated), ValueType::Number(unit)) = (event.scale, metric.value) else {
        return false;
    };
    let wanted = if mapping.factor == 1.0 { unit.dimension } else { Dimension::NONE };
    stated.dimension == wanted
}

/// An event goes to its own entity if that is of the metric's kind. Otherwise it is a part of the
/// entity `all`, unless the tool printed such a total itself.
fn by_entity<'e>(
    events: Vec<&'e Reading>,
    metric: &Metric,
    kind: &str,
) -> BTreeMap<EntityKey, Vec<&'e Reading>> {
    let mut groups: BTreeMap<EntityKey, Vec<&Reading>> = BTreeMap::new();
    for &event in &events {
        if event.entity.kind == kind {
            groups.entry(event.entity.clone()).or_default().push(event);
        }
    }
    let adds_up = metric.nature != Nature::Fact && metric.value != ValueType::Number(Unit::RATIO);
    if groups.is_empty() && !events.is_empty() && adds_up {
        groups.insert(EntityKey::new(kind, EntityKey::ALL), events);
    }
    groups
}

/// The event `uncore_imc_3/cas_count_read` of socket 0 goes to the entity `0:3`. An event whose
/// unit has no number is a sum over units, and goes to none.
fn by_unit<'e>(events: Vec<&'e Reading>, kind: &str) -> BTreeMap<EntityKey, Vec<&'e Reading>> {
    let mut groups: BTreeMap<EntityKey, Vec<&Reading>> = BTreeMap::new();
    for event in events {
        let Some((unit, _)) = event.name.split_once('/') else { continue };
        let Some(Ok(number)) = unit.rsplit('_').next().map(str::parse::<u16>) else { continue };
        let id = format!("{}:{number}", socket_of(event).id());
        groups.entry(EntityKey::new(kind, id)).or_default().push(event);
    }
    groups
}

fn socket_of(event: &Reading) -> EntityKey {
    if event.entity.kind == kind::SOCKET {
        event.entity.clone()
    } else {
        EntityKey::new(kind::SOCKET, EntityKey::ALL)
    }
}

/// The sum is as doubtful as its least counted part. `None` if the parts cannot be added.
fn sum(
    parts: &[&Reading],
    mapping: &EventMapping,
    metric: &Metric,
    source: &Arc<str>,
) -> Option<Measurement> {
    let (first, others) = parts.split_first()?;
    let mut sum = first.data.clone();
    for part in others {
        sum = sum.plus(&part.data)?;
    }
    let data = match sum.scaled(mapping.factor) {
        Data::Total { value, .. } if metric.nature != Nature::Counter => Data::Number(value),
        data => data,
    };
    let counted = parts.iter().map(|part| part.quality.counted).fold(1.0, f64::min);
    let quality = Quality { counted, ..first.quality };
    Some(Measurement { data, source: Arc::clone(source), quality })
}
