//! sysstat's tools (`iostat`, `sar`, `sadf`, `mpstat` and `pidstat`), and `vmstat` and `top`.
//!
//! Their layouts differ, so each has a reader. Their columns are the same, so every reader gives
//! its rows to a [`timeline::Timeline`], which asks [`columns`] what they mean.

mod banner;
mod columns;
mod fields;
pub mod iostat;
pub mod json;
pub mod pidstat;
pub mod sadf;
pub mod sar;
mod timeline;
pub mod top;
pub mod vmstat;
