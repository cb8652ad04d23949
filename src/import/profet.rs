//! The bandwidth-latency curves of PROFET and the Mess benchmark. For each percentage of reads they
//! list points of MB/s and cycles, for one socket.

use std::collections::BTreeMap;
use std::path::Path;

use super::Runs;
use crate::model::{EntityKey, Observations, kind, metric};

const MEGABYTE: f64 = 1e6;

type Curves = BTreeMap<u8, Vec<(f64, f64)>>;

pub fn detect(text: &str) -> bool {
    parse(text).is_some()
}

/// Only the file's name says whether the memory was another socket's.
pub fn read(name: &str, text: &str) -> Runs {
    let file_name = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
    let is_remote = file_name.to_lowercase().contains("remote");
    let place = if is_remote { "remote" } else { "local" };
    let mut observations = Observations::new("profet");
    for (percent, points) in parse(text).unwrap_or_default() {
        for (index, (megabytes, cycles)) in points.into_iter().enumerate() {
            let point = EntityKey::new(kind::LOAD_LEVEL, format!("{place}/{percent}/{index}"));
            // A fitted curve may begin just below zero.
            observations.number(&point, metric::BANDWIDTH, megabytes.max(0.0) * MEGABYTE);
            observations.number(&point, metric::LATENCY_CYCLES, cycles);
            observations.number(&point, metric::READ_SHARE, f64::from(percent) / 100.0);
            observations.flag(&point, metric::IS_OF_SOCKET, true);
            observations.flag(&point, metric::IS_REMOTE, is_remote);
        }
    }
    Ok(vec![observations])
}

fn parse(text: &str) -> Option<Curves> {
    let curves: Curves = serde_json::from_str(text).ok()?;
    (curves.last_key_value()?.0 <= &100).then_some(curves)
}
