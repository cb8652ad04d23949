//! Stands in for `src/generated.rs`, whose contents the build script has yet to make.

pub const RULE_FILES: &[(&str, &str, &[u8])] = &[];
pub const TABLES: &[(&str, &str)] = &[];
pub const SUPPLIERS: &[(&str, &str, &[&str], &[&str])] = &[];
pub static PROGRAM: &[u8] = &[];
pub static READERS: &[u8] = &[];
