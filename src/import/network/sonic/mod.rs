//! SONiC switches: their counters, and their buffer configuration.

pub mod config;
pub mod tables;
