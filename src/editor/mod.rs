//! Help with writing rule files: the formatter, and the language server.
//! It sees no run and no finding.

pub mod format;
pub mod server;
