//! A SONiC switch's buffer configuration: `config_db.json`, and `pg_profile_lookup.ini`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::import::Runs;
use crate::import::json::{self, fields};
use crate::import::network::MEGABIT;
use crate::model::number::plain;
use crate::model::{EntityKey, Observations, kind, metric};

/// `config_db.json` is recognised by any of these tables.
const JSON_MARKS: [&str; 6] = [
    "\"BUFFER_PROFILE\"",
    "\"CABLE_LENGTH\"",
    "\"PORT_QOS_MAP\"",
    "\"BUFFER_PG\"",
    "\"BUFFER_POOL\"",
    "\"WRED_PROFILE\"",
];
const LOOKUP_HEADER: [&str; 6] = ["#", "speed", "cable", "size", "xon", "xoff"];
const LINES_SEARCHED: usize = 20;

pub fn detect(text: &str) -> bool {
    JSON_MARKS.iter().any(|mark| text.contains(mark))
        || (text.contains("xoff") && text.lines().take(LINES_SEARCHED).any(is_lookup_header))
}

pub fn read(text: &str) -> Runs {
    let mut observations = Observations::new("sonic_config");
    if let Some(mark) = JSON_MARKS.iter().find(|mark| text.contains(*mark)) {
        for config in json::documents(text, mark)? {
            for name in port_names(&config) {
                Port { config: &config, name }.add_to(&mut observations);
            }
            if observations.is_empty() {
                add_profiles(&mut observations, &config);
            }
        }
    }
    for line in text.lines().skip_while(|line| !is_lookup_header(line)) {
        add_lookup_row(&mut observations, line);
    }
    Ok(vec![observations])
}

fn is_lookup_header(line: &str) -> bool {
    line.split_whitespace().take(LOOKUP_HEADER.len()).eq(LOOKUP_HEADER)
}

/// A row of the lookup file gives the headroom for one speed and one length of cable. It is judged
/// as if it were a port.
fn add_lookup_row(observations: &mut Observations, line: &str) {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [speed, cable, _size, _xon, xoff, ..] = words[..] else { return };
    let Some((megabits, length)) = plain(speed).zip(metres(cable)) else { return };
    let port = EntityKey::new(kind::SWITCH_PORT, format!("{speed}/{cable}"));
    observations.number(&port, metric::SPEED, megabits * MEGABIT);
    observations.number(&port, metric::CABLE_LENGTH, length);
    observations.number(&port, metric::HEADROOM, plain(xoff));
}

/// An extract may name no port. Each lossless profile then stands for the ports that would use it.
fn add_profiles(observations: &mut Observations, config: &Value) {
    let lossless =
        fields(&config["BUFFER_PROFILE"]).filter(|(_, profile)| profile.get("xoff").is_some());
    for (name, profile) in lossless {
        let port = EntityKey::new(kind::SWITCH_PORT, name);
        Port { config, name }.add_buffers(observations, &port, profile);
        if let ["pg", "lossless", speed, cable, ..] = name.split('_').collect::<Vec<_>>()[..] {
            observations.number(
                &port,
                metric::SPEED,
                plain(speed).map(|megabits| megabits * MEGABIT),
            );
            observations.number(&port, metric::CABLE_LENGTH, metres(cable));
        }
        if let [(_, marking)] = fields(&config["WRED_PROFILE"]).collect::<Vec<_>>()[..] {
            observations.flag(&port, metric::MARKS_ECN, marks_ecn(marking));
            observations.number(
                &port,
                metric::ECN_THRESHOLD,
                number(&marking["green_min_threshold"]),
            );
        }
    }
}

fn marks_ecn(profile: &Value) -> bool {
    profile["ecn"].as_str().is_some_and(|ecn| ecn != "ecn_none")
}

fn port_names(config: &Value) -> BTreeSet<&str> {
    let entries =
        ["PORT", "BUFFER_PG", "PORT_QOS_MAP"].into_iter().flat_map(|table| fields(&config[table]));
    let lists = entries.chain(cables(config)).filter_map(|(key, _)| key.split('|').next());
    lists.flat_map(|list| list.split(',')).filter(|&name| name != "global").collect()
}

/// Each port's name, with the length of its cable.
fn cables(config: &Value) -> impl Iterator<Item = (&str, &Value)> {
    fields(&config["CABLE_LENGTH"]).flat_map(|(_, ports)| fields(ports))
}

/// One port, whose settings are spread over the tables of `config_db.json`.
struct Port<'config> {
    config: &'config Value,
    name: &'config str,
}

impl<'config> Port<'config> {
    fn add_to(&self, observations: &mut Observations) {
        let port = EntityKey::new(kind::SWITCH_PORT, self.name);
        let speed = number(&self.settings()["speed"]).map(|megabits| megabits * MEGABIT);
        observations.number(&port, metric::SPEED, speed);
        observations.number(&port, metric::MTU, number(&self.settings()["mtu"]));
        observations.number(&port, metric::CABLE_LENGTH, self.cable().and_then(metres));
        self.add_buffers(observations, &port, self.lossless_profile().unwrap_or(&Value::Null));
        self.add_ecn_marking(observations, &port);
    }

    fn add_buffers(&self, observations: &mut Observations, port: &EntityKey, profile: &Value) {
        let default_pool = &self.config["BUFFER_POOL"]["ingress_lossless_pool"];
        let pool = self.follow("BUFFER_POOL", &profile["pool"]).unwrap_or(default_pool);
        observations.number(port, metric::HEADROOM, number(&profile["xoff"]));
        // `dynamic_th` is the logarithm of alpha, to base 2.
        observations.number(port, metric::ALPHA, number(&profile["dynamic_th"]).map(f64::exp2));
        observations.number(port, metric::PAUSE_THRESHOLD, number(&profile["static_th"]));
        observations.number(port, metric::POOL_SIZE, number(&pool["size"]));
        observations.number(port, metric::SHARED_HEADROOM, number(&pool["xoff"]));
    }

    fn add_ecn_marking(&self, observations: &mut Observations, port: &EntityKey) {
        let queues = self.lossless_queues();
        // An extract without the table says nothing of marking.
        if queues.is_empty() || self.config.get("WRED_PROFILE").is_none() {
            return;
        }
        let marking_profiles: Vec<&Value> = queues
            .iter()
            .filter_map(|queue| self.follow("WRED_PROFILE", &queue["wred_profile"]))
            .filter(|profile| marks_ecn(profile))
            .collect();
        let thresholds =
            marking_profiles.iter().filter_map(|profile| number(&profile["green_min_threshold"]));
        observations.flag(port, metric::MARKS_ECN, marking_profiles.len() == queues.len());
        observations.number(port, metric::ECN_THRESHOLD, thresholds.reduce(f64::max));
    }

    fn settings(&self) -> &'config Value {
        &self.config["PORT"][self.name]
    }

    /// Such as `40m`.
    fn cable(&self) -> Option<&'config str> {
        let (_, length) = cables(self.config).find(|&(port, _)| port == self.name)?;
        length.as_str()
    }

    /// The buffer profile of its lossless priority groups, which is one that has an `xoff`.
    fn lossless_profile(&self) -> Option<&'config Value> {
        for (_, group) in self.entries("BUFFER_PG") {
            if let Some(profile) = self.follow("BUFFER_PROFILE", &group["profile"])
                && profile.get("xoff").is_some()
            {
                return Some(profile);
            }
        }
        // Where no group names one, the switch picks a profile by the speed and the cable.
        let speed = self.settings()["speed"].as_str()?;
        let cable = self.cable()?;
        self.config["BUFFER_PROFILE"].get(format!("pg_lossless_{speed}_{cable}_profile"))
    }

    /// The entries of the queues whose priorities have PFC enabled.
    fn lossless_queues(&self) -> Vec<&'config Value> {
        let enabled = self.entries("PORT_QOS_MAP").find_map(|(_, map)| map["pfc_enable"].as_str());
        let priorities: Vec<&str> = enabled.unwrap_or_default().split(',').collect();
        let is_lossless = |queue: &str| !queue.is_empty() && priorities.contains(&queue);
        let queues = self.entries("QUEUE").filter(|(range, _)| range.split('-').any(is_lossless));
        queues.map(|(_, entry)| entry).collect()
    }

    /// This port's entries in a table, each after its range of queues or priority groups. A key is
    /// like `Ethernet0|3-4`, or in old files like `Ethernet0,Ethernet4|3`.
    fn entries(&self, table: &str) -> impl Iterator<Item = (&'config str, &'config Value)> {
        fields(&self.config[table]).filter_map(|(key, entry)| {
            let (ports, range) = key.split_once('|').unwrap_or((key, ""));
            ports.split(',').any(|port| port == self.name).then_some((range, entry))
        })
    }

    /// The entry that a reference names. Old files write a reference as `[TABLE|name]`.
    fn follow(&self, table: &str, reference: &Value) -> Option<&'config Value> {
        let name = reference.as_str()?.trim_end_matches(']').rsplit('|').next()?;
        self.config[table].get(name)
    }
}

/// SONiC writes its numbers as strings, and never groups their digits.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| plain(value.as_str()?))
}

fn metres(cable: &str) -> Option<f64> {
    plain(cable.strip_suffix('m')?)
}
