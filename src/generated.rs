//! What the build script makes of `rules/` and of the readers' code.
//!
//! The build script compiles `lang` too. It has a module of this name with nothing in its lists.

macro_rules! output {
    ($name:literal) => {
        concat!(env!("OUT_DIR"), "/", $name)
    };
}

/// Each ASL file's path, its text, and the tokens that it was parsed into.
pub const RULE_FILES: &[(&str, &str, &[u8])] = include!(output!("rule_files.rs"));
/// Each YAML file's path and text.
pub const TABLES: &[(&str, &str)] = include!(output!("tables.rs"));
/// Each tool's name, that of its table of `events`, and the kinds and metrics that its code names.
pub const SUPPLIERS: &[(&str, &str, &[&str], &[&str])] = include!(output!("suppliers.rs"));
/// The built-in rules, checked.
pub static PROGRAM: &[u8] = include_bytes!(output!("program"));
/// The built-in declared readers, parsed.
pub static READERS: &[u8] = include_bytes!(output!("readers"));
