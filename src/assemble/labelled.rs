//! Turns series with labels, as Prometheus has them, into readings, by the tables in the rules.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::convert::Refusal;
use super::{AssembleError, Source};
use crate::model::{
    Axis, Data, EntityKey, EventMapping, Labelled, Nature, Observations, Origin, Reading,
    ReadingNote, Timed, Vocabulary, kind, metric,
};

/// How the names begin of interfaces whose traffic is another's too, or never leaves the host.
const VIRTUAL_INTERFACES: [&str; 8] =
    ["lo", "veth", "docker", "br-", "cali", "lxc", "cni", "virbr"];

const DEVICE_LABEL: &str = "device";
const PORT_LABEL: &str = "port";
/// Where a mapping names no labels, an entity's id is the label that has the name of its kind, or
/// else the first of these.
const ID_LABELS: [&str; 4] = [DEVICE_LABEL, "pid", "name", "id"];

/// The sources must all be of one host, since their totals will be taken from each other.
pub fn translate(
    vocabulary: &Vocabulary,
    inputs: &mut [Vec<Source<'_>>],
) -> Result<(), AssembleError> {
    let mut first_host: Option<String> = None;
    for source in inputs.iter_mut().flatten().filter(|source| !source.labelled.is_empty()) {
        if let Some(host) = host_name(source) {
            let first = first_host.get_or_insert_with(|| host.to_owned());
            if first != host {
                let refusal = Refusal::new(
                    format!("it is a snapshot of {host}, and an earlier one is of {first}"),
                    "diagnose each host's snapshots apart, or use --prometheus URL",
                );
                return Err(refusal.in_source(&source.source, None));
            }
        }
        add_readings(vocabulary, source.to_mut());
    }
    Ok(())
}

fn host_name(source: &Observations) -> Option<&str> {
    source.readings.iter().find_map(|reading| match &reading.data {
        Data::Text(name) if reading.entity.kind == kind::HOST && reading.name == metric::NAME => {
            Some(name.as_str())
        }
        _ => None,
    })
}

/// Of several mappings to one metric, the first that fills it counts.
fn add_readings(vocabulary: &Vocabulary, source: &mut Observations) {
    let all_series = std::mem::take(&mut source.labelled);
    let edges: Vec<f64> = source.scrapes.iter().map(|time| time - source.scrapes[0]).collect();
    let axis = (edges.len() > 1).then(|| Axis::new(edges));
    let mappings: Vec<&EventMapping> =
        vocabulary.events.iter().filter(|mapping| mapping.tool == source.tool).collect();
    let identities = Identities::new(vocabulary, &mappings, &all_series);
    let mut filled = BTreeMap::new();
    let mut resets = 0;
    for mapping in mappings {
        let metric = vocabulary.metric(mapping.metric);
        let kind = &vocabulary.kind(metric.kind).id;
        let mut parts: BTreeMap<EntityKey, Vec<Data>> = BTreeMap::new();
        for series in
            all_series.iter().filter(|series| mapping.matches_series(&series.name, &series.labels))
        {
            if metric.nature == Nature::Counter && ever_falls(series) {
                resets += 1;
            }
            if let Some(entity) = identities.entity(kind, mapping, series)
                && let Some(data) = data_of(series, metric.nature, axis.as_ref())
            {
                parts.entry(entity).or_default().push(data);
            }
        }
        for (entity, parts) in parts {
            if let Some(sum) = sum(parts) {
                filled.entry((entity, &metric.name)).or_insert_with(|| sum.scaled(mapping.factor));
            }
        }
    }
    if filled.is_empty() {
        source.note(ReadingNote::NoSeriesMapped { source: source.source.clone() });
    }
    if resets > 0 {
        source.note(ReadingNote::CountersReset { source: source.source.clone(), count: resets });
    }
    for ((entity, name), data) in filled {
        source.readings.push(Reading::new(&entity, name, data));
    }
}

fn ever_falls(series: &Labelled) -> bool {
    series.values.windows(2).any(|pair| pair[1] < pair[0])
}

/// `None` if two of the parts cannot be added.
fn sum(parts: Vec<Data>) -> Option<Data> {
    let mut parts = parts.into_iter();
    let first = parts.next()?;
    parts.try_fold(first, |sum, part| sum.plus(&part))
}

/// `axis` is `None` for a single scrape.
fn data_of(series: &Labelled, nature: Nature, axis: Option<&Arc<Axis>>) -> Option<Data> {
    // A driver gives -1 for a speed that it does not know.
    let known = |value: f64| if (0.0..f64::INFINITY).contains(&value) { value } else { f64::NAN };
    let levels: Vec<f64> = series.values.iter().copied().map(known).collect();
    let last = levels.iter().copied().rfind(|level| !level.is_nan());
    match (nature, axis) {
        (Nature::Counter, Some(axis)) => {
            let steps = levels.windows(2).map(|pair| known(pair[1] - pair[0])).collect();
            Timed::new(Arc::clone(axis), 0, steps).map(Data::Timed)
        }
        (Nature::Counter, None) => last.map(|value| Data::Total { value, seconds: None }),
        (Nature::Gauge, Some(axis)) => {
            Timed::new(Arc::clone(axis), 0, levels[1..].to_vec()).map(Data::Timed)
        }
        _ => last.map(Data::Number),
    }
}

/// Gives each series its entity.
struct Identities {
    /// For an id that several entities would share, the labels that tell them apart.
    further_labels: BTreeMap<EntityKey, BTreeSet<String>>,
}

impl Identities {
    /// A general label need not be unique: every tmpfs mount has the `device` tmpfs. Where the
    /// levels of a user's kind would fall on one such id, the labels that differ join the id.
    fn new(vocabulary: &Vocabulary, mappings: &[&EventMapping], all_series: &[Labelled]) -> Self {
        let mut further_labels: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for mapping in mappings.iter().filter(|mapping| mapping.id_labels.is_empty()) {
            let metric = vocabulary.metric(mapping.metric);
            let kind = vocabulary.kind(metric.kind);
            if kind.origin == Origin::BuiltIn || metric.nature == Nature::Counter {
                continue;
            }
            let mut first_series = BTreeMap::new();
            for series in all_series
                .iter()
                .filter(|series| mapping.matches_series(&series.name, &series.labels))
            {
                let Some(entity) = usual_entity(&kind.id, series) else { continue };
                if entity.key == EntityKey::ALL || series.labels.contains_key(&kind.id) {
                    continue;
                }
                let first = *first_series.entry((entity.clone(), &series.name)).or_insert(series);
                let differing = further_labels.entry(entity).or_default();
                for (label, value) in &series.labels {
                    if first.label(label) != value {
                        differing.insert(label.clone());
                    }
                }
            }
        }
        Self { further_labels }
    }

    fn entity(&self, kind: &str, mapping: &EventMapping, series: &Labelled) -> Option<EntityKey> {
        if !mapping.id_labels.is_empty() {
            let mut values = Vec::new();
            for label in &mapping.id_labels {
                values.push(series.labels.get(label)?.as_str());
            }
            return Some(EntityKey::new(kind, values.join(":")));
        }
        let mut entity = usual_entity(kind, series)?;
        for label in self.further_labels.get(&entity).into_iter().flatten() {
            entity.key = format!("{}:{}", entity.key, series.label(label));
        }
        Some(entity)
    }
}

/// The entity of a series whose mapping names no labels. `None` if the series is to be left out.
fn usual_entity(kind: &str, series: &Labelled) -> Option<EntityKey> {
    let label = |name: &str| series.labels.get(name);
    let is_virtual =
        || VIRTUAL_INTERFACES.iter().any(|start| series.label(DEVICE_LABEL).starts_with(start));
    match kind {
        kind::HOST => Some(EntityKey::host()),
        kind::EXPERIMENT => Some(EntityKey::experiment()),
        kind::PCI_DEVICE => Some(series.pci_address("")?.entity()),
        kind::RDMA_PORT => {
            Some(EntityKey::new(kind, format!("{}/{}", label(DEVICE_LABEL)?, label(PORT_LABEL)?)))
        }
        kind::NIC if is_virtual() => None,
        _ => {
            let id = [kind].into_iter().chain(ID_LABELS).find_map(label);
            Some(EntityKey::new(kind, id.map_or(EntityKey::ALL, String::as_str)))
        }
    }
}
