//! Prometheus's series to readings, by the table in the rules.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{AssembleError, Source};
use crate::model::{
    Axis, Capture, Data, EntityKey, Labelled, Nature, Reading, Timed, Vocabulary, kinds,
};

/// Interfaces whose traffic is another's too, or never leaves the host.
const VIRTUAL_INTERFACES: [&str; 8] =
    ["lo", "veth", "docker", "br-", "cali", "lxc", "cni", "virbr"];

pub fn translate(
    vocabulary: &Vocabulary,
    sources: &mut [Vec<Source<'_>>],
) -> Result<(), AssembleError> {
    let mut first_host: Option<String> = None;
    for capture in sources.iter_mut().flatten().filter(|capture| !capture.labelled.is_empty()) {
        let host = capture.labelled.iter().find_map(|series| {
            series.labels.get("nodename").filter(|_| series.name == "node_uname_info")
        });
        if let Some((first, host)) =
            first_host.as_ref().zip(host).filter(|(first, host)| first != host)
        {
            return Err(AssembleError {
                source: capture.source.clone(),
                line: None,
                message: format!("it is a snapshot of {host}, and an earlier one is of {first}"),
                help: "diagnose each host's snapshots apart, or use --prometheus URL".into(),
            });
        }
        first_host = first_host.or(host.cloned());
        add_readings(vocabulary, capture.to_mut());
    }
    Ok(())
}

fn entity(kind: &str, series: &Labelled) -> Option<EntityKey> {
    let label = |name: &str| series.labels.get(name);
    let id = match kind {
        kinds::HOST => return Some(EntityKey::host()),
        kinds::EXPERIMENT => return Some(EntityKey::experiment()),
        kinds::PCI_DEVICE => return Some(series.pci_address("")?.entity()),
        kinds::RDMA_PORT => format!("{}/{}", label("device")?, label("port")?),
        kinds::NIC
            if VIRTUAL_INTERFACES.iter().any(|start| series.label("device").starts_with(start)) =>
        {
            return None;
        }
        _ => [kind, "device", "pid", "name", "id"]
            .into_iter()
            .find_map(label)
            .map_or(EntityKey::ALL.into(), String::clone),
    };
    Some(EntityKey::new(kind, id))
}

fn add_readings(vocabulary: &Vocabulary, capture: &mut Capture) {
    let (all, mut resets) = (std::mem::take(&mut capture.labelled), 0);
    let axis = (capture.scrapes.len() > 1)
        .then(|| Axis::new(capture.scrapes.iter().map(|time| time - capture.scrapes[0]).collect()));
    let mut filled = BTreeMap::new();
    for mapping in vocabulary.events.iter().filter(|mapping| mapping.tool == capture.tool) {
        let (metric, mut sums) =
            (vocabulary.metric(mapping.metric), BTreeMap::<EntityKey, Option<Data>>::new());
        for series in all.iter().filter(|series| mapping.matches_series(series)) {
            // A driver gives -1 for a speed that it does not know.
            let levels: Vec<f64> = series
                .values
                .iter()
                .map(|&value| if (0.0..f64::INFINITY).contains(&value) { value } else { f64::NAN })
                .collect();
            let last = levels.iter().copied().rfind(|level| !level.is_nan());
            let data = match (metric.nature, &axis) {
                (Nature::Counter, Some(axis)) => {
                    resets += levels.windows(2).filter(|pair| pair[1] < pair[0]).count().min(1);
                    let steps = levels
                        .windows(2)
                        .map(|pair| if pair[1] >= pair[0] { pair[1] - pair[0] } else { f64::NAN });
                    Timed::new(Arc::clone(axis), 0, steps.collect()).map(Data::Timed)
                }
                (Nature::Counter, None) => last.map(|value| Data::Total { value, seconds: None }),
                (Nature::Gauge, Some(axis)) => {
                    Timed::new(Arc::clone(axis), 0, levels[1..].to_vec()).map(Data::Timed)
                }
                _ => last.map(Data::Number),
            };
            if let Some((key, data)) = entity(&vocabulary.kind(metric.kind).id, series).zip(data) {
                sums.entry(key)
                    .and_modify(|sum| *sum = sum.as_ref().and_then(|sum| sum.plus(&data)))
                    .or_insert(Some(data));
            }
        }
        for (key, data) in sums.into_iter().filter_map(|(key, sum)| Some((key, sum?))) {
            filled.entry((key, &metric.name)).or_insert_with(|| data.scaled(mapping.factor));
        }
    }
    if filled.is_empty() {
        capture.notes.push(format!(
            "{} has no series that a rule file maps; docs/clusters.md says how to.",
            capture.source
        ));
    }
    capture.notes.extend((resets > 0).then(|| {
        format!("{}: {resets} counter(s) were reset, and those steps are left out.", capture.source)
    }));
    capture
        .readings
        .extend(filled.into_iter().map(|((key, name), data)| Reading::new(&key, name, data)));
}
