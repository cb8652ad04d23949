//! The tests that need nothing but the checkout.

mod arrival;
mod authoring;
mod benchmarks;
#[path = "../support/cases.rs"]
mod cases;
mod catalogue;
mod cli;
mod clusters;
mod csv_misreads;
mod docs;
mod engine;
mod evidence;
mod formatting;
mod gate;
mod gate_findings;
mod gate_property;
mod gate_regressions;
mod gate_wholeness;
mod hardware;
mod importers;
mod joining;
mod language;
mod layout;
mod library;
mod lost_results;
mod memory;
mod misreads;
mod monitors;
mod network;
mod oracle;
mod outputs;
mod packets;
mod packs;
mod phases;
mod programs;
mod prometheus;
mod properties;
mod readers;
#[path = "../support/recording.rs"]
mod recording;
mod refusals;
mod released_rules;
mod reports;
mod robustness;
mod rule_mistakes;
mod runtimes;
mod scale;
mod scoreboard;
mod secrets;
#[path = "../support/server.rs"]
mod server;
mod sharing;
mod storage;
mod store;
#[path = "../support/mod.rs"]
mod support;

/// A process that spends 35% of its time on reads of 64 B.
const TINY_READS: &str = "entity,metric,value,unit
process:7,io_time,3.5,s
process:7,num_reads,1000,
process:7,bytes_read,64000,B
process:7,duration,10,s
";
