//! The `key : value` lines of `nvme id-ctrl` and `nvme smart-log`.

use crate::import::snapshots::Snapshots;
use crate::model::number::{after, grouped, plain};
use crate::model::{EntityKey, Unit, metric};

/// Drives count whole kelvins, and nvme-cli converts them with this.
const ZERO_CELSIUS_IN_KELVIN: f64 = 273.0;
/// A data unit is a thousand blocks of 512 B.
const DATA_UNIT_BYTES: f64 = 512e3;
/// Marks besides the point and the comma that locales put between groups of digits.
const GROUP_SEPARATORS: [char; 3] = ['\u{a0}', '\u{202f}', '\''];

pub struct LogReader {
    /// The drive that the next lines are about.
    pub drive: EntityKey,
    /// A drive throttles at two levels. The first level's totals wait here for the second's.
    light_throttles: f64,
    light_throttled_time: f64,
}

impl LogReader {
    pub fn new(drive: EntityKey) -> Self {
        Self { drive, light_throttles: 0.0, light_throttled_time: 0.0 }
    }

    /// Takes a line of the text or of the JSON.
    pub fn read_line(&mut self, line: &str, snapshots: &mut Snapshots) {
        let Some((key, value)) = line.split_once(':') else { return };
        let key = key.trim().trim_matches('"').to_lowercase().replace(' ', "_");
        let value = value.trim().trim_end_matches(',').trim_matches('"').trim();
        let drive = &self.drive;
        let facts = &mut snapshots.current;
        match key.as_str() {
            "mn" => {
                facts.text(drive, metric::MODEL, value);
                facts.flag(drive, metric::LISTED, true);
            }
            "sn" => facts.text(drive, metric::SERIAL, value),
            "mdts" => facts.event(drive, &key, leading_number(value), Unit::PLAIN),
            "wctemp" => facts.number(drive, metric::WARNING_TEMPERATURE, celsius(value)),
            "temperature" => {
                facts.number(drive, metric::TEMPERATURE, celsius(value));
                facts.flag(drive, metric::LISTED, true);
            }
            "percentage_used" | "percent_used" => facts.number(drive, metric::WEAR, share(value)),
            "available_spare" | "avail_spare" => facts.number(drive, metric::SPARE, share(value)),
            "available_spare_threshold" | "spare_thresh" => {
                facts.number(drive, metric::SPARE_THRESHOLD, share(value));
            }
            "critical_warning" => facts.number(drive, metric::CRITICAL_WARNING, flags(value)),
            _ => {
                if let Some(total) = leading_number(value) {
                    self.add_total(&key, total, snapshots);
                }
            }
        }
    }

    fn add_total(&mut self, key: &str, total: f64, snapshots: &mut Snapshots) {
        let drive = &self.drive;
        match key {
            "data_units_read" | "data_units_written" => {
                snapshots.event(drive, key, total, Unit::PLAIN);
                let key_in_bytes = key.replace("data_units", "bytes");
                snapshots.event(drive, &key_in_bytes, total * DATA_UNIT_BYTES, Unit::BYTES);
            }
            "media_errors" | "media_and_data_integrity_errors" => {
                snapshots.current.number(drive, metric::LIFETIME_MEDIA_ERRORS, total);
                snapshots.event(drive, "media_errors", total, Unit::PLAIN);
            }
            "host_read_commands" | "host_write_commands" => {
                snapshots.event(drive, key, total, Unit::PLAIN);
            }
            "power_on_hours" => {
                snapshots.current.number(drive, metric::POWER_ON_TIME, total * 3600.0)
            }
            // The drive counts the next two in minutes.
            "controller_busy_time" => {
                snapshots.current.number(drive, metric::LIFETIME_BUSY_TIME, total * 60.0);
            }
            "warning_temp_time" | "warning_temperature_time" => {
                snapshots.event(drive, "warning_temp_time", total * 60.0, Unit::SECONDS);
            }
            _ => self.add_throttling(key, total, snapshots),
        }
    }

    /// Takes keys such as `thm_temp1_trans_count` and `thermal_management_t2_total_time`.
    fn add_throttling(&mut self, key: &str, total: f64, snapshots: &mut Snapshots) {
        let Some(level) = key.strip_prefix("thm_temp").or(key.strip_prefix("thermal_management_t"))
        else {
            return;
        };
        let (name, over_life, light_total) = if key.ends_with("_time") {
            (
                metric::THROTTLED_TIME,
                metric::LIFETIME_THROTTLED_TIME,
                &mut self.light_throttled_time,
            )
        } else {
            (metric::THROTTLES, metric::LIFETIME_THROTTLES, &mut self.light_throttles)
        };
        if level.starts_with('1') {
            *light_total = total;
        } else if level.starts_with('2') {
            snapshots.total(&self.drive, name, *light_total + total);
            snapshots.current.number(&self.drive, over_life, *light_total + total);
        }
    }
}

/// The number that a value begins with. It may be grouped as in any locale, or have an exponent.
fn leading_number(value: &str) -> Option<f64> {
    let word = value.split([' ', '%', '°']).next()?;
    if word.contains('e')
        && let Some(number) = plain(word)
    {
        return Some(number);
    }
    grouped(&word.replace(GROUP_SEPARATORS, ""))
}

/// Reads `97%`, or the bare percentage of JSON.
fn share(value: &str) -> Option<f64> {
    leading_number(value).map(|percent| percent / 100.0)
}

/// Reads `0x5`, or the decimal number of JSON.
fn flags(value: &str) -> Option<f64> {
    match value.split(' ').next()?.strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16).ok().map(f64::from),
        None => leading_number(value),
    }
}

/// Reads `35 C`, `95 °F (308 K)`, or the bare kelvins of JSON. A drive that has no such temperature
/// gives 0 K, so none below freezing is believed.
fn celsius(value: &str) -> Option<f64> {
    let in_parentheses = after(value, "(").and_then(|inside| plain(inside.split(' ').next()?));
    let degrees = match in_parentheses {
        Some(kelvins) if value.contains('F') => kelvins - ZERO_CELSIUS_IN_KELVIN,
        _ if value.contains('C') => leading_number(value)?,
        _ => leading_number(value)? - ZERO_CELSIUS_IN_KELVIN,
    };
    (degrees >= 0.0).then_some(degrees)
}
