//! Turns the table of platforms into two ASL functions, so that xio need not read it at each start.

use std::collections::HashMap;

use serde::Deserialize;

use crate::lang::cpu_range::CpuRange;

/// A CPU's key in a `lookup` is its family times this, plus its model.
const KEYS_PER_FAMILY: u32 = 1000;
/// CPUID has eight bits for the model.
const LAST_MODEL: u32 = 0xFF;

/// One row of `rules/platforms.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Platform {
    title: String,
    cpus: Vec<String>,
    memory_channels: u32,
    memory_speed: String,
    source: String,
}

/// The text of `platform_channels(family, model)` and `platform_memory_speed(family, model)`.
pub fn to_asl(table: &str) -> Result<String, String> {
    let platforms: Vec<Platform> =
        serde_yaml::from_str(table).map_err(|error| error.to_string())?;
    let mut titles_by_key = HashMap::new();
    let mut channels = Vec::new();
    let mut speeds = Vec::new();
    for platform in &platforms {
        let title = &platform.title;
        let in_this_row = |problem| format!("{title}: {problem}");
        platform.check().map_err(in_this_row)?;
        for key in platform.keys().map_err(in_this_row)? {
            if let Some(earlier) = titles_by_key.insert(key, title) {
                return Err(format!("{earlier} and {title} list the same family and model"));
            }
            channels.push(format!("{key}, {}", platform.memory_channels));
            speeds.push(format!("{key}, {}", platform.memory_speed));
        }
    }
    Ok(function("platform_channels", &channels) + &function("platform_memory_speed", &speeds))
}

fn function(name: &str, keys_and_values: &[String]) -> String {
    format!(
        "function {name}(float family, float model) =\n  \
         lookup({KEYS_PER_FAMILY} * family + model, {});\n",
        keys_and_values.join(", ")
    )
}

impl Platform {
    fn check(&self) -> Result<(), String> {
        let number = self.memory_speed.strip_suffix("GT/s").unwrap_or_default();
        if number.trim().parse::<f64>().is_err() {
            return Err("write the speed as in `4.8 GT/s`".into());
        }
        if self.source.is_empty() {
            return Err("say in `source` where the figures come from".into());
        }
        Ok(())
    }

    /// The keys leave out the vendor, which a host's facts do not hold.
    fn keys(&self) -> Result<Vec<u32>, String> {
        let mut keys = Vec::new();
        for id in &self.cpus {
            let Some(cpus) = CpuRange::parse(id).filter(is_x86) else {
                return Err(format!("`{id}` is not an x86 CPU's id, such as GenuineIntel-6-8F"));
            };
            keys.extend(cpus.models.map(|model| KEYS_PER_FAMILY * cpus.family + model));
        }
        Ok(keys)
    }
}

fn is_x86(cpus: &CpuRange<'_>) -> bool {
    !cpus.vendor.eq_ignore_ascii_case("arm")
        && !cpus.models.is_empty()
        && *cpus.models.end() <= LAST_MODEL
}
