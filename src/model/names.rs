//! The names that the built-in rules declare. The build script makes a constant of each, so a
//! misspelt one does not compile: `kind::JOB`, `metric::READ_IOPS`, `relation::DISKS` and
//! `constant::WORSE_BY`.

use super::name_types::{ConstantName, MetricName, RelationName};

include!(concat!(env!("OUT_DIR"), "/names.rs"));
